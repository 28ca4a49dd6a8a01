"""From raw bytes of any API version to one snapshot."""

import json
from datetime import timedelta

import pytest

from collectors.store.clock import SetClock
from collectors.store.store import LARGE_FLEET, Store
from collectors.store.updates import LinesSeen, ListFinished, Listing, ListLost, ListStarted, ObjectSeen
from collectors.wire.codecs import Api, codec_for
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.meta import ClusterKey, Kind
from tests.support import api_objects
from tests.support.build import CAPI, KEY, NEW, NOW, VIP, Shop

MACHINES = Listing(Api.MANAGEMENT, CAPI, "Machine")
PODS = Listing(Api.WORKLOAD, "", "Pod", KEY)


def model(api_version, kind, **fields):
    group = api_version.rpartition("/")[0]
    data = json.dumps({"apiVersion": api_version, "metadata": {"name": "a"}, **fields}).encode()
    return codec_for(Api.MANAGEMENT, group, kind).decode(data).to_model(group, kind)


def seen(listing, item, deleted=False):
    return ObjectSeen(listing, codec_for(listing.api, listing.group, listing.kind).from_dict(item), deleted)


@pytest.mark.parametrize(
    ("version", "spec", "status"),
    [
        ("v1alpha3", {"infrastructureTemplate": {"name": "t"}}, {"updatedReplicas": 1}),
        ("v1alpha4", {"machineTemplate": {"infrastructureRef": {"name": "t"}}}, {"updatedReplicas": 1}),
        ("v1beta1", {"machineTemplate": {"infrastructureRef": {"name": "t"}}}, {"updatedReplicas": 1}),
        (
            "v1beta2",
            {"machineTemplate": {"spec": {"infrastructureRef": {"name": "t"}}}},
            {"upToDateReplicas": 1},
        ),
    ],
)
def test_a_control_plane_of_every_version(version, spec, status):
    status["conditions"] = [{"type": "Ready", "status": "False", "reason": "RemediationFailed @ Machine/m"}]
    plane = model(
        f"controlplane.{CAPI}/{version}", "KubeadmControlPlane", spec={"version": NEW, **spec}, status=status
    )
    assert (plane.version, plane.template, plane.updated) == (NEW, "t", 1)
    ready = plane.condition("Ready")
    assert (ready.reason, ready.about, ready.old_style) == (
        "RemediationFailed",
        "Machine/m",
        version != "v1beta2",
    )


def test_a_drain_timeout_in_both_spellings():
    old = model(f"{CAPI}/v1beta1", "Machine", spec={"nodeDrainTimeout": "1h30m0s"})
    new = model(f"{CAPI}/v1beta2", "Machine", spec={"deletion": {"nodeDrainTimeoutSeconds": 5400}})
    assert old.drain_timeout == new.drain_timeout == timedelta(minutes=90)


def test_a_field_of_the_wrong_type_costs_that_field_alone():
    status = {"phase": "Running", "addresses": None, "conditions": [7, {"type": "Ready", "status": True}]}
    machine = model(f"{CAPI}/v1beta1", "Machine", spec={"version": ["?"]}, status=status)
    assert (machine.phase, machine.version, machine.condition("Ready").true) == ("Running", "", True)


@pytest.mark.parametrize(
    ("api_version", "kind", "status"),
    [
        (
            f"infrastructure.{CAPI}/v1beta1",
            "VSphereMachine",
            {"addresses": [{"address": VIP}, {"address": "192.0.2.77"}]},
        ),
        (
            f"infrastructure.{CAPI}/v1beta1",
            "VSphereMachine",
            {"network": [{"ipAddrs": ["fe80::1", "192.0.2.77"]}]},
        ),
        (f"infrastructure.{CAPI}/v1beta1", "VSphereVM", {"addresses": ["192.0.2.77"]}),
        (f"vmware.infrastructure.{CAPI}/v1beta1", "VSphereMachine", {"vmIp": "192.0.2.77"}),
        ("vmoperator.vmware.com/v1alpha1", "VirtualMachine", {"vmIp": "192.0.2.77"}),
        ("vmoperator.vmware.com/v1alpha2", "VirtualMachine", {"network": {"primaryIP4": "192.0.2.77"}}),
    ],
)
def test_the_address_of_a_machine_that_has_no_node_yet(api_version, kind, status):
    shop = Shop()
    shop.machine("shop-cp-new", 1)
    shop.add(api_version, kind, "shop-cp-new", status=status)
    snapshot = shop.snapshot()
    assert snapshot.address_of(snapshot.machine("shop-cp-new")) == "192.0.2.77"


def test_a_fresh_list_removes_what_was_deleted_in_the_gap():
    shop = Shop()
    store = shop.store()
    store.apply(ListLost(MACHINES))
    assert Kind.MACHINE not in store.snapshot(KEY).complete
    for update in (
        ListStarted(MACHINES),
        *(seen(MACHINES, m) for m in shop.control_planes),
        ListFinished(MACHINES),
    ):
        store.apply(update)
    snapshot = store.snapshot(KEY)
    assert Kind.MACHINE in snapshot.complete
    assert [machine.name for machine in snapshot.machines] == [f"shop-cp-old{n}" for n in range(3)]
    assert [departure.machine.name for departure in snapshot.departures] == [
        "shop-md-0-old0",
        "shop-md-0-old1",
    ]


