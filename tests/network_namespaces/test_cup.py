"""A lobby, two workers and Redis, each in a network namespace, as if on four machines.

The clients and a bridge are in a fifth. None of them has a link to this machine's own network.
"""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from loadtest.rig.process import ROOT, Process, child_environment
from tests.forked_command import ForkedCommand, enter_network_namespace
from tests.processes import HOST_KEY, JWT_SECRET

ADDRESSES = {"redis": "10.0.0.2", "lobby": "10.0.0.3", "one": "10.0.0.4", "two": "10.0.0.5"}
CLIENTS = "10.0.0.1"
PORT = 8080


class Namespace:
    """It lasts as long as a process that waits for its input to close."""

    def __init__(self, stack):
        command = ["unshare", "--net", "sh", "-c", "echo && exec cat"]
        pipe = subprocess.PIPE
        holder = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe))
        if not holder.stdout.readline():
            pytest.skip("this system does not allow a new network namespace")
        self.pid = holder.pid
        self.enter = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def ip(self, program, *commands):
        script = "\n".join(("link set lo up", *commands))
        subprocess.run([*self.enter, program, "-batch", "-"], input=script, text=True, check=True)

    async def wait_for_listener(self, is_running):
        sockets = Path(f"/proc/{self.pid}/net/tcp")
        while f":{PORT:04X} 00000000:0000 0A" not in sockets.read_text():
            assert is_running()
            await asyncio.sleep(0.05)


@pytest.fixture
def namespaces(needs):
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("network namespaces need root, on Linux")
    ip, _, _ = map(needs, ("ip", "unshare", "nsenter"))
    with contextlib.ExitStack() as stack:
        made = {name: Namespace(stack) for name in ("clients", *ADDRESSES)}
        made["clients"].ip(
            ip, "link add name hub up type bridge", f"address add {CLIENTS}/24 dev hub"
        )
        for name, address in ADDRESSES.items():
            peer = f"peer name eth0 netns {made[name].pid}"
            made["clients"].ip(ip, f"link add name {name} master hub up type veth {peer}")
            made[name].ip(ip, f"address add {address}/24 dev eth0", "link set eth0 up")
        yield made


async def test_a_cup_is_played_across_namespaces(namespaces, needs, tmp_path):
    urls = {name: f"http://{address}:{PORT}" for name, address in ADDRESSES.items()}
    settings = {
        "TILTYARD_HOST_KEY": HOST_KEY,
        "TILTYARD_JWT_SECRET": JWT_SECRET,
        "TILTYARD_REDIS": f"redis://{ADDRESSES['redis']}:{PORT}",
        "TILTYARD_SKIRMISH": "false",
        "TILTYARD_DELAYS_S": "0.2",
        "TILTYARD_COUNTDOWN_S": "0.01",
        "TILTYARD_GAME_OVER_S": "0.01",
    }
    commands = {"lobby": "serve", "one": "worker", "two": "worker"}
    async with contextlib.AsyncExitStack() as stack:
        argv = [*namespaces["redis"].enter, needs("redis-server"), "--save", ""]
        argv += ["--protected-mode", "no", "--bind", ADDRESSES["redis"], "--port", f"{PORT}"]
        redis = await stack.enter_async_context(Process(argv, log=tmp_path / "redis.log").running())
        await namespaces["redis"].wait_for_listener(lambda: redis.pid)
        for name, command in commands.items():
            arguments = [command, "--data", name, "--bind", ADDRESSES[name], "--port", f"{PORT}"]
            log, environment = tmp_path / f"{name}.log", child_environment() | settings
            enter = partial(enter_network_namespace, namespaces[name].pid)
            server = ForkedCommand(arguments, environment, tmp_path, log, enter)
            stack.callback(lambda log=log: print(log.read_text()))
            stack.callback(server.wait)
            stack.callback(server.kill)
            await namespaces[name].wait_for_listener(lambda server=server: server.poll() is None)
        program = [sys.executable, "-m", "tests.network_namespaces.play_cup"]
        argv = [*namespaces["clients"].enter, *program, urls["lobby"], urls["one"], urls["two"]]
        # With no environment, so that no proxy of this machine's is dialled.
        env = {"PATH": os.environ["PATH"]}
        output = subprocess.check_output(argv, cwd=ROOT, env=env, timeout=100)

    assert json.loads(output) == {
        "champions": ["ann"] * 4,
        "links": [f"{ADDRESSES[name]}:{PORT}" for name in ("one", "two")],
        "watched": ["won"] * 6 * 3,
    }
    assert list(tmp_path.glob("lobby/battles/*.log")), "no log has moved to the lobby"
