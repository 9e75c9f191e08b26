"""Presses that come twice, or meet a silent network or an ended session, in Chromium."""

from playwright.async_api import expect

from tests.faulty_proxy import FaultyProxy
from tests.lobby.cups.cup_server import BOSS
from tests.lobby.cups.pages.steps import open_as, press, refresh


async def test_a_second_press_does_not_land_on_the_row_that_moved_up(server, new_page):
    cup = await server.make("abc", preset="event", check_in=True)
    page = await open_as(server, new_page, BOSS, f"/cups/{cup.id}/organise")
    button = page.get_by_role("button", name="Check in a")
    await button.scroll_into_view_if_needed()
    box = await button.bounding_box()
    await page.evaluate("""() => new MutationObserver(() => queueMicrotask(
        () => document.getAnimations().forEach(animation => animation.pause())
    )).observe(document.body, {subtree: true, attributeFilter: ["aria-busy"]})""")
    await page.mouse.click(box["x"] + 9, box["y"] + 9)
    await expect(page.locator("#absent li strong")).to_have_text(["b", "c"])
    await page.mouse.click(box["x"] + 9, box["y"] + 9)
    await expect(page.locator("[aria-busy=true]")).to_have_count(0)
    assert [entry["checked_in"] for entry in (await cup.read())["entries"]] == [True, False, False]


async def test_a_double_click_does_not_answer_the_question_that_it_opens(server, new_page):
    cup = await server.started("ab")
    page = await open_as(server, new_page, "a", f"/cups/{cup.id}")
    # Wherever the dialog opens, its button is then under the pointer.
    await page.locator("#confirm button").first.evaluate(
        "yes => Object.assign(yes.style, {position: 'fixed', inset: 0})"
    )
    await page.get_by_role("button", name="Withdraw").dblclick()
    await expect(page.get_by_role("dialog")).to_contain_text("Withdraw from this cup?")
    await expect(page.locator("#confirm [aria-busy]")).to_have_count(0)
    assert (await cup.read())["state"] == "running"


async def test_a_cup_whose_answer_was_lost_is_not_made_twice(server, new_page):
    page = await open_as(server, new_page, BOSS, "/cups/new")

    async def lose_answer(route):
        await route.fetch()
        await route.abort()

    await page.route("**/api/cups", lose_answer, times=1)
    await page.get_by_label("Name", exact=True).fill("Only once")
    await press(page, "Make the cup")
    await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    assert "ERR_FAILED" in page.errors.pop()
    await page.get_by_label("Name", exact=True).press("Enter")
    await expect(page.locator("h1")).to_have_text("Only once")
    assert len((await server.call("GET", "/api/cups/mine", as_=BOSS))["cups"]) == 1


async def test_a_switch_pressed_in_a_silence_says_so_and_shows_what_the_server_has(
    server, new_page
):
    cup, page = await server.make(), await new_page()
    await server.sign_in(page, BOSS)
    async with FaultyProxy(server.port) as proxy:
        await page.clock.install()
        await page.goto(f"{proxy.url}/cups/{cup.id}", wait_until="networkidle")
        proxy.stall()
        listed = page.get_by_label("Listed on the LIVE screen")
        await listed.click()
        await page.clock.run_for(11_000)
        await expect(page.get_by_role("alert")).to_contain_text("did not answer")
        await expect(listed).not_to_be_checked()
        await page.close()


async def test_a_press_that_a_deadline_or_a_stream_hangs_on_outlasts_an_outage(server, new_page):
    async def in_an_outage(button):
        await page.route("**/api/cups/**", lambda route: route.abort())
        await press(page, button)
        await expect(page.get_by_role("alert")).to_contain_text("goes on trying")
        await page.unroute("**/api/cups/**")
        await page.clock.fast_forward(1000)
        await expect(page.get_by_role("alert")).to_have_count(0)

    cup, page = await server.make("ab", preset="event", check_in=True), await new_page()
    await page.clock.install()
    await server.sign_in(page, "a", then=f"/cups/{cup.id}")
    await in_an_outage("Check in")
    assert [entry["checked_in"] for entry in (await cup.read())["entries"]] == [True, False]
    await cup.post("check-in", as_="b")
    await cup.post("start")
    await refresh(page)
    await in_an_outage("I am here")
    await expect(page.get_by_role("button", name="I am here")).to_have_count(0)
    await press(page, "Stop showing my matches live")
    await in_an_outage("Stop them")
    assert not (await cup.read())["entries"][0]["accept_live"]
    await in_an_outage("PLAY")
    await page.wait_for_url("**/rooms/*")
    page.errors[:] = [error for error in page.errors if "net::" not in error]


async def test_a_page_whose_session_ends_says_so_and_offers_sign_in(server, new_page):
    cup = await server.started("ab", as_="a")
    own = f"/cups/{cup.id}"
    page = await new_page()
    for path in (f"{own}/organise", "/", "/live"):
        await server.sign_in(page, "a", then=path)
        await page.wait_for_load_state("networkidle")  # A late answer would reload the page.
        await page.context.clear_cookies()
        await refresh(page)
        await expect(page.get_by_role("alert")).to_contain_text("You are signed out")
        await expect(page.locator("#signed-in")).to_have_count(0)
        await page.get_by_role("alert").get_by_role("link", name="Sign in").click()
        await page.wait_for_url(lambda url, path=path: url.replace("%2F", "/").endswith(f"={path}"))

    await server.sign_in(page, "a", then=own)
    await page.context.clear_cookies()
    await refresh(page)
    await expect(page.get_by_role("alert")).to_contain_text("You are signed out")
    await expect(page.get_by_role("button", name="PLAY")).to_have_count(0)
    await server.sign_in(await page.context.new_page(), "a")
    await refresh(page)
    await press(page, "PLAY")
    await page.wait_for_url("**/rooms/*")
    # A request that the page makes just as its session ends is refused, and the browser logs that.
    page.errors[:] = [error for error in page.errors if "status of 401" not in error]
