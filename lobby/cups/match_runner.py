"""Runs cups' matches: gives rooms their terms, and counts the battles that are played here."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial

from cups import live, results
from cups.matches import Match
from cups.record import Game, is_bot
from cups.restart import after_restart
from cups.secrecy import CupViews
from cups.stages import map_round
from lobby.battles.service import Battles
from lobby.cups import reports, storage
from lobby.cups.battle_facts import find_battle
from lobby.cups.cache import CupCache
from lobby.cups.match_lookup import MatchLookup, game_of, knows_pairing, room_of
from lobby.cups.settings import CupSettings
from lobby.cups.snapshots import is_member
from lobby.cups.storage import MatchKey
from lobby.cups.transactions import CupTransactions
from lobby.match_types import (
    Attendance,
    CupMatchRef,
    MatchScore,
    MatchTerms,
    Participant,
)
from lobby.store import Reader, Store, Transaction
from relay.battle.terms import BattleInfo
from tiltyard.messages import Map
from tiltyard_web.clock import Clock
from verdicts import Verdict


def match_ref(views: CupViews, match: Match) -> CupMatchRef:
    terms = views.cup.terms
    round_name = views.truth.round_name(match)
    return CupMatchRef(views.cup.id, match.id, terms.name, round_name, terms.is_public)


@dataclass(eq=False, repr=False)
class MatchRunner:
    """Cups, as rooms and battles see them. A cup that they name may have been deleted."""

    _settings: CupSettings
    _clock: Clock
    _store: Store
    _cache: CupCache
    _transactions: CupTransactions
    _battles: Battles

    def __post_init__(self) -> None:
        self._lookup = MatchLookup(self._cache)

    async def terms(self, cup: str, match: str) -> MatchTerms | None:
        views = await self._cache.find(self._store, cup)
        ready = next((m for m in views.truth.ready if m.id == match), None) if views else None
        return self._terms(views, ready) if views and ready else None

    async def come(self, cup_id: str, match: str, player: str) -> MatchTerms:
        """A player comes to a match. Returns the terms of its room."""
        async with self._transactions.change(cup_id) as (_, cup, now):
            results.come(cup, match, player, now)
        views = CupViews(cup, now)
        return self._terms(views, views.truth.matches[match])

    def _terms(self, views: CupViews, match: Match) -> MatchTerms:
        cup, truth = views.cup, views.truth
        unwilling = self._transactions.unstored_refusals.get(cup.id, ())
        blue, red = (
            Participant(player, truth.name_of(player), cup.terms.bot if is_bot(player) else None)
            for player in match.players
            if player
        )
        number = map_round(cup.terms, truth.stages[match.stage - 1], match.section, match.round)
        maps = truth.maps.pool or (truth.maps.of_round(number),)
        return MatchTerms(
            game=cup.terms.game,
            kind="cup",
            blue=blue,
            red=red,
            maps=tuple(Map(**asdict(m)).model_dump(exclude_none=True) for m in maps if m),
            max_vetoes=truth.maps.vetoes,
            best_of=match.series.best_of,
            score=match.score,
            options=cup.terms.options,
            cup=match_ref(views, match),
            cup_delay_s=live.delay_for(cup, match, unwilling),
            draws=match.drawn_games,
            draws_count=match.series.draws_count,
            pool=cup.terms.host_pool,
            casters=tuple(Participant(*caster) for caster in cup.casters.items()),
        )

    async def score(self, db: Reader, match: CupMatchRef) -> MatchScore | None:
        views = await self._cache.find(db, match.cup)
        if views is None or (found := views.truth.matches.get(match.match)) is None:
            return None
        return MatchScore(found.score, found.drawn_games, found.is_over)

    async def attended(self, cup: str, match: str, attendance: Attendance) -> None:
        async with self._store.write() as tx:
            if await self._cache.find(tx, cup) is None:
                self._transactions.rooms.close_match(cup, match, "deleted")
                return
            async with self._transactions.changing(tx, cup) as (_, record, now):
                results.attend(record, match, attendance.present, attendance.playing, now)

    async def began(self, tx: Transaction, battle: BattleInfo) -> None:
        for cup_id, match in await self._lookup.of_battle(tx, battle):
            async with self._transactions.changing(tx, cup_id) as (_, cup, now):
                results.begin(cup, match, battle.id, now)
            await storage.add_battle(tx, cup_id, match, battle.id)

    async def record(self, tx: Transaction, battle: BattleInfo, verdict: Verdict[str]) -> None:
        now, room, played = self._clock.now(), room_of(battle), game_of(battle)
        game = Game(verdict, now, battle=battle.id)
        matches = await self._lookup.of_room(tx, room, played, battle.id)
        is_voided = not matches
        # If its report came first, that has counted everywhere but in the room's own match.
        if await reports.is_new_battle(tx, battle.game, battle.id, now):
            matches += await self._lookup.outside_rooms(tx, battle.game, played, room)
        for cup_id, match in matches:
            own = match if room == (cup_id, match) else None
            async with self._transactions.changing(
                tx, cup_id, clocks_first=False, in_room=own
            ) as c:
                results.record(c.cup, match, replace(game))
            await storage.add_battle(tx, cup_id, match, battle.id)
        for cup_id, match in await storage.matches_of_battle(tx, battle.id):
            play = (await self._cache.require(tx, cup_id)).cup.plays.get(match)
            if play and play.battle == battle.id:  # Its report, sent ahead, did not count.
                async with self._transactions.changing(tx, cup_id, clocks_first=False) as change:
                    results.record(change.cup, match, replace(game, verdict=Verdict()))
        if room:
            await self._close_if_pointless(tx, room, verdict, is_voided=is_voided)
        await reports.forget_before(tx, now - self._settings.cup_kept_s)

    async def visibility_changed(self, tx: Transaction, battle: str) -> None:
        for cup_id, _ in await storage.matches_of_battle(tx, battle):
            games = live.games_of((await self._cache.require(tx, cup_id)).cup)
            has_game = any(game.battle == battle for game in games)
            async with self._transactions.changing(
                tx, cup_id, clocks_first=False, always_save=has_game
            ) as change:
                await storage.fill_visibility(tx, live.games_to_update(change.cup, {battle}))

    async def listed_cups(self, cup_ids: Iterable[str]) -> set[str]:
        """Those of these cups whose matches LIVE shows to everyone."""
        found = [await self._cache.find(self._store, cup_id) for cup_id in cup_ids]
        return {views.cup.id for views in found if views and views.cup.live.listed}

    async def listed(self, battles: list[BattleInfo], player_id: str | None) -> list[BattleInfo]:
        """Those of these battles that LIVE shows to a viewer."""
        cups: dict[str, CupViews | None] = {}
        shown = []
        for battle in battles:
            room = room_of(battle)
            is_shown = room is None
            for cup_id, match in await self._matches(self._store, battle.id):
                if cup_id not in cups:
                    cups[cup_id] = await self._cache.find(self._store, cup_id)
                if (views := cups[cup_id]) and not knows_pairing(views, player_id, match):
                    is_shown = False
                    break
                if views and room == (cup_id, match):
                    is_spectator = is_member(views, player_id) and not battle.has_player(player_id)
                    is_shown = views.cup.live.listed or is_spectator
            shown += [battle] if is_shown else []
        return shown

    async def spoils(self, db: Reader, battle: str) -> bool:
        for cup_id, match in await self._matches(db, battle):
            if (views := await self._cache.find(db, cup_id)) and not knows_pairing(
                views, None, match
            ):
                return True
        return False

    async def resume(self) -> None:
        """After a restart, once rooms and battles are loaded: stop waiting for any that are not."""
        for (cup_id,) in await self._store.all("SELECT id FROM cups WHERE busy"):
            playing = self._transactions.rooms.playing_matches(cup_id)
            async with self._store.write() as tx:
                if await self._cache.find(tx, cup_id):
                    async with self._transactions.changing(
                        tx, cup_id, clocks_first=False
                    ) as change:
                        after_restart(change.cup, playing, self._battles.tracked)

    async def _matches(self, db: Reader, battle: str) -> list[MatchKey]:
        """Those whose pairing a battle could give away. It need not count for them."""
        matches, tracked = await storage.matches_of_battle(db, battle), self._battles.status(battle)
        if tracked and not matches:  # `began` may be about to store them.
            matches = await self._lookup.of_battle(db, tracked.info)
        if facts := await find_battle(db, self._battles, battle):
            matches += await self._lookup.in_events(db, facts)
        return matches

    async def _close_if_pointless(
        self, tx: Transaction, room: MatchKey, last: Verdict[str], *, is_voided: bool
    ) -> None:
        """Close a room that would play on, though a report has decided it or its cup is gone."""
        views = await self._cache.find(tx, room[0])
        if views is None:
            tx.after_commit(partial(self._transactions.rooms.close_match, *room, "deleted"))
            return
        match = views.truth.matches.get(room[1])
        if is_voided or match is None or last.winner or match in views.truth.ready:
            return
        if not (last.draw and match.series.draws_count):  # Such a draw can end a series.
            tx.after_commit(partial(self._transactions.rooms.close_match, *room, "settled"))
