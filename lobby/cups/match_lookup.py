"""Which matches a game is played for, and so who may know that it is being played."""

from cups.results import OutsideGame, is_from_current_room, match_for
from cups.secrecy import CupViews
from lobby.cups import storage
from lobby.cups.battle_facts import BattleFacts
from lobby.cups.cache import CupCache
from lobby.cups.reports import outside_game_of
from lobby.cups.storage import MatchKey
from lobby.store import Reader
from relay.battle.terms import BattleInfo


def room_of(battle: BattleInfo) -> MatchKey | None:
    """The match in whose room a battle is played."""
    cup = battle.tag.get("cup")
    return (cup["cup"], cup["match"]) if cup else None


def game_of(battle: BattleInfo) -> OutsideGame:
    players = battle.players.blue.id, battle.players.red.id
    return outside_game_of(players, battle.began_at, battle.map, battle.tag.get("options"))


class MatchLookup:
    def __init__(self, cache: CupCache) -> None:
        self._cache = cache

    async def of_room(
        self, db: Reader, room: MatchKey | None, game: OutsideGame, battle: str
    ) -> list[MatchKey]:
        """A room's own match, unless its cup has been deleted or a correction has voided it."""
        views = await self._cache.find(db, room[0]) if room else None
        is_current = room and views and is_from_current_room(views.truth, room[1], game, battle)
        return [room] if room and is_current else []

    async def outside_rooms(
        self, db: Reader, game_name: str, game: OutsideGame, room: MatchKey | None
    ) -> list[MatchKey]:
        """The matches that a game counts for in other cups than that of its `room`."""
        cup_ids = await storage.running_with(db, game_name, game.players, "any")
        found = []
        for cup_id in dict.fromkeys(filter(None, [game.cup, *cup_ids])):
            views = None if room and room[0] == cup_id else await self._cache.find(db, cup_id)
            if views and (match := match_for(views.truth, game)):
                found.append((cup_id, match))
        return found

    async def of_battle(self, db: Reader, battle: BattleInfo) -> list[MatchKey]:
        """The matches that a battle would count for if it ended now."""
        room, game = room_of(battle), game_of(battle)
        own = await self.of_room(db, room, game, battle.id)
        return own + await self.outside_rooms(db, battle.game, game, room)

    async def in_events(self, db: Reader, battle: BattleFacts) -> list[MatchKey]:
        """The matches that a host may report a battle for, in events that have a secret result.

        They may be over by now. One that became ready after the battle began is left out: to hide
        the battle from then on would give away the result that made it ready.
        """
        found = []
        for cup_id in await storage.running_with(db, battle.game, battle.players, "named"):
            views = await self._cache.find(db, cup_id)
            if views and views.has_secrets:
                found += [
                    (cup_id, match.id)
                    for match in views.matches_of(battle.players[0])
                    if battle.players[1] in match.players and match.ready_at <= battle.began_at
                ]
        return found


def knows_pairing(views: CupViews, viewer: str | None, match_id: str) -> bool:
    """If not, to learn that its two are playing would tell the viewer who won before."""
    if not views.has_secrets:  # Even of a match that a correction has voided.
        return True
    match = views.of(viewer).matches.get(match_id)
    return match is not None and match.state != "waiting"
