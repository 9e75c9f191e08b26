"""What each message of a host does."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel

from relay import metrics
from relay.battle.battle import Battle, over
from relay.battle.battles import Battles
from relay.battle.programme import unknown_battle
from relay.battle.terms import Terms
from relay.ingest.reading import read_control
from relay.refusal import Refusal
from relay.sockets import Socket, parse_message
from relay.tasks import Tasks
from tiltyard import messages

logger = logging.getLogger(__name__)

_MAX_OWED_ANSWERS = 10_000
Answer = Awaitable[BaseModel]


class HostConnection:
    """A message takes effect at once and in order. Only its answer may wait, for the disk."""

    def __init__(
        self,
        socket: Socket,
        hello: messages.Hello,
        battles: Battles,
        base_url: str,
        on_room_freed: Callable[[str], None],
    ) -> None:
        self._settings = battles.grounds.settings
        self.game = hello.game or self._settings.default_game
        self.capacity = hello.capacity
        self.manifest = hello.manifest or messages.Manifest()
        self.send = socket.send
        self._battles = battles
        self._base_url = base_url
        self._on_room_freed = on_room_freed
        self._own: dict[str, Battle] = {}
        self._answers = Tasks()

    @property
    def spare(self) -> int:
        return self.capacity - sum(battle.info.ref is None for battle in self._own.values())

    def start(self, battle: Battle, start: messages.Start) -> None:
        self._own[battle.info.id] = battle
        battle.host = self
        battle.call_off_in(self._settings.hello_timeout_s, "host_lost")
        self.send(start.model_dump_json(exclude_none=True).encode())

    def release(self, battle: Battle) -> None:
        del self._own[battle.info.id]
        if battle.info.ref is None:
            self._on_room_freed(self.game)

    async def close(self) -> None:
        while self._own:
            self._own.popitem()[1].detach()
        await self._answers.cancel()

    def receive(self, raw: bytes) -> None:
        message: dict[str, Any] = {}
        try:
            message = parse_message(raw)
            if len(raw) > (limit := self._settings.max_message_bytes):
                raise Refusal("too_large", f"A message may take {limit} bytes.")
            if message.get("type") == "frame":
                self._take_frame(message)
            elif len(self._answers) >= _MAX_OWED_ANSWERS:
                raise Refusal("too_fast", f"{_MAX_OWED_ANSWERS} answers are still owed.")
            elif answer := self._control(read_control(message)):
                self._answers.start(self._send_when_ready(answer, message))
        except Refusal as refusal:
            self._refuse(refusal, message)

    def _take_frame(self, frame: dict[str, Any]) -> None:
        battle = self._owned(frame.get("battle"))
        try:
            battle.take_frame(frame)
        except Refusal:
            raise
        except Exception:
            logger.exception("A battle failed", extra={"battle": battle.info.id})
            battle.call_off(None, "server_error")

    def _control(self, message: messages.FromHost) -> Answer | None:
        listener = self._battles.grounds.listener
        match message:
            case messages.Open():
                return self._opened(self._open(message), message.ref)
            case messages.Delay(battle=id_):
                battle = self._opened_here(id_)
                battle.set_delay(message.delay_s)
                return _once_stored(battle, messages.Delayed(battle=id_, delay_s=message.delay_s))
            case messages.StopLive(battle=id_):
                if held := self._battles.held(id_):
                    self._check_may_stop(held).stop_live()
                return self._stopped(id_)
            case messages.End(battle=id_):
                if (held := self._battles.held(id_)) and held.result is None:
                    self._claimable(held).end(message.winner, message.reason)
                return self._recorded(message)
            case messages.Resume(battle=id_):
                self.send(messages.Resumed(battle=id_, t=self._resume(self._playing(id_))))
            case messages.Started(battle=id_):
                self._owned(id_).started(message.join)
            case messages.Reject(battle=id_):
                self._owned(id_)
                listener.rejected(id_, message.side, message.code, message.message)
            case messages.Activity(battle=id_):
                self._owned(id_)
                listener.activity(id_, message.side)
            case _:
                raise Refusal("bad_message", "hello comes once, as the first message.")
        return None

    def _open(self, message: messages.Open) -> Battle:
        if battle := self._battles.with_ref(self.game, message.ref):
            if battle.info.players != message.players:
                raise Refusal("ref_in_use", "That ref names a battle between other players.")
            if battle.result is None and battle.host is not self:
                self._resume(battle)
            return battle
        terms = Terms(
            game=self.game,
            players=message.players,
            map=message.map,
            delay_s=self._battles.delay_on_offer(message.delay_s) if message.live else None,
            follows=message.follows,
        )
        battle = self._battles.create(terms, self.manifest, message.ref)
        self._resume(battle)
        return battle

    def _resume(self, battle: Battle) -> float:
        self._own[battle.info.id] = battle
        return battle.attach(self)

    async def _opened(self, battle: Battle, ref: str) -> messages.Opened:
        await battle.log.stored(1, durably=False)
        id_, live = battle.info.id, battle.airing.live
        return messages.Opened(
            ref=ref,
            battle=id_,
            live=live,
            watch_url=f"{self._base_url}/watch/{id_}" if live else None,
            delay_s=battle.airing.broadcast.status.delay_s,
        )

    async def _stopped(self, id_: str) -> messages.LiveStopped:
        battle = self._check_may_stop(await self._any(id_))
        battle.stop_live()
        await battle.stop_stored()
        return messages.LiveStopped(battle=id_)

    async def _recorded(self, end: messages.End) -> messages.Recorded:
        battle = await self._any(end.battle)
        assert battle.result
        if battle.result.winner != end.winner:
            winner, reason = battle.result.winner or "nobody", battle.result.reason
            raise Refusal("battle_over", f"This battle is already won by {winner} ({reason}).")
        await battle.recorded.wait()
        return messages.Recorded(battle=end.battle)

    # Which battles are this host's to touch

    async def _any(self, id_: str) -> Battle:
        return self._of_this_game(await self._battles.find(id_))

    def _of_this_game(self, battle: Battle | None) -> Battle:
        if battle is None:
            raise unknown_battle()
        if battle.info.game != self.game:
            raise Refusal("not_your_battle", "That battle is of another game.")
        return battle

    def _playing(self, id_: object) -> Battle:
        battle = self._of_this_game(self._battles.held(id_) if isinstance(id_, str) else None)
        if battle.result:
            raise over()
        return battle

    def _owned(self, id_: object) -> Battle:
        if isinstance(id_, str) and id_ in self._own:
            return self._own[id_]
        self._playing(id_)
        raise _resume_first()

    def _claimable(self, battle: Battle) -> Battle:
        if self._of_this_game(battle).host not in (None, self):
            raise _resume_first()
        return battle

    def _opened_here(self, id_: str) -> Battle:
        return self._check_may_stop(self._owned(id_))

    def _check_may_stop(self, battle: Battle) -> Battle:
        if self._claimable(battle).info.ref is None:
            raise Refusal("not_your_battle", "In a room's battle, the players decide the stream.")
        return battle

    # Answers

    async def _send_when_ready(self, answer: Answer, message: dict[str, Any]) -> None:
        try:
            self.send(await answer)
        except Refusal as refusal:
            self._refuse(refusal, message)

    def _refuse(self, refusal: Refusal, message: dict[str, Any]) -> None:
        about = {
            name: message[name][:200]
            for name in ("battle", "ref")
            if isinstance(message.get(name), str)
        }
        if message.get("type") == "frame":
            metrics.REFUSED_FRAMES.inc()
            if type(message.get("t")) in (int, float):
                about["t"] = message["t"]
            if (battle := self._own.get(about.get("battle", ""))) and battle.intake:
                battle.intake.needs_key = True
        self.send(refusal.as_message(**about))


async def _once_stored(battle: Battle, answer: BaseModel) -> BaseModel:
    await battle.delay_stored()
    return answer


def _resume_first() -> Refusal:
    return Refusal("not_your_battle", "This connection does not have that battle: resume it first.")
