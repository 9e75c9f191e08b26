"""Rooms as they are stored, so that a link or a series outlives the process."""

import asyncio
import logging
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass

from pydantic import TypeAdapter

from lobby.match_types import MatchTerms
from lobby.rooms.settings import PlaySettings
from lobby.store import Store, Transaction, new_id
from rooms.progress import Progress
from rooms.room import Room
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal

# A cup's room holds its vote, so it must outlast the longest cup.
_CUP_ROOM_KEPT_S = 180 * 86_400
_SERIES_OFFERED_S = 3600
_RETRY_S = 1

_TERMS = TypeAdapter(MatchTerms)
_PROGRESS = TypeAdapter(Progress)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PackedRoom:
    """A room's stored form: two are equal when nothing new needs storing."""

    terms: str
    progress: str
    playing: bool
    in_cup: bool
    between_games: tuple[str, ...]
    """The people of a match that has had a game and is not decided."""


def pack(terms: MatchTerms, room: Room) -> PackedRoom:
    people = (who.id for who in terms.people)
    return PackedRoom(
        _TERMS.dump_json(terms).decode(),
        _PROGRESS.dump_json(room.progress).decode(),
        room.playing,
        terms.cup is not None,
        tuple(people) if room.progress.last and not room.decided else (),
    )


class RoomStorage:
    """The `rooms` table. Changes are queued, and `run` writes them until it succeeds."""

    def __init__(self, store: Store, settings: PlaySettings, clock: Clock) -> None:
        self._now = clock.now
        self._store = store
        self._settings = settings
        self._unsaved: dict[str, PackedRoom | None] = {}  # None: to be removed.
        self._next_write: asyncio.Future[None] | None = None
        self._queued = asyncio.Event()

    async def add(self, terms: MatchTerms, maker: str | None) -> str:
        """Store a new room and return its id, or the id of the one that its cup match has."""
        cup, match = (terms.cup.cup, terms.cup.match) if terms.cup else (None, None)
        now, most = self._now(), self._settings.rooms_per_hour
        async with self._store.write() as tx:
            sql = "SELECT id FROM rooms WHERE cup = ? AND cup_match = ?"
            if existing := await tx.value(sql, cup, match):
                if self._unsaved.get(existing, True):
                    return str(existing)
                await tx.execute("DELETE FROM rooms WHERE id = ?", existing)
            sql = "SELECT count(*) FROM rooms WHERE maker = ? AND made_at > ?"
            if maker and await tx.value(sql, maker, now - 3600) >= most:
                message = f"A player may make {most} rooms an hour (rooms_per_hour)."
                raise Refusal("too_many_rooms", message)
            return (await self.insert(tx, [terms], maker))[0]

    async def insert(
        self, tx: Transaction, matches: list[MatchTerms], maker: str | None = None
    ) -> list[str]:
        ids = [new_id() for _ in matches]
        rows = [
            (
                room_id,
                *((terms.cup.cup, terms.cup.match) if terms.cup else (None, None)),
                *(_TERMS.dump_json(terms).decode(), _PROGRESS.dump_json(Progress()).decode()),
                *(maker, self._now(), self._expiry(in_cup=terms.cup is not None)),
            )
            for room_id, terms in zip(ids, matches, strict=True)
        ]
        await tx.execute_many("INSERT INTO rooms VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?)", rows)
        return ids

    async def load(self, room_id: str) -> tuple[MatchTerms, Progress]:
        if room_id in self._unsaved:
            packed = self._unsaved[room_id]
            stored = (packed.terms, packed.progress) if packed else None
        else:
            row = await self._store.one("SELECT terms, progress FROM rooms WHERE id = ?", room_id)
            stored = (row["terms"], row["progress"]) if row else None
        if stored is None:
            raise Refusal("unknown_room", "There is no such room, or it has closed.")
        return _TERMS.validate_json(stored[0]), _PROGRESS.validate_json(stored[1])

    def save(self, room_id: str, packed: PackedRoom | None) -> asyncio.Future[None]:
        """Queue a change. The future is done once a write of it has succeeded or failed."""
        if packed is None or self._unsaved.get(room_id, True):
            self._unsaved[room_id] = packed
        self._queued.set()
        self._next_write = self._next_write or asyncio.get_running_loop().create_future()
        return self._next_write

    def remove(self, room_id: str) -> None:
        self.save(room_id, None)

    async def run(self) -> None:
        """Rooms that change together share one commit, so a crowd of them holds up no result."""
        while await self._queued.wait():
            self._queued.clear()
            batch, written, self._next_write = dict(self._unsaved), self._next_write, None
            try:
                async with self._store.write() as tx:
                    await self._write(tx, batch)
            except sqlite3.Error as error:
                log.error("Rooms play on, but cannot be stored just now: %s", error)
                asyncio.get_running_loop().call_later(_RETRY_S, self._queued.set)
            else:
                for room_id, packed in batch.items():
                    if self._unsaved[room_id] is packed:
                        del self._unsaved[room_id]
            if written:
                written.set_result(None)

    async def playing(self) -> list[str]:
        return [row["id"] for row in await self._store.all("SELECT id FROM rooms WHERE playing")]

    async def unfinished_series(self, player: str) -> str | None:
        """The room in which a player was last between two games, if that was within the hour."""
        sql = """SELECT room FROM unfinished_series WHERE player = ? AND changed_at > ?
                 ORDER BY changed_at DESC LIMIT 1"""
        room_id: str | None = await self._store.value(sql, player, self._now() - _SERIES_OFFERED_S)
        return room_id

    async def remove_expired(self, in_use: Collection[str]) -> None:
        for row in await self._store.all("SELECT id FROM rooms WHERE expires_at < ?", self._now()):
            if row["id"] not in in_use and row["id"] not in self._unsaved:
                self.remove(row["id"])

    async def _write(self, tx: Transaction, batch: dict[str, PackedRoom | None]) -> None:
        kept = [(room_id, room) for room_id, room in batch.items() if room]
        removed = [(room_id,) for room_id, room in batch.items() if room is None]
        await tx.execute_many("DELETE FROM rooms WHERE id = ?", removed)
        await tx.execute_many(
            "UPDATE rooms SET terms = ?, progress = ?, playing = ?, expires_at = ? WHERE id = ?",
            [
                (room.terms, room.progress, room.playing, self._expiry(in_cup=room.in_cup), room_id)
                for room_id, room in kept
            ],
        )
        await tx.execute_many(
            "DELETE FROM unfinished_series WHERE room = ?", [(room_id,) for room_id, _ in kept]
        )
        await tx.execute_many(
            "INSERT INTO unfinished_series SELECT id, ?, ? FROM rooms WHERE id = ?",
            [(who, self._now(), room_id) for room_id, room in kept for who in room.between_games],
        )

    def _expiry(self, *, in_cup: bool) -> float:
        return self._now() + (_CUP_ROOM_KEPT_S if in_cup else self._settings.room_kept_s)
