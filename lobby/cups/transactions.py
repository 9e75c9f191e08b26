"""The one way to change a cup: with its clocks, its webhooks and its rooms, in one transaction."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from random import SystemRandom
from typing import NamedTuple

from cups import deadlines, live, withdrawals
from cups.errors import NotFoundError, RuleError
from cups.record import Cup, MatchRecord
from cups.secrecy import CupViews
from cups.start import DrawInputs, is_due_to_start
from cups.terms import Map
from lobby.cups import storage
from lobby.cups.cache import CupCache
from lobby.cups.creation import cups_map
from lobby.cups.webhook_events import CupWebhooks
from lobby.identity.players import find_player
from lobby.maps.catalogue import Maps
from lobby.rooms import token_ratings
from lobby.rooms.ratings import rating
from lobby.rooms.service import RoomService
from lobby.store import Reader, Store, Transaction
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from tiltyard_web.scheduler import let_frames_in


class Change(NamedTuple):
    tx: Transaction
    cup: Cup
    """A draft, which is stored when the block ends."""
    now: float


@contextmanager
def refusing() -> Iterator[None]:
    """Turn a broken rule into its HTTP refusal."""
    try:
        yield
    except RuleError as error:
        if error.field:
            raise Refusal(error.code, error.message, status=422, field=error.field) from None
        status = 404 if isinstance(error, NotFoundError) else None
        raise Refusal(error.code, error.message, status=status) from None


@dataclass(eq=False, repr=False)
class CupTransactions:
    """Changes are made one at a time, so of two that race, one simply comes second."""

    _clock: Clock
    _store: Store
    _cache: CupCache
    _maps: Maps
    _webhooks: CupWebhooks
    rooms: RoomService = field(init=False)
    """Set once they are built, for which they need the cups."""

    def __post_init__(self) -> None:
        self.saved = asyncio.Event()
        """Set after each commit that stored a cup."""
        self.unstored_refusals: dict[str, set[str]] = {}
        """By cup, the players who have taken consent back, until a change has stored that."""

    async def create(self, tx: Transaction, cup: Cup) -> None:
        await self._save(tx, None, CupViews(cup, self._clock.now()), frozenset())

    @asynccontextmanager
    async def change(self, cup_id: str) -> AsyncIterator[Change]:
        """Change a cup in a transaction of its own."""
        async with self._store.write() as tx, self.changing(tx, cup_id) as change:
            yield change

    @asynccontextmanager
    async def changing(
        self,
        tx: Transaction,
        cup_id: str,
        *,
        clocks_first: bool = True,
        in_room: str | None = None,
        always_save: bool = False,
    ) -> AsyncIterator[Change]:
        """Store what the block does to a cup, and all that follows from it.

        Overdue clocks fire first, unless the block brings a result from before them. `in_room` is
        a match whose own room is deciding it, and so stays open. `always_save` is for a change
        that is stored outside the cup's record: a cup that is loaded in `tx` has it already, and so
        seems unchanged.
        """
        before = await self._cache.require(tx, cup_id)
        progress = await storage.progress(tx, cup_id)
        cup, now = before.cup.draft(), self._clock.now()
        self._apply_refusals(tx, cup, now)
        is_due = progress.wake_at is not None and progress.wake_at <= now
        if is_due:
            await self.remove_banned(tx, cup, now)
        if is_due and clocks_first:
            await self.advance(tx, cup, now)
            await let_frames_in()
        with refusing():
            yield Change(tx, cup, now)
        if always_save or is_due or cup != before.cup:
            await let_frames_in()  # In a large cup, each of these steps takes milliseconds.
            await _fill_new_games(tx, before.cup.plays, cup)
            after = await self.advance(tx, cup, self._clock.now())
            await self._save(tx, before, after, progress.announced)
            self._close_rooms(tx, before, after, in_room)

    async def remove_banned(self, db: Reader, cup: Cup, now: float) -> None:
        for player in await storage.banned_members(db, cup.id):
            withdrawals.ban(cup, player, now)

    async def draw_inputs(self, db: Reader, cup: Cup, *, starting: bool) -> DrawInputs:
        game, ratings = cup.terms.game, {}

        def new_map(unlike: Sequence[Map]) -> Map:
            taken = [self._maps.of_seed(game, m.seed) for m in unlike if m.seed is not None]
            return cups_map(self._maps.draw(game, taken))

        if starting and cup.terms.rules.seeding == "rating":
            ratings = {player: await self._rating(db, cup, player) for player in cup.entries}
        return DrawInputs(SystemRandom(), new_map, ratings)

    async def _rating(self, db: Reader, cup: Cup, player_id: str) -> float:
        player = await find_player(db, player_id)
        latest = player.rating if player else None
        from_token = cup.entries[player_id].rating if latest is None else latest
        public = await token_ratings.public(db, player_id, from_token)
        return await rating(db, cup.terms.game, player_id) if public is None else public

    def _apply_refusals(self, tx: Transaction, cup: Cup, now: float) -> None:
        if not (players := set(self.unstored_refusals.get(cup.id, ()))):
            return
        for player in players & cup.entries.keys():
            live.set_consent(cup, player, False, now)

        def stored() -> None:
            if left := self.unstored_refusals.pop(cup.id, set()) - players:
                self.unstored_refusals[cup.id] = left

        tx.after_commit(stored)

    async def advance(self, db: Reader, cup: Cup, now: float) -> CupViews:
        """Fire the clocks that are due."""
        views, before = CupViews(cup, now), dict(cup.plays)
        draw_inputs = await self.draw_inputs(db, cup, starting=is_due_to_start(views.truth))
        if not deadlines.advance(views, draw_inputs):
            return views
        await _fill_new_games(db, before, cup)
        return CupViews(cup, now)

    async def _save(
        self, tx: Transaction, before: CupViews | None, after: CupViews, announced: frozenset[str]
    ) -> None:
        await let_frames_in()
        cup, public = after.cup, after.public
        await let_frames_in()
        announced = await self._webhooks.announce(
            tx, before.public if before else None, after, announced
        )
        wake_at = after.now if public.awaits_draw else deadlines.next_change_at(after)
        revision = secrets.randbits(63)  # A count would be used again after a rollback.
        await let_frames_in()
        await storage.save(tx, cup, revision, public, storage.Progress(wake_at, announced))
        self._cache.put(revision, after)
        tx.after_commit(partial(self._cache.committed, cup.id, revision))
        tx.after_commit(self.saved.set)

    def _close_rooms(
        self, tx: Transaction, before: CupViews, after: CupViews, in_room: str | None
    ) -> None:
        """Close the rooms of matches that were decided without them, voided or opened again."""
        truth = after.truth
        for was in before.truth.matches.values():
            match = truth.matches.get(was.id)
            if was.id == in_room or was.state == "waiting" or (match is was and truth.is_active):
                continue
            reason: str | None = None
            if not match or (match.players, match.ready_at) != (was.players, was.ready_at):
                reason = "corrected"
            elif was.state == "ready" and before.truth.is_active:
                reason = match.decided_by or (None if truth.is_active else truth.state)
            elif was.is_over and (match.state, match.winner) != (was.state, was.winner):
                reason = "corrected"
            if reason:
                tx.after_commit(partial(self.rooms.close_match, truth.id, was.id, reason))


async def _fill_new_games(db: Reader, before: Mapping[str, MatchRecord], draft: Cup) -> None:
    """A game that the rules have just added is secret, until the table of battles says not."""
    changed = [play for id_, play in draft.plays.items() if play is not before.get(id_)]
    await storage.fill_visibility(db, [g for p in changed for g in p.games if g.public_at is None])
