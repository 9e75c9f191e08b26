"""What the watch page says and does as its stream starts, stalls, stops and ends."""

import re

from playwright.async_api import expect

from tests.faulty_proxy import FaultyProxy
from tests.relay.watch.pages.page_driver import (
    MAP,
    assert_presentable,
    host_of,
    running,
    sees,
    step,
    watch,
)


async def test_full_waiting_held_and_stopped(serve, new_page):
    server = await serve(delays_s=[0.1, 600], max_spectators=1)
    async with running(server, delay_s=600) as battle:
        early = await watch(new_page, server, battle, phone=True)
        await expect(early.locator("#message")).to_contain_text("Starts in…")
        page = await new_page(phone=True)
        await page.clock.install()
        await page.goto(f"{server.url}/watch/{battle.id}")
        message = page.locator("#message")
        await expect(message).to_contain_text("This match is full")
        await assert_presentable(page)
        await early.close()
        await page.clock.fast_forward(10_000)
        await expect(message).to_contain_text(re.compile(r"Starts in…\s+([89]:\d\d|10:00)"))
        await expect(message).to_contain_text("10 min behind")
        await assert_presentable(page)

        await battle.set_delay(0.1)
        await expect(message).to_be_hidden()
        await page.reload()
        await sees(page, lambda s: s.live)

        await battle.set_delay(600)
        await expect(message).to_contain_text(re.compile(r"The battle goes on in…\s+\d+:\d\d"))
        await expect(page.locator("#live")).to_have_attribute("aria-pressed", "false")
        await assert_presentable(page)
        await battle.set_delay(0.1)
        await expect(message).to_be_hidden()
        await battle.stop_live()
        await expect(message).to_contain_text("The stream was stopped")
        await expect(page.locator("#playback")).to_have_attribute("inert", "")
        await page.reload()
        await expect(message).to_contain_text("The stream was stopped")
        await assert_presentable(page)


async def test_it_returns_after_a_hidden_tab_and_a_restart_and_goes_on_to_the_next_game(
    serve, new_page
):
    server = await serve(delays_s=[0.1])
    async with running(server) as battle:
        page = await new_page(phone=True)
        await page.clock.install()
        await page.goto(f"{server.url}/watch/{battle.id}?view=red&embed=1")
        await sees(page, lambda s: s.entities.keys() == {"r"})
        await expect(page.locator(".viewer-head")).to_be_hidden()
        await expect(page.locator("#playback")).to_have_css("opacity", "0")

        tab = await page.context.new_cdp_session(page)
        await tab.send("Page.setWebLifecycleState", {"state": "frozen"})
        battle.clock.cancel()
        for t in range(200_000, 230_000, 200):
            step(battle, t)
        await tab.send("Page.setWebLifecycleState", {"state": "active"})
        await page.clock.fast_forward(170_000)
        await sees(page, lambda s: s.t > 220_000 and s.live)

        await server.stop()
        await expect(page.locator("#message")).to_contain_text("Reconnecting…")
        await server.start()
        await expect(page.locator("#message")).to_be_hidden()
        page.errors[:] = [error for error in page.errors if "WebSocket connection" not in error]

        await battle.end("red", "unhorsed")
        second = await battle.host.open("Ann", "Bob", map=MAP, delay_s=0.1, follows=battle.id)
        step(second, 0)
        await expect(page.locator("#message")).to_contain_text(re.compile(r"Bob.? wins"))
        await expect(page.locator("#message")).to_contain_text("Next game in")
        await page.clock.fast_forward(6000)
        await expect(page).to_have_url(f"{server.url}/watch/{second.id}?view=red&embed=1")
        await sees(page, lambda s: s.t < 1000 and s.view == "red")


async def test_on_a_silent_link_it_reconnects_and_never_mislabels_a_view(serve, new_page):
    server = await serve(delays_s=[0.1])
    async with running(server) as battle, FaultyProxy(server.port) as proxy:
        page = await new_page(phone=True)
        await page.clock.install()
        await page.goto(f"{proxy.url}/watch/{battle.id}?view=red")
        before = await sees(page, lambda s: s.entities.keys() == {"r"})

        proxy.stall()
        for _ in range(4):
            await page.clock.fast_forward(2000)
        await expect(page.locator("#message")).to_contain_text("Reconnecting…")
        await expect(page.locator("#live")).to_have_attribute("aria-pressed", "false")
        await expect(page.locator(".audience")).to_have_text("Not connected")
        await assert_presentable(page)
        await page.get_by_role("button", name="Blue").click()
        await sees(page, lambda s: s.entities.keys() == {"r"})
        await expect(page.locator("#view-label")).to_have_text("What Red sees")

        proxy.resume()
        await sees(page, lambda s: s.entities.keys() == {"b"} and s.live and s.t > before.t)
        await expect(page.locator("#view-label")).to_have_text("What Blue sees")
        await expect(page.locator("#message")).to_be_hidden()

        proxy.stall()
        await page.keyboard.press("f")
        await page.keyboard.press("f")
        proxy.resume()
        await sees(page, lambda s: s.view == "all")
        page.errors[:] = [error for error in page.errors if "WebSocket connection" not in error]


