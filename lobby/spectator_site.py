"""What spectators' routes need from the lobby: who is asking, what LIVE lists, and where it is."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from aiohttp import web

from lobby.battles import secrecy
from lobby.battles.replays import Replays
from lobby.battles.service import Battles
from lobby.cups.match_runner import MatchRunner
from lobby.identity.credentials import Identity
from lobby.maps.games import Games
from lobby.store import Row, Store
from relay.battle.refusals import stopped
from relay.battle.watch_access import LiveMatch, Site
from tiltyard_web.clock import Clock
from tiltyard_web.scheduler import gather_with_pauses

_RECENT_REPLAYS = 12
_CACHED_S = 1


@dataclass(eq=False, repr=False)
class SpectatorSite(Site):
    _clock: Clock
    _store: Store
    _identity: Identity
    _games: Games
    _cups: MatchRunner
    _battles: Battles
    _logs: Replays

    def __post_init__(self) -> None:
        self._replays: list[dict[str, Any]] = []
        self._replays_expire_at = 0.0

    async def identify(self, request: web.Request) -> str | None:
        viewer = await self._identity.viewer(request)
        return viewer.id if viewer else None

    async def locate(self, battle: str) -> str | None:
        return await self._logs.locate(battle)

    def require_not_stopped(self, battle: str, player_id: str | None) -> None:
        held = self._battles.held.get(battle)
        if (
            held
            and held.orders.stopped
            and not (held.orders.hidden or held.info.has_player(player_id))
        ):
            raise stopped()

    async def on_air(self, player_id: str | None) -> list[LiveMatch]:
        tracked = self._battles.tracked
        infos = [each.info for each in tracked.values() if each.on_air]
        listed = (tracked.get(info.id) for info in await self._cups.listed(infos, player_id))
        names = self._battles.names
        return await gather_with_pauses(
            LiveMatch(
                each.info.renamed(names(each.info)),
                each.state.watching,
                each.delay_s,
                each.state.host_away,
            )
            for each in listed
            if each and each.on_air
        )

    async def recent_replays(self) -> list[dict[str, Any]]:
        """A cup that is not listed is found only by its link, and so are its replays."""
        if self._clock.monotonic() >= self._replays_expire_at:
            self._replays_expire_at = self._clock.monotonic() + _CACHED_S
            rows = await self._store.all(
                f"""SELECT results.* FROM ({secrecy.LATEST_OPEN_REPLAYS})
                    JOIN results ON battle = id ORDER BY public_at DESC""",
                8 * _RECENT_REPLAYS,
            )
            listed = await self._cups.listed_cups({row["cup"] for row in rows if row["cup"]})
            shown = [row for row in rows if row["cup"] is None or row["cup"] in listed]
            self._replays = [self._card(row) for row in shown[:_RECENT_REPLAYS]]
        return self._replays

    def _player(self, player_id: str, given: str) -> dict[str, str]:
        name, tag = self._battles.name_of(player_id, given)
        return {"id": player_id, "name": name} | ({"name_tag": tag} if tag else {})

    def _card(self, row: Row) -> dict[str, Any]:
        manifest = self._games.manifest(row["game"])
        return {
            "battle": row["battle"],
            "game": row["game"],
            "players": {
                side: self._player(row[side], row[f"{side}_name"]) for side in ("blue", "red")
            },
            "map": json.loads(row["map"]),
            "caption": row["cup"] and f"{row['cup_name']} · {row['round_name']}",
            "title": manifest.title,
            "manifest": manifest.model_dump(include={"sides", "maps", "words"}),
            "ended_at": datetime.fromtimestamp(row["ended_at"], UTC).isoformat(),
        }
