"""From a room's terms to the command that starts its next battle."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial

from pydantic import JsonValue

from lobby.battles.tracked_battle import TrackedBattle
from lobby.rooms.battle_tag import BattleTag
from lobby.rooms.dependencies import RoomDependencies
from lobby.rooms.room_state import RoomState
from relay.battle.terms import BattleTerms, new_battle_id
from rooms.terms import Side
from tiltyard.messages import CupInfo, Map, PlayerInfo, Players, Series, Start

# Every language's plain integer holds a seed.
_SEEDS = 2**31


def start_battle(
    deps: RoomDependencies,
    state: RoomState,
    data: Mapping[Side, JsonValue],
    on_declined: Callable[[str], None],
) -> TrackedBattle | None:
    """Give a room's next game to a host, if one is free. `data` is each token's claim."""
    room, terms, cup = state.room, state.terms, state.terms.cup
    seats = {
        side: replace(who, name=deps.names.of(who.id, who.name))
        for side, who in state.seats.items()
    }
    series = Series(game_number=room.game_number, best_of=terms.best_of, score=room.progress.score)
    delay_s, last = room.progress.live.delay_s(room.terms), room.progress.last
    people = [player.id for player in seats.values() if player.bot is None]
    # On LIVE, or as a later round, a player's next game would tell how their last has ended.
    would_spoil = delay_s is not None or cup is not None
    behind = deps.battles.unshown_games(people)
    if delay_s is not None and cup is None and not has_live_place(deps, state):
        delay_s = None
    tag = BattleTag(
        room=state.id,
        kind=terms.kind,
        cup=cup,
        options=terms.options,
        queue=terms.queue,
        rated=state.rated,
    )
    battle_terms = BattleTerms(
        game=terms.game,
        players=Players(**{side: PlayerInfo(**asdict(who)) for side, who in seats.items()}),
        map=Map.model_validate(state.chosen_map),
        delay_s=_plain(delay_s),
        capped=cup is None,
        follows=last.battle if last else None,
        behind=tuple(id_ for id_ in behind if would_spoil or (last and id_ == last.battle)),
        caption=f"{cup.cup_name} · {cup.round_name}" if cup else None,
        series=series,
        casters=tuple(caster.id for caster in state.casters),
        tag=tag.model_dump(mode="json"),
    )
    players = {side: PlayerInfo(**asdict(who), data=data.get(side)) for side, who in seats.items()}
    start = Start(
        battle=new_battle_id(),
        players=Players(**players),
        map=battle_terms.map,
        options=terms.options,
        seed=secrets.randbelow(_SEEDS),
        room=state.id,
        pool=terms.pool,
        queue=terms.queue if terms.kind == "quick" else None,
        cup=cup and CupInfo(id=cup.cup, name=cup.cup_name, match=cup.match, round=cup.round_name),
        **dict(series),
    )
    return deps.battles.start(battle_terms, start, partial(on_declined, start.battle))


def has_live_place(deps: RoomDependencies, state: RoomState) -> bool:
    """A room holds one place, however many of its games are still being shown."""
    streams, terms = deps.battles.capped_streams(), state.terms
    rooms = {info.tag["room"]: info for info in streams if info.opened_by == "room"}
    most_held = max(sum(info.has_player(who.id) for info in rooms.values()) for who in terms.people)
    is_within_share = state.id in rooms or most_held < deps.settings.max_live_per_player
    return is_within_share and deps.battles.has_live_place(terms.game, state.id)


def _plain(seconds: float | None) -> float | None:
    """30 rather than 30.0, for clients that read a delay as a whole number."""
    return int(seconds) if seconds is not None and seconds == int(seconds) else seconds
