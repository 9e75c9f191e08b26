"""Two connections to one SQLite file: one writes, a transaction at a time, and one reads."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from sqlite3 import Row
from typing import Any

import aiosqlite

from lobby.store.errors import WriteError, outside_fault, result_code
from lobby.store.schema import migrate
from tiltyard_web.clock import Clock
from tiltyard_web.tasks import Tasks

DATABASE_FILE = "tiltyard.db"

_SMALL_CACHE = "cache_size = -256"  # KB: the system caches the file, and gives that memory back
_LOCK_TIMEOUT_S = 5  # how long a write waits for another process, such as `tiltyard admin`
_LOCK_ATTEMPT_MS = 20
_RETRY_DEFERRED_S = 1
_MAX_DEFERRED = 50_000

_Statement = tuple[str, tuple[object, ...]]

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

    def __init__(
        self, path: Path, reader: aiosqlite.Connection, writer: aiosqlite.Connection, clock: Clock
    ) -> None:
        super().__init__(reader)
        self.path = path
        self.clock = clock
        self._writer = writer
        self._write_lock = asyncio.Lock()
        self._writing: asyncio.Task[Any] | None = None
        self._ending: asyncio.Task[None] | None = None
        self._failing: str | None = None
        self._deferred: dict[Hashable, _Statement] = {}
        self._has_deferred = asyncio.Event()
        self._deferred_tried = asyncio.Event()

    @classmethod
    @asynccontextmanager
    async def open(
        cls, path: Path, clock: Clock, *, upgrade: bool = True
    ) -> AsyncIterator["Store"]:
        """Open the database at `path`, creating or migrating it first. Raises StoreError."""
        await asyncio.to_thread(migrate, path, upgrade=upgrade)
        writing = (
            "synchronous = FULL",
            "foreign_keys = ON",
            "secure_delete = ON",
            f"busy_timeout = {_LOCK_ATTEMPT_MS}",
        )
        async with _connect(path, *writing) as writer, _connect(path, "query_only = ON") as reader:
            store = cls(path, reader, writer, clock)
            try:
                async with Tasks() as tasks:
                    tasks.start_essential(store._write_deferred())
                    yield store
                    await store.wait_for_deferred()
            finally:
                async with store._write_lock:  # The last commit may outlive its cancelled task.
                    pass

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Transaction]:
        """Run a transaction: on disk when the block ends, or undone if the block raises.

        Cancelling the task inside the block undoes it too. Once the block has ended, the commit
        and its callbacks go through whatever becomes of the task. Raises WriteError if the disk
        is full or failing, or another process holds the lock.
        """
        if self._writing is asyncio.current_task():
            raise RuntimeError("This task is already in a transaction: pass that one down.")
        # From now, not from its turn: or each write in a queue would add its own wait.
        give_up_at = self.clock.monotonic() + _LOCK_TIMEOUT_S
        await self._write_lock.acquire()
        self._writing = asyncio.current_task()
        transaction = Transaction(self._writer)
        complete = False
        try:
            try:
                await self._begin(transaction, give_up_at)
                await self._include_deferred(transaction)
                yield transaction
                complete = True
            finally:
                self._writing = None
                self._ending = asyncio.create_task(self._end(transaction, commit=complete))
                await asyncio.shield(self._ending)
        except sqlite3.Error as error:
            if (cause := outside_fault(error)) is None:
                raise
            self._note_failure(cause)
            raise WriteError(cause) from error

    def defer(self, key: Hashable, sql: str, *params: object) -> None:
        """Run a statement as soon as the database can be written, and before any later write.

        It replaces one with the same key. Use it only for what a client says again after a crash.
        """
        if len(self._deferred) >= _MAX_DEFERRED:
            raise WriteError(self._failing or "too much is waiting to be written")
        self._deferred[key] = sql, params
        self._has_deferred.set()
        self._deferred_tried.clear()

    def is_deferred(self, key: Hashable) -> bool:
        return key in self._deferred

    async def wait_for_deferred(self) -> None:
        """Wait until deferred statements are stored, but never for a locked or full disk."""
        if self._deferred and not self._failing:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._deferred_tried.wait(), _RETRY_DEFERRED_S)

    async def _write_deferred(self) -> None:
        while await self._has_deferred.wait():
            try:
                async with self.write():
                    pass
            except WriteError:
                await asyncio.sleep(_RETRY_DEFERRED_S)

    async def _include_deferred(self, transaction: Transaction) -> None:
        included = dict(self._deferred)
        for sql, params in included.values():
            await transaction.execute(sql, *params)

        def forget() -> None:
            self._deferred = {k: s for k, s in self._deferred.items() if included.get(k) is not s}
            if not self._deferred:
                self._has_deferred.clear()
                self._deferred_tried.set()

        transaction.after_commit(forget)

    async def _begin(self, transaction: Transaction, give_up_at: float) -> None:
        while True:
            try:
                await transaction.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if result_code(error) != sqlite3.SQLITE_BUSY or self.clock.monotonic() > give_up_at:
                    raise
                self._deferred_tried.set()

    async def _end(self, transaction: Transaction, *, commit: bool) -> None:
        committed = False
        try:
            if commit:
                await self._writer.commit()
                committed = True
                self._note_failure(None)
                _run_all(transaction.callbacks)
        finally:
            try:
                if not committed:
                    # The thread works in order, so this also undoes a cancelled statement.
                    await self._writer.rollback()
            finally:
                self._write_lock.release()

    def _note_failure(self, cause: str | None) -> None:
        """Log when writes begin to fail and when they work again, and not each failure."""
        if cause:
            self._deferred_tried.set()
        if cause and cause != self._failing:
            log.error("The database cannot be written: %s", cause)
        elif self._failing and not cause:
            log.info("The database can be written again")
        self._failing = cause


def _run_all(callbacks: Iterable[Callable[[], object]]) -> None:
    for callback in callbacks:
        try:
            callback()
        except Exception:
            log.exception("A callback failed after its transaction was committed")


@asynccontextmanager
async def _connect(path: Path, *pragmas: str) -> AsyncIterator[aiosqlite.Connection]:
    async with aiosqlite.connect(path, isolation_level=None) as connection:
        connection.row_factory = Row
        for pragma in (_SMALL_CACHE, *pragmas):
            await connection.execute_fetchall(f"PRAGMA {pragma}")
        yield connection
