"""One WebSocket to the server, opened again whenever it is lost."""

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
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from tiltyard.errors import Refused, TiltyardError, Unreachable

log = logging.getLogger("tiltyard")

RECONNECT_S = 300.0

_SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}
_DO_NOT_COME_BACK = range(4500, 5000)
# The WebSocket standard's own refusals: trying again would send the same thing.
_PROTOCOL_FAULTS = (1002, 1003, 1007, 1008, 1009)
_TRY_AGAIN_STATUSES = (408, 429)
_GREETING_TIMEOUT_S = 10
_FIRST_PAUSE_S = 0.1
_LONGEST_PAUSE_S = 3.0
_FLUSH_TIMEOUT_S = 2
_MAX_MESSAGE_BYTES = 16 * 1024 * 1024
_BACKED_UP_BYTES = 4 * 1024 * 1024


def socket_url(server_url: str, path: str) -> str:
    """The address of `path` on a server given by its http(s) or ws(s) URL."""
    parts = urlsplit(server_url.strip())
    if parts.scheme not in _SCHEMES or not parts.hostname or parts.port == 0:
        raise ValueError(f"{server_url!r} is not a server's URL, such as http://localhost:8080")
    prefix = parts.path.rstrip("/").removesuffix(path)
    return urlunsplit((_SCHEMES[parts.scheme], parts.netloc, prefix + path, "", ""))


class _Left(Exception):
    """The server closed the socket because the role asked it to."""


@dataclass(frozen=True)
class Role:
    """What a host, a player or a spectator does with its link."""

    address: Callable[[], str]
    on_open: Callable[[], None]
    on_message: Callable[[dict[str, Any]], None]
    on_close: Callable[[TiltyardError | None], None]
    on_lost: Callable[[], None] = lambda: None
    on_chunk: Callable[[bytes], None] = lambda chunk: None


class Link:
    """Sends without blocking, and reconnects for up to `reconnect_s` after each loss.

    The role calls `greeted` once the server has accepted it. What was not yet written when a
    socket is lost is dropped: the role knows what to say again.
    """

    _greeting: asyncio.Timeout

    def __init__(self, role: Role, reconnect_s: float) -> None:
        self._role = role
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
        self.connected = False
        self.leaving = False
        self.failure: TiltyardError | None = None

    async def open(self) -> None:
        """Return once greeted. The first connection is tried once, so a wrong URL fails fast."""
        if self._task is not None:
            raise RuntimeError("a connection is entered once; make a new one")
        self._task = asyncio.create_task(self._run())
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
                    await asyncio.wait_for(self._flushed.wait(), _FLUSH_TIMEOUT_S)
        finally:
            self._task.cancel()
            await asyncio.wait([self._task])

    def check_open(self) -> None:
        if self.failure is not None:
            raise self.failure
        if self._task is None or self._task.done():
            raise TiltyardError("not connected: use this inside its `with` block")

    def greeted(self) -> None:
        if self._settled.is_set() and not self.connected:
            log.info("connected to Tiltyard again")
        self.connected = True
        self._greeting.reschedule(None)
        self._settled.set()

    def send(self, message: Mapping[str, Any]) -> None:
        text = orjson.dumps(message)
        self._outbox.append(text)
        self._outbox_bytes += len(text)
        self._flushed.clear()
        self._to_write.set()

    @property
    def backed_up(self) -> bool:
        return self._outbox_bytes > _BACKED_UP_BYTES

    def set_reading(self, reading: bool) -> None:
        """Leave messages with the server while the role has no room for them."""
        if reading:
            self._may_read.set()
        else:
            self._may_read.clear()

    async def _run(self) -> None:
        try:
            await self._stay_connected()
        except _Left:
            pass
        except TiltyardError as error:
            self.failure = error
        except Exception as error:  # Whoever waits on the link must hear of a fault in it.
            self.failure = TiltyardError(f"the connection failed: {error!r}")
            self.failure.__cause__ = error
        finally:
            self.connected = False
            self._settled.set()
            self._role.on_close(self.failure)

    async def _stay_connected(self) -> None:
        give_up_at, pause_s = 0.0, _FIRST_PAUSE_S
        while True:
            cause = await self._connect_once()
            if self.connected:
                self.connected = False
                self._role.on_lost()
                log.warning("lost the connection to Tiltyard (%s); reconnecting", cause)
                give_up_at, pause_s = time.monotonic() + self._reconnect_s, _FIRST_PAUSE_S
            if time.monotonic() >= give_up_at:
                address = self._role.address().partition("?")[0]
                raise self._last_error or Unreachable(f"no Tiltyard server at {address}: {cause}")
            # Jitter keeps the clients of a restarted server from returning all at once.
            await asyncio.sleep(pause_s * random.uniform(0.5, 1))
            pause_s = min(pause_s * 2, _LONGEST_PAUSE_S)

    async def _connect_once(self) -> str:
        """Say why the socket ended, or raise if there is no use in coming back."""
        self._last_error = None
        try:
            async with asyncio.timeout(_GREETING_TIMEOUT_S) as self._greeting:
                socket = await connect(
                    self._role.address(),
                    compression=None,
                    proxy=None,
                    max_size=_MAX_MESSAGE_BYTES,
                    ping_interval=10,
                    ping_timeout=10,
                    close_timeout=_FLUSH_TIMEOUT_S,
                )
                return await self._converse(socket)
        except InvalidStatus as error:
            status = error.response.status_code
            if 400 <= status < 500 and status not in _TRY_AGAIN_STATUSES:
                raise _http_refusal(error, self._role.address()) from None
            return f"HTTP {status}"
        except TimeoutError:
            return f"no answer in {_GREETING_TIMEOUT_S} s"
        except (OSError, WebSocketException) as error:
            return str(error)

    async def _converse(self, socket: ClientConnection) -> str:
        self._outbox.clear()
        self._outbox_bytes = 0
        writer = asyncio.create_task(self._write(socket))
        try:
            self._role.on_open()
            while True:
                await self._may_read.wait()
                self._deliver(await socket.recv())
        except ConnectionClosed as closed:
            if closed.rcvd and closed.rcvd.code in (*_PROTOCOL_FAULTS, *_DO_NOT_COME_BACK):
                cause = Refused("closed", f"the server closed the connection: {closed.rcvd}")
                raise self._last_error or cause from None
            if closed.rcvd and closed.rcvd.code == 1000 and self.leaving:
                raise _Left from None
            return str(closed)
        finally:
            writer.cancel()
            await socket.close()

    def _deliver(self, data: str | bytes) -> None:
        if isinstance(data, bytes):
            self._role.on_chunk(data)
            return
        message = orjson.loads(data)
        # An error that comes just before a close is the reason for it.
        self._last_error = refusal(message) if message.get("type") == "error" else None
        self._role.on_message(message)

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


def refusal(error: Mapping[str, Any]) -> Refused:
    return Refused(error.get("code", "error"), error.get("message", "refused"))


def _http_refusal(error: InvalidStatus, address: str) -> TiltyardError:
    status, address = error.response.status_code, address.partition("?")[0]
    try:
        problem = orjson.loads(error.response.body)
        return Refused(problem.get("code", f"http_{status}"), f"{address}: {problem['detail']}")
    except (ValueError, KeyError, AttributeError):
        return Unreachable(f"no Tiltyard server at {address}: HTTP {status}")
