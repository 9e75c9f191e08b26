"""The frame check. It reads the world and never changes it, so a refused frame leaves no trace.

Frames are read as leniently as other messages: `7.0` is 7, `{}` and `[]` are both empty, and a
frame's field that is null is left out. Within a patch, null deletes.
"""

import reprlib
from collections.abc import Container, Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import orjson

from delay_buffer import lines
from delay_buffer.entity import Entity, Fields, Id
from delay_buffer.lines import Line
from delay_buffer.steps import Steps, batches, is_full

Known = dict[Id, Entity]
Patch = tuple[Fields, Entity | None, float | None, float | None]
"""A patch's fields, its entity unless that is new, and its `x` and `y` if it is a plain move."""

MAX_ID_LENGTH = 200
MAX_EXACT = 2**53  # JavaScript rounds larger numbers
_FIELDS = itemgetter(0)
_NUMBERS = (int, float)
_NUMBERS_OR_NULL = (int, float, type(None))


class FrameError(ValueError):
    """A frame broke a rule. The text names the field."""


class CheckedFrame(NamedTuple):
    frame: Line
    lines: list[bytes]
    patches: dict[Id, Patch]
    """`set` again, ready to apply. Any patch but a plain move is a copy, to keep or change."""
    not_moves: list[Id]
    """The entities whose patches are more than plain moves."""


def check(frame: Line, known: Known, newest_t: float, max_entities: int) -> Steps[CheckedFrame]:
    """Return the frame in its normal form, or raise FrameError.

    In normal form there is no unknown or empty field, each entity is named at most once in `set`
    and once in `gone`, and an id is spelled as it was when its entity was born.
    """
    clean: Line = {"t": _time(frame.get("t"), newest_t)}
    if (key := frame.get("key")) is True:
        clean["key"] = True
        known = {}
    elif key is not None and key is not False:
        raise FrameError(f"key must be true or false, not {reprlib.repr(key)}")

    patches: dict[Id, Patch] = {}
    not_moves: list[Id] = []
    for batch in _batches_of(frame, "set"):
        _add_patches(batch, known, patches, not_moves)
        if is_full(batch):
            yield
    if patches:
        clean["set"] = [*map(_FIELDS, patches.values())]

    gone: dict[Id, None] = {}
    for batch in _batches_of(frame, "gone"):
        ids = (_spelling(raw, known, patches, "gone") for raw in batch)
        gone |= dict.fromkeys(id_ for id_ in ids if id_ in known or id_ in patches)
        if is_full(batch):
            yield
    if gone:
        clean["gone"] = [*gone]
    at_most = len(known) + len(patches) - len(gone)
    if at_most > max_entities and at_most - len(patches.keys() & known) > max_entities:
        raise FrameError(f"set: a battle may have {max_entities} entities at most")

    for batch in _batches_of(frame, "events"):
        clean.setdefault("events", []).extend(map(_event, batch))
        if is_full(batch):
            yield
    if "state" in frame and (state := _object(frame["state"], "state")):
        clean["state"] = {name: _object(each, f"state.{name:.50}") for name, each in state.items()}
    if (awaiting := frame.get("awaiting")) is not None:
        clean["awaiting"] = _mask(awaiting, "awaiting")
    return CheckedFrame(clean, (yield from _encoded(clean)), patches, not_moves)


def _batches_of(frame: Line, name: str) -> Iterable[Sequence[Any]]:
    value = frame.get(name)
    if type(value) is list:
        return batches(value)
    if value is None or value == {}:
        return ()
    raise FrameError(f"{name} must be a list, not {reprlib.repr(value)}")


def _object(value: Any, where: str) -> Fields | None:
    if value is None or type(value) is dict:
        return value
    if value == []:
        return {}
    raise FrameError(f"{where} must be an object, not {reprlib.repr(value)}")


def _time(t: Any, newest_t: float) -> float:
    if type(t) not in _NUMBERS or not 0 <= t < MAX_EXACT:
        raise FrameError(f"t must be a number of milliseconds from 0 up, not {reprlib.repr(t)}")
    if t < newest_t:
        raise FrameError(f"t went back, from {newest_t} to {t}")
    return float(t) if t % 1 else int(t)


def _mask(value: Any, where: str) -> int:
    if type(value) not in _NUMBERS or value not in (0, 1, 2, 3):
        allowed = "0, 1 (Blue), 2 (Red) or 3"
        raise FrameError(f"{where} must be {allowed}, not {reprlib.repr(value)}")
    return int(value)


def _add_patches(
    batch: Sequence[Any], known: Known, patches: dict[Id, Patch], not_moves: list[Id]
) -> None:
    for patch in batch:
        # The fast path, and the hottest loop in the server: a plain move of a known entity.
        try:
            if len(patch) == 3:
                id_, x, y = patch["id"], patch["x"], patch["y"]
                if (
                    (type(id_) is int or type(id_) is str)
                    and (type(x) is int or type(x) is float)
                    and (type(y) is int or type(y) is float)
                    and id_ not in patches
                ):
                    patches[id_] = patch, known[id_], x, y
                    continue
        except (KeyError, TypeError):
            pass
        id_, patch = _any_patch(patch, known, patches)
        earlier = patches.get(id_)
        if earlier:
            patch = earlier[0] | patch
        if not earlier or earlier[2] is not None:
            not_moves.append(id_)
        patches[id_] = patch, known.get(id_), None, None


def _any_patch(given: Any, known: Known, named: Container[Id]) -> tuple[Id, Fields]:
    if type(given) is not dict:
        raise FrameError(f"set must hold objects, not {reprlib.repr(given)}")
    patch, id_ = given.copy(), given.get("id")
    if not ((type(id_) is int or type(id_) is str) and id_ in known):
        id_ = patch["id"] = _spelling(id_, known, named, "set")
        if "seen" not in patch and id_ not in known and id_ not in named:
            raise FrameError(f"set: entity {id_!r} is new, so it must carry seen")
    if type(seen := patch.get("seen", 0)) is not int or not 0 <= seen <= 3:
        patch["seen"] = _mask(seen, f"set: seen of entity {id_!r}")
    if type(patch.get("x")) not in _NUMBERS_OR_NULL or type(patch.get("y")) not in _NUMBERS_OR_NULL:
        raise FrameError(f"set: x and y of entity {id_!r} must be numbers")
    if "private" in patch and type(patch["private"]) is not dict:
        patch["private"] = _object(patch["private"], f"set: entity {id_!r}: private")
    return id_, patch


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
    seen = _mask(event["seen"], "events: seen")
    return event if seen is event["seen"] else event | {"seen": seen}


def _encoded(frame: Line) -> Steps[list[bytes]]:
    try:
        encoded = yield from lines.encode_in_steps(frame)
    except orjson.JSONEncodeError:  # orjson reads deeper than it writes
        raise FrameError("the frame is nested too deeply: the depth limit is 254") from None
    for line in encoded:
        if len(line) > lines.MAX_VALUE_BYTES and (part := lines.oversized_value(line)):
            [(field, value)] = orjson.loads(part).items()
            raise FrameError(
                f"{field}: one value takes {len(part)} bytes, and the limit is "
                f"{lines.MAX_VALUE_BYTES}: {reprlib.repr(value)[:100]}"
            )
    return encoded
