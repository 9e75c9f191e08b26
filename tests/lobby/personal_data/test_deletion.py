"""A deleted player is in no answer and no file, and their rivals lose nothing."""

import gzip
import json
from datetime import UTC, datetime

import pytest
from aiohttp import web
from playwright.async_api import expect

from lobby import admin_actions
from lobby.personal_data import eraser
from lobby.personal_data.tables import TABLES
from lobby.rooms.player_removal import RoomRemoval
from lobby.staff.powers import Powers
from lobby.store import DATABASE_FILE, Store
from tests.lobby.client import HOST
from tests.lobby.personal_data.traces import files_with, until_erased
from tests.lobby.rooms.clients import eventually

GONE = "quuxley"
"""Their id, and so the name in their tokens."""
ACCOUNT = {"name": "Zebulon Quux", "password": "correct horse"}


async def do(site, method, path, body=None, *, as_=None):
    answer = await site.call(method, path, body, as_=as_)
    assert answer.status < 300, answer
    return answer


async def admin(site, action, *arguments):
    async with Store.open(site.data / DATABASE_FILE, site.clock) as store:
        return await action(store, *arguments)


async def replay(site, battle, viewer):
    url = f"{site.url}/api/battles/{battle}/replay"
    async with site.http.get(url, headers=site.bearer(viewer)) as response:
        assert response.status == 200
        return gzip.decompress(await response.read()).decode()


async def new_event(site, organiser, *entrants, **form):
    form = {"name": "The event", "preset": "event", "seats": 4, "live": False} | form
    cup = f"/api/cups/{(await do(site, 'POST', '/api/cups', form, as_=organiser))['id']}"
    for player in entrants:
        await do(site, "POST", f"{cup}/entries", {"accept_live": True}, as_=player)
    return cup


async def play_out(site, cup, winner):
    while ready := [m for m in (await do(site, "GET", cup))["matches"] if m["state"] == "ready"]:
        players = ready[0]["players"]
        report = {"id": cup[-8:] + ready[0]["id"], "players": players, "cup": cup.split("/")[-1]}
        report["winner"] = winner if winner in players else players[0]
        await do(site, "POST", "/api/reports", report, as_=HOST)
    return report


async def test_every_table_is_accounted_for(store):
    rows = await store.all("SELECT name FROM sqlite_schema WHERE type = 'table'")
    assert {row["name"] for row in rows} - {"sqlite_sequence"} == TABLES.keys()


