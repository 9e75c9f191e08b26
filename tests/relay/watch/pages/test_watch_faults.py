"""The watch page when presses come twice, the network is down, or the screen is small."""

import math

from playwright.async_api import expect

from tests.faulty_proxy import FaultyProxy
from tests.relay.watch.pages.page_driver import finished, running, sees, watch

UNIT = [{"id": "b", "side": "blue", "x": 400, "y": 400, "seen": 3}]
HIT = [{"kind": "hit", "x": 400, "y": 400, "weight": 5, "seen": 3}]
CUT_OFF = """() => {
  const picture = document.querySelector(".picture").getBoundingClientRect();
  const card = document.querySelector("#message > div").getBoundingClientRect();
  return card.top < picture.top || card.bottom > picture.bottom;
}"""


def a_minute():
    return {t: (UNIT, HIT * (t % 20_000 == 0)) for t in range(0, 60_001, 1000)}


async def test_an_embed_leaves_the_wheel_and_a_swipe_to_its_page(serve, new_page):
    server = await serve(delays_s=[0.1])
    battle = await finished(server, a_minute())
    blog = await new_page(phone=True)
    frame = f'<iframe src="{server.url}/watch/{battle.id}?embed=1" width="370" height="400">'
    viewport = '<meta name="viewport" content="width=device-width">'
    await blog.set_content(f'{viewport}{frame}</iframe><div style="height: 3000px"></div>')
    embed = blog.frames[1]
    before = await sees(embed)

    await blog.mouse.move(100, 200)
    await blog.mouse.wheel(0, 40)
    await blog.wait_for_function("() => scrollY > 20")
    screen = await blog.context.new_cdp_session(blog)
    for kind, y in [("Start", 200), *(("Move", y) for y in range(190, 60, -10)), ("End", None)]:
        points = [{"x": 100, "y": y}] if y else []
        await screen.send(
            "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
        )
    await blog.wait_for_function("() => scrollY > 100")
    await sees(embed)
    await expect(embed.locator("#director")).to_have_attribute("aria-pressed", "true")

    await embed.dispatch_event("#battlefield", "wheel", {"deltaY": -30, "ctrlKey": True})
    await sees(embed, lambda s: s.scale > before.scale * 1.2)


async def test_a_clip_with_the_finish_plays_again_and_the_result_fits(serve, new_page):
    server = await serve(delays_s=[0.1])
    battle = await finished(server, a_minute())
    page = await watch(new_page, server, battle, "?t=59.3&end=65", phone=True)
    again = page.get_by_role("button", name="Play the clip again")
    await expect(again).to_be_visible()
    for width, height in [(375, 553), (320, 500), (568, 280), (667, 331), (390, 664)]:
        await page.set_viewport_size({"width": width, "height": height})
        assert not await page.evaluate(CUT_OFF), (width, height)
    await again.dblclick()
    await expect(page.locator("#scene-label")).to_have_text("Clip, 0:59 to 1:05")
    await expect(again).to_be_visible()


async def test_presses_twice_and_a_reload(serve, new_page):
    server = await serve(delays_s=[0.1])
    battle = await finished(server, a_minute())
    page = await watch(new_page, server, battle, "?t=40")
    await sees(page)
    await page.get_by_role("button", name="Share").dblclick()
    await expect(page.locator("#share")).to_be_visible()
    await page.keyboard.press("Escape")
    await sees(page)
    await page.keyboard.press("Space")
    before = await sees(page, lambda s: s.paused)
    await expect(page.locator("#share")).to_be_hidden()

    await page.keyboard.press("m")
    await expect(page.locator("#toast")).to_contain_text("You have the camera")
    await page.get_by_role("button", name="Director").click()
    await expect(page.locator("#toast")).to_be_empty(timeout=2000)
    await page.get_by_role("button", name="Director").dblclick()
    await expect(page.locator("#director")).to_have_attribute("aria-pressed", "true")
    await page.get_by_role("button", name="Full screen").dblclick()

    await page.get_by_role("button", name="Back 10 seconds").dblclick()
    await page.get_by_role("button", name="Red").dblclick()
    await sees(page, lambda s: s.view == "red" and abs(s.t - before.t + 20_000) < 100)
    await page.wait_for_function("() => history.state?.t < 30_000")
    await page.reload()
    after = await sees(page)
    assert after.view == "red"
    assert 19_000 < after.t < 35_000


async def test_a_reload_keeps_a_pause_the_speed_the_second_picture_and_highlights(serve, new_page):
    server = await serve(delays_s=[0.1])
    page = await watch(new_page, server, await finished(server, a_minute()), "?t=20.5")
    await sees(page)
    for key in ("Space", ">", "i"):
        await page.keyboard.press(key)
    before = await sees(page, lambda s: s.paused)
    await page.wait_for_function("() => history.state?.insets === false")
    await page.reload()
    after = await sees(page)
    assert (after.t, after.paused, after.speed) == (math.ceil(before.t), True, 2)
    await expect(page.locator("#insets")).to_have_attribute("aria-pressed", "false")

    await page.keyboard.press("h")
    await page.keyboard.press("Space")
    await page.wait_for_function("() => history.state.highlights && history.state.paused")
    await page.reload()
    await expect(page.locator("#scene-label")).to_contain_text("Highlight 1 of")


async def test_a_reload_keeps_the_public_view_if_it_was_chosen(serve, new_page):
    server = await serve(delays_s=[0.1])
    battle = await finished(server, a_minute(), live_view="public")
    page = await watch(new_page, server, battle, "?view=blue")
    await sees(page)
    await page.locator("[data-view=public]").click()
    await sees(page, lambda s: s.view == "public")
    await page.reload()
    assert (await sees(page)).view == "public"


async def test_presses_in_a_silence_all_count_and_a_stop_leaves_no_figures(serve, new_page):
    server = await serve(delays_s=[0.1])
    async with running(server) as battle, FaultyProxy(server.port) as proxy:
        page = await watch(new_page, proxy, battle)
        await sees(page)
        await expect(page.locator("#watching")).to_have_text("1 watching")
        proxy.stall()
        for key in ("Home", "f", "Space"):
            await page.keyboard.press(key)
        await expect(page.locator("[data-view=all]")).to_have_attribute("aria-pressed", "true")
        await expect(page.locator("#message-title")).to_have_text("Loading…", timeout=5000)
        proxy.resume()
        sight = await sees(page, lambda s: s.view == "blue")
        assert (sight.t, sight.paused) == (0, True)
        await expect(page.locator("#message")).to_be_hidden()

        await battle.stop_live()
        await expect(page.locator("#message")).to_contain_text("The stream was stopped")
        await expect(page.locator(".audience")).to_have_text("")


async def test_another_games_castle_is_not_under_attack(serve, new_page):
    server = await serve(delays_s=[0.1])
    castling = [{"kind": "castle", "label": "O-O", "seen": 3}]
    battle = await finished(server, {0: (UNIT, []), 1000: (UNIT, castling), 60_000: (UNIT, [])})
    page = await watch(new_page, server, battle)
    await expect(page.locator("#events b")).to_have_text("Castle")


async def test_a_mark_that_is_drawn_in_an_outage_has_its_icon(serve, new_page):
    server = await serve(delays_s=[0.1])
    async with running(server) as battle:
        page = await watch(new_page, server, battle)
        await sees(page)
        await page.route("**/*", lambda request: request.abort())
        await page.evaluate("document.getElementById('events').replaceChildren()")
        await page.wait_for_function("() => document.querySelector('#events use')?.getBBox().width")
