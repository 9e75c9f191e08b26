"""Frames that a host may send, with few enough ids and values that they collide."""

from hypothesis import strategies as st

from tests.delay_buffer.reference import Picture

ids = st.sampled_from([1, "1", 2, "2", 3, "a", "01"])
masks = st.integers(0, 3)
values = st.sampled_from([0, 1, True, "v", [1], [True], {"a": 1}, None])
places = st.sampled_from([0, 1, 2.5, None])
fields = st.dictionaries(st.sampled_from(["gold", "turn"]), values)
private = st.none() | st.dictionaries(st.sampled_from(["blue", "red"]), values)
moves = st.fixed_dictionaries({"id": ids, "x": places, "y": places})
patches = moves | st.fixed_dictionaries(
    {"id": ids}, optional={"seen": masks, "x": places, "hp": values, "private": private}
)
events = st.fixed_dictionaries(
    {"seen": masks, "kind": st.just("hit"), "x": st.integers(0, 900), "y": st.just(5)},
    optional={"private": st.fixed_dictionaries({"blue": values, "red": values})},
)
_changes = st.fixed_dictionaries(
    {"set": st.lists(patches, max_size=4)},
    optional={
        "gone": st.lists(ids, max_size=2),
        "events": st.lists(events, max_size=2),
        "state": st.dictionaries(
            st.sampled_from(["public", "blue", "red", "referee"]), st.none() | fields
        ),
        "key": st.sampled_from([False, False, False, True]),
    },
)


@st.composite
def battles(draw, max_frames=25):
    """A list of valid frames, each later than the one before."""
    frames, picture, t = [], Picture(), 0
    for frame in draw(st.lists(_changes, min_size=1, max_size=max_frames)):
        t += draw(st.sampled_from([50, 50, 700, 6000]))
        for patch in frame["set"]:
            if frame.get("key") or str(patch["id"]) not in picture.entities:
                patch.setdefault("seen", draw(masks))
        frames.append({"t": t, **frame})
        picture.apply(frames[-1])
    return frames
