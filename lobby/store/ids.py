"""Ids that cannot be guessed."""

import base64
import secrets


def new_id() -> str:
    """Return 120 random bits as letters and digits, so that an id is never taken for a flag."""
    return base64.b32encode(secrets.token_bytes(15)).decode().lower()
