"""A WebSocket that never makes its sender wait.

aiohttp does the handshake and the reading. Its `send` and `close` can wait for ever on one slow
reader, so whole frames are written straight to the transport instead.
"""

import asyncio
import contextlib
import math
import socket
import sys
from collections.abc import Callable
from typing import Literal

from aiohttp import WSMsgType, web
from pydantic import BaseModel

from delay_buffer import wire
from tiltyard_web.clock import CLOCK, Clock
from tiltyard_web.heartbeat import PING_MESSAGE, Heartbeat
from tiltyard_web.json_input import parse_message
from tiltyard_web.rate_limit import RateLimit
from tiltyard_web.refusal import Close, Refusal

OPEN_SOCKETS = web.AppKey("open_sockets", set["Socket"])

MAX_BACKLOG_BYTES = 4_000_000
_MAX_BURST_BYTES = 32_000_000
_BURST_S = 10
"""A player's keyframe may be larger than the backlog allows, so that may be exceeded briefly."""
_PONG_BACKLOG_BYTES = 128_000
_PING_EVERY_BYTES = 100_000
_PINGS_PER_S = 200
_CLOSE_TIMEOUT_S = 3
_DATA = (WSMsgType.TEXT, WSMsgType.BINARY)
_MAX_PONG_BYTES = 1_000

# Some builds of Python, such as conda's, lack the names of options that their system has.
_TCP_NOTSENT_LOWAT = {"linux": 25, "darwin": 0x201}.get(sys.platform)
_TCP_USER_TIMEOUT = {"linux": 18}.get(sys.platform)


def _is_pong(raw: bytes) -> bool:
    """An engine may add fields of its own to any message."""
    if len(raw) <= _MAX_PONG_BYTES and b'"pong"' in raw:
        with contextlib.suppress(Refusal):
            return parse_message(raw).get("type") == "pong"
    return False


def text_frame(message: bytes | BaseModel) -> bytes:
    payload = message if isinstance(message, bytes) else message.model_dump_json().encode()
    return wire.framed(wire.TEXT, payload)


async def accept_socket(
    request: web.Request, max_bytes: int, heartbeat_s: float | None = 20
) -> "Socket":
    """The handler must end with `return await socket.finish()`.

    A peer that is silent for twice `heartbeat_s` is cut off. With None, it is never pinged.
    """
    response: web.WebSocketResponse[Literal[False]] = web.WebSocketResponse(
        compress=False,
        autoclose=False,
        decode_text=False,
        autoping=False,
        max_msg_size=max_bytes + 1,
        timeout=_CLOSE_TIMEOUT_S,
    )
    if not response.can_prepare(request):
        raise Refusal("not_a_socket", "This address takes a WebSocket.")
    transport = request.transport
    if transport is None:
        raise ConnectionResetError
    await response.prepare(request)
    return Socket(response, transport, request.app[OPEN_SOCKETS], request.app[CLOCK], heartbeat_s)


def limit_kernel_buffers(transport: asyncio.Transport, stall_timeout_s: float) -> None:
    """By default the kernel holds megabytes for each reader who has stalled or vanished."""
    limit_unsent_bytes(transport)
    _set_option(transport, socket.IPPROTO_TCP, _TCP_USER_TIMEOUT, int(stall_timeout_s * 2000))
    _set_option(transport, socket.SOL_SOCKET, socket.SO_SNDBUF, 49_152)


def limit_unsent_bytes(transport: asyncio.Transport) -> None:
    _set_option(transport, socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, 16_384)


def _set_option(transport: asyncio.Transport, level: int, option: int | None, value: int) -> None:
    if option is not None and not transport.is_closing():
        with contextlib.suppress(OSError):  # the peer may have gone already
            transport.get_extra_info("socket").setsockopt(level, option, value)


