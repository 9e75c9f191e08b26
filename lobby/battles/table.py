"""The table of battles, which holds each one's orders, and the table of hosts' refs."""

import hashlib
import json
from dataclasses import replace

from pydantic import TypeAdapter

from lobby.battles.tracked_battle import TrackedBattle
from lobby.battles.workers import LOCAL_WORKER
from lobby.store import Reader, Row, Store, Transaction
from relay.battle.terms import BattleInfo
from relay.control.records import Orders, State
from verdicts import Verdict

_ORDERS = TypeAdapter(Orders)
_STORED = {"battle", "revision", "delay_s", "next", "seats", "verdict"}
"""The fields of the orders that no other column or table holds."""
_SAVE = """INSERT INTO battles (id, worker, info, behind, stream, orders)
           VALUES (?1, ?2, ?3, ?4, ?5, ?6)
           ON CONFLICT DO UPDATE SET worker = ?2, info = ?3, behind = ?4, orders = ?6,
               stream = iif(stream = 'running', ?5, stream)"""
_SELECT = """SELECT id, worker, info, orders, stream, shown_at, results.*
             FROM battles LEFT JOIN results ON battle = id"""


async def load_open(db: Reader) -> list[TrackedBattle]:
    """The battles that were tracked when the lobby last stopped."""
    rows = await db.all(f"{_SELECT} WHERE info IS NOT NULL")
    battles = []
    for row in rows:
        info = BattleInfo.model_validate_json(row["info"])
        battle = TrackedBattle(info, row["worker"], _orders(row, info.delay_s), State(info.id))
        battle.shown, battle.announced = row["shown_at"] is not None, True
        battles.append(battle)
    return battles


async def find(db: Reader, battle: str) -> Row | None:
    """A battle's row, with that of its result."""
    return await db.one(f"{_SELECT} WHERE id = ?", battle)


async def orders_of(db: Reader, battle: str) -> Orders:
    row = await find(db, battle)
    return _orders(row, None) if row else Orders(battle)


def _orders(row: Row, first_delay_s: float | None) -> Orders:
    """A row has no `orders` if it is from release 0.2.0, or if only a report has named it."""
    orders = Orders(row["id"], delay_s=first_delay_s)
    recorded = None
    if row["battle"]:
        recorded = Verdict.from_fields({**dict(row), "draw": bool(row["draw"])})
    return replace(
        _ORDERS.validate_json(row["orders"]) if row["orders"] else orders,
        stopped=row["stream"] == "stopped",
        recorded=recorded,
        closed=recorded is not None and row["info"] is None and row["stream"] != "running",
    )


async def save(tx: Transaction, battle: TrackedBattle) -> None:
    """Add a battle's row, or bring it up to date. A stop is never undone."""
    if battle.orders.closed:
        sql = "UPDATE battles SET orders = ? WHERE id = ?"
        await tx.execute(sql, _stored(battle.orders), battle.info.id)
    else:
        await tx.execute(_SAVE, *_columns(battle))
    if battle.orders.stopped:
        await set_stopped(tx, battle.info.id)


async def add_orders(tx: Transaction, added: Orders) -> None:
    """Store the two orders that can still follow once no worker has a battle."""
    if added.stopped:
        await set_stopped(tx, added.battle)
    if added.next:
        sql = """UPDATE battles SET orders = json_set(coalesce(orders, '{}'),
                     '$.battle', id, '$.next', ?) WHERE id = ?"""
        await tx.execute(sql, added.next, added.battle)


def save_ahead(store: Store, battle: TrackedBattle) -> None:
    """Add a new battle's row no later than the next write, such as that of its room."""
    store.defer(("battles", battle.info.id), _SAVE, *_columns(battle))


def remove_unbegun(store: Store, battle: str) -> None:
    store.defer(("battles", battle), "DELETE FROM battles WHERE id = ?", battle)


def _columns(battle: TrackedBattle) -> tuple[object, ...]:
    info = battle.info
    return (
        *(info.id, battle.worker, info.model_dump_json(exclude_unset=True)),
        *(json.dumps(info.waits_for), "none" if info.delay_s is None else "running"),
        _stored(battle.orders),
    )


