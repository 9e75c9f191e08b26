"""The host's socket: what it refuses, and what it promises."""

import asyncio
import json
from unittest import mock

import pytest
from websockets.frames import Frame, Opcode

from lobby.rooms.results import Results
from relay.control.worker import Worker
from tests.relay.clients import PLAYERS, eventually, unit
from tests.relay.stand_in_room import StandInRoom
from verdicts import Verdict


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"key": "wrong"}, "wrong_key"),
        ({"key": None}, "wrong_key"),
        ({"key": "ключ"}, "wrong_key"),
        ({"protocol": 2}, "wrong_protocol"),
        ({"type": "open"}, "hello_first"),
        ({"capacity": -1}, "bad_message"),
        ({"manifest": {"tiles": "x" * 600_000}}, "too_large"),
    ],
)
async def test_a_bad_greeting_is_refused_by_name(clients, server, change, code):
    host = await clients.socket(server, "/ws/host")
    hello = {"type": "hello", "protocol": 1, "key": server.host_key} | change
    await host.socket.send(json.dumps(hello))
    await host.next("error", code=code)
    assert await host.closed() == 4500


async def test_a_stranger_cannot_make_the_server_hold_a_hosts_largest_message(clients, server):
    stranger = await clients.socket(server, "/ws/host")
    unfinished = Frame(Opcode.TEXT, b" " * 1_100_000, fin=False)
    stranger.socket.transport.write(unfinished.serialize(mask=True))
    assert "1000000 bytes" in (await stranger.next("error", code="too_large"))["message"]
    stranger.vanish()


async def test_a_host_may_send_megabytes_close_behind_its_hello(clients, server):
    host = await clients.socket(server, "/ws/host")
    hello = {"type": "hello", "protocol": 1, "key": server.host_key}
    messages = (hello, {"type": "nothing", "padding": "x" * 3_000_000})
    frames = (Frame(Opcode.TEXT, json.dumps(message).encode()) for message in messages)
    host.socket.transport.write(b"".join(frame.serialize(mask=True) for frame in frames))
    await host.next("welcome")
    await host.next("error", code="unknown_type")


async def test_a_socket_that_never_says_hello_is_closed(clients, serve):
    silent = await clients.socket(await serve(hello_timeout_s=0.1), "/ws/host")
    await silent.next("error", code="hello_first")
    assert await silent.closed() == 4002


async def test_a_bad_frame_costs_a_keyframe_and_no_other_battle_notices(clients, server, host):
    battle, other = await host.open(0), await host.open(0)
    spectator, bystander = [await clients.spectator(server, each) for each in (battle, other)]
    await host.frame(battle, 100, set=[unit(1, 3)])

    await host.frame(battle, 150, set=[unit(1, 3, x=5), {"id": 2}])
    assert "seen" in (await host.next("error", code="bad_frame", battle=battle, t=150))["message"]
    await host.frame(battle, 200, set=[unit(1, 3, x=6)])
    await host.next("error", code="key_needed", battle=battle)
    await host.frame(battle, 50, key=True)
    assert "went back" in (await host.next("error", code="bad_frame"))["message"]
    await host.frame("nowhere", 0)
    await host.next("error", code="unknown_battle", battle="nowhere")

    await host.frame(other, 0, set=[unit(9, 3)])
    await host.frame(battle, 250, key=True, set=[unit(1, 3, x=7)])
    await spectator.next("line", t=250)
    await bystander.next("line", t=0)
    assert spectator.times == [100, 250]


@pytest.mark.parametrize(
    ("change", "code", "cause"),
    [
        ({"delay_s": 7}, "bad_delay", "0, 0.3, 1, 2, 600"),
        ({"players": PLAYERS | {"red": {"id": 7}}}, "bad_message", "players.red.id"),
        ({"map": {"width": -1}}, "bad_message", "map.width"),
        ({"map": {"deep": json.loads("[" * 300 + "]" * 300)}}, "bad_message", "nested"),
        ({"map": {"deep": json.loads("[" * 100 + "]" * 100)}}, "bad_message", "100 deep"),
        ({"map": {"tiles": "x" * 600_000}}, "too_large", "500000"),
    ],
)
async def test_a_bad_open_is_refused_by_name(server, host, change, code, cause):
    await host.send("open", **{"ref": "r", "players": PLAYERS, "delay_s": 1} | change)
    assert cause in (await host.next("error", code=code, ref="r"))["message"]
    assert server.battle_server.battles.active == {}


