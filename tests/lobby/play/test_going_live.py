"""Going live, and what anyone but the players may know meanwhile."""

from tests.lobby.play.actors import eventually

SOON, LATE, LATER = 0.2, 300, 600


async def live_lists(open_lists, **settings):
    lists = await open_lists(delays_s=[SOON, LATE, LATER], **settings)
    return lists, await lists.host()


async def delays(lists):
    return [match["delay_s"] for match in await lists.live()]


async def replay_status(lists, battle, viewer=None):
    return (await lists.site.call("GET", f"/api/battles/{battle}/replay", as_=viewer)).status


async def test_one_switch_is_not_enough(open_lists):
    lists, host = await live_lists(open_lists)
    ann, bob = await lists.pair()
    battle = await lists.fight(host, ann, bob, delays_s=[SOON])
    assert (ann.room["live"]["delay_s"], await lists.live()) == (None, [])
    await host.send("frame", battle=battle, t=0)
    await host.end(battle, "blue")
    assert (await ann.result(battle))["watched"] is None
    (game,) = (await lists.history("ann"))["games"]
    assert (game["winner"], game["replay"]) == ("blue", False)
    assert (await lists.history("ann", "bob"))["games"][0]["replay"]


async def test_the_longer_slider_holds_and_stop_live_is_for_good(open_lists):
    lists, host = await live_lists(open_lists)
    ann, bob = await lists.pair()
    battle = await lists.fight(host, ann, bob, delays_s=[SOON, LATER])
    assert await delays(lists) == [LATER]
    spectator = await lists.connect(f"/ws/watch/{battle}")
    await spectator.next("hello")
    await ann.send("go_live", delay_s=LATE)
    await bob.send("go_live", delay_s=SOON)
    await ann.until(lambda room: room["live"]["delay_s"] == LATE)
    assert await delays(lists) == [LATE]

    await bob.send("stop_live")
    await spectator.next("stopped")
    await ann.until(lambda room: room["live"]["withheld"] == "stopped")
    assert await bob.refused("go_live", on=True) == "out_of_turn"
    await host.end(battle, "red")
    assert (await ann.result(battle))["watched"] == 1
    assert [game["replay"] for game in (await lists.history("ann"))["games"]] == [False]


async def test_a_result_and_its_rating_wait_for_the_stream(open_lists):
    lists, host = await live_lists(open_lists)
    queued = [await lists.greet("/ws/queue", player) for player in ("ann", "bob")]
    room = (await queued[0].next("matched"))["room"]
    ann, bob = await lists.sit(room, "ann"), await lists.sit(room, "bob")
    battle = await lists.fight(host, ann, bob, delays_s=[LATE, LATE])
    await host.send("frame", battle=battle, t=0)

    async def public():
        paths = [
            "/api/live",
            f"/api/rooms/{room}",
            "/api/history?player=ann",
            "/history?player=ann",
        ]
        return [(await lists.site.call("GET", path, as_="cy")).body for path in paths]

    during = await public()
    await host.end(battle, ann.room["you"])
    assert (await ann.result(battle))["rating_change"] == 16
    assert await public() == during
    assert await replay_status(lists, battle, "cy") != 200
    assert await replay_status(lists, battle, "bob") == 200
    own = await lists.history("bob", "bob")
    assert (own["rating"], own["games"][0]["rating_change"]) == (1484, -16)

    await ann.send("stop_live")

    async def published():
        return (await lists.history("ann"))["rating"] == 1516

    await eventually(published)


async def test_spectators_are_carried_on_and_a_shown_game_becomes_a_replay(open_lists):
    lists, host = await live_lists(open_lists)
    ann, bob = await lists.pair(best_of=3)
    first = await lists.fight(host, ann, bob, delays_s=[SOON, SOON])
    spectator = await lists.connect(f"/ws/watch/{first}")
    await spectator.next("hello")
    await host.send("frame", battle=first, t=0)
    await host.end(first, "blue")
    second = await lists.fight(host, ann, bob)
    while not (ended := await spectator.next("ended"))["next"]:
        pass
    assert (ended["winner"], ended["next"]) == ("blue", second)

    async def games():
        return (await lists.history("bob"))["games"]

    assert [(game["battle"], game["replay"]) for game in await eventually(games)] == [(first, True)]


async def test_a_later_game_never_spoils_one_that_is_still_on_air(open_lists):
    lists, host = await live_lists(open_lists)
    ann, bob = await lists.pair(best_of=3)
    first = await lists.fight(host, ann, bob, delays_s=[LATE, LATE])
    await host.end(first, "blue")
    await ann.result(first)
    await ann.send("go_live", on=False)
    second = await lists.fight(host, ann, bob)
    await host.end(second, "blue")
    await ann.result(second)
    assert (await lists.history("ann"))["games"] == []

    ann = await lists.sit(await lists.open(bot="Squire"), "ann")
    await lists.fight(host, ann, delays_s=[SOON])
    assert [match["battle"] for match in await lists.live()] == [first]


async def test_past_the_cap_a_battle_is_not_shown_and_its_players_are_told(open_lists):
    lists, host = await live_lists(open_lists, max_live=0)
    ann = await lists.sit(await lists.open(bot="Squire"), "ann")
    await lists.fight(host, ann, delays_s=[SOON])
    assert (ann.room["live"]["delay_s"], ann.room["live"]["withheld"]) == (None, "full")
