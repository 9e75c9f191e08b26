"""A room's rules joined to its match's terms, as they apply when players may have changed sides."""

from random import SystemRandom
from typing import Any

from lobby.match_types import MatchTerms, Participant
from lobby.rooms.settings import PlaySettings
from rooms.progress import Progress
from rooms.room import Room
from rooms.terms import SIDES, RoomTerms, Side


class RoomState:
    def __init__(
        self, room_id: str, terms: MatchTerms, past: Progress, settings: PlaySettings, now: float
    ) -> None:
        self.id = room_id
        self.terms = terms
        rules = room_terms(terms, past, settings)
        self.room = Room(rules, settings, SystemRandom(), past, now)
        self.rated = False
        self.casters = terms.casters
        """Both are what the muster tells of one game. After it, only a caster can be taken out."""

    @property
    def seats(self) -> dict[Side, Participant]:
        return _seats(self.terms, self.room.progress)

    @property
    def seat_is_open(self) -> bool:
        """Whether the next stranger to follow the link becomes Red."""
        return self.terms.red is None or (self.terms.guest and not self.room.red_seat_kept)

    @property
    def chosen_map(self) -> dict[str, Any] | None:
        maps, vote = self.terms.maps, self.room.progress.vote
        if len(maps) == 1:
            return maps[0]
        return None if vote is None or vote.outcome is None else maps[vote.outcome]


def _seats(terms: MatchTerms, progress: Progress) -> dict[Side, Participant]:
    players = (terms.red, terms.blue) if progress.swapped else (terms.blue, terms.red)
    return {side: who for side, who in zip(SIDES, players, strict=True) if who}


def room_terms(terms: MatchTerms, progress: Progress, settings: PlaySettings) -> RoomTerms:
    return RoomTerms(
        pool_size=len(terms.maps),
        max_vetoes=terms.max_vetoes,
        best_of=terms.best_of,
        bot=next((side for side, who in _seats(terms, progress).items() if who.bot), None),
        in_cup=terms.cup is not None,
        cup_delay_s=terms.cup_delay_s,
        delays_s=tuple(settings.delays_s),
        default_delay_s=settings.default_delay_s,
        from_queue=terms.kind == "quick",
        draws_count=terms.cup is None or terms.draws_count,
    )
