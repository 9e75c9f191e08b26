"""The players who wait for a quick match, each for as long as their socket is open."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from lobby.identity.players import Player
from lobby.maps.catalogue import Maps
from lobby.maps.games import Games
from lobby.match_types import MatchTerms, Participant
from lobby.matchmaking.pairing import Group, Ticket, pair_up
from lobby.matchmaking.settings import QueueSettings
from lobby.rooms.service import RoomService
from tiltyard.play_messages import Matched, Queued
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Close, Refusal
from tiltyard_web.sockets import Socket

_ROUND_EVERY_S = 0.25
_ROOMS_PER_WRITE = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Waiter:
    ticket: Ticket
    name: str
    socket: Socket

    @property
    def can_be_told(self) -> bool:
        return not self.socket.closed and self.socket.silent_since is None


_Pair = tuple[_Waiter, _Waiter]


class Queue:
    """Pairs them in rounds, and opens a room for each pair."""

    def __init__(
        self, settings: QueueSettings, rooms: RoomService, games: Games, maps: Maps, clock: Clock
    ) -> None:
        self._now = clock.monotonic
        self._settings = settings
        self._rooms = rooms
        self._games = games
        self._maps = maps
        self._waiters: dict[str, _Waiter] = {}
        self._joined = asyncio.Event()

    @property
    def count(self) -> int:
        return len(self._waiters)

    @asynccontextmanager
    async def wait(self, player: Player, group: Group, socket: Socket) -> AsyncIterator[None]:
        """Keep a player in the queue for the length of the block, or until they are matched."""
        self._games.require_host(group.game, group.pool)
        self._games.queue(*group)
        public, own = await self._rooms.queue_ratings(player, group.game, group.queue)
        self._rooms.admission.require_free(player.id)
        earlier, most = self._waiters.get(player.id), self._settings.max_queued
        if earlier:
            earlier.socket.refuse(Refusal("replaced", "You have queued elsewhere."), Close.REPLACED)
        elif len(self._waiters) >= most:
            raise Refusal("queue_full", f"The queue holds {most} players (max_queued).")
        # Whom they are paired with must reveal no secret result.
        waiter = _Waiter(Ticket(player.id, group, public, self._now()), player.name, socket)
        self._waiters[player.id] = waiter
        socket.send(Queued(rating=round(own)))
        self._joined.set()
        try:
            yield
        finally:
            if self._waiters.get(player.id) is waiter:
                del self._waiters[player.id]

    async def run(self) -> None:
        """Pair players while two or more wait, until cancelled."""
        while await self._joined.wait():
            self._remove_those_in_battle()
            pairs = self._pairs()
            for at in range(0, len(pairs), _ROOMS_PER_WRITE):
                await self._open_rooms(pairs[at : at + _ROOMS_PER_WRITE])
            if len(self._waiters) < 2:
                self._joined.clear()
            await asyncio.sleep(_ROUND_EVERY_S)

    def _remove_those_in_battle(self) -> None:
        """Someone who has gone into a battle since queueing would leave their rival waiting."""
        for player in list(self._waiters):
            try:
                self._rooms.admission.require_free(player)
            except Refusal as refusal:
                self._waiters.pop(player).socket.refuse(refusal)

    def _pairs(self) -> list[_Pair]:
        settings, waiters = self._settings, self._waiters
        tickets = [waiter.ticket for waiter in waiters.values() if waiter.can_be_told]
        pairs = pair_up(tickets, self._now(), settings.queue_reach, settings.queue_reach_per_s)
        return [(waiters[one.player], waiters[other.player]) for one, other in pairs]

    def _take(self, pair: _Pair) -> bool:
        """Take a pair out of the queue, unless one of them has left since the round began."""
        if any(self._waiters.get(waiter.ticket.player) is not waiter for waiter in pair):
            return False
        for waiter in pair:
            del self._waiters[waiter.ticket.player]
        return True

    async def _open_rooms(self, pairs: list[_Pair]) -> None:
        taken = list(filter(self._take, pairs))
        terms: dict[_Pair, MatchTerms] = {}
        try:
            for pair in taken:
                try:
                    terms[pair] = await self._terms(pair)
                except Refusal as refusal:  # An update has taken their queue away.
                    _refuse(pair, refusal)
            rooms = await self._rooms.open_all(list(terms.values()))
        except Exception:
            log.exception("A quick match's room could not be opened")
            for pair in taken:
                _refuse(pair, Refusal("not_stored", "No room could be opened."))
            return
        for pair, room in zip(terms, rooms, strict=True):
            for waiter in pair:
                waiter.socket.send(Matched(room=room))
                waiter.socket.close()

    async def _terms(self, pair: _Pair) -> MatchTerms:
        game, pool, name = pair[0].ticket.group
        queue = self._games.queue(game, pool, name)
        maps = await self._maps.resolve_all(
            game, queue.maps or ["random"], pool, unpublished_ok=True
        )
        shuffled = secrets.SystemRandom().sample(pair, 2)
        blue, red = (Participant(waiter.ticket.player, waiter.name) for waiter in shuffled)
        return MatchTerms(
            game=game,
            kind="quick",
            blue=blue,
            red=red,
            maps=tuple(each.model_dump(exclude_none=True) for each in maps),
            max_vetoes=queue.vetoes,
            best_of=queue.best_of,
            options=self._games.options(game, queue.options, pool),
            pool=pool,
            queue=name,
        )


def _refuse(pair: _Pair, refusal: Refusal) -> None:
    for waiter in pair:
        waiter.socket.refuse(refusal)
