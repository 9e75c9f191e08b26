"""One spectator: a cursor into a broadcast.

Most of the time a spectator is in step: the fan-out writes each new chunk to their socket, and
they have no task and no queue. Only while they are behind (joining, rewinding, or slow) does a
task move their cursor, as fast as they read.
"""

import asyncio
import logging
import math
from typing import Protocol

from relay import metrics
from relay.battle.broadcast import Broadcast
from relay.log.records import LogError
from relay.watch import status_messages
from relay.watch.throttle import RewindThrottle
from tiltyard_web.refusal import Refusal
from tiltyard_web.scheduler import Scheduler
from tiltyard_web.sockets import Socket

logger = logging.getLogger(__name__)

BACKED_UP_BYTES = 16_000
_MAX_LAG_CHUNKS = 4


class FanoutGroups(Protocol):
    """The fan-out, as one of its spectators needs it."""

    scheduler: Scheduler
    throttle: RewindThrottle

    def join_live(self, spectator: "Spectator") -> None: ...

    def leave_live(self, spectator: "Spectator") -> None: ...

    def marks(self, view: str) -> bytes: ...


class Spectator:
    def __init__(
        self,
        socket: Socket,
        broadcast: Broadcast,
        groups: FanoutGroups,
        view: str,
        stall_timeout_s: float,
    ) -> None:
        self.socket = socket
        self.view = view
        self.live = True
        """Wants the newest picture, and would rather skip than fall behind."""
        self.heard_end = False
        self.wants_pings = False
        self._broadcast = broadcast
        self._groups = groups
        self._stall_timeout_s = stall_timeout_s
        self._entering: float | None = None
        """The `t` to jump to, until the key line for it is sent."""
        self._jumps = 0
        self._asked_to_jump = False
        self._owes_marks = False
        self._seq = 0
        self._sent_t: float = 0
        self._until_t = math.inf
        self._task: asyncio.Task[None] | None = None

    @property
    def position(self) -> float | None:
        """The `t` that they have reached; None if they are live."""
        if self.live:
            return None
        return self._sent_t if self._entering is None else self._entering

    @property
    def awaits_jump(self) -> bool:
        return self._entering is not None

    def jump(self, t: float | None, until_t: float | None = None, view: str | None = None) -> None:
        """Start again from a keyframe: at `t`, or at the newest picture.

        It replaces any earlier jump that is still waiting, and keeps that one's turn.
        """
        broadcast = self._broadcast
        self._groups.leave_live(self)
        self._jumps += 1
        self._owes_marks = True
        self.view = view or self.view
        self.live = t is None or not broadcast.released or t > broadcast.t
        self.heard_end = False
        self._entering = math.inf if self.live or t is None else max(0, t)
        self._until_t = math.inf if self.live or until_t is None else until_t
        self.send_more()

    def ask_to_jump(
        self, t: float | None, until_t: float | None = None, view: str | None = None
    ) -> None:
        """A jump at the spectator's own request waits its turn, even a jump to live."""
        self._asked_to_jump = True
        self.jump(t, until_t, view)

    def renew_marks(self) -> None:
        self._owes_marks = True
        if self._entering is None:
            self.socket.write(self._owed_marks())

    def send_until(self, t: float | None) -> None:
        if not self.live:
            self._until_t = math.inf if t is None else t
            self.send_more()

    def fall_behind(self, seq: int) -> None:
        self._groups.leave_live(self)
        self._seq = seq
        if seq == 0:  # they have had no picture yet
            self._entering = math.inf
        self.send_more()

    def end_at(self, seq: int) -> None:
        """They were in step when the stream ended."""
        self._seq, self._sent_t = seq, self._broadcast.t
        self._caught_up()

    def send_more(self) -> None:
        """There may be more to send."""
        if self._task is None:
            self._task = asyncio.create_task(self._catch_up())

    def leave(self) -> None:
        self._groups.leave_live(self)
        if self._task:
            self._task.cancel()
            self._task = None

    async def _catch_up(self) -> None:
        try:
            while await self._socket_has_room() and self._has_more():
                if self._asked_to_jump or not self.live:
                    await self._groups.throttle.wait()
                    self._asked_to_jump = False
                await self._send_batch()
                await self._groups.scheduler.wait()
        except Exception:
            logger.exception("A spectator failed", extra={"battle": self._broadcast.info.id})
            self.socket.cut()
        finally:
            if self._task is asyncio.current_task():
                self._task = None

    async def _socket_has_room(self) -> bool:
        socket, waited_s, step_s = self.socket, 0.0, 0.005
        while not socket.transport.is_closing() and socket.backlog > BACKED_UP_BYTES:
            if waited_s >= self._stall_timeout_s:
                metrics.STALLS.inc()
                socket.cut()
                break
            await asyncio.sleep(step_s)
            waited_s, step_s = waited_s + step_s, min(0.25, step_s * 2)
        return not (socket.closed or socket.transport.is_closing())

    def _has_more(self) -> bool:
        """Whether there are chunks to send now. If they have had all, they are put in step."""
        broadcast = self._broadcast
        if self._entering is not None and broadcast.released:
            return True
        if self._seq >= broadcast.released:
            self.socket.write(self._owed_marks())
            self._caught_up()
            return False
        if self.live and broadcast.lag_s(self._seq) > _MAX_LAG_CHUNKS * broadcast.status.chunk_s:
            metrics.SKIPS.inc()
            self._entering, self._owes_marks = math.inf, True
        return self._entering is not None or self._sent_t <= self._until_t

    async def _send_batch(self) -> None:
        broadcast, jumps = self._broadcast, self._jumps
        if broadcast.status.preparing and self.awaits_jump:
            self.socket.write(status_messages.PREPARING)
        try:
            seq = self._seq if self._entering is None else await broadcast.entry_at(self._entering)
            chunks = await broadcast.read(self.view, seq)
        except (LogError, Refusal) as error:
            if jumps == self._jumps:
                self._give_up(error)
            return
        if jumps != self._jumps:
            return

        frames = [self._owed_marks()]
        if self._entering is not None:
            t = max(min(self._entering, broadcast.t), chunks[0].start_t)
            frames += [status_messages.notice("jump", view=self.view, t=t, live=self.live)]
            frames += [chunks[0].parts[self.view].key]
            self._until_t, self._entering = max(t, self._until_t), None
        for chunk in chunks:
            frames.append(chunk.parts[self.view].wire)
            self._seq, self._sent_t = chunk.seq + 1, chunk.t
            if chunk.t > self._until_t:
                break
        if not frames[-1]:
            frames.append(status_messages.notice("clock", t=self._sent_t))
        self.socket.write(*frames)
        if not self.live:
            self._groups.throttle.charge(sum(map(len, frames)))

    def _owed_marks(self) -> bytes:
        owed, self._owes_marks = self._owes_marks, False
        return self._groups.marks(self.view) if owed else b""

    def _caught_up(self) -> None:
        self._entering = None
        if self._broadcast.status.ending:
            if not self.heard_end:
                self.heard_end = True
                self.socket.write(status_messages.ended(self._broadcast))
        elif self._until_t == math.inf:
            self.live = True
            self._groups.join_live(self)

    def _give_up(self, error: LogError | Refusal) -> None:
        if isinstance(error, Refusal):
            self.socket.refuse(error)
            return
        logger.warning("A rewind failed: %s", error, extra={"battle": self._broadcast.info.id})
        refusal = Refusal("no_replay", "That part of the battle could not be stored.")
        if self.live or self._broadcast.status.ending:
            self.socket.refuse(refusal)
        else:
            self.socket.tell(refusal)
            self.jump(None)
