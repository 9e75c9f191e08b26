"""The lobby's workers: how to reach each, and what its hosts offer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from relay.battle.host_offer import HostOffer
from relay.cluster.worker.link_messages import WorkerStatus
from relay.control.messages import ToWorker
from relay.load import Load
from tiltyard.messages import Manifest, Start

LOCAL_WORKER = "lobby"
"""The name of the worker in the lobby's own process."""


@dataclass
class KnownWorker:
    send: Callable[[ToWorker], None] | None = None
    """None while it cannot be reached."""
    status: WorkerStatus | None = None
    """Its latest. None for the lobby's own worker, and one that is unheard or has drained."""
    hosts: dict[str, list[HostOffer]] = field(default_factory=dict)
    """By game."""

    @property
    def socket_url(self) -> str | None:
        """Such as wss://host/path."""
        return "ws" + self.status.public_url.removeprefix("http") if self.status else None


class Workers:
    def __init__(self) -> None:
        self.refused: dict[str, str] = {}
        """Why each refused worker was refused."""
        self._workers: dict[str, KnownWorker] = {}

    def __getitem__(self, name: str) -> KnownWorker:
        if name not in self._workers:
            self._workers[name] = KnownWorker()
        return self._workers[name]

    def __iter__(self) -> Iterator[tuple[str, KnownWorker]]:
        return iter(list(self._workers.items()))

    def give_up(self, name: str, new_logs: int) -> None:
        """Forget a worker, unless the operator must know that its folder still has replays."""
        worker = self._workers.pop(name, None)
        if worker and worker.status and (logs := worker.status.load.logs_waiting + new_logs):
            self[name].status = replace(worker.status, load=Load(logs_waiting=logs))

    def send(self, name: str, message: ToWorker) -> None:
        """Send a message once, if the worker can be reached."""
        if (worker := self._workers.get(name)) and worker.send:
            worker.send(message)

    def games(self) -> set[str]:
        """The games that have a host."""
        return {game for _, each in self for game, offers in each.hosts.items() if offers}

    def offers(self, game: str) -> list[HostOffer]:
        return [offer for _, worker in self for offer in worker.hosts.get(game, ())]

    def reserve_host(self, game: str, start: Start) -> tuple[str, Manifest] | None:
        """Count a battle against the freest hosts that can take it. The lobby's own come last."""
        able = [
            (name != LOCAL_WORKER, offer.spare, name, at)
            for name, worker in self
            for at, offer in enumerate(worker.hosts.get(game, ()))
            if offer.can_take(start)
        ]
        if not able:
            return None
        _, spare, name, at = max(able)
        offers = self[name].hosts[game]
        offers[at] = replace(offers[at], spare=spare - 1)
        return name, offers[at].manifest
