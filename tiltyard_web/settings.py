"""What an operator can set about the site: its address, its callers and its look."""

import re
from ipaddress import ip_network
from typing import Annotated
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator, BaseModel, Field, FilePath, IPvAnyNetwork, field_validator
from redis.asyncio.connection import parse_url
from yarl import URL

PRODUCT_NAME = "Tiltyard"
Seconds = Annotated[int, Field(ge=0)] | Annotated[float, Field(ge=0, allow_inf_nan=False)]

_LOGO_SUFFIXES = (".svg", ".png", ".jpg", ".jpeg", ".webp", ".gif", ".ico")


def _as_the_start_of_a_link(text: str) -> str:
    """With its host in lower case, and without a default port or a final slash."""
    url = URL(text)
    if not url.host or url.query_string or url.fragment:
        raise ValueError("must be like https://example.org/arena, with no ? or # part")
    return str(url).rstrip("/")


SiteUrl = Annotated[str, Field(pattern=r"(?i)^https?://"), AfterValidator(_as_the_start_of_a_link)]


class WebSettings(BaseModel):
    bind: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8080, ge=0, le=65535, description="The port for pages and sockets.")
    public_url: SiteUrl | None = Field(None, description="How users reach the server, for links.")
    host_key: str = Field(
        "", repr=False, description="What hosts and the operator show. Unset, DATA/host_key."
    )
    trusted_proxies: list[IPvAnyNetwork] = Field(
        [ip_network("127.0.0.0/8"), ip_network("::1")],
        description="Whose X-Forwarded-For and X-Forwarded-Proto are believed.",
    )
    allowed_origins: list[str] = Field(
        [], description="Other sites whose pages may use the API and the sockets; `*` for any."
    )
    redis: str | None = Field(
        None,
        pattern=r"^(rediss?|unix)://",
        repr=False,
        description="The Redis URL that all processes share.",
    )
    max_sockets_per_address: int = Field(
        400, ge=1, description="Connections from one public address."
    )
    stall_timeout_s: Seconds = Field(30, description="A spectator who reads nothing is dropped.")
    site_name: str = Field(
        PRODUCT_NAME, min_length=1, max_length=60, description="In every page's header and title."
    )
    site_logo: FilePath | None = Field(
        None, description="An image file, for every page's header and the browser's tab."
    )
    site_accent: str | None = Field(
        None, description="The colour of links and main buttons, such as `#3fb27f`."
    )
    site_stylesheet: FilePath | None = Field(
        None, description="A CSS file that every page loads after its own."
    )
    terms_url: str | None = Field(
        None,
        pattern=r"^(https?:/)?/",
        description="Your terms, linked from sign-up and the footer.",
    )
    privacy_url: str | None = Field(
        None, pattern=r"^(https?:/)?/", description="Your privacy policy, linked likewise."
    )
    work_per_address: float = Field(
        0.1,
        gt=0,
        description="The share of a core that one public address's HTTP requests may use, "
        "with a burst of 20 seconds' worth.",
    )

    @field_validator("site_logo")
    @classmethod
    def _is_an_image(cls, logo: FilePath | None) -> FilePath | None:
        if logo and logo.suffix.lower() not in _LOGO_SUFFIXES:
            raise ValueError(f"must end in one of {', '.join(_LOGO_SUFFIXES)}")
        return logo

    @field_validator("site_accent")
    @classmethod
    def _as_hex(cls, colour: str | None) -> str | None:
        if colour is None:
            return None
        from PIL import ImageColor  # only a site with an accent pays for the import

        # In a settings file `#` can begin a comment, so people leave it out.
        for spelling in (colour, f"#{colour}"):
            try:
                return "#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(spelling))
            except ValueError:
                continue
        raise ValueError("must be a colour, such as #3fb27f or teal")

    @field_validator("redis")
    @classmethod
    def _readable_by_redis(cls, text: str | None) -> str | None:
        if text is not None and not _is_redis_url(text):
            raise ValueError(
                "must be like redis://:password@host:6379/0, with any of / ? # [ ] in the "
                "password percent-encoded"
            )
        return text

    @field_validator("allowed_origins")
    @classmethod
    def _as_browsers_send_them(cls, origins: list[str]) -> list[str]:
        return [origin.rstrip("/").lower() for origin in origins]

    @property
    def local_url(self) -> str:
        """How this machine reaches the server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.bind, self.bind)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def site_url(self) -> str:
        """The start of a link that answers no request, such as a webhook's."""
        return self.public_url or self.local_url

    @property
    def base_path(self) -> str:
        """The path that the site is served under, such as "/arena"; usually empty."""
        return urlsplit(self.public_url or "").path


def _is_redis_url(text: str) -> bool:
    """The parser's own errors are dropped, since they quote a part of the password."""
    try:
        parse_url(text)
        url = urlsplit(text)
    except ValueError:
        return False
    if url.scheme == "unix":
        return bool(url.path) and not url.fragment
    # A stray / ? or # in a password moves the rest of it, and the host, to a later part.
    names = parse_qs(url.query, keep_blank_values=True)
    is_cut_short = "@" in url.fragment or any("@" in name for name in names)
    return bool(re.fullmatch(r"/*\d*/*", url.path)) and not is_cut_short
