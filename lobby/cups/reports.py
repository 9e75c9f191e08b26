"""A host's report of a game that was played elsewhere, and the table that makes it count once."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    StrictBool,
    StrictInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from cups.results import OutsideGame
from lobby.cups.battle_facts import BattleFacts
from lobby.maps.catalogue import parse_choice
from lobby.store import Transaction
from tiltyard.messages import GameName, Map, Word
from tiltyard_web.refusal import Refusal
from verdicts import Verdict


class Report(BaseModel):
    id: Word = Field(description="Your own name for this game. Sent again, it changes nothing.")
    players: tuple[Word, Word]
    draw: bool = False
    winner: Word | None = Field(
        description="One of `players`. Null, unless it is a `draw`, counts for no one."
    )
    cup: Word | None = Field(None, description="The event that it is a game of.")
    game: GameName | None = Field(
        None, description="Left out, that of `battle`, `cup` or the key, or the server's default."
    )
    options: dict[Word, StrictBool | StrictInt | Word] | None = Field(
        None, max_length=32, description="Its rule options. It does not count in a cup with others."
    )
    map: Word | StrictInt | Map | None = Field(
        None, description="Its name, its seed or both. A cup that names a map needs it."
    )
    began_at: AwareDatetime | None = Field(
        None, description="It counts only for a match that was ready by then. By default, now."
    )
    battle: Word | None = Field(
        None, description="Its battle here, if any. The result then waits for that stream."
    )

    @model_validator(mode="before")
    @classmethod
    def _draw_needs_no_winner(cls, fields: object) -> object:
        if isinstance(fields, dict) and fields.get("draw") is True:
            return {"winner": None} | fields
        return fields

    @field_validator("id", mode="before", json_schema_input_type=Word | StrictInt)
    @classmethod
    def _number_as_text(cls, id_: object) -> object:
        return str(id_) if type(id_) is int else id_

    @field_validator("players")
    @classmethod
    def _two_players(cls, players: tuple[str, str]) -> tuple[str, str]:
        if players[0] == players[1]:
            raise ValueError("must be two different players")
        return players

    @field_validator("winner")
    @classmethod
    def _one_of_them(cls, winner: str | None, info: ValidationInfo) -> str | None:
        if winner is not None and winner not in info.data.get("players", [winner]):
            raise ValueError("must be one of `players`, or null")
        if winner is not None and info.data.get("draw"):
            raise ValueError("must be null in a draw")
        return winner

    @property
    def verdict(self) -> Verdict[str]:
        return Verdict.from_fields(dict(self))

    def played_on(self) -> Map | None:
        if isinstance(self.map, int):
            return Map(seed=self.map)
        return Map(name=self.map, seed=self.map) if isinstance(self.map, str) else self.map

    def outside_game(self, battle: BattleFacts | None, now: float) -> OutsideGame:
        """The game, with its battle's facts wherever the report gives none."""
        began_at = battle.began_at if battle else now
        if self.began_at:
            # A time cut to whole seconds or milliseconds may mean any moment of that one.
            began_at = self.began_at.timestamp() + (0.001 if self.began_at.microsecond else 1)
        played_on = self.played_on() or (battle.map if battle else Map())
        options = self.options or (battle.options if battle else None)
        return replace(outside_game_of(self.players, began_at, played_on, options), cup=self.cup)


class Counted(BaseModel):
    cup: str
    match: str


class Receipt(BaseModel):
    repeated: bool = Field(description="This game had been reported before.")
    counted: list[Counted] = Field(description="The matches that it has now counted for.")


class TakenBack(BaseModel):
    uncounted: list[Counted] = Field(description="The matches that it no longer counts for.")


class Effects(NamedTuple):
    """What a report did, and taking it back undoes."""

    cups: list[str]
    battle: str | None
    """The battle whose result it was the first to give."""


def outside_game_of(
    players: tuple[str, str], began_at: float, played_on: Map, options: Mapping[str, Any] | None
) -> OutsideGame:
    seed = parse_choice(played_on.seed) if isinstance(played_on.seed, str) else played_on.seed
    return OutsideGame(
        players, began_at, played_on.name, seed if isinstance(seed, int) else None, options
    )


async def is_new_report(tx: Transaction, game: str, report: Report, now: float) -> bool:
    """Remember a report by its id, and tell whether that was new."""
    outcome = json.dumps(
        [*sorted(report.players), report.winner, *(["draw"] if report.draw else [])]
    )
    known = await _remember(tx, game, "id", report.id, outcome, now)
    if known and known != outcome:  # It is empty if it named a player who has been deleted.
        message = "id: it was used before, for a game with other players or another winner."
        raise Refusal("report_conflict", message, field="id")
    if known is None:
        await note_effects(tx, game, report.id, Effects([], None))
    return known is None


async def is_new_battle(tx: Transaction, game: str, battle: str, now: float) -> bool:
    return await _remember(tx, game, "battle", battle, "", now) is None


async def note_effects(tx: Transaction, game: str, report_id: str, effects: Effects) -> None:
    sql = "UPDATE reports SET effects = ? WHERE (game, kind, name) = (?, 'id', ?)"
    await tx.execute(sql, json.dumps(effects), game, report_id)


async def games_with(tx: Transaction, report_id: str) -> list[str]:
    """The games that have a report of this id."""
    rows = await tx.all("SELECT game FROM reports WHERE kind = 'id' AND name = ?", report_id)
    return [row["game"] for row in rows]


async def forget(tx: Transaction, game: str, report_id: str) -> Effects:
    """Free a report's id and battle for another report, and return what it did."""
    delete = "DELETE FROM reports WHERE (game, kind, name) = (?, ?, ?) RETURNING effects"
    row = await tx.one(delete, game, "id", report_id)
    if row is None:
        raise Refusal("unknown_report", "There is no such report.")
    if row["effects"] is None:
        message = "This report was made before the server could take reports back."
        raise Refusal("report_too_old", message)
    effects = Effects(*json.loads(row["effects"]))
    await tx.all(delete, game, "battle", effects.battle)
    return effects


async def forget_before(tx: Transaction, at: float) -> None:
    await tx.execute("DELETE FROM reports WHERE received_at < ?", at)


async def _remember(
    tx: Transaction, game: str, kind: str, name: str, outcome: str, now: float
) -> str | None:
    """Store a name unless it is known, in which case return its outcome."""
    sql = "SELECT outcome FROM reports WHERE (game, kind, name) = (?, ?, ?)"
    known: str | None = await tx.value(sql, game, kind, name)
    if known is None:
        sql = "INSERT INTO reports VALUES (?, ?, ?, ?, ?, NULL)"
        await tx.execute(sql, game, kind, name, outcome, now)
    return known
