"""`tiltyard admin`: the operator's commands. A running server follows within a second."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any

import click
from pydantic import AwareDatetime, TypeAdapter, ValidationError

from lobby import admin_actions
from lobby.admin_actions import on_player
from lobby.name_validation import Name
from lobby.staff.powers import Powers, Reason
from lobby.store import DATABASE_FILE, Store, StoreError
from tiltyard.messages import GameName
from tiltyard_cli import status
from tiltyard_cli.data_folder import find_data
from tiltyard_cli.settings import data_flag, settings_flag
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal

_Action = Callable[..., Awaitable[None]]


@click.group("admin")
def command() -> None:
    """Manage players, cups, games and keys, and see the load. The server may be running.

    PLAYER is a player's id, or a name that only one player has.
    """


command.add_command(status.command)


def _command(*, creates: bool = False) -> Callable[[_Action], click.Command]:
    """Declare a command that is given the open database. One that `creates` may make it."""

    def declare(action: _Action) -> click.Command:
        async def on_the_store(data: Path, arguments: dict[str, Any]) -> None:
            # An older server may be running on it, and would not know a migrated database.
            async with Store.open(data / DATABASE_FILE, Clock(), upgrade=False) as store:
                await action(store, **arguments)

        @wraps(action)
        def run(data: Path | None, settings_file: Path | None, **arguments: Any) -> None:
            try:
                asyncio.run(on_the_store(find_data(settings_file, data, create=creates), arguments))
            except (Refusal, admin_actions.OperationError, StoreError, sqlite3.Error) as error:
                raise click.ClickException(str(error)) from None

        return command.command()(data_flag(settings_flag(run)))

    return declare


@_command()
@click.argument("player")
async def reset_password(store: Store, player: str) -> None:
    """Give PLAYER a new password, and sign them out everywhere."""
    name, password = await admin_actions.reset_password(store, player)
    click.echo(f"The new password of {name} is: {password}")


@_command()
@click.argument("player")
async def make_staff(store: Store, player: str) -> None:
    """Give PLAYER the staff's badge, page and powers."""
    name, _ = await on_player(store, player, lambda powers, id_: powers.set_staff(id_, True))
    click.echo(f"{name} is staff. Their page is /staff.")


@_command()
@click.argument("player")
async def remove_staff(store: Store, player: str) -> None:
    """Take the staff's powers from PLAYER."""
    name, _ = await on_player(store, player, lambda powers, id_: powers.set_staff(id_, False))
    click.echo(f"{name} is not staff.")


@_command()
@click.argument("player")
@click.option("--reason", help="The player is told it.")
@click.option("--until", metavar="TIME", help="Such as 2030-01-31T18:00Z. By default, for good.")
async def ban(store: Store, player: str, reason: str | None, until: str | None) -> None:
    """Refuse PLAYER, close their sockets, and cancel their cups that have not started."""
    reason = _checked(reason, Reason | None, "--reason")
    end = _checked(until, AwareDatetime | None, "--until")
    name, _ = await on_player(store, player, lambda powers, id_: powers.ban(id_, reason, end))
    click.echo(f"Banned {name}.")


@_command()
@click.argument("player")
async def unban(store: Store, player: str) -> None:
    """Lift the ban on PLAYER."""
    name, _ = await on_player(store, player, Powers.unban)
    click.echo(f"Unbanned {name}.")


@_command()
@click.argument("player")
@click.argument("name")
async def rename(store: Store, player: str, name: str) -> None:
    """Call PLAYER by NAME everywhere. No token brings the old name back."""
    name = _checked(name, Name, "NAME")
    old, _ = await on_player(store, player, lambda powers, id_: powers.rename(id_, name))
    click.echo(f"{old} is now {name}.")


@_command()
@click.argument("player")
async def void_games(store: Store, player: str) -> None:
    """Make PLAYER's rated games of this season count for nothing, for their rivals too."""
    name, count = await on_player(store, player, Powers.void_games)
    click.echo(f"Games of {name} voided: {count}.")


@_command()
@click.argument("player")
async def confirm(store: Store, player: str) -> None:
    """Let PLAYER's account make and enter open cups."""
    click.echo(f"Confirmed {await admin_actions.confirm(store, player)}.")


@_command()
@click.argument("player")
async def delete_player(store: Store, player: str) -> None:
    """Delete PLAYER, for good. Their results stay, under "Deleted player" and a new id."""
    name = await admin_actions.delete_player(store, player)
    click.echo(f"Deleted {name}. The running server erases them once their results are public.")


@_command()
@click.argument("cup")
async def delete_cup(store: Store, cup: str) -> None:
    """Delete the cup with the id CUP, for good. Its games stay in their players' histories."""
    await Powers(store).delete_cup(cup)
    click.echo(f"Deleted the cup {cup}.")


@_command()
@click.argument("map_id", metavar="MAP")
async def delete_map(store: Store, map_id: str) -> None:
    """Delete the published map with the id MAP."""
    await Powers(store).delete_map(map_id)
    click.echo(f"Deleted the map {map_id}.")


@_command()
@click.argument("battle")
async def delete_replay(store: Store, battle: str) -> None:
    """Delete the replay of the battle with the id BATTLE, for its players too."""
    await Powers(store).delete_replay(battle)
    click.echo(f"Deleted the replay of {battle}.")


@_command()
@click.argument("game")
async def remove_game(store: Store, game: str) -> None:
    """Take GAME off the site. Its results, cups and maps are kept."""
    await admin_actions.remove_game(store, game)
    click.echo(f"Removed {game}. It returns if one of its hosts connects again.")


@_command()
@click.argument("game")
@click.argument("name", required=False)
async def new_season(store: Store, game: str, name: str | None) -> None:
    """Close GAME's season and begin one called NAME. Ratings go halfway back to 1500."""
    name = None if name is None else _checked(name, Name, "NAME")
    season = await Powers(store).new_season(game, name)
    click.echo(f"{season.name} has begun. The last one's table stays on the leaderboard.")


@_command(creates=True)
@click.argument("name")
@click.option("--game", help="The key hosts this game and reports its results, and nothing else.")
@click.option("--metrics", is_flag=True, help="The key reads /metrics, and nothing else.")
async def make_key(store: Store, name: str, game: str | None, metrics: bool) -> None:
    """Print a new key, which NAME identifies. Only its hash is stored.

    It also works before the server's first start.
    """
    if metrics == (game is not None):
        raise click.UsageError("Give either --game GAME or --metrics.")
    name = _checked(name, Name, "NAME")
    game = None if game is None else _checked(game, GameName, "--game")
    click.echo(await admin_actions.make_key(store, name, game))


@_command()
async def list_keys(store: Store) -> None:
    """List the keys made by make-key."""
    keys = await store.all("SELECT * FROM keys ORDER BY created_at")
    for key in keys:
        power = f"hosts {key['game']}" if key["game"] else "reads metrics"
        made = datetime.fromtimestamp(key["created_at"], UTC)
        click.echo(f"{key['name']}: {power}, made {made:%Y-%m-%d}")
    if not keys:
        click.echo("There are no keys but the host key.")


@_command()
@click.argument("name")
async def revoke_key(store: Store, name: str) -> None:
    """Refuse the key called NAME from now on, and close its sockets."""
    await admin_actions.revoke_key(store, name)
    click.echo(f"Revoked {name}.")


def _checked(text: str | None, kind: Any, parameter: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(text)
    except ValidationError as error:
        raise click.BadParameter(error.errors()[0]["msg"], param_hint=parameter) from None
