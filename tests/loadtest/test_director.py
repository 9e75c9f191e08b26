import json

import pytest
from click.testing import CliRunner

from loadtest.director import SCREEN, Blow, Filming, Shot, broken_rules, command, jumps, on_screen

BASELINES = {
    "star-station": 0.790,
    "daedalus-point": 0.885,
    "ever-dream": 0.828,
    "orbital-shipyard": 0.801,
}


def score(path):
    result = CliRunner().invoke(command, [str(path), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def write(path, *lines):
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def test_a_blow_counts_by_its_weight_against_the_newest_shot_not_after_it():
    track = [Shot(1000, 0, 0), Shot(5000, 160, 90), Shot(9000, 321, 90)]
    blows = [
        Blow(999, 0, 0, 1),
        Blow(1000, 160, 90, 2),
        Blow(5000, -1, 0, 4),
        Blow(9000, 400, 0, 3),
    ]
    assert on_screen(track, blows, SCREEN) == 0.5
    assert jumps(track, SCREEN) == track[2:]


def test_a_camera_that_breaks_the_rules_is_caught():
    track = [Shot(0, 0, 0), Shot(499, 900, 0), Shot(3400, 0, 0)]
    assert len(broken_rules(Filming([], track, 0, 1501, 1), SCREEN)) == 3


def test_the_command_gives_the_track_beside_the_baseline(tmp_path):
    frames = [
        {"t": t, "events": [{"kind": "hit", "x": x, "y": 50, "weight": 1, "seen": 3}]}
        for t, x in [(10_000, 100), (11_000, 100), (59_000, 900), (60_000, 900)]
    ]
    figures = score(write(tmp_path / "game.jsonl", {"map": {}}, *frames))
    assert figures["track"] == [[8500, 100, 50], [57_500, 900, 50]]
    assert (figures["on_screen"], figures["baseline"]["on_screen"]) == (1, 0.5)
    assert (figures["jumps_per_minute"], figures["marks"]) == (1, 2)


@pytest.mark.parametrize(("line", "advice"), [([], "line 2"), ({"set": []}, "tiltyard check")])
def test_a_bad_recording_is_refused_by_name(tmp_path, line, advice):
    result = CliRunner().invoke(command, [str(write(tmp_path / "bad.jsonl", {"map": {}}, line))])
    assert result.exit_code == 1
    assert advice in result.output


def test_real_games_have_their_fighting_on_screen(shared):
    scores = {name: score(shared / "battles" / f"{name}.jsonl.gz") for name in BASELINES}
    assert {name: s["baseline"]["on_screen"] for name, s in scores.items()} == BASELINES
    assert all(s["on_screen"] > s["baseline"]["on_screen"] for s in scores.values())
    assert all(s["jumps_per_minute"] <= 4 for s in scores.values())
    assert sum(s["on_screen"] for s in scores.values()) / len(scores) >= 0.97
