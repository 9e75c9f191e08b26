"""Broadcasts of the battles that other processes own."""

import asyncio
import contextlib
import logging
import mimetypes
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote
from weakref import WeakSet

import orjson
from aiohttp import web
from redis import RedisError

from relay.battle.broadcast import Broadcast
from relay.battle.refusals import stopped, unknown_battle
from relay.cluster.edge import protocol
from relay.cluster.edge.leases import Leases
from relay.cluster.edge.mirror import Mirror
from relay.cluster.edge.peers import Credentials, Peers, unreachable
from relay.cluster.edge.remote_archive import RemoteArchive
from relay.log.records import LogError
from tiltyard_web.base_path import route_path
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from tiltyard_web.tasks import Tasks

logger = logging.getLogger(__name__)

_BLOCK_MS = 200  # also how long a new mirror may wait to be read with the rest
_IDLE_S = 3


Locate = Callable[[str], Awaitable[str | None]]
"""From a battle to the URL of its worker, or None for the lobby. It may raise Refusal."""


class MirrorPool:
    def __init__(self, peers: Peers, clock: Clock, locate: Locate | None = None) -> None:
        """Without `locate`, the lobby is asked who owns each battle."""
        self._peers = peers
        self._clock = clock
        self._locate = locate or self._ask_lobby_for_owner
        self._mirrors: dict[str, Mirror] = {}
        self._made: WeakSet[Broadcast] = WeakSet()
        self._opening: dict[str, asyncio.Task[Refusal | None]] = {}
        self._any_mirror = asyncio.Event()
        self._leases = Leases(peers, clock, self._mirrors)
        self._tasks = Tasks()

    def start(self) -> None:
        for work in (self._read(), self._drop_silent_and_unused(), self._leases.run()):
            self._tasks.start_essential(work)

    async def close(self) -> None:
        await self._tasks.cancel()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._leases.flush(), 1)

    def made(self, broadcast: Broadcast) -> bool:
        return broadcast in self._made

    # What the spectators' routes ask

    async def identify(self, request: web.Request) -> str | None:
        return await self._peers.identify(request)

    async def find(self, battle: str, request: web.Request) -> Broadcast:
        _check_id(battle)
        channel = battle
        if credentials := self._peers.credentials(request):  # It may be a player or a caster.
            known = self._mirrors.get(battle)
            owner = known.owner if known else await self._locate(battle)
            snapshot = await self._snapshot(battle, owner, credentials)
            if not snapshot.public:
                own = self._new_mirror(snapshot, owner, credentials)
                self._tasks.start(_fetch_marks(own))
                return own.broadcast
            channel += protocol.CASTERS * snapshot.for_casters
        if channel not in self._mirrors:
            if channel not in self._opening:
                self._opening[channel] = self._tasks.start(self._open(channel))
            if refusal := await asyncio.shield(self._opening[channel]):
                raise Refusal(refusal.code, refusal.message)
        if (mirror := self._mirrors.get(channel)) is None:
            raise unreachable()
        if mirror.broadcast.status.stopped:
            raise stopped()
        mirror.used_at = self._clock.monotonic()
        return mirror.broadcast

    async def seat(self, broadcast: Broadcast, viewer: str, address: str | None) -> None:
        if (mirror := self._mirror_of(broadcast)) and not broadcast.for_casters:
            await self._leases.take(mirror, viewer, address)
            if self._mirror_of(broadcast) is None:
                raise unreachable()

    def unseat(self, broadcast: Broadcast, viewer: str, *, keep: bool) -> None:
        if (mirror := self._mirror_of(broadcast)) and not broadcast.for_casters:
            mirror.viewers.discard(viewer)
            self._leases.give_back(mirror, viewer, keep=keep)

    async def on_air(self, request: web.Request) -> list[dict[str, Any]]:
        return await self._live_cards("matches", self._peers.credentials(request))

    async def recent_replays(self) -> list[dict[str, Any]]:
        return await self._live_cards("replays", {})

    def renderer_url(self, game: str) -> str | None:
        path = self._peers.lobby.renderers.get(game) if self._peers.lobby else None
        return path and self._peers.base_path + path

    async def renderer_file(self, request: web.Request) -> web.StreamResponse:
        if ".." in request.path:
            raise web.HTTPNotFound
        body = await self._peers.call(quote(route_path(request)))
        return web.Response(body=body, content_type=mimetypes.guess_type(request.path)[0])

    async def _live_cards(self, kind: str, credentials: Credentials) -> list[dict[str, Any]]:
        cards = orjson.loads(await self._peers.call("/api/live", credentials)).get(kind, [])
        return [card | {"renderer": self.renderer_url(card["game"])} for card in cards]

    # Keeping the mirrors current

    async def _ask_lobby_for_owner(self, battle: str) -> str | None:
        owner: str | None = orjson.loads(await self._peers.call(f"/edge/owners/{battle}"))
        return owner

    async def _snapshot(
        self, channel: str, owner: str | None, credentials: Credentials
    ) -> protocol.Snapshot:
        answer = await self._peers.call(f"/edge/battles/{channel}", credentials, at=owner)
        return protocol.Snapshot.model_validate_json(answer)

    def _new_mirror(
        self, snapshot: protocol.Snapshot, owner: str | None, credentials: Credentials
    ) -> Mirror:
        channel = snapshot.info.id + protocol.CASTERS * snapshot.for_casters
        archive = RemoteArchive(self._peers, owner, channel, credentials)
        mirror = Mirror(snapshot, archive, owner, self._clock)
        mirror.broadcast.is_private |= not snapshot.public
        self._made.add(mirror.broadcast)
        return mirror

    async def _open(self, channel: str) -> Refusal | None:
        try:
            owner = await self._locate(channel.removesuffix(protocol.CASTERS))
            mirror = self._new_mirror(await self._snapshot(channel, owner, {}), owner, {})
            entries: Any = await self._peers.redis.xrange(mirror.key)
            mirror.take(entries)
            self._mirrors[channel] = mirror
            self._any_mirror.set()
        except Refusal as refusal:
            return refusal.with_traceback(None)
        except (RedisError, OSError):
            return unreachable()
        finally:
            del self._opening[channel]
        return None

    async def _read(self) -> None:
        healthy = True
        while await self._any_mirror.wait():
            by_key = {each.key.encode(): each for each in self._mirrors.values()}
            if not by_key:
                self._any_mirror.clear()
                continue
            try:
                streams: Any = await self._peers.redis.xread(
                    {key: mirror.last_id for key, mirror in by_key.items()}, block=_BLOCK_MS
                )
            except (RedisError, OSError) as error:
                if healthy:
                    logger.error("Redis is out of reach: %s", error)
                healthy = False
                await asyncio.sleep(0.1)
                continue
            healthy = True
            for key, entries in streams:
                self._feed(by_key[key], entries)

    def _feed(self, mirror: Mirror, entries: Any) -> None:
        was_stale = mirror.stale
        try:
            mirror.take(entries)
        except Exception:
            logger.exception("A mirror failed", extra={"battle": mirror.broadcast.info.id})
            self._drop(mirror)
        if mirror.broadcast.status.moved:
            self._drop(mirror)
        elif mirror.stale and not was_stale:
            self._tasks.start(self._start_over(mirror))

    async def _start_over(self, mirror: Mirror) -> None:
        try:
            channel = protocol.channel(mirror.broadcast)
            mirror.start_over(await self._snapshot(channel, mirror.owner, {}))
        except Refusal as refusal:
            mirror.broadcast.update(stopped=refusal.code == "stopped")
            self._drop(mirror)

    async def _drop_silent_and_unused(self) -> None:
        """A mirror that hears nothing may have missed a stop, so its spectators must go."""
        while await self._any_mirror.wait():
            await asyncio.sleep(0.1)
            now = self._clock.monotonic()
            for mirror in list(self._mirrors.values()):
                if mirror.viewers or mirror.broadcast.followers:
                    mirror.used_at = now
                if now - mirror.heard_at > protocol.SILENCE_S or now - mirror.used_at > _IDLE_S:
                    self._drop(mirror)

    def _drop(self, mirror: Mirror) -> None:
        if self._mirror_of(mirror.broadcast):
            del self._mirrors[protocol.channel(mirror.broadcast)]
            for follower in tuple(mirror.broadcast.followers):
                follower.lost()

    def _mirror_of(self, broadcast: Broadcast) -> Mirror | None:
        mirror = self._mirrors.get(protocol.channel(broadcast))
        return mirror if mirror and mirror.broadcast is broadcast else None


async def _fetch_marks(mirror: Mirror) -> None:
    """A player's own replay is not in Redis, so its owner is asked until it is prepared."""
    broadcast = mirror.broadcast
    while broadcast.status.preparing:
        await asyncio.sleep(protocol.BEAT_S)
        if not broadcast.followers:
            return
        with contextlib.suppress(Refusal, LogError):
            snapshot = await mirror.archive.snapshot()
            broadcast.set_marks(snapshot.marks)
            broadcast.update(preparing=snapshot.report.status.preparing)


def _check_id(battle: str) -> None:
    """It becomes part of a URL."""
    if not (battle.isascii() and battle.isalnum()):
        raise unknown_battle()
