"""Whole cups under spectators, while processes, links, the database and the disk fail."""

import asyncio
import itertools
import random
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import click

from loadtest.chaos_scenario import runner
from loadtest.chaos_scenario.faults import FAULTS, WORKER_FAULTS, in_random_order
from loadtest.rig import options
from loadtest.rig.checkout import checkout
from loadtest.rig.process import CAN_FAIL_WRITES
from loadtest.rig.report import Figures, json_option, progress, report, run

ALL_FAULTS = FAULTS | WORKER_FAULTS
KILLS = ("kill_server",) * 3 + ("kill_host",)
WARM_UP_S = 4
BETWEEN_FAULTS_S = (0.3, 2)


async def chaos(
    plan: Sequence[str], spectators: int, workers: int, code: Path | None, logs: Path | None
) -> tuple[Figures, list[str]]:
    started_at = time.monotonic()
    async with runner.run_scenario(spectators, workers, code, logs) as context:
        await asyncio.sleep(WARM_UP_S)
        for number, kind in enumerate(plan, 1):
            await asyncio.sleep(random.uniform(*BETWEEN_FAULTS_S))
            at = datetime.now(UTC).strftime("%H:%M:%S")
            done = await ALL_FAULTS[kind](context)
            progress(f"{at} Fault {number} of {len(plan)}: {kind}, {done}.")
    figures = {
        "faults": len(plan),
        "kills": sum(kind.startswith("kill") for kind in plan),
        "host_kills": plan.count("kill_host"),
        "seconds": round(time.monotonic() - started_at),
    }
    return figures | runner.figures(context), context.checks.examples


@click.command()
@click.option("--faults", type=options.POSITIVE, default=18, help="How many faults to inject.")
@click.option("--only", type=click.Choice(ALL_FAULTS), multiple=True, help="This kind. Repeatable.")
@click.option("--kills", type=options.POSITIVE, help="Only kill the server and hosts, so often.")
@click.option("--workers", type=click.IntRange(0, 8), default=0, help="Workers, on a Redis.")
@click.option("--spectators", type=options.POSITIVE, default=100, help="Spectators at once.")
@options.commit_option
@click.option(
    "--logs",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the logs and the database here.",
)
@json_option
def command(
    faults: int,
    only: tuple[str, ...],
    kills: int | None,
    workers: int,
    spectators: int,
    commit: str | None,
    logs: Path | None,
    as_json: bool,
) -> None:
    """Inject faults during whole cups, and count broken guarantees.

    \b
    lost    an acknowledged write that is no longer there
    early   a frame or result shown before its delay
    leaked  a secret shown across the fog, or a battle after its stop
    unfair  a game lost by a player who did nothing wrong
    missed  frames lost on a direct link when another process was killed
    wrong   a result that no host gave, or an exception in a server's log
    stuck   a cup that never finished
    """
    possible = [*(ALL_FAULTS if workers else FAULTS)]
    if not CAN_FAIL_WRITES:
        possible.remove("full_disk")
    for kind in set(only) - set(possible):
        needs = "--workers" if kind in WORKER_FAULTS else "Linux"
        raise click.UsageError(f"The fault {kind} needs {needs}.")
    if logs:
        logs.mkdir(parents=True, exist_ok=True)
    kinds = itertools.cycle(KILLS) if kills else in_random_order(only or possible)
    with checkout(commit) as code:
        plan = list(itertools.islice(kinds, kills or faults))
        figures, found = run(chaos(plan, spectators, workers, code, logs))
    report("Chaos", figures, as_json=as_json, faults=found)
