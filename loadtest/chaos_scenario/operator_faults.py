"""What an operator, or a managed Redis, does to a running site on purpose."""

import asyncio
import random
import shutil
import sys
from pathlib import Path

from redis.asyncio import Redis

from loadtest.chaos_scenario.context import ScenarioContext
from loadtest.rig.process import LOOPBACK, Process, RigError
from loadtest.rig.server import Server

DRAIN_S = 90


async def drain_worker(context: ScenarioContext) -> str:
    """A drained worker's folder is deleted, so it must hold no log."""
    worker = random.choice(context.cluster.workers)
    status = await worker.terminate()
    if (
        logs := [*worker.data.glob("battles/*.log"), *worker.data.glob("battles/*.part")]
    ) or status:
        context.checks.fault("lost", f"{worker.name} exited with {status}, and kept {logs}")
    return await _replace(worker)


async def remove_worker(context: ScenarioContext) -> str:
    (worker := random.choice(context.cluster.workers)).kill()
    return await _replace(worker)


async def _replace(worker: Server) -> str:
    shutil.rmtree(worker.data)
    await worker.start()
    return worker.name


async def restore_worker(context: ScenarioContext) -> str:
    worker = random.choice(context.cluster.workers)
    await _run(worker, "backup", backup := worker.data.with_name("backup"))
    await asyncio.sleep(age_s := random.uniform(1, 8))
    worker.kill()
    shutil.rmtree(worker.data)
    backup.rename(worker.data)
    await worker.start()
    return f"{worker.name}, from {age_s:.1f} s before"


async def restore_lobby(context: ScenarioContext) -> str:
    """The backup is of its last moment, since an older one lacks acknowledged writes by design."""
    (lobby := context.server).kill()
    await _run(lobby, "backup", backup := lobby.data.with_name("backup"))
    await _run(lobby, "restore", backup)
    for folder in (backup, lobby.data / "replaced"):
        shutil.rmtree(folder)
    await lobby.start()
    return lobby.name


async def _run(server: Server, command: str, backup: Path) -> None:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tiltyard_cli", command, "--data", server.data, backup),
        cwd=server.data.parent,
        env=server.env,
        stdout=asyncio.subprocess.DEVNULL,
    )
    if await process.wait():
        raise RigError(f"`tiltyard {command}` failed for {server.name}.")


async def fill_redis(context: ScenarioContext) -> str:
    await _tell(context.cluster.redis, "CONFIG", "SET", "maxmemory", 1)
    await asyncio.sleep(seconds := random.uniform(1, 7))
    await _tell(context.cluster.redis, "CONFIG", "SET", "maxmemory", 0)
    return f"for {seconds:.1f} s"


async def fail_over_redis(context: ScenarioContext) -> str:
    """Its address moves to another node. The old one keeps its connections, and only reads."""
    cluster = context.cluster
    old, new = cluster.redis, cluster.standby
    assert old
    assert new
    await _tell(new, "REPLICAOF", "NO", "ONE")
    for link, (process, target) in cluster.links.items():
        if target is old:
            link.server_port, cluster.links[link] = new.port, (process, new)
    await _tell(old, "REPLICAOF", LOOPBACK, new.port)
    cluster.redis, cluster.standby = new, old
    return f"to port {new.port}"


async def _tell(redis: Process | None, *command: str | int) -> None:
    assert redis
    async with Redis(host=LOOPBACK, port=redis.port) as client:
        await client.execute_command(*command)  # type: ignore[no-untyped-call]
