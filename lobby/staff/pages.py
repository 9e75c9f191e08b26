"""The staff's page, and the form for a complaint."""

from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from lobby.maps.games import Games
from lobby.name_validation import folded
from lobby.staff.complaints import cup_and_organiser, open_complaints
from lobby.staff.log import read_log
from lobby.staff.people import require_player, search_players
from lobby.staff.routes import LogQuery, SearchQuery
from lobby.store import Store
from tiltyard.messages import Word
from tiltyard_web.inputs import PageQuery
from tiltyard_web.routing import Page, Role, Routes

routes = Routes("Staff")

_BAN_DAYS = {"A day": 1, "A week": 7, "A month": 30}


class StaffQuery(PageQuery, LogQuery, SearchQuery):
    pass


class Subject(BaseModel):
    player: Word | None = None
    cup: Word | None = None
    battle: Word | None = None


@routes.page("/staff", Role.STAFF)
async def staff_page(query: StaffQuery, store: Store, games: Games) -> Page:
    now = datetime.fromtimestamp(store.clock.now(), UTC)
    maps = "SELECT id, name, game FROM maps WHERE instr(folded_name, ?) LIMIT 20"
    context = {
        "query": query,
        "found_players": await search_players(store, query.q) if query.q else [],
        "found_maps": await store.all(maps, folded(query.q)) if query.q else [],
        "open": await open_complaints(store, query.page),
        "log": await read_log(store, query.before),
        "ban_ends": {label: now + timedelta(days) for label, days in _BAN_DAYS.items()},
        "games": {game: games.title(game) or game for game in games.on_menu()},
    }
    return Page("staff/staff.html", context)


@routes.page("/complain", Role.PLAYER)
async def complaint_page(query: Subject, store: Store) -> Page:
    if query.cup:
        name = (await cup_and_organiser(store, query.cup))[0].name
        subject = {"cup": query.cup}
    else:
        name = (await require_player(store, query.player or ""))["name"]
        subject = query.model_dump(exclude_none=True)
    return Page("staff/complain.html", {"name": name, "subject": subject})
