"""Who sees what."""

from collections.abc import Iterable
from typing import NamedTuple

from skirmish.units import CASTLE, MASK, SIDES, Kind, Mine, Side, Unit

MINE_SIGHT = 110
BOTH = 3


class Fog:
    """The circles of sight of both sides at one moment."""

    def __init__(self, units: list[Unit], mines: list[Mine]) -> None:
        self._eyes = {
            MASK[side]: [(unit.at, unit.kind.sight) for unit in units if unit.side == side]
            + [(mine.at, MINE_SIGHT) for mine in mines if mine.side == side]
            for side in SIDES
        }

    def seen_at(self, point: complex, known: int = 0) -> int:
        """The mask of the sides that see a point, given those `known` to."""
        for mask, eyes in self._eyes.items():
            if not known & mask:
                for eye, sight in eyes:
                    if abs(eye - point) <= sight:
                        known |= mask
                        break
        return known

    def mark(self, units: Iterable[Unit], mines: Iterable[Mine], tick: int) -> None:
        """Set `seen`. Castles are never hidden, nor is a soldier who has just struck a rival."""
        for unit in units:
            exposed = unit.kind is CASTLE or tick < unit.exposed_until_tick
            unit.seen = BOTH if exposed else self.seen_at(unit.at, MASK[unit.side])
        for mine in mines:
            mine.seen = self.seen_at(mine.at)


class Sighting(NamedTuple):
    id: int
    kind: Kind
    side: Side | None
    at: complex
    hp: float


class View(NamedTuple):
    """A copy of what one side knows, which is all that its bot is given."""

    t_ms: int
    gold: int
    queued: int
    units: list[Sighting]
    mines: dict[complex, Side | None]  # those in sight, and who holds each
