"""What each viewer may know of a cup.

A secret result is taken out of the record, and the cup is worked out again without it. Nothing
that depends on the result can show, because nothing in the view is computed from it. Only the
matches that a secret can touch are worked out again, so that a large cup's views stay cheap.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from cups.matches import Match, resolve, with_following
from cups.record import Cup, Game, MatchRecord
from cups.view import View

_BLANK = MatchRecord()


def seen_by(cup: Cup, viewer: str | None, now: float) -> View:
    """The cup as `viewer` may know it. None is the public."""
    return CupViews(cup, now).of(viewer)


def in_truth(cup: Cup, now: float) -> View:
    """The cup with all its secrets, for its clocks and for counting results. Never to be shown."""
    return CupViews(cup, now).truth


class _Secret(NamedTuple):
    ended_at: float
    match: str


class CupViews:
    """Every view of a cup at one moment. The cup must not change while this is in use."""

    def __init__(self, cup: Cup, now: float) -> None:
        self.cup = cup
        self.now = now
        self._entrants_views: dict[str, View] = {}

    @cached_property
    def truth(self) -> View:
        return View.of(self.cup, resolve(self.cup), None, self.now)

    @cached_property
    def public(self) -> View:
        matches = self.truth.matches.values()
        unsettled = [m.id for m in matches if m.state == "ready" or m.play.under_way]
        private = [*self._secret_matches, *(id_ for id_ in unsettled if id_ in self.cup.plays)]
        if not private:
            return self.truth
        return self._work_out(None, self.truth, private, self._secret_matches.values())

    def of(self, viewer: str | None) -> View:
        """Players know their own matches in full, even one that a secret result has led to."""
        if viewer is None:
            return self.public
        if viewer not in self.cup.entries:
            return replace(self.public, viewer=viewer, same_results_as=self.public)
        if viewer not in self._entrants_views:
            self._entrants_views[viewer] = self._of_entrant(viewer)
        return self._entrants_views[viewer]

    def public_copy(self) -> Cup:
        """A draft that holds only what the public knows, so that actions can be tried on it."""
        cup, matches = self.cup.draft(), self.public.matches
        cup.plays = {id_: match.play for id_, match in matches.items() if match.play != _BLANK}
        held = _first_secrets(list(self._secret_matches.values()), self.now)
        cup.withdrawals = _known_withdrawals(cup, held)
        return cup

    @property
    def has_secrets(self) -> bool:
        return bool(self._secret_matches)

    def _of_entrant(self, viewer: str) -> View:
        public, own = self.public, self.matches_of(viewer)
        secret = [match for match in own if match.id in self._secret_matches]
        if secret or any(_outcome(m) != _outcome(public.matches.get(m.id)) for m in own):
            return self._work_out(viewer, public, [match.id for match in own], secret)
        matches = public.matches | {match.id: match for match in own}
        return replace(public, viewer=viewer, matches=matches, same_results_as=public)

    def for_organising(self, actor: str | None) -> View:
        """The view on which an organiser's action is judged.

        Where actions are logged for all to read, one must not rest on what only its actor knows.
        """
        if not self.cup.terms.rules.managed:
            return self.of(actor)
        return replace(self.public, viewer=actor, same_results_as=self.public)

    def matches_of(self, player: str) -> list[Match]:
        """A player's own matches, all of which that player may know."""
        return self.truth.matches_of(player)

    @cached_property
    def _secret_matches(self) -> dict[str, Match]:
        return {
            match.id: match
            for match in self.truth.matches.values()
            for game in match.play.games
            if not game.is_public(self.now)
        }

    def _work_out(
        self, viewer: str | None, base: View, changed: Collection[str], secret: Iterable[Match]
    ) -> View:
        """The viewer's view. It differs from `base` in the `changed` matches, in the other matches
        of those who played the `secret` ones, and in what follows from either."""
        cup, now = self.cup, self.now
        own = {match.id: match for match in self.matches_of(viewer)} if viewer else {}
        # Whatever a player does after a game that seems to go on would tell that it has ended.
        held = _first_secrets([m for m in self._secret_matches.values() if m.id not in own], now)
        players = {player for match in secret for player in match.people}
        if cup.terms.format != "league":  # Elsewhere a player has one match at a time.
            players &= cup.withdrawals.keys()
        theirs = [match.id for player in players for match in self.matches_of(player)]
        stale = with_following(base.matches, [*changed, *theirs])
        kept = {id_: match for id_, match in base.matches.items() if id_ not in stale}

        plays = {}
        for id_ in cup.plays.keys() - kept.keys():
            play, match = cup.plays[id_], self.truth.matches.get(id_)
            for player in match.people if match and match.section == "league" else ():
                if player in held and held[player].match != id_:
                    play = _without(play, player, held[player].ended_at)
            plays[id_] = _public_play(play, now)
        known = replace(cup, plays=plays, withdrawals=_known_withdrawals(cup, held))
        return View.of(known, resolve(known, kept | own), viewer, now)


def _outcome(match: Match | None) -> object:
    return match and (match.slots, match.state, match.winner, match.decided_by, match.score)


def _first_secrets(matches: list[Match], now: float) -> dict[str, _Secret]:
    """By player, the game that they seem to be playing still."""
    first: dict[str, _Secret] = {}
    for match in matches:
        for game in match.play.games:
            for player in () if game.is_public(now) else match.people:
                secret = _Secret(game.ended_at, match.id)
                first[player] = min(first.get(player, secret), secret)
    return first


def _known_withdrawals(cup: Cup, held: dict[str, _Secret]) -> dict[str, float]:
    return {p: at for p, at in cup.withdrawals.items() if p not in held or at < held[p].ended_at}


def _without(play: MatchRecord, player: str, since: float) -> MatchRecord:
    """A match as it would stand had the player stayed away from it since then."""

    def before(moments: dict[str, float]) -> dict[str, float]:
        return {who: at for who, at in moments.items() if who != player or at < since}

    games = [game for game in play.games if game.ended_at < since]
    return replace(
        play,
        came=before(play.came),
        waited=before(play.waited),
        games=games,
        in_room=False,
        battle=None,
    )


def _public_play(play: MatchRecord, now: float) -> MatchRecord:
    """A match as outsiders know it: a secret game goes on, and nothing has happened since."""
    shown: list[Game] = []
    going_on = MatchRecord(in_room=True, games=shown, opened_at=play.opened_at)
    for game in play.games:
        if not game.is_public(now):
            return replace(going_on, battle=game.battle)
        shown.append(game)
    if play.under_way:  # Exactly as above, so that the moment of the real end does not show.
        return replace(going_on, battle=play.battle)
    return replace(play, present=[], proposal=None, live=None, games=shown)
