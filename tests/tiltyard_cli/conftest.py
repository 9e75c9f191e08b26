"""The operator's commands are tried on the lobby's running server."""

from tests.lobby.conftest import open_site, site  # noqa: F401
