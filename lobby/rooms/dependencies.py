"""What every running room works with."""

from dataclasses import dataclass

from lobby.battles.service import Battles
from lobby.identity.names import Names
from lobby.match_types import Cups
from lobby.rooms.results import Results
from lobby.rooms.room_clock import RoomClock
from lobby.rooms.settings import PlaySettings
from lobby.rooms.storage import RoomStorage
from relay.player_limits import PlayerLimits


@dataclass(frozen=True)
class RoomDependencies:
    settings: PlaySettings
    battles: Battles
    storage: RoomStorage
    results: Results
    cups: Cups
    clock: RoomClock
    limits: PlayerLimits
    names: Names
