"""Puts the lobby's side of battles together, around the worker in its own process."""

import asyncio
from functools import partial

from lobby.battles.host_requests import HostRequests
from lobby.battles.inbox import Inbox
from lobby.battles.local_worker import LocalWorker
from lobby.battles.observer import BattleObserver
from lobby.battles.placement import Placement
from lobby.battles.recorder import Recorder
from lobby.battles.replays import Replays
from lobby.battles.service import Battles
from lobby.battles.workers import LOCAL_WORKER, Workers
from lobby.store import Store
from relay.battle.registry import BattleRegistry
from relay.control.old_refs import move_old_refs
from relay.ingest.hosts import Hosts
from relay.settings import RelaySettings
from tiltyard_web.clock import Clock
from tiltyard_web.tasks import Tasks


class BattleServices:
    def __init__(
        self,
        settings: RelaySettings,
        clock: Clock,
        store: Store,
        battles: Battles,
        workers: Workers,
        observer: BattleObserver,
        registry: BattleRegistry,
        hosts: Hosts,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._battles = battles
        self._workers = workers
        self._registry = registry
        self.placement = Placement(settings, clock, battles, workers)
        requests = HostRequests(clock, store, battles, workers, self.placement)
        self.inbox = Inbox(clock, store, battles, workers, requests, observer, tasks)
        self.recorder = Recorder(settings, clock, store, battles, self.inbox, observer)
        self.replays = Replays(settings, clock, store, battles, workers, registry)
        send = partial(self.inbox.receive, LOCAL_WORKER)
        self._worker = LocalWorker(battles, registry, hosts, send, tasks)

    async def load(self) -> set[str]:
        """Take up the last run's battles. Returns the other workers that had any."""
        await self._battles.load()
        await self._registry.recover()
        self._workers[LOCAL_WORKER].send = self._worker.receive
        self._worker.connected()
        while self.inbox.unknown:
            await asyncio.sleep(0.001)
        await self.replays.load()
        await move_old_refs(self._settings.data, self._worker)
        return {battle.worker for battle in self._battles.held.values()} - {LOCAL_WORKER}
