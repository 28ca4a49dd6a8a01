"""`kubectl describe` and `journalctl -o json` give what the YAML and the plain log would."""

import json
import re
import textwrap
from datetime import timedelta

import pytest

from diagnosis.model.logs import Stream
from tests.support import saved_samples
from tests.support.command_line import check
from tests.support.described import DESCRIBED_NODE, DESCRIBED_POD, described
from tests.support.saved_samples import BEGAN, CAPI, FAILED_JOIN, SAVED, condition, journal, save, snapshots

MESSAGE = (
    "Drain not completed yet:\n* Pod apps/db-0: cannot evict\n  * Reason: budget\nError: it says\n\nspec:"
)
KUBE_VIP = (
    "apiVersion: v1\nkind: Pod\nmetadata:\n  name: kube-vip\nspec:\n  containers:\n  - args: []\nstatus: {}"
)


def objects():
    cluster, plane, *machines = saved_samples.management()
    plane["spec"]["kubeadmConfigSpec"] = {
        "files": [{"content": KUBE_VIP, "path": "/etc/kubernetes/manifests/kube-vip.yaml"}]
    }
    new = machines[-1]
    new["metadata"] |= {
        "annotations": {"pre-drain.delete.hook.machine.cluster.x-k8s.io/a": "", "b": "c: d=e"},
        "finalizers": ["machine.cluster.x-k8s.io"],
        "ownerReferences": [{"apiVersion": plane["apiVersion"], "kind": plane["kind"], "name": "shop-cp"}],
    }
    new["status"]["addresses"] = [{"address": "192.0.2.14", "type": "InternalIP"}]
    new["status"]["v1beta2"] = {"conditions": [condition("Drained", "False", message=MESSAGE, reason="Busy")]}
    spec = {"clusterName": "shop", "maxUnhealthy": "40%", "selector": {"matchLabels": {"pool": "1"}}}
    return [
        cluster,
        plane,
        *machines,
        saved_samples.thing(CAPI, "MachineHealthCheck", "a", "team-a", spec=spec),
    ]


TEXT = "\n\n".join(map(described, objects()))


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        f"$ kubectl describe cluster-api\n{TEXT}$ exit\n",
        f"It says:\n```\n{TEXT}```\nThanks\n",
        textwrap.indent(TEXT, "    "),
        TEXT.replace("Events:  <none>\n", ""),
        TEXT.replace("\n", "  \n"),
        TEXT.replace("Provider ID", "Provider I D"),
    ],
    ids=["plain", "prompts", "ticket", "indented", "no events", "trailing spaces", "an older kubectl"],
)
def test_descriptions_give_the_objects_that_yaml_gives(tmp_path, text):
    def read(content):
        shop = snapshots(save(tmp_path / "saved", content))["shop"]
        return shop.cluster, shop.control_plane, shop.machines, shop.health_checks, shop.complete

    assert read(text) == read(objects())
    assert read(text)[1].uses_kube_vip


def test_a_described_node_and_pod(tmp_path):
    save(tmp_path / "management.yaml", saved_samples.management())
    shop = snapshots(save(tmp_path / "nodes.txt", DESCRIBED_NODE + DESCRIBED_POD).parent)["shop"]
    node, (pod,), (event,) = shop.nodes["shop-cp-a"], shop.pods, shop.workload_events
    assert (node.created, node.unschedulable, node.addresses) == (
        saved_samples.LONG_AGO,
        True,
        ("192.0.2.11",),
    )
    assert (node.kubelet_version, node.provider_id) == (saved_samples.OLD, "vsphere://shop-cp-a")
    assert node.taints == ("node-role.kubernetes.io/control-plane", "node.kubernetes.io/not-ready")
    assert node.annotations["cluster.x-k8s.io/cluster-namespace"] == "team-a"
    assert [(c.type, c.status, c.reason, c.message, c.since) for c in node.conditions] == [
        ("DiskPressure", "False", "", "fine", None),
        ("Ready", "False", "KubeletNotReady", "runtime:  not ready", BEGAN),
    ]
    assert (pod.node, pod.ready, pod.restarts) == ("shop-cp-a", False, 7)
    assert [problem.reason for problem in pod.problems] == ["CrashLoopBackOff"]
    assert (event.reason, event.count, event.last) == ("NodeNotReady", 3, SAVED + timedelta(minutes=25))


def test_the_yaml_of_an_object_wins_over_its_description(tmp_path):
    save(tmp_path / "a.yaml", [*saved_samples.management(), *saved_samples.nodes()])
    save(tmp_path / "b.txt", DESCRIBED_NODE)
    assert not snapshots(tmp_path)["shop"].nodes["shop-cp-a"].unschedulable


ENTRIES = [json.loads(line) for line in journal(FAILED_JOIN, "cloud-init").splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "$ journalctl -o json\n" + journal(FAILED_JOIN, "cloud-init") + '{"MESSAGE": "cut o',
        "".join(json.dumps(entry, indent=8) + "\n" for entry in ENTRIES),
        "\n".join(json.dumps(entry | {"MESSAGE": list(entry["MESSAGE"].encode())}) for entry in ENTRIES),
        "\n".join(json.dumps(e | {"MESSAGE": m}) for e in ENTRIES for m in (None, ["again", e["MESSAGE"]])),
    ],
    ids=["lines", "pretty", "bytes", "null and repeated"],
)
def test_a_journal_gives_its_node_its_program_and_its_time(tmp_path, text):
    save(tmp_path / "management.yaml", saved_samples.management(seen=BEGAN))
    save(tmp_path / "plugins" / "systemd_logs", text)
    lines = snapshots(tmp_path)["shop"].log_lines
    assert {(line.node, line.stream, line.at) for line in lines} == {
        ("shop-cp-new", Stream.CLOUD_INIT, SAVED)
    }
    assert check(tmp_path).cluster["findings"][0]["confidence"] == "confirmed"


def test_a_damaged_entry_of_a_journal_is_named(tmp_path):
    result = check(save(tmp_path / "j", journal(FAILED_JOIN, "cloud-init").replace("}", ",}", 1)))
    assert (result.status, "j: skipped 1 damaged line, from line 1." in result.err) == (1, True)


def test_the_management_clusters_described_nodes_are_left_out(tmp_path):
    save(tmp_path / "management.yaml", saved_samples.management())
    theirs = re.sub(".*cluster.x-k8s.io.*\n", "", DESCRIBED_NODE).replace("shop-", "mgmt-")
    save(tmp_path / "describe" / "nodes.txt", theirs)
    assert snapshots(tmp_path)["shop"].nodes == {}


def test_an_error_of_another_program_in_a_journal_is_not_the_kubelets(tmp_path):
    error = 'level=error msg="No such image"'
    save(tmp_path / "nodes.yaml", saved_samples.nodes())
    save(
        tmp_path / "results" / "all", journal(f"{error} one", "kubelet") + journal(f"{error} two", "dockerd")
    )
    assert [(line.node, line.text[-3:]) for line in snapshots(tmp_path)[""].log_lines] == [
        ("shop-cp-new", "one")
    ]


def test_a_journal_of_several_nodes_is_split(tmp_path):
    save(tmp_path / "management.yaml", saved_samples.management())
    healthy = journal(saved_samples.HEALTHY_JOIN, "cloud-init", "shop-cp-a")
    save(tmp_path / "masters.log", healthy + journal(FAILED_JOIN, "cloud-init"))
    lines = snapshots(tmp_path)["shop"].log_lines
    assert {line.node for line in lines if "fatal" in line.text} == {"shop-cp-new"}
    assert {line.node for line in lines if "has joined" in line.text} == {"shop-cp-a"}
