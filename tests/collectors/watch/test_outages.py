"""Real API servers on a bad day. After any gap, the view must equal the server's."""

import asyncio
import json
import re
from dataclasses import replace
from itertools import pairwise

import pytest

from collectors.kube.timing import Timing
from collectors.store.updates import ListLost, SourceChanged
from collectors.watch import listing, server
from diagnosis.model.meta import Kind
from tests.lab.proxy import FaultProxy
from tests.support import api_objects
from tests.support.watcher import HARD_OF_HEARING, IMPATIENT, QUICK, SHOP, add_cluster, watching

LISTS, WATCHES = r"/machines\?limit=(25|500)", r"/machines\?watch=true"


@pytest.fixture
def proxy(lab):
    """It opens the HTTP of the management cluster, which has the Machines `old` and `kept`."""
    lab.management.admin.put(api_objects.cluster())
    for name in ("old", "kept"):
        lab.management.admin.put(api_objects.machine(name))
    with FaultProxy.opening(lab.management, user="operator") as proxy:
        proxy.kubeconfig = lab.management.kubeconfig(server=proxy.url)
        yield proxy


def replace_machine(lab):
    lab.management.admin.delete(api_objects.machine("old"))
    lab.management.admin.put(api_objects.machine("new"))


async def catch_up(watcher):
    await watcher.until(
        lambda: (
            watcher.machines() == {"kept", "new"}
            and watcher.source("management").live
            and Kind.MACHINE in watcher.snapshot().complete
        )
    )


def error_event(code, message):
    status = {"kind": "Status", "status": "Failure", "code": code, "message": message}
    return json.dumps({"type": "ERROR", "object": status}).encode() + b"\n"


def test_the_default_limits_add_up_to_the_promised_fifteen_seconds():
    timing = Timing()
    assert timing.heartbeat + timing.answer + timing.tick < 15
    assert timing.patience + timing.tick < 15


async def test_a_cut_watch_resumes_without_a_list(lab, proxy):
    async with watching(proxy.kubeconfig) as watcher:
        await watcher.until(lambda: proxy.seen(WATCHES))
        proxy.cut("watch=true")
        replace_machine(lab)
        await catch_up(watcher)
        assert len(proxy.seen(LISTS)) == 1


@pytest.mark.slow
async def test_a_restart_with_compaction_loses_no_deletion(lab):
    add_cluster(lab)
    old = lab.workload.admin.put(api_objects.pod("old"))
    with FaultProxy((lab.workload.host, lab.workload.port)) as gap:
        lab.management.admin.put(lab.kubeconfig_secret(*SHOP, gap.url))
        async with watching(lab.management.kubeconfig()) as watcher:
            gap.refuse()
            source = await watcher.state("workload", "stale")
            assert source.last_seen and f"{gap.host}:{gap.port}" in source.detail
            assert watcher.pods() == {"old"} and Kind.POD not in watcher.snapshot().complete
            assert watcher.source("management").live

            lab.workload.admin.delete(old)
            lab.workload.admin.put(api_objects.pod("new"))
            lab.etcd.compact()
            await asyncio.to_thread(lab.workload.restart)
            gap.heal()
            await watcher.until(lambda: watcher.pods() == {"new"} and Kind.POD in watcher.snapshot().complete)
            await watcher.state("workload", "live")


@pytest.mark.parametrize(
    "reply",
    [
        {"status": 410},
        {"status": 200, "body": error_event(410, "too old resource version")},
        {"status": 200, "body": error_event(504, "Too large resource version")},
        {"status": 200, "body": b"<html>\n"},
    ],
    ids=["410", "410 in the stream", "another error in the stream", "not JSON"],
)
async def test_a_watch_that_cannot_resume_lists_again(lab, proxy, reply):
    async with watching(proxy.kubeconfig) as watcher:
        await watcher.until(lambda: proxy.seen(WATCHES))
        proxy.mute(WATCHES)
        replace_machine(lab)
        proxy.inject(WATCHES, times=1, **reply)
        proxy.cut(WATCHES)
        await catch_up(watcher)
        assert len(proxy.seen(LISTS)) == 2


async def test_a_server_restored_from_backup_is_listed_again(lab, proxy):
    async with watching(proxy.kubeconfig) as watcher:
        proxy.refuse()
        await watcher.state("management", "stale")
        proxy.heal()
        proxy.inject(r"/machines\?limit=1$", status=200, body=b'{"metadata": {"resourceVersion": "2"}}')
        await watcher.until(lambda: len(proxy.seen(LISTS)) == 2)


async def test_a_list_that_goes_stale_halfway_still_removes_what_was_deleted(lab, proxy, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 1)
    async with watching(proxy.kubeconfig, timing=replace(IMPATIENT, page=2)) as watcher:
        await watcher.until(lambda: proxy.seen(WATCHES))
        proxy.mute(WATCHES)
        replace_machine(lab)
        proxy.inject(WATCHES, status=410, times=1)
        proxy.inject("/machines.*continue=", "hang", times=1)
        proxy.cut(WATCHES)
        await watcher.until(lambda: Kind.MACHINE not in watcher.snapshot().complete)
        await catch_up(watcher)


async def test_retry_after_is_obeyed_and_check_waits_it_out(proxy):
    proxy.inject(LISTS, status=429, headers={"Retry-After": "1"}, times=2)
    proxy.inject("GET /apis$", status=503, times=1)
    async with watching(proxy.kubeconfig) as watcher:
        assert watcher.machines() == {"old", "kept"}
    assert [later - earlier >= 1 for earlier, later in pairwise(proxy.seen(LISTS))] == [True, True]


