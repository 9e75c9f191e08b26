"""What the operator decides about accounts and tokens."""

from pydantic import Field

from relay import RelaySettings


class IdentitySettings(RelaySettings):
    """The settings of signing up and in."""

    jwt_secret: str = Field(
        "", repr=False, description="Signs a game's tokens (HS256). Unset, DATA/jwt_secret."
    )
    sign_up: bool = Field(True, description="Whether people may make an account here.")
    sign_up_confirmed: bool = Field(
        True, description="Whether new accounts count as confirmed, which open cups require."
    )
    sign_ups_per_hour: int = Field(
        100, ge=1, description="How many accounts one address may try to make in an hour."
    )
    sign_in_attempts: int = Field(
        10,
        ge=1,
        description="How many wrong passwords one address may try for one name in ten minutes. "
        "An address, and a name, each get ten times as many in all.",
    )
    session_days: float = Field(
        30, gt=0, le=400, description="How long signing in with a password lasts."
    )
