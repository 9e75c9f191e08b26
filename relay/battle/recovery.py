"""Rebuilds a battle from its log, so that the gate holds across a restart."""

import math
from bisect import bisect_right
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from relay.battle.battle import Battle, BattleContext
from relay.battle.terms import BattleInfo, Result
from relay.log.folder import StoredLog
from relay.log.records import LogError
from tiltyard.messages import Side
from verdicts import Verdict


class _DelayChange(BaseModel):
    delay_s: int | float
    at: float
    released: int


class _PauseChange(BaseModel):
    paused: bool


class _Notes(BaseModel):
    """A log's notes, by kind."""

    open: tuple[BattleInfo]
    join: list[dict[Side, object]] = []
    delay: list[_DelayChange] = []
    pause: list[_PauseChange] = []
    end: list[Result] = []


def finished_battle(stored: StoredLog, context: BattleContext) -> Battle:
    battle, notes = _battle(stored, context)
    began_at = battle.info.began_at
    torn = Result(Verdict(None, "log_torn"), ended_at=began_at, public_at=began_at)
    if notes.delay:
        battle.public.broadcast.update(delay_s=notes.delay[-1].delay_s)
    battle.closed.set()
    battle.settle(notes.end[-1] if notes.end else torn, -math.inf)
    return battle


class Unfinished:
    """A battle that was active when the process stopped. It is hidden until it has orders."""

    def __init__(self, stored: StoredLog, context: BattleContext) -> None:
        self.battle, self._notes = battle, notes = _battle(stored, context)
        battle.hidden = battle.awaits_lobby = True
        battle.join = notes.join[-1] if notes.join else None
        battle.paused = notes.pause[-1].paused if notes.pause else False
        self._delay_in_doubt = stored.delay_in_doubt
        self._context = context

    @property
    def logged_times(self) -> list[float]:
        """The newest of each kind, on the log's clock."""
        ends = [result.ended_at for result in self._notes.end]
        return [*self.battle.log.index.times[-1:], *(each.at for each in self._notes.delay), *ends]

    async def resume(self, phase: float, *, may_lack_orders: bool) -> None:
        """Raises LogError."""
        battle, notes = self.battle, self._notes
        if battle.public.live and battle.info.delay_s is not None:
            await self._restore_stream(battle.info.delay_s, may_lack_orders=may_lack_orders)
        if notes.end:
            battle.settle(notes.end[-1], self._monotonic(notes.end[-1].ended_at))
        else:
            battle.play(phase)

    def _monotonic(self, at: float) -> float:
        clock = self._context.clock
        return clock.monotonic() - max(0, clock.now() - at)

    async def _restore_stream(self, first_delay_s: float, *, may_lack_orders: bool) -> None:
        battle, changes, clock = self.battle, self._notes.delay, self._context.clock
        index, broadcast = battle.log.index, battle.public.broadcast
        delay_s = changes[-1].delay_s if changes else first_delay_s
        released = changes[-1].released if changes else 0
        longest_s = max(delay_s, self._context.settings.delays_s[-1])
        # After damage, add a change that shows no more than the lost ones might have. The chunks
        # that were cut off will be numbered again, and the new ones have not been shown.
        if self._delay_in_doubt or released > len(index):
            delay_s = longest_s if self._delay_in_doubt else delay_s
            released = min(released, len(index))
            battle.log.add_delay(delay_s, released)
        # The lobby may have ordered a longer delay. The gate releases the rest if it has not.
        due = bisect_right(index.times, clock.now() - (longest_s if may_lack_orders else delay_s))
        shown = max(due, released)
        seq = index.entry_at(math.inf, shown)
        chunks = await battle.log.read(None, seq, len(index), math.inf) if index else []
        chunks = [replace(chunk, at=self._monotonic(chunk.at)) for chunk in chunks]

        broadcast.restore(seq, 0, index.marks(seq))
        if already_shown := [chunk for chunk in chunks if chunk.seq < shown]:
            broadcast.publish(already_shown)
        stream = battle.public.begin(first_delay_s, self._context.budget, battle)
        for change in changes:
            stream.gate.change_delay(change.delay_s, self._monotonic(change.at))
        for chunk in chunks[len(already_shown) :]:
            stream.add(chunk)
        stream.change_delay(delay_s, clock.monotonic())


def _battle(stored: StoredLog, context: BattleContext) -> tuple[Battle, _Notes]:
    by_kind: dict[str, list[object]] = {}
    for note in stored.notes:
        by_kind.setdefault(str(note.pop("kind")), []).append(note)
    try:
        notes = _Notes.model_validate(by_kind)
    except ValidationError as error:
        raise LogError(f"its {error.errors()[0]['loc'][0]} note is missing or malformed") from None
    battle = Battle(notes.open[0], stored.log, context)
    if stored.stopped or (battle.public.live and stored.log.index.lacks_views):
        battle.public.stop()
    return battle, notes
