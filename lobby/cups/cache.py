"""Cups in memory, each parsed and worked out once for each change.

Every lookup asks the database for the cup's revision. So a transaction finds its own changes,
nobody else finds them before the commit, and a cup that another process has deleted is gone.
"""

import asyncio
from dataclasses import dataclass, field
from math import inf

from cachetools import FIFOCache, TLRUCache

from cups import agreed_times, deadlines
from cups.people import named_in, with_names
from cups.secrecy import CupViews
from lobby.cups import storage
from lobby.cups.snapshots import SnapshotCache
from lobby.identity.names import Names
from lobby.store import Reader
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal

MAX_CUPS = 256
MAX_MATCHES = 8192
"""In all cached cups together. The cups that were used longest ago make way."""

IDLE_S = 20
"""How long a cup that is not running stays after its last use. Finished ones would fill it."""

_REVISIONS_KEPT = 2  # The committed one, and one that a transaction is writing.


@dataclass
class _Revision:
    views: CupViews
    expires_at: float | None = None
    """When time alone changes a view."""
    names_version: int = -1


@dataclass
class CachedCup:
    revisions: FIFOCache[int, _Revision] = field(default_factory=lambda: FIFOCache(_REVISIONS_KEPT))
    snapshots: SnapshotCache = field(default_factory=SnapshotCache)
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)
    match_count: int = 0
    is_running: bool = False
    tagged: frozenset[str] = frozenset()
    """Those whom its pages tell apart from a namesake."""


def _size(cached: CachedCup) -> int:
    return min(MAX_MATCHES, max(cached.match_count, MAX_MATCHES // MAX_CUPS))


def _kept_until(_: str, cached: CachedCup, now: float) -> float:
    return inf if cached.is_running else now + IDLE_S


class CupCache:
    """What it returns is shared. To change a cup, take `views.cup.draft()`."""

    def __init__(self, clock: Clock, names: Names, notice_s: float) -> None:
        self.names = names
        self._clock = clock
        self._notice_s = notice_s
        self._cups: TLRUCache[str, CachedCup] = TLRUCache(
            MAX_MATCHES, _kept_until, clock.monotonic, _size
        )

    async def require(self, db: Reader, cup_id: str) -> CupViews:
        if (views := await self.find(db, cup_id)) is None:
            raise Refusal("unknown_cup", "There is no such cup. It may have been removed.")
        return views

    async def find(self, db: Reader, cup_id: str) -> CupViews | None:
        """The cup as `db` has it now, with everyone's present name."""
        if (number := await storage.revision(db, cup_id)) is None:
            self._cups.pop(cup_id, None)
            return None
        cached = self.entry(cup_id)
        if number not in cached.revisions:
            async with cached.loading:
                if number not in cached.revisions:
                    if (loaded := await storage.load(db, cup_id)) is None:
                        return None
                    cup, number = loaded
                    return self._current(self.put(number, CupViews(cup, self._clock.now())))
        return self._current(cached.revisions[number])

    def entry(self, cup_id: str) -> CachedCup:
        cached = self._cups[cup_id] = self._cups.get(cup_id) or CachedCup()  # which renews it
        return cached

    def put(self, number: int, views: CupViews) -> _Revision:
        """Keep a cup that has been stored under this revision. It must not change afterwards."""
        cached = self.entry(views.cup.id)
        revision = cached.revisions.setdefault(number, _Revision(views))
        cached.match_count = len(views.truth.matches)
        cached.is_running = views.truth.state == "running"
        self._cups[views.cup.id] = cached  # so that it is measured again
        return revision

    def committed(self, cup_id: str, number: int) -> None:
        """Forget the revisions before this one."""
        revisions = self.entry(cup_id).revisions
        while number in revisions and (oldest := next(iter(revisions))) != number:
            del revisions[oldest]

    def _current(self, revision: _Revision) -> CupViews:
        if revision.names_version != self.names.version:
            self._follow_names(revision)
        views, now = revision.views, self._clock.now()
        if revision.expires_at is None:
            revision.expires_at = self._expiry(views)
        if not views.now <= now < revision.expires_at:
            revision.views, revision.expires_at = CupViews(views.cup, now), None
        return revision.views

    def _follow_names(self, revision: _Revision) -> None:
        revision.names_version = self.names.version
        stored, cached = revision.views.cup, self.entry(revision.views.cup.id)
        cup = with_names(stored, self.names.of)
        tagged = frozenset(id_ for id_, _ in named_in(cup) if self.names.tag(id_))
        if cup is not stored or tagged != cached.tagged:
            revision.views = CupViews(cup, revision.views.now)
            cached.snapshots, cached.tagged = SnapshotCache(), tagged

    def _expiry(self, views: CupViews) -> float:
        moments = [deadlines.next_change_at(views) or inf]
        for match in (*views.truth.ready, *views.public.ready):
            moments += [match.deadline or inf, agreed_times.last_chance(match, self._notice_s)]
            moments += match.play.proposal.times if match.play.proposal else ()
        return min((moment for moment in moments if moment > views.now), default=inf)