@pytest.mark.parametrize("player", [GONE, "blue", "1", "name"])
async def test_all_else_stands_under_a_new_id(open_room_server, aiohttp_server, player):
    """Some ids are also a side, a round or a field."""
    deaf = await aiohttp_server(web.Application())
    hooks = {"webhook_urls": [str(deaf.make_url("/"))], "webhook_secret": "s" * 32}
    server = await open_room_server(**hooks)
    site, host = server.site, await server.host(map_size={"width": 8, "height": 6})
    gone, bob = await server.quick_match(player, "bob")
    battle = await server.fight(host, gone, bob)
    await host.send("frame", battle=battle, t=0, set=[{"id": "a", "x": 1, "y": 1}])
    await host.end(battle, gone.room["you"])
    await do(site, "POST", "/api/maps", {"name": "Ford", "seed": 1}, as_=player)
    await server.open("bob", rival=player)
    for author, subject in ((player, "bob"), ("bob", player)):
        await do(site, "POST", "/api/complaints", {"player": subject, "text": "Rude"}, as_=author)
    await admin(
        site, admin_actions.on_player, player, lambda powers, id_: powers.set_staff(id_, False)
    )
    won = await new_event(site, "olga", player, "bob", "cy", format="league")
    await do(site, "POST", f"{won}/start", as_="olga")
    report = await play_out(site, won, player)
    left = await new_event(site, "olga", player, "bob")
    await do(site, "POST", f"{left}/remove", {"player": player}, as_="olga")
    for helpers in ([player], []):
        await do(site, "PUT", f"{left}/organisers", {"players": helpers}, as_="olga")
    await do(site, "PUT", f"{left}/casters", {"players": [player]}, as_="olga")
    organised = await new_event(site, player, "bob", "cy")
    await do(site, "POST", f"{organised}/start", as_=player)
    running = await new_event(site, "olga", player, "bob", "cy", "di")
    await do(site, "POST", f"{running}/start", as_="olga")

    async def answers():
        paths = [won, left, organised, "/api/maps", "/api/history?player=bob"]
        found = [(await do(site, "GET", path, as_="bob")).body for path in paths]
        return [
            *found,
            [json.loads(line) for line in (await replay(site, battle, "bob")).splitlines()],
        ]

    async def new_id():
        author = (await do(site, "GET", "/api/maps"))["maps"][0]["author_id"]
        return author != player and author

    before = await answers()
    await do(site, "DELETE", "/api/me", as_=player)
    assert (await do(site, "GET", won))["champion_name"] == "Deleted player"
    assert (await gone.next("error"))["code"] == "player_deleted"
    new = await eventually(new_id)
    assert (await bob.next("error"))["code"] == "rival_deleted"

    after = json.dumps(await answers())
    assert new.startswith("local:deleted:")
    assert json.loads(after.replace(new, player).replace("Deleted player", player)) == before
    assert [e["id"] for e in (await do(site, "GET", running))["entries"] if e["withdrawn"]] == [new]
    assert [row["id"] for row in (await do(site, "GET", "/api/leaderboard"))["players"]] == ["bob"]
    assert (await do(site, "POST", "/api/reports", report, as_=HOST))["repeated"]
    if player == GONE:
        assert GONE not in after
        for page in (
            "/cups",
            won[4:],
            left[4:],
            "/maps",
            "/history?player=bob",
            f"/watch/{battle}",
        ):
            assert GONE not in (await do(site, "GET", page, as_="bob")).body
        await until_erased(site.data, GONE)


async def test_it_waits_for_a_secret_result_and_is_finished_after_a_restart(
    open_room_server, clock
):
    server = await open_room_server(delays_s=[60])
    site, host = server.site, await server.host()
    gone, bob = await server.quick_match(GONE, "bob")
    battle = await server.fight(host, gone, bob, delays_s=(60, 60))
    await host.send("frame", battle=battle, t=0, set=[{"id": "a", "x": 1, "y": 1}])
    await host.end(battle, "blue")
    await admin(site, admin_actions.delete_player, GONE)
    await clock.advance(3)

    async def is_on_air_with_no_name():
        (card,) = await server.live()
        return {who["name"] for who in card["players"].values()} == {"bob", "Deleted player"}

    await eventually(is_on_air_with_no_name)
    assert (await site.call("GET", "/api/me", as_=GONE)).refusal == (401, "player_deleted")
    assert (await server.history("bob"))["games"] == []
    assert await files_with(site.data, GONE)

    await site.stop()
    await site.start()
    await clock.advance(65, step_s=1)
    await until_erased(site.data, GONE)
    (game,) = (await server.history("bob"))["games"]
    assert game["winner"] == "blue"
    assert "Deleted player" in await replay(site, battle, "cy")


async def test_it_is_taken_up_again_after_a_failure_in_the_middle(site, clock, monkeypatch):
    for n in range(60):
        report = {"id": n, "players": [GONE, "bob"], "winner": "bob"}
        await do(site, "POST", "/api/reports", report, as_=HOST)
    move_games, steps = eraser.Eraser._move_games, []

    async def fails_after_one_step(*arguments):
        if steps:
            raise OSError("the disk is failing")
        steps.append(await move_games(*arguments))
        return True

    async def has_begun():
        return steps

    with monkeypatch.context() as patched:
        patched.setattr(eraser.Eraser, "_move_games", fails_after_one_step)
        await admin(site, admin_actions.delete_player, GONE)  # who has never signed in
        await eventually(has_begun)
        await site.stop()
    await site.start()
    await until_erased(site.data, GONE)
    games = (await do(site, "GET", "/api/history?player=bob"))["games"]
    assert len({game["players"]["blue"]["id"] for game in games}) == 1


