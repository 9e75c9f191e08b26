"""Signed webhooks: stored with their cause, held until it is public, then sent and retried."""

from lobby.webhooks.courier import Courier
from lobby.webhooks.outbox import Event, Outbox
from lobby.webhooks.settings import WebhookSettings

__all__ = ["Courier", "Event", "Outbox", "WebhookSettings"]
