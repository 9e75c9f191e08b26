"""Whole cups, one after another: some played in rooms, some decided by a host's reports."""

import asyncio
import contextlib
import random
import secrets
import time
from collections.abc import Sequence

from loadtest.chaos_scenario import game
from loadtest.chaos_scenario.checks import Cup
from loadtest.chaos_scenario.context import RETRY_S, ScenarioContext
from loadtest.chaos_scenario.room_player import check_history, play_match
from loadtest.rig.server import RefusedError
from tiltyard.errors import TiltyardError

POLL_S = 0.25
SHORT_ROUND_S = 6


async def played_cup(context: ScenarioContext) -> None:
    """A live best-of-3 knockout with map votes. A stranger keeps reading it, to find spoilers."""
    terms = {"preset": "friends", "format": "knockout", "seats": 4, "best_of": 3}
    terms |= {"pool": [11, 12, 13, 14, 15], "vetoes": 1}
    path, players = await _start(context, 4, terms | {"live": True, "delay_s": game.DELAY_S})
    async with asyncio.TaskGroup() as group:
        entrants = [group.create_task(_entrant(context, path, player)) for player in players]
        while True:
            cup = await context.call("GET", path)
            context.checks.public_saw(cup, time.monotonic())
            if cup["state"] != "running":
                break
            await asyncio.sleep(POLL_S)
        for entrant in entrants:
            entrant.cancel()
    for player in players:
        await check_history(context, player)
    _check_finished(context, cup, players)


async def reported_cup(context: ScenarioContext) -> None:
    """A double elimination. Each report, however often it is sent, decides exactly one match."""
    terms = {"preset": "open", "format": "double", "seats": 8}
    path, players = await _start(context, random.randint(4, 8), terms)
    winners: dict[str, str] = {}
    while True:
        cup = await context.call("GET", path)
        decided = {it["id"]: it["winner"] for it in cup["matches"] if it["state"] == "decided"}
        ready = [it for it in cup["matches"] if it["state"] == "ready"]
        if decided != winners:
            kind = "wrong" if winners.items() <= decided.items() else "lost"
            context.checks.fault(kind, f"{path} has decided {decided} after reports of {winners}")
            return
        if not ready:
            break
        match = random.choice(ready)
        winner = winners[match["id"]] = random.choice(match["players"])
        report = {"id": secrets.token_hex(8), "players": match["players"], "winner": winner}
        await context.call("POST", "/api/reports", report, token=context.server.host_key)
        context.checks.counts["reports"] += 1
        await asyncio.sleep(random.uniform(0, POLL_S))
    _check_finished(context, cup, players)


async def report_across_deadline(context: ScenarioContext) -> str:
    """The server is down until after a match's deadline, and then its host repeats a report."""
    terms = {"preset": "open", "seats": 4, "round_minutes": SHORT_ROUND_S / 60}
    path, players = await _start(context, 2, terms)
    context.server.kill()
    await asyncio.sleep(SHORT_ROUND_S)
    await context.server.start()
    winner = players[-1]  # The worse seed, who would lose by the clock.
    report = {"id": secrets.token_hex(8), "players": players, "winner": winner}
    await context.call("POST", "/api/reports", report, token=context.server.host_key)
    if (champion := (await context.call("GET", path))["champion"]) != winner:
        context.checks.fault("unfair", f"{winner} won {path}, and its champion is {champion}")
    return f"for over {SHORT_ROUND_S} s"


async def _start(
    context: ScenarioContext, count: int, terms: dict[str, object]
) -> tuple[str, list[str]]:
    """New players each time, so that no limit on one person's cups is met."""
    name = secrets.token_hex(4)
    players = [f"{name}-{seat}" for seat in range(count)]
    tokens = [context.server.token(player) for player in players]
    terms = {"name": f"Cup {name}", **terms}
    path = f"/api/cups/{(await context.call('POST', '/api/cups', terms, token=tokens[0]))['id']}"
    for token in tokens:
        await context.call("POST", f"{path}/entries", {"accept_live": True}, token=token, once=True)
    await context.call("POST", f"{path}/start", token=tokens[0], once=True)
    return path, players


def _check_finished(context: ScenarioContext, cup: Cup, players: Sequence[str]) -> None:
    entrants = {player for match in cup["matches"] for player in match["players"] if player}
    if cup["state"] == "finished" and cup["champion"] and entrants == set(players):
        context.checks.counts["cups"] += 1
    else:
        context.checks.fault("lost", f"a cup of {players} ended as: {cup}")


async def _entrant(context: ScenarioContext, path: str, player: str) -> None:
    token = context.server.token(player)
    while (cup := await context.call("GET", path, token=token))["state"] == "running":
        for match in cup["matches"]:
            if player in match["players"] and match["state"] == "ready":
                # The match may be decided, or the server gone, by the time that either is tried.
                with contextlib.suppress(RefusedError, TiltyardError):
                    play = f"{path}/matches/{match['id']}/play"
                    room = (await context.call("POST", play, token=token))["room"]
                    await play_match(
                        context, context.proxy.url, room, _short_token(context, player)
                    )
        await asyncio.sleep(2 * RETRY_S)


def _short_token(context: ScenarioContext, player: str) -> str:
    """It expires early in the match, so its player returns on a token that has lapsed."""
    return context.server.token(player, exp=round(time.time()) + game.TOKEN_S)
