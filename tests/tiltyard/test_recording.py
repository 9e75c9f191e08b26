import gzip

import pytest

from tiltyard.recording import Recording, RecordingError

TEXT = '{"map":{"name":"Côte 東"}}\n{"t":0}\n{"t":50,"gone":["a\u2028b"]}\n'
FRAMES = [{"t": 0}, {"t": 50, "gone": ["a\u2028b"]}]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "game"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Recording(path)

    return save


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lambda b: gzip.compress(b[:9]) + gzip.compress(b[9:])]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", " \n\n\t\n"])
def test_every_usual_way_of_saving_reads_the_same(saved, pack, encoding, newline):
    recording = saved(pack(TEXT.replace("\n", newline).encode(encoding)))
    assert recording.header == {"map": {"name": "Côte 東"}}
    assert list(recording) == list(recording) == FRAMES


def test_blank_lines_count_in_line_numbers(saved):
    assert list(saved('\n{}\r\n\r\n{"t":0}').lines()) == [(4, {"t": 0})]


def test_a_split_frame_comes_whole(saved):
    recording = saved(
        "{}\n"
        '{"t":5,"key":true,"set":[{"id":1}],"state":{"public":{"a":1}},"more":true}\n'
        '{"t":5,"set":[{"id":2}],"state":{"public":{"b":2}}}'
    )
    whole = {"t": 5, "key": True, "set": [{"id": 1}, {"id": 2}]}
    assert list(recording.lines()) == [(2, whole | {"state": {"public": {"a": 1, "b": 2}}})]


@pytest.mark.parametrize(("view", "seen"), [("blue", 1), ("red", 2), ("public", 3)])
def test_a_fogged_replay_gets_its_views_seen(saved, view, seen):
    [frame] = saved(f'{{"view":"{view}"}}\n{{"t":0,"set":[{{"id":1}}],"events":[{{}}]}}')
    assert frame == {"t": 0, "set": [{"id": 1, "seen": seen}], "events": [{"seen": seen}]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "line 1: the file is empty"),
        ('{"t":0}', "line 1: this is a frame"),
        ('{\n "map": {}\n}', "line 1: .* on one line"),
        ('{}\n\n{"t":}', "line 3: not JSON at column 6"),
        ('{}\n{"t":NaN}', "line 2: not JSON at column 6, 'NaN}'"),
        ("{}\n[1]", "line 2: not a JSON object"),
        ('{}\n{"t":0}\n{"t":1,"n":"é"}'.encode("latin-1"), "line 3: not UTF-8"),
        ('{}\n{"t":0,"more":true}', "line 2: the file ends inside"),
        ('{}\n{"t":0,"more":true}\n{"t":1}', "line 2: .* the same `t`"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-6], "gzip data is cut"),
    ],
)
def test_a_fault_is_named_by_its_line(saved, content, cause):
    with pytest.raises(RecordingError, match=cause):
        list(saved(content))
