"""The providers that the operator has set up, and a sign-in's way to one and back."""

import logging
from importlib.metadata import version

from cachetools import TTLCache

from lobby.identity.providers.attempts import LIFETIME_S, Attempt, Provider
from lobby.identity.settings import IdentitySettings
from lobby.store import Reader
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal

_MAX_ATTEMPTS = 20_000

log = logging.getLogger(__name__)


class Providers:
    def __init__(self, settings: IdentitySettings, db: Reader, clock: Clock) -> None:
        wanted = settings.oidc_issuer or settings.discord_client_id
        self.by_name = _set_up(settings, db, clock) if wanted else {}
        self._attempts = TTLCache[str, Attempt](_MAX_ATTEMPTS, LIFETIME_S, clock.monotonic)

    def __getitem__(self, name: str) -> Provider:
        if name not in self.by_name:
            raise Refusal("not_found", "This server has no such way to sign in.")
        return self.by_name[name]

    async def begin(self, attempt: Attempt) -> str:
        """Return the address to which the browser goes."""
        url = await self[attempt.provider].authorization_url(attempt)
        self._attempts[attempt.state] = attempt
        return url

    def take_attempt(self, provider: str, state: str, browser: str) -> Attempt:
        """Return the sign-in that a browser has come back from. Each comes back once."""
        attempt = self._attempts.get(state)
        if attempt is None or (attempt.provider, attempt.browser) != (provider, browser):
            message = "This state is unknown, expired, used, or from another browser."
            raise Refusal("sign_in_expired", message)
        return self._attempts.pop(state)


def declined(error: str | None) -> Refusal:
    """For a provider that has sent the browser back with no code."""
    if error == "access_denied":
        return Refusal("sign_in_cancelled", "The sign-in was cancelled at the provider.")
    log.warning("A sign-in service gave no code, but the error %r", error and error[:200])
    return Refusal("sign_in_refused", "The sign-in service gave no code.")


def _set_up(settings: IdentitySettings, db: Reader, clock: Clock) -> dict[str, Provider]:
    # Imported here, so that a server with no provider does not load Authlib.
    from lobby.identity.providers.discord import Discord
    from lobby.identity.providers.oauth import OAuthClient
    from lobby.identity.providers.oidc import OpenIdConnect

    providers: dict[str, Provider] = {}
    site, release = settings.site_url, version("tiltyard")
    if settings.oidc_issuer and settings.oidc_client_id:
        agent = f"Tiltyard/{release}"
        client = OAuthClient(settings.oidc_client_id, settings.oidc_client_secret, agent)
        providers["oidc"] = OpenIdConnect(client, settings.oidc_issuer, settings, db, clock)
    if settings.discord_client_id:
        agent = f"DiscordBot ({site}, {release})"  # The form that Discord asks for.
        client = OAuthClient(settings.discord_client_id, settings.discord_client_secret, agent)
        providers["discord"] = Discord(client, settings.discord_url)
    return providers
