"""One view's Director: it decides when the camera moves, and what it and the inset show."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from math import inf
from types import MappingProxyType
from typing import Any, TypedDict

from director.camera import IN_VIEW, LEAD_MS, PAN, SHOT_GAP_MS, Camera, Shot
from director.fights import Hit, follow_fight
from director.forces import Forces
from director.insets import Inset, Insets
from director.marks import MOVE_GAP_MS, Mark, Marker
from director.screen import LIMIT, USUAL_SCREEN, Place, Screen, Size

Event = Mapping[str, Any]

DEFAULT_MARKS = MappingProxyType({"hit": "battle", "castle_hit": "castle", "cannon_shot": "cannon"})

MAX_HITS = 96
MAX_HITS_A_FRAME = 24
MAX_WEIGHT = 1e12
MEMORY_MS = 4000
"""How long a hit goes on attracting the camera."""
REVIEW_MS_A_HIT = 12
"""A review costs a pass over the hits, so the more there are, the longer until the next."""
LINGER_MS = 3000
"""How long the camera stays on a fight that has gone quiet."""
LINGER_ON_EMPTY_MS = 400
"""The same, if nobody is left there."""
SURVEY_MS = 1000
SURVEY_MS_AN_ENTITY = 1
"""How often the world is searched while the camera shows no fight: less often if it is big."""
FEW_ENTITIES = 40
"""A world this small is also searched before the camera leaves for a fight."""
OFF_THE_MAP = 1.1
"""A hit this far from a small map's centre, in half screens, frees the camera from it."""
PUT_OFF_MS = 6000
"""The longest that a caller puts `cues` off."""
SPARSE_FRAMES_MS = 400
"""With frames this far apart, an inset cannot wait for the next one."""


class Cues(TypedDict, total=False):
    """What the Director adds to a frame. An empty field is left out."""

    marks: list[Mark]
    shots: list[Shot]
    insets: list[Inset]


