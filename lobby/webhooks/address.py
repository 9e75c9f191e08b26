"""A webhook address: where it is, which format it takes, and which events it wants."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, model_validator
from yarl import URL

from lobby.webhooks.events import Event
from tiltyard.messages import GameName

BodyFormat = Literal["json", "discord", "slack"]


class Address(BaseModel):
    """In the settings, a bare URL is an address that gets every event as JSON."""

    # A misspelt filter must not be ignored: it would send private cups' links to a public channel.
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: HttpUrl = Field(repr=False)
    format: BodyFormat = "json"
    events: frozenset[Event] | None = Field(None, min_length=1)
    game: GameName | None = None
    public_only: bool = False
    """A chat's is true unless it is set: strangers read it, and a link opens an unlisted cup."""
    staff_only: bool = False
    """Once the site has staff, only their cups. A chat's follows `public_only` unless it is set."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, value: object) -> object:
        if isinstance(value, str | HttpUrl):
            return {"url": value}
        if not isinstance(value, dict):
            return value
        is_chat = value.get("format", "json") != "json"
        defaults = {
            "public_only": is_chat,
            "staff_only": is_chat and value.get("public_only", True),
        }
        fields = defaults | value
        if fields.get("format") == "discord" and "thread_id" in fields:
            # In the URL, so that two threads of one webhook are two addresses.
            thread_id = str(fields.pop("thread_id"))
            fields["url"] = str(URL(str(fields.get("url"))).update_query(thread_id=thread_id))
        return fields

    def wants(self, event: Event, data: Mapping[str, object], *, is_official: bool = True) -> bool:
        cup = data.get("cup")
        is_public = isinstance(cup, Mapping) and cup.get("public") is True
        return (
            (self.events is None or event in self.events)
            and self.game in (None, data.get("game"))
            and (is_public or not self.public_only)
            and (is_official or not self.staff_only)
        )
