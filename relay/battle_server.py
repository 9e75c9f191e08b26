"""The part of a process that runs battles: hosts, logs, gates and spectators, put together."""

import asyncio

from aiohttp import web

from relay import metrics
from relay.battle.registry import BattleRegistry
from relay.battle.renderers import Renderers
from relay.battle.watch_access import WatchAccess
from relay.cluster.edge.wiring import Mirroring
from relay.ingest.hosts import Hosts
from relay.ingest.hosts import routes as host_routes
from relay.load import CpuMeter, HostLoad, Load
from relay.settings import RelaySettings
from relay.watch.endpoint import WatchEndpoint
from tiltyard_web.clock import CLOCK
from tiltyard_web.dispatch import add_routes
from tiltyard_web.metrics import measure_loop_lag
from tiltyard_web.tasks import Tasks


class BattleServer:
    def __init__(
        self, settings: RelaySettings, app: web.Application, *, site: str | None = None
    ) -> None:
        """Adds the routes of hosts, spectators and edges to `app`. Only a lobby has a `site` id."""
        self._clock = clock = app[CLOCK]
        self.battles = battles = BattleRegistry(settings, clock, is_worker=site is None)
        self.access = WatchAccess(battles, Renderers(settings))
        self.hosts = Hosts(battles, settings)
        self.mirroring = None
        if settings.redis:
            self.mirroring = Mirroring(settings, app, battles, self.access, site)
        source = self.mirroring.source if self.mirroring else self.access
        self._watch_endpoint = WatchEndpoint(source, settings, clock, battles.context.scheduler)
        self._cpu = CpuMeter()
        self._tasks = Tasks()
        add_routes(app, host_routes, self.hosts)
        self._watch_endpoint.install(app)

    def run(self) -> None:
        """Start the background tasks, once the process listens."""
        # On the loop's next turn, since no host is answered while the caller still starts up.
        asyncio.get_running_loop().call_soon(self.battles.wait_for_hosts)
        self._tasks.start_essential(self._watch_endpoint.keep_time())
        self._tasks.start_essential(self._expire_and_count())
        self._tasks.start(measure_loop_lag())
        if self.mirroring:
            self.mirroring.start(self._tasks)

    async def drain(self, timeout_s: float) -> None:
        """Start no more battles, and give those under way some time to finish."""
        self.hosts.begin_draining()
        deadline = self._clock.monotonic() + timeout_s
        while self._clock.monotonic() < deadline and not self.battles.is_drained:
            if self.battles.is_worker:
                self.hosts.move_away()
            await asyncio.sleep(0.05)

    async def close(self) -> None:
        await self.battles.close()  # First, or a slow exit would use up their hosts' grace.
        await self._tasks.cancel()
        if self.mirroring:
            await self.mirroring.close()

    def load(self) -> Load:
        hosts = [host for game in sorted(self.hosts.games()) for host in self.hosts.of_game(game)]
        return Load(
            cores=self._cpu.cores(),
            spectators=self._watch_endpoint.spectators,
            battles=len(self.battles.playing),
            hosts=[
                HostLoad(each.game, each.load, each.capacity, each.offer.pool) for each in hosts
            ],
            draining=self.battles.draining,
            logs_waiting=self.battles.unsent_logs,
        )

    async def _expire_and_count(self) -> None:
        battles = self.battles
        while True:
            for battle in (*battles.active.values(), *battles.finished.values()):
                for public in battle.public_sides:
                    public.expire_seats(self._clock.monotonic())
                if battle.may_be_given_up:  # Even what was shown must not be rewound to.
                    battle.public.drop_spectators()
            battles.forget_idle_replays()
            metrics.BATTLES.set(len(battles.playing))
            metrics.STREAMS.set(sum(battle.on_air for battle in battles.active.values()))
            metrics.RING_BYTES.set(battles.context.budget.used_bytes)
            await asyncio.sleep(1)
