"""Serving under a path such as /arena, whether or not the proxy removes it from requests."""

from urllib.parse import unquote

from aiohttp import web
from yarl import URL

from tiltyard_web.callers import SETTINGS


def route_path(request: web.Request) -> str:
    """Return the request's path without the base path."""
    base, resource = request.app[SETTINGS].base_path, request.match_info.route.resource
    if resource is None or not base:
        return request.path.removeprefix(unquote(base))
    return resource.url_for(**request.match_info).path


def to_sign_in(request: web.Request) -> web.HTTPSeeOther:
    """Return the redirect to the sign-in page, which comes back to this one."""
    sign_in = URL(f"{request.app[SETTINGS].base_path}/sign-in")
    return web.HTTPSeeOther(sign_in.with_query(next=page_address(request)))


def page_address(request: web.Request) -> str:
    """Return the path and query of this request as its browser sees them, for a link back."""
    resource = request.match_info.route.resource
    path = resource.url_for(**request.match_info).raw_path if resource else "/"
    query = request.rel_url.raw_query_string
    return request.app[SETTINGS].base_path + path + (f"?{query}" if query else "")
