"""Stores each battle's result once, with its ratings, its move in a bracket and its webhook."""

from dataclasses import dataclass, replace

from lobby.match_types import Cups, MatchTerms
from lobby.rooms import result_rows, token_ratings
from lobby.rooms.battle_tag import BattleTag
from lobby.rooms.leaderboard import Leaderboards
from lobby.rooms.ratings import count_published, points_gained, rated_today, rating
from lobby.rooms.settings import PlaySettings
from lobby.rooms.webhook_events import BattleWebhooks
from lobby.store import Reader, Store, Transaction
from relay.battle.terms import BattleInfo, Result
from rooms.progress import Outcome
from rooms.terms import SIDES, rival
from tiltyard.messages import PlayerInfo, Side
from tiltyard_web.clock import Clock
from verdicts import Verdict


@dataclass(eq=False, repr=False)
class Results:
    """`lobby.battles.secrecy` says when a stored result may be known."""

    _store: Store
    _webhooks: BattleWebhooks
    _cups: Cups
    _leaderboards: Leaderboards
    _settings: PlaySettings
    _clock: Clock

    async def is_next_rated(self, terms: MatchTerms) -> bool:
        if terms.kind != "quick" or terms.red is None:
            return False
        return await self._is_under_cap(self._store, terms.game, terms.blue.id, terms.red.id)

    async def _is_under_cap(self, db: Reader, game: str, player: str, rival: str) -> bool:
        played = await rated_today(db, game, player, rival, self._clock.now())
        return played < self._settings.rated_games_per_day

    async def record(self, tx: Transaction, battle: BattleInfo, result: Result) -> Outcome:
        """Store a result, or return the one that this battle already has."""
        if known := await outcome_of(tx, battle.id):
            return known
        tag = BattleTag.of(battle)
        verdict = replace(result.verdict, reason=result.verdict.reason or "")
        blue, red = battle.players.blue.id, battle.players.red.id
        is_rated = tag.kind == "quick" and tag.rated and verdict.counts
        is_rated = is_rated and await self._is_under_cap(tx, battle.game, blue, red)
        outcome = Outcome(
            battle.id,
            verdict,
            None if battle.delay_s is None else result.watched,
            await _points(tx, battle, tag.queue, verdict) if is_rated else None,
        )
        await _insert(tx, battle, result, outcome)
        by_id = verdict.map_winner(lambda side: _player(battle, side).id)
        await self._cups.record(tx, battle, by_id)
        if tag.cup is None:
            await self._webhooks.result(tx, battle, by_id)
        return outcome

    async def publish(self, tx: Transaction, battle: str, now: float) -> None:
        """Let ratings and webhooks follow a result that has just become public."""
        await self._webhooks.published(tx, battle, now)
        await token_ratings.release(tx, battle)
        if await count_published(tx, battle):
            tx.after_commit(self._leaderboards.invalidate)


def _player(battle: BattleInfo, side: Side) -> PlayerInfo:
    return battle.players.blue if side == "blue" else battle.players.red


async def outcome_of(db: Reader, battle: str) -> Outcome | None:
    row = await db.one("SELECT * FROM results WHERE battle = ?", battle)
    if row is None:
        return None
    return Outcome(battle, result_rows.verdict_of(row), row["watched"], row["points"])


async def _points(db: Reader, battle: BattleInfo, queue: str, verdict: Verdict[Side]) -> int:
    """The winner's gain, or in a draw Blue's."""
    side = verdict.winner or "blue"
    # From public ratings only, or the points of this game would betray a hidden one.
    return points_gained(
        await rating(db, battle.game, _player(battle, side).id, queue=queue),
        await rating(db, battle.game, _player(battle, rival(side)).id, queue=queue),
        0.5 if verdict.draw else 1,
    )


async def _insert(tx: Transaction, battle: BattleInfo, result: Result, outcome: Outcome) -> None:
    tag, (blue, red) = BattleTag.of(battle), (battle.players.blue, battle.players.red)
    await result_rows.insert(
        tx,
        outcome.verdict,
        battle=battle.id,
        game=battle.game,
        kind=tag.kind or "host",
        blue=blue.id,
        blue_name=blue.name,
        red=red.id,
        red_name=red.name,
        map=battle.map.model_dump_json(exclude_none=True),
        watched=outcome.watched,
        points=outcome.points,
        queue=tag.queue,
        began_at=battle.began_at,
        ended_at=result.ended_at,
        **result_rows.cup_columns(tag.cup),
    )
    await tx.execute_many(
        "INSERT OR IGNORE INTO appearances VALUES (?, ?, ?, ?)",
        [
            (player.id, result.ended_at, battle.id, outcome.points_of(side))
            for side, player in zip(SIDES, (blue, red), strict=True)
            if player.bot is None
        ],
    )
