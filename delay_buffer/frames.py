"""The frame check. It reads the world and never changes it, so a refused frame leaves no trace."""

import reprlib
from collections.abc import Container
from operator import itemgetter
from typing import Any, NamedTuple

import orjson

from delay_buffer import lines
from delay_buffer.entity import Entity, Fields

Id = int | str
Line = dict[str, Any]
Known = dict[Id, Entity]
Step = tuple[Fields, Entity | None, float | None, float | None]
"""A patch, its entity unless that is new, and its `x` and `y` if it holds nothing else."""

MAX_ID_LENGTH = 200
MAX_EXACT = 2**53  # JavaScript rounds larger numbers
_SWEEP_PER_PATCH = 8  # entities; in a stiller world the sweep costs more than it saves
_NUMBERS = (int, float)
_NUMBERS_OR_NULL = (int, float, type(None))
_OBJECTS_OR_NULL = (dict, type(None))


class FrameError(ValueError):
    """A frame broke a rule. The text names the field."""


class Checked(NamedTuple):
    frame: Line
    lines: list[bytes]
    steps: dict[Id, Step]
    """`set` again, ready to apply. Any patch but a plain move is a copy, to keep or change."""


def check(frame: Line, known: Known, newest_t: float, max_entities: int) -> Checked:
    """Return the frame in its normal form, or raise FrameError.

    In normal form there is no unknown or empty field, each entity is named at most once in `set`
    and once in `gone`, and an id is spelled as it was when its entity was born.
    """
    clean: Line = {"t": _time(frame.get("t"), newest_t)}
    if _field(frame, "key", bool, "true or false"):
        clean["key"] = True
        known = {}
    steps: dict[Id, Step] = {}
    if patches := _field(frame, "set", list, "a list"):
        steps = (None if known else _births(patches)) or _steps(patches, known)
        clean["set"] = [*map(itemgetter(0), steps.values())]
    if (ids := _field(frame, "gone", list, "a list")) and (gone := _gone(ids, known, steps)):
        clean["gone"] = gone
    most = len(known) + len(steps) - len(clean.get("gone", ()))
    if most > max_entities and most - len(steps.keys() & known) > max_entities:
        raise FrameError(f"set: a battle may have {max_entities} entities at most")
    if events := _field(frame, "events", list, "a list"):
        clean["events"] = [_event(event) for event in events]
    if state := _field(frame, "state", dict, "an object"):
        for section in state:
            _field(state, section, dict, "an object", "state.")
        clean["state"] = state
    if (awaiting := frame.get("awaiting")) is not None:
        clean["awaiting"] = _mask(awaiting, "awaiting")
    return Checked(clean, _encoded(clean), steps)


def _field(holder: Line, name: str, kind: type, described: str, within: str = "") -> Any:
    value = holder.get(name)
    if value is not None and type(value) is not kind:
        raise FrameError(f"{within}{name[:50]} must be {described}, not {reprlib.repr(value)}")
    return value


def _time(t: Any, newest_t: float) -> Any:
    if type(t) not in _NUMBERS or not 0 <= t < MAX_EXACT:
        raise FrameError(f"t must be a number of milliseconds from 0 up, not {reprlib.repr(t)}")
    if t < newest_t:
        raise FrameError(f"t went back, from {newest_t} to {t}")
    return t


def _mask(value: Any, where: str) -> int:
    """Godot and Lua write every number as a float."""
    if type(value) not in _NUMBERS or value not in (0, 1, 2, 3):
        allowed = "0, 1 (Blue), 2 (Red) or 3"
        raise FrameError(f"{where} must be {allowed}, not {reprlib.repr(value)}")
    return int(value)


def _births(patches: list[Any]) -> dict[Id, Step] | None:
    """A whole world in one quick pass. None unless it is in normal form already."""
    steps: dict[Id, Step] = {}
    try:
        numbered = type(patches[0]["id"]) is int  # ids of one type cannot be two spellings of one
        for patch in patches:
            id_, seen = patch["id"], patch["seen"]
            if not (
                (
                    type(id_) is int and 0 <= id_ < MAX_EXACT
                    if numbered
                    else type(id_) is str and len(id_) <= MAX_ID_LENGTH
                )
                and type(seen) is int
                and 0 <= seen <= 3
                and type(patch.get("x")) in _NUMBERS_OR_NULL
                and type(patch.get("y")) in _NUMBERS_OR_NULL
                and type(patch.get("private")) in _OBJECTS_OR_NULL
            ):
                return None
            steps[id_] = patch.copy(), None, None, None
    except (KeyError, TypeError):
        return None
    return steps if len(steps) == len(patches) else None