def test_a_deleted_cluster_is_gone_although_its_machines_linger():
    shop = Shop()
    store = shop.store()
    store.apply(seen(Listing(Api.MANAGEMENT, CAPI, "Cluster"), shop.cluster, deleted=True))
    assert (store.clusters(), store.snapshot(KEY)) == ([], None)


def test_only_a_pod_update_that_matters_asks_for_a_new_diagnosis():
    shop = Shop()
    pod = shop.pod("web", "shop-md-0-old0")
    store = shop.store()
    store.take_changed()
    pod["metadata"]["labels"]["revision"] = "2"
    store.apply(seen(PODS, pod))
    assert store.take_changed() == set()
    store.apply(seen(PODS, shop.fail(pod, "CrashLoopBackOff")))
    assert store.take_changed() == {KEY}
    assert [(p.name, p.phase, p.status) for p in store.snapshot(KEY).pods.unhealthy] == [
        ("web", "Running", "CrashLoopBackOff")
    ]


def test_only_the_changes_of_applications_pods_are_held_back_and_only_for_a_moment():
    shop = Shop()
    pod = shop.pod("web", "shop-md-0-old0")
    store = shop.store()
    store.take_changed()
    store.apply(seen(PODS, shop.fail(pod, "CrashLoopBackOff")))
    assert (store.take_changed(patient=True), store.changes.held_until) == (set(), NOW + timedelta(seconds=2))
    store.clock.time = store.changes.held_until
    assert (store.take_changed(patient=True), store.changes.held_until) == ({KEY}, None)
    store.apply(seen(PODS, shop.fail(shop.find("Pod", "etcd-shop-cp-old0"), "Error")))
    assert store.take_changed(patient=True) == {KEY}


def test_a_flood_of_one_phrase_does_not_push_out_a_rare_one():
    store = Shop().store()
    texts = ["etcdserver: slow"] * 500
    texts[250] = "fatal error, exiting"
    store.apply(
        LinesSeen(KEY, tuple(LogLine(Stream.CLOUD_INIT, n, text, node="a") for n, text in enumerate(texts)))
    )
    kept = [line.number for line in store.snapshot(KEY).log_lines]
    assert {0, 250, 499} <= set(kept)
    assert len(kept) < 20


def test_a_change_to_an_unlabelled_control_plane_wakes_its_cluster():
    shop = Shop()
    shop.kcp["metadata"]["labels"] = {}
    store = shop.store()
    store.take_changed(), store.snapshot(KEY)
    shop.kcp["spec"]["version"] = NEW
    store.apply(seen(Listing(Api.MANAGEMENT, f"controlplane.{CAPI}", "KubeadmControlPlane"), shop.kcp))
    assert store.take_changed() == {KEY}
    assert store.snapshot(KEY).control_plane.version == NEW


def test_an_unlabelled_vm_is_found_by_its_machines_reference():
    shop = Shop()
    shop.machine("shop-cp-new", 1)["spec"]["infrastructureRef"]["name"] = "vm-17"
    store = shop.store()
    store.take_changed(), store.snapshot(KEY)
    vm = {"metadata": {"namespace": "retail", "name": "vm-17"}, "status": {"vmIp": "192.0.2.77"}}
    store.apply(seen(Listing(Api.MANAGEMENT, f"vmware.infrastructure.{CAPI}", "VSphereMachine"), vm))
    assert store.take_changed() == {KEY}
    snapshot = store.snapshot(KEY)
    assert snapshot.address_of(snapshot.machine("shop-cp-new")) == "192.0.2.77"


def test_a_large_fleet_is_not_diagnosed_again_for_each_list_that_arrives():
    store = Store(SetClock(NOW), ())
    keys = {ClusterKey("retail", f"shop-{number}") for number in range(LARGE_FLEET + 1)}
    for key in keys:
        store.apply(seen(Listing(Api.MANAGEMENT, CAPI, "Cluster"), {"metadata": key._asdict()}))
    store.apply(ListFinished(Listing(Api.MANAGEMENT, CAPI, "MachineSet")))
    assert store.take_changed(patient=True) == keys
    store.apply(ListFinished(MACHINES))
    assert store.take_changed(patient=True) == set()
    # Losing a list takes proof away, which cannot wait.
    store.apply(ListLost(MACHINES))
    assert store.take_changed(patient=True) == keys


def test_nothing_is_kept_of_a_deleted_cluster_once_its_last_object_is_gone():
    clusters, key = Listing(Api.MANAGEMENT, CAPI, "Cluster"), ClusterKey("team-a", "shop")
    cluster, machine = api_objects.cluster(), api_objects.machine("shop-md-0")
    store = Store(SetClock(NOW), ())
    for update in (seen(clusters, cluster), ListFinished(clusters), seen(MACHINES, machine)):
        store.apply(update)
    for deletion in (seen(clusters, cluster, True), seen(MACHINES, machine, True)):
        store.snapshot(key)
        store.apply(deletion)
    assert store.snapshot(key) is None
    store.apply(seen(clusters, cluster))
    assert store.snapshot(key).departures == ()
