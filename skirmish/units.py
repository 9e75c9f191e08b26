"""The kinds of unit, and what stands on the field."""

from dataclasses import dataclass, field
from typing import Literal

Side = Literal["blue", "red"]
SIDES: tuple[Side, Side] = ("blue", "red")
RIVAL: dict[Side, Side] = {"blue": "red", "red": "blue"}
MASK: dict[Side | None, int] = {"blue": 1, "red": 2, None: 0}

TICK_MS = 100
TICKS_PER_S = 1000 // TICK_MS


@dataclass(frozen=True, slots=True, eq=False)
class Kind:
    name: str
    hp: int
    damage: int
    reload_ticks: int
    reach: int  # to the edge of its target
    speed: float  # map units a tick
    sight: int
    gold: int  # the price of a soldier, or the bounty on a creature
    radius: int = 7
    missile: Literal["arrow", "ball"] | None = None
    bonus: dict[str, float] = field(default_factory=dict)  # damage factors, by the target's kind


FOOTMAN = Kind("footman", 130, 11, 10, 10, 4.2, 140, 50)
ARCHER = Kind("archer", 60, 11, 12, 90, 4.2, 160, 60, missile="arrow", bonus={"pikeman": 1.5})
CANNON = Kind("cannon", 110, 30, 40, 140, 3.2, 210, 160, 10, "ball", {"castle": 5})
PIKEMAN = Kind("pikeman", 100, 10, 10, 20, 4.2, 140, 50, bonus={"knight": 3, "ogre": 2})
KNIGHT = Kind("knight", 240, 20, 10, 10, 6.8, 160, 120, 9, bonus={"archer": 1.5, "cannon": 2})
WOLF = Kind("wolf", 55, 6, 8, 8, 6.0, 90, 25)
OGRE = Kind("ogre", 420, 30, 18, 12, 3.4, 90, 150, 13)
CASTLE = Kind("castle", 2500, 19, 4, 150, 0, 220, 0, 36, "arrow")

#: What a castle can train, by level.
ROSTERS = {1: (FOOTMAN, ARCHER, CANNON), 2: (FOOTMAN, ARCHER, CANNON, PIKEMAN, KNIGHT)}
SOLDIERS = {kind.name: kind for kind in ROSTERS[2]}


@dataclass(frozen=True, slots=True)
class Order:
    """Go within `slack` of `goal` at `pace`, stopping for enemies only if `fighting`."""

    goal: complex
    slack: float
    pace: float
    fighting: bool = True


@dataclass(slots=True, eq=False)
class Unit:
    """A soldier, a castle or, with no side, a creature of the Wilds."""

    id: int
    kind: Kind
    side: Side | None
    at: complex
    hp: float
    seen: int
    order: Order | None = None
    lair: complex | None = None
    target: "Unit | None" = None
    stride: complex = 0j
    facing: int = 1  # 1 east, -1 west
    reloaded_tick: int = 0
    exposed_until_tick: int = 0


@dataclass(slots=True, eq=False)
class Mine:
    id: int
    at: complex
    side: Side | None = None
    claimant: Side | None = None
    claim_ticks: int = 0
    seen: int = 0
