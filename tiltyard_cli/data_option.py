"""The `--data` option of the commands that work on a server's existing folder."""

from pathlib import Path

import click

from lobby.store import DATABASE_FILE
from relay import RelaySettings


def _with_database(context: click.Context, parameter: click.Parameter, data: Path) -> Path:
    if not (data / DATABASE_FILE).is_file():
        raise click.BadParameter(f"{data} holds no {DATABASE_FILE}: is it the server's folder?")
    return data


data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    default=RelaySettings.model_fields["data"].default,
    envvar="TILTYARD_DATA",
    callback=_with_database,
    show_default=True,
    help="The server's data folder.",
)
