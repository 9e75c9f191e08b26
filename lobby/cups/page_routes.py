"""The pages of cups. They show the API's own models, and act through the API."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import aiohttp_jinja2
from aiohttp import web

from cups.entries import invited_seat
from cups.errors import RuleError
from lobby.cups.api_routes import id_of
from lobby.cups.page_cache import CachedPage
from lobby.cups.page_form import FORM_CONTEXT, all_fields, shape_fields
from lobby.cups.queries import CupQueries
from lobby.cups.settings import CupSettings
from lobby.cups.timestamps import utc
from lobby.identity.players import Player, is_staff
from lobby.maps.catalogue import Maps, parse_choice
from lobby.maps.games import Games
from lobby.menu import MenuQuery
from lobby.store import Store
from relay.watch.pages import qr_svg
from tiltyard.messages import GameName, Word
from tiltyard_web.application import allow_embedding
from tiltyard_web.callers import public_url
from tiltyard_web.clock import CLOCK
from tiltyard_web.inputs import PageQuery
from tiltyard_web.previews import PreviewPicture, send_picture
from tiltyard_web.refusal import Refusal
from tiltyard_web.routing import Arguments, Page, Role, Routes

routes = Routes("Cups")

_LISTS: tuple[Literal["open", "running", "finished"], ...] = ("open", "running", "finished")


class ListQuery(PageQuery):
    game: GameName | None = None
    state: Literal["open", "running", "finished"] | None = None


class NewCupQuery(MenuQuery):
    again: Word | None = None


@dataclass(eq=False, repr=False)
class CupPage(Arguments):
    """A request for one of a cup's cached pages."""

    cup_id: str
    request: web.Request
    queries: CupQueries
    _games: Games
    _settings: CupSettings

    async def respond(self, name: str, viewer: Player | None, **more: object) -> web.Response:
        snapshot = await self.queries.snapshot(self.cup_id, id_of(viewer))
        context = {
            "me": id_of(viewer) if snapshot.personal else None,
            "signed_in": viewer is not None,
            "manifest": self._games.manifest(snapshot.cup.game),
            "settings": self._settings,
        }
        return await CachedPage.of(name, snapshot, context | more).respond(self.request)


@routes.page("/cups", Role.ANYONE)
async def tournaments_page(
    query: ListQuery, viewer: Player | None, games: Games, queries: CupQueries, request: web.Request
) -> Page:
    game, page = query.game or games.featured, query.page if query.state else 1
    lists = {
        state: await queries.listed(game, state, id_of(viewer), page)
        for state in _LISTS
        if query.state in (None, state)
    }
    context = {"game": game, "games": games, "state": query.state, "page": page, "lists": lists}
    return Page("cups/tournaments.html", context | {"now": _now(request)})


@routes.page("/cups/mine", Role.PLAYER)
async def my_cups_page(
    query: PageQuery, player: Player, queries: CupQueries, request: web.Request
) -> Page:
    mine = await queries.mine(player.id, query.page)
    return Page("cups/mine.html", {"mine": mine, "page": query.page, "now": _now(request)})


@routes.page("/cups/council", Role.PLAYER)
async def council_cards(
    query: MenuQuery, player: Player, games: Games, queries: CupQueries, request: web.Request
) -> Page:
    manifest = games.manifest(query.game or games.featured)
    context = {"cups": await queries.council(player.id), "manifest": manifest}
    return Page("cups/council_cards.html", context | {"now": _now(request)})


@routes.page("/cups/new", Role.PLAYER)
async def new_cup_page(
    query: NewCupQuery,
    player: Player,
    store: Store,
    request: web.Request,
    queries: CupQueries,
    games: Games,
    maps: Maps,
    settings: CupSettings,
) -> Page:
    model = await queries.view(query.again, None) if query.again else None
    game = model.terms.game if model else query.game or games.featured
    context = {
        "game": game,
        "games": games,
        "manifest": games.manifest(game),
        "published": [published.name for published in await maps.published(game)],
        "chosen_map": parse_choice(query.map) if query.map else "random",
        "may_list": settings.public_cups == "anyone" or await is_staff(store, player.id),
        "again": model and all_fields(model),
        "settings": settings,
        "now": _now(request),
    }
    return Page("cups/new.html", context | FORM_CONTEXT)


@routes.page("/cups/{cup_id}", Role.ANYONE)
async def cup_page(page: CupPage, viewer: Player | None) -> web.Response:
    return await page.respond("cup", viewer)


@routes.page("/cups/{cup_id}/organise", Role.PLAYER)
async def organiser_page(page: CupPage, player: Player) -> web.Response:
    view = await page.queries.view(page.cup_id, player.id)
    if not view.is_organising:
        raise Refusal("not_organiser", "Only the cup's organisers may open this page.")
    return await page.respond("organise", player, fields=shape_fields(view.terms), **FORM_CONTEXT)


@routes.page("/cups/{cup_id}/invitations/{invitation}", Role.ANYONE)
async def invitation_page(
    cup_id: str,
    invitation: str,
    viewer: Player | None,
    queries: CupQueries,
    settings: CupSettings,
) -> Page:
    cup, view = await queries.cup(cup_id, None), await queries.view(cup_id, None)
    try:
        seat_id = invited_seat(view, invitation)
    except RuleError as error:
        if id_of(viewer) in view.entries:  # They have used it.
            raise web.HTTPSeeOther(f"{settings.base_path}/cups/{cup.id}") from None
        raise Refusal(error.code, error.message) from None
    seat = {"name": view.entries[seat_id].name, "waiting": seat_id in view.waiting_list}
    return Page("cups/invitation.html", {"cup": cup, "seat": seat, "invitation": invitation})


@routes.page("/cups/{cup_id}/tv", Role.ANYONE)
async def tv_page(page: CupPage) -> web.Response:
    allow_embedding(page.request)
    # Whoever is signed in on the screen, its audience sees only what is public.
    return await page.respond("tv", None)


@routes.page("/cups/{cup_id}/qr.svg", Role.ANYONE)
async def qr_code(cup_id: str, request: web.Request, queries: CupQueries) -> web.Response:
    cup = (await queries.snapshot(cup_id, None)).cup
    picture = await asyncio.to_thread(qr_svg, f"{public_url(request)[:300]}/cups/{cup.id}")
    return web.Response(body=picture, content_type="image/svg+xml")


@routes.page("/cups/{cup_id}/preview.png", Role.ANYONE)
async def preview_picture(
    cup_id: str, request: web.Request, queries: CupQueries, games: Games
) -> web.StreamResponse:
    # Chat services keep a preview and show it to people who have yet to watch: it has no result.
    cup = (await queries.snapshot(cup_id, None)).cup
    words = aiohttp_jinja2.get_env(request.app).get_template("cups/words.html").module
    picture = PreviewPicture(
        above=games.manifest(cup.game).title or cup.game,
        title=cup.name,
        stand_ins=("A cup", ""),
        below=str(vars(words)["shape_of"](cup)),
    )
    return await send_picture(request, picture)


def _now(request: web.Request) -> datetime:
    return utc(request.app[CLOCK].now())
