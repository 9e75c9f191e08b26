"""`Host`, `Player` and `Spectator` for programs without asyncio.

They are the classes of `tiltyard` with `with` for `async with`, `for` for `async for`, and no
`await`. A thread keeps each connection alive between calls, and any thread may call them.
"""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar

import tiltyard
from tiltyard._background import Background
from tiltyard._connection import RECONNECT_S
from tiltyard._token import Token
from tiltyard.messages import Command, Ended, Error, Presence, Side, View, WatchHello
from tiltyard.play_messages import RoomSnapshot
from tiltyard.world import Frame, World

__all__ = [
    "Battle",
    "Host",
    "Player",
    "Spectator",
    "find_current_room",
    "find_match",
    "list_cup_matches",
    "make_room",
    "play_cup_match",
]

_P = ParamSpec("_P")
_A = TypeVar("_A")
_R = TypeVar("_R")

_MAX_BATTLE_THREADS = 10_000


class _Blocking(Generic[_A]):
    """Stands for an asynchronous object that lives on the background loop."""

    def __init__(self, inner: _A, background: Background) -> None:
        self._inner = inner
        self._background = background

    def _items(self) -> Iterator[Any]:
        try:
            while True:
                yield self._background.call(anext, self._inner)
        except StopAsyncIteration:
            return

    if not TYPE_CHECKING:  # Hidden, so that only the attributes declared below are typed.

        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(self._inner, name)


class _Client(_Blocking[_A]):
    def __enter__(self) -> Self:
        self._background.start()
        try:
            self._background.call(self._inner.__aenter__)  # type: ignore[attr-defined]
        except BaseException:
            self._background.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._background.call(self._inner.__aexit__)  # type: ignore[attr-defined]
        finally:
            self._background.stop()


def _called(
    method: Callable[Concatenate[_A, _P], _R],
) -> Callable[Concatenate[_Blocking[_A], _P], _R]:
    @functools.wraps(method)
    def call(self: _Blocking[_A], /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        result: _R = self._background.call(method, self._inner, *args, **kwargs)
        return result

    return call


def _awaited(
    method: Callable[Concatenate[_A, _P], Awaitable[_R]],
) -> Callable[Concatenate[_Blocking[_A], _P], _R]:
    return _called(method)  # type: ignore[arg-type]


class Battle(_Blocking[tiltyard.Battle]):
    """A game being played: see `tiltyard.Battle`."""

    id: str
    players: dict[str, dict[str, Any]]
    map: dict[str, Any]
    options: dict[str, Any]
    seed: int
    room: str | None
    queue: str | None
    cup: dict[str, str] | None
    game_number: int
    best_of: int
    score: dict[Side, int]
    live: bool
    watch_url: str | None

    update = _called(tiltyard.Battle.update)
    send = _called(tiltyard.Battle.send)
    poll = _called(tiltyard.Battle.poll)
    accept = _called(tiltyard.Battle.accept)
    reject = _called(tiltyard.Battle.reject)
    report_activity = _called(tiltyard.Battle.report_activity)
    pause = _called(tiltyard.Battle.pause)
    unpause = _called(tiltyard.Battle.unpause)
    set_delay = _awaited(tiltyard.Battle.set_delay)
    stop_live = _awaited(tiltyard.Battle.stop_live)
    end = _awaited(tiltyard.Battle.end)

    def __iter__(self) -> Iterator[Command | Presence]:
        return self._items()


def _opening(
    method: Callable[Concatenate[tiltyard.Host, _P], Awaitable[tiltyard.Battle]],
) -> Callable[Concatenate[_Blocking[tiltyard.Host], _P], Battle]:
    @functools.wraps(method)
    def call(self: _Blocking[tiltyard.Host], /, *args: _P.args, **kwargs: _P.kwargs) -> Battle:
        return Battle(self._background.call(method, self._inner, *args, **kwargs), self._background)

    return call


class Host(_Client[tiltyard.Host]):
    """The connection of a game's server: see `tiltyard.Host`."""

    connected: bool
    delays_s: list[float]
    draining: bool
    drained: bool

    open = _opening(tiltyard.Host.open)
    drain = _called(tiltyard.Host.drain)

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
        host = tiltyard.Host(
            url,
            game=game,
            pool=pool,
            key=key,
            manifest=manifest,
            capacity=capacity,
            precision=precision,
            lost=lost,
            reconnect_s=reconnect_s,
        )
        super().__init__(host, Background())

    def serve(self, play: Callable[[Battle], object]) -> None:
        """Run `play(battle)` in a thread for each battle that a room asks for, until drained."""
        threads = ThreadPoolExecutor(_MAX_BATTLE_THREADS, "tiltyard-battle")

        async def play_in_thread(battle: tiltyard.Battle) -> None:
            await asyncio.wrap_future(threads.submit(play, Battle(battle, self._background)))

        try:
            self._background.call(self._inner.serve, play_in_thread)
        finally:
            threads.shutdown(wait=False)


class Player(_Client[tiltyard.Player]):
    """One side of a room: see `tiltyard.Player`."""

    connected: bool
    room: RoomSnapshot
    world: World

    poll = _called(tiltyard.Player.poll)
    send = _called(tiltyard.Player.send)
    command = _called(tiltyard.Player.command)
    submit = _awaited(tiltyard.Player.submit)

    def __init__(
        self,
        url: str,
        room: str,
        *,
        token: Token,
        direct: bool = True,
        reconnect_s: float = RECONNECT_S,
    ) -> None:
        player = tiltyard.Player(
            url, room, token=_off_the_loop(token), direct=direct, reconnect_s=reconnect_s
        )
        super().__init__(player, Background())

    def __iter__(self) -> Iterator[RoomSnapshot | Error | Frame]:
        return self._items()


class Spectator(_Client[tiltyard.Spectator]):
    """One view of a battle: see `tiltyard.Spectator`."""

    connected: bool
    hello: WatchHello
    view: View | None
    world: World
    result: Ended | None
    host_away: bool
    stopped: bool

    set_view = _awaited(tiltyard.Spectator.set_view)
    seek = _awaited(tiltyard.Spectator.seek)
    go_live = _awaited(tiltyard.Spectator.go_live)

    def __init__(
        self,
        url: str,
        battle: str,
        *,
        view: View | None = None,
        from_ms: float | None = None,
        reconnect_s: float = RECONNECT_S,
    ) -> None:
        spectator = tiltyard.Spectator(
            url, battle, view=view, from_ms=from_ms, reconnect_s=reconnect_s
        )
        super().__init__(spectator, Background())

    def __iter__(self) -> Iterator[Frame]:
        return self._items()


def _off_the_loop(token: Token) -> Token:
    """A blocking token function would stall the player's other socket."""
    if isinstance(token, str) or inspect.iscoroutinefunction(token):
        return token
    return functools.partial(asyncio.to_thread, token)  # type: ignore[return-value]


def _run(function: Callable[_P, Coroutine[Any, Any, _R]]) -> Callable[_P, _R]:
    @functools.wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return asyncio.run(function(*args, **kwargs))

    return call


find_match = _run(tiltyard.find_match)
make_room = _run(tiltyard.make_room)
find_current_room = _run(tiltyard.find_current_room)
list_cup_matches = _run(tiltyard.list_cup_matches)
play_cup_match = _run(tiltyard.play_cup_match)
