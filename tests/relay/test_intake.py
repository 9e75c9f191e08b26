import asyncio

import orjson
import pytest

from delay_buffer.chunks import unpack
from relay import RelaySettings
from relay.battle.intake import Intake
from relay.log.index import Index
from relay.turns import Turns
from tiltyard.messages import Manifest


def times(chunks):
    lines = [unpack(chunk.parts["all"].wire).splitlines() for chunk in chunks]
    return [[orjson.loads(line)["t"] for line in each] for each in lines]


async def test_a_beat_does_nothing_until_its_turn():
    turns, chunks = Turns(), []
    intake = Intake(Manifest(), Index(), RelaySettings(), turns, chunks.append)
    intake.take({"t": 0})
    intake.seal_soon()
    intake.take({"t": 1})
    assert chunks == []
    await turns.wait()
    assert times(chunks) == [[0, 1]]


@pytest.mark.parametrize("then", [Intake.seal, Intake.seal_soon])
@pytest.mark.parametrize("loops", range(0, 24, 3))
async def test_sealing_at_any_step_of_a_chunk_hands_over_each_frame_once_and_in_order(then, loops):
    turns, chunks = Turns(), []
    intake = Intake(Manifest(), Index(), RelaySettings(), turns, chunks.append)
    intake.take({"t": 0})
    intake.seal_soon()
    for _ in range(loops):
        await asyncio.sleep(0)
    intake.take({"t": 1})
    then(intake)
    if then is Intake.seal_soon:
        await turns.wait()
    assert times(chunks) == ([[0], [1]] if loops else [[0, 1]])
    assert [chunk.seq for chunk in chunks] == list(range(len(chunks)))
