"""Who may watch what: the origin's answer to every spectator, and to every edge."""

from typing import Any, NamedTuple

from aiohttp import web

from delay_buffer.steps import Steps
from relay.battle.broadcast import Broadcast
from relay.battle.public_side import PublicSide
from relay.battle.refusals import stopped, unknown_battle
from relay.battle.registry import BattleRegistry
from relay.battle.renderers import Renderers
from relay.battle.spectator_seats import HERE
from relay.battle.terms import BattleInfo
from tiltyard_web.callers import is_allowed_origin
from tiltyard_web.refusal import Refusal


class LiveMatch(NamedTuple):
    info: BattleInfo
    watching: int
    delay_s: float | None
    host_away: bool

    def card(self) -> dict[str, Any]:
        """As `/api/live` lists it, but for its renderer."""
        info = self.info
        return {
            "battle": info.id,
            **info.model_dump(include={"game", "players", "map"}, exclude_none=True),
            "watching": self.watching,
            "delay_s": self.delay_s,
            "host_away": self.host_away,
            "caption": info.caption,
            "title": info.manifest.title,
            "manifest": info.manifest.model_dump(include={"sides", "maps", "words"}),
        }


class Site:
    """What only the lobby knows. A worker asks it only who a viewer is."""

    async def identify(self, request: web.Request) -> str | None:
        """The id of the player whose cookie or bearer token this request carries, if any."""
        return None

    async def on_air(self, player_id: str | None) -> list[LiveMatch]:
        """What LIVE shows this viewer."""
        return []

    async def recent_replays(self) -> list[dict[str, Any]]:
        """The cards of the latest replays that anyone may watch."""
        return []

    async def locate(self, battle: str) -> str | None:
        """The URL of the worker that serves a battle. None if the lobby does, or nobody."""
        return None

    def require_not_stopped(self, battle: str, player_id: str | None) -> None:
        """Refuse a spectator of a stream whose worker may not have heard of its stop."""


class WatchAccess:
    def __init__(self, battles: BattleRegistry, renderers: Renderers) -> None:
        self.site = Site()
        self._battles = battles
        self._clock = battles.context.clock
        self.renderer_url = renderers.url
        self.renderer_file = renderers.serve

    async def public_side_for(self, battle_id: str, player_id: str | None) -> PublicSide:
        battle = await self._battles.find(battle_id)
        if battle and battle.info.has_player(player_id):
            if battle.result is None:
                raise Refusal("own_match", "You cannot watch your own match.")
            if not (battle.revealed.is_set() and battle.public.live):
                await battle.log.stored(5, durably=False)
                return battle.players_replay(battle.result)
        if battle and battle.stream_is_held():
            raise Refusal("try_again", "This battle's server is waiting for the lobby: try again.")
        if battle is None or battle.hidden:
            raise unknown_battle()
        if battle.info.delay_s is None:
            raise Refusal("not_live", "This battle is not shown live.")
        if not battle.public.live:
            raise stopped()
        return battle.public

    async def identify(self, request: web.Request) -> str | None:
        """Another site's page may watch, but never as a signed-in player."""
        if not is_allowed_origin(request):
            return None
        return await self.site.identify(request)

    async def find(self, battle: str, request: web.Request) -> Broadcast:
        player_id = await self.identify(request)
        broadcast = (await self.public_side_for(battle, player_id)).broadcast
        return broadcast.widest if player_id in broadcast.info.casters else broadcast

    async def seat(self, broadcast: Broadcast, viewer: str, address: str | None) -> None:
        if broadcast.for_casters:  # a full match must not lock its caster out
            return
        public = self._public_side_of(broadcast)
        if public is None:
            raise Refusal("try_again", "This replay was just closed: try again.")
        public.seats.take(viewer, HERE, address, self._clock.monotonic())
        public.count()

    def unseat(self, broadcast: Broadcast, viewer: str, *, keep: bool) -> None:
        if public := self._public_side_of(broadcast):
            public.seats.leave(viewer, HERE, self._clock.monotonic(), keep=keep)
            public.count()

    async def on_air(self, request: web.Request) -> list[dict[str, Any]]:
        matches = await self.site.on_air(await self.identify(request))
        cards: list[dict[str, Any]] = []
        await self._battles.context.scheduler.run(self._add_cards(matches, cards))
        return cards

    async def recent_replays(self) -> list[dict[str, Any]]:
        cards = await self.site.recent_replays()
        return [card | {"renderer": self.renderer_url(card["game"])} for card in cards]

    def _add_cards(self, matches: list[LiveMatch], cards: list[dict[str, Any]]) -> Steps[None]:
        renderers = {game: self.renderer_url(game) for game in {its.info.game for its in matches}}
        for match in matches:
            cards.append(match.card() | {"renderer": renderers[match.info.game]})
            yield

    def _public_side_of(self, broadcast: Broadcast) -> PublicSide | None:
        battle = self._battles.held(broadcast.info.id)
        public_sides = battle.public_sides if battle else ()
        return next((public for public in public_sides if public.broadcast is broadcast), None)
