"""Chunks: half a second of each view, encoded once for the log, the ring and every socket."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from zlib_ng import zlib_ng

from delay_buffer import lines, wire
from delay_buffer.frames import Line

MAX_MESSAGE_BYTES = 60_000
KEY_EVERY_S = 5
_MAX_PENDING_BYTES = 400_000
_GZIP = 31
_LEVEL = 5


@dataclass(frozen=True, slots=True)
class Part:
    """One view's share of a chunk, as WebSocket frames that are ready to write."""

    t: float
    """Of this view's newest line so far."""
    wire: bytes
    """Empty if nothing happened in this view."""
    key: bytes = b""
    """The view as it was just before, for someone who enters here."""
    marks: Sequence[Line] = ()


@dataclass(frozen=True, slots=True)
class Chunk:
    seq: int
    at: float
    """When it was sealed: never before its last frame arrived."""
    start_t: float
    t: float
    entry: bool
    """A spectator can begin here: each part has its `key`, or opens with a key line."""
    parts: dict[str, Part]

    @property
    def size(self) -> int:
        return sum(len(part.wire) + len(part.key) + 200 for part in self.parts.values())

    def only(self, view: str) -> "Chunk":
        return replace(self, parts={view: self.parts[view]})


class Packer:
    """Collects each view's lines until the chunk is sealed."""

    def __init__(self, views: Sequence[str], keyframe: Callable[[str], Line], seq: int = 0) -> None:
        self.world_bytes = 0
        """The size of the largest view, at the last keyframe."""
        self._keyframe = keyframe
        self._seq = seq
        self._lines: dict[str, list[bytes]] = {view: [] for view in views}
        self._marks: dict[str, list[Line]] = {}
        self._newest_t: dict[str, float] = dict.fromkeys(views, 0)
        self._pending_bytes = 0
        self._start_t: float | None = None
        self._keys: dict[str, bytes] | None = {}  # the first lines are key lines themselves
        self._entry_t = self._entry_at = math.inf

    def add(self, view: str, line: Line, encoded: list[bytes]) -> None:
        self._lines[view] += encoded
        self._pending_bytes += sum(map(len, encoded))
        self._newest_t[view] = line["t"]
        if self._start_t is None:
            self._start_t = line["t"]
        if "marks" in line:
            self._marks.setdefault(view, []).extend(line["marks"])

    @property
    def overdue(self) -> bool:
        """A host that runs faster than the clock has filled this chunk before its time."""
        span_ms = self._newest_t["all"] - (self._start_t or 0)
        return self._pending_bytes > _MAX_PENDING_BYTES or span_ms >= KEY_EVERY_S * 1000

    def seal(self, now: float) -> Chunk | None:
        if not self._pending_bytes or self._start_t is None:
            return None
        keys, t = self._keys, self._newest_t["all"]
        parts = {
            view: Part(
                self._newest_t[view],
                _pack(pending),
                keys.get(view, b"") if keys else b"",
                self._marks.pop(view, ()),
            )
            for view, pending in self._lines.items()
        }
        chunk = Chunk(self._seq, now, self._start_t, t, keys is not None, parts)
        if chunk.entry:
            self._entry_t, self._entry_at = chunk.start_t, now
        key_is_due = max(now - self._entry_at, (t - self._entry_t) / 1000) >= KEY_EVERY_S - 0.25
        self._keys = self._pack_keys() if key_is_due else None
        self._seq += 1
        self._start_t = t
        self._pending_bytes = 0
        for pending in self._lines.values():
            pending.clear()
        return chunk

    def _pack_keys(self) -> dict[str, bytes]:
        encoded = {view: lines.encode(self._keyframe(view)) for view in self._lines}
        self.world_bytes = sum(map(len, encoded["all"]))
        return {view: _pack(key) for view, key in encoded.items()}


def _pack(encoded: list[bytes]) -> bytes:
    return b"".join(wire.framed(wire.BINARY, member) for member in _members(encoded))


def _members(encoded: list[bytes]) -> Iterator[bytes]:
    """Gzip members that each fit a message. A single line always does."""
    if not encoded:
        return
    member = zlib_ng.compress(b"\n".join([*encoded, b""]), _LEVEL, _GZIP)
    if len(member) <= MAX_MESSAGE_BYTES or len(encoded) == 1:
        yield member
        return
    step = math.ceil(len(encoded) / (len(member) // MAX_MESSAGE_BYTES + 1))
    for start in range(0, len(encoded), step):
        yield from _members(encoded[start : start + step])


def unpack(packed: bytes) -> bytes:
    """The JSON lines in a part's `wire` or `key`."""
    return b"".join(zlib_ng.decompress(member, _GZIP) for member in wire.payloads(packed))