async def test_a_repeated_ref_gives_the_same_battle(clients, server, host):
    battle = await host.open(1, ref="final")
    assert await host.open(1, ref="final") == battle
    assert await (await clients.host(server)).open(1, ref="final") == battle
    await host.send("open", ref="final", players=PLAYERS | {"red": {"id": "other"}})
    await host.next("error", code="ref_in_use")
    renamed = PLAYERS | {"red": {"id": "r", "name": "Renamed"}}
    assert await host.open(1, ref="final", players=renamed) == battle


async def test_a_finished_battle_keeps_its_ref_and_cannot_be_resumed(clients, server, host):
    battle = await host.open(0, ref="final")
    await host.end(battle)
    await eventually(lambda: not server.battle_server.battles.active)
    assert await host.open(0, ref="final") == battle
    await server.stop()
    host = await clients.host(await server.start())
    await host.send("resume", battle=battle)
    await host.next("error", code="battle_over", battle=battle)
    await host.frame(battle, 50)
    assert (await host.next("error", t=50))["code"] == "battle_over"
    assert await host.open(0, ref="final") == battle
    assert await (await clients.host(server, game="other")).open(0, ref="final") != battle


async def test_opens_sent_together_keep_their_order(clients, serve):
    host = await clients.host(await serve(max_live=5))
    for n in (0, *range(10)):
        await host.send("open", ref=f"r{n}", players=PLAYERS)
    answers = [await host.next("opened", ref=f"r{n}") for n in (0, *range(10))]
    assert [answer["live"] for answer in answers] == [True] * 6 + [False] * 5
    assert answers[0]["battle"] == answers[1]["battle"]


async def test_a_fault_of_the_servers_costs_no_connection_and_no_result(server, host):
    battle = await host.open(0)
    with mock.patch.object(Worker, "activity", side_effect=KeyError):
        await host.send("activity", battle=battle, side="blue")
        await host.next("error", code="server_error", battle=battle)
    with mock.patch("relay.battle.frame_intake.FrameIntake.seal", side_effect=KeyError):
        await host.end(battle)


async def test_only_its_own_host_touches_a_battle(clients, server, host):
    battle = await host.open(1)
    for stranger in (await clients.host(server), await clients.host(server, game="other")):
        for type_ in ("frame", "end", "delay", "stop_live"):
            await stranger.send(type_, battle=battle, t=0, winner="red", delay_s=0)
            await stranger.next("error", code="not_your_battle")
    standing = server.battle_server.battles.active[battle]
    assert (standing.result, standing.public.broadcast.status.delay_s) == (None, 1)


async def test_an_end_is_safe_to_send_again_but_not_to_change(clients, server, host):
    battle = await host.open(0)
    for _ in range(2):
        await host.end(battle, "blue")
        await host.end(battle, "blue")
        await host.send("end", battle=battle, winner="red")
        await host.next("error", code="battle_over")
        await server.stop()
        host = await clients.host(await server.start())


async def test_a_result_is_acknowledged_only_once_it_is_stored(server, host):
    attempts, record = [], Results.record

    async def failing_once(*arguments):
        attempts.append(host.all("recorded"))
        if len(attempts) == 1:
            raise OSError("the disk is full")
        return await record(*arguments)

    with mock.patch.object(Results, "record", failing_once):
        await host.end(await host.open(0))
    assert attempts == [[], []]


