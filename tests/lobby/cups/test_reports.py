import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from lobby import admin_actions
from lobby.store import DATABASE_FILE, Store
from tests.lobby.client import HOST
from tests.lobby.cups.cup_server import history, phase, until
from tiltyard_web.clock import Clock


async def test_reports_take_a_double_elimination_through_its_reset(server):
    cup = await server.started("abc", format="double")
    bye, first, second = (await cup.read())["matches"][:3]
    assert (bye["state"], bye["players"], bye["slots"][1]["kind"]) == ("bye", ["a", None], "bye")
    assert (first["section"], first["round"], first["state"]) == ("W", 1, "ready")
    assert (second["state"], second["slots"][1]["match"]) == ("waiting", first["id"])
    for winner, loser in ("bc", "ab", "cb", "ca", "ca"):
        assert len((await server.report(winner, loser))["counted"]) == 1
    ended = await cup.read()
    assert (ended["state"], ended["champion"]) == ("finished", "c")
    assert [m["round"] for m in ended["matches"] if m["section"] == "F"] == [1, 2]


async def test_a_report_counts_once_even_across_a_restart(server):
    cup = await server.started("ab", format="double")
    answers = await asyncio.gather(*(server.report("a", "b", id="g", battle="x") for _ in range(3)))
    assert sorted(answer["repeated"] for answer in answers) == [False, True, True]
    await server.stop()
    await server.start()
    assert (await server.report("a", "b", id="g"))["repeated"]
    assert (await server.report("a", "b", battle="x"))["repeated"]
    assert (await server.report("b", "a", id="g")).refusal == (409, "report_conflict")
    assert (await cup.match("F1"))["state"] == "ready"


async def test_a_report_counts_in_every_open_cup_that_it_fits(server):
    early = await server.report("b", "a", id="early")
    plain, ford, other_game, friends = [
        await server.started("ab"),
        await server.started("ab", map="The Ford"),
        await server.started("ab", game="chess"),
        await server.started("abc", preset="friends", format="league"),
    ]
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    for ignored in (
        early,
        await server.report("b", "a", id="early"),
        await server.report("b", "a", began_at=yesterday),
        await server.report("b", "stranger"),
    ):
        assert ignored["counted"] == []
    await server.report("b", "a", winner=None)
    assert (await plain.read())["state"] == "running"
    again = await server.started("ab", map=77)
    counted = (await server.report("a", "b", map={"name": "the ford", "seed": 77}))["counted"]
    assert {each["cup"] for each in counted} == {plain.id, ford.id, again.id}
    assert [(await cup.read())["state"] for cup in (other_game, friends)] == ["running"] * 2


async def test_only_a_host_reports_and_only_sense(server):
    report = {"id": "g", "players": ["a", "b"], "winner": "a"}
    assert (await server.call("POST", "/api/reports", report, as_="a")).status == 401
    for field, fields in (
        ("winner", {"winner": "c"}),
        ("players", {"players": ["a", "a"]}),
        ("players.0", {"players": [1, "a"]}),
        ("began_at", {"began_at": "2030-01-01T10:00"}),
    ):
        answer = await server.report("a", "b", **fields)
        assert (answer.status, answer["field"]) == (422, field)


async def test_a_hosts_end_is_a_report_and_counts_once_with_it(server):
    host, cup = await server.connect_host(), await server.started("ab", format="double")
    battle = await server.open_battle("b", "a", 0.3)
    await host.end(battle, "blue")
    assert (await server.report("b", "a", battle=battle))["repeated"]
    await cup.until("W1-1", winner="b")
    assert (await cup.match("F1"))["state"] == "ready"


async def test_a_report_sent_ahead_of_its_battles_end_waits_for_the_stream(server):
    host, cup = await server.connect_host(), await server.started("ab", format="double")
    battle = await server.open_battle("a", "b")
    await cup.until("W1-1", playing=True)
    await server.report("b", "a")
    assert (await cup.match("W1-1", "a"))["winner"] == "b"
    assert (await cup.match("W1-1"))["winner"] is None
    await host.send("stop_live", battle=battle)
    await host.end(battle, "red")
    await cup.until("W1-1", winner="b")
    assert (await cup.match("F1"))["state"] == "ready"


async def test_a_battle_whose_report_did_not_count_stops_holding_its_match(server):
    host, cup = await server.connect_host(), await server.started("ab", map="Field")
    battle = await server.open_battle("a", "b", 0.3)
    await cup.until("W1-1", playing=True)
    await server.report("a", "b", battle=battle, map="Elsewhere")
    await host.end(battle)
    await cup.until("W1-1", playing=False, state="ready")


