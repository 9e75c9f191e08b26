"""The rooms that are in memory, and the task of each."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from lobby.battles.tracked_battle import TrackedBattle
from lobby.match_types import MatchScore
from lobby.rooms.dependencies import RoomDependencies
from lobby.rooms.running_room import RunningRoom
from rooms.progress import Outcome
from tiltyard_web.refusal import Refusal
from tiltyard_web.tasks import Tasks
from verdicts import Verdict

log = logging.getLogger(__name__)


class RoomRegistry:
    """A room is loaded when someone comes, and unloaded when nothing needs it."""

    def __init__(self, deps: RoomDependencies) -> None:
        self.resumed = False
        """True once the rooms of the last run are in memory again."""
        self._deps = deps
        self._rooms: dict[str, RunningRoom] = {}
        self._of_matches: dict[tuple[str, str], RunningRoom] = {}
        self._of_battles: dict[str, RunningRoom] = {}
        self._of_players: dict[str, RunningRoom] = {}
        self._tasks = Tasks()
        self._loading = asyncio.Lock()

    def __iter__(self) -> Iterator[RunningRoom]:
        return iter(list(self._rooms.values()))

    def get(self, room_id: str | None) -> RunningRoom | None:
        return self._rooms.get(room_id or "")

    def of_match(self, cup: str, match: str) -> RunningRoom | None:
        return self._of_matches.get((cup, match))

    def of_player(self, player_id: str) -> RunningRoom | None:
        """The room that a player last sat down in, while it is in memory."""
        return self._of_players.get(player_id)

    def of_battle(self, battle: str) -> RunningRoom | None:
        running = self._of_battles.get(battle)
        if running is None and (tracked := self._deps.battles.status(battle)):
            running = self._rooms.get(tracked.info.tag.get("room", ""))
        if running is None or running.room.progress.battle != battle:
            return None
        self._of_battles[battle] = running
        return running

    def call_off_if_orphaned(self, battle: TrackedBattle) -> None:
        """End a room's battle whose room was not stored before a crash, or has closed."""
        is_rooms = battle.info.opened_by == "room"
        if self.resumed and is_rooms and battle.playing and not self.of_battle(battle.info.id):
            self._deps.battles.call_off(battle.info.id, Verdict(None, "room_closed"))

    def seated(self, player_id: str, running: RunningRoom) -> None:
        self._of_players[player_id] = running

    def unseated(self, player_id: str, running: RunningRoom) -> None:
        if self.of_player(player_id) is running:
            del self._of_players[player_id]

    def deliver(
        self, room_id: str | None, outcome: Outcome, score: MatchScore | None = None
    ) -> None:
        self._of_battles.pop(outcome.battle, None)
        if running := self.get(room_id):
            running.end_battle(outcome, score)

    @asynccontextmanager
    async def visit(self, room_id: str) -> AsyncIterator[RunningRoom]:
        """Hold a room in memory."""
        running = self._rooms.get(room_id) or await self._load(room_id)
        running.visitors += 1
        try:
            yield running
        finally:
            running.visitors -= 1
            running.wake()

    async def stop(self) -> None:
        await self._tasks.cancel()

    async def _load(self, room_id: str) -> RunningRoom:
        async with self._loading:
            if room_id in self._rooms:
                return self._rooms[room_id]
            terms, progress = await self._deps.storage.load(room_id)
            most = self._deps.settings.max_rooms
            if len(self._rooms) >= most and not progress.battle:
                message = f"This server runs {most} rooms at once (max_rooms). Try again soon."
                raise Refusal("too_many_rooms", message)
            running = self._rooms[room_id] = RunningRoom(self._deps, room_id, terms, progress)
            if terms.cup:
                self._of_matches[terms.cup.cup, terms.cup.match] = running
            self._tasks.start(self._run(running)).set_name("room")
            return running

    async def _run(self, running: RunningRoom) -> None:
        try:
            await running.run()
        except Exception:
            log.exception("A room could not be closed cleanly")
        finally:
            del self._rooms[running.id]
            cup = running.terms.cup
            if cup and self.of_match(cup.cup, cup.match) is running:
                del self._of_matches[cup.cup, cup.match]
            for who in running.seats.values():
                self.unseated(who.id, running)
