import base64
import math
from email.utils import formatdate

import pytest
from pydantic import ValidationError
from standardwebhooks import Webhook

from lobby.webhooks.events import Event
from lobby.webhooks.outbox import Outbox
from lobby.webhooks.rate_limits import retry_after_s
from lobby.webhooks.sender import WebhookSender
from lobby.webhooks.settings import WebhookSettings
from tests.lobby.receiver import Receiver
from tests.lobby.webhooks.delivery import SECRET, delivering, emptied, manual_sample, settings_for


async def add(store, outbox, name, **when):
    async with store.write() as tx:
        await outbox.add(tx, Event.RESULT, {"name": name}, **when)


def names(receiver):
    return [webhook["data"]["name"] for webhook in receiver.webhooks]


@pytest.fixture
async def receiver(clock):
    async with Receiver(clock.now) as running:
        yield running


async def test_a_webhook_is_signed_over_its_id_time_and_body(store, clock, receiver):
    async with delivering(store, settings_for(receiver.url), clock) as outbox:
        await add(store, outbox, "Zoë")
        await emptied(store, clock)
    ((headers, body),) = receiver.requests
    assert Webhook(SECRET).verify(body, headers).keys() == {"type", "timestamp", "data"}
    assert names(receiver) == ["Zoë"]


async def test_it_is_stored_with_its_cause_or_not_at_all_and_outlives_a_restart(
    store, clock, receiver
):
    settings = settings_for(receiver.url)
    with pytest.raises(LookupError):
        async with store.write() as tx:
            await Outbox(settings, clock).add(tx, Event.RESULT, {"name": "undone"})
            raise LookupError
    await add(store, Outbox(settings, clock), "kept")
    async with delivering(store, settings, clock):
        await emptied(store, clock)
    assert names(receiver) == ["kept"]


async def test_nothing_is_sent_before_it_is_public(store, clock, receiver):
    async with delivering(store, settings_for(receiver.url), clock) as outbox:
        await add(store, outbox, "held", not_before=math.inf, subject="held")
        public_at = clock.now() + 30
        await add(store, outbox, "timed", not_before=public_at)
        await clock.advance(25)
        assert receiver.requests == []
        clock.jump(5)
        await receiver.until(1)
        assert names(receiver) == ["timed"]
        async with store.write() as tx:
            await outbox.reschedule(tx, "held", 0)
        await emptied(store, clock)
    assert names(receiver) == ["timed", "held"]


@pytest.mark.parametrize(("statuses", "attempts"), [([500, 200], 2), ([500, 302, 404, 200], 3)])
async def test_the_same_webhook_is_retried_so_many_times(
    store, clock, receiver, caplog, statuses, attempts
):
    receiver.statuses = statuses
    async with delivering(store, settings_for(receiver.url), clock) as outbox:
        await add(store, outbox, "again")
        await emptied(store, clock)
    sent = [(headers["webhook-id"], body) for headers, body in receiver.requests]
    assert sent == sent[:1] * attempts
    logged = " ".join(r.getMessage() for r in caplog.records if r.name.startswith("lobby"))
    assert "status 500" in logged
    assert "secret-path" not in logged


async def test_a_receiver_that_hangs_delays_no_other(store, clock, receiver):
    async with Receiver() as hung:
        hung.answering.clear()
        settings = settings_for(hung.url, receiver.url, webhook_timeout_s=100)
        async with delivering(store, settings, clock) as outbox:
            for name in "abc":
                await add(store, outbox, name)
            await receiver.until(3)
    assert names(receiver) == ["a", "b", "c"]


async def test_the_backlog_keeps_the_newest_and_only_for_current_addresses(store, clock, receiver):
    before = Outbox(settings_for(receiver.url, f"{receiver.url}/removed", webhook_backlog=2), clock)
    for name in "abc":
        await add(store, before, name)
    async with delivering(store, settings_for(receiver.url), clock):
        await emptied(store, clock)
    assert names(receiver) == ["b", "c"]


