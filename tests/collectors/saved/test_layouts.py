"""The layouts of the tools that write support bundles, each with its traps."""

import json
from copy import deepcopy

import pytest

from diagnosis.model.logs import Stream
from diagnosis.model.meta import Kind
from tests.support import saved_samples
from tests.support.command_line import check
from tests.support.saved_samples import FAILED_JOIN, as_json, as_yaml, listing, packed, save, snapshots, thing

MANAGEMENT, NODES, PODS = saved_samples.management(), saved_samples.nodes(), saved_samples.pods()
MANAGEMENT[-1]["status"]["addresses"] = [{"type": "InternalIP", "address": "192.0.2.16"}]
MANAGEMENT[-2]["status"]["addresses"] = [{"type": "InternalIP", "address": "192.0.2.1"}]
# The management cluster's own.
THEIR_NODES, THEIR_PODS = saved_samples.nodes("mgmt", stalled=False), saved_samples.pods("mgmt")
CRASH = 'E0110 10:30:00.000001 1 run.go:74] "command failed" err="unknown flag: --cloud-provider"\n'


def read(tmp_path, files):
    (only,) = snapshots(save(tmp_path / "bundle.tar.gz", packed(files))).values()
    return only


def without_kinds(objects):
    return [
        {key: value for key, value in item.items() if key not in ("kind", "apiVersion")} for item in objects
    ]


@pytest.mark.parametrize(
    "place",
    [
        "tmp/crashd/192_0_2_16/sudo_cat__var_log_cloud_init_output_log.txt",
        "home/op/.config/tanzu/diagnostics/shop-cp-new/cloud-init-output.log",
        "pods/ticket/shop-cp-new/cloud-init-output.log",
        "clusters/shop/machines/shop-cp-new/cloud-init-output.log",
        "plugins/systemd_logs/results/ip-192-0-2-16.ec2.internal",
        "hostLogs/cloud-init-output/shop-cp-new/archive.tar",
    ],
)
def test_a_log_is_matched_to_its_machine_by_name_or_address(tmp_path, place):
    log = packed({"output.log": FAILED_JOIN}, "tar") if place.endswith(".tar") else FAILED_JOIN
    assert {line.node for line in read(tmp_path, {place: log, "m.yaml": MANAGEMENT}).log_lines} == {
        "shop-cp-new"
    }


@pytest.mark.parametrize("names", [("a", "b"), ("b", "a")])
def test_of_every_served_version_the_fullest_counts(tmp_path, names):
    lossy = json.loads(json.dumps(MANAGEMENT).replace("v1beta1", "v1alpha3").replace('"100"', '"101"'))
    machines = read(tmp_path, dict(zip(names, (MANAGEMENT, lossy), strict=True))).machines
    assert [machine.api_version for machine in machines] == [saved_samples.CAPI] * 4


def test_both_clusters_lists_in_one_folder(tmp_path):
    def daemon_set(uid, pods):
        owned = deepcopy(pods)
        owned[0]["metadata"]["ownerReferences"] = [{"kind": "DaemonSet", "name": "cni", "uid": uid}]
        status = {"desiredNumberScheduled": len(uid)}
        return owned, [
            thing("apps/v1", "DaemonSet", "cni", "kube-system", metadata={"uid": uid}, status=status)
        ]

    lists = [MANAGEMENT, *daemon_set("our", PODS), *daemon_set("theirs", THEIR_PODS)]
    shop = read(tmp_path, {f"kubecapture/list-{number}.yaml": each for number, each in enumerate(lists)})
    assert ({pod.node for pod in shop.pods}, shop.daemon_sets[0].desired) == (
        {f"shop-cp-{s}" for s in "abc"},
        3,
    )


def test_a_management_clusters_bundle_says_nothing_of_the_workload_clusters_inside(tmp_path):
    files = {
        "cluster-resources/custom-resources/all/team-a.json": as_json(MANAGEMENT),
        "cluster-resources/nodes.json": as_json(listing(THEIR_NODES)),
        "cluster-resources/pods/kube-system.json": as_json(listing(THEIR_PODS)),
        "cluster-resources/pod-disruption-budgets/apps.json": as_json(listing([saved_samples.budget()])),
        "cluster-resources/events-errors.json": '["events is forbidden"]',
        "cluster-resources/pods/logs/kube-system/kube-apiserver-mgmt-cp-a/kube-apiserver.log": CRASH,
        "cluster-resources/pods/logs/apps/web-0/web.log": f"{CRASH}{saved_samples.FATAL}\n",
        "hostLogs/mgmt-cp-a/cloud-init-output.log": FAILED_JOIN,
    }
    shop = read(tmp_path, files)
    assert (shop.nodes, list(shop.pods), shop.budgets, shop.log_lines) == ({}, [], (), ())
    result = check(tmp_path)
    assert "They belong to the management cluster itself" in result.err
    assert "could not read something: events is forbidden" in result.err
    assert "add Nodes and Pods from the workload cluster: `kubectl get nodes," in result.json["notes"][0]


