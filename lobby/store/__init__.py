"""The SQLite database: transactions, migrations and ids."""

from lobby.store.database import DATABASE_FILE, Reader, Row, Store, Transaction
from lobby.store.ids import new_id
from lobby.store.schema import StoreError

__all__ = ["DATABASE_FILE", "Reader", "Row", "Store", "StoreError", "Transaction", "new_id"]
