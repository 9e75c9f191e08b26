"""Battles, from their first frame to their replay, and what the public may have of each."""
