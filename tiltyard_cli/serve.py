"""`tiltyard serve`, `demo`, `worker` and `edge`."""

import asyncio
import logging
import signal
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp_jinja2
import click
from aiohttp import web

from lobby.store import StoreError
from relay.cluster.edge.protocol import StartError
from relay.log.records import NewerLogError
from tiltyard_cli import bundled_game, demo_workers, gc_schedule, process
from tiltyard_cli.logs import start_logging
from tiltyard_cli.server import RunningServer, run_edge, run_lobby, run_worker
from tiltyard_cli.settings import (
    Settings,
    data_flag,
    load_settings,
    settings_flag,
    warn_of_misspellings,
)
from tiltyard_web.clock import Clock
from tiltyard_web.tasks import Tasks

logger = logging.getLogger(__name__)

_DEMO_DELAY_S = 30
_DEMO_BATTLES = 2
_DEMO_DATA = Path("tiltyard-demo-data")

_no_skirmish = click.option("--no-skirmish", is_flag=True, help="Do not host the bundled game.")
_origin_url = click.option(
    "--origin-url", metavar="URL", help="The lobby. By default, where it says that it is."
)


def _server_command(run: Callable[..., None]) -> click.Command:
    """Declare a command that starts a process, with the flags that all of them have."""
    for flag in (
        settings_flag,
        click.option("--redis", metavar="URL", help="The Redis that all processes share."),
        click.option("--bind", help="The address to listen on.  [default: 127.0.0.1]"),
        click.option("--port", type=click.IntRange(0, 65535), help="[default: 8080]"),
    ):
        run = flag(run)
    return click.command()(run)


@_server_command
@data_flag
@_no_skirmish
def serve(no_skirmish: bool, **flags: Any) -> None:
    """Run the server."""
    settings = _settings(**flags, skirmish=False if no_skirmish else None)
    _run(settings, run_lobby, partial(_host_bundled_game, "Tiltyard"))


@_server_command
@click.option("--data", type=click.Path(path_type=Path), help=f"[default: ./{_DEMO_DATA}]")
@click.option("--workers", type=click.IntRange(0, 16), default=0, help="Needs --redis.")
def demo(workers: int, **flags: Any) -> None:
    """Run the server, with bot battles and a cup to watch."""
    from tiltyard_cli.demo_cup import keep_a_cup_going

    settings = _settings(**flags, drain_s=0)
    if "data" not in settings.model_fields_set:  # Its game, bots and cups stay out of a real site.
        settings = settings.model_copy(update={"data": _DEMO_DATA})
    if workers and not settings.redis:
        raise click.UsageError("Workers need --redis URL, or TILTYARD_REDIS.")
    delay_s = _DEMO_DELAY_S if _DEMO_DELAY_S in settings.delays_s else settings.delays_s[0]

    async def start_demo(running: Settings, tasks: Tasks) -> None:
        url, key = running.local_url, running.host_key
        await demo_workers.start(running, workers, tasks)
        battles = ("--exhibitions", str(_DEMO_BATTLES), "--delay-s", str(delay_s))
        tasks.start(bundled_game.keep_hosting(url, key, *battles, data=running.data))
        tasks.start(keep_a_cup_going(url, key, running.jwt_secret, Clock()))
        click.echo(f"Watch at {settings.public_url or url}/live")
        click.echo(f"Battles are shown {delay_s:g} s behind, so the first picture takes that long.")

    _run(settings, run_lobby, start_demo)


@_server_command
@data_flag
@_origin_url
@_no_skirmish
@click.option("--exit-with-stdin", is_flag=True, hidden=True)
def worker(no_skirmish: bool, exit_with_stdin: bool, **flags: Any) -> None:
    """Run battles for a lobby that was started with --redis."""
    settings = _settings(**flags, skirmish=False if no_skirmish else None)
    if not settings.redis:
        raise click.UsageError("A worker needs --redis URL, or TILTYARD_REDIS.")
    if not settings.host_key:
        raise click.UsageError(
            "A worker needs the lobby's host key in TILTYARD_HOST_KEY. "
            "Unless you set one, it is in the lobby's DATA/host_key."
        )
    if exit_with_stdin:
        demo_workers.interrupt_when_stdin_closes()
    _run(settings, run_worker, partial(_host_bundled_game, "A worker"))


@_server_command
@_origin_url
def edge(**flags: Any) -> None:
    """Serve spectators from Redis, for a lobby that was started with --redis."""
    settings = _settings(**flags)
    if not settings.redis:
        raise click.UsageError("An edge needs --redis URL, or TILTYARD_REDIS.")

    async def main() -> None:
        signals = process.catch_signals()
        async with run_edge(settings, Clock()) as running, Tasks() as tasks:
            tasks.start(gc_schedule.schedule_collections(is_quiet=lambda: True))
            click.echo(f"An edge is at {running.local_url}")
            await signals.get()

    _run_or_explain(main())


async def _host_bundled_game(label: str, running: Settings, tasks: Tasks) -> None:
    url = running.local_url
    if running.skirmish:
        tasks.start(bundled_game.keep_hosting(url, running.host_key, data=running.data))
    click.echo(f"{label} is at {running.public_url or url}")


def _settings(settings_file: Path | None, **flags: Any) -> Settings:
    settings = load_settings(settings_file, **flags)
    start_logging(settings.log_level)
    warn_of_misspellings(settings_file)
    # The renderer is served even with --no-skirmish: for replays, and for hosts elsewhere.
    renderers = {bundled_game.GAME: bundled_game.RENDERER} | settings.renderers
    return settings.model_copy(update={"renderers": renderers})


def _run(
    settings: Settings,
    start: Callable[[Settings, Clock], AbstractAsyncContextManager[RunningServer]],
    on_ready: Callable[[Settings, Tasks], Coroutine[Any, Any, None]],
) -> None:
    async def main() -> None:
        signals = process.catch_signals()
        async with start(settings, Clock()) as running, Tasks() as tasks:
            _compile_templates(running.app, is_lobby=start is run_lobby)
            battle_server = running.battle_server

            def no_player_would_feel_it() -> bool:
                return not any(battle.is_rooms for battle in battle_server.battles.playing)

            give_way = battle_server.battles.context.scheduler.wait
            tasks.start(gc_schedule.schedule_collections(no_player_would_feel_it, give_way))
            tasks.start(on_ready(running.settings, tasks))
            if await signals.get() == signal.SIGTERM:
                logger.info("Letting battles finish", extra={"drain_s": settings.drain_s})
                waits = [
                    tasks.start(battle_server.drain(settings.drain_s)),
                    tasks.start(signals.get()),
                ]
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)

    _run_or_explain(main())


def _compile_templates(app: web.Application, *, is_lobby: bool) -> None:
    """Compiled at its first use, a large page would hold up every room for 150 ms."""
    templates = aiohttp_jinja2.get_env(app)
    # The folders hold only the lobby's pages.
    for name in templates.list_templates(filter_func=lambda name: is_lobby or "/" not in name):
        templates.get_template(name)


def _run_or_explain(main: Coroutine[Any, Any, None]) -> None:
    try:
        process.run(main)
    except (StoreError, NewerLogError, StartError) as error:
        raise click.ClickException(str(error)) from None
