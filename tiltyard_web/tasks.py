"""An owner for background tasks, a wait with a time limit, and a retry loop."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

logger = logging.getLogger(__name__)
T = TypeVar("T")
FATAL = "fatal"
"""Marks the failure of an essential task, in the context that the loop's exception handler gets."""
_CANCEL_AGAIN_S = 5


class Tasks:
    """Like a TaskGroup, but a task that fails is logged and takes no other with it."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._running)

    async def __aenter__(self) -> "Tasks":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.cancel()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._forget)
        return task

    def start_essential(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a loop without which the process is of no use. If it fails, the process ends."""
        task = asyncio.create_task(work, name=getattr(work, "__qualname__", None))
        self._running.add(task)
        task.add_done_callback(self._forget_essential)
        return task

    async def cancel(self) -> None:
        """Python 3.11's `wait_for`, which redis-py uses, can lose a cancellation. So repeat it."""
        interruption = None
        while self._running:
            for task in self._running:
                task.cancel()
            try:
                await asyncio.wait(self._running, timeout=_CANCEL_AGAIN_S)
            except asyncio.CancelledError as error:  # No task may outlive its owner.
                interruption = error
        if interruption:
            raise interruption

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.error("A task failed", exc_info=error)

    def _forget_essential(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            message = f"{task.get_name()} has failed"
            task.get_loop().call_exception_handler(
                {"message": message, "exception": error, FATAL: True}
            )


async def wait_at_most(event: asyncio.Event, timeout_s: float | None) -> None:
    """Return when the event is set, or when the time is up."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            await event.wait()


async def until_it_works(store: Callable[[], Awaitable[None]]) -> None:
    """Log each failure, and try again after a pause that grows to 10 s."""
    pause_s = 0.25
    while True:
        try:
            return await store()
        except Exception:
            logger.exception("A battle's state could not be stored; trying again")
        await asyncio.sleep(pause_s := min(10, pause_s * 2))
