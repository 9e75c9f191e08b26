"""Where webhooks go, and how hard the server tries."""

from typing import Self

from pydantic import BaseModel, Field, HttpUrl, PositiveFloat, model_validator

from lobby.webhooks.signature import signing_key


class WebhookSettings(BaseModel):
    """The settings of webhooks."""

    webhook_urls: list[HttpUrl] = Field(
        [], max_length=16, repr=False, description="The addresses that are sent every event."
    )
    webhook_secret: str = Field(
        "", repr=False, description="Signs webhooks. Required with webhook addresses."
    )
    webhook_retries_s: list[PositiveFloat] = Field(
        [5, 30, 120, 600, 3600, 21_600, 86_400],
        description="The waits between a webhook's attempts. After the last it is dropped.",
    )
    webhook_timeout_s: PositiveFloat = Field(
        10, description="How long a receiver may take to answer."
    )
    webhook_backlog: int = Field(
        10_000, ge=1, description="How many undelivered webhooks are kept for each address."
    )

    @model_validator(mode="after")
    def _signed(self) -> Self:
        if self.webhook_urls and not signing_key(self.webhook_secret):
            raise ValueError("TILTYARD_WEBHOOK_URLS needs a TILTYARD_WEBHOOK_SECRET to sign with")
        return self
