"""Ending tasks."""

import asyncio
import contextlib

from collectors import tasks


async def test_a_task_that_loses_its_cancellation_is_still_stopped(monkeypatch):
    monkeypatch.setattr(tasks, "CANCEL_AGAIN_SECONDS", 0.01)

    async def stubborn():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    task = asyncio.create_task(stubborn())
    await asyncio.sleep(0)
    done, _ = await asyncio.wait([asyncio.create_task(tasks.stop([task]))], timeout=5)
    assert done and task.cancelled()
