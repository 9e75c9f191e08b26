"""Puts the lobby's routes, templates and static files on the server."""

from collections.abc import Iterable
from pathlib import Path

import aiohttp_jinja2
from aiohttp import web

import relay
from lobby.identity import Identity
from lobby.web import accounts, cup_pages, cups, history, maps, menu, openapi, relay_api, rooms
from lobby.web.dispatch import add_routes

_FOLDER = Path(__file__).parent

_ROUTES = [
    *menu.routes,
    *accounts.routes,
    *maps.routes,
    *rooms.routes,
    *history.routes,
    *cups.routes,
    *cup_pages.routes,
    *openapi.routes,
]


def add_site(app: web.Application, identity: Identity, services: Iterable[object]) -> None:
    """Add the API and the pages. `services` are what handlers may ask for, by class."""
    document = openapi.ApiDocument([*_ROUTES, *relay_api.routes])
    add_routes(app, _ROUTES, identity, [*services, document])
    app.router.add_static("/static/lobby", _FOLDER / "static")
    relay.add_templates(app, _FOLDER / "templates")
    aiohttp_jinja2.get_env(app).globals["nav"] = menu.NAVIGATION
