"""A cup's stages as they are played: shrunk to fit those who came, each with its field."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from cups.formats import FORMATS
from cups.formats.fixtures import Field, Section, Seed
from cups.record import Cup
from cups.terms import CupTerms, Stage


class StagePlan(NamedTuple):
    number: int
    terms: Stage
    """Shrunk to fit its players."""
    players: int
    """Until it is drawn, how many it expects."""
    rounds: int
    """In a double elimination, those of the winners' bracket."""
    field: Field | None
    """None until it is drawn."""

    @property
    def ended_early(self) -> bool:
        """Swiss ran out of rounds without a rematch, or of players."""
        return bool(self.field and self.field.rounds and not self.field.rounds[-1].pairs)

    @property
    def rounds_to_draw(self) -> int:
        drawn = len(self.field.rounds) if self.field else 0
        return self.rounds - drawn if self.terms.format == "swiss" and not self.ended_early else 0


def plan_stages(cup: Cup) -> list[StagePlan]:
    fields = [_first_field(cup), _second_field(cup)]
    players = len(cup.draw.order) if cup.draw else cup.terms.seats
    return plan_for(cup.terms.planned_stages, players, fields)


def most_rounds(stages: Sequence[Stage], players: int) -> int:
    return sum(plan.rounds for plan in plan_for(stages, players))


def map_round(terms: CupTerms, plan: StagePlan, section: Section, number: int) -> int:
    """A round's number in `Maps.rounds`, which counts through the stages of a full cup.

    A bracket that shrinks loses its first rounds, so that the final keeps its map.
    """
    if plan.terms.has_table:
        return number
    winners_round = {"L": number // 2 + 1, "F": plan.rounds}.get(section, number)
    return most_rounds(terms.planned_stages, terms.seats) - plan.rounds + winners_round


def plan_for(
    stages: Sequence[Stage], players: int, fields: Sequence[Field | None] = (None, None)
) -> list[StagePlan]:
    """The stages as they are played by this many. Without `fields`, as they would be."""
    plans = []
    for number, (stage, field) in enumerate(zip(stages, fields, strict=False), 1):
        if field and number > 1:
            players = len(field.seeds)
        # Late entrants can make a third-place match possible, and can advance. They add no rounds.
        entrants = len(field.entrants) if field else players
        stage = _shrink(stage, entrants)
        rounds = FORMATS[stage.format].round_count(stage, players)
        plans.append(StagePlan(number, stage, entrants, rounds, field))
        players = min(entrants, stage.groups * (stage.advance or 0))
    return plans


@lru_cache
def _shrink(stage: Stage, players: int) -> Stage:
    groups, advance = max(1, min(stage.groups, players // 2)), stage.advance
    if advance is not None:
        largest_group = -(-players // groups)
        advance = min(max(advance, 2 if groups == 1 else 1), largest_group)
    third_place = stage.third_place and players >= 4
    return replace(stage, groups=groups, advance=advance, third_place=third_place)


def _first_field(cup: Cup) -> Field | None:
    if cup.draw is None:
        return None
    seeds = [Seed(entrant, cup.draw.at) for entrant in cup.draw.order]
    for player, late in cup.late_entries.items():
        seeds += [Seed(None, cup.draw.at)] * (late.seed - len(seeds))
        seeds[late.seed - 1] = Seed(player, late.at)
    for player, seed in cup.swapped_seeds.items():
        seeds[seed - 1] = seeds[seed - 1]._replace(entrant=player)
    return Field(cup.draw.at, seeds, cup.swiss_rounds)


def _second_field(cup: Cup) -> Field | None:
    if (drawn := cup.second_stage) is None:
        return None
    return Field(drawn.at, [Seed(entrant, drawn.at) for entrant in drawn.order])
