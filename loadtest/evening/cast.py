"""Brings an evening's server, hosts, players and spectators together, and sees them out."""

import asyncio
import contextlib
import logging
import random
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

import orjson

from loadtest.evening import game
from loadtest.evening.exhibitions import LONGER_DELAY_S, exhibition
from loadtest.evening.ledger import FAULTS, Result
from loadtest.evening.onlookers import onlooker
from loadtest.evening.organisers import played_cup, reported_cup
from loadtest.evening.proxy import Proxy
from loadtest.evening.scene import Scene
from loadtest.rig.process import Process
from loadtest.rig.report import Figures, progress
from loadtest.rig.server import RefusedError, serve
from tiltyard import Host
from tiltyard.errors import Refused

PLAYED_CUPS = 3
REPORTED_CUPS = 2
EXHIBITIONS = 2
CUT_EACH_SECOND = 0.03
FINISH_TIMEOUT_S = 120
TALLIES = ("cups", "games", "reports", "stops", "cuts", "visits", "stalls", "messages_checked")
SETTINGS = {
    "default_game": game.GAME,
    "delays_s": [game.DELAY_S, LONGER_DELAY_S],
    "countdown_s": 0.2,
    "game_over_s": 0.2,
    "host_grace_s": 6,
}


@contextlib.asynccontextmanager
async def evening(spectators: int) -> AsyncIterator[tuple[Scene, Process]]:
    """Yields the scene and the host's process. On leaving, the cups finish and are checked."""
    logging.getLogger("tiltyard").setLevel(logging.ERROR)  # Lost connections are the plan.
    async with serve(**SETTINGS) as server:
        scene = Scene(server, Proxy(server.port))
        journal = server.log.with_name("results.jsonl")
        journal.touch()
        async with scene.proxy.listening():
            host = Process(
                [sys.executable, "-m", "loadtest.evening.host", scene.proxy.url, str(journal)],
                log=server.log.with_name("host.log"),
                env={"TILTYARD_HOST_KEY": server.host_key},
            )
            try:
                await host.start()
                async with _under_way(scene, spectators):
                    yield scene, host
            finally:
                host.kill()
        scene.ledger.settle(Result(**orjson.loads(it)) for it in journal.read_bytes().splitlines())
        _count_crashes(scene, server.log)


def figures(scene: Scene) -> Figures:
    return {name: scene.ledger.counts[name] for name in (*FAULTS, *TALLIES)}


@contextlib.asynccontextmanager
async def _under_way(scene: Scene, spectators: int) -> AsyncIterator[None]:
    async with (
        Host(scene.proxy.url, key=scene.server.host_key) as own_lobby,
        asyncio.TaskGroup() as group,
    ):
        acts = (
            [lambda: played_cup(scene)] * PLAYED_CUPS
            + [lambda: reported_cup(scene)] * REPORTED_CUPS
            + [lambda: exhibition(scene, own_lobby)] * EXHIBITIONS
        )
        finishing = [group.create_task(_repeat(scene, act)) for act in acts]
        endless = [group.create_task(onlooker(scene)) for _ in range(spectators)]
        endless.append(group.create_task(_cut_sockets(scene)))
        yield
        progress("Letting the cups finish.")
        scene.closing = True
        _, unfinished = await asyncio.wait(finishing, timeout=FINISH_TIMEOUT_S)
        for _ in unfinished:
            scene.ledger.fault("stuck", f"a cup or battle did not end within {FINISH_TIMEOUT_S} s")
        for task in (*unfinished, *endless):
            task.cancel()


async def _repeat(scene: Scene, act: Callable[[], Awaitable[None]]) -> None:
    while not scene.closing:
        try:
            await act()
        except (RefusedError, Refused) as refusal:
            # Each request is in order, given what was acknowledged before it.
            scene.ledger.fault("lost", str(refusal))
            await asyncio.sleep(1)


async def _cut_sockets(scene: Scene) -> None:
    while not scene.closing:
        await asyncio.sleep(random.uniform(0, 2))
        scene.ledger.counts["cuts"] += scene.proxy.cut(CUT_EACH_SECOND)


def _count_crashes(scene: Scene, log: Path) -> None:
    """An exception that the server survived is a fault all the same."""
    for trace in log.read_text(errors="replace").split("Traceback (most recent call last)")[1:]:
        scene.ledger.fault("wrong", f"the server logged an exception{trace[:3000]}")
