import asyncio
from datetime import timedelta

import pytest

from app.config.settings import Settings
from app.session import session as module
from app.session.session import Mode, Session
from collectors.feed import Feed
from collectors.store.clock import SetClock
from collectors.store.store import Store
from collectors.store.updates import SourceChanged
from diagnosis.engine import Rules
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import Source, SourceState
from tests.support.build import KEY, NOW, Shop
from tests.support.views import session_of


def test_each_deadline_brings_a_diagnosis_and_nothing_else_does():
    shop = Shop()
    shop.joining(1)
    session = session_of(shop)
    while not session.views[KEY].diagnosis.findings:
        before, deadline = session.views[KEY], session.next_deadline()
        session.store.clock.time = deadline - timedelta(milliseconds=1)
        session.step()
        assert session.views[KEY] is before
        session.store.clock.time = deadline
        session.step()
        assert session.views[KEY].diagnosis.at == deadline
    assert session.now() > NOW


FLEET = [ClusterKey("retail", name) for name in "abcde"]


@pytest.fixture
def slow_pass(monkeypatch):
    """A session whose every cluster has changed, and whose pass stops for good after its first slice."""
    stopped = asyncio.Event()

    async def never(_):
        stopped.set()
        await asyncio.Future()

    monkeypatch.setattr(module, "SLICE_SECONDS", -1)
    monkeypatch.setattr(module, "take_turn", never)
    session = Session(Store(SetClock(NOW), ()), Feed(), Rules(()), Settings(), Mode.LIVE)
    for state in (SourceState.CONNECTING, SourceState.LIVE):
        session.step()
        for key in FLEET:
            session.store.apply(SourceChanged(key, Source("workload", state)))
    return session, stopped


def up_to_date(session):
    return [key for key, view in session.views.items() if view.snapshot.source("workload").live]


async def test_a_step_in_the_middle_of_a_long_pass_leaves_no_cluster_behind(slow_pass):
    session, stopped = slow_pass
    async with session.running():
        await stopped.wait()
        assert up_to_date(session) == FLEET[:1]
        session.step()
        assert up_to_date(session) == FLEET


async def test_the_cluster_on_screen_is_diagnosed_before_the_rest_of_the_fleet(slow_pass):
    session, stopped = slow_pass
    session.feed.is_asked_for = lambda key: key == FLEET[3]
    async with session.running():
        await stopped.wait()
        assert up_to_date(session) == [FLEET[3]]
