"""What users asked for and were told, and the promises that follow. It reads no record."""

import asyncio
import json
import math
from collections import defaultdict

from lobby.rooms import result_rows


def now():
    """The true time, which no process knows."""
    return asyncio.get_running_loop().time()


class Facts:
    """One battle. A frame's `t` is the true time at which it was sent."""

    def __init__(self):
        self.delay_s = 0
        """The shortest that may be in force."""
        self.delays_asked = 0
        self.ref = self.acknowledged = None
        self.may_stop = self.is_stopped = False
        self.winners = {None}
        """Who a host, or the lobby by a forfeit, has said won."""
        self.ended_at = math.inf
        self.void_tickets = set()
        self._public_until = -math.inf

    def public_until(self):
        self._public_until = max(self._public_until, now() - self.delay_s)
        return self._public_until + 0.01

    def ask_delay(self, delay_s):
        """A shorter one may hold at once. Returns what to call when it must hold."""
        self.public_until()
        self.delay_s = min(self.delay_s, delay_s)
        self.delays_asked = number = self.delays_asked + 1

        def holds():
            self.public_until()
            if self.delays_asked == number:
                self.delay_s = delay_s

        return holds

    def end(self, winner):
        self.winners.add(winner)
        self.ended_at = min(self.ended_at, now())


class Judge:
    def __init__(self):
        self.battles = defaultdict(Facts)
        self.faults = []
        self.forgotten = set()
        """Battles that only a lobby knew when its database was restored."""

    def require(self, holds, fault, battle=""):
        if not holds:
            self.faults.append(f"{fault} ({battle} at {now():.2f} s)")

    def spectator_sees(self, broadcast):
        facts, id_ = self.battles[broadcast.info.id], broadcast.info.id
        self.require(not facts.is_stopped, "shown after its stop", id_)
        self.require(broadcast.t / 1000 <= max(0, facts.public_until()), "a frame is early", id_)
        if ending := broadcast.status.ending:
            self.result_is_public(id_, ending.verdict.winner)

    def result_is_public(self, battle, winner):
        facts = self.battles[battle]
        self.require(winner in facts.winners, "nobody said who won", battle)
        is_due = facts.may_stop or facts.ended_at <= facts.public_until()
        self.require(winner is None or is_due, "a result is early", battle)

    def player_gets(self, battle, side, message):
        seen = {unit["id"] for unit in json.loads(message).get("set", ())}
        self.require(seen <= {side}, "a unit crossed the fog", battle)

    def check_results(self, results):
        """Takes each stored result's winner, by battle."""
        counted_refs = []
        for id_, facts in self.battles.items():
            if facts.acknowledged and id_ not in self.forgotten:
                self.require(results.get(id_) == facts.acknowledged, "a result is lost", id_)
            if results.get(id_) and facts.ref:
                self.require(facts.ref not in counted_refs, "one ref counts twice", id_)
                counted_refs.append(facts.ref)


class Rooms:
    """Stands in for rooms, cups and results: a `BattleObserver` that tells the judge."""

    def __init__(self, judge, lobby):
        self._judge, self._lobby = judge, lobby
        self.frame = judge.player_gets

    def keyframe(self, battle, side, messages):
        for message in messages:
            self.frame(battle, side, message)

    async def ended(self, tx, battle, result):
        judge, clock = self._judge, self._lobby.clock
        is_dated_here = battle.began_at <= result.ended_at <= max(battle.began_at, clock.now())
        judge.require(is_dated_here, "a worker's clock dated a result", battle.id)
        judge.require(result.verdict.winner in judge.battles[battle.id].winners, "a false winner")
        names = {"blue": "b", "blue_name": "b", "red": "r", "red_name": "r", "map": "{}"}
        times = {"began_at": battle.began_at, "ended_at": result.ended_at}
        own = {"battle": battle.id, "game": battle.game, "kind": battle.opened_by}
        await result_rows.insert(tx, result.verdict, **own, **names, **times)

    async def published(self, tx, battle, at):
        winner = await tx.value("SELECT winner FROM results WHERE battle = ?", battle)
        if self._lobby.is_up:
            self._judge.result_is_public(battle, winner)

    async def _nothing_to_store(self, *_):
        return False

    def _nothing_to_do(self, *_):
        pass

    began = shown = spoils = _nothing_to_store
    hosts_changed = activity = rejected = host_presence = changed = _nothing_to_do
    on_air = stream_ended = _nothing_to_do
