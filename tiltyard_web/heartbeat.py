"""Pings a socket's peer, and notices when it has gone silent."""

import asyncio
import math
from typing import Protocol

from delay_buffer import wire
from tiltyard_web.clock import Clock
from tiltyard_web.protocol_wrapper import ProtocolWrapper

TICK_S = 1.0
PING_MESSAGE = wire.framed(wire.TEXT, b'{"type":"ping"}')
"""For a client that asked for a heartbeat: a browser cannot see protocol pings."""
PING_FRAME = wire.framed(wire.PING, b"")
"""For any other client. Its WebSocket library answers."""

_PING_EVERY_TICKS = 2
_SILENT_AFTER_TICKS = 7


class Peer(Protocol):
    silent_since: float | None

    def write(self, *frames: bytes) -> None: ...

    def cut(self) -> None: ...

    def set_silent(self, silent: bool) -> None: ...


class Heartbeat(ProtocolWrapper):
    """Any byte is a sign of life, so a large message on a slow link is not taken for silence.

    Silence is counted in ticks of a timer, not by the clock. A server that was stopped or stalled
    gets one late tick, and so does not blame its peers for the time in which it could not read.
    """

    def __init__(
        self, transport: asyncio.Transport, peer: Peer, clock: Clock, cut_after_s: float
    ) -> None:
        super().__init__(transport)
        self._clock = clock
        transport.set_protocol(self)
        self.heard_at = self._clock.monotonic()
        self._peer = peer
        self.ping = PING_FRAME
        self._cut_after_ticks = math.ceil(cut_after_s / TICK_S) + 1
        self._ticks = self._silent_ticks = 0
        self._timer = asyncio.get_running_loop().call_later(TICK_S, self._tick)

    def use_messages(self) -> None:
        """The client has promised to answer `ping`, so it is cut off as soon as it is silent."""
        self.ping, self._cut_after_ticks = PING_MESSAGE, _SILENT_AFTER_TICKS
        self._ticks = self._silent_ticks = 0
        self._peer.write(PING_MESSAGE)

    def stop(self) -> None:
        self._timer.cancel()

    def data_received(self, data: bytes) -> None:
        self.heard_at = self._clock.monotonic()
        self._silent_ticks = 0
        if self._peer.silent_since is not None:
            self._peer.set_silent(False)
        self.wrapped.data_received(data)

    def _tick(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(TICK_S, self._tick)
        self._ticks += 1
        if self.transport.is_reading():  # or the silence is of our own making
            self._silent_ticks += 1
        if self._silent_ticks >= _SILENT_AFTER_TICKS:
            self._peer.set_silent(True)
        if self._silent_ticks >= self._cut_after_ticks:
            self._peer.cut()
        elif self._ticks % _PING_EVERY_TICKS == 0 and (
            self.ping is PING_MESSAGE or self._silent_ticks > 1
        ):
            self._peer.write(self.ping)
