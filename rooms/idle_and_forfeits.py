"""The forfeits of one battle: a retreat, leaving the field, idleness."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from rooms.terms import Clock, Side, Timings, rival
from verdicts import Verdict


@dataclass
class _Stopwatch:
    zero_at: float
    stopped_at: float | None = None

    def elapsed_s(self, now: float) -> float:
        return (now if self.stopped_at is None else self.stopped_at) - self.zero_at

    def set(self, elapsed_s: float, now: float, *, running: bool) -> None:
        self.zero_at, self.stopped_at = now - elapsed_s, None if running else now

    def run_if(self, running: bool, now: float) -> None:
        if running != (self.stopped_at is None):
            self.set(self.elapsed_s(now), now, running=running)


class ForfeitClocks:
    """The idle and return clocks of the people in a battle.

    None runs while the host is away or has paused the battle. A dropped player has only a return
    clock: their idle clock waits for them.
    """

    def __init__(self, people: Iterable[Side], timings: Timings, idle_s: float | None) -> None:
        self.verdict: Verdict[Side] | None = None
        """Why the battle must be called off."""
        self.host_present = False
        self.paused = False
        self._people = frozenset(people)
        self._return_s = timings.return_s
        self._idle_s = idle_s
        self._warning_s = (idle_s or 0) * timings.idle_warning_share
        self._direct = False
        self._idle = {side: _Stopwatch(0) for side in self._people}  # Only for awaited sides.
        self._dropped: dict[Side, _Stopwatch] = {}
        self._warned: set[Side] = set()

    def host_came(self, now: float, *, direct: bool) -> None:
        """Restart every clock. `direct` players are connected to the host, so they never drop."""
        self.host_present = True
        self._direct = direct
        self._idle = {side: _Stopwatch(now) for side in self._idle}
        self._dropped = {side: _Stopwatch(now) for side in self._dropped}
        self._warned.clear()
        self._start_and_stop(now)

    def host_dropped(self) -> None:
        self.host_present = False

    def pause(self, paused: bool, now: float) -> None:
        self.paused = paused
        self._start_and_stop(now)

    def await_only(self, sides: Iterable[Side], now: float) -> None:
        awaited = self._people.intersection(sides)
        self._idle = {side: self._idle.get(side, _Stopwatch(now)) for side in awaited}
        self._warned &= awaited
        self._start_and_stop(now)

    def note_input(self, side: Side, now: float) -> bool:
        """Restart a player's idle clock. Returns whether that lifted a warning."""
        if side in self._idle:
            self._idle[side].set(0, now, running=self._can_act(side))
        was_warned = side in self._warned
        self._warned.discard(side)
        return was_warned

    def dropped(self, side: Side, now: float) -> None:
        self._dropped.setdefault(side, _Stopwatch(now))
        self._start_and_stop(now)

    def returned(self, side: Side, now: float) -> None:
        """A warned player gets the whole warning again: the old connection may have lost it."""
        self._dropped.pop(side, None)
        if idle := self._idle.get(side):
            idle.set(min(idle.elapsed_s(now), self._warning_s), now, running=self._can_act(side))

    def call_off(self, winner: Side | None, reason: str) -> None:
        self.verdict = self.verdict or Verdict(winner, reason)

    def idle_clock(self, side: Side) -> Clock | None:
        """The time that a warned player has left."""
        return self._idle_clocks().get(side) if side in self._warned else None

    def return_clock(self, side: Side) -> Clock | None:
        if not self._running or self._direct or side not in self._dropped:
            return None
        return Clock(self._dropped[side].zero_at + self._return_s, self._return_s)

    @property
    def due(self) -> float | None:
        warnings = [at for side, at in self._warnings().items() if side not in self._warned]
        return min([*warnings, *(due for due, _, _ in self._forfeits())], default=None)

    @property
    def forfeit_due(self) -> float | None:
        """When the first idle or return clock runs out."""
        return min((due for due, _, _ in self._forfeits()), default=None)

    def advance(self, now: float, unheard: Collection[Side] = ()) -> None:
        """No verdict is given against an `unheard` side, whose connection may be dead."""
        self._warned |= {side for side, at in self._warnings().items() if at <= now}
        overdue = [forfeit for forfeit in self._forfeits() if forfeit[0] <= now]
        if not overdue:
            return
        due, reason, loser = min(overdue)
        if loser in unheard:
            return
        winner = rival(loser)
        if reason == "idle":
            idle = self._idle.get(winner)
            both_failed = idle is not None and idle.elapsed_s(due) >= self._warning_s
        else:
            # One outage can drop both players moments apart, and then neither should win.
            clock = self.return_clock(winner)
            both_failed = clock is not None and clock.due - due <= clock.length_s / 2
        self.call_off(None if both_failed else winner, reason)

    @property
    def _running(self) -> bool:
        return self.host_present and not self.paused and self.verdict is None

    def _can_act(self, side: Side) -> bool:
        return not self.paused and (self._direct or side not in self._dropped)

    def _start_and_stop(self, now: float) -> None:
        for side, idle in self._idle.items():
            idle.run_if(self._can_act(side), now)
        for away in self._dropped.values():
            away.run_if(not self.paused, now)

    def _idle_clocks(self) -> dict[Side, Clock]:
        if not self._running or self._idle_s is None:
            return {}
        return {
            side: Clock(idle.zero_at + self._idle_s, self._idle_s - self._warning_s)
            for side, idle in self._idle.items()
            if self._can_act(side)
        }

    def _warnings(self) -> dict[Side, float]:
        return {side: clock.due - clock.length_s for side, clock in self._idle_clocks().items()}

    def _forfeits(self) -> list[tuple[float, str, Side]]:
        idle = [(clock.due, "idle", side) for side, clock in self._idle_clocks().items()]
        returns = [(side, self.return_clock(side)) for side in self._dropped]
        return idle + [(clock.due, "left", side) for side, clock in returns if clock]
