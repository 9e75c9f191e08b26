"""Fuzzes the API of a throwaway server with schemathesis, from its own OpenAPI document.

    pip install schemathesis
    python -m tests.lobby.fuzz_api [arguments for `schemathesis run`, such as --max-examples 500]

It exits with 1 on any finding, or if the server logged an error.
"""

import json
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from tests.processes import ServerProcess

# Not among them: that all which fits a schema is accepted, since no schema states a cup's rules.
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
    "ignored_auth",
]
# So that requests get past the limits, to the code behind them.
LIMITS = [
    "cups_organised",
    "cups_played",
    "cups_open",
    "cups_per_hour",
    "cups_among_friends_per_hour",
    "rooms_per_hour",
    "maps_per_player",
    "sign_ups_per_hour",
    "sign_in_attempts",
]


def post(server, path, body, player):
    request = urllib.request.Request(
        server.url + path, json.dumps(body).encode(), server.bearer(player)
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
        return json.load(answer)


def real_ids(server):
    """A running league, which ann organises and plays in: guessed ids would only ever find 404."""
    form = {"name": "Fuzz", "format": "league", "seats": 3, "plays": True}
    cup = post(server, "/api/cups", form, "ann")
    for player in ("bob", "cy"):
        cup = post(server, f"/api/cups/{cup['id']}/entries", {"accept_live": True}, player)
    match = next(match for match in cup["matches"] if "ann" in match["players"])
    room = post(server, "/api/rooms", {}, "ann")
    return {"cup_id": cup["id"], "match_id": match["id"], "room_id": room["id"]}


def fuzz(server, folder, arguments):
    config = folder / "schemathesis.toml"
    known = "".join(f'"path.{name}" = "{value}"\n' for name, value in real_ids(server).items())
    # Its own list of refusals lacks 413, which a field far too long gets.
    refusals = "expected-statuses = [400, 401, 403, 404, 405, 409, 413, 415, 422, 429]"
    config.write_text(f"[parameters]\n{known}[checks.negative_data_rejection]\n{refusals}\n")
    ending = "/(cancel|withdraw)$"  # Last, or the rest would meet only a cup that is over.
    runs = [
        (server.token("ann"), "--exclude-path-regex", ending),
        (server.token("ann"), "--include-path-regex", ending),
        (server.host_key, "--include-path-regex", "^/(api/reports|metrics)$"),
    ]
    command = ["schemathesis", "--config-file", config, "run", f"{server.url}/api/openapi.json"]
    command += ["--checks", ",".join(CHECKS), "--phases", "coverage,fuzzing", *arguments]
    return [
        subprocess.call(
            [*command, "--header", f"Authorization: Bearer {token}", *paths], cwd=folder
        )
        for token, *paths in runs
    ]


def main():
    with tempfile.TemporaryDirectory() as folder:
        server = ServerProcess(Path(folder) / "server", "serve", **dict.fromkeys(LIMITS, 100_000))
        try:
            exit_codes = fuzz(server.start(), Path(folder), sys.argv[1:])
        finally:
            server.close()
        return any(exit_codes) or '"level": "error"' in server.output()


if __name__ == "__main__":
    sys.exit(main())