async def test_the_source_is_live_once_all_is_listed_even_while_a_watch_is_being_renewed(proxy):
    proxy.inject(r"/clusters\?watch=true", status=503)
    proxy.inject("/machines", status=429, headers={"Retry-After": "1"}, times=1)
    async with watching(proxy.kubeconfig, timing=replace(QUICK, patience=60)) as watcher:
        assert watcher.source("management").live


async def test_a_kind_that_keeps_failing_makes_the_source_stale_only_if_it_is_essential(lab, proxy):
    proxy.inject("/tanzukubernetesreleases", status=500)
    async with watching(proxy.kubeconfig, timing=IMPATIENT) as watcher:
        await watcher.until(
            lambda: "Cannot read tanzukubernetesreleases: HTTP 500" in watcher.source("management").detail
        )
        await watcher.state("management", "live")
        assert Kind.RELEASE not in watcher.snapshot().complete

        proxy.inject("/machines", status=503)
        proxy.cut(WATCHES)
        replace_machine(lab)
        await watcher.until(lambda: re.search(r"\bmachines\b", watcher.source("management").detail))
        assert watcher.source("management").state == "stale"
        assert Kind.MACHINE not in watcher.snapshot().complete
        proxy.heal()
        await catch_up(watcher)


async def test_a_server_that_goes_silent_is_stale_with_its_age_and_then_catches_up(lab, proxy):
    async with watching(proxy.kubeconfig, timing=HARD_OF_HEARING) as watcher:
        await watcher.state("management", "live")
        proxy.freeze()
        replace_machine(lab)
        source = await watcher.state("management", "stale")
        assert "does not answer" in source.detail
        # Its age counts from the last answer, and not from when the next was given up on.
        assert (watcher.session.now() - source.last_seen).total_seconds() > HARD_OF_HEARING.answer / 2
        # The server has no such kinds, so there is no list of them to lose.
        assert watcher.snapshot().complete == {Kind.MACHINE_POOL, Kind.DRAIN_RULE}
        proxy.heal()
        await catch_up(watcher)


async def test_a_watch_that_alone_goes_silent_is_opened_anew(lab, proxy):
    async with watching(proxy.kubeconfig, timing=replace(IMPATIENT, silence=0.5)) as watcher:
        await watcher.until(lambda: proxy.seen(WATCHES))
        proxy.mute(WATCHES)
        replace_machine(lab)
        await catch_up(watcher)


async def test_an_api_server_whose_etcd_is_down_is_stale(proxy):
    async with watching(proxy.kubeconfig) as watcher:
        proxy.inject("/readyz", status=500, body=b"[+]ping ok\n[-]etcd failed: reason withheld\n")
        assert "its etcd does not" in (await watcher.state("management", "stale")).detail
        assert Kind.MACHINE not in watcher.snapshot().complete
        proxy.heal()
        await watcher.state("management", "live")
        assert Kind.MACHINE in watcher.snapshot().complete


async def test_after_a_sleep_nothing_counts_as_fresh_until_it_has_reconnected(lab, proxy, monkeypatch):
    async with watching(proxy.kubeconfig) as watcher:
        await watcher.until(lambda: proxy.seen(WATCHES))
        watcher.updates.clear()
        proxy.mute("watch=true")
        replace_machine(lab)
        wall_clock = server.time
        monkeypatch.setattr(server, "time", lambda: wall_clock() + 3600)
        # A watch that the server refused is opened anew, unmuted, and can catch up before the next heartbeat.
        await watcher.until(
            lambda: any(isinstance(u, SourceChanged) and "asleep" in u.source.detail for u in watcher.updates)
        )
        await catch_up(watcher)
        assert any(isinstance(u, ListLost) and u.listing.kind == "Machine" for u in watcher.updates)


@pytest.mark.parametrize(
    ("fault", "state"),
    [
        (lambda proxy: proxy.refuse(), "unreachable"),
        (lambda proxy: proxy.freeze(), "unreachable"),
        (lambda proxy: proxy.inject("", status=502), "unreachable"),
        (
            lambda proxy: proxy.inject("", status=200, body=b"<html>Sign in to the Wi-Fi</html>"),
            "unreachable",
        ),
        (lambda proxy: proxy.inject(r"(?<!/clusters)\?.*limit=(25|500)", "hang"), "stale"),
    ],
    ids=["dead", "silent", "gateway error", "not Kubernetes", "lists hang"],
)
async def test_the_feed_stops_being_busy_on_a_server_that_does_not_serve(proxy, fault, state):
    fault(proxy)
    async with watching(
        proxy.kubeconfig, timing=IMPATIENT if state == "stale" else HARD_OF_HEARING
    ) as watcher:
        assert watcher.source("management").state == state
        assert watcher.source("management").detail


async def test_a_bug_in_one_collector_is_reported_and_the_rest_go_on(lab, proxy, monkeypatch):
    original = listing.Lister.list

    async def broken(self, *arguments):
        if self.resource.plural == "tanzukubernetesreleases":
            raise KeyError("oops")
        return await original(self, *arguments)

    monkeypatch.setattr(listing.Lister, "list", broken)
    async with watching(proxy.kubeconfig, timing=IMPATIENT) as watcher:
        await watcher.until(lambda: "An error in stallwatch" in watcher.source("management").detail)
        replace_machine(lab)
        await catch_up(watcher)
