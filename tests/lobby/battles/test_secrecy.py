"""When a result may be known, if its battle is unknown, lost or stopped."""

import threading
import time

import pytest

from tests.lobby.client import HOST
from tests.relay.clients import Clients, eventually
from tests.workers.cluster import until

DELAY_S = 1.5


@pytest.fixture
async def site(open_site):
    return await open_site(default_game="joust", delays_s=[DELAY_S])


@pytest.fixture
async def host(site):
    async with Clients() as clients:
        yield await clients.host(site)


async def games(site, viewer=None):
    return (await site.call("GET", "/api/history?player=b", as_=viewer))["games"]


@pytest.mark.parametrize(("battle", "is_secret"), [("0" * 24, True), ("my-own-id", False)])
async def test_a_report_of_a_battle_not_heard_of_waits_for_the_longest_delay(
    site, battle, is_secret
):
    terms = {"name": "The cup", "preset": "open", "seats": 4}
    cup = f"/api/cups/{(await site.call('POST', '/api/cups', terms, as_='b'))['id']}"
    for player in "br":
        await site.call("POST", f"{cup}/entries", {"accept_live": True}, as_=player)
    await site.call("POST", f"{cup}/start", as_="b")

    async def champion(viewer=None):
        return (await site.call("GET", cup, as_=viewer))["champion"]

    report = {"id": 1, "players": ["b", "r"], "winner": "r", "battle": battle}
    reported_at = time.monotonic()
    await site.call("POST", "/api/reports", report, as_=HOST)
    if is_secret:
        assert await champion("b") == await until(champion) == "r"
        assert time.monotonic() >= reported_at + DELAY_S
    else:
        assert await champion() == "r"


async def test_a_result_whose_log_is_lost_still_waits_for_its_delay(site, host):
    ended_at = await host.end(await host.open(DELAY_S))
    await site.stop()
    for file in (site.data / "battles").iterdir():
        file.unlink()
    await site.start()
    assert [game["winner"] for game in await games(site, "r")] == ["blue"]
    (game,) = await until(lambda: games(site))
    assert time.monotonic() >= ended_at + DELAY_S
    assert not game["replay"]


async def test_a_stop_during_the_tail_leaves_the_players_their_replay_after_a_restart(site, host):
    battle = await host.open(DELAY_S)
    await host.frame(battle, 0)
    await host.end(battle)
    await host.send("stop_live", battle=battle)
    await eventually(lambda: site.battle_server.battles.active.get(battle) is None)
    await site.stop()
    await site.start()
    assert [game["replay"] for game in await games(site)] == [False]
    assert [game["replay"] for game in await games(site, "b")] == [True]
    assert (await site.call("GET", "/api/live"))["replays"] == []


async def test_the_stop_of_a_battle_with_no_row_is_confirmed_only_once_it_is_on_disk(site):
    registry, disk_is_free = site.battle_server.battles, threading.Event()
    battles = registry.context.listener._lobby
    registry.disk.submit(lambda: disk_is_free.wait(10))
    confirmation = battles.stop("0" * 24)
    await eventually(lambda: not battles.unstored_orders)
    assert not confirmation.done()
    disk_is_free.set()
    assert await confirmation is None
    assert registry.logs.stopped() == ["0" * 24]
