"""Prints docs/settings.md, from the settings' own descriptions."""

import json

from tiltyard_cli.settings import Settings

INTRODUCTION = """\
# Settings

Each setting is a variable: `TILTYARD_` and the name below. `--settings FILE` reads the same from
`NAME=value` lines. A flag beats a variable, which beats the file.

```sh
TILTYARD_DELAYS_S=10,30,60 TILTYARD_SIGN_UP=false tiltyard serve --port 9000
```

A list is JSON, or values between commas; a mapping is JSON. A name that ends in `_S` is in seconds.
A bad value stops the server with the variable's name, and a name that is no setting gets a warning.
"""
HEADINGS = {
    "RelaySettings": "The server, battles and spectators",
    "WebSettings": "The site",
    "Settings": "The command",
    "IdentitySettings": "Players",
    "MapSettings": "Maps",
    "PlaySettings": "Rooms",
    "Timings": "A room's clocks",
    "PlayerLimitSettings": "Limits on each player",
    "QueueSettings": "Quick matches",
    "CupSettings": "Cups",
    "WebhookSettings": "Webhooks",
}


def page() -> str:
    groups = {group.__name__: group for group in Settings.__mro__}
    lines = [INTRODUCTION]
    for group, heading in HEADINGS.items():
        lines += [f"## {heading}", "", "| Name | Default | Meaning |", "|---|---|---|"]
        for name in groups[group].__annotations__:
            field = Settings.model_fields[name]
            default = field.get_default(call_default_factory=True)
            shown = json.dumps(default, default=str, separators=(",", ":")).strip('"')
            shown = "" if shown in ("", "null", "[]", "{}") else f"`{shown}`"
            lines.append(f"| `{name.upper()}` | {shown} | {field.description} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
