"""What a server asks of its process: the loop, signals, file handles and the garbage collector."""

import asyncio
import contextlib
import gc
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from typing import Any

_NEVER = 2**31 - 1
_COLLECT_IF_QUIET_S = 300
_COLLECT_ANYWAY_S = 6 * 3600


def run(main: Coroutine[Any, Any, None]) -> None:
    if sys.platform == "win32":
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(main)
    else:
        import resource

        import uvloop

        _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        for limit in (hard_limit, 10_240):  # macOS says unlimited, and refuses that
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
                break
        uvloop.run(main)


def catch_signals() -> "asyncio.Queue[int]":
    signals: asyncio.Queue[int] = asyncio.Queue(2)

    def note(number: int) -> None:
        with contextlib.suppress(asyncio.QueueFull):
            signals.put_nowait(number)

    for number in (signal.SIGTERM, signal.SIGINT):
        with contextlib.suppress(NotImplementedError):
            asyncio.get_running_loop().add_signal_handler(number, note, number)
    return signals


async def schedule_full_collections(is_quiet: Callable[[], bool]) -> None:
    """With thousands of sockets, a full collection stops the loop for a tenth of a second or more.

    So only the young generations are left to the interpreter, and the rest waits until no player
    would feel it. Closed sockets leave no cycles, so little waits.
    """
    gc.collect()
    gc.freeze()
    gc.set_threshold(2_000, 4, _NEVER)
    collected_at = time.monotonic()
    while True:
        await asyncio.sleep(10)
        waited_s = time.monotonic() - collected_at
        if waited_s > (_COLLECT_IF_QUIET_S if is_quiet() else _COLLECT_ANYWAY_S):
            gc.collect()
            collected_at = time.monotonic()