@pytest.mark.parametrize(
    ("preset", "is_named"), [("friends", True), ("open", True), ("open", False)]
)
async def test_a_report_ahead_of_a_rooms_end_takes_nothing_from_it(server, preset, is_named):
    host = await server.connect_host()
    cup = await server.started("abcd", preset=preset, live=False)
    seats, battle = await cup.begin("W1-1")
    blue, red = (await cup.match("W1-1"))["players"]
    await server.report(blue, red, battle=battle if is_named else None)
    await host.end(battle, "blue")
    match = await cup.match("W1-1")
    assert (match["winner"], match["score"]) == (blue, [1, 0])
    assert (await phase(seats[0], "game_over"))["winner"] == "blue"


async def test_a_room_does_not_replay_a_void_game_of_a_match_that_a_report_decided(server):
    host, cup = await server.connect_host(), await server.started("ab", live=False)
    seats, battle = await cup.begin("W1-1")
    await server.report("a", "b", battle=battle)
    await host.end(battle, None)
    await seats[0].next("error", code="match_settled")


async def test_a_late_report_of_a_draw_does_not_use_up_the_next_battle(server):
    host, cup = await server.connect_host(), await server.started("ab")
    battle = await server.open_battle("a", "b")
    await cup.until("W1-1", playing=True)
    await server.report("a", "b", winner=None)
    await host.end(battle, "red")
    assert (await cup.read("a"))["champion"] == "b"


async def test_an_id_may_be_a_number_and_a_maps_name_be_spelt_another_way(server):
    await server.started("ab", map="Café Ford")
    assert (await server.report("a", "b", id=2**64, map=" CAFE\u0301  ford"))["counted"]
    assert (await server.report("a", "b", id=str(2**64)))["repeated"]


async def test_a_host_takes_its_report_back_until_the_next_match_begins(server):
    cup = await server.started("abc")

    async def take_back(report_id):
        return await server.call("DELETE", f"/api/reports/{report_id}", as_=HOST)

    await server.report("c", "b", id="wrong")
    await until(lambda: history(server, "b"))
    assert (await take_back("wrong"))["uncounted"] == [{"cup": cup.id, "match": "W1-2"}]
    match = await cup.match("W1-2")
    assert (match["state"], match["games"], await history(server, "b")) == ("ready", [], [])
    assert (await take_back("wrong")).refusal == (404, "unknown_report")

    assert (await server.report("b", "c", id="wrong"))["counted"]
    await server.report("a", "b")
    assert (await take_back("wrong")).refusal == (409, "too_late_to_correct")
    assert (await server.report("b", "c", id="wrong"))["repeated"]


async def test_a_drawn_report_is_played_again_and_names_no_winner(server):
    cup = await server.started("ab")
    assert (await server.report("a", "b", draw=True))["field"] == "winner"
    body = {"id": "g", "players": ["a", "b"]}
    assert (await server.call("POST", "/api/reports", body, as_=HOST))["field"] == "winner"
    await server.call("POST", "/api/reports", body | {"draw": True}, as_=HOST)
    match = await cup.match("W1-1")
    assert (match["state"], match["games"][0]["draw"]) == ("ready", True)
    assert (await until(lambda: history(server, "a")))[0]["draw"]


async def test_a_reported_game_stays_out_of_histories_while_it_would_spoil(server):
    host, cup = await server.connect_host(), await server.started("abc")
    battle = await server.open_battle("b", "c")
    await cup.until("W1-2", playing=True)
    await server.report("b", "c")  # It names no battle, but is of the one on air.
    await server.report("a", "b")
    await server.report("x", "y")
    await until(lambda: history(server, "x"))
    assert (await history(server, "a"), await history(server, "c")) == ([], [])
    await host.end(battle, "blue")
    await host.send("stop_live", battle=battle)
    await until(lambda: history(server, "a"))
    assert len(await history(server, "c")) == 1


async def test_a_game_under_other_options_does_not_count(server):
    host = await server.connect_host()
    cup = await server.started("ab", options={"level": 2})
    assert (await server.report("a", "b", options={"level": 1}))["counted"] == []
    for level, state in (1, "ready"), (2, "decided"):
        made = await server.call("POST", "/api/rooms", {"options": {"level": level}}, as_="a")
        seats = []
        for player in "ab":
            seats.append(await server.clients.socket(server, f"/ws/play/{made['id']}"))
            await seats[-1].send("hello", token=server.token(player))
            await seats[-1].next("room")
        await host.end(await server.muster(seats))
        assert (await cup.match("W1-1"))["state"] == state


async def test_a_report_that_names_an_unfit_cup_is_refused_and_can_be_sent_again(server):
    friends = await server.started("abc", preset="friends")
    event = await server.started("ab", preset="event", game="chess")
    for fields in {"cup": "none"}, {"cup": friends.id}, {"cup": event.id, "game": "joust"}:
        assert (await server.report("a", "b", id="g", **fields))["field"] == "cup"
    assert (await server.report("a", "b", id="g", cup=event.id))["counted"]


