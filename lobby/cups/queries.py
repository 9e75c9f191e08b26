"""Every reading of a cup, as one viewer may know it. A viewer of None is the public."""

from cachetools import LRUCache

from cups.view import State, View
from lobby.battles.service import Battles
from lobby.cups import presenters, schemas, storage
from lobby.cups.cache import CupCache
from lobby.cups.my_cups import my_cup
from lobby.cups.settings import CupSettings
from lobby.cups.snapshots import CupSnapshot
from lobby.store import Store
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from tiltyard_web.scheduler import let_frames_in

PAGE_SIZE = 12
_SUMMARIES_KEPT = 2048
_ENDED_LOOKED_AT = 6
_ENDED_SHOWN_S = 86_400


class CupQueries:
    def __init__(
        self, settings: CupSettings, clock: Clock, store: Store, cache: CupCache, battles: Battles
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._store = store
        self._cache = cache
        self._battles = battles
        # Kept apart from the cups, so that a list of large ones does not have to load them.
        self._summaries: LRUCache[tuple[str, int], schemas.CupSummary] = LRUCache(_SUMMARIES_KEPT)
        self._ended: LRUCache[tuple[str, str], tuple[schemas.CupSummary, schemas.MyCup]]
        self._ended = LRUCache(_SUMMARIES_KEPT)

    async def view(self, cup_id: str, viewer: str | None) -> View:
        return (await self._cache.require(self._store, cup_id)).of(viewer)

    async def snapshot(self, cup_id: str, viewer: str | None) -> CupSnapshot:
        views = await self._cache.require(self._store, cup_id)
        snapshots = self._cache.entry(cup_id).snapshots
        return await snapshots.get(views, viewer, self._battles, self._settings, self._clock)

    async def cup(self, cup_id: str, viewer: str | None) -> schemas.CupDetail:
        return (await self.snapshot(cup_id, viewer)).cup

    async def listed(
        self, game: str, state: State, viewer: str | None, page: int
    ) -> schemas.CupList:
        """A page of the listed cups that the public knows to be in this state."""
        ids = await storage.listed(self._store, game, state, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE)
        own = await storage.active(self._store, viewer) if viewer and state == "running" else ()
        cups = [await self._summary(id_, viewer if id_ in own else None) for id_ in ids[:PAGE_SIZE]]
        return schemas.CupList(cups=list(filter(None, cups)), more=len(ids) > PAGE_SIZE)

    async def mine(self, player: str, page: int = 1) -> schemas.MyCupList:
        """A page of the cups that a player organises or has entered, the active ones first."""
        ids = await storage.of_member(self._store, player, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE)
        found = filter(None, [await self._summary(cup_id, None) for cup_id in ids[:PAGE_SIZE]])
        cups = [await self._my_cup(summary, player) for summary in found]
        return schemas.MyCupList(cups=list(filter(None, cups)), more=len(ids) > PAGE_SIZE)

    async def council(self, player: str) -> list[schemas.MyCup]:
        """The player's active cups, and those of the latest that have only just ended."""
        cups, ended = [], 0
        for cup_id in await storage.of_member(self._store, player, 4 * PAGE_SIZE, 0):
            if not (summary := await self._summary(cup_id, None)):
                continue
            if summary.ended_at and (ended := ended + 1) > _ENDED_LOOKED_AT:
                break
            age_s = self._clock.now() - summary.ended_at.timestamp() if summary.ended_at else 0
            if age_s < _ENDED_SHOWN_S and (mine := await self._my_cup(summary, player)):
                cups.append(mine)
        return cups

    async def _summary(self, cup_id: str, viewer: str | None) -> schemas.CupSummary | None:
        """None if the cup has just been deleted."""
        key = cup_id, await storage.revision(self._store, cup_id) or 0
        if viewer is None and (kept := self._summaries.get(key)) and self._has_present_names(kept):
            return kept
        if (views := await self._cache.find(self._store, cup_id)) is None:
            return None
        summary = schemas.CupSummary(**presenters.summary_fields(views.of(viewer)))
        if viewer is None:
            self._summaries[key] = summary
        await let_frames_in()
        return summary

    def _has_present_names(self, cup: schemas.CupSummary) -> bool:
        named = {cup.organiser.id: cup.organiser.name, cup.champion or "": cup.champion_name or ""}
        return all(self._cache.names.of(id_, name) == name for id_, name in named.items())

    async def _my_cup(self, summary: schemas.CupSummary, player: str) -> schemas.MyCup | None:
        """None if the cup has just been deleted."""
        kept = self._ended.get((summary.id, player))
        if kept and kept[0] is summary:
            return kept[1]
        try:
            snapshot = await self.snapshot(summary.id, player)
        except Refusal:
            return None
        if schemas.MyCup not in snapshot.memo:
            snapshot.memo[schemas.MyCup] = my_cup(snapshot.cup, player)
        mine: schemas.MyCup = snapshot.memo[schemas.MyCup]
        if summary.ended_at and not mine.calls:  # Their callers' names may change.
            self._ended[summary.id, player] = summary, mine
        return mine
