"""The lobby's end of its links to workers in other processes."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

from redis import RedisError

from lobby.battles.inbox import Inbox
from lobby.battles.workers import LOCAL_WORKER, Workers
from relay.cluster.worker import link_messages, shared_settings
from relay.cluster.worker.link_messages import LEASE_LAPSED_S, Drained, Lease, Reset, WorkerStatus
from relay.cluster.worker.streams import Batch, Session, Streams, Unreadable, lobby_key, worker_key
from relay.control import messages
from relay.settings import RelaySettings
from tiltyard_web.keys import Keys
from tiltyard_web.tasks import Tasks

_TICK_S = 0.5
_SILENT_AFTER_S = 3
_MAX_REFUSED = 100
_PROBE = "probe"
"""The session name of the empty batches that the lobby sends itself."""

log = logging.getLogger(__name__)


@dataclass
class _Link:
    session: Session | None = None
    silent_s: float = 0
    """Counted in ticks, so a lobby that was itself stopped blames no worker."""
    away_s: float = 0
    """The part of `silent_s` in which Redis would have carried the worker's batches."""


class RemoteWorkers:
    def __init__(
        self,
        settings: RelaySettings,
        streams: Streams,
        run: str,
        keys: Keys,
        workers: Workers,
        inbox: Inbox,
    ) -> None:
        """`run` names this lobby's process in Redis."""
        self._settings = settings
        self._streams = streams
        self._key = lobby_key(run)
        self._keys = keys
        self._workers = workers
        self._inbox = inbox
        self._links: dict[str, _Link] = {}
        self._probe_returned = False
        self._tasks = Tasks()
        keys.on_change.append(self._configure_all)

    async def run(self, expected: set[str]) -> None:
        """Hear the workers, and notice those that fall silent or never come, until cancelled."""
        self._links = {name: _Link() for name in expected}
        async with self._tasks as tasks:
            tasks.start_essential(self._streams.read(self._key, self._take))
            probing = None
            while True:
                is_in_doubt = any(link.silent_s > 1 for link in self._links.values())
                if is_in_doubt and (probing is None or probing.done()):
                    probing = tasks.start(self._write(self._key, LOCAL_WORKER, _PROBE))
                await asyncio.sleep(_TICK_S)
                redis_works, self._probe_returned = self._probe_returned, False
                for name, link in list(self._links.items()):
                    self._count_silence(name, link, redis_works)

    def _count_silence(self, name: str, link: _Link, redis_works: bool) -> None:
        """The probe is a write, because a full Redis refuses those and still answers reads."""
        link.silent_s += _TICK_S
        link.away_s += _TICK_S if redis_works or link.silent_s <= 1 + _TICK_S else 0
        if link.session and (link.session.broken or link.silent_s > _SILENT_AFTER_S):
            self._disconnect(name, link)
        if link.silent_s > LEASE_LAPSED_S:
            self._inbox.lease_lapsed(name)
        if link.away_s > self._settings.host_grace_s + LEASE_LAPSED_S:
            del self._links[name]
            self._inbox.worker_gone(name)

    def _take(self, batch: Batch | Unreadable) -> None:
        name = batch.worker
        if isinstance(batch, Unreadable):
            self._refuse(name, batch.reason)
            return
        if batch.session == _PROBE:
            self._probe_returned = True
            return
        link = self._links.get(name, _Link())
        if not (link.session and link.session.name == batch.session):
            first = batch.messages[0] if batch.place == 0 and batch.messages else None
            if not isinstance(first, WorkerStatus):
                self._reset(name, batch.session)
                return
            if reason := self._objection(name, link, first):
                self._refuse(name, reason)
                return
            self._connect(name, link, batch.session)
        assert link.session
        if not link.session.accept(batch):
            self._disconnect(name, link)
            self._reset(name, batch.session)
            return
        link.silent_s = link.away_s = 0
        for message in batch.messages:
            if isinstance(message, WorkerStatus):
                self._workers[name].status = message
                link.session.send(Lease(message.sent_at))
            elif isinstance(message, Drained):
                self._disconnect(name, link, is_drained=True)
                return
            elif isinstance(message, messages.ToLobby):
                self._inbox.receive(name, message)

    def _objection(self, name: str, link: _Link, status: WorkerStatus) -> str | None:
        if name == LOCAL_WORKER:
            return "it has the name of the lobby's own worker"
        if status.public_url == self._settings.public_url:
            return "its TILTYARD_PUBLIC_URL is the lobby's; give it its own"
        known = self._workers[name].status if link.session else None
        if known and known.run != status.run and known.public_url != status.public_url:
            return f"the worker at {known.public_url} has its name: was its data folder copied?"
        return None

    def _connect(self, name: str, link: _Link, session_name: str) -> None:
        if link.session:
            self._disconnect(name, link)
        self._links[name] = link
        session = link.session = Session(self._streams, worker_key(name), name, session_name)
        self._tasks.start(session.run())
        self._workers.refused.pop(name, None)
        session.send(shared_settings.describe(self._settings, self._keys))

        def send(message: messages.ToWorker) -> None:
            try:
                session.send(message)
            except ValueError:
                if not isinstance(message, messages.PassCommand):
                    raise
                why = "bad_message", "data is nested too deeply."
                self._inbox.receive(name, messages.Rejected(message.battle, message.side, *why))

        self._workers[name].send = send
        log.info("A worker connected", extra={"worker": name})

    def _disconnect(self, name: str, link: _Link, *, is_drained: bool = False) -> None:
        assert link.session
        link.session.close()
        link.session = None
        self._inbox.worker_silent(name)
        if is_drained:
            self._workers[name].status = None
            log.info("A worker has drained and left", extra={"worker": name})
        else:
            log.warning("A worker is out of reach", extra={"worker": name})

    def _configure_all(self) -> None:
        for link in self._links.values():
            if link.session:
                link.session.send(shared_settings.describe(self._settings, self._keys))

    def _refuse(self, name: str, reason: str) -> None:
        if self._workers.refused.get(name) != reason and len(self._workers.refused) < _MAX_REFUSED:
            self._workers.refused[name] = reason
            log.error("A worker is refused: %s", reason, extra={"worker": name})
            self._reset(name, "refused")  # A worker that cannot read this batch either logs why.

    def _reset(self, name: str, session: str) -> None:
        """If this is lost, the worker begins a new session anyway when it hears nothing."""
        reset = link_messages.encode(Reset())
        self._tasks.start(self._write(worker_key(name), name, session, reset))

    async def _write(self, key: str, worker: str, session: str, *lines: bytes) -> None:
        with suppress(RedisError, OSError):
            await self._streams.write(key, (worker, session, 0), [*lines])
