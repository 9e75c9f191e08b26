"""What each message on a player's socket does."""

from lobby.battles.tracked_battle import Confirmation
from lobby.identity.sessions import SignIn
from lobby.rooms.dependencies import RoomDependencies
from lobby.rooms.running_room import RunningRoom
from rooms.terms import RuleError, Side
from tiltyard import play_messages as wire
from tiltyard_web.json_input import JsonReader
from tiltyard_web.rate_limit import RateLimit
from tiltyard_web.refusal import Refusal
from tiltyard_web.sockets import Socket

_REFUSALS_PER_S = 100

_MESSAGE: JsonReader[wire.PlayerMessage] = JsonReader(wire.PlayerMessage)


class PlayerConnection:
    """It holds the seat until the player leaves, or connects again."""

    def __init__(
        self, deps: RoomDependencies, running: RunningRoom, sign_in: SignIn, socket: Socket
    ) -> None:
        self._deps = deps
        self._running = running
        self._player_id = sign_in.player.id
        self._lapsed = sign_in.lapsed
        self._socket = socket
        self._refusals = RateLimit(_REFUSALS_PER_S, burst=5 * _REFUSALS_PER_S)
        socket.on_silence = self._silence_changed

    @property
    def side(self) -> Side | None:
        """None once this connection has lost the seat."""
        current = self._running.socket_of(self._player_id)
        if current is None or current.socket is not self._socket or self._running.closing:
            return None
        return self._running.side_of(self._player_id)

    def receive(self, raw: bytes) -> None:
        """Carry a message out, or answer with the reason why not."""
        try:
            if side := self.side:
                self._apply(side, self._read(raw))
        except RuleError as error:
            self._refuse(Refusal(error.code, error.message))
        except Refusal as refusal:
            self._refuse(refusal)
        except Exception:
            self._running.fail()

    def drop(self, *, revoke_link: bool = False) -> None:
        if side := self.side:
            if revoke_link:
                self._running.revoke_link(side)
            self._running.disconnect(side, leaving=False)

    def _refuse(self, refusal: Refusal) -> None:
        if self._refusals.take(self._deps.clock.now()):
            self._socket.tell(refusal)
        else:
            message = f"Over {_REFUSALS_PER_S} messages a second were refused."
            self._socket.refuse(Refusal("too_fast", message))

    def _read(self, raw: bytes) -> wire.PlayerMessage:
        self._deps.limits.take_message(self._player_id, len(raw))
        try:
            message = _MESSAGE.read(raw)
        except Refusal as refusal:
            if refusal.code != "unknown_type":
                raise
            raise Refusal(refusal.code, f"{refusal.message} Only a host says who won.") from None
        if not isinstance(message, wire.PlayerCommand | wire.Here):
            self._deps.limits.take_choice(self._player_id)
        return message

    def _apply(self, side: Side, message: wire.PlayerMessage) -> None:
        running, room, battles = self._running, self._running.room, self._deps.battles
        battle, now = room.progress.battle, self._deps.clock.now()
        if isinstance(message, wire.PlayerCommand):
            room.battlefield()
            battles.pass_command(str(battle), side, message.data)
            running.note_input(side)
            return
        running.wake()
        if room.phase in ("veto", "pick", "muster"):
            room.advance(now)  # A choice after its deadline is late, even if the timer is too.
        match message:
            case wire.Veto():
                room.veto(side, message.maps, now, final=message.final)
            case wire.Pick():
                room.pick(side, message.map, now, final=message.final)
            case wire.Ready():
                room.set_ready(side, message.ready, now)
            case wire.GoLive():
                room.go_live(side, message.on, message.delay_s)
                delay_s = room.progress.live.delay_s(room.terms)
                is_shown = room.progress.live.stream == "shown"
                if battle and is_shown and message.on is False:  # It may predate the battle.
                    self._stop_live(side)
                elif battle and is_shown and delay_s is not None:
                    self._follow(battles.set_delay(battle, delay_s))
            case wire.PlayerStopLive():
                self._stop_live(side)
            case wire.Here():
                room.arrive(side, now)
                running.note_input(side)
            case wire.Retreat():
                room.retreat(side)
            case wire.Rematch():
                if self._lapsed:
                    raise Refusal(self._lapsed.code, self._lapsed.message)
                room.ask_rematch(side, now)
            case wire.Leave():
                running.disconnect(side, leaving=True)
                self._socket.close()
            case wire.PlayerHello():
                raise Refusal("out_of_turn", "hello is the first message, and comes once.")
        is_choice = isinstance(message, wire.Veto | wire.Pick | wire.Ready | wire.GoLive)
        if is_choice and (seat := running.socket_of(self._player_id)):
            seat.owe_snapshot()

    def _stop_live(self, side: Side) -> None:
        for confirmation in self._running.stop_live(side):
            self._follow(confirmation)

    def _follow(self, confirmation: Confirmation) -> None:
        """The change to the stream already holds. Tell the player if it cannot be stored."""

        def answered(_: object) -> None:
            if not confirmation.cancelled() and (refusal := confirmation.result()):
                self._socket.tell(refusal)

        confirmation.add_done_callback(answered)
        self._running.await_before_telling(confirmation)

    def _silence_changed(self, silent: bool) -> None:
        # The idle warning may have been sent while the link was dead, so it starts again.
        if not silent and (side := self.side) and (forfeits := self._running.room.forfeits):
            forfeits.returned(side, self._deps.clock.now())
            self._running.wake()
