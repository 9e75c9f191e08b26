"""Results, histories and their webhooks."""

import pytest

from lobby.cups.match_runner import MatchRunner
from lobby.rooms.ratings import points_gained
from lobby.webhooks.events import Event
from tests.lobby.client import HOST
from tests.lobby.receiver import Receiver
from tests.lobby.rooms.clients import eventually
from tests.lobby.webhooks.delivery import SECRET

PLAYERS = {"blue": {"id": "ann", "name": "Ann"}, "red": {"id": "bob", "name": "<b>Боб</b>"}}


async def opened(host, ref, **fields):
    await host.send("open", ref=ref, players=PLAYERS, **{"live": False} | fields)
    return (await host.next("opened"))["battle"]


@pytest.mark.parametrize(
    ("winner", "loser", "points"), [(1500, 1500, 16), (1900, 1500, 3), (1500, 1900, 29)]
)
def test_elo(winner, loser, points):
    assert points_gained(winner, loser, 1) == points


async def test_a_hosts_own_battles_are_in_the_history_once_unrated_and_paged(room_server):
    host = await room_server.host()
    battles = []
    for number in range(26):
        battles.append(await opened(host, f"game-{number}"))
        await host.end(battles[-1], "blue")
    await host.end(battles[-1], "blue")

    first = await room_server.history("bob")
    rest = await room_server.history(f"bob&before={first['before']}")
    assert [game["battle"] for game in first["games"] + rest["games"]] == battles[::-1]
    assert (first["rating"], rest["before"], rest["games"][0]["kind"]) == (1500, None, "host")
    page = await room_server.site.call("GET", "/history", as_="ann")
    assert "&lt;b&gt;Боб&lt;/b&gt;" in page.body


async def test_a_result_is_stored_with_its_bracket_move_or_not_at_all(room_server, monkeypatch):
    real, seen = MatchRunner.record, []

    async def fails_once(runner, tx, *result):
        seen.append((await room_server.history("ann"))["games"])
        if len(seen) == 1:
            raise OSError("the disk is full")
        await real(runner, tx, *result)

    monkeypatch.setattr(MatchRunner, "record", fails_once)
    host = await room_server.host()
    await host.end(await opened(host, "only"), "red")
    assert seen == [[], []]
    assert len((await room_server.history("ann"))["games"]) == 1


async def test_webhooks_hear_of_a_stream_at_once_and_of_its_result_once_it_is_public(
    open_room_server,
):
    async with Receiver() as receiver:
        room_server = await open_room_server(webhook_urls=[receiver.url], webhook_secret="s" * 32)
        host = await room_server.host()
        shown = await opened(host, "shown", live=True, delay_s=600)
        (started,) = await receiver.until(1, "stream_started")
        assert started["data"]["url"].endswith(f"/watch/{shown}")
        await host.end(shown, "red")
        unshown = await opened(host, "unshown")
        await host.end(unshown, "blue")
        assert [hook["data"]["battle"] for hook in await receiver.until(1, "result")] == [unshown]
        await host.send("stop_live", battle=shown)
        assert (await receiver.until(2, "result"))[1]["data"]["winner"] == "bob"


async def test_the_result_webhook_tells_a_draw_from_a_game_that_counts_for_no_one(open_room_server):
    async with Receiver() as receiver:
        room_server = await open_room_server(webhook_urls=[receiver.url], webhook_secret=SECRET)
        host, players = await room_server.host(), await room_server.pair()
        for draw in (False, True):
            await host.end(await room_server.fight(host, *players), None, draw=draw)
        results = [event["data"] for event in await receiver.until(2, Event.RESULT)]
    assert [(each["winner"], each["draw"]) for each in results] == [(None, False), (None, True)]


async def test_a_reported_game_is_in_both_histories_until_it_is_taken_back(room_server):
    async def games(player):
        return (await room_server.history(player))["games"]

    site, report = room_server.site, {"id": "r1", "players": ["ann", "bob"], "winner": "bob"}
    for _ in range(2):
        assert (await site.call("POST", "/api/reports", report, as_=HOST)).status < 300
    (game,) = await eventually(lambda: games("bob"))
    assert (game["kind"], game["winner"], game["replay"]) == ("report", game["side"], False)
    assert "Reported by the game" in (await site.call("GET", "/history", as_="ann")).body
    await site.call("DELETE", "/api/reports/r1", as_=HOST)
    assert await games("ann") == []
