"""How `wait` ends, and what it and `preflight` do about answers that are still to come."""

import asyncio
import json
from dataclasses import replace
from datetime import timedelta

import pytest

from app.cli.commands.wait import WaitOptions, wait
from app.demo import running
from app.session.build import rules
from app.session.multi import MultiSession
from app.session.preflight import assess_all, preflight
from app.session.session import Mode, Session
from app.session.waiting import Wave
from collectors.errors import UserError
from collectors.live.feed import LiveFeed
from collectors.live.scheduler import Caps
from collectors.store.clock import Clock
from collectors.store.store import Store
from collectors.store.updates import SourceChanged
from diagnosis.model.meta import Kind
from diagnosis.model.sources import Source, SourceState
from diagnosis.preflight.context import PreflightOptions
from tests.diagnosis.preflight.test_preflight import webhook
from tests.support.build import KEY, NEW, OLD, Shop, ago
from tests.support.views import become, remove, session_of, upgraded

SOON = WaitOptions(timeout=timedelta(seconds=0.2))


@pytest.mark.parametrize(("stalled", "status"), [(True, 1), (False, 3)])
async def test_with_answers_still_due_a_stall_counts_at_the_timeout_and_done_does_not(stalled, status):
    shop = Shop()
    if stalled:
        shop.joining(30)
    session = session_of(shop)
    session.feed.busy = lambda key: key == KEY
    assert await wait(MultiSession([session]), ["shop"], SOON) == status


async def test_a_closing_line_does_not_say_done_while_answers_are_due(capsys):
    session = session_of(Shop())
    session.feed.busy = lambda key: key == KEY
    await wait(MultiSession([session]), ["shop"], replace(SOON, output="json"))
    line = json.loads(capsys.readouterr().out)
    assert (line["event"], line["cluster"]["status"]["verdict"]) == ("timeout", "pending")


async def test_a_connection_that_stays_lost_is_out_of_time_although_all_looked_done(capsys):
    shop = Shop()
    shop.source("management", "stale")
    assert await wait(MultiSession([session_of(shop)]), ["shop"], SOON) == 3
    assert "timed out after 0s: retail/shop (the management cluster is stale)" in capsys.readouterr().out


def test_a_named_cluster_that_is_listed_but_not_yet_diagnosed_is_followed():
    """As when a context answers just before `--timeout 0` looks. With nothing followed, all would be done."""
    session = session_of(Shop())
    session.views.clear()
    session.store.apply(SourceChanged(KEY, Source("workload", SourceState.STALE)))
    wave = Wave(MultiSession([session]), ["shop"])
    wave.update()
    assert [cluster.name for cluster in wave.clusters] == ["retail/shop"]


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


def sites(**shops):
    sessions = [session_of(shop) for shop in shops.values()]
    for context, session in zip(shops, sessions, strict=True):
        session.context = session.feed.label = context
    return MultiSession(sessions)


def joining(minutes):
    shop = Shop()
    shop.joining(minutes)
    return shop


def finished():
    shop = upgraded()
    shop.pool["spec"]["template"]["spec"]["version"] = NEW
    for machine in shop.workers:
        shop.set_version(machine, NEW)
    return shop


async def prints(capsys, words, waiting):
    out = ""
    while words not in (out := out + capsys.readouterr().out):
        assert not waiting.done(), out
        await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    ("to", "status", "words"),
    [
        (OLD, 0, f"done at {OLD}"),
        ("1.30", 0, "done"),
        ("v1.30.13---vmware.1-tkg.1", 0, "done"),
        ("v1.30.13+vmware.1-tkg.2", 3, "has not been requested"),
        ("v1.30.13+vmware.2", 3, "has not been requested"),
        (NEW, 3, "has not been requested"),
        ("v1.30.1", 3, "which is newer than v1.30.1"),
    ],
)
async def test_with_a_target_only_that_version_is_done(capsys, to, status, words):
    shop = Shop()
    shop.cluster["metadata"]["labels"]["run.tanzu.vmware.com/tkr"] = "v1.30.13---vmware.1-tkg.1"
    assert await wait(sites(east=shop), ["shop"], WaitOptions(timeout=timedelta(), to=to)) == status
    assert words in capsys.readouterr().out.splitlines()[-1]


async def test_with_a_target_it_waits_for_the_request_and_for_every_pool(capsys):
    sessions = sites(east=Shop())
    waiting = asyncio.create_task(wait(sessions, ["shop"], WaitOptions(to="v1.31")))
    await prints(capsys, "v1.31 has not been requested: it is set to", waiting)
    become(*sessions, upgraded())
    await prints(capsys, "v1.31 has not been requested for shop-md-0", waiting)
    become(*sessions, finished())
    assert await waiting == 0


async def test_a_held_pool_is_a_third_outcome_and_ends_the_wait(capsys):
    shop = upgraded()
    shop.use_class(NEW, "defer-upgrade")
    assert await wait(sites(east=shop), ["shop"], WaitOptions()) == 3
    assert "retail/shop: held: shop-md-0 is deferred" in capsys.readouterr().out.splitlines()[-1]


