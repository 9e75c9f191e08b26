"""The main menu, and the navigation of every page."""

from collections.abc import Iterator

from pydantic import BaseModel

from lobby.maps.catalogue import Maps, parse_choice
from lobby.maps.games import Games
from lobby.name_validation import Name
from tiltyard.messages import GameName
from tiltyard_web.routing import Page, Role, Routes

routes = Routes("Menu")


class Navigation:
    """The header's links, as pairs of label and path. Templates know it as `nav`."""

    def __init__(self, games: Games) -> None:
        self._games = games

    def __iter__(self) -> Iterator[tuple[str, str]]:
        yield "Play", "/"
        yield "Live", "/live"
        yield "Tournaments", "/cups"
        yield "My cups", "/cups/mine"
        yield "History", "/history"
        if self._games.on_menu():
            yield "Leaderboard", "/leaderboard"
        if self._games.with_maps():
            yield "Maps", "/maps"


class MenuQuery(BaseModel):
    game: GameName | None = None
    map: Name | None = None


@routes.page("/", Role.ANYONE)
async def menu_page(query: MenuQuery, games: Games, maps: Maps) -> Page:
    game = query.game or games.featured
    context = {
        "game": game,
        "games": games,
        "game_choices": games.on_menu(),
        "manifest": games.manifest(game),
        "chosen_map": parse_choice(query.map) if query.map else None,
        "maps": await maps.published(game),
    }
    return Page("menu.html", context)
