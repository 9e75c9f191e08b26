"""One mark for a fight, however many blows it has."""

from typing import TypedDict

from director.screen import Screen

QUIET_MS = 10_000
"""After this long without a blow nearby, the next one begins a new fight."""
MAX_MARKS_A_SPELL = 12
MAX_CELLS = 4096


class Mark(TypedDict):
    """Where and when a fight began."""

    t: float
    x: float
    y: float
    kind: str


class Marker:
    """Remembers, on a coarse grid, where each kind of fight is still going on."""

    def __init__(self, screen: Screen) -> None:
        self._cell_size = max(screen.width, screen.height) / 2
        self._over_at: dict[tuple[str, float, float], float] = {}
        self._spell_ends_at: float = 0
        self._marks_left = 0

    def begins_fight(self, t: float, x: float, y: float, kind: str) -> bool:
        """Note a blow, and say whether it is the first of its fight."""
        column, row = x // self._cell_size, y // self._cell_size
        cell = (kind, column, row)
        if self._over_at.get(cell, t) > t:
            self._over_at[cell] = t + QUIET_MS
            return False
        if t >= self._spell_ends_at:
            self._begin_spell(t)
        if len(self._over_at) >= MAX_CELLS:
            return False
        begins = self._marks_left > 0 and not self._fought_near(t, kind, column, row)
        self._over_at[cell] = t + QUIET_MS
        self._marks_left -= begins
        return begins

    def _fought_near(self, t: float, kind: str, column: float, row: float) -> bool:
        for across in (column, column - 1, column + 1):
            for down in (row - 1, row, row + 1):
                if self._over_at.get((kind, across, down), t) > t:
                    return True
        return False

    def _begin_spell(self, t: float) -> None:
        self._over_at = {cell: at for cell, at in self._over_at.items() if at > t}
        self._spell_ends_at = t + QUIET_MS
        self._marks_left = MAX_MARKS_A_SPELL
