"""The pages for signing in and up, and a player's account page."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from aiohttp import web
from pydantic import BaseModel, Field
from yarl import URL

from lobby.identity import discord_links
from lobby.identity.accounts import Accounts
from lobby.identity.players import Player
from lobby.identity.providers.service import Providers
from lobby.identity.settings import IdentitySettings
from lobby.store import Store
from tiltyard_web.callers import public_url
from tiltyard_web.error_codes import ERRORS
from tiltyard_web.refusal import Refusal
from tiltyard_web.routing import Arguments, Page, Role, Routes

routes = Routes("Accounts")

# A browser reads "//x" and "/\x" as another site, and drops tabs and line breaks first.
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f\x7f\\]{0,2000}")


class NextPage(BaseModel):
    next: str = Field("/", description="The page to go to once signed in.")

    def address(self, base_path: str) -> str:
        """Never off this site. `next` may leave out the base path."""
        path = self.next if _OWN_PATH.fullmatch(self.next) else "/"
        return path if path.startswith(f"{base_path}/") else base_path + path


@dataclass(eq=False, repr=False)
class SignInPage(Arguments):
    request: web.Request
    settings: IdentitySettings
    _store: Store
    _providers: Providers

    async def render(self, then: str, failed: Refusal | None = None) -> Page:
        settings = self.settings
        # At the public address, since that is where the provider sends the browser back.
        ways = [
            (provider.label, URL(f"{public_url(self.request)}/sign-in/{name}") % {"next": then})
            for name, provider in self._providers.by_name.items()
        ]
        has_accounts = await self._store.value("SELECT 1 FROM accounts LIMIT 1")
        context = {
            "next": then,
            "games_page": settings.sign_in_url and URL(settings.sign_in_url) % {"next": then},
            "providers": ways,
            "sign_up": settings.allows_sign_up,
            "passwords": settings.allows_sign_up or has_accounts,
            "id_claim": settings.jwt_id_claim,
            "failure": failed and (ERRORS[failed.code].text or failed.message),
        }
        return Page("accounts/sign_in.html", context, failed.status if failed else 200)


@routes.page("/sign-in", Role.ANYONE)
async def sign_in_page(query: NextPage, page: SignInPage) -> Page:
    return await page.render(query.address(page.settings.base_path))


@routes.page("/sign-up", Role.ANYONE)
async def sign_up_page(query: NextPage, settings: IdentitySettings) -> Page:
    context = {"next": query.address(settings.base_path), "sign_up": settings.allows_sign_up}
    return Page("accounts/sign_up.html", context)


@routes.page("/account", Role.PLAYER)
async def account_page(
    player: Player, accounts: Accounts, providers: Providers, store: Store
) -> Page:
    provider = next(
        (its for name, its in providers.by_name.items() if player.id.startswith(f"local:{name}:")),
        None,
    )
    renames_at = await accounts.next_rename_at(player.id)
    context = {
        "provider": provider and provider.label,
        "has_password": await accounts.has_password(player.id),
        "is_local": player.is_local,
        "renames_at": renames_at and datetime.fromtimestamp(renames_at, UTC),
        "offers_discord": "discord" in providers.by_name,
        "discord": await discord_links.find_link(store, player.id),
    }
    return Page("accounts/account.html", context)
