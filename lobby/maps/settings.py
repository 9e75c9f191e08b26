"""What the operator decides about maps."""

from pydantic import BaseModel, Field


class MapSettings(BaseModel):
    """The settings of published maps."""

    maps_per_player: int = Field(50, ge=0, description="How many maps one player may publish.")
