"""Moves the refs that releases up to 0.2.0 kept in DATA/refs, a file each, into the database."""

import asyncio
import shutil
from pathlib import Path

from relay.battle.listener import KeepRefs, Listener


async def move_old_refs(data: Path, worker: Listener) -> None:
    """Raises Refusal, and keeps the files, if the lobby does not store them."""
    folder = data / "refs"

    def read() -> dict[str, str]:
        return {file.name: file.read_text(errors="replace") for file in folder.glob("*")}

    if refs := await asyncio.to_thread(read):
        await worker.ask(KeepRefs(refs))
    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
