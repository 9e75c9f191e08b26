"""The webhook events of battles: a stream starting, and a result outside a cup's room."""

import asyncio
import logging
import math
from collections import deque

from lobby.battles.service import Battles
from lobby.match_types import Cups
from lobby.rooms.battle_tag import BattleTag
from lobby.store import Store, Transaction
from lobby.webhooks.events import Event
from lobby.webhooks.outbox import Outbox
from relay.battle.terms import BattleInfo
from verdicts import Verdict

_MAX_UNSTORED = 10_000

log = logging.getLogger(__name__)


class BattleWebhooks:
    def __init__(self, store: Store, battles: Battles, outbox: Outbox, base_url: str) -> None:
        self._store = store
        self._battles = battles
        self._outbox = outbox
        self._base_url = base_url
        self._started: deque[BattleInfo] = deque(maxlen=_MAX_UNSTORED)
        self._spoilers: list[BattleInfo] = []
        self._waiting = asyncio.Event()

    def stream_started(self, battle: BattleInfo) -> None:
        """Queue it for `run` to store, because the caller cannot await."""
        self._started.append(battle)
        self._waiting.set()

    async def result(self, tx: Transaction, battle: BattleInfo, verdict: Verdict[str]) -> None:
        data = self._data(battle) | verdict.as_fields()
        await self._outbox.add(tx, Event.RESULT, data, not_before=math.inf, subject=battle.id)

    async def published(self, tx: Transaction, battle: str, now: float) -> None:
        await self._outbox.reschedule(tx, battle, now)

    def look_again(self, tx: Transaction) -> None:
        """A result was shown, so a stream that would have spoiled it may be announced."""
        tx.after_commit(self._waiting.set)

    async def run(self, cups: Cups) -> None:
        """Store the streams noted. One that would give a bracket away waits, while it is on air."""
        while await self._waiting.wait():
            self._waiting.clear()
            battles = [*filter(self._is_on_air, self._spoilers), *self._started]
            self._spoilers = []
            self._started.clear()
            try:
                if battles and self._outbox.has_addresses:
                    await self._announce(battles, cups)
            except Exception:
                log.exception("The webhook events of %d streams could not be stored", len(battles))

    async def _announce(self, battles: list[BattleInfo], cups: Cups) -> None:
        async with self._store.write() as tx:
            for battle in battles:
                if await cups.spoils(tx, battle.id):
                    self._spoilers.append(battle)
                else:
                    data = self._data(battle) | {"delay_s": battle.delay_s}
                    await self._outbox.add(tx, Event.STREAM_STARTED, data)

    def _is_on_air(self, battle: BattleInfo) -> bool:
        status = self._battles.status(battle.id)
        return status is not None and status.on_air

    def _data(self, battle: BattleInfo) -> dict[str, object]:
        cup, players = BattleTag.of(battle).cup, (battle.players.blue, battle.players.red)
        return {
            "game": battle.game,
            "battle": battle.id,
            "players": [{"id": who.id, "name": who.name} for who in players],
            "cup": cup and {"id": cup.cup, "name": cup.cup_name, "public": cup.public},
            "match": cup and cup.match,
            "round": cup and cup.round_name,
            "url": f"{self._base_url}/watch/{battle.id}",
        }
