"""A lobby and a worker, made of their real parts, that can be killed and started again."""

import asyncio
import functools
import itertools
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from lobby.battles.remote_workers import RemoteWorkers
from lobby.battles.service import Battles
from lobby.battles.wiring import BattleServices
from lobby.battles.workers import Workers
from lobby.store import Store, schema
from relay.battle.registry import BattleRegistry
from relay.battle.renderers import Renderers
from relay.battle.watch_access import WatchAccess
from relay.cluster.worker.log_sender import LogSender
from relay.cluster.worker.redis_link import RedisLink
from relay.cluster.worker.remote_worker import RemoteWorker
from relay.ingest.hosts import Hosts
from relay.load import Load
from relay.player_limits import PlayerLimitSettings
from tests.simulation import stand_ins
from tiltyard_web.keys import Keys
from tiltyard_web.refusal import Refusal
from tiltyard_web.tasks import Tasks

DELAYS_S = [1, 3, 9]
HOST_KEY = "k" * 32
_numbers = itertools.count()


@functools.cache
def _settings():
    limits = {"host_grace_s": 4, "hello_timeout_s": 2, "disk_reserve_mb": 0, "joins_per_s": 100}
    return PlayerLimitSettings(host_key=HOST_KEY, delays_s=DELAYS_S, default_game="joust", **limits)


@functools.cache
def empty_database():
    with tempfile.TemporaryDirectory() as folder:
        schema.migrate(path := Path(folder) / "db")
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA journal_mode = DELETE")
            return db.serialize()


class Process:
    def __init__(self, site, name, folder, clock):
        self.site, self.name, self.folder, self.clock = site, name, folder, clock
        url = f"http://{name}"
        own = {"data": folder, "public_url": url, "origin_url": url, "redis": "redis://network"}
        self.settings = _settings().model_copy(update=own)
        self.battles = BattleRegistry(self.settings, clock, is_worker=name != "lobby")
        self.hosts = Hosts(self.battles, self.settings)
        self.access = WatchAccess(self.battles, Renderers(self.settings))
        self.streams = stand_ins.Streams(site.network)
        self.tasks, self.sockets, self.is_up = Tasks(), [], False

    def accept(self, on_message, serve):
        """A new socket, which `serve(socket)` handles until it returns or refuses."""

        async def run():
            try:
                await serve(socket)
            except Refusal as refusal:
                socket.tell(refusal)
            finally:
                socket.close()

        self.sockets.append(socket := stand_ins.Socket(on_message))
        self.tasks.start(run())
        return socket

    def accept_host(self, hello, on_message):
        return self.accept(on_message, lambda socket: self.hosts.serve_host(socket, hello, ""))

    def copy_folder(self):
        copy = self.site.folder / f"copy-{next(_numbers)}"
        return shutil.copytree(self.folder, copy)

    async def kill(self):
        """Returns the folder as it was at the kill. Nothing done after that is seen or kept."""
        left = self.copy_folder()
        self.is_up, self.streams.cut = False, True
        for socket in self.sockets:
            socket.close()
        await self.tasks.cancel()
        await self.battles.close()
        return left


class Lobby(Process):
    def __init__(self, site, folder, clock, database):
        super().__init__(site, "lobby", folder, clock)
        self.run = f"run{next(_numbers)}"
        self.database = stand_ins.Database(database, site.random)
        store = Store(folder, self.database, self.database, clock)
        self.workers = Workers()
        self.orders = Battles(self.settings, clock, store, self.workers)
        parts = (self.orders, self.workers, site.rooms(self), self.battles, self.hosts, self.tasks)
        self.services = BattleServices(self.settings, clock, store, *parts)

    async def start(self):
        services, keys = self.services, Keys(HOST_KEY)
        expected = await services.load()
        link = (self.streams, self.run, keys, self.workers, services.inbox)
        self.tasks.start_essential(RemoteWorkers(self.settings, *link).run(expected))
        self.tasks.start_essential(services.recorder.run())
        self.battles.wait_for_hosts()
        self.is_up = True
        return self

    async def between_transactions(self):
        while self.database.sqlite.in_transaction:
            await asyncio.sleep(0)


class Worker(Process):
    async def start(self):
        link = RedisLink(self.streams, self.clock, self.name, lambda: self.site.lobby.run)
        parts = (self.battles, self.hosts, link.send, Keys(HOST_KEY), self._load, self.tasks)
        self.players = (worker := RemoteWorker(self.settings, *parts)).players
        await self.battles.recover()
        self.tasks.start_essential(link.run(worker))
        self.tasks.start_essential(LogSender(self.battles, self.clock, self._upload).run())
        self.battles.wait_for_hosts()
        self.is_up = True
        return self

    def _load(self):
        return Load(battles=len(self.battles.playing), draining=self.battles.draining)

    async def _upload(self, label, file):
        """While the network is bad, a log may be cut short, and an answer may be lost."""
        lobby, is_bad, random = self.site.lobby, self.site.network.bad, self.site.random
        content = file.read()

        async def pieces():
            yield content[: len(content) // 2] if is_bad and random.random() < 0.4 else content

        if lobby.is_up and self.streams.reachable:
            taking = lobby.tasks.start(_refusal_of(lobby.services.replays.take(label, pieces())))
            await asyncio.wait([taking])
            is_taken = lobby.is_up and not taking.cancelled() and taking.result() is None
            if is_taken and not (is_bad and random.random() < 0.3):
                return
        raise Refusal("origin_unreachable", "The lobby gave no answer.")


async def _refusal_of(work):
    try:
        return await work
    except Refusal as refusal:
        return refusal
