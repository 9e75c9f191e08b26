"""The seats that this process holds at mirrored battles. Their owners free any not renewed."""

import asyncio
import contextlib
import secrets
from collections.abc import Mapping

import orjson

from relay.cluster.edge import protocol
from relay.cluster.edge.mirror import Mirror
from relay.cluster.edge.peers import Peers
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal
from tiltyard_web.tasks import Tasks, wait_at_most

_RENEW_S = 1.5
_GATHER_S = 0.05


class Leases:
    def __init__(self, peers: Peers, clock: Clock, mirrors: Mapping[str, Mirror]) -> None:
        self._peers = peers
        self._clock = clock
        self._mirrors = mirrors
        self._holder = secrets.token_hex(8)
        self._unsent: dict[str | None, protocol.LeaseUpdate] = {}
        """By owner."""
        self._changed = asyncio.Event()

    async def take(self, mirror: Mirror, viewer: str, address: str | None) -> None:
        battle = mirror.broadcast.info.id
        asked = protocol.SeatRequest(edge=self._holder, viewer=viewer, address=address)
        watching = await self._peers.call(
            f"/edge/battles/{battle}/seats",
            at=mirror.owner,
            method="POST",
            data=asked.model_dump_json(),
        )
        mirror.viewers.add(viewer)
        mirror.broadcast.update(watching=int(watching))
        update = self._update_for(mirror)
        for gone in (update.left.get(battle), update.dropped.get(battle)):
            while gone and viewer in gone:
                gone.remove(viewer)

    def give_back(self, mirror: Mirror, viewer: str, *, keep: bool) -> None:
        update = self._update_for(mirror)
        gone = update.dropped if keep else update.left
        gone.setdefault(mirror.broadcast.info.id, []).append(viewer)
        self._changed.set()

    async def run(self) -> None:
        """Each owner is called by a task of its own, so one that hangs delays no other."""
        renew_at = 0.0
        async with Tasks() as tasks:
            while True:
                await wait_at_most(self._changed, renew_at - self._clock.monotonic())
                await asyncio.sleep(_GATHER_S)
                self._changed.clear()
                if self._clock.monotonic() >= renew_at:
                    renew_at = self._clock.monotonic() + _RENEW_S
                    for battle, mirror in self._mirrors.items():
                        self._update_for(mirror).held[battle] = list(mirror.viewers)
                while self._unsent:
                    tasks.start(self._send(*self._unsent.popitem()))

    async def flush(self) -> None:
        await asyncio.gather(*(self._send(*unsent) for unsent in self._unsent.items()))

    def _update_for(self, mirror: Mirror) -> protocol.LeaseUpdate:
        return self._unsent.setdefault(mirror.owner, protocol.LeaseUpdate(edge=self._holder))

    async def _send(self, owner: str | None, update: protocol.LeaseUpdate) -> None:
        if not (update.held or update.left or update.dropped):
            return
        with contextlib.suppress(Refusal):  # A lease that is not renewed runs out by itself.
            answer = await self._peers.call(
                "/edge/leases", at=owner, method="POST", data=update.model_dump_json()
            )
            for battle, viewers in orjson.loads(answer).items():
                if mirror := self._mirrors.get(battle):
                    for viewer in viewers:
                        mirror.viewers.discard(viewer)
                        mirror.broadcast.unseat(viewer)
