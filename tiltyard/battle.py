"""One battle, as its host runs it."""

import time
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any

from tiltyard import messages
from tiltyard._feed import Feed
from tiltyard.messages import Command, Presence, Side

__all__ = ["Battle"]


class Battle:
    """A game being played. `Host.open` and `Host.serve` make them.

    Once it has ended, by `end` or because the server called it off, every method raises
    `BattleOver` and `async for` stops.

    Attributes:
        id: The battle's id on the server.
        players: For `"blue"` and `"red"`, their `id`, `name`, and `bot` if the host plays them.
        map: The map's `name`, `width`, `height` and `seed`, where it has them.
        options: The rule options that a room chose among the manifest's.
        seed: A room's random seed for this game; 0 in an opened battle.
        live: Whether an opened battle is shown. False past the server's cap.
        watch_url: The spectators' page of an opened battle.
    """

    def __init__(
        self, feed: Feed, terms: messages.Start | messages.Open, opened: messages.Opened | None
    ) -> None:
        in_room = isinstance(terms, messages.Start)
        self.id = feed.battle_id
        self.players: dict[str, dict[str, Any]] = terms.players.model_dump(exclude_none=True)
        self.map: dict[str, Any] = terms.map.model_dump(exclude_none=True)
        self.options: dict[str, Any] = getattr(terms, "options", {})
        self.seed: int = getattr(terms, "seed", 0)
        self.live = opened is not None and opened.live
        self.watch_url = opened.watch_url if opened else None
        self._feed = feed
        self._accepted = not in_room
        self._began_at = time.monotonic() - feed.framer.world.t_ms / 1000

    def update(
        self,
        entities: Iterable[object],
        *,
        t_ms: float | None = None,
        events: Iterable[object] = (),
        state: Mapping[str, Any] | None = None,
        awaiting: int | None = None,
    ) -> None:
        """Hand over the whole world; only what changed is sent. It never waits for the network.

        Args:
            entities: Every entity, as dicts or dataclasses with an `id`. One without `seen` is
                seen by its `side`, and by any side with an entity whose `sight` reaches it.
            t_ms: The battle's time. By default, the real time since it began.
            events: What happened since the last call. `seen` is found as for entities.
            state: All of the sections `public`, `blue` and `red`. None leaves them as they are.
            awaiting: Whose idle clock runs from now on: 1 Blue, 2 Red, 3 both, 0 neither.

        Raises:
            ValueError: The world breaks a rule, and nothing was changed.
            Refused: The server keeps refusing this battle's frames.
        """
        self._ready()
        framer = self._feed.framer
        if t_ms is None:
            t_ms = max(round((time.monotonic() - self._began_at) * 1000), framer.world.t_ms)
        self._feed.offer(framer.from_world(t_ms, entities, events, state, awaiting))

    def send(self, frame: Mapping[str, Any]) -> None:
        """Send a frame of your own making, with `t` and `seen`. It raises as `update` does."""
        self._ready()
        self._feed.offer(self._feed.framer.from_frame(frame))

    def poll(self) -> list[Command | Presence]:
        """What the players did since the last call. It never waits."""
        self._ready()
        return self._feed.inbox.take_all()

    def __aiter__(self) -> AsyncIterator[Command | Presence]:
        return self

    async def __anext__(self) -> Command | Presence:
        if self._feed.over is None:
            self._ready()
        return await self._feed.inbox.take()

    def accept(self, join: Mapping[Side, Any] | None = None) -> None:
        """Take a room's battle on. Any other first call does so too, without `join`.

        `join` tells each side how to connect to this host directly; then call `report_activity`.
        """
        self._feed.check_running()
        if self._accepted:
            raise RuntimeError("`accept` must be the first call on a room's battle")
        self._feed.tell(messages.Started(battle=self.id, join=dict(join) if join else None))
        self._accepted = True

    def reject(self, command: Command, message: str, *, code: str = "rejected") -> None:
        """Tell a player why their command was not carried out. `code` is for their client."""
        self._ready()
        self._feed.tell(
            messages.Reject(battle=self.id, side=command.side, code=code, message=message[:1000])
        )

    def report_activity(self, side: Side) -> None:
        """Restart the idle clock of a player who is connected to this host directly."""
        self._ready()
        self._feed.tell(messages.Activity(battle=self.id, side=side))

    async def set_delay(self, delay_s: float) -> None:
        """Change an opened battle's delay to one of `Host.delays_s`."""
        await self._feed.request(messages.Delay(battle=self.id, delay_s=delay_s), "delayed")

    async def stop_live(self) -> None:
        """Stop showing an opened battle, at once and for good."""
        await self._feed.request(messages.StopLive(battle=self.id), "live_stopped")
        self.live = False

    async def end(self, winner: Side | None, reason: str | None = None) -> None:
        """Give the result, and return once the server has stored it. None counts for no one."""
        result = messages.End(battle=self.id, winner=winner, reason=reason)
        if winner is not None:  # No winner before `accept` declines the battle.
            self._ready()
        await self._feed.request(result, "recorded")

    def _ready(self) -> None:
        self._feed.check_running()
        if not self._accepted:
            self.accept()
