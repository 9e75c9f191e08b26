"""One lobby on a Redis: the lease that it holds, and how other processes stay with it.

The lease and the lobby's own key both hold its record. A running lobby never stops for Redis, so
after Redis was emptied another may take the lease. Processes that had a lobby then follow its key.
"""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable

from redis import RedisError
from redis.asyncio import Redis

from relay.cluster.edge.protocol import LEASE_KEY, LobbyRecord, StartError
from tiltyard_web.tasks import Tasks

logger = logging.getLogger(__name__)

LEASE_S = 4
_RENEW_S = 0.5
_LOOK_EVERY_S = 0.1
_NO_SUCH_KEY = -2


def own_key(run: str) -> str:
    return f"tiltyard:lobby:{run}"


class LobbyLease:
    def __init__(self, redis: Redis, record: Callable[[], LobbyRecord]) -> None:
        self._redis = redis
        self._record = record

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Raises StartError."""
        try:
            await self._claim()
            async with Tasks() as tasks:
                tasks.start_essential(self._keep())
                yield
        finally:
            await self._give_up()

    async def _claim(self) -> None:
        """Wait for a dead lobby's lease to lapse. Raises StartError if its lobby is running.

        A Redis that is out of reach passes. Release 0.2.0 took longer leases, so one that has not
        been renewed for `LEASE_S` counts as lapsed.
        """
        with contextlib.suppress(RedisError, OSError):
            if await self._is_renewed() or not await self._renew():
                raise StartError(await self._refusal())

    async def _is_renewed(self) -> bool:
        left_ms = await self._redis.pttl(LEASE_KEY)
        for _ in range(round(LEASE_S / _LOOK_EVERY_S)):
            if left_ms == _NO_SUCH_KEY:
                return False
            await asyncio.sleep(_LOOK_EVERY_S)
            before_ms, left_ms = left_ms, await self._redis.pttl(LEASE_KEY)
            if left_ms > before_ms:
                return True
        await self._redis.delete(LEASE_KEY)
        return False

    async def _keep(self) -> None:
        """Renew the lease, or take it when it is free, until cancelled."""
        had_it = True
        while True:
            with contextlib.suppress(RedisError, OSError):
                has_it = await self._renew()
                if had_it and not has_it:
                    logger.error("%s New workers and edges will join it.", await self._refusal())
                had_it = has_it
            await asyncio.sleep(_RENEW_S)

    async def _give_up(self) -> None:
        with contextlib.suppress(RedisError, OSError):
            if await self._is_mine():
                await self._redis.delete(LEASE_KEY)
            await self._redis.delete(own_key(self._record().run))

    async def _renew(self) -> bool:
        record = self._record()
        text = record.model_dump_json()
        await self._redis.set(own_key(record.run), text, ex=LEASE_S)
        is_mine = await self._is_mine()
        return bool(await self._redis.set(LEASE_KEY, text, ex=LEASE_S, nx=not is_mine))

    async def _holder(self) -> LobbyRecord | None:
        text = await self._redis.get(LEASE_KEY)
        return LobbyRecord.model_validate_json(text) if text else None

    async def _is_mine(self) -> bool:
        holder = await self._holder()
        return holder is not None and holder.run == self._record().run

    async def _refusal(self) -> str:
        holder = await self._holder()
        whose = "this site" if holder and holder.site == self._record().site else "another site"
        where = f" at {holder.url}" if holder else ""
        return f"A lobby of {whose}{where} is using this Redis, and a Redis serves one lobby."
