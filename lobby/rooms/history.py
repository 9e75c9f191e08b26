"""A player's finished games, as one viewer may know them."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from lobby.battles import secrecy
from lobby.identity.names import Names
from lobby.identity.players import BOT_PREFIX
from lobby.match_types import RoomKind
from lobby.rooms import token_ratings
from lobby.rooms.ratings import rating
from lobby.rooms.result_rows import verdict_of
from lobby.store import Reader, Row
from relay.battle.stored import read_stored
from tiltyard.messages import Map, PlayerInfo, Players, Side

_GAMES_PER_PAGE = 25


class PastCup(BaseModel):
    id: str | None = Field(description="Only for the game's players: a cup is found by its link.")
    name: str
    round: str


class PastGame(BaseModel):
    battle: str
    game: str
    kind: RoomKind | Literal["host", "report"] = Field(
        description="`host`: the game's own lobby opened it. `report`: it was played elsewhere."
    )
    queue: str | None = Field(description="Of a quick match.")
    cup: PastCup | None
    players: Players
    side: Side = Field(description="The side of the player whose history this is.")
    winner: Side | None = Field(description="Null for a draw, or if it counted for no one.")
    draw: bool
    reason: str
    map: Map
    began_at: datetime
    ended_at: datetime
    rating_change: int | None
    replay: bool = Field(description="Whether you may watch it, at /watch/{battle}.")


class HistoryPage(BaseModel):
    rating: int = Field(description="What the queue goes by: their token's rating, or else `elo`.")
    elo: int = Field(description="From this queue's matches that you may know of.")
    games: list[PastGame] = Field(description="Newest first.")
    before: float | None = Field(description="Pass it back for the next page; null on the last.")


async def history_of(
    db: Reader,
    names: Names,
    player: str,
    viewer: str | None,
    game: str,
    queue: str,
    before: float | None,
) -> HistoryPage:
    """A game whose stream has not shown its end is there only for its two players."""
    rows = await db.all(
        f"""SELECT results.*, appearances.points AS rating_change,
                  {secrecy.HAS_REPLAY} AS has_replay, {secrecy.HAS_OPEN_REPLAY} AS open_replay
           FROM appearances JOIN results USING (battle)
           WHERE player = ? AND appearances.ended_at < ? AND game = ?
             AND ({secrecy.IS_PUBLIC} OR ? IN (blue, red))
           ORDER BY appearances.ended_at DESC LIMIT ?""",
        *(player, float("inf") if before is None else before, game),
        *(viewer, _GAMES_PER_PAGE + 1),
    )
    shown = rows[:_GAMES_PER_PAGE]
    elo = await rating(db, game, player, viewer, queue)
    given = await db.value("SELECT rating FROM players WHERE id = ?", player)
    if viewer != player:
        given = await token_ratings.public(db, player, given)
    return HistoryPage(
        rating=elo if given is None else round(given),
        elo=elo,
        games=[_past_game(names, row, player, viewer) for row in shown],
        before=shown[-1]["ended_at"] if len(rows) > len(shown) else None,
    )


def _past_game(names: Names, row: Row, player: str, viewer: str | None) -> PastGame:
    cup = None
    if row["cup"] is not None:
        cup_id = row["cup"] if viewer in (row["blue"], row["red"]) else None
        cup = PastCup(id=cup_id, name=row["cup_name"], round=row["round_name"])
    return PastGame(
        battle=row["battle"],
        game=row["game"],
        kind=row["kind"],
        queue=row["queue"] if row["kind"] == "quick" else None,
        cup=cup,
        players=Players(
            blue=_player(names, row["blue"], row["blue_name"]),
            red=_player(names, row["red"], row["red_name"]),
        ),
        side="blue" if row["blue"] == player else "red",
        **verdict_of(row).as_fields(),
        map=read_stored(Map, row["map"]),
        began_at=datetime.fromtimestamp(row["began_at"], UTC),
        ended_at=datetime.fromtimestamp(row["ended_at"], UTC),
        rating_change=row["rating_change"],
        replay=row["has_replay" if viewer in (row["blue"], row["red"]) else "open_replay"],
    )


def _player(names: Names, player_id: str, name: str) -> PlayerInfo:
    bot = name if player_id.startswith(BOT_PREFIX) else None
    return PlayerInfo(id=player_id, name=names.of(player_id, name), bot=bot)