def _steps(patches: list[Any], known: Known) -> dict[Id, Step]:
    if len(known) <= _SWEEP_PER_PATCH * len(patches):
        # Between its frames a battle falls out of the CPU's cache. A copy, though thrown away,
        # brings the entities back in one sweep, where the loop would wait for each in turn.
        known.copy()
    steps: dict[Id, Step] = {}
    for patch in patches:
        # The hottest loop in the server. A plain move of a known entity is let through at once.
        try:
            if len(patch) == 3:
                id_, x, y = patch["id"], patch["x"], patch["y"]
                if (
                    (type(id_) is int or type(id_) is str)
                    and (type(x) is int or type(x) is float)
                    and (type(y) is int or type(y) is float)
                    and id_ not in steps
                ):
                    steps[id_] = patch, known[id_], x, y
                    continue
        except (KeyError, TypeError):
            pass
        id_, patch = _patch(patch, known, steps)
        if id_ in steps:
            patch = steps[id_][0] | patch
        steps[id_] = patch, known.get(id_), None, None
    return steps


def _patch(given: Any, known: Known, named: Container[Id]) -> tuple[Id, Fields]:
    if type(given) is not dict:
        raise FrameError(f"set must hold objects, not {reprlib.repr(given)}")
    patch, id_ = given.copy(), given.get("id")
    if not ((type(id_) is int or type(id_) is str) and id_ in known):
        id_ = patch["id"] = _spelling(id_, known, named, "set")
        if "seen" not in patch and id_ not in known and id_ not in named:
            raise FrameError(f"set: entity {id_!r} is new, so it must carry seen")
    if "seen" in patch and not (type(seen := patch["seen"]) is int and 0 <= seen <= 3):
        patch["seen"] = _mask(seen, f"set: seen of entity {id_!r}")
    if type(patch.get("x")) not in _NUMBERS_OR_NULL or type(patch.get("y")) not in _NUMBERS_OR_NULL:
        raise FrameError(f"set: x and y of entity {id_!r} must be numbers")
    if type(patch.get("private")) not in _OBJECTS_OR_NULL:
        raise FrameError(f"set: entity {id_!r}: private must be an object with blue or red")
    return id_, patch


def _gone(ids: list[Any], known: Known, named: Container[Id]) -> list[Id]:
    spelled = dict.fromkeys(_spelling(id_, known, named, "gone") for id_ in ids)
    return [id_ for id_ in spelled if id_ in known or id_ in named]


def _spelling(raw: Any, known: Known, named: Container[Id], where: str) -> Id:
    """`7`, `7.0` and `"7"` are one entity; clients are only ever told one of them."""
    if type(raw) is float and raw.is_integer() and abs(raw) < MAX_EXACT:
        raw = int(raw)
    other: Id
    if type(raw) is int:
        other = f"{raw}"
        if abs(raw) >= MAX_EXACT:
            return other
    elif type(raw) is str and len(raw) <= MAX_ID_LENGTH:
        other = int(raw) if raw.removeprefix("-").isdecimal() and str(int(raw)) == raw else raw
    else:
        raise FrameError(
            f"{where}: an id must be a whole number of 64 bits or a string of up to "
            f"{MAX_ID_LENGTH} characters, not {reprlib.repr(raw)}"
        )
    return other if other in known or other in named else raw


def _event(event: Any) -> Line:
    if type(event) is not dict:
        raise FrameError(f"events must hold objects, not {reprlib.repr(event)}")
    if "seen" not in event:
        raise FrameError(f"events: every event must carry seen: {reprlib.repr(event)}")
    for name in ("x", "y", "weight"):
        if type(event.get(name)) not in _NUMBERS_OR_NULL:
            raise FrameError(f"events: {name} must be a number, not {reprlib.repr(event[name])}")
    if type(seen := event["seen"]) is int and 0 <= seen <= 3:
        return event
    return event | {"seen": _mask(seen, "events: seen")}


def _encoded(frame: Line) -> list[bytes]:
    try:
        encoded = lines.encode(frame)
    except orjson.JSONEncodeError:  # orjson reads deeper than it writes
        raise FrameError("the frame is nested too deeply: the depth limit is 254") from None
    if len(encoded) > 1 or len(encoded[0]) > lines.MAX_PIECE_BYTES:
        for field, piece, size in lines.pieces(frame):
            if size > lines.MAX_PIECE_BYTES:
                raise FrameError(
                    f"{field}: one value takes {size} bytes, and the limit is "
                    f"{lines.MAX_PIECE_BYTES}: {reprlib.repr(piece)[:100]}"
                )
    return encoded
