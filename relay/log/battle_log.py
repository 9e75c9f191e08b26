"""One battle's log, as the event loop uses it: writes are queued, reads are awaited."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from delay_buffer import Chunk
from relay import metrics
from relay.log import records
from relay.log.disk import Disk
from relay.log.files import LogFiles, ViewFiles
from relay.log.index import Index
from relay.log.opening import open_finished, save_index
from relay.log.records import LogError, Note
from tiltyard_web.clock import Clock

logger = logging.getLogger(__name__)


class BattleLog:
    """A log that fails to take a record is removed, since it might lack a longer delay."""

    def __init__(
        self, files: LogFiles, disk: Disk, clock: Clock, index: Index | None = None
    ) -> None:
        self.index = Index() if index is None else index
        self.lost = False
        self._removed = False
        self._files = files
        self._disk = disk
        self._clock = clock
        if index is None:
            self._submit(partial(files.append, records.PREAMBLE))

    def add_note(self, note: Note) -> None:
        record = records.encode_note(note)
        if note["kind"] in ("delay", "end"):
            self._submit(partial(self._files.append_note_copy, record))
        self._append(note, [record])

    def add_delay(self, delay_s: float, released: int) -> None:
        """`released` chunks have been shown, and stay shown after a restart."""
        self.add_note(
            {"kind": "delay", "delay_s": delay_s, "at": self._clock.now(), "released": released}
        )

    def add_chunk(self, chunk: Chunk) -> None:
        sealed_at = self._clock.now() - (self._clock.monotonic() - chunk.at)
        at = max(sealed_at, self.index.times[-1] if self.index else 0)
        self._append(records.describe(chunk, at), records.chunk_pieces(chunk, at))

    async def stored(self, timeout_s: float, *, durably: bool = True) -> bool:
        """Wait for all that was added. False if a restart might still lose it."""
        done = asyncio.wrap_future(self._submit(self._files.sync if durably else lambda: None))
        await asyncio.wait([done], timeout=timeout_s)
        # A lost log is as safe as a whole one, once no restart can find it.
        return done.done() and (self._removed or not self.lost)

    def mark_stopped(self) -> None:
        self._submit(self._files.mark_stopped)

    async def finish(self) -> None:
        """Raises OSError if the log cannot be renamed now. It is kept, so call this again."""

        def rename() -> None:
            if not self.lost:
                self._files.mark_finished()
                save_index(self._files, self.index)

        self.close()
        await asyncio.shield(asyncio.wrap_future(self._disk.submit(rename)))

    def close(self) -> None:
        self._submit(self._files.close)

    async def kept_views(self) -> "BattleLog | None":
        """The log that `new_views` gave, if it was finished and is still whole."""
        files = ViewFiles(self._files)
        try:
            index = (await asyncio.to_thread(open_finished, files)).index
        except (OSError, LogError):
            return None
        is_whole = len(index) == len(self.index)
        return BattleLog(files, self._disk, self._clock, index) if is_whole else None

    def new_views(self) -> "BattleLog":
        """An empty log for the views that this one lacks."""
        files = ViewFiles(self._files)
        self._disk.submit(files.remove)
        return BattleLog(files, self._disk, self._clock)

    async def entry_at(self, t: float, before: int) -> int:
        return self.index.entry_at(t, before)

    async def read(self, view: str | None, seq: int, before: int, max_bytes: float) -> list[Chunk]:
        """At least one chunk, from `seq` on. Their `at` is in UTC."""
        if self.lost or not 0 <= seq < min(before, len(self.index)):
            raise LogError(f"chunk {seq} is not in the log")
        return await self._disk.read(partial(self._read, view, seq, before, max_bytes))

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
        except LogError:
            if not found:  # the whole chunks before a damaged one are still given
                raise
        if not found:
            raise LogError(f"chunk {seq} has not reached the disk")
        return found

    def _append(self, head: Note, pieces: list[bytes]) -> None:
        size = sum(map(len, pieces))
        self.index.add(head, self.index.size + size)
        if self.lost:
            return
        if self._disk.overloaded:
            self._give_up("the disk is too slow")
        elif self._disk.is_full:
            self._give_up("the disk is nearly full")
        self._submit(lambda: self._files.append(b"".join(pieces)), size)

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
