import random
import sys
import time

from tiltyard.sync import Host

url = sys.argv[1] if len(sys.argv) > 1 else "http://localhost:8080"
knights = [
    {"id": f"{side}{n}", "side": side, "x": x, "y": 48 + 24 * n, "sight": 90, "pace": pace}
    for n in range(12)
    for side, x, pace in (("blue", 20, 3 + n % 3), ("red", 620, -3 - n % 4))
]

with Host(url, game="joust") as host:
    battle = host.open("Ann", "Bob", map={"width": 640, "height": 360}, delay_s=min(host.delays_s))
    print("Watch at", battle.watch_url, flush=True)
    while len({knight["side"] for knight in knights}) == 2:
        hits = []
        for knight in random.sample(knights, len(knights)):
            rivals = [other for other in knights if other["side"] != knight["side"]]
            rival = min(rivals, key=lambda other: abs(other["y"] - knight["y"]))
            knight["x"] += knight["pace"]
            knight["y"] += (rival["y"] > knight["y"]) - (rival["y"] < knight["y"])
            knight["pace"] *= 1 if 20 < knight["x"] < 620 else -1  # Wheel round at the ends.
            if rival["y"] == knight["y"] and abs(rival["x"] - knight["x"]) < 2:
                hits = [{"kind": "hit", "x": rival["x"], "y": rival["y"], "who": rival["id"]}]
        knights = [knight for knight in knights if not hits or knight["id"] != hits[0]["who"]]
        battle.update(knights, events=hits)  # The whole world: only its changes are sent.
        time.sleep(0.1)
    battle.end(knights[0]["side"], "last_knight")
