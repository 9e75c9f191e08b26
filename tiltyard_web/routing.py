"""How a route is declared. Its checks and its OpenAPI entry both follow from the declaration.

    routes = Routes("Maps")

    @routes.post("/api/maps", Role.PLAYER, status=201)
    async def publish_map(body: NewMap, player: Player, maps: Maps) -> PublishedMap:
        '''Publish a map.'''

A handler is given what its arguments ask for. By name: the path's variables; `body` and `query`,
checked against their models; `player`, who is signed in; `viewer`, who may be None; `key`, which
a host has shown; `request`. Any other argument is the service of its class, and so is a method's
`self`. Arguments that many handlers take are gathered in a class of `Arguments`.
`dispatch.add_routes` serves them.

It returns a model, None, a `Page` or a response.
`Annotated[web.Response, Model]` documents the JSON in a response that it builds itself.
"""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, TypedDict, TypeVar, Unpack, get_type_hints

Handler = Callable[..., Awaitable[object]]
_H = TypeVar("_H", bound=Handler)

JSON = "application/json"
HTML = "text/html"


class Role(Enum):
    """Who gets as far as the handler. Finer rules, such as the organiser's, are the service's."""

    ANYONE = auto()
    SPECTATOR = auto()
    """Anyone. The handler finds out who it is, as an edge must, and shows a player more."""
    PLAYER = auto()
    STAFF = auto()
    HOST = auto()
    METRICS = auto()


class Limit(NamedTuple):
    """How often one player, or else one public address, may call a route."""

    calls: int
    window_s: float


@dataclass(frozen=True)
class Page:
    """A template to render. `viewer`, `csrf_token` and `request` are added to its context."""

    template: str
    context: Mapping[str, object] = field(default_factory=dict)
    status: int = 200


class Arguments:
    """A dataclass that is made for each request. Its fields are given as a handler's arguments."""


@dataclass(frozen=True)
class Route:
    """One method on one path. A socket has no `media_type`, and finds out its own player."""

    method: str
    path: str
    role: Role
    handler: Handler
    topic: str | None
    status: int = 200
    media_type: str | None = JSON
    limit: Limit | None = None
    allows_head: bool = True

    @cached_property
    def annotations(self) -> dict[str, Any]:
        """The type of all that the handler and its `Arguments` ask for, and of what it returns."""
        found: dict[str, Any] = {}
        for name, kind in _hints(self.handler).items():
            found |= _hints(kind) if _is_group(kind) else {name: kind}
        return found

    @cached_property
    def variables(self) -> list[str]:
        """The names in the path's braces."""
        return re.findall(r"\{(\w+)", self.path)


def arguments_for(wanting: Callable[..., Any], offered: Mapping[str, object]) -> dict[str, Any]:
    """Pick out what a handler, or its class of `Arguments`, asks for."""
    return {
        name: kind(**arguments_for(kind, offered)) if _is_group(kind) else offered[name]
        for name, kind in _hints(wanting).items()
        if name != "return"
    }


_hints = cache(partial(get_type_hints, include_extras=True))


def _is_group(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Arguments)


class _Options(TypedDict, total=False):
    status: int
    media_type: str | None
    limit: Limit
    allows_head: bool


class Routes(list[Route]):
    """The routes of one topic, which heads them in the OpenAPI document.

    Routes with no topic, such as pictures, are left out of that document.
    """

    def __init__(self, topic: str | None = None) -> None:
        super().__init__()
        self._topic = topic

    def _declare(self, method: str, path: str, role: Role, options: _Options) -> Callable[[_H], _H]:
        def decorate(handler: _H) -> _H:
            self.append(Route(method, path, role, handler, self._topic, **options))
            return handler

        return decorate

    def get(self, path: str, role: Role, **options: Unpack[_Options]) -> Callable[[_H], _H]:
        return self._declare("GET", path, role, options)

    def post(self, path: str, role: Role, **options: Unpack[_Options]) -> Callable[[_H], _H]:
        return self._declare("POST", path, role, options)

    def put(self, path: str, role: Role, **options: Unpack[_Options]) -> Callable[[_H], _H]:
        return self._declare("PUT", path, role, options)

    def patch(self, path: str, role: Role, **options: Unpack[_Options]) -> Callable[[_H], _H]:
        return self._declare("PATCH", path, role, options)

    def delete(self, path: str, role: Role, **options: Unpack[_Options]) -> Callable[[_H], _H]:
        return self._declare("DELETE", path, role, options)

    def page(self, path: str, role: Role, **options: Unpack[_Options]) -> Callable[[_H], _H]:
        """Declare a page. One for players sends anyone else to sign in first."""
        return self._declare("GET", path, role, {**options, "media_type": HTML})

    def socket(self, path: str) -> Callable[[_H], _H]:
        """Declare a WebSocket."""
        return self.get(path, Role.ANYONE, status=101, media_type=None, allows_head=False)
