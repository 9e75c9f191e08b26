"""deploy/nginx.conf and deploy/tiltyard.env as shipped, but for ports and the certificate."""

import asyncio
import contextlib
import gzip
import json
import re
import ssl
import subprocess
from pathlib import Path

import aiohttp
import pytest

from loadtest.rig.process import free_port
from tests.processes import wait_for_port
from tiltyard_cli.settings import Settings

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
MAIN_CONF = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    include tiltyard.conf;
}
"""
PLAYERS = {"blue": {"id": "a", "name": "Ann"}, "red": {"id": "b", "name": "Bob"}}


def shipped_settings():
    """Every line of the example, the ones commented out too."""
    text = (DEPLOY / "tiltyard.env").read_text()
    lines = re.findall(r"^#?TILTYARD_(\w+)='?(.*?)'?$", text, re.MULTILINE)
    return {name.lower(): value for name, value in lines}


@pytest.fixture
def nginx(needs, tmp_path):
    """`nginx(origin, edges)` gives the HTTPS and HTTP ports, and a client's TLS context."""
    program, openssl = needs("nginx"), needs("openssl")
    with contextlib.ExitStack() as cleanup:

        def start(origin, edges):
            make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
            make += " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
            subprocess.run([openssl, *make.split()], cwd=tmp_path, check=True, capture_output=True)
            https, http = free_port(), free_port()
            ours = {
                "listen 443": f"listen 127.0.0.1:{https}",
                "listen 80": f"listen 127.0.0.1:{http}",
                ":8080": f":{origin.port}",
                ":8081": f":{edges[0].port}",
                ":8082": f":{edges[1].port}",
                "/etc/letsencrypt/live/tiltyard.example.com": str(tmp_path),
            }
            conf = (DEPLOY / "nginx.conf").read_text()
            conf = re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], conf)
            (tmp_path / "tiltyard.conf").write_text(conf)
            (tmp_path / "main.conf").write_text(MAIN_CONF)
            process = subprocess.Popen([program, "-p", tmp_path, "-c", "main.conf", "-e", "stderr"])
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            wait_for_port(https, process)
            return https, http, ssl.create_default_context(cafile=tmp_path / "fullchain.pem")

        yield start


async def first_entities(socket):
    async for message in socket:
        if message.type is aiohttp.WSMsgType.BINARY:
            return json.loads(gzip.decompress(message.data).splitlines()[0])["set"]
    raise AssertionError(f"closed with {socket.close_code} before any picture")


async def viewers(server):
    headers = {"Authorization": f"Bearer {server.host_key}"}
    async with aiohttp.request("GET", f"{server.url}/metrics", headers=headers) as reply:
        return float(re.search(r"^tiltyard_viewers (.+)$", await reply.text(), re.MULTILINE)[1])


def test_the_example_names_only_real_settings():
    assert {"public_url", "redis"} <= shipped_settings().keys() <= Settings.model_fields.keys()


async def test_nginx_in_front_of_an_origin_and_two_edges(nginx, launch, redis_server):
    settings = {"trusted_proxies": shipped_settings()["trusted_proxies"], "delays_s": [0.1]}
    settings["redis"] = redis_server.url
    origin, *edges = await asyncio.gather(
        asyncio.to_thread(launch, **settings),
        *(asyncio.to_thread(launch, "edge", **settings) for _ in range(2)),
    )
    https, http, trust = nginx(origin, edges)
    url = f"https://127.0.0.1:{https}"

    async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(ssl=trust)) as client:
        host = await client.ws_connect("/ws/host")
        await host.send_json({"type": "hello", "protocol": 1, "key": origin.host_key, "game": "g"})
        await host.receive_json()
        await host.send_json({"type": "open", "ref": "r", "players": PLAYERS, "delay_s": 0.1})
        opened = await host.receive_json()
        battle = opened["battle"]
        units = [{"id": 1, "seen": 1}, {"id": 2, "seen": 2}]
        await host.send_json({"type": "frame", "battle": battle, "t": 0, "set": units})

        async def watch():
            # As a browser does, it names the page's origin, which must pass for our own.
            socket = await client.ws_connect(f"/ws/watch/{battle}?view=blue", origin=url)
            assert await first_entities(socket) == [{"id": 1}]
            return socket

        assert opened["watch_url"] == f"{url}/watch/{battle}"
        assert (await client.get(f"/watch/{battle}")).status == 200
        for private in ("/metrics", f"/edge/battles/{battle}"):
            assert (await client.get(private)).status == 404
        async with aiohttp.request(
            "GET", f"http://127.0.0.1:{http}/live", allow_redirects=False
        ) as it:
            assert it.headers["Location"] == "https://127.0.0.1/live"

        seated = [await watch() for _ in range(4)]
        async with asyncio.timeout(30):
            while [await viewers(it) for it in (origin, *edges)] != [0, 2, 2]:
                await asyncio.sleep(0.05)

        for edge in edges:
            edge.kill()
            seated.append(await watch())
