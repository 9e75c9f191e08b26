"""What webhooks hear of battles: a stream starting, and a result outside a cup's room."""

import asyncio
import logging
from collections import deque

from lobby.matches import GameResult
from lobby.play.tag import Tag
from lobby.store import Store, Transaction
from lobby.webhooks import Event, Outbox
from relay import BattleInfo

_MAX_UNSTORED = 10_000

log = logging.getLogger(__name__)


class Herald:
    def __init__(self, store: Store, outbox: Outbox, base_url: str) -> None:
        self._store = store
        self._outbox = outbox
        self._base_url = base_url
        self._started: deque[BattleInfo] = deque(maxlen=_MAX_UNSTORED)
        self._waiting = asyncio.Event()

    def stream_started(self, battle: BattleInfo) -> None:
        """Note it for `run` to store: the relay tells of it where nothing may wait."""
        self._started.append(battle)
        self._waiting.set()

    async def result(self, tx: Transaction, battle: BattleInfo, game: GameResult) -> None:
        news = self._news(battle) | {"winner": game.winner, "reason": game.reason}
        await self._outbox.add(tx, Event.RESULT, news, not_before=game.public_at, subject=battle.id)

    async def published(self, tx: Transaction, battle: str, now: float) -> None:
        await self._outbox.reschedule(tx, battle, now)

    async def run(self) -> None:
        while await self._waiting.wait():
            self._waiting.clear()
            battles = list(self._started)
            self._started.clear()
            try:
                async with self._store.write() as tx:
                    for battle in battles:
                        news = self._news(battle) | {"delay_s": battle.delay_s}
                        await self._outbox.add(tx, Event.STREAM_STARTED, news)
            except Exception:
                log.exception("Webhooks will not hear of %d streams starting", len(battles))

    def _news(self, battle: BattleInfo) -> dict[str, object]:
        cup, players = Tag.of(battle).cup, (battle.players.blue, battle.players.red)
        return {
            "game": battle.game,
            "battle": battle.id,
            "players": [{"id": player.id, "name": player.name} for player in players],
            "cup": cup and {"id": cup.cup, "name": cup.cup_name},
            "match": cup and cup.match,
            "round": cup and cup.round_name,
            "url": f"{self._base_url}/watch/{battle.id}",
        }
