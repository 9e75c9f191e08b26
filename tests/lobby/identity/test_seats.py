"""A seat outlasts the token that took it."""

import gc

import pytest

from lobby import admin_actions
from lobby.staff.powers import Powers
from lobby.store import DATABASE_FILE, Store
from tests.lobby.identity.test_jwks import issuer  # noqa: F401
from tests.relay.clients import eventually
from tests.relay.test_memory import no_collections  # noqa: F401
from tiltyard_web.refusal import Refusal

ANN = {"name": "Ann", "password": "correct horse"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


async def knock(server, path, token):
    peer = await server.connect(path)
    await peer.send("hello", token=token)
    return peer


async def battle_of(server, token):
    """The token's player against a bot. Returns the room's address, the player and the host."""
    host = await server.host()
    room = await server.site.call("POST", "/api/rooms", {"bot": "Squire"}, headers=bearer(token))
    path = f"/ws/play/{room['id']}"
    player = await knock(server, path, token)
    await server.fight(host, player)
    return path, player, host


async def test_an_expired_token_returns_to_its_seat_and_opens_nothing_else(room_server, clock):
    site = room_server.site
    token, unused = (site.token("ann", exp=clock.now() + seconds) for seconds in (60, 61))
    other_room = f"/ws/play/{await room_server.open('ann')}"
    path, ann, host = await battle_of(room_server, token)
    clock.wall_error_s = 120
    ann.drop()

    for address, shown in ((path, unused), (other_room, token), ("/ws/queue", token)):
        refused = await knock(room_server, address, shown)
        assert await refused.turned_away() == ("token_expired", 4500)
    assert (await site.call("GET", "/api/me", headers=bearer(token))).status == 401

    ann = await knock(room_server, path, token)
    await host.end((await ann.phase("battle"))["battle"]["id"], "blue")
    await ann.phase("game_over")
    assert await ann.refused("rematch") == "token_expired"
    assert await (await knock(room_server, path, token)).turned_away() == ("token_expired", 4500)


async def test_a_seat_that_was_left_is_not_kept(room_server, clock):
    token = room_server.site.token("ann", exp=clock.now() + 60)
    path = f"/ws/play/{await room_server.open('ann')}"
    ann = await knock(room_server, path, token)
    await ann.next("room")
    await ann.send("leave")
    await ann.next("closed")
    clock.wall_error_s = 120
    assert await (await knock(room_server, path, token)).turned_away() == ("token_expired", 4500)


@pytest.mark.usefixtures("no_collections")
async def test_refusing_an_expired_token_leaves_no_cycle(room_server, clock):
    def refusals():
        return {id(each) for each in gc.get_objects() if type(each) is Refusal}

    token = room_server.site.token("ann", exp=clock.now() + 60)
    path, ann, host = await battle_of(room_server, token)
    await host.end(room_server.start["battle"], "blue")
    await ann.phase("game_over")
    clock.wall_error_s, before = 120, refusals()
    assert await (await knock(room_server, path, token)).turned_away() == ("token_expired", 4500)
    await eventually(lambda: refusals() <= before)


async def test_only_the_token_that_last_took_the_seat_keeps_it(room_server, clock):
    first, second = (room_server.site.token("ann", exp=clock.now() + s) for s in (60, 61))
    path, _, _ = await battle_of(room_server, first)
    await (await knock(room_server, path, second)).phase("battle")
    clock.wall_error_s = 120
    assert await (await knock(room_server, path, first)).turned_away() == ("token_expired", 4500)
    await (await knock(room_server, path, second)).phase("battle")


async def test_a_player_returns_after_a_restart_with_the_issuer_down(
    open_room_server,
    issuer,  # noqa: F811
    clock,
):
    server = await open_room_server(jwks_url=issuer.url, jwt_issuer="us")
    token = issuer.bearer("ec")["Authorization"].removeprefix("Bearer ")
    path, _, _ = await battle_of(server, token)
    issuer.broken_answer = "<html>"
    await server.site.stop()
    await server.site.start()
    ann = await knock(server, path, token)
    await clock.advance(3)
    await ann.phase("battle")


async def sign_out(site, token):
    assert (await site.call("DELETE", "/api/sessions/current", headers=bearer(token))).status == 204


async def change_password(site, _):
    session = bearer((await site.call("POST", "/api/sessions", ANN))["token"])
    body = {"old_password": ANN["password"], "password": "battery staple"}
    assert (await site.call("POST", "/api/me/password", body, headers=session)).status == 201


async def ban_and_unban_while_the_server_is_down(site, _):
    await site.stop()
    async with Store.open(site.data / DATABASE_FILE, site.clock) as store:
        await admin_actions.on_player(store, "Ann", Powers.ban)
        await admin_actions.on_player(store, "Ann", Powers.unban)
    await site.start()


@pytest.mark.parametrize("end", [sign_out, change_password, ban_and_unban_while_the_server_is_down])
async def test_ending_an_expired_sign_in_takes_its_seat_for_good(open_room_server, clock, end):
    server = await open_room_server(session_days=1 / 1440)
    token = (await server.site.call("POST", "/api/accounts", ANN))["token"]
    path, _, _ = await battle_of(server, token)
    clock.wall_error_s = 120
    ann = await knock(server, path, token)
    await ann.phase("battle")
    ann.drop()

    await end(server.site, token)
    assert await (await knock(server, path, token)).turned_away() == ("bad_token", 4500)
    await server.site.stop()
    await server.site.start()
    assert await (await knock(server, path, token)).turned_away() == ("bad_token", 4500)
