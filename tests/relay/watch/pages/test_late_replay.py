"""The replay of a battle that was not live, as its player opens it."""

import asyncio

from playwright.async_api import expect

from relay.battle.late_views import LateViews
from tests.relay.watch.pages.page_driver import FIGHTS, MAP, host_of, sees, step


async def test_the_page_says_that_it_is_being_prepared_and_then_plays_it(
    serve, new_page, monkeypatch
):
    may_go_on, make_more = asyncio.Event(), LateViews._make_more

    async def slowly(*arguments):
        await may_go_on.wait()
        return await make_more(*arguments)

    monkeypatch.setattr(LateViews, "_make_more", slowly)
    server = await serve()
    async with host_of(server) as host:
        battle = await host.open("Ann", "Bob", map=MAP, live=False)
        for t in range(0, 60_000, 200):
            step(battle, t)
        await battle.end("blue")
    page, path = await new_page(), f"/watch/{battle.id}"
    await page.goto(f"{server.url}/sign-in?next={path}#token={server.token('Ann')}")
    await expect(page.locator("#message-title")).to_have_text("Preparing the replay…")

    may_go_on.set()
    await sees(page, lambda sight: sight.t > 0)
    await expect(page.locator("#message")).to_be_hidden()
    await expect(page.locator(".timeline-marks > *")).to_have_count(len(FIGHTS))
