"""Each power, by its route and by its `admin` command."""

from datetime import UTC, datetime, timedelta

import pytest

from lobby.staff.powers import Powers
from lobby.store import DATABASE_FILE, Store
from tests.lobby.receiver import Receiver
from tests.lobby.rooms.clients import eventually
from tests.tiltyard_cli.test_admin import run

OPEN_CUP = {"name": "Win a prize", "preset": "open", "seats": 4}


async def staff(site, method, path, body=None):
    return await site.call(method, f"/api/staff/{path}", body, as_="sam")


async def logged(site):
    entries = (await staff(site, "GET", "log"))["entries"]
    return [
        (e["by"] and e["by"]["id"], e["action"], e["player"] and e["player"]["id"]) for e in entries
    ]


async def make_cup(site, organiser, **form):
    return await site.call("POST", "/api/cups", OPEN_CUP | form, as_=organiser)


async def play(room_server, host, winner, loser, **live):
    players = await room_server.quick_match(winner, loser)
    battle = await room_server.fight(host, *players, **live)
    await host.end(battle, players[0].room["you"])
    await players[0].result(battle)
    return battle, players[0]


async def test_staff_are_made_and_removed_by_the_operator_and_have_a_badge(site, clock):
    async def has_badge():
        await clock.advance(0.6)
        return "staff-badge" in (await site.call("GET", "/history?player=ann", as_="bob")).body

    await run(site, "make-staff", "ann")
    await eventually(has_badge)
    assert (await site.call("GET", "/staff", as_="ann")).status == 200
    await run(site, "remove-staff", "ann")
    assert (await site.call("GET", "/api/staff/log", as_="ann")).refusal == (403, "not_staff")
    await clock.advance(1)
    assert not await has_badge()
    assert (await logged(site))[:2] == [(None, "remove_staff", "ann"), (None, "make_staff", "ann")]


async def test_a_timed_ban_tells_its_reason_and_its_end_and_then_ends(room_server, clock):
    site, until = room_server.site, datetime.now(UTC).replace(microsecond=0) + timedelta(days=2)
    bob = await room_server.sit(await room_server.open("bob"), "bob")
    ban = {"reason": "Rude <b>words</b>", "until": until.isoformat()}
    assert (await staff(site, "POST", "players/bob/ban", ban))["banned"]

    told = f"until {until.day} {until:%B %Y, %H:%M} UTC. Reason: Rude <b>words</b>"
    assert told in (await bob.next("error"))["message"]
    refused = await site.call("GET", "/api/me", as_="bob")
    assert (refused["reason"], refused["until"]) == (ban["reason"], ban["until"])
    assert "Rude &lt;b&gt;words" in (await site.call("GET", "/staff?q=bob", as_="sam")).body

    clock.wall_error_s += 2 * 86_400
    token = {"Authorization": f"Bearer {site.token('bob', exp=int(clock.now()) + 60)}"}

    async def is_let_in():
        await clock.advance(0.5)
        return (await site.call("GET", "/api/me", headers=token)).status == 200

    await eventually(is_let_in)


async def test_the_operators_ban_has_a_reason_and_an_end_too(site):
    await run(site, "ban", "bob", "--reason", "Cheating", "--until", "2999-01-02T03:04Z")
    detail = (await site.call("GET", "/api/me", as_="bob"))["detail"]
    assert detail.endswith("until 2 January 2999, 03:04 UTC. Reason: Cheating")
    assert not (await staff(site, "POST", "players/bob/unban"))["banned"]
    assert (await logged(site))[:2] == [("sam", "unban", "bob"), (None, "ban", "bob")]
    assert "future" in await run(site, "ban", "bob", "--until", "2001-01-01T00:00Z", exit_code=1)


async def test_a_ban_cancels_only_the_cups_that_have_not_started(site, clock):
    waiting, running = [(await make_cup(site, "bob"))["id"] for _ in range(2)]
    for player in ("ann", "sue"):
        await site.call("POST", f"/api/cups/{running}/entries", {"accept_live": True}, as_=player)
    await site.call("POST", f"/api/cups/{running}/start", as_="bob")
    await staff(site, "POST", "players/bob/ban")

    async def is_cancelled():
        await clock.advance(0.5)
        return (await site.call("GET", f"/api/cups/{waiting}"))["state"] == "cancelled"

    await eventually(is_cancelled)
    assert (await site.call("GET", f"/api/cups/{running}"))["state"] == "running"
    assert waiting not in (await site.call("GET", "/cups")).body


