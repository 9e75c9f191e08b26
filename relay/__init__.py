"""Battles on the wire: hosts, spectators, logs and edges. It knows no room and no cup."""

from relay.battle.listener import Listener
from relay.battle.terms import BattleInfo, Result, Terms
from relay.origin import Origin, Standing
from relay.refusal import Close, Refusal
from relay.settings import RelaySettings

__all__ = [
    "BattleInfo",
    "Close",
    "Listener",
    "Origin",
    "Refusal",
    "RelaySettings",
    "Result",
    "Standing",
    "Terms",
]
