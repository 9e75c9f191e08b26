"""The web application, and what every request passes: limits, errors and security headers."""

import asyncio
import copy
import logging
import os
from collections import Counter
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote

import aiohttp_jinja2
import jinja2
from aiohttp import web
from aiohttp.typedefs import Handler

from tiltyard_web import metrics, site_theme, word_scripts
from tiltyard_web.base_path import page_address, route_path
from tiltyard_web.callers import (
    SETTINGS,
    WARNED_OF_PROXY,
    check_origin,
    is_allowed_origin,
    public_address,
)
from tiltyard_web.clock import CLOCK, Clock
from tiltyard_web.dispatch import add_routes
from tiltyard_web.keys import KEYS, Keys, request_key
from tiltyard_web.problems import problem_response, refusal_of
from tiltyard_web.refusal import Refusal
from tiltyard_web.request_budget import WorkBudget
from tiltyard_web.routing import Role, Route, Routes
from tiltyard_web.scheduler import Scheduler
from tiltyard_web.settings import WebSettings
from tiltyard_web.site_theme import SiteTheme
from tiltyard_web.sockets import OPEN_SOCKETS

logger = logging.getLogger(__name__)
routes = Routes("Server")

MAX_BODY_BYTES = 1_000_000
_IN_FLIGHT = web.AppKey("in_flight", Counter[str])
_WORK_BUDGET = web.AppKey("work_budget", WorkBudget)
_QUEUE = web.AppKey("request_queue", Scheduler)
"""Starts requests one at a time, so that frames are read between them. It is not the spectators'
scheduler, or a flood of requests would hold their chunks back."""
_SOCKET_QUEUE = web.AppKey("socket_queue", Scheduler)
"""The same for handshakes. Sockets have limits of their own, and must not wait behind readers."""
_POLICY = web.AppKey("content_security_policy", str)
_FOLDER = Path(__file__).parent
_EMBEDDABLE = web.RequestKey("embeddable", bool)
_NEVER_QUEUED = ("/edge/", "/healthz")
_OPEN_TO_ANY_SITE = ("/static/", "/renderers/", "/api/live", "/api/battles/")


def new_application(settings: WebSettings, clock: Clock) -> web.Application:
    app = web.Application(middlewares=[_limit_and_catch], client_max_size=MAX_BODY_BYTES)
    app[SETTINGS] = settings
    app[CLOCK] = clock
    app[KEYS] = Keys(settings.host_key)
    app[WARNED_OF_PROXY] = asyncio.Event()
    app[OPEN_SOCKETS] = set()
    app[_IN_FLIGHT] = Counter()
    app[_WORK_BUDGET] = WorkBudget(settings.work_per_address, clock)
    app[_POLICY] = _content_security_policy(settings)
    app[_QUEUE], app[_SOCKET_QUEUE] = Scheduler(), Scheduler()
    templates = jinja2.FileSystemLoader(_FOLDER / "templates")
    aiohttp_jinja2.setup(
        app, loader=templates, auto_reload=False, trim_blocks=True, lstrip_blocks=True
    )
    theme = SiteTheme(settings)
    aiohttp_jinja2.get_env(app).globals.update(
        base=settings.base_path, site=theme, route_path=route_path, page_address=page_address
    )
    app.on_startup.append(_add_prefixed_routes)
    app.on_response_prepare.append(_add_headers)
    add_routes(app, [*routes, *metrics.routes, *word_scripts.routes, *site_theme.routes], theme)
    app.router.add_static("/static", _FOLDER / "static")
    return app


async def _add_prefixed_routes(app: web.Application) -> None:
    """Serve every route under the base path too. It runs at startup, once all are added."""
    base = unquote(app[SETTINGS].base_path)
    if not base:
        return
    resources = list(app.router.resources())
    for resource in resources:
        prefixed = copy.copy(resource)  # it shares the original's routes
        prefixed.add_prefix(base)
        app.router.register_resource(prefixed)
    if all(resource.canonical != base for resource in resources):
        add_routes(app, [Route("GET", base, Role.ANYONE, _to_front_page, topic=None)])


async def _to_front_page(request: web.Request) -> web.StreamResponse:
    raise web.HTTPFound(f"{request.app[SETTINGS].base_path}/")


