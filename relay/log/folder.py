"""The folder of battle logs: making them, finding them, and removing the old."""

import asyncio
import contextlib
import os
import re
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from relay.log.battle_log import BattleLog
from relay.log.disk import Disk
from relay.log.files import LogFiles, sync_folder
from relay.log.opening import open_finished, open_unfinished
from relay.log.records import LogError, NewerLogError, Note, check_preamble
from tiltyard_web.clock import Clock

_BATTLE_ID = re.compile(r"[a-z0-9]{1,64}")


@dataclass(frozen=True)
class StoredLog:
    log: BattleLog
    notes: list[Note]
    stopped: bool
    delay_in_doubt: bool


class Swept(NamedTuple):
    removed: list[str]
    kept: set[str]
    used_bytes: int


class LogFolder:
    def __init__(self, path: Path, disk: Disk, clock: Clock) -> None:
        path.mkdir(parents=True, exist_ok=True)
        for half_sent in path.glob("*.incoming"):
            half_sent.unlink()
        self.path = path
        self._disk = disk
        self._clock = clock
        self._unwritten_stops: set[str] = set()

    def create(self, battle: str) -> BattleLog:
        return BattleLog(LogFiles(self.path, battle), self._disk, self._clock)

    def unfinished(self) -> list[str]:
        return [path.stem for path in self.path.glob("*.part")]

    def finished(self) -> list[str]:
        """The newest first. Blocks."""
        dates = {}
        for path in self.path.glob("*.log"):
            with contextlib.suppress(OSError):
                dates[path.stem] = path.stat().st_mtime
        return sorted(dates, key=dates.__getitem__, reverse=True)

    def stopped(self) -> list[str]:
        return [path.stem for path in self.path.glob("*.stopped")]

    def mark_stopped(self, battle: str) -> None:
        """Its log need not be here. A mark that cannot be written is left to the database."""

        def write() -> None:
            LogFiles(self.path, battle).mark_stopped()
            self._unwritten_stops.discard(battle)

        if _BATTLE_ID.fullmatch(battle):
            self._unwritten_stops.add(battle)
            self._disk.submit(write)

    def is_marked_stopped(self, battle: str) -> bool:
        return battle in self._unwritten_stops or LogFiles(self.path, battle).stopped.exists()

    def has_finished(self, battle: str) -> bool:
        return LogFiles(self.path, battle).finished.exists()

    @contextlib.contextmanager
    def incoming(self, battle: str) -> Iterator[tuple[IO[bytes], Callable[[float], None]]]:
        """A file for a worker's log, and a blocking call that keeps it, given its date."""
        path = self.path / f"{battle}.{secrets.token_hex(4)}.incoming"

        def keep(written_at: float) -> None:
            file.flush()
            os.fsync(file.fileno())
            file.close()
            os.utime(path, (written_at, written_at))
            path.replace(LogFiles(self.path, battle).finished)
            sync_folder(self.path)

        try:
            with path.open("wb") as file:
                yield file, keep
        finally:
            path.unlink(missing_ok=True)

    def check_versions(self) -> None:
        """Raises NewerLogError if a later release left a battle unfinished."""
        for path in self.path.glob("*.part"):
            with path.open("rb") as file:
                try:
                    check_preamble(file)
                except NewerLogError as error:
                    raise NewerLogError(f"{path} is from a later release: {error}") from None
                except LogError:
                    continue

    async def open(self, battle: str, *, to_continue: bool = False) -> StoredLog | None:
        """None if there is no such log. To continue one, its torn end is cut off."""
        if not _BATTLE_ID.fullmatch(battle):
            return None
        return await asyncio.to_thread(self._open, LogFiles(self.path, battle), to_continue)

    async def remove(self, battle: str) -> None:
        await asyncio.to_thread(LogFiles(self.path, battle).remove_log)

    def set_aside(self, battle: str) -> None:
        """Keep an unreadable log for the operator, under a name that the server ignores."""
        part = LogFiles(self.path, battle).part
        with contextlib.suppress(OSError):  # it is tried again at the next start
            part.rename(part.with_suffix(".damaged"))

    async def sweep(self, older_than: float, max_bytes: float, free_bytes: float) -> Swept:
        """Remove finished logs by age, then the oldest until the folder fits and this is freed."""
        return await asyncio.to_thread(self._sweep, older_than, max_bytes, free_bytes)

    def _open(self, files: LogFiles, to_continue: bool) -> StoredLog | None:
        try:
            found = open_unfinished(files) if to_continue else open_finished(files)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise LogError(error.strerror) from error
        log = BattleLog(files, self._disk, self._clock, found.index)
        return StoredLog(log, found.notes, files.stopped.exists(), found.delay_in_doubt)

    def _sweep(self, older_than: float, max_bytes: float, free_bytes: float) -> Swept:
        sizes: Counter[str] = Counter()
        dates, stops = {}, {}
        for path in self.path.iterdir():
            with contextlib.suppress(FileNotFoundError):
                stat = path.stat()
                if path.suffix == ".stopped":
                    stops[path] = stat.st_mtime
                else:
                    sizes[path.stem] += stat.st_size
                if path.suffix == ".log":
                    dates[path.stem] = stat.st_mtime
        used_bytes, removed = sizes.total(), []
        max_bytes = min(max_bytes, used_bytes - free_bytes)
        for battle in sorted(dates, key=dates.__getitem__):
            if dates[battle] < older_than or used_bytes > max_bytes:
                with contextlib.suppress(PermissionError):  # Windows, while it is being read
                    LogFiles(self.path, battle).remove_log()
                    used_bytes -= sizes.pop(battle)
                    removed.append(battle)
        for path, stopped_at in stops.items():  # each stays for as long as its log might have
            if path.stem not in sizes and dates.get(path.stem, stopped_at) < older_than:
                path.unlink(missing_ok=True)
        return Swept(removed, set(sizes), used_bytes)
