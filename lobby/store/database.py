"""Two connections to one SQLite file: one writes, a transaction at a time, and one reads."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from sqlite3 import Row
from typing import Any

import aiosqlite

from lobby.store.schema import migrate

__all__ = ["DATABASE_FILE", "Reader", "Row", "Store", "Transaction"]

DATABASE_FILE = "tiltyard.db"

# How long a write waits for another process, such as `tiltyard admin`.
_SMALL_CACHE = "cache_size = -256"  # KB: the system caches the file, and gives that memory back
_BUSY_TIMEOUT_S = 10

log = logging.getLogger(__name__)


class Reader:
    """The queries that a store and a transaction both answer."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    async def all(self, sql: str, *params: object) -> list[Row]:
        """Return every row."""
        # One step on the connection's thread: a cursor left open would pin an old snapshot.
        return list(await self._connection.execute_fetchall(sql, params))

    async def one(self, sql: str, *params: object) -> Row | None:
        """Return the first row, if there is one."""
        rows = await self.all(sql, *params)
        return rows[0] if rows else None

    async def value(self, sql: str, *params: object) -> Any:
        """Return the first column of the first row, or None."""
        row = await self.one(sql, *params)
        return None if row is None else row[0]


class Transaction(Reader):
    """Changes that are stored together or not at all. Its queries see its own changes."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        super().__init__(connection)
        self.callbacks: list[Callable[[], object]] = []

    async def execute(self, sql: str, *params: object) -> int:
        """Run one statement, and return how many rows it changed."""
        return (await self._connection.execute(sql, params)).rowcount

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run one statement for each row of parameters."""
        await self._connection.executemany(sql, list(rows))

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Call `callback` once the changes are on disk, and before the next transaction begins."""
        self.callbacks.append(callback)


class Store(Reader):
    """The database. Its own queries see what has been committed, and never wait for a write."""

    def __init__(self, reader: aiosqlite.Connection, writer: aiosqlite.Connection) -> None:
        super().__init__(reader)
        self._writer = writer
        self._turn = asyncio.Lock()
        self._writing: asyncio.Task[Any] | None = None
        self._ending: asyncio.Task[None] | None = None

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path, *, upgrade: bool = True) -> AsyncIterator["Store"]:
        """Open the database at `path`, creating or migrating it first. Raises StoreError."""
        await asyncio.to_thread(migrate, path, upgrade=upgrade)
        async with (
            _connect(path, "synchronous = FULL", "foreign_keys = ON") as writer,
            _connect(path, "query_only = ON") as reader,
        ):
            store = cls(reader, writer)
            try:
                yield store
            finally:
                async with store._turn:  # The last commit may have outlived its cancelled task.
                    pass

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        """Run a transaction: on disk when the block ends, or undone if the block raises.

        Cancelling the task inside the block undoes it too. Once the block has ended, the commit
        and its callbacks go through whatever becomes of the task.
        """
        if self._writing is asyncio.current_task():
            raise RuntimeError("This task is already in a transaction: pass that one down.")
        await self._turn.acquire()
        self._writing = asyncio.current_task()
        transaction = Transaction(self._writer)
        complete = False
        try:
            await transaction.execute("BEGIN IMMEDIATE")
            yield transaction
            complete = True
        finally:
            self._writing = None
            self._ending = asyncio.create_task(self._end(transaction, commit=complete))
            await asyncio.shield(self._ending)

    async def _end(self, transaction: Transaction, *, commit: bool) -> None:
        committed = False
        try:
            if commit:
                await self._writer.commit()
                committed = True
                _run_all(transaction.callbacks)
        finally:
            try:
                if not committed:
                    # The thread works in order, so this also undoes a cancelled statement.
                    await self._writer.rollback()
            finally:
                self._turn.release()


def _run_all(callbacks: Iterable[Callable[[], object]]) -> None:
    for callback in callbacks:
        try:
            callback()
        except Exception:
            log.exception("A callback failed after its transaction was committed")


@asynccontextmanager
async def _connect(path: Path, *pragmas: str) -> AsyncIterator[aiosqlite.Connection]:
    async with aiosqlite.connect(path, isolation_level=None, timeout=_BUSY_TIMEOUT_S) as connection:
        connection.row_factory = Row
        for pragma in (_SMALL_CACHE, *pragmas):
            await connection.execute_fetchall(f"PRAGMA {pragma}")
        yield connection
