"""The API of an organiser's powers."""

from functools import partial

from pydantic import BaseModel, Field, StrictInt

from cups import calls, corrections, organising, swaps, withdrawals
from lobby.cups.api_routes import CUP, MATCH
from lobby.cups.commands import CupCommands, CupResponse
from lobby.cups.edits import CupEdit
from lobby.cups.text_fields import Note
from tiltyard.messages import Word
from tiltyard_web.refusal import Refusal
from tiltyard_web.routing import Role, Routes

routes = Routes("Cups")


class Seeds(BaseModel):
    order: list[str | None] = Field(
        max_length=512, description="Those not named fill any nulls, then follow, by rating."
    )


class Staff(BaseModel):
    players: list[Word] = Field(max_length=64, description="Their ids: all of them, at most 16.")


class OnePlayer(BaseModel):
    player: str


class Removal(OnePlayer):
    disqualify: bool = Field(
        True, description="After an event's start. False drops them: they keep their place."
    )


class Swap(BaseModel):
    players: tuple[Word, Word]


class Award(BaseModel):
    winner: str | None = None
    draw: bool = Field(False, description="In place of a winner, where a match may end level.")
    both_lose: bool = Field(False, description="In an event: nobody gets points, or goes on.")
    score: tuple[StrictInt, StrictInt] | None = Field(
        None,
        description="In an event, in the order of the match's `players`. Left out, the played "
        "score stands if it fits the winner.",
    )
    reset: bool = Field(False, description="In an event: void the matches that depend on this one.")


class CallAnswer(BaseModel):
    text: Note = ""


@routes.patch(CUP, Role.PLAYER)
async def edit_cup(body: CupEdit, commands: CupCommands) -> CupResponse:
    """As the organiser, change its name, texts, times or live settings, or an event's shape."""
    return await commands.edit(body)


@routes.put(CUP + "/seeds", Role.PLAYER)
async def set_seeds(body: Seeds, commands: CupCommands) -> CupResponse:
    """As an event's organiser, before the start, name the top seeds."""
    return await commands.apply(organising.set_seeds, commands.actor, body.order)


@routes.put(CUP + "/organisers", Role.PLAYER)
async def set_co_organisers(body: Staff, commands: CupCommands) -> CupResponse:
    """As an event's maker, name those who share your powers, but for this one and cancelling."""
    return await commands.name_people(organising.set_co_organisers, body.players)


@routes.put(CUP + "/casters", Role.PLAYER)
async def set_casters(body: Staff, commands: CupCommands) -> CupResponse:
    """As an event's organiser, name those who may watch every view of its later games."""
    return await commands.name_people(organising.set_casters, body.players)


@routes.post(CUP + "/start", Role.PLAYER)
async def start_cup(commands: CupCommands) -> CupResponse:
    """As the organiser, close the entries and make the draw. Safe to send again."""
    return await commands.start()


@routes.post(CUP + "/pause", Role.PLAYER)
async def pause_cup(commands: CupCommands) -> CupResponse:
    """As an event's organiser, stop every deadline. Matches can still be played."""
    return await commands.apply(organising.set_paused, commands.actor, True)


@routes.post(CUP + "/resume", Role.PLAYER)
async def resume_cup(commands: CupCommands) -> CupResponse:
    """As an event's organiser, end a pause. Every deadline is given the time back."""
    return await commands.apply(organising.set_paused, commands.actor, False)


@routes.post(CUP + "/remove", Role.PLAYER)
async def remove_entrant(body: Removal, commands: CupCommands) -> CupResponse:
    """As the organiser, free a seat; or, once an event has started, disqualify or drop a player."""
    rule = partial(withdrawals.remove, disqualify=body.disqualify)
    return await commands.apply(rule, commands.actor, body.player)


@routes.post(CUP + "/reinstate", Role.PLAYER)
async def reinstate_player(body: OnePlayer, commands: CupCommands) -> CupResponse:
    """As an event's organiser, undo a drop, a withdrawal or a disqualification."""
    return await commands.reinstate(body.player)


@routes.post(CUP + "/swap", Role.PLAYER)
async def swap_players(body: Swap, commands: CupCommands) -> CupResponse:
    """As an event's organiser, exchange two places in a Swiss round or a bracket's first round."""
    return await commands.apply(swaps.swap, commands.actor, body.players)


@routes.post(CUP + "/cancel", Role.PLAYER)
async def cancel_cup(commands: CupCommands) -> CupResponse:
    """As the organiser, cancel a cup: an open one until it starts, any other until it ends."""
    return await commands.cancel()


@routes.post(MATCH + "/award", Role.PLAYER)
async def award_match(match_id: str, body: Award, commands: CupCommands) -> CupResponse:
    """As the organiser, give a match to a player, or correct it. Its game and stream stop."""
    if (body.winner is not None) + body.draw + body.both_lose != 1:
        message = "winner: give one of a winner, a draw and both_lose."
        raise Refusal("bad_field", message, field="winner", advice="Choose who won.")
    outcome = body.model_dump(exclude={"draw"})
    rule = partial(corrections.award, match_id=match_id, actor=commands.actor, **outcome)
    return await commands.award(rule)


@routes.post(MATCH + "/answer", Role.PLAYER)
async def answer_call(match_id: str, body: CallAnswer, commands: CupCommands) -> CupResponse:
    """As an event's organiser, answer the calls from a match, which takes them off the desk."""
    return await commands.apply(calls.answer, match_id, commands.actor, body.text)
