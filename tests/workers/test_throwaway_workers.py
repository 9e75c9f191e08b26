"""A worker keeps nothing that is finished, and the lobby alone decides who gets a replay."""

import asyncio
import hashlib
import shutil
from unittest import mock

import pytest

from lobby.battles.replays import Replays
from lobby.status_file import STATUS_FILE, ServerStatus
from relay.cluster.worker.log_sender import SIGNATURE_HEADER, LogLabel
from tests.relay.clients import eventually
from tests.relay.test_log import BATTLE, SAMPLE
from tests.workers.cluster import ARMIES, LATE, SOON, room_where, until


async def replay(cluster, battle, server=None):
    url = f"{(server or cluster.lobby).url}/api/battles/{battle}/replay"
    async with cluster.lobby.http.get(url) as answer:
        return answer.status


def logs_of(server):
    return [path.stem for path in (server.data / "battles").glob("*.log")]


async def finish(cluster, host, **open_):
    battle = await host.open(SOON, **open_)
    await host.frame(battle, 0, set=ARMIES)
    await host.end(battle)
    await eventually(lambda: battle in logs_of(cluster.lobby))
    return battle


async def test_a_drained_workers_replay_plays_and_can_be_closed(cluster):
    worker, other = cluster.workers
    host = await cluster.clients.host(worker)
    await host.end(battle := await host.open(SOON, ref="final"))
    async with cluster.hurrying():
        await worker.battle_server.drain(20)
    await worker.stop()
    assert list((worker.data / "battles").iterdir()) == []
    assert [await replay(cluster, battle, each) for each in (None, other)] == [200, 200]

    host = await cluster.clients.host(other)
    assert await host.open(SOON, ref="final") == battle
    await host.frame(battle, 0, set=ARMIES)
    assert (await host.next("error"))["code"] == "battle_over"
    await host.end(battle)
    assert len(await cluster.history("b")) == 1
    await host.send("stop_live", battle=battle)
    await host.next("live_stopped")
    assert await replay(cluster, battle) == 410


def listed(cluster):
    """The workers and the hosts' pools that `admin status` would show."""
    try:
        status = ServerStatus.model_validate_json((cluster.lobby.data / STATUS_FILE).read_bytes())
    except FileNotFoundError:
        return None
    workers = [each for each in status.processes if each.kind == "worker"]
    return [(each.problem, [host.pool for host in each.load.hosts]) for each in workers]


async def test_a_drained_worker_leaves_the_status(cluster, caplog):
    worker, other = cluster.workers
    await cluster.clients.host(other, pool="eu")
    await worker.battle_server.drain(20)
    await worker.stop()
    await eventually(lambda: listed(cluster) == [(None, ["eu"])])
    assert "A worker is out of reach" not in caplog.text
    assert "still has battles or logs" not in caplog.text


async def test_a_worker_that_is_given_up_is_listed_while_logs_wait_on_it(open_cluster):
    cluster = await open_cluster(host_grace_s=0)
    host = await cluster.clients.host(cluster.workers[0])
    await host.end(await host.open(LATE))
    for worker in cluster.workers:
        await worker.stop()
    waiting = "out of reach; 1 logs wait for the lobby to take them"
    async with cluster.hurrying():
        await eventually(lambda: listed(cluster) == [(waiting, [])])


async def test_a_worker_whose_drain_runs_out_says_to_keep_its_folder(cluster, caplog):
    worker = cluster.workers[0]
    with mock.patch.object(Replays, "_spare_bytes", return_value=0):
        host = await cluster.clients.host(worker)
        await host.end(await host.open(SOON))
        await eventually(lambda: "logs wait on this worker" in caplog.text)
        await worker.battle_server.drain(0)
        await worker.stop()
    assert "start it again before deleting its folder" in caplog.text


async def test_a_replay_that_was_closed_stays_so_when_its_worker_is_restored(cluster, tmp_path):
    worker = cluster.workers[0]
    host = await cluster.clients.host(worker)
    battle = await host.open(SOON)
    shutil.copytree(worker.data, tmp_path / "backup")
    await host.frame(battle, 0, set=ARMIES)
    await host.end(battle)
    await eventually(lambda: logs_of(cluster.lobby))
    whole = (cluster.lobby.data / "battles" / f"{battle}.log").read_bytes()
    worker.proxy.cut(for_now=True)
    await (at_lobby := await cluster.clients.host(cluster.lobby)).send("stop_live", battle=battle)
    await at_lobby.next("live_stopped")
    assert await replay(cluster, battle) == 410

    await worker.stop()
    shutil.copytree(tmp_path / "backup", worker.data, dirs_exist_ok=True)
    (worker.data / "battles" / f"{battle}.log").unlink(missing_ok=True)
    (worker.data / "lobby.json").write_bytes(b"")  # as a machine's crash may leave it
    await worker.start()
    assert await replay(cluster, battle, worker) == 503
    worker.proxy.unplugged = False
    async with cluster.hurrying():
        await eventually(lambda: not list((worker.data / "battles").iterdir()))
    assert [await replay(cluster, battle, each) for each in (None, worker)] == [410, 410]
    assert (cluster.lobby.data / "battles" / f"{battle}.log").read_bytes() == whole


