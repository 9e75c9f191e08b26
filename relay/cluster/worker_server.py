"""A worker process: battles with no database, which a lobby controls over Redis."""

import contextlib
import logging
from collections.abc import AsyncIterator
from functools import partial
from typing import IO

import aiohttp
from aiohttp import web

from relay.battle.watch_access import Site
from relay.battle_server import BattleServer
from relay.cluster import edge_server
from relay.cluster.edge.peers import Peers
from relay.cluster.worker import direct_players
from relay.cluster.worker.log_sender import SIGNATURE_HEADER, LogLabel, LogSender
from relay.cluster.worker.redis_link import RedisLink
from relay.cluster.worker.remote_worker import RemoteWorker
from relay.cluster.worker.streams import Streams
from relay.control.old_refs import move_old_refs
from relay.player_limits import PlayerLimitSettings
from tiltyard_web.clock import CLOCK
from tiltyard_web.dispatch import add_routes
from tiltyard_web.keys import KEYS
from tiltyard_web.tasks import Tasks, until_it_works, wait_at_most

logger = logging.getLogger(__name__)

_FIRST_SESSION_S = 2
_UPLOAD_TIMEOUT = aiohttp.ClientTimeout(total=600, connect=5, sock_read=60)


class _RemoteSite(Site):
    def __init__(self, peers: Peers) -> None:
        self._peers = peers

    async def identify(self, request: web.Request) -> str | None:
        return await self._peers.identify(request)


@contextlib.asynccontextmanager
async def run_worker_on(
    app: web.Application, settings: PlayerLimitSettings, name: str
) -> AsyncIterator[BattleServer]:
    """Raises StartError if the lobby in Redis has another version or another host key."""
    server, clock = BattleServer(settings, app), app[CLOCK]
    assert server.mirroring
    peers, battles = server.mirroring.peers, server.battles

    async def upload(label: LogLabel, file: IO[bytes]) -> None:
        signed = {SIGNATURE_HEADER: label.signature(settings.host_key)}
        options = {"params": label.model_dump(), "data": file, "timeout": _UPLOAD_TIMEOUT}
        await peers.call("/edge/logs", signed, at=None, method="PUT", **options)

    async def hand_over() -> None:
        await link.connected.wait()
        await until_it_works(partial(move_old_refs, settings.data, worker))
        await sender.run()

    async def close() -> None:
        is_drained = battles.draining and battles.is_drained
        if battles.draining and not is_drained:
            logger.error(
                "This worker still has battles or logs: start it again before deleting its folder",
                extra={"battles": len(battles.active), "logs_waiting": battles.unsent_logs},
            )
        await server.close()
        if is_drained:
            await link.send_drained()

    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(peers.close)
        tasks = await stack.enter_async_context(Tasks())
        stack.push_async_callback(close)
        has_lobby = await peers.check()
        link = RedisLink(Streams(peers.redis, settings.host_key), clock, name, peers.lobby_run)
        worker = RemoteWorker(
            settings, battles, server.hosts, link.send, app[KEYS], server.load, tasks
        )
        sender = LogSender(battles, clock, upload)
        server.access.site = _RemoteSite(peers)
        add_routes(app, [*direct_players.routes, *edge_server.routes], worker.players)
        await battles.recover()
        tasks.start_essential(link.run(worker))
        tasks.start_essential(hand_over())
        if has_lobby:  # So that the first host hears the lobby's delays.
            await wait_at_most(link.connected, _FIRST_SESSION_S)
        yield server
