import json

from click.testing import CliRunner

from loadtest.cups import command
from tests.loadtest.test_commands import long


@long
def test_it_times_each_page_on_both_servers():
    figures = json.loads(CliRunner().invoke(command, "--many 150 --requests 3 --json").stdout)
    assert figures["few_ms"].keys() == figures["many_ms"].keys() >= {"cup_page", "tournaments"}
    assert all(ratio > 0 for ratio in figures["ratio"].values())
