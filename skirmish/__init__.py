"""Skirmish, the bundled game: a small real-time castle battle, run as an ordinary host."""
