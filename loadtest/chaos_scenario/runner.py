"""Starts a scenario's servers and clients, lets them finish, and makes the final checks."""

import asyncio
import contextlib
import logging
import random
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import orjson

from loadtest.chaos_scenario import game
from loadtest.chaos_scenario.checks import VIOLATIONS, Result
from loadtest.chaos_scenario.context import ScenarioContext
from loadtest.chaos_scenario.cup_runs import SHORT_ROUND_S, played_cup, reported_cup
from loadtest.chaos_scenario.host_battles import opened_battle
from loadtest.chaos_scenario.live_rooms import live_room
from loadtest.chaos_scenario.operator_faults import DRAIN_S
from loadtest.chaos_scenario.spectators import spectator
from loadtest.rig.cluster import run_cluster
from loadtest.rig.faulty_proxy import FaultyProxy
from loadtest.rig.process import Process
from loadtest.rig.report import Figures, progress
from loadtest.rig.server import RefusedError, Server
from tiltyard import Host
from tiltyard.errors import Refused

PLAYED_CUPS = 4
REPORTED_CUPS = 2
LIVE_ROOMS = 2
OPENED_BATTLES = 2
CUT_EACH_SECOND = 0.03
FINISH_TIMEOUT_S = 120
TALLIES = (
    *("cups", "games", "votes", "reports", "stops", "cuts", "visits", "stalls"),
    *("messages_checked", "linked_frames"),
)
SETTINGS = {
    "default_game": game.GAME,
    "delays_s": [game.DELAY_S, game.LONGER_DELAY_S],
    "max_live": 200,
    "drain_s": DRAIN_S,
    "cup_min_round_minutes": SHORT_ROUND_S / 60,
    "host_grace_s": game.PLAYER_CLOCK_S,
    "return_s": game.PLAYER_CLOCK_S,
    "idle_s": game.PLAYER_CLOCK_S,
    "idle_warning_s": game.PLAYER_CLOCK_S * 0.75,
    **dict.fromkeys(("countdown_s", "game_over_s", "lot_s", "map_shown_s"), 0.2),
}
_INJECTED_ERRORS = ("File too large", "disk I/O error", "database is locked")


@contextlib.asynccontextmanager
async def run_scenario(
    spectators: int, workers: int = 0, code: Path | None = None, logs: Path | None = None
) -> AsyncIterator[ScenarioContext]:
    """On leaving, the cups finish and are checked, and logs and database are copied to ``logs``."""
    logging.getLogger("tiltyard").setLevel(logging.ERROR)  # Lost connections are expected.
    async with contextlib.AsyncExitStack() as stack:
        cluster = await stack.enter_async_context(
            run_cluster(workers, code, faulty=True, **SETTINGS)
        )
        proxy = await stack.enter_async_context(FaultyProxy(cluster.lobby.port))
        journal = cluster.lobby.log.with_name("results.jsonl")
        journal.touch()
        hosts = [_host(cluster.lobby, proxy, journal, n) for n in range(workers + 1)]
        for host in hosts:
            await stack.enter_async_context(host.running())
        if logs:
            for file in (journal, *(process.log for process in (*cluster.servers, *hosts))):
                stack.callback(shutil.copy, file, logs)
            stack.callback(_copy_database, cluster.lobby, logs)
        async with asyncio.TaskGroup() as tasks:
            context = ScenarioContext(cluster, proxy, hosts, tasks)
            async with _clients(context, spectators):
                yield context
        checks = context.checks
        checks.check_results(Result(**orjson.loads(it)) for it in journal.read_bytes().splitlines())
        for server in cluster.servers:
            for trace in server.exceptions():
                if not any(error in trace for error in _INJECTED_ERRORS):
                    checks.fault("wrong", f"{server.name} logged {trace}")


def _copy_database(lobby: Server, folder: Path) -> None:
    for file in lobby.data.glob("*.db*"):
        shutil.copy(file, folder)


def figures(context: ScenarioContext) -> Figures:
    return {name: context.checks.counts[name] for name in (*VIOLATIONS, *TALLIES)}


def _host(server: Server, proxy: FaultyProxy, journal: Path, number: int) -> Process:
    return Process(
        [sys.executable, "-m", "loadtest.chaos_scenario.host", proxy.url, str(journal)],
        log=server.log.with_name(f"host{number}.log"),
        env={"TILTYARD_HOST_KEY": server.host_key},
    )


@contextlib.asynccontextmanager
async def _clients(context: ScenarioContext, spectators: int) -> AsyncIterator[None]:
    start = context.tasks.create_task
    async with Host(context.proxy.url, key=context.server.host_key) as host:
        activities = (
            [lambda: played_cup(context)] * PLAYED_CUPS
            + [lambda: reported_cup(context)] * REPORTED_CUPS
            + [lambda: live_room(context)] * LIVE_ROOMS
            + [lambda: opened_battle(context, host)] * OPENED_BATTLES
        )
        finishing = [start(_repeat(context, activity)) for activity in activities]
        endless = [start(spectator(context)) for _ in range(spectators)]
        endless.append(start(_cut_connections(context)))
        yield
        progress("Letting the cups finish.")
        context.closing = True
        _, unfinished = await asyncio.wait(finishing, timeout=FINISH_TIMEOUT_S)
        for task in unfinished:
            where = _waiting_in(task.get_coro())
            context.checks.fault("stuck", f"after {FINISH_TIMEOUT_S} s, still in {where}")
        for task in (*unfinished, *endless):
            task.cancel()


def _waiting_in(coroutine: Any) -> str:
    """The calls that it is in, with the cup or battle that each is about."""
    calls = []
    while frame := getattr(coroutine, "cr_frame", None):
        names = frame.f_locals
        about = names.get("path") or getattr(names.get("battle"), "id", None) or names.get("room")
        calls.append(f"{frame.f_code.co_name}:{frame.f_lineno}" + (f" ({about})" if about else ""))
        coroutine = coroutine.cr_await
    return " > ".join(calls)


async def _repeat(context: ScenarioContext, activity: Callable[[], Awaitable[None]]) -> None:
    while not context.closing:
        try:
            await activity()
        except* (RefusedError, Refused) as refusals:
            # Each request is valid, given what was acknowledged before it.
            context.checks.fault("lost", str(refusals.exceptions[0]))
            await asyncio.sleep(1)


async def _cut_connections(context: ScenarioContext) -> None:
    while not context.closing:
        await asyncio.sleep(random.uniform(0, 2))
        context.checks.counts["cuts"] += sum(it.cut(CUT_EACH_SECOND) for it in context.proxies)
