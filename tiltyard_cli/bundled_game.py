"""Keeps the bundled game's host running, as a child process with no way in but the host key."""

import asyncio
import contextlib
import logging
import os
import sys
import time
from importlib.resources import files
from pathlib import Path

logger = logging.getLogger(__name__)

GAME = "skirmish"
RENDERER = Path(str(files(GAME) / "web"))


async def run_host(url: str, host_key: str, *arguments: str) -> int:
    """Run one child to its exit, and return its status. Cancelled, it kills the child."""
    variables = {name: value for name, value in os.environ.items() if "TILTYARD_" not in name}
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", GAME, "--url", url, "--exit-with-stdin", *arguments),
        stdin=asyncio.subprocess.PIPE,
        env=variables | {"TILTYARD_HOST_KEY": host_key},
        start_new_session=True,  # a signal for the server must not end the battles it drains
    )
    try:
        return await child.wait()
    finally:
        with contextlib.suppress(ProcessLookupError):
            child.kill()
        await child.wait()


async def keep_hosting(url: str, host_key: str, *arguments: str) -> None:
    pause_s = 0.5
    while True:
        began_at = time.monotonic()
        try:
            status: int | str = await run_host(url, host_key, *arguments)
        except OSError as error:  # out of memory or of file handles, for now
            status = str(error)
        pause_s = 0.5 if time.monotonic() - began_at > 10 else min(10, pause_s * 2)
        logger.error("The bundled game's host exited; starting it again", extra={"status": status})
        await asyncio.sleep(pause_s)
