"""What each message of a host does."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from delay_buffer.steps import Steps, run
from relay import metrics
from relay.battle.battle import Battle
from relay.battle.host_offer import HostOffer, digest_of
from relay.battle.listener import FindWorker, Found, LookUp, Open
from relay.battle.ownership import BattleOwnership
from relay.battle.refusals import over, ref_in_use
from relay.battle.registry import BattleRegistry
from relay.battle.terms import BattleTerms
from relay.battle.validation import checked_json, offered_delay
from relay.ingest.command_queue import CommandQueue
from relay.ingest.forwarding import Forwarder
from relay.ingest.frame_batch import FrameBatch
from relay.ingest.large_messages import parse_in_steps, skim
from relay.ingest.lost_frames import guess_unreadable, may_be_frame
from tiltyard import messages
from tiltyard_web.json_input import JsonReader, parse_message
from tiltyard_web.refusal import Close, Refusal
from tiltyard_web.scheduler import let_frames_in
from tiltyard_web.sockets import Socket
from tiltyard_web.tasks import Tasks
from verdicts import Verdict

logger = logging.getLogger(__name__)

_FROM_HOST: JsonReader[messages.FromHost] = JsonReader(messages.FromHost)
_MAX_OWED_ANSWERS = 10_000
_LARGE_BYTES = 100_000
"""A larger message is refused unparsed if it can be, and otherwise handled in steps."""
_YIELD_AFTER_S = 0.002
_OPEN_AGAIN_S = 1
Answer = Awaitable[BaseModel | None]
"""None if another process will answer."""


class HostConnection:
    """Messages take effect in order. An answer that waits for the disk holds up no other."""

    def __init__(
        self,
        socket: Socket,
        hello: messages.Hello,
        battles: BattleRegistry,
        base_url: str,
        on_spare_changed: Callable[[str], None],
    ) -> None:
        self._settings = battles.context.settings
        self.game = hello.game or self._settings.default_game
        self.capacity = hello.capacity
        self.manifest = hello.manifest or messages.Manifest()
        self._offer = HostOffer(
            hello.pool, self.manifest, digest_of(self.manifest), hello.capacity > 0, 0
        )
        self.socket = socket
        self.send = socket.send
        self.send_command = CommandQueue(socket).send
        self.replaced = False
        """Another connection has resumed one of its battles."""
        self._battles = battles
        self._base_url = base_url
        self._on_spare_changed = on_spare_changed
        self._forwarder = Forwarder(socket, hello)
        self._can_move = battles.is_worker and not hello.redirects
        """One that still accepts a redirect has this worker's own address, and would return."""
        self._offered_elsewhere = 0
        self._ownership = BattleOwnership(self.game, battles)
        self._own = self._ownership.own
        self._batch = FrameBatch(self._own)
        self._room_battles: set[str] = set()
        self._opening = asyncio.Lock()
        self._answers = Tasks()
        self._offering: asyncio.Task[None] | None = None
        # One that dials a draining worker has come back for a battle, and needs time to say so.
        kept_s = self._settings.hello_timeout_s if battles.draining else 0
        self._clock = battles.context.clock
        self._kept_until = self._clock.monotonic() + kept_s
        socket.on_silence = self._silence_changed

    @property
    def silent(self) -> bool:
        return self.socket.silent_since is not None

    @property
    def spare(self) -> int:
        """How many more rooms' battles it can be given now."""
        return 0 if self.silent or self.socket.closed else self.capacity - len(self._room_battles)

    @property
    def offer(self) -> HostOffer:
        return replace(self._offer, spare=max(0, self.spare))

    @property
    def load(self) -> int:
        return len(self._own)

    @property
    def is_idle(self) -> bool:
        return not self._own and not self._answers and self._clock.monotonic() >= self._kept_until

    def start(self, battle: Battle, start: messages.Start) -> None:
        self._take(battle)
        battle.host = self
        # Its room may be older than an option of this host's.
        start = start.model_copy(update={"options": self.manifest.default_options | start.options})
        self.send(start.model_dump_json(exclude_none=True).encode())

    def release(self, battle: Battle) -> None:
        self.take_waiting_frames()
        self._ownership.release(battle.info.id)
        if battle.result is None:  # its host has a new link, so this one is probably dead
            self.replaced = True
            self.socket.presume_silent()
        if battle.info.id in self._room_battles:
            self._room_battles.remove(battle.info.id)
            self._on_spare_changed(self.game)

    async def close(self) -> None:
        self.take_waiting_frames()
        while self._own:
            self._own.popitem()[1].detach()
        await self._answers.cancel()
        await self._forwarder.close()

    def offer_elsewhere(self) -> None:
        """Let another process give this host rooms' battles, while this one drains."""
        is_offering = self._offering and not self._offering.done()
        if (
            self._can_move
            and self.load
            and self.spare > self._offered_elsewhere
            and not is_offering
        ):
            self._offering = self._answers.start(self._offer_elsewhere())

    async def _offer_elsewhere(self) -> None:
        with contextlib.suppress(Refusal):
            url = (await self._battles.context.listener.ask(FindWorker())).url
            if url and (capacity := self.spare - self._offered_elsewhere) > 0:
                self._offered_elsewhere += capacity
                self._forwarder.connect(url, capacity)

    def _silence_changed(self, silent: bool) -> None:
        if silent and self._forwarder.is_used:  # The other process would not notice.
            self.socket.cut()
        for battle in tuple(self._own.values()):
            battle.report_host_presence()
        self._on_spare_changed(self.game)

    # Reading

    async def read_messages(self) -> None:
        busy_s = done_at = 0.0
        async for raw in self.socket:
            if not self._room_battles and self._batch.add(raw):
                continue
            began_at = time.monotonic()
            if self._batch.waiting:
                self.take_waiting_frames()
            if len(raw) > _LARGE_BYTES:
                await self._battles.context.scheduler.run(self._handle(raw))
            else:
                run(self._handle(raw))
            # Messages that are buffered already come without a pause, and would starve others.
            if began_at - done_at > _YIELD_AFTER_S:  # the loop has had its turn
                busy_s = 0
            busy_s += (done_at := time.monotonic()) - began_at
            if busy_s > _YIELD_AFTER_S:
                busy_s = 0
                await let_frames_in()

    def take_waiting_frames(self) -> None:
        self._batch.take(lambda raw: run(self._handle(raw)))

    def _handle(self, raw: bytes) -> Steps[None]:
        message: dict[str, Any] | None = None
        try:
            if len(raw) <= _LARGE_BYTES:
                message = parse_message(raw)
            elif (yield from self._refuse_unparsed(raw)):
                return
            else:
                message = yield from parse_in_steps(raw)
            is_frame = message.get("type") == "frame"
            self._check_size(len(raw), is_key=is_frame and message.get("key") is True)
            if self._forwarder.routes and (send := self._route_of(message)):
                send(raw)
            elif is_frame:
                yield from self._take_frame(message, len(raw))
            elif len(self._answers) >= _MAX_OWED_ANSWERS:
                raise Refusal("too_fast", f"{_MAX_OWED_ANSWERS} answers are still owed.")
            elif answer := self._control(_FROM_HOST.validate(message)):
                self._answers.start(self._send_when_ready(answer, message))
        except Exception as error:
            self._refuse(error, guess_unreadable(raw) if message is None else message)

    def _route_of(self, message: dict[str, Any]) -> Callable[[bytes], None] | None:
        battle = message.get("battle")
        return self._forwarder.routes.get(battle) if isinstance(battle, str) else None

    def _check_size(self, size_bytes: int, *, is_key: bool) -> None:
        if size_bytes > (limit := self._settings.max_message_bytes):
            key_limit = self._settings.max_keyframe_bytes
            if not is_key or size_bytes > key_limit:
                text = f"A message may take {limit} bytes, and a keyframe {key_limit}."
                raise Refusal("too_large", text)

    def _refuse_unparsed(self, raw: bytes) -> Steps[bool]:
        """Parsing megabytes only to refuse them, many times a second, would slow every battle.

        True if the message was refused. Each search through it is a step.
        """
        frame = {"type": "frame", **skim(raw, "battle")}
        yield
        may_be_key = b'"key"' in raw and skim(raw, "key").get("key") is not False
        yield
        battle = self._own.get(frame.get("battle", ""))
        try:
            if battle and battle.intake and b'"frame"' in raw:
                self._check_size(len(raw), is_key=may_be_key)
                battle.intake.check_ready(is_key=may_be_key)
        except Refusal as refusal:
            yield
            self._refuse(refusal, frame | skim(raw, "t"))
            return True
        return False

    def _take_frame(self, frame: dict[str, Any], size_bytes: int) -> Steps[None]:
        battle = self._ownership.owned(frame.get("battle"))
        try:
            yield from battle.take_frame(frame, size_bytes)
        except Refusal:
            raise
        except Exception:
            logger.exception("A battle failed", extra={"battle": battle.info.id})
            battle.call_off(Verdict(None, "server_error"))

    def _control(self, message: messages.FromHost) -> Answer | None:
        ownership, listener = self._ownership, self._battles.context.listener
        match message:
            case messages.Open():
                return self._opened(message)
            case messages.Delay(battle=id_):
                battle = ownership.with_own_stream(ownership.owned(id_))
                battle.set_delay(message.delay_s)
                return _once_stored(battle, messages.Delayed(battle=id_, delay_s=message.delay_s))
            case messages.StopLive(battle=id_):
                if active := self._battles.active.get(id_):
                    ownership.with_own_stream(active).stop_live()
                return self._stopped(id_, active)
            case messages.End(battle=id_):
                if (active := self._battles.active.get(id_)) is None:
                    return self._about_other_battle(message)
                if ownership.of_this_game(active).result is None:
                    ownership.claimable(active).end(Verdict.from_fields(dict(message)))
                return _recorded(active, message)
            case messages.Resume(battle=id_):
                if (active := self._battles.active.get(id_)) is None:
                    return self._about_other_battle(message)
                self.send(self._resume(active))
            case messages.Started(battle=id_):
                ownership.owned(id_).started(message.join)
            case messages.Reject(battle=id_):
                ownership.owned(id_)
                listener.rejected(id_, message.side, message.code, message.message)
            case messages.Activity(battle=id_):
                ownership.owned(id_)
                listener.activity(id_, message.side)
            case messages.Pause(battle=id_):
                ownership.owned(id_).set_paused(message.paused)
            case messages.Drain():
                self._drain()
            case messages.Pong():
                pass
            case _:
                raise Refusal("bad_message", "hello comes once, as the first message.")
        return None

    def _drain(self) -> None:
        self.capacity = 0
        self._offer = replace(self._offer, takes_rooms=False)
        self._on_spare_changed(self.game)
        if self._offered_elsewhere:  # Another process may still start one, so end its link too.
            self.socket.close(Close.RESTARTING)
        else:
            self.send(messages.Draining())

    def _take(self, battle: Battle) -> None:
        self._own[battle.info.id] = battle
        if battle.info.opened_by == "room":
            self._room_battles.add(battle.info.id)

    def _resume(self, battle: Battle) -> messages.Resumed:
        self._take(self._ownership.playing(battle))
        return messages.Resumed(battle=battle.info.id, t=battle.attach(self))

    async def _opened(self, message: messages.Open) -> messages.Opened | None:
        """It waits for a lobby or worker that is away, since SDKs take a refusal as final."""
        while True:
            try:
                return await self._try_opening(message)
            except Refusal as refusal:
                if refusal.code != "not_stored":
                    raise
            await asyncio.sleep(_OPEN_AGAIN_S)

    async def _try_opening(self, message: messages.Open) -> messages.Opened | None:
        async with self._opening:  # in the order asked, for the cap on live matches
            battle = self._battles.with_ref(self.game, message.ref)
            found = Found() if battle else await self._ask_lobby_to_open(message)
        if battle := battle or self._battles.active.get(found.battle):
            if _ids(battle.info.players) != _ids(message.players):
                raise ref_in_use()
            if battle.result is None and battle.host is not self:
                self._resume(battle)
            await battle.log.stored(1)
            found = Found(
                battle.info.id, battle.public.live, battle.public.broadcast.status.delay_s
            )
        elif found.verdict is None:
            self._forward(message, found)
            return None
        if found.battle not in self._own:
            self._ownership.release(found.battle)
        site_url = self._battles.context.site_url or self._base_url
        return messages.Opened(
            ref=message.ref,
            battle=found.battle,
            live=found.live,
            watch_url=f"{site_url}/watch/{found.battle}" if found.live else None,
            delay_s=found.delay_s,
        )

    async def _ask_lobby_to_open(self, message: messages.Open) -> Found:
        terms = BattleTerms(
            game=self.game,
            players=message.players,
            map=message.map,
            delay_s=offered_delay(message.delay_s, self._settings) if message.live else None,
            follows=message.follows,
        )
        logged = {**terms.model_dump(), "manifest": self.manifest.model_dump()}
        checked_json(logged, "map, players and manifest")
        listener = self._battles.context.listener
        found = await listener.ask(Open(terms, self.manifest, message.ref, self._battles.has_room))
        if found.battle:
            return found
        if self._battles.draining and self._can_move:
            return await listener.ask(FindWorker())
        raise self._battles.no_room()

    async def _stopped(self, id_: str, battle: Battle | None) -> messages.LiveStopped:
        if battle:
            await battle.stop_stored()
        if battle is None or battle.closed.is_set():  # The lobby may have its log.
            await self._battles.context.listener.ask(LookUp(self.game, id_, stop=True))
        return messages.LiveStopped(battle=id_)

    async def _about_other_battle(
        self, message: messages.End | messages.Resume
    ) -> messages.Recorded | None:
        found = await self._battles.context.listener.ask(LookUp(self.game, message.battle))
        if found.verdict is None:
            self._forward(message, found)
            return None
        self._ownership.release(message.battle)
        if isinstance(message, messages.Resume):
            raise over()
        _require_same_result(found.verdict, message)
        return messages.Recorded(battle=message.battle)

    def _forward(self, message: BaseModel, found: Found) -> None:
        if found.url is None:
            raise Refusal("not_stored", "The server that has this battle is away: send it again.")
        self._forwarder.to(found.url)(message.model_dump_json(exclude_unset=True).encode())

    # Answers

    async def _send_when_ready(self, answer: Answer, message: dict[str, Any]) -> None:
        try:
            if ready := await answer:
                self.send(ready)
        except Exception as error:
            self._refuse(error, message)

    def _refuse(self, error: Exception, message: dict[str, Any]) -> None:
        """A fault of ours costs one message, not the connection with all of its battles."""
        if not isinstance(error, Refusal):
            logger.error("A host's message failed", exc_info=error)
            error = Refusal("server_error", "The server failed; see its log.")
        about = {
            name: message[name][:200]
            for name in ("battle", "ref")
            if isinstance(message.get(name), str)
        }
        if may_be_frame(message):
            metrics.REFUSED_FRAMES.inc()
            if type(message.get("t")) in (int, float):
                about["t"] = message["t"]
            for battle in self._ownership.meant_by(message.get("battle")):
                if battle.intake:
                    battle.intake.require_key()
        self.send(error.as_message(**about))
        if (
            self._forwarder.routes
            and may_be_frame(message)
            and about.get("battle") not in self._own
        ):
            self.socket.close(Close.RESTARTING)  # A battle elsewhere may now owe a keyframe.


async def _once_stored(battle: Battle, answer: BaseModel) -> BaseModel:
    await battle.delay_stored()
    return answer


async def _recorded(battle: Battle, end: messages.End) -> messages.Recorded:
    assert battle.result
    _require_same_result(battle.result.verdict, end)
    await battle.recorded.wait()
    _require_same_result(battle.result.verdict, end)  # the lobby may have given it up meanwhile
    return messages.Recorded(battle=end.battle)


def _require_same_result(verdict: Verdict[messages.Side], end: messages.End) -> None:
    if (verdict.winner, verdict.draw) != (end.winner, end.draw):
        outcome = "drawn" if verdict.draw else f"won by {verdict.winner or 'nobody'}"
        raise Refusal("battle_over", f"This battle is already {outcome} ({verdict.reason}).")


def _ids(players: messages.Players) -> tuple[str, str]:
    return players.blue.id, players.red.id
