"""What rooms and cups ask of battles. Orders leave at once, before anything is written."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from lobby.battles import secrecy, table
from lobby.battles.tracked_battle import Confirmation, TrackedBattle, complete
from lobby.battles.workers import LOCAL_WORKER, Workers
from lobby.store import Store, Transaction
from relay.battle.terms import BattleInfo, BattleTerms, ShownName
from relay.cluster.worker.link_messages import LEASE_LAPSED_S
from relay.control import messages, tickets
from relay.control.records import Orders, Seat, State
from relay.settings import RelaySettings
from tiltyard.messages import Side, Start
from tiltyard.play_messages import DirectLink
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from verdicts import Verdict

_CONFIRM_WITHIN_S = LEASE_LAPSED_S + 1


class Battles:
    def __init__(
        self, settings: RelaySettings, clock: Clock, store: Store, workers: Workers
    ) -> None:
        self.tracked: dict[str, TrackedBattle] = {}
        """The battles whose streams have not ended. Only this package writes it."""
        self.held: dict[str, TrackedBattle] = {}
        """Those, and any other that a worker still has."""
        self.unstored: dict[str, TrackedBattle] = {}
        """The battles whose rows may be out of date."""
        self.unstored_orders: dict[str, Orders] = {}
        """The same for battles that are not held: what to add to each one's row, if anything."""
        self.unconfirmed: list[Confirmation] = []
        """Each waits for `unstored_orders`, and for `old_leases_end_at`."""
        self.old_leases_end_at = 0.0
        """Until then, a worker may serve a replay by leave of the lobby's last run."""
        self.needs_storing = asyncio.Event()
        self.name_of: Callable[[str, str], ShownName] = lambda _id, given: ShownName(given)
        """A player's present name, from their id and the name that a battle began with."""
        self.tell_replay: Callable[[Orders], None] = lambda _orders: None
        """Applies orders to a battle's finished log, which is here or will come."""
        self.is_marked_stopped: Callable[[str], bool] = lambda _battle: False
        """By `tell_replay`. After a crash or a restore, a stopped battle may have no row."""
        self.flush_marks: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        self._settings = settings
        self._clock = clock
        self._store = store
        self._workers = workers

    async def load(self) -> None:
        """Take up the battles of the lobby's last run."""
        if self._settings.redis and await self._store.one("SELECT 1 FROM battles LIMIT 1"):
            self.old_leases_end_at = self._clock.monotonic() + LEASE_LAPSED_S
        for battle in await table.load_open(self._store):
            self.held[battle.info.id] = self.tracked[battle.info.id] = battle
            if battle.orders.recorded:  # No clock here can prove that it ended earlier.
                battle.ended_at = self._clock.monotonic()

    # Queries

    def status(self, battle: str) -> TrackedBattle | None:
        """None once its stream has ended, or if it is unknown."""
        return self.tracked.get(battle)

    def heard_until(self, battle: str, moment: float) -> bool:
        """Whether all that a battle's players did up to this monotonic moment is known. Or ask."""
        tracked = self.tracked.get(battle)
        if tracked is None or tracked.worker == LOCAL_WORKER:
            return True
        if tracked.in_reach and tracked.pinged_at < moment:
            tracked.pinged_at = self._clock.monotonic()
            self._workers.send(tracked.worker, messages.Ping(battle, tracked.pinged_at))
        return tracked.in_reach and tracked.heard_until >= moment

    def unshown_games(self, players: Collection[str]) -> list[str]:
        """The battles that any of these players has finished, and that no stream has shown."""
        return [
            id_
            for id_, battle in self.tracked.items()
            if not (battle.playing or battle.shown) and any(map(battle.info.has_player, players))
        ]

    def capped_streams(self) -> list[BattleInfo]:
        """The battles that hold a live place. One that has ended keeps it until its stream ends."""
        battles = self.tracked.values()
        return [each.info for each in battles if each.info.capped and each.delay_s is not None]

    def has_live_place(self, game: str, room: str | None = None) -> bool:
        """Whether a battle outside cups can be live. A room's games share one place.

        One place is kept for each other game that has a host and none.
        """
        places = {info.tag.get("room") or info.id: info.game for info in self.capped_streams()}
        shown = set(places.values())
        kept = len(self._workers.games() - shown) if game in shown else 0
        return room in places or len(places) + kept < self._settings.max_live

    def direct_link(self, battle: str, side: Side) -> DirectLink | None:
        """None if the battle is in the lobby's own process. It changes only with the seat."""
        tracked = self.tracked.get(battle)
        if tracked is None or (url := self._workers[tracked.worker].socket_url) is None:
            return None
        ticket = tickets.Ticket(battle, side, tracked.orders.seats.get(side, Seat()).number)
        signed = tickets.sign(ticket, self._settings.host_key)
        return DirectLink(url=f"{url}/ws/direct", ticket=signed)

    def names(self, info: BattleInfo) -> dict[Side, ShownName]:
        blue, red = info.players.blue, info.players.red
        return {"blue": self.name_of(blue.id, blue.name), "red": self.name_of(red.id, red.name)}

    async def orders_of(self, battle: str) -> Orders:
        """The orders of any battle, whether it is held, has only a row, or is unknown."""
        before = self.unstored_orders.get(battle)  # It may be stored just after the row is read.
        orders = await table.orders_of(self._store, battle)
        if held := self.held.get(battle):
            return held.orders
        if self.is_marked_stopped(battle):
            orders = replace(orders, stopped=True)
        if added := self.unstored_orders.get(battle, before):
            stopped = orders.stopped or added.stopped
            return replace(orders, stopped=stopped, next=added.next or orders.next)
        return orders

    # Orders

    def start(
        self, terms: BattleTerms, start: Start, on_declined: Callable[[], None]
    ) -> TrackedBattle | None:
        """Give a room's battle to the freest host that can take it. None if there is none.

        A worker in another process may still find that it has none, and then `on_declined` follows.
        """
        if (reserved := self._workers.reserve_host(terms.game, start)) is None:
            return None
        worker, manifest = reserved
        info = BattleInfo(
            **dict(terms),
            id=start.battle,
            manifest=manifest,
            began_at=self._clock.now(),
            opened_by="room",
        )
        battle = self.begin(info, worker, start)
        battle.on_declined = on_declined
        return self.tracked.get(info.id)

    def begin(self, info: BattleInfo, worker: str, start: Start | None = None) -> TrackedBattle:
        """Order a worker to begin a battle. One game's key cannot hide another game's battles."""
        earlier = (self.tracked.get(id_) for id_ in info.behind)
        behind = tuple(
            each.info.id
            for each in earlier
            if each and (each.info.game == info.game or each.info.opened_by == "room")
        )
        info = info.model_copy(update={"behind": behind})
        orders = Orders(info.id, delay_s=info.delay_s, hidden=self.must_hide(info))
        battle = TrackedBattle(info, worker, orders, State(info.id), accepted=False, start=start)
        battle.adopted = True
        self.held[info.id] = self.tracked[info.id] = battle
        if start:  # After a crash, a room that lacked its battle would play that game again.
            table.save_ahead(self._store, battle)
        self.send_orders(battle)
        return battle

    def must_hide(self, info: BattleInfo) -> bool:
        """Whether a stream that this battle waits for has yet to end."""
        earlier = (self.tracked.get(id_) for id_ in info.waits_for)
        return any(each and not (each.shown or each.state.stream_over) for each in earlier)

    def order(self, battle: TrackedBattle, **changes: Any) -> None:
        """Change a battle's orders, send them, and have them stored."""
        if (orders := replace(battle.orders, **changes)) != battle.orders:
            battle.orders = replace(orders, revision=orders.revision + 1)
            self.store_soon(battle)
            self.send_orders(battle)

    def send_orders(self, battle: TrackedBattle) -> None:
        """A worker that has not reported the battle since a gap gets them when it does."""
        orders = replace(battle.orders, names=self.names(battle.info))
        if battle.in_reach:
            self._workers.send(battle.worker, orders)
        elif not battle.accepted and not battle.lost:
            self._workers.send(battle.worker, replace(orders, info=battle.info, start=battle.start))
        if orders.closed or orders.stopped:
            self.tell_replay(orders)

    def store_soon(self, battle: TrackedBattle) -> None:
        self.unstored[battle.info.id] = battle
        self.needs_storing.set()

    def set_seat(self, battle: str, side: Side, sign_in: str | None) -> None:
        """Note which sign-in holds a seat. A change closes its direct link and voids its ticket."""
        tracked = self.tracked.get(battle)
        if tracked and not (sign_in and tracked.orders.seats.get(side, Seat()).sign_in == sign_in):
            self.revoke_link(battle, side, sign_in)

    def revoke_link(self, battle: str, side: Side, sign_in: str | None = None) -> None:
        if (tracked := self.tracked.get(battle)) and tracked.worker != LOCAL_WORKER:
            seats = tracked.orders.seats
            # From the clock, so that a restored database cannot give a number out again.
            number = max(seats.get(side, Seat()).number + 1, int(self._clock.now() * 1000))
            self.order(tracked, seats=seats | {side: Seat(number, sign_in)})

    def set_presence(self, battle: str, side: Side, present: bool) -> None:
        if tracked := self.tracked.get(battle):
            absent = tracked.orders.absent
            self.order(tracked, absent=absent - {side} if present else absent | {side})

    def call_off(self, battle: str, verdict: Verdict[Side]) -> None:
        """End a battle by forfeit or award, unless it has ended. `BattleObserver.ended` follows."""
        tracked = self.tracked.get(battle)
        if tracked and tracked.playing and tracked.orders.verdict is None:
            self.order(tracked, verdict=verdict)

    def set_delay(self, battle: str, delay_s: float) -> Confirmation:
        """Raises Refusal: `battle_over`."""
        tracked = self._playing(battle)
        if tracked.delay_s is not None:
            self.order(tracked, delay_s=delay_s)
        return self._confirmation(battle)

    def set_next(self, battle: str, next_battle: str) -> None:
        """Lead a battle's spectators on to the next of its series, even if its stream has ended."""
        self._order_by_id(battle, next=next_battle)

    def stop(self, battle: str) -> Confirmation:
        """Stop a stream for good, and close its replay to all but its players."""
        self._order_by_id(battle, stopped=True)
        return self._confirmation(battle)

    async def stop_with(
        self, tx: Transaction, battles: Iterable[str], *, show_results: bool = False
    ) -> list[Confirmation]:
        """Stop streams now, and store that with `tx`, so that no crash can lose the stop."""
        battles = list(battles)
        confirmations = [self.stop(battle) for battle in battles]
        for battle in battles:
            if tracked := self.tracked.get(battle):
                await table.save(tx, tracked)
            await table.set_stopped(tx, battle)
            if show_results:
                await secrecy.show_now(tx, battle, self._clock.now())
            tx.after_commit(partial(self._add_to_row, battle))
        return confirmations

    async def add_unstreamed(self, tx: Transaction, id_: str, behind: list[str]) -> None:
        """For a row of `results` that no battle here gave. It is public once it spoils nothing."""
        await secrecy.add_unstreamed(tx, id_, behind)
        tx.after_commit(partial(self._add_to_row, id_))

    # Players' messages

    def pass_command(self, battle: str, side: Side, data: Any) -> None:
        """Send a player's input to the host. Raises Refusal: `battle_over`, `host_away`."""
        tracked = self._playing(battle)
        if not tracked.host_present:
            raise Refusal("host_away", "The game's host is away; the battle waits for it.")
        self._workers.send(tracked.worker, messages.PassCommand(battle, side, data))

    def ask_keyframe(self, battle: str, side: Side) -> None:
        """`BattleObserver.keyframe` follows, in one process before this returns."""
        if tracked := self.tracked.get(battle):
            tracked.at_lobby.add(side)
            self._workers.send(tracked.worker, messages.SendKeyframe(battle, side))

    def _order_by_id(self, battle: str, **changes: Any) -> None:
        if held := self.held.get(battle):
            self.order(held, **changes)
        else:
            self._add_to_row(battle, **changes)
            self.tell_replay(self.unstored_orders[battle])

    def _add_to_row(self, battle: str, **changes: Any) -> None:
        """Even with no change, the recorder then tells cups of it, and publishes what is due."""
        earlier = self.unstored_orders.get(battle, Orders(battle))
        self.unstored_orders[battle] = replace(earlier, **changes)
        self.needs_storing.set()

    def _confirmation(self, battle: str) -> Confirmation:
        loop = asyncio.get_running_loop()
        confirmation: Confirmation = loop.create_future()
        late = Refusal("not_stored", "That holds, but is not stored yet. The server keeps trying.")
        loop.call_later(_CONFIRM_WITHIN_S, complete, confirmation, late)
        if held := self.held.get(battle):
            held.unconfirmed.append((held.orders.revision, confirmation))
            held.confirm()
        else:
            self.unconfirmed.append(confirmation)
        return confirmation

    def _playing(self, battle: str) -> TrackedBattle:
        tracked = self.tracked.get(battle)
        if tracked is None or not tracked.playing:
            raise Refusal("battle_over", "This battle has ended.")
        return tracked
