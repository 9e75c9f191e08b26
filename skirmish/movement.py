"""What each unit goes for: a target, its order's goal, or room to stand."""

from skirmish.routes import Routes
from skirmish.units import CASTLE, MASK, SIDES, Mine, Unit

PLAN_TICKS = 3
MINE_RADIUS = 20
_LEASH = 130  # how far a creature strays from its lair
_PROVOKED = 100  # how near a creature must be for a soldier to go for it
_WIDEST_CROWDING = 26


def plan(units: list[Unit], mines: list[Mine], routes: Routes) -> None:
    """Give every unit its target and its stride for the next `PLAN_TICKS`."""
    foes = {
        side: [unit for unit in units if unit.side != side and unit.seen & MASK[side]]
        for side in SIDES
    }
    soldiers = [unit for unit in units if unit.side and unit.kind is not CASTLE]
    for unit in units:
        if unit.side:
            ignoring = unit.order is not None and not unit.order.fighting
            unit.target = None if ignoring else _choose_target(unit, foes[unit.side])
        else:
            near_lair = unit.lair is not None and abs(unit.at - unit.lair) < _LEASH
            unit.target = _choose_target(unit, soldiers) if near_lair else None
        if unit.kind.speed:
            _steer(unit, routes)
    buildings = [(unit.at, CASTLE.radius + 4) for unit in units if unit.kind is CASTLE]
    _spread(units, buildings + [(mine.at, MINE_RADIUS) for mine in mines], routes)


def in_reach(unit: Unit, target: Unit) -> bool:
    return abs(target.at - unit.at) <= unit.kind.reach + target.kind.radius


def _choose_target(unit: Unit, foes: list[Unit]) -> Unit | None:
    """The nearest foe. A creature is left alone until it is close."""
    current = unit.target
    if current and current.kind is not CASTLE and current in foes and in_reach(unit, current):
        return current
    at, target, nearest = unit.at, None, float(unit.kind.sight)
    for foe in foes:
        gap = abs(foe.at - at)
        if gap < nearest and (foe.side or gap < _PROVOKED):
            target, nearest = foe, gap
    return target


def _steer(unit: Unit, routes: Routes) -> None:
    order, way, speed = unit.order, 0j, unit.kind.speed
    if unit.target:
        unit.facing = 1 if unit.target.at.real >= unit.at.real else -1
        if not in_reach(unit, unit.target):
            way = routes.waypoint(unit.at, unit.target.at) - unit.at
    elif order and abs(order.goal - unit.at) > order.slack:
        way, speed = routes.waypoint(unit.at, order.goal) - unit.at, order.pace
    elif unit.lair is not None and abs(unit.lair - unit.at) > 12:
        way = routes.waypoint(unit.at, unit.lair) - unit.at
    else:
        unit.order = None
    unit.stride = way * (speed / abs(way)) if way else 0j
    if abs(unit.stride.real) > 1:
        unit.facing = 1 if unit.stride.real > 0 else -1


def _spread(units: list[Unit], buildings: list[tuple[complex, int]], routes: Routes) -> None:
    """Push apart units that overlap, so that an army fights as a line and not as a dot."""
    movers = sorted((unit for unit in units if unit.kind.speed), key=lambda unit: unit.at.real)
    pushes = [0j] * len(movers)
    for i, unit in enumerate(movers):
        at, radius = unit.at, unit.kind.radius
        for j in range(i + 1, len(movers)):
            apart = movers[j].at - at
            if apart.real > _WIDEST_CROWDING:
                break
            overlap = radius + movers[j].kind.radius + 2 - abs(apart)
            if overlap > 0:
                push = apart / abs(apart) * overlap / 2 if apart else 1j
                pushes[i] -= push
                pushes[j] += push
    for building, radius in buildings:
        for i, unit in enumerate(movers):
            apart = unit.at - building
            if 0 < abs(apart) < radius:
                # Partly sideways, or a soldier whose way lies through it would stay stuck.
                pushes[i] += apart / abs(apart) * (radius - abs(apart)) * (1 + 0.5j)
    for unit, push in zip(movers, pushes, strict=True):
        if abs(push) > 1 and routes.is_open(unit.at + push):
            unit.at += push
