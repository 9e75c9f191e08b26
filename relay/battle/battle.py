"""One battle: played, then ended, then revealed."""

import asyncio
import logging
import math
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import orjson
from pydantic import BaseModel, TypeAdapter

from delay_buffer import Line
from delay_buffer.steps import Steps
from relay.battle.broadcast import StopReason
from relay.battle.frame_intake import FrameIntake
from relay.battle.gate_timer import RingBudget
from relay.battle.late_views import ViewMakers
from relay.battle.listener import Listener
from relay.battle.public_side import PublicSide
from relay.battle.refusals import over
from relay.battle.terms import BattleInfo, Result, ShownName
from relay.battle.validation import checked_json, offered_delay
from relay.log.battle_log import BattleLog
from relay.settings import RelaySettings
from tiltyard.messages import CalledOff, Presence, Side
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from tiltyard_web.scheduler import Scheduler
from verdicts import Verdict

logger = logging.getLogger(__name__)

SIDES: tuple[Side, Side] = ("blue", "red")
DISK_TIMEOUT_S = 5
_RESULT = TypeAdapter(Result)
_STALL_S = 2
"""A timer that fires this late shows that the server itself stood still."""


class HostLink(Protocol):
    """A host's connection, as its battles see it."""

    @property
    def silent(self) -> bool: ...

    def send(self, message: bytes | BaseModel) -> None: ...

    def send_command(self, sender: tuple[str, Side], message: bytes) -> None:
        """Raises Refusal if the host is too far behind in its reading."""

    def take_waiting_frames(self) -> None: ...

    def release(self, battle: "Battle") -> None:
        """The battle has ended, or another connection has it now."""


@dataclass
class BattleContext:
    """What all battles share."""

    settings: RelaySettings
    clock: Clock
    budget: RingBudget
    listener: Listener = field(default_factory=Listener)
    scheduler: Scheduler = field(default_factory=Scheduler)
    view_makers: ViewMakers = field(default_factory=ViewMakers)
    lease_ends_at: float = math.inf
    """From this moment of the monotonic clock, a stop may have been missed."""
    site_url: str | None = None
    """On a worker, the lobby's public URL: links must outlive the worker's address."""


