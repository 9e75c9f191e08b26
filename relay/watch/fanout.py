"""One broadcast's spectators on this process, and the fan-out to them."""

from asyncio import Transport
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from delay_buffer import Chunk
from relay.battle.broadcast import Broadcast, Status
from relay.watch import status_messages
from relay.watch.spectator import BACKED_UP_BYTES, Spectator
from relay.watch.throttle import RewindThrottle
from tiltyard_web.clock import Clock
from tiltyard_web.heartbeat import PING_FRAME, PING_MESSAGE
from tiltyard_web.refusal import Close, Refusal
from tiltyard_web.scheduler import Scheduler

_WRITES_A_STEP = 34
_COUNT_EVERY_S = 0.9
_REMIND_EVERY_S = 5
_PING_AFTER_S = 1.5  # checked once a second, so a quiet stream is pinged every two
_CHUNK_LATE_S = 0.5
_ASK_AFTER_TICKS = 5
_CUT_AFTER_TICKS = 12


class Fanout:
    def __init__(
        self, broadcast: Broadcast, clock: Clock, scheduler: Scheduler, throttle: RewindThrottle
    ) -> None:
        self.broadcast = broadcast
        self.scheduler = scheduler
        self.throttle = throttle
        self._clock = clock
        self.spectators: dict[str, Spectator] = {}
        self._in_step: defaultdict[str, dict[Transport, Spectator]] = defaultdict(dict)
        self._behind: set[Spectator] = set()
        self._queued: deque[tuple[str, list[Transport], bytes, int]] = deque()
        self._left_since_queued: set[Transport] = set()
        self._marks: dict[str, tuple[int, bytes]] = {}
        self._counted: tuple[object, ...] = ()
        now = self._clock.monotonic()
        self._counted_at = self._published_at = self._reminded_at = self._written_at = now

    def add(self, viewer: str, spectator: Spectator) -> None:
        self.unseated(viewer)
        self.spectators[viewer] = spectator

    def remove(self, viewer: str, spectator: Spectator) -> bool:
        """False if the seat had already gone to another connection."""
        spectator.leave()
        self._behind.discard(spectator)
        if seated := self.spectators.get(viewer) is spectator:
            del self.spectators[viewer]
        return seated

    def join_live(self, spectator: Spectator) -> None:
        self._behind.discard(spectator)
        self._in_step[spectator.view][spectator.socket.transport] = spectator

    def leave_live(self, spectator: Spectator) -> None:
        self._in_step[spectator.view].pop(spectator.socket.transport, None)
        self._behind.add(spectator)
        if self._queued:
            self._left_since_queued.add(spectator.socket.transport)

    def marks(self, view: str) -> bytes:
        """Every jump sends all the marks so far, so they are encoded once for each chunk."""
        released = self.broadcast.released
        if view not in self._marks or self._marks[view][0] != released:
            self._marks[view] = released, status_messages.marks(self.broadcast, view)
        return self._marks[view][1]

    # The broadcast's callbacks

    def published(self, chunks: Sequence[Chunk], *, skip: bool) -> None:
        self._finish_writing()
        for spectator in self._behind:
            spectator.send_more()
        if skip:
            for spectator in self.spectators.values():
                if spectator.live:
                    spectator.jump(None)
            return
        if self.broadcast.public_only and not any(each.parts["public"].wire for each in chunks):
            return  # even a `clock` would tell that something has happened in the fog
        self._published_at = self._clock.monotonic()
        count = self._new_count()  # sent with the chunk, since a write costs more than its bytes
        for view, spectators in self._in_step.items():
            if spectators:
                self._fan_out(view, _frames_of(chunks, view) + count, chunks[0].seq)

    def changed(self, before: Status) -> None:
        broadcast, status = self.broadcast, self.broadcast.status
        if status.stopped:
            self._close_all(status_messages.stopped(status.stop_reason), Close.STOPPED)
        elif status.ending and not before.ending:
            self._send_to_all(status_messages.count(broadcast))
            for spectator in self.spectators.values():
                if spectator in self._behind:
                    spectator.send_more()
                else:
                    self.leave_live(spectator)
                    spectator.end_at(broadcast.released)
        elif status.preparing and not before.preparing:
            jumping = (each for each in self.spectators.values() if each.awaits_jump)
            _send(jumping, status_messages.PREPARING)
        elif before.preparing and not status.preparing:
            self._marks.clear()
            for spectator in self.spectators.values():
                spectator.renew_marks()
        elif status.ending and (status.next, status.ending) != (before.next, before.ending):
            who_heard = (each for each in self.spectators.values() if each.heard_end)
            _send(who_heard, status_messages.ended(broadcast))
        elif status.delay_s != before.delay_s or (status.paused_until and not before.paused_until):
            now = self._clock.monotonic()
            pause = status_messages.pause(broadcast, now)
            if not pause and (before.paused_until or 0) > now:
                pause = status_messages.notice("held", ms=0, delay_s=status.delay_s)
            self._send_to_all(pause)
        if status.host_away != before.host_away and not status.ending:
            self._send_to_all(status_messages.count(broadcast))

    def unseated(self, viewer: str) -> None:
        if spectator := self.spectators.pop(viewer, None):
            spectator.leave()
            moved = Refusal("replaced", "Another connection has taken this seat.")
            spectator.socket.refuse(moved, Close.REPLACED)

    def lost(self) -> None:
        self._close_all(b"", Close.SOURCE_LOST)

    def tick(self) -> None:
        """Once a second: send what no chunk has carried, and enough to keep proxies open."""
        self._cut_the_silent()
        broadcast, status, now = self.broadcast, self.broadcast.status, self._clock.monotonic()
        pause, reminder = status_messages.pause(broadcast, now), b""
        if now - self._reminded_at >= _REMIND_EVERY_S:
            self._reminded_at, reminder = now, pause or PING_FRAME
        if self._behind:
            count = self._new_count() if status.ending else status_messages.count(broadcast)
            _send(self._behind, count + reminder)
        if not status.ending and now - self._published_at < status.chunk_s + _CHUNK_LATE_S:
            return
        if not status.ending:
            clock = b"" if pause else status_messages.notice("clock", t=broadcast.t)
            self._finish_writing()
            frames = clock + self._new_count() + reminder
            for view in self._in_step:
                self._fan_out(view, frames, broadcast.released)
        if now - self._written_at >= _PING_AFTER_S:
            self._written_at = now
            _send((each for each in self.spectators.values() if each.wants_pings), PING_MESSAGE)

    def _cut_the_silent(self) -> None:
        """Free the seats of those who asked for a heartbeat and no longer answer.

        It is a protocol ping, which even a hidden tab answers. Silence is counted in ticks, so
        that a server which stood still blames nobody.
        """
        for socket in [each.socket for each in self.spectators.values() if each.wants_pings]:
            socket.quiet_ticks += 1
            if socket.quiet_ticks == _ASK_AFTER_TICKS:
                socket.write(PING_FRAME)
            elif socket.quiet_ticks == _CUT_AFTER_TICKS:
                socket.cut()

    def _fan_out(self, view: str, frames: bytes, seq: int) -> None:
        """Write to all who are in step, a few at a time: a player's frame may pass in between."""
        transports = list(self._in_step[view]) if frames else []
        for start in range(0, len(transports), _WRITES_A_STEP):
            self._queued.append((view, transports[start : start + _WRITES_A_STEP], frames, seq))
        if transports:
            self._written_at = self._clock.monotonic()
            self.scheduler.add(self._step)

    def _step(self) -> bool:
        if self._queued:
            self._write(*self._queued.popleft())
        return bool(self._queued)

    def _finish_writing(self) -> None:
        """So that nothing overtakes a chunk."""
        while self._step():
            pass

    def _write(self, view: str, transports: list[Transport], frames: bytes, seq: int) -> None:
        if left := self._left_since_queued:
            transports = [transport for transport in transports if transport not in left]
        for transport in transports:
            if transport.is_closing():
                continue
            if transport.get_write_buffer_size() > BACKED_UP_BYTES:
                self._in_step[view][transport].fall_behind(seq)
            else:
                transport.write(frames)
        if not self._queued:
            left.clear()

    def _send_to_all(self, frames: bytes) -> None:
        self._finish_writing()
        _send(self.spectators.values(), frames)

    def _new_count(self) -> bytes:
        """Empty unless it has changed, and was last sent about a second ago or more."""
        status, now = self.broadcast.status, self._clock.monotonic()
        count = (status.watching, status.delay_s, status.host_away)
        if count == self._counted or now - self._counted_at < _COUNT_EVERY_S:
            return b""
        self._counted, self._counted_at = count, now
        return status_messages.count(self.broadcast)

    def _close_all(self, last_message: bytes, code: Close) -> None:
        for spectator in self.spectators.values():
            spectator.leave()
            spectator.socket.write(last_message)
            spectator.socket.close(code)


def _frames_of(chunks: Sequence[Chunk], view: str) -> bytes:
    first, last = chunks[0], chunks[-1]
    frames = [chunk.parts[view].wire for chunk in chunks]
    if first.seq == 0:
        frames.insert(0, status_messages.notice("jump", view=view, t=first.start_t, live=True))
    if not frames[-1]:
        frames.append(status_messages.notice("clock", t=last.t))
    return b"".join(frames)


def _send(spectators: Iterable[Spectator], frames: bytes) -> None:
    for spectator in spectators if frames else ():
        socket = spectator.socket
        if not socket.transport.is_closing() and socket.backlog <= 8 * BACKED_UP_BYTES:
            socket.write(frames)
