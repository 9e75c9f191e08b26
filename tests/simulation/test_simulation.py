"""The seeded simulation passes, and fails when a known fault is put back."""

from unittest import mock

import pytest

from lobby.battles.host_requests import HostRequests
from lobby.battles.local_worker import LocalWorker
from relay.cluster.worker.direct_players import DirectPlayers
from tests.simulation.simulation import simulate

# A killed process drops the answers that it had not begun.
pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_no_seed_breaks_a_promise(first):
    assert {seed: faults for seed in range(first, first + 50) if (faults := simulate(seed))} == {}


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(4299, id="a battle is closed while it is hidden"),
        pytest.param(9573, id="a battle with no row is stopped"),
    ],
)
def test_a_rare_seed_breaks_no_promise(seed):
    assert simulate(seed) == []


def refs_are_known_only_to_their_worker():
    return mock.patch.object(HostRequests, "battle_with_ref", return_value=None)


def a_replays_stop_is_known_only_to_its_worker():
    return mock.patch.multiple(
        LocalWorker, _tell_replay=mock.Mock(), replay_opened=mock.AsyncMock()
    )


def a_ticket_outlives_its_sign_in():
    play = DirectPlayers.play

    def with_any_ticket(players, socket, ticket):
        return play(players, socket, ticket._replace(seat=2**53))

    return mock.patch.object(DirectPlayers, "play", with_any_ticket)


@pytest.mark.parametrize(
    ("fault", "found", "first"),
    [
        (refs_are_known_only_to_their_worker, "one ref counts twice", 0),
        (a_replays_stop_is_known_only_to_its_worker, "shown after its stop", 33),
        (a_ticket_outlives_its_sign_in, "a revoked seat gets frames", 12),
    ],
)
def test_it_finds_a_fault_that_is_put_back(fault, found, first):
    """`first` only saves time. When the code changes, another seed may find the fault."""
    with fault():
        assert any(found in each for seed in range(first, 400) for each in simulate(seed))
