"""Lists and watches against real API servers, on a good day."""

import asyncio
from dataclasses import replace

import pytest

from collectors.errors import Unavailable, UserError
from collectors.kube import client
from collectors.store.updates import ObjectSeen, SourceChanged
from collectors.watch import listing
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.probes import Probe, ProbeKind
from tests.lab.crds import crd, management_crds
from tests.lab.proxy import FaultProxy
from tests.support import api_objects
from tests.support.watcher import QUICK, SHOP, add_cluster, watching


async def test_both_clusters_are_listed_and_then_followed_with_reads_alone(lab):
    add_cluster(lab)
    first = lab.management.admin.put(api_objects.machine("m1"))
    lab.workload.admin.put(api_objects.node("m1"))
    async with watching(lab.management.kubeconfig()) as watcher:
        assert watcher.machines() == {"m1"}
        assert set(watcher.snapshot().nodes) == {"m1"}
        assert watcher.source("management").live and watcher.source("workload").live
        assert watcher.snapshot().complete >= {Kind.MACHINE, Kind.EVENT, Kind.RELEASE, Kind.POD, Kind.BUDGET}

        lab.management.admin.put(api_objects.machine("m2"))
        lab.management.admin.delete(first)
        lab.workload.admin.put(api_objects.pod("web"))
        await watcher.until(lambda: watcher.machines() == {"m2"} and watcher.pods() == {"web"})
    verbs = {event["verb"] for server in (lab.management, lab.workload) for event in server.audit()}
    assert verbs == {"get", "list", "watch"}


async def test_a_quiet_server_stays_live_and_nothing_is_announced_or_listed_again(lab):
    add_cluster(lab)
    with FaultProxy.opening(lab.management, user="operator") as proxy:
        timing = replace(QUICK, silence=0.3, recheck=60)
        async with watching(lab.management.kubeconfig(server=proxy.url), timing=timing) as watcher:
            watcher.updates.clear()
            await watcher.until(
                lambda: watcher.feed.busy(SHOP) or len(proxy.seen("/machines.*watch=true")) >= 3
            )
            assert not watcher.feed.busy(SHOP)
            await watcher.until(lambda: len(proxy.seen("/readyz")) > 3)
            assert not [update for update in watcher.updates if isinstance(update, SourceChanged)]
            assert len(proxy.seen(r"/machines\?limit=25")) == 1


