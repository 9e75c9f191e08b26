"""Cups to test on. Player `p1` entered first and has the best rating."""

from random import Random

import pytest

from cups import deadlines, entries, live, next_round, results, start
from cups.errors import RuleError
from cups.record import Cup, Game, LiveSettings, Person
from cups.secrecy import CupViews, in_truth
from cups.terms import CupTerms, Map, Stage
from cups.validation import check_terms
from verdicts import Verdict

HOUR, DAY = 3600, 86_400
ORGANISER = "organiser"
DRAW = "a draw"
RATINGS = {f"p{n}": 2000 - n for n in range(1, 513)}


def draw_inputs(seed=0, ratings=None):
    random = Random(seed)

    def new_map(unlike):
        number = random.choice(sorted({*range(12)} - {taken.seed for taken in unlike}))
        return Map(f"Seed {number}", number)

    return start.DrawInputs(random, new_map, ratings or RATINGS)


def make(players=0, preset="open", format="knockout", seats=None, is_live=True, **terms):
    if seats is None:
        seats = 8 if format == "league" else max(4, 1 << (players - 1).bit_length())
    lifetime_s = (180 if preset == "open" else 30) * DAY
    terms = {
        "grace_s": 7 * DAY,
        "round_s": DAY,
        "lifetime_s": lifetime_s,
        "unstarted_s": 30 * DAY,
    } | terms
    cup = Cup(
        "c",
        CupTerms("Cup", "g", preset, format, seats, **terms),
        person(ORGANISER),
        0,
        LiveSettings(is_live, 180),
    )
    check_terms(cup.terms)
    for number in range(1, players + 1):
        entries.enter(cup, person(f"p{number}"), is_live, 0)
    return cup


def person(player, confirmed=True):
    return Person(player, player.title(), confirmed)


def started(players, preset="open", format="knockout", seed=0, **terms):
    cup = make(players, preset, format, **terms)
    start.start(cup, ORGANISER, 0, draw_inputs(seed))
    return cup


def make_event(players, *stages, seats=None, **terms):
    stages = tuple(stages) or (Stage("knockout"),)
    terms |= {"stages": stages, "best_of": stages[0].best_of}
    return make(players, "event", stages[0].format, seats or players, **terms)


def started_event(players, *stages, **terms):
    cup = make_event(players, *stages, **terms)
    start.start(cup, ORGANISER, 0, draw_inputs())
    advance(cup, 0)
    return cup


def match(cup, match_id, now=0):
    return in_truth(cup, now).matches[match_id]


def win(cup, match_id, winner, now=1, delay_s=0):
    """One game, won by a player, by a side (0 or 1) or by nobody (None, or DRAW)."""
    if isinstance(winner, int):
        winner = match(cup, match_id).players[winner]
    battle = f"{match_id}#{len(match(cup, match_id).play.games) + 1}"
    results.begin(cup, match_id, battle, now)
    game = Game(
        Verdict(None if winner == DRAW else winner, draw=winner == DRAW), now, now + delay_s, battle
    )
    assert results.record(cup, match_id, game)


def show(cup, battle, now):
    """The battle's stream has ended."""
    for game in live.games_to_update(cup, {battle}):
        live.set_visibility(game, now, players_only=False)


def play_out(cup, choose):
    """Play to the end, and return the matches that were played."""
    while ready := in_truth(cup, 1).ready:
        for next_match in ready:
            cup.play(next_match.id).games.append(Game(Verdict(choose(next_match)), 1, 1))
    return [m for m in in_truth(cup, 1).matches.values() if m.decided_by == "games"]


def advance(cup, now):
    """Do what the server does by itself: fire the clocks, and draw the rounds that are due.

    Returns the cup's views after that.
    """
    if deadlines.advance(views := CupViews(cup, now), draw_inputs()):
        views = CupViews(cup, now)
    while draw := next_round.pending(views.public):
        next_round.apply(cup, draw, draw.compute(), now)
        views = CupViews(cup, now)
    return views


def next_change_at(cup, now):
    return deadlines.next_change_at(CupViews(cup, now))


def better_seeds_win(cup, now=1, rounds=99):
    for _ in range(rounds):
        for ready in in_truth(cup, now).ready:
            while match(cup, ready.id).state == "ready":
                win(cup, ready.id, min(ready.players, key=lambda player: int(player[1:])), now)
        advance(cup, now)
        if not in_truth(cup, now).ready:
            return


def between(cup, *players):
    return next(m.id for m in in_truth(cup, 0).matches.values() if {*m.players} == {*players})


def refused(code, field=None):
    return pytest.raises(RuleError, check=lambda e: e.code == code and field in (None, e.field))