async def test_a_workload_cluster_that_may_not_be_read_ends_the_wait_as_unknown(capsys):
    shop = Shop()
    shop.source("workload", "denied")
    assert await wait(sites(east=shop), ["shop"], WaitOptions()) == 3
    assert "retail/shop: unknown: cannot log in" in capsys.readouterr().out.splitlines()[-1]


async def test_the_first_stall_ends_a_wave(capsys):
    assert await wait(sites(east=joining(30), west=joining(1)), [], WaitOptions(output="json")) == 1
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(line["context"], line["event"]) for line in lines if line["final"]] == [
        ("east", "stalled"),
        ("west", "progress"),
    ]


@pytest.mark.parametrize(("recovers", "status"), [(False, 1), (True, 0)])
async def test_keep_going_waits_for_the_others_and_counts_the_last_state(capsys, recovers, status):
    east, west = sessions = sites(east=joining(30), west=joining(1))
    waiting = asyncio.create_task(wait(sessions, [], WaitOptions(keep_going=True)))
    await prints(capsys, "east/retail/shop: stalled", waiting)
    if recovers:
        become(east, finished())
    become(west, finished())
    assert await waiting == status
    assert capsys.readouterr().out.endswith(f"west/retail/shop: done at {NEW}\n")


async def test_a_cluster_that_leaves_the_selection_is_not_done(capsys):
    shop = joining(1)
    sessions = sites(east=shop)
    waiting = asyncio.create_task(wait(sessions, [], WaitOptions()))
    await prints(capsys, "upgrading", waiting)
    next(iter(sessions)).reset()
    assert (await waiting, "no longer matches" in capsys.readouterr().out) == (3, True)


async def test_the_closing_line_names_a_change_left_in_place(capsys):
    shop = Shop()
    change = {"path": ["spec", "paused"], "before": None, "after": True}
    mark = {"version": 1, "id": "a", "object": "MachineDeployment/shop-md-0", "at": ago(9), "by": "ops"}
    shop.pool["metadata"]["annotations"]["stallwatch/change.pause-pool"] = json.dumps(
        mark | {"changes": [change]}
    )
    assert await wait(sites(east=shop), ["shop"], WaitOptions()) == 0
    assert capsys.readouterr().out.endswith(
        "left in place: pause-pool on MachineDeployment/retail/shop-md-0. "
        "To undo, see `stallwatch changes retail/shop --context east`\n"
    )


async def test_a_probe_that_hangs_does_not_keep_preflight_from_its_next_question():
    shop, asked = webhook(Shop(), "CREATE", "pods"), asyncio.Event()
    session = session_of(Shop())

    async def probe(key, probe):
        if probe.target == Kind.WEBHOOK:
            become(session, shop)
        elif probe.target == Kind.ENDPOINTS:
            asked.set()
        else:
            await asyncio.Event().wait()

    session.feed.probe = probe
    checking = asyncio.create_task(preflight(session, [session.views[KEY]], PreflightOptions(), 600))
    await asyncio.wait_for(asked.wait(), 60)
    assert not checking.done()
    checking.cancel()


@pytest.mark.slow
async def test_a_selection_is_done_although_its_clusters_rest_between_visits(monkeypatch, capsys):
    monkeypatch.setattr("app.session.waiting.MOST_ATTENDED", 1)
    monkeypatch.setattr("diagnosis.engine.VISIT_HOLDS", timedelta(seconds=1))
    async with running("healthy", pace=0.02) as demo:
        chosen = rules(demo.settings)
        store = Store(Clock(), chosen.phrases)
        feed = LiveFeed(
            store, replace(demo.settings.access, namespace="team-a"), caps=Caps(watched=1, total=2)
        )
        sessions = MultiSession([Session(store, feed, chosen, demo.settings, Mode.DEMO)])
        status = await wait(sessions, [], WaitOptions(timeout=timedelta(minutes=2)))
    out = capsys.readouterr().out
    assert (status, out.count(": done at "), "still loading" in out) == (0, 2, False), out


@pytest.mark.slow
async def test_preflight_wakes_the_clusters_of_a_fleet_that_rest_between_visits(monkeypatch):
    monkeypatch.setattr("app.session.preflight.AT_ONCE", 2)
    async with running("healthy") as demo:
        chosen = rules(demo.settings)
        store = Store(Clock(), chosen.phrases)
        feed = LiveFeed(store, demo.settings.access, caps=Caps(watched=2, total=3))
        session = Session(
            store, feed, chosen, replace(demo.settings, timeout=timedelta(seconds=60)), Mode.DEMO
        )
        sheet = await assess_all(MultiSession([session]), (), PreflightOptions())
    assert len(sheet.clusters) > 3
    for _, result in sheet.clusters:
        assert result.view.snapshot.source("workload").live, result.view.key
        assert result.view.snapshot.complete >= {Kind.BUDGET, Kind.WEBHOOK}
