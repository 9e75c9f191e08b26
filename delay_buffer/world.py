"""A battle's world, and how each frame looks from each view."""

from collections.abc import Iterator
from typing import Any

from delay_buffer.fog import BLUE, PUBLIC, RED, Fog, changes
from delay_buffer.frames import Entity, Id, Line, check


class World:
    """The lines that it returns share objects with it: encode them before the next frame."""

    def __init__(self, *, public: bool = False, max_entities: int = 20_000, t: float = 0) -> None:
        self._fogs = {fog.view: fog for fog in ((BLUE, RED, PUBLIC) if public else (BLUE, RED))}
        self.views = ("all", *self._fogs)
        self.begun = False
        self._max_entities = max_entities
        self._entities: dict[Id, Entity] = {}
        self._state: dict[str, dict[str, Any]] = {}
        self._newest_t = dict.fromkeys(self.views, t)

    @property
    def t(self) -> float:
        return self._newest_t["all"]

    def apply(self, frame: Line) -> dict[str, Line]:
        """Check a frame and apply it; return a line for each view in which something happened.

        The first frame is the whole world by nature, so it comes back as a key line.
        """
        if not self.begun:
            frame = frame | {"key": True}
        frame = check(frame, self._entities, self.t, self._max_entities)
        self.begun = True
        if "key" in frame:
            self._entities, self._state = {}, {}
        told = {fog: _Told() for fog in self._fogs.values()}
        self._set(frame.get("set", ()), told)
        for id_ in frame.get("gone", ()):
            entity = self._entities.pop(id_)
            for fog, news in told.items():
                if fog.sees(entity):
                    news.gone.append(id_)
        state = self._merge_state(frame["state"]) if "state" in frame else None

        views = {"all": frame}
        for fog, news in told.items():
            fields = {
                "key": frame.get("key"),
                "set": news.set,
                "gone": sorted(news.gone, key=str),  # or the order would tell who died
                "events": "events" in frame and fog.events(frame["events"]),
                "state": state and fog.state(state),
            }
            if line := {name: value for name, value in fields.items() if value}:
                views[fog.view] = {"t": frame["t"], **line}
        for view in views:
            self._newest_t[view] = frame["t"]
        return views

    def keyframe(self, view: str) -> Line:
        """The whole of a view, dated by the newest frame that this view had."""
        fog = None if view == "all" else self._fogs[view]
        line = {"t": self._newest_t[view], "key": True, "set": list(self.look(view))}
        state = fog.state(self._state) if fog else self._state
        return line | {"state": state} if state else line

    def look(self, view: str) -> Iterator[Entity]:
        """The entities of a view, as that view has them."""
        if view == "all":
            return iter(self._entities.values())
        fog = self._fogs[view]
        return map(fog.entity, filter(fog.sees, self._entities.values()))

    def _set(self, patches: list[Entity], told: dict[Fog, "_Told"]) -> None:
        audiences = [
            [news.set for fog, news in told.items() if seen & fog.mask == fog.mask]
            for seen in range(4)
        ]
        entities = self._entities
        for patch in patches:
            entity = entities.get(patch["id"])
            if entity is None or "seen" in patch or "private" in patch or None in patch.values():
                self._set_with_care(entity, patch, told)
            elif not patch.items() <= entity.items() or changes(entity, patch):
                # The usual patch holds no secret, so all who see its entity share it as it is.
                entity.update(patch)
                for audience in audiences[entity["seen"]]:
                    audience.append(patch)

    def _set_with_care(self, old: Entity | None, patch: Entity, told: dict[Fog, "_Told"]) -> None:
        new = self._entities[patch["id"]] = _merged(old or {}, patch)
        for fog, news in told.items():
            if old is None or not fog.sees(old):
                if fog.sees(new):
                    news.set.append(fog.entity(new))
            elif not fog.sees(new):
                news.gone.append(new["id"])
            elif shown := fog.patch(old, patch):
                news.set.append(shown)

    def _merge_state(self, state: dict[str, Any]) -> dict[str, Any]:
        """Return the sections that changed."""
        changed = {}
        for section, patch in state.items():
            old = self._state.get(section, {})
            if old if patch is None else changes(old, patch):
                changed[section] = patch
                if new := patch and _merged(old, patch):
                    self._state[section] = new
                else:
                    del self._state[section]
        return changed


class _Told:
    """What one fogged view is told of a frame's entities."""

    __slots__ = ("gone", "set")

    def __init__(self) -> None:
        self.set: list[Entity] = []
        self.gone: list[Id] = []


def _merged(fields: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    merged = fields | patch
    for name, value in patch.items():
        if value is None:
            del merged[name]
    return merged
