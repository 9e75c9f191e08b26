"""A seeded run of a lobby and two workers among faults. `python -m tests.simulation` runs many."""

import asyncio
import contextlib
import json
import logging
import math
import os
import secrets
import tempfile
from functools import partial
from pathlib import Path
from random import Random
from unittest import mock

from relay.battle.terms import BattleTerms, new_battle_id
from relay.control import tickets
from relay.ingest.forwarding import Forwarder
from relay.log import disk
from tests.simulation import stand_ins
from tests.simulation.host import PLAYERS, Host
from tests.simulation.judge import Judge, Rooms, now
from tests.simulation.processes import DELAYS_S, HOST_KEY, Lobby, Worker, empty_database
from tiltyard.messages import Hello, Start
from tiltyard_cli.backup import copy_stops
from tiltyard_web.refusal import Refusal
from verdicts import Verdict

STEPS = 30
LEASE_S = 5.1
SETTLES_WITHIN_S = 120
IN_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def simulate(seed):
    """Returns the broken promises."""
    random = Random(seed)
    with (
        tempfile.TemporaryDirectory(dir=IN_MEMORY) as folder,
        asyncio.Runner(loop_factory=stand_ins.SimulatedLoop) as runner,
        mock.patch.object(secrets, "token_hex", lambda size: random.randbytes(size).hex()),
        mock.patch.object(disk, "ThreadPoolExecutor", stand_ins.InlineExecutor),
        mock.patch.object(os, "fsync", lambda _: None),
    ):
        site = Site(random, Path(folder))
        with mock.patch.object(Forwarder, "_run", site.forwarding()), site.noting_exceptions():
            runner.run(site.run())
        return site.judge.faults


