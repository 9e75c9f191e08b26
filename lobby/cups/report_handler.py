"""Counts hosts' reports of games that were played elsewhere, and takes them back."""

from dataclasses import dataclass

from cups import corrections, live, results
from cups.matches import Match
from cups.record import Cup, Game
from cups.secrecy import CupViews
from lobby.battles import secrecy
from lobby.battles.service import Battles
from lobby.battles.tracked_battle import TrackedBattle
from lobby.cups import reported_games, reports, storage
from lobby.cups.battle_facts import BattleFacts, find_battle, last_to_be_shown
from lobby.cups.cache import CupCache
from lobby.cups.match_lookup import MatchLookup, room_of
from lobby.cups.match_runner import match_ref
from lobby.cups.reports import Counted, Effects, Receipt, Report, TakenBack
from lobby.cups.round_drawer import RoundDrawer
from lobby.cups.settings import CupSettings
from lobby.cups.transactions import CupTransactions
from lobby.rooms.service import RoomService
from lobby.store import Store, Transaction
from tiltyard_web.clock import Clock
from tiltyard_web.keys import Key
from tiltyard_web.refusal import Refusal

_CLOCK_ERROR_S = 30
"""How far a host's clock may be behind ours."""
_LATE_REPORT_S = 600
"""How long after a battle's end its host may still be sending a report of it."""


