"""Signing up, in and out."""

from datetime import UTC, datetime
from typing import Annotated

from aiohttp import web
from pydantic import BaseModel, Field

from lobby.identity.accounts import Accounts, Password
from lobby.identity.credentials import Identity
from lobby.identity.players import Player
from lobby.identity.sessions import Session
from lobby.name_validation import Name
from tiltyard_web.callers import client_address
from tiltyard_web.dispatch import json_response
from tiltyard_web.routing import Role, Routes

routes = Routes("Accounts")


class NewAccount(BaseModel):
    name: Name
    password: Password


class SignIn(BaseModel):
    name: Name
    password: str = Field(max_length=256)


class GameToken(BaseModel):
    token: str = Field(max_length=16_384, description="A JWT signed by the game.")


class NewPassword(BaseModel):
    old_password: str = Field(max_length=256)
    password: Password


class NewName(BaseModel):
    name: Name


class Me(BaseModel):
    """The player who is signed in."""

    id: str
    name: str
    confirmed: bool


class SignedIn(BaseModel):
    """A session. A browser also gets it as a cookie."""

    player: Me
    token: str = Field(description="Send it as a bearer token, or in a socket's first message.")
    expires_at: datetime


SignedInResponse = Annotated[web.Response, SignedIn]


@routes.post("/api/accounts", Role.ANYONE, status=201)
async def sign_up(
    body: NewAccount, request: web.Request, accounts: Accounts, identity: Identity
) -> SignedInResponse:
    """Make an account, and sign in."""
    identity.require_own_page(request)
    session = await accounts.sign_up(body.name, body.password, client_address(request))
    return await _signed_in(session, request, identity)


@routes.post("/api/sessions", Role.ANYONE, status=201)
async def sign_in(
    body: SignIn, request: web.Request, accounts: Accounts, identity: Identity
) -> SignedInResponse:
    """Sign in with a name and a password."""
    identity.require_own_page(request)
    session = await accounts.sign_in(body.name, body.password, client_address(request))
    return await _signed_in(session, request, identity)


@routes.post("/api/sessions/token", Role.ANYONE, status=201)
async def sign_in_with_token(
    body: GameToken, request: web.Request, identity: Identity
) -> SignedInResponse:
    """Sign a browser in with the game's JWT.

    The page `/sign-in#token=…` calls this. Other clients send the JWT itself as a bearer token.
    """
    identity.require_own_page(request)
    return await _signed_in(await identity.exchange(body.token), request, identity)


@routes.delete("/api/sessions/current", Role.ANYONE, status=204)
async def sign_out(request: web.Request, identity: Identity) -> web.Response:
    """Sign out, close the token's sockets, and give up its seats, even if it has expired.

    A game's JWT stays good for anything else until it expires.
    """
    await identity.sign_out(request)
    response = web.Response(status=204)
    identity.delete_cookie(response)
    return response


@routes.get("/api/me", Role.PLAYER)
async def get_me(player: Player) -> Me:
    """Tell who is signed in."""
    return Me.model_validate(player, from_attributes=True)


@routes.patch("/api/me", Role.PLAYER)
async def change_name(body: NewName, player: Player, accounts: Accounts, identity: Identity) -> Me:
    """Change your name, once a month. Past games show the new one too."""
    await accounts.rename(player, body.name)
    await identity.changes.catch_up()
    return Me(id=player.id, name=body.name, confirmed=player.confirmed)


@routes.post("/api/me/password", Role.PLAYER, status=201)
async def change_password(
    body: NewPassword, player: Player, request: web.Request, accounts: Accounts, identity: Identity
) -> SignedInResponse:
    """Change your password. A new session replaces all that you had."""
    address = client_address(request)
    session = await accounts.change_password(player, body.old_password, body.password, address)
    return await _signed_in(session, request, identity)


async def _signed_in(session: Session, request: web.Request, identity: Identity) -> web.Response:
    answer = SignedIn(
        player=Me.model_validate(session.player, from_attributes=True),
        token=session.token,
        expires_at=datetime.fromtimestamp(session.expires_at, UTC),
    )
    response = json_response(answer, 201)
    await identity.set_cookie(request, response, session)
    return response
