"""A battle in the lobby's memory: its two records, and what follows from them."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from relay.battle.terms import BattleInfo
from relay.control.records import Orders, State
from tiltyard.messages import Side, Start
from tiltyard_web.refusal import Refusal

Confirmation = asyncio.Future[Refusal | None]
"""Completes when an order is stored where a restart cannot undo it, or with why it is not."""


def complete(confirmation: Confirmation, refusal: Refusal | None = None) -> None:
    if not confirmation.done():
        confirmation.set_result(refusal)


@dataclass(eq=False)
class TrackedBattle:
    """Only `lobby.battles` writes it. Times are on the lobby's monotonic clock."""

    info: BattleInfo
    worker: str
    orders: Orders
    state: State
    accepted: bool = True
    """False until its worker has reported it."""
    start: Start | None = None
    on_declined: Callable[[], None] | None = None
    in_reach: bool = False
    """Its worker has reported it on the present connection."""
    adopted: bool = False
    """The orders have taken in what its worker had from before the lobby started."""
    lost: bool = False
    """Its worker is gone, or no longer has it."""
    shown: bool = False
    listed: bool = False
    """LIVE may show it: it is on the air, and the results that it would spoil are shown."""
    announced: bool = False
    is_duplicate: bool = False
    """Another battle took its ref while the lobby did not know of it, so it counts for no one."""
    ended_at: float = math.inf
    stream_over_at: float = math.inf
    stored: object = None
    """What its row was last written with. None until it has one."""
    stored_revision: int = 0
    unconfirmed: list[tuple[int, Confirmation]] = field(default_factory=list)
    """Each waits for a revision of the orders."""
    at_lobby: set[Side] = field(default_factory=set)
    """The sides whose frames the lobby has asked for."""
    pinged_at: float = -math.inf
    heard_until: float = -math.inf
    """When the newest ping that has returned was sent."""

    @property
    def playing(self) -> bool:
        """It is ahead of the delay, and so is secret."""
        return self.state.verdict is None and self.orders.recorded is None

    @property
    def delay_s(self) -> float | None:
        """None if it was never live, or was stopped."""
        return None if self.orders.stopped else self.orders.delay_s

    @property
    def on_air(self) -> bool:
        is_live = self.delay_s is not None and not self.orders.closed
        return is_live and self.listed and self.in_reach

    @property
    def host_present(self) -> bool:
        return self.in_reach and self.state.host_present

    @property
    def linked(self) -> set[Side]:
        """The sides whose present holder has a direct link to the worker open."""
        seats, seen = self.orders.seats, self.state.seats
        return {
            side
            for side in self.state.linked
            if side not in seats or seats[side].number <= seen.get(side, 0)
        }

    def confirm(self) -> None:
        """Complete the confirmations whose orders are stored by whoever may serve the battle."""
        revision = math.inf if self.lost else self.state.revision
        if self.lost or self.orders.closed:
            revision = min(revision, self.stored_revision)
        for wanted, confirmation in self.unconfirmed:
            if wanted <= revision:
                complete(confirmation)
        self.unconfirmed = [each for each in self.unconfirmed if not each[1].done()]
