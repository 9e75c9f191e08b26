"""Counts a world's size as JSON from its patches, without ever encoding the whole of it.

Each field adds its own bytes, so the count is the same by whatever frames a world was reached, and
a world that could be played is also accepted as a keyframe.
"""

import orjson

from delay_buffer.entity import Entity, Fields

_PLACE_BYTES = 20
"""An entity's `x` and `y` count this much whatever they are, so that a move needs no counting."""


def entity_bytes(fields: Fields) -> int:
    counted = fields.copy()
    counted.pop("x", None)
    counted.pop("y", None)
    return _PLACE_BYTES + _bytes(counted)


def patch_growth(patch: Fields, entity: Entity | None) -> int:
    if entity is None:
        return entity_bytes(patch)
    growth = 0
    for name, value in patch.items():
        if name not in ("id", "x", "y", "seen"):  # the first and last never change in size
            old = entity.get(name)
            if type(value) is type(old) is int:
                growth += len(f"{value}") - len(f"{old}")
            else:
                growth += _field_bytes(name, value) - _field_bytes(name, old)
    return growth


def state_growth(patches: Fields, state: dict[str, Fields]) -> int:
    growth = 0
    for section, patch in patches.items():
        old = state.get(section, {})
        replaced = old if patch is None else {name: old[name] for name in patch if name in old}
        added = _bytes(patch or {})
        remains = added > 0 or len(replaced) < len(old)
        growth += added - _bytes(replaced) + (remains - bool(old)) * _bytes({section: {}})
    return growth


def _bytes(fields: Fields) -> int:
    if None in fields.values():
        fields = {name: value for name, value in fields.items() if value is not None}
    return len(orjson.dumps(fields)) - 1 if fields else 0


def _field_bytes(name: str, value: object) -> int:
    return 0 if value is None else len(orjson.dumps({name: value})) - 1
