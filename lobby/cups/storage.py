"""Cups in the database. A loaded cup holds secret results: read it through `cups.secrecy`."""

import json
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter

from cups import live
from cups.presets import PRESETS, Preset
from cups.record import Cup, Game, Outage
from cups.view import State, View
from lobby.battles import secrecy
from lobby.store import Reader, Transaction

_RECORD = TypeAdapter(Cup)
_NOT_IN_A_GAME = {"public_at": True, "stopped": True, "verdict": {"reason"}}
_NOT_STORED: dict[str, Any] = {
    "outages": True,
    "plays": {"__all__": {"games": {"__all__": _NOT_IN_A_GAME}}},
}

_OUTAGES_KEPT = 100

_OF_MEMBER = "SELECT id FROM cup_members JOIN cups ON number = cup WHERE player = ?"
_HAS_PRESET = "+preset IN (SELECT value FROM json_each(?))"

MatchKey = tuple[str, str]
"""The ids of a cup and of one of its matches."""


class Progress(NamedTuple):
    """What a cup's row holds beside its record."""

    wake_at: float | None = None
    announced: frozenset[str] = frozenset()
    """The keys of the webhook events that have been sent."""


def parse(record: str) -> Cup:
    return _RECORD.validate_json(record)


def dump(cup: Cup) -> str:
    return _RECORD.dump_json(cup, exclude=_NOT_STORED).decode()


async def revision(db: Reader, cup_id: str) -> int | None:
    sql = "SELECT revision FROM cups INDEXED BY cups_revisions WHERE id = ?"
    found: int | None = await db.value(sql, cup_id)
    return found


async def load(db: Reader, cup_id: str) -> tuple[Cup, int] | None:
    """A cup and its revision."""
    row = await db.one("SELECT record, revision FROM cups WHERE id = ?", cup_id)
    if row is None:
        return None
    cup = parse(row["record"])
    await fill_visibility(db, live.games_of(cup))
    sql = "SELECT * FROM outages WHERE restarted_at > ? ORDER BY rowid"
    cup.outages = tuple(Outage(*outage) for outage in await db.all(sql, cup.created_at))
    return cup, row["revision"]


async def find(db: Reader, cup_id: str) -> Cup | None:
    found = await load(db, cup_id)
    return found[0] if found else None


async def fill_visibility(db: Reader, games: Collection[Game]) -> None:
    """A game that was not played here has no stream to wait for."""
    known = await secrecy.visibility(db, [game.battle for game in games if game.battle])
    for game in games:
        seen = known[game.battle] if game.battle else secrecy.Visibility(game.ended_at)
        live.set_visibility(game, seen.shown_at, players_only=seen.players_only)


async def progress(db: Reader, cup_id: str) -> Progress:
    row = await db.one("SELECT wake_at, announced FROM cups WHERE id = ?", cup_id)
    return Progress(row["wake_at"], frozenset(json.loads(row["announced"]))) if row else Progress()


async def listed(db: Reader, game: str, state: State, limit: int, offset: int) -> list[str]:
    """A game's listed cups that the public knows to be in this state, newest first."""
    sql = """SELECT id FROM cups WHERE public AND game = ? AND state = ?
             ORDER BY number DESC LIMIT ? OFFSET ?"""
    return await _ids(db, sql, game, state, limit, offset)


async def of_member(db: Reader, player: str, limit: int, offset: int) -> list[str]:
    """The cups that a player organises or has entered: active ones first, then newest first."""
    sql = f"{_OF_MEMBER} ORDER BY active DESC, cup DESC LIMIT ? OFFSET ?"
    return await _ids(db, sql, player, limit, offset)


async def active(
    db: Reader, player: str, presets: Collection[Preset] = PRESETS.keys()
) -> list[str]:
    """Those of a player's cups that the public knows to be open or running, newest first."""
    sql = f"{_OF_MEMBER} AND active = 1 AND {_HAS_PRESET} ORDER BY cup DESC"
    return await _ids(db, sql, player, json.dumps([*presets]))


