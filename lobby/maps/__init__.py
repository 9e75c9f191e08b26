"""The games that this server knows, and their maps: random, by seed, or published."""

from lobby.maps.catalogue import MapChoice, Maps, PublishedMap, Seed, parse_choice
from lobby.maps.games import Games
from lobby.maps.settings import MapSettings
from tiltyard.messages import Map

__all__ = [
    "Games",
    "Map",
    "MapChoice",
    "MapSettings",
    "Maps",
    "PublishedMap",
    "Seed",
    "parse_choice",
]
