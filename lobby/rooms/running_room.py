"""A room in memory: its state machine joined to two sockets, its battle and the store."""

import asyncio
import logging
import sqlite3
from typing import Any

from lobby.battles.tracked_battle import Confirmation, TrackedBattle
from lobby.match_types import Attendance, MatchScore, MatchTerms
from lobby.rooms.battle_start import has_live_place, start_battle
from lobby.rooms.battle_tag import BattleTag
from lobby.rooms.dependencies import RoomDependencies
from lobby.rooms.player_socket import PlayerSocket
from lobby.rooms.room_state import RoomState, room_terms
from lobby.rooms.snapshot import snapshot
from lobby.rooms.storage import pack
from relay.battle.terms import BattleInfo
from rooms.progress import Outcome, Progress
from rooms.room import BEFORE_BATTLE
from rooms.terms import SIDES, Side
from tiltyard_web.refusal import Refusal
from tiltyard_web.tasks import Tasks, wait_at_most

# A write that takes longer goes on by itself, so that a locked or slow disk stops no match.
_WAIT_FOR_WRITES_S = 1
_RETRY_S = 1
_AWAIT_ANSWER_S = 0.25
_CHECK_LIVE_PLACE_S = 1

log = logging.getLogger(__name__)


def match_settled(reason: str) -> Refusal:
    message = f"This match is no longer played here ({reason}). The cup’s page has the rest."
    return Refusal("match_settled", message, reason=reason)


