"""How the commands that work on a server's existing data folder find it."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from lobby.store import DATABASE_FILE
from tiltyard_cli.settings import load_settings


def data_option(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `data`: the folder that `serve` would use with these same settings."""

    @click.option("--data", type=click.Path(path_type=Path), help="[default: ./tiltyard-data]")
    @click.option(
        "--settings",
        "file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        envvar="TILTYARD_SETTINGS",
        help="The server's file of TILTYARD_NAME=value lines.",
    )
    @wraps(command)
    def with_data(data: Path | None, file: Path | None, **arguments: Any) -> None:
        data = load_settings(file, data=data).data
        try:
            (data / DATABASE_FILE).stat()
        except OSError as error:
            message = f"{data / DATABASE_FILE}: {error.strerror}. Is --data the server's folder?"
            raise click.ClickException(message) from None
        command(data=data, **arguments)

    return with_data
