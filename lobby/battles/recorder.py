"""Makes the database agree with the battles in memory, and makes results public as that allows."""

import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from lobby.battles import secrecy, table
from lobby.battles.inbox import Inbox
from lobby.battles.observer import BattleObserver
from lobby.battles.service import Battles
from lobby.battles.tracked_battle import TrackedBattle, complete
from lobby.store import Store, Transaction
from relay.battle.terms import Result
from relay.settings import RelaySettings
from tiltyard.messages import Side
from tiltyard_web.clock import Clock
from tiltyard_web.tasks import wait_at_most
from verdicts import HOST_LOST, Verdict

_CHECK_EVERY_S = 1
_PICTURE_LAG_S = 1.5 + 2
"""A live spectator's picture plays 1.5 s and a chunk behind what they have received. The rest is
for the stream's way to them: a worker, an edge, a phone's link and a busy browser."""

log = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class Recorder:
    """It writes one battle at a time, so that every other write waits for one at most."""

    _settings: RelaySettings
    _clock: Clock
    _store: Store
    _battles: Battles
    _inbox: Inbox
    _observer: BattleObserver

    def __post_init__(self) -> None:
        self._waiting: dict[str, TrackedBattle] = {}
        """The battles that have a result, and are not yet due to be closed."""
        self._reported_at: dict[str, float] = {}
        """When this run first saw each battle that only a report has named."""

    async def run(self) -> None:
        """Until cancelled. A write that fails is tried again, and holds up no other battle."""
        battles, check_at = self._battles, 0.0
        while True:
            battles.needs_storing.clear()
            if is_check := self._clock.monotonic() >= check_at:
                check_at = self._clock.monotonic() + _CHECK_EVERY_S
            try:
                await self._store_rows(await self._overdue_reports() if is_check else [])
            except Exception:
                log.exception("The table of battles could not be updated; trying again")
            now = self._clock.monotonic()
            due = {id_: its for id_, its in self._waiting.items() if self._closes_at(its) <= now}
            unstored, battles.unstored = due | battles.unstored, {}
            for id_, battle in unstored.items():
                self._waiting.pop(id_, None)
                try:
                    await self._store_battle(battle)
                except Exception:
                    log.exception("A battle's state could not be stored; trying again")
                    battles.unstored[id_] = battle
            wake_at = min([check_at, *map(self._closes_at, self._waiting.values())])
            await wait_at_most(battles.needs_storing, wake_at - self._clock.monotonic() + 0.001)

    def _closes_at(self, battle: TrackedBattle) -> float:
        """When a battle's result may be shown. A lost battle's stays secret for its whole delay."""
        delay_s = battle.delay_s or 0
        lag_s = min(delay_s, self._settings.chunk_length_s + _PICTURE_LAG_S)
        if battle.lost and not battle.state.stream_over:
            return math.inf if battle.orders.hidden else battle.ended_at + delay_s + lag_s
        return battle.stream_over_at + lag_s

    async def _store_battle(self, battle: TrackedBattle) -> None:
        battles, id_, orders = self._battles, battle.info.id, battle.orders
        if battles.held.get(id_) is not battle or not (battle.accepted or battle.lost):
            return
        verdict = None if orders.recorded else _verdict(battle)
        if verdict:
            battle.ended_at = min(battle.ended_at, self._clock.monotonic())
        closes = not orders.closed and self._closes_at(battle) <= self._clock.monotonic()
        row = (battle.worker, orders.delay_s, orders.stopped, orders.next, orders.seats)
        if verdict or closes or (*row, orders.verdict) != battle.stored:
            async with self._transaction() as tx:
                await self._write(tx, battle, verdict, closes=closes)
                tx.after_commit(lambda: self._written(battle, verdict, closes=closes))
            battle.stored = (*row, orders.verdict)
        battle.stored_revision = orders.revision
        battle.confirm()
        if orders.closed and battle.lost and battle.orders is orders:
            del battles.held[id_]
        elif battle.orders.recorded and not battle.orders.closed:
            self._waiting[id_] = battle

    async def _write(
        self, tx: Transaction, battle: TrackedBattle, verdict: Verdict[Side] | None, *, closes: bool
    ) -> None:
        info, orders = battle.info, battle.orders
        has_replay = battle.state.has_log and not battle.lost
        await table.save(tx, battle)
        if orders.stopped:
            await self._mark_shown(tx, info.id)
        if battle.stored is None and orders.recorded is None:
            if info.ref is not None:
                ref = {table.ref_key(info.game, info.ref): info.id}
                await table.add_refs(tx, ref, info.began_at)
            await self._observer.began(tx, info)
        if verdict:
            age_s = self._clock.monotonic() - battle.ended_at
            ended_at = max(info.began_at, self._clock.now() - age_s)
            public_at = ended_at + (battle.delay_s or 0)
            await table.set_ended(tx, info.id, public_at, has_replay=has_replay)
            if battle.delay_s == 0:
                await table.set_shown(tx, info.id)
            await self._mark_shown(tx)
            await self._observer.ended(
                tx, info, Result(verdict, ended_at, public_at, battle.state.watched)
            )
        if closes:
            await table.close(tx, info.id, has_replay=has_replay)

    def _written(
        self, battle: TrackedBattle, verdict: Verdict[Side] | None, *, closes: bool
    ) -> None:
        battles, orders = self._battles, battle.orders
        if closes:
            del battles.tracked[battle.info.id]
        battles.order(battle, recorded=verdict or orders.recorded, closed=closes or orders.closed)
        if closes:
            self._inbox.follow_series()
            self._observer.stream_ended(battle)

    async def _overdue_reports(self) -> list[str]:
        """If no worker ever reports such a battle, its result waits for the longest delay."""
        now, longest_s = self._clock.monotonic(), self._settings.delays_s[-1]
        named = await table.only_reported(self._store)
        self._reported_at = {id_: self._reported_at.get(id_, now) for id_ in named}
        unheard = self._reported_at.keys() - self._battles.held.keys()
        return [id_ for id_ in unheard if now - self._reported_at[id_] >= longest_s]

    async def _store_rows(self, overdue: list[str]) -> None:
        """Store what has changed for battles that no worker has."""
        battles = self._battles
        battles.unconfirmed = [each for each in battles.unconfirmed if not each.done()]
        added, unconfirmed = dict(battles.unstored_orders), list(battles.unconfirmed)
        if added or overdue:
            async with self._transaction() as tx:
                for id_ in overdue:
                    await table.set_shown(tx, id_)
                for orders in added.values():
                    await table.add_orders(tx, orders)
                await self._mark_shown(tx, *added)
        for id_, orders in added.items():
            if battles.unstored_orders[id_] is orders:
                del battles.unstored_orders[id_]
        if unconfirmed and self._clock.monotonic() >= battles.old_leases_end_at:
            await battles.flush_marks()  # A battle that has no row has only its mark.
            for confirmation in unconfirmed:
                complete(confirmation)

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[Transaction]:
        """Whatever the block changes, results become public in the same transaction."""
        async with self._store.write() as tx:
            yield tx
            await self._mark_shown(tx)
            now = self._clock.now()
            for battle in await secrecy.unpublished(tx):
                if not await self._observer.spoils(tx, battle):
                    await secrecy.mark_public(tx, battle, now)
                    await self._observer.published(tx, battle, now)

    async def _mark_shown(self, tx: Transaction, *changed: str) -> None:
        """Mark the battles that nothing holds back, and tell of those and of the `changed`."""
        shown = await secrecy.mark_shown(tx, self._clock.now())
        seen = await secrecy.visibility(tx, [*shown, *changed])
        for id_ in seen:
            await self._observer.shown(tx, id_)

        def committed() -> None:
            for id_, its in seen.items():
                if battle := self._battles.tracked.get(id_):
                    battle.shown = its.shown_at is not None
            self._inbox.follow_series()

        if seen:
            tx.after_commit(committed)


def _verdict(battle: TrackedBattle) -> Verdict[Side] | None:
    if battle.state.verdict is None:
        return HOST_LOST if battle.lost else None
    return HOST_LOST if battle.is_duplicate else battle.state.verdict