class RunningRoom(RoomState):
    """Anyone may change `room` between two awaits, and then calls `wake`.

    One task, `run`, does all that follows from a change, in order: it sends commands to the
    battle, stores the room, and then tells the players. So what they are shown survives a crash.
    """

    def __init__(
        self, deps: RoomDependencies, room_id: str, terms: MatchTerms, past: Progress
    ) -> None:
        super().__init__(room_id, terms, past, deps.settings, deps.clock.now())
        self._deps = deps
        self._now = deps.clock.now
        self.visitors = 0
        """How many callers hold this object. The room stays in memory while any does."""
        self.closing: Refusal | None = None
        self._sockets: dict[str, PlayerSocket] = {}  # By player, because sides can change.
        self._writes: list[asyncio.Future[Any]] = []
        self._stored = pack(terms, self.room)
        self._reported = self.attendance
        self._reporting: asyncio.Task[None] | None = None
        self._rated_is_stale = True
        self._woken = asyncio.Event()

    @property
    def attendance(self) -> Attendance:
        return Attendance(frozenset(self._sockets), self.room.playing)

    @property
    def battle(self) -> TrackedBattle | None:
        battle = self.room.progress.battle
        return self._deps.battles.status(battle) if battle else None

    def side_of(self, player_id: str) -> Side | None:
        return next((side for side, who in self.seats.items() if who.id == player_id), None)

    def socket_of(self, player_id: str) -> PlayerSocket | None:
        return self._sockets.get(player_id)

    def socket_on(self, side: Side) -> PlayerSocket | None:
        is_first = (side == "blue") != self.room.progress.swapped
        who = self.terms.blue if is_first else self.terms.red
        return self._sockets.get(who.id) if who else None

    def set_terms(self, terms: MatchTerms) -> None:
        self.terms = terms
        self.room.terms = room_terms(terms, self.room.progress, self._deps.settings)
        self.wake()

    def connect(self, side: Side, socket: PlayerSocket) -> None:
        self._sockets[self.seats[side].id] = socket
        self._rated_is_stale = True
        self._arrive(side)

    def disconnect(self, side: Side, *, leaving: bool) -> None:
        gone = self._sockets.pop(self.seats[side].id, None)
        if leaving:
            self.room.leave(side, self._now())
        elif not self._is_linked(side):
            self.room.drop(side, self._now(), on_purpose=bool(gone and gone.socket.left_cleanly))
        self.tell_host(side)
        self.wake()

    def revoke_link(self, side: Side) -> None:
        if battle := self.room.progress.battle:
            self._deps.battles.revoke_link(battle, side)

    def tell_host(self, side: Side) -> None:
        if battle := self.room.progress.battle:
            self._deps.battles.set_presence(battle, side, self.room.presence[side] != "gone")

    def note_input(self, side: Side) -> None:
        # Most input only puts a warning off, and a timer that fires too soon is simply set again.
        if self.room.forfeits and self.room.forfeits.note_input(side, self._now()):
            self.wake()

    def follow_host(self, battle: TrackedBattle) -> None:
        if battle.host_present:
            self.room.host_came(self._now(), direct=bool(battle.state.join))
            self.follow_battle(battle)
            if not self.closing:
                self._tell_players()  # Their clocks run from now, however long the disk takes.
        elif self.room.forfeits:
            self.room.forfeits.host_dropped()
            self.wake()

    def follow_battle(self, battle: TrackedBattle) -> None:
        if forfeits := self.room.forfeits:
            awaited = [side for bit, side in enumerate(SIDES) if battle.state.awaiting >> bit & 1]
            forfeits.await_only(awaited, self._now())
            forfeits.pause(battle.state.paused, self._now())
        if battle.delay_s is None:
            self.room.withhold_stream("stopped" if battle.accepted else "full")
        self._follow_links()
        self.wake()

    def follow_tail(self, battle: TrackedBattle) -> None:
        self.room.follow_tail(battle.info.id, battle.state.watched, running=True)
        self.wake()

    def take_up(self, battle: BattleInfo) -> None:
        """Make a finished battle this room's, if it is the game that a crash left it awaiting."""
        progress, players = self.room.progress, (battle.players.blue.id, battle.players.red.id)
        is_next = battle.follows == (progress.last.battle if progress.last else None)
        is_theirs = players == tuple(who.id for who in self.seats.values())
        if self.room.phase in BEFORE_BATTLE and is_next and is_theirs:
            progress.battle, progress.alternates = battle.id, battle.manifest.swap_sides is True

    def end_battle(self, outcome: Outcome, score: MatchScore | None) -> None:
        """A cup's `score` stands: it may have a report, or a battle begun just before a crash."""
        self.room.end(outcome, self._now(), (*score.wins, score.draws) if score else None)
        is_finished = self.room.decided and self.room.phase == "game_over" and not self.room.clock
        if score and score.is_over and not is_finished:
            self.close(match_settled("settled"))
        self._rated_is_stale = True
        self._follow_links()
        self.wake()

    def stop_live(self, side: Side) -> list[Confirmation]:
        """Stop the battle being shown; between battles, every stream that still runs."""
        progress, latest = self.room.progress, self.room.stop_live(side)
        earlier = [] if latest == progress.battle else progress.live.tails
        self.wake()
        return [self._deps.battles.stop(battle) for battle in {*earlier, latest}]

    def seek_host(self) -> bool:
        """Begin the battle if a host is free, and tell whether one was."""
        data = {side: player.data for side in SIDES if (player := self.socket_on(side))}
        battle = start_battle(self._deps, self, data, self._start_declined)
        if battle is None:
            return False
        manifest = battle.info.manifest
        stated = "idle_s" in manifest.model_fields_set
        self.room.begin(
            battle.info.id,
            manifest.idle_s if stated else self._deps.settings.idle_s,
            shown=battle.delay_s is not None,
            now=self._now(),
            swap_sides=manifest.swap_sides is True,
        )
        self._tell_players()  # At once, or the first frame's events would find nobody listening.
        self.wake()
        return True

    def close(self, why: Refusal) -> None:
        self.closing = self.closing or why
        self.room.close(why.code, self._now())
        self.wake()

    def fail(self) -> None:
        """End this room, and no other, because of the exception being handled."""
        log.exception("A room failed and was closed")
        self.close(Refusal("room_failed", "This room failed. Its game counts for no one."))

    def await_before_telling(self, write: asyncio.Future[Any]) -> None:
        """Have `write` finish before the players see the change that it belongs to."""
        self._writes.append(write)

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        """Return when the room is closed, or is empty with nothing left to follow."""
        async with Tasks() as tasks:
            try:
                while await self._catch_up():
                    if self._reporting is None and self._attendance_changed:
                        self._reporting = tasks.start(self._report_attendance())
                    if self._is_unused:
                        return
                    await self._wait_for_change()
            except Exception:
                self.fail()
            await self._shut()

    def _arrive(self, side: Side) -> None:
        returning = self.room.presence[side] == "gone"
        self.room.arrive(side, self._now())
        if returning:
            self.tell_host(side)
        self.wake()

    def _is_linked(self, side: Side) -> bool:
        return (battle := self.battle) is not None and side in battle.linked

    def _follow_links(self) -> None:
        """A player with a direct link to the worker is present, even with no socket here."""
        for side in self.room.terms.people:
            if self.socket_on(side) or self.room.absences.of(side) == "left":
                continue
            is_gone = self.room.presence[side] == "gone"
            if is_gone and self._is_linked(side):
                self._arrive(side)
            elif not is_gone and not self._is_linked(side):
                self.disconnect(side, leaving=False)

    def _start_declined(self, battle: str) -> None:
        self.room.cancel_start(battle, self._now())
        self.wake()

    async def _catch_up(self) -> bool:
        """Act on every change, those made meanwhile too. False means closed."""
        give_up_at = self._now() + _WAIT_FOR_WRITES_S
        while not self.closing:
            while self._rated_is_stale and self.terms.kind == "quick":
                await self._look_up_rated()
            if self.closing:
                break
            self._woken.clear()
            self.room.advance(self._now(), self._unheard())
            if self.room.phase == "closed":
                self.close(Refusal("rival_absent", "Your rival did not come. Queue again."))
                break
            self._follow_casters()
            wants_place = self.room.wants_live_place
            self.room.expect_live_place(wants_place and has_live_place(self._deps, self))
            self._command_battle()
            self._drop_ended_tails()
            if (packed := pack(self.terms, self.room)) != self._stored:
                self._stored = packed
                self._writes.append(self._deps.storage.save(self.id, packed))
            writes, self._writes = self._writes, []
            if not writes or (left_s := give_up_at - self._now()) <= 0:
                self._tell_players()
                return True
            await asyncio.wait(writes, timeout=left_s)
        return False

    def _follow_casters(self) -> None:
        """A game's casters are those whom its muster named."""
        casters = self.terms.casters
        if self.room.phase in ("countdown", "no_host"):
            casters = tuple(caster for caster in self.casters if caster in casters)
        if self.room.progress.battle is None:
            self.casters = casters

    async def _look_up_rated(self) -> None:
        """Whether the next game is rated, as of the last result or the latest player's arrival."""
        self._rated_is_stale = False
        rated = await self._deps.results.is_next_rated(self.terms)
        battle = self.battle
        self.rated = BattleTag.of(battle.info).rated if battle else rated

    def _unheard(self) -> list[Side]:
        """The players who may have acted before their time ran out, without word of it coming."""
        unheard = []
        for side in SIDES:
            clock = self.room.forfeits.idle_clock(side) if self.room.forfeits else None
            if clock and clock.due <= self._now() and (player := self.socket_on(side)):
                ran_out_at = clock.due + self._deps.clock.stalled_s
                if not player.socket.answered_since(ran_out_at):
                    unheard.append(side)
        return [*SIDES] if self._worker_is_unheard() else unheard

    def _worker_is_unheard(self) -> bool:
        """A worker may have seen input, a link or a pause. If that is lost, the clocks restart."""
        battle, forfeits = self.room.progress.battle, self.room.forfeits
        due = forfeits.forfeit_due if forfeits else None
        if battle is None or due is None or due > self._now():
            return False
        return not self._deps.battles.heard_until(battle, due + self._deps.clock.stalled_s)

    def _command_battle(self) -> None:
        battle, forfeits = self.room.progress.battle, self.room.forfeits
        if battle and forfeits and forfeits.verdict:
            self._deps.battles.call_off(battle, forfeits.verdict)
        elif self.room.phase == "no_host":
            self.seek_host()

    def _drop_ended_tails(self) -> None:
        for battle in list(self.room.progress.live.tails):
            tracked = self._deps.battles.status(battle)
            running = tracked is not None and tracked.delay_s is not None
            self.room.follow_tail(battle, tracked.state.watched if tracked else 0, running=running)

    def _tell_players(self) -> None:
        battles, battle, now = self._deps.battles, self.battle, self._now()
        for side in SIDES:
            if (player := self.socket_on(side)) is None:
                continue
            wants_link = battle is not None and player.wants_link
            link = battles.direct_link(battle.info.id, side) if battle and wants_link else None
            facts = self._deps.names, self, battle, link, side
            if player.is_new(snapshot(*facts, now=0), self._deps.clock.stalled_s):
                player.socket.send(snapshot(*facts, now=now))
            if battle and player.needs_keyframe(battle.info.id):
                battles.ask_keyframe(battle.info.id, side)

    @property
    def _attendance_changed(self) -> bool:
        return self.terms.cup is not None and self.attendance != self._reported

    async def _report_attendance(self) -> None:
        """Tell the cup who is here. It runs beside `run`, because it waits for the disk."""
        try:
            while (cup := self.terms.cup) and self._attendance_changed:
                attendance = self.attendance
                try:
                    await self._deps.cups.attended(cup.cup, cup.match, attendance)
                    self._reported = attendance
                except sqlite3.OperationalError as error:
                    log.warning("A cup could not be told who is in its room: %s", error)
                    if self.closing:
                        return
                    await asyncio.sleep(_RETRY_S)
        except Exception:
            self.fail()
        finally:
            self._reporting = None
            self.wake()

    async def _wait_for_change(self) -> None:
        wait_s = None
        if (due := self.room.due) is not None:
            # Timers count whole milliseconds, so a shorter wait would spin. A clock that has run
            # out may be waiting for a player's connection, or a worker, to answer.
            left_s = due - self._now()
            wait_s = _AWAIT_ANSWER_S if left_s <= 0 and self.room.forfeits else left_s + 0.001
        if self.room.wants_live_place:
            wait_s = min(wait_s or _CHECK_LIVE_PLACE_S, _CHECK_LIVE_PLACE_S)
        await wait_at_most(self._woken, wait_s)

    async def _shut(self) -> None:
        assert self.closing
        players, self._sockets = self._sockets, {}
        for player_id, player in players.items():
            side = self.side_of(player_id)
            is_away = side is not None and self.room.presence[side] == "away"
            # An unattended page must not queue again.
            if is_away and self.closing.code == "rival_absent":
                player.socket.refuse(Refusal("match_missed", "You did not say ready in time."))
            else:
                player.socket.refuse(self.closing)
        self._command_battle()
        self._deps.storage.remove(self.id)
        if self._reporting:
            await self._reporting
        await self._report_attendance()

    @property
    def _is_unused(self) -> bool:
        room = self.room
        is_busy = room.playing or room.progress.live.tails or room.absences.due is not None
        return not (self.visitors or self._woken.is_set() or self._reporting or is_busy)
