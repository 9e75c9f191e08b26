"""The API of staff and of complaints."""

from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field, StringConstraints

from lobby.battles.replays import Replays
from lobby.identity.credentials import Identity
from lobby.identity.players import Player
from lobby.identity.routes import NewName
from lobby.maps.games import Games
from lobby.name_validation import Name
from lobby.rooms.seasons import Season
from lobby.rooms.service import RoomService
from lobby.staff.complaints import ComplaintPage, NewComplaint, add_complaint, open_complaints
from lobby.staff.log import LogPage, read_log
from lobby.staff.people import Person, people, search_players
from lobby.staff.powers import Powers, Reason
from lobby.store import Store
from tiltyard.messages import GameName
from tiltyard_web.inputs import PageQuery
from tiltyard_web.routing import Role, Routes

routes = Routes("Staff")

SearchText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]

_PLAYER = "/api/staff/players/{player_id:.+}"  # By default, an id could hold no brace.


class Sent(BaseModel):
    id: str


class LogQuery(BaseModel):
    before: int | None = Field(None, ge=1, lt=2**63)


class SearchQuery(BaseModel):
    q: SearchText = Field("", description="A player's id, or part of a name.")


class FoundPlayers(BaseModel):
    players: list[Person] = Field(description="Up to 20, the closest first.")


class Ban(BaseModel):
    reason: Reason | None = Field(None, description="The player is told it.")
    until: AwareDatetime | None = Field(None, description="Left out, the ban is for good.")


class Voided(BaseModel):
    games: int = Field(description="A game that is still secret is voided too, and not counted.")


class NewSeason(BaseModel):
    game: GameName | None = Field(None, description="Left out, the server's default.")
    name: Name | None = Field(None, description='Left out, "Season" and its number.')


@routes.post("/api/complaints", Role.PLAYER, status=201)
async def complain(body: NewComplaint, player: Player, store: Store) -> Sent:
    """Tell staff about a player or a cup. Nobody else reads it."""
    return Sent(id=await add_complaint(store, player.id, body))


@routes.get("/api/staff/complaints", Role.STAFF)
async def list_complaints(query: PageQuery, store: Store) -> ComplaintPage:
    """List the open complaints."""
    return await open_complaints(store, query.page)


@routes.delete("/api/staff/complaints/{complaint_id}", Role.STAFF, status=204)
async def close_complaint(complaint_id: str, player: Player, store: Store) -> None:
    """Close a complaint."""
    await Powers(store, player.id).close_complaint(complaint_id)


@routes.get("/api/staff/players", Role.STAFF)
async def find_players(query: SearchQuery, store: Store) -> FoundPlayers:
    """Search for players."""
    return FoundPlayers(players=await search_players(store, query.q) if query.q else [])


@routes.get("/api/staff/log", Role.STAFF)
async def list_log(query: LogQuery, store: Store) -> LogPage:
    """Read what staff and the operator did."""
    return await read_log(store, query.before)


@routes.post(_PLAYER + "/ban", Role.STAFF)
async def ban(
    player_id: str, body: Ban, player: Player, store: Store, identity: Identity
) -> Person:
    """Ban a player, and cancel their cups that have not started."""
    await Powers(store, player.id).ban(player_id, body.reason, body.until)
    return await _changed(player_id, store, identity)


@routes.post(_PLAYER + "/unban", Role.STAFF)
async def unban(player_id: str, player: Player, store: Store, identity: Identity) -> Person:
    """Lift a ban."""
    await Powers(store, player.id).unban(player_id)
    return await _changed(player_id, store, identity)


@routes.post(_PLAYER + "/rename", Role.STAFF)
async def rename(
    player_id: str, body: NewName, player: Player, store: Store, identity: Identity
) -> Person:
    """Replace a player's name everywhere. No token brings the old one back."""
    await Powers(store, player.id).rename(player_id, body.name)
    return await _changed(player_id, store, identity)


@routes.post(_PLAYER + "/void-games", Role.STAFF)
async def void_games(player_id: str, player: Player, store: Store, play: RoomService) -> Voided:
    """Make a player's rated games of this season count for nothing, for their rivals too."""
    games = await Powers(store, player.id).void_games(player_id)
    play.leaderboards.invalidate()
    return Voided(games=games)


@routes.post("/api/staff/seasons", Role.STAFF, status=201)
async def new_season(
    body: NewSeason, player: Player, store: Store, games: Games, play: RoomService
) -> Season:
    """Close a game's present season, and begin the next."""
    season = await Powers(store, player.id).new_season(body.game or games.default, body.name)
    play.leaderboards.invalidate()
    return season


@routes.delete("/api/staff/cups/{cup_id}", Role.STAFF, status=204)
async def take_down_cup(cup_id: str, player: Player, store: Store) -> None:
    """Delete a cup for good. Its games stay in their players' histories."""
    await Powers(store, player.id).delete_cup(cup_id)


@routes.delete("/api/staff/maps/{map_id}", Role.STAFF, status=204)
async def take_down_map(map_id: str, player: Player, store: Store) -> None:
    """Delete a published map."""
    await Powers(store, player.id).delete_map(map_id)


@routes.delete("/api/staff/battles/{battle}/replay", Role.STAFF, status=204)
async def take_down_replay(battle: str, player: Player, store: Store, replays: Replays) -> None:
    """Delete a replay, for its players too. Its result stands."""
    await Powers(store, player.id).delete_replay(battle)
    await replays.remove_taken_down()


async def _changed(player_id: str, store: Store, identity: Identity) -> Person:
    """Answer only once pages and sockets have followed."""
    await identity.changes.catch_up()
    person = (await people(store, [player_id]))[player_id]
    assert person is not None
    return person
