"""The patch of the map that one shot shows."""

from dataclasses import dataclass

Place = tuple[float, float]

FAR = 1e12
"""A coordinate beyond this is on no map, and sums of such would overflow."""


@dataclass(frozen=True, slots=True)
class Screen:
    """A screen's size in map units."""

    width: float
    height: float

    def apart(self, a: Place, b: Place) -> float:
        """The distance between two places in half screens: over 1, each is off the other's."""
        return 2 * max(abs(a[0] - b[0]) / self.width, abs(a[1] - b[1]) / self.height)

    def rounded(self, place: Place) -> Place:
        """Drop the digits that nobody could see."""
        size = min(self.width, self.height)
        if size >= 100:
            return round(place[0]), round(place[1])
        return (round(place[0], 2), round(place[1], 2)) if size >= 1 else place
