"""Which battle each of a host's refs named: a small file each, which outlives a restart."""

import asyncio
import contextlib
import hashlib
import logging
from pathlib import Path

from relay.log.disk import Disk

logger = logging.getLogger(__name__)


class Refs:
    def __init__(self, path: Path, disk: Disk) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._disk = disk

    def remember(self, game: str, ref: str, battle: str) -> None:
        def write() -> None:
            try:
                self._file(game, ref).write_text(battle)
            except OSError as error:
                logger.error("A ref was not stored: %s", error.strerror, extra={"battle": battle})

        self._disk.submit(write)

    async def recall(self, game: str, ref: str) -> str | None:
        try:
            return await asyncio.to_thread(self._file(game, ref).read_text, errors="replace")
        except OSError:
            return None

    async def sweep(self, older_than: float) -> None:
        await asyncio.to_thread(self._sweep, older_than)

    def _sweep(self, older_than: float) -> None:
        for file in self._path.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if file.stat().st_mtime < older_than:
                    file.unlink()

    def _file(self, game: str, ref: str) -> Path:
        return self._path / hashlib.sha256(f"{game}\n{ref}".encode()).hexdigest()[:32]
