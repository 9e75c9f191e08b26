"""One battle's files. Every call here blocks, so it is made from a thread.

ID.part     the log, until the battle's stream has ended and its result is stored
ID.log      the log from then on
ID.stopped  an empty file that marks STOP LIVE, which no damage and no restore can then undo
ID.notes    a second copy of an unfinished log's delays and result, for the same reason
ID.index    a cache of a finished log's index
ID.views    a cache: a log of every view, made from one that has only frames. It holds no note.
            It is ID.making until it is whole, and its index is ID.views-index
"""

import os
from pathlib import Path
from typing import IO

_OF_VIEWS = (".making", ".views", ".views-index")


class LogFiles:
    def __init__(self, folder: Path, battle: str) -> None:
        self.part, self.finished, self.stopped, self.notes, self.index = (
            folder / f"{battle}.{suffix}" for suffix in ("part", "log", "stopped", "notes", "index")
        )
        self.rewritten = folder / f"{battle}.new"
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
            sync_folder(self.part.parent)

    def mark_finished(self) -> None:
        if self.part.exists():
            self.part.replace(self.finished)
        self.notes.unlink(missing_ok=True)

    def mark_stopped(self) -> None:
        if not self.stopped.exists():
            self.stopped.touch()
            sync_folder(self.part.parent)

    def append_note_copy(self, record: bytes) -> None:
        with self.notes.open("ab") as file:
            file.write(record)
            file.flush()
            os.fsync(file.fileno())

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.close()

    def remove_log(self) -> None:
        """A stop is left, since a backup may bring the log back."""
        for path in (self.part, self.finished, self.notes, self.index, self.rewritten):
            path.unlink(missing_ok=True)
        ViewFiles(self).remove()

    def remove(self) -> None:
        self.remove_log()
        self.stopped.unlink(missing_ok=True)


class ViewFiles(LogFiles):
    def __init__(self, of: LogFiles) -> None:
        super().__init__(of.part.parent, of.part.stem)
        self.part, self.finished, self.index = (of.part.with_suffix(it) for it in _OF_VIEWS)
        self._of = of

    def mark_finished(self) -> None:
        self.part.replace(self.finished)
        if not (self._of.part.exists() or self._of.finished.exists()):
            self.remove()  # the battle was removed meanwhile

    def remove(self) -> None:
        for path in (self.part, self.finished, self.index):
            path.unlink(missing_ok=True)


def write_durably(path: Path, content: bytes) -> None:
    """Replace a small file, so that even a machine's crash leaves the old one or the new."""
    with (new := path.with_suffix(".new")).open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    new.replace(path)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    if os.name == "posix":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
