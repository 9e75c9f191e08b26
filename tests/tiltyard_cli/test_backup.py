import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from lobby.store import DATABASE_FILE
from tests.lobby.access_fixtures import AccessFixtures
from tests.relay.clients import Clients, eventually
from tiltyard_cli import backup


def back_up(data, destination):
    return CliRunner().invoke(backup.command, [str(destination), "--data", str(data)])


def restore(data, source):
    return CliRunner().invoke(backup.restore, [str(source), "--data", str(data)])


@pytest.mark.parametrize("log_is_evicted", [False, True])
async def test_a_restore_keeps_closed_what_was_stopped_since(serve, tmp_path, log_is_evicted):
    server = await serve(delays_s=[0])
    battles = server.battle_server.battles
    async with Clients() as clients:
        host = await clients.host(server)
        kept, stopped = await host.open(0), await host.open(0)
        for battle in (kept, stopped):
            await host.frame(battle, 0)
            await host.end(battle)
        await eventually(lambda: not battles.active)
        assert back_up(server.data, tmp_path / "copy").exit_code == 0
        battles.forget_replay(stopped)
        await host.send("stop_live", battle=stopped)
        await host.next("live_stopped")
        if log_is_evicted:
            assert stopped in (await battles.logs.sweep(0, 0, 0)).removed
        await server.stop()
        (server.data / DATABASE_FILE).write_text("damaged")

        assert restore(server.data, tmp_path / "copy").exit_code == 0
        await server.start()
        await (await clients.spectator(server, stopped)).next("stopped")
        await (await clients.spectator(server, kept)).next("ended")
    await server.stop()
    with closing(sqlite3.connect(server.data / DATABASE_FILE)) as db:
        streams = dict(db.execute("SELECT id, stream FROM battles"))
    assert streams == {kept: "shown", stopped: "stopped"}
    assert (server.data / "replaced" / DATABASE_FILE).read_text() == "damaged"


async def test_a_restore_that_cannot_be_made_changes_nothing(serve, tmp_path):
    server = await serve()
    back_up(server.data, copy := tmp_path / "copy")
    assert "already using it" in restore(server.data, copy).output
    await server.stop()
    before = sorted(server.data.rglob("*"))
    assert "not a lobby's backup" in restore(server.data, copy / "battles").output
    (copy / DATABASE_FILE).write_text("not a database" * 100)
    assert "was not restored" in restore(server.data, copy).output
    assert sorted(server.data.rglob("*")) == before


async def test_a_server_starts_on_a_backup_taken_during_writes(open_site, tmp_path):
    site = await open_site(delays_s=[0], maps_per_player=10_000)
    fixtures = AccessFixtures(site, None)
    cup, battle = (await fixtures.match())["cup_id"], await fixtures.battle(ended=True)
    before = (await site.call("GET", f"/api/cups/{cup}")).body

    copying = asyncio.create_task(asyncio.to_thread(back_up, site.data, tmp_path / "copy"))
    for seed in range(10_000):
        await fixtures.do("POST", "/api/maps", {"name": f"map {seed}", "seed": seed}, as_="ann")
        if copying.done():
            break
    assert (await copying).exit_code == 0

    restored = await open_site(data=tmp_path / "copy", delays_s=[0])
    assert (await restored.call("GET", f"/api/cups/{cup}")).body == before
    assert (await restored.call("GET", f"/api/battles/{battle}/replay")).status == 200
    assert (tmp_path / "copy").stat().st_mode & 0o077 == 0


async def test_a_log_that_is_renamed_meanwhile_is_copied_once(site, tmp_path, monkeypatch):
    logs = site.data / "more"
    logs.mkdir()
    (logs / "a.part").write_text("frames")

    def copy_as_the_battle_ends(source, target):
        if source.name == "a.part":
            source.rename(logs / "a.log")
        shutil.copy(source, target)

    monkeypatch.setattr(shutil, "copy2", copy_as_the_battle_ends)
    assert back_up(site.data, tmp_path / "copy").exit_code == 0
    assert [path.name for path in (tmp_path / "copy" / "more").iterdir()] == ["a.log"]


def test_a_backup_that_fails_leaves_nothing_and_overwrites_nothing(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    (data / DATABASE_FILE).write_text("not a database" * 100)
    for destination, cause in [
        (tmp_path, "exists"),
        (data / "in", "inside"),
        (tmp_path / "b", "No backup"),
    ]:
        result = back_up(data, destination)
        assert result.exit_code == 1
        assert cause in result.output
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["data", DATABASE_FILE]
