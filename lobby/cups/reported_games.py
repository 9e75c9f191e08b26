"""Puts the games that hosts report into their players' histories."""

import hashlib
import json

from lobby.battles.service import Battles
from lobby.cups.reports import Report
from lobby.match_types import CupMatchRef
from lobby.rooms import result_rows
from lobby.store import Transaction
from tiltyard.messages import Side


async def add(
    tx: Transaction,
    battles: Battles,
    game: str,
    report: Report,
    cup: CupMatchRef | None,
    behind: list[str],
    now: float,
) -> str | None:
    """Store an unrated result, and return the id that stands for its battle, unless it has one."""
    row_id = _row_id(game, report.id)
    if await tx.value("SELECT 1 FROM battles WHERE id = ?", row_id):
        return None
    await battles.add_unstreamed(tx, row_id, behind)
    (blue, red), played_on = report.players, report.played_on()
    name = "SELECT coalesce((SELECT name FROM players WHERE id = ?1), ?1)"
    sides: dict[str, Side] = {blue: "blue", red: "red"}
    await result_rows.insert(
        tx,
        report.verdict.map_winner(sides.__getitem__),
        battle=row_id,
        game=game,
        kind="report",
        blue=blue,
        blue_name=await tx.value(name, blue),
        red=red,
        red_name=await tx.value(name, red),
        map=json.dumps(played_on.model_dump(exclude_none=True) if played_on else {}),
        began_at=min(now, report.began_at.timestamp()) if report.began_at else now,
        ended_at=now,
        **result_rows.cup_columns(cup),
    )
    await tx.execute_many(
        "INSERT OR IGNORE INTO appearances VALUES (?, ?, ?, NULL)",
        [(player, now, row_id) for player in report.players],
    )
    return row_id


async def remove(tx: Transaction, game: str, report_id: str) -> None:
    row_id = _row_id(game, report_id)
    await tx.execute("DELETE FROM results WHERE battle = ?", row_id)
    await tx.execute("DELETE FROM battles WHERE id = ?", row_id)


def _row_id(game: str, report_id: str) -> str:
    """Histories are public, and a report's own id is its host's."""
    return "report-" + hashlib.sha256(f"{game} {report_id}".encode()).hexdigest()[:24]
