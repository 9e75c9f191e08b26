"""The operator's name, logo, accent colour and stylesheet, as pages get them."""

from pathlib import Path

from aiohttp import web

from tiltyard_web.routing import Role, Routes
from tiltyard_web.settings import PRODUCT_NAME, WebSettings

routes = Routes()

_DEFAULT_LOGO = Path(__file__).parent / "static" / "logo.svg"
_LIGHTEST_SURFACE = bytes.fromhex("212738")  # --raised in tokens.css
# WCAG AA asks for 4.5, and a badge tints the surface behind its text.
_MIN_CONTRAST = 6


class SiteTheme:
    """Templates know it as `site`."""

    def __init__(self, settings: WebSettings) -> None:
        self._settings = settings
        self.name = settings.site_name
        self.credit = PRODUCT_NAME if self.name != PRODUCT_NAME else None
        self.accent = settings.site_accent and readable_accent(settings.site_accent)
        self.logo_file = settings.site_logo or _DEFAULT_LOGO
        self.logo_url = f"{settings.base_path}/site/logo"
        # A site with a name of its own does not get our shield beside it.
        self.has_logo = bool(settings.site_logo) or not self.credit
        links = {"Terms of use": settings.terms_url, "Privacy policy": settings.privacy_url}
        self.legal_links = [(label, url) for label, url in links.items() if url]
        has_styles = self.accent or settings.site_stylesheet
        self.stylesheet_url = f"{settings.base_path}/site/theme.css" if has_styles else None

    @routes.get("/site/logo", Role.ANYONE)
    async def _logo(self) -> web.StreamResponse:
        return web.FileResponse(self.logo_file)

    @routes.get("/site/theme.css", Role.ANYONE)
    async def _stylesheet(self) -> web.Response:
        file = self._settings.site_stylesheet
        own = file.read_text("utf-8-sig", errors="replace") if file else ""
        # The accent comes last, because a stylesheet's @import must come first.
        accent = f"\n:root {{ --gold: {self.accent}; }}\n" if self.accent else ""
        return web.Response(text=own + accent, content_type="text/css")


def readable_accent(colour: str) -> str:
    """Return a `#rrggbb` colour, mixed with white until it can be read on the dark pages."""
    rgb = bytes.fromhex(colour[1:])
    while (_luminance(rgb) + 0.05) / (_luminance(_LIGHTEST_SURFACE) + 0.05) < _MIN_CONTRAST:
        rgb = bytes(min(255, channel + 2) for channel in rgb)
    return f"#{rgb.hex()}"


def _luminance(rgb: bytes) -> float:
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in (c / 255 for c in rgb)
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
