"""Rooms as the rest of the lobby sees them."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from functools import partial

from lobby.battles.service import Battles
from lobby.identity.names import Names
from lobby.identity.players import Player
from lobby.maps.games import Games
from lobby.match_types import Cups, MatchTerms
from lobby.rooms import ratings, token_ratings
from lobby.rooms.admission import Admission
from lobby.rooms.battle_listener import BattleListener
from lobby.rooms.dependencies import RoomDependencies
from lobby.rooms.leaderboard import Leaderboards
from lobby.rooms.player_removal import RoomRemoval
from lobby.rooms.registry import RoomRegistry
from lobby.rooms.results import Results, outcome_of
from lobby.rooms.room_clock import RoomClock
from lobby.rooms.running_room import RunningRoom, match_settled
from lobby.rooms.settings import PlaySettings
from lobby.rooms.storage import RoomStorage
from lobby.rooms.webhook_events import BattleWebhooks
from lobby.store import Store
from lobby.webhooks.outbox import Outbox
from relay.player_limits import PlayerLimits
from rooms.progress import Outcome
from rooms.terms import RuleError
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from verdicts import HOST_LOST

_SWEEP_EVERY_S = 60

log = logging.getLogger(__name__)


class RoomService:
    """Opens rooms and runs them. Call `resume` once the battles are loaded, and then `run`."""

    def __init__(
        self,
        settings: PlaySettings,
        store: Store,
        battles: Battles,
        games: Games,
        cups: Cups,
        outbox: Outbox,
        names: Names,
        clock: Clock,
    ) -> None:
        self._store = store
        self._battles = battles
        self._storage = RoomStorage(store, settings, clock)
        self._webhooks = BattleWebhooks(store, battles, outbox, settings.site_url)
        self.leaderboards = Leaderboards(store, clock)
        self.limits = PlayerLimits(settings, clock)
        results = Results(store, self._webhooks, cups, self.leaderboards, settings, clock)
        self._deps = RoomDependencies(
            settings,
            battles,
            self._storage,
            results,
            cups,
            RoomClock(clock),
            self.limits,
            names,
        )
        self._registry = RoomRegistry(self._deps)
        self.admission = Admission(self._deps, self._registry)
        self.player_removal = RoomRemoval(store, self._registry)
        self.observer = BattleListener(self._deps, self._registry, self._webhooks, games)
        names.listen(self._renamed)

    @property
    def count(self) -> int:
        """How many rooms are in memory."""
        return len(list(self._registry))

    async def resume(self) -> None:
        """Load the rooms that were being played when the server last stopped."""
        for room_id in await self._storage.playing():
            try:
                async with self._registry.visit(room_id) as running:
                    await self._resume(running)
            except Exception:
                log.exception("A room could not be resumed")
        self._registry.resumed = True
        for battle in list(self._battles.tracked.values()):
            self._registry.call_off_if_orphaned(battle)

    async def run(self) -> None:
        """Keep time, store rooms, announce streams and remove expired rooms, until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._deps.clock.run(self._wake_all))
            tasks.create_task(self._storage.run())
            tasks.create_task(self._webhooks.run(self._deps.cups))
            tasks.create_task(self._remove_expired())

    async def close(self) -> None:
        await self._registry.stop()

    def _renamed(self, player: str) -> None:
        if running := self._registry.of_player(player):
            running.wake()

    def _wake_all(self) -> None:
        for running in self._registry:
            running.wake()

    async def _remove_expired(self) -> None:
        while True:
            try:
                await self._storage.remove_expired({running.id for running in self._registry})
            except Exception:
                log.exception("Old rooms could not be removed")
            await asyncio.sleep(_SWEEP_EVERY_S)

    async def open(self, terms: MatchTerms, maker: str | None = None) -> str:
        room_id = await self._storage.add(terms, maker)
        if terms.cup and await self._is_outdated(room_id, terms):
            self.close_match(terms.cup.cup, terms.cup.match, "corrected")
            self._storage.remove(room_id)
            room_id = await self._storage.add(terms, maker)
        return room_id

    async def open_all(self, matches: list[MatchTerms]) -> list[str]:
        """Open a room for each quick match, in one transaction, and return their ids."""
        async with self._store.write() as tx:
            return await self._storage.insert(tx, matches)

    async def _is_outdated(self, room_id: str, terms: MatchTerms) -> bool:
        """After a correction, a match may have other players, or need to be played again."""
        if running := self._registry.get(room_id):
            before, is_over = running.terms, running.closing is not None or running.room.decided
        else:
            before, progress = await self._storage.load(room_id)
            is_over = progress.phase == "game_over"  # Between games it would be in memory.
        return is_over or _players(before) != _players(terms)

    async def terms(self, room_id: str) -> MatchTerms:
        terms, _ = await self._storage.load(room_id)
        return terms

    def battle_room(self, player: str) -> str | None:
        """The room in which a player's battle is under way, whether or not they are connected."""
        running = self._registry.of_player(player)
        return running.id if running and running.room.forfeits else None

    async def series_room(self, player: str) -> str | None:
        """The room in which a player was lately between two games of an undecided match."""
        if room_id := await self._storage.unfinished_series(player):
            with suppress(Refusal):  # It has just closed.
                cup = (await self.terms(room_id)).cup
                if cup is None or await self._deps.cups.terms(cup.cup, cup.match):
                    return room_id
        return None

    def live_rooms(self, player: str) -> list[str]:
        """A player's rooms outside cups that spectators are still being shown."""
        streams = (each for each in self._battles.capped_streams() if each.has_player(player))
        return sorted({each.tag["room"] for each in streams if each.opened_by == "room"})

    async def stop_live(self, room_id: str, player: Player) -> None:
        """STOP LIVE, for a player who is no longer in the room."""
        async with self._registry.visit(room_id) as running:
            if (side := running.side_of(player.id)) is None:
                raise Refusal("not_your_room", "Only this match's two players may stop it.")
            try:
                stops = running.stop_live(side)
            except RuleError as error:
                if error.code == "not_live":
                    return
                raise Refusal(error.code, error.message) from None
            for refusal in await asyncio.gather(*map(asyncio.shield, stops)):
                if refusal:
                    raise refusal

    async def queue_ratings(self, player: Player, game: str, queue: str) -> tuple[float, float]:
        """Give a player's rating as the public may know it, and as they know it themselves."""
        elo = partial(ratings.rating, self._store, game, player.id, queue=queue)
        public = await token_ratings.public(self._store, player.id, player.rating)
        public = await elo() if public is None else public
        return public, await elo(player.id) if player.rating is None else player.rating

    def has_room(self, cup: str, match: str) -> bool:
        return self._registry.of_match(cup, match) is not None

    def playing_matches(self, cup: str) -> set[str]:
        playing = (running.terms.cup for running in self._registry if running.room.playing)
        return {each.match for each in playing if each and each.cup == cup}

    def close_match(self, cup: str, match: str, reason: str) -> None:
        """Close the room of a match that was settled without it. Its game counts for no one."""
        if running := self._registry.of_match(cup, match):
            running.close(match_settled(reason))

    async def follow_cup(self, cup: str) -> None:
        """Have a cup's rooms read their terms again. Never await this inside a transaction."""
        for running in self._registry:
            if running.terms.cup and running.terms.cup.cup == cup:
                await self.admission.renew_terms(running)
                await self._follow_during_series(running)

    async def _follow_during_series(self, running: RunningRoom) -> None:
        """Take the cup's score, pool and casters. It stays live unless consent was taken back."""
        cup, room = running.terms.cup, running.room
        had_battle = room.progress.battle is not None  # Then the score comes with its result.
        terms = await self._deps.cups.terms(cup.cup, cup.match) if cup else None
        if terms:
            running.set_terms(replace(running.terms, pool=terms.pool, casters=terms.casters))
            if room.playing and not (had_battle or room.progress.battle):
                room.set_score(*terms.score, terms.draws)
        if terms and terms.cup_delay_s is None and running.terms.cup_delay_s is not None:
            running.room.withhold_stream("stopped")
            running.set_terms(replace(running.terms, cup_delay_s=None))
            if battle := running.room.progress.battle:
                self._battles.stop(battle)

    async def _resume(self, running: RunningRoom) -> None:
        room = running.room
        if battle := room.progress.battle:
            for side in room.terms.people:
                self._registry.seated(running.seats[side].id, running)
                running.tell_host(side)
            if room.progress.live.stream == "stopped":
                self._battles.stop(battle)
            if tracked := running.battle:
                running.follow_battle(tracked)
                if tracked.host_present:
                    running.follow_host(tracked)
                delay_s = room.progress.live.delay_s(room.terms)
                if tracked.playing and tracked.delay_s is not None and delay_s is not None:
                    self._battles.set_delay(battle, delay_s)
            if outcome := await outcome_of(self._store, battle):
                self._registry.deliver(running.id, outcome)
            elif tracked is None:
                self._registry.deliver(running.id, Outcome(battle, HOST_LOST))
        # The crash may have come between a change to the cup and this room hearing of it.
        if (cup := running.terms.cup) and room.playing:
            if await self._deps.cups.terms(cup.cup, cup.match) is None:
                running.close(match_settled("settled"))
            await self._follow_during_series(running)


def _players(terms: MatchTerms) -> tuple[str, str | None]:
    return terms.blue.id, terms.red.id if terms.red else None
