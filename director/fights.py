"""Which fight to show, how to frame it, and whether it is worth a move.

The viewer plays behind the frames, so the newest blows are still in the camera's future. A move
is worth the blows that it brings on screen, less those that it loses, plus a guess at what is
to come: a place goes on being fought over roughly as it lately was.
"""

from collections.abc import Collection
from math import inf

from director.camera import LEAD_MS, SHOT_GAP_MS, Camera, Shot
from director.screen import Place, Screen

Blow = tuple[float, float, float, float]
"""Time, x, y and weight."""

FILL = 0.98
"""A fight is framed within this share of the screen."""
EDGE = 0.15
EDGE_WORTH = 0.8
"""A blow near the edge of the screen is worth less, so the camera follows a fight that drifts."""
PROMISE = 0.8
"""The fighting to come, as a share of a fresh blow's weight."""
HALF_LIFE_MS = 1500
PAN_GAIN = 0.1
JUMP_GAIN = 0.5
"""How much better than the present picture a move must be, lest the camera twitch."""
MAX_PANS = 3


def follow_fight(camera: Camera, blows: Collection[Blow], t: float) -> tuple[list[Shot], bool]:
    """Move the camera if that shows more; also say whether a blow is left that it may yet catch."""
    screen, here = camera.screen, camera.place
    shown = _on_screen(screen, here, blows)
    missed = [
        blow
        for blow, worth in zip(blows, shown, strict=True)
        if worth < 1 and blow[0] >= t - LEAD_MS
    ]
    if not missed:
        return [], False
    pan_from = camera.earliest_pan(t)
    if pan_from > t:
        return [], True

    place = _frame(screen, _heart(screen, missed), blows)
    if here is None:
        return camera.pan(place, pan_from, most=1), True
    there = _on_screen(screen, place, blows)
    promises = [PROMISE * blow[3] * 0.5 ** ((t - blow[0]) / HALF_LIFE_MS) for blow in blows]
    at_stake = sum([promise * worth for promise, worth in zip(promises, shown, strict=True)])
    hope = sum([promise * worth for promise, worth in zip(promises, there, strict=True)]) - at_stake
    changes = [
        (blow[0], blow[3] * (new - old))
        for blow, old, new in zip(blows, shown, there, strict=True)
        if new != old
    ]

    pans = camera.pans_to(place)
    travel_ms = (pans - 1) * SHOT_GAP_MS
    pan_gain, pan_date = _best_date(changes, pan_from, t, travel_ms)
    jump_gain, jump_date = _best_date(changes, camera.earliest_jump(t), t, 0)
    if pans > 1 and (pans > MAX_PANS or jump_gain > pan_gain) and jump_date <= t:
        if jump_gain + hope > at_stake * JUMP_GAIN:
            return camera.jump(place, jump_date), True
    elif pan_gain + hope > at_stake * (PAN_GAIN if pans == 1 else JUMP_GAIN) and pans <= MAX_PANS:
        return camera.pan(place, pan_date, most=pans), True
    elif not at_stake and pans > 1:
        # No jump is to be had and nothing is lost by leaving: set out, and the fight may last.
        return camera.pan(place, pan_from, most=1 + int((t - pan_from) // SHOT_GAP_MS)), True
    return [], True


def _on_screen(screen: Screen, place: Place | None, blows: Collection[Blow]) -> list[float]:
    """How well a shot of that place shows each blow, from 0 to 1."""
    if place is None:
        return [0.0] * len(blows)
    across, down = screen.width / 2, screen.height / 2
    left, right, top, bottom = (
        place[0] - across,
        place[0] + across,
        place[1] - down,
        place[1] + down,
    )
    edge_x, edge_y = across * EDGE, down * EDGE
    return [
        0.0
        if not (left < x < right and top < y < bottom)
        else 1.0
        if left + edge_x <= x <= right - edge_x and top + edge_y <= y <= bottom - edge_y
        else EDGE_WORTH
        for _, x, y, _ in blows
    ]


def _heart(screen: Screen, blows: list[Blow]) -> Place:
    """A blow in the screenful of the map that has the most weight."""
    width, height = screen.width, screen.height
    heat: dict[Place, float] = {}
    hottest, heart = 0.0, (0.0, 0.0)
    for _, x, y, weight in blows:
        cell = (x // width, y // height)
        heat[cell] = total = heat.get(cell, 0) + weight
        if total > hottest:
            hottest, heart = total, (x, y)
    return heart


def _frame(screen: Screen, heart: Place, blows: Collection[Blow]) -> Place:
    """Centre on the blows around the heart, taking in the newest first while they still fit."""
    width, height = screen.width * FILL, screen.height * FILL
    left, top = right, bottom = heart
    near = [blow for blow in blows if abs(blow[1] - left) < width and abs(blow[2] - top) < height]
    for _, x, y, _ in reversed(near):
        if right - width < x < left + width and bottom - height < y < top + height:
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    return screen.rounded(((left + right) / 2, (top + bottom) / 2))


def _best_date(
    changes: list[tuple[float, float]], earliest: float, t: float, travel_ms: float
) -> tuple[float, float]:
    """The most weight that a move can gain, and the earliest date at which it does.

    `changes` holds what each blow gains or loses by the move, in order of time. A blow that the
    old place shows is kept by leaving just after it; one at the new place needs the arrival.
    """
    dates = [earliest, *{at + 1 for at, change in changes if change < 0 and at >= earliest}]
    best_gain, best_date = -inf, inf
    for date in sorted(dates):
        arrival = date + travel_ms
        if arrival > t:
            break
        gain = sum([change for at, change in changes if at >= (arrival if change > 0 else date)])
        if gain > best_gain:
            best_gain, best_date = gain, date
    return best_gain, best_date
