import asyncio
from unittest import mock

from lobby.battles.service import Battles
from lobby.rooms.storage import RoomStorage
from lobby.staff.powers import Powers
from lobby.store import DATABASE_FILE, Store
from relay.control.worker import Worker
from relay.log.folder import LogFolder
from tests.lobby.cups.cup_server import BOSS, DAY, phase, until
from tests.relay.clients import eventually
from tiltyard_web.clock import Clock


async def test_an_eight_seat_best_of_three_with_a_vote_is_played_to_its_champion(server):
    host = await server.connect_host()
    terms = {"best_of": 3, "pool": ["random"] * 5, "vetoes": 2, "options": {"level": 2}}
    cup = await server.make("abcdefgh", preset="friends", seats=8, live=False, **terms)
    pool = [entry["seed"] for entry in (await cup.read())["pool"]]
    assert len(set(pool)) == 5

    async def play(match_id):
        """The later letter wins, 2-1."""
        players = (await cup.until(match_id, state="ready"))["players"]
        seats = [await cup.sit(match_id, player) for player in players]
        for seat, vetoes in zip(seats, ([0, 1], [2, 4]), strict=True):
            await phase(seat, "veto")
            await seat.send("veto", maps=vetoes)
        better, worse = ("blue", "red") if players[0] > players[1] else ("red", "blue")
        for winner in (better, worse, better):
            battle = await server.muster(seats)
            start = next(start for start in host.all("start") if start["battle"] == battle)
            assert [start["players"][side]["id"] for side in ("blue", "red")] == players
            assert (start["map"]["seed"], start["options"]["level"]) == (pool[3], 2)
            await host.end(battle, winner)
        assert (await phase(seats[0], "game_over"))["winner"] == better

    await asyncio.gather(*(play(match["id"]) for match in (await cup.read())["matches"]))
    await cup.until("W3-1", state="decided")
    ended = await cup.read()
    assert (ended["state"], ended["champion"]) == ("finished", "h")
    assert all(sorted(match["score"]) == [1, 2] for match in ended["matches"])
    games = (await server.call("GET", "/api/history", as_="h"))["games"]
    assert [(game["cup"]["name"], game["cup"]["round"]) for game in games[::3]] == [
        ("The Cup", name) for name in ("Final", "Semi-finals", "Quarter-finals")
    ]
    assert {game["rating_change"] for game in games} == {None}


async def test_play_opens_the_match_against_the_bot_at_once_on_its_rounds_map(server):
    host = await server.connect_host()
    terms = {"bot": "Bot-Hard", "map": 1, "round_maps": {1: 2}, "live": False}
    cup = await server.started("abc", preset="friends", **terms)
    _, battle = await cup.begin("W1-1")
    (start,) = host.all("start")
    assert (start["players"]["red"]["bot"], start["map"]["seed"]) == ("Bot-Hard", 2)
    await host.end(battle, "red")
    assert (await cup.match("W2-1"))["slots"][0]["kind"] == "bot"
    (game,) = (await server.call("GET", "/api/history", as_=start["players"]["blue"]["id"]))[
        "games"
    ]
    assert game["players"]["red"]["bot"] == "Bot-Hard"


async def test_a_rival_sees_who_waits_and_everyone_when_they_last_did(server):
    cup = await server.started("ab")
    seat = await cup.sit("W1-1", "a")
    await cup.until("W1-1", "b", rival_waiting=True)
    for path in (f"/cups/{cup.id}", "/cups/council"):
        assert "Your rival is waiting" in (await server.call("GET", path, as_="b")).body
    assert not (await cup.match("W1-1", "a"))["rival_waiting"]
    assert not (await cup.match("W1-1"))["rival_waiting"]

    async def last_waited():
        return (await cup.match("W1-1"))["slots"][0]["waited_at"]

    entered = await until(last_waited)
    await seat.close()

    async def has_left():
        return await last_waited() > entered

    await until(has_left)


