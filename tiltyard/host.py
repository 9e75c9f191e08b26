"""A game's server, connected to Tiltyard."""

import asyncio
import contextlib
import os
import secrets
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import TypeAdapter

from tiltyard import messages
from tiltyard._battle_sender import MAX_ATTEMPTS, BattleSender
from tiltyard._connection import RECONNECT_S, Connection, Handler, log, socket_url
from tiltyard._host_addresses import HostAddresses
from tiltyard._inbox import Inbox
from tiltyard._json import json_copy
from tiltyard._parse import known_message
from tiltyard.battle import Battle
from tiltyard.errors import BattleOver, Refused, TiltyardError

__all__ = ["Host"]

_TO_HOST: TypeAdapter[messages.ToHost] = TypeAdapter(messages.ToHost)
_MAX_PRECISION = 9


@dataclass(eq=False)
class _Opening:
    message: dict[str, Any]
    answer: asyncio.Future[messages.Opened]
    attempts: int = 0


class Host:
    """The connection of a game's server. Use it with `async with`.

    After a lost connection it reconnects and resumes its battles; the game plays on meanwhile.

    Args:
        url: The Tiltyard server, as http(s) or ws(s).
        game: The game's name; by default, the server's default game.
        pool: Such as a version and a region. The host gets only this pool's battles.
        key: The server's host key; by default, `TILTYARD_HOST_KEY`.
        manifest: The game's rule options, bots, marks and looks.
        capacity: How many rooms' battles `serve` takes at once.
        precision: Round each `x` and `y` to so many decimals, 0 to 9.
        lost: The ids of battles that an earlier process left unfinished. They are ended at once,
            and count for no one.
        reconnect_s: How long to try for a lost server before `Unreachable` is raised.

    Attributes:
        delays_s: The delays that the server offers.
        draining: True from the call of `drain` until the host is closed.
        drained: True once `drain` has been called and the last battle has ended.
    """

    def __init__(
        self,
        url: str,
        *,
        game: str | None = None,
        pool: str = "",
        key: str | None = None,
        manifest: Mapping[str, Any] | None = None,
        capacity: int = 0,
        precision: int | None = None,
        lost: Iterable[str] = (),
        reconnect_s: float = RECONNECT_S,
    ) -> None:
        key = (key or os.environ.get("TILTYARD_HOST_KEY", "")).strip()
        if not key:
            raise ValueError(
                "no host key: pass `key` or set TILTYARD_HOST_KEY. A server without one of its "
                "own writes it to the file host_key in its data folder"
            )
        if precision is not None and precision not in range(_MAX_PRECISION + 1):
            raise ValueError(f"`precision` is 0 to {_MAX_PRECISION} decimals, not {precision!r}")
        self._addresses = HostAddresses(socket_url(url, "/ws/host"))
        self._precision = precision
        self._lost_battles = set(lost)
        manifest = json_copy(manifest, "manifest")
        self.delays_s: list[float] = []
        self._hello = messages.Hello.model_validate(
            {"key": key, "game": game, "pool": pool, "capacity": capacity, "manifest": manifest}
        )
        self.drained = False
        self.draining = False
        self._may_get_battles = False
        self._warnings: set[str] = set()
        self._senders: dict[str, BattleSender] = {}
        self._opening: list[_Opening] = []
        self._starts: Inbox[Battle] = Inbox()
        handler = Handler(
            self._next_address, self._hello_message, self._receive, self._closed, self._lost
        )
        self._connection = Connection(handler, reconnect_s)

    @property
    def connected(self) -> bool:
        """False while it is reconnecting."""
        return self._connection.connected

    async def __aenter__(self) -> Self:
        await self._connection.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.close()

    async def open(
        self,
        blue: str | Mapping[str, Any],
        red: str | Mapping[str, Any],
        *,
        map: Mapping[str, Any] | None = None,
        delay_s: float | None = None,
        live: bool = True,
        ref: str | None = None,
        follows: str | None = None,
    ) -> Battle:
        """Open a battle between players whom you have paired, and who agree to be watched.

        Args:
            blue: A player's `id` and `name`, or one string that is both.
            red: The other player.
            map: Its `name`, `width` and `height`, and anything that your renderer needs.
            delay_s: One of `delays_s`; by default, the server's choice.
            live: False records the battle for its players only.
            ref: Your own name for it. A restarted process gets its battle back by the same one.
            follows: The id of the game before it in a series, whose spectators are carried on.
        """
        fields = json_copy(
            {
                "ref": secrets.token_urlsafe(12) if ref is None else ref,
                "players": {"blue": _player(blue), "red": _player(red)},
                "map": map or {},
                "delay_s": delay_s,
                "live": live,
                "follows": follows,
            },
            "open",
        )
        terms = messages.Open.model_validate(fields)
        self._connection.check_open()
        opening = _Opening(
            terms.model_dump(exclude_none=True), asyncio.get_running_loop().create_future()
        )
        self._opening.append(opening)
        try:
            if self._connection.connected:
                self._connection.send(opening.message)
            opened = await opening.answer
        finally:
            self._opening.remove(opening)
        sender = self._senders[opened.battle]
        if ref is not None:
            await sender.claim()
        return Battle(sender, terms, opened)

    async def serve(self, play: Callable[[Battle], Awaitable[object]]) -> None:
        """Run `play(battle)` in a task for each battle that a room asks for, until drained.

        If `play` raises, or returns before `end`, that battle counts for no one, the cause is
        logged, and the others go on.
        """
        if not self._hello.capacity:
            raise ValueError("`serve` needs a Host with a `capacity`")
        self._connection.check_open()
        tasks: set[asyncio.Task[None]] = set()
        try:
            with contextlib.suppress(StopAsyncIteration):
                while True:
                    task = asyncio.create_task(_run_battle(play, await self._starts.take()))
                    tasks.add(task)
                    task.add_done_callback(tasks.discard)
            if self.drained:  # `play` may have more to do after `end`.
                await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def drain(self) -> None:
        """Take no more rooms' battles. `serve` returns once those under way have ended.

        Call it on SIGTERM, so that an update loses no battle.
        """
        self.draining = True
        if self._may_get_battles:
            self._connection.send(messages.Drain().model_dump())
        self._check_drained()

    def _check_drained(self) -> None:
        if self.draining and not self._may_get_battles and not self._senders:
            self.drained = True
            self._starts.close()

    def _next_address(self) -> str:
        return self._addresses.next(has_battles=bool(self._senders))

    def _hello_message(self) -> dict[str, Any]:
        # A default spelled out in the manifest would override the server's own setting.
        stated = self._hello.model_dump(mode="json", exclude_unset=True)
        hello = {"type": "hello", "protocol": self._hello.protocol, "heartbeat": True, **stated}
        if self.draining:
            hello["capacity"] = 0
        if self._addresses.is_trying_configured:
            hello |= {"redirects": True, "battles": [*self._senders, *self._lost_battles]}
        return hello

    def _receive(self, raw: dict[str, Any]) -> None:
        match message := known_message(_TO_HOST, raw):
            case None | messages.Ping():
                pass
            case messages.Redirect():
                self._addresses.redirected(message.url)
                self._connection.redirect()
            case messages.Welcome():
                self._welcomed(message)
            case messages.Draining():
                self._may_get_battles = False
                self._check_drained()
            case messages.Opened():
                self._sender(message.battle)
                for answer in self._answers(message.ref):
                    answer.set_result(message)
            case messages.Start():
                self._starts.put(Battle(self._sender(message.battle), message, None))
            case messages.Error(ref=str(ref)):
                for answer in self._answers(ref):
                    answer.set_exception(Refused(message.code, message.message))
            case messages.Error(battle=None):
                if self._connection.connected:
                    self._unreadable(Refused(message.code, message.message))
            case _:
                self._lost_battles.discard(message.battle or "")
                if sender := self._senders.get(message.battle or ""):
                    sender.receive(message)

    def _welcomed(self, welcome: messages.Welcome) -> None:
        self.delays_s = list(welcome.delays_s)
        for warning in set(welcome.warnings) - self._warnings:
            log.warning("Tiltyard warns: %s", warning)
        self._warnings = set(welcome.warnings)
        self._addresses.welcomed()
        self._connection.accepted()
        self._may_get_battles = True
        if self.draining:  # The hello may be older than the call.
            self.drain()
        for sender in self._senders.values():
            sender.reconnected()
        for opening in self._opening:
            self._connection.send(opening.message)
        for battle_id in self._lost_battles:  # With no `resume`, which would take another's battle.
            end = messages.End(battle=battle_id, winner=None, reason="host_lost")
            self._connection.send(end.model_dump())

    def _unreadable(self, refusal: Refused) -> None:
        """The error names no battle, so it may be about any message. All are safe to repeat."""
        log.error("the server refused a message: %s", refusal)
        for sender in self._senders.values():
            sender.unreadable(refusal)
        for opening in self._opening:
            opening.attempts += 1
            if opening.attempts < MAX_ATTEMPTS:
                self._connection.send(opening.message)
            elif not opening.answer.done():
                opening.answer.set_exception(refusal)

    def _sender(self, battle_id: str) -> BattleSender:
        if battle_id not in self._senders:
            self._senders[battle_id] = BattleSender(
                self._connection, battle_id, self._precision, self._forget
            )
        return self._senders[battle_id]

    def _forget(self, battle_id: str) -> None:
        del self._senders[battle_id]
        self._check_drained()

    def _answers(self, ref: str) -> list[asyncio.Future[messages.Opened]]:
        answers = (opening.answer for opening in self._opening if opening.message["ref"] == ref)
        return [answer for answer in answers if not answer.done()]

    def _lost(self) -> None:
        for sender in self._senders.values():
            sender.lost()
        self._may_get_battles = False
        self._check_drained()

    def _closed(self, failure: TiltyardError | None) -> None:
        cause = failure or BattleOver("its host has been closed")
        self.draining = False
        self._starts.close(failure)
        for sender in list(self._senders.values()):
            sender.finish(cause)
        for opening in self._opening:
            if not opening.answer.done():
                opening.answer.set_exception(cause)


def _player(player: str | Mapping[str, Any]) -> Mapping[str, Any]:
    return {"id": player, "name": player} if isinstance(player, str) else player


async def _run_battle(play: Callable[[Battle], Awaitable[object]], battle: Battle) -> None:
    try:
        await play(battle)
    except BattleOver:
        pass
    except Exception:
        log.exception("battle %s failed, and counts for no one", battle.id)
    with contextlib.suppress(TiltyardError):
        await battle.end(None, "abandoned")
        log.error("battle %s was abandoned: `play` left it without a result", battle.id)
