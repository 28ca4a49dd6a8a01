"""What `wait` and `preflight` do about answers that are still to come."""

import asyncio
from datetime import timedelta

import pytest

from app.cli.commands.wait import WaitOptions, wait
from app.demo import running
from app.session.build import rules
from app.session.multi import MultiSession
from app.session.preflight import assess_all
from app.session.session import Mode, Session
from collectors.errors import UserError
from collectors.live.feed import LiveFeed
from collectors.live.scheduler import Caps
from collectors.store.clock import Clock
from collectors.store.store import Store
from diagnosis.model.meta import Kind
from diagnosis.preflight.context import PreflightOptions
from tests.support.build import KEY, Shop
from tests.support.views import become, remove, session_of

SOON = WaitOptions(timeout=timedelta(seconds=0.2))


@pytest.mark.parametrize(("stalled", "status"), [(True, 1), (False, 3)])
async def test_with_answers_still_due_a_stall_counts_at_the_timeout_and_done_does_not(stalled, status):
    shop = Shop()
    if stalled:
        shop.joining(30)
    session = session_of(shop)
    session.feed.busy = lambda key: key == KEY
    assert await wait(MultiSession([session]), ["shop"], SOON) == status


async def test_a_connection_that_stays_lost_is_out_of_time_although_all_looked_done(capsys):
    shop = Shop()
    shop.source("management", "stale")
    assert await wait(MultiSession([session_of(shop)]), ["shop"], SOON) == 3
    assert "timed out after 0s: retail/shop (the management cluster is stale)" in capsys.readouterr().out


async def test_a_cluster_that_is_deleted_is_not_done():
    shop = Shop()
    shop.joining(1)
    session, attended = session_of(shop), asyncio.Event()
    session.feed.attend = lambda keys: attended.set()
    waiting = asyncio.create_task(wait(MultiSession([session]), ["shop"], WaitOptions()))
    await attended.wait()
    shop.add("cluster.x-k8s.io/v1beta1", "Cluster", "other")
    remove(shop, shop.cluster)
    become(session, shop)
    with pytest.raises(UserError, match="retail/shop was deleted"):
        await waiting


async def test_preflight_wakes_the_clusters_of_a_fleet_that_rest_between_visits(monkeypatch):
    monkeypatch.setattr("app.session.preflight.AT_ONCE", 2)
    async with running("healthy") as demo:
        chosen = rules(demo.settings)
        store = Store(Clock(), chosen.phrases)
        feed = LiveFeed(store, demo.settings.access, caps=Caps(watched=2, total=3))
        session = Session(store, feed, chosen, demo.settings, Mode.DEMO)
        sheet = await assess_all(MultiSession([session]), (), PreflightOptions(), timedelta(seconds=60))
    assert len(sheet.clusters) > 3
    for _, result in sheet.clusters:
        assert result.view.snapshot.source("workload").live, result.view.key
        assert result.view.snapshot.complete >= {Kind.BUDGET, Kind.WEBHOOK}
