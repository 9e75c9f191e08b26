"""What holds when Redis, a worker or the lobby fails."""

import asyncio

import pytest

from relay.cluster.worker.link_messages import LEASE_S
from tests.relay.clients import eventually, now, unit
from tests.workers.cluster import ARMIES, LATE, SOON, room_where, until


async def keep_sending(host, battle):
    for t in range(50, 60_000, 50):
        await host.frame(battle, t, set=[unit("b", 1, x=t)])
        await asyncio.sleep(0.05)


async def test_a_stop_that_a_cut_off_worker_missed_still_holds(cluster):
    worker = cluster.workers[0]
    host = await cluster.clients.host(worker, capacity=1)
    ann, _ = players = await cluster.pair()
    battle = await cluster.fight(host, players, SOON)
    spectator = await cluster.clients.spectator(worker, battle)
    async with asyncio.TaskGroup() as tasks:
        sending = tasks.create_task(keep_sending(host, battle))
        await spectator.next("line", t=100)
        worker.proxy.cut(for_now=True)
        cut_at = now()
        await ann.send("stop_live")
        await cluster.skip(8)
        await room_where(players[1], lambda room: room["battle"]["paused"])
        worker.proxy.unplugged = False
        await spectator.next("stopped")
        sending.cancel()
    assert spectator.all("line")[-1]["came_at"] < cut_at + LEASE_S + 0.5
    await room_where(ann, lambda room: not room["battle"]["paused"])


@pytest.mark.parametrize("has_ended", [False, True])
async def test_a_cut_off_worker_shows_nothing_after_a_confirmed_stop(open_cluster, has_ended):
    cluster = await open_cluster(host_grace_s=1)
    worker = cluster.workers[0]
    host = await cluster.clients.host(worker)
    battle = await host.open(SOON)
    spectator = await cluster.clients.spectator(worker, battle)
    await host.frame(battle, 0, set=ARMIES)
    await spectator.next("line")
    if has_ended:
        await host.end(battle)
        await eventually(worker.battle_server.battles.active[battle].closed.is_set)
    at_lobby = await cluster.clients.host(cluster.lobby)
    worker.proxy.cut(for_now=True)

    async def is_confirmed():
        await at_lobby.send("stop_live", battle=battle)
        return (await at_lobby.next("live_stopped", "error"))["type"] == "live_stopped"

    async with cluster.hurrying():
        await until(is_confirmed)
    assert spectator.socket.close_code == 4001
    latecomer = await cluster.clients.spectator(worker, battle)
    assert (await latecomer.next("hello", "stopped", "error"))["type"] != "hello"


async def test_a_longer_delay_holds_though_it_comes_after_the_end(open_cluster):
    cluster = await open_cluster()
    worker = cluster.workers[0]
    host = await cluster.clients.host(worker, capacity=1)
    ann, _ = players = await cluster.pair()
    battle = await cluster.fight(host, players, 2)
    spectator = await cluster.clients.spectator(worker, battle)
    worker.proxy.cut(for_now=True)
    await ann.send("go_live", on=True, delay_s=LATE)
    await cluster.skip(LEASE_S - 1)
    await host.send("end", battle=battle, winner="blue")
    await cluster.skip(2.2)
    worker.proxy.unplugged = False
    await host.next("recorded")
    await asyncio.sleep(0.3)
    assert not spectator.all("ended")
    assert worker.battle_server.battles.active[battle].public.stream.gate.delay_s == LATE
    assert await cluster.history("ann") == []


async def test_a_result_waits_on_its_worker_while_redis_restarts_empty(cluster, redis_server):
    host = await cluster.clients.host(cluster.workers[0], capacity=1)
    ann, _ = players = await cluster.pair()
    battle = await cluster.fight(host, players)
    await ann.next("frame")
    redis_server.kill()
    await host.frame(battle, 50, gone=["b"], set=[unit("c", 1)])
    await asyncio.to_thread(redis_server.start)
    assert [each["id"] for each in (await ann.next("frame", key=True, t=50))["set"]] == ["c"]

    redis_server.kill()
    await host.send("end", battle=battle, winner="red")
    await host.sync()
    assert not host.all("recorded")
    await asyncio.to_thread(redis_server.start)
    await host.next("recorded")
    assert [game["winner"] for game in await cluster.history("ann")] == ["red"]


async def test_a_battle_resumes_on_a_worker_that_is_back_in_time(cluster):
    worker = cluster.workers[0]
    host = await cluster.clients.host(worker, capacity=1)
    ann, _ = players = await cluster.pair()
    battle = await cluster.fight(host, players, SOON)
    await ann.next("frame")
    await worker.stop()
    await worker.start()
    host = await cluster.clients.host(worker, capacity=1)
    await host.send("resume", battle=battle)
    await host.next("resumed")
    await host.frame(battle, 100, key=True, set=ARMIES)
    await ann.next("frame", t=100)
    await host.end(battle)
    assert (await room_where(ann, lambda room: room["result"]))["winner"] == "blue"


async def test_a_worker_that_stays_away_costs_only_its_own_battles(open_cluster):
    cluster = await open_cluster(host_grace_s=0.5)
    lost, kept = cluster.workers
    host = await cluster.clients.host(lost, capacity=1)
    other = await cluster.clients.host(kept)
    ann, _ = players = await cluster.pair()
    battle, other_battle = await cluster.fight(host, players), await other.open(SOON)
    lost.proxy.cut(for_now=True)
    await host.send("end", battle=battle, winner="blue")
    async with cluster.hurrying():
        result = (await room_where(ann, lambda room: room["result"]))["result"]
    assert (result["winner"], result["reason"]) == (None, "host_lost")
    await other.end(other_battle)

    lost.proxy.unplugged = False
    assert (await host.next("recorded", "error"))["code"] == "battle_over"
    assert [game["winner"] for game in await cluster.history("ann")] == [None]


async def test_a_dead_workers_result_stays_secret_for_its_delay(open_cluster):
    cluster = await open_cluster(host_grace_s=0, delays_s=[5])
    worker = cluster.workers[0]
    host = await cluster.clients.host(worker)
    ended_at = await host.end(await host.open(5))
    await worker.stop()
    async with cluster.hurrying():
        assert [game["winner"] for game in await until(lambda: cluster.history("b"))] == ["blue"]
    assert now() >= ended_at + 5


async def test_a_draining_worker_finishes_its_battle_and_takes_no_other(cluster):
    old, new = cluster.workers
    busy, idle = [await cluster.clients.host(old, capacity=each) for each in (9, 1)]
    players = await cluster.pair(best_of=3)
    battle = await cluster.fight(busy, players)
    spare = await cluster.clients.host(new, capacity=1)
    draining = asyncio.create_task(old.battle_server.drain(60))
    assert await idle.closed() == 4000
    assert not draining.done()
    await busy.end(battle)
    async with cluster.hurrying():
        await eventually(draining.done)
    await cluster.fight(spare, players)
