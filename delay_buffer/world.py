"""A battle's world, and how each frame looks from each view."""

from collections.abc import Iterable
from typing import NamedTuple

from delay_buffer import lines
from delay_buffer.entity import Entity, Fields, changes, merge
from delay_buffer.fog import BLUE, PUBLIC, RED, Fog
from delay_buffer.frames import Id, Line, Step, check


class Update(NamedTuple):
    """One frame, as one view has it."""

    t: float
    events: list[Line]
    lines: list[bytes]


class World:
    def __init__(self, *, public: bool = False, max_entities: int = 20_000, t: float = 0) -> None:
        self._eyes = [_Eyes(fog) for fog in ((BLUE, RED, PUBLIC) if public else (BLUE, RED))]
        self._fogs = {eyes.fog.view: eyes.fog for eyes in self._eyes}
        self.views = ("all", *self._fogs)
        self.begun = False
        self._max_entities = max_entities
        self._entities: dict[Id, Entity] = {}
        self._state: dict[str, Fields] = {}
        self.newest_t = dict.fromkeys(self.views, t)
        self._who_sees = [[eyes for eyes in self._eyes if eyes.fog.sees(seen)] for seen in range(4)]
        self._sets_of = [[eyes.set for eyes in seeing] for seeing in self._who_sees]

    @property
    def t(self) -> float:
        return self.newest_t["all"]

    def apply(self, frame: Line) -> dict[str, Update]:
        """Check a frame and apply it; return an update for each view in which something happened.

        The first frame is the whole world by nature, so it comes back as a key line.
        """
        if not self.begun:
            frame = frame | {"key": True}
        frame, encoded, steps = check(frame, self._entities, self.t, self._max_entities)
        self.begun = True
        if "key" in frame:
            self._entities, self._state = {}, {}
        self._set(steps.values())
        for id_ in frame.get("gone", ()):
            for eyes in self._who_sees[self._entities.pop(id_).seen]:
                eyes.gone.append(id_)
        events = frame.get("events", [])
        for event in events:
            for eyes in self._who_sees[event["seen"]]:
                eyes.events.append(eyes.fog.event(event))
        state = self._merge_state(frame["state"]) if "state" in frame else {}

        t = self.newest_t["all"] = frame["t"]
        updates = {"all": Update(t, events, encoded)}
        for eyes in self._eyes:
            if update := eyes.report(t, "key" in frame, state):
                updates[eyes.fog.view] = update
                self.newest_t[eyes.fog.view] = t
        return updates

    def keyframe(self, view: str) -> Line:
        """The whole of a view, dated by the newest frame that this view had.

        It shares objects with the world: encode it before the next frame.
        """
        entities, state = self._in_sight(view), self._state
        if fog := self._fogs.get(view):
            shown = [fog.show(entity.fields, entity.private) for entity in entities]
            state = fog.state(state)
        else:
            shown = [entity.whole() for entity in entities]
        line = {"t": self.newest_t[view], "key": True, "set": shown}
        return line | {"state": state} if state else line

    def look(self, view: str) -> list[Fields]:
        """The entities of a view, less `seen` and `private`. Only read them."""
        return [entity.fields for entity in self._in_sight(view)]

    def _in_sight(self, view: str) -> Iterable[Entity]:
        if fog := self._fogs.get(view):
            return [entity for entity in self._entities.values() if fog.sees(entity.seen)]
        return self._entities.values()

    def _set(self, steps: Iterable[Step]) -> None:
        """In the host's order: a patch out of its place would tell that it had held a secret."""
        entities, sets_of = self._entities, self._sets_of
        for patch, entity, x, y in steps:
            if entity is None:
                entity = entities[patch["id"]] = Entity(patch)
                for eyes in self._who_sees[entity.seen]:
                    eyes.set.append(eyes.fog.show(patch, entity.private))
            elif x is None:
                self._change(entity, patch)
            elif x != entity.x or y != entity.y:
                entity.x = x
                entity.y = y
                # A plain move holds no secret, so all who see the entity share the patch as it is.
                for shown in sets_of[entity.seen]:
                    shown.append(patch)

    def _change(self, entity: Entity, patch: Fields) -> None:
        saw, private = self._who_sees[entity.seen], entity.private
        changed = entity.change(patch)
        see = self._who_sees[entity.seen]
        for eyes in see:
            if eyes not in saw:
                eyes.set.append(eyes.fog.show(entity.fields, entity.private))
            elif private is not entity.private and (
                own := eyes.fog.private_patch(private, entity.private)
            ):
                eyes.set.append(patch | own)
            elif changed:
                eyes.set.append(patch)
        for eyes in saw:
            if eyes not in see:
                eyes.gone.append(patch["id"])

    def _merge_state(self, state: Fields) -> Fields:
        """Return the sections that changed."""
        changed = {}
        for section, patch in state.items():
            old = self._state.get(section, {})
            if old if patch is None else changes(old, patch):
                changed[section] = patch
                if new := patch and merge(old, patch):
                    self._state[section] = new
                else:
                    del self._state[section]
        return changed


class _Eyes:
    """Collects what one fogged view is told of a frame."""

    __slots__ = ("events", "fog", "gone", "set")

    def __init__(self, fog: Fog) -> None:
        self.fog = fog
        self.set: list[Fields] = []
        self.gone: list[Id] = []
        self.events: list[Line] = []

    def report(self, t: float, is_key: bool, state: Fields) -> Update | None:
        line: Line = {"t": t, "key": True} if is_key else {"t": t}
        if self.set:
            line["set"] = self.set.copy()
            self.set.clear()
        if self.gone:
            line["gone"], self.gone = sorted(self.gone, key=str), []  # or the order tells who died
        if self.events:
            line["events"], self.events = self.events, []
        if state and (shown := self.fog.state(state)):
            line["state"] = shown
        return Update(t, line.get("events", []), lines.encode(line)) if len(line) > 1 else None
