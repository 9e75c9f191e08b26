"""Who may sit in a room."""


async def test_only_its_two_players_may_sit_and_a_refusal_changes_nothing(lists):
    ann, bob = await lists.pair()
    room = (await ann.phase("muster"))["id"]
    assert await (await lists.knock(room, "cy")).turned_away() == ("not_your_room", 4500)
    forger = await lists.connect(f"/ws/play/{room}")
    await forger.send("hello", token=lists.site.token("ann") + "x")
    assert await forger.turned_away() == ("bad_token", 4500)
    await bob.send("ready")
    assert (await ann.read())["seats"]["red"]["ready"]


async def test_a_named_rival_keeps_the_seat_from_strangers(lists):
    room = await lists.open(rival="bob")
    assert await (await lists.knock(room, "cy")).turned_away() == ("not_your_room", 4500)
    assert (await lists.sit(room, "bob")).room["you"] == "red"


async def test_a_socket_that_never_says_hello_is_closed(open_lists):
    lists = await open_lists(hello_timeout_s=0.05)
    assert await (await lists.connect("/ws/play/x")).turned_away() == ("hello_first", 4002)


async def test_the_door_names_each_other_fault(open_lists):
    lists = await open_lists(max_rooms=1)
    assert await (await lists.knock("nowhere", "ann")).turned_away() == ("unknown_room", 4500)
    hasty = await lists.connect("/ws/play/x")
    await hasty.send("ready")
    assert await hasty.turned_away() == ("hello_first", 4500)
    await lists.sit(await lists.open(), "ann")
    crowded = await lists.knock(await lists.open("bob"), "bob")
    assert await crowded.turned_away() == ("too_many_rooms", 4003)


async def test_a_second_connection_takes_the_seat_over_with_the_whole_view(lists):
    host = await lists.host()
    ann, bob = await lists.pair()
    battle = await lists.fight(host, ann, bob)
    units = [{"id": 1, "seen": 1}, {"id": 2, "seen": 2}]
    await host.send("frame", battle=battle, t=50, set=units)
    await ann.next("frame")
    again = await lists.sit(ann.room["id"], "ann")
    assert await ann.turned_away() == ("replaced", 4502)
    frame = await again.read()
    assert (again.room["phase"], frame["key"], frame["set"]) == ("battle", True, [{"id": 1}])
    await again.send("command", data="charge")
    assert (await host.read())["type"] == "command"


async def test_a_player_is_in_one_room_at_a_time(lists):
    host = await lists.host()
    first = await lists.sit(await lists.open(), "ann")
    ann = await lists.sit(await lists.open(bot="Squire"), "ann")
    assert await first.turned_away() == ("replaced", 4502)

    await lists.fight(host, ann)
    ann.drop()
    await host.next("presence")
    assert await (await lists.knock(first.room["id"], "ann")).turned_away() == ("in_battle", 4500)
    assert await (await lists.greet("/ws/queue", "ann")).turned_away() == ("in_battle", 4500)
    current = await lists.site.call("GET", "/api/rooms/current", as_="ann")
    assert current["room"]["id"] == ann.room["id"]
