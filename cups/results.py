"""How a match gets played: coming to it, its games, and which games count for it."""

import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cups.errors import RuleError
from cups.matches import Match, resolve_one
from cups.record import Cup, Game
from cups.secrecy import seen_by
from cups.terms import Map
from cups.view import View


@dataclass(frozen=True)
class OutsideGame:
    """A game between two players outside the cup's rooms."""

    players: tuple[str, str]
    began_at: float
    map_name: str | None = None
    map_seed: int | None = None
    options: Mapping[str, Any] | None = None
    """Its rule options, as far as they are known."""
    cup: str | None = None
    """The cup that its report names."""

    def is_on(self, cups_map: Map) -> bool:
        same_seed = self.map_seed is not None and self.map_seed == cups_map.seed
        return same_seed or _plain(self.map_name or "") == _plain(cups_map.name)

    def contradicts(self, options: Mapping[str, Any]) -> bool:
        """Whether it is known to have been played under other options than these."""
        return any(
            options.get(name, value) != value for name, value in (self.options or {}).items()
        )


def _plain(name: str) -> list[str]:
    return unicodedata.normalize("NFKC", name).casefold().split()


def come(cup: Cup, match_id: str, player: str, now: float) -> None:
    """The player pressed PLAY."""
    seen_by(cup, player, now).own_match(match_id)
    cup.play(match_id).came.setdefault(player, now)


def say_here(cup: Cup, match_id: str, player: str, now: float) -> None:
    """The player pressed "I am here", for a match that may be played outside its room."""
    if cup.terms.rules.games_counted == "room":
        raise RuleError("open_only", "Among friends, you come to a match by pressing PLAY.")
    come(cup, match_id, player, now)


def attend(cup: Cup, match_id: str, players: Collection[str], playing: bool, now: float) -> None:
    """These players are now in the match's room, and it is `playing` or not."""
    if (match := _playable(cup, match_id)) is None:
        return
    play = cup.play(match_id)
    present = [player for player in match.people if player in players]
    play.waited |= dict.fromkeys([*play.present, *present], now)
    play.came = dict.fromkeys(present, now) | play.came
    play.present = present
    play.in_room = playing
    if playing:
        play.live = play.live or replace(cup.live)
    elif not any(match.score) and not match.drawn_games:
        play.live = None


def match_for(truth: View, game: OutsideGame) -> str | None:
    """The match that a game outside the cup's rooms counts for, if any."""
    terms = truth.terms
    counts = {"room": False, "named": game.cup == truth.id, "any": True}
    if not counts[terms.rules.games_counted] or game.contradicts(terms.options):
        return None
    if terms.only_map and not game.is_on(terms.only_map):
        return None
    for match in truth.ready:
        if set(match.players) == set(game.players) and match.ready_at <= game.began_at:
            return match.id
    return None


def is_from_current_room(truth: View, match_id: str, game: OutsideGame, battle: str) -> bool:
    """False for a game in a room of the match that a correction has since voided."""
    match = truth.matches.get(match_id)
    if match is None or set(match.players) != set(game.players):
        return False
    return battle in match.play.battles or match.ready_at <= game.began_at


def begin(cup: Cup, match_id: str, battle: str, now: float) -> None:
    """A game of the match has begun. Until it ends, the deadline waits."""
    match = _playable(cup, match_id)
    if match is None or battle in match.play.battles:
        return
    play = cup.play(match_id)
    play.battle = battle
    for player in match.people:
        play.came.setdefault(player, now)


def record(cup: Cup, match_id: str, game: Game) -> bool:
    """Count a finished game, unless it was counted before or its match is over."""
    match = _playable(cup, match_id)
    if match is None or (game.verdict.winner and game.verdict.winner not in match.players):
        return False
    play = cup.play(match_id)
    if same := next((earlier for earlier in play.games if _is_same(earlier, game)), None):
        if same.taken_back_at is None:
            return False
        play.games.remove(same)
    play.games.append(game)
    if same:  # The clocks still run from its take-back. Last, so it is as secret as the new game.
        play.games.append(replace(same, battle=None, public_at=same.ended_at))
    if play.battle == game.battle and not game.guessed:
        play.battle = None
    (blue, red), (blue_wins, red_wins) = match.players, match.score
    score = blue_wins + (game.verdict.winner == blue), red_wins + (game.verdict.winner == red)
    if match.series.is_over(score, match.drawn_games + game.verdict.draw):
        play.in_room, play.battle = False, None
    elif game.verdict.counts:  # Whoever has played a game of it has come to the match.
        play.came = dict.fromkeys(match.people, game.ended_at) | play.came
    return True


def _is_same(earlier: Game, game: Game) -> bool:
    """Two results are one game only if both name its battle: a guess never drops one."""
    if game.battle is None or earlier.battle != game.battle:
        return False
    return earlier.taken_back_at is not None or not (earlier.guessed or game.guessed)


def _playable(cup: Cup, match_id: str) -> Match | None:
    match = resolve_one(cup, match_id) if cup.draw and not cup.closure else None
    return match if match and match.state == "ready" else None
