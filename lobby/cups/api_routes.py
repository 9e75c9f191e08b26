"""The API of cups, for readers, players and hosts."""

import asyncio
import gzip
from functools import partial
from typing import Literal

from aiohttp import hdrs, web
from pydantic import AwareDatetime, BaseModel, Field

from cups import agreed_times, calls, entries, results, withdrawals
from cups.record import Cup, Texts
from lobby.cups import limits
from lobby.cups.cache import CupCache
from lobby.cups.commands import CupCommands, CupResponse
from lobby.cups.creation import NewCup, live_of, person_of, terms_of
from lobby.cups.csv_export import as_csv
from lobby.cups.entering import NewEntry
from lobby.cups.ics_export import match_ics
from lobby.cups.match_runner import MatchRunner
from lobby.cups.queries import CupQueries
from lobby.cups.report_handler import ReportHandler
from lobby.cups.reports import Receipt, Report, TakenBack
from lobby.cups.schemas import CupList, MyCupList
from lobby.cups.settings import CupSettings
from lobby.cups.text_fields import Note
from lobby.cups.transactions import CupTransactions, refusing
from lobby.identity.players import Player
from lobby.maps.catalogue import Maps
from lobby.maps.games import Games
from lobby.rooms.service import RoomService
from lobby.store import Store, new_id
from tiltyard.messages import GameName
from tiltyard_web.callers import public_url
from tiltyard_web.clock import CLOCK
from tiltyard_web.inputs import PageQuery
from tiltyard_web.keys import Key
from tiltyard_web.routing import JSON, Role, Routes

routes = Routes("Cups")

CUP = "/api/cups/{cup_id}"
MATCH = CUP + "/matches/{match_id}"

_GZIP_FROM_BYTES = 32 * 1024


class CupQuery(PageQuery):
    game: GameName | None = Field(None, description="Left out, the server's default.")
    state: Literal["open", "running", "finished"] = "open"


class NoDryRun(BaseModel):
    dry_run: Literal["0", "false"] = Field("0", description="This request has none.")


class CheckIn(BaseModel):
    player: str | None = Field(None, description="For an organiser: whom to check in.")


class ExportQuery(BaseModel):
    what: Literal["placings", "matches"] = "placings"


class ReportQuery(BaseModel):
    game: GameName | None = Field(None, description="Needed if several games have used this id.")


class Consent(BaseModel):
    accept_live: bool


class NewCall(BaseModel):
    text: Note = ""


class Proposal(BaseModel):
    times: list[AwareDatetime] = Field(max_length=16, description="1 to 3 quarter hours.")


class Acceptance(BaseModel):
    time: AwareDatetime


class MatchRoom(BaseModel):
    room: str = Field(description="Connect to /ws/play/{room}.")
    url: str = Field(description="The path of the room's page.")


def id_of(viewer: Player | None) -> str | None:
    return viewer.id if viewer else None


@routes.get("/api/cups", Role.ANYONE)
async def list_cups(
    query: CupQuery, viewer: Player | None, games: Games, queries: CupQueries
) -> CupList:
    """List the open cups and the public events, newest first."""
    game = query.game or games.default
    return await queries.listed(game, query.state, id_of(viewer), query.page)


@routes.get("/api/cups/mine", Role.PLAYER)
async def list_my_cups(query: PageQuery, player: Player, queries: CupQueries) -> MyCupList:
    """List the cups that you organise or have entered, each with what to play or watch now."""
    return await queries.mine(player.id, query.page)


@routes.post("/api/cups", Role.PLAYER, status=201)
async def make_cup(
    body: NewCup,
    query: NoDryRun,
    player: Player,
    settings: CupSettings,
    games: Games,
    maps: Maps,
    store: Store,
    cache: CupCache,
    transactions: CupTransactions,
    queries: CupQueries,
) -> CupResponse:
    """Make a cup, as its organiser."""
    now, organiser = store.clock.now(), person_of(player)
    with refusing():
        terms = await terms_of(body, settings, games, maps, now)
        live = live_of(body, settings)
        cup = Cup(new_id(), terms, organiser, now, live, texts=Texts(**body.texts))
        entries.require_confirmed(cup, organiser)
        async with store.write() as tx:
            await limits.check_making(tx, cache, settings, cup, now)
            if body.plays:
                entries.enter(cup, organiser, body.live, now)
                await limits.check_entering(tx, cache, settings, cup, player.id)
            await transactions.create(tx, cup)
    snapshot = await queries.snapshot(cup.id, player.id)
    return web.Response(body=snapshot.json, status=201, content_type=JSON)


@routes.get(CUP, Role.ANYONE)
async def get_cup(
    cup_id: str, viewer: Player | None, request: web.Request, queries: CupQueries
) -> CupResponse:
    """Read a cup. A game whose stream has not ended is still being played, but to its players.

    Send its ETag in If-None-Match, and the answer is 304 until you would see a change.
    """
    snapshot = await queries.snapshot(cup_id, id_of(viewer))
    response = web.Response(content_type=JSON, headers={hdrs.CACHE_CONTROL: "private, no-cache"})
    response.headers[hdrs.VARY] = "Accept-Encoding, Authorization, Cookie"
    response.etag = snapshot.etag
    if any(tag.value in (snapshot.etag, "*") for tag in request.if_none_match or ()):
        response.set_status(304)
        return response
    response.body = body = snapshot.json
    if len(body) >= _GZIP_FROM_BYTES and "gzip" in request.headers.get(hdrs.ACCEPT_ENCODING, ""):
        compress = partial(asyncio.to_thread, gzip.compress, body, 3, mtime=0)
        response.body = await snapshot.once("gzip", compress)
        response.headers[hdrs.CONTENT_ENCODING] = "gzip"
    return response


