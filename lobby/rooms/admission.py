"""Who may sit down in a room. A connection that is refused here changes nothing."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from lobby.identity.players import Player
from lobby.identity.sessions import SignIn
from lobby.match_types import Participant
from lobby.rooms.dependencies import RoomDependencies
from lobby.rooms.player_connection import PlayerConnection
from lobby.rooms.player_socket import PlayerSocket
from lobby.rooms.registry import RoomRegistry
from lobby.rooms.running_room import RunningRoom, match_settled
from rooms.terms import Side
from tiltyard_web.refusal import Close, Refusal
from tiltyard_web.sockets import Socket


class Admission:
    def __init__(self, deps: RoomDependencies, registry: RoomRegistry) -> None:
        self._deps = deps
        self._registry = registry
        self._connections: dict[Socket, PlayerConnection] = {}

    async def check(self, room_id: str, player: Player) -> None:
        """Refuse a player for whom the room has no seat."""
        async with self._registry.visit(room_id) as running:
            _side_for(running, player)

    async def keeps_seat(self, room_id: str, player: Player) -> bool:
        """Whether a sign-in of this player that has lapsed would still be let in."""
        async with self._registry.visit(room_id) as running:
            return _keeps_seat(running, player)

    @asynccontextmanager
    async def sit(
        self, room_id: str, sign_in: SignIn, socket: PlayerSocket
    ) -> AsyncIterator[PlayerConnection]:
        """Give a player their seat for the length of the block."""
        player = sign_in.player
        async with self._registry.visit(room_id) as running:
            _side_for(running, player)
            await self.renew_terms(running)
            # No await from here on: the checks still hold when the seat is taken.
            side = _side_for(running, player)
            if sign_in.lapsed and not _keeps_seat(running, player):
                # A copy: once raised, it holds this frame, which would make a cycle.
                raise Refusal(sign_in.lapsed.code, sign_in.lapsed.message)
            self.require_free(player.id, unless_in=running)
            if socket.socket.closed:  # Such as by signing out meanwhile.
                raise Refusal("signed_out", "This connection has ended.")
            self._close_other_socket(player.id, running)
            self._take_seat(running, Participant(player.id, player.name))
            running.connect(side, socket)
            self._registry.seated(player.id, running)
            connection = PlayerConnection(self._deps, running, sign_in, socket.socket)
            self._connections[socket.socket] = connection
            try:
                yield connection
            finally:
                self._connections.pop(socket.socket).drop()

    def require_free(self, player_id: str, unless_in: RunningRoom | None = None) -> None:
        """Refuse a player who is in a battle. In any other phase they may change rooms."""
        current = self._registry.of_player(player_id)
        forfeits = current and current.room.forfeits
        if current and current is not unless_in and forfeits and not forfeits.verdict:
            message = f"You are in a battle: finish it first, at /rooms/{current.id}."
            raise Refusal("in_battle", message, room=current.id)

    def expel(self, player_id: str) -> None:
        """A banned player, whose sockets have been closed, is not awaited."""
        running = self._registry.of_player(player_id)
        if running and (side := running.side_of(player_id)):
            running.revoke_link(side)
            running.disconnect(side, leaving=True)

    def sign_out(self, socket: Socket, why: Refusal) -> None:
        """Close a socket whose sign-in has ended. The player may sign in again and return."""
        if connection := self._connections.get(socket):
            connection.drop(revoke_link=True)
        socket.refuse(why)

    def _take_seat(self, running: RunningRoom, who: Participant) -> None:
        terms = running.terms
        if who.id == terms.blue.id:
            running.set_terms(replace(terms, blue=who))
        elif terms.red and who.id == terms.red.id:
            running.set_terms(replace(terms, red=who))
        else:
            if terms.red:
                self._registry.unseated(terms.red.id, running)
                running.room.replace_guest(self._deps.clock.now())
            running.set_terms(replace(terms, red=who, guest=True))

    def _close_other_socket(self, player_id: str, entering: RunningRoom) -> None:
        """A player has one connection, to this room or to any."""
        current = self._registry.of_player(player_id)
        side = current.side_of(player_id) if current else None
        if current is None or side is None or (other := current.socket_of(player_id)) is None:
            return
        current.revoke_link(side)
        if current is not entering:
            current.disconnect(side, leaving=True)
        where = "this room" if current is entering else "another room"
        refusal = Refusal("replaced", f"You have entered {where} elsewhere.")
        other.socket.refuse(refusal, Close.REPLACED)

    async def renew_terms(self, running: RunningRoom) -> None:
        """Until a cup's match is being played, it follows the cup's live switch and delay."""
        if (cup := running.terms.cup) is None or running.room.phase != "waiting":
            return
        before = None
        while running.terms is not before:  # Consent may be taken back while the cup is read.
            before = running.terms
            terms = await self._deps.cups.terms(cup.cup, cup.match)
        if running.room.phase != "waiting":
            return
        if terms is None or terms.red is None:
            running.close(match_settled("settled"))
        elif {terms.blue.id, terms.red.id} != {who.id for who in running.seats.values()}:
            running.close(match_settled("corrected"))
        else:
            running.room.set_score(*terms.score, terms.draws)
            running.set_terms(terms)


def _keeps_seat(running: RunningRoom, player: Player) -> bool:
    side = running.side_of(player.id)
    return side is not None and running.room.keeps_seat(side)


def _side_for(running: RunningRoom, player: Player) -> Side:
    side = running.side_of(player.id)
    if side is None and not running.seat_is_open:
        raise Refusal("not_your_room", "Only this match's two players may sit here.")
    if running.closing:
        raise Refusal(running.closing.code, running.closing.message)
    return side or "red"
