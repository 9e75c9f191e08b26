"""The SQLite database: transactions, migrations and ids."""

from sqlite3 import Row

from lobby.store.database import DATABASE_FILE, Reader, Store, Transaction
from lobby.store.errors import StoreError, WriteError
from lobby.store.ids import new_id
from lobby.store.polling import poll
from lobby.store.scanning import scan

__all__ = [
    "DATABASE_FILE",
    "Reader",
    "Row",
    "Store",
    "StoreError",
    "Transaction",
    "WriteError",
    "new_id",
    "poll",
    "scan",
]
