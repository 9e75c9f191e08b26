"""Running cups: their storage, clocks, rooms, reports and webhooks. The rules are in `cups`."""

from lobby.tournaments.clerk import Clerk
from lobby.tournaments.desk import Desk
from lobby.tournaments.keeper import Keeper
from lobby.tournaments.making import NewCup
from lobby.tournaments.marshal import Marshal
from lobby.tournaments.reports import Receipt, Report
from lobby.tournaments.settings import CupSettings
from lobby.tournaments.shelf import delete_cup
from lobby.tournaments.showcase import Showcase

__all__ = [
    "Clerk",
    "CupSettings",
    "Desk",
    "Keeper",
    "Marshal",
    "NewCup",
    "Receipt",
    "Report",
    "Showcase",
    "delete_cup",
]
