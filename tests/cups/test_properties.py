"""Whole cups of every size and format, with random results, withdrawals, awards and deadlines."""

from collections import Counter
from contextlib import suppress
from copy import deepcopy
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cups import corrections, results, withdrawals
from cups.errors import RuleError
from cups.matches import following
from cups.record import Game
from cups.secrecy import in_truth, seen_by
from tests.cups.builders import DAY, ORGANISER, advance, next_change_at, started
from verdicts import Verdict

FRIENDS = [
    {"players": players, "preset": "friends", "format": format, "bot": bot, "best_of": best_of}
    for format, most in (("knockout", 16), ("league", 8))
    for players in range(3, most + 1)
    for bot in (None, "Bot-Easy")
    for best_of in (1, 3)
]
OPEN = [{"players": n, "format": format} for format in ("knockout", "double") for n in range(2, 65)]
SMALL = st.sampled_from([shape for shape in FRIENDS + OPEN if shape["players"] <= 9])


def stir(cup, random, now, matches):
    """Something happens to each of these matches."""
    for match in matches:
        player, roll = random.choice(match.people), random.random()
        with suppress(RuleError):
            if roll < 0.06:
                withdrawals.withdraw(cup, player, now)
            elif roll < 0.12:
                results.come(cup, match.id, player, now)
            elif roll < 0.18:
                corrections.award(cup, match.id, ORGANISER, player, now)
            elif roll < 0.9:
                winner = random.choice([*match.players * 4, None])
                results.record(cup, match.id, Game(Verdict(winner), now, now))


def check(view, decided):
    lives = 2 if view.terms.format == "double" else 1
    losses = Counter(match.loser for match in view.matches.values())
    for match in view.matches.values():
        if match.is_over:
            assert decided.setdefault(match.id, match.winner) == match.winner
    if view.terms.format == "league":
        return
    places = Counter(p for m in view.matches.values() if not m.is_over for p in m.players)
    for entrant in view.order:
        assert places[entrant] <= 1, "in two places"
        assert losses[entrant] <= lives
        if entrant not in view.withdrawn and view.state == "running":
            assert places[entrant] == (losses[entrant] < lives), "out early, or in too long"


def play_to_the_end(shape, seed):
    random, now, decided = Random(seed), 0, {}
    cup = started(**shape, seed=seed, lifetime_s=10_000 * DAY)
    while (view := in_truth(cup, now)).state == "running":
        assert view.ready, "stuck"
        check(view, decided)
        now += random.choice([1, 1, 1, DAY])
        # Most of a large cup goes quickly: every action works the whole bracket out again.
        ready = advance(cup, now).truth.ready
        random.shuffle(ready)
        for match in ready[2:]:
            cup.play(match.id).games.append(Game(Verdict(random.choice(match.players)), now, now))
        stir(cup, random, now, ready[:2])
    check(view, decided)
    assert view.state == "finished"
    assert view.champion not in view.withdrawn
    if view.terms.format != "league":
        lives = 2 if view.terms.format == "double" else 1
        losses = Counter(match.loser for match in view.matches.values())
        left = {e for e in view.order if losses[e] < lives and e not in view.withdrawn}
        assert left == {view.champion} - {None}


@pytest.mark.parametrize("shapes", [FRIENDS, OPEN], ids=["friends", "open"])
def test_every_size_and_format_ends_with_nobody_out_early_or_in_two_places(shapes):
    for seed, shape in enumerate(shapes):
        play_to_the_end(shape, seed)


@given(SMALL, st.integers())
def test_any_results_withdrawals_and_deadlines_end_a_cup(shape, seed):
    play_to_the_end(shape, seed)


@given(SMALL)
def test_a_cup_that_everyone_forgets_ends_by_its_own_clocks(shape):
    cup, now = started(**shape), 0
    while in_truth(cup, now).is_active:
        now = next_change_at(cup, now)
        advance(cup, now)
    assert in_truth(cup, now).state == ("finished" if cup.terms.preset == "open" else "unfinished")


@given(SMALL, st.integers())
def test_a_secret_result_and_all_that_follows_it_look_like_a_game_going_on(shape, seed):
    random, now = Random(seed), 0
    cup = started(**shape, seed=seed)
    for now in range(1, random.randrange(1, 5)):
        before = deepcopy(cup)
        stir(cup, random, now, in_truth(cup, now).ready)
        cup = cup if in_truth(cup, now).ready else before
    secret = random.choice(in_truth(cup, now).ready)
    results.begin(cup, secret.id, "secret", now)
    going_on = deepcopy(cup)

    winner = random.choice([*secret.players, None])
    if random.random() < 0.2:
        withdrawals.withdraw(cup, random.choice(secret.people), now + 1)
    results.record(cup, secret.id, Game(Verdict(winner), now + 1, now + 100, "secret"))
    for later in range(now + 2, now + 8):
        truth = in_truth(cup, later)
        dependent = {secret.id, *(m.id for m in following(truth.matches, secret.id))}
        for match in truth.ready:
            if match.id in dependent:
                winner = random.choice(match.players)
                results.record(cup, match.id, Game(Verdict(winner), later, later))
        if random.random() < 0.2:
            with suppress(RuleError):
                withdrawals.withdraw(cup, random.choice(secret.people), later)

    truth = in_truth(cup, now + 99)
    dependent = [truth.matches[secret.id], *following(truth.matches, secret.id)]
    if cup.terms.format == "league" and cup.withdrawals != going_on.withdrawals:
        dependent = truth.matches.values()  # Each rival is handed a match.
    insiders = {player for match in dependent for player in match.people}
    for viewer in {None, ORGANISER, *cup.entries} - insiders:
        assert seen_by(cup, viewer, now + 99) == seen_by(going_on, viewer, now + 99)