async def test_a_private_match_between_the_two_counts_in_an_open_cup(server):
    host, cup = await server.connect_host(), await server.started("ab")
    room = (await server.call("POST", "/api/rooms", as_="b"))["id"]
    seats = [await server.clients.socket(server, f"/ws/play/{room}") for _ in range(2)]
    for seat, player in zip(seats, "ba", strict=True):
        await seat.send("hello", token=server.token(player))
        await seat.next("room")
    await host.end(await server.muster(seats), "blue")
    assert (await cup.read())["champion"] == "b"


async def test_a_battle_outlives_its_deadline_and_a_restart(server):
    await server.connect_host()
    cup = await server.started("ab")
    battle = await server.open_battle("a", "b", 0.3)
    await cup.until("W1-1", playing=True)
    await server.restart_after(1)
    host = await server.connect_host()
    await host.send("resume", battle=battle)
    await host.next("resumed")
    server.clock.wall_error_s = DAY + 1
    await cup.post("matches/W1-1/here", as_="a")  # Any action fires the clocks that are due.
    await host.end(battle, "red")
    assert (await cup.until("W1-1", state="decided"))["winner"] == "b"


async def won_unknown_to_its_room(server, best_of):
    """The lobby stops before a room is stored with its battle, and then hears that Blue won."""
    await server.connect_host()
    cup = await server.started("abcd", preset="friends", best_of=best_of, live=False)
    players = (await cup.match("W1-1"))["players"]
    seats = [await cup.sit("W1-1", player) for player in players]
    await phase(seats[0], "muster")
    stored = asyncio.get_running_loop().create_future()
    stored.set_result(None)
    with mock.patch.object(RoomStorage, "save", return_value=stored):
        battle = await server.muster(seats)
        await cup.until("W1-1", players[0], playing=True)
        await server.stop()
    with mock.patch.object(Battles, "call_off"):  # The order would come too late.
        await server.start()
        seats = [await cup.sit("W1-1", player) for player in players]
        await phase(seats[0], "muster")
        host = await server.connect_host()
        await host.send("resume", battle=battle)
        await host.next("resumed")
        await host.end(battle, "blue")
    return seats


async def test_a_room_takes_the_win_of_a_battle_that_a_crash_kept_from_it(server):
    seats = await won_unknown_to_its_room(server, best_of=3)
    battle = await server.muster(seats)
    assert server.host.all("start")[-1]["score"] == {"blue": 1, "red": 0}
    await server.host.end(battle, "blue")
    assert (await phase(seats[0], "game_over"))["winner"] == "blue"


async def test_a_room_closes_when_a_battle_that_a_crash_kept_from_it_decides_the_match(server):
    seats = await won_unknown_to_its_room(server, best_of=1)
    assert (await seats[0].next("error"))["code"] == "match_settled"


async def test_a_room_counts_a_game_that_is_reported_during_its_muster(server):
    host, cup = await server.connect_host(), await server.started("ab", preset="event", best_of=3)
    players = (await cup.match("W1-1"))["players"]
    seats = [await cup.sit("W1-1", player) for player in players]
    await phase(seats[0], "muster")
    await server.report(*players, cup=cup.id)
    battle = await server.muster(seats)
    assert host.all("start")[-1]["score"] == {"blue": 1, "red": 0}
    await host.end(battle, "blue")
    assert (await phase(seats[0], "game_over"))["winner"] == "blue"


async def test_live_lists_a_cup_for_its_members_or_if_listed_for_everyone(server):
    await server.connect_host()
    cup = await server.started("abcd", preset="friends")
    _, battle = await cup.begin("W1-1")
    player, member = [(await cup.match(key))["players"][0] for key in ("W1-1", "W1-2")]
    await until(lambda: server.live(BOSS))
    room_server = [await server.live(viewer) for viewer in (member, player, "stranger", None)]
    assert room_server == [[battle], [], [], []]
    await server.call("PATCH", cup.path, {"listed": True}, as_=BOSS)
    assert await server.live() == [battle]

    await (await server.clients.spectator(server, battle)).next("hello")
    await cup.until("W1-1", stream={"battle": battle, "url": f"/watch/{battle}", "watching": 1})
    assert (await cup.match("W1-1", player))["stream"] is None
    for path in (f"/cups/{cup.id}", "/cups/council"):
        assert f'href="/watch/{battle}"' in (await server.call("GET", path, as_=member)).body
    (card,) = (await server.call("GET", "/api/cups/mine", as_=member))["cups"]
    assert [bool(match["stream"]) for match in card["matches"]] == [True, False]


