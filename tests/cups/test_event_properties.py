"""Events of every shape, with any results, draws, withdrawals, late entries and corrections."""

from collections import Counter
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import count
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cups import corrections, entries, organising, results, withdrawals
from cups.consequences import consequences
from cups.errors import RuleError
from cups.matches import following, resolve, resolve_one
from cups.record import Game
from cups.reinstating import reinstate
from cups.secrecy import CupViews, in_truth, seen_by
from cups.swaps import swap
from cups.terms import Stage
from tests.cups.builders import DAY, ORGANISER, advance, person, show, started_event
from verdicts import Verdict

FORMATS = [(format,) for format in ("knockout", "double", "league", "swiss")]
FORMATS += [(first, second) for first in ("league", "swiss") for second in ("knockout", "double")]
_numbers = count()


def random_event(formats, seats, random):
    """Any valid stages of these formats, started by any number of players."""
    stages, players = [], seats
    for at, format in enumerate(formats, 1):
        stage = Stage(format, random.choice([1, 1, 3, 5, 7] if seats < 20 else [1]))
        if format == "league":
            stage = replace(stage, groups=random.randint(-(-players // 16), players // 2))
        elif format == "swiss":
            stage = replace(
                stage, rounds=random.choice([None, random.randint(1, min(players - 1, 9))])
            )
        else:
            third_place = format == "knockout" and players >= 4 and random.random() < 0.5
            stage = replace(stage, third_place=third_place, final_best_of=random.choice([None, 3]))
        if at < len(formats):
            fewest = 2 if stage.groups == 1 else 1
            stage = replace(stage, advance=random.randint(fewest, players // stage.groups))
            players = stage.groups * stage.advance
        stages.append(stage)
    came = random.choice([seats, random.randint(2, seats)])
    return started_event(came, *stages, seats=seats, lifetime_s=10_000 * DAY)


def play_game(cup, match, random, now, *, secret=False):
    winner, name = random.choice([*match.players * 3, None]), f"g{next(_numbers)}"
    is_draw = winner is None and random.random() < 0.8
    game = Game(Verdict(winner, draw=is_draw), now, None if secret else now, name, report=name)
    results.record(cup, match.id, game)


def disturb(cup, random, now):
    """One thing that an organiser, a player or a host may try at any time."""
    truth = in_truth(cup, now)
    match, player = random.choice(list(truth.matches.values())), random.choice(list(cup.entries))
    reports = [game.report for game in match.play.games if game.report] or ["none"]
    attempts = [
        lambda: withdrawals.withdraw(cup, player, now),
        lambda: withdrawals.ban(cup, player, now),
        lambda: corrections.take_back(cup, random.choice(reports), now),
        *[lambda: [results.come(cup, m.id, m.players[0], now) for m in truth.ready]] * 2,
        *[lambda: random_power(seen_by(cup, None, now), random)(cup)] * 12,
    ]
    with suppress(RuleError):
        random.choice(attempts)()


def random_power(public, random):
    """One use of an organiser's powers, chosen from what the public sees."""
    now, people = public.now, list(public.entries)
    match, two = random.choice(list(public.matches.values())), random.sample(people, 2)
    leaver = random.choice(sorted(public.withdrawn) or people)
    winner, reset = random.choice([*match.players, None]), random.random() < 0.5
    most, late = match.series.best_of // 2 + 1, person(f"late{next(_numbers)}")
    score = random.choice([None, None, (most, most - 1), (0, most)])
    is_disqualified, both_lose = random.random() < 0.5, not winner and random.random() < 0.5
    award = partial(corrections.award, score=score, both_lose=both_lose, reset=reset)
    return random.choice(
        [
            lambda cup: entries.add_entrants(cup, ORGANISER, [late], now),
            lambda cup: organising.set_paused(cup, ORGANISER, not cup.is_paused, now),
            lambda cup: swap(cup, ORGANISER, two, now),
            *[
                lambda cup: withdrawals.remove(
                    cup, ORGANISER, two[0], now, disqualify=is_disqualified
                )
            ]
            * 2,
            *[lambda cup: reinstate(cup, ORGANISER, leaver, now)] * 2,
            *[lambda cup: award(cup, match.id, ORGANISER, winner, now)] * 5,
        ]
    )


def attempt(power, cup, now):
    """Its consequences for the public, or the code of its refusal."""
    before = seen_by(cup.draft(), None, now)
    try:
        power(cup)
    except RuleError as error:
        return error.code
    return consequences(before, advance(cup, now).public)


def half_played(formats, seats, random):
    """An event that still runs, and its time."""
    cup, now = random_event(formats, seats, random), 0
    for now in range(1, random.randrange(1, 20)):
        before = cup.draft()
        if random.random() < 0.3:
            disturb(cup, random, now)
        for match in in_truth(cup, now).ready[:3]:
            play_game(cup, match, random, now)
        cup = cup if advance(cup, now).truth.ready else before
    return cup, now


def check(view):
    swiss = [match for match in view.matches.values() if match.section == "swiss"]
    meetings = Counter(frozenset(match.players) for match in swiss if all(match.players))
    assert max(meetings.values(), default=1) == 1, "met twice"
    for match in view.matches.values():
        assert {game.verdict.winner for game in match.play.games} <= {*match.players, None}
        assert match.winner in (*match.players, None)
    busy = [
        p
        for m in view.matches.values()
        if m.section != "league" and not m.is_over
        for p in m.people
    ]
    assert len(busy) == len(set(busy)), "in two places"
    assert not view.withdrawn.intersection(p for match in view.ready for p in match.players)


def check_the_end(view):
    assert view.state == "finished"
    assert sorted(placing.entrant for placing in view.placings) == sorted(view.entries)
    places = [placing.place for placing in view.placings]
    is_vacant = not view.champion and any(m.both_lose for m in view.matches.values())
    entrants_above = [sum(other < place for other in places) for place in places]
    if is_vacant:
        assert 1 not in places
    for place, above in zip(places, entrants_above, strict=True):
        assert place == max(above + 1, 2 if is_vacant else 1), "1, 2, 3, 3, 5…"
    ranked = [placing.entrant in view.disqualified for placing in view.placings]
    assert ranked == sorted(ranked), "the disqualified are last"
    if view.champion:
        assert (view.placings[0].entrant, places.count(1)) == (view.champion, 1)
    assert view.champion or view.withdrawn or any(m.both_lose for m in view.matches.values())


def play_to_the_end(formats, seats, seed):
    random, now = Random(seed), 0
    cup, disturbances = random_event(formats, seats, random), random.randrange(16)
    view = in_truth(cup, now)
    while view.state == "running":
        assert view.ready, "stuck"
        check(view)
        for match in Random(now).choices(list(view.matches.values()), k=3):
            assert resolve_one(cup, match.id) == match
        now += random.choice([1, 1, 1, DAY])
        stored, cup = cup, cup.draft()
        untouched = deepcopy(stored) if seats < 20 else stored
        ready = random.sample(view.ready, len(view.ready))
        for match in ready[2:]:  # Most of a large event goes quickly.
            cup.play(match.id).games.append(Game(Verdict(random.choice(match.players)), now, now))
        if disturbances and random.random() < 0.7:
            disturbances -= 1
            disturb(cup, random, now)
        else:
            play_game(cup, ready[0], random, now)
        view = advance(cup, now).truth
        assert stored == untouched, "a draft wrote in the cup that it was taken from"
    check(view)
    check_the_end(view)


@settings(max_examples=100, deadline=None)
@given(st.sampled_from(FORMATS), st.integers(2, 12), st.integers())
def test_any_event_ends_with_no_swiss_rematch_and_everyone_placed_once(formats, seats, seed):
    play_to_the_end(formats, seats, seed)


@pytest.mark.parametrize("formats", FORMATS, ids="-".join)
def test_a_cancelled_event_counts_no_game(formats):
    cup = random_event(formats, 8, Random(0))
    match = in_truth(cup, 1).ready[0]
    organising.cancel(cup, ORGANISER, 1)
    assert not results.record(cup, match.id, Game(Verdict(match.players[0]), 2, 2))


@pytest.mark.parametrize("formats", FORMATS, ids="-".join)
def test_large_events_end_too(formats):
    play_to_the_end(formats, 256 if len(formats) == 1 else 67, 1)


@settings(max_examples=100, deadline=None)
@given(st.sampled_from(FORMATS), st.integers(2, 12), st.integers())
def test_the_public_view_never_depends_on_a_secret_result(formats, seats, seed):
    cup, now = half_played(formats, seats, random := Random(seed))
    secret = random.choice(in_truth(cup, now).ready)
    results.begin(cup, secret.id, "secret", now)

    # The same things then happen in each world, but for how that game ends, if it does.
    worlds = [cup.draft() for _ in range(4)]
    for world, winner in zip(worlds[1:], [*secret.players, None], strict=True):
        game = Game(Verdict(winner, draw=winner is None), now + 1, None, "secret")
        results.record(world, secret.id, game)
    for later in range(now + 2, now + 8):
        public = seen_by(worlds[0], None, later)
        others = [m for m in public.ready if not {*m.players} & {*secret.players}]
        other, roll = random.choice([*others, None]), random.random()
        winner = other and random.choice(other.players)
        power, leaver = random_power(public, random), random.choice(secret.people)
        dry_run = attempt(power, CupViews(worlds[0], later).public_copy(), later)
        # An award that stops the secret game's stream is meant to make it public.
        stops = isinstance(dry_run, list) and "stopped" in [each.kind for each in dry_run]
        answers, copies, outcomes = [], [], []
        for world in worlds:
            views = CupViews(world, later)
            for hidden in following(views.truth.matches, secret.id):
                if hidden.state == "ready" and not hidden.play.games:
                    results.record(world, hidden.id, Game(Verdict(hidden.players[0]), later, later))
                    views = CupViews(world, later)
            copies.append(views.public_copy())
            try:
                if other and roll < 0.4:
                    results.record(world, other.id, Game(Verdict(winner), later, later))
                elif roll < 0.9 and not stops:
                    power(world)
                else:
                    withdrawals.remove(world, ORGANISER, leaver, later)
                answers.append(None)
            except RuleError as error:
                answers.append(error.code)
            outcomes.append(advance(world, later))
        assert all(each == copies[0] for each in copies), "a dry run could tell of the secret"
        assert len(set(answers)) == 1, "a refusal tells of the secret"
        for viewer in (None, ORGANISER):
            views = [outcome.of(viewer) for outcome in outcomes]
            assert all(view == views[0] for view in views)
            assert all((v.tables, v.placings) == (views[0].tables, []) for v in views)


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(FORMATS), st.integers(2, 12), st.integers())
def test_a_dry_run_equals_what_then_happens(formats, seats, seed):
    cup, now = half_played(formats, seats, random := Random(seed))
    for later in range(now + 1, now + 6):
        views, untouched = CupViews(cup, later), deepcopy(cup)
        power = random_power(views.public, random)
        dry_run = attempt(power, views.public_copy(), later)
        assert cup == untouched
        assert dry_run == attempt(power, cup, later)


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(FORMATS[2:]), st.integers(2, 12), st.integers())
def test_a_correction_and_its_undoing_leave_the_same_tables(formats, seats, seed):
    cup, now = half_played(formats, seats, random := Random(seed))
    before = in_truth(cup.draft(), now)
    decided = [m for m in before.matches.values() if m.stage == 1 and m.state == "decided"]
    for match in random.sample(decided, min(3, len(decided))):
        correct = partial(corrections.award, cup, match.id, ORGANISER, now=now + 1, reset=True)
        with suppress(RuleError):
            correct(random.choice([*match.players, None]))
        score = match.play.ruling and match.play.ruling.score
        correct(match.winner, score=score, both_lose=match.both_lose)
        after = in_truth(cup, now + 1)
        assert (after.tables, after.qualifiers) == (before.tables, before.qualifiers)


@settings(max_examples=30, deadline=None)
@given(st.sampled_from(FORMATS), st.integers(3, 10), st.integers())
def test_a_view_is_the_cup_worked_out_afresh_from_the_games_that_its_viewer_knows(
    formats, seats, seed
):
    """Views reuse each other's matches. This works each one out whole, where no secret overlaps."""
    random = Random(seed)
    cup = random_event(formats, seats, random)
    for now in range(1, 12):
        playing = set()
        for match in in_truth(cup, now).ready:
            if not playing & {*match.players} and random.random() < 0.7:
                playing |= {*match.players}
                play_game(cup, match, random, now, secret=random.random() < 0.5)
        views = CupViews(cup, now)
        for viewer in (None, *cup.entries):
            known = deepcopy(cup)
            for match_id, play in known.plays.items():
                if viewer not in views.truth.matches[match_id].people:
                    play.games = [game for game in play.games if game.public_at is not None]
            own = {match.id: match for match in views.matches_of(viewer)} if viewer else {}
            expected = [(m.id, m.players, m.score, m.winner) for m in resolve(known, own).values()]
            shown = views.of(viewer).matches.values()
            assert [(m.id, m.players, m.score, m.winner) for m in shown] == expected
        for game in [game for play in cup.plays.values() for game in play.games]:
            show(cup, game.battle, game.ended_at)
        advance(cup, now)
