"""One battle's files. Every call here blocks, so it is made from a thread.

ID.part is the log until the battle's stream has ended and its result is stored, and ID.log from
then on. ID.stopped, an empty file, marks STOP LIVE: no tear in the log can take that back.
"""

import os
from pathlib import Path
from typing import IO


class LogFiles:
    def __init__(self, folder: Path, battle: str) -> None:
        self.part, self.finished, self.stopped = (
            folder / f"{battle}.{suffix}" for suffix in ("part", "log", "stopped")
        )
        self._writer: IO[bytes] | None = None

    def open(self) -> IO[bytes]:
        try:
            return self.part.open("rb")
        except FileNotFoundError:
            return self.finished.open("rb")

    def append(self, record: bytes) -> None:
        if self._writer is None:
            self._writer = self.part.open("ab")
        self._writer.write(record)
        self._writer.flush()

    def sync(self) -> None:
        if self._writer is not None:
            os.fsync(self._writer.fileno())
            self._sync_folder()

    def finish(self) -> None:
        self.close()
        self.part.rename(self.finished)

    def mark_stopped(self) -> None:
        self.stopped.touch()
        self._sync_folder()

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.close()

    def remove(self) -> None:
        for path in (self.part, self.finished, self.stopped):
            path.unlink(missing_ok=True)

    def _sync_folder(self) -> None:
        if os.name == "posix":
            folder = os.open(self.part.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
