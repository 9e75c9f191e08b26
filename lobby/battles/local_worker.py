"""The worker in the lobby's own process, which also has every finished battle's log."""

from collections.abc import Callable
from dataclasses import replace

from lobby.battles.service import Battles
from relay.battle.battle import Battle
from relay.battle.registry import BattleRegistry
from relay.control.messages import ToLobby
from relay.control.records import Orders
from relay.control.worker import Worker
from relay.ingest.hosts import Hosts
from tiltyard_web.tasks import Tasks


class LocalWorker(Worker):
    def __init__(
        self,
        lobby: Battles,
        battles: BattleRegistry,
        hosts: Hosts,
        send: Callable[[ToLobby], None],
        tasks: Tasks,
    ) -> None:
        super().__init__(battles, hosts, send, tasks)
        self._lobby = lobby
        lobby.tell_replay = self._tell_replay
        lobby.is_marked_stopped = battles.logs.is_marked_stopped
        lobby.flush_marks = battles.disk.flush

    async def replay_opened(self, battle: Battle) -> None:
        orders = await self._lobby.orders_of(battle.info.id)
        self.obey(battle, replace(orders, hidden=False, names=self._lobby.names(battle.info)))

    def _tell_replay(self, orders: Orders) -> None:
        """A stop is marked among the logs too, where it outlasts a restore of the database."""
        if orders.stopped:
            self._battles.logs.mark_stopped(orders.battle)
        if replay := self._battles.finished.get(orders.battle):
            self.obey(replay, orders)
