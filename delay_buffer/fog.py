"""What one pair of eyes may be told. No secret reaches a fogged view but through here."""

from dataclasses import dataclass
from typing import Any

from delay_buffer.entity import Fields, same


@dataclass(frozen=True, slots=True)
class Fog:
    view: str
    mask: int
    """It sees what has all of these bits in `seen`."""
    side: str | None
    """Whose private fields and state it gets."""

    def sees(self, seen: int) -> bool:
        return seen & self.mask == self.mask

    def show(self, fields: Fields, private: Any) -> Fields:
        """Common fields, with this side's part of `private`. If it has none, the very same dict."""
        if type(private) is dict and (own := private.get(self.side)) is not None:
            fields = fields.copy()
            fields["private"] = {self.side: own}
        return fields

    def event(self, event: Fields) -> Fields:
        fields = event.copy()
        del fields["seen"]
        return self.show(fields, fields.pop("private", None))

    def private_patch(self, before: Fields | None, after: Fields | None) -> Fields:
        """Empty unless this side's own part has changed."""
        own = self.show({}, after)
        return {} if same(own, self.show({}, before)) else own or {"private": None}

    def state(self, state: Fields) -> Fields:
        return {name: state[name] for name in ("public", self.side) if name and name in state}


BLUE = Fog("blue", 1, "blue")
RED = Fog("red", 2, "red")
PUBLIC = Fog("public", 3, None)
