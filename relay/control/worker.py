"""A worker's side of the two records: it makes its battles agree with orders, and reports them."""

import asyncio
import itertools
import secrets
from collections.abc import Callable

from relay.battle.battle import DISK_TIMEOUT_S, SIDES, Battle
from relay.battle.listener import Found, Listener, Request
from relay.battle.registry import BattleRegistry
from relay.control import messages
from relay.control.records import Orders, State
from relay.ingest.hosts import Hosts
from tiltyard.messages import Side
from tiltyard_web.refusal import Refusal
from tiltyard_web.tasks import Tasks

_ANSWER_WITHIN_S = 8


class Worker(Listener):
    def __init__(
        self,
        battles: BattleRegistry,
        hosts: Hosts,
        send: Callable[[messages.ToLobby], None],
        tasks: Tasks,
    ) -> None:
        """`send` may lose messages, if `connected` is called before it delivers any more."""
        self._battles = battles
        self._hosts = hosts
        self._send = send
        self._tasks = tasks
        self._clock = battles.context.clock
        self._unreported: dict[str, Battle] = {}
        self._introduced: set[str] = set()
        """The battles whose terms were sent since the last connection."""
        self._is_busy = False
        """In one process the lobby answers within the call, so reports wait their turn."""
        self._numbers = itertools.count(secrets.randbits(48))
        self._unanswered: dict[int, tuple[messages.Question, asyncio.Future[messages.Answer]]] = {}
        battles.context.listener = self

    def connected(self) -> None:
        """Report everything. Streams wait for new orders, since some may have been lost."""
        self._introduced.clear()
        for battle in self._battles.active.values():
            battle.has_orders = False
            self.changed(battle)
        self.report()
        self._send(messages.AllReported())
        for game in self._hosts.games():
            self.hosts_changed(game)
        for question, _ in self._unanswered.values():
            self._send(question)

    def receive(self, message: messages.ToWorker) -> None:
        match message:
            case Orders():
                was_busy, self._is_busy = self._is_busy, True
                try:
                    self._take(message)
                finally:
                    self._is_busy = was_busy
            case messages.PassCommand(battle=id_, side=side):
                try:
                    self._battles.being_played(id_).send_command(side, message.data)
                except Refusal as refusal:
                    self.rejected(id_, side, refusal.code, refusal.message)
            case messages.SendKeyframe(battle=id_, side=side):
                battle = self._battles.active.get(id_)
                self._send(messages.Keyframe(id_, side, battle.keyframe(side) if battle else []))
            case messages.Answer() if asked := self._unanswered.pop(message.number, None):
                asked[1].set_result(message)

    # Orders

    def _take(self, orders: Orders) -> None:
        battle = self._battles.active.get(orders.battle) or self._begin(orders)
        if battle is None:
            self._send(messages.Missing(orders.battle))
            return
        before = _logged_facts(battle)
        self.obey(battle, orders)
        battle.revision = orders.revision
        if battle.storing is None and _logged_facts(battle) != before:
            battle.storing = self._tasks.start(self._store(battle))
        elif battle.storing is None:
            battle.stored_revision = orders.revision
        self.changed(battle)

    def _begin(self, orders: Orders) -> Battle | None:
        if (info := orders.info) is None:
            return None
        if orders.start is None:
            return self._battles.create(info, hidden=orders.hidden)
        host, battle = self._hosts.freest(info.game, orders.start), None
        if host and self._battles.has_room:
            info = info.model_copy(update={"manifest": host.manifest})
            host.start(battle := self._battles.create(info, hidden=orders.hidden), orders.start)
        self.hosts_changed(info.game)
        return battle

    def obey(self, battle: Battle, orders: Orders) -> None:
        """What holds the stream back is applied first, and what lets it go on last."""
        if orders.stopped:
            battle.stop_live()
        if (stream := battle.public.stream) and orders.delay_s is not None:
            # A host owns its battle's delay, but a log that was restored may lack a longer one.
            is_longer = battle.awaits_lobby and orders.delay_s > stream.gate.delay_s
            if is_longer or (battle.is_rooms and orders.delay_s != stream.gate.delay_s):
                battle.public.change_delay(orders.delay_s)
        battle.rename(orders.names)
        battle.public.broadcast.update(next=orders.next)
        for side in SIDES:
            if seat := orders.seats.get(side):
                battle.seats[side] = max(seat.number, battle.seats.get(side, 0))
            if (side in orders.absent) != (side in battle.absent):
                battle.tell_presence(side, side not in orders.absent)
        if orders.recorded:
            battle.take_recorded(orders.recorded)
        elif orders.verdict:
            battle.call_off(orders.verdict)
        if orders.closed:
            battle.closed.set()
        battle.go_on(hidden=orders.hidden)

    async def _store(self, battle: Battle) -> None:
        while battle.stored_revision != (revision := battle.revision):
            if await battle.log.stored(DISK_TIMEOUT_S):
                battle.stored_revision = revision
                self.changed(battle)
            else:
                await asyncio.sleep(1)
        battle.storing = None

    # Reports

    def changed(self, battle: Battle) -> None:
        if not self._unreported:
            asyncio.get_running_loop().call_soon(self.report)
        self._unreported[battle.info.id] = battle

    def report(self) -> None:
        if self._is_busy:
            return
        self._is_busy = True
        try:
            while self._unreported:
                battle = self._unreported.pop(id_ := next(iter(self._unreported)))
                if id_ in self._battles.active:
                    self._send(self._state_of(battle))
        finally:
            self._is_busy = False

    def _state_of(self, battle: Battle) -> State:
        id_, status = battle.info.id, battle.public.broadcast.status
        is_known = id_ in self._introduced
        self._introduced.add(id_)
        result = battle.result if battle.result_is_logged else None
        return State(
            battle=id_,
            revision=battle.stored_revision,
            info=None if is_known else battle.info,
            host_present=battle.host_accepted,
            paused=battle.paused,
            awaiting=battle.awaiting,
            join=battle.join,
            linked=frozenset(battle.linked),
            seats=dict(battle.seats),
            watching=status.watching,
            watched=max(battle.public.seats.watched, result.watched if result else 0),
            delay_s=status.delay_s,
            stopped=status.stopped,
            on_air=battle.on_air,
            host_away=status.host_away,
            verdict=result.verdict if result else None,
            ended_ago_s=self._clock.monotonic() - battle.ended_at if result else 0,
            stream_over=result is not None and battle.revealed.is_set(),
            has_log=not battle.log.lost,
        )

    def released(self, battle: str) -> None:
        self._introduced.discard(battle)
        self._send(messages.Missing(battle))

    def hosts_changed(self, game: str) -> None:
        self._send(messages.HostsChanged(game, self._hosts.offers(game)))

    def frame(self, battle: str, side: Side, message: bytes) -> None:
        self._send(messages.Frame(battle, side, message))

    def activity(self, battle: str, side: Side) -> None:
        self._send(messages.Activity(battle, side))

    def rejected(self, battle: str, side: Side, code: str, message: str) -> None:
        self._send(messages.Rejected(battle, side, code, message))

    # Questions

    async def ask(self, request: Request) -> Found:
        number = next(self._numbers)
        question = messages.Question(number, request)
        answered: asyncio.Future[messages.Answer] = asyncio.get_running_loop().create_future()
        self._unanswered[number] = question, answered
        try:
            self.report()
            self._send(question)
            await asyncio.wait([answered], timeout=_ANSWER_WITHIN_S)
        finally:
            self._unanswered.pop(number, None)
        if not answered.done():
            raise Refusal("not_stored", "The lobby is out of reach: send that again.")
        if refusal := answered.result().refusal:
            raise Refusal(*refusal)
        return answered.result().found or Found()


def _logged_facts(battle: Battle) -> object:
    status = battle.public.broadcast.status
    return status.stopped, status.delay_s, battle.result
