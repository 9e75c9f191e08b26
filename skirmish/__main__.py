"""`python -m skirmish`: the game's host."""

import asyncio
import contextlib
import logging
import math
import os
import signal
import sys
import threading
from functools import partial
from pathlib import Path

import click
from pydantic import ValidationError

from skirmish.bots import SKILLS
from skirmish.frames import MANIFEST
from skirmish.host import exhibit, keep_exhibiting, play_for_room
from skirmish.running_battles import RunningBattles
from tiltyard import Host, TiltyardError
from tiltyard.messages import Players


def _parse_duel(_context: click.Context, _option: object, text: str | None) -> Players | None:
    if text is None:
        return None
    with contextlib.suppress(ValidationError):
        players = Players.model_validate_json(text)
        if players.blue.bot in SKILLS and players.red.bot in SKILLS:
            return players
    bots = ", ".join(SKILLS)
    raise click.BadParameter(f'give "blue" and "red", each with an "id" and a "bot" ({bots})')


@click.command(context_settings={"show_default": True})
@click.option("--url", required=True, help="The Tiltyard server.")
@click.option("--capacity", type=click.IntRange(1), default=50, help="Rooms' battles at once.")
@click.option("--exhibitions", type=click.IntRange(0), default=0, help="Bot battles to keep going.")
@click.option("--duel", metavar="JSON", callback=_parse_duel, help="Play just these bots, once.")
@click.option("--delay-s", type=float, help="Of bot battles; by default, the server's.")
@click.option(
    "--battles-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to note the battles under way, so that a restarted host can end them.",
)
@click.option("--exit-with-stdin", is_flag=True, help="Exit once standard input is closed.")
def main(
    url: str,
    capacity: int,
    exhibitions: int,
    duel: Players | None,
    delay_s: float | None,
    battles_dir: Path | None,
    exit_with_stdin: bool,
) -> None:
    """Host Skirmish for a Tiltyard server, with the key in TILTYARD_HOST_KEY."""
    if duel and exhibitions:
        raise click.UsageError("give --duel or --exhibitions, not both")
    logging.basicConfig(format="%(name)s: %(message)s")
    rooms = 0 if duel else capacity
    try:
        running = RunningBattles(battles_dir)
    except OSError as error:
        raise click.UsageError(f"--battles-dir: {error}") from None
    lost = [] if duel else running.ids()  # A duel shares the folder with the host that stays.
    try:
        host = Host(
            url, game="skirmish", manifest=MANIFEST, capacity=rooms, reconnect_s=math.inf, lost=lost
        )
    except ValueError as error:
        raise click.UsageError(str(error)) from None

    async def serve() -> None:
        if exit_with_stdin:
            _cancel_when_stdin_closes()
        async with host:
            loop = asyncio.get_running_loop()
            signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(host.drain))
            for battle in lost:
                running.remove(battle)
            if delay_s is not None and delay_s not in host.delays_s:
                raise click.UsageError(f"--delay-s: the server offers {host.delays_s}")
            if duel:
                await exhibit(host, running, duel, delay_s)
            else:
                shows = (keep_exhibiting(host, running, delay_s) for _ in range(exhibitions))
                await asyncio.gather(host.serve(partial(play_for_room, running)), *shows)

    try:
        with contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(serve())
    except TiltyardError as error:
        raise click.ClickException(str(error)) from None


def _cancel_when_stdin_closes() -> None:
    """The pipe closes even when its other end is killed, so no host outlives its server."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None

    def wait() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        with contextlib.suppress(RuntimeError):  # the loop has closed first
            loop.call_soon_threadsafe(task.cancel)

    threading.Thread(target=wait, daemon=True).start()


if __name__ == "__main__":
    main()
