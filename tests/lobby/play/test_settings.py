import asyncio

from tiltyard import Host


async def test_the_servers_idle_time_holds_for_a_manifest_that_states_none(open_lists):
    async def stand(battle):
        async for _ in battle:
            pass

    lists = await open_lists(idle_s=0.2)
    terms = {"game": "joust", "manifest": {"bots": ["Squire"]}, "capacity": 1}
    async with Host(lists.site.url, key=lists.site.host_key, **terms) as host:
        hosting = asyncio.create_task(host.serve(stand))
        ann = await lists.sit(await lists.open(bot="Squire"), "ann")
        await ann.send("ready")
        result = (await ann.phase("game_over"))["result"]
        hosting.cancel()
    assert (result["winner"], result["reason"]) == ("red", "idle")
