"""Headers, other sites, proxies, and the operator's routes."""

import pytest
from websockets.exceptions import InvalidStatus
from yarl import URL

from tests.relay.clients import PLAYERS


async def test_metrics_are_the_operators_alone(server, http):
    url = f"{server.url}/metrics"
    for headers in ({}, server.bearer("a player"), {"Authorization": "Bearer wrong"}):
        assert (await http.get(url, headers=headers)).status == 401
    text = await (
        await http.get(url, headers={"Authorization": f"Bearer {server.host_key}"})
    ).text()
    for name in ("battles", "viewers", "lateness_seconds", "skips_total", "loop_lag_seconds"):
        assert f"tiltyard_{name}" in text


async def test_only_the_watch_page_may_be_framed_and_names_stay_text(server, host, http):
    name = '<script>alert("名前")</script>'
    battle = await host.open(1, players=PLAYERS | {"red": {"id": "r", "name": name}})
    watch, live = [await http.get(server.url + path) for path in (f"/watch/{battle}", "/live")]
    assert "default-src 'self'" in watch.headers["Content-Security-Policy"]
    assert "frame-ancestors" not in watch.headers["Content-Security-Policy"]
    assert "frame-ancestors 'self'" in live.headers["Content-Security-Policy"]
    assert "&lt;script&gt;alert(&#34;名前" in await watch.text()
    assert "<script>alert" not in await watch.text()


async def test_a_refusal_is_problem_json_or_a_page(server, http):
    response = await http.get(f"{server.url}/api/battles/nowhere/replay")
    assert (response.status, response.content_type) == (404, "application/problem+json")
    assert (await response.json())["code"] == "unknown_battle"
    page = await http.get(f"{server.url}/watch/nowhere", headers={"Accept": "text/html"})
    assert (page.status, page.content_type) == (404, "text/html")
    assert (await (await http.get(f"{server.url}/ws/host")).json())["code"] == "not_a_socket"
    for name in ("missing.js", "a" * 300, "a%00.js", "", "..%2Fpages.py", "..%2Fmissing.py"):
        response = await http.get(URL(f"{server.url}/static/{name}", encoded=True))
        assert (response.status, response.content_type) == (404, "application/problem+json")
    assert (await http.get(f"{server.url}/watch/x/qr.svg", headers={"Host": "é"})).status == 400


async def test_only_listed_sites_may_call_the_api(serve, http):
    server = await serve(allowed_origins=["https://Game.example/"])

    async def preflight(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        response = await http.options(f"{server.url}/api/cups", headers=headers)
        return response.status, response.headers.get("Access-Control-Allow-Origin")

    assert await preflight("https://game.example") == (204, "https://game.example")
    assert await preflight("https://game.example.org") == (403, None)


@pytest.mark.parametrize("proxies", [["127.0.0.0/8"], []])
async def test_a_forwarded_address_counts_only_from_a_known_proxy(clients, serve, proxies):
    server = await serve(max_sockets_per_address=1, trusted_proxies=proxies)

    async def connect():
        headers = {"X-Forwarded-For": "203.0.113.7"}
        try:
            return await clients.socket(server, "/ws/host", additional_headers=headers)
        except InvalidStatus as refusal:
            return refusal.response.status_code

    first = await connect()
    assert (await connect() == 429) == bool(proxies)
    await first.close()
    assert await connect() != 429


async def test_links_use_the_public_url(clients, serve):
    host = await clients.host(await serve(public_url="https://cups.example/"))
    battle = await host.open(30)
    assert host.opened["watch_url"] == f"https://cups.example/watch/{battle}"


async def test_a_renderers_folder_gives_only_what_a_page_needs(clients, server, host, http):
    (folder := server.data / "renderers" / "joust").mkdir(parents=True)
    for name in ("renderer.js", "host.py", ".env.json", "../../secret.json"):
        (folder / name).write_text("export {}")
    hello = await (await clients.spectator(server, await host.open(1))).next("hello")
    assert await (await http.get(server.url + hello["renderer"])).text() == "export {}"
    for path in (
        "joust/host.py",
        "joust/.env.json",
        "joust/..%2F..%2Fsecret.json",
        "../secret.json",
    ):
        url = URL(f"{server.url}/renderers/{path}", encoded=True)
        assert (await http.get(url)).status == 404