def _stored(orders: Orders) -> str:
    return _ORDERS.dump_json(orders, include=_STORED).decode()


async def set_ended(tx: Transaction, battle: str, due_at: float, *, has_replay: bool) -> None:
    sql = "UPDATE battles SET due_at = ?, replay = ? WHERE id = ?"
    await tx.execute(sql, due_at, has_replay, battle)


async def set_shown(tx: Transaction, battle: str) -> None:
    sql = "UPDATE battles SET stream = 'shown' WHERE id = ? AND stream = 'running'"
    await tx.execute(sql, battle)


async def set_stopped(tx: Transaction, battle: str) -> None:
    sql = "UPDATE battles SET stream = 'stopped' WHERE id = ? AND stream IN ('running', 'shown')"
    await tx.execute(sql, battle)


async def close(tx: Transaction, battle: str, *, has_replay: bool) -> None:
    await set_shown(tx, battle)
    await tx.execute("UPDATE battles SET info = NULL, replay = ? WHERE id = ?", has_replay, battle)


async def only_reported(db: Reader) -> list[str]:
    """The secret battles that a report has named, and of which nothing else is known."""
    sql = "SELECT id FROM battles WHERE shown_at IS NULL AND stream = 'running' AND info IS NULL"
    return [row["id"] for row in await db.all(sql)]


# Replays


async def set_log_here(tx: Transaction, battle: str) -> None:
    await tx.execute("UPDATE battles SET worker = ?, replay = 1 WHERE id = ?", LOCAL_WORKER, battle)


async def drop_replays(tx: Transaction, battles: list[str]) -> None:
    await tx.execute_many("UPDATE battles SET replay = 0 WHERE id = ?", [[id_] for id_ in battles])


async def not_stopped(db: Reader, battles: list[str]) -> list[str]:
    """Those of these battles whose rows lack a stop."""
    sql = """SELECT battles.id FROM json_each(?) JOIN battles ON battles.id = value
             WHERE stream IN ('running', 'shown')"""
    return [row["id"] for row in await db.all(sql, json.dumps(battles))]


async def take_down(tx: Transaction, battle: str) -> bool:
    """Have the running server remove a replay. False unless the battle's result is public."""
    sql = "UPDATE battles SET taken_down = 1 WHERE id = ? AND public_at IS NOT NULL"
    if found := await tx.execute(sql, battle):
        await set_stopped(tx, battle)
    return bool(found)


async def taken_down(db: Reader) -> list[str]:
    """The replays that were taken down, and are still offered."""
    return [row["id"] for row in await db.all("SELECT id FROM battles WHERE taken_down AND replay")]


async def offered_replays(db: Reader, *, here: bool) -> list[str]:
    """The finished battles whose logs should be at the lobby, or else on their way to it."""
    where = "worker = 'lobby'" if here else "worker != 'lobby'"
    rows = await db.all(f"SELECT id FROM battles WHERE replay AND info IS NULL AND {where}")
    return [row["id"] for row in rows]


# Refs


def ref_key(game: str, ref: str) -> str:
    return hashlib.sha256(f"{game}\n{ref}".encode()).hexdigest()[:32]


async def battle_with_ref(db: Reader, game: str, ref: str) -> str | None:
    battle: str | None = await db.value("SELECT battle FROM refs WHERE key = ?", ref_key(game, ref))
    return battle


async def add_refs(tx: Transaction, refs: dict[str, str], now: float) -> None:
    """Takes each battle by its ref's key. A ref keeps the first battle that it named."""
    rows = [(key, battle, now) for key, battle in refs.items()]
    await tx.execute_many("INSERT OR IGNORE INTO refs VALUES (?, ?, ?)", rows)


async def remove_refs(tx: Transaction, before: float) -> None:
    sql = """DELETE FROM refs WHERE opened_at < ?
             AND NOT EXISTS (SELECT 1 FROM battles WHERE id = battle AND info IS NOT NULL)"""
    await tx.execute(sql, before)
