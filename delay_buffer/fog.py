"""What one pair of eyes may be told. Everything that a fogged view gets is made here."""

from dataclasses import dataclass
from typing import Any

import orjson

from delay_buffer.frames import Entity


@dataclass(frozen=True, slots=True)
class Fog:
    view: str
    mask: int
    """It sees what has all of these bits in `seen`."""
    side: str | None
    """Whose private fields and state it gets."""

    def sees(self, thing: Entity) -> bool:
        seen: int = thing["seen"]
        return seen & self.mask == self.mask

    def strip(self, thing: Entity) -> Entity:
        """An entity or an event, less `seen` and what is private to others."""
        shown = thing.copy()
        del shown["seen"]
        if "private" in shown and (own := self._own(shown.pop("private"))):
            shown["private"] = own
        return shown

    def patch(self, entity: Entity, patch: Entity) -> Entity | None:
        """A patch to an entity that stays in sight; None if it changes nothing visible."""
        shown = patch.copy()
        shown.pop("seen", None)
        if "private" in shown:
            own = self._own(shown.pop("private"))
            if not _same(own, self._own(entity.get("private"))):
                shown["private"] = own
        return shown if changes(entity, shown) else None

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
    for name, value in patch.items():
        if fields.get(name) != value:
            return True
    return not _same([fields.get(name) for name in patch], list(patch.values()))


def _same(one: Any, other: Any) -> bool:
    # Python has 1 == True, at any depth; JSON does not.
    return one is other or (one == other and orjson.dumps(one) == orjson.dumps(other))
