"""The one answer to "may this result be known yet?". A battle that is not in the table is secret.

A result is *shown* once no stream holds it back: its own has ended, was stopped or never ran, and
every battle that it waits behind is shown. A cup may count it from then on. It is *public* once its
pairing also spoils no bracket. Histories, ratings and webhooks wait for that.
"""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from lobby.store import Reader, Transaction

IS_PUBLIC = (
    "EXISTS (SELECT 1 FROM battles WHERE battles.id = results.battle AND public_at IS NOT NULL)"
)
"""An SQL condition on a row of `results`."""

NOT_PUBLIC = "SELECT id FROM battles WHERE public_at IS NULL"

HAS_REPLAY = "EXISTS (SELECT 1 FROM battles WHERE battles.id = results.battle AND replay)"
"""An SQL condition on a row of `results`: its two players can watch it."""

HAS_OPEN_REPLAY = """EXISTS (SELECT 1 FROM battles WHERE battles.id = results.battle
    AND replay AND stream = 'shown' AND shown_at IS NOT NULL)"""
"""An SQL condition on a row of `results`: anyone can watch it."""

LATEST_OPEN_REPLAYS = """SELECT id, public_at FROM battles
    WHERE replay AND stream = 'shown' AND public_at IS NOT NULL ORDER BY public_at DESC LIMIT ?"""

_BATTLE_ID = re.compile(r"[0-9a-f]{24}")


class Visibility(NamedTuple):
    shown_at: float | None = None
    """None while the result is secret."""
    players_only: bool = True
    """It was never live, or was stopped, so only its players may see the replay."""


async def visibility(db: Reader, battles: Iterable[str]) -> dict[str, Visibility]:
    found = dict.fromkeys(battles, Visibility())
    if found:
        sql = (
            "SELECT id, shown_at, stream FROM battles WHERE id IN (SELECT value FROM json_each(?))"
        )
        for id_, shown_at, stream in await db.all(sql, json.dumps([*found])):
            found[id_] = Visibility(shown_at, stream not in ("running", "shown"))
    return found


async def expect(tx: Transaction, battle: str, due_at: float) -> bool:
    """Note a battle that a report names. False if it cannot be one of this server's.

    Its worker may not have been heard yet. If it never is, the result stays secret until `due_at`.
    """
    if not _BATTLE_ID.fullmatch(battle):
        return False
    sql = "INSERT OR IGNORE INTO battles (id, stream, due_at) VALUES (?, 'running', ?)"
    await tx.execute(sql, battle, due_at)
    return True


async def add_unstreamed(tx: Transaction, id_: str, behind: list[str]) -> None:
    """Note a game that was played elsewhere, so that its result can become public."""
    sql = "INSERT OR IGNORE INTO battles (id, stream, behind) VALUES (?, 'none', ?)"
    await tx.execute(sql, id_, json.dumps(behind))


async def show_now(tx: Transaction, battle: str, now: float) -> None:
    """Give up a result's secrecy. Only for a battle whose stream is stopped with it."""
    await tx.execute(
        "UPDATE battles SET shown_at = coalesce(shown_at, ?) WHERE id = ?", now, battle
    )


async def mark_shown(tx: Transaction, now: float) -> list[str]:
    """Mark the battles that nothing holds back any longer, and return them."""
    sql = """UPDATE battles SET shown_at = ?
             WHERE shown_at IS NULL AND stream IN ('none', 'shown', 'stopped')
               AND NOT EXISTS (SELECT 1 FROM json_each(battles.behind)
                   JOIN battles AS earlier ON earlier.id = value WHERE earlier.shown_at IS NULL)
             RETURNING id"""
    shown: list[str] = []
    while rows := await tx.all(sql, now):
        shown += [row["id"] for row in rows]
    return shown


async def unpublished(db: Reader) -> list[str]:
    """The finished battles that are shown, but not yet public."""
    sql = """SELECT id FROM battles CROSS JOIN results ON battle = id
             WHERE public_at IS NULL AND shown_at IS NOT NULL ORDER BY shown_at"""
    return [row["id"] for row in await db.all(sql)]


async def mark_public(tx: Transaction, battle: str, now: float) -> None:
    await tx.execute("UPDATE battles SET public_at = ? WHERE id = ?", now, battle)
