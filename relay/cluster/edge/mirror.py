"""A copy of another process's broadcast, kept current from its stream in Redis."""

import io

from delay_buffer import Chunk
from relay.battle.broadcast import Broadcast
from relay.cluster.edge.protocol import Snapshot, StatusReport
from relay.cluster.edge.remote_archive import RemoteArchive
from relay.log import records
from tiltyard_web.clock import Clock

Entry = tuple[bytes, dict[bytes, bytes]]


class Mirror:
    def __init__(
        self, snapshot: Snapshot, archive: RemoteArchive, owner: str | None, clock: Clock
    ) -> None:
        self._clock = clock
        self.archive = archive
        self.owner = owner
        """The URL of the worker that has the battle. None for the lobby."""
        self.broadcast = Broadcast(
            snapshot.info,
            archive,
            snapshot.report.local_status(self._clock.monotonic()),
            for_casters=snapshot.for_casters,
        )
        self.viewers: set[str] = set()
        self.heard_at = self.used_at = self._clock.monotonic()
        self.start_over(snapshot)

    def start_over(self, snapshot: Snapshot) -> None:
        """Continue from a new snapshot, as after a gap. Live spectators jump to it."""
        broadcast = self.broadcast
        self.stale = False
        """It has missed chunks, and needs a new snapshot."""
        self.key, self.last_id, self._position = snapshot.key, b"0-0", snapshot.position
        broadcast.restore(snapshot.report.released, snapshot.t, snapshot.marks)
        for follower in tuple(broadcast.followers):
            follower.published((), skip=True)
        broadcast.set_status(snapshot.report.local_status(self._clock.monotonic()))

    def take(self, entries: list[Entry]) -> None:
        chunks: list[Chunk] = []
        for self.last_id, fields in entries:
            self.heard_at = self._clock.monotonic()
            if b"chunk" in fields:
                chunks += records.chunks(io.BytesIO(fields[b"chunk"]))
            elif int(self.last_id.partition(b"-")[0]) > self._position:
                self._take_chunks(chunks)
                chunks = []
                self._take_report(StatusReport.model_validate_json(fields[b"status"]))
        self._take_chunks(chunks)

    def _take_chunks(self, chunks: list[Chunk]) -> None:
        broadcast = self.broadcast
        if broadcast.status.ending or broadcast.status.stopped:
            return
        # Those from before the snapshot only fill the ring, so that joining needs no archive.
        old = [chunk for chunk in chunks if chunk.seq < broadcast.released]
        if old and old[-1].seq == broadcast.released - 1 and not broadcast.ring.size:
            for chunk in old:
                broadcast.ring.add(chunk)
        new = list({each.seq: each for each in chunks if each.seq >= broadcast.released}.values())
        if new and new[-1].seq - broadcast.released + 1 != len(new):
            self.stale = True
        elif new:
            broadcast.publish(new)

    def _take_report(self, report: StatusReport) -> None:
        broadcast = self.broadcast
        if report.status.stopped or broadcast.status.stopped:  # a stop is permanent
            broadcast.update(stopped=True)
        elif report.released != broadcast.released and not report.status.moved:
            self.stale = True
        else:
            broadcast.set_status(report.local_status(self._clock.monotonic()))
