"""Takes a deleted player out of every room."""

from dataclasses import replace

from lobby.rooms.registry import RoomRegistry
from lobby.store import Store, scan
from tiltyard_web.refusal import Refusal

_PLAYS_THERE = "?1 IN (maker, json_extract(terms, '$.blue.id'), json_extract(terms, '$.red.id'))"
_CASTERS = "FROM json_each(terms, '$.casters') WHERE json_extract(value, '$.id')"
_ROOMS_AT_ONCE = 100


class RoomRemoval:
    def __init__(self, store: Store, registry: RoomRegistry) -> None:
        self._store = store
        self._registry = registry

    def leave_running(self, player: str) -> bool:
        """Close their rooms, and stop them casting in others. False once there are none."""
        found = False
        for running in self._registry:
            terms = running.terms
            casters = tuple(caster for caster in terms.casters if caster.id != player)
            if any(who.id == player for who in terms.people):
                running.close(Refusal("rival_deleted", "Your rival has deleted their account."))
            elif casters != terms.casters:
                running.set_terms(replace(terms, casters=casters))
            else:
                continue
            found = True
        return found

    async def leave_stored(self, player: str) -> None:
        has_them = f"({_PLAYS_THERE} OR EXISTS (SELECT 1 {_CASTERS} = ?1))"
        async for room, _ in scan(
            self._store, "rooms", "id", has_them, player, step=_ROOMS_AT_ONCE
        ):
            async with self._store.write() as tx:
                await tx.execute(
                    f"DELETE FROM rooms WHERE id = ?2 AND {_PLAYS_THERE}", player, room
                )
                # Without the outer `json()`, a newer SQLite stores the list as a string.
                await tx.execute(
                    f"""UPDATE rooms SET terms = json_set(terms, '$.casters',
                            json((SELECT json_group_array(json(value)) {_CASTERS} != ?1)))
                        WHERE id = ?2""",
                    *(player, room),
                )
