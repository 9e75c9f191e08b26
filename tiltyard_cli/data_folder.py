"""The data folder: finding it, its lock, which admits one server at a time, and its secrets."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from lobby.store import DATABASE_FILE
from tiltyard_cli.settings import load_settings


def find_data(
    settings_file: Path | None, data: Path | None, *, or_workers: bool = False, create: bool = False
) -> Path:
    """The folder that `serve` would use. With `create`, it is made if no server has started yet."""
    data = load_settings(settings_file, data=data).data
    try:
        if create:
            data.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = {path.name for path in data.iterdir()}
        if DATABASE_FILE in names or (or_workers and "worker_name" in names):
            return data
        if create and "worker_name" not in names:
            click.echo(f"Starting a new data folder at {data}.", err=True)
            return data
        fault = f"it has no {DATABASE_FILE}"
    except OSError as error:
        fault = str(error.strerror)
    raise click.ClickException(f"{data}: {fault}. Is --data the server's folder?")


@contextmanager
def locked(data: Path) -> Iterator[None]:
    """SQLite's lock works on every system, and is dropped even by a process that is killed."""
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = sqlite3.connect(data / "lock", timeout=1, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise click.ClickException(f"{data} cannot be the data folder: {error}") from None
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            in_use = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            cause = "another server is already using it" if in_use else error
            raise click.ClickException(f"The data folder {data} is locked: {cause}.") from None
        yield


def kept_secret(path: Path) -> str:
    """Read a secret, making it the first time."""
    if path.exists() and (secret := path.read_text("utf-8-sig").strip()):
        return secret
    secret = secrets.token_hex(32)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(secret + "\n")
        file.flush()
        os.fsync(file.fileno())
    return secret
