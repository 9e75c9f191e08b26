"""Batches of messages on Redis Streams.

Batches are encrypted with a key made from the host key. They hold players' frames before any
delay, and results, so whoever can reach Redis must be able neither to read nor to forge one.

Redis may lose any of them. Each belongs to a session and has its place in it, so the receiver
notices a gap. The worker then begins a new session, and both sides send their records again.
"""

import asyncio
import hmac
import logging
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from redis import RedisError
from redis.asyncio import Redis

from relay.cluster.edge.protocol import VERSION
from relay.cluster.worker import link_messages

logger = logging.getLogger(__name__)

MAX_WAITING_BYTES = 64_000_000
_KEPT_BATCHES = 2_000
_EXPIRE_S = 10
_TRIM_AFTER_BYTES = 200_000
_BLOCK_MS = 500
_RETRY_S = 0.2
_BATCH_GAP_S = 0.005  # A batch costs both sides far more than a frame in it does.
_NONCE_BYTES = 12


def lobby_key(run: str) -> str:
    return f"tiltyard:to-lobby:{run}"


def worker_key(worker: str) -> str:
    return f"tiltyard:to-worker:{worker}"


class Batch(NamedTuple):
    worker: str
    session: str
    place: int
    messages: list[link_messages.Message]


class Unreadable(NamedTuple):
    worker: str
    reason: str


class Streams:
    """One process's use of Redis for its links to workers, or to its lobby."""

    def __init__(self, redis: Redis, host_key: str) -> None:
        self.reachable = False
        self._redis = redis
        self._cipher = AESGCM(hmac.digest(host_key.encode(), b"workers", "sha256"))

    async def write(self, key: str, head: tuple[str, str, int], lines: list[bytes]) -> None:
        """Add a batch, headed by its worker, session and place. Raises RedisError or OSError."""
        nonce, label = os.urandom(_NONCE_BYTES), "{} {} {}".format(*head).encode()
        body = nonce + self._cipher.encrypt(nonce, b"\n".join(lines), key.encode() + label)
        # One transaction, so that a write which a full Redis refuses renews no expiry.
        pipeline = self._redis.pipeline(transaction=True)
        pipeline.xadd(key, {"version": VERSION, "head": label, "body": body}, maxlen=_KEPT_BATCHES)
        pipeline.expire(key, _EXPIRE_S)
        await pipeline.execute()

    async def read(self, key: str, take: Callable[[Batch | Unreadable], None]) -> None:
        """Hand over each new batch, until cancelled."""
        last_id, read_bytes = None, 0
        while True:
            try:
                if last_id is None:  # Whatever is there is stale, and its ids may be ahead.
                    await self._redis.delete(key)
                    self.reachable, last_id = True, b"0-0"
                if read_bytes > _TRIM_AFTER_BYTES:
                    await self._redis.xtrim(key, minid=last_id, approximate=False)
                    read_bytes = 0
                found: Any = await self._redis.xread({key: last_id}, count=100, block=_BLOCK_MS)
            except (RedisError, OSError):
                self.reachable, last_id = False, None
                await asyncio.sleep(_RETRY_S)
                continue
            for entry_id, fields in found[0][1] if found else ():
                last_id, read_bytes = entry_id, read_bytes + len(fields[b"body"])
                try:
                    take(self._open(key, fields))
                except Exception:
                    logger.exception("A batch from Redis failed")

    def _open(self, key: str, fields: dict[bytes, bytes]) -> Batch | Unreadable:
        label, version = fields[b"head"], int(fields[b"version"])
        worker = label.decode().partition(" ")[0]
        if version != VERSION:
            return Unreadable(worker, f"it speaks version {version}, and this process {VERSION}")
        nonce, body = fields[b"body"][:_NONCE_BYTES], fields[b"body"][_NONCE_BYTES:]
        try:
            lines = self._cipher.decrypt(nonce, body, key.encode() + label)
        except InvalidTag:
            return Unreadable(worker, "it has another TILTYARD_HOST_KEY")
        _, session, place = label.decode().split(" ")
        return Batch(worker, session, int(place), link_messages.decode(lines))


class Session:
    """One side of an unbroken exchange between a worker and its lobby."""

    def __init__(self, streams: Streams, key: str, worker: str, name: str) -> None:
        self.name = name
        self.broken = False
        self.written = asyncio.Event()
        """Set while all that was sent is written, or lost with the session."""
        self._streams = streams
        self._key = key
        self._worker = worker
        self._sent = self._received = 0
        self._lines: list[bytes] = []
        self._waiting_bytes = 0
        self._wake = asyncio.Event()

    def send(self, message: link_messages.Message) -> None:
        """Queue a message. Raises ValueError if it cannot be encoded."""
        if self.broken:
            return
        self._lines.append(line := link_messages.encode(message))
        self._waiting_bytes += len(line)
        self.broken = self._waiting_bytes > MAX_WAITING_BYTES
        self.written.clear()
        self._wake.set()

    def accept(self, batch: Batch) -> bool:
        """Whether this batch is the session's next. A gap breaks the session."""
        if batch.place != self._received:
            self.close()
        self._received += 1
        return not self.broken

    def close(self) -> None:
        self.broken = True
        self.written.set()
        self._wake.set()

    async def run(self) -> None:
        """Write what is queued, and return once the session is broken."""
        while await self._wake.wait() and not self.broken:
            self._wake.clear()
            lines, self._lines, self._waiting_bytes = self._lines, [], 0
            try:
                await self._streams.write(self._key, (self._worker, self.name, self._sent), lines)
            except (RedisError, OSError):
                self.close()
            self._sent += 1
            if not self._lines:
                self.written.set()
            await asyncio.sleep(_BATCH_GAP_S)
