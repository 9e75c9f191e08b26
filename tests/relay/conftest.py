import aiohttp
import pytest

from tests.relay.clients import Clients


@pytest.fixture
async def clients():
    async with Clients() as clients:
        yield clients


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
async def server(serve):
    return await serve(delays_s=[0, 0.3, 1, 2, 600])


@pytest.fixture
async def host(clients, server):
    return await clients.host(server)
