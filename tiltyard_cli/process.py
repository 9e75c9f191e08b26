"""What a server asks of its process: the loop, signals, file handles and the garbage collector."""

import asyncio
import contextlib
import gc
import itertools
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from typing import Any

_NEVER = 2**31 - 1
_COLLECT_YOUNG_S = 0.12
_COLLECT_IF_QUIET_S = 300
_COLLECT_ANYWAY_S = 6 * 3600
_GROWN_BLOCKS = 10_000
_SPARE_STEPS = 64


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


async def schedule_collections(is_quiet: Callable[[], bool]) -> None:
    """With thousands of sockets, a full collection stops the loop for a tenth of a second or more.

    So it waits until no player would feel it. Closed sockets leave no cycles, so little waits.
    The young generations go by the clock too: the interpreter counts allocations less frees, which
    a steady churn keeps near zero while they grow large.
    """
    gc.collect()
    gc.freeze()
    gc.set_threshold(100_000, 4, _NEVER)
    collected_at = time.monotonic()
    for beat in itertools.cycle(range(40)):
        await asyncio.sleep(_COLLECT_YOUNG_S)
        waited_s = time.monotonic() - collected_at
        if not beat and waited_s > (_COLLECT_IF_QUIET_S if is_quiet() else _COLLECT_ANYWAY_S):
            gc.collect()
            collected_at = time.monotonic()
        else:
            gc.collect(1)


async def keep_spare_memory() -> None:
    """Touch memory before it is needed, and leave it with the allocators.

    In a virtual machine a page's first use can cost 20 µs, and the first frames of a cup's round
    use thousands at once, with every player waiting.
    """
    pins: list[bytes] = []
    blocks = 0
    while True:
        if sys.getallocatedblocks() > blocks + _GROWN_BLOCKS:
            spare: list[bytes] = []
            for _ in range(_SPARE_STEPS):
                spare += [bytes(464) for _ in range(255)]  # from Python's allocator
                spare.append(bytes(40_000))  # and from the C library's
                await asyncio.sleep(0.001)
            # Each gives a wholly free region back to the system, so a little of each stays in use.
            pins[:] = [*spare[::256], spare[-1]]
            del spare
            blocks = sys.getallocatedblocks()
        await asyncio.sleep(0.5)