@dataclass(eq=False, repr=False)
class ReportHandler:
    """A report of a battle that is also played here may come before that battle's end, or after."""

    _settings: CupSettings
    _clock: Clock
    _store: Store
    _cache: CupCache
    _transactions: CupTransactions
    _drawer: RoundDrawer
    _rooms: RoomService
    _battles: Battles

    def __post_init__(self) -> None:
        self._lookup = MatchLookup(self._cache)

    async def take(self, report: Report, key: Key) -> Receipt:
        """Count a report in the event that it names, and in every open cup that it fits."""
        async with self._store.write() as tx:
            now = self._clock.now()
            named = await find_battle(tx, self._battles, report.battle) if report.battle else None
            game = await self._game_of(tx, report, named, key)
            await reports.forget_before(tx, now - self._settings.cup_kept_s)
            is_new_id = await reports.is_new_report(tx, game, report, now)
            is_first = not report.battle or await reports.is_new_battle(
                tx, game, report.battle, now
            )
            if not is_new_id or not (is_first or (named and await self._event_lacks(tx, report))):
                return Receipt(repeated=True, counted=[])
            due_at = now + max(self._settings.delays_s)
            battle = report.battle
            is_here = battle and await secrecy.expect(tx, battle, due_at)
            played = report.outside_game(named, now)
            counted = [
                Counted(cup=cup_id, match=match)
                for cup_id, match in await self._lookup.outside_rooms(tx, game, played, None)
                if (is_first or cup_id == report.cup)
                and await self._count(tx, cup_id, match, report, battle if is_here else None)
            ]
            effects = Effects([each.cup for each in counted], report.battle if is_first else None)
            await reports.note_effects(tx, game, report.id, effects)
            if not is_here:
                await self._add_to_histories(tx, game, report, counted, now)
        await self._follow_up(counted)
        return Receipt(repeated=False, counted=counted)

    async def take_back(self, report_id: str, game: str | None, key: Key) -> TakenBack:
        """Undo a report in every cup where it counted, or in none."""
        async with self._store.write() as tx:
            game = game or key.game or await self._only_game_with(tx, report_id)
            key.require_game(game)
            await reported_games.remove(tx, game, report_id)
            uncounted = []
            for cup_id in (await reports.forget(tx, game, report_id)).cups:
                if await self._cache.find(tx, cup_id):
                    async with self._transactions.changing(tx, cup_id) as (_, cup, now):
                        if match := corrections.take_back(cup, report_id, now):
                            uncounted.append(Counted(cup=cup_id, match=match))
        await self._follow_up(uncounted)
        return TakenBack(uncounted=uncounted)

    async def _only_game_with(self, tx: Transaction, report_id: str) -> str:
        games = await reports.games_with(tx, report_id)
        if len(games) > 1:
            message = "game: several games have a report of this id, so name one."
            raise Refusal("bad_field", message, field="game")
        return games[0] if games else self._settings.default_game

    async def _game_of(
        self, tx: Transaction, report: Report, battle: BattleFacts | None, key: Key
    ) -> str:
        """The game that a report is of. Refuses one whose key, battle or cup does not fit."""
        views = await self._cache.find(tx, report.cup) if report.cup else None
        terms = views.cup.terms if views else None
        game = battle.game if battle else report.game or (terms.game if terms else key.game)
        key.require_game(game := game or self._settings.default_game)
        if battle and (report.game not in (None, game) or not battle.is_between(report.players)):
            message = "battle: it is of another game, or between other players."
            raise Refusal("wrong_battle", message, field="battle")
        if report.cup and terms is None:
            raise Refusal("unknown_cup", "cup: there is no such cup.", field="cup")
        if terms and terms.game != game:
            raise Refusal("wrong_cup", "cup: it is of another game.", field="cup")
        if terms and terms.rules.games_counted == "room":
            message = "cup: it counts only the games of its own rooms."
            raise Refusal("wrong_cup", message, field="cup")
        return game

    async def _event_lacks(self, tx: Transaction, report: Report) -> bool:
        """A battle's own end counts in open cups, but an event waits for a report that names it."""
        if not report.cup:
            return False
        cup = (await self._cache.require(tx, report.cup)).cup
        is_event = cup.terms.rules.games_counted == "named"
        return is_event and report.battle not in _counted_battles(cup)

    async def _count(
        self, tx: Transaction, cup_id: str, match: str, report: Report, named: str | None
    ) -> bool:
        """The result waits for the stream of its battle, or of the one that its players are in."""
        views = await self._cache.require(tx, cup_id)
        battle = named or await self._unnamed_battle(tx, views.cup, match, report.players)
        tracked = self._battles.status(battle) if battle else None
        if tracked and not report.verdict.counts:
            return False  # It may be an earlier game's, and must not use up this one's end.
        # Closing the battle's own room would void it just before its host says who won.
        own = match if tracked and room_of(tracked.info) == (cup_id, match) else None
        if not report.battle and await self._may_repeat(tx, views, own, report):
            message = (
                "battle: this may be a battle that has counted by itself. Name its battle. "
                "If it was played elsewhere, give began_at, or send it again later."
            )
            raise Refusal("battle_needed", message, field="battle")
        async with self._transactions.changing(tx, cup_id, in_room=own) as (_, cup, now):
            game = Game(
                report.verdict, now, battle=battle, report=report.id, guessed=battle != named
            )
            counts = results.record(cup, match, game)
        if battle:
            await storage.add_battle(tx, cup_id, match, battle)
        return counts

    async def _may_repeat(
        self, tx: Transaction, views: CupViews, playing: str | None, report: Report
    ) -> bool:
        """Whether a report with no battle may be of one that has counted, and so decide the next.

        `playing` is the match, if its room is playing a game.
        """
        if views.cup.terms.rules.games_counted == "any":  # The two may meet again at once.
            since = self._clock.now() - _LATE_REPORT_S
            return report.began_at is None and any(
                game.ended_at > since and game.verdict.winner
                for match in views.matches_of(report.players[0])
                if report.players[1] in match.players
                for game in _own_ends_like(match, report)
            )
        for game in _own_ends_like(views.truth.matches[playing], report) if playing else []:
            battle = await find_battle(tx, self._battles, game.battle) if game.battle else None
            if not (report.began_at and battle):
                return True
            if battle.began_at - _CLOCK_ERROR_S <= report.began_at.timestamp() <= game.ended_at:
                return True
        return False

    async def _unnamed_battle(
        self, tx: Transaction, cup: Cup, match: str, players: tuple[str, str]
    ) -> str | None:
        """The battle that a report which names none may be of."""
        if (play := cup.plays.get(match)) and play.battle:
            return play.battle
        counted = _counted_battles(cup)
        unshown = [
            battle
            for battle in self._being_shown(cup.terms.game, players)
            if not battle.shown and battle.info.id not in counted
        ]
        return await last_to_be_shown(tx, unshown, self._clock.now())

    def _being_shown(self, game: str, players: tuple[str, str]) -> list[TrackedBattle]:
        """A report may be of any of these battles, and a history would give its result away."""
        return [
            battle
            for battle in self._battles.tracked.values()
            if battle.info.game == game
            and (battle.playing or not battle.shown)
            and all(map(battle.info.has_player, players))
        ]

    async def _add_to_histories(
        self, tx: Transaction, game: str, report: Report, counted: list[Counted], now: float
    ) -> None:
        """Unless it may be of a battle here. The named cup's rooms' games need no report."""
        shown = [battle.info for battle in self._being_shown(game, report.players)]
        if any(not (room := room_of(info)) or room[0] != report.cup for info in shown):
            return
        cup, behind = None, [info.id for info in shown]
        if counted:
            views = await self._cache.require(tx, counted[0].cup)
            cup = match_ref(views, views.truth.matches[counted[0].match])
        if row_id := await reported_games.add(tx, self._battles, game, report, cup, behind, now):
            for each in counted:  # So that it stays hidden while its pairing would spoil a result.
                await storage.add_battle(tx, each.cup, each.match, row_id)

    async def _follow_up(self, changed: list[Counted]) -> None:
        """A match's room takes the new score, and a round that is complete leads to the next."""
        for each in changed:
            if self._rooms.has_room(each.cup, each.match):
                await self._rooms.follow_cup(each.cup)
            await self._drawer.before_answering(each.cup)


def _own_ends_like(match: Match, report: Report) -> list[Game]:
    """The match's games that counted by their battle's own end, with the report's outcome."""
    return [
        game
        for game in match.play.games
        if not game.report
        and (game.verdict.winner, game.verdict.draw) == (report.winner, report.draw)
    ]


def _counted_battles(cup: Cup) -> set[str]:
    return {g.battle for g in live.games_of(cup) if g.battle and not (g.taken_back_at or g.guessed)}
