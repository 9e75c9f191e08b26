import copy

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from delay_buffer import FrameError, World, lines
from tests.delay_buffer.reference import decoded


def nested(depth):
    return orjson.loads("[" * depth + "]" * depth)


def begun():
    world = World(max_entities=3)
    world.apply({"t": 100, "set": [{"id": 7, "x": 1, "seen": 1}], "state": {"blue": {"gold": 1}}})
    return world


def snapshot(world):
    return copy.deepcopy([world.keyframe(view) for view in world.views])


GOOD = {"id": 7, "x": 2, "seen": 3}


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ({"t": 99}, "t went back, from 100 to 99"),
        ({"t": None}, "t must be a number"),
        ({"t": "200"}, "t must be a number"),
        ({"t": True}, "t must be a number"),
        ({"t": 1e300}, "t must be a number"),
        ({"set": [GOOD, {"id": 8}]}, "entity 8 is new, so it must carry seen"),
        ({"key": True, "set": [{"id": 7}]}, "entity 7 is new"),
        ({"key": 1}, "key must be true or false"),
        ({"set": {"id": 7}}, "set must be a list"),
        ({"set": [GOOD, 7]}, "set must hold objects"),
        ({"set": [GOOD, {"x": 1}]}, "an id must be"),
        ({"set": [{"id": True, "seen": 1}]}, "an id must be"),
        ({"set": [{"id": [7], "seen": 1}]}, "an id must be"),
        ({"set": [{"id": 2.0**64, "seen": 1}]}, "an id must be"),
        ({"set": [{"id": 7, "seen": 4}]}, "seen of entity 7 must be"),
        ({"set": [{"id": 7, "seen": None}]}, "seen of entity 7 must be"),
        ({"set": [{"id": 7, "seen": True}]}, "seen of entity 7 must be"),
        ({"set": [{"id": 7, "x": "1"}]}, "x and y of entity 7 must be numbers"),
        ({"set": [{"id": 7, "private": "plan"}]}, "private must be an object"),
        ({"set": [{"id": id_, "seen": 1} for id_ in "abc"]}, "3 entities at most"),
        ({"set": [GOOD | {"deep": nested(300)}]}, "nested too deeply"),
        ({"set": [GOOD | {"blob": "x" * 60_000}]}, "the limit is 50000"),
        ({"set": [GOOD], "gone": [{}]}, "gone: an id must be"),
        ({"set": [GOOD], "events": [{"kind": "hit"}]}, "every event must carry seen"),
        ({"events": [{"seen": 1, "weight": "9"}]}, "weight must be a number"),
        ({"set": [GOOD], "state": {"blue": 5}}, "state.blue must be an object"),
        ({"awaiting": 9}, "awaiting must be"),
    ],
)
def test_a_bad_frame_is_refused_by_name_and_changes_nothing(frame, cause):
    world = begun()
    before = snapshot(world)
    with pytest.raises(FrameError, match=cause):
        world.apply({"t": 200} | frame)
    assert snapshot(world) == before


def applied(world, frame):
    return decoded(world.apply(frame))


def test_an_id_keeps_its_first_spelling():
    views = applied(begun(), {"t": 100, "set": [{"id": "7", "x": 2}, {"id": 7.0, "y": 3}]})
    assert views["blue"]["set"] == [{"id": 7, "x": 2, "y": 3}]


def test_whole_floats_are_whole_numbers():
    frame = {"t": 100.0, "set": [{"id": 7.0, "seen": 2.0}], "events": [{"seen": 2.0}]}
    assert applied(begun(), frame)["red"] == {"t": 100, "set": [{"id": 7, "x": 1}], "events": [{}]}


def test_an_id_that_javascript_would_round_becomes_a_string():
    world = begun()
    assert applied(world, {"t": 100, "set": [{"id": 2**60, "seen": 1}]})["blue"]["set"] == [
        {"id": str(2**60)}
    ]
    assert applied(world, {"t": 100, "gone": [2**60]})["blue"]["gone"] == [str(2**60)]


def test_a_host_cannot_plant_fields_that_are_the_servers():
    views = applied(begun(), {"t": 100, "more": True, "marks": [1], "shots": [1], "battle": "b"})
    assert views == {"all": {"t": 100}}


_names = st.sampled_from(["id", "seen", "x", "y", "private", "blue", "public", "kind", "weight"])
_anything = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 8) | st.floats(allow_nan=False) | st.text("7a-²"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_names, inner, max_size=4),
)


@given(st.dictionaries(st.sampled_from(["t", "key", "set", "gone", "events", "state"]), _anything))
def test_any_json_is_applied_whole_or_refused_whole(frame):
    world = begun()
    before = snapshot(world)
    try:
        views = applied(world, {"t": 200} | frame)
    except FrameError:
        assert snapshot(world) == before
    else:
        assert all(lines.encode(line) for line in [*views.values(), *snapshot(world)])


_values = st.sampled_from([1, 2, "1", 1.0, True, None, -1, 4, 2**53, "x" * 201, [], {"blue": 1}])
_newcomers = st.fixed_dictionaries(
    {"id": st.sampled_from([1, 2, "1", "a"]), "seen": st.integers(0, 3)}
).flatmap(lambda sound: st.dictionaries(_names, _values, max_size=1).map(lambda flaw: sound | flaw))


@given(st.lists(_newcomers, min_size=1, max_size=3))
def test_a_key_frame_is_held_to_the_same_rules_as_any_other(patches):
    def outcome(**fields):
        world = World()
        world.apply({"t": 0, "set": [{"id": "earlier", "seen": 0}]})
        try:
            views = world.apply({"t": 1, "set": patches, **fields})
        except FrameError as error:
            return str(error)
        shown = {view: line.get("set") for view, line in decoded(views).items()}
        return orjson.dumps([shown.get(view) for view in world.views])

    assert outcome(key=True) == outcome()


def test_a_frame_is_left_as_it_came():
    world = World()
    for frame in (
        {"t": 0, "set": [{"id": 7, "x": 1, "y": 1, "seen": 1, "private": {"blue": 1}}]},
        {"t": 1, "set": [{"id": "7", "seen": 3, "private": None}, {"id": 8, "x": None, "seen": 2}]},
    ):
        before = copy.deepcopy(frame)
        world.apply(frame)
        assert frame == before
