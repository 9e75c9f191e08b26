"""The battle log: torn, damaged, old, and from other releases."""

import io
import os
import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relay.log import LogError, NewerLogError, records
from relay.log.index import scan
from tests.relay.clients import eventually, unit

SAMPLES = Path(__file__).parent / "samples"
BATTLE = "57e3c2749815411043057696"
SAMPLE = (SAMPLES / "v1" / f"{BATTLE}.log").read_bytes()


def read_whole(data):
    file = io.BytesIO(data)
    index, _ = scan(file, check_bodies=True)
    file.seek(len(records.PREAMBLE))
    return list(records.chunks(io.BytesIO(file.read(index.size - file.tell()))))


@pytest.mark.parametrize("version", range(1, records.VERSION + 1))
async def test_a_kept_log_of_each_version_opens_whole(clients, serve, tmp_path, version):
    shutil.copytree(SAMPLES / f"v{version}", tmp_path / "data" / "battles")
    server = await serve(replay_days=1e6)
    spectator = await clients.spectator(server, BATTLE, view="red")
    hello = await spectator.next("hello")
    assert (hello["game"], hello["players"]["red"]["name"]) == ("joust", "Red player")
    assert hello["delay_s"] == 0
    await spectator.next("ended", winner="blue", reason="castle")
    assert spectator.times == list(range(0, 20_000, 2000))
    assert spectator.picture.entities == {"2": {"x": 18_000, "y": 0}}
    assert (await spectator.next("marks"))["marks"]


def test_a_log_torn_anywhere_opens_up_to_its_last_whole_chunk():
    whole = read_whole(SAMPLE)
    index, _ = scan(io.BytesIO(SAMPLE), check_bodies=True)
    for size in range(len(records.PREAMBLE), len(SAMPLE), 7):
        chunks = read_whole(SAMPLE[:size])
        assert chunks == whole[: len(chunks)]
        assert len(chunks) >= sum(offset <= size for offset in index.offsets[1:])


@given(st.integers(0, len(SAMPLE) - 1), st.binary(min_size=1, max_size=9))
def test_damage_anywhere_never_yields_a_wrong_chunk(place, noise):
    try:
        chunks = read_whole(SAMPLE[:place] + noise + SAMPLE[place + len(noise) :])
    except LogError:
        assert place < len(records.PREAMBLE)
    else:
        assert chunks == read_whole(SAMPLE)[: len(chunks)]


async def test_a_finished_log_that_was_cut_short_still_plays(clients, serve, tmp_path):
    (folder := tmp_path / "data" / "battles").mkdir(parents=True)
    (folder / f"{BATTLE}.log").write_bytes(SAMPLE[:-400])
    spectator = await clients.spectator(await serve(), BATTLE)
    await spectator.next("ended", winner=None, reason="log_torn")
    assert 0 < len(spectator.times) < 10


async def test_a_later_releases_log_is_refused_untouched(serve, tmp_path):
    (folder := tmp_path / "data" / "battles").mkdir(parents=True)
    newer = SAMPLE.replace(b"LOG 1\n", b"LOG 99\n")
    (folder / "newer.part").write_bytes(newer)
    with pytest.raises(NewerLogError, match="its format is 99"):
        await serve()
    assert (folder / "newer.part").read_bytes() == newer


async def test_an_unreadable_log_is_set_aside_and_the_server_starts(serve, tmp_path):
    (folder := tmp_path / "data" / "battles").mkdir(parents=True)
    (folder / "empty.part").touch()
    (folder / "headless.part").write_bytes(records.PREAMBLE)
    assert (await serve()).origin.standings() == []
    assert {path.name for path in folder.iterdir()} == {"empty.damaged", "headless.damaged"}


async def test_replays_are_removed_by_age_and_then_by_disk_use(clients, serve, tmp_path):
    (folder := tmp_path / "data" / "battles").mkdir(parents=True)
    for name, age_days in {"ancient": 91, "old": 3, "new": 1}.items():
        (folder / f"{name}.log").write_bytes(SAMPLE)
        os.utime(folder / f"{name}.log", (0, time.time() - age_days * 86_400))
    (folder / "ancient.stopped").touch()
    (ref := folder.with_name("refs") / "ancient").parent.mkdir()
    ref.write_text("ancient")
    os.utime(ref, (0, 0))

    def names():
        return {path.stem for path in folder.iterdir()}

    server = await serve()
    await eventually(lambda: names() == {"old", "new"} and not ref.exists())
    host = await clients.host(server)
    battle = await host.open(600)
    await host.frame(battle, 0, set=[unit(1, 1)])
    await server.stop()
    await serve(replay_disk_mb=len(SAMPLE) * 1.9 / 1e6)
    await eventually(lambda: names() == {"new", battle})