async def test_a_games_own_key_reports_and_takes_back_only_that_games_results(server):
    joust, chess = await server.started("ab"), await server.started("ab", game="chess")
    event = await server.started("ab", preset="event")
    async with Store.open(server.data / DATABASE_FILE, Clock()) as store:
        key = {"Authorization": f"Bearer {await admin_actions.make_key(store, 'k', 'chess')}"}

    async def report(**fields):
        body = {"id": "g", "players": ["a", "b"], "winner": "a"} | fields
        answer = await server.call("POST", "/api/reports", body, headers=key)
        return answer.status != 401 and answer

    assert (await until(report))["counted"] == [{"cup": chess.id, "match": "W1-1"}]
    for fields in {"game": "joust"}, {"cup": event.id}:
        assert (await report(**fields)).refusal == (403, "wrong_game")
    await server.report("b", "a", id="g")
    refused = await server.call("DELETE", "/api/reports/g?game=joust", headers=key)
    assert refused.refusal == (403, "wrong_game")
    assert (await server.call("DELETE", "/api/reports/g", as_=HOST))["field"] == "game"
    await server.call("DELETE", "/api/reports/g", headers=key)
    assert [(await cup.read())["champion"] for cup in (joust, chess)] == ["b", None]


async def test_a_report_cannot_name_a_finished_battle_of_another_game_or_other_players(server):
    host = await server.connect_host()
    battle = await finished_battle(server, host, "a", "b")
    chess = await server.started("ab", preset="event", game="chess")
    joust = await server.started("ac", preset="event")
    async with Store.open(server.data / DATABASE_FILE, Clock()) as store:
        key = {"Authorization": f"Bearer {await admin_actions.make_key(store, 'k', 'chess')}"}

    async def report():
        body = {"id": "g", "players": ["a", "b"], "winner": "a", "cup": chess.id, "battle": battle}
        answer = await server.call("POST", "/api/reports", body, headers=key)
        return answer.status != 401 and answer

    assert (await until(report)).status == 403
    assert (await server.report("a", "b", cup=chess.id, battle=battle))["field"] == "cup"
    assert (await server.report("a", "c", cup=joust.id, battle=battle))["field"] == "battle"
    assert (await server.report("c", "d", battle=battle))["field"] == "battle"
    assert (await server.report("a", "b", game="chess", battle=battle))["field"] == "battle"


async def test_a_cup_stops_no_battle_that_is_not_known_to_be_of_its_game(server):
    cup, unknown = await server.started("ab", preset="event", best_of=3), "0" * 24
    assert (await server.report("a", "b", cup=cup.id, battle=unknown))["counted"]
    assert (await cup.consent("a", False)).status == (await cup.post("cancel")).status == 200
    async with Store.open(server.data / DATABASE_FILE, Clock()) as store:
        row = await store.one("SELECT stream, shown_at FROM battles WHERE id = ?", unknown)
    assert tuple(row) == ("running", None)


async def finished_battle(server, host, blue, red):
    """A live battle whose stream has ended."""
    battle = await server.open_battle(blue, red, 0.3)
    await host.end(battle)
    await until(lambda: history(server, blue))
    return battle


@pytest.mark.parametrize("has_ended", [False, True])
async def test_an_events_report_that_names_no_battle_waits_for_its_players_stream(
    server, has_ended
):
    host, cup = await server.connect_host(), await server.started("ab", preset="event")
    battle = await server.open_battle("a", "b")
    if has_ended:
        await host.end(battle)
    for _ in range(2):  # The second replaces one that was taken back.
        await server.call("DELETE", "/api/reports/g", as_=HOST)
        assert (await server.report("a", "b", id="g", cup=cup.id))["counted"]
        assert [(await cup.read(viewer))["champion"] for viewer in ("a", None)] == ["a", None]
    await host.send("stop_live", battle=battle)
    await cup.until("W1-1", winner="a")


async def test_reports_that_name_no_battle_each_count_and_wait_for_the_last_stream(server):
    host, cup = await server.connect_host(), await server.started("ab", preset="event", best_of=3)
    slow = await server.open_battle("a", "b")
    await host.end(slow)
    quick = await server.open_battle("a", "b", 180)
    for _ in range(2):
        assert (await server.report("a", "b", cup=cup.id))["counted"]
    await host.end(quick)
    await host.send("stop_live", battle=quick)
    await until(lambda: history(server, "a"))
    assert (await cup.match("W1-1"))["score"] == [0, 0]
    await host.send("stop_live", battle=slow)
    await cup.until("W1-1", score=[2, 0])


