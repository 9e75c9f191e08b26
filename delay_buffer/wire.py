"""WebSocket frames as a server sends them: unmasked, so one copy serves every socket."""

import struct
from collections.abc import Iterator

TEXT, BINARY, CLOSE, PING, PONG = 0x81, 0x82, 0x88, 0x89, 0x8A


def framed(kind: int, payload: bytes) -> bytes:
    size = len(payload)
    if size < 126:
        return struct.pack("!BB", kind, size) + payload
    if size < 65_536:
        return struct.pack("!BBH", kind, 126, size) + payload
    return struct.pack("!BBQ", kind, 127, size) + payload


def payloads(wire: bytes) -> Iterator[bytes]:
    """Undo `framed`, for a run of frames."""
    offset = 0
    while offset < len(wire):
        size, start = wire[offset + 1], offset + 2
        if size >= 126:
            width = 2 if size == 126 else 8
            size, start = int.from_bytes(wire[start : start + width]), start + width
        offset = start + size
        yield wire[start:offset]
