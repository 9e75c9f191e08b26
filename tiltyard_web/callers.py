"""Who is calling: from which address, and from which site."""

import asyncio
import hmac
import logging
import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from aiohttp import hdrs, web
from yarl import URL

from tiltyard_web.refusal import Refusal
from tiltyard_web.settings import WebSettings

logger = logging.getLogger(__name__)

SETTINGS = web.AppKey("settings", WebSettings)
WARNED_OF_PROXY = web.AppKey("warned_of_proxy", asyncio.Event)
_PUBLIC_ADDRESS = web.RequestKey("public_address", str)

_WITH_PORT = re.compile(r"\[(.+)\](?::\w+)?|([\d.]+):\w+")
_LOCAL_NETWORKS = [
    ip_network(network)
    for network in (
        *("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16"),
        *("::1/128", "fc00::/7", "fe80::/10"),
    )
]


def client_address(request: web.Request) -> str:
    """What a limit counts by if it spares nobody, not even this machine's network."""
    return public_address(request) or str(_client(request) or "")


def public_address(request: web.Request) -> str | None:
    """What the limits on one address count by; None for this machine and its local network."""
    if _PUBLIC_ADDRESS not in request:
        request[_PUBLIC_ADDRESS] = _counted_as(_client(request))
    return request[_PUBLIC_ADDRESS] or None


def _counted_as(address: IPv4Address | IPv6Address | None) -> str:
    if address is None or any(address in network for network in _LOCAL_NETWORKS):
        return ""
    # One subscriber has a whole /64.
    return str(address if address.version == 4 else ip_network((address, 64), strict=False))


def public_url(request: web.Request) -> str:
    """The start of an absolute link to this server, with no final slash."""
    if url := request.app[SETTINGS].public_url:
        return url
    scheme = _forwarded(request, "Proto") or request.scheme
    return f"{'https' if scheme.lower() in ('https', 'wss') else 'http'}://{_host(request)}"


def is_own_origin(request: web.Request) -> bool:
    """True if the request's Origin is this site."""
    origin = request.headers.get(hdrs.ORIGIN, "")
    public = request.app[SETTINGS].public_url
    try:
        url = URL(origin)
        if not url.absolute:
            return False
        if public and url.origin() == URL(public).origin():
            return True
        own = URL(f"{url.scheme}://{_host(request)}")
        # nginx's `$host` drops the port. Browsers share a cookie between ports in any case.
        return own.host == url.host and own.explicit_port in (url.port, None)
    except ValueError:
        return False


def is_allowed_origin(request: web.Request) -> bool:
    """True for our own pages, for allowed sites, and for programs, which send no Origin."""
    origin, allowed = request.headers.get(hdrs.ORIGIN), request.app[SETTINGS].allowed_origins
    return origin is None or origin in allowed or "*" in allowed or is_own_origin(request)


def check_origin(request: web.Request) -> None:
    if not is_allowed_origin(request):
        raise Refusal("foreign_origin", "Pages of that Origin are not in TILTYARD_ALLOWED_ORIGINS.")


def is_secret(given: str, secret: str) -> bool:
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _host(request: web.Request) -> str:
    host = _forwarded(request, "Host")
    return host if host and host.isascii() else request.host


def _forwarded(request: web.Request, field: str) -> str | None:
    """What our own proxy says of the browser's request. A chain of proxies lists it first."""
    if not _is_proxy(request, _parse(request.remote)):
        return None
    listed = request.headers.get(f"X-Forwarded-{field}", "").partition(",")[0].strip()
    return listed or (request.forwarded[0].get(field.lower()) if request.forwarded else None)


def _client(request: web.Request) -> IPv4Address | IPv6Address | None:
    address, hops = _parse(request.remote), _hops(request)
    if hops and address and not _counted_as(address) and not _is_proxy(request, address):
        _warn_of_unlisted_proxy(request, address)
    while hops and _is_proxy(request, address) and (earlier := _parse(hops.pop().strip())):
        address = earlier
    return address


def _hops(request: web.Request) -> list[str]:
    """The addresses that proxies have added, nearest last, in whichever header they use."""
    for header in (hdrs.X_FORWARDED_FOR, "X-Real-IP"):
        if header in request.headers:
            return ",".join(request.headers.getall(header)).split(",")
    return [hop["for"] for hop in request.forwarded if "for" in hop]


def _warn_of_unlisted_proxy(request: web.Request, address: IPv4Address | IPv6Address) -> None:
    if not (warned := request.app[WARNED_OF_PROXY]).is_set():
        warned.set()
        logger.warning(
            "A proxy at %s is not in TILTYARD_TRUSTED_PROXIES, so its visitors count as one",
            address,
        )


def _is_proxy(request: web.Request, address: IPv4Address | IPv6Address | None) -> bool:
    proxies = request.app[SETTINGS].trusted_proxies
    return address is not None and any(address in network for network in proxies)


def _parse(text: str | None) -> IPv4Address | IPv6Address | None:
    if with_port := _WITH_PORT.fullmatch(text or ""):  # as IIS and Azure write it
        text = with_port[1] or with_port[2]
    try:
        address = ip_address(text or "")
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
