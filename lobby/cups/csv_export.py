"""A cup's placings and matches as CSV, for a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from typing import Literal

from cups.player_status import count_matches
from cups.view import View
from lobby.cups.schemas import CupDetail
from tiltyard_web.scheduler import gather_with_pauses

_Row = tuple[str | float | None, ...]

# A spreadsheet runs a cell that begins with one of these as a formula.
_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def _placings(cup: CupDetail, view: View) -> Iterator[_Row]:
    """Until the cup is finished, every entrant is listed with no place.

    Points and Buchholz are the table's. Wins, draws and losses count every stage.
    """
    yield "place", "name", "id", "seed", "status", "points", "buchholz", "wins", "draws", "losses"
    rows = {row.id: row for table in cup.stages[0].tables for row in table}
    entries = {entry.id: entry for entry in cup.entries}
    places = {placing.id: placing.place for placing in cup.placings}
    for player in cup.placings or cup.entries:
        id_, name, place = player.id, player.name, places.get(player.id)
        entry, row = entries.get(id_), rows.get(id_)
        flags = [f for f in ("disqualified", "withdrawn", "waiting") if entry and getattr(entry, f)]
        in_table = (row.points, row.buchholz) if row else (None, None)
        counts = count_matches(view, id_)
        yield (
            place,
            name,
            id_,
            entry.seed if entry else None,
            "".join(flags[:1]),
            *in_table,
            *counts,
        )


def _matches(cup: CupDetail) -> Iterator[_Row]:
    sides = ("player_1", "player_1_id", "player_2", "player_2_id", "score_1", "score_2", "draws")
    yield "match", "stage", "group", "round", *sides, "state", "winner", "winner_id", "decided_by"
    for match in cup.matches:
        first, second = match.slots
        winner = next((slot for slot in match.slots if slot.id and slot.id == match.winner), None)
        score = (*match.score, match.drawn_games) if match.has_score else (None, None, None)
        yield (
            *(match.id, match.stage, match.group, match.round_name),
            *(first.name, first.id, second.name, second.id, *score),
            *(match.state, winner.name if winner else None, match.winner, match.decided_by),
        )


async def as_csv(what: Literal["placings", "matches"], cup: CupDetail, view: View) -> bytes:
    rows = _placings(cup, view) if what == "placings" else _matches(cup)
    text = io.StringIO()
    writer = csv.writer(text)
    await gather_with_pauses(writer.writerow(map(_cell, row)) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel does not read UTF-8.


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    return "" if value is None else f"{value:.10g}"