class Battle:
    def __init__(self, info: BattleInfo, log: BattleLog, context: BattleContext) -> None:
        self.info = info
        self.log = log
        self.public = PublicSide(
            info, log, context.settings, context.clock, self._changed, self._viewers_changed
        )
        self.host: HostLink | None = None
        self.intake: FrameIntake | None = None
        self.result: Result | None = None
        self.result_is_logged = False
        self.ended_at = math.inf
        """On the monotonic clock."""
        self.awaiting = 3
        self.paused = False
        self.absent: set[Side] = set()
        self.join: dict[Side, Any] | None = None
        self.linked: set[Side] = set()
        self.seats: dict[Side, int] = {}
        """The lowest number that each side's ticket may have."""
        self.is_rooms = info.opened_by == "room"
        self.is_new = False
        """A host has opened it, and has yet to be given it."""
        self.hidden = False
        self.awaits_lobby = False
        """It was read from its log, which may lack the lobby's latest orders."""
        self.has_orders = True
        """False from a gap in the link to the lobby until its orders have come again."""
        self.revision = self.stored_revision = 0
        self.storing: asyncio.Task[None] | None = None
        self.ended, self.recorded, self.revealed, self.closed = (asyncio.Event() for _ in range(4))
        self._context = context
        self._players_replay: PublicSide | None = None
        self._timers: dict[str, asyncio.TimerHandle] = {}

    @property
    def on_air(self) -> bool:
        return self.public.live and not self.hidden and not self.revealed.is_set()

    @property
    def may_be_given_up(self) -> bool:
        """The lobby has been out of reach for so long that it may confirm a stop by itself."""
        grace_s = 0 if self.revealed.is_set() else self._context.settings.host_grace_s
        return self._context.clock.monotonic() >= self._context.lease_ends_at + grace_s

    @property
    def is_watched(self) -> bool:
        return any(public.is_watched for public in self.public_sides)

    @property
    def host_accepted(self) -> bool:
        """A host has answered `start` or resumed the battle, and has not gone silent."""
        return self.host is not None and not self.host.silent and "host_lost" not in self._timers

    @property
    def public_sides(self) -> list[PublicSide]:
        return [self.public, self._players_replay] if self._players_replay else [self.public]

    def players_replay(self, result: Result) -> PublicSide:
        """The whole battle with no delay: for its two players, once it has ended."""
        if self._players_replay is None:
            context = self._context
            self._players_replay = PublicSide(self.info, self.log, context.settings, context.clock)
            if self.log.index.lacks_views:
                self._players_replay.make_views_on_request(context.view_makers, context.scheduler)
            self._players_replay.show_all(result)
            self._players_replay.broadcast.is_private = True
        return self._players_replay

    def play(self, phase: float) -> None:
        """Begin to take frames. `phase`, from 0 to 1, offsets its chunks from other battles'."""
        context = self._context
        self.intake = FrameIntake(
            self.info,
            self.log.index,
            context.settings,
            context.clock,
            context.scheduler,
            self.public.add,
            phase,
            self._take_waiting_frames,
        )
        if not self.public.live:
            self.intake.record_only()
        played_s = context.clock.now() - self.log.index.times[0] if self.log.index else 0
        self.call_off_in(context.settings.max_battle_s - played_s, "too_long")

    def rename(self, names: dict[Side, ShownName]) -> None:
        if (info := self.info.renamed(names)) is not self.info:
            self.info = info
            for public in self.public_sides:
                public.broadcast.info = public.broadcast.widest.info = self.info

    def dismiss_spectators(self) -> None:
        """Tell them, here and at every mirror, to connect again: the replay has moved or gone."""
        for public in self.public_sides:
            public.broadcast.update(moved=True)
            public.drop_spectators()

    def _changed(self) -> None:
        self._context.listener.changed(self)

    def _viewers_changed(self) -> None:
        self._context.listener.viewers_changed(self)

    # Its host

    def attach(self, host: HostLink) -> float:
        """Give the battle to a connection, and return the newest `t`."""
        assert self.intake
        if self.host and self.host is not host:
            self.host.release(self)
        self.host = host
        if not self.is_new:
            self.intake.require_key()
            self.intake.seal()
        for side in self.absent:
            asyncio.get_running_loop().call_soon(self.tell_presence, side, False)
        self._accept_host()
        return self.intake.world.t

    def started(self, join: dict[Side, Any] | None) -> None:
        if join:
            self.log.add_note({"kind": "join", **checked_json(join, "join")})
        self.join = join
        self._accept_host()

    def detach(self) -> None:
        self.host = None
        self.wait_for_host()
        self.report_host_presence()

    def wait_for_host(self) -> None:
        self.call_off_in(self._context.settings.host_grace_s, "host_lost")
        if self.public.stream:
            self.public.stream.add_host_away(True)

    def report_host_presence(self) -> None:
        """Players are told at once, and spectators when the stream has reached this moment."""
        if self.public.stream:
            self.public.stream.add_host_away(not self.host_accepted)
        self._changed()

    def _accept_host(self) -> None:
        self.is_new = False
        if timer := self._timers.pop("host_lost", None):
            timer.cancel()
        self.report_host_presence()

    def set_paused(self, paused: bool) -> None:
        if self.is_rooms and paused != self.paused:
            self.paused = paused
            self.log.add_note({"kind": "pause", "paused": paused})
            self._changed()

    def _take_waiting_frames(self) -> None:
        if self.host:
            self.host.take_waiting_frames()

    def take_frame(self, frame: Line, size_bytes: int) -> Steps[None]:
        if self.intake is None:
            raise over()
        self._make_room_in_ring()
        updates = yield from self.intake.take(frame, size_bytes)
        if self.is_rooms and updates:
            self._context.scheduler.note_player_frame()
            listener = self._context.listener
            for side in SIDES:
                for line in updates[side].lines if side in updates else ():
                    listener.frame(self.info.id, side, _for_player(line))
            if frame.get("awaiting") not in (None, self.awaiting):
                self.awaiting = int(frame["awaiting"])
                self._changed()

    # Its players

    def keyframe(self, side: Side) -> list[bytes]:
        return [*map(_for_player, self.intake.keyframe(side))] if self.intake else []

    def send_command(self, side: Side, data: Any) -> None:
        """Raises Refusal: `host_away`, `host_busy`."""
        if self.host is None or self.host.silent:
            raise Refusal("host_away", "The game's host is away; the battle waits for it.")
        command = {"type": "command", "battle": self.info.id, "side": side, "data": data}
        self.host.send_command((self.info.id, side), orjson.dumps(command))

    def tell_presence(self, side: Side, present: bool) -> None:
        (self.absent.discard if present else self.absent.add)(side)
        if self.host:
            self.host.send(Presence(battle=self.info.id, side=side, present=present))

    # Its stream

    def set_delay(self, delay_s: float) -> None:
        if self.result:
            raise over()
        self.public.change_delay(offered_delay(delay_s, self._context.settings))

    async def delay_stored(self) -> None:
        if not await self.log.stored(DISK_TIMEOUT_S):
            raise _not_stored("delay")

    def stop_live(self, reason: StopReason | None = None) -> None:
        if not self.public.broadcast.status.stopped:
            self.log.mark_stopped()
            self.public.stop(reason)
            if self.intake:
                self.intake.record_only()
            self.reveal_if_due()

    async def stop_stored(self) -> None:
        if not await self.log.stored(DISK_TIMEOUT_S, durably=False):
            raise _not_stored("stop")

    def go_on(self, *, hidden: bool) -> None:
        """The lobby's orders have been applied, so the stream need not wait for them."""
        self.hidden, self.has_orders, self.awaits_lobby = hidden, True, False
        if self.public.stream and self.public.stream.was_held:
            self.public.stream.release()
        self.reveal_if_due()

    def stream_is_held(self) -> bool:
        """A stop may not have come yet. A host's own stream plays on through a short outage."""
        has_lapsed = self._context.clock.monotonic() >= self._context.lease_ends_at
        is_cut_off = has_lapsed and (self.is_rooms or self.may_be_given_up)
        return self.awaits_lobby or not self.has_orders or is_cut_off

    def stream_ended(self) -> None:
        self.public.close()
        self.reveal_if_due()

    def stop_for_memory(self) -> None:
        logger.warning("A stream is stopped: the ring is full", extra={"battle": self.info.id})
        if self.host:
            refusal = self._context.budget.refusal("This stream is stopped; the battle goes on.")
            self.host.send(refusal.as_message(battle=self.info.id))
        self.stop_live("ring_full")

    def _make_room_in_ring(self) -> None:
        """Players never wait for memory, and neither does a battle for a larger one."""
        budget = self._context.budget
        while (own := self.public.stream) and (at_fault := budget.stream_at_fault(own)):
            if at_fault is own and not self.is_rooms:
                raise budget.refusal()
            at_fault.owner.stop_for_memory()

    # Its end

    def call_off_in(self, wait_s: float, reason: str) -> None:
        if reason not in self._timers:
            self._timers[reason] = asyncio.get_running_loop().call_later(
                wait_s, self._time_is_up, reason, self._context.clock.monotonic() + max(0, wait_s)
            )

    def _time_is_up(self, reason: str, due_at: float) -> None:
        del self._timers[reason]
        late_s = self._context.clock.monotonic() - due_at
        if late_s > _STALL_S:  # the host's answer may be waiting to be read
            self.call_off_in(self._context.settings.hello_timeout_s, reason)
        else:
            self.call_off(Verdict(None, reason))

    def call_off(self, verdict: Verdict[Side]) -> None:
        if self.result is None:
            if self.host:
                winner, reason = verdict.winner, verdict.reason or ""
                self.host.send(CalledOff(battle=self.info.id, winner=winner, reason=reason))
            self.end(verdict)

    def end(self, verdict: Verdict[Side]) -> None:
        self.halt()
        now, stream = self._context.clock.now(), self.public.stream
        result = Result(
            verdict,
            ended_at=now,
            public_at=now + (stream.gate.delay_s if stream else 0),
            watched=self.public.seats.watched,
        )
        self.log.add_note({"kind": "end", **_RESULT.dump_python(result)})
        self.settle(result, self._context.clock.monotonic())
        if host := self.host:
            self.host = None
            host.release(self)

    def take_recorded(self, verdict: Verdict[Side]) -> None:
        """The lobby's result stands. It differs if this battle was given up, or its log is old."""
        self.call_off(verdict)
        assert self.result
        own = self.result.verdict
        if (own.winner, own.draw) != (verdict.winner, verdict.draw):
            self.result = replace(self.result, verdict=verdict)
            if not self.closed.is_set():
                self.log.add_note({"kind": "end", **_RESULT.dump_python(self.result)})
            for public in self.public_sides:
                if public.broadcast.status.ending:
                    public.show_all(self.result)
        self.recorded.set()

    def settle(self, result: Result, at: float) -> None:
        """Take a result as final. `at` is when it came, on the monotonic clock."""
        self.result, self.ended_at = result, at
        self.ended.set()
        self._changed()
        if self.public.stream:
            self.public.stream.add_end(at)
        self.reveal_if_due()

    def reveal_if_due(self) -> None:
        if self.result and not (self.public.stream or self.hidden or self.revealed.is_set()):
            self.revealed.set()
            self._changed()
            self._context.listener.report()  # first, so that `ended` can name the next game
            if self.public.live:
                self.public.show_all(self.result)

    def halt(self) -> None:
        """Take no more frames, and seal those that were taken."""
        for timer in self._timers.values():
            timer.cancel()
        self._timers.clear()
        self._take_waiting_frames()
        intake, self.intake = self.intake, None
        try:
            if intake:
                intake.require_key()  # this drops a frame that is still being checked
                intake.seal()
        except Exception:  # it costs the last frames, and must not cost the result
            logger.exception("A battle failed", extra={"battle": self.info.id})


def _not_stored(what: str) -> Refusal:
    return Refusal("not_stored", f"The {what} holds, but is not on disk yet: send it again.")


def _for_player(line: bytes) -> bytes:
    return b'{"type":"frame",' + line[1:]
