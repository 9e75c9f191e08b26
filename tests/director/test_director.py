import json
import tracemalloc
from collections import Counter
from itertools import pairwise
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from director import Director


def hit(x, y, weight=10, kind="hit"):
    return {"kind": kind, "x": x, "y": y, "weight": weight}


def film(events_at, until_ms, world_at=lambda t: (), **options):
    """Feed a frame every 100 ms; give all marks, and each shot with the `t` of its `frame`."""
    world, marks, shots = [], [], []
    director = Director(lambda: world, **options)
    for t in range(0, until_ms, 100):
        world[:] = world_at(t)
        new_marks, new_shots = director.feed(t, events_at(t))
        marks += new_marks
        shots += [shot | {"frame": t} for shot in new_shots]
    return marks, shots


def shows(shots, t, x, y):
    shot = [shot for shot in shots if shot["t"] <= t][-1]
    return abs(shot["x"] - x) <= 160 and abs(shot["y"] - y) <= 90


def jumps(shots):
    return [b for a, b in pairwise(shots) if not shows([a], a["t"], b["x"], b["y"])]


def test_a_long_fight_that_drifts_has_one_mark():
    marks, _ = film(lambda t: [hit(500 + t / 200, 500)] * 3, 60_000)
    assert marks == [{"t": 0, "x": 500, "y": 500, "kind": "battle"}]


def test_a_front_that_has_moved_a_whole_screen_is_marked_again():
    marks, _ = film(lambda t: [hit(t / 100, 500)], 60_000)
    assert [mark["x"] for mark in marks] == [0, 480]


def test_a_flood_of_fights_makes_few_marks_and_drowns_no_other_kind():
    marks, _ = film(lambda t: [hit(t * 9, 0), hit(0, 0, kind="castle_hit" * (t > 50_000))], 60_000)
    assert Counter(mark["kind"] for mark in marks) == {"battle": 12 + 14, "castle": 1}


def test_a_fight_elsewhere_or_after_a_lull_has_its_own_mark():
    blows = {1000: [hit(100, 100), hit(1500, 900)], 5000: [hit(110, 90)], 30_000: [hit(100, 100)]}
    marks, _ = film(lambda t: blows.get(t, []), 31_000)
    assert [(mark["t"], mark["x"]) for mark in marks] == [(1000, 100), (1000, 1500), (30_000, 100)]


def test_each_kind_of_event_makes_its_kind_of_mark():
    events = [hit(9, 9, kind=kind) for kind in ("hit", "castle_hit", "cannon_shot", "goal")]
    marks, _ = film(lambda t: events, 500)
    assert [mark["kind"] for mark in marks] == ["battle", "castle", "cannon"]
    marks, _ = film(lambda t: events, 500, marks={"goal": "score"})
    assert [mark["kind"] for mark in marks] == ["score"]


def test_the_camera_is_there_before_the_first_blow():
    blows = {5000: [hit(100, 100)], 20_000: [hit(1800, 1800)]}
    _, shots = film(lambda t: blows.get(t, []), 21_000)
    assert shows(shots, 4000, 100, 100)
    assert shows(shots, 19_000, 1800, 1800)


def test_it_needs_no_further_frame_to_catch_a_blow():
    director = Director(tuple)
    director.feed(0, [hit(100, 100)])
    assert director.feed(60_000, [hit(900, 900)])[1] == [{"t": 58_500, "x": 900, "y": 900}]


def test_it_leaves_for_a_hotter_fight_but_not_for_a_cooler_one():
    def events_at(t):
        cooler = [hit(1000, 200, 2)] if t >= 5000 else []
        hotter = [hit(200, 1500, 60)] if t >= 15_000 else []
        return [hit(200, 200), *cooler, *hotter]

    _, shots = film(events_at, 25_000)
    assert shows(shots, 12_000, 200, 200)
    assert shows(shots, 16_000, 200, 1500)
    assert len(shots) == 2


