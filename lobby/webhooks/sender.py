"""Delivers the outbox: at least once, one webhook at a time to each address."""

import asyncio
import logging
import math
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

import aiohttp
import orjson
from yarl import URL

from lobby.identity.discord_links import mentions
from lobby.store import Reader, Row, Store
from lobby.webhooks.address import BodyFormat
from lobby.webhooks.announcements import announce, called_players
from lobby.webhooks.chat_formats import discord_message, discord_url, slack_message
from lobby.webhooks.events import Event
from lobby.webhooks.outbox import Outbox
from lobby.webhooks.rate_limits import interval_s, retry_after_s
from lobby.webhooks.settings import WebhookSettings
from lobby.webhooks.signature import BASE64_PREFIX, signed_headers, signing_key
from tiltyard_web.clock import Clock
from tiltyard_web.tasks import wait_at_most

# Due times are on the wall clock, which can be set while a timer runs.
_LONGEST_SLEEP_S = 30
_PAUSE_AFTER_ERROR_S = 5
_REASON_BYTES = 300
# A chat service that answers so will refuse the same message again.
_FINAL_IN_CHAT = {HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.GONE}
_DELETED_IN_CHAT = {HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND}

log = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class WebhookSender:
    """Sends what is due. A slow or dead receiver delays only its own webhooks."""

    _store: Store
    _outbox: Outbox
    _settings: WebhookSettings
    _clock: Clock

    def __post_init__(self) -> None:
        self._key = signing_key(self._settings.webhook_secret)
        self._formats: dict[str, BodyFormat] = {
            str(address.url): address.format for address in self._settings.webhook_urls
        }

    async def run(self) -> None:
        """Deliver until cancelled."""
        self._warn_of_plain_secret()
        await self._forget_removed_addresses()
        timeout = aiohttp.ClientTimeout(total=self._settings.webhook_timeout_s)
        async with aiohttp.ClientSession(timeout=timeout) as http, asyncio.TaskGroup() as tasks:
            for url, changed in self._outbox.changed.items():
                tasks.create_task(self._serve(http, url, changed))

    def _warn_of_plain_secret(self) -> None:
        is_plain = not self._settings.webhook_secret.startswith(BASE64_PREFIX)
        if is_plain and "json" in self._formats.values():
            log.warning(
                "TILTYARD_WEBHOOK_SECRET does not begin with whsec_, so its text is the key. "
                "Give a Standard Webhooks library whsec_ followed by that text in base64, "
                "or it will reject every signature"
            )

    async def _forget_removed_addresses(self) -> None:
        for (url,) in await self._store.all("SELECT DISTINCT url FROM webhooks"):
            if url not in self._formats:
                async with self._store.write() as tx:
                    count = await tx.execute("DELETE FROM webhooks WHERE url = ?", url)
                log.warning("Dropped %d webhooks for %s, no longer an address", count, _host(url))

    async def _serve(self, http: aiohttp.ClientSession, url: str, changed: asyncio.Event) -> None:
        while True:
            changed.clear()
            try:
                while webhook := await self._take_due(url):
                    if (wait_s := await self._deliver(http, webhook)) == math.inf:
                        return
                    await asyncio.sleep(wait_s)
                sleep_s = await self._time_to_next(url)
            except sqlite3.Error:
                log.exception("Could not send the webhooks for %s", _host(url))
                sleep_s = _PAUSE_AFTER_ERROR_S
            await wait_at_most(changed, sleep_s)

    async def _time_to_next(self, url: str) -> float:
        due_at = await self._store.value("SELECT min(due_at) FROM webhooks WHERE url = ?", url)
        return (
            _LONGEST_SLEEP_S
            if due_at is None
            else min(due_at - self._clock.now(), _LONGEST_SLEEP_S)
        )

    async def _take_due(self, url: str) -> Row | None:
        # In a transaction, so that an event being held back at this moment is not taken.
        async with self._store.write() as tx:
            return await tx.one(
                """UPDATE webhooks SET sent_at = coalesce(sent_at, due_at) WHERE number =
                   (SELECT number FROM webhooks WHERE url = ? AND due_at <= ?
                    ORDER BY due_at, number LIMIT 1) RETURNING *""",
                url,
                self._clock.now(),
            )

    async def _deliver(self, http: aiohttp.ClientSession, webhook: Row) -> float:
        """Make one attempt. Returns how long to leave the address alone afterwards."""
        url = webhook["url"]
        body_format = self._formats[url]
        is_chat = body_format != "json"
        try:
            if not self._is_wanted(webhook):
                await self._delete(webhook)
                return 0
            status, headers, reason = await self._post(http, webhook)
        except Exception as error:  # Counted as an attempt, so no event can block its address.
            await self._retry_or_drop(webhook, type(error).__name__)  # Its text may quote the URL.
            return 0
        if wait_s := retry_after_s(status, headers, self._clock.now()):
            log.warning("%s is busy (status %d): waiting %g s", _host(url), status, wait_s)
            return wait_s  # The webhook stays first in line, and has used none of its attempts.
        if is_chat and status in _DELETED_IN_CHAT:
            # Discord restricts a sender that keeps calling a deleted webhook.
            log.error("%s knows no such webhook: it gets nothing until a restart", _host(url))
            return math.inf
        if 200 <= status < 300:
            await self._delete(webhook)
        else:
            is_final = is_chat and status in _FINAL_IN_CHAT
            await self._retry_or_drop(webhook, f"status {status}{reason}", is_final=is_final)
        return interval_s(body_format, headers)

    def _is_wanted(self, webhook: Row) -> bool:
        """An address may have been given narrower filters since the event was stored."""
        event, data = Event(webhook["event"]), orjson.loads(webhook["data"])
        addresses = self._settings.webhook_urls
        return any(str(a.url) == webhook["url"] and a.wants(event, data) for a in addresses)

    async def _post(
        self, http: aiohttp.ClientSession, webhook: Row
    ) -> tuple[int, Mapping[str, str], str]:
        """Return the answer's status and headers, and a chat service's reason for the log."""
        url, body_format = webhook["url"], self._formats[webhook["url"]]
        body, headers = await self._body(webhook), {"Content-Type": "application/json"}
        if body_format == "json":
            headers |= signed_headers(self._key, webhook["id"], self._clock.now(), body)
        target = discord_url(url) if body_format == "discord" else url
        async with http.post(target, data=body, headers=headers, allow_redirects=False) as response:
            reason = ""
            if not response.ok and body_format != "json":
                text = (await response.content.read(_REASON_BYTES)).decode(errors="replace")
                reason = f": {text.replace(URL(url).name, '…')!r}"  # The name is the secret.
            return response.status, response.headers, reason

    async def _body(self, webhook: Row) -> bytes:
        """Names, and who wants to be mentioned, are as they stand now: an event may wait long."""
        event, data = Event(webhook["event"]), orjson.loads(webhook["data"])
        await _use_present_names(self._store, data)
        match self._formats[webhook["url"]]:
            case "discord":
                users = await mentions(self._store, called_players(event, data))
                announcement = announce(event, data, self._settings.site_name)
                return orjson.dumps(discord_message(announcement, sorted({*users.values()})))
            case "slack":
                return orjson.dumps(slack_message(announce(event, data, self._settings.site_name)))
        envelope = {
            "type": webhook["event"],
            "timestamp": datetime.fromtimestamp(webhook["sent_at"], UTC),
            "data": data,
        }
        return orjson.dumps(envelope, option=orjson.OPT_UTC_Z)

    async def _retry_or_drop(self, webhook: Row, failure: str, *, is_final: bool = False) -> None:
        waits_s = [] if is_final else self._settings.webhook_retries_s[webhook["attempts"] :]
        if waits_s:
            async with self._store.write() as tx:
                await tx.execute(
                    "UPDATE webhooks SET attempts = attempts + 1, due_at = ? WHERE number = ?",
                    self._clock.now() + waits_s[0],
                    webhook["number"],
                )
        else:
            await self._delete(webhook)
        log.log(
            logging.WARNING if waits_s else logging.ERROR,
            "Webhook %s to %s failed (%s): %s",
            webhook["id"],
            _host(webhook["url"]),
            failure,
            f"next attempt in {waits_s[0]:g} s" if waits_s else "dropped",
        )

    async def _delete(self, webhook: Row) -> None:
        async with self._store.write() as tx:
            await tx.execute("DELETE FROM webhooks WHERE number = ?", webhook["number"])


async def _use_present_names(db: Reader, data: dict[str, Any]) -> None:
    parts = [data, *data.get("matches", ())]
    players = [player for part in parts for player in part.get("players", ()) if player]
    sql = "SELECT id, name FROM players WHERE id IN (SELECT value FROM json_each(?))"
    rows = await db.all(sql, orjson.dumps([player["id"] for player in players]).decode())
    names = {row["id"]: row["name"] for row in rows}
    for player in players:
        player["name"] = names.get(player["id"], player["name"])


def _host(url: str) -> str:
    """Return the part of an address that may be logged: chat services keep secrets in the path."""
    return URL(url).host_port_subcomponent or ""
