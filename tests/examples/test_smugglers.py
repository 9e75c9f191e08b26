"""The hidden-pieces example, run as its README says: its rules, a room in Chromium, and a cup."""

import asyncio
import os
import runpy
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest
from playwright.async_api import expect

from tiltyard import Player, Refused, Spectator
from tiltyard.messages import Error

FOLDER = Path(__file__).parents[2] / "examples/smugglers"
RULES = runpy.run_path(FOLDER / "rules.py")
Harbour, IllegalMove = RULES["Harbour"], RULES["IllegalMove"]


def harbour_with(*barges):
    """Blue to move, with one of each cargo a side."""
    harbour = Harbour(seed=0, barges=2)
    harbour.turn = "blue"
    harbour.barges = [RULES["Barge"](f"{s} {cargo}", s, cargo, at) for s, cargo, at in barges]
    return harbour


@pytest.mark.parametrize(
    ("cargo", "result"),
    [("silk", ("blue", "all silk seized")), ("powder", ("red", "blown up by powder"))],
)
def test_boarding_the_last_of_a_cargo_ends_the_game(cargo, result):
    harbour = harbour_with(("blue", "silk", (2, 2)), ("red", cargo, (2, 1)))
    harbour.sail("blue", "blue silk", (2, 1))
    assert harbour.result == result


@pytest.mark.parametrize(("cargo", "wins"), [("silk", True), ("powder", False)])
def test_only_silk_gets_out_and_only_after_a_turn_at_the_gate(cargo, wins):
    harbour = harbour_with(("blue", cargo, (0, 1)), ("red", "silk", (3, 3)))
    harbour.sail("blue", f"blue {cargo}", (0, 0))
    assert harbour.result is None
    harbour.sail("red", "red silk", (3, 4))
    assert harbour.result == (("blue", "silk smuggled out") if wins else None)


@pytest.mark.parametrize(
    ("side", "barge", "to", "code"),
    [
        ("red", "red silk", (3, 4), "not_your_turn"),
        ("blue", "red silk", (3, 4), "wrong_barge"),
        ("blue", "blue silk", (1, 2), "bad_square"),
        ("blue", "blue silk", (-1, 1), "bad_square"),
        ("blue", "blue silk", (0, 2), "bad_square"),
    ],
)
def test_an_illegal_move_is_named(side, barge, to, code):
    harbour = harbour_with(
        ("blue", "silk", (0, 1)), ("blue", "powder", (0, 2)), ("red", "silk", (3, 3))
    )
    with pytest.raises(IllegalMove) as refusal:
        harbour.sail(side, barge, to)
    assert (refusal.value.code, harbour.turns) == (code, 0)


@pytest.fixture
async def server(serve):
    server = await serve(renderers={"smugglers": FOLDER / "web"}, delays_s=[0.2], countdown_s=0)
    host = await asyncio.create_subprocess_exec(
        *(sys.executable, FOLDER / "host.py", server.url),
        env=os.environ | {"TILTYARD_HOST_KEY": server.host_key},
        stdout=subprocess.PIPE,
    )
    try:
        assert b"Hosting Smugglers" in await host.stdout.readline()
        yield server
    finally:
        host.kill()
        await host.wait()


async def call(server, player, path, body=None, method="POST"):
    headers = server.bearer(player)
    async with aiohttp.request(method, server.url + path, json=body, headers=headers) as response:
        assert response.ok, await response.text()
        return await response.json()


async def read_until(player, condition):
    while not condition():
        message = await anext(player)
        assert not isinstance(message, Error), message


def cargoes(world, side):
    """What a view knows of a side's barges."""
    barges = [barge for barge in world.entities.values() if barge["side"] == side]
    return [secret["cargo"] for b in barges for secret in b.get("private", {}).values()]


def next_move(player):
    """Blue sails silk up an edge to the corner. Red paces a barge, out of the way."""
    own = [barge for barge in player.world.entities.values() if barge["side"] == player.room.you]
    if player.room.you == "red":
        barge = max(own, key=lambda barge: (barge["y"], barge["id"] == "red-2"))
        to = int(barge["x"]), 2 if barge["y"] == 1.5 else 1
    else:
        silk = [barge for barge in own if barge["private"]["blue"]["cargo"] == "silk"]
        barge = min(silk, key=lambda barge: (barge["y"], barge["x"]))
        x, y = int(barge["x"]), int(barge["y"])
        to = (x - 1, y) if y == 4 and x > 0 else (x, y - 1)
    return {"do": "sail", "barge": barge["id"], "to": to}