@pytest.mark.parametrize(
    ("path", "body", "code"),
    [
        ("players/sue/ban", {}, "is_staff"),
        ("players/sam/rename", {"name": "Boss"}, "is_staff"),
        ("players/nobody/ban", {}, "unknown_player"),
        ("players/bob/ban", {"until": "2001-01-01T00:00:00Z"}, "bad_field"),
        ("players/bob/ban", {"until": "9999-12-31T23:59:59-12:00"}, "bad_field"),
        ("players/bob/rename", {"name": "ANN"}, "name_taken"),
        ("seasons", {"game": "none"}, "unknown_game"),
    ],
)
async def test_a_refused_power_is_not_logged(site, path, body, code):
    before = await logged(site)
    assert (await staff(site, "POST", path, body)).refusal[1] == code
    assert await logged(site) == before


async def test_a_rename_holds_against_a_token_and_an_id_may_be_any_text(site):
    await site.call("GET", "/api/me", as_="a/{b} c?")
    assert (await staff(site, "POST", "players/a%2F%7Bb%7D%20c%3F/rename", {"name": "Cy"}))[
        "name"
    ] == "Cy"
    assert (await site.call("GET", "/api/me", as_="a/{b} c?"))["name"] == "Cy"
    assert (
        "players/a%2F%7Bb%7D%20c%3F/ban" in (await site.call("GET", "/staff?q=cy", as_="sam")).body
    )
    await run(site, "rename", "Cy", "Cyrus")
    assert [it["id"] for it in (await staff(site, "GET", "players?q=YRU"))["players"]] == [
        "a/{b} c?"
    ]


async def test_a_cup_and_a_map_are_taken_down(site):
    cup = (await make_cup(site, "bob"))["id"]
    map_ = (await site.call("POST", "/api/maps", {"name": "Rude", "seed": 1}, as_="ann"))["id"]
    assert cup in (await site.call("GET", "/cups")).body
    assert map_ in (await site.call("GET", "/staff?q=rud", as_="sam")).body
    for path in (f"cups/{cup}", f"maps/{map_}"):
        assert [(await staff(site, "DELETE", path)).status for _ in range(2)] == [204, 404]
    assert (await site.call("GET", f"/api/cups/{cup}")).status == 404
    assert cup not in (await site.call("GET", "/cups")).body
    assert (await site.call("GET", "/api/maps"))["maps"] == []
    assert (await logged(site))[:2] == [("sam", "delete_map", "ann"), ("sam", "delete_cup", "bob")]


async def test_games_are_voided_and_a_season_begins(room_server, clock):
    site, host = room_server.site, await room_server.host()
    await play(room_server, host, "ann", "bob")
    await eventually(lambda: has_games(room_server, "ann"))
    await play(room_server, host, "ann", "cy", delays_s=[600, 600])
    assert len((await site.call("GET", "/api/leaderboard"))["players"]) == 2

    assert (await staff(site, "POST", "players/ann/void-games")).body == {"games": 1}
    assert (await room_server.history("bob"))["elo"] == 1500
    assert (await site.call("GET", "/api/leaderboard"))["players"] == []
    assert (await run(site, "void-games", "ann")).endswith("voided: 0.\n")
    season = await staff(site, "POST", "seasons", {"name": "Winter"})
    assert (season.status, season["number"]) == (201, 2)
    assert (await site.call("GET", "/api/leaderboard?season=Winter")).status == 200


async def has_games(room_server, player, viewer="sam"):
    return (await room_server.history(player, viewer))["games"]


async def test_a_replay_is_taken_down_for_its_players_too_and_for_good(room_server, clock):
    site, host = room_server.site, await room_server.host()
    battles = [
        (await play(room_server, host, *players, delays_s=[0, 0]))[0]
        for players in (("ann", "bob"), ("cy", "di"))
    ]

    async def statuses():
        await clock.advance(0.5)
        paths = [f"/api/battles/{battle}/replay" for battle in battles]
        return [(await site.call("GET", path, as_="ann")).status for path in paths]

    async def become(*expected):
        return await statuses() == [*expected]

    await eventually(lambda: become(200, 200))
    await eventually(lambda: has_games(room_server, "cy"))
    assert (await staff(site, "DELETE", f"battles/{battles[0]}/replay")).status == 204
    await eventually(lambda: become(404, 200))
    await run(site, "delete-replay", battles[1])
    await eventually(lambda: become(404, 404))
    [game] = (await room_server.history("ann", "ann"))["games"]
    assert (game["replay"], game["winner"]) == (False, game["side"])
    assert {path.name for path in (site.data / "battles").iterdir()} == {
        f"{id_}.stopped" for id_ in battles
    }


