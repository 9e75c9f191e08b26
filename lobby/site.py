"""Puts the lobby's routes on the server."""

from collections.abc import Iterable

import aiohttp_jinja2
from aiohttp import web

from lobby import menu
from lobby.cups import api_routes, entrant_list_routes, organiser_routes, page_routes
from lobby.identity import pages as account_pages
from lobby.identity import routes as identity_routes
from lobby.identity.credentials import Identity
from lobby.identity.providers import routes as provider_routes
from lobby.maps import routes as map_routes
from lobby.maps.games import Games
from lobby.personal_data import routes as personal_data_routes
from lobby.rooms import history_routes, leaderboard_routes
from lobby.rooms import routes as room_routes
from lobby.staff import pages as staff_pages
from lobby.staff import routes as staff_routes
from tiltyard_web import openapi
from tiltyard_web.dispatch import VIEWERS, add_routes, page_context

_ROUTES = [
    *menu.routes,
    *identity_routes.routes,
    *account_pages.routes,
    *provider_routes.routes,
    *personal_data_routes.routes,
    *map_routes.routes,
    *room_routes.routes,
    *history_routes.routes,
    *leaderboard_routes.routes,
    *api_routes.routes,
    *organiser_routes.routes,
    *entrant_list_routes.routes,
    *page_routes.routes,
    *staff_routes.routes,
    *staff_pages.routes,
    *openapi.routes,
]


def add_site(
    app: web.Application, identity: Identity, games: Games, services: Iterable[object]
) -> None:
    """Add the API and the pages. `services` are what handlers may ask for, by class."""
    app[VIEWERS] = identity
    add_routes(app, _ROUTES, *services, openapi.ApiDocument())
    aiohttp_jinja2.get_env(app).globals.update(
        nav=menu.Navigation(games),
        page_context=page_context,
        name_tag=identity.names.html_tag,
        is_staff=identity.names.has_badge,
    )
