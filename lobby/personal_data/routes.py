"""A player downloads their data, or deletes their account."""

from aiohttp import hdrs, web
from pydantic import BaseModel, Field

from lobby.cups.player_removal import CupRemoval
from lobby.identity.accounts import Accounts
from lobby.identity.credentials import Identity
from lobby.identity.players import Player
from lobby.personal_data.deletion import begin_deletion
from lobby.personal_data.export import export
from lobby.store import Store
from tiltyard_web.callers import client_address
from tiltyard_web.routing import JSON, Limit, Role, Routes

routes = Routes("Accounts")


class Deletion(BaseModel):
    password: str = Field("", max_length=256, description="Needed if you have one.")


@routes.get("/api/me/export", Role.PLAYER, limit=Limit(20, 3600), allows_head=False)
async def export_my_data(player: Player, store: Store, cups: CupRemoval) -> web.Response:
    """Download what is stored about you, without credentials."""
    headers = {
        hdrs.CONTENT_DISPOSITION: 'attachment; filename="my-data.json"',
        hdrs.CACHE_CONTROL: "no-store",
    }
    return web.Response(body=export(store, cups, player.id), content_type=JSON, headers=headers)


@routes.delete("/api/me", Role.PLAYER, status=204)
async def delete_my_account(
    body: Deletion,
    player: Player,
    request: web.Request,
    accounts: Accounts,
    identity: Identity,
    store: Store,
) -> web.Response:
    """Delete your account. Your results stay, under "Deleted player" and a new id."""
    if await accounts.has_password(player.id):
        await accounts.check_password(player, body.password, "password", client_address(request))
    async with store.write() as tx:
        await begin_deletion(tx, player.id, store.clock.now())
    await identity.changes.catch_up()
    response = web.Response(status=204)
    identity.delete_cookie(response)
    return response
