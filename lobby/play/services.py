"""What every running room works with."""

from dataclasses import dataclass, field

from lobby.matches import Cups
from lobby.play.ledger import Ledger
from lobby.play.settings import PlaySettings
from lobby.play.shelf import Shelf
from relay import Origin


@dataclass
class Services:
    settings: PlaySettings
    origin: Origin
    shelf: Shelf
    ledger: Ledger
    cups: Cups = field(init=False)
    """Set last, since cups and rooms each need the other."""