async def test_a_spectator_stays_on_the_worker_until_they_leave(cluster):
    worker = cluster.workers[0]
    host = await cluster.clients.host(worker)
    battle = await host.open(SOON)
    spectator = await cluster.clients.spectator(worker, battle)
    await host.frame(battle, 0, set=ARMIES)
    await host.end(battle)
    await eventually(lambda: logs_of(cluster.lobby))
    await cluster.skip(2)
    await spectator.send("seek", t=0)
    await eventually(lambda: spectator.times == [0, 0])
    await spectator.close()
    await eventually(lambda: not logs_of(worker))


async def test_logs_wait_on_their_worker_while_the_lobbys_disk_is_full(cluster, caplog):
    worker = cluster.workers[0]
    with mock.patch.object(Replays, "_spare_bytes", return_value=0):
        host = await cluster.clients.host(worker)
        await host.end(battle := await host.open(SOON))
        await eventually(lambda: "logs wait on this worker: The lobby has no room" in caplog.text)
        assert (logs_of(worker), worker.battle_server.load().logs_waiting) == ([battle], 1)
    async with cluster.hurrying():
        await eventually(lambda: logs_of(cluster.lobby) == [battle] and not logs_of(worker))


async def test_an_old_log_that_does_not_fit_evicts_nothing(open_cluster, caplog):
    cluster = await open_cluster(replay_disk_mb=len(SAMPLE) / 1e6)
    worker = cluster.workers[0]
    kept = await finish(cluster, await cluster.clients.host(cluster.lobby))
    await worker.stop()
    await cluster.lobby.stop()
    await cluster.lobby.start()
    (worker.data / "battles" / f"{BATTLE}.log").write_bytes(SAMPLE)
    await worker.start()
    await eventually(lambda: "The lobby has no room" in caplog.text)
    assert (logs_of(cluster.lobby), logs_of(worker)) == ([kept], [BATTLE])


@pytest.mark.parametrize("sent", [SAMPLE[:-1], SAMPLE[::-1], SAMPLE * 2])
async def test_a_log_that_was_damaged_on_its_way_is_refused(serve, redis_server, http, sent):
    lobby = await serve(redis=redis_server.url)
    digest = hashlib.sha256(SAMPLE).hexdigest()
    label = LogLabel(battle=BATTLE, size_bytes=len(SAMPLE), sha256=digest, age_s=0, stopped=0)
    signed = {SIGNATURE_HEADER: label.signature(lobby.host_key)}
    options = {"params": label.model_dump(), "headers": signed, "data": sent}
    assert (await http.put(f"{lobby.url}/edge/logs", **options)).status == 503
    assert list((lobby.data / "battles").iterdir()) == []


async def test_a_games_only_host_gets_new_battles_while_its_worker_drains(cluster):
    old, new = cluster.workers
    host = await cluster.clients.host(old, capacity=2)
    first = await host.open(SOON)
    draining = asyncio.create_task(old.battle_server.drain(60))
    ann, _ = players = await cluster.pair()
    in_room, opened = await cluster.fight(host, players), await host.open(LATE)
    await ann.next("frame")
    assert {in_room, opened} == set(new.battle_server.battles.active)

    await host.end(first)
    assert await host.closed() == 4000
    await draining
    host = await cluster.clients.host(new, capacity=2)
    await host.send("resume", battle=in_room)
    await host.end(in_room)
    assert (await room_where(ann, lambda room: room["result"]))["winner"] == "blue"


async def test_a_ref_that_is_being_played_on_another_worker_is_the_same_battle(cluster):
    one, two = cluster.workers
    battle = await (await cluster.clients.host(one)).open(SOON, ref="final")
    restarted = await cluster.clients.host(two)
    assert await restarted.open(SOON, ref="final") == battle
    await restarted.frame(battle, 50, key=True, set=ARMIES)
    await (await cluster.clients.spectator(one, battle)).next("line", t=50)
    await restarted.end(battle)
    assert len(await until(lambda: cluster.history("b"))) == 1