def test_troubleshoots_masks_are_no_aliases(tmp_path):
    text = (
        as_yaml(MANAGEMENT).replace("192.0.2.16", "***HIDDEN***").replace("192.0.2.10", "***TOKEN_IP_1a***")
    )
    shop = read(tmp_path, {"team-a.yaml": text})
    assert (len(shop.machines), shop.machines[-1].addresses) == (4, ())


def test_objects_without_kinds_are_told_by_their_fields_or_their_path(tmp_path):
    budgets = [saved_samples.budget(), saved_samples.budget("other")]
    files = {
        "m.yaml": MANAGEMENT,
        "resources/cluster/a.json": json.dumps(without_kinds(NODES)),
        "resources/ns/kube-system/Pods.json": json.dumps(without_kinds(PODS)),
        "resources/ns/apps/policy_v1_poddisruptionbudgets.json": json.dumps(without_kinds(budgets)),
    }
    shop = read(tmp_path, files)
    assert (len(shop.nodes), len(shop.pods), len(shop.budgets)) == (4, 12, 2)


def section(container, pod, text):
    title = f"logs for container {container} of pod kube-system/{pod} ====\n"
    return f"==== START {title}{text}==== END {title}"


@pytest.mark.parametrize(
    "files",
    [
        {
            "kube-system/kube-apiserver-shop-cp-b/logs.txt": section(
                "kube-apiserver", "kube-apiserver-shop-cp-b", CRASH
            )
        },
        {
            "dump.txt": as_json(listing(NODES))
            + section("coredns", "coredns-1", f"{saved_samples.FATAL}\n")
            + section("kube-apiserver", "kube-apiserver-shop-cp-b", CRASH)
            + as_json(listing(PODS))
        },
        {"shop-cp-b/var/log/pods/kube-system_kube-apiserver-shop-cp-b_0f3a/kube-apiserver/0.log": CRASH},
        {"podlogs/kube-system/kube-apiserver-shop-cp-b/logs/kube-apiserver.txt": CRASH},
    ],
    ids=["cluster-info folder", "cluster-info stream", "a node's own", "sonobuoy"],
)
def test_a_static_pods_log_goes_to_its_node(tmp_path, files):
    (line,) = read(tmp_path, {"m.yaml": MANAGEMENT} | files).log_lines
    assert (line.stream, line.container, line.node) == (Stream.CONTAINER, "kube-apiserver", "shop-cp-b")


def test_the_pause_of_clusterctl_move_is_no_cause(tmp_path):
    objects = deepcopy(MANAGEMENT)
    objects[0]["spec"]["paused"] = True
    moved = {f"{item['kind']}_team-a_{item['metadata']['name']}.yaml": json.dumps(item) for item in objects}
    assert not read(tmp_path, moved).cluster.paused
    assert read(tmp_path, {"cluster.yaml": objects}).cluster.paused


def test_objects_of_unknown_kinds_are_reached_from_their_cluster(tmp_path):
    objects = deepcopy(MANAGEMENT)
    objects[-1]["spec"]["infrastructureRef"] = {
        "apiVersion": "racks.example.com/v1",
        "kind": "Slot",
        "name": "s",
    }
    pool = {"apiVersion": "racks.example.com/v1", "kind": "Rack", "name": "r"}
    objects += [
        thing("racks.example.com/v1", "Slot", "s", "team-a", spec={"rackRef": pool}),
        thing("racks.example.com/v1", "Rack", "r", status={"phase": "Full"}),
        thing("racks.example.com/v1", "Rack", "unrelated"),
        thing("v1", "Event", "e", "team-a", involvedObject=objects[-1]["spec"]["infrastructureRef"]),
        thing("apps/v1", "Deployment", "racks-controller", "racks-system"),
    ]
    shop = read(tmp_path, {"m.yaml": objects})
    assert sorted(item.name for item in shop.related) == ["r", "s"]
    assert [event.name for event in shop.events] == ["e"]
    assert ([item.name for item in shop.controllers], Kind.CONTROLLER in shop.complete) == (
        ["racks-controller"],
        False,
    )


def test_many_files_that_are_skipped_for_one_reason_share_a_line(tmp_path):
    files = {f"logs/{number}.txt": "GET /index.html 200\n" for number in range(40)}
    result = check(save(tmp_path / "b.zip", packed(files | {"m.yaml": MANAGEMENT}, "zip")))
    assert "0.txt, and 39 more files like it: it is not a recording" in result.err
    assert "Read 6 objects, and skipped 40 files." in result.json["notes"][0]
