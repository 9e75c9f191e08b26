import time
from datetime import UTC, datetime


async def test_webhooks_tell_a_cups_story_once(open_grounds, receiver):
    grounds = await open_grounds(webhook_urls=[receiver.url])
    cup = await grounds.started("ab")
    at = datetime.fromtimestamp((time.time() // 900 + 8) * 900, UTC).isoformat()
    await cup.post("matches/W1-1/propose", {"times": [at]}, "b")
    await cup.post("matches/W1-1/here", as_="b")
    await cup.sit("W1-1", "a")
    await receiver.until(1, "rival_waiting")
    await grounds.report("b", "a")

    hooks = await receiver.until(5)
    story = ["match_ready", "time_proposed", "rival_waiting", "result", "champion"]
    assert [hook["type"] for hook in hooks] == story
    ready, proposed, waiting, result, champion = (hook["data"] for hook in hooks)
    assert (ready["cup"], ready["round"]) == ({"id": cup.id, "name": "The Cup"}, "Final")
    assert [player["id"] for player in ready["players"]] == ["a", "b"]
    assert (proposed["by"], waiting["waiting"], result["score"]) == ("b", "a", [0, 1])
    assert champion["winner"] == "b"
