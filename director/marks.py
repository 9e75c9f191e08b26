"""One mark for a fight, however many blows it has."""

from dataclasses import dataclass
from typing import TypedDict

from director.screen import Place, Screen

QUIET_MS = 8000
"""After this long without a blow nearby, the next one begins a new fight."""
REACH = 2.0
"""A fight that has moved this many half screens from its mark is another fight."""
MARK_GAP_MS = 4000
MARK_BURST = 12
"""A kind makes at most this many marks at once, and then one in each gap."""
MAX_CELLS = 4096


class Mark(TypedDict):
    """Where and when a fight began."""

    t: float
    x: float
    y: float
    kind: str


@dataclass(slots=True)
class _Cell:
    """A square of the map in which one kind of fight is going on."""

    quiet_at: float
    marked: Place


class Marker:
    """Remembers, on a coarse grid, where each kind of fight is still going on."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._cell_size = max(screen.width, screen.height) / 2
        self._cells: dict[tuple[str, float, float], _Cell] = {}
        self._sweep_at: float = 0
        self._booked_until: dict[str, float] = {}

    def begins_fight(self, t: float, x: float, y: float, kind: str) -> bool:
        """Note a blow, and say whether it is the first of its fight."""
        key = (kind, x // self._cell_size, y // self._cell_size)
        cell = self._cells.get(key)
        if cell and cell.quiet_at > t:
            cell.quiet_at = t + QUIET_MS
            return False
        if t >= self._sweep_at:
            self._cells = {key: cell for key, cell in self._cells.items() if cell.quiet_at > t}
            self._sweep_at = t + QUIET_MS
        if len(self._cells) >= MAX_CELLS:
            return False
        booked_until = max(t, self._booked_until.get(kind, t)) + MARK_GAP_MS
        spent = booked_until > t + MARK_BURST * MARK_GAP_MS
        marked = None if spent else self._mark_nearby(t, (x, y), *key)
        self._cells[key] = _Cell(t + QUIET_MS, marked or (x, y))
        if marked or spent:
            return False
        self._booked_until[kind] = booked_until
        return True

    def _mark_nearby(
        self, t: float, place: Place, kind: str, column: float, row: float
    ) -> Place | None:
        for across in (column, column - 1, column + 1):
            for down in (row - 1, row, row + 1):
                cell = self._cells.get((kind, across, down))
                if cell and cell.quiet_at > t and self._screen.apart(cell.marked, place) <= REACH:
                    return cell.marked
        return None
