"""What the operator decides about rooms."""

from pydantic import Field

from relay.player_limits import PlayerLimitSettings
from rooms.terms import Seconds, Timings


class PlaySettings(Timings, PlayerLimitSettings):
    """The clocks and limits of rooms."""

    max_live_per_player: int = Field(
        2, ge=1, description="How many of the `max_live` places one player's rooms may hold."
    )
    rated_games_per_day: int = Field(
        3, ge=0, description="How many games between the same two players are rated in 24 hours."
    )
    max_rooms: int = Field(5_000, ge=1, description="Rooms in use at once.")
    rooms_per_hour: int = Field(300, ge=1, description="Rooms that one player may make in an hour.")
    room_kept_s: Seconds = Field(
        86_400, description="How long an empty room outside a cup, and so its link, is kept."
    )
