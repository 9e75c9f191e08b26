"""Keeps the garbage collector and the allocator out of players' way."""

import asyncio
import gc
import itertools
import sys
import time
from collections.abc import Callable

_NEVER = 2**31 - 1
_COLLECT_YOUNG_S = 0.12
_COLLECT_IF_QUIET_S = 300
_COLLECT_ANYWAY_S = 6 * 3600
_GROWN_BLOCKS = 10_000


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

    In a virtual machine a page's first use can cost 10 µs or more, and the first frames of a cup's
    round use thousands at once, with every player waiting.
    """
    pins: list[bytes] = []
    blocks = 0
    while True:
        if (in_use := sys.getallocatedblocks()) > blocks + _GROWN_BLOCKS:
            pins[:] = await _touch_memory()
            blocks = in_use
        blocks = min(blocks, in_use)
        await asyncio.sleep(0.5)


async def _touch_memory() -> list[bytes]:
    """About 10 MB. Keep what this returns: a region that is wholly free goes back to the system."""
    spare: list[bytes] = []
    for _ in range(64):
        spare += [bytes(464) for _ in range(255)]  # from Python's allocator
        spare.append(bytes(40_000))  # and from the C library's
        await asyncio.sleep(0.001)
    return [*spare[::256], spare[-1]]
