"""`tiltyard backup` copies the data folder while the server runs, and `restore` puts it back."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import click

from lobby.store import DATABASE_FILE
from relay.log.files import sync_folder
from tiltyard_cli.data_folder import find_data, locked
from tiltyard_cli.settings import data_flag, settings_flag

_RESTORING, _REPLACED = "restoring", "replaced"
_LEFT_IN_PLACE = {"lock", _RESTORING, _REPLACED}
_NOT_COPIED = {
    *_LEFT_IN_PLACE,
    "status.json",
    *(DATABASE_FILE + end for end in ("", "-wal", "-shm")),
}


@click.command("backup")
@click.argument("destination", type=click.Path(path_type=Path))
@data_flag
@settings_flag
def command(destination: Path, data: Path | None, settings_file: Path | None) -> None:
    """Copy a server's or a worker's data folder to DESTINATION, a new folder.

    It may be running. `tiltyard restore` puts the copy back.
    """
    data, destination = find_data(settings_file, data, or_workers=True), destination.resolve()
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
        _copy_folder(data, partial)
        partial.rename(destination)
        sync_folder(destination.parent)
    except (OSError, sqlite3.Error) as error:
        raise click.ClickException(f"No backup was made: {error}.") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    click.echo(f"Backed up to {destination}. It holds the server's secrets: keep it private.")


@click.command("restore")
@click.argument("backup", type=click.Path(exists=True, file_okay=False, path_type=Path))
@data_flag
@settings_flag
def restore(backup: Path, data: Path | None, settings_file: Path | None) -> None:
    """Put BACKUP in the place of a stopped server's data.

    Streams and replays that were stopped since the backup stay closed.
    """
    data = find_data(settings_file, data, create=True)
    staged, replaced = data / _RESTORING, data / _REPLACED
    if not (backup / DATABASE_FILE).exists():
        raise click.ClickException(f"{backup} is not a lobby's backup: it has no {DATABASE_FILE}.")
    if replaced.exists():
        raise click.ClickException(f"{replaced} is from an earlier restore: move or delete it.")
    with locked(data):
        try:
            shutil.rmtree(staged, ignore_errors=True)
            staged.mkdir()
            _copy_folder(backup, staged)
            copy_stops(data, staged)
            replaced.mkdir()
            for source, target in (data, replaced), (staged, data):
                for name in {path.name for path in source.iterdir()} - _LEFT_IN_PLACE:
                    (source / name).rename(target / name)
            sync_folder(data)
        except (OSError, sqlite3.Error) as error:
            raise click.ClickException(f"The backup was not restored: {error}.") from None
        finally:
            shutil.rmtree(staged, ignore_errors=True)
    click.echo(f"Restored. What the folder held is in {replaced}: delete it once the site works.")


def copy_stops(data: Path, target: Path) -> None:
    """They are read from the logs' folder, because the database may be what is damaged."""
    (logs := target / "battles").mkdir(exist_ok=True)
    for stop in data.glob("battles/*.stopped"):
        shutil.copy2(stop, logs)
    sync_folder(logs)


def _copy_folder(source: Path, target: Path) -> None:
    # The database first: every stop and result in it is then also in the logs' copies.
    if (source / DATABASE_FILE).exists():  # a worker has none
        _copy_database(source / DATABASE_FILE, target / DATABASE_FILE)
    _copy_files(source, target)


def _copy_database(source: Path, target: Path) -> None:
    target.touch(mode=0o600)
    with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as copy:
        live.backup(copy)
        (check,) = copy.execute("PRAGMA integrity_check(1)").fetchone()
    if check != "ok":
        raise sqlite3.DatabaseError(f"{source} is damaged: {check}")


def _copy_files(source: Path, target: Path) -> None:
    """A log caught in mid-write opens up to its last whole chunk, so a plain copy will do."""
    copied: set[str] = set()
    # A battle's log is renamed as it ends. The later, short rounds follow such changes.
    for _ in range(3):
        names = {path.name for path in source.iterdir()} - _NOT_COPIED
        for name in copied - names:
            (target / name).unlink(missing_ok=True)
        for name in names - copied:
            with suppress(FileNotFoundError):
                if (source / name).is_dir():
                    (target / name).mkdir()
                    _copy_files(source / name, target / name)
                else:
                    shutil.copy2(source / name, target / name)
                    with (target / name).open("r+b") as copy:
                        os.fsync(copy.fileno())
        copied = names
    sync_folder(target)
