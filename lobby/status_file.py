"""DATA/status.json: every process with its load, for `tiltyard admin status` to read."""

import asyncio
import contextlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from lobby.battles.workers import Workers
from relay.battle_server import BattleServer
from relay.load import Load
from relay.settings import RelaySettings
from tiltyard_web.clock import Clock

STATUS_FILE = "status.json"
WRITE_EVERY_S = 2


class ProcessStatus(BaseModel):
    kind: Literal["lobby", "worker", "edge"]
    name: str = ""
    url: str = ""
    load: Load = Load()
    problem: str | None = None


class ServerStatus(BaseModel):
    written_at: float
    processes: list[ProcessStatus]


async def keep_writing(
    settings: RelaySettings, clock: Clock, battle_server: BattleServer, workers: Workers
) -> None:
    path = settings.data / STATUS_FILE
    try:
        while True:
            processes = _processes(settings, battle_server, workers)
            status = ServerStatus(written_at=clock.now(), processes=processes)
            await asyncio.to_thread(_replace, path, status.model_dump_json())
            await asyncio.sleep(WRITE_EVERY_S)
    finally:
        with contextlib.suppress(OSError):
            path.unlink()


def _processes(
    settings: RelaySettings, battle_server: BattleServer, workers: Workers
) -> list[ProcessStatus]:
    found = [ProcessStatus(kind="lobby", url=settings.site_url, load=battle_server.load())]
    for name, worker in workers:
        if status := worker.status:
            load = status.load if worker.send else Load(logs_waiting=status.load.logs_waiting)
            problems = [] if worker.send else ["out of reach"]
            if load.logs_waiting:
                problems.append(f"{load.logs_waiting} logs wait for the lobby to take them")
            problem = "; ".join(problems) or None
            found.append(
                ProcessStatus(
                    kind="worker", name=name, url=status.public_url, load=load, problem=problem
                )
            )
    for name, reason in workers.refused.items():
        found.append(ProcessStatus(kind="worker", name=name, problem=f"refused: {reason}"))
    for edge in battle_server.mirroring.routes.edges() if battle_server.mirroring else ():
        found.append(ProcessStatus(kind="edge", url=edge.url, load=edge.load))
    return found


def _replace(path: Path, text: str) -> None:
    with contextlib.suppress(OSError):  # On a full disk the reader finds it stale, and says so.
        (new := path.with_suffix(".new")).write_text(text, "utf-8")
        new.replace(path)
