"""Running rooms, and the results, ratings and histories of all battles."""

from lobby.play.history import History, HistoryPage
from lobby.play.offer import NewRoom, terms_of
from lobby.play.service import Play
from lobby.play.settings import PlaySettings

__all__ = ["History", "HistoryPage", "NewRoom", "Play", "PlaySettings", "terms_of"]
