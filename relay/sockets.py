"""A WebSocket that never makes its sender wait.

aiohttp does the handshake and the reading. Its `send` and `close` can wait for ever on one slow
reader, so whole frames are written straight to the transport instead.
"""

import asyncio
import contextlib
import socket
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import orjson
from aiohttp import WSMsgType, web
from pydantic import BaseModel

from delay_buffer import wire
from relay.refusal import Close, Refusal

OPEN_SOCKETS = web.AppKey("open_sockets", set["Socket"])

MAX_BACKLOG_BYTES = 4_000_000
PING = wire.framed(wire.PING, b"")
_PONG_BACKLOG_BYTES = 128_000
_CLOSE_TIMEOUT_S = 3
_DATA = (WSMsgType.TEXT, WSMsgType.BINARY)


def text_frame(message: bytes | BaseModel) -> bytes:
    payload = message if isinstance(message, bytes) else message.model_dump_json().encode()
    return wire.framed(wire.TEXT, payload)


def parse_message(raw: bytes) -> dict[str, Any]:
    try:
        message = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        raise Refusal("bad_json", f"The message is not JSON: {error}") from None
    if not isinstance(message, dict):
        raise Refusal("bad_message", "A message must be a JSON object with a type.")
    return message


async def accept_socket(
    request: web.Request, max_bytes: int, heartbeat_s: float | None = 20
) -> "Socket":
    """Its handler must end with `return await socket.finish()`."""
    response: web.WebSocketResponse[Literal[False]] = web.WebSocketResponse(
        compress=False,
        autoclose=False,
        decode_text=False,
        autoping=False,
        max_msg_size=max_bytes + 1,
        timeout=_CLOSE_TIMEOUT_S,
    )
    if not response.can_prepare(request):
        raise Refusal("not_a_socket", "This address takes a WebSocket.", 426)
    transport = request.transport
    if transport is None:
        raise ConnectionResetError
    await response.prepare(request)
    accepted = Socket(response, transport, request.app[OPEN_SOCKETS])
    if heartbeat_s:
        accepted.check_pulse(heartbeat_s)
    return accepted


def limit_kernel_buffers(transport: asyncio.Transport, stall_timeout_s: float) -> None:
    """Left alone, the kernel holds megabytes for each reader who has stalled or vanished."""
    raw = transport.get_extra_info("socket")
    options = [
        (socket.IPPROTO_TCP, "TCP_NOTSENT_LOWAT", 16_384),
        (socket.IPPROTO_TCP, "TCP_USER_TIMEOUT", int(stall_timeout_s * 2000)),
        (socket.SOL_SOCKET, "SO_SNDBUF", 49_152),
    ]
    for level, name, value in options:
        with contextlib.suppress(AttributeError, OSError):  # not every system has each
            raw.setsockopt(level, getattr(socket, name), value)


class Socket:
    def __init__(
        self,
        response: "web.WebSocketResponse[Literal[False]]",
        transport: asyncio.Transport,
        peers: set["Socket"],
    ) -> None:
        self.transport = transport
        self.battle: str | None = None
        """If it serves only one, its refusals name it."""
        self.closed = False
        self.left_cleanly = False
        self._response = response
        self._timer: asyncio.TimerHandle | None = None
        self._silent_checks = 0
        self._peers = peers
        peers.add(self)

    @property
    def backlog(self) -> int:
        """Bytes that the kernel has not taken yet."""
        return self.transport.get_write_buffer_size()

    def write(self, *frames: bytes) -> None:
        """Send ready WebSocket frames. A reader who is hopelessly behind is cut off."""
        if self.closed or self.transport.is_closing():
            return
        if self.backlog > MAX_BACKLOG_BYTES:
            self.cut()
        else:
            self.transport.writelines(frames)

    def send(self, message: bytes | BaseModel) -> None:
        self.write(text_frame(message))

    def close(self, code: int = 1000) -> None:
        if not self.closed:
            self.write(wire.framed(wire.CLOSE, code.to_bytes(2)))
            self.closed = True
            self._after(_CLOSE_TIMEOUT_S, self.cut)

    def tell(self, refusal: Refusal) -> None:
        self.send(refusal.as_message(battle=self.battle) if self.battle else refusal.as_message())

    def refuse(self, refusal: Refusal, code: Close | None = None) -> None:
        self.tell(refusal)
        self.close(code or refusal.close_code)

    def cut(self) -> None:
        self.closed = True
        self.transport.abort()

    def check_pulse(self, heartbeat_s: float) -> None:
        """Ping a silent peer, and cut one that stays so. aiohttp's costs a turn a message."""
        self._silent_checks += 1
        if self._silent_checks > 3:
            self.cut()
            return
        if self._silent_checks == 2:
            self.write(PING)
        self._after(heartbeat_s / 2, partial(self.check_pulse, heartbeat_s))

    def _after(self, wait_s: float, action: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(wait_s, action)

    def __aiter__(self) -> "Socket":
        return self

    async def __anext__(self) -> bytes:
        """The next message. Once we have closed, only the peer's goodbye is awaited."""
        while not self.transport.is_closing() or not self.closed:
            message = await self._response.receive()
            self._silent_checks = 0
            if message.type in _DATA:
                if not self.closed:
                    data: bytes = message.data
                    return data
            elif message.type is WSMsgType.PING:
                if not self.transport.is_closing() and self.backlog < _PONG_BACKLOG_BYTES:
                    self.write(wire.framed(wire.PONG, bytes(message.data)))
            elif message.type is not WSMsgType.PONG:
                self.left_cleanly |= message.type is WSMsgType.CLOSE
                break
        raise StopAsyncIteration

    async def finish(self) -> web.StreamResponse:
        """Say goodbye, free the connection, and return what the handler must return."""
        try:
            self.close()
            async for _ in self:
                pass
        finally:
            self._peers.discard(self)
            if self._timer:
                self._timer.cancel()
                self._timer = None
            if self.backlog:
                self.cut()
            self.transport.close()
        await self._response.close(drain=False)
        _break_cycles(self._response)
        return self._response


def _break_cycles(response: "web.WebSocketResponse[Literal[False]]") -> None:
    """aiohttp keeps the error that closed a socket, whose traceback keeps the socket.

    Left so, every closed socket would wait for a full garbage collection.
    """
    reader = response._reader
    for error in (response.exception(), reader.exception() if reader else None):
        if error is not None:
            error.__traceback__ = error.__context__ = error.__cause__ = None
