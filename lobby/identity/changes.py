"""Follows the `player_changes` table, to which this process and `tiltyard admin` both write."""

import asyncio
from collections.abc import Callable

from lobby.identity.names import Names
from lobby.identity.open_sockets import OpenSockets
from lobby.identity.players import why_barred
from lobby.identity.seats import Seats
from lobby.identity.sessions import signed_out
from lobby.store import Row, Store

_AT_ONCE = 200


class PlayerChanges:
    def __init__(self, store: Store, names: Names, seats: Seats, sockets: OpenSockets) -> None:
        self._store = store
        self._names = names
        self._seats = seats
        self._sockets = sockets
        self._following = asyncio.Lock()
        self._last = 0
        self._last_cleared = 0
        self._on_ban: tuple[Callable[[str], object], ...] = ()
        self.sign_outs = 0
        """How many have been seen, so that a socket can tell if it may have missed one."""

    async def load(self) -> None:
        self._last = await self._store.value("SELECT max(number) FROM player_changes") or 0
        await self._names.load()
        sql = "SELECT * FROM player_changes WHERE kind = 'signed_out' AND number <= ?"
        for change in await self._store.all(sql, self._last):
            await self._sign_out(change)

    async def follow_bans(self, *listeners: Callable[[str], object]) -> None:
        """Give each listener the id of everyone who is banned, now and from now on."""
        self._on_ban = listeners
        for (player_id,) in await self._store.all("SELECT id FROM players WHERE banned"):
            for listener in listeners:
                listener(player_id)

    async def catch_up(self) -> None:
        """Act on every change that has been committed."""
        sql = "SELECT * FROM player_changes WHERE number > ? ORDER BY number LIMIT ?"
        async with self._following:
            while True:
                changes = await self._store.all(sql, self._last, _AT_ONCE)
                for change in changes:
                    if change["kind"] == "name":
                        await self._names.reload(change["player"])
                    else:
                        await self._sign_out(change)
                    self._last = change["number"]
                if len(changes) < _AT_ONCE:
                    return

    def clear_done(self) -> None:
        if self._last_cleared < self._last:
            sql = "DELETE FROM player_changes WHERE number <= ?"
            self._store.defer("player_changes", sql, self._last)
            self._last_cleared = self._last

    async def _sign_out(self, change: Row) -> None:
        player_id, sign_in = change["player"], change["sign_in"]
        row = await self._store.one("SELECT * FROM players WHERE id = ?", player_id)
        self.sign_outs += 1
        self._sockets.end(player_id, sign_in, (row and why_barred(row)) or signed_out())
        await self._seats.pass_on(player_id, sign_in, None)
        for listener in self._on_ban if row and row["banned"] else ():
            listener(player_id)
