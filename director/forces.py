"""Finds the largest force on the move, for the camera to follow between fights."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import hypot
from typing import Any

from director.screen import FAR, Place, Screen

LOYALTY = 1.6
"""How much larger another force must be to take the camera from the one that it follows."""
PATIENCE_MS = 3000
"""How long it must stay so."""
NEUTRAL_WORTH = 0.2


@dataclass(slots=True)
class _Force:
    """Sums over some entities of one side."""

    count: float = 0
    x: float = 0
    y: float = 0
    heading_x: float = 0
    heading_y: float = 0

    def add(self, other: "_Force") -> None:
        self.count += other.count
        self.x += other.x
        self.y += other.y
        self.heading_x += other.heading_x
        self.heading_y += other.heading_y

    @property
    def place(self) -> Place:
        return self.x / self.count, self.y / self.count

    @property
    def size(self) -> float:
        """Headings cancel out, so a marching column outweighs workers who go to and fro."""
        return hypot(self.heading_x, self.heading_y) + self.count / 10


class Forces:
    """Compares each look at the world with the one before."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._places: dict[object, Place] = {}
        self._followed: Place | None = None
        self._loyal_until: float = 0

    def largest(
        self, entities: Iterable[Mapping[str, Any]], t: float, camera: Place | None
    ) -> Place | None:
        """Where the camera should go, if anywhere. Until it has a place, standing still counts."""
        forces = self._gather(entities, standing_too=camera is None)
        if not forces:
            return None
        best = max(forces, key=lambda force: force.size)
        anchor = self._followed if t < self._loyal_until + PATIENCE_MS else camera
        near = [force for force in forces if anchor and self._screen.apart(force.place, anchor) < 1]
        current = max(near, key=lambda force: force.size, default=None)
        if current and current.size * LOYALTY >= best.size:
            best, self._loyal_until = current, t + PATIENCE_MS
        elif current and t < self._loyal_until:
            best = current
        else:
            self._loyal_until = t + PATIENCE_MS
        self._followed = best.place
        return best.place

    def _gather(self, entities: Iterable[Mapping[str, Any]], *, standing_too: bool) -> list[_Force]:
        size = max(self._screen.width, self._screen.height) / 2
        before, self._places = self._places, {}
        cells: dict[tuple[object, float, float], _Force] = {}
        for entity in entities:
            x, y = entity.get("x"), entity.get("y")
            if x is None or y is None or not (-FAR < x < FAR and -FAR < y < FAR):
                continue
            self._places[entity["id"]] = x, y
            old_x, old_y = before.get(entity["id"], (x, y))
            stride = hypot(x - old_x, y - old_y)
            if not (stride or standing_too):
                continue
            side = entity.get("side")
            worth = 1 if side in ("blue", "red") else NEUTRAL_WORTH
            force = cells.setdefault((worth == 1 and side, x // size, y // size), _Force())
            force.count += worth
            force.x += worth * x
            force.y += worth * y
            if stride:
                force.heading_x += worth * (x - old_x) / stride
                force.heading_y += worth * (y - old_y) / stride
        return _join_neighbours(cells)


def _join_neighbours(cells: dict[tuple[object, float, float], _Force]) -> list[_Force]:
    """Mend the forces that the grid cut, largest first."""
    forces = []
    for side, column, row in sorted(cells, key=lambda cell: -cells[cell].count):
        if force := cells.pop((side, column, row), None):
            for across in (column - 1, column, column + 1):
                for down in (row - 1, row, row + 1):
                    if neighbour := cells.pop((side, across, down), None):
                        force.add(neighbour)
            forces.append(force)
    return forces
