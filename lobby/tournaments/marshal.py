"""Runs cups' matches: gives rooms their terms, and counts the games of rooms and hosts."""

import math
from dataclasses import asdict, replace

from cups import live, results
from cups.matches import Match
from cups.record import Cup, Game, is_bot
from cups.results import Encounter
from cups.view import View, in_truth, seen_by
from lobby.maps import Map
from lobby.matches import Attendance, Contender, CupMatch, GameResult, MatchTerms, Rooms
from lobby.store import Store, Transaction
from lobby.tournaments import reports, shelf
from lobby.tournaments.keeper import Keeper
from lobby.tournaments.reports import Counted, Receipt, Report, encounter_of
from lobby.tournaments.settings import CupSettings
from relay import BattleInfo, Origin, Refusal


def match_terms(cup: Cup, truth: View, match: Match) -> MatchTerms:
    blue, red = (
        Contender(player, truth.name_of(player), cup.terms.bot if is_bot(player) else None)
        for player in match.players
        if player
    )
    maps = truth.maps.pool or (truth.maps.of_round(match.round),)
    return MatchTerms(
        game=cup.terms.game,
        kind="cup",
        blue=blue,
        red=red,
        maps=tuple(Map(**asdict(m)).model_dump(exclude_none=True) for m in maps if m),
        max_vetoes=truth.maps.vetoes,
        best_of=cup.terms.best_of,
        score=match.score,
        options=cup.terms.options,
        cup=CupMatch(cup.id, match.id, cup.terms.name, truth.round_name(match)),
        cup_delay_s=live.delay_for(cup, match.id),
    )


