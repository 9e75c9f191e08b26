"""The messages of `/ws/play/{id}` and `/ws/queue`.

A player says `hello`, then gets the whole `room` again whenever their view of it changes.
The battle comes as `frame` messages of the player's own view, shaped as a spectator's lines.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, field_validator

from tiltyard.messages import is_deeper_than

MAX_COMMAND_DEPTH = 32

_Side = Literal["blue", "red"]
_Object = dict[str, Any]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")


class PlayerHello(_Model):
    """The first message. A cookie or an Authorization header may stand in for the token."""

    type: Literal["hello"] = "hello"
    token: str | None = None
    heartbeat: bool = Field(False, description="Asks for `ping`, and promises to answer it.")
    direct: bool = Field(False, description="Asks for a `link` to the battle's worker.")


_FINAL = "False only selects: it can be changed, and counts if the clock ends first."


class Veto(_Model):
    """Strike maps out, by their places in the pool. An empty list strikes none."""

    type: Literal["veto"] = "veto"
    maps: list[StrictInt]
    final: StrictBool = Field(True, description=_FINAL)


class Pick(_Model):
    """Pick one of the maps left, by its place in the pool, or null for none."""

    type: Literal["pick"] = "pick"
    map: StrictInt | None
    final: StrictBool = Field(True, description=_FINAL)


class Ready(_Model):
    """Say ready in the muster, or take it back before the countdown."""

    type: Literal["ready"] = "ready"
    ready: StrictBool = True


class GoLive(_Model):
    """Set the Go live switch, the delay, or both. In a battle, switching off stops its stream."""

    type: Literal["go_live"] = "go_live"
    on: StrictBool | None = None
    delay_s: float | None = None


class PlayerStopLive(_Model):
    """Stop showing this battle for good. Between battles, stop the streams that still run."""

    type: Literal["stop_live"] = "stop_live"


class PlayerCommand(_Model):
    """An order for the game. Its host gets `data` unread, with the sender's side."""

    type: Literal["command"] = "command"
    data: Any = Field(description=f"Nested {MAX_COMMAND_DEPTH} deep at most.")

    @field_validator("data")
    @classmethod
    def _fits_any_hosts_parser(cls, data: Any) -> Any:
        if is_deeper_than(MAX_COMMAND_DEPTH, data):
            raise ValueError(f"it may be nested {MAX_COMMAND_DEPTH} deep")
        return data


class Here(_Model):
    """Show that the player is present: it restarts the idle clock, and ends being `away`."""

    type: Literal["here"] = "here"


class Retreat(_Model):
    """Give up the game being played."""

    type: Literal["retreat"] = "retreat"


class Rematch(_Model):
    """Ask to play the finished match again. It begins once both have asked."""

    type: Literal["rematch"] = "rematch"


class Leave(_Model):
    """Leave the room. In a battle this loses the game at once; a dropped socket does not."""

    type: Literal["leave"] = "leave"


PlayerMessage = Annotated[
    PlayerHello
    | Veto
    | Pick
    | Ready
    | GoLive
    | PlayerStopLive
    | PlayerCommand
    | Here
    | Retreat
    | Rematch
    | Leave,
    Field(discriminator="type"),
]


class Countdown(_Model):
    """A running countdown, as it stood when the message was sent."""

    ms: int = Field(description="The time left.")
    of_ms: int = Field(description="The time it began with.")


class Seat(_Model):
    """One side of a room, as both players see it."""

    id: str
    name: str
    tag: str = Field("", description="Tells them apart from another player of the same name.")
    bot: str | None = Field(description="The kind of bot, or null for a person.")
    presence: Literal["here", "away", "gone"] = Field(
        description="`away` is connected but must send `here` to go on; `gone` is not connected."
    )
    ready: bool
    live: bool = Field(description="This player's Go live switch.")
    delay_s: float | None = Field(description="Their slider; null for a bot, and in a cup.")
    rematch: bool
    score: int = Field(description="Games won in this match.")
    return_clock: Countdown | None = Field(description="Runs while they are dropped from a battle.")
    absence: Literal["dropped", "left"] | None = Field(
        None, description="While `gone`: expected back, or not. Null if they have not come yet."
    )