async def test_a_ban_outlasts_a_deletion_until_it_is_lifted(site):
    await do(site, "GET", "/api/me", as_=GONE)
    await admin(site, admin_actions.on_player, GONE, Powers.ban)
    await admin(site, admin_actions.delete_player, GONE)
    await until_erased(site.data, GONE)
    assert (await site.call("GET", "/api/me", as_=GONE)).refusal == (403, "banned")
    assert not await files_with(site.data, GONE)
    await admin(site, admin_actions.on_player, GONE, Powers.unban)
    await do(site, "GET", "/api/me", as_=GONE)


async def test_the_hash_of_a_deleted_player_goes_when_their_ban_ends(site, clock):
    async def hashes_are_gone():
        return not await admin(site, lambda store: store.all("SELECT 1 FROM deleted_bans"))

    await do(site, "GET", "/api/me", as_=GONE)
    until = datetime.fromtimestamp(clock.now() + 600, UTC)
    await admin(site, admin_actions.on_player, GONE, lambda it, id_: it.ban(id_, "Rude", until))
    await admin(site, admin_actions.delete_player, GONE)
    assert not await hashes_are_gone()
    clock.wall_error_s = 600
    await eventually(hashes_are_gone)


async def test_a_deletion_in_mid_battle_is_a_loss_that_the_rival_keeps(room_server):
    site, host = room_server.site, await room_server.host()
    gone, bob = await room_server.quick_match(GONE, "bob")
    await room_server.fight(host, gone, bob)
    await do(site, "DELETE", "/api/me", as_=GONE)
    await until_erased(site.data, GONE)
    (game,) = (await room_server.history("bob"))["games"]
    assert (game["winner"], game["rating_change"]) == (game["side"], 16)


async def test_on_a_phone_an_account_is_renamed_downloaded_and_deleted(site, new_page):
    made = await do(site, "POST", "/api/accounts", ACCOUNT)
    page = await new_page(phone=True)
    await page.context.add_cookies(
        [{"name": "tiltyard_session", "value": made["token"], "url": site.url}]
    )
    await page.goto(f"{site.url}/account")
    await page.get_by_label("New name").fill("Zebulon <II>")
    await page.get_by_role("button", name="Change my name").tap()
    await expect(page.get_by_role("heading", name="Zebulon <II>")).to_be_visible()
    await expect(page.get_by_text("can be changed again on")).to_be_visible()
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download it").tap()
    exported = json.loads((await (await download.value).path()).read_bytes())
    assert exported["player"]["name"] == "Zebulon <II>"

    await page.get_by_role("button", name="Delete my account").tap()
    await page.get_by_label("Your password").fill("not this one")
    await page.get_by_role("button", name="Delete it for good").tap()
    await expect(page.get_by_role("alert")).to_have_text("That is not your password.")
    page.errors.remove(next(error for error in page.errors if "401" in error))
    await page.get_by_label("Your password").first.fill(ACCOUNT["password"])
    await page.get_by_role("button", name="Delete it for good").tap()
    await expect(page.get_by_role("link", name="Sign in", exact=True).first).to_be_visible()
    await until_erased(site.data, "Zebulon", made["player"]["id"])
    await do(site, "POST", "/api/accounts", ACCOUNT)


async def test_a_stored_room_keeps_its_other_casters(store):
    casters = [{"id": "gone", "name": "Gone"}, {"id": "cy", "name": "Cy"}]
    terms = {"blue": {"id": "ann"}, "red": {"id": "bob"}, "casters": casters}
    async with store.write() as tx:
        sql = "INSERT INTO rooms VALUES ('r', NULL, NULL, ?, '{}', 0, NULL, 0, 0)"
        await tx.execute(sql, json.dumps(terms))
    await RoomRemoval(store, None).leave_stored("gone")
    assert json.loads(await store.value("SELECT terms FROM rooms"))["casters"] == casters[1:]
