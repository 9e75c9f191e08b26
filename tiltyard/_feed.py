"""Carry one battle over a link that may be lost: resume it, and say again what went unheard."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from tiltyard import messages
from tiltyard._framer import Framer
from tiltyard._inbox import Inbox
from tiltyard._link import Link, log
from tiltyard.errors import BattleOver, Refused, TiltyardError
from tiltyard.world import Frame

_RETRY_S = 1.0
_TRY_LATER = ("shutting_down", "not_stored")
_GAME_FAULTS = ("bad_frame", "bad_json", "bad_message", "too_large")
_FRAME_DROPPED = ("key_needed", "too_fast", "ring_full")
_GONE = ("unknown_battle", "battle_over")
_MENDED_AFTER_S = 5.0
_MAX_UNREAD = 10_000


@dataclass
class _Request:
    message: messages.Message
    answer: str
    done: asyncio.Future[None]
    sent: bool = False


class Feed:
    """While frames cannot be sent they only move the world on, and a keyframe makes up for them."""

    def __init__(self, link: Link, battle_id: str, on_over: Callable[[str], object]) -> None:
        self.battle_id = battle_id
        self.framer = Framer()
        self.inbox: Inbox[messages.Command | messages.Presence] = Inbox()
        self.over: TiltyardError | None = None
        self._link = link
        self._on_over = on_over
        self._attached = True
        self._has_frames = False
        self._key_owed = True
        self._request: _Request | None = None
        self._one_request = asyncio.Lock()
        self._retry: asyncio.TimerHandle | None = None
        self._refused_at = -math.inf
        self._unmended: Refused | None = None

    def check_running(self) -> None:
        if self.over is not None:
            raise self.over.with_traceback(None)

    def offer(self, frame: Frame) -> None:
        self._has_frames = True
        if self._attached and not self._key_owed and not self._link.backed_up:
            self._send_frame(frame)
        else:
            self.framer.withheld(frame)
            self._key_owed = True
            self._catch_up()
        if self._unmended is not None:
            refusal, self._unmended = self._unmended, None
            raise refusal

    def tell(self, message: messages.Message) -> None:
        if self._link.connected:
            self._link.send(message.model_dump())

    async def request(self, message: messages.Message, answer: str) -> None:
        """Send `message` until `answer` comes. One at a time, as a refusal names no request."""
        async with self._one_request:
            self.check_running()
            done = asyncio.get_running_loop().create_future()
            self._request = _Request(message, answer, done)
            self._catch_up()
            try:
                await done
            finally:
                self._request = None

    async def claim(self) -> None:
        """Learn how far the battle has come, in case an earlier process opened it."""
        await self.request(messages.Resume(battle=self.battle_id), "resumed")

    def lost(self) -> None:
        self._attached = False

    def reconnected(self) -> None:
        self.tell(messages.Resume(battle=self.battle_id))

    def receive(self, message: messages.ToHost) -> None:
        match message:
            case messages.Command() | messages.Presence() if len(self.inbox) < _MAX_UNREAD:
                self.inbox.put(message)
            case messages.Command(side=side):
                why = "The game is not reading commands."
                self.tell(messages.Reject(battle=self.battle_id, side=side, message=why))
            case messages.Error():
                self._refused(Refused(message.code, message.message), message.t)
            case messages.CalledOff():
                self.finish(BattleOver(f"the server called the battle off: {message.reason}"))
        if self._request is not None and self._request.answer == message.type:
            self._answer(None)
        if isinstance(message, messages.Recorded):
            self.finish(BattleOver("the battle has ended"))
        elif isinstance(message, messages.Resumed):
            self.framer.lost_after(message.t)
            self._attached = self._key_owed = True
            if self._request is not None:
                self._request.sent = False
            self._catch_up()

    def finish(self, cause: TiltyardError) -> None:
        if self.over is None:
            self.over = cause
            self._answer(cause)
            self.inbox.take_all()
            self.inbox.close(None if isinstance(cause, BattleOver) else cause)
            if self._retry is not None:
                self._retry.cancel()
            self._on_over(self.battle_id)

    def _refused(self, refusal: Refused, t_ms: float | None) -> None:
        if refusal.code in _GAME_FAULTS:
            log.error("battle %s: the server refused a frame: %s", self.battle_id, refusal)
            self._key_owed = True
            # A second refusal so soon is of the keyframe, or of a fault that the game repeats.
            if time.monotonic() - self._refused_at < _MENDED_AFTER_S:
                self._unmended = refusal
            self._refused_at = time.monotonic()
        elif refusal.code in _FRAME_DROPPED:
            if refusal.code != "key_needed":
                log.warning("battle %s: the server dropped a frame: %s", self.battle_id, refusal)
            self.framer.dropped(t_ms)
            self._key_owed = True
            self._retry_soon()
        elif refusal.code in _TRY_LATER:
            if self._request is not None:
                self._request.sent = False
            self._retry_soon()
        elif not self._attached and self._request and self._request.answer == "recorded":
            # The result may have been stored just as the link was lost: `end` will tell.
            self._attached, self._key_owed, self._request.sent = True, False, False
            self._catch_up()
        elif refusal.code in _GONE or not self._attached or self._request is None:
            self.finish(BattleOver(str(refusal)))
        else:
            self._answer(refusal)

    def _catch_up(self) -> None:
        if not self._attached:
            return
        if self._key_owed and self._has_frames:
            if self._link.backed_up and self._request is None:
                self._retry_soon()
                return
            self._key_owed = False
            self._send_frame(self.framer.keyframe())
        if self._request is not None and not self._request.sent:
            self._request.sent = True
            self.tell(self._request.message)

    def _retry_soon(self) -> None:
        if self._retry is None:
            self._retry = asyncio.get_running_loop().call_later(_RETRY_S, self._try_again)

    def _try_again(self) -> None:
        self._retry = None
        if self._attached:
            self._catch_up()
        else:
            self.reconnected()

    def _send_frame(self, frame: Frame) -> None:
        self._link.send(frame | {"type": "frame", "battle": self.battle_id})
        self.framer.sent(frame)

    def _answer(self, failure: TiltyardError | None) -> None:
        request, self._request = self._request, None
        if request is None or request.done.done():
            return
        if failure is None:
            request.done.set_result(None)
        else:
            request.done.set_exception(failure)
