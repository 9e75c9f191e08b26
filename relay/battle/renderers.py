"""The renderers that the operator has installed: a folder for each game."""

import os
import re
from urllib.parse import quote

from aiohttp import web

from relay.settings import RelaySettings

ENTRY = "renderer.js"
_PLAIN_NAME = re.compile(r"\w[\w .+-]*")
# A game's folder may also hold its host's source and secrets.
_SERVED = (
    *(".js", ".mjs", ".css", ".json", ".woff2"),
    *(".png", ".jpg", ".jpeg", ".webp", ".gif", ".svg", ".mp3", ".ogg", ".wav"),
)


class Renderers:
    def __init__(self, settings: RelaySettings) -> None:
        self._named = settings.renderers
        self._installed = settings.data / "renderers"

    def url(self, game: str) -> str | None:
        return f"/renderers/{quote(game)}/{ENTRY}" if self._file(game, ENTRY) else None

    async def serve(self, request: web.Request) -> web.StreamResponse:
        path = self._file(request.match_info["game"], request.match_info["file"])
        if path is None:
            raise web.HTTPNotFound
        return web.FileResponse(path)

    def _file(self, game: str, name: str) -> str | None:
        if not all(_PLAIN_NAME.fullmatch(step) for step in (game, *name.split("/"))):
            return None
        # Every spectator's hello asks, and pathlib would be a tenth of their joining.
        folder = self._named.get(game) or f"{self._installed}/{game}"
        path = f"{folder}/{name}"
        return path if name.endswith(_SERVED) and os.path.isfile(path) else None  # noqa: PTH113
