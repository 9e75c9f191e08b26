"""The site's replays, all on the lobby's disk: it takes workers' logs in, and removes old ones."""

import asyncio
import contextlib
import hashlib
import itertools
import logging
import math
import shutil
import sqlite3
from collections.abc import AsyncIterable
from dataclasses import dataclass

from aiohttp import web
from pydantic import ValidationError

from lobby.battles import table
from lobby.battles.placement import worker_away
from lobby.battles.service import Battles
from lobby.battles.workers import LOCAL_WORKER, Workers
from lobby.store import Store, WriteError
from relay.battle.registry import BattleRegistry
from relay.cluster.worker.log_sender import SIGNATURE_HEADER, LogLabel
from relay.log.records import LogError
from relay.log.rewrite import rewrite_players
from relay.settings import MB, RelaySettings
from tiltyard.messages import PlayerInfo, Side
from tiltyard_web.callers import is_secret
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from tiltyard_web.routing import Role, Routes

routes = Routes()

_SWEEP_EVERY_S = 60
_ARRIVES_WITHIN_S = 3
_PIECE_BYTES = 1_000_000

log = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class Replays:
    _settings: RelaySettings
    _clock: Clock
    _store: Store
    _battles: Battles
    _workers: Workers
    _registry: BattleRegistry

    def __post_init__(self) -> None:
        self._logs = self._registry.logs
        self._used_bytes = 0
        """As of the last sweep, with the logs that have arrived since."""
        self._wanted_bytes = 0
        """The size of a new log that did not fit."""
        self._unlisted: list[str] = []
        """Removed replays that the table still offers."""

    async def locate(self, battle: str) -> str | None:
        """The URL of the worker that serves a battle. None if the lobby does, or nobody."""
        sql = "SELECT 1 FROM battles WHERE id = ? AND replay AND info IS NULL AND worker != ?"
        for _ in range(_ARRIVES_WITHIN_S * 20):
            if not (is_on_its_way := await self._store.one(sql, battle, LOCAL_WORKER)):
                break
            await asyncio.sleep(0.05)
        if self._logs.has_finished(battle):
            return None
        held = self._battles.held.get(battle)
        if held and held.worker != LOCAL_WORKER and (held.in_reach or not held.orders.closed):
            if status := self._workers[held.worker].status:
                return status.internal_url
            raise worker_away()
        if is_on_its_way:
            raise Refusal(
                "worker_away", "This replay is still on its way from a worker: try again."
            )
        return None

    @routes.put("/edge/logs", Role.ANYONE)
    async def serve_upload(self, request: web.Request) -> web.Response:
        """Only a holder of the host key can sign a label."""
        signature, label = request.headers.get(SIGNATURE_HEADER, ""), None
        with contextlib.suppress(ValidationError):
            label = LogLabel.model_validate(dict(request.query))
        if not (label and is_secret(signature, label.signature(self._settings.host_key))):
            raise Refusal("edges_only", "Only the site's workers may send a log.")
        await self.take(label, request.content.iter_chunked(_PIECE_BYTES))
        return web.json_response(None)

    async def take(self, label: LogLabel, pieces: AsyncIterable[bytes]) -> None:
        """Return once the worker may remove its copy. A log that is here is never replaced."""
        id_, written_at = label.battle, self._clock.now() - label.age_s
        if label.stopped and (refusal := await asyncio.shield(self._battles.stop(id_))):
            raise refusal
        row = await table.find(self._store, id_)
        was_removed = row and row["worker"] == LOCAL_WORKER and not row["info"]
        if was_removed or written_at < self._oldest_kept():
            return
        try:
            if not self._logs.has_finished(id_):
                self._require_room(label.size_bytes, is_new=bool(row and row["orders"]))
                await self._write(label, pieces, written_at)
                self._used_bytes += label.size_bytes
            await self._follow_deletions(id_)
        except OSError as error:
            raise Refusal("not_stored", f"The log cannot be written: {error}.") from None
        async with self._store.write() as tx:
            await table.set_log_here(tx, id_)

    async def _follow_deletions(self, battle: str) -> None:
        """A player may have been deleted while the log was on its worker. The result knows."""
        row = await table.find(self._store, battle)

        def as_in_result(side: Side, player: PlayerInfo) -> PlayerInfo:
            if row is None or row[side] in (None, player.id):
                return player
            return PlayerInfo(id=row[side], name=row[f"{side}_name"])

        try:
            await asyncio.to_thread(rewrite_players, self._logs.path, battle, as_in_result)
        except LogError as error:
            log.error("The log of battle %s arrived unreadable: %s", battle, error)

    def _require_room(self, size_bytes: int, *, is_new: bool) -> None:
        """Old replays give way to a new log. One from before an upgrade evicts nothing."""
        over_limit = self._used_bytes + size_bytes > self._limit_bytes()
        if self._spare_bytes() < size_bytes or (over_limit and not is_new):
            self._wanted_bytes = size_bytes if is_new else self._wanted_bytes
            raise Refusal("not_stored", "The lobby has no room for this replay.")

    async def _write(
        self, label: LogLabel, pieces: AsyncIterable[bytes], written_at: float
    ) -> None:
        digest = hashlib.sha256()
        with self._logs.incoming(label.battle) as (file, keep):
            async for piece in pieces:
                digest.update(piece)
                await asyncio.to_thread(file.write, piece)
                if file.tell() > label.size_bytes:
                    break
            if digest.hexdigest() != label.sha256:
                raise Refusal("not_stored", "The log was damaged on its way.")
            await asyncio.to_thread(keep, written_at)

    async def load(self) -> None:
        """Make the table agree with the folder, which may have been changed or restored."""
        stopped = await asyncio.to_thread(self._logs.stopped)
        for battle in await table.not_stopped(self._store, stopped):
            self._battles.stop(battle)
        await self._sweep(await table.offered_replays(self._store, here=True))

    async def run(self) -> None:
        """Remove replays by age, and the oldest while the disk is short, until cancelled."""
        for tick in itertools.count(1):
            await asyncio.sleep(1)
            is_short = self._spare_bytes() < self._wanted_bytes
            if is_short or self._used_bytes > self._limit_bytes() or tick % _SWEEP_EVERY_S == 0:
                await self._sweep([])
            # With no replay left to remove, running battles may take half of the reserve.
            self._registry.disk.is_full = is_short and self._spare_bytes(reserve_share=0.5) < 0
            try:
                await self.remove_taken_down()
            except (OSError, sqlite3.Error) as error:
                log.error("A replay that was taken down could not be removed: %s", error)

    async def remove_taken_down(self) -> None:
        """One whose log is unfinished, or still on a worker, is removed by a later call."""
        for id_ in await table.taken_down(self._store):
            if self._logs.has_finished(id_) and id_ not in self._registry.active:
                self._battles.stop(id_)  # So that its cup offers it no more.
                await self._logs.remove(id_)
                self._registry.forget_replay(id_)
                async with self._store.write() as tx:
                    await table.drop_replays(tx, [id_])

    async def _sweep(self, offered: list[str]) -> None:
        to_free, self._wanted_bytes = self._wanted_bytes - self._spare_bytes(), 0
        oldest = self._oldest_kept()
        try:
            swept = await self._logs.sweep(oldest, self._limit_bytes(), to_free)
            self._used_bytes = swept.used_bytes
            self._unlisted += swept.removed
            for battle in swept.removed:
                self._registry.forget_replay(battle)
            async with self._store.write() as tx:
                # A log that is still on a worker is offered again when it arrives.
                away = await table.offered_replays(tx, here=False)
                missing = {*offered, *away} - swept.kept - self._battles.held.keys()
                await table.drop_replays(tx, [*self._unlisted, *missing])
                await table.remove_refs(tx, oldest)
            self._unlisted.clear()
        except (OSError, WriteError) as error:
            log.error("Old replays could not be removed: %s", error)

    def _oldest_kept(self) -> float:
        return self._clock.now() - self._settings.replay_days * 86_400

    def _limit_bytes(self) -> float:
        return (self._settings.replay_disk_mb or math.inf) * MB

    def _spare_bytes(self, reserve_share: float = 1) -> float:
        """Free space beyond the reserve, which is for the database and running battles."""
        with contextlib.suppress(OSError):
            disk = shutil.disk_usage(self._logs.path)
            reserve_bytes = min(self._settings.disk_reserve_mb * MB, disk.total / 4)
            return disk.free - reserve_share * reserve_bytes
        return 0
