"""Each game's manifest. It is stored, because cups are made while no host is connected."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from lobby.store import Store, poll
from relay.battle.host_offer import HostOffer
from relay.battle.stored import read_stored
from tiltyard.messages import Manifest, Queue
from tiltyard_web.refusal import Refusal

Options = dict[str, bool | int | str]

_MANIFESTS_REMEMBERED = 100
_UPSERT = """INSERT INTO games (name, manifest, offers_rooms, seen) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET manifest = ?2, offers_rooms = ?3, seen = ?4"""


@dataclass
class _Game:
    manifest: Manifest
    """The one that pages show."""
    offers_rooms: bool
    seen: list[str]
    """Its manifests' digests, in the order in which the site first saw them."""
    pools: dict[str, Manifest] = field(default_factory=dict)
    """The newest manifest of each pool that has a host for rooms now."""


class Games:
    """The games whose hosts have ever connected, and the server's default."""

    def __init__(self, store: Store, default: str, default_pool: str) -> None:
        self.default = default
        self.default_pool = default_pool
        """The pool of the site's own pages."""
        self._store = store
        self._games: dict[str, _Game] = {}

    @classmethod
    async def load(cls, store: Store, default: str, default_pool: str = "") -> Self:
        """Read the stored manifests."""
        games = cls(store, default, default_pool)
        for row in await store.all("SELECT * FROM games"):
            manifest, seen = read_stored(Manifest, row["manifest"]), json.loads(row["seen"])
            games._games[row["name"]] = _Game(manifest, bool(row["offers_rooms"]), seen)
        return games

    def names(self) -> list[str]:
        """Return every game's name, the default first."""
        return [self.default, *sorted(self._games.keys() - {self.default})]

    def bot_names(self) -> list[str]:
        return [bot for game in self._games.values() for bot in game.manifest.bots]

    def on_menu(self) -> list[str]:
        """Return the games that a host has offered rooms for, the default first."""
        return [game for game in self.on_pages() if self._games[game].offers_rooms]

    def on_pages(self) -> list[str]:
        """Return the games that pages offer: those on the menu, then any other with a host."""
        hosted = [game for game in self.names() if game in self._games]
        return sorted(hosted, key=lambda game: not self._games[game].offers_rooms)

    def with_maps(self) -> list[str]:
        """Return the games that pages offer and that have maps."""
        return [game for game in self.on_pages() if self.manifest(game).has_maps]

    @property
    def featured(self) -> str:
        """The game that a page shows when its address names none."""
        return next(iter(self.on_pages()), self.default)

    def title(self, game: str) -> str:
        """Return what pages call a game. It is empty until one of its hosts has connected."""
        return self.manifest(game).title or game if game in self._games else ""

    def manifest(self, game: str, pool: str | None = None) -> Manifest:
        """Return a pool's manifest, or else the one that pages show, or else the defaults."""
        known = self._games.get(game)
        if known is None:
            return Manifest()
        return known.manifest if pool is None else known.pools.get(pool, known.manifest)

    def require_host(self, game: str, pool: str) -> None:
        """Refuse a named pool that has no host. The empty pool waits for one."""
        if pool and not (game in self._games and pool in self._games[game].pools):
            message = f"No host of {game} is connected in the pool {pool!r}."
            raise Refusal("no_host", message, field="pool")

    def queue(self, game: str, pool: str, name: str) -> Queue:
        """Return a kind of quick match, or refuse its name."""
        queues = self.manifest(game, pool).all_queues
        if name not in queues:
            message = f"This game's queues are: {', '.join(queues)}."
            raise Refusal("unknown_queue", message, field="queue")
        return queues[name]

    def options(self, game: str, chosen: Options, pool: str | None = None) -> Options:
        """Return all of a game's rule options, by default where not chosen, or refuse a choice."""
        manifest = self.manifest(game, pool)
        for name, value in chosen.items():
            if name not in manifest.options:
                message = f"This game's options are: {', '.join(manifest.options) or 'none'}."
                raise Refusal("unknown_option", message, field="options")
            if not (option := manifest.options[name]).allows(value):
                message = f"{name} is one of {json.dumps(option.choices, ensure_ascii=False)}."
                raise Refusal("bad_option", message, field=f"options.{name}")
        return manifest.default_options | chosen

    def follow_hosts(self, game: str, hosts: Collection[HostOffer]) -> None:
        """Take all of a game's connected hosts. What changes is stored soon after."""
        before = self._games.get(game) or _Game(Manifest(), False, [])
        if not hosts:
            before.pools = {}
            return
        seen = list(dict.fromkeys([*before.seen, *(host.digest for host in hosts)]))
        oldest_first = sorted(hosts, key=lambda host: seen.index(host.digest))
        pools = {host.pool: host.manifest for host in oldest_first if host.takes_rooms}
        newest = max(reversed(oldest_first), key=lambda host: host.takes_rooms).manifest
        shown = pools.get(self.default_pool, newest)
        offers_rooms = before.offers_rooms or bool(pools)
        self._games[game] = _Game(shown, offers_rooms, seen[-_MANIFESTS_REMEMBERED:], pools)
        if (shown, offers_rooms, seen) != (before.manifest, before.offers_rooms, before.seen):
            row = shown.model_dump_json(), offers_rooms, json.dumps(self._games[game].seen)
            self._store.defer(("games", game), _UPSERT, game, *row)

    async def run(self) -> None:
        """Forget the games that `tiltyard admin` removes, until cancelled."""
        await poll(self._forget_removed)

    async def _forget_removed(self) -> None:
        stored = self._stored()
        found = {name for (name,) in await self._store.all("SELECT name FROM games")}
        # A host may have said hello during the read.
        for game in (stored & self._stored()) - found:
            del self._games[game]

    def _stored(self) -> set[str]:
        return {game for game in self._games if not self._store.is_deferred(("games", game))}
