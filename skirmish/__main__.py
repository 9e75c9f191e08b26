"""`python -m skirmish`: the game's host."""

import asyncio
import contextlib
import logging
import math
import os
import sys
import threading
from random import Random

import click

from skirmish.host import keep_exhibiting, play_for_room
from skirmish.picture import MANIFEST
from tiltyard import Host, TiltyardError


@click.command(context_settings={"show_default": True})
@click.option("--url", required=True, help="The Tiltyard server.")
@click.option("--capacity", type=click.IntRange(1), default=50, help="Rooms' battles at once.")
@click.option("--exhibitions", type=click.IntRange(0), default=0, help="Bot battles to keep going.")
@click.option("--delay-s", type=float, help="The exhibitions' delay; by default, the server's.")
@click.option("--exit-with-stdin", is_flag=True, help="Exit once standard input is closed.")
def main(
    url: str, capacity: int, exhibitions: int, delay_s: float | None, exit_with_stdin: bool
) -> None:
    """Host Skirmish for a Tiltyard server, with the key in TILTYARD_HOST_KEY."""
    logging.basicConfig(format="%(name)s: %(message)s")
    try:
        host = Host(
            url, game="skirmish", manifest=MANIFEST, capacity=capacity, reconnect_s=math.inf
        )
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    try:
        with contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(_serve(host, exhibitions, delay_s, exit_with_stdin))
    except TiltyardError as error:
        raise click.ClickException(str(error)) from None


async def _serve(host: Host, exhibitions: int, delay_s: float | None, with_stdin: bool) -> None:
    if with_stdin:
        _cancel_when_stdin_closes()
    async with host:
        if exhibitions and delay_s is not None and delay_s not in host.delays_s:
            raise click.BadParameter(f"the server offers {host.delays_s}", param_hint="--delay-s")
        shows = (keep_exhibiting(host, delay_s, Random()) for _ in range(exhibitions))
        await asyncio.gather(host.serve(play_for_room), *shows)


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
