"""One WebSocket to the server, opened again whenever it is lost or goes silent."""

import asyncio
import contextlib
import logging
import random
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import orjson
from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from tiltyard._json import encode
from tiltyard._token import Token, get_token
from tiltyard.errors import NoToken, Refused, TiltyardError, Unreachable

log = logging.getLogger("tiltyard")

RECONNECT_S = 300.0

_SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}
_FINAL_CLOSE_CODES = range(4500, 5000)
# The WebSocket standard's own refusals: trying again would send the same thing.
_PROTOCOL_FAULTS = (1002, 1003, 1007, 1008, 1009)
_TRY_AGAIN_STATUSES = (408, 429)
_FIRST_HANDSHAKE_S = 9
_HANDSHAKE_S = 5
_TOKEN_S = 5
_SILENCE_S = 7
_SILENCE_RECHECK_S = 0.5
_HEARTBEAT_S = 2
_FIRST_BACKOFF_S = 0.1
_LONGEST_BACKOFF_S = 3.0
_FLUSH_TIMEOUT_S = 2
_MAX_MESSAGE_BYTES = 16 * 1024 * 1024
_BACKED_UP_BYTES = 4 * 1024 * 1024
_PONG = b'{"type":"pong"}'


def socket_url(server_url: str, path: str) -> str:
    """The address of `path` on a server given by its http(s) or ws(s) URL."""
    parts = urlsplit(server_url.strip())
    if parts.scheme not in _SCHEMES or not parts.hostname or parts.port == 0:
        raise ValueError(f"{server_url!r} is not a server's URL, such as http://localhost:8080")
    prefix = parts.path.rstrip("/").removesuffix(path)
    return urlunsplit((_SCHEMES[parts.scheme], parts.netloc, prefix + path, "", ""))


class _Finished(Exception):
    """The handler has no more use for the connection."""


@dataclass(frozen=True)
class Handler:
    """What a host, a player or a spectator does with its connection.

    `address` is called once for each attempt, and may return None to stop. `hello` gives a
    socket's first message, if it has one, and `token` is added to it.
    """

    address: Callable[[], str | None]
    hello: Callable[[], Mapping[str, Any] | None]
    on_message: Callable[[dict[str, Any]], None]
    on_close: Callable[[TiltyardError | None], None]
    on_lost: Callable[[], None] = lambda: None
    on_chunk: Callable[[bytes], None] = lambda chunk: None
    token: Token | None = None


