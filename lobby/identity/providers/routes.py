"""Leaving for a provider and coming back, and a player's link to Discord."""

import re
from typing import Annotated

from aiohttp import hdrs, web
from pydantic import BaseModel, Field
from yarl import URL

from lobby.identity import discord_links
from lobby.identity.credentials import Identity
from lobby.identity.discord_links import DiscordLink
from lobby.identity.pages import NextPage, SignInPage
from lobby.identity.players import Player
from lobby.identity.providers.attempts import LIFETIME_S, Attempt, new_secret
from lobby.identity.providers.service import Providers, declined
from lobby.identity.settings import IdentitySettings
from lobby.store import Store
from tiltyard_web.callers import public_url
from tiltyard_web.dispatch import json_response, sign_in_first
from tiltyard_web.refusal import Refusal
from tiltyard_web.routing import Limit, Page, Role, Routes

routes = Routes("Accounts")

_BROWSER_COOKIE = "tiltyard_browser"
_SECRET = re.compile(r"[\w-]{43}")
_LIMIT = Limit(300, 600)


class Callback(BaseModel):
    state: str = ""
    code: str = ""
    iss: str | None = None
    error: str | None = None


class Mention(BaseModel):
    mention: bool


class Authorization(BaseModel):
    url: str = Field(description="Where this browser goes next. It comes back to /account.")


@routes.page("/sign-in/{provider}", Role.ANYONE, limit=_LIMIT, allows_head=False)
async def leave_for_provider(
    provider: str, query: NextPage, providers: Providers, page: SignInPage
) -> Page | web.Response:
    attempt = _attempt(page.request, provider, query.address(page.settings.base_path))
    try:
        return _remembering(attempt, _redirect(await providers.begin(attempt)))
    except Refusal as refusal:
        return await page.render(attempt.next, refusal)


@routes.page("/sign-in/{provider}/callback", Role.ANYONE, limit=_LIMIT, allows_head=False)
async def return_from_provider(
    provider: str,
    query: Callback,
    viewer: Player | None,
    request: web.Request,
    providers: Providers,
    page: SignInPage,
    identity: Identity,
    store: Store,
) -> Page | web.Response:
    attempt = None
    try:
        service = providers[provider]
        browser = request.cookies.get(_BROWSER_COOKIE, "")
        attempt = providers.take_attempt(provider, query.state, browser)
        response = _redirect(f"{URL(public_url(request)).origin()}{attempt.next}")
        if query.error == "access_denied" and attempt.link_to:
            return response
        if query.error or not query.code:
            raise declined(query.error)
        if attempt.link_to and not (viewer and viewer.id == attempt.link_to):
            raise sign_in_first()
        user = await service.identify(attempt, query.code, query.iss)
        if not attempt.link_to:
            await identity.set_cookie(request, response, await identity.begin_session(user.player))
        if user.discord:
            async with store.write() as tx:
                await discord_links.link(tx, attempt.link_to or user.player.id, *user.discord)
    except Refusal as refusal:
        return await page.render(
            attempt.next if attempt else f"{page.settings.base_path}/", refusal
        )
    return response


@routes.post("/api/me/discord", Role.PLAYER, limit=_LIMIT)
async def link_discord(
    player: Player, request: web.Request, providers: Providers, settings: IdentitySettings
) -> Annotated[web.Response, Authorization]:
    """Begin to link a Discord account, for mentions. A link never signs anyone in."""
    attempt = _attempt(request, "discord", f"{settings.base_path}/account", link_to=player.id)
    return _remembering(attempt, json_response(Authorization(url=await providers.begin(attempt))))


@routes.patch("/api/me/discord", Role.PLAYER)
async def choose_mentions(body: Mention, player: Player, store: Store) -> DiscordLink:
    """Choose whether announcements in Discord mention you."""
    async with store.write() as tx:
        await discord_links.set_mention(tx, player.id, body.mention)
        if link := await discord_links.find_link(tx, player.id):
            return link
    raise Refusal("discord_not_linked", "Link a Discord account first.")


@routes.delete("/api/me/discord", Role.PLAYER, status=204)
async def unlink_discord(player: Player, store: Store) -> None:
    """Forget your Discord account."""
    async with store.write() as tx:
        await discord_links.unlink(tx, player.id)


def _attempt(request: web.Request, provider: str, then: str, link_to: str | None = None) -> Attempt:
    browser = request.cookies.get(_BROWSER_COOKIE, "")  # Kept, for sign-ins in its other tabs.
    callback = f"{public_url(request)}/sign-in/{provider}/callback"
    browser = browser if _SECRET.fullmatch(browser) else new_secret()
    return Attempt(provider, browser, callback, then, link_to)


def _remembering(attempt: Attempt, response: web.Response) -> web.Response:
    response.set_cookie(
        _BROWSER_COOKIE,
        attempt.browser,
        max_age=LIFETIME_S,
        httponly=True,
        samesite="Lax",
        secure=attempt.redirect_uri.startswith("https:"),
    )
    return response


def _redirect(url: str) -> web.Response:
    headers = {
        hdrs.LOCATION: url if url.isascii() else str(URL(url)),
        hdrs.CACHE_CONTROL: "no-store",
    }
    return web.Response(status=303, headers=headers)
