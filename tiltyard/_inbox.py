"""Messages that wait for the game to read them."""

import asyncio
from collections import deque
from typing import Generic, TypeVar

T = TypeVar("T")


class Inbox(Generic[T]):
    """A queue that ends: what it holds is read first, then its ending is raised."""

    def __init__(self) -> None:
        self._items: deque[T] = deque()
        self._changed = asyncio.Event()
        self._ending: Exception | None = None

    def __len__(self) -> int:
        return len(self._items)

    def put(self, item: T) -> None:
        self._items.append(item)
        self._changed.set()

    def close(self, failure: Exception | None = None) -> None:
        self._ending = self._ending or failure or StopAsyncIteration()
        self._changed.set()

    def take_all(self) -> list[T]:
        items = list(self._items)
        self._items.clear()
        return items

    async def take(self) -> T:
        while not self._items:
            if self._ending is not None:
                raise self._ending
            self._changed.clear()
            await self._changed.wait()
        return self._items.popleft()
