import subprocess
import sys
from unittest import mock

import pytest

from relay.battle.reserve import Reserve
from tests.relay.clients import unit

ROUND = """
import asyncio, resource, sys
from relay.battle.reserve import Reserve
from relay.turns import Turns

reserve, worlds = Reserve(), []
asyncio.run(reserve.fill(Turns()))
crowd = [bytes(size) for size in range(500) for _ in range(200)]
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
for _ in range(24):
    if sys.argv[1] == "spent":
        reserve.spend()
    worlds.append([{"id": id_, "goal": [id_, id_]} for id_ in range(800)])
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It counts Linux's page faults.")
def test_a_round_finds_its_pages_touched_even_after_a_crowd_has_come():
    held, spent = (
        int(subprocess.check_output([sys.executable, "-c", ROUND, way]))
        for way in ("held", "spent")
    )
    assert spent < held / 4


async def test_only_a_battles_first_frame_draws_on_it(host):
    battle = await host.open(0)
    with mock.patch.object(Reserve, "spend") as spend:
        for t in range(3):
            await host.send("frame", battle=battle, t=t, set=[unit(t, 3)])
        await host.end(battle)
    spend.assert_called_once()
