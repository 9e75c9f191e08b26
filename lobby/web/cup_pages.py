"""The pages of cups. They draw the API's own models, and act through the API."""

import hashlib
import time
from itertools import groupby
from typing import Literal, NamedTuple

import segno
from aiohttp import web
from pydantic import BaseModel

from cups.terms import SEATS
from lobby.identity import Player
from lobby.maps import Games, Maps, parse_choice
from lobby.names import GameName
from lobby.tournaments import CupSettings, Showcase
from lobby.tournaments.sheets import CupMatch, CupSheet
from lobby.web.cups import PageQuery, id_of
from lobby.web.menu import MenuQuery
from lobby.web.routing import Page, Role, Routes
from relay import allow_embedding, public_url

routes = Routes("Cups")

_LISTS: tuple[Literal["open", "running", "finished"], ...] = ("open", "running", "finished")


class ListQuery(PageQuery):
    game: GameName | None = None
    state: Literal["open", "running", "finished"] | None = None


class Poll(BaseModel):
    since: str | None = None


class Round(NamedTuple):
    number: int
    name: str
    matches: list[CupMatch]


class PublicVersions:
    """What each cup looked like to the public within the last second.

    Every open page of a cup asks whether it has changed. This spares working it out for each.
    """

    def __init__(self) -> None:
        self._second = 0
        self._versions: dict[str, str] = {}

    def recent(self) -> dict[str, str]:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._versions = second, {}
        return self._versions


@routes.page("/cups", Role.ANYONE)
async def tournaments_page(
    query: ListQuery, viewer: Player | None, games: Games, showcase: Showcase
) -> Page:
    game, page = query.game or games.default, query.page if query.state else 1
    lists = {
        state: await showcase.listed(game, state, id_of(viewer), page)
        for state in _LISTS
        if query.state in (None, state)
    }
    context = {"game": game, "games": games, "state": query.state, "page": page, "lists": lists}
    return Page("cups/tournaments.html", context)


@routes.page("/cups/mine", Role.PLAYER)
async def my_cups_page(query: PageQuery, player: Player, showcase: Showcase) -> Page:
    mine = await showcase.mine(player.id, query.page)
    return Page("cups/mine.html", {"mine": mine, "page": query.page})


@routes.page("/cups/council", Role.PLAYER)
async def council_cards(player: Player, showcase: Showcase) -> Page:
    return Page("cups/council_cards.html", {"cups": await showcase.council(player.id)})


@routes.page("/cups/new", Role.PLAYER)
async def new_cup_page(query: MenuQuery, games: Games, maps: Maps, settings: CupSettings) -> Page:
    game = query.game or games.default
    context = {
        "game": game,
        "games": games,
        "manifest": games.manifest(game),
        "published": [published.name for published in await maps.published(game)],
        "chosen_map": parse_choice(query.map) if query.map else "random",
        "seats": SEATS,
        "settings": settings,
    }
    return Page("cups/new.html", context)


@routes.page("/cups/{cup_id}", Role.ANYONE)
async def cup_page(
    cup_id: str,
    query: Poll,
    viewer: Player | None,
    request: web.Request,
    games: Games,
    settings: CupSettings,
    showcase: Showcase,
    versions: PublicVersions,
) -> Page | None:
    context = await _if_changed(cup_id, id_of(viewer), query, showcase, versions)
    link = f"{public_url(request)}/cups/{cup_id}"
    more = {"games": games, "settings": settings, "link": link}
    return None if context is None else Page("cups/cup.html", context | more)


@routes.page("/cups/{cup_id}/tv", Role.ANYONE)
async def tv_page(
    cup_id: str, query: Poll, request: web.Request, showcase: Showcase, versions: PublicVersions
) -> Page | None:
    # Whoever is signed in on a hall's screen, the hall sees what the public may.
    context = await _if_changed(cup_id, None, query, showcase, versions)
    if context is None:
        return None
    allow_embedding(request)
    code = segno.make(f"{public_url(request)}/cups/{cup_id}")
    picture = code.svg_inline(
        omitsize=True, border=2, light="#fff", svgclass="qr", title="Its link"
    )
    return Page("cups/tv.html", context | {"viewer": None, "qr_svg": picture})


async def _if_changed(
    cup_id: str, viewer: str | None, poll: Poll, showcase: Showcase, versions: PublicVersions
) -> dict[str, object] | None:
    """A cup's context for a template, unless the page that asks is up to date."""
    if poll.since and versions.recent().get(cup_id) == poll.since:
        return None
    cup = await showcase.cup(cup_id, viewer)
    # Of what this viewer sees, and nothing else: a count of changes would move with secret ones.
    version = hashlib.blake2s(cup.model_dump_json().encode(), digest_size=8).hexdigest()
    if viewer == cup.organiser.id or any(entry.id == viewer for entry in cup.entries):
        version = f"member-{version}"
    else:
        versions.recent()[cup_id] = version
    if version == poll.since:
        return None
    return {"cup": cup, "version": version, "sections": _sections(cup)}


def _sections(cup: CupSheet) -> dict[str, list[Round]]:
    sections: dict[str, list[Round]] = {}
    for (section, number), group in groupby(cup.matches, lambda m: (m.section, m.round)):
        matches = list(group)
        sections.setdefault(section, []).append(Round(number, matches[0].round_name, matches))
    return sections
