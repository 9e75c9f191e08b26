"""What protects a game that has set nothing."""

import json

from tests.relay.clients import eventually


async def test_a_room_is_live_on_the_public_view_unless_its_game_says_otherwise(room_server):
    host = await room_server.host(live_view=None)
    battle = await room_server.fight(host, *await room_server.pair(), delays_s=[30, 30])
    spectator = await room_server.connect(f"/ws/watch/{battle}")
    hello = await spectator.next("hello")
    assert (hello["view"], hello["views"]) == ("public", ["public"])
    for view in ("all", "blue", "red"):
        rival = await room_server.connect(f"/ws/watch/{battle}?view={view}")
        assert await rival.turned_away() == ("view_closed", 4500)
    assert sum("live_view" in json.dumps(message) for message in host.heard) == 1


async def test_a_command_that_a_hosts_parser_might_not_survive_is_refused(room_server):
    host, (ann, bob) = await room_server.host(), await room_server.pair()
    await room_server.fight(host, ann, bob)
    for depth in (33, 64, 900):
        await ann.socket.send_str(f'{{"type":"command","data":{"[" * depth}{"]" * depth}}}')
        error = await ann.next("error")
        assert error["code"] == "bad_message"
        assert "32 deep" in error["message"]
    await ann.send("command", data=(deepest := json.loads("[" * 32 + "]" * 32)))
    assert (await host.next("command"))["data"] == deepest


async def test_a_tokens_data_is_in_no_log(room_server):
    host, room = await room_server.host(), await room_server.open()
    ann = await room_server.greet(f"/ws/play/{room}", "ann", data={"deck": "five aces"})
    battle = await room_server.fight(host, ann, await room_server.sit(room, "bob"))
    await host.end(battle, "blue")
    assert "five aces" in json.dumps(room_server.start)
    folder = room_server.site.data / "battles"
    # Until the log is finished, its files come and go.
    await eventually(lambda: not any(folder.glob("*.part")) and not any(folder.glob("*.notes")))
    logs = [path.read_bytes() for path in folder.glob(f"{battle}.*")]
    assert any(b'"ann"' in log for log in logs)
    assert not any(b"five aces" in log for log in logs)
