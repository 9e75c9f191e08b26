"""A battle that is not live keeps only its frames, and its views are made when asked for."""

import asyncio
import copy
import gzip
import itertools
import json
import random
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delay_buffer.chunks import unpack
from delay_buffer.steps import run
from relay.battle.frame_intake import FrameIntake
from relay.battle.late_views import LateViews, ViewMakers
from relay.battle.terms import BattleInfo
from relay.log import records
from relay.log.battle_log import BattleLog
from relay.log.disk import Disk
from relay.log.files import LogFiles
from relay.log.index import scan
from relay.log.rewrite import rewrite_players
from relay.settings import RelaySettings
from tests.delay_buffer.strategies import battles
from tests.relay.clients import PLAYERS, eventually, unit
from tiltyard_cli.server import run_edge
from tiltyard_cli.settings import Settings
from tiltyard_web.clock import Clock
from tiltyard_web.scheduler import Scheduler

ROOM = BattleInfo(id="b", game="joust", players=PLAYERS, map={}, manifest={}, began_at=0)
CUES = ("marks", "shots", "insets")


async def played_and_replayed(frames, cuts, stop_at, folder):
    """For each side: the lines that its player was sent, and those of its replay."""
    disk, scheduler, makers = Disk(), Scheduler(), ViewMakers()
    log = BattleLog(LogFiles(folder, "b"), disk, Clock())
    intake = FrameIntake(ROOM, log.index, RelaySettings(), Clock(), scheduler, log.add_chunk)
    sent = {"blue": [], "red": []}
    for number, frame in enumerate(frames):
        if number == min(stop_at, len(frames) - 1):
            intake.record_only()
        updates = run(intake.take(copy.deepcopy(frame), 0))
        for side in sent.keys() & updates.keys():
            sent[side] += updates[side].lines
        if number in cuts:
            intake.seal()
    intake.seal()
    await log.finish()

    views, replayed = LateViews(ROOM, log, makers, scheduler, lambda _: None), {}
    for side in sent:
        chunks = [(await views.read(side, seq, 99, 1))[0] for seq in range(len(log.index))]
        replayed[side] = unpack(b"".join(chunk.parts[side].wire for chunk in chunks)).splitlines()
    await makers.tasks.cancel()
    await disk.flush()
    return [{side: frames_of(encoded) for side, encoded in it.items()} for it in (sent, replayed)]


def frames_of(encoded):
    """Cues can move the places where a large frame is split, so it is joined again."""
    frames, frame = [], {}
    for line in map(json.loads, encoded):
        for name, value in line.items():
            if name in ("set", "gone", "events"):
                frame.setdefault(name, []).extend(value)
            elif name == "state" and "state" in frame:
                for section, fields in value.items():
                    frame["state"].setdefault(section, {}).update(fields)
            elif name not in (*CUES, "more"):
                frame[name] = value
        if not line.get("more"):
            frames, frame = [*frames, frame], {}
    return frames


@settings(max_examples=60)
@given(battles(), st.sets(st.integers(0, 30)), st.just(0) | st.integers(0, 30))
def test_a_sides_replay_has_the_frames_that_its_player_was_sent(frames, cuts, stop_at):
    with tempfile.TemporaryDirectory() as folder:
        sent, replayed = asyncio.run(played_and_replayed(frames, cuts, stop_at, Path(folder)))
    assert sent["red"]
    assert json.dumps(replayed) == json.dumps(sent)


