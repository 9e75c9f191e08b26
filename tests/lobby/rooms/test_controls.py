"""Each control of a room: pressed twice, pressed while the network is down, and after a reload."""

import re

import pytest
from playwright.async_api import expect

from tests.faulty_proxy import FaultyProxy
from tests.lobby.rooms.test_pages import SLOW_MS, SMALL, check, enter, press, says, start_battle

FIVE_MAPS = {"maps": [1, 2, 3, 4, 5], "max_vetoes": 2}


@pytest.fixture
async def room_server(open_room_server):
    return await open_room_server(veto_s=600, pick_s=600, muster_s=600)


def marked(page):
    return page.locator('.pool [aria-pressed="true"] strong')


async def press_twice(page, selector):
    """As a hand does it: the server has answered the first press before the second comes."""
    await page.locator(selector).hover()
    for _ in range(2):
        await page.mouse.down()
        await page.mouse.up()
        await page.wait_for_timeout(120)


async def test_a_second_press_lands_on_nothing_and_a_reload_keeps_each_choice(
    room_server, new_page
):
    host, room = await room_server.host(), await room_server.open(**FIVE_MAPS)
    page, bob = await enter(room_server, new_page, room), await room_server.sit(room, "bob")
    await bob.phase("veto")
    await bob.send("veto", maps=[])
    await press_twice(page, ".pool .choice:nth-child(2)")
    await page.reload()
    await expect(marked(page)).to_have_text(["Seed 2"])
    await press_twice(page, ".confirm button")
    await says(page, ".confirm", "Pick none")
    assert (await bob.phase("pick"))["vote"]["chosen"] == []
    await bob.send("pick", map=0)
    await press(page, "Pick none")

    await press_twice(page, "#switch")
    await press_twice(page, "#ready")
    await page.reload()
    await says(page, "#ready", "Not yet")
    await expect(page.get_by_role("switch")).to_be_checked()
    await bob.send("ready")
    battle = (await host.start())["battle"]
    await press_twice(page, "#open-menu")
    await press_twice(page, "#retreat")
    await says(page, "#retreat", "Really retreat?")
    await host.end(battle, "blue")

    await press_twice(page, "#rematch")
    await page.reload()
    await says(page, "#rematch", "Rematch asked")
    await bob.send("rematch")
    await says(page, "#title", "Veto")


async def test_what_is_pressed_in_a_silence_shows_as_unconfirmed_and_then_counts(
    room_server, new_page
):
    async def in_a_silence(selector, **where):
        proxy.go_silent()
        await page.locator(selector).click(**where)
        await expect(page.locator("[data-unconfirmed]:visible").first).to_be_visible()
        proxy.cut()
        await expect(page.locator("[data-unconfirmed]")).to_have_count(0, timeout=SLOW_MS)

    site, host = room_server.site, await room_server.host()
    room = await room_server.open(**FIVE_MAPS)
    bob = await room_server.sit(room, "bob")
    async with FaultyProxy(site.port) as proxy:
        page = await new_page(**SMALL)
        await page.goto(f"{proxy.url}/sign-in?next=/rooms/{room}#token={site.token('ann')}")
        await says(page, "#title", "Veto")
        await in_a_silence(".pool .choice:nth-child(2)")
        await page.reload()
        await expect(marked(page)).to_have_text(["Seed 2"])
        await in_a_silence(".confirm button")
        await bob.send("veto", maps=[0, 2])
        assert (await bob.phase("pick"))["vote"]["vetoes"]["blue"] == [1]
        await in_a_silence(".pool .choice:nth-child(5)")
        await bob.send("pick", map=None)
        await in_a_silence(".confirm button")
        assert (await bob.phase("muster"))["map"]["seed"] == 5

        await bob.send("go_live", on=True)
        await in_a_silence("#switch")
        await in_a_silence("#live input[type=range]", position={"x": 4, "y": 8})
        await in_a_silence("#ready")
        await bob.send("ready")
        await host.start()
        await press(page, "War Tent")
        await in_a_silence("#stop-live")
        await bob.until(lambda room: room["live"]["withheld"] == "stopped")
        await press(page, "Retreat")
        await in_a_silence("#retreat")
        assert (await bob.phase("game_over"))["result"]["reason"] == "retreat"
        await in_a_silence("#rematch")
        await bob.until(lambda room: room["seats"]["blue"]["rematch"])
        await page.close()
        page.errors[:] = [error for error in page.errors if "net::" not in error]


async def test_going_live_and_taking_it_back_as_the_link_dies_leaves_it_off(room_server, new_page):
    site, room = room_server.site, await room_server.open()
    await room_server.host()
    bob = await room_server.sit(room, "bob")
    async with FaultyProxy(site.port) as proxy:
        page = await new_page(**SMALL)
        await page.goto(f"{proxy.url}/sign-in?next=/rooms/{room}#token={site.token('ann')}")
        await expect(page.locator("#ready")).to_be_visible()
        flip_twice = """() => {
          const input = document.querySelector("#switch input"), { send } = WebSocket.prototype;
          input.click();
          if (window.losesSecond) WebSocket.prototype.send = () => {};
          input.click();
          WebSocket.prototype.send = send;
        }"""
        await page.evaluate(flip_twice)
        await expect(page.locator("[data-unconfirmed]")).to_have_count(0)

        await bob.send("go_live", on=True)
        await bob.until(lambda room: room["seats"]["red"]["live"])
        await page.evaluate("window.losesSecond = true")
        await page.evaluate(flip_twice)
        await bob.until(lambda room: room["seats"]["blue"]["live"])
        await expect(page.locator("[data-unconfirmed]:visible").first).to_be_visible()
        proxy.cut()
        await bob.until(lambda room: not room["seats"]["blue"]["live"])
        await expect(page.get_by_role("switch")).not_to_be_checked()
        await page.close()
        page.errors[:] = [error for error in page.errors if "net::" not in error]


