"""`/ws/host`: the games' own servers."""

from relay.ingest.hosts import Hosts

__all__ = ["Hosts"]
