import asyncio
import sys

import pytest

from loadtest.rig.process import free_port
from tests.tiltyard.helpers import QUICK, output_of, until
from tiltyard import BattleOver, Host, Refused, Spectator, TiltyardError, Unreachable
from tiltyard._connection import socket_url


def tick(battle, n):
    knight = {"id": 1, "side": "blue", "x": n, "y": 0}
    battle.update([knight], t_ms=n * 50, events=[{"n": n, "seen": 3}])


async def watch(server, battle):
    """The events of a whole battle, and the spectator that read them."""
    async with Spectator(server.url, battle.id, from_ms=0) as spectator:
        frames = [frame async for frame in spectator]
    return [event["n"] for frame in frames for event in frame.get("events", ())], spectator


async def test_importing_the_sdk_loads_no_server_code():
    code = "import sys, tiltyard, tiltyard.sync, tiltyard.recording; print(*sys.modules)"
    loaded = {
        name.partition(".")[0] for name in (await output_of(sys.executable, "-c", code)).split()
    }
    assert "websockets" in loaded
    assert not loaded & {"relay", "lobby", "delay_buffer", "tiltyard_cli", "aiohttp", "redis"}


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://localhost:8080/", "ws://localhost:8080/ws/host"),
        ("https://example.com/arena", "wss://example.com/arena/ws/host"),
        ("wss://example.com/ws/host", "wss://example.com/ws/host"),
    ],
)
def test_a_server_is_named_by_any_of_its_urls(url, expected):
    assert socket_url(url, "/ws/host") == expected


@pytest.mark.parametrize("turns", range(1, 5))
async def test_a_task_that_is_cancelled_while_it_closes_its_host_ends(server, turns):
    host = await Host(server.url, key=server.host_key).__aenter__()
    closing = asyncio.create_task(host.__aexit__())
    for _ in range(turns):
        await asyncio.sleep(0)
    closing.cancel()
    await asyncio.wait([closing])
    assert closing.cancelled()


async def test_each_mistake_in_connecting_is_named(server, monkeypatch):
    monkeypatch.delenv("TILTYARD_HOST_KEY", raising=False)
    with pytest.raises(ValueError, match="TILTYARD_HOST_KEY"):
        Host(server.url)
    with pytest.raises(ValueError, match="such as http://"):
        Host("localhost:8080", key="k")
    with pytest.raises(Refused, match="wrong_key"):
        await Host(server.url, key="not it").__aenter__()
    with pytest.raises(Unreachable, match="/ws/host"):
        await Host(f"http://127.0.0.1:{free_port()}", key="k").__aenter__()
    with pytest.raises(TiltyardError, match="/elsewhere/ws/host"):
        await Host(f"{server.url}/elsewhere", key="k").__aenter__()


