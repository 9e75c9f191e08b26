"""Reads a steady stream of frames in batches, where no player is waiting for them.

A frame that is read alone finds the code and its battle's world gone from the processor's caches,
and costs twice as much. Its chunk is not cut before the beat in any case.
"""

import re
from collections.abc import Callable

_STEADY_FRAMES = 4
_MAX_WAITING_BYTES = 64_000
_FRAME = re.compile(rb'\{\s*"type":\s*"frame"')


class Batches:
    """Messages are read in order. Only frames wait, and only until any other message or a beat."""

    def __init__(self, read: Callable[[bytes], None]) -> None:
        self._read = read
        self._waiting: list[bytes] = []
        self._waiting_bytes = 0
        self._since_beat = 0
        self._steady = False

    def add(self, raw: bytes, *, may_wait: bool) -> None:
        self._waiting.append(raw)
        self._waiting_bytes += len(raw)
        self._since_beat += 1
        if not (may_wait and self._steady and _FRAME.match(raw)):
            self._steady = False
            self._read_all()
        elif self._waiting_bytes > _MAX_WAITING_BYTES:
            self._read_all()

    def beat(self) -> None:
        self._steady, self._since_beat = self._since_beat >= _STEADY_FRAMES, 0
        self._read_all()

    def close(self) -> None:
        self._read_all()
        del self._read  # it is the connection's method, and would keep both in a cycle

    def _read_all(self) -> None:
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        for raw in waiting:
            self._read(raw)
