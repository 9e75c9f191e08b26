"""What one side is told of its room."""

from lobby.battles.tracked_battle import TrackedBattle
from lobby.identity.names import Names
from lobby.match_types import MatchTerms, Participant
from lobby.rooms.room_state import RoomState
from rooms.room import Room
from rooms.terms import SIDES, Clock, Side
from tiltyard import play_messages as wire


def snapshot(
    names: Names,
    state: RoomState,
    battle: TrackedBattle | None,
    link: wire.DirectLink | None,
    side: Side,
    now: float,
) -> wire.RoomSnapshot:
    """Nothing in it depends on the rival's hidden choice, idleness or `join`."""
    room, terms, seats = state.room, state.terms, state.seats
    assert room.phase != "closed"
    cup = terms.cup
    if room.phase == "waiting" and state.seat_is_open:
        seats.pop("red", None)
    return wire.RoomSnapshot(
        id=state.id,
        game=terms.game,
        kind=terms.kind,
        cup=cup and wire.RoomCup(id=cup.cup, name=cup.cup_name, round=cup.round_name),
        phase=room.phase,
        clock=_clock(room.clock, now),
        you=side,
        seats={its: _seat(names, room, its, who, now) for its, who in seats.items()},
        best_of=terms.best_of,
        options=terms.options,
        map=state.chosen_map,
        vote=_vote(terms, room, side),
        live=_live(room),
        battle=battle and _battle(room, battle, link, side, now),
        result=_result(room, side),
        winner=room.winner,
        decided=room.decided,
        game_number=room.game_number,
        draws=room.progress.draws,
        draws_count=room.terms.draws_count,
        host_failing=room.host_failing,
        pool=terms.pool,
        queue=terms.queue if terms.kind == "quick" else None,
        rated=state.rated,
        casters=[names.of(caster.id, caster.name) for caster in state.casters],
    )


def _clock(clock: Clock | None, now: float) -> wire.Countdown | None:
    if clock is None:
        return None
    return wire.Countdown(
        ms=max(0, round((clock.due - now) * 1000)), of_ms=round(clock.length_s * 1000)
    )


def _seat(names: Names, room: Room, side: Side, who: Participant, now: float) -> wire.Seat:
    live, terms = room.progress.live, room.terms
    return wire.Seat(
        id=who.id,
        name=names.of(who.id, who.name),
        tag=names.tag(who.id),
        bot=who.bot,
        presence=room.presence[side],
        ready=side in room.ready,
        live=live.agrees(side, terms),
        delay_s=None if who.bot or terms.in_cup else live.slider_s(side, terms),
        rematch=side in room.rematch,
        score=room.progress.score[side],
        return_clock=_clock(room.forfeits.return_clock(side) if room.forfeits else None, now),
        absence=room.absences.of(side),
    )


def _vote(terms: MatchTerms, room: Room, side: Side) -> wire.RoomVote | None:
    vote = room.progress.vote
    if vote is None:
        return None
    seen = vote.seen_by(side)
    choices = vote.vetoes if room.phase == "veto" else vote.picks
    return wire.RoomVote(
        pool=list(terms.maps),
        max_vetoes=vote.max_vetoes,
        chosen=[its for its in SIDES if its in choices],
        vetoes=seen.vetoes,
        picks=seen.picks,
        lot=seen.lot,
        outcome=seen.outcome,
        selected=seen.drafts.get(side, []),
    )


def _live(room: Room) -> wire.RoomLive:
    live, terms = room.progress.live, room.terms
    withheld = None if live.stream == "shown" else live.stream
    return wire.RoomLive(
        delay_s=None if withheld else live.delay_s(terms),
        delays_s=[] if terms.in_cup else list(terms.delays_s),
        withheld=withheld,
        tail=bool(live.tails),
    )


def _battle(
    room: Room, battle: TrackedBattle, link: wire.DirectLink | None, side: Side, now: float
) -> wire.RoomBattle | None:
    if room.forfeits is None:
        return None
    host_away = room.phase == "battle" and not room.forfeits.host_present
    return wire.RoomBattle(
        id=battle.info.id,
        manifest=battle.info.manifest.model_dump(mode="json"),
        join=(battle.state.join or {}).get(side),
        paused=host_away or room.forfeits.paused,
        host_away=host_away,
        link=link,
        idle_clock=_clock(room.forfeits.idle_clock(side), now),
    )


def _result(room: Room, side: Side) -> wire.RoomResult | None:
    last = room.progress.last
    if last is None or room.forfeits:
        return None
    return wire.RoomResult(
        battle=last.battle,
        watched=last.watched,
        rating_change=last.points_of(side),
        **last.verdict.as_fields(),
    )