class Site:
    def __init__(self, random, folder):
        self.random, self.folder = random, folder
        self.judge, self.network = Judge(), stand_ins.Network(random)
        self.rooms = partial(Rooms, self.judge)
        self.host = Host(self)
        self.backups, self.down, self.names = {}, {}, iter(range(1000))
        """A killed process's way to start again, by its name, is in `down`."""

    async def run(self):
        self.lobby = await Lobby(
            self, self.folder / "lobby", self.clock(), empty_database()
        ).start()
        self.workers = [await self.new_worker() for _ in range(2)]
        await self.wait(0.2)
        actions = {
            self.host.open: 5,
            self.start_room: 5,
            self.end: 5,
            self.forfeit: 1,
            self.stop: 2,
            self.change_delay: 3,
            self.sign_out: 3,
            self.link: 3,
            self.host.restart: 2,
            self.crash: 3,
            self.start_again: 5,
            self.cut_off: 2,
            self.spoil_network: 2,
            self.mend: 3,
            self.back_up: 2,
            self.restore: 1,
            self.drain: 1,
            self.destroy: 0.5,
            self.skew: 1,
        }
        try:
            for action in self.random.choices([*actions], [*actions.values()], k=STEPS):
                if waiting := action():
                    await waiting
                await self.wait(self.random.choice((0.001, 0.02, 0.3, 0.6, 1.2)))
            await self.finish()
        finally:
            for process in self.running():
                await process.kill()

    async def wait(self, seconds):
        self.host.step()
        await asyncio.sleep(seconds)
        for process in self.running():
            if process.battles.draining:
                process.hosts.move_away()
            for id_ in [*process.battles.active]:
                await self.watch(process, id_)

    async def watch(self, process, battle):
        with contextlib.suppress(Refusal):
            self.judge.spectator_sees(
                (await process.access.public_side_for(battle, None)).broadcast
            )

    def running(self):
        return [process for process in (self.lobby, *self.workers) if process.is_up]

    def process_at(self, url):
        name = url.split("/")[2] if url else "lobby"
        return next((each for each in self.running() if each.name == name), None)

    def clock(self):
        error_s = self.random.choice((0, 0, -20, 20, -200, 200))
        return stand_ins.MachineClock(self.random.uniform(10, 1000), error_s)

    def new_worker(self):
        name = f"worker{next(self.names)}"
        return Worker(self, name, self.folder / name, self.clock()).start()

    def pick(self, choices):
        return self.random.choice(sorted(choices)) if choices else None

    def pick_rooms_battle(self):
        tracked = self.lobby.orders.tracked if self.lobby.is_up else {}
        return self.pick([id_ for id_, its in tracked.items() if its.playing and not its.info.ref])

    # What users do

    def start_room(self):
        if self.lobby.is_up:
            delay_s, battle = self.random.choice(DELAYS_S), new_battle_id()
            behind = self.lobby.orders.unshown_games("b") if self.random.random() < 0.3 else ()
            shared = {"players": PLAYERS, "map": {}}
            terms = BattleTerms(game="joust", delay_s=delay_s, behind=behind, **shared)
            self.judge.battles[battle].delay_s = delay_s
            self.lobby.orders.start(terms, Start(battle=battle, options={}, seed=0, **shared), bool)
            self.lobby.orders.ask_keyframe(battle, "red")

    def end(self):
        if battle := self.pick(self.host.playing):
            self.host.end(battle)

    def forfeit(self):
        if battle := self.pick_rooms_battle():
            self.judge.battles[battle].end("red")
            self.lobby.orders.call_off(battle, Verdict("red", "retreat"))

    def stop(self):
        """By a host, or by a player who takes consent back, during a battle or long after it."""
        if (battle := self.pick(self.judge.battles)) is None:
            return
        facts = self.judge.battles[battle]
        if facts.ref and self.random.random() < 0.5:
            self.host.stop(battle)
        elif self.lobby.is_up:
            facts.may_stop = True
            holds = partial(setattr, facts, "is_stopped", True)
            self.once_it_holds(battle, self.lobby.orders.stop(battle), holds)

    def change_delay(self):
        delay_s = self.random.choice(DELAYS_S)
        if self.random.random() < 0.5 and (battle := self.pick_rooms_battle()):
            holds = self.judge.battles[battle].ask_delay(delay_s)
            self.once_it_holds(battle, self.lobby.orders.set_delay(battle, delay_s), holds)
        elif battle := self.pick([id_ for id_ in self.host.playing if self.judge.battles[id_].ref]):
            self.host.delay(battle, delay_s)

    def once_it_holds(self, battle, confirmation, holds):
        """Any order holds once it is confirmed. In a room's battle it holds after a lease too."""
        lobby = self.lobby
        held = lobby.orders.held.get(battle)

        def confirmed(_):
            if lobby.is_up and not confirmation.result():
                holds()

        confirmation.add_done_callback(confirmed)
        if held and held.info.ref is None:
            asyncio.get_running_loop().call_later(LEASE_S, lambda: lobby.is_up and holds())

    def sign_out(self):
        if battle := self.pick_rooms_battle():
            lobby, facts = self.lobby, self.judge.battles[battle]
            if ticket := self.ticket(battle):
                lobby.orders.revoke_link(battle, "blue")
                tracked, seat = lobby.orders.tracked[battle], self.ticket(battle).seat

                def note_if_known():
                    is_stored = tracked.stored_revision == tracked.orders.revision
                    if lobby.is_up and is_stored and tracked.state.seats.get("blue") == seat:
                        facts.void_tickets.add(ticket)

                asyncio.get_running_loop().call_later(0.1, note_if_known)

    def ticket(self, battle):
        link = self.lobby.orders.direct_link(battle, "blue")
        return link and tickets.verify(link.ticket, HOST_KEY)

    def link(self):
        """With the newest ticket, and with every one that is void."""
        battle = self.pick_rooms_battle()
        void = [ticket for its in self.judge.battles.values() for ticket in its.void_tickets]
        for ticket in filter(None, [battle and self.ticket(battle), *sorted(void)]):
            for worker in self.workers:
                if worker.is_up and ticket.battle in worker.battles.active:
                    play = partial(worker.players.play, ticket=ticket)
                    worker.accept(partial(self.hear_link, ticket), play)

    def hear_link(self, ticket, message):
        if json.loads(message)["type"] == "frame":
            is_void = ticket in self.judge.battles[ticket.battle].void_tickets
            self.judge.require(not is_void, "a revoked seat gets frames", ticket.battle)
            self.judge.player_gets(ticket.battle, ticket.side, message)

    # Faults

    def spoil_network(self):
        match self.random.randrange(4):
            case 0:
                self.network.down = True
            case 1:
                self.lobby.database.slow_s = 1
            case _:
                self.network.bad = True

    def cut_off(self):
        self.random.choice(self.workers).streams.cut = True

    def mend(self):
        self.network.bad = self.network.down = False
        self.lobby.database.slow_s = 0
        for process in self.running():
            process.streams.cut = False

    def skew(self):
        self.random.choice(self.workers).clock.wall_error_s += self.random.choice((-180, 180))

    async def crash(self, process=None):
        if process := process or self.random.choice([*self.running(), None]):
            await self.lobby.between_transactions()
            database = self.lobby.database.sqlite.serialize()
            self.down[process.name] = process, await process.kill(), database

    async def start_again(self):
        """The machine may have been restarted, or its wall clock set."""
        while self.down:
            _, (old, folder, database) = self.down.popitem()
            clock = old.clock
            if self.random.random() < 0.3:
                clock = stand_ins.MachineClock(0, clock.wall_error_s)
            clock.wall_error_s += self.random.choice((0, 0, 180, -180))
            if old is self.lobby:
                self.lobby = await Lobby(self, folder, clock, database).start()
            else:
                self.workers[self.workers.index(old)] = await Worker(
                    self, old.name, folder, clock
                ).start()

    async def back_up(self):
        await self.lobby.between_transactions()
        for process in self.running():
            self.backups[process.name] = (
                process.copy_folder(),
                self.lobby.database.sqlite.serialize(),
            )

    async def calm(self):
        """Let the two sides agree. What only one of them knew cannot survive its restore."""
        self.mend()
        await self.start_again()
        for _ in range(20):
            await self.wait(0.5)
            held, active = self.lobby.orders.held, [each.battles.active for each in self.workers]
            if all(id_ in held and held[id_].in_reach for each in active for id_ in each):
                break
        await self.wait(0.1)

    async def restore(self):
        process = self.random.choice([self.lobby, *self.workers])
        if process.name not in self.backups:
            return
        await self.calm()
        process = self.process_at(f"//{process.name}")
        await self.crash(process)
        folder, database = self.backups.pop(process.name)
        self.down[process.name] = process, folder, database
        if process is self.lobby:
            copy_stops(process.folder, folder)
            self.backups.clear()  # A worker's may be older than what the lobby now forgets.
            unfinished = {
                id_
                for worker in self.workers
                for id_, battle in worker.battles.active.items()
                if not battle.closed.is_set()
            }
            self.judge.forgotten |= self.judge.battles.keys() - unfinished
            for id_ in self.judge.forgotten:
                self.judge.battles[id_].ask_delay(DELAYS_S[0])
            await self.calm()
        else:
            await self.start_again()

    def drain(self):
        """As SIGTERM does. When the worker exits, its folder is deleted, and another starts."""

        async def replace():
            while worker.is_up and not worker.battles.is_drained:
                await asyncio.sleep(0.5)
            if worker.is_up:
                left = await worker.kill()
                logs = [*left.glob("battles/*.log"), *left.glob("battles/*.part")]
                self.judge.require(not logs, "a drained worker has a log")
                self.workers[self.workers.index(worker)] = await self.new_worker()

        if (worker := self.random.choice(self.workers)).is_up and not worker.battles.draining:
            worker.hosts.begin_draining()
            self.replacing = asyncio.create_task(replace())

    async def destroy(self):
        if (worker := self.random.choice(self.workers)).is_up:
            for battle in worker.battles.active:  # A stop that only this worker had goes with it.
                self.judge.battles[battle].is_stopped = False
            await worker.kill()
            self.workers[self.workers.index(worker)] = await self.new_worker()

    # The end

    async def finish(self):
        judge, deadline = self.judge, now() + SETTLES_WITHIN_S
        self.mend()
        await self.start_again()
        while unsettled := self.unsettled():
            if now() > deadline:
                judge.require(False, f"the two sides never agree: {unsettled}")
                return
            for battle in sorted(self.host.playing):
                self.host.end(battle)
            await self.wait(1)
            if not (self.host.playing or self.host.ending or self.host.opening):
                self.host.leave()
        rows = self.lobby.database.sqlite.execute(
            "SELECT id, winner, public_at, replay, worker FROM results JOIN battles ON id = battle"
        ).fetchall()
        judge.check_results({row["id"]: row["winner"] for row in rows})
        for id_, _, public_at, replay, worker in rows:
            judge.require(public_at is not None, "a result stays secret", id_)
            if replay and worker == "lobby" and id_ not in judge.forgotten:
                battle = await self.lobby.battles.find(id_)
                judge.require(battle and battle.result.ended_at > -math.inf, "no replay", id_)
            await self.watch(self.lobby, id_)

    def unsettled(self):
        lobby, host = self.lobby.orders, self.host
        left = {
            "host": host.playing or host.opening or host.ending,
            "records": lobby.held or lobby.unstored_orders or self.lobby.services.inbox.unknown,
            **{
                each.name: each.battles.active or each.battles.unsent_logs
                for each in self.running()
            },
        }
        return [name for name, its in left.items() if its]

    # Stand-ins that need the site

    def forwarding(site):
        async def run(forwarder, url, queue, send):
            hello = Hello.model_validate_json(await queue.get())
            if process := site.process_at(url):
                other = process.accept_host(hello, lambda raw: forwarder._pass_back(raw, send))
                try:
                    while not other.closed:
                        with contextlib.suppress(TimeoutError):
                            async with asyncio.timeout(1):
                                other.say(await queue.get())
                finally:
                    other.close()
            forwarder._socket.close()

        return run

    @contextlib.contextmanager
    def noting_exceptions(self):
        """Nothing here gives the server a reason to log an exception."""

        class Handler(logging.Handler):
            def emit(_, record):
                if record.exc_info:
                    self.judge.faults.append(logging.Formatter().format(record))

        root = logging.getLogger()
        with mock.patch.object(root, "handlers", [Handler()]):
            yield