def test_it_holds_still_on_a_fight_that_stays_put():
    chance = Random(1)
    _, shots = film(lambda t: [hit(chance.gauss(700, 25), chance.gauss(700, 15))], 60_000)
    assert len(shots) <= 2


def test_it_pans_with_a_running_fight():
    _, shots = film(lambda t: [hit(200 + t / 20, 400)], 30_000)
    assert all(shows(shots, t, 200 + t / 20, 400) for t in range(0, 30_000, 100))
    assert jumps(shots) == []


def test_with_no_fight_it_follows_the_largest_force_on_the_move():
    def world_at(t):
        def group(name, count, x, y):
            return [{"id": f"{name}{n}", "side": "blue", "x": x + n, "y": y} for n in range(count)]

        workers = [
            worker | {"x": worker["x"] + (t // 1000 + n) % 2 * 20}
            for n, worker in enumerate(group("worker", 16, 100, 100))
        ]
        army, scouts = group("army", 8, 300 + t / 40, 900), group("scout", 2, 300 + t / 20, 300)
        return group("guard", 30, 1500, 100) + workers + army + scouts

    _, shots = film(lambda t: [], 40_000, world_at)
    assert all(shows(shots, t, 300 + t / 40, 900) for t in range(15_000, 38_000, 500))


def test_it_looks_at_the_world_seldom_and_not_at_all_during_a_fight():
    def looks(entities, events):
        world, times = [{"id": n} for n in range(entities)], []
        director = Director(lambda: times.append(t) or world)
        for t in range(0, 20_000, 50):
            director.feed(t, events)
        return len(times)

    assert (looks(200, []), looks(10_000, []), looks(200, [hit(1, 1)])) == (20, 2, 0)


def test_an_event_without_weight_or_mark_does_not_draw_the_camera():
    assert film(lambda t: [{"kind": "birth", "x": 5, "y": 5}, {"kind": "hit"}], 5000) == ([], [])


def test_a_small_board_keeps_its_fractions():
    _, shots = film(lambda t: [hit(2.5, 3.5)], 500, screen=(4, 4))
    assert (shots[0]["x"], shots[0]["y"]) == (2.5, 3.5)


def test_a_crowded_frame_is_judged_by_its_weight():
    crowd = [hit(100 + n % 9, 100, 1) for n in range(500)]
    crowd.insert(250, hit(1500, 1500, 5000))
    _, shots = film(lambda t: crowd, 500)
    assert shows(shots, 0, 1500, 1500)


def test_fighting_all_over_costs_few_jumps_and_no_growing_memory():
    chance = Random(2)

    def events_at(t):
        return [hit(chance.uniform(0, 1e6), chance.uniform(0, 1e6), chance.paretovariate(1))]

    assert 10 <= len(jumps(film(events_at, 300_000)[1])) <= 4 * 5

    director = Director(tuple)
    tracemalloc.start()
    for t in range(0, 300_000, 100):
        director.feed(t, events_at(t))
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held_bytes < 150_000


numbers = st.integers(0, 1500) | st.floats(allow_nan=False, allow_infinity=False)
anything = st.sampled_from(["hit", "blue", "red", None, 7, [], {}])
things = st.fixed_dictionaries(
    {"id": st.integers(0, 3), "x": numbers},
    optional={"y": numbers, "weight": numbers, "kind": anything, "side": anything},
)
frames = st.tuples(st.sampled_from([0, 50, 400, 1600, 20_000]), st.lists(things, max_size=3))


@given(st.lists(frames, min_size=5, max_size=25))
def test_any_frames_give_json_and_keep_the_cameras_manners(frames):
    t, world, shots = 0, [], []
    director = Director(lambda: world)
    for gap_ms, events in frames:
        t += gap_ms
        made = director.feed(t, events)
        json.dumps(made, allow_nan=False)
        assert all(max(0, t - 1500) <= shot["t"] <= t for shot in made[1])
        shots += made[1]
        world[:] = events
    assert all(b["t"] - a["t"] >= 500 for a, b in pairwise(shots))
    assert all(b["t"] - a["t"] >= 3000 for a, b in pairwise(jumps(shots)))