async def test_lists_are_paged_and_system_pods_follow_the_first_page(lab, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    monkeypatch.setattr(listing, "FIRST_PAGE", 2)
    add_cluster(lab)
    for number in range(5):
        lab.workload.admin.put(api_objects.pod(f"app-{number}", "aaa"))
    lab.workload.admin.put(api_objects.pod("etcd-m1", "kube-system"))
    async with watching(lab.management.kubeconfig()) as watcher:
        seen = [u for u in watcher.updates if isinstance(u, ObjectSeen) and u.listing.kind == "Pod"]
        assert [update.object.metadata.name for update in seen[:4]] == ["app-0", "app-1", "etcd-m1", "app-2"]
        assert len(watcher.pods()) == 6
    assert sum("/pods?limit=2&continue=" in event["requestURI"] for event in lab.workload.audit()) == 2


@pytest.mark.parametrize("refused", [False, True])
async def test_a_long_first_list_comes_from_the_cache_or_else_in_pages(lab, monkeypatch, refused):
    monkeypatch.setattr(listing, "LONG_LIST", 2)
    add_cluster(lab)
    names = {f"m{number}" for number in range(3)}
    for name in names:
        lab.management.admin.put(api_objects.machine(name))
    cached = r"/machines\?limit=500&resourceVersion=0$"
    with FaultProxy.opening(lab.management, user="operator") as proxy:
        if refused:
            proxy.inject(cached, status=429)
        async with watching(lab.management.kubeconfig(server=proxy.url)) as watcher:
            await watcher.until(lambda: watcher.machines() == names)
        assert len(proxy.seen(cached)) == 1
        assert len(proxy.seen("/machines.*continue=")) == refused


def add_machines_with_infrastructure(lab, count):
    add_cluster(lab)
    for name in (f"m{number}" for number in range(count)):
        lab.management.admin.put(api_objects.machine(name))
        metadata = {"name": name, "namespace": "team-a", "labels": {"cluster.x-k8s.io/cluster-name": "shop"}}
        kind = {"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "VSphereMachine"}
        lab.management.admin.put(
            kind | {"metadata": metadata, "spec": {"template": "t", "network": {"devices": []}}}
        )


async def test_a_list_that_takes_us_long_to_read_is_no_outage_and_keeps_its_precedence(lab, monkeypatch):
    timing = replace(QUICK, patience=3.0)

    async def turn_on_a_busy_computer(_):
        await asyncio.sleep(timing.patience / 10)
        return 0.0

    monkeypatch.setattr(listing, "LONG_LIST", 1)
    monkeypatch.setattr(listing, "take_turn", turn_on_a_busy_computer)
    add_machines_with_infrastructure(lab, 14)
    async with watching(lab.management.kubeconfig(), timing=timing) as watcher:
        assert len(watcher.machines()) == len(watcher.snapshot().infrastructure) == 14
    sources = [update.source for update in watcher.updates if isinstance(update, SourceChanged)]
    assert [(s.state, s.detail) for s in sources if s.name == "management"] == [
        ("connecting", ""),
        ("live", ""),
    ]
    kinds = [update.listing.kind for update in watcher.updates if isinstance(update, ObjectSeen)]
    assert [kind for kind in kinds if kind.endswith("Machine")] == ["Machine"] * 14 + ["VSphereMachine"] * 14


async def test_other_long_lists_give_way_to_the_machines_but_not_for_ever(lab, monkeypatch):
    monkeypatch.setattr(listing, "LONG_LIST", 1)
    add_machines_with_infrastructure(lab, 2)
    with FaultProxy.opening(lab.management, user="operator") as proxy:
        proxy.inject(r"/machines\?.*resourceVersion=0$", "hang")
        kubeconfig, timing = lab.management.kubeconfig(server=proxy.url), replace(QUICK, patience=2.0)
        async with watching(kubeconfig, timing=timing, settle=False) as watcher:
            await watcher.until(lambda: watcher.snapshot() and len(watcher.snapshot().infrastructure) == 2)
        (asked,) = proxy.seen(r"/vspheremachines\?.*resourceVersion=0$")
        assert asked - min(proxy.seen(r"/vspheremachines\?limit=1$")) >= timing.patience / 2


async def test_long_lists_come_compressed(lab, monkeypatch):
    encodings, read = set(), client.read_reply

    async def noting(response, began):
        encodings.add(response.headers.get("Content-Encoding"))
        return await read(response, began)

    monkeypatch.setattr(client, "read_reply", noting)
    add_cluster(lab)
    pod = api_objects.pod("large")
    pod["metadata"]["annotations"] = {"padding": "x" * 200_000}
    lab.workload.admin.put(pod)
    async with watching(lab.management.kubeconfig()) as watcher:
        assert watcher.pods() == {"large"} and "gzip" in encodings


async def test_namespace_and_selector_narrow_the_fleet(lab):
    for name, namespace, tier in (("a", "one", "gold"), ("b", "one", "tin"), ("c", "two", "gold")):
        lab.management.admin.put(api_objects.cluster(name, namespace, labels={"tier": tier}))
        lab.management.admin.put(api_objects.machine(f"{name}-1", name, namespace))
    async with watching(lab.management.kubeconfig(), namespace="one", selector="tier=gold") as watcher:
        assert watcher.store.clusters() == [ClusterKey("one", "a")]
        assert "no Secret one/a-kubeconfig" in watcher.source("workload", ClusterKey("one", "a")).detail
    with pytest.raises(UserError, match="not a label selector"):
        async with watching(lab.management.kubeconfig(), selector="tier in ("):
            pass


async def test_a_feed_that_gives_up_does_not_look_settled_while_it_closes(lab, monkeypatch):
    async with watching(lab.management.kubeconfig(), selector="tier in (", settle=False) as watcher:
        close, busy = watcher.feed.nodes.close, []

        async def noting():
            busy.append(watcher.feed.busy(None))
            await close()

        monkeypatch.setattr(watcher.feed.nodes, "close", noting)
        with pytest.raises(UserError, match="not a label selector"):
            await watcher.until(lambda: False)
    assert busy == [True]


async def test_a_cluster_without_cluster_api_is_called_a_workload_cluster(lab):
    with pytest.raises(UserError, match="looks like a workload cluster"):
        async with watching(lab.workload.kubeconfig()):
            pass


async def test_a_kind_that_is_installed_later_is_watched_and_one_that_goes_is_let_go(lab):
    add_cluster(lab)
    vm = {"apiVersion": "vmoperator.vmware.com/v1alpha2", "kind": "VirtualMachine"}
    metadata = {"name": "m1", "namespace": "team-a", "labels": {"cluster.x-k8s.io/cluster-name": "shop"}}
    async with watching(lab.management.kubeconfig()) as watcher:
        added = crd("vmoperator.vmware.com", "v1alpha2", "VirtualMachine")
        lab.management.set_crds([*management_crds("v1beta1"), added])
        stored = lab.management.admin.put(vm | {"metadata": metadata})
        await watcher.until(lambda: [item.name for item in watcher.snapshot().infrastructure] == ["m1"])

        lab.management.admin.delete(stored)
        lab.management.set_crds(management_crds("v1beta1"))
        kinds = watcher.feed.management.reflectors
        await watcher.until(lambda: all(listing.kind != "VirtualMachine" for listing in kinds))
        await watcher.until(lambda: watcher.source("management").detail == "")


async def test_the_stored_version_is_read_since_it_needs_no_conversion_webhook(lab):
    both = crd("vmoperator.vmware.com", "v1alpha1", "VirtualMachine")
    stored = both["spec"]["versions"][0]
    versions = [stored, stored | {"name": "v1alpha2", "storage": False}]
    lab.use("v1beta1", [both | {"spec": both["spec"] | {"versions": versions}}])
    async with watching(lab.management.kubeconfig()) as watcher:
        served = watcher.feed.management.discovery.find("vmoperator.vmware.com", "VirtualMachine")
        assert served.versions == ("v1alpha1", "v1alpha2")


async def test_a_cluster_that_is_deleted_while_open_is_let_go(lab):
    with FaultProxy((lab.workload.host, lab.workload.port)) as proxy:
        cluster = add_cluster(lab, server=proxy.url)
        async with watching(lab.management.kubeconfig()) as watcher:
            watcher.feed.attend([SHOP])
            assert proxy.connections
            lab.management.admin.delete(cluster)
            await watcher.until(lambda: SHOP not in watcher.session.views and not proxy.connections)
            with pytest.raises(Unavailable, match="no longer exists"):
                await watcher.feed.probe(SHOP, Probe(ProbeKind.ENDPOINT))

            lab.management.admin.put(api_objects.cluster())
            await watcher.until(lambda: watcher.snapshot() and Kind.NODE in watcher.snapshot().complete)


async def test_ages_follow_the_servers_clock(lab):
    with FaultProxy.opening(lab.management, user="operator") as proxy:
        proxy.inject("/readyz", status=200, body=b"ok", headers={"Date": "Sat, 10 Jan 2015 11:00:00 GMT"})
        async with watching(lab.management.kubeconfig(server=proxy.url)) as watcher:
            await watcher.until(lambda: watcher.session.now().year == 2015)