class Marshal:
    """The `lobby.matches.Cups` of a server. It bears a cup vanishing at any time."""

    def __init__(
        self, settings: CupSettings, store: Store, keeper: Keeper, rooms: Rooms, origin: Origin
    ) -> None:
        self._settings = settings
        self._store = store
        self._keeper = keeper
        self._rooms = rooms
        self._origin = origin

    async def terms(self, cup: str, match: str) -> MatchTerms | None:
        if record := await shelf.find(self._store, cup):
            truth = in_truth(record, self._keeper.clock())
            for ready in truth.ready:
                if ready.id == match:
                    return match_terms(record, truth, ready)
        return None

    async def attended(self, cup: str, match: str, attendance: Attendance) -> None:
        async with self._store.write() as tx:
            if record := await shelf.find(tx, cup):
                async with self._keeper.changing(tx, record) as now:
                    results.attend(record, match, attendance.present, attendance.playing, now)

    async def began(self, battle: BattleInfo) -> None:
        players = battle.players.blue.id, battle.players.red.id
        encounter, place = encounter_of(players, battle.began_at, battle.map), _place(battle)
        if place is None and not await shelf.shared_by(self._store, battle.game, players):
            return
        async with self._store.write() as tx:
            for cup, match in await self._matches_for(tx, battle.game, encounter, place):
                async with self._keeper.changing(tx, cup) as now:
                    results.begin(cup, match, battle.id, now)
                await shelf.add_battle(tx, cup.id, match, battle.id)

    async def record(self, transaction: Transaction, result: GameResult) -> None:
        now = self._keeper.clock()
        public_at = None if math.isinf(result.public_at) else now
        game = Game(result.winner, now, public_at, result.battle)
        if await reports.is_new_battle(transaction, result.game, result.battle, now):
            players = result.blue, result.red
            encounter = encounter_of(players, result.began_at, Map.model_validate(result.map))
            place = (result.cup.cup, result.cup.match) if result.cup else None
            await self._count(transaction, result.game, encounter, game, place)
        for cup, match in await shelf.fought_for(transaction, result.battle):
            if cup.play(match).battle == result.battle:  # Its report, sent ahead, did not count.
                async with self._keeper.changing(transaction, cup, clocks_first=False):
                    results.record(cup, match, replace(game, winner=None))
        if public_at is not None:  # A report or a withdrawal may have been waiting for this end.
            await self.publish(transaction, result.battle, public_at)

    async def report(self, report: Report) -> Receipt:
        """Count a host's report in every `open` cup where that pairing was ready."""
        name = report.game or self._settings.default_game
        async with self._store.write() as tx:
            now = self._keeper.clock()
            standing = self._origin.standing(report.battle) if report.battle else None
            if standing and not all(map(standing.info.has_player, report.players)):
                message = "battle: it is between other players."
                raise Refusal("wrong_battle", message, status=422, field="battle")
            name = standing.info.game if standing else name
            if not await reports.is_new_report(tx, name, report, now):
                return Receipt(repeated=True, counted=[])
            facts = (standing.info.began_at, standing.info.map) if standing else (now, Map())
            game = Game(report.winner, now, now, standing.info.id if standing else None)
            counted = await self._count(tx, name, report.encounter(*facts), game, reported=True)
        return Receipt(repeated=False, counted=counted)

    async def publish(self, transaction: Transaction, battle: str, public_at: float) -> None:
        now = self._keeper.clock()
        for cup, _ in await shelf.fought_for(transaction, battle):
            if live.is_secret(cup, battle, now):
                async with self._keeper.changing(transaction, cup, clocks_first=False) as later:
                    live.publish(cup, battle, later)

    async def listed(self, battles: list[BattleInfo], player_id: str | None) -> list[BattleInfo]:
        return [battle for battle in battles if await self._is_listed(battle, player_id)]

    async def recover(self) -> None:
        """After a restart, once rooms and battles are back: stop waiting for those that are not."""
        for row in await self._store.all("SELECT id FROM cups WHERE busy"):
            async with self._store.write() as tx:
                if cup := await shelf.find(tx, row["id"]):
                    async with self._keeper.changing(tx, cup, clocks_first=False) as now:
                        self._take_stock(cup, now)
        for standing in self._origin.standings():
            if standing.playing:
                await self.began(standing.info)

    def _take_stock(self, cup: Cup, now: float) -> None:
        for match_id, play in cup.plays.items():
            attendance = self._rooms.attendance(cup.id, match_id)
            play.present = []
            play.in_room = play.in_room and attendance is not None and attendance.playing
            if play.battle and self._origin.standing(play.battle) is None:
                play.battle = None
            for game in play.games:
                if game.public_at is None and self._origin.standing(game.battle or "") is None:
                    game.public_at = max(now, game.ended_at + max(self._settings.delays_s))

    async def _matches_for(
        self, tx: Transaction, game: str, encounter: Encounter, place: tuple[str, str] | None
    ) -> list[tuple[Cup, str]]:
        """The match in whose room a game is played, and those of open cups that it counts for."""
        found, now = [], self._keeper.clock()
        if place and (own := await shelf.find(tx, place[0])):
            found.append((own, place[1]))
        for cup in await shelf.shared_by(tx, game, encounter.players):
            is_own = place is not None and place[0] == cup.id
            if not is_own and (match := results.match_for(cup, encounter, now)):
                found.append((cup, match))
        return found

    async def _count(
        self,
        tx: Transaction,
        name: str,
        encounter: Encounter,
        game: Game,
        place: tuple[str, str] | None = None,
        *,
        reported: bool = False,
    ) -> list[Counted]:
        counted = []
        for cup, match in await self._matches_for(tx, name, encounter, place):
            own = match if place == (cup.id, match) else None
            its_game = self._as_reported(game, cup, match) if reported else replace(game)
            async with self._keeper.changing(tx, cup, clocks_first=reported, in_room=own):
                if results.record(cup, match, its_game):
                    counted.append(Counted(cup=cup.id, match=match))
            if its_game.battle:
                await shelf.add_battle(tx, cup.id, match, its_game.battle)
        await reports.forget_before(tx, game.ended_at - self._settings.cup_kept_s)
        return counted

    def _as_reported(self, game: Game, cup: Cup, match: str) -> Game:
        """A report waits for the stream of its battle, or of the one that its players are in."""
        battle = game.battle or cup.play(match).battle
        standing = self._origin.standing(battle) if battle else None
        is_live = standing is not None and standing.delay_s is not None and not standing.revealed
        return replace(game, battle=battle, public_at=None if is_live else game.public_at)

    async def _is_listed(self, battle: BattleInfo, viewer: str | None) -> bool:
        place, now = _place(battle), self._keeper.clock()
        shown = place is None
        for cup, match_id in await shelf.fought_for(self._store, battle.id):
            view = seen_by(cup, viewer, now)
            match = view.matches.get(match_id)
            if match is None or match.state == "waiting":
                return False  # That these two are playing would tell who won before.
            if place == (cup.id, match_id):
                is_member = viewer == view.organiser.id or viewer in view.entries
                shown = view.live.listed or (is_member and not battle.has_player(viewer))
        return shown


def _place(battle: BattleInfo) -> tuple[str, str] | None:
    """The cup and the match in whose room a battle is fought."""
    cup = battle.tag.get("cup")
    return (cup["cup"], cup["match"]) if cup else None