async def test_so_has_one_whose_frames_were_split_into_several_lines(tmp_path):
    chance = random.Random(1)

    def text(size):
        return chance.randbytes(size // 2).hex()

    giant = unit("giant", 3, a=text(40_000), b=text(40_000))
    frames = [
        {"t": 0, "set": [*(unit(n, 1 + n % 3, name=text(80)) for n in range(3000)), giant]},
        {
            "t": 50,
            "set": [{"id": n, "seen": 3 - n % 3, "x": 1} for n in range(3000)],
            "gone": [5, "giant"],
            "state": {"red": {"a": text(40_000), "b": text(40_000)}, "public": {"turn": 1}},
        },
    ]
    sent, replayed = await played_and_replayed(frames, (), 0, tmp_path)
    assert [frame["t"] for frame in replayed["red"]] == [0, 50]
    assert replayed == sent


async def skirmish(host, battle, until_t=60_000):
    for t in range(0, until_t, 1000):
        hits = [{"kind": "hit", "x": t / 20, "y": 0, "seen": 2}] * (t % 20_000 == 0)
        await host.frame(battle, t, set=[unit(1, 1, x=t), unit(2, 2, x=t / 20)], events=hits)
    await host.end(battle)


async def whole_replay(clients, server, battle, **query):
    spectator = await clients.spectator(server, battle, server.bearer("r"), **query)
    await spectator.next("ended")
    shown = [each for each in spectator.heard if each["type"] in ("marks", "line", "ended")]
    return spectator, [each | {"came_at": 0} for each in shown]


async def test_it_is_made_once_and_is_what_a_live_battle_gives(clients, server, host, http):
    live, private = await host.open(0), await host.open(None, live=False)
    for battle in (live, private):
        await skirmish(host, battle)
    folder = server.data / "battles"
    await eventually((folder / f"{private}.index").exists)
    with (folder / f"{private}.log").open("rb") as log:
        records.check_preamble(log)
        assert {(*chunk.parts, chunk.parts["all"].key) for chunk in records.chunks(log)} == {
            ("all", b"")
        }
    await http.get(f"{server.url}/watch/{private}", headers=server.bearer("r"))
    assert {path.suffix for path in folder.glob(f"{private}.*")} == {".log", ".index"}

    spectator, made = await whole_replay(clients, server, private, view="red")
    assert spectator.all("preparing")
    assert len(made[0]["marks"]) == 3
    assert made == (await whole_replay(clients, server, live, view="red"))[1]

    await server.stop()
    await server.start()
    spectator, kept = await whole_replay(clients, server, private, view="red")
    assert (kept, spectator.all("preparing")) == (made, [])
    spectator, _ = await whole_replay(clients, server, private, view="blue", from_t=41_000)
    assert 36_000 <= spectator.times[0] <= 41_000
    assert spectator.picture.entities == {"1": {"x": 59_000, "y": 0}}


async def test_an_edge_gives_it_too(clients, serve, launch, redis_server):
    server = await serve(redis=redis_server.url)
    edge = await asyncio.to_thread(launch, "edge", "--redis", redis_server.url)
    host = await clients.host(server)
    await skirmish(host, battle := await host.open(None, live=False))
    _, through_edge = await whole_replay(clients, edge, battle, view="red")
    assert through_edge == (await whole_replay(clients, server, battle, view="red"))[1]
    await (await clients.spectator(edge, battle)).next("error", code="not_live")
    edge.kill()


@pytest.mark.parametrize("through_edge", [False, True])
async def test_a_long_one_starts_before_it_is_whole_and_its_marks_follow(
    clients, serve, redis_server, clock, monkeypatch, through_edge
):
    watched = server = await serve(redis=redis_server.url)
    if through_edge:
        edge = run_edge(Settings(port=0, redis=redis_server.url), clock)
        watched = SimpleNamespace(
            ws_url=f"ws://127.0.0.1:{(await clients.enter_async_context(edge)).port}"
        )
    host = await clients.host(server)
    monkeypatch.setattr("relay.battle.late_views._BATCH_BYTES", 1)
    monkeypatch.setattr("relay.battle.late_views._HEAD_START_S", 0)
    await skirmish(host, battle := await host.open(None, live=False))
    async with server.battle_server.battles.context.view_makers.turn:  # another is being made
        spectator = await clients.spectator(watched, battle, server.bearer("r"), until_t=1000)
        await spectator.next("line", t=1000)
        assert [each["marks"] for each in spectator.all("marks")] == [[]]
        assert not (server.data / "battles" / f"{battle}.views").exists()
    await eventually(lambda: len(spectator.all("marks")[-1]["marks"]) == 3)


@pytest.mark.parametrize("left", ["views", "making"])
async def test_what_a_crash_left_of_it_is_made_again(clients, server, host, http, left):
    await skirmish(host, battle := await host.open(None, live=False))
    _, made = await whole_replay(clients, server, battle)
    await server.stop()
    views = server.data / "battles" / f"{battle}.views"
    torn = views.read_bytes()[:900]
    views.unlink()
    views.with_suffix(f".{left}").write_bytes(torn)
    await server.start()
    url = f"{server.url}/api/battles/{battle}/replay"
    packed = await (await http.get(url, headers=server.bearer("b"))).read()
    assert len(gzip.decompress(packed).splitlines()) == 1 + 60
    assert (await whole_replay(clients, server, battle))[1] == made


def damage_chunk(path, seq):
    with path.open("rb") as file:
        offset = scan(file, check_bodies=True)[0].offsets[seq + 1] - 1
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("harm", [lambda path: damage_chunk(path, 3), Path.unlink])
async def test_kept_views_that_are_damaged_or_deleted_are_made_again(clients, server, host, harm):
    await skirmish(host, battle := await host.open(None, live=False))
    before, _ = await whole_replay(clients, server, battle, view="red")
    harm(server.data / "battles" / f"{battle}.views")
    after, _ = await whole_replay(clients, server, battle, view="red")
    assert after.times == before.times
    assert after.picture.entities == before.picture.entities
    assert len(after.all("marks")[-1]["marks"]) == 3
    # The page shows `preparing` until the next jump, so it is only for those who wait for one.
    for spectator in (before, after):
        told = [each["type"] for each in spectator.heard if each["type"] in ("preparing", "jump")]
        assert told[-1] == "jump"


async def test_a_damaged_log_plays_up_to_the_damage_and_is_not_made_again(clients, server, host):
    await skirmish(host, battle := await host.open(None, live=False))
    folder = server.data / "battles"
    await eventually((folder / f"{battle}.index").exists)
    damage_chunk(folder / f"{battle}.log", 5)
    with (folder / f"{battle}.log").open("rb") as file:
        records.check_preamble(file)
        last_whole_t = [*itertools.islice(records.chunks(file), 5)][-1].t
    for is_first in (True, False):
        spectator = await clients.spectator(server, battle, server.bearer("r"), view="red")
        await spectator.next("error", code="no_replay")
        assert spectator.times[-1] == last_whole_t
        assert spectator.all("marks")[-1]["marks"]
        assert is_first or not spectator.all("preparing")


async def test_a_stopped_battle_goes_on_as_one_that_was_never_live(clients, server, host):
    battle = await host.open(600)
    await host.frame(battle, 0, set=[unit(2, 2)])
    await host.send("stop_live", battle=battle)
    await skirmish(host, battle)
    spectator, _ = await whole_replay(clients, server, battle, view="red")
    assert spectator.all("preparing")
    assert spectator.times == [0, *range(0, 60_000, 1000)]


@pytest.mark.parametrize("name", ["", "A name that is much longer than the one before"])
async def test_a_player_can_be_taken_out_of_a_log(clients, server, host, name):
    players = {"blue": {"id": "secret-id", "name": "Secret name"}, "red": PLAYERS["red"]}
    await skirmish(host, battle := await host.open(None, live=False, players=players))
    _, before = await whole_replay(clients, server, battle)
    await server.stop()
    folder = server.data / "battles"
    written_at = (folder / f"{battle}.log").stat().st_mtime_ns

    def erase(_, player):
        return player if player.id == "r" else type(player)(id="gone", name=name)

    assert [rewrite_players(folder, id_, erase) for id_ in (battle, battle, "x")] == [1, 1, 0]
    assert not any(b"ecret" in path.read_bytes() for path in folder.iterdir())
    assert (folder / f"{battle}.log").stat().st_mtime_ns == written_at
    spectator, after = await whole_replay(clients, await server.start(), battle)
    assert spectator.all("hello")[0]["players"]["blue"] == {"id": "gone", "name": name}
    assert after == before