async def test_staff_learn_nothing_of_a_secret_game(room_server, clock):
    site, host = room_server.site, await room_server.host()
    pages = ["/staff?q=ann", "/api/staff/complaints", "/api/staff/log", "/api/staff/players?q=ann"]

    async def offers_a_season():
        return "New season" in (await site.call("GET", "/staff", as_="sam")).body

    async def seen():
        bodies = [str((await site.call("GET", path, as_="sam")).body) for path in pages]
        return [body.partition("<select")[0] + body.rpartition("</select>")[2] for body in bodies]

    await eventually(offers_a_season)
    winner, loser = await room_server.quick_match("ann", "bob")
    before = await seen()
    battle = await room_server.fight(host, winner, loser, delays_s=[600, 600])
    await host.end(battle, winner.room["you"])
    await winner.result(battle)
    complaint = {"player": "ann", "text": "She won by cheating", "battle": battle}
    sent = await site.call("POST", "/api/complaints", complaint, as_="cy")

    assert await seen() == before
    assert (await staff(site, "DELETE", f"complaints/{sent['id']}")).status == 404
    for id_ in (battle, "0" * 24):
        refused = await staff(site, "DELETE", f"battles/{id_}/replay")
        assert refused.refusal == (404, "unknown_battle")
    assert not await has_games(room_server, "ann")

    await winner.send("stop_live")
    await eventually(lambda: has_games(room_server, "ann"))
    [shown] = (await staff(site, "GET", "complaints"))["complaints"]
    assert (shown["text"], shown["has_replay"]) == ("She won by cheating", False)
    assert (await site.call("GET", f"/api/battles/{battle}/replay", as_="sam")).status == 410


async def test_only_staff_make_public_cups_where_that_is_set_and_they_have_no_limit(open_staffed):
    site = await open_staffed(public_cups="staff", cups_open=1, cups_per_hour=1)
    for form in ({}, {"preset": "event"}):
        assert (await make_cup(site, "ann", **form)).refusal == (403, "only_staff_list_cups")
    unlisted = {"preset": "event", "public": False}
    assert [(await make_cup(site, "ann", **unlisted)).status for _ in range(2)] == [201, 409]
    assert [(await make_cup(site, "sam")).status for _ in range(3)] == [201] * 3


async def test_once_there_is_staff_a_chat_announces_only_their_cups(open_site, clock):
    async with Receiver() as chat, Receiver() as everyones:
        addresses = [
            {"url": chat.url, "format": "slack"},
            {"url": everyones.url, "format": "slack", "staff_only": False},
        ]
        site = await open_site(webhook_urls=addresses)
        await make_cup(site, "sam", name="Before")
        async with Store.open(site.data / DATABASE_FILE, clock) as store:
            await Powers(store).set_staff("sam", True)
        await make_cup(site, "bob", name="Fake prize")
        await make_cup(site, "sam", name="Official")

        async def have_arrived():
            await clock.advance(0.5)
            return all("Official" in str(each.webhooks) for each in (chat, everyones))

        await eventually(have_arrived)
    assert "Before" in str(chat.webhooks)
    assert ["Fake" in str(each.webhooks) for each in (chat, everyones)] == [False, True]


async def test_a_player_with_an_invisible_name_is_not_taken_for_a_deleted_one(site):
    token = site.server.token
    site.server.token = lambda id_, name=None: token(id_, "\u3164" if id_ in ("x", "y") else name)
    for player in ("x", "y"):
        await site.call("GET", "/api/me", as_=player)
    complaint = {"player": "x", "text": "No name"}

    assert (await site.call("POST", "/api/complaints", complaint, as_="ann")).status == 201
    assert (await staff(site, "POST", "players/x/ban", {}))["banned"]
    await site.call("POST", "/api/maps", {"name": "Ford", "seed": 1}, as_="y")
    await site.call("DELETE", "/api/me", as_="y")
    assert "Deleted player" in str((await site.call("GET", "/api/maps")).body)


async def test_someone_whom_only_a_host_has_named_is_reported_and_renamed(room_server, clock):
    site, host = room_server.site, await room_server.host()
    players = {"blue": {"id": "x", "name": "Rudeword"}, "red": {"id": "ann", "name": "Ann"}}
    await host.send("open", ref="1", players=players, delay_s=600)
    battle = (await host.next("opened"))["battle"]
    await host.end(battle, "blue")
    await eventually(lambda: has_games(room_server, "ann", viewer="ann"))
    assert (await staff(site, "GET", "players?q=x"))["players"] == []

    await host.send("stop_live", battle=battle)
    await eventually(lambda: has_games(room_server, "x"))
    page = (await site.call("GET", "/history?player=x")).body
    assert "<h1><bdi>Rudeword" in page
    assert "Report this player" in page
    await site.call("POST", "/api/complaints", {"player": "x", "text": "That name"}, as_="ann")
    [complaint] = (await staff(site, "GET", "complaints"))["complaints"]
    assert [complaint["player"]] == (await staff(site, "GET", "players?q=x"))["players"]
    assert complaint["player"]["name"] == "Rudeword"

    await staff(site, "POST", "players/x/rename", {"name": "Player 7"})
    assert "Rudeword" not in str(await room_server.history("ann"))
    await run(site, "ban", "x")
    assert (await site.call("GET", "/api/me", as_="x")).refusal == (403, "banned")
