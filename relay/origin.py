"""The relay as a lobby sees it: the few calls that start and steer a battle."""

from dataclasses import dataclass
from typing import Any

from relay.battle.listener import Listener
from relay.battle.terms import BattleInfo, Terms
from tiltyard.messages import Manifest, Side


@dataclass(frozen=True)
class Standing:
    """A battle just now. `playing` is ahead of the delay: it is for the battle's players only."""

    info: BattleInfo
    playing: bool
    host_present: bool
    on_air: bool
    """Spectators can join: it is live, not hidden behind another, and its stream has not ended."""
    revealed: bool
    delay_s: float | None
    """None unless it is live."""
    watching: int
    awaiting: int
    join: dict[Side, Any] | None


class Origin:
    listener: Listener
    draining: bool

    async def recover(self) -> None:
        """Take up the battles that were under way when the server last stopped."""

    def manifest(self, game: str) -> Manifest | None:
        """The manifest of the newest connected host of a game."""

    def standing(self, battle: str) -> Standing | None:
        """None once its stream has ended and its result is stored (or it is unknown)."""

    def standings(self) -> list[Standing]: ...

    def start(self, terms: Terms, options: dict[str, Any], seed: int) -> BattleInfo | None:
        """Give a room's battle to a host. None: no host is free; wait for `host_ready`.

        No listener call for it comes before this returns. `listener.host_presence(id, True)` tells
        that the host answered `started` (then `standing(id).join` is known); a host that does not
        ends it as `host_lost`. Past `max_live`, the info's `delay_s` is None.
        """

    def command(self, battle: str, side: Side, data: Any) -> None:
        """Raises Refusal: `host_away`, `battle_over`, `bad_message`."""

    def presence(self, battle: str, side: Side, present: bool) -> None: ...

    def keyframe(self, battle: str, side: Side) -> list[bytes]:
        """All that a side sees now, as `Listener.frame` messages; none before the first frame."""

    def call_off(self, battle: str, winner: Side | None, reason: str) -> None:
        """End a battle by forfeit or award, unless it has ended. `Listener.ended` follows."""

    async def set_delay(self, battle: str, delay_s: float) -> None:
        """Holds at once and returns when stored. Raises Refusal: `bad_delay`, `not_live`."""

    async def stop_live(self, battle: str) -> None:
        """Holds at once and returns when stored. It also closes a finished battle's replay."""

    async def has_replay(self, battle: str, player_id: str | None) -> bool:
        """Whether this viewer may have the replay now (rule 28, and it is still on disk)."""
