"""The group of commands."""

from importlib import import_module

import click

_COMMANDS = {
    "serve": "serve:serve",
    "demo": "serve:demo",
    "worker": "serve:worker",
    "edge": "serve:edge",
    "play": "play:command",
    "check": "check:command",
    "schemas": "schemas:command",
    "backup": "backup:command",
    "restore": "backup:restore",
    "admin": "admin:command",
}


class _LazyGroup(click.Group):
    """Imports only the command that is run: `check` need not load a server."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"tiltyard_cli.{module}"), name)
        return command


@click.group(cls=_LazyGroup)
@click.version_option(package_name="tiltyard")
def main() -> None:
    """Match rooms, fair live spectating and cups for any 1v1 game."""
