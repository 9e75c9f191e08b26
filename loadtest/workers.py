"""Rooms' battles in one process, and then on workers: what is left for the lobby to do."""

import asyncio
import time

import click

from loadtest.rig import options
from loadtest.rig.cluster import Cluster, run_cluster
from loadtest.rig.hosts import sleep_until
from loadtest.rig.process import RigError, gc_disabled, own_core, raise_file_limit
from loadtest.rig.report import Figures, json_option, nonzero, progress, report, run
from loadtest.rig.room_traffic import TRAFFIC_FAULTS, RoomTraffic, create_room, rooms_in_battle
from loadtest.rig.standard_load import FRAME_S, Load

DELAY_S = 1
WARM_UP_S = 3
HANDOVER_TIMEOUT_S = 60


async def play_rooms(battles: int, workers: int, seconds: int, *, direct: bool) -> Figures:
    """Every battle is live. The hosts dial the workers in turn, and tick out of step."""
    raise_file_limit(6 * battles)
    async with run_cluster(
        workers, delays_s=[DELAY_S], max_live=battles, countdown_s=0.5
    ) as cluster:
        lobby, ports = cluster.lobby, [it.port for it in cluster.workers or [cluster.lobby]]
        processes = [*cluster.servers, *filter(None, [cluster.redis])]
        rooms = [
            await create_room(lobby, f"room{n}", host_port=ports[n % len(ports)])
            for n in range(battles)
        ]
        async with rooms_in_battle(rooms, Load.entities, DELAY_S, direct=direct) as (
            hosts,
            players,
        ):
            for host in hosts:
                host.prepare(round((WARM_UP_S + seconds) / FRAME_S))
                await asyncio.sleep(0)
            traffic = RoomTraffic(hosts, players)
            lags_s = [n * FRAME_S / battles for n in range(battles)]
            with own_core(*processes), gc_disabled():
                started_at = time.monotonic()
                playing = asyncio.create_task(traffic.play(started_at, WARM_UP_S + seconds, lags_s))
                await sleep_until(started_at + WARM_UP_S)
                since, before_s = time.monotonic(), [it.cpu_s() for it in processes]
                await playing
                took_s, lobby_in_play_s = time.monotonic() - since, lobby.cpu_s() - before_s[0]
                delivered = await traffic.final_figures()
                await traffic.end_battles()
                await _until_logs_are_at_lobby(cluster, battles)
                cores = [
                    (it.cpu_s() - s) / took_s for it, s in zip(processes, before_s, strict=True)
                ]
            return {
                "lobby_cores": round(cores[0], 3),
                "lobby_cores_in_play": round(lobby_in_play_s / took_s, 3),
                "worker_cores": [round(it, 3) for it in cores[1 : 1 + workers]],
                "redis_cores": round(cores[-1], 3) if workers else None,
                "all_cores": round(sum(cores), 3),
                **delivered,
            }


async def _until_logs_are_at_lobby(cluster: Cluster, battles: int) -> None:
    """A worker removes its copy only once the lobby has stored the log."""
    wanted = [battles] + [0] * len(cluster.workers)
    give_up_at = time.monotonic() + HANDOVER_TIMEOUT_S
    while (found := [len([*it.data.glob("battles/*.log")]) for it in cluster.servers]) != wanted:
        if time.monotonic() > give_up_at:
            raise RigError(f"The lobby and its workers have {found} logs, and not {wanted}.")
        await asyncio.sleep(0.1)


async def compare_with_workers(battles: int, workers: int, seconds: int) -> Figures:
    figures = {}
    for name, count, direct in (
        ("one_process", 0, False),
        ("direct_links", workers, True),
        ("released_players", workers, False),
    ):
        progress(f"Measuring {name} for {seconds} s.")
        figures[name] = await play_rooms(battles, count, seconds, direct=direct)
    single = figures["one_process"]["all_cores"]
    for own in figures.values():
        own["lobby_vs_one_process"] = _ratio(own["lobby_cores"], single, 3)
        own["all_vs_one_process"] = _ratio(own["all_cores"], single, 3)
        own["battles_to_fill_lobby"] = _ratio(battles, own["lobby_cores"], None)
    return figures


def _ratio(part: float, whole: float, digits: int | None) -> float | None:
    """None if ``whole`` is too small for the kernel's clock to measure."""
    return round(part / whole, digits) if whole else None


@click.command()
@click.option("--battles", type=options.POSITIVE, default=48, help="Rooms in battle at once.")
@click.option("--workers", type=click.IntRange(1, 8), default=2, help="Workers beside the lobby.")
@options.seconds_option
@json_option
def command(battles: int, workers: int, seconds: int, as_json: bool) -> None:
    """The CPU of rooms' battles in one process, and on workers with and without direct links.

    Each figure is the CPU taken until the battles have ended and the lobby has all their logs, over
    the seconds played. Only lobby_cores_in_play leaves out results and logs.

    battles_to_fill_lobby is how many such battles would take one whole core of the lobby, if its
    cost grew in proportion. Needs redis-server.
    """
    figures = run(compare_with_workers(battles, workers, seconds))
    faults = [
        f"{name}: {fault}"
        for name, own in figures.items()
        for fault in nonzero(own, *TRAFFIC_FAULTS)
    ]
    report("Workers", figures, as_json=as_json, faults=faults)