async def test_the_key_comes_from_the_environment_and_the_proxy_does_not(server, monkeypatch):
    monkeypatch.setenv("TILTYARD_HOST_KEY", server.host_key + "\n")
    monkeypatch.setenv("ws_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    async with Host(server.ws_url) as host:
        assert host.delays_s == [0, 30]


async def test_a_refused_request_raises_and_the_battle_goes_on(server, host):
    with pytest.raises(Refused, match="bad_delay"):
        await host.open("ann", "bob", delay_s=7)
    battle = await host.open("ann", {"id": "b", "name": "Bob"}, delay_s=30)
    with pytest.raises(Refused, match="bad_delay"):
        await battle.set_delay(7)
    await battle.set_delay(0)
    tick(battle, 0)
    await battle.end("red", "castle")
    with pytest.raises(BattleOver):
        tick(battle, 1)
    events, spectator = await watch(server, battle)
    assert events == [0]
    assert (spectator.result.winner, spectator.result.reason) == ("red", "castle")
    assert spectator.hello.players.red.name == "Bob"


async def test_a_lost_connection_loses_no_event_and_repeats_none(server, proxy):
    async with Host(proxy.url, key=server.host_key) as host:
        battle = await host.open("ann", "bob", delay_s=0)
        tick(battle, 0)
        await battle.set_delay(0)  # Its answer shows that the frame has arrived.
        proxy.loses_upstream = True
        tick(battle, 1)
        await asyncio.sleep(0.05)
        proxy.cut(for_now=True)
        await until(lambda: not host.connected)
        tick(battle, 2)
        ending = asyncio.create_task(battle.end("blue"))
        proxy.unplugged = False
        await ending
    events, spectator = await watch(server, battle)
    assert events == [0, 1, 2]
    assert spectator.world.entities["1"]["x"] == 2


async def test_an_end_whose_answer_was_lost_is_sent_again(server, proxy):
    async with Host(proxy.url, key=server.host_key) as host:
        battle = await host.open("ann", "bob", delay_s=0)
        tick(battle, 0)
        proxy.loses_downstream = True
        ending = asyncio.create_task(battle.end("blue"))
        await watch(server, battle)
        assert not ending.done()
        proxy.cut()
        await ending


async def test_an_open_whose_answer_was_lost_gives_a_battle_that_works(server, proxy):
    async with Host(proxy.url, key=server.host_key) as host:
        proxy.loses_downstream = True
        opening = asyncio.create_task(host.open("ann", "bob", delay_s=0))
        await asyncio.sleep(0.1)
        proxy.cut()
        battle = await opening
        tick(battle, 0)
        await battle.end("blue")
    assert (await watch(server, battle))[0] == [0]


async def test_a_battle_outlives_its_server(serve):
    server = await serve(**QUICK)
    async with Host(server.url, key=server.host_key) as host:
        battle = await host.open("ann", "bob", delay_s=0)
        tick(battle, 0)
        await battle.set_delay(0)  # Its answer shows that the frame has arrived.
        await server.stop()
        tick(battle, 1)
        server = await serve(**QUICK, port=server.port)
        await battle.end("red")
    events, spectator = await watch(server, battle)
    assert (events, spectator.result.winner) == ([0, 1], "red")


async def test_a_restarted_game_gets_its_battle_back_by_its_ref(server):
    async with Host(server.url, key=server.host_key) as host:
        first = await host.open("ann", "bob", delay_s=0, ref="final")
        first.update([{"id": "old"}], t_ms=60_000)
    async with Host(server.url, key=server.host_key) as host:
        second = await host.open("ann", "bob", delay_s=0, ref="final")
        second.update([{"id": "new"}])
        await second.end("blue")
    _, spectator = await watch(server, first)
    assert list(spectator.world.entities) == ["new"]
    assert spectator.world.t_ms >= 60_000


async def test_one_refused_frame_is_logged_and_made_up_for(server, host, caplog):
    battle = await host.open("ann", "bob", delay_s=0)
    tick(battle, 0)
    battle.update([{"id": 1, "x": "left"}], t_ms=25)
    tick(battle, 1)
    await battle.set_delay(0)
    assert "x and y of entity 1 must be numbers" in caplog.text
    tick(battle, 2)
    await battle.end("blue")
    events, spectator = await watch(server, battle)
    assert events == [0, 1, 2]
    assert spectator.world.entities["1"]["x"] == 2


async def test_frames_past_the_rate_limit_are_made_up_for(serve, caplog):
    server = await serve(**QUICK, max_frames_per_s=2)
    async with Host(server.url, key=server.host_key) as host:
        battle = await host.open("ann", "bob", delay_s=0)
        for n in range(250):
            tick(battle, n)
        events = []
        async with Spectator(server.url, battle.id, from_ms=0) as spectator:
            while len(events) < 250:
                events += (await anext(spectator)).get("events", ())
    assert [event["n"] for event in events] == list(range(250))
    assert "too_fast" in caplog.text


async def test_a_game_that_outruns_the_network_skips_frames_but_no_event(server, host):
    battle = await host.open("ann", "bob", delay_s=0)
    for n in range(200):
        battle.update([{"id": 1, "n": n, "scroll": f"{n:40000}"}], events=[{"n": n, "seen": 3}])
    assert host._connection._outbox_bytes < 5_000_000
    await battle.end("blue")
    events, spectator = await watch(server, battle)
    assert events == list(range(200))
    assert spectator.world.entities["1"]["n"] == 199


async def test_a_fault_that_the_game_repeats_is_raised(host):
    battle = await host.open("ann", "bob")
    with pytest.raises(Refused, match="x and y of entity 1"):
        while True:
            battle.update([{"id": 1, "x": "left"}])
            await asyncio.sleep(0.01)


async def test_a_server_that_stays_away_is_given_up(server, proxy):
    async with Host(proxy.url, key=server.host_key, reconnect_s=0.1) as host:
        battle = await host.open("ann", "bob")
        proxy.cut(for_now=True)
        with pytest.raises(Unreachable):
            await battle.end("blue")
        with pytest.raises(Unreachable):
            await host.open("ann", "bob")
