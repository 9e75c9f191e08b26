"""What a worker in another process and its lobby say about their link, and how all is encoded."""

from dataclasses import dataclass
from typing import Any, get_args

import orjson
from pydantic import TypeAdapter

from relay.control import messages
from relay.load import Load

LEASE_S = 5
LEASE_LAPSED_S = LEASE_S + 1
"""A worker that has been silent for this long has also noticed that its lease is over."""


@dataclass(frozen=True, slots=True)
class WorkerStatus:
    """A worker's heartbeat, and the first message of each session."""

    run: str
    """Tells apart two processes that claim one name."""
    public_url: str
    internal_url: str
    sent_at: float
    """By the worker's monotonic clock."""
    load: Load


@dataclass(frozen=True, slots=True)
class Lease:
    """Permits a worker to show its rooms' streams until `LEASE_S` after `status_sent_at`.

    The lobby answers each status with one, after all the orders that it has given so far. Without
    a lease the streams are held, because the worker may have missed a stop.
    """

    status_sent_at: float
    """The status's `sent_at`, so a lease that arrives late permits no more."""


@dataclass(frozen=True, slots=True)
class Configure:
    """The lobby's settings that every worker must share, and the hashes of its keys."""

    settings: dict[str, Any]
    keys: list[dict[str, Any]]
    public_url: str | None


@dataclass(frozen=True, slots=True)
class Reset:
    """The lobby has missed part of this session, so the worker must begin another."""


@dataclass(frozen=True, slots=True)
class Drained:
    """The last message of a worker that exits with no battle and no log left."""


Message = messages.ToWorker | messages.ToLobby | WorkerStatus | Lease | Configure | Reset | Drained

_ADAPTERS: dict[bytes, TypeAdapter[Any]] = {
    kind.__name__.encode(): TypeAdapter(kind) for kind in get_args(Message)
}


def encode(message: Message) -> bytes:
    """One line. A frame is JSON already, and is passed on unread. Raises ValueError."""
    if isinstance(message, messages.Frame):
        return b"Frame %s %s %s" % (message.battle.encode(), message.side.encode(), message.message)
    name = type(message).__name__.encode()
    return b"%s %s" % (name, _ADAPTERS[name].dump_json(message, exclude_unset=True))


def decode(lines: bytes) -> list[Message]:
    found: list[Message] = []
    for line in filter(None, lines.split(b"\n")):
        name, body = line.split(b" ", 1)
        if name == b"Frame":
            battle, side, frame = body.split(b" ", 2)
            found.append(
                messages.Frame(battle.decode(), "blue" if side == b"blue" else "red", frame)
            )
        else:
            found.append(_ADAPTERS[name].validate_python(orjson.loads(body)))
    return found
