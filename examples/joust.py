import random
import sys
import time

from tiltyard.sync import Host

url = sys.argv[1] if len(sys.argv) > 1 else "http://localhost:8080"
knights = [
    {"id": f"{side}{n}", "side": side, "x": x, "y": random.randrange(360), "sight": 90}
    for side, x in (("blue", 20), ("red", 620))
    for n in range(12)
]

with Host(url, game="joust") as host:
    battle = host.open("Ann", "Bob", map={"width": 640, "height": 360}, delay_s=min(host.delays_s))
    print("Watch at", battle.watch_url, flush=True)
    while len({knight["side"] for knight in knights}) == 2:
        hits = []
        for knight in knights:
            rival = next(other for other in knights if other["side"] != knight["side"])
            dx, dy = rival["x"] - knight["x"], rival["y"] - knight["y"]
            knight["x"] += (dx > 0) - (dx < 0) + random.randint(-1, 1)
            knight["y"] += (dy > 0) - (dy < 0) + random.randint(-1, 1)
            if abs(dx) + abs(dy) < 20 and not hits and random.random() < 0.002:
                hits.append({"kind": "hit", "x": rival["x"], "y": rival["y"], "who": rival["id"]})
        knights = [knight for knight in knights if not hits or knight["id"] != hits[0]["who"]]
        battle.update(knights, events=hits)  # The whole world: only its changes are sent.
        time.sleep(0.05)
    battle.end(knights[0]["side"], "last_knight")
