"""Players' histories and ratings."""

from functools import partial

from aiohttp import web
from pydantic import BaseModel, Field

from lobby.identity.credentials import Identity
from lobby.identity.players import BOT_PREFIX, DELETED_PREFIX, Player
from lobby.maps.games import Games
from lobby.rooms.history import HistoryPage, PastGame, history_of
from lobby.store import Store
from tiltyard.messages import DEFAULT_QUEUE, GameName, QueueName, Word
from tiltyard_web.base_path import to_sign_in
from tiltyard_web.dispatch import sign_in_first
from tiltyard_web.routing import Page, Role, Routes
from verdicts import Verdict
from verdicts.words import describe

routes = Routes("History")


class HistoryQuery(BaseModel):
    player: Word | None = Field(None, description="Left out, whoever is signed in.")
    game: GameName | None = Field(None, description="Left out, the server's default.")
    queue: QueueName | None = Field(None, description="Whose rating is given. Left out, `default`.")
    before: float | None = Field(None, allow_inf_nan=False, description="From the page before.")


@routes.get("/api/history", Role.ANYONE)
async def read_history(
    query: HistoryQuery, viewer: Player | None, store: Store, identity: Identity, games: Games
) -> HistoryPage:
    """List a player's games. Only its players see one whose stream has not reached its end."""
    player_id, viewer_id = _player_and_viewer(query, viewer)
    game, queue = query.game or games.default, query.queue or DEFAULT_QUEUE
    return await history_of(store, identity.names, player_id, viewer_id, game, queue, query.before)


@routes.page("/history", Role.ANYONE)
async def history_page(
    request: web.Request,
    query: HistoryQuery,
    viewer: Player | None,
    store: Store,
    identity: Identity,
    games: Games,
) -> Page:
    if not (viewer or query.player):
        raise to_sign_in(request)
    player_id, viewer_id = _player_and_viewer(query, viewer)
    game = query.game or games.featured
    queue = query.queue or next(iter(games.manifest(game).offered_queues))
    page = await history_of(store, identity.names, player_id, viewer_id, game, queue, query.before)
    player = await identity.find(player_id)
    names = [player.name] if player else [getattr(it.players, it.side).name for it in page.games]
    is_person = bool(names) and not player_id.startswith((BOT_PREFIX, DELETED_PREFIX))
    context = {
        "page": page,
        "player_id": player_id,
        "name": next(filter(None, names), player_id),
        "can_report": is_person and player_id != viewer_id,
        "before": query.before,
        "game": game,
        "queue": queue,
        "manifest": games.manifest(game),
        "games": games,
        "ending": partial(_ending, games.manifest(game).page_words.battle),
    }
    return Page("rooms/history.html", context)


def _player_and_viewer(query: HistoryQuery, viewer: Player | None) -> tuple[str, str | None]:
    viewer_id = viewer.id if viewer else None
    if player_id := query.player or viewer_id:
        return player_id, viewer_id
    raise sign_in_first()


def _ending(battle_word: str, game: PastGame) -> str:
    loser = game.players.red if game.winner == "blue" else game.players.blue
    # The isolates keep a name in a right-to-left script from reordering the sentence.
    name = f"\u2068{loser.name or loser.id}\u2069"
    return describe(Verdict.from_fields(dict(game)), name, battle_word)
