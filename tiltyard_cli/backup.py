"""`tiltyard backup`: a copy of the data folder, made while the server runs."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import click

from lobby.store import DATABASE_FILE
from tiltyard_cli.data_option import data_option


@click.command("backup")
@click.argument("destination", type=click.Path(path_type=Path))
@data_option
def command(destination: Path, data: Path) -> None:
    """Copy the data folder to DESTINATION, a new folder. The server may be running.

    To restore it, start a server with --data DESTINATION.
    """
    destination = destination.resolve()
    if destination.exists():
        raise click.ClickException(f"{destination} exists already. Name a new folder.")
    if destination.is_relative_to(data.resolve()):
        raise click.ClickException(f"{destination} is inside the data folder.")
    # Under another name until it is whole, so that half a backup is never taken for one.
    partial = destination.with_name(f"{destination.name}.partial")
    try:
        partial.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise click.ClickException(f"Cannot make {partial}: {error.strerror}.") from None
    try:
        # The database first: every stop and result in it is then also in the logs' copies.
        _copy_database(data / DATABASE_FILE, partial / DATABASE_FILE)
        _copy_files(data, partial)
        partial.rename(destination)
    except (OSError, sqlite3.Error) as error:
        raise click.ClickException(f"No backup was made: {error}.") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    click.echo(f"Backed up to {destination}. It holds the server's secrets: keep it private.")


def _copy_database(source: Path, target: Path) -> None:
    target.touch(mode=0o600)
    with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as copy:
        live.backup(copy)
        (verdict,) = copy.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(f"{source} is damaged: {verdict}")


def _copy_files(source: Path, target: Path) -> None:
    """Copy all but the database. A log caught in mid-write opens up to its last whole chunk."""
    for path in source.iterdir():
        if path.name.startswith(DATABASE_FILE) or path.name == "lock":
            continue
        with suppress(FileNotFoundError):  # An old replay was removed meanwhile.
            if path.is_dir():
                (target / path.name).mkdir()
                _copy_files(path, target / path.name)
            else:
                shutil.copy2(path, target / path.name)