async def running_with(
    db: Reader, game: str, players: tuple[str, str], games_counted: Literal["named", "any"]
) -> list[str]:
    """Both players' cups that count games in this way, and that the public knows to be running."""
    presets = [name for name, rules in PRESETS.items() if rules.games_counted == games_counted]
    sql = f"""{_OF_MEMBER} AND active = 1 AND {_HAS_PRESET} AND +game = ? AND +state = 'running'
              AND EXISTS (SELECT 1 FROM cup_members WHERE (player, active, cup) = (?, 1, number))"""
    return await _ids(db, sql, players[0], json.dumps(presets), game, players[1])


async def banned_members(db: Reader, cup_id: str) -> list[str]:
    sql = """SELECT players.id FROM cups JOIN cup_members ON cup = number
             JOIN players ON players.id = player WHERE cups.id = ? AND banned"""
    return await _ids(db, sql, cup_id)


async def matches_of_battle(db: Reader, battle: str) -> list[MatchKey]:
    sql = "SELECT id, match FROM cup_battles JOIN cups ON number = cup WHERE battle = ?"
    return [(cup_id, match) for cup_id, match in await db.all(sql, battle)]


async def battles_of(db: Reader, cup_id: str, player: str | None) -> list[str]:
    """A cup's battles; or, of those that have ended, one player's."""
    sql = """SELECT battle FROM cup_battles JOIN cups ON number = cup_battles.cup
             LEFT JOIN results USING (battle) WHERE id = ?1 AND (?2 IS NULL OR ?2 IN (blue, red))"""
    return await _ids(db, sql, cup_id, player)


async def made_since(
    db: Reader, organiser: str, presets: Collection[Preset], since: float
) -> list[float]:
    """When each of an organiser's recent cups of these presets was made, oldest first."""
    sql = f"""SELECT created_at FROM cups WHERE organiser = ? AND created_at > ? AND {_HAS_PRESET}
              ORDER BY created_at"""
    return [row[0] for row in await db.all(sql, organiser, since, json.dumps([*presets]))]


async def save(tx: Transaction, cup: Cup, revision: int, public: View, progress: Progress) -> None:
    """Store a cup, with what the public knows of it now."""
    busy = any(play.under_way or play.present for play in cup.plays.values())
    number = await tx.value(
        """INSERT INTO cups VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
           ON CONFLICT (id) DO UPDATE
           SET state = ?6, wake_at = ?7, busy = ?8, announced = ?9, record = ?10, revision = ?11
           RETURNING number""",
        *(cup.id, cup.terms.game, cup.terms.preset, cup.organiser.id, cup.created_at),
        *(public.state, progress.wake_at, busy, json.dumps([*progress.announced])),
        *(dump(cup), revision, cup.terms.is_public),
    )
    people = cup.organiser.id, *cup.co_organisers, *cup.casters, *cup.entries, *cup.dropped
    members = {(player, int(public.is_active)) for player in people}
    rows = await tx.all("SELECT player, active FROM cup_members WHERE cup = ?", number)
    if members != {tuple(row) for row in rows}:
        await tx.execute("DELETE FROM cup_members WHERE cup = ?", number)
        await tx.execute_many(
            "INSERT INTO cup_members VALUES (?, ?, ?)", [(*member, number) for member in members]
        )


async def note_running(tx: Transaction, now: float) -> None:
    """Begin the next outage here, in case the server stops before it says so again."""
    await tx.execute("UPDATE outages SET stopped_at = ? WHERE restarted_at IS NULL", now)


async def note_restart(tx: Transaction, now: float) -> None:
    await tx.execute("UPDATE outages SET restarted_at = ? WHERE restarted_at IS NULL", now)
    await tx.execute("INSERT INTO outages VALUES (?, NULL)", now)
    sql = "DELETE FROM outages WHERE rowid < (SELECT max(rowid) FROM outages) - ?"
    await tx.execute(sql, _OUTAGES_KEPT)


async def add_battle(tx: Transaction, cup_id: str, match_id: str, battle: str) -> None:
    sql = "INSERT OR IGNORE INTO cup_battles SELECT ?, number, ? FROM cups WHERE id = ?"
    await tx.execute(sql, battle, match_id, cup_id)


async def delete_cup(tx: Transaction, cup_id: str) -> None:
    """Remove a cup for good. Its games stay in histories."""
    await tx.execute("DELETE FROM cups WHERE id = ?", cup_id)


async def _ids(db: Reader, sql: str, *params: object) -> list[str]:
    return [row[0] for row in await db.all(sql, *params)]
