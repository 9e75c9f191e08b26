import pytest

from tests.lobby.play.actors import NO_PAUSES, Lists


@pytest.fixture
def open_lists(open_site):
    async def start(**settings):
        return Lists(await open_site(**NO_PAUSES | {"default_game": "joust"} | settings))

    return start


@pytest.fixture
async def lists(open_lists):
    return await open_lists()
