"""A lobby and its workers on a real Redis, inside the test's event loop, with raw clients."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from tests.inprocess import GivenSettings
from tests.processes import HOST_KEY, Address
from tests.relay.clients import PATIENCE_S, eventually, unit
from tiltyard_cli.server import run_worker
from tiltyard_web.clock import Clock
from tiltyard_web.tasks import Tasks

SOON, LATE = 0.3, 600
SETTINGS = {"default_game": "joust", "delays_s": [SOON, 2, LATE]}
SETTINGS |= dict.fromkeys(("countdown_s", "game_over_s"), 0)
ARMIES = [unit("b", 1), unit("r", 2)]


async def until(check):
    async with asyncio.timeout(PATIENCE_S):
        while not (found := await check()):
            await asyncio.sleep(0.02)
    return found


async def room_where(player, holds):
    """Wait until the player's newest snapshot is such a one."""
    return await eventually(lambda: next(filter(holds, player.all("room")[-1:]), None))


class SkewedClock(Clock):
    """Another machine's: it moves with the test's, and its date can be wrong."""

    def __init__(self, clock):
        self._clock, self.error_s = clock, 0
        self.monotonic = clock.monotonic

    def now(self):
        return self._clock.now() + self.error_s


class WorkerServer(Address):
    def __init__(self, data, proxy, clock):
        self.data, self.proxy, self.clock = data, proxy, SkewedClock(clock)
        redis = f"redis://127.0.0.1:{proxy.port}"
        self._settings = GivenSettings(host_key=HOST_KEY, port=0, data=data, redis=redis)

    async def start(self):
        self._stack = AsyncExitStack()
        running = await self._stack.enter_async_context(run_worker(self._settings, self.clock))
        self.battle_server, self.port = running.battle_server, running.settings.port
        self._settings = self._settings.model_copy(update={"port": self.port})

    async def stop(self):
        await self._stack.aclose()


class Cluster:
    def __init__(self, lobby, clients):
        self.lobby = lobby
        self.clients = clients
        self.workers = []

    async def add_worker(self, data, proxy):
        self.workers.append(worker := WorkerServer(data, proxy, self.lobby.clock))
        await worker.start()
        self.clients.push_async_callback(worker.stop)

        async def knows_the_delays():
            host = await self.clients.host(worker, game="probe")
            await host.close()
            return host.heard[0]["delays_s"] == self.lobby.settings.delays_s

        await until(knows_the_delays)

    @asynccontextmanager
    async def hurrying(self):
        """Move the clock during the block, slowly enough for Redis to carry the heartbeats."""

        async def hurry():
            while True:
                self.lobby.clock.jump(0.04)
                await asyncio.sleep(0.02)

        async with Tasks() as tasks:
            tasks.start(hurry())
            yield

    async def skip(self, seconds):
        async with self.hurrying():
            await asyncio.sleep(seconds)

    async def sit(self, room, player, **hello):
        socket = await self.clients.socket(self.lobby, f"/ws/play/{room}")
        await socket.send("hello", token=self.lobby.token(player), **hello)
        await socket.next("room")
        return socket

    async def pair(self, best_of=1, **hello):
        made = await self.lobby.call("POST", "/api/rooms", {"best_of": best_of}, as_="ann")
        self.room = made["id"]
        return [await self.sit(self.room, player, **hello) for player in ("ann", "bob")]

    async def fight(self, host, players, delay_s=None):
        """From the muster to the battle's first frame."""
        for player in players:
            await room_where(player, lambda room: room["phase"] == "muster")
            if delay_s:
                await player.send("go_live", on=True, delay_s=delay_s)
        for player in players:
            await player.send("ready")
        battle = (await host.next("start"))["battle"]
        await host.send("started", battle=battle)
        for player in players:
            await room_where(player, lambda room: room["phase"] == "battle")
        await host.frame(battle, 0, set=ARMIES)
        return battle

    async def link(self, player, **hello):
        link = player.all("room")[-1]["battle"]["link"]
        (worker,) = [each for each in self.workers if link["url"] == f"{each.ws_url}/ws/direct"]
        socket = await self.clients.socket(worker, "/ws/direct")
        await socket.send("hello", token=link["ticket"], **hello)
        return socket

    async def history(self, player, viewer=None):
        return (await self.lobby.call("GET", f"/api/history?player={player}", as_=viewer))["games"]

    async def live(self, server=None):
        async with self.lobby.http.get(f"{(server or self.lobby).url}/api/live") as response:
            return [match["battle"] for match in (await response.json())["matches"]]
