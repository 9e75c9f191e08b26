"""What one pair of eyes may be told. Everything that a fogged view gets is made here."""

from dataclasses import dataclass
from typing import Any

import orjson

from delay_buffer.frames import Entity, Line


@dataclass(frozen=True, slots=True, eq=False)
class Fog:
    view: str
    mask: int
    """It sees what has all of these bits in `seen`."""
    side: str | None
    """Whose private fields and state it gets."""

    def sees(self, thing: Entity) -> bool:
        seen: int = thing["seen"]
        return seen & self.mask == self.mask

    def entity(self, entity: Entity) -> Entity:
        """A whole entity, or a patch, less `seen` and what is private to others."""
        shown = entity.copy()
        shown.pop("seen", None)
        if own := self._own(shown.pop("private", None)):
            shown["private"] = own
        return shown

    def patch(self, entity: Entity, patch: Entity) -> Entity | None:
        """A patch to an entity that stays in sight; None if it changes nothing visible."""
        shown = self.entity(patch)
        shown.pop("private", None)
        if "private" in patch:
            own = self._own(patch["private"])
            if not _same(own, self._own(entity.get("private"))):
                shown["private"] = own
        return shown if changes(entity, shown) else None

    def events(self, events: list[Line]) -> list[Line]:
        return [self.entity(event) for event in events if self.sees(event)]

    def state(self, state: dict[str, Any]) -> dict[str, Any]:
        return {name: state[name] for name in ("public", self.side) if name and name in state}

    def _own(self, private: Any) -> dict[str, Any] | None:
        if self.side and isinstance(private, dict) and private.get(self.side) is not None:
            return {self.side: private[self.side]}
        return None


BLUE = Fog("blue", 1, "blue")
RED = Fog("red", 2, "red")
PUBLIC = Fog("public", 3, None)


def changes(fields: dict[str, Any], patch: dict[str, Any]) -> bool:
    return not all(_same(fields.get(name), value) for name, value in patch.items())


def _same(one: Any, other: Any) -> bool:
    # Python has 1 == True, at any depth; JSON does not.
    return one is other or (one == other and orjson.dumps(one) == orjson.dumps(other))