@routes.post(CUP + "/entries", Role.PLAYER, status=201)
async def enter_cup(body: NewEntry, commands: CupCommands) -> CupResponse:
    """Take a seat. An event's organiser can enter others, as checked in and not accepting live."""
    return await commands.enter(body)


@routes.post(CUP + "/check-in", Role.PLAYER)
async def check_in(body: CheckIn, commands: CupCommands) -> CupResponse:
    """Check in to an event, or as its organiser check an entrant in."""
    entrant = body.player or commands.actor
    return await commands.apply(entries.check_in, commands.actor, entrant)


@routes.post(CUP + "/leave", Role.PLAYER)
async def leave_cup(commands: CupCommands) -> CupResponse:
    """Before the start, give up your seat."""
    return await commands.apply(entries.leave, commands.actor, commands.actor)


@routes.put(CUP + "/consent", Role.PLAYER)
async def set_consent(body: Consent, commands: CupCommands) -> CupResponse:
    """Accept live, or take that back, which stops the cup's streams (in an event, only yours)."""
    return await commands.set_consent(body.accept_live)


@routes.post(CUP + "/withdraw", Role.PLAYER)
async def withdraw(commands: CupCommands) -> CupResponse:
    """Give every match that you have still to play to its rival."""
    return await commands.apply(withdrawals.withdraw, commands.actor)


@routes.post(MATCH + "/play", Role.PLAYER)
async def play_match(
    cup_id: str,
    match_id: str,
    query: NoDryRun,
    player: Player,
    runner: MatchRunner,
    rooms: RoomService,
    settings: CupSettings,
) -> MatchRoom:
    """Come to your match, and get its room."""
    room = await rooms.open(await runner.come(cup_id, match_id, player.id))
    return MatchRoom(room=room, url=f"{settings.base_path}/rooms/{room}")


@routes.post(MATCH + "/here", Role.PLAYER)
async def say_here(match_id: str, commands: CupCommands) -> CupResponse:
    """In an open cup or an event, say that you have come to your match."""
    return await commands.apply(results.say_here, match_id, commands.actor)


@routes.post(MATCH + "/call", Role.PLAYER)
async def call_organiser(match_id: str, body: NewCall, commands: CupCommands) -> CupResponse:
    """In an event, call an organiser to your match."""
    return await commands.apply(calls.call, match_id, commands.actor, body.text)


@routes.post(MATCH + "/propose", Role.PLAYER)
async def propose_times(match_id: str, body: Proposal, commands: CupCommands) -> CupResponse:
    """Offer your rival times to play, in place of any on offer."""
    rule = partial(agreed_times.propose, notice_s=commands.settings.cup_notice_s)
    times = [time.timestamp() for time in body.times]
    return await commands.apply(rule, match_id, commands.actor, times)


@routes.post(MATCH + "/accept", Role.PLAYER)
async def accept_time(match_id: str, body: Acceptance, commands: CupCommands) -> CupResponse:
    """Agree to one of your rival's times."""
    at = body.time.timestamp()
    return await commands.apply(agreed_times.accept, match_id, commands.actor, at)


@routes.post(MATCH + "/decline", Role.PLAYER)
async def decline_times(match_id: str, commands: CupCommands) -> CupResponse:
    """Decline your rival's times, or take your own back. A time that was agreed before stands."""
    return await commands.apply(agreed_times.decline, match_id, commands.actor)


@routes.get(MATCH + "/calendar.ics", Role.ANYONE, media_type="text/calendar")
async def match_calendar(
    cup_id: str, match_id: str, viewer: Player | None, request: web.Request, queries: CupQueries
) -> web.Response:
    """Download a match's agreed time for a calendar."""
    view, now = await queries.view(cup_id, id_of(viewer)), request.app[CLOCK].now()
    body = match_ics(view, match_id, f"{public_url(request)}/cups/{cup_id}", now)
    return _download(body, "text/calendar", f"match-{match_id}.ics")


@routes.get(CUP + "/export.csv", Role.ANYONE, media_type="text/csv")
async def export_cup(
    cup_id: str, query: ExportQuery, viewer: Player | None, queries: CupQueries
) -> web.Response:
    """Download a cup's placings or matches for a spreadsheet, as far as you may know them."""
    snapshot = await queries.snapshot(cup_id, id_of(viewer))
    body = await snapshot.once(query.what, partial(as_csv, query.what, snapshot.cup, snapshot.view))
    return _download(body, "text/csv", f"cup-{cup_id}-{query.what}.csv")


@routes.post("/api/reports", Role.HOST)
async def report_game(body: Report, key: Key, report_handler: ReportHandler) -> Receipt:
    """Report one finished game. It counts once: in the event it names, and in open cups it fits."""
    return await report_handler.take(body, key)


@routes.delete("/api/reports/{report_id}", Role.HOST)
async def take_report_back(
    report_id: str, query: ReportQuery, key: Key, report_handler: ReportHandler
) -> TakenBack:
    """Take a report back, until a match that depends on it has begun. Its id can be used again."""
    return await report_handler.take_back(report_id, query.game, key)


def _download(body: bytes, content_type: str, name: str) -> web.Response:
    headers = {hdrs.CONTENT_DISPOSITION: f'attachment; filename="{name}"'}
    return web.Response(body=body, content_type=content_type, charset="utf-8", headers=headers)