class RoomVote(_Model):
    """A map vote. The rival's vetoes and pick are absent until that phase has ended."""

    pool: list[_Object]
    max_vetoes: int
    chosen: list[_Side] = Field(description="Who has chosen in the current phase.")
    vetoes: dict[_Side, list[int]]
    picks: dict[_Side, int | None]
    lot: list[int] = Field(description="The maps among which the lot fell, if one was drawn.")
    outcome: int | None = Field(description="The map that plays.")
    selected: list[int] = Field([], description="What this player has sent with `final` false.")


class RoomLive(_Model):
    """Whether spectators see this match."""

    delay_s: float | None = Field(description="How far behind it is shown; null if it is not.")
    delays_s: list[float] = Field(description="The slider's stops; empty where a cup decides.")
    withheld: Literal["stopped", "full"] | None = Field(
        description="Why this battle is not shown although it was meant to be."
    )
    tail: bool = Field(False, description="Spectators are still being shown a finished game.")


class DirectLink(_Model):
    """A worker's socket for this side's frames and commands."""

    url: str
    ticket: str = Field(description="The `token` of that socket's hello. It expires soon.")


class RoomBattle(_Model):
    """The game being played. Its frames follow the first `room` that names it."""

    id: str
    manifest: _Object
    join: Any = Field(description="What the host gave this side for connecting to it directly.")
    paused: bool = Field(description="No clock runs: the host is away, or has paused the game.")
    host_away: bool = False
    idle_clock: Countdown | None = Field(
        description="Runs once this player is warned for idleness."
    )
    link: DirectLink | None = Field(None, description="With `direct`, if it runs on a worker.")


class RoomResult(_Model):
    """How the last game ended."""

    battle: str
    winner: _Side | None = Field(description="Null for a draw, or if it counts for no one.")
    reason: str = Field(description="The host's word, or `retreat`, `left`, `idle`, `host_lost`.")
    watched: int | None = Field(
        description="Different spectators, counted until the stream ends; null if never live."
    )
    rating_change: int | None = Field(description="This player's; null if it was not rated.")
    draw: bool = False


class RoomCup(_Model):
    """The cup that a room's match belongs to."""

    id: str
    name: str
    round: str


class RoomSnapshot(_Model):
    """All that one player may know of their room. Each replaces the one before."""

    type: Literal["room"] = "room"
    id: str
    game: str
    kind: Literal["quick", "private", "bot", "cup"]
    cup: RoomCup | None
    phase: Literal[
        "waiting",
        "veto",
        "pick",
        "lot",
        "map",
        "muster",
        "countdown",
        "starting",
        "no_host",
        "battle",
        "game_over",
    ]
    clock: Countdown | None = Field(description="Until this phase ends by itself.")
    you: _Side = Field(description="With the manifest's `swap_sides` it changes between games.")
    seats: dict[_Side, Seat] = Field(description="A seat that nobody has taken yet is absent.")
    best_of: int
    options: _Object
    map: _Object | None = Field(description="Null until the vote has chosen it.")
    vote: RoomVote | None
    live: RoomLive
    battle: RoomBattle | None
    result: RoomResult | None
    winner: _Side | None = Field(description="Who won the whole match, once it is decided.")
    decided: bool = Field(False, description="The match has a winner, or has ended level.")
    game_number: int = Field(1, description="Of the game being played, or the next one.")
    draws: int = Field(0, description="Games drawn in this match.")
    draws_count: bool = Field(True, description="False: a drawn game is played again.")
    host_failing: bool = Field(
        False, description="The host abandoned three games in a row. Send `here` to try again."
    )
    pool: str = ""
    queue: str | None = Field(None, description="Of a quick match.")
    rated: bool = Field(False, description="The game being played, or the next, moves ratings.")
    casters: list[str] = Field([], description="Who may watch both sides of that game, by name.")


class Queued(_Model):
    """The player is in the quick match queue, and stays in it while the socket is open."""

    type: Literal["queued"] = "queued"
    rating: int


class Matched(_Model):
    """A rival is found: connect to `/ws/play/{room}`."""

    type: Literal["matched"] = "matched"
    room: str
