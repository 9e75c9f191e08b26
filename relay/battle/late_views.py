"""The views of a battle that was not live, made from its frames when someone first asks."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Callable

from delay_buffer import Chunk, FrameError, Packer, World
from delay_buffer.recorder import repack
from delay_buffer.steps import Steps
from relay.battle.director_adapter import directors_of
from relay.battle.terms import BattleInfo
from relay.log.battle_log import BattleLog
from relay.log.index import Index
from relay.log.records import LogError
from relay.settings import MAX_CHUNK_S
from tiltyard_web.scheduler import Scheduler
from tiltyard_web.tasks import Tasks

logger = logging.getLogger(__name__)

_BATCH_BYTES = 32_000
_HEAD_START_S = 0.5
"""A short battle is made whole in this time, and so opens with all of its marks."""
_DISK_TIMEOUT_S = 30


class ViewMakers:
    """What all battles' LateViews share."""

    def __init__(self) -> None:
        self.tasks = Tasks()
        self.turn = asyncio.Lock()
        """Only one replay at a time is made further than its readers have asked."""


class LateViews:
    """An Archive whose chunks match the log's one for one. Its readers wait for theirs."""

    def __init__(
        self,
        info: BattleInfo,
        log: BattleLog,
        makers: ViewMakers,
        scheduler: Scheduler,
        on_change: Callable[[Index | None], None],
    ) -> None:
        """`on_change` is given None when the making begins, and an index when it is over."""
        self._info = info
        self._log = log
        self._makers = makers
        self._scheduler = scheduler
        self._on_change = on_change
        self._views: BattleLog | None = None
        self._stored = 0
        self._making: tuple[World, Packer] | None = None
        self._batch: asyncio.Task[str | None] | None = None
        self._trusts_kept_views = True

    async def entry_at(self, t: float, before: int) -> int:
        if self._views is None:
            with contextlib.suppress(TimeoutError, LogError):  # a later part may be at fault
                async with asyncio.timeout(_HEAD_START_S):
                    await self._made_until(lambda _: False)
        views = await self._made_until(lambda index: index.t > t)
        return await views.entry_at(t, min(before, self._stored))

    async def read(self, view: str, seq: int, before: int, max_bytes: float) -> list[Chunk]:
        """Finished views that cannot be read are made again, since they are only a cache."""
        views = await self._made_until(lambda _: self._stored > seq)
        try:
            return await views.read(view, seq, min(before, self._stored), max_bytes)
        except LogError as error:
            if views is self._views:
                if self._making or not 0 <= seq < min(before, self._stored):
                    raise
                logger.warning("A replay is made again: %s", error, extra={"battle": self._info.id})
                self._views, self._stored, self._trusts_kept_views = None, 0, False
        views = await self._made_until(lambda _: self._stored > seq)
        return await views.read(view, seq, min(before, self._stored), max_bytes)

    async def _made_until(self, is_enough: Callable[[Index], bool]) -> BattleLog:
        while self._views is None or (self._making and not is_enough(self._views.index)):
            self._batch = self._batch or self._makers.tasks.start(self._next_batch())
            if failure := await asyncio.shield(self._batch):
                raise LogError(failure)
        return self._views

    async def _next_batch(self) -> str | None:
        """Returns why it failed. The next reader then tries again."""
        try:
            if self._views and self._making:
                return await self._make_more(self._views, *self._making)
            await self._begin()
        except (LogError, FrameError, OSError) as error:
            logger.error("A replay cannot be made: %s", error, extra={"battle": self._info.id})
            if self._views:
                self._views.close()
            self._views, self._making, self._stored = None, None, 0
            self._on_change(self._log.index)
            return str(error)
        finally:
            self._batch = None
        return None

    async def _begin(self) -> None:
        if self._trusts_kept_views and (views := await self._log.kept_views()):
            self._views, self._stored = views, len(views.index)
            self._on_change(views.index)
            return
        world = World(public=self._info.manifest.live_view == "public", max_entities=2**63)
        self._making = world, Packer(world, directors_of(world, self._info), 0, MAX_CHUNK_S)
        self._views = self._log.new_views()
        self._on_change(None)
        self._makers.tasks.start(self._make_the_rest())

    async def _make_the_rest(self) -> None:
        async with self._makers.turn:
            with contextlib.suppress(LogError):
                if self._making:
                    await self._made_until(lambda _: False)

    async def _make_more(self, views: BattleLog, world: World, packer: Packer) -> str | None:
        """Returns why the log cannot be read further. What is made by then can still be played."""
        total = len(self._log.index)
        try:
            recorded = await self._log.read("all", self._stored, total, _BATCH_BYTES)
        except LogError as error:
            logger.error("A replay is cut short: %s", error, extra={"battle": self._info.id})
            views.close()
            self._on_change(views.index)
            return str(error)
        await self._scheduler.run(_repack_all(recorded, world, packer, views))
        is_whole = len(views.index) == total
        if not await views.stored(_DISK_TIMEOUT_S, durably=is_whole) or views.lost:
            raise LogError("its views could not be stored")
        if is_whole:
            await views.finish()
            self._making = None
            self._on_change(views.index)
        self._stored = len(views.index)
        return None


def _repack_all(
    recorded: list[Chunk], world: World, packer: Packer, views: BattleLog
) -> Steps[None]:
    for chunk in recorded:
        draft = yield from repack(chunk.parts["all"].wire, chunk.at, world, packer)
        if draft is None:
            raise LogError(f"chunk {chunk.seq} is empty")
        while draft.step():
            yield
        views.add_chunk(draft.seal(-math.inf))
