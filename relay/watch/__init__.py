"""Spectators: their socket, their pages and their downloads."""

from relay.watch.gallery import Gallery

__all__ = ["Gallery"]
