"""Chunks: half a second of each view, encoded once for the log, the ring and every socket."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from zlib_ng import zlib_ng

from delay_buffer import lines, wire
from delay_buffer.frames import Line
from delay_buffer.world import Update, World

MAX_MESSAGE_BYTES = 60_000
KEY_EVERY_S = 5
_MAX_PENDING_BYTES = 200_000
_GZIP = 31
_LEVEL = 6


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


class Commentary(Protocol):
    """Adds marks and shots to one view."""

    def cues(self, update: Update) -> Line:
        """The fields to add to this update's line, if any."""

    def key_cues(self) -> Line:
        """The fields to add to a keyframe made now."""


class Packer:
    """Collects each view's updates until the chunk is sealed.

    All that only spectators need is left until then, so that no player's frame waits for it.
    """

    def __init__(self, world: World, commentaries: Mapping[str, Commentary], seq: int = 0) -> None:
        self.world_bytes = 0
        """The size of the largest view, at the last keyframe."""
        self._world = world
        self._commentaries = commentaries
        self._seq = seq
        self._pending: dict[str, list[Update]] = {view: [] for view in world.views}
        self._pending_bytes = 0
        self._start_t: float | None = None
        self._keys: dict[str, bytes] | None = {}  # the first lines are key lines themselves
        self._entry_t = self._entry_at = math.inf

    def add(self, updates: Mapping[str, Update]) -> None:
        for view, update in updates.items():
            self._pending[view].append(update)
        self._pending_bytes += sum(map(len, updates["all"].lines))
        if self._start_t is None:
            self._start_t = self._world.t

    @property
    def overdue(self) -> bool:
        """A host that runs faster than the clock has filled this chunk before its time."""
        span_ms = self._world.t - (self._start_t or 0)
        return self._pending_bytes > _MAX_PENDING_BYTES or span_ms >= KEY_EVERY_S * 1000

    def seal(self, now: float) -> Chunk | None:
        if not self._pending_bytes or self._start_t is None:
            return None
        t, is_entry = self._world.t, self._keys is not None
        parts = {view: self._part(view) for view in self._pending}
        chunk = Chunk(self._seq, now, self._start_t, t, is_entry, parts)
        if is_entry:
            self._entry_t, self._entry_at = chunk.start_t, now
        key_is_due = max(now - self._entry_at, (t - self._entry_t) / 1000) >= KEY_EVERY_S - 0.25
        self._keys = self._pack_keys() if key_is_due else None
        self._seq += 1
        self._start_t = t
        self._pending_bytes = 0
        return chunk

    def _part(self, view: str) -> Part:
        commentary, encoded, marks = self._commentaries[view], [], []
        for update in self._pending[view]:
            if cues := commentary.cues(update):
                encoded += lines.with_fields(update.lines, cues)
                marks += cues.get("marks", ())
            else:
                encoded += update.lines
        self._pending[view].clear()
        key = self._keys.get(view, b"") if self._keys else b""
        return Part(self._world.newest_t[view], _pack(encoded), key, marks or ())

    def _pack_keys(self) -> dict[str, bytes]:
        encoded = {
            view: lines.encode(self._world.keyframe(view) | commentary.key_cues())
            for view, commentary in self._commentaries.items()
        }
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
