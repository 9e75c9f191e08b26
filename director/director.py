"""One view's Director: it decides when the camera looks again, and at what."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from director.camera import LEAD_MS, Camera, Shot
from director.fights import Blow, follow_fight
from director.forces import Forces
from director.marks import Mark, Marker
from director.screen import FAR, Screen

DEFAULT_MARKS = MappingProxyType({"hit": "battle", "castle_hit": "castle", "cannon_shot": "cannon"})

MAX_BLOWS = 96
MAX_BLOWS_A_FRAME = 24
MAX_WEIGHT = 1e12
MEMORY_MS = 4000
"""How long a blow goes on drawing the camera."""
REVIEW_MS_A_BLOW = 12
"""A review costs a pass over the blows, so the more there are, the longer until the next."""
LINGER_MS = 3000
"""How long the camera stays on a fight that has gone quiet."""
SURVEY_MS = 1000
SURVEY_MS_AN_ENTITY = 1
"""How often the world is searched for a force to follow, while nobody fights: less if it is big."""


class Director:
    """Marks the fights of one view, and points its camera at the hottest.

    Args:
        look: Gives the view's entities as they are now. They are only read.
        screen: The width and height that a shot shows, in map units.
        marks: The kind of mark that each kind of event makes.
    """

    def __init__(
        self,
        look: Callable[[], Iterable[Mapping[str, Any]]],
        screen: tuple[float, float] = (320, 180),
        marks: Mapping[str, str] = DEFAULT_MARKS,
    ) -> None:
        self._look = look
        self._mark_kinds = dict(marks)
        self._camera = Camera(Screen(*screen))
        self._marker = Marker(self._camera.screen)
        self._forces = Forces(self._camera.screen)
        self._blows: deque[Blow] = deque(maxlen=MAX_BLOWS)
        self._unreviewed = False
        self._review_at: float = 0
        self._survey_at: float = 0

    def feed(
        self, t: float, events: Sequence[Mapping[str, Any]]
    ) -> tuple[Sequence[Mark], Sequence[Shot]]:
        """Take one frame's events, after the frame was applied; return its marks and shots.

        A shot is dated up to 1.5 s before `t`, so that a viewer who plays a little behind has
        the camera in place before the blow.
        """
        marks = self._note(t, events) if events else ()
        if self._unreviewed and t >= self._review_at:
            return marks, self._review(t)
        if t >= self._survey_at:
            return marks, self._survey(t)
        return marks, ()

    def _note(self, t: float, events: Sequence[Mapping[str, Any]]) -> list[Mark]:
        marks: list[Mark] = []
        blows: list[Blow] = []
        for event in events:
            x, y = event.get("x"), event.get("y")
            if x is None or y is None or not (-FAR < x < FAR and -FAR < y < FAR):
                continue
            kind, weight = event.get("kind"), event.get("weight")
            mark_kind = self._mark_kinds.get(kind) if type(kind) is str else None
            if mark_kind and self._marker.begins_fight(t, x, y, mark_kind):
                marks.append({"t": t, "x": x, "y": y, "kind": mark_kind})
            if weight is None:
                # Unweighted and unmarked, an event is no fighting: a birth, say.
                weight = 1 if mark_kind else 0
            if weight > 0:
                blows.append((t, x, y, weight if weight < MAX_WEIGHT else MAX_WEIGHT))
        if blows:
            self._blows += blows if len(blows) <= MAX_BLOWS_A_FRAME else _sample(blows)
            self._unreviewed = True
            self._survey_at = t + LINGER_MS + LEAD_MS
        return marks

    def _review(self, t: float) -> Sequence[Shot]:
        blows = self._blows
        while blows and blows[0][0] < t - MEMORY_MS:
            blows.popleft()
        shots, self._unreviewed = follow_fight(self._camera, blows, t)
        self._review_at = t + REVIEW_MS_A_BLOW * len(blows)
        return shots

    def _survey(self, t: float) -> Sequence[Shot]:
        entities = list(self._look())
        self._survey_at = t + max(SURVEY_MS, SURVEY_MS_AN_ENTITY * len(entities))
        place = self._forces.largest(entities, t, self._camera.place)
        return self._camera.drift(place, t) if place else ()


def _sample(blows: list[Blow]) -> list[Blow]:
    """Let a few blows stand for a crowded frame, each for an equal share of its weight."""
    share = sum(blow[3] for blow in blows) / MAX_BLOWS_A_FRAME
    sample: list[Blow] = []
    carried = share / 2
    for t, x, y, weight in blows:
        carried += weight
        if carried >= share > 0:
            shares, carried = divmod(carried, share)
            sample.append((t, x, y, shares * share))
    return sample
