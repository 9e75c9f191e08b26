"""All that is stored of a cup: what happened, and when. Who plays whom is worked out from it.

A record holds results that are not public yet, so it is only ever shown through `view.seen_by`.
Its field names are a stored format: a new field needs a default, and none can be renamed.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Literal

from cups.terms import CupTerms, Maps
from verdicts import StoredFlat, Verdict

BOT_PREFIX = "bot:"


def is_bot(entrant: str) -> bool:
    return entrant.startswith(BOT_PREFIX)


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    confirmed: bool = True
    rating: float | None = None


@dataclass
class Entry:
    name: str
    accepts_live: bool
    rating: float | None = None
    """The one that the player came with; from the start, the one that they were seeded by."""
    checked_in: bool = False
    invitation: str | None = None
    """The secret of the link that claims this seat. Until then, no player has the entry's id."""


DropReason = Literal["not_checked_in", "no_seat", "unclaimed", "removed"]


@dataclass(frozen=True)
class DroppedEntry:
    """An entrant whom the start left out, or an event's organiser removed before it."""

    name: str
    reason: DropReason
    accepts_live: bool = False


@dataclass(frozen=True)
class LateEntry:
    at: float
    seed: int
    """The place that they took in the first stage, counted from 1."""


@dataclass
class LiveSettings:
    on: bool
    delay_s: float
    listed: bool = False


@dataclass
class Game(StoredFlat):
    """One finished game of a match."""

    verdict: Verdict[str]
    """Its reason is not stored."""
    ended_at: float
    public_at: float | None = None
    """None until its stream has shown the end. Not stored: see `live.set_visibility`."""
    battle: str | None = None
    stopped: bool = False
    """Only its players have a replay. Not stored either."""
    report: str | None = None
    """The id of the report that told of it."""
    taken_back_at: float | None = None
    """When the host took that report back. The game then counts for no one."""
    guessed: bool = False
    """Its report named no battle. It waits for the stream of `battle`, but is a game of its own."""

    def is_public(self, now: float) -> bool:
        return self.public_at is not None and now >= self.public_at


@dataclass(frozen=True)
class Ruling:
    """A match decided without being played to its end, or a corrected result."""

    winner: str | None
    """None is a draw, unless both lose."""
    by: Literal["walkover", "seed", "award", "withdrawal"]
    at: float
    both_lose: bool = False
    score: tuple[int, int] | None = None
    """As the organiser gave it."""
    keeps_played_score: bool = False
    """Without `score`, the games that were played count if they fit the winner."""
    replaced: "Ruling | None" = None
    """The forfeit that this award has corrected. Undoing the correction brings it back."""


@dataclass(frozen=True)
class Proposal:
    by: str
    times: tuple[float, ...]
    at: float


@dataclass
class MatchRecord:
    """What has happened in one match."""

    came: dict[str, float] = field(default_factory=dict)
    """When each player first came."""
    waited: dict[str, float] = field(default_factory=dict)
    """When each was last known to be in the room."""
    present: list[str] = field(default_factory=list)
    proposal: Proposal | None = None
    agreed_at: float | None = None
    """The time at which the two have agreed to play."""
    agreed_sequence: int = 0
    """Rises with each agreed time, so that a calendar replaces the one before."""
    in_room: bool = False
    """The series is under way in its room: from the vote until it is won or abandoned."""
    battle: str | None = None
    """The battle being played now."""
    live: LiveSettings | None = None
    """What the series began with."""
    games: list[Game] = field(default_factory=list)
    ruling: Ruling | None = None
    opened_at: float = 0
    """When an organiser last paired it anew, or opened it again. It has a full clock from then."""

    @property
    def under_way(self) -> bool:
        return self.in_room or self.battle is not None

    @property
    def battles(self) -> list[str]:
        """In the order of their beginning."""
        played = [*(game.battle for game in self.games), self.battle]
        return [battle for battle in played if battle]


@dataclass(frozen=True)
class Draw:
    """What was drawn at the start."""

    at: float
    order: tuple[str, ...]
    """The entrants, bots included, from the first seed down."""
    maps: Maps
    lot: int
    """Seeds the lots between two bots, so that each falls the same way whenever it is read."""


@dataclass(frozen=True)
class SwissRound:
    at: float
    pairs: tuple[tuple[str, str | None], ...]
    """A second side of None is a bye. No pairs means that no round was possible: the stage ends."""


@dataclass(frozen=True)
class SecondStage:
    at: float
    order: tuple[str, ...]
    """Those who advanced, from the first seed down."""


@dataclass(frozen=True)
class Pause:
    at: float
    until: float | None = None


@dataclass(frozen=True)
class RoundLengthChange:
    at: float
    from_s: float
    to_s: float


