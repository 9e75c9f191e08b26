"""A store on its own, and a whole server with a client for its API."""

from contextlib import AsyncExitStack

import aiohttp
import pytest

from lobby.store import Store
from tests.inprocess import copy_empty_database
from tests.lobby.client import Site


@pytest.fixture
async def store(tmp_path, clock):
    copy_empty_database(path := tmp_path / "store.db")
    async with Store.open(path, clock) as opened:
        yield opened


@pytest.fixture
async def open_site(serve):
    """`await open_site(sign_up=False)` runs a server with these settings."""
    async with AsyncExitStack() as stack:

        async def start(**settings):
            http = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
            )
            return Site(await serve(**settings), await stack.enter_async_context(http))

        yield start


@pytest.fixture
async def site(open_site):
    return await open_site()