class Connection:
    """Sends without blocking, and reconnects for up to `reconnect_s` after each loss.

    The handler calls `accepted` once the server has accepted it. What was not yet written when a
    socket is lost is dropped: the handler knows what to send again.
    """

    _handshake: asyncio.Timeout

    def __init__(self, handler: Handler, reconnect_s: float) -> None:
        self._handler = handler
        self._reconnect_s = reconnect_s
        self._task: asyncio.Task[None] | None = None
        self._outbox: deque[bytes] = deque()
        self._outbox_bytes = 0
        self._to_write = asyncio.Event()
        self._flushed = asyncio.Event()
        self._may_read = asyncio.Event()
        self._may_read.set()
        self._settled = asyncio.Event()
        self._last_error: Refused | None = None
        self._token: str | None = None
        self._accepted_token: str | None = None
        self._has_heartbeat = False
        self._is_redirected = False
        self.connected = False
        self.expects_close = False
        """A normal close by the server then ends the connection."""
        self.failure: TiltyardError | None = None

    def start(self, *, retry_first: bool = False) -> None:
        """By default the first connection is tried once, so that a wrong URL fails fast."""
        if self._task is not None:
            raise RuntimeError("a connection is entered once; make a new one")
        give_up_at = time.monotonic() + self._reconnect_s if retry_first else 0
        self._task = asyncio.create_task(self._run(give_up_at))
        self._task.add_done_callback(self._finished)

    def stop(self) -> None:
        if self._task is not None:
            self._task.cancel()

    async def open(self) -> None:
        """Start, and return once the server has accepted the connection."""
        self.start()
        try:
            await self._settled.wait()
        except asyncio.CancelledError:
            await self.close()
            raise
        if self.failure is not None:
            raise self.failure

    async def close(self) -> None:
        if self._task is None:
            return
        try:
            if self.connected:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_FLUSH_TIMEOUT_S):
                        await self._flushed.wait()
        finally:
            self._task.cancel()
            await asyncio.wait([self._task])

    def check_open(self) -> None:
        if self.failure is not None:
            raise self.failure
        if self._task is None or self._task.done():
            raise TiltyardError("not connected: use this inside its `with` block")

    def accepted(self) -> None:
        if self._settled.is_set() and not self.connected:
            log.info("connected to Tiltyard again")
        self.connected, self._accepted_token = True, self._token
        self._handshake.reschedule(None)
        self._settled.set()

    def redirect(self) -> None:
        """Leave this socket, and connect to the handler's next address at once."""
        self._is_redirected = True

    def send(self, message: Mapping[str, Any]) -> None:
        self.send_text(encode(message, "message"))

    def send_text(self, text: bytes, *, first: bool = False) -> None:
        self._outbox.insert(0 if first else len(self._outbox), text)
        self._outbox_bytes += len(text)
        self._flushed.clear()
        self._to_write.set()

    @property
    def backed_up(self) -> bool:
        return self._outbox_bytes > _BACKED_UP_BYTES

    def set_reading(self, reading: bool) -> None:
        """Leave messages with the server while the handler has no room for them."""
        if reading:
            self._may_read.set()
        else:
            self._may_read.clear()

    async def _run(self, give_up_at: float) -> None:
        try:
            await self._stay_connected(give_up_at)
        except _Finished:
            pass
        except TiltyardError as error:
            self.failure = error
        except Exception as error:  # Whoever waits on the connection must hear of a fault in it.
            self.failure = TiltyardError(f"the connection failed: {error!r}")
            self.failure.__cause__ = error

    def _finished(self, _task: object) -> None:
        self.connected = False
        self._settled.set()
        self._handler.on_close(self.failure)

    async def _stay_connected(self, give_up_at: float) -> None:
        backoff_s = _FIRST_BACKOFF_S
        while (address := self._handler.address()) is not None:
            if self._handler.token is not None:
                self._token = await self._next_token(self._handler.token)
            cause = await self._connect_once(address)
            if self._is_redirected:
                continue
            if self.connected:
                self.connected = False
                self._handler.on_lost()
                log.warning("lost the connection to Tiltyard (%s); reconnecting", cause)
                give_up_at, backoff_s = time.monotonic() + self._reconnect_s, _FIRST_BACKOFF_S
            if time.monotonic() >= give_up_at:
                address = address.partition("?")[0]
                raise self._last_error or Unreachable(f"no Tiltyard server at {address}: {cause}")
            # Jitter keeps the clients of a restarted server from returning all at once.
            await asyncio.sleep(backoff_s * random.uniform(0.5, 1))
            backoff_s = min(backoff_s * 2, _LONGEST_BACKOFF_S)

    async def _next_token(self, token: Token) -> str:
        """The token that took a seat gets back into it, so it stands in for one not to be had."""
        if self._accepted_token is None:
            return await get_token(token)
        was_unchecked = self._last_error and self._last_error.code == "issuer_unreachable"
        if was_unchecked and self._token != self._accepted_token:
            return self._accepted_token
        try:
            async with asyncio.timeout(_TOKEN_S):
                return await get_token(token)
        except (NoToken, TimeoutError) as error:
            cause = str(error) or "the token function gave no answer"
            log.warning("%s; trying the last token", cause)
            return self._accepted_token

    async def _connect_once(self, address: str) -> str:
        """Say why the socket ended, or raise if there is no use in coming back."""
        self._last_error = None
        self._has_heartbeat = self._is_redirected = False
        timeout_s = _HANDSHAKE_S if self._settled.is_set() else _FIRST_HANDSHAKE_S
        try:
            async with asyncio.timeout(timeout_s) as self._handshake:
                socket = await connect(
                    address,
                    compression=None,
                    proxy=None,
                    max_size=_MAX_MESSAGE_BYTES,
                    ping_interval=10,  # For an older server, which sends no heartbeat.
                    ping_timeout=10,
                    close_timeout=_FLUSH_TIMEOUT_S,
                )
                return await self._exchange(socket)
        except InvalidStatus as error:
            status = error.response.status_code
            if 400 <= status < 500 and status not in _TRY_AGAIN_STATUSES:
                raise http_refusal(address, status, error.response.body) from None
            return f"HTTP {status}"
        except TimeoutError:
            return "it went silent" if self.connected else f"no answer in {timeout_s} s"
        except (OSError, WebSocketException) as error:
            return str(error)

    async def _exchange(self, socket: ClientConnection) -> str:
        self._outbox.clear()
        self._outbox_bytes = 0
        writer = asyncio.create_task(self._write(socket))
        try:
            if (hello := self._handler.hello()) is not None:
                self.send(hello if self._token is None else {**hello, "token": self._token})
            while not self._is_redirected:
                self._deliver(await self._receive(socket))
            return "redirected"
        except ConnectionClosed as closed:
            if closed.rcvd and closed.rcvd.code in (*_PROTOCOL_FAULTS, *_FINAL_CLOSE_CODES):
                cause = Refused("closed", f"the server closed the connection: {closed.rcvd}")
                raise self._last_error or cause from None
            if closed.rcvd and closed.rcvd.code == 1000 and self.expects_close:
                raise _Finished from None
            return str(closed)
        except asyncio.CancelledError:
            if self.connected:  # By `close`, and not by a handshake that timed out.
                await socket.close()
            raise
        finally:
            writer.cancel()
            socket.transport.abort()

    async def _receive(self, socket: ClientConnection) -> str | bytes:
        """Raises `TimeoutError` if a server that sends a heartbeat has gone silent."""
        while not self._may_read.is_set():
            if self._has_heartbeat:  # Its pings wait unread, but this end is alive.
                self.send_text(_PONG, first=True)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_HEARTBEAT_S):
                    await self._may_read.wait()
        if not self._has_heartbeat:
            return await socket.recv()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SILENCE_S - _SILENCE_RECHECK_S):
                return await socket.recv()
        # In two steps, so that a program that blocked its loop reads the socket before giving up.
        async with asyncio.timeout(_SILENCE_RECHECK_S):
            return await socket.recv()

    def _deliver(self, data: str | bytes) -> None:
        if isinstance(data, bytes):
            self._handler.on_chunk(data)
            return
        message = orjson.loads(data)
        if message.get("type") == "ping":
            self._has_heartbeat = True
            self.send_text(_PONG, first=True)
            return
        # An error that comes just before a close is the reason for it.
        self._last_error = _refusal(message) if message.get("type") == "error" else None
        try:
            self._handler.on_message(message)
        except ValidationError as error:  # It must not end the other battles on this socket.
            log.error("skipped a message from Tiltyard that could not be read: %s", error)

    async def _write(self, socket: ClientConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            while True:
                while self._outbox:
                    text = self._outbox.popleft()
                    self._outbox_bytes -= len(text)
                    await socket.send(text, text=True)
                self._flushed.set()
                self._to_write.clear()
                await self._to_write.wait()


def _refusal(error: Mapping[str, Any]) -> Refused:
    return Refused(error.get("code", "error"), error.get("message", "refused"))


def http_refusal(address: str, status: int, body: bytes | bytearray) -> TiltyardError:
    address = address.partition("?")[0]
    try:
        problem = orjson.loads(body)
        return Refused(problem.get("code", f"http_{status}"), f"{address}: {problem['detail']}")
    except (ValueError, KeyError, AttributeError):
        return Unreachable(f"no Tiltyard server at {address}: HTTP {status}")
