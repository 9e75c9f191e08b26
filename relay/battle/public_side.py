"""A battle's public side: its stream while that runs, and its replay afterwards."""

from collections.abc import Callable
from weakref import WeakMethod

from delay_buffer import Chunk
from relay.battle.broadcast import Broadcast, Ending, Status, StopReason
from relay.battle.gate_timer import GateTimer, RingBudget, StreamOwner
from relay.battle.late_views import LateViews, ViewMakers
from relay.battle.spectator_seats import Seats
from relay.battle.terms import BattleInfo, Result
from relay.log.battle_log import BattleLog
from relay.log.index import Index
from relay.settings import RelaySettings
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from tiltyard_web.scheduler import Scheduler


class PublicSide:
    def __init__(
        self,
        info: BattleInfo,
        log: BattleLog,
        settings: RelaySettings,
        clock: Clock,
        on_change: Callable[[], None] | None = None,
        on_count: Callable[[], None] | None = None,
    ) -> None:
        status = Status(delay_s=info.delay_s, chunk_s=settings.chunk_length_s)
        self.broadcast = Broadcast(info, log, status)
        if info.casters:
            self.broadcast.casters = Broadcast(info, log, status, for_casters=True)
        self.seats = Seats(settings.max_spectators, settings.max_seats_per_address)
        self.stream: GateTimer | None = None
        """None unless something has still to pass the gate."""
        self._log = log
        self._clock = clock
        self._changed = _weakly(on_change)
        self._counted = _weakly(on_count)

    @property
    def live(self) -> bool:
        return self.broadcast.info.delay_s is not None and not self.broadcast.status.stopped

    @property
    def is_watched(self) -> bool:
        casters, is_preparing = self.broadcast.casters, self.broadcast.status.preparing
        return bool(self.seats.watching or is_preparing or (casters and casters.followers))

    def begin(self, delay_s: float, budget: RingBudget, owner: StreamOwner) -> GateTimer:
        self.stream = GateTimer(self.broadcast, delay_s, self._clock, budget, owner, self._changed)
        return self.stream

    def add(self, chunk: Chunk) -> None:
        self._log.add_chunk(chunk)
        if self.stream:
            self.stream.add(chunk)

    def change_delay(self, delay_s: float) -> None:
        if self.stream is None:
            raise Refusal("not_live", "This battle is not live.")
        self._log.add_delay(delay_s, self.broadcast.released)
        self.stream.change_delay(delay_s, self._clock.monotonic())
        self._changed()

    def stop(self, reason: StopReason | None = None) -> None:
        self.close()
        self.broadcast.update(stopped=True, stop_reason=reason)
        self._changed()

    def show_all(self, result: Result) -> None:
        """Open the whole battle. The caller has checked that this audience may know the result."""
        index = self._log.index
        if self.broadcast.released < len(index):
            self.broadcast.restore(len(index), index.t, index.marks(len(index)))
        ending = Ending(result.verdict, index.t, index.highlights())
        self.broadcast.update(ending=ending, host_away=False)

    def make_views_on_request(self, makers: ViewMakers, scheduler: Scheduler) -> None:
        """For a log that lacks them."""
        changed = _weakly(self._views_changed)
        self.broadcast.archive = LateViews(
            self.broadcast.info, self._log, makers, scheduler, changed
        )

    def _views_changed(self, made: Index | None) -> None:
        if made is not None:
            self.broadcast.set_marks(made.marks(len(made)))
        self.broadcast.update(preparing=made is None)

    def drop_spectators(self) -> None:
        for follower in {*self.broadcast.followers, *self.broadcast.widest.followers}:
            follower.lost()

    def count(self) -> None:
        self.broadcast.update(watching=self.seats.watching)
        self._counted()

    def expire_seats(self, now: float) -> None:
        if self.seats.expire(now) and self.seats.watching != self.broadcast.status.watching:
            self.count()

    def close(self) -> None:
        if self.stream:
            self.stream.close()
            self.stream = None


def _weakly(method: Callable[..., None] | None) -> Callable[..., None]:
    """A cycle would keep each battle until a full garbage collection, which may be hours away."""
    reference = WeakMethod(method) if method else None

    def call(*arguments: object) -> None:
        if reference and (alive := reference()):
            alive(*arguments)

    return call