class Director:
    """Marks the fights of one view, points its camera at the heaviest, and an inset at another.

    Args:
        look: Gives the view's entities as they are now. They are only read.
        screen: The width and height that a shot shows, in map units.
        marks: The kind of mark that each kind of event makes. By default, DEFAULT_MARKS.
        map_size: If it fits on the screen, the camera stays on the whole map, until a hit
            falls outside that.
        map_corner: The map's least x and y.
        board: Whether each marked event is a move, which gets a mark of its own.
    """

    def __init__(
        self,
        look: Callable[[], Iterable[Mapping[str, Any]]],
        screen: Size = USUAL_SCREEN,
        marks: Mapping[str, str] | None = None,
        *,
        map_size: Size | None = None,
        map_corner: Place = (0, 0),
        board: bool = False,
    ) -> None:
        self._look = look
        self._mark_kinds = dict(DEFAULT_MARKS if marks is None else marks)
        self._camera = Camera(Screen(*screen))
        self._map_centre = None
        if map_size and map_size[0] <= screen[0] and map_size[1] <= screen[1]:
            self._map_centre = map_corner[0] + map_size[0] / 2, map_corner[1] + map_size[1] / 2
            screen = map_size[0] / 3, map_size[1] / 3  # or every fight would merge into one mark
        self._marker = Marker(Screen(*screen), board=board)
        self._forces = Forces(self._camera.screen)
        self._insets = Insets(self._camera)
        self._hits: deque[Hit] = deque(maxlen=MAX_HITS)
        self._unreviewed = False
        self._review_at: float = 0
        self._survey_at: float = 0
        self._is_sparse = False
        self._inset_at = inf
        self._previous_t = -inf

    def cues(self, t: float, events: Sequence[Event]) -> Cues:
        """Take one frame's events, after the frame was applied.

        Shots and insets are dated up to 1.5 s before `t`, so that a spectator who plays a little
        behind has the picture in place before the hit.
        """
        cues: Cues = {}
        if events and (marks := self._take_events(t, events)):
            cues["marks"] = marks
        if self._map_centre:
            self._previous_t = t
            if self._camera.place is None:
                cues["shots"] = self._camera.jump(self._map_centre, t)
            return cues
        shots = self._review(t) if self._unreviewed and t >= self._review_at else None
        if shots or (t >= self._survey_at and (shots := self._survey(t))):
            cues["shots"] = shots
        if t >= self._inset_at:
            may_wait = t - self._previous_t < SPARSE_FRAMES_MS
            inset, self._inset_at = self._insets.review(self._hits, t, may_wait=may_wait)
            if inset:
                cues["insets"] = [inset]
        self._previous_t = t
        return cues

    def may_look(self, t: float) -> bool:
        """Whether `cues` may call `look` for a frame at `t`. If not, that call can be put off."""
        return (self._is_sparse or t >= self._survey_at) and not self._map_centre

    def weight_of(self, event: Event) -> float:
        """An event without a weight counts 1 if it makes marks, and otherwise nothing."""
        if (weight := event.get("weight")) is not None:
            return float(min(max(weight, 0), MAX_WEIGHT))
        kind, label = event.get("kind"), event.get("label")
        return (type(kind) is str and kind in self._mark_kinds) or _is_label(label)

    def _take_events(self, t: float, events: Sequence[Event]) -> list[Mark]:
        marks: list[Mark] = []
        hits: list[Hit] = []
        # A game that is shown whole, and whose frames come one by one, is played in turns.
        is_turn = self._map_centre is not None and t - self._previous_t >= MOVE_GAP_MS
        for event in events:
            x, y, kind = event.get("x"), event.get("y"), event.get("kind")
            mark_kind = self._mark_kinds.get(kind) if type(kind) is str else None
            mark = None
            if "label" in event and _is_label(event["label"]):
                own_kind = kind if type(kind) is str else "event"
                if mark := self._marker.labelled(t, mark_kind or own_kind, event["label"]):
                    marks.append(mark)
            if x is None or y is None or not (-LIMIT < x < LIMIT and -LIMIT < y < LIMIT):
                continue
            weight = event.get("weight")
            if weight is None or weight > MAX_WEIGHT:
                weight = self.weight_of(event)
            if mark:
                mark["x"], mark["y"] = x, y
            elif mark_kind and self._marker.needs_mark(t, x, y, mark_kind, weight, is_turn=is_turn):
                marks.append({"t": t, "x": x, "y": y, "kind": mark_kind})
            if weight > 0:
                hits.append((t, x, y, weight))
        if hits:
            if (centre := self._map_centre) and any(
                self._camera.screen.apart(centre, hit[1:3]) > OFF_THE_MAP for hit in hits
            ):
                self._map_centre, self._survey_at = None, t + PUT_OFF_MS
            self._hits += hits if len(hits) <= MAX_HITS_A_FRAME else _sample(hits)
            self._unreviewed = True
            if self._inset_at == inf:
                self._inset_at = t
        return marks

    def _review(self, t: float) -> list[Shot]:
        hits = self._hits
        while hits and hits[0][0] < t - MEMORY_MS:
            hits.popleft()
        shots, self._unreviewed = follow_fight(
            self._camera,
            hits,
            t,
            inset=self._insets.place_at(t),
            inset_ready=self._insets.is_ready(t),
            is_deserted=self._is_deserted,
        )
        self._review_at = t + REVIEW_MS_A_HIT * len(hits)
        if shots:  # the camera may have left hits behind
            self._inset_at = t
        return shots

    def _is_deserted(self, place: Place) -> bool:
        """Whether a sparse view has entities, but none within one pan of a place."""
        if not self._is_sparse:
            return False
        entities = [entity for entity in self._look() if entity.get("x") is not None]
        self._is_sparse = len(entities) <= FEW_ENTITIES
        return bool(entities) and not self._camera.screen.shows_any(entities, place, PAN + IN_VIEW)

    def _survey(self, t: float) -> list[Shot]:
        """Between fights, follow the largest force; and at any time, leave empty ground."""
        camera, forces = self._camera, self._forces
        since = t - LEAD_MS - LINGER_ON_EMPTY_MS  # an earlier hit can hold no shot back
        leave_at = self._last_hit_on_screen_t(since) + LINGER_ON_EMPTY_MS
        frame_gap_ms = min(t - self._previous_t, LEAD_MS)
        if t + frame_gap_ms <= leave_at + LEAD_MS:
            self._survey_at = leave_at + LEAD_MS - frame_gap_ms
            return []
        entities = list(self._look())
        self._is_sparse = len(entities) <= FEW_ENTITIES
        self._survey_at = t + max(SURVEY_MS, SURVEY_MS_AN_ENTITY * len(entities))
        is_occupied = partial(camera.screen.shows_any, entities)
        if camera.place and is_occupied(camera.place):
            if self._hits and t < self._hits[-1][0] + LINGER_MS + LEAD_MS:
                return []
            forces.survey(entities)
            place = forces.largest(t, camera.place)
            return camera.drift(place, t, is_occupied) if place else []
        forces.survey(entities)
        fighting = self._hits and t < self._hits[-1][0] + LEAD_MS
        best = forces.nearest(self._hits[-1][1:3]) if fighting else forces.largest(t, None)
        if not best:
            return []
        nearest = (camera.place and forces.nearest(camera.place)) or best
        # A shot dated later than it must be would keep the camera from a hit that is still to come.
        until = min(t, t - LEAD_MS + max(SHOT_GAP_MS, frame_gap_ms))
        self._survey_at = t + max(SHOT_GAP_MS, SURVEY_MS_AN_ENTITY * len(entities))
        return camera.leave_empty_ground(nearest, best, leave_at, t, until)

    def _last_hit_on_screen_t(self, since: float) -> float:
        if place := self._camera.place:
            for t, x, y, _ in reversed(self._hits):
                if t < since:
                    break
                if self._camera.screen.apart(place, (x, y)) <= 1:
                    return t
        return -inf


def _is_label(label: object) -> bool:
    return type(label) is str and label != ""


def _sample(hits: list[Hit]) -> list[Hit]:
    """Replace a crowded frame's hits by a few, each with an equal share of its weight."""
    share = sum(hit[3] for hit in hits) / MAX_HITS_A_FRAME
    sample: list[Hit] = []
    carried = share / 2
    for t, x, y, weight in hits:
        carried += weight
        if carried >= share > 0:
            shares, carried = divmod(carried, share)
            sample.append((t, x, y, shares * share))
    return sample