class Socket:
    def __init__(
        self,
        response: "web.WebSocketResponse[Literal[False]]",
        transport: asyncio.Transport,
        peers: set["Socket"],
        clock: Clock,
        heartbeat_s: float | None = None,
    ) -> None:
        self.transport = transport
        self.battle: str | None = None
        """The battle that its errors name, if it serves only one."""
        self.closed = False
        self.left_cleanly = False
        self.quiet_ticks = 0
        """For an owner that has one timer for many sockets. Any frame from the peer resets it."""
        self.silent_since: float | None = None
        """When the peer was last heard, by the monotonic clock, if that was 7 s ago or more."""
        self.on_silence: Callable[[bool], None] | None = None
        """Called with True when the peer has gone silent, and with False if it is heard again."""
        self._response = response
        self._clock = clock
        self._close_timer: asyncio.TimerHandle | None = None
        self._heartbeat: Heartbeat | None = None
        if heartbeat_s and not transport.is_closing():
            self._heartbeat = Heartbeat(transport, self, clock, cut_after_s=2 * heartbeat_s)
        self._backed_up_at = math.inf
        self._bytes_since_ping = 0
        self._ping_rate = RateLimit(_PINGS_PER_S, burst=5 * _PINGS_PER_S)
        self._peers = peers
        peers.add(self)

    @property
    def backlog(self) -> int:
        """Bytes that the kernel has not taken yet."""
        return self.transport.get_write_buffer_size()

    def start_heartbeat(self) -> None:
        """Send `ping` now and every 2 s, and cut the peer off after 7 s of silence."""
        if self._heartbeat:
            self._heartbeat.use_messages()

    def answered_since(self, moment: float) -> bool:
        """Whether the peer was heard after this moment of the monotonic clock. If not, ping it.

        A client that did not ask for a heartbeat counts as heard until it has gone silent.
        """
        heartbeat = self._heartbeat
        if heartbeat is None or heartbeat.ping is not PING_MESSAGE:
            return self.silent_since is None
        if heartbeat.heard_at <= moment:
            self.write(PING_MESSAGE)
        return heartbeat.heard_at > moment

    def presume_silent(self) -> None:
        """Ping the peer, and count it as silent until it is heard. It is cut off no sooner."""
        if heartbeat := self._heartbeat:
            self.write(heartbeat.ping)
            self.set_silent(True)

    def set_silent(self, silent: bool) -> None:
        if self._heartbeat and silent == (self.silent_since is None):
            self.silent_since = self._heartbeat.heard_at if silent else None
            if self.on_silence:
                self.on_silence(silent)

    def write(self, *frames: bytes) -> None:
        """Send ready WebSocket frames. A reader who is too far behind is cut off."""
        if self.closed or self.transport.is_closing():
            return
        if (backlog := self.backlog) <= MAX_BACKLOG_BYTES:
            self._backed_up_at = math.inf
        else:
            self._backed_up_at = min(self._backed_up_at, now := self._clock.monotonic())
            if backlog > _MAX_BURST_BYTES or now - self._backed_up_at > _BURST_S:
                self.cut()
                return
        self.transport.writelines(frames)

    def send(self, message: bytes | BaseModel) -> None:
        frame = text_frame(message)
        self.write(frame)
        # On a slow link a timed ping waits behind a large keyframe, so pings also go by volume.
        self._bytes_since_ping += len(frame)
        if self._bytes_since_ping > _PING_EVERY_BYTES and self._heartbeat:
            self._bytes_since_ping = 0
            self.write(self._heartbeat.ping)

    def close(self, code: int = 1000) -> None:
        if not self.closed:
            self.write(wire.framed(wire.CLOSE, code.to_bytes(2)))
            self.closed = True
            self._stop_heartbeat()
            self._close_timer = asyncio.get_running_loop().call_later(_CLOSE_TIMEOUT_S, self.cut)

    def tell(self, refusal: Refusal) -> None:
        """Send an error, and keep the socket open."""
        self.send(refusal.as_message(battle=self.battle) if self.battle else refusal.as_message())

    def refuse(self, refusal: Refusal, code: Close | None = None) -> None:
        """Send an error, and close."""
        self.tell(refusal)
        self.close(code or refusal.close_code)

    def cut(self) -> None:
        """Drop the connection without a closing handshake."""
        self.closed = True
        self._stop_heartbeat()
        self.transport.abort()

    def _stop_heartbeat(self) -> None:
        if self._heartbeat:
            self._heartbeat.stop()
            self._heartbeat = None

    def __aiter__(self) -> "Socket":
        return self

    async def __anext__(self) -> bytes:
        """The next message other than `pong`. Once we have closed, messages are discarded."""
        while not self.transport.is_closing() or not self.closed:
            message = await self._response.receive()
            self.quiet_ticks = 0
            if message.type in _DATA and not _is_pong(message.data):
                if not self.closed:
                    data: bytes = message.data
                    return data
            elif message.type not in (*_DATA, WSMsgType.PING, WSMsgType.PONG):
                self.left_cleanly |= message.type is WSMsgType.CLOSE
                break
            elif not self._ping_rate.take(self._clock.monotonic()):
                self.cut()
            elif (
                message.type is WSMsgType.PING
                and not self.transport.is_closing()
                and self.backlog < _PONG_BACKLOG_BYTES
            ):
                self.write(wire.framed(wire.PONG, bytes(message.data)))
        raise StopAsyncIteration

    async def finish(self) -> web.StreamResponse:
        """Close, free the connection, and return what the handler must return."""
        try:
            self.close()
            async for _ in self:
                pass
        finally:
            self._peers.discard(self)
            if self._close_timer:
                self._close_timer.cancel()
            self._close_timer = self.on_silence = None
            if self.backlog:
                self.cut()
            self.transport.close()
        await self._response.close(drain=False)
        _break_cycles(self._response)
        return self._response


def _break_cycles(response: "web.WebSocketResponse[Literal[False]]") -> None:
    """aiohttp keeps the error that closed a socket, and its traceback refers to the socket.

    That cycle would keep every closed socket in memory until a full garbage collection. One of
    the errors is in a private attribute; if aiohttp renames it, only this saving is lost.
    """
    reader = getattr(response, "_reader", None)
    for error in (response.exception(), reader.exception() if reader else None):
        if error is not None:
            error.__traceback__ = error.__context__ = error.__cause__ = None
