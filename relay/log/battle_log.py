"""One battle's log, as the event loop uses it: writes are queued, reads are awaited."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from delay_buffer import Chunk
from relay import metrics
from relay.log import records
from relay.log.disk import Disk
from relay.log.files import LogFiles
from relay.log.index import Index
from relay.log.records import LogError, Note

logger = logging.getLogger(__name__)


class BattleLog:
    """A log that misses a record is given up and removed, since it might miss a longer delay."""

    def __init__(self, files: LogFiles, disk: Disk, index: Index | None = None) -> None:
        self.index = Index() if index is None else index
        self.lost = False
        self._removed = False
        self._files = files
        self._disk = disk
        if index is None:
            self._submit(partial(files.append, records.PREAMBLE))

    def add_note(self, note: Note) -> None:
        self._append(note, records.encode_note(note))

    def add_chunk(self, chunk: Chunk) -> None:
        sealed_at = time.time() - (time.monotonic() - chunk.at)
        at = max(sealed_at, self.index.times[-1] if self.index else 0)
        self._append(records.describe(chunk, at), records.encode_chunk(chunk, at))

    async def stored(self, patience_s: float, *, durably: bool = True) -> bool:
        """Wait for all that was added. False if a restart might still lose it."""
        return await self._done(self._files.sync if durably else lambda: None, patience_s)

    async def mark_stopped(self, patience_s: float) -> bool:
        return await self._done(self._files.mark_stopped, patience_s)

    async def finish(self) -> None:
        await asyncio.shield(asyncio.wrap_future(self._submit(self._files.finish)))

    def close(self) -> None:
        self._submit(self._files.close)

    async def entry_at(self, t: float, before: int) -> int:
        return self.index.entry_at(t, before)

    async def read(self, view: str | None, seq: int, before: int, max_bytes: float) -> list[Chunk]:
        """At least one chunk, from `seq` on. Their `at` is in UTC."""
        if self.lost or not 0 <= seq < min(before, len(self.index)):
            raise LogError(f"chunk {seq} is not in the log")
        return await asyncio.to_thread(self._read, view, seq, before, max_bytes)

    def _read(self, view: str | None, seq: int, before: int, max_bytes: float) -> list[Chunk]:
        found = []
        try:
            with self._files.open() as file:
                file.seek(self.index.offsets[seq])
                for chunk in records.chunks(file, view):
                    found.append(chunk)
                    max_bytes -= chunk.size
                    if max_bytes <= 0 or seq + len(found) >= before:
                        break
        except OSError as error:
            raise LogError(f"the log cannot be read: {error.strerror}") from error
        if not found:
            raise LogError(f"chunk {seq} has not reached the disk")
        return found

    def _append(self, head: Note, record: bytes) -> None:
        self.index.add(head, self.index.size + len(record))
        if self.lost:
            return
        if self._disk.overloaded:
            self._give_up("the disk is too slow")
        self._submit(partial(self._files.append, record), len(record))

    async def _done(self, job: Callable[[], None], patience_s: float) -> bool:
        """A lost log is as safe as a whole one, once no restart can find it."""
        done, _ = await asyncio.wait([asyncio.wrap_future(self._submit(job))], timeout=patience_s)
        return bool(done) and (self._removed or not self.lost)

    def _submit(self, job: Callable[[], None], size: int = 0) -> Future[None]:
        def guarded() -> None:
            try:
                if not self.lost:
                    job()
            except OSError as error:
                self._give_up(error.strerror or "the write failed")
            if self.lost and not self._removed:
                self._remove()

        return self._disk.submit(guarded, size)

    def _give_up(self, cause: str) -> None:
        self.lost = True
        metrics.LOST_LOGS.inc()
        logger.error("REPLAY LOST: %s", cause, extra={"battle": self._files.part.stem})

    def _remove(self) -> None:
        with contextlib.suppress(OSError):
            self._files.close()
        with contextlib.suppress(OSError):
            self._files.remove()
            self._removed = True
