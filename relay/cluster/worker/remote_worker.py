"""The worker of a process that has no lobby in it."""

import asyncio
import secrets
from collections.abc import Callable

from relay.battle.battle import SIDES, Battle
from relay.battle.registry import BattleRegistry
from relay.cluster.worker import shared_settings
from relay.cluster.worker.direct_players import DirectPlayers
from relay.cluster.worker.link_messages import LEASE_S, Configure, Lease, Message, WorkerStatus
from relay.control import messages
from relay.control.records import Orders
from relay.control.worker import Worker
from relay.ingest.hosts import Hosts
from relay.load import LoadMeter
from relay.player_limits import PlayerLimitSettings
from tiltyard.messages import Side
from tiltyard_web.keys import Keys
from tiltyard_web.tasks import Tasks


class RemoteWorker(Worker):
    """Input and counts of viewers are frequent and not urgent, so they wait for the link's tick."""

    def __init__(
        self,
        settings: PlayerLimitSettings,
        battles: BattleRegistry,
        hosts: Hosts,
        send: Callable[[messages.ToLobby], None],
        keys: Keys,
        load: LoadMeter,
        tasks: Tasks,
    ) -> None:
        self.players = DirectPlayers(settings, battles, send)
        super().__init__(battles, hosts, self.players.send, tasks)
        self._settings = settings
        self._keys = keys
        self._load = load
        self._run = secrets.token_hex(8)
        self._active: set[tuple[str, Side]] = set()
        self._counted: set[Battle] = set()
        self._pings: dict[str, tuple[messages.Ping, float]] = {}
        """Each battle's unanswered ping, and when it came."""
        if last_known := shared_settings.load(settings):
            self._apply(last_known)
        battles.set_lease(0)

    def connected(self) -> None:
        self.players.at_lobby.clear()
        super().connected()

    def receive(self, message: Message) -> None:
        match message:
            case Lease():
                self._battles.set_lease(message.status_sent_at + LEASE_S)
            case Configure():
                self._apply(message)
                self._tasks.start(asyncio.to_thread(shared_settings.save, message, self._settings))
            case messages.Ping():
                self._pings[message.battle] = message, self._clock.monotonic()
            case messages.SendKeyframe() if message.battle in self._battles.active:
                self.players.at_lobby.add((message.battle, message.side))
        if isinstance(message, messages.ToWorker):
            super().receive(message)

    def obey(self, battle: Battle, orders: Orders) -> None:
        super().obey(battle, orders)
        self.players.at_lobby -= {(orders.battle, side) for side in orders.absent}

    def changed(self, battle: Battle) -> None:
        self.players.close_void_links(battle)
        super().changed(battle)

    def released(self, battle: str) -> None:
        self.players.at_lobby -= {(battle, side) for side in SIDES}
        super().released(battle)

    def viewers_changed(self, battle: Battle) -> None:
        self._counted.add(battle)

    def activity(self, battle: str, side: Side) -> None:
        self._active.add((battle, side))

    def tick(self) -> None:
        while self._active:
            super().activity(*self._active.pop())
        while self._counted:
            self.changed(self._counted.pop())
        for battle, (ping, came_at) in list(self._pings.items()):
            if self.players.answered_since(battle, came_at):
                self.report()
                self._send(ping)
                del self._pings[battle]

    def status(self) -> WorkerStatus:
        public_url = self._settings.public_url or self._settings.local_url
        internal_url = self._settings.worker_url or public_url
        now = self._clock.monotonic()
        return WorkerStatus(self._run, public_url, internal_url, now, self._load())

    def _apply(self, message: Configure) -> None:
        shared_settings.apply(message, self._settings, self._keys)
        self._battles.context.site_url = message.public_url
