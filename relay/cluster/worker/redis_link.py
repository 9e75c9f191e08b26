"""A worker's end of its link to the lobby."""

import asyncio
import itertools
import logging
import secrets
from collections.abc import Callable
from functools import partial

from relay.cluster.worker.link_messages import LEASE_S, Drained, Reset
from relay.cluster.worker.remote_worker import RemoteWorker
from relay.cluster.worker.streams import Batch, Session, Streams, Unreadable, lobby_key, worker_key
from relay.control import messages
from tiltyard_web.clock import Clock
from tiltyard_web.tasks import Tasks, wait_at_most

logger = logging.getLogger(__name__)

_TICK_S = 0.25
_FLUSH_S = 1
_TICKS_A_STATUS = 4


class RedisLink:
    """Messages are dropped while there is no session."""

    def __init__(
        self, streams: Streams, clock: Clock, name: str, lobby_run: Callable[[], str | None]
    ) -> None:
        """`lobby_run` names the lobby's process, once that is known."""
        self.connected = asyncio.Event()
        self._streams = streams
        self._clock = clock
        self._name = name
        self._lobby_run = lobby_run
        self._session: Session | None = None
        self._heard_at = 0.0
        self._last_complaint = ""

    def send(self, message: messages.ToLobby) -> None:
        if self._session and self.connected.is_set():
            self._session.send(message)

    async def send_drained(self) -> None:
        """If this is lost, the lobby lists the worker as out of reach until it gives it up."""
        if self._session and self.connected.is_set():
            self._session.send(Drained())
            await wait_at_most(self._session.written, _FLUSH_S)

    async def run(self, worker: RemoteWorker) -> None:
        """Keep a session with the lobby, until cancelled."""
        async with Tasks() as tasks:
            tasks.start_essential(
                self._streams.read(worker_key(self._name), partial(self._take, worker))
            )
            while True:
                while not (self._streams.reachable and (run := self._lobby_run())):
                    await asyncio.sleep(0.05)
                session = Session(self._streams, lobby_key(run), self._name, secrets.token_hex(8))
                self._session, self._heard_at = session, self._clock.monotonic()
                beating = tasks.start(self._beat(session, run, worker))
                await session.run()
                beating.cancel()
                if self.connected.is_set():
                    self.connected.clear()
                    logger.warning("The lobby is out of reach, so rooms' streams will wait")
                else:
                    await asyncio.sleep(_TICK_S)

    async def _beat(self, session: Session, run: str, worker: RemoteWorker) -> None:
        for tick in itertools.cycle(range(_TICKS_A_STATUS)):
            if self._clock.monotonic() - self._heard_at > LEASE_S or self._lobby_run() != run:
                session.close()
            if tick == 0:
                session.send(worker.status())
            worker.tick()
            await asyncio.sleep(_TICK_S)

    def _take(self, worker: RemoteWorker, batch: Batch | Unreadable) -> None:
        if isinstance(batch, Unreadable):
            if batch.reason != self._last_complaint:
                logger.error("The lobby refuses this worker: %s", batch.reason)
            self._last_complaint = batch.reason
            return
        session = self._session
        if session is None or batch.session != session.name:
            return
        if Reset() in batch.messages[:1] or not session.accept(batch):
            session.close()
            return
        self._heard_at = self._clock.monotonic()
        if not self.connected.is_set():
            logger.info("The lobby is in reach")
            self.connected.set()
            worker.connected()
        for message in batch.messages:
            worker.receive(message)
