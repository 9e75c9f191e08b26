"""What a lobby and a worker say beside their records. Only a question is repeated."""

from dataclasses import dataclass
from typing import Any

from relay.battle.host_offer import HostOffer
from relay.battle.listener import Found, Request
from relay.control.records import Orders, State
from tiltyard.messages import Side

# To a worker


@dataclass(frozen=True, slots=True)
class PassCommand:
    """A player's input for the host."""

    battle: str
    side: Side
    data: Any


@dataclass(frozen=True, slots=True)
class SendKeyframe:
    """Asks for a `Keyframe`, and for that side's frames from then on."""

    battle: str
    side: Side


@dataclass(frozen=True, slots=True)
class Ping:
    """Sent before a forfeit. The worker returns it, after all that the players did up to then."""

    battle: str
    sent_at: float
    """By the lobby's monotonic clock."""


@dataclass(frozen=True, slots=True)
class Answer:
    number: int
    found: Found | None = None
    refusal: tuple[str, str] | None = None
    """Its code and message."""


# To the lobby


@dataclass(slots=True)  # a frozen one takes three times as long to make
class Frame:
    """One side's view of a frame, as a message ready for that player's socket."""

    battle: str
    side: Side
    message: bytes


@dataclass(frozen=True, slots=True)
class Keyframe:
    """All that a side sees. Later frames build on it. It is empty before the first frame."""

    battle: str
    side: Side
    messages: list[bytes]


@dataclass(frozen=True, slots=True)
class Rejected:
    """A player's command was not carried out."""

    battle: str
    side: Side
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Activity:
    """A player gave input that did not pass through the lobby."""

    battle: str
    side: Side


@dataclass(frozen=True, slots=True)
class HostsChanged:
    """What a worker's hosts of one game offer now."""

    game: str
    offers: tuple[HostOffer, ...]


@dataclass(frozen=True, slots=True)
class AllReported:
    """The worker has no battles but those that it has just reported, after a connection."""


@dataclass(frozen=True, slots=True)
class Missing:
    """The worker has finished with this battle, has lost it, or had no host to start it."""

    battle: str


@dataclass(frozen=True, slots=True)
class Question:
    number: int
    request: Request


ToPlayer = Frame | Keyframe | Rejected
ToWorker = Orders | PassCommand | SendKeyframe | Ping | Answer
ToLobby = State | ToPlayer | Activity | HostsChanged | AllReported | Missing | Ping | Question