def test_addresses_need_a_secret():
    with pytest.raises(ValidationError, match="TILTYARD_WEBHOOK_SECRET"):
        WebhookSettings(webhook_urls=["http://127.0.0.1/"])


async def test_a_secret_without_its_prefix_gets_a_warning_whose_advice_works(
    store, clock, receiver, caplog
):
    secret = "plain text, not base64!"
    settings = WebhookSettings(
        webhook_urls=[receiver.url], webhook_secret=secret, webhook_timeout_s=1000
    )
    async with delivering(store, settings, clock) as outbox:
        await add(store, outbox, "plain")
        await emptied(store, clock)
    assert "does not begin with whsec_" in caplog.text
    assert secret not in caplog.text
    ((headers, body),) = receiver.requests
    assert Webhook("whsec_" + base64.b64encode(secret.encode()).decode()).verify(body, headers)
    assert manual_sample()(secret, headers, body)


@pytest.mark.parametrize("status", [429, 503])
async def test_retry_after_pauses_the_whole_address_and_uses_no_attempt(
    store, clock, receiver, status
):
    receiver.statuses = [(status, {"Retry-After": "3"})]
    async with delivering(store, settings_for(receiver.url, webhook_retries_s=[]), clock) as outbox:
        for name in "ab":
            await add(store, outbox, name)
        await emptied(store, clock)
    assert names(receiver) == ["a", "a", "b"]
    assert receiver.arrived_at[1] - receiver.arrived_at[0] >= 2.99


@pytest.mark.parametrize(
    ("value", "wait_s"),
    [
        ("7", 7),
        (formatdate(1090, usegmt=True), 90),
        (formatdate(900, usegmt=True), 0),
        ("inf", 86_400),
        ("nan", 0),
        ("-5", 0),
        ("soon", 0),
    ],
)
def test_retry_after_is_seconds_or_a_date(value, wait_s):
    assert retry_after_s(429, {"Retry-After": value}, now=1000) == wait_s


@pytest.mark.parametrize(
    ("filters", "wanted"),
    [
        ({}, "abcd"),
        ({"events": ["champion"]}, "b"),
        ({"game": "chess"}, "abc"),
        ({"public_only": True}, "ad"),
        ({"public_only": True, "game": "go", "events": ["result"]}, "d"),
    ],
)
async def test_an_address_gets_only_what_its_filters_allow(store, clock, receiver, filters, wanted):
    events = [
        (Event.RESULT, {"name": "a", "game": "chess", "cup": {"public": True}}),
        (Event.CHAMPION, {"name": "b", "game": "chess", "cup": {"public": False}}),
        (Event.RESULT, {"name": "c", "game": "chess", "cup": None}),
        (Event.RESULT, {"name": "d", "game": "go", "cup": {"public": True}}),
    ]
    async with delivering(store, settings_for({"url": receiver.url, **filters}), clock) as outbox:
        async with store.write() as tx:
            for event, data in events:
                await outbox.add(tx, event, data)
        await emptied(store, clock)
    assert "".join(names(receiver)) == wanted


@pytest.mark.parametrize(
    "address", [{"public": True}, {"events": ["results"]}, {"events": []}, {"format": "irc"}]
)
def test_a_misspelt_address_is_refused(address):
    with pytest.raises(ValidationError, match=next(iter(address))):
        settings_for({"url": "http://127.0.0.1/", **address})


async def test_a_fault_in_the_senders_loop_ends_it_and_so_the_process(store, clock, receiver):
    settings = settings_for(receiver.url)
    sender = WebhookSender(store, Outbox(settings, clock), settings, clock)
    sender._time_to_next = None
    with pytest.RaisesGroup(TypeError):
        await sender.run()


async def test_an_unreadable_webhook_blocks_no_other(store, clock, receiver):
    settings = settings_for(receiver.url)
    for name in ("damaged", "whole"):
        await add(store, Outbox(settings, clock), name)
    async with store.write() as tx:
        await tx.execute("UPDATE webhooks SET data = '{' WHERE data LIKE '%damaged%'")
    async with delivering(store, settings, clock):
        await emptied(store, clock)
    assert names(receiver) == ["whole"]
