"""Every battle that the process holds: the active ones, and the replays lately asked for."""

import asyncio
import itertools
import logging

from relay.battle import recovery
from relay.battle.battle import Battle, BattleContext
from relay.battle.battle_manifest import settled
from relay.battle.gate_timer import RingBudget
from relay.battle.refusals import over
from relay.battle.terms import BattleInfo
from relay.log.disk import Disk
from relay.log.folder import LogFolder
from relay.log.log_clock import LogClock
from relay.log.records import LogError
from relay.settings import RelaySettings
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from tiltyard_web.tasks import Tasks, until_it_works

logger = logging.getLogger(__name__)

_MAX_IDLE_REPLAYS = 32
_LOG_TIMEOUT_S = 2
_LINGER_S = 600
"""How long a worker goes on serving those who were watching when a stream ended."""
_GOLDEN_RATIO = 0.6180339887  # its multiples spread evenly, however many there are


class BattleRegistry:
    def __init__(self, settings: RelaySettings, clock: Clock, *, is_worker: bool = False) -> None:
        """A worker is a process of its own, and keeps no replays."""
        self._clock = LogClock(clock, settings.data / "log_clock")
        self.context = BattleContext(settings, self._clock, RingBudget(settings))
        self.active: dict[str, Battle] = {}
        """Until the stream has ended, the lobby has stored that, and the log is finished."""
        self.finished: dict[str, Battle] = {}
        """A cache, least recently used first."""
        self.draining = False
        self.is_worker = is_worker
        self.log_finished = asyncio.Event()
        self.unsent_logs = 0
        """On a worker, the finished logs that the lobby has yet to take."""
        self._settings = settings
        self.disk = Disk()
        self.logs = LogFolder(settings.data / "battles", self.disk, self._clock)
        self._loading: dict[str, asyncio.Task[None]] = {}
        self._phases = (count * _GOLDEN_RATIO % 1 for count in itertools.count())
        self._tasks = Tasks()

    @property
    def playing(self) -> list[Battle]:
        return [battle for battle in self.active.values() if battle.result is None]

    @property
    def has_room(self) -> bool:
        return not self.draining and len(self.playing) < self._settings.max_battles

    @property
    def is_drained(self) -> bool:
        """A worker must have nothing left, since its folder may be deleted."""
        if self.is_worker:
            return not (self.active or self.unsent_logs)
        unrecorded = (each for each in self.active.values() if not each.recorded.is_set())
        return not any(battle.host or battle.result for battle in unrecorded)

    def no_room(self) -> Refusal:
        if self.draining:
            return Refusal("shutting_down", "The server is restarting: try again shortly.")
        most = self._settings.max_battles
        return Refusal("too_many_battles", f"The server holds {most} battles at most.")

    def create(self, info: BattleInfo, *, hidden: bool = False) -> Battle:
        is_rooms, settings = info.opened_by == "room", self._settings
        info = info.model_copy(update=settled(info, info.manifest, in_room=is_rooms))
        battle = self.active[info.id] = Battle(info, self.logs.create(info.id), self.context)
        battle.log.add_note({"kind": "open", **info.model_dump()})
        battle.hidden, battle.is_new = hidden, not is_rooms
        if info.delay_s is not None:
            battle.public.begin(info.delay_s, self.context.budget, battle)
        battle.play(next(self._phases))
        battle.call_off_in(
            settings.hello_timeout_s if is_rooms else settings.host_grace_s + 1, "host_lost"
        )
        self._tasks.start(self._finish(battle))
        return battle

    def being_played(self, battle: str) -> Battle:
        found = self.active.get(battle)
        if found is None or found.result:
            raise over()
        return found

    def with_ref(self, game: str, ref: str) -> Battle | None:
        """The battle that a host gave this name, unless the lobby has its result."""
        for battle in self.active.values():
            if battle.info.ref == ref and battle.info.game == game and not battle.recorded.is_set():
                return battle
        return None

    def set_lease(self, moment: float) -> None:
        """Let streams run until this moment of the monotonic clock."""
        self.context.lease_ends_at = moment
        for stream in tuple(self.context.budget.streams):
            if stream.was_held and stream in self.context.budget.streams:
                stream.release()

    def held(self, battle: str) -> Battle | None:
        """Any battle that is in memory."""
        return self.active.get(battle) or self.finished.get(battle)

    async def find(self, battle: str) -> Battle | None:
        """An active battle, or in the lobby's process any whose log is on disk."""
        if self.held(battle) is None and not self.is_worker:
            if battle not in self._loading:
                self._loading[battle] = self._tasks.start(self._load(battle))
            await asyncio.shield(self._loading[battle])
        if battle in self.finished:
            self.finished[battle] = self.finished.pop(battle)
        return self.held(battle)

    async def recover(self) -> None:
        """Load the last run's battles. Each is shown again once the lobby's orders have come.

        Raises NewerLogError, before anything is changed, if a later release left a log.
        """
        self.logs.check_versions()
        found = []
        for id_ in self.logs.unfinished():
            try:
                if stored := await self.logs.open(id_, to_continue=True):
                    found.append(recovery.Unfinished(stored, self.context))
            except LogError as error:
                self._set_aside(id_, error)
        await asyncio.to_thread(
            self._clock.resume, [at for each in found for at in each.logged_times]
        )
        for each in found:
            try:
                await each.resume(next(self._phases), may_lack_orders=self.is_worker)
            except LogError as error:
                self._set_aside(each.battle.info.id, error)
            else:
                self.active[each.battle.info.id] = each.battle
                self._tasks.start(self._finish(each.battle))

    def wait_for_hosts(self) -> None:
        """Begin the recovered battles' grace. Call it once their hosts can reach this process."""
        for battle in self.playing:
            if battle.host is None:
                battle.wait_for_host()

    def forget_idle_replays(self) -> None:
        idle = [battle for battle in self.finished.values() if not battle.is_watched]
        for battle in idle:
            battle.public.broadcast.ring.clear()
            battle.public.broadcast.widest.ring.clear()
        for battle in idle[:-_MAX_IDLE_REPLAYS]:
            del self.finished[battle.info.id]

    def forget_replay(self, battle: str) -> None:
        """Its log was removed or rewritten. Whoever is watching it must connect again."""
        if found := self.finished.pop(battle, None):
            found.dismiss_spectators()

    async def close(self) -> None:
        await self._tasks.cancel()
        await self.context.view_makers.tasks.cancel()
        for battle in self.active.values():
            battle.halt()
            battle.public.close()
            battle.log.close()
        await self.disk.flush()

    async def _finish(self, battle: Battle) -> None:
        await battle.ended.wait()
        await battle.log.stored(_LOG_TIMEOUT_S)
        battle.result_is_logged = True
        self.context.listener.changed(battle)
        await battle.revealed.wait()
        await battle.closed.wait()
        await until_it_works(battle.log.finish)
        if self.is_worker:
            self.unsent_logs += 1
            self.log_finished.set()
            await self._linger(battle)
            battle.dismiss_spectators()
        else:
            self.finished[battle.info.id] = battle
        del self.active[battle.info.id]
        self.context.listener.released(battle.info.id)
        self.log_finished.set()

    async def _linger(self, battle: Battle) -> None:
        """Requests may be on their way. Without a lease, the replay may have been closed."""
        for _ in range(_LINGER_S):
            await asyncio.sleep(1)
            if self.draining or battle.stream_is_held() or not battle.is_watched:
                return

    async def _load(self, id_: str) -> None:
        try:
            if stored := await self.logs.open(id_):
                battle = recovery.finished_battle(stored, self.context)
                await self.context.listener.replay_opened(battle)
                self.finished[id_] = battle
        except LogError as error:
            logger.error("A replay cannot be opened: %s", error, extra={"battle": id_})
        finally:
            del self._loading[id_]

    def _set_aside(self, id_: str, error: LogError) -> None:
        logger.error("A battle log is set aside: %s", error, extra={"battle": id_})
        self.logs.set_aside(id_)
