"""A host that is silent, replaced, paused or sent elsewhere."""

import math
import time
from unittest import mock

import pytest

from lobby.battles.replays import Replays
from tests.faulty_proxy import FaultyProxy
from tests.relay.clients import eventually, unit
from tests.relay.stand_in_room import StandInRoom
from tiltyard_web import heartbeat


@pytest.fixture
def heard(server):
    return StandInRoom(server)


@pytest.fixture
async def proxy(server):
    async with FaultyProxy(server.port) as proxy:
        proxy.host_key = server.host_key
        yield proxy


async def start_room(heard, host):
    battle = heard.start(0).info.id
    await host.next("start", battle=battle)
    await host.send("started", battle=battle)
    await host.sync()
    return battle


async def test_a_silent_host_is_away_and_gets_no_start(clients, server, proxy, heard, monkeypatch):
    monkeypatch.setattr(heartbeat, "TICK_S", 0.1)
    host = await clients.host(proxy, capacity=5)
    battle = await start_room(heard, host)
    proxy.stall()
    await eventually(lambda: heard.presence[-1:] == [False])
    assert heard.start() is None
    assert not server.battle_server.battles.active[battle].host_accepted
    proxy.resume()
    await eventually(lambda: heard.presence[-1])
    await start_room(heard, host)


async def test_a_replaced_link_gets_no_start(clients, server, proxy, heard):
    battle = await start_room(heard, await clients.host(proxy, capacity=2))
    proxy.go_silent()
    returned = await clients.host(proxy, capacity=2, heartbeat=True)
    await returned.next("ping")
    await returned.send("resume", battle=battle)
    await returned.next("resumed")
    await start_room(heard, returned)
    assert heard.start() is None


async def test_spectators_learn_of_a_lost_host_no_sooner_than_the_delay(
    clients, server, host, http
):
    battle = await host.open(1)
    await host.frame(battle, 0, set=[unit(1, 3)])
    spectator = await clients.spectator(server, battle)
    await spectator.next("count", host_away=False)
    await host.sync()
    left_at = time.monotonic()
    await host.close()
    assert (await spectator.next("count", host_away=True))["came_at"] >= left_at + 1
    [card] = (await (await http.get(f"{server.url}/api/live")).json())["matches"]
    assert card["host_away"] is True

    returned_at = time.monotonic()
    await (await clients.host(server)).send("resume", battle=battle)
    await eventually(lambda: not spectator.all("count")[-1]["host_away"])
    assert spectator.all("count")[-1]["came_at"] >= returned_at + 1


async def test_after_a_restart_the_stream_says_that_it_waits(clients, server, host):
    battle = await host.open(0.3)
    await host.frame(battle, 0)
    await host.sync()
    await server.stop()
    await (await clients.spectator(await server.start(), battle)).next("count", host_away=True)


async def test_a_slow_start_takes_nothing_from_a_hosts_grace(clients, serve, clock):
    server = await serve(host_grace_s=5, delays_s=[1])
    host = await clients.host(server)
    resumed, abandoned = await host.open(1), await host.open(1)
    await server.stop()
    with mock.patch.object(Replays, "load", lambda _: clock.advance(6)):
        host = await clients.host(await server.start())
    await host.send("resume", battle=resumed)
    assert (await host.next("resumed", "error"))["type"] == "resumed"
    await clock.advance(6)
    await host.send("resume", battle=abandoned)
    await host.next("error", code="battle_over")


async def test_a_pause_is_reported_once(clients, server, heard):
    host = await clients.host(server, capacity=1)
    battle = await start_room(heard, host)
    heard.pauses.clear()
    for paused in (True, True, False):
        await host.send("pause", battle=battle, paused=paused)
    await host.sync()
    assert heard.pauses == [True, False]


async def test_a_rooms_stream_waits_while_a_stop_may_have_been_missed(clients, server, heard):
    host, battles = await clients.host(server, capacity=1), server.battle_server.battles
    battle = await start_room(heard, host)
    spectator = await clients.spectator(server, battle)
    battles.set_lease(0)
    await host.frame(battle, 0)
    await host.end(battle)
    await spectator.next("count", host_away=True)
    assert spectator.times == spectator.all("ended") == []
    battles.set_lease(math.inf)
    await spectator.next("ended", winner="blue")
    assert spectator.times == [0]


async def test_only_a_host_that_accepts_it_is_redirected(clients, server):
    server.battle_server.hosts.redirect = lambda hello: f"ws://worker/ws/host?{hello.game}"
    await clients.host(server)
    host = await clients.socket(server, "/ws/host")
    await host.send("hello", key=server.host_key, game="joust", redirects=True)
    await host.next("redirect", url="ws://worker/ws/host?joust")
    assert (await host.closed(), host.all("welcome")) == (1000, [])
