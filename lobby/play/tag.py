"""What a room writes on its battles. The relay keeps it, so a result needs no room to be stored."""

from pydantic import BaseModel

from lobby.matches import CupMatch, RoomKind
from relay import Terms


class Tag(BaseModel):
    room: str | None = None
    kind: RoomKind | None = None
    cup: CupMatch | None = None

    @classmethod
    def of(cls, battle: Terms) -> "Tag":
        """Read a battle's tag, which is empty if a host opened it."""
        return cls.model_validate(battle.tag)
