import asyncio
import contextlib
import os
import re
from functools import partial

import pytest

from tests.forked_command import ForkedCommand
from tests.processes import ROOT
from tiltyard_web import tasks


@pytest.mark.parametrize("losses", [1, 2, 3])
async def test_a_task_that_loses_its_cancellation_is_cancelled_again(clock, losses):
    async def lose_some():
        for _ in range(losses):
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.Event().wait()
            clock.jump(6)
        await asyncio.sleep(5)

    async with tasks.Tasks() as owner:
        task = owner.start(lose_some())
        await asyncio.sleep(0)
    assert task.cancelled()


BROKEN = """
from {module} import {owner}

async def broken(*_):
    raise RuntimeError("the loop broke")

{owner}.{loop} = broken
"""


@pytest.mark.parametrize(
    ("command", "loop"),
    [
        ("serve --no-skirmish", "lobby.webhooks.sender:WebhookSender.run"),
        ("worker --no-skirmish", "relay.cluster.worker.redis_link:RedisLink.run"),
        ("edge", "relay.watch.endpoint:WatchEndpoint.keep_time"),
    ],
)
def test_a_process_whose_essential_loop_fails_exits(tmp_path, request, command, loop):
    program = BROKEN.format(
        **dict(zip(("module", "owner", "loop"), re.split(r":|\.(?=\w+$)", loop), strict=True))
    )
    settings = {"PORT": "0", "DATA": str(tmp_path / "data"), "HOST_KEY": "k" * 32}
    if not command.startswith("serve"):
        settings["REDIS"] = request.getfixturevalue("redis_server").url
    env = os.environ | {f"TILTYARD_{name}": value for name, value in settings.items()}
    log = tmp_path / "output.log"
    process = ForkedCommand(command.split(), env, ROOT, log, partial(exec, program, {}))
    try:
        assert process.wait(60) == 1
    finally:
        process.kill()
    assert "the loop broke" in log.read_text()
    assert "an essential task failed" in log.read_text()
