"""Games and their maps."""

from aiohttp import web
from pydantic import BaseModel, Field

from lobby.identity.players import Player
from lobby.maps.catalogue import Maps, PublishedMap, Seed
from lobby.maps.games import Games
from lobby.name_validation import Name
from tiltyard.messages import GameName, Manifest
from tiltyard_web.inputs import PageQuery
from tiltyard_web.routing import Page, Role, Routes

routes = Routes("Games and maps")

_MAPS_PER_PAGE = 24


class Game(BaseModel):
    name: str
    manifest: Manifest


class GameList(BaseModel):
    games: list[Game] = Field(description="The server's default game comes first.")


class MapQuery(PageQuery):
    game: GameName | None = Field(None, description="Left out, the server's default.")


class MapPageQuery(MapQuery):
    seed: int | None = Field(None, ge=0, lt=2**31)


class MapList(BaseModel):
    maps: list[PublishedMap]
    more: bool = Field(description="Whether another page follows.")


class NewMap(BaseModel):
    game: GameName | None = Field(None, description="Left out, the server's default.")
    name: Name
    seed: Seed


@routes.get("/api/games", Role.ANYONE)
async def list_games(games: Games) -> GameList:
    """List the games, each with the rule options and bots that its host last offered."""
    return GameList(games=[Game(name=g, manifest=games.manifest(g)) for g in games.names()])


@routes.get("/api/maps", Role.ANYONE)
async def list_maps(query: MapQuery, games: Games, maps: Maps) -> MapList:
    """List a game's published maps, newest first."""
    offset = (query.page - 1) * _MAPS_PER_PAGE
    found = await maps.published(query.game or games.default, _MAPS_PER_PAGE + 1, offset)
    return MapList(maps=found[:_MAPS_PER_PAGE], more=len(found) > _MAPS_PER_PAGE)


@routes.post("/api/maps", Role.PLAYER, status=201)
async def publish_map(body: NewMap, player: Player, games: Games, maps: Maps) -> PublishedMap:
    """Publish a seed under a name, by which rooms and cups can choose it."""
    return await maps.publish(body.game or games.default, body.name, body.seed, player.id)


@routes.delete("/api/maps/{map_id}", Role.PLAYER, status=204)
async def remove_map(map_id: str, player: Player, maps: Maps) -> None:
    """Remove a map that you published. Cups that chose it keep it."""
    await maps.remove(map_id, player.id)


@routes.page("/maps", Role.ANYONE)
async def maps_page(query: MapPageQuery, games: Games, maps: Maps) -> Page:
    game = query.game or next(iter(games.with_maps()), games.featured)
    if not games.manifest(game).has_maps:
        raise web.HTTPNotFound
    listing = await list_maps(MapQuery(game=game, page=query.page), games, maps)
    context = {
        "game": game,
        "games": games,
        "game_choices": games.with_maps(),
        "preview": maps.draw(game) if query.seed is None else maps.of_seed(game, query.seed),
        "cards": [(found, maps.of_seed(game, found.seed, found.name)) for found in listing.maps],
        "page": query.page,
        "more": listing.more,
    }
    return Page("maps.html", context)
