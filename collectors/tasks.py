"""Small tools for tasks that must not outlive their owner."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine, Hashable, Iterable
from math import inf
from time import monotonic
from typing import Any, Self, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

CANCEL_AGAIN_SECONDS = 3.0
LATE_SECONDS = 0.003


async def stop(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """A cancellation can be lost to an error that comes with it, and a loop that retries then never ends."""
    tasks = list(tasks)

    def cancel_the_rest() -> None:
        if [task for task in tasks if task.cancel()]:
            asyncio.get_running_loop().call_later(CANCEL_AGAIN_SECONDS, cancel_the_rest)

    cancel_the_rest()
    await asyncio.gather(*tasks, return_exceptions=True)


class Jobs(dict[Hashable, asyncio.Task[Any]]):
    """The tasks that are running, one for each key. `async with` stops them at its end."""

    def start(
        self, key: Hashable, job: Callable[[*Arguments], Coroutine[Any, Any, T]], *arguments: *Arguments
    ) -> asyncio.Task[T]:
        """Gives the one that is running already, if there is one."""
        if key not in self:
            self[key] = asyncio.create_task(job(*arguments))
            self[key].add_done_callback(lambda _: self.pop(key))
        return self[key]

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await stop(self.values())


def unattended(task: asyncio.Task[T]) -> asyncio.Task[T]:
    """For a task that may fail when nobody is waiting for it any more."""
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return task


async def until_first_ends(*jobs: Coroutine[Any, Any, object]) -> None:
    """Runs the jobs until one returns or raises, and passes on what it raised."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        await stop(tasks)


async def pause(seconds: float, unless: asyncio.Event) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await unless.wait()
    unless.clear()


class Stagger:
    """Spaces out starts by `gap` seconds, and by up to `longest` while the event loop wakes late."""

    def __init__(self, gap: float, longest: float) -> None:
        self._gap, self._longest = gap, longest
        self._queue = asyncio.Lock()
        self._last = -inf

    async def turn(self) -> None:
        async with self._queue:
            while (began := monotonic()) - self._last < self._longest:
                await asyncio.sleep(self._gap)
                if monotonic() - began < self._gap + LATE_SECONDS:
                    break
            self._last = monotonic()
