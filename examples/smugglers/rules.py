"""The rules of Smugglers, a game of bluff on a 6 x 6 harbour. No I/O.

Half of each side's barges carry silk and half carry powder, and only their owner knows which.
"""

from dataclasses import dataclass
from random import Random
from typing import Literal

Side = Literal["blue", "red"]
Square = tuple[int, int]

SIZE = 6
MOST_TURNS = 300
RIVAL: dict[Side, Side] = {"blue": "red", "red": "blue"}
HOME_ROW: dict[Side, int] = {"blue": SIZE - 1, "red": 0}


class IllegalMove(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(eq=False)
class Barge:
    id: str
    side: Side
    cargo: str
    square: Square
    spied: bool = False


class Harbour:
    def __init__(self, seed: int, barges: int = 8, spyglass: bool = True) -> None:
        chance = Random(seed)
        self.turn: Side = chance.choice(list(RIVAL))
        self.turns = 0
        self.spyglasses = dict.fromkeys(RIVAL, spyglass)
        self.boarded: list[Barge] = []
        self.result: tuple[Side | None, str] | None = None
        self.barges: list[Barge] = []
        self._hold = barges // 2
        for side, row in HOME_ROW.items():
            # An id goes with a starting square and never with a cargo, or it would give it away.
            cargoes = chance.sample(["silk", "powder"] * self._hold, barges)
            for n, cargo in enumerate(cargoes):
                square = 1 + n % 4, abs(row - n // 4)
                self.barges.append(Barge(f"{side}-{n}", side, cargo, square))

    def moves(self, barge: Barge) -> list[Square]:
        x, y = barge.square
        own = [other.square for other in self.barges if other.side == barge.side]
        beside = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
        return [to for to in beside if min(to) >= 0 and max(to) < SIZE and to not in own]

    def sail(self, side: Side, barge_id: str, to: Square) -> Barge | None:
        """Move a barge one square. Returns the rival's barge that it boarded there, if any."""
        barge = self._find(side, barge_id, owner=side)
        if to not in self.moves(barge):
            raise IllegalMove("bad_square", "A barge sails one square, and not onto its own side.")
        prize = next((other for other in self.barges if other.square == to), None)
        barge.square = to
        if prize:
            self.barges.remove(prize)
            self.boarded.append(prize)
        self._end_turn()
        return prize

    def spy(self, side: Side, barge_id: str) -> Barge:
        """Spend a turn, once a game, to learn one rival barge's cargo."""
        barge = self._find(side, barge_id, owner=RIVAL[side])
        if not self.spyglasses[side]:
            raise IllegalMove("no_spyglass", "You have no spyglass to use.")
        self.spyglasses[side], barge.spied = False, True
        self._end_turn()
        return barge

    def _find(self, side: Side, barge_id: str, owner: Side) -> Barge:
        if side != self.turn:
            raise IllegalMove("not_your_turn", "It is your rival's turn.")
        for barge in self.barges:
            if barge.id == barge_id and barge.side == owner:
                return barge
        raise IllegalMove("wrong_barge", f"{owner.title()} has no such barge.")

    def _end_turn(self) -> None:
        mover, rival = self.turn, RIVAL[self.turn]
        self.turn, self.turns = rival, self.turns + 1
        taken = [barge.cargo for barge in self.boarded if barge.side == rival]
        gates = (0, HOME_ROW[mover]), (SIZE - 1, HOME_ROW[mover])
        if taken.count("silk") == self._hold:
            self.result = mover, "all silk seized"
        elif taken.count("powder") == self._hold:
            self.result = rival, "blown up by powder"
        elif any(b.side == rival and b.cargo == "silk" and b.square in gates for b in self.barges):
            self.result = rival, "silk smuggled out"
        elif self.turns >= MOST_TURNS:
            self.result = None, "the tide went out"
