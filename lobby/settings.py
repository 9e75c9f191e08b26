"""Every setting of a server with a lobby. Each part states its own."""

from lobby.identity import IdentitySettings
from lobby.maps import MapSettings
from lobby.webhooks import WebhookSettings


class LobbySettings(WebhookSettings, MapSettings, IdentitySettings):
    """The lobby's settings, and through `IdentitySettings` the relay's."""
