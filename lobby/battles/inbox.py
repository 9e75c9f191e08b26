"""Takes what workers say. Memory follows a report at once, and `Recorder` stores it afterwards."""

import logging
import math
from dataclasses import dataclass, replace
from typing import Any

from lobby.battles import table
from lobby.battles.host_requests import HostRequests
from lobby.battles.observer import BattleObserver
from lobby.battles.service import Battles
from lobby.battles.tracked_battle import TrackedBattle
from lobby.battles.workers import Workers
from lobby.store import Store
from relay.battle.terms import BattleInfo
from relay.control import messages
from relay.control.records import Seat, State
from tiltyard_web.clock import Clock
from tiltyard_web.tasks import Tasks, until_it_works
from verdicts import HOST_LOST

log = logging.getLogger(__name__)


@dataclass(eq=False, repr=False)
class Inbox:
    _clock: Clock
    _store: Store
    _battles: Battles
    _workers: Workers
    _requests: HostRequests
    _observer: BattleObserver
    _tasks: Tasks

    def __post_init__(self) -> None:
        self.unknown: dict[str, tuple[str, State]] = {}
        """Reported battles whose rows are being read, each with its worker and newest state."""

    def receive(self, worker: str, message: messages.ToLobby) -> None:
        observer, held = self._observer, self._battles.held
        match message:
            case messages.Frame():
                observer.frame(message.battle, message.side, message.message)
            case messages.Activity():
                observer.activity(message.battle, message.side)
            case State():
                self._take_state(worker, message)
            case messages.Keyframe():
                observer.keyframe(message.battle, message.side, message.messages)
            case messages.Rejected():
                observer.rejected(message.battle, message.side, message.code, message.message)
            case messages.HostsChanged():
                self._workers[worker].hosts[message.game] = list(message.offers)
                observer.hosts_changed(message.game, self._workers.offers(message.game))
            case messages.Ping() if battle := held.get(message.battle):
                battle.heard_until = message.sent_at
            case messages.Question():
                self._tasks.start(self._requests.answer(worker, message))
            case messages.Missing() if (battle := held.get(message.battle)) is not None:
                if battle.worker == worker:
                    self._lose(battle, is_declined=not battle.accepted)
            case messages.AllReported():
                for battle in self._battles_of(worker):
                    if not battle.accepted:
                        self._battles.send_orders(battle)
                    elif not battle.in_reach:
                        self._lose(battle)

    def worker_silent(self, worker: str) -> None:
        """Stop its rooms' clocks: their hosts cannot hear the players' commands."""
        self._workers[worker].send = None
        games, self._workers[worker].hosts = self._workers[worker].hosts, {}
        for game in games:
            self._observer.hosts_changed(game, self._workers.offers(game))
        self.unknown = {id_: each for id_, each in self.unknown.items() if each[0] != worker}
        for battle in self._battles_of(worker):
            had_host = battle.host_present
            battle.in_reach, battle.pinged_at = False, -math.inf
            if had_host:
                self._observer.host_presence(battle)

    def lease_lapsed(self, worker: str) -> None:
        """It serves no replay now, so their stops need not wait for it."""
        for battle in self._battles_of(worker):
            if battle.orders.closed:
                self._lose(battle)

    def worker_gone(self, worker: str) -> None:
        """By now it shows no stream either: see `Battle.may_be_given_up`."""
        battles = self._battles_of(worker)
        if any(battle.playing for battle in battles):
            log.error("A worker is gone; its battles count for no one", extra={"worker": worker})
        self._workers.give_up(worker, sum(not (it.playing or it.orders.closed) for it in battles))
        for battle in battles:
            self._lose(battle)

    def follow_series(self) -> None:
        """Show each battle that no longer waits for another, and send spectators on to it."""
        battles = self._battles
        # A closed battle too: its worker cannot finish the log while it is hidden.
        for battle in list(battles.held.values()):
            if battle.orders.hidden and not battles.must_hide(battle.info):
                battles.order(battle, hidden=False)
            if not battle.orders.closed:
                self._list_if_due(battle)

    def _battles_of(self, worker: str) -> list[TrackedBattle]:
        return [battle for battle in self._battles.held.values() if battle.worker == worker]

    def _lose(self, battle: TrackedBattle, *, is_declined: bool = False) -> None:
        battle.in_reach, battle.lost = False, True
        if is_declined and battle.stored is None and battle.orders.recorded is None:
            del self._battles.held[battle.info.id], self._battles.tracked[battle.info.id]
            table.remove_unbegun(self._store, battle.info.id)
            battle.stored_revision = battle.orders.revision
            self.follow_series()
            if battle.on_declined:
                battle.on_declined()
        else:
            self._battles.store_soon(battle)
        battle.confirm()

    def _take_state(self, worker: str, state: State) -> None:
        if battle := self._battles.held.get(state.battle):
            self._agree(battle, worker, state)
        elif earlier := self.unknown.get(state.battle):
            self.unknown[state.battle] = worker, replace(state, info=earlier[1].info)
        elif info := state.info:
            self.unknown[info.id] = worker, state
            self._tasks.start(until_it_works(lambda: self._take_up(info)))

    async def _take_up(self, info: BattleInfo) -> None:
        """A battle that the lobby has closed, or has forgotten in a crash or a restore."""
        battles = self._battles
        first = info.ref and await self._requests.battle_with_ref(info.game, info.ref)
        row = await table.find(self._store, info.id)
        orders = await battles.orders_of(info.id)
        if info.id not in self.unknown:
            return
        worker, state = self.unknown.pop(info.id)
        if not orders.closed:
            orders = replace(orders, delay_s=info.delay_s)
        battle = TrackedBattle(info, worker, orders, State(info.id))
        battle.shown = row is not None and row["shown_at"] is not None
        battle.announced = True
        battles.held[info.id] = battle
        if not orders.closed:
            battles.tracked[info.id] = battle
            if first and first != info.id:
                battle.is_duplicate, battle.orders = True, replace(battle.orders, verdict=HOST_LOST)
        self._agree(battle, worker, state)

    def _agree(self, battle: TrackedBattle, worker: str, state: State) -> None:
        if state.info is None and not (battle.in_reach and battle.worker == worker):
            return
        now, before, had_host = self._clock.monotonic(), battle.state, battle.host_present
        battle.state = replace(state, info=None, watched=max(state.watched, before.watched))
        if state.verdict:
            battle.ended_at = min(battle.ended_at, now - state.ended_ago_s)
        if state.stream_over:
            battle.stream_over_at = min(battle.stream_over_at, now)
        if state.info:
            battle.info = battle.info.model_copy(update={"manifest": state.info.manifest})
            self._introduce(battle, worker)
        else:
            self._battles.order(battle, **_facts_of_worker(battle))
        self._battles.store_soon(battle)
        battle.confirm()
        if battle.orders.closed:
            return
        if state.stream_over != before.stream_over:
            self.follow_series()
        self._list_if_due(battle)
        if state.info or (had_host, before.join) != (state.host_present, state.join):
            self._observer.host_presence(battle)
        self._observer.changed(battle)

    def _introduce(self, battle: TrackedBattle, worker: str) -> None:
        """Answer a worker's first report of a battle on this connection."""
        battles, orders = self._battles, battle.orders
        battle.orders = replace(
            orders,
            **_facts_of_worker(battle),
            hidden=battles.must_hide(battle.info),
            revision=max(orders.revision, battle.state.revision) + 1,
        )
        battle.announced &= not battle.orders.hidden
        if not battle.adopted:  # A revision of an earlier run says nothing of this run's orders.
            battle.unconfirmed = [(battle.orders.revision, its) for _, its in battle.unconfirmed]
        was_accepted, battle.worker, battle.start = battle.accepted, worker, None
        battle.accepted = battle.adopted = battle.in_reach = True
        battle.lost = False
        battles.send_orders(battle)
        if was_accepted:
            for side in battle.at_lobby - orders.absent:
                battles.ask_keyframe(battle.info.id, side)

    def _list_if_due(self, battle: TrackedBattle) -> None:
        battles, info = self._battles, battle.info
        if battle.listed or not (battle.state.on_air or battle.state.stream_over):
            return
        if battle.delay_s is not None and info.follows:
            battles.set_next(info.follows, info.id)
        if all(each.shown for id_ in info.waits_for if (each := battles.tracked.get(id_))):
            battle.listed = True
            if battle.on_air and not battle.announced:
                battle.announced = True
                self._observer.on_air(info)


def _facts_of_worker(battle: TrackedBattle) -> dict[str, Any]:
    """The orders that follow the state: what only moves one way, and a host's own delay.

    Whichever side has restarted may lack a longer delay, so then the longer one holds.
    """
    orders, state = battle.orders, battle.state
    delay_s = orders.delay_s
    if state.delay_s is not None and delay_s is not None:
        is_hosts = battle.info.opened_by == "host"
        if not battle.adopted or (is_hosts and state.revision == 0):
            delay_s = max(delay_s, state.delay_s)
        elif is_hosts:
            delay_s = state.delay_s
    newer = {
        side: Seat(number)
        for side, number in state.seats.items()
        if number > orders.seats.get(side, Seat()).number
    }
    stopped = orders.stopped or state.stopped
    return {"delay_s": delay_s, "stopped": stopped, "seats": orders.seats | newer}
