"""Which battles one host's connection has, and which others it may touch."""

from collections import deque

from relay.battle.battle import Battle
from relay.battle.refusals import of_another_game, over, players_decide, unknown_battle
from relay.battle.registry import BattleRegistry
from tiltyard_web.refusal import Refusal

_MAX_REMEMBERED = 2_000


class BattleOwnership:
    """Each check returns the battle, or raises Refusal."""

    def __init__(self, game: str, battles: BattleRegistry) -> None:
        self.own: dict[str, Battle] = {}
        self._game = game
        self._battles = battles
        self._released: deque[str] = deque(maxlen=_MAX_REMEMBERED)

    def release(self, id_: str) -> None:
        """Frames that still name it get `battle_over`, even where the battle is not in memory."""
        self.own.pop(id_, None)
        self._released.append(id_)

    def meant_by(self, id_: object) -> list[Battle]:
        """The battles that a frame with this `battle` may have been for."""
        if isinstance(id_, str):
            if battle := self._battles.held(id_):
                return [battle] if battle.info.game == self._game else [*self.own.values()]
            if id_ in self._released:
                return []
        return [*self.own.values()]

    def owned(self, id_: object) -> Battle:
        """This connection has it."""
        if isinstance(id_, str) and id_ in self.own:
            return self.own[id_]
        if id_ in self._released and not self._battles.held(str(id_)):
            raise over()
        self.playing(self._battles.held(id_) if isinstance(id_, str) else None)
        raise _resume_first()

    def playing(self, battle: Battle | None) -> Battle:
        """It is of this game, and has not ended."""
        battle = self.of_this_game(battle)
        if battle.result:
            raise over()
        return battle

    def claimable(self, battle: Battle) -> Battle:
        """No other connection has it."""
        if self.of_this_game(battle).host and battle.info.id not in self.own:
            raise _resume_first()
        return battle

    def with_own_stream(self, battle: Battle) -> Battle:
        """Its delay and its stop are the host's to decide."""
        if self.claimable(battle).is_rooms:
            raise players_decide()
        return battle

    def of_this_game(self, battle: Battle | None) -> Battle:
        if battle is None:
            raise unknown_battle()
        if battle.info.game != self._game:
            raise of_another_game()
        return battle


def _resume_first() -> Refusal:
    return Refusal("not_your_battle", "This connection does not have that battle: resume it first.")
