import json

import pytest

from loadtest.rig.report import nonzero, percentiles, report


def test_percentiles_of_values_of_counts_and_of_nothing():
    assert percentiles(range(1, 201)) == {"p50": 100, "p99": 198, "max": 200}
    assert percentiles({1: 98, 7: 1, 9: 1}) == {"p50": 1, "p99": 7, "max": 9}
    assert percentiles([]) == {"p50": None, "p99": None, "max": None}


def test_a_fault_fails_the_command_and_leaves_stdout_to_the_json(capsys):
    figures = {"early": 0, "leaked": 3}

    with pytest.raises(SystemExit, match="1"):
        report("Title", figures, as_json=True, faults=nonzero(figures, "early", "leaked"))

    printed = capsys.readouterr()
    assert (json.loads(printed.out), printed.err) == (figures, "FAULT: 3 leaked\n")


def test_mappings_stand_side_by_side(capsys):
    report("Title", {"one": {"bytes": 12_000}, "other": {"bytes": None}}, as_json=False)

    words = capsys.readouterr().out.replace("─", "").split()
    assert words == ["Title", "one", "other", "bytes", "12,000", "-"]
