"""Long jobs share the event loop, and changes that never stop come in batches."""

import asyncio
from itertools import pairwise

import pytest

from collectors import turns
from collectors.turns import BURST, Priority, RateLimit, take_turn


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(turns, "monotonic", lambda: now[0])
    return now


async def job(name, priority, slices, done, clock, seconds=0.001):
    for _ in range(slices):
        await take_turn(priority)
        done.append(name)
        clock[0] += seconds


async def test_one_turn_of_the_loop_runs_one_slice_however_many_jobs_there_are(clock):
    done, seen = [], [0]
    jobs = asyncio.gather(*(job(name, Priority.USUAL, 5, done, clock) for name in "abcdef"))
    while not jobs.done():
        await asyncio.sleep(0)
        seen.append(len(done))
    assert "".join(done) == "abcdef" * 5
    assert {after - before for before, after in pairwise(seen)} == {0, 1}


async def test_urgent_work_goes_first_but_starves_nothing(clock):
    done = []
    await asyncio.gather(
        job("L", Priority.LOW, 1, done, clock), job("h", Priority.HIGH, 5, done, clock, seconds=0.1)
    )
    assert "".join(done) == "hhhLhh"


async def test_a_cancelled_job_holds_up_no_other(clock):
    done = []
    first, second = (asyncio.create_task(job(name, Priority.HIGH, 2, done, clock)) for name in "ab")
    await asyncio.sleep(0)
    first.cancel()
    await second
    assert done == ["b", "b"]


def test_a_burst_is_free_a_stream_is_paced_and_quiet_earns_a_new_burst(clock):
    limit = RateLimit(10)
    assert [limit.rest() for _ in range(BURST)] == [0] * BURST
    for _ in range(100):
        clock[0] += limit.rest()
    assert clock[0] == pytest.approx(10)
    clock[0] += 3600
    assert [limit.rest() > 0 for _ in range(BURST + 1)] == [False] * BURST + [True]