async def play_out(player):
    while not player.room.result:
        if player.world.state["public"].get("turn") == player.room.you:
            player.command(next_move(player))
            await read_until(
                player, lambda: player.world.state["public"].get("turn") != player.room.you
            )
        else:
            await anext(player)


async def play_match(server, cup, match):
    """Returns the two players, and what a live spectator was sent."""
    blue_id, red_id = match["players"]
    for name in blue_id, red_id:
        room = (await call(server, name, f"/api/cups/{cup}/matches/{match['id']}/play"))["room"]
    async with (
        Player(server.url, room, token=server.token(blue_id)) as blue,
        Player(server.url, room, token=server.token(red_id)) as red,
    ):
        for player in blue, red:
            await read_until(player, lambda: player.room.phase == "muster")  # noqa: B023
            player.send({"type": "ready"})
        for player in blue, red:
            await read_until(player, lambda: player.world.entities)  # noqa: B023
        assert sorted(cargoes(blue.world, "blue")) == ["powder", "powder", "silk", "silk"]
        assert cargoes(blue.world, "red") == cargoes(red.world, "blue") == []

        battle = blue.room.battle.id
        with pytest.raises(Refused, match="public"):
            async with Spectator(server.url, battle, view="blue"):
                pass
        async with Spectator(server.url, battle) as spectator:
            frames = [await anext(spectator)]
            await asyncio.gather(play_out(blue), play_out(red))
            frames += [frame async for frame in spectator]
    assert len(spectator.world.entities) == 8
    assert "cargo" not in str(frames)
    assert (spectator.result.winner, spectator.result.reason) == ("blue", "silk smuggled out")
    return battle


async def test_a_cup_keeps_every_cargo_from_live_spectators_and_the_replay_shows_them(server):
    terms = {"name": "Night tide", "game": "smugglers", "seats": 4, "options": {"barges": 4}}
    cup = (await call(server, "Ann", "/api/cups", terms))["id"]
    for name in "Ann", "Bo", "Cy", "Di":
        await call(server, name, f"/api/cups/{cup}/entries", {"accept_live": True})

    async def sheet_after(results):
        while True:
            sheet = await call(server, "visitor", f"/api/cups/{cup}", method="GET")
            if [match["state"] for match in sheet["matches"]].count("decided") == results:
                return sheet
            await asyncio.sleep(0.05)

    for results in 0, 2:
        ready = [m for m in (await sheet_after(results))["matches"] if m["state"] == "ready"]
        battles = await asyncio.gather(*(play_match(server, cup, match) for match in ready))
    sheet = await sheet_after(3)
    assert (sheet["state"], sheet["champion"]) == ("finished", ready[0]["players"][0])

    async with Spectator(server.url, battles[0], view="all") as replay:
        await anext(replay)
    assert len(cargoes(replay.world, "blue") + cargoes(replay.world, "red")) == 8


async def test_a_room_is_played_in_the_page_by_mouse_and_keys(server, new_page):
    room = (await call(server, "Ann", "/api/rooms", {"game": "smugglers"}))["id"]
    page = await new_page()
    await page.goto(f"{server.url}/sign-in?next=/rooms/{room}#token={server.token('Ann')}")
    panel = page.locator("#panel")

    async def press(x, y):
        box = await page.locator("#battlefield").bounding_box()
        square = (min(box["width"], box["height"]) - 24) / 6
        centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        await page.mouse.click(centre[0] + (x - 2.5) * square, centre[1] + (y - 2.5) * square)

    def barge(name):
        return bo.world.entities[name]

    async with Player(server.url, room, token=server.token("Bo")) as bo:
        await page.locator("#ready").click()
        bo.send({"type": "ready"})
        await read_until(bo, lambda: bo.world.entities)
        if bo.world.state["public"]["turn"] == "red":
            bo.command({"do": "sail", "barge": "red-7", "to": [5, 1]})
        await expect(panel).to_contain_text("Your move", timeout=30_000)
        await press(1, 4)
        await press(1, 2)
        await expect(panel).to_contain_text("A barge sails one square")
        await press(1, 4)
        await press(1, 3)
        await read_until(bo, lambda: barge("blue-4")["y"] == 3.5)

        bo.command({"do": "spy", "barge": "blue-4"})
        await read_until(bo, lambda: len(cargoes(bo.world, "blue")) == 1)
        await expect(panel).to_contain_text("Your move")
        for key in "s", "ArrowUp", "Space":
            await page.keyboard.press(key)
        await read_until(bo, lambda: barge("red-5")["spied"])
        await expect(page.get_by_role("button", name="Spyglass")).to_be_hidden()
