"""A cup as one viewer sees it: its model, its JSON and its ETag, built once for each change.

Everyone who is not in the cup shares the public snapshot. A member's is the public one with their
own matches replaced. A part that a change leaves as it was is not built again.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

from pydantic_core import to_json

from cups import permissions
from cups.corrections import AwardOptions, award_options
from cups.matches import Match
from cups.reinstating import reinstatable
from cups.secrecy import CupViews
from cups.swaps import swappable
from cups.view import View
from lobby.battles.service import Battles
from lobby.cups import presenters
from lobby.cups.match_presenter import MatchPresenter
from lobby.cups.schemas import CupDetail
from lobby.cups.settings import CupSettings
from tiltyard_web.clock import Clock
from tiltyard_web.scheduler import gather_with_pauses, let_frames_in

# Counts of spectators are sampled on this fixed beat. If a change renewed them, a secret result
# would change the ETag.
_WATCHING_EVERY_S = 2


@dataclass
class CupSnapshot:
    cup: CupDetail
    """Shared between readers, so never to be changed."""
    view: View
    etag: str
    personal: bool
    shared_memo: dict[Any, Any]
    """For readers to keep what they make of its parts. One for the cup, across its changes."""
    pieces: list[bytes]
    memo: dict[Any, Any] = field(default_factory=dict)
    """For readers to keep what they make of this snapshot."""
    _making: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def once(self, key: object, make: Callable[[], Awaitable[bytes]]) -> bytes:
        """What `make` gives. However many readers ask for it together, it is made once."""
        async with self._making:
            if key not in self.memo:
                self.memo[key] = await make()
        made: bytes = self.memo[key]
        return made

    @property
    def json(self) -> bytes:
        return self._shared_json if not self.personal else b"".join(self.pieces)

    @cached_property
    def _shared_json(self) -> bytes:
        return b"".join(self.pieces)


class _Part(NamedTuple):
    inputs: object
    model: Any
    json: bytes


class SnapshotCache:
    """One cup's snapshots."""

    def __init__(self) -> None:
        self._building = asyncio.Lock()
        self._views: CupViews | None = None
        self._watching: dict[str, int] = {}
        self._sampled_at = 0.0
        self._snapshots: dict[str | None, CupSnapshot] = {}
        self._parts: dict[object, _Part] = {}
        self._lists: dict[str, list[_Part]] = {}
        self._awards: dict[str, AwardOptions] | None = None
        self._shared_memo: dict[Any, Any] = {}

    async def get(
        self,
        views: CupViews,
        viewer: str | None,
        battles: Battles,
        settings: CupSettings,
        clock: Clock,
    ) -> CupSnapshot:
        member = viewer if is_member(views, viewer) else None
        async with self._building:
            watching = self._sample(views.public, battles, clock.monotonic())
            if views is not self._views or watching != self._watching:
                self._views, self._watching = views, watching
                self._snapshots, self._lists, self._awards = {}, {}, None
            for who in (None, member):
                if who not in self._snapshots:
                    self._snapshots[who] = await self._build(views, who, settings)
            # Readers leave one at a time, so that a crowd of them cannot fill a turn of the loop.
            await let_frames_in()
            return self._snapshots[member]

    def _sample(self, public: View, battles: Battles, at: float) -> dict[str, int]:
        """How many watch each battle that is on air. One that has been stopped is gone at once."""
        beat = at // _WATCHING_EVERY_S
        known = self._watching if beat == self._sampled_at else {}
        self._sampled_at = beat
        return {
            battle: known.get(battle, tracked.state.watching)
            for match in public.ready
            if (battle := match.play.battle)
            and (tracked := battles.status(battle))
            and tracked.on_air
        }

    async def _build(self, views: CupViews, who: str | None, settings: CupSettings) -> CupSnapshot:
        view = views.of(who)
        await let_frames_in()
        lists = {"matches": await self._matches(views, view, settings)}
        if who is None:
            self._lists["actions"] = await gather_with_pauses(
                self._part(("action", at), logged, partial(presenters.action, logged))
                for at, logged in enumerate(view.actions)
            )
        lists["actions"] = self._lists["actions"]
        parts = await self._other_lists(view)
        organising = views.for_organising(who)
        can = permissions.allowed(view, organising)
        fields = presenters.detail_fields(view, can)
        fields["invitations"] = presenters.invitations(view, settings.base_path)
        fields["calls"] = presenters.calls_seen(views.cup, view)
        fields["swappable"] = swappable(organising) if "swap" in can else []
        fields["reinstatable"] = reinstatable(organising) if "reinstate" in can else []

        pieces = [to_json(fields)[:-1]]
        for name, part in parts.items():
            fields[name] = part.model
            pieces += [b',"%b":' % name.encode(), part.json]
        for name, items in lists.items():
            fields[name] = [item.model for item in items]
            separated = [b","] * (2 * len(items) - 1)
            separated[::2] = [item.json for item in items]
            pieces += [b',"%b":[' % name.encode(), *separated, b"]"]
        pieces.append(b"}")
        etag = hashlib.sha1(b"".join(pieces), usedforsecurity=False).hexdigest()[:20]
        detail = CupDetail.model_construct(**fields)
        return CupSnapshot(detail, view, etag, who is not None, self._shared_memo, pieces)

    async def _matches(self, views: CupViews, view: View, settings: CupSettings) -> list[_Part]:
        public, audience = views.public, "organisers" if view.is_organising else "public"
        awards = self._awards_for(views, view.viewer) if view.is_organising else {}
        presenter = partial(MatchPresenter, settings, self._watching, awards)

        def part(of: MatchPresenter, match: Match, *, shared: bool) -> _Part:
            inputs = match, of.context(match)
            build = partial(of.model, match)
            return self._part((audience, match.id), inputs, build, keep=shared)

        if audience not in self._lists:
            common = presenter(public)
            self._lists[audience] = await gather_with_pauses(
                part(common, match, shared=True) for match in public.matches.values()
            )
        if view.viewer not in view.entries:
            return self._lists[audience]
        own, shared = presenter(view), dict(zip(public.matches, self._lists[audience], strict=True))
        if view.withdrawn != public.withdrawn or view.state != public.state:
            shared = {}
        return await gather_with_pauses(
            shared[id_]
            if match is public.matches.get(id_)
            and id_ in shared
            and view.viewer not in match.players
            else part(own, match, shared=False)
            for id_, match in view.matches.items()
        )

    def _awards_for(self, views: CupViews, organiser: str | None) -> Mapping[str, AwardOptions]:
        """Either all organisers are judged on the public's view, or there is only one."""
        if self._awards is None:
            self._awards = award_options(views.for_organising(organiser))
        return self._awards

    async def _other_lists(self, view: View) -> dict[str, _Part]:
        keep = view.viewer is None
        who_left = view.withdrawn, view.disqualified, view.missed_matches, view.dropped_out
        people = view.entries, view.started_at, *who_left
        parts = {
            "entries": self._part("entries", people, partial(presenters.entrants, view), keep=keep),
            "dropped": self._part("dropped", view.dropped, partial(presenters.dropped, view)),
        }
        await let_frames_in()
        results = view.tables, view.stages, view.state, view.table_leavers
        await let_frames_in()
        stages = self._part("stages", results, partial(presenters.stages, view), keep=keep)
        await let_frames_in()
        tables = stages.model[0].tables
        table = tables[0] if view.terms.format == "league" and len(tables) == 1 else []
        placings = view.placings, *who_left
        return parts | {
            "stages": stages,
            "table": _Part(None, table, to_json(table)),
            "placings": self._part(
                "placings", placings, partial(presenters.placings, view), keep=keep
            ),
        }

    def _part(
        self, key: object, inputs: object, build: Callable[[], Any], *, keep: bool = True
    ) -> _Part:
        """What `build` makes, unless the part kept under this key was made from equal inputs."""
        part = self._parts.get(key)
        if part is None or part.inputs != inputs:
            model = build()
            part = _Part(inputs, model, to_json(model))
        elif keep:
            part = _Part(inputs, part.model, part.json)  # The same objects compare faster.
        if keep:
            self._parts[key] = part
        return part


def is_member(views: CupViews, viewer: str | None) -> bool:
    cup = views.cup
    lists = cup.entries, cup.dropped, cup.co_organisers, cup.casters
    return viewer == cup.organiser.id or any(viewer in people for people in lists)
