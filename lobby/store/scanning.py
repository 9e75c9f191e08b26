"""A search of a whole table, in steps so small that other queries hardly wait."""

from collections.abc import AsyncIterator
from sqlite3 import Row

from lobby.store.database import Reader


async def scan(
    db: Reader, table: str, key: str, condition: str, value: object, *, step: int
) -> AsyncIterator[Row]:
    """Yield the `key` columns of each row that meets `condition`, whose one parameter is `value`.

    `key` must have an index. Each query reads `step` rows.
    """
    after: tuple[object, ...] = ()
    while True:
        later = f"WHERE ({key}) > ({', '.join('?' * len(after))})" if after else ""
        sql = f"SELECT {key}, {condition} AS found FROM {table} {later} ORDER BY {key} LIMIT ?"
        rows = await db.all(sql, value, *after, step)
        for row in rows:
            if row["found"]:
                yield row
        if len(rows) < step:
            return
        after = tuple(rows[-1])[:-1]