async def test_a_cups_match_is_live_past_the_cap(open_server):
    server = await open_server(max_live=1)
    await server.connect_host()
    other = await server.open_battle("x", "y")
    _, battle = await (await server.started("ab", listed=True)).begin("W1-1")

    async def both_are_listed():
        return set(await server.live()) == {other, battle}

    await until(both_are_listed)


async def test_a_room_that_waits_follows_the_organisers_switch(open_server):
    server = await open_server(muster_s=0.05)
    cup = await server.started("ab")
    seats = [await cup.sit("W1-1", player) for player in "ab"]

    async def has_waited_in_vain():
        room = seats[0].all("room")[-1]
        is_away = room["seats"]["red"]["presence"] == "away"
        return is_away and not (await cup.match("W1-1"))["playing"]

    await until(has_waited_in_vain)
    await server.call("PATCH", cup.path, {"live": False}, as_=BOSS)
    await eventually(lambda: seats[0].all("room")[-1]["live"]["delay_s"] is None)


async def test_a_cup_deleted_in_mid_series_keeps_its_game_and_closes_its_rooms(server):
    host = await server.connect_host()
    cup = await server.started("abcd", preset="friends", best_of=3, delay_s=0.3)
    seats, battle = await cup.begin("W1-1")
    player, other = [(await cup.match(key))["players"][0] for key in ("W1-1", "W1-2")]
    room = (await cup.post("matches/W1-2/play", as_=other))["room"]
    async with Store.open(server.data / DATABASE_FILE, Clock()) as store:
        await Powers(store).delete_cup(cup.id)
    await host.end(battle)
    await seats[0].next("error", code="match_settled")
    late = await server.clients.socket(server, f"/ws/play/{room}")
    await late.send("hello", token=server.token(other))
    await late.next("error", code="match_settled")

    async def history():
        return (await server.call("GET", f"/api/history?player={player}"))["games"]

    assert [game["winner"] for game in await until(history)] == ["blue"]


async def take_consent_back_unheard(server, cup):
    with (
        mock.patch.object(Worker, "_take") as lost,
        mock.patch.object(Worker, "obey"),
        mock.patch.object(LogFolder, "mark_stopped"),
    ):
        answer = asyncio.create_task(cup.consent("a", False))
        await eventually(lambda: lost.called)
        await server.clock.advance(8)
        assert (await answer).status == 503


async def test_a_stop_that_a_crash_kept_from_the_relay_is_made_at_the_restart(server):
    host, cup = await server.connect_host(), await server.started("ab")
    battle = await server.open_battle("a", "b")
    await host.end(battle)
    await take_consent_back_unheard(server, cup)
    assert server.battle_server.battles.active[battle].on_air
    await server.stop()
    await server.start()
    assert await server.live() == []
    await cup.until("W1-1", winner="a")


async def test_a_crash_while_consent_is_taken_back_leaves_no_replay_or_stream_open(server):
    host, cup = await server.connect_host(), await server.started("abcd", delay_s=0.3)
    _, finished = await cup.begin("W1-1")
    await host.end(finished)
    await cup.until("W1-1", state="decided")
    await eventually(lambda: server.battle_server.battles.active.get(finished) is None)
    running = await server.open_battle("b", "c")
    await cup.until("W1-2", playing=True)
    await take_consent_back_unheard(server, cup)
    replay = f"/api/battles/{finished}/replay"
    assert (await server.call("GET", replay)).status == 200
    assert server.battle_server.battles.active[running].on_air
    await server.stop()
    await server.start()
    assert ((await server.call("GET", replay)).refusal[1], await server.live()) == ("stopped", [])


async def test_a_queued_player_who_goes_into_a_battle_is_not_paired(server):
    async def queue(player):
        socket = await server.clients.socket(server, "/ws/queue")
        await socket.send("hello", token=server.token(player))
        await socket.next("queued")
        return socket

    await server.connect_host()
    fighter = await queue("a")
    await (await server.started("ab")).begin("W1-1")
    await queue("z")
    assert (await fighter.next("error", "matched")).get("code") == "in_battle"
