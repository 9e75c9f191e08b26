"""Who may watch what: the origin's answer to every spectator, and to every edge."""

import time
from typing import Any

from aiohttp import web

from relay.battle.airing import Airing
from relay.battle.battles import Battles
from relay.battle.broadcast import Broadcast
from relay.battle.refusals import stopped, unknown_battle
from relay.battle.renderers import Renderers
from relay.battle.seats import HERE
from relay.callers import is_allowed_origin
from relay.refusal import Refusal


class Programme:
    def __init__(self, battles: Battles, renderers: Renderers) -> None:
        self._battles = battles
        self.renderer_url = renderers.url
        self.renderer_file = renderers.serve

    async def airing_for(self, battle_id: str, player_id: str | None) -> Airing:
        battle = await self._battles.find(battle_id)
        if battle and battle.info.has_player(player_id):
            if battle.result is None:
                raise Refusal("own_match", "You cannot watch your own match.", 403)
            if not (battle.revealed.is_set() and battle.airing.live):
                await battle.log.stored(5, durably=False)
                return battle.players_replay(battle.result)
        if battle is None or battle.behind:
            raise unknown_battle()
        if battle.info.delay_s is None:
            raise Refusal("not_live", "This battle is not shown live.", 403)
        if not battle.airing.live:
            raise stopped()
        return battle.airing

    async def identify(self, request: web.Request) -> str | None:
        """Any site may watch, but only as a stranger."""
        if not is_allowed_origin(request):
            return None
        return await self._battles.grounds.listener.identify(request)

    async def find(self, battle: str, request: web.Request) -> Broadcast:
        return (await self.airing_for(battle, await self.identify(request))).broadcast

    async def seat(self, broadcast: Broadcast, viewer: str, address: str | None) -> None:
        airing = self._airing_of(broadcast)
        if airing is None:
            raise Refusal("try_again", "This replay was just closed: try again.", 503)
        airing.seats.take(viewer, HERE, address, time.monotonic())
        airing.count()

    def unseat(self, broadcast: Broadcast, viewer: str, *, keep: bool) -> None:
        if airing := self._airing_of(broadcast):
            airing.seats.leave(viewer, HERE, time.monotonic(), keep=keep)
            airing.count()

    async def on_air(self, request: web.Request) -> list[dict[str, Any]]:
        player_id, battles = await self.identify(request), self._battles
        infos = [battle.info for battle in battles.active.values() if battle.on_air]
        listed = await battles.grounds.listener.listed(infos, player_id)
        still_on = (battles.active.get(info.id) for info in listed)
        return [
            self._card(battle.airing.broadcast) for battle in still_on if battle and battle.on_air
        ]

    def _card(self, broadcast: Broadcast) -> dict[str, Any]:
        info = broadcast.info
        return {
            "battle": info.id,
            **info.model_dump(include={"game", "players", "map"}, exclude_none=True),
            "watching": broadcast.status.watching,
            "delay_s": broadcast.status.delay_s,
            "caption": info.caption,
            "title": info.manifest.title,
            "renderer": self.renderer_url(info.game),
        }

    def _airing_of(self, broadcast: Broadcast) -> Airing | None:
        battle = self._battles.held(broadcast.info.id)
        airings = battle.airings if battle else ()
        return next((airing for airing in airings if airing.broadcast is broadcast), None)
