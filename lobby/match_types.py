"""The types that rooms, cups and the queue pass to each other."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from lobby.store import Reader, Transaction
from relay.battle.terms import BattleInfo
from tiltyard.messages import DEFAULT_QUEUE
from verdicts import Verdict

RoomKind = Literal["quick", "private", "bot", "cup"]


@dataclass(frozen=True)
class Participant:
    """A person, or a bot of the kind that `bot` names in the game's manifest."""

    id: str
    name: str
    bot: str | None = None


@dataclass(frozen=True)
class CupMatchRef:
    """One match of one cup, with the words by which rooms and histories name it."""

    cup: str
    match: str
    cup_name: str
    round_name: str
    public: bool = False  # The cup is listed on Tournaments.


@dataclass(frozen=True)
class MatchTerms:
    """All that is settled before two players enter a room. Sides are those of the first game."""

    game: str
    kind: RoomKind
    blue: Participant
    red: Participant | None  # None leaves the seat to whoever follows the link.
    maps: tuple[dict[str, Any], ...]  # More than one is a vote's pool.
    max_vetoes: int = 0
    best_of: int = 1
    score: tuple[int, int] = (0, 0)  # Games that Blue and Red have already won.
    options: dict[str, Any] = field(default_factory=dict)
    cup: CupMatchRef | None = None
    cup_delay_s: float | None = None  # None while the cup is not live.
    draws: int = 0  # Games already drawn.
    draws_count: bool = False  # In a cup: a draw uses up one of `best_of`, and is not replayed.
    guest: bool = False  # Red came by the link, and frees the seat by leaving before a game.
    pool: str = ""  # Only its hosts get the battles.
    queue: str = DEFAULT_QUEUE  # Of a quick match.
    casters: tuple[Participant, ...] = ()  # A cup's.

    @property
    def people(self) -> list[Participant]:
        return [who for who in (self.blue, self.red) if who and not who.bot]


@dataclass(frozen=True)
class Attendance:
    """A room at this instant. No delay is applied, so only its two players may be shown it."""

    present: frozenset[str]
    playing: bool  # From the vote until the series is decided or abandoned.


@dataclass(frozen=True)
class MatchScore:
    """A match as its cup counts it. That includes games of which its room has not heard."""

    wins: tuple[int, int]  # By the first game's sides.
    draws: int
    is_over: bool


class Cups(Protocol):
    """Cups, for rooms. Only the methods that are given a transaction run inside one."""

    async def terms(self, cup: str, match: str) -> MatchTerms | None:
        """Give a match's terms as they stand, or None if it can no longer be played."""

    async def score(self, db: Reader, match: CupMatchRef) -> MatchScore | None:
        """Give a match's score, or None if the match is gone."""

    async def attended(self, cup: str, match: str, attendance: Attendance) -> None:
        """Called when a player enters or leaves the room, or play begins or stops."""

    async def began(self, tx: Transaction, battle: BattleInfo) -> None:
        """Called when a battle has begun, in a room or not. The same one may come again."""

    async def spoils(self, db: Reader, battle: str) -> bool:
        """Tell whether a battle is fought for a match that a secret result has led to."""

    async def record(self, tx: Transaction, battle: BattleInfo, verdict: Verdict[str]) -> None:
        """Apply a game in the transaction that stores it. Each battle comes once."""

    async def visibility_changed(self, tx: Transaction, battle: str) -> None:
        """Called when a result has been shown, or its stream was stopped."""
