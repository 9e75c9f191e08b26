import subprocess
import sys

import pytest

BURST = """
import asyncio, resource, sys
from tiltyard_cli.memory import keep_spare_memory

async def main():
    if sys.argv[1] == "spare":
        real_sleep, resting = asyncio.sleep, asyncio.Event()
        async def sleep(seconds):
            if seconds > 0.1:
                resting.set()
            await real_sleep(seconds)
        asyncio.sleep = sleep
        keeping = asyncio.create_task(keep_spare_memory())
        await resting.wait()
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    world = [{"id": id_, "goal": [id_, id_]} for id_ in range(15_000)]
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It counts Linux's page faults.")
def test_a_burst_of_entities_finds_its_pages_touched_already():
    cold, spare = (
        int(subprocess.check_output([sys.executable, "-c", BURST, way]))
        for way in ("cold", "spare")
    )
    assert spare < cold / 4
