"""Turns a view's events into marks and camera shots. No I/O, and no clock but the frames' own."""

from director.director import Director

__all__ = ["Director"]
