"""A whole server on a real port, inside the test's own event loop: quick to start, and open."""

import functools
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from lobby.store import DATABASE_FILE, schema
from tests.processes import HOST_KEY, JWT_SECRET, Address
from tiltyard_cli.server import run_lobby
from tiltyard_cli.settings import Settings
from tiltyard_web.clock import Clock


@functools.cache
def _empty_database():
    with tempfile.TemporaryDirectory() as folder:
        schema.migrate(path := Path(folder) / DATABASE_FILE)
        return path.read_bytes()


def copy_empty_database(path):
    """Running the migrations would take half of a server's start."""
    path.touch(mode=0o600)
    path.write_bytes(_empty_database())


class GivenSettings(Settings):
    """The environment is not searched, which is slow."""

    @classmethod
    def settings_customise_sources(cls, settings_cls, init_settings, **_):
        return (init_settings,)


class Server(Address):
    def __init__(self, settings, clock):
        self.clock = clock
        self.settings = settings
        self.data = settings.data

    def token(self, player, name=None, **claims):
        return super().token(player, name, **{"exp": int(self.clock.now()) + 3600} | claims)

    async def start(self):
        self._stack = AsyncExitStack()
        running = await self._stack.enter_async_context(run_lobby(self.settings, self.clock))
        self.settings, self.battle_server, self.app = (
            running.settings,
            running.battle_server,
            running.app,
        )
        self.port = self.settings.port
        return self

    async def stop(self):
        await self._stack.aclose()


class Servers(AsyncExitStack):
    def __init__(self, folder, clock=None):
        super().__init__()
        self.clock = clock or Clock()
        self._defaults = {"host_key": HOST_KEY, "jwt_secret": JWT_SECRET, "port": 0, "drain_s": 0}
        self._defaults["data"] = folder / "data"

    async def start(self, **settings):
        server = Server(GivenSettings(**self._defaults | settings), self.clock)
        if "data" not in settings and not server.data.exists():
            server.data.mkdir(mode=0o700, parents=True)
            copy_empty_database(server.data / DATABASE_FILE)
        await server.start()
        self.push_async_callback(server.stop)
        return server
