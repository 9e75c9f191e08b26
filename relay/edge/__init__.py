"""Edges: more processes for spectators, fed through Redis with what has passed the gate."""

from relay.edge.mirrors import Mirrors
from relay.edge.uplink import Uplink

__all__ = ["Mirrors", "Uplink"]
