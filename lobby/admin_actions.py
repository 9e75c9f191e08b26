"""What an operator does to the database from another process, whether or not the server runs."""

import secrets
from collections.abc import Awaitable, Callable
from typing import TypeVar

from lobby.identity.accounts import set_password
from lobby.identity.passwords import Passwords
from lobby.identity.players import deleted_ban
from lobby.name_validation import folded
from lobby.personal_data.deletion import begin_deletion
from lobby.staff.people import find_person
from lobby.staff.powers import Powers
from lobby.store import Reader, Row, Store
from tiltyard_web.keys import key_digest

_T = TypeVar("_T")


class OperationError(Exception):
    """Nothing was changed. The message says why."""


async def reset_password(store: Store, who: str) -> tuple[str, str]:
    """Give an account a new random password and end its sessions. Return its name, and that."""
    player = await _one_player(store, who)
    password = secrets.token_urlsafe(12)
    password_hash = await Passwords().hash(password)
    async with store.write() as tx:
        if not await set_password(tx, player["id"], password_hash):
            raise OperationError(f"{_label(player)} signs in through a game, with no password.")
    return _label(player), password


async def on_player(
    store: Store, who: str, power: Callable[[Powers, str], Awaitable[_T]]
) -> tuple[str, _T]:
    """Use one of the staff's powers on a player. Return their name, and what the power gives."""
    if await deleted_ban(store, who):
        return who, await power(Powers(store), who)
    player = await find_person(store, who) or await _one_player(store, who)
    return _label(player), await power(Powers(store), player["id"])


async def delete_player(store: Store, who: str) -> str:
    """Begin a deletion, which the server finishes. Return their name."""
    async with store.write() as tx:
        # Someone who has never signed in may still be in a host's results, or in a cup.
        await tx.execute(
            """INSERT OR IGNORE INTO players (id, name, name_key, confirmed) SELECT ?1, ?1, ?1, 0
               WHERE EXISTS (SELECT 1 FROM appearances WHERE player = ?1)
                  OR EXISTS (SELECT 1 FROM cup_members WHERE player = ?1)""",
            who,
        )
        player = await _one_player(tx, who)
        await begin_deletion(tx, player["id"], store.clock.now())
    return _label(player)


async def confirm(store: Store, who: str) -> str:
    """Let an account make and enter open cups, and return its name."""
    async with store.write() as tx:
        player = await _one_player(tx, who)
        if not await tx.one("SELECT 1 FROM accounts WHERE player = ?", player["id"]):
            raise OperationError(f"{_label(player)} is confirmed by a game's token, not here.")
        await tx.execute("UPDATE players SET confirmed = 1 WHERE id = ?", player["id"])
    return _label(player)


async def remove_game(store: Store, game: str) -> None:
    """Take a game off the site. Its results, cups and maps are kept."""
    async with store.write() as tx:
        if not await tx.execute("DELETE FROM games WHERE name = ?", game):
            known = ", ".join(name for (name,) in await tx.all("SELECT name FROM games"))
            raise OperationError(f"No game is named {game!r}. The games are: {known or 'none'}.")


async def make_key(store: Store, name: str, game: str | None) -> str:
    """Return a new key for one game's hosts, or without a game for metrics."""
    key = secrets.token_hex(32)
    sql = "INSERT INTO keys VALUES (?, ?, ?, ?) ON CONFLICT (name) DO NOTHING"
    async with store.write() as tx:
        if not await tx.execute(sql, name, key_digest(key), game, store.clock.now()):
            message = f"A key is named {name!r} already. Revoke it, or use another name."
            raise OperationError(message)
    return key


async def revoke_key(store: Store, name: str) -> None:
    async with store.write() as tx:
        if not await tx.execute("DELETE FROM keys WHERE name = ?", name):
            raise OperationError(f"No key is named {name!r}.")


async def _one_player(db: Reader, who: str) -> Row:
    """Find a player by id, or else by a name that only they have."""
    found = await db.all("SELECT id, name FROM players WHERE id = ?", who) or await db.all(
        """SELECT id, name FROM players
           WHERE name = ? OR id IN (SELECT player FROM accounts WHERE folded_name = ?)""",
        who,
        folded(who),
    )
    if not found:
        raise OperationError(f"Nobody with the id or name {who!r} has signed in here.")
    if len(found) > 1:
        choices = ", ".join(map(_label, found))
        raise OperationError(f"Several players have that name. Give an id: {choices}.")
    return found[0]


def _label(player: Row) -> str:
    return f"{player['name']} ({player['id']})"
