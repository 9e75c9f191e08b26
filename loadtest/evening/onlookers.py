"""Spectators who come and go, stall, rewind, and ask for what they may not have yet."""

import asyncio
import contextlib
import gzip
import random
import time

import aiohttp
import orjson

from loadtest.evening.scene import RETRY_S, Scene
from loadtest.rig.audit import lines_of
from loadtest.rig.server import RefusedError
from loadtest.rig.standard import VIEWS
from loadtest.rig.wire import Message, Wire

STALLING = 0.05
DOWNLOADING = 0.05
WISHES = ({"type": "seek", "t": 0}, {"type": "seek", "t": 10**9}, {"type": "live"})


async def onlooker(scene: Scene) -> None:
    while True:
        await asyncio.sleep(random.uniform(0, 2 * RETRY_S))
        if scene.battles:
            visit = _download if random.random() < DOWNLOADING else _watch
            with contextlib.suppress(OSError, aiohttp.ClientError, RefusedError):
                await visit(scene, random.choice(scene.battles), random.choice(VIEWS))


async def _watch(scene: Scene, battle: str, view: str) -> None:
    ledger = scene.ledger
    stopped = battle in ledger.stopped

    def check(message: Message, now: float) -> None:
        if stopped and isinstance(message, bytes):
            ledger.fault("leaked", f"{battle} was shown after its stop was acknowledged")
        for part in lines_of(message) or [orjson.loads(message)]:
            ledger.spectator_got(battle, view, part, now)

    wire = Wire(check)
    await wire.open(scene.server.port, f"/ws/watch/{battle}?view={view}")
    with contextlib.closing(wire):
        ledger.counts["visits"] += 1
        await asyncio.sleep(random.uniform(0, 2))
        wire.send(orjson.dumps(random.choice(WISHES)))
        if random.random() < STALLING and not wire.lost:
            ledger.counts["stalls"] += 1
            wire.transport.pause_reading()
            await asyncio.sleep(random.uniform(5, 40))
        elif not wire.lost:
            await asyncio.sleep(random.uniform(0, 3))


async def _download(scene: Scene, battle: str, view: str) -> None:
    stopped = battle in scene.ledger.stopped
    replay = await scene.server.download(f"/api/battles/{battle}/replay?view={view}")
    now = time.monotonic()
    if stopped:
        scene.ledger.fault("leaked", f"{battle} has a public replay although it was stopped")
    for line in gzip.decompress(replay).splitlines():
        scene.ledger.spectator_got(battle, view, orjson.loads(line), now)
