"""`python -m skirmish.ladder`: measures the bots against each other, over seeded games."""

from itertools import pairwise
from statistics import median
from time import process_time
from typing import NamedTuple

import click

from skirmish.battle import Rules
from skirmish.bots import SKILLS
from skirmish.game import Game
from skirmish.units import RIVAL, SIDES


class Outcome(NamedTuple):
    won: bool
    length_s: float
    first_blow_s: float


def play(bot: str, rival: str, seed: int) -> Outcome:
    """One game. Any eight seeds in a row cover both sides, both levels and the Wilds on and off."""
    side = SIDES[seed % 2]
    rules = Rules(level=2 if seed // 2 % 2 else 1, wilds=bool(seed // 4 % 2))
    game = Game(seed, seed, rules, {side: bot, RIVAL[side]: rival})
    battle, first_blow_ms = game.battle, 0
    while not battle.over:
        game.step()
        if battle.events and not first_blow_ms:
            first_blow_ms = battle.t_ms * any(event["kind"] == "hit" for event in battle.events)
    return Outcome(battle.winner == side, battle.t_ms / 1000, first_blow_ms / 1000)


@click.command()
@click.option("--games", type=click.IntRange(1), default=100, show_default=True)
@click.option("--first-seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--pair",
    "pairs",
    type=(click.Choice(list(SKILLS)), click.Choice(list(SKILLS))),
    multiple=True,
    help="Two bots to match. By default, each bot and the one below it.",
)
def main(games: int, first_seed: int, pairs: tuple[tuple[str, str], ...]) -> None:
    """Play bots against each other, and print who wins and how long it takes."""
    for bot, rival in pairs or pairwise(reversed(SKILLS)):
        began_s = process_time()
        outcomes = [play(bot, rival, first_seed + n) for n in range(games)]
        lengths = [outcome.length_s for outcome in outcomes]
        click.echo(
            f"{bot} beat {rival} in {sum(outcome.won for outcome in outcomes)} of {games}; "
            f"length {min(lengths):.0f} to {max(lengths):.0f} s, median {median(lengths):.0f}; "
            f"first blow by {max(outcome.first_blow_s for outcome in outcomes):.0f} s; "
            f"{(process_time() - began_s) / games:.2f} s of CPU a game"
        )


if __name__ == "__main__":
    main()
