"""What a room is given: its rules and the length of its clocks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field

Side = Literal["blue", "red"]
SIDES: tuple[Side, Side] = ("blue", "red")

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_T = TypeVar("_T")


def rival(side: Side) -> Side:
    return "red" if side == "blue" else "blue"


def swapped(by_side: Mapping[Side, _T]) -> dict[Side, _T]:
    return {side: by_side[rival(side)] for side in SIDES if rival(side) in by_side}


def most_vetoes(pool_size: int) -> int:
    """How many vetoes each player can have, with a map still sure to be left."""
    return (pool_size - 1) // 2


class RuleError(Exception):
    """A player asked for what the rules forbid, and the room is unchanged."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Timings(BaseModel):
    """The length of each clock. They are also settings, under these names."""

    arrival_s: Seconds = Field(
        30, gt=0, description="How long a quick match waits for its second player."
    )
    veto_s: Seconds = Field(30, description="The time to veto maps.")
    pick_s: Seconds = Field(20, description="The time to pick a map.")
    lot_s: Seconds = Field(4, description="How long the players watch the lot.")
    map_shown_s: Seconds = Field(
        3, description="How long the voted map is shown before the muster."
    )
    muster_s: Seconds = Field(120, description="The time to press Ready in the muster.")
    countdown_s: Seconds = Field(5, description="From both being ready to the battle.")
    game_over_s: Seconds = Field(10, description="From one game of a series to the next muster.")
    idle_s: Seconds = Field(
        120, gt=0, description="Without input, a player loses; a manifest overrides it."
    )
    idle_warning_s: Seconds = Field(
        90,
        description="When they are warned; in proportion for a game with its own idle time.",
    )
    return_s: Seconds = Field(
        60, description="The time a dropped player has to return to a battle."
    )

    @property
    def idle_warning_share(self) -> float:
        """How far into the idle time a player is warned: 3/4 if only `idle_s` was shortened."""
        return self.idle_warning_s / self.idle_s if self.idle_warning_s < self.idle_s else 0.75


@dataclass(frozen=True)
class RoomTerms:
    pool_size: int = 1
    max_vetoes: int = 0
    best_of: int = 1
    bot: Side | None = None
    in_cup: bool = False
    """A cup allows no rematch, and decides for its players whether they are live."""
    cup_delay_s: float | None = None
    delays_s: tuple[float, ...] = (30, 60, 180, 300, 600)
    default_delay_s: float = 180
    draws_count: bool = True
    """A draw uses up one of the `best_of` games. Otherwise a drawn game is played again."""
    from_queue: bool = False
    """Until its first game, `waiting` has a clock, at whose end the room closes."""

    def __post_init__(self) -> None:
        if not 0 <= self.max_vetoes <= most_vetoes(self.pool_size):
            raise ValueError(f"{self.max_vetoes} vetoes each do not fit {self.pool_size} maps")

    @property
    def people(self) -> tuple[Side, ...]:
        return tuple(side for side in SIDES if side != self.bot)


@dataclass(frozen=True)
class Clock:
    """A countdown. `due` is on the same monotonic clock as the `now` that the room is given."""

    due: float
    length_s: float
