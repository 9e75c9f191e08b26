"""Turns the matches of a `View` into the API's models."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from cups import agreed_times, calls
from cups.corrections import AwardOptions
from cups.deadlines import at_deadline
from cups.matches import Match, Slot
from cups.record import Game
from cups.stages import map_round
from cups.view import View
from lobby.cups import schemas
from lobby.cups.settings import CupSettings
from lobby.cups.timestamps import utc, utc_or_none


class MatchContext(NamedTuple):
    """All that a match's model depends on beside the match, so that an equal one can be reused."""

    is_on: bool
    is_late: bool
    seeds: tuple[int | None, int | None]
    withdrawn: tuple[bool, bool]
    stage_rounds: int
    watching: int | None
    """None unless the viewer can watch it now."""
    award: AwardOptions | None
    own: tuple[str, float] | None
    """For one of its players: who, and the moment of the view."""


@dataclass(eq=False, repr=False)
class MatchPresenter:
    """Makes the matches of one view."""

    _settings: CupSettings
    _watching: Mapping[str, int]
    _awards: Mapping[str, AwardOptions]
    _view: View

    def __post_init__(self) -> None:
        self._seeds = [self._view.seeds(plan.number) for plan in self._view.stages]

    def context(self, match: Match) -> MatchContext:
        view, seeds = self._view, self._seeds[match.stage - 1]
        blue, red = match.players
        is_on = match.state == "ready" and view.state == "running"
        own = (view.viewer, view.now) if view.viewer and view.viewer in match.players else None
        return MatchContext(
            is_on,
            is_on and view.is_late(match),
            (seeds.get(blue or ""), seeds.get(red or "")),
            (blue in view.withdrawn, red in view.withdrawn),
            view.stages[match.stage - 1].rounds,
            self._watching.get(match.play.battle or "") if is_on and not own else None,
            self._awards.get(match.id),
            own,
        )

    def model(self, match: Match) -> schemas.CupMatch:
        view, play, context = self._view, match.play, self.context(match)
        is_on, award = context.is_on, context.award or AwardOptions()
        to_play = is_on and context.own is not None
        proposal = stream = None
        if (
            to_play
            and play.proposal
            and (ahead := [t for t in play.proposal.times if t > view.now])
        ):
            proposal = schemas.ProposedTimes(by=play.proposal.by, times=list(map(utc, ahead)))
        if play.battle and context.watching is not None:
            url = self._watch_url(play.battle)
            stream = schemas.MatchStream(battle=play.battle, url=url, watching=context.watching)
        blue, red = (self._slot(match, slot) for slot in match.slots)
        has_time = view.now < agreed_times.last_chance(match, self._settings.cup_notice_s)
        return schemas.CupMatch(
            id=match.id,
            section=match.section,
            round=match.round,
            round_name=view.round_name(match),
            stage=match.stage,
            group=match.group,
            map_round=map_round(
                view.terms, view.stages[match.stage - 1], match.section, match.round
            ),
            best_of=match.series.best_of,
            players=match.players,
            slots=(blue, red),
            state=match.state,
            winner=match.winner,
            score=match.score,
            has_score=match.has_score,
            decided_by=match.decided_by,
            both_lose=match.both_lose,
            draw=match.is_draw,
            drawn_games=match.drawn_games,
            stuck=is_on and match.is_stuck,
            deadline=utc_or_none(match.deadline),
            at_deadline=at_deadline(view, match) if is_on else None,
            late=context.is_late,
            playing=is_on and play.under_way,
            games=[self._game(g, context) for g in play.games if g.battle or not g.taken_back_at],
            stream=stream,
            agreed_at=utc_or_none(play.agreed_at) if is_on else None,
            proposal=proposal,
            rival_waiting=to_play and any(player != view.viewer for player in play.present),
            can_propose=to_play and len(match.people) == 2 and has_time,
            can_call=calls.can_call(view, match),
            awardable=context.award is not None,
            award_to=list(award.winners),
            award_draw=award.draw,
            award_both_lose=award.both_lose,
            award_score=award.score,
            needs_reset=award.needs_reset,
        )

    def _slot(self, match: Match, slot: Slot) -> schemas.MatchSlot:
        entrant, source = slot.entrant or "", slot.source
        return schemas.MatchSlot(
            kind=slot.kind,
            id=slot.entrant,
            name=self._view.name_of(entrant) if entrant else None,
            seed=self._seeds[match.stage - 1].get(entrant),
            withdrawn=entrant in self._view.withdrawn,
            match=source.match if source else None,
            takes=source.takes if source else None,
            came=entrant in match.play.came,
            waited_at=utc_or_none(match.play.waited.get(entrant)),
        )

    def _game(self, game: Game, context: MatchContext) -> schemas.MatchGame:
        is_open = context.own is not None or not game.stopped
        url = self._watch_url(game.battle) if game.battle and is_open else None
        return schemas.MatchGame(**game.verdict.as_fields(), replay_url=url)

    def _watch_url(self, battle: str) -> str:
        return f"{self._settings.base_path}/watch/{battle}"