async def test_the_page_and_the_live_list_say_that_the_host_is_away(serve, new_page):
    server = await serve(delays_s=[0.1])
    async with FaultyProxy(server.port) as proxy:
        proxy.host_key = server.host_key
        async with running(proxy) as battle:
            page = await watch(new_page, server, battle, phone=True)
            await sees(page)
            proxy.cut(for_now=True)
            await expect(page.locator("#message")).to_contain_text("Waiting for the game’s server")
            await expect(page.locator("#live")).to_have_attribute("aria-pressed", "false")
            await assert_presentable(page)
            live = await new_page()
            await live.goto(f"{server.url}/live")
            await expect(live.get_by_role("status")).to_have_text("No matches are on, 1 waiting")
            await expect(live.locator("#matches")).not_to_contain_text("WATCH LIVE")
            proxy.unplugged = False
            await expect(page.locator("#message")).to_be_hidden()


async def test_a_copied_tab_and_a_second_embed_get_seats_but_a_reload_keeps_its_own(
    serve, new_page
):
    server = await serve(delays_s=[0.1], max_spectators=3)
    async with running(server) as battle:
        page = await watch(new_page, server, battle, phone=True)
        await sees(page)
        async with page.expect_popup() as opened:
            await page.evaluate("open(location.href)")  # which copies sessionStorage
        await sees(await opened.value)
        await page.reload()
        await sees(page)
        await page.evaluate("""() => document.body.append(
          Object.assign(document.createElement("iframe"), { src: `${location.href}?embed=1` }))""")
        await expect(page.locator("#watching")).to_have_text("3 watching")
        await expect(page.locator("#viewer")).to_have_attribute("data-status", "playing")


async def test_a_rewound_spectator_is_told_of_the_end_but_not_the_result(serve, new_page):
    server = await serve(delays_s=[0.1])
    async with running(server) as battle:
        page = await watch(new_page, server, battle, "?t=5", phone=True)
        await sees(page, lambda s: not s.live)
        await page.keyboard.press("l")
        await expect(page).to_have_url(f"{server.url}/watch/{battle.id}")
        await page.keyboard.press("Home")
        await sees(page, lambda s: s.t < 20_000)
        battle.clock.cancel()
        await battle.end("red")
        await expect(page.locator("#behind")).to_have_text("The stream has ended")
        await expect(page.locator("#live")).to_be_hidden()
        await expect(page.locator("#message")).to_be_hidden()


async def test_it_moves_on_only_for_those_who_do_nothing_and_back_returns(serve, new_page):
    server = await serve(delays_s=[0.1])
    async with running(server) as battle:
        pages = idle, sharing, rewatching = [await new_page(phone=True) for _ in range(3)]
        for page in pages:
            await page.clock.install()
            await page.goto(f"{server.url}/watch/{battle.id}")
            await sees(page)
        await sharing.keyboard.press("s")
        await expect(sharing.get_by_text("work only on this computer")).to_be_visible()
        battle.clock.cancel()
        await battle.end("red")
        await rewatching.get_by_role("button", name="Watch again").click()
        second = await battle.host.open("Ann", "Bob", map=MAP, delay_s=0.1, follows=battle.id)
        step(second, 0)

        await expect(idle.locator("#message")).to_contain_text("Next game in")
        await expect(sharing.locator("#message-next")).to_be_visible()
        await rewatching.keyboard.press("End")
        await expect(rewatching.locator("#message-next")).to_be_visible()
        for page in pages:
            await page.clock.fast_forward(7000)
        await idle.wait_for_url(f"{server.url}/watch/{second.id}")  # and until it has loaded
        await idle.go_back()
        await idle.wait_for_url(f"{server.url}/watch/{battle.id}")
        await sees(idle)
        assert {page.url for page in pages} == {f"{server.url}/watch/{battle.id}"}


async def test_a_battle_that_ended_without_a_frame_shows_its_result(serve, new_page):
    server = await serve(delays_s=[0.1])
    async with host_of(server) as host:
        battle = await host.open("Ann", "Bob", map=MAP, delay_s=0.1)
        page = await watch(new_page, server, battle, phone=True)
        await expect(page.locator("#message")).to_be_visible()
        await battle.end("red")
    for _ in ("as it ends", "as a replay"):
        await expect(page.locator("#message")).to_contain_text(re.compile(r"Bob.? wins"))
        await expect(page.locator("#message")).to_contain_text("ended before")
        await expect(page.get_by_role("button", name="Watch again")).to_be_hidden()
        await expect(page.locator("#playback")).to_have_attribute("inert", "")
        await assert_presentable(page)
        await page.reload()
