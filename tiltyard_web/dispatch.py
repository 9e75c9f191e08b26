"""Serves declared routes: checks the role, gathers the arguments, and renders the answer."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Protocol

import aiohttp_jinja2
from aiohttp import hdrs, web
from pydantic import BaseModel

from tiltyard_web.base_path import to_sign_in
from tiltyard_web.callers import public_address
from tiltyard_web.clock import CLOCK
from tiltyard_web.inputs import read_body, read_query
from tiltyard_web.keys import request_key
from tiltyard_web.rate_limit import Limiter, count_attempt
from tiltyard_web.refusal import Refusal
from tiltyard_web.routing import HTML, JSON, Page, Role, Route, arguments_for
from tiltyard_web.scheduler import gather_with_pauses


class Viewer(Protocol):
    @property
    def id(self) -> str: ...


class Viewers(Protocol):
    """Knows who is signed in. Only the lobby has one."""

    async def viewer(self, request: web.Request) -> Viewer | None: ...

    async def is_staff(self, player_id: str) -> bool: ...

    def csrf_token(self, request: web.Request) -> str: ...


VIEWERS = web.AppKey("viewers", Viewers)
ROUTES = web.AppKey("routes", list[Route])
_PAGE_CONTEXT = web.RequestKey("page_context", dict[str, object])
_FROM_THE_REQUEST = {"body", "query", "player", "viewer", "key", "request"}


def add_routes(app: web.Application, routes: Iterable[Route], *services: object) -> None:
    """Add routes to the application. One that asks for a service not among these fails here."""
    for route in routes:
        app.setdefault(ROUTES, []).append(route)
        endpoint = _Endpoint(app, route, services)
        app.router.add_route(route.method, route.path, endpoint.serve)
        if route.method == hdrs.METH_GET and route.allows_head:
            app.router.add_route(hdrs.METH_HEAD, route.path, endpoint.serve)


def page_context(request: web.Request) -> dict[str, object]:
    """What the site's header needs, on the page that answers this request or on its refusal."""
    return request.get(_PAGE_CONTEXT) or {}


def sign_in_first() -> Refusal:
    """Return the refusal for someone who must be signed in and is not."""
    return Refusal("not_signed_in", "Sign in first, or send a player's token.")


def json_response(model: BaseModel, status: int = 200) -> web.Response:
    """Return a model as JSON."""
    body = model.model_dump_json(by_alias=True).encode()
    return web.Response(body=body, status=status, content_type=JSON)


def _services_for(route: Route, services: tuple[object, ...]) -> dict[str, object]:
    found = {}
    for name, kind in route.annotations.items():
        if name not in {*_FROM_THE_REQUEST, *route.variables, "return"}:
            matching = [service for service in services if isinstance(service, kind)]
            if not matching:
                raise TypeError(f"{route.method} {route.path}: no service for {name}: {kind}")
            found[name] = matching[0]
    return found


class _Endpoint:
    def __init__(self, app: web.Application, route: Route, services: tuple[object, ...]) -> None:
        self._route = route
        self._services = _services_for(route, services)
        self._handler = route.handler
        for service in services:
            if getattr(type(service), route.handler.__name__, None) is route.handler:
                self._handler = getattr(service, route.handler.__name__)
        self._limiter = None
        if limit := route.limit:
            self._limiter = Limiter(app[CLOCK], limit.calls / limit.window_s, burst=limit.calls)

    async def serve(self, request: web.Request) -> web.StreamResponse:
        _require_utf8(request)
        viewer = await self._admit(request)
        if self._limiter and (caller := viewer.id if viewer else public_address(request)):
            count_attempt((self._limiter, caller))
        answer = await self._handler(**await self._arguments(request, viewer))
        response = await self._render(answer, request)
        if request.method == hdrs.METH_GET and request.headers.get("X-CSRF-Token"):
            await _tell_if_signed_in(request, viewer, response)
        return response

    async def _admit(self, request: web.Request) -> Viewer | None:
        route, viewers = self._route, request.app.get(VIEWERS)
        if route.role in (Role.HOST, Role.METRICS):
            _require_key(request, route.role)
            return None
        is_page = route.media_type == HTML
        needs_player = route.role in (Role.PLAYER, Role.STAFF)
        if not viewers or not (is_page or needs_player or "viewer" in route.annotations):
            return None
        try:
            viewer = await viewers.viewer(request)
        except Refusal:
            if route.role is Role.SPECTATOR:
                return None
            raise
        if viewer is None and needs_player:
            raise to_sign_in(request) if is_page else sign_in_first()
        if is_page:
            context: dict[str, object] = {"csrf_token": viewers.csrf_token(request)}
            request[_PAGE_CONTEXT] = context | {"viewer": viewer}
        if viewer and route.role is Role.STAFF and not await viewers.is_staff(viewer.id):
            raise Refusal("not_staff", "Only the site's staff may do this.")
        return viewer

    async def _arguments(self, request: web.Request, viewer: Viewer | None) -> dict[str, Any]:
        wanted = self._route.annotations
        offered: dict[str, Any] = {"request": request, "viewer": viewer, "player": viewer}
        if "key" in wanted:
            offered["key"] = request_key(request)
        if "query" in wanted:
            offered["query"] = read_query(request, wanted["query"])
        if "body" in wanted:
            offered["body"] = await read_body(request, wanted["body"])
        return arguments_for(
            self._route.handler, {**self._services, **offered, **request.match_info}
        )

    async def _render(self, answer: object, request: web.Request) -> web.StreamResponse:
        match answer:
            case None:
                return web.Response(status=204)
            case web.StreamResponse():
                return answer
            case BaseModel():
                return json_response(answer, self._route.status)
            case Page(template, context, status):
                context = {"request": request, **page_context(request), **context}
                page = aiohttp_jinja2.get_env(request.app).get_template(template)
                text = "".join(await gather_with_pauses(page.generate(context)))
                return web.Response(text=text, status=status, content_type=HTML)
        raise TypeError(f"{self._route.path} returned a {type(answer).__name__}")


async def _tell_if_signed_in(
    request: web.Request, viewer: Viewer | None, response: web.StreamResponse
) -> None:
    """A signed-in page that polls must learn when it has begun to get a stranger's answers."""
    if viewers := request.app.get(VIEWERS):
        with suppress(Refusal):
            viewer = viewer or await viewers.viewer(request)
        response.headers["X-Signed-In"] = "yes" if viewer else "no"


def _require_key(request: web.Request, role: Role) -> None:
    key = request_key(request)
    if role is Role.HOST and not (key and key.may_host):
        raise Refusal("wrong_key", "Only a host may do this: send the host key as a bearer token.")
    if role is Role.METRICS and not (key and key.may_read_metrics):
        message = "/metrics needs a metrics key, or the host key, as a bearer token."
        raise Refusal("operator_only", message)


def _require_utf8(request: web.Request) -> None:
    # aiohttp passes stray bytes on as lone surrogates, which neither SQLite nor JSON can hold.
    try:
        request.raw_path.encode()
    except UnicodeEncodeError:
        raise Refusal("bad_address", "The address is not UTF-8.") from None
