"""A battle's world, and how each frame looks from each view."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from delay_buffer import lines
from delay_buffer.fog import BLUE, PUBLIC, RED, Fog, changes
from delay_buffer.frames import Entity, Id, Line, check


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
        self._state: dict[str, dict[str, Any]] = {}
        self.newest_t = dict.fromkeys(self.views, t)
        self._who_sees = [
            [eyes for eyes in self._eyes if eyes.fog.sees({"seen": seen})] for seen in range(4)
        ]

    @property
    def t(self) -> float:
        return self.newest_t["all"]

    def apply(self, frame: Line) -> dict[str, Update]:
        """Check a frame and apply it; return an update for each view in which something happened.

        The first frame is the whole world by nature, so it comes back as a key line.
        """
        if not self.begun:
            frame = frame | {"key": True}
        frame, encoded, unusual = check(frame, self._entities, self.t, self._max_entities)
        self.begun = True
        if "key" in frame:
            self._entities, self._state = {}, {}
        self._set(frame.get("set", ()), unusual)
        for id_ in frame.get("gone", ()):
            for eyes in self._who_sees[self._entities.pop(id_)["seen"]]:
                eyes.gone.append(id_)
        events = frame.get("events", [])
        for event in events:
            for eyes in self._who_sees[event["seen"]]:
                eyes.events.append(eyes.fog.strip(event))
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
        line = {"t": self.newest_t[view], "key": True, "set": list(self.look(view))}
        state = self._state if view == "all" else self._fogs[view].state(self._state)
        return line | {"state": state} if state else line

    def look(self, view: str) -> Iterator[Entity]:
        """The entities of a view, as that view has them."""
        if view == "all":
            return iter(self._entities.values())
        fog = self._fogs[view]
        return map(fog.strip, filter(fog.sees, self._entities.values()))

    def _set(self, patches: list[Entity], unusual: set[Id]) -> None:
        entities = self._entities
        told = [[eyes.set for eyes in seeing] for seeing in self._who_sees]
        for patch in patches:
            id_ = patch["id"]
            if id_ in unusual:
                self._set_unusual(entities.get(id_), patch)
                continue
            entity = entities[id_]
            x = patch["x"]
            y = patch["y"]
            if x != entity.get("x") or y != entity.get("y"):
                entity["x"] = x
                entity["y"] = y
                # A plain move holds no secret, so all who see the entity share the patch as it is.
                for shown in told[entity["seen"]]:
                    shown.append(patch)

    def _set_unusual(self, old: Entity | None, patch: Entity) -> None:
        if old is None:
            # The check's own copy, which nothing else keeps.
            new = _merge({}, patch) if None in patch.values() else patch
            self._entities[new["id"]] = new
            for eyes in self._who_sees[new["seen"]]:
                eyes.set.append(eyes.fog.strip(new))
            return
        saw = self._who_sees[old["seen"]]
        if "seen" not in patch and "private" not in patch:
            if changes(old, patch):
                _merge(old, patch)
                for eyes in saw:
                    eyes.set.append(patch)
            return
        new = self._entities[patch["id"]] = _merge(old.copy(), patch)
        see = self._who_sees[new["seen"]]
        for eyes in see:
            if eyes not in saw:
                eyes.set.append(eyes.fog.strip(new))
            elif shown := eyes.fog.patch(old, patch):
                eyes.set.append(shown)
        for eyes in saw:
            if eyes not in see:
                eyes.gone.append(new["id"])

    def _merge_state(self, state: dict[str, Any]) -> dict[str, Any]:
        """Return the sections that changed."""
        changed = {}
        for section, patch in state.items():
            old = self._state.get(section, {})
            if old if patch is None else changes(old, patch):
                changed[section] = patch
                if new := patch and _merge(old, patch):
                    self._state[section] = new
                else:
                    del self._state[section]
        return changed


class _Eyes:
    """Collects what one fogged view is told of a frame."""

    __slots__ = ("events", "fog", "gone", "set")

    def __init__(self, fog: Fog) -> None:
        self.fog = fog
        self.set: list[Entity] = []
        self.gone: list[Id] = []
        self.events: list[Line] = []

    def report(self, t: float, is_key: bool, state: dict[str, Any]) -> Update | None:
        line: Line = {"t": t, "key": True} if is_key else {"t": t}
        if self.set:
            line["set"], self.set = self.set, []
        if self.gone:
            line["gone"], self.gone = sorted(self.gone, key=str), []  # or the order tells who died
        if self.events:
            line["events"], self.events = self.events, []
        if state and (shown := self.fog.state(state)):
            line["state"] = shown
        return Update(t, line.get("events", []), lines.encode(line)) if len(line) > 1 else None


def _merge(fields: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    fields |= patch
    for name, value in patch.items():
        if value is None:
            del fields[name]
    return fields
