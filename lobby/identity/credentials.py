"""From a request to the player behind it."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import hdrs, web

from lobby.identity import sessions
from lobby.identity.changes import PlayerChanges
from lobby.identity.names import Names
from lobby.identity.open_sockets import OpenSockets
from lobby.identity.players import Player, find_player, is_staff, record_player, unless_barred
from lobby.identity.seats import Seats
from lobby.identity.sessions import Session, SignIn, sign_in_id
from lobby.identity.settings import IdentitySettings
from lobby.identity.tokens import TokenReader
from lobby.store import Store, poll
from tiltyard_web.callers import is_own_origin, is_secret, public_url
from tiltyard_web.clock import Clock
from tiltyard_web.dispatch import sign_in_first
from tiltyard_web.keys import Key, Keys, bearer_token, request_key
from tiltyard_web.refusal import Refusal
from tiltyard_web.tasks import Tasks

COOKIE = "tiltyard_session"
CSRF_HEADER = "X-CSRF-Token"

_COOKIE_VALUE = re.compile(rf"(?:^|;)\s*{COOKIE}=([^;\s]*)")
_COOKIE_OUTLASTS_S = 3 * 3600  # An expired session still gets back into its seat.


class Identity:
    """Reads credentials: a game's JWT or a session's token as bearer, or the session's cookie.

    A browser adds the cookie to requests that other sites make too, so a cookie changes nothing
    unless the request comes from this server's own pages. A bearer token needs no such check.
    """

    def __init__(self, store: Store, settings: IdentitySettings, keys: Keys, clock: Clock) -> None:
        self._store = store
        self._settings = settings
        self._keys = keys
        self._clock = clock
        self._tokens = TokenReader(settings, clock)
        self._cookie_path = settings.base_path or "/"
        self._sockets = OpenSockets()
        self.names = Names(store)
        self.seats = Seats(store)
        self.changes = PlayerChanges(store, self.names, self.seats, self._sockets)

    async def load(self) -> None:
        await sessions.follow_jwt_secret(self._store, self._settings.jwt_secret)
        await self.changes.load()
        await self._follow_admin()

    async def run(self) -> None:
        """Follow what `tiltyard admin` changes, and the issuer's keys, until cancelled."""
        async with Tasks() as tasks:
            if self._tokens.jwks:
                tasks.start(self._tokens.jwks.run())
            await poll(self._follow_admin)

    async def _follow_admin(self) -> None:
        await self.changes.catch_up()
        self.changes.clear_done()
        rows = await self._store.all("SELECT digest, game FROM keys ORDER BY created_at")
        self._keys.replace(
            Key(digest, "metrics" if game is None else "game", game) for digest, game in rows
        )

    async def find(self, player_id: str) -> Player | None:
        return await find_player(self._store, player_id)

    async def is_staff(self, player_id: str) -> bool:
        return await is_staff(self._store, player_id)

    async def viewer(self, request: web.Request) -> Player | None:
        """Return who makes an HTTP request. A bad token is refused; a stale cookie is nobody."""
        if (token := bearer_token(request)) is not None:
            return None if request_key(request) else await self._token_player(token)
        player = await self._cookie_player(request)
        if player is not None and request.method not in (hdrs.METH_GET, hdrs.METH_HEAD):
            self._require_csrf_token(request)
        return player

    @asynccontextmanager
    async def signed_in(
        self,
        request: web.Request,
        token: str | None,
        on_ended: Callable[[Refusal], object],
        *,
        room: str | None = None,
    ) -> AsyncIterator[SignIn]:
        """Admit a socket by the token in its first message, or else by its handshake.

        `on_ended` is called if the sign-in is ended in the block: by signing out, a new password,
        a ban or a deletion, but not by expiry. A token that holds a seat in `room` is let through
        though it has lapsed.
        """
        token = token or bearer_token(request)
        sign_outs = None
        while sign_outs != self.changes.sign_outs:  # One that came meanwhile may be its own.
            await self.changes.catch_up()
            sign_outs = self.changes.sign_outs
            sign_in = await self._admit(request, token, room)
        if not token:
            self.require_own_page(request)
        with self._sockets.watch(sign_in, on_ended, by_cookie=not token):
            yield sign_in

    async def seat_holder(self, request: web.Request, room: str) -> Player | None:
        """Return whose seat in a room the request's cookie last took, though it has expired."""
        await self.changes.catch_up()
        try:
            return (await self._admit(request, None, room)).player
        except Refusal:
            return None

    def require_own_page(self, request: web.Request) -> None:
        """Refuse a request that a browser made for another site's page."""
        origin = request.headers.get(hdrs.ORIGIN)
        site = request.headers.get("Sec-Fetch-Site")
        if site == "same-origin" or is_own_origin(request) or (origin is None and site is None):
            return
        message = "The Origin of this request is not this server. Use a bearer token instead."
        raise Refusal("foreign_origin", message)

    def csrf_token(self, request: web.Request) -> str:
        """Return what a page must send back in the CSRF header: nothing without a cookie."""
        token = _cookie(request)
        return sessions.csrf_token(token) if token else ""

    async def exchange(self, token: str) -> Session:
        """Begin a session from a game's JWT."""
        return await self.begin_session(*await self._tokens.read(token))

    async def begin_session(self, player: Player, vouched_until: float = 0) -> Session:
        """Begin a session for someone whom a game or a sign-in service vouches for."""
        player, now = await self._record(player), self._clock.now()
        longest = now + self._settings.session_days * 86_400
        expires_at = max(now + self._settings.token_session_s, min(vouched_until, longest))
        async with self._store.write() as tx:
            return await sessions.begin_session(tx, player, now, expires_at)

    async def set_cookie(
        self, request: web.Request, response: web.StreamResponse, session: Session
    ) -> None:
        """Keep a session in the browser, in place of any that it had."""
        await self.changes.catch_up()
        if old := _cookie(request):
            old, new = sign_in_id(old), SignIn(session.player, sign_in_id(session.token))
            self._sockets.replace_cookie(old, new)
            if seated := await self.seats.player_of(old):
                await self.seats.pass_on(seated, old, new.id if seated == new.player.id else None)
        response.set_cookie(
            COOKIE,
            session.token,
            max_age=round(session.expires_at - self._clock.now()) + _COOKIE_OUTLASTS_S,
            path=self._cookie_path,
            httponly=True,
            samesite="Lax",
            secure=public_url(request).startswith("https:"),
        )

    async def sign_out(self, request: web.Request) -> None:
        """End the request's sign-in. One that has lapsed can still give up its seats."""
        token = bearer_token(request)
        sign_in = sign_in_id(token or _cookie(request))
        if (player_id := await self.seats.player_of(sign_in)) is None:
            if (player := await self.viewer(request)) is None:
                raise sign_in_first()
            player_id = player.id
        elif not token:
            self._require_csrf_token(request)
        async with self._store.write() as tx:
            await sessions.end_sign_in(tx, player_id, sign_in)
        await self.changes.catch_up()

    def delete_cookie(self, response: web.StreamResponse) -> None:
        response.del_cookie(COOKIE, path=self._cookie_path)

    async def _admit(self, request: web.Request, token: str | None, room: str | None) -> SignIn:
        sign_in = sign_in_id(token or _cookie(request))
        try:
            player = await (self._token_player(token) if token else self._cookie_player(request))
            if player is None:
                raise sign_in_first()
            return SignIn(player, sign_in)
        except Refusal as refusal:
            seated = room and await self.seats.player_of(sign_in, room)
            row = await self._store.one("SELECT * FROM players WHERE id = ?", seated)
            if row is None:
                raise
            # Kept in no variable here: the refusal holds this frame, and that would be a cycle.
            return SignIn(unless_barred(row), sign_in, lapsed=refusal)

    def _require_csrf_token(self, request: web.Request) -> None:
        self.require_own_page(request)
        if not is_secret(request.headers.get(CSRF_HEADER, ""), self.csrf_token(request)):
            message = f"The {CSRF_HEADER} header is missing or stale. Reload the page."
            raise Refusal("bad_csrf_token", message)

    async def _record(self, player: Player) -> Player:
        player, changed = await record_player(self._store, player)
        if changed:
            await self.changes.catch_up()
        return player

    async def _token_player(self, token: str) -> Player:
        if "." in token:  # A session's token has no dot.
            player, _ = await self._tokens.read(token)
            return await self._record(player)
        if found := await sessions.session_player(self._store, token, self._clock.now()):
            return found
        raise Refusal("bad_token", "The token is not a JWT, nor that of a session.")

    async def _cookie_player(self, request: web.Request) -> Player | None:
        if token := _cookie(request):
            return await sessions.session_player(self._store, token, self._clock.now())
        return None


def _cookie(request: web.Request) -> str:
    # With a site at / and another under a path, a browser sends two: the longer path's first.
    found = _COOKIE_VALUE.search(request.headers.get(hdrs.COOKIE, ""))
    return found[1] if found else ""
