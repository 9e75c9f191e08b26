"""How many cups one player may hold or play in, counted as they see them. Staff have no limit."""

import math

from cups.presets import PRESETS, Preset
from cups.record import Cup
from cups.view import View
from lobby.cups import storage
from lobby.cups.cache import CupCache
from lobby.cups.settings import CupSettings
from lobby.identity.players import is_staff
from lobby.store import Reader
from tiltyard_web.refusal import Refusal

_HOUR_S = 3600


async def check_making(
    db: Reader, cache: CupCache, settings: CupSettings, cup: Cup, now: float
) -> None:
    organiser = cup.organiser.id
    if await is_staff(db, organiser):
        return
    if cup.terms.is_public and settings.public_cups == "staff":
        message = "Only staff make public cups here. Make one that is found by its link."
        raise Refusal("only_staff_list_cups", message)
    others = await _other_cups(db, cache, cup, organiser)
    held = [view for view in others if view.organiser.id == organiser and view.is_active]
    if cup.terms.rules.limits == "friends":
        most, kind = settings.cups_among_friends_per_hour, "cups among friends"
        if len(held) >= settings.cups_organised:
            message = f"You may organise {settings.cups_organised} cups among friends at once."
            raise Refusal("too_many_organised", message)
    else:
        most, kind = settings.cups_per_hour, "open cups and events"
        if sum(view.state == "open" for view in held) >= settings.cups_open:
            message = f"You may have {settings.cups_open} cups open. Start or cancel one first."
            raise Refusal("too_many_open", message)
    made = await storage.made_since(db, organiser, _counted_with(cup), now - _HOUR_S)
    if len(made) >= most:
        message = f"You may make {most} {kind} an hour."
        wait_s = math.ceil(min(made, default=now) + _HOUR_S - now)
        raise Refusal("too_many_made", message, headers={"Retry-After": str(wait_s)})


async def check_entering(
    db: Reader, cache: CupCache, settings: CupSettings, cup: Cup, player: str
) -> None:
    if cup.terms.rules.limits == "friends" and not await is_staff(db, player):
        playing = sum(view.is_in(player) for view in await _other_cups(db, cache, cup, player))
        if playing >= (most := settings.cups_played):
            message = f"You may play in {most} cups among friends at once."
            raise Refusal("too_many_played", message)


async def _other_cups(db: Reader, cache: CupCache, cup: Cup, player: str) -> list[View]:
    ids = await storage.active(db, player, _counted_with(cup))
    return [(await cache.require(db, id_)).of(player) for id_ in ids if id_ != cup.id]


def _counted_with(cup: Cup) -> list[Preset]:
    return [name for name, rules in PRESETS.items() if rules.limits == cup.terms.rules.limits]
