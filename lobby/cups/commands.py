"""What organisers and players do to a cup, for real or as a dry run."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, TypeVarTuple

from aiohttp import web
from pydantic import BaseModel, Field

from cups import corrections, entries, live, next_round, organising, start
from cups.consequences import tell_players
from cups.record import Cup
from cups.reinstating import reinstate
from cups.secrecy import seen_by
from lobby.battles.service import Battles
from lobby.battles.tracked_battle import Confirmation, TrackedBattle
from lobby.cups import limits, presenters, storage
from lobby.cups.battle_facts import of_game
from lobby.cups.cache import CupCache
from lobby.cups.creation import person_of
from lobby.cups.edits import CupEdit, apply_edit
from lobby.cups.entering import NewEntry, enter_named
from lobby.cups.match_lookup import room_of
from lobby.cups.queries import CupQueries
from lobby.cups.round_drawer import RoundDrawer
from lobby.cups.schemas import CupDetail, DryRun
from lobby.cups.settings import CupSettings
from lobby.cups.transactions import CupTransactions, refusing
from lobby.identity.players import Player, find_player
from lobby.maps.games import Games
from lobby.rooms.service import RoomService
from lobby.store import Reader, Store
from tiltyard_web.dispatch import json_response
from tiltyard_web.refusal import Refusal
from tiltyard_web.routing import JSON, Arguments
from tiltyard_web.scheduler import let_frames_in

_Args = TypeVarTuple("_Args")

Action = Callable[[Reader, Cup, float], Awaitable[list[str] | None]]
"""Changes a cup at the given time, and returns any battles whose streams must stop."""

CupResponse = Annotated[web.Response, CupDetail]


class ActionQuery(BaseModel):
    dry_run: bool = Field(
        False,
        description="For organisers: change nothing, and answer with the `state` that the cup "
        "would have and the `consequences` of the action.",
    )


@dataclass(eq=False, repr=False)
class CupCommands(Arguments):
    """One player's request to one cup. Each action is stored before it returns, or is refused."""

    cup_id: str
    player: Player
    query: ActionQuery
    settings: CupSettings
    _store: Store
    _cache: CupCache
    _transactions: CupTransactions
    _drawer: RoundDrawer
    _queries: CupQueries
    _games: Games
    _rooms: RoomService
    _battles: Battles

    @property
    def actor(self) -> str:
        return self.player.id

    async def run(self, action: Action, *, stops: bool = False) -> web.Response:
        """Take an action, and answer with the cup as its actor then sees it.

        One that `stops` streams is first tried on a draft, and stops them before it waits for the
        database: a stop must hold even while another process has that locked.
        """
        cup_id = self.cup_id
        if self.query.dry_run:
            return json_response(await self._dry_run(action))
        if stops:
            draft = (await self._cache.require(self._store, cup_id)).cup.draft()
            with refusing():
                self._stop(await self._act(action, self._store, draft, self._store.clock.now()))
        async with self._transactions.change(cup_id) as (tx, cup, now):
            before = cup.draft()
            battles = await self._act(action, tx, cup, now)
            stopping = await self._battles.stop_with(tx, battles, show_results=True)
            if len(cup.actions) > len(before.actions):
                await let_frames_in()
                tell_players(cup, seen_by(before, None, now), seen_by(cup, None, now))
        await _confirmed(stopping)
        if (cup.terms, cup.live, cup.casters) != (before.terms, before.live, before.casters):
            await self._rooms.follow_cup(cup_id)
        await self._drawer.before_answering(cup_id)
        return await self._answer()

    async def apply(
        self, rule: Callable[[Cup, *_Args, float], None], *args: *_Args
    ) -> web.Response:
        """Run a rule that takes the cup, these arguments and the time."""

        async def action(_: Reader, cup: Cup, now: float) -> None:
            rule(cup, *args, now)

        return await self.run(action)

    async def _act(self, action: Action, db: Reader, cup: Cup, now: float) -> list[str]:
        """Take an action, and return the battles to stop, also those of the series that it ends."""
        ended = {match for match, play in cup.plays.items() if play.in_room}
        if (battles := await action(db, cup, now)) is None:
            return []
        ended -= {match for match, play in cup.plays.items() if play.in_room}
        battles += [it.info.id for match, it in self._in_rooms() if match in ended and it.playing]
        return await of_game(db, self._battles, cup.terms.game, set(battles))

    def _in_rooms(self) -> Iterator[tuple[str, TrackedBattle]]:
        """The battles of the cup's rooms, by match. One may be too new for the cup to know of."""
        for tracked in self._battles.tracked.values():
            if (room := room_of(tracked.info)) and room[0] == self.cup_id:
                yield room[1], tracked

    async def _answer(self) -> web.Response:
        snapshot = await self._queries.snapshot(self.cup_id, self.actor)
        return web.Response(body=snapshot.json, content_type=JSON)

    async def _dry_run(self, action: Action) -> DryRun:
        """Run the action on the public's copy of the cup, with the clocks and draws that follow."""
        views, now = await self._cache.require(self._store, self.cup_id), self._store.clock.now()
        with refusing():
            views.of(self.actor).require_organiser()
            cup = views.public_copy()
            await self._transactions.advance(self._store, cup, now)
            before = seen_by(cup.draft(), None, now)
            await let_frames_in()
            await action(self._store, cup, now)
        after = (await self._transactions.advance(self._store, cup, now)).public
        while draw := next_round.pending(after):
            next_round.apply(cup, draw, await self._drawer.compute(draw), now)
            after = seen_by(cup, None, now)
        await let_frames_in()
        return presenters.dry_run(before, after)

    async def edit(self, edit: CupEdit) -> web.Response:
        shown = await self._queries.cup(self.cup_id, None)
        return await self.apply(apply_edit, shown, self.actor, edit, self.settings, self._games)

    async def start(self) -> web.Response:
        async def action(db: Reader, cup: Cup, now: float) -> None:
            seen_by(cup, self.actor, now).require_organiser()
            await self._transactions.remove_banned(db, cup, now)
            draw_inputs = await self._transactions.draw_inputs(db, cup, starting=cup.draw is None)
            start.start(cup, self.actor, now, draw_inputs)

        return await self.run(action)

    async def cancel(self) -> web.Response:
        async def action(_: Reader, cup: Cup, now: float) -> list[str]:
            return organising.cancel(cup, self.actor, now)

        answer = await self.run(action, stops=True)
        state = (await self._queries.view(self.cup_id, self.actor)).state
        if state != "cancelled" and not self.query.dry_run:
            raise Refusal("cup_over", "This cup had just been won, and stays won.")
        return answer

    async def reinstate(self, player: str) -> web.Response:
        async def action(db: Reader, cup: Cup, now: float) -> None:
            reinstate(cup, self.actor, player, now)
            if player in await storage.banned_members(db, cup.id):
                message = f"{cup.entries[player].name} is banned from this server."
                raise Refusal("player_banned", message, field="player")

        return await self.run(action)

    async def name_people(
        self, rule: Callable[[Cup, str, Mapping[str, str], float], None], players: Sequence[str]
    ) -> web.Response:
        """Run a rule that takes these players' names by id."""

        async def action(db: Reader, cup: Cup, now: float) -> None:
            rule(cup, self.actor, {id_: await _name_of(db, cup, id_) for id_ in players}, now)

        return await self.run(action)

    async def award(self, rule: Callable[..., corrections.Award]) -> web.Response:
        """`rule` is `corrections.award`, with all but the cup, `now` and `may_correct` given."""
        tries: list[corrections.Award] = []

        async def action(_: Reader, cup: Cup, now: float) -> list[str]:
            # A result that the stop has revealed, or that came meanwhile, is not to be corrected.
            tries.append(rule(cup, now=now, may_correct=not tries or tries[0].is_correction))
            return tries[-1].battles

        answer = await self.run(action, stops=True)
        if not tries[-1].applied:
            message = "This match had just been decided, and that result stands."
            raise Refusal("already_decided", message)
        return answer

    async def enter(self, entry: NewEntry) -> web.Response:
        async def take_seat(db: Reader, cup: Cup, now: float) -> None:
            terms = person_of(self.player), entry.accept_live, now, entry.delay_s
            if entry.invitation:
                entries.claim_seat(cup, entry.invitation, *terms)
            else:
                entries.enter(cup, *terms)
            await limits.check_entering(db, self._cache, self.settings, cup, self.actor)

        is_own = entry.player is None and entry.players is None
        answer = await self.run(take_seat if is_own else partial(enter_named, self.actor, entry))
        answer.set_status(200 if self.query.dry_run else 201)
        return answer

    async def set_consent(self, accepts: bool) -> web.Response:
        if accepts or self.query.dry_run:
            answer = await self.apply(live.set_consent, self.actor, accepts)
        else:
            await self._take_consent_back(self.cup_id, self.actor)
            answer = await self._answer()
        await self._rooms.follow_cup(self.cup_id)
        return answer

    async def _take_consent_back(self, cup_id: str, player: str) -> None:
        views = await self._cache.require(self._store, cup_id)
        with refusing():
            views.of(player).own_entry()
        # From here on no match of theirs is given a delay, and the next change stores why.
        self._transactions.unstored_refusals.setdefault(cup_id, set()).add(player)
        self._stop(await self._battles_under_consent(self._store, views.cup, player))
        await self._rooms.follow_cup(cup_id)
        async with self._transactions.change(cup_id) as (tx, cup, _):
            battles = await self._battles_under_consent(tx, cup, player)
            stops = await self._battles.stop_with(tx, battles)
            await storage.fill_visibility(tx, live.games_to_update(cup, battles))
        await _confirmed(stops)

    async def _battles_under_consent(self, db: Reader, cup: Cup, player: str) -> list[str]:
        only = player if cup.terms.rules.consent == "player" else None
        battles = set(await storage.battles_of(db, cup.id, only))
        reported = (self._battles.status(game.battle or "") for game in live.games_of(cup))
        for tracked in (*filter(None, reported), *(it for _, it in self._in_rooms())):
            if only is None or tracked.info.has_player(only):
                battles.add(tracked.info.id)
        return await of_game(db, self._battles, cup.terms.game, battles)

    def _stop(self, battles: Collection[str]) -> None:
        for battle in battles:
            self._battles.stop(battle)


async def _confirmed(stops: list[Confirmation]) -> None:
    for stop in stops:
        if refusal := await asyncio.shield(stop):
            raise refusal


async def _name_of(db: Reader, cup: Cup, player_id: str) -> str:
    """Someone who has never signed in here, and has not been entered, is known by their id."""
    if player := await find_player(db, player_id):
        return player.name
    return cup.entries[player_id].name if player_id in cup.entries else player_id
