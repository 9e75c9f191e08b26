"""A room's state machine."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from random import Random
from typing import Literal

from rooms.disconnections import Absences
from rooms.idle_and_forfeits import ForfeitClocks
from rooms.progress import Outcome, Phase, Progress
from rooms.terms import SIDES, Clock, RoomTerms, RuleError, Side, Timings, rival, swapped
from rooms.vote import Vote

Presence = Literal["here", "away", "gone"]

BEFORE_BATTLE = ("muster", "countdown", "no_host")

_MOST_ABANDONED = 3


class Room:
    """Two sides, from waiting to Game Over.

    The caller has three duties: call `advance` when `due` has come, find a host while the phase
    is `no_host`, and call the battle off once `forfeits` has a verdict. Every result, a forfeit
    too, comes back through `end`. Between games the players may change sides: the caller reads
    `progress.swapped` to know who has which. A room from the queue may close by itself.
    """

    def __init__(
        self, terms: RoomTerms, timings: Timings, chance: Random, progress: Progress, now: float
    ) -> None:
        """Begin from `progress` with nobody connected, and the phase's clock at its full length."""
        self.terms = terms
        self.progress = progress
        self.presence: dict[Side, Presence] = {
            side: "here" if side == terms.bot else "gone" for side in SIDES
        }
        self.absences = Absences(timings.return_s)
        self.ready: set[Side] = set()
        self._ready_on_return: set[Side] = set()
        self.rematch: set[Side] = set()
        self.clock: Clock | None = None
        self.forfeits: ForfeitClocks | None = None
        self._timings = timings
        self._chance = chance
        self._enter("muster" if self.phase in ("countdown", "no_host") else self.phase, now)
        if self.playing:
            for side in terms.people:
                self.absences.dropped(side, now)
        if progress.battle:
            self._start_forfeit_clocks(now)

    @property
    def phase(self) -> Phase:
        return self.progress.phase

    @property
    def winner(self) -> Side | None:
        """Who has won the whole match."""
        score = self.progress.score
        return next((side for side in SIDES if 2 * score[side] > self._games_to_win_from), None)

    @property
    def decided(self) -> bool:
        """The match has a winner, or has ended level."""
        played = sum(self.progress.score.values())
        return self.winner is not None or played >= self._games_to_win_from

    @property
    def game_number(self) -> int:
        """Of the game that is being played, or comes next."""
        return sum(self.progress.score.values()) + self.progress.draws + 1

    @property
    def playing(self) -> bool:
        return self.phase not in ("waiting", "closed") and not self.decided

    @property
    def host_failing(self) -> bool:
        """The host abandoned so many games in a row that the next one waits to be asked for."""
        return self.progress.abandoned >= _MOST_ABANDONED

    @property
    def wants_live_place(self) -> bool:
        """The next battle is about to begin, is agreed to be live, and counts toward the cap."""
        is_agreed = self.progress.live.delay_s(self.terms) is not None
        return self.phase in BEFORE_BATTLE and is_agreed and not self.terms.in_cup

    @property
    def red_seat_kept(self) -> bool:
        """Whether a guest who came by the link still has a claim to their seat."""
        started = self.progress.battle or self.progress.last
        return bool(started) or self.presence["red"] != "gone" or self._expected("red")

    def keeps_seat(self, side: Side) -> bool:
        """Whether a player holds their seat or is awaited in it, in a match that is undecided."""
        if self.decided or self.absences.of(side) == "left":
            return False
        under_way = self.playing or self.progress.last is not None  # Also just after a restart.
        return under_way or self.presence[side] != "gone" or self._expected(side)

    @property
    def due(self) -> float | None:
        if self.forfeits:
            return self.forfeits.due
        dues = (self.clock.due if self.clock else None, self.absences.due)
        return min((due for due in dues if due is not None), default=None)

    def advance(self, now: float, unheard: Collection[Side] = ()) -> None:
        """Apply what is due. An `unheard` side, whose connection may be dead, forfeits nothing."""
        if self.forfeits:
            self.forfeits.advance(now, unheard)
            return
        for side in self.absences.overdue(now):
            self.leave(side, now)
        if self.clock and self.clock.due <= now:
            self._end_phase(now)

    def arrive(self, side: Side, now: float) -> None:
        self.presence[side] = "here"
        if not self._expected(side):
            self._ready_on_return.discard(side)
            if self.phase == "waiting":
                self._ready_on_return.clear()
        self.absences.returned(side)
        if self.forfeits:
            self.forfeits.returned(side, now)
        if self.phase == "waiting":
            self._gather(now)
        if self.phase == "muster":
            for back in [its for its in self._ready_on_return if self.presence[its] == "here"]:
                self.set_ready(back, True, now)
        self._rematch_if_agreed(now)

    def drop(self, side: Side, now: float, *, on_purpose: bool = False) -> None:
        """A connection was lost. A player who returns in time keeps their Ready or Rematch."""
        self.presence[side] = "gone"
        self.absences.dropped(side, now, on_purpose=on_purpose)
        if self.forfeits:
            self.forfeits.dropped(side, now)
        elif self.phase == "muster":
            self._ready_on_return |= self.ready & {side}
            self.ready.discard(side)
        elif self.phase == "no_host":
            self._seek_host(now)

    def leave(self, side: Side, now: float) -> None:
        self.drop(side, now)
        self.absences.left(side)
        self.rematch.discard(side)
        if self.forfeits:
            self.forfeits.call_off(rival(side), "left")
        elif self.phase in ("muster", "countdown"):
            self._enter("waiting", now)

    def replace_guest(self, now: float) -> None:
        """Someone else takes the red seat. The last guest's vote and consent go with them."""
        self.progress.vote = None
        self.progress.live.forget("red")
        self.absences.returned("red")
        self._enter("waiting", now)

    def veto(self, side: Side, places: Sequence[int], now: float, *, final: bool = True) -> None:
        vote = self._vote_in("veto")
        vote.veto(side, places, final=final)
        if vote.both_vetoed:
            self._end_phase(now)

    def pick(self, side: Side, place: int | None, now: float, *, final: bool = True) -> None:
        vote = self._vote_in("pick")
        vote.pick(side, place, final=final)
        if vote.both_picked:
            self._end_phase(now)

    def set_ready(self, side: Side, ready: bool, now: float) -> None:
        if ready and side in self.ready:
            return  # A client may repeat it before the snapshot arrives.
        if self.phase != "muster":
            raise self._out_of_turn("Ready is set in the muster")
        self._ready_on_return.discard(side)
        self.ready = self.ready | {side} if ready else self.ready - {side}
        if self.ready == set(SIDES):
            self._enter("countdown", now)

    def go_live(self, side: Side, on: bool | None, delay_s: float | None) -> None:
        if self.forfeits and on and not self.progress.live.agrees(side, self.terms):
            raise self._out_of_turn("The switch is turned on before a battle")
        self.progress.live.choose(side, self.terms, on, delay_s)

    def stop_live(self, side: Side) -> str:
        """Turn a switch off, and return the battle to stop: the latest that is being shown."""
        live, last = self.progress.live, self.progress.last
        battle = self.progress.battle or (last.battle if last else None)
        if live.tails and live.stream != "shown":
            battle = live.tails[-1]
        elif live.stream not in ("shown", "stopped") or battle is None:
            raise RuleError("not_live", "This game is not being shown.")
        live.choose(side, self.terms, False, None)
        self.withhold_stream("stopped")
        return battle

    def follow_tail(self, battle: str, watched: int, *, running: bool) -> None:
        """Take the state of a finished battle's stream, which new spectators can still join."""
        live, last = self.progress.live, self.progress.last
        if last and last.battle == battle and last.watched is not None:
            self.progress.last = replace(last, watched=max(last.watched, watched))
        if not running and battle in live.tails:
            live.tails.remove(battle)

    def battlefield(self) -> ForfeitClocks:
        """The battle's clocks. Refuses, outside a battle, what a player may do only in one."""
        if self.forfeits is None or self.phase != "battle":
            raise self._out_of_turn("That needs a battle under way")
        return self.forfeits

    def retreat(self, side: Side) -> None:
        self.battlefield().call_off(rival(side), "retreat")

    def ask_rematch(self, side: Side, now: float) -> None:
        if self.terms.in_cup:
            raise RuleError("no_rematch", "A cup's match has no rematch.")
        if self.phase != "game_over" or not self.decided:
            raise self._out_of_turn("A rematch follows a finished match")
        self.rematch.add(side)
        self._rematch_if_agreed(now)

    def expect_live_place(self, has_place: bool) -> None:
        """Before a battle: whether the server could show it, if it began now."""
        if self.phase in BEFORE_BATTLE:
            self.progress.live.stream = "full" if self.wants_live_place and not has_place else None

    def begin(
        self,
        battle: str,
        idle_s: float | None,
        *,
        shown: bool,
        now: float,
        swap_sides: bool = False,
    ) -> None:
        """A host was given the battle. `shown` is false if the server had no room to show it."""
        live = self.progress.live
        is_agreed = live.delay_s(self.terms) is not None
        live.stream = ("shown" if shown else "full") if is_agreed else None
        self.progress.battle, self.progress.idle_s = battle, idle_s
        self.progress.alternates = swap_sides
        self._enter("starting", now)
        self._start_forfeit_clocks(now)

    def cancel_start(self, battle: str, now: float) -> None:
        """No host took the battle after all. No game is counted, and the search starts again."""
        if battle != self.progress.battle:
            return
        self.progress.battle = self.forfeits = self.progress.live.stream = None
        if self.phase != "closed":
            self._seek_host(now)

    def withhold_stream(self, why: Literal["stopped", "full"]) -> None:
        """The server is not showing the latest battle, although both players agreed to it."""
        if self.progress.live.stream == "shown":
            self.progress.live.stream = why

    def set_score(self, blue: int, red: int, draws: int = 0) -> None:
        """Take a cup's score, which includes reported games. It is by the first game's sides."""
        score: dict[Side, int] = {"blue": blue, "red": red}
        self.progress.score = swapped(score) if self.progress.swapped else score
        self.progress.draws = draws

    def host_came(self, now: float, *, direct: bool = False) -> None:
        if self.forfeits and self.phase != "closed":
            self.forfeits.host_came(now, direct=direct)
            self._enter("battle", now)

    def end(self, outcome: Outcome, now: float, score: tuple[int, int, int] | None = None) -> None:
        """Count the battle under way, and no other. A cup's `score` is as for `set_score`."""
        if outcome.battle != self.progress.battle:
            if score:
                self.set_score(*score)
            return
        progress = self.progress
        progress.battle = self.forfeits = None
        if self.phase == "closed":
            return
        verdict = outcome.verdict
        if verdict.winner:
            progress.score[verdict.winner] += 1
        progress.draws += verdict.draw
        if score:
            self.set_score(*score)
        abandoned = not verdict.counts and verdict.reason not in ("idle", "left")
        progress.abandoned = progress.abandoned + 1 if abandoned else 0
        progress.last = outcome
        if progress.live.stream == "shown":
            progress.live.tails.append(outcome.battle)
        self._enter("game_over", now)

    def close(self, reason: str, now: float) -> None:
        """Stop whatever is under way, with its clocks, for good."""
        if self.forfeits:
            self.forfeits.call_off(None, reason)
        self._enter("closed", now)

    def _rematch_if_agreed(self, now: float) -> None:
        if self.rematch == set(SIDES) and self._both_here:
            self.progress.score = dict.fromkeys(SIDES, 0)
            self.progress.draws = 0
            self.progress.vote = None
            self._next_game(now)

    def _next_game(self, now: float) -> None:
        last = self.progress.last
        if self.progress.alternates and last and last.verdict.counts:
            self.progress.swap_sides()
            self.absences.swap_sides()
            self.presence = swapped(self.presence)
            self.terms = replace(self.terms, bot=self.terms.bot and rival(self.terms.bot))
        if self.host_failing:
            self._wait_to_be_asked(self.terms.people, now)
        else:
            self._gather(now)

    def _wait_to_be_asked(self, sides: Collection[Side], now: float) -> None:
        """Make these players `away`, so that the room goes on only once they send `here`."""
        for side in sides:
            if self.presence[side] == "here":
                self.presence[side] = "away"
        self._enter("waiting", now)

    def _seek_host(self, now: float) -> None:
        if self._both_here:
            self._enter("no_host", now)
        else:
            self._enter("waiting", now)
            self._ready_on_return = set(self.terms.people)

    def _gather(self, now: float) -> None:
        if not self._both_here:
            if self.phase != "waiting":
                self._enter("waiting", now)
            return
        if self.host_failing:
            self.progress.abandoned = 0
        if self.terms.pool_size == 1 or self.progress.vote:
            self._enter("muster", now)
        else:
            vote = self.progress.vote = Vote(self.terms.pool_size, self.terms.max_vetoes)
            if self.terms.bot:
                vote.veto(self.terms.bot, [])
                vote.pick(self.terms.bot, None)
            self._enter("veto", now)
            if vote.max_vetoes == 0:
                self._end_phase(now)

    def _end_phase(self, now: float) -> None:
        match self.phase, self.progress.vote:
            case "waiting", _:
                self._enter("closed", now)
            case "veto", Vote() as vote:
                vote.close_vetoes()
                self._enter("pick", now)
                if len(vote.left) == 1:
                    self._end_phase(now)
            case "pick", Vote() as vote:
                vote.decide(self._chance)
                self._enter("lot" if vote.lot else "map", now)
            case "lot", _:
                self._enter("map", now)
            case "map", _:
                self._gather(now)
            case "game_over", _:
                self._next_game(now)
            case "muster", _:
                # Otherwise two unattended pages would repeat the muster for ever.
                self._wait_to_be_asked(set(SIDES) - self.ready, now)
            case "countdown", _:
                self._seek_host(now)

    def _enter(self, phase: Phase, now: float) -> None:
        self.progress.phase = phase
        bots: set[Side] = {self.terms.bot} if self.terms.bot else set()
        self.rematch = set(bots)
        if phase not in ("countdown", "no_host", "starting", "battle"):
            self.ready = bots
        if phase != "muster":
            self._ready_on_return = set()
        if phase in ("waiting", "veto", "muster"):
            self.progress.live.stream = None
        timings = self._timings
        awaits_stranger = self.terms.from_queue and self.progress.last is None
        length_s = {
            "waiting": timings.arrival_s if awaits_stranger else None,
            "veto": timings.veto_s,
            "pick": timings.pick_s,
            "lot": timings.lot_s,
            "map": timings.map_shown_s,
            "muster": timings.muster_s,
            "countdown": timings.countdown_s,
            "game_over": None if self.decided else timings.game_over_s,
        }.get(phase)
        self.clock = None if length_s is None else Clock(now + length_s, length_s)

    def _start_forfeit_clocks(self, now: float) -> None:
        self.forfeits = ForfeitClocks(self.terms.people, self._timings, self.progress.idle_s)
        for side in self.terms.people:
            if self.presence[side] == "gone":
                self.forfeits.dropped(side, now)

    @property
    def _games_to_win_from(self) -> int:
        """The series' length, less the draws that count. More than half of it wins the match."""
        return self.terms.best_of - (self.progress.draws if self.terms.draws_count else 0)

    def _expected(self, side: Side) -> bool:
        return self.absences.of(side) == "dropped"

    @property
    def _both_here(self) -> bool:
        return all(presence == "here" for presence in self.presence.values())

    def _vote_in(self, phase: Phase) -> Vote:
        if self.phase != phase or self.progress.vote is None:
            raise self._out_of_turn(f"It is not the time to {phase}")
        return self.progress.vote

    def _out_of_turn(self, rule: str) -> RuleError:
        return RuleError("out_of_turn", f"{rule}; the room's phase is {self.phase}.")
