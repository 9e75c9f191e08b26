"""A mirrored battle's older chunks, read from the process that has its log."""

import contextlib
import io

from delay_buffer import Chunk
from relay.cluster.edge.peers import Credentials, Peers
from relay.cluster.edge.protocol import Snapshot
from relay.log import records
from relay.log.records import LogError
from tiltyard_web.refusal import Refusal


class RemoteArchive:
    """The owner's gate bounds what it returns, and then the mirror's own."""

    def __init__(
        self, peers: Peers, owner: str | None, battle: str, credentials: Credentials
    ) -> None:
        self._peers = peers
        self._owner = owner
        self._path = f"/edge/battles/{battle}"
        self._credentials = credentials

    async def snapshot(self) -> Snapshot:
        return Snapshot.model_validate_json(await self._get(""))

    async def entry_at(self, t: float, before: int) -> int:
        return int(await self._get("/entry", t=repr(t), before=before))

    async def read(self, view: str, seq: int, before: int, max_bytes: float) -> list[Chunk]:
        body = await self._get("/chunks", view=view, seq=seq)
        return [chunk for chunk in records.chunks(io.BytesIO(body)) if chunk.seq < before]

    async def _get(self, what: str, **query: str | int) -> bytes:
        path = self._path + what
        try:
            return await self._peers.call(path, self._credentials, at=self._owner, params=query)
        except Refusal as refusal:
            if refusal.code == "no_replay":
                raise LogError(refusal.message) from None
            if self._owner is None or refusal.code not in ("unknown_battle", "origin_unreachable"):
                raise
            with contextlib.suppress(Refusal):  # Its stream may have ended, and its log moved.
                body = await self._peers.call(path, self._credentials, params=query)
                self._owner = None
                return body
            raise
