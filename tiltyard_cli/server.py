"""Puts a lobby, a worker or an edge together on one port."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

import click
from aiohttp import web

from lobby.store import DATABASE_FILE
from lobby.wiring import open_lobby
from relay.battle_server import BattleServer
from relay.cluster.edge_server import run_edge_on
from relay.cluster.worker_server import run_worker_on
from tiltyard_cli.data_folder import kept_secret, locked
from tiltyard_cli.settings import Settings
from tiltyard_web.application import new_application
from tiltyard_web.clock import CLOCK, Clock
from tiltyard_web.new_connections import one_at_a_time
from tiltyard_web.refusal import Close
from tiltyard_web.sockets import OPEN_SOCKETS

_BACKLOG = 4096
_NAME_LENGTH = 12


@dataclass(frozen=True)
class RunningServer:
    settings: Settings
    """With the port and the secrets filled in."""
    battle_server: BattleServer
    app: web.Application


@asynccontextmanager
async def run_lobby(settings: Settings, clock: Clock) -> AsyncIterator[RunningServer]:
    with locked(settings.data), _bound(settings) as (listener, settings):
        secrets = {
            name: getattr(settings, name) or kept_secret(settings.data / name)
            for name in ("host_key", "jwt_secret")
        }
        settings = settings.model_copy(update=secrets)
        app = new_application(settings, clock)
        site = kept_secret(settings.data / "site_id")[:_NAME_LENGTH]
        battle_server = BattleServer(settings, app, site=site)
        async with AsyncExitStack() as stack:
            if (mirroring := battle_server.mirroring) and mirroring.lease:
                stack.push_async_callback(mirroring.peers.close)
                await mirroring.peers.check_redis()
                await stack.enter_async_context(mirroring.lease.held())
            await stack.enter_async_context(open_lobby(settings, battle_server, app))
            stack.push_async_callback(battle_server.close)
            await stack.enter_async_context(_serving(app, listener, settings))
            battle_server.run()
            yield RunningServer(settings, battle_server, app)
            await battle_server.drain(0)


@asynccontextmanager
async def run_worker(settings: Settings, clock: Clock) -> AsyncIterator[RunningServer]:
    with locked(settings.data), _bound(settings) as (listener, settings):
        if (settings.data / DATABASE_FILE).exists():
            raise click.ClickException(f"{settings.data} is a lobby's: give the worker its own.")
        name = kept_secret(settings.data / "worker_name")[:_NAME_LENGTH]
        app = new_application(settings, clock)
        async with (
            run_worker_on(app, settings, name) as battle_server,
            _serving(app, listener, settings),
        ):
            battle_server.run()
            yield RunningServer(settings, battle_server, app)


@asynccontextmanager
async def run_edge(settings: Settings, clock: Clock) -> AsyncIterator[Settings]:
    with _bound(settings) as (listener, settings):
        app = new_application(settings, clock)
        async with run_edge_on(app, settings), _serving(app, listener, settings):
            yield settings


@contextmanager
def _bound(settings: Settings) -> Iterator[tuple[socket.socket, Settings]]:
    """Bind the port at once, so that a clash is reported early. Listening begins later."""
    with socket.socket(socket.AF_INET6 if ":" in settings.bind else socket.AF_INET) as listener:
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            listener.bind((settings.bind, settings.port))
        except OSError as error:
            place = f"{settings.bind}:{settings.port}"
            raise click.ClickException(f"Cannot listen on {place}: {error.strerror}.") from None
        yield listener, settings.model_copy(update={"port": listener.getsockname()[1]})


@asynccontextmanager
async def _serving(
    app: web.Application, listener: socket.socket, settings: Settings
) -> AsyncIterator[None]:
    runner = web.AppRunner(
        app,
        access_log=None,  # a path holds ids that are as good as passwords
        keepalive_timeout=settings.hello_timeout_s + 5,
        max_field_size=16_384,  # a token with `data` may be as long here as in a socket's hello
        shutdown_timeout=1,
    )
    await runner.setup()
    try:
        assert runner.server
        server = await asyncio.get_running_loop().create_server(
            one_at_a_time(runner.server), sock=listener, backlog=_BACKLOG
        )
        try:
            yield
        finally:
            server.close()
            await _close_sockets(app)
    finally:
        await runner.cleanup()


async def _close_sockets(app: web.Application) -> None:
    """Close every WebSocket. aiohttp's own shutdown closes none, and has stopped reading."""
    sockets, clock = app[OPEN_SOCKETS], app[CLOCK]
    deadline = clock.monotonic() + 1
    while sockets and clock.monotonic() < deadline:
        for each in tuple(sockets):
            each.close(Close.RESTARTING)
        await asyncio.sleep(0.02)
    for each in tuple(sockets):
        each.cut()
