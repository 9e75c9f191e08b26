"""Runs Skirmish for Tiltyard: the battles that rooms ask for, and exhibitions between bots."""

import asyncio
import logging
from random import choice

import tiltyard
from skirmish import frames
from skirmish.battle import Rules
from skirmish.commands import CommandError
from skirmish.game import Game
from skirmish.running_battles import RunningBattles
from skirmish.terrain import HEIGHT, SEEDS, WIDTH
from skirmish.units import SIDES, TICK_MS
from tiltyard.messages import Command, PlayerInfo, Players

log = logging.getLogger("skirmish")

_MOST_CATCH_UP_S = 1.0  # after a longer stall the battle goes on from where it was
_RETRY_S = 5.0
_PAIRINGS = (("Bot-Hard", "Bot-Hard"), ("Bot-Hard", "Bot-Normal"), ("Bot-Normal", "Bot-Hard"))
_PLACES = ("Alder", "Barrow", "Crow", "Elder", "Harrow", "Heron", "Otter", "Thorn", "Wolf")
_LANDFORMS = ("Crossing", "Dale", "Fell", "Field", "Ford", "Heath", "Mere", "Moor", "Reach")


async def play_for_room(running: RunningBattles, battle: tiltyard.Battle) -> None:
    with running.keep(battle.id):
        await run(battle, set_up(battle, battle.seed))


async def exhibit(
    host: tiltyard.Host,
    running: RunningBattles,
    players: Players,
    delay_s: float | None,
    follows: str | None = None,
    **options: object,
) -> str:
    """Play one live battle between two bots, on a random map. Returns its id."""
    ground = {
        "name": f"{choice(_PLACES)} {choice(_LANDFORMS)}",
        "seed": choice(SEEDS),
        "width": WIDTH,
        "height": HEIGHT,
    }
    blue, red = players.blue.model_dump(), players.red.model_dump()
    battle = await host.open(blue, red, map=ground, delay_s=delay_s, follows=follows)
    with running.keep(battle.id):
        await run(battle, set_up(battle, choice(SEEDS), **options))
    return battle.id


async def keep_exhibiting(
    host: tiltyard.Host, running: RunningBattles, delay_s: float | None
) -> None:
    """Open one bot battle after another, carrying each one's spectators on to the next."""
    previous = None
    while not host.draining:
        blue, red = (
            PlayerInfo(id=f"skirmish-{side}", name=bot, bot=bot)
            for side, bot in zip(SIDES, choice(_PAIRINGS), strict=True)
        )
        players = Players(blue=blue, red=red)
        try:
            previous = await exhibit(host, running, players, delay_s, previous, level=2)
        except (tiltyard.Refused, tiltyard.BattleOver) as error:
            log.warning("an exhibition did not go ahead: %s", error)
            previous = None
            await asyncio.sleep(_RETRY_S)


async def run(battle: tiltyard.Battle, game: Game, tick_s: float = TICK_MS / 1000) -> None:
    """Play a game to its end, a step each `tick_s`."""
    field, clock = game.battle, asyncio.get_running_loop().time
    due_s = clock()
    while True:
        battle.update(
            frames.entities(field),
            t_ms=field.t_ms,
            events=field.events,
            state=frames.state(field),
        )
        if field.over:
            return await battle.end(field.winner, "castle", draw=field.winner is None)
        due_s = max(due_s + tick_s, clock() - _MOST_CATCH_UP_S)
        await asyncio.sleep(due_s - clock())
        for message in battle.poll():
            if isinstance(message, Command):
                try:
                    field.command(message.side, message.data)
                except CommandError as error:
                    battle.reject(message, error.message, code=error.code)
        game.step()


def set_up(battle: tiltyard.Battle, seed: int, **options: object) -> Game:
    rules = Rules.model_validate(battle.options | options)
    bots = {side: bot for side in SIDES if (bot := battle.players[side].get("bot"))}
    return Game(battle.map.get("seed", 0), seed, rules, bots)