async def test_going_live_taken_back_in_a_silence_stops_a_battle_that_began_meanwhile(
    room_server, new_page
):
    site, host, room = room_server.site, await room_server.host(), await room_server.open()
    bob = await room_server.sit(room, "bob")
    async with FaultyProxy(site.port) as proxy:
        page = await new_page(**SMALL)
        await page.goto(f"{proxy.url}/sign-in?next=/rooms/{room}#token={site.token('ann')}")
        await page.locator("#switch").click()
        await press(page, "Ready")
        await says(page, "#ready", "Not yet")
        proxy.go_silent()
        await page.get_by_role("switch").press("Space")
        await page.locator("#ready").press("Enter")
        await bob.send("go_live", on=True)
        await bob.send("ready")
        spectator = await room_server.connect(f"/ws/watch/{(await host.start())['battle']}")
        await spectator.next("hello")
        proxy.cut()
        await spectator.next("stopped")
        await bob.until(lambda room: room["live"]["withheld"] == "stopped")
        await says(page, "[data-notice=toast]:visible", "“Not yet” was not taken")
        await page.close()
        page.errors[:] = [error for error in page.errors if "net::" not in error]


async def test_a_reload_gets_back_into_the_battle_after_the_session_has_expired(
    room_server, new_page, clock
):
    host, room = await room_server.host(), await room_server.open(bot="Squire")
    other_room = await room_server.open()
    page = await enter(room_server, new_page, room, phone=True)
    await press(page, "Ready")
    await host.start()
    await expect(page.locator("#open-menu")).to_be_visible()
    clock.wall_error_s = 40 * 86_400
    await page.goto(f"{room_server.site.url}/rooms/{other_room}")
    assert "/sign-in" in page.url

    await page.goto(f"{room_server.site.url}/rooms/{room}")
    await page.reload()
    await press(page, "War Tent")
    await press(page, "Retreat")
    await press(page, "Really retreat?")
    await expect(page.locator("#game-over")).to_be_visible()
    await page.reload()
    assert "/sign-in" in page.url


async def test_on_a_phone_nothing_covers_a_map_or_the_idle_warning(room_server, new_page, clock):
    host, room = await room_server.host(idle_s=4), await room_server.open(bot="Squire", **FIVE_MAPS)
    page = await enter(
        room_server, new_page, room, phone=True, viewport={"width": 375, "height": 553}
    )
    await says(page, "#title", "Veto")
    last_map = await page.locator(".pool .choice").nth(4).bounding_box()
    button = await page.locator(".confirm button").bounding_box()
    assert last_map["y"] + last_map["height"] <= button["y"]
    await press(page, "Veto none")
    await press(page, "Pick none")
    await start_battle(host, page)
    await press(page, "War Tent")
    await clock.advance(3)
    await page.locator("#battle-menu").get_by_role("button", name="I am here").click()
    await expect(page.locator("#menu-idle")).to_be_hidden()


async def test_after_leaving_game_over_a_stream_can_still_be_stopped(room_server, new_page):
    host, room = await room_server.host(), await room_server.open(bot="Squire")
    page = await enter(room_server, new_page, room)
    await page.get_by_role("switch", name="Go live").click()
    battle = await start_battle(host, page)
    await host.end(battle, "blue")
    spectator = await room_server.connect(f"/ws/watch/{battle}")
    await page.get_by_role("link", name="Leave the room").click()
    await expect(page.locator("#still-live")).to_be_visible()
    await check(page)
    await press(page, "STOP LIVE")
    await spectator.next("stopped")
    await expect(page.locator("#still-live")).to_be_hidden()


async def test_the_page_searches_again_when_a_rival_does_not_come(
    open_room_server, new_page, clock
):
    room_server = await open_room_server(arrival_s=4)
    page = await new_page(**SMALL)
    await room_server.site.sign_in(page, "ann", then="/quick")
    await room_server.greet("/ws/queue", "bob")
    await says(page, "#lede", "the search starts again")
    await clock.advance(4)
    await says(page, "main", "Your rival did not come")
    await says(page, "#status", "Searching")


async def test_a_chosen_map_survives_signing_in_and_leads_the_menu(room_server, new_page):
    site, page = room_server.site, await new_page(**SMALL)
    await room_server.host(bots=[])
    await page.goto(f"{site.url}/maps")
    await page.get_by_label("Seed", exact=True).fill("4242")
    for link in await page.get_by_role("link", name="Sign in").all():
        await expect(link).to_have_attribute("href", re.compile("next=%2Fmaps%3Fseed%3D4242"))
    await site.sign_in(page, "ann", then="/maps?seed=4242")
    await page.get_by_role("link", name="Play on it").click()
    await says(page, ".match-kinds .featured", "Seed 4242")
    await expect(page.get_by_text("Against a bot")).to_have_count(0)
    await page.locator(".match-kinds .primary").click()
    await says(page, "#map h2", "Seed 4242")