@dataclass(frozen=True)
class Outage:
    """A time in which the server was down."""

    stopped_at: float
    restarted_at: float


@dataclass(frozen=True)
class Leavers:
    withdrawn: frozenset[str]
    """The disqualified too."""
    disqualified: frozenset[str]


@dataclass(frozen=True)
class Texts:
    """What the organiser has written for the cup's page."""

    description: str = ""
    stream_url: str = ""
    notice: str = ""


@dataclass(frozen=True)
class Call:
    """A player's call for an organiser."""

    at: float
    by: str
    match: str
    text: str
    answer: str | None = None


@dataclass(frozen=True)
class News:
    """A consequence of an organiser's action, for a player whom it concerns."""

    at: float
    kind: str
    match: str | None


ActionKind = Literal[
    "enter",
    "check_in",
    "remove",
    "disqualify",
    "seeds",
    "organisers",
    "start",
    "award",
    "correct",
    "reset",
    "pause",
    "resume",
    "rename",
    "set_start",
    "round_length",
    "live",
    "cancel",
    "drop",
    "reinstate",
    "swap",
    "casters",
    "describe",
    "host_pool",
    "reshape",
]


@dataclass(frozen=True)
class Action:
    """One use of the organiser's powers. It keeps names, since those it names may leave the cup."""

    at: float
    by: str
    by_name: str
    kind: ActionKind
    player: str | None = None
    player_name: str | None = None
    match: str | None = None
    detail: str | None = None
    other: str | None = None
    """The second player of a swap."""
    other_name: str | None = None
    named: dict[str, str] = field(default_factory=dict)
    """The names that `detail` lists, by id."""


@dataclass(frozen=True)
class Closure:
    """The end of a cup that was not played out."""

    state: Literal["cancelled", "unfinished"]
    at: float


@dataclass
class Cup:
    id: str
    terms: CupTerms
    organiser: Person
    created_at: float
    live: LiveSettings
    entries: dict[str, Entry] = field(default_factory=dict)
    """By player, in order of entry."""
    draw: Draw | None = None
    plays: dict[str, MatchRecord] = field(default_factory=dict)
    """By match."""
    withdrawals: dict[str, float] = field(default_factory=dict)
    """When each player withdrew, in that order."""
    closure: Closure | None = None
    co_organisers: dict[str, str] = field(default_factory=dict)
    """Names, by id."""
    seeds: tuple[str | None, ...] = ()
    """The top seeds, as the organiser set them. None is a gap, which goes by rating."""
    dropped: dict[str, DroppedEntry] = field(default_factory=dict)
    late_entries: dict[str, LateEntry] = field(default_factory=dict)
    swiss_rounds: list[SwissRound] = field(default_factory=list)
    second_stage: SecondStage | None = None
    withdrawal_reasons: dict[str, Literal["disqualified", "dropped", "missed_matches"]] = field(
        default_factory=dict
    )
    pauses: list[Pause] = field(default_factory=list)
    round_length_changes: list[RoundLengthChange] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    texts: Texts = Texts()
    casters: dict[str, str] = field(default_factory=dict)
    """Names, by id."""
    calls: list[Call] = field(default_factory=list)
    news: dict[str, tuple[News, ...]] = field(default_factory=dict)
    """By player, newest first."""
    swapped_seeds: dict[str, int] = field(default_factory=dict)
    """The places in a first stage's bracket that swaps have given, counted from 1."""
    left_matches: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By player who withdrew, the matches that they gave up. If the rival has too, both lose."""
    reinstated: dict[str, float] = field(default_factory=dict)
    """When each player was last reinstated. The matches that they had missed are forgiven."""
    table_leavers: Leavers | None = None
    """Who had left when the tables were finished. None until someone leaves after that."""
    old_tie_breaks: bool = False
    """Its tables were finished by version 0.2, whose tie-breaks they keep."""
    outages: tuple[Outage, ...] = ()
    """Not stored with the cup."""

    @property
    def is_paused(self) -> bool:
        return bool(self.pauses) and self.pauses[-1].until is None

    def play(self, match_id: str) -> MatchRecord:
        """A match's record, to write in. It is a new copy, because drafts share the old one."""
        old = self.plays.get(match_id, MatchRecord())
        games = [copy(game) for game in old.games]
        play = replace(old, came=dict(old.came), waited=dict(old.waited), games=games)
        self.plays[match_id] = play
        return play

    def draft(self) -> "Cup":
        """A copy that can be changed. Its matches, the bulk of it, are copied only by `play`."""
        draft = Cup(**{name: copy(value) for name, value in vars(self).items()})
        draft.entries = {player: replace(entry) for player, entry in self.entries.items()}
        return draft
