"""Memory that is touched ahead of time, and held back for battles' first frames.

In a virtual machine a page's first use can cost 20 µs. The first frames of a cup's round use
thousands at once, with every player waiting, and just after a crowd has taken what was free.
"""

import asyncio

from relay.turns import Turns

_BATTLES = 24
_PARCELS_A_BATTLE = 4


class Reserve:
    def __init__(self) -> None:
        self._parcels: list[list[bytes]] = []

    def spend(self) -> None:
        """Hand one battle's share back to the allocators, for what is made next."""
        del self._parcels[-_PARCELS_A_BATTLE:]

    async def fill(self, turns: Turns) -> None:
        while len(self._parcels) < _BATTLES * _PARCELS_A_BATTLE:
            await turns.wait()
            self._parcels.append(_parcel())

    async def keep_full(self, turns: Turns) -> None:
        while True:
            await self.fill(turns)
            await asyncio.sleep(1)


def _parcel() -> list[bytes]:
    """100 KB: small objects from Python's allocator, and a large one from the C library's."""
    return [b"." * size for size in (*[464] * 150, 25_000)]