async def test_a_host_that_returns_goes_on_from_a_keyframe(clients, server, host):
    battle = await host.open(0)
    spectator = await clients.spectator(server, battle)
    await host.frame(battle, 100, set=[unit(1, 3)])
    await host.sync()

    returned = await clients.host(server)  # while its old socket still lives
    await returned.send("resume", battle=battle)
    await returned.next("resumed", battle=battle, t=100)
    await host.close()
    await returned.frame(battle, 200)
    await returned.next("error", code="key_needed")
    await returned.frame(battle, 200, key=True, set=[unit(2, 3)])
    await spectator.next("line", t=200, key=True)
    assert list(spectator.picture.entities) == ["2"]


@pytest.mark.parametrize("limit", ["host_grace_s", "max_battle_s"])
async def test_an_abandoned_or_endless_battle_counts_for_no_one(clients, serve, limit):
    server = await serve(delays_s=[0.5], **{limit: 1})
    host = await clients.host(server)
    battle = await host.open(0.5)
    await host.frame(battle, 0)
    spectator = await clients.spectator(server, battle, from_t=0)
    if limit == "host_grace_s":
        await host.close()
    reason = {"host_grace_s": "host_lost", "max_battle_s": "too_long"}[limit]
    await spectator.next("ended", winner=None, reason=reason)
    assert spectator.times == [0]


async def test_the_25th_live_match_is_not_shown(clients, server, host):
    battles = [await host.open(600) for _ in range(24)]
    await host.end(battles[0])  # its stream still runs
    unshown = await host.open(600)
    assert (host.opened["live"], host.opened["watch_url"]) == (False, None)
    await (await clients.spectator(server, unshown)).next("error", code="not_live")

    await host.send("stop_live", battle=battles[0])
    await host.open(600)
    assert host.opened["live"] is True


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ({"max_message_bytes": 2000}, "too_large"),
        ({"max_frames_per_s": 1}, "too_fast"),
        ({"ring_battle_mb": 0.01}, "ring_full"),
        ({"ring_total_mb": 0.01}, "ring_full"),
    ],
)
async def test_a_flood_meets_a_named_limit(clients, serve, limit, code):
    host = await clients.host(await serve(**limit))
    battle = await host.open(600)
    for n in range(120):
        await host.frame(battle, n * 6000, state={"public": {"text": "x" * 2500}})
    await host.next("error", code=code, battle=battle)


async def test_the_server_holds_only_so_many_battles(clients, serve):
    host = await clients.host(await serve(max_battles=1))
    await host.open(30)
    await host.send("open", ref="second", players=PLAYERS)
    await host.next("error", code="too_many_battles")


async def test_a_rooms_battle_reaches_its_players_at_once_and_fogged(clients, server):
    room = StandInRoom(server)
    heard = room.frames
    assert room.start() is None
    host = await clients.host(server, capacity=1)
    running = room.start(600, {"seed": 4}, {"lances": 3})
    battle = running.info.id
    assert room.start() is None
    await host.next("start", battle=battle, options={"lances": 3}, map={"seed": 4}, players=PLAYERS)
    await host.send("started", battle=battle, join={"blue": "gate 1"})

    hit = {"kind": "hit", "x": 1, "y": 1}
    await host.frame(battle, 0, set=[unit(1, 1)])
    await host.frame(battle, 50, events=[hit | {"seen": 2}])
    await eventually(lambda: len(heard) == 3)
    assert heard == [
        ("blue", {"type": "frame", "t": 0, "key": True, "set": [{"id": 1, "x": 0, "y": 0}]}),
        ("red", {"type": "frame", "t": 0, "key": True}),
        ("red", {"type": "frame", "t": 50, "events": [hit]}),
    ]
    assert running.join == {"blue": "gate 1"}

    await host.send("delay", battle=battle, delay_s=0)
    await host.next("error", code="not_your_battle")
    running.send_command("red", {"charge": None})
    await host.next("command", side="red", data={"charge": None})
    running.call_off(Verdict("blue", "retreat"))
    await host.next("called_off", winner="blue", reason="retreat")
    await asyncio.sleep(0)
    assert room.start()