def _content_security_policy(settings: WebSettings) -> str:
    # Renderers may compile WebAssembly. Their loaders unpack fonts, models and sounds into data:
    # and blob: URLs, and run decoders in web workers.
    local = "'self' data: blob:"
    # A player's direct link leads to a worker, which may join later and at any address.
    sockets = " ws: wss:" if settings.redis else ""
    return "; ".join(
        [
            "default-src 'self'",
            "script-src 'self' 'wasm-unsafe-eval'",
            "worker-src 'self' blob:",
            *(f"{kind}-src {local}" for kind in ("img", "font", "media")),
            f"connect-src {local}{sockets}",
            "object-src 'none'",
            "base-uri 'none'",
            "form-action 'self'",
        ]
    )


def allow_embedding(request: web.Request) -> None:
    """Let any site frame the page that answers this request."""
    request[_EMBEDDABLE] = True


@routes.get("/healthz", Role.ANYONE)
async def get_health() -> web.Response:
    """Answer 200 while the process is running."""
    return web.json_response({"status": "ok"})


@web.middleware
async def _limit_and_catch(request: web.Request, handler: Handler) -> web.StreamResponse:
    in_flight, address = request.app[_IN_FLIGHT], public_address(request)
    limit = request.app[SETTINGS].max_sockets_per_address
    if address:
        in_flight[address] += 1
    try:
        if address and in_flight[address] > limit:
            raise Refusal("too_many_connections", f"One address may have {limit} connections.")
        if not request.host.isascii():  # it is copied into links
            raise Refusal("bad_request", "The Host header must be ASCII.")
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            return _preflight(request)
        return await _within_budget(request, handler, address)
    except Refusal as refusal:
        return problem_response(request, refusal)
    except web.HTTPError as error:
        return problem_response(request, refusal_of(error))
    except web.HTTPException:
        raise
    except ConnectionError:
        return web.Response(status=HTTPStatus.BAD_REQUEST)  # nobody is left to read it
    except Exception:
        # The route's pattern, not its path: ids in a path are as good as passwords.
        resource = request.match_info.route.resource
        logger.exception("A request failed", extra={"route": resource and resource.canonical})
        if request.writer.output_size:
            raise
        failure = Refusal("server_error", "The server failed; see its log.")
        return problem_response(request, failure)
    finally:
        if address:
            in_flight[address] -= 1
            if not in_flight[address]:
                del in_flight[address]


async def _within_budget(
    request: web.Request, handler: Handler, address: str | None
) -> web.StreamResponse:
    if route_path(request).startswith(_NEVER_QUEUED):
        return await handler(request)
    if route_path(request).startswith("/ws/"):
        await request.app[_SOCKET_QUEUE].wait()
        return await handler(request)
    await request.app[_QUEUE].wait()
    _require_static_file(request)
    if address is None or request_key(request):
        return await handler(request)
    budget = request.app[_WORK_BUDGET]
    await budget.check(address)
    return await budget.charging(address, handler(request))


def _require_static_file(request: web.Request) -> None:
    """aiohttp finds a file missing only as it answers, and then says nothing of why."""
    resource = request.match_info.route.resource
    if isinstance(resource, web.StaticResource):
        path = f"{resource.get_info()['directory']}/{request.match_info['filename']}"
        if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises for a name too long)
            raise web.HTTPNotFound


def _preflight(request: web.Request) -> web.Response:
    check_origin(request)
    headers = {
        "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
        "Access-Control-Allow-Headers": "Authorization, Content-Type",
        "Access-Control-Max-Age": "600",
    }
    return web.Response(status=HTTPStatus.NO_CONTENT, headers=headers)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    if response.status == HTTPStatus.SWITCHING_PROTOCOLS:
        return
    framing = "" if request.get(_EMBEDDABLE) else "; frame-ancestors 'self'"
    headers = response.headers
    headers["Content-Security-Policy"] = request.app[_POLICY] + framing
    headers["X-Content-Type-Options"] = "nosniff"
    headers["Referrer-Policy"] = "same-origin"
    is_file = isinstance(response, web.FileResponse)
    headers.setdefault("Cache-Control", "no-cache" if is_file else "no-store")
    # Never with credentials: another site's page shows a bearer token, not our cookie.
    if route_path(request).startswith(_OPEN_TO_ANY_SITE):
        headers["Access-Control-Allow-Origin"] = "*"
    elif "Origin" in request.headers and is_allowed_origin(request):
        headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
        headers.add("Vary", "Origin")
