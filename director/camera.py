"""The camera's manners: how soon, how far and how often it may move."""

from math import ceil, inf
from typing import TypedDict

from director.screen import Place, Screen

LEAD_MS = 1500
"""How long before the frame that carries it a shot may be dated."""
SHOT_GAP_MS = 500
JUMP_GAP_MS = 3000
PAN = 0.97
"""The longest pan, in half screens. Anything over 1 is a jump, and rounding needs a margin."""

JUMPS_A_MINUTE = 3.5
FIRST_JUMPS = 1.0
MAX_SAVED_JUMPS = 8.0
SPARE_JUMPS = 4.0
"""Saved jumps up to this many are kept for fights."""
STILL = 0.3
"""A force this near the centre, in half screens, is not worth a move."""


class Shot(TypedDict):
    """From time `t` on, the camera looks at `x`, `y`."""

    t: float
    x: float
    y: float


class Camera:
    """Makes every shot, so that none comes too soon and jumps stay within their allowance."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.place: Place | None = None
        self._moved_at = -inf
        self._jumped_at = -inf
        self._saved_jumps = FIRST_JUMPS

    def saved_jumps(self, t: float) -> float:
        """How many jumps the camera can afford at `t`."""
        earned = (t - max(self._jumped_at, 0)) * JUMPS_A_MINUTE / 60_000
        return min(MAX_SAVED_JUMPS, self._saved_jumps + earned)

    def earliest_pan(self, t: float) -> float:
        """The earliest date for a pan that the frame at `t` carries."""
        return max(0, t - LEAD_MS, self._moved_at + SHOT_GAP_MS)

    def earliest_jump(self, t: float) -> float:
        """The earliest date for a jump that the frame at `t` carries; infinite with none saved."""
        if self.saved_jumps(t) < 1:
            return inf
        return max(self.earliest_pan(t), self._jumped_at + JUMP_GAP_MS)

    def pans_to(self, place: Place) -> int:
        """How many pans in a row reach a place."""
        return max(1, ceil(self.screen.apart(self.place or place, place) / PAN))

    def pan(self, place: Place, date: float, most: int) -> list[Shot]:
        """Move towards a place in even steps from `date` on, and stop after `most` of them."""
        x, y = self.place or place
        steps = self.pans_to(place)
        step_x, step_y = (place[0] - x) / steps, (place[1] - y) / steps
        return [
            self._shoot((x + step_x * step, y + step_y * step), date + (step - 1) * SHOT_GAP_MS)
            for step in range(1, min(steps, most) + 1)
        ]

    def jump(self, place: Place, date: float) -> list[Shot]:
        """Cut to a place."""
        self._saved_jumps = self.saved_jumps(date) - 1
        self._jumped_at = date
        return [self._shoot(place, date)]

    def drift(self, place: Place, t: float) -> list[Shot]:
        """Make for a place where nothing is urgent, leaving the camera free for a fight."""
        date = self.earliest_pan(t)
        if self.place and (date > t or self.screen.apart(self.place, place) < STILL):
            return []
        far = self.pans_to(place) > 4
        if far and self.saved_jumps(t) >= SPARE_JUMPS + 1 and self.earliest_jump(t) <= date:
            return self.jump(place, date)
        return self.pan(place, date, most=2 if date + SHOT_GAP_MS <= t else 1)

    def _shoot(self, place: Place, date: float) -> Shot:
        self.place = x, y = self.screen.rounded(place)
        self._moved_at = date
        return {"t": date, "x": x, "y": y}