@pytest.mark.parametrize("is_shown", [False, True])
async def test_an_events_report_counts_once_after_its_battles_end(server, is_shown):
    host, cup = await server.connect_host(), await server.started("ab", preset="event", best_of=3)
    if is_shown:
        battle = await finished_battle(server, host, "a", "b")
    else:
        await host.end(battle := await server.open_battle("a", "b"))
    later = await server.started("ab")
    first, second = [await server.report("a", "b", cup=cup.id, battle=battle) for _ in range(2)]
    assert first.body == {"repeated": False, "counted": [{"cup": cup.id, "match": "W1-1"}]}
    assert second.body == {"repeated": True, "counted": []}
    assert (await cup.match("W1-1", "a"))["score"] == [1, 0]
    assert (await cup.match("W1-1"))["score"] == [int(is_shown), 0]
    assert (await later.read("a"))["state"] == "running"


@pytest.mark.parametrize("names_its_own", [False, True])
async def test_a_late_report_that_names_no_battle_does_not_use_up_the_next_games(
    server, names_its_own
):
    host, cup = await server.connect_host(), await server.started("ab", preset="event", best_of=5)
    second = await server.open_battle("a", "b")
    await server.report("a", "b", cup=cup.id)
    await host.end(second)
    await server.report("a", "b", cup=cup.id, battle=second if names_its_own else None)
    scores = [(await cup.match("W1-1", viewer))["score"] for viewer in ("a", None)]
    assert scores == [[2, 0], [0, 0]]


async def test_a_late_report_of_a_rooms_game_does_not_decide_its_next_one(server):
    host = await server.connect_host()
    cup = await server.started("ab", preset="event", best_of=3, live=False)
    seats, first = await cup.begin("W1-1")
    await host.end(first, "blue")
    await cup.until("W1-1", score=[1, 0])
    second = await server.muster(seats)
    await cup.until("W1-1", playing=True)
    assert (await server.report("a", "b", id="g", cup=cup.id)).refusal == (409, "battle_needed")
    assert (await cup.match("W1-1"))["score"] == [1, 0]
    await host.end(second, "red")
    await cup.until("W1-1", score=[1, 1])
    assert (await server.report("a", "b", id="g", cup=cup.id))["counted"]


@pytest.mark.parametrize("room_games", [1, 2])
async def test_a_report_of_a_game_before_the_rooms_counts_beside_them(server, room_games):
    host = await server.connect_host()
    cup = await server.started("ab", preset="event", best_of=7, live=False)
    began_at = (await cup.read())["started_at"]
    server.clock.wall_error_s = 300
    seats, battle = await cup.begin("W1-1")
    if room_games == 2:
        await host.end(battle, "blue")
        await cup.until("W1-1", score=[1, 0])
        battle = await server.muster(seats)
    await cup.until("W1-1", playing=True)
    assert (await server.report("a", "b", cup=cup.id, began_at=began_at))["counted"]
    await host.end(battle, "blue")
    await cup.until("W1-1", score=[room_games + 1, 0])


@pytest.mark.parametrize("is_dated", [False, True])
@pytest.mark.parametrize(("room_winner", "score"), [("blue", [2, 0]), ("red", [1, 1])])
async def test_a_report_that_names_no_battle_counts_beside_the_rooms_game(
    server, is_dated, room_winner, score
):
    host, cup = await server.connect_host(), await server.started("ab", preset="event", best_of=3)
    began_at = (await cup.read())["started_at"] if is_dated else None
    seats, battle = await cup.begin("W1-1")
    await cup.until("W1-1", playing=True)
    assert (await server.report("a", "b", cup=cup.id, began_at=began_at))["counted"]
    assert (await cup.match("W1-1", "a"))["playing"]
    await host.end(battle, room_winner)
    room = await phase(seats[0], "game_over" if room_winner == "blue" else "muster")
    assert [room["seats"][side]["score"] for side in ("blue", "red")] == score
    assert (await server.report("a", "b", cup=cup.id, battle=battle))["repeated"]
    assert [(await cup.match("W1-1", viewer))["score"] for viewer in ("a", None)] == [score, [0, 0]]
    assert await history(server, "a") == []
    await cup.consent("a", False)
    await until(lambda: history(server, "a"))
    assert len(await history(server, "a")) == 2


@pytest.mark.parametrize("next_game", ["dated", "later", "won by the other"])
async def test_a_battle_and_its_bare_report_do_not_decide_two_matches(server, next_game):
    host, cup = await server.connect_host(), await server.started("ab", format="double")
    await finished_battle(server, host, "a", "b")
    assert (await server.report("a", "b", id="g")).refusal == (409, "battle_needed")
    assert (await cup.match("F1"))["state"] == "ready"
    server.clock.wall_error_s = 601 if next_game == "later" else 0
    began_at = datetime.now(UTC).isoformat() if next_game == "dated" else None
    winner, loser = "ba" if next_game == "won by the other" else "ab"
    assert (await server.report(winner, loser, id="g", began_at=began_at))["counted"]
    assert (await cup.match("F1"))["winner"] == winner
