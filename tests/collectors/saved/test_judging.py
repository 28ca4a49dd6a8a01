"""As of when saved input is judged, whose each part is, and what its silence proves."""

import json
import os
import socket
from datetime import timedelta

import pytest

from diagnosis.model.logs import Stream
from diagnosis.model.meta import Kind
from tests.support import saved_samples
from tests.support.command_line import check, spawn
from tests.support.saved_samples import BEGAN, SAVED, as_yaml, listing, save, snapshots, stamp

SHOP = [*saved_samples.management(), *saved_samples.nodes(), *saved_samples.pods()]
TWO = [*saved_samples.management(), *saved_samples.management("wiki", "team-b")]
SOON = BEGAN + timedelta(seconds=30)
PREFLIGHT = (
    'I0110 {time}.000000 1 scale.go:213] "Waiting for control plane to pass preflight checks"'
    ' KubeadmControlPlane="{namespace}/{name}-cp" Cluster="{namespace}/{name}" failures="Machine {name}-cp-a'
    " reports EtcdMemberHealthy condition is unknown (Failed to connect to the etcd pod on the"
    ' {name}-cp-a node: unable to create etcd client: context deadline exceeded)"\n'
)


def preflight(minute, name="shop", namespace="team-a"):
    return PREFLIGHT.format(time=f"{10 + minute // 60}:{minute % 60:02}:00", name=name, namespace=namespace)


def test_a_dump_is_judged_as_of_its_latest_time_whatever_the_date_of_its_file(tmp_path):
    dump = save(tmp_path / "dump.yaml", SHOP)
    for modified in (0, 4e9):
        os.utime(dump, (modified, modified))
        assert (check(dump).json["observedAt"], check(dump).cluster["state"]) == (stamp(SAVED), "stalled")
    assert f"as of {stamp(SAVED)}, the latest time in the objects" in check(dump).json["notes"][0]


def test_a_wait_of_unknown_length_is_no_good_news(tmp_path):
    dump = save(tmp_path / "dump.yaml", [*saved_samples.management(seen=SOON), *SHOP[6:]])
    result = check(dump)
    assert (result.status, result.cluster["state"]) == (3, "upgrading")
    assert (
        f"long after {stamp(SOON)}, shop has stalled (etcd-join-timeout). Pass the time with --at"
        in result.err
    )


LEASE = saved_samples.thing("coordination.k8s.io/v1", "Lease", "a", "b", spec={"renewTime": stamp(SAVED)})
LATER = {
    "lease.yaml": [LEASE],
    "shop-cp-a/kubelet.log": f"{SAVED:%b %d %H:%M:%S} shop-cp-a kubelet[812]: Pod sandbox changed\n",
    "timestamp": "2026-01-10 11:55:00.1 +0100 CET m=+0.1\n2026-01-10 12:00:00.1 +0100 CET m=+300.1\n",
    "meta/run.log": json.dumps({"level": "info", "msg": "Results available", "time": stamp(SAVED)}),
}


@pytest.mark.parametrize("name", LATER)
def test_other_files_can_show_that_time_has_passed(tmp_path, name):
    save(tmp_path / "dump.yaml", saved_samples.management(seen=SOON))
    save(tmp_path / name, LATER[name])
    assert (check(tmp_path).json["observedAt"], check(tmp_path).cluster["state"]) == (stamp(SAVED), "stalled")


@pytest.mark.parametrize(("leases", "status"), [(1, 3), (2, 0)])
def test_leases_that_are_renewed_show_when_the_files_were_saved(tmp_path, leases, status):
    renewed = {"renewTime": stamp(SOON)}
    held = [
        saved_samples.thing(LEASE["apiVersion"], "Lease", str(n), "b", spec=renewed) for n in range(leases)
    ]
    assert (
        check(save(tmp_path / "d", [*saved_samples.management(seen=SOON), *SHOP[6:], *held])).status == status
    )


def test_a_time_that_lies_ahead_dates_nothing(tmp_path):
    leaving = {"deletionTimestamp": stamp(SAVED + timedelta(hours=1)), "deletionGracePeriodSeconds": 3600}
    objects = [
        saved_samples.thing("v1", "Pod", "db-0", "apps", metadata=leaving),
        saved_samples.thing("v1", "Pod", "db-1", "apps", created=SAVED.replace(year=2999)),
    ]
    assert check(save(tmp_path / "dump", [*SHOP, *objects])).json["observedAt"] == stamp(SAVED)


def test_at_replaces_the_time_of_a_dump(tmp_path):
    dump = save(tmp_path / "dump.yaml", SHOP)
    assert check(dump, flags=["--at", "2026-01-10T11:00:30+01:00"]).status == 0
    assert check(dump, flags=["--at", stamp(SOON), "--grace", "10s"]).status == 1


def test_a_dump_that_is_newer_than_at_is_remarked_on(tmp_path):
    assert "which is after --at" in check(save(tmp_path / "d", SHOP), flags=["--at", stamp(BEGAN)]).err


def test_a_recording_is_judged_as_of_its_last_line_or_as_if_nothing_changed_since(tmp_path):
    path = save(tmp_path / "run.jsonl", saved_samples.recording(SHOP, until=SOON))
    assert (check(path).status, check(path).json["observedAt"]) == (0, stamp(SOON))
    later = check(path, flags=["--at", "2026-01-10T12:00:00Z"])
    assert (later.patterns, later.json["observedAt"]) == (["etcd-join-timeout"], "2026-01-10T12:00:00Z")
    assert check(path, flags=["--at", "2300-01-01"]).status == 1


def test_at_before_a_recording_is_refused_with_its_span(tmp_path):
    result = check(save(tmp_path / "run", saved_samples.recording(SHOP)), flags=["--at", "2025-01-01"])
    assert result.status == 2
    assert f"from {stamp(BEGAN)} to {stamp(SAVED)}" in result.err


@pytest.mark.parametrize("appended", [False, True])
def test_each_of_several_recordings_is_judged_as_of_its_own_end(tmp_path, appended):
    wiki = saved_samples.recording(
        saved_samples.management("wiki", "team-b"), until=SOON, cluster="team-b/wiki"
    )
    texts = [saved_samples.recording(SHOP), wiki]
    for number, text in enumerate(["".join(texts)] if appended else texts):
        save(tmp_path / f"{number}.jsonl", text)
    states = {cluster["name"]: cluster["state"] for cluster in check(tmp_path).json["clusters"]}
    assert states == {"shop": "stalled", "wiki": "upgrading"}


def test_two_recordings_of_one_cluster_at_one_time_are_refused(tmp_path):
    save(tmp_path / "a", saved_samples.recording(SHOP))
    save(tmp_path / "b", saved_samples.recording(SHOP, at=SOON))
    assert (check(tmp_path).status, "overlap in time" in check(tmp_path).err) == (2, True)


def test_of_an_object_saved_twice_the_newer_version_counts(tmp_path):
    cluster = saved_samples.management()[0]
    paused = cluster | {
        "spec": {"paused": True},
        "metadata": cluster["metadata"] | {"resourceVersion": "101"},
    }
    assert snapshots(save(tmp_path / "dump", [paused, cluster]))["shop"].cluster.paused


CALICO = saved_samples.thing(
    "apps/v1", "DaemonSet", "calico", "calico-system", status={"currentNumberScheduled": 3}
)
RELEASE = saved_samples.thing("run.tanzu.vmware.com/v1alpha3", "TanzuKubernetesRelease", "v1.31.9")
COMPLETENESS = {
    "every namespace": (saved_samples.pods(), Kind.POD, True),
    "one application namespace": ([saved_samples.pod("db-0", "apps", "shop-cp-a")], Kind.POD, False),
    "the etcd pods alone": (saved_samples.pods()[::4], Kind.POD, False),
    "kube-system, beside a CNI elsewhere": ([*saved_samples.pods(), CALICO], Kind.POD, False),
    "one release": (as_yaml(RELEASE), Kind.RELEASE, False),
    "a list of releases": ([RELEASE], Kind.RELEASE, True),
    "all nodes": (saved_samples.nodes(), Kind.NODE, True),
    "some nodes": (saved_samples.nodes()[:2], Kind.NODE, False),
    "budgets of one namespace": ([saved_samples.budget()], Kind.BUDGET, False),
    "budgets of two": ([saved_samples.budget(), saved_samples.budget("other")], Kind.BUDGET, True),
    "budgets with -A": (
        "$ kubectl get pdb -A -o yaml\n" + as_yaml(listing([saved_samples.budget()])),
        Kind.BUDGET,
        True,
    ),
    "pods by label": (
        "$ kubectl get po -A -l a=b -o yaml\n" + as_yaml(listing(saved_samples.pods())),
        Kind.POD,
        False,
    ),
    "a first page": (
        as_yaml(listing(saved_samples.pods()) | {"metadata": {"continue": "x"}}),
        Kind.POD,
        False,
    ),
    "no pods at all": (saved_samples.nodes(), Kind.POD, False),
}


@pytest.mark.parametrize("case", COMPLETENESS)
def test_unseen_is_not_absent(tmp_path, case):
    content, kind, complete = COMPLETENESS[case]
    save(tmp_path / "management.yaml", saved_samples.management())
    save(tmp_path / "workload.yaml", content)
    assert (kind in snapshots(tmp_path)["shop"].complete) is complete


def test_one_machine_of_four_is_not_all_machines(tmp_path):
    objects = saved_samples.management()
    assert Kind.MACHINE in snapshots(save(tmp_path / "all", objects))["shop"].complete
    assert Kind.MACHINE not in snapshots(save(tmp_path / "one", objects[:3]))["shop"].complete


@pytest.mark.parametrize("kept", [slice(1), slice(2), slice(3), slice(1, 5), slice(2, 5), slice(2, 3)])
def test_a_part_of_a_healthy_cluster_raises_no_alarm(tmp_path, kept):
    save(tmp_path / "management.yaml", saved_samples.management(stalled=False)[kept])
    save(
        tmp_path / "workload.yaml", [saved_samples.nodes()[0], saved_samples.pod("db-0", "apps", "shop-cp-a")]
    )
    result = check(tmp_path)
    assert (result.cluster["name"], result.patterns) == ("shop", [])
    assert result.cluster["state"] in ("steady", "unknown")


def test_sources_say_what_the_input_lacks(tmp_path):
    sources = check(save(tmp_path / "d", saved_samples.management())).cluster["sources"]
    assert [(source["name"], source["state"]) for source in sources] == [
        ("management", "live"),
        ("workload", "off"),
    ]


def test_workload_objects_go_to_the_cluster_of_their_nodes(tmp_path):
    save(tmp_path / "management.yaml", TWO)
    save(tmp_path / "one.yaml", [*saved_samples.nodes("wiki"), saved_samples.budget()])
    save(tmp_path / "two.yaml", [*saved_samples.pods("shop"), saved_samples.pod("pending", "apps", "")])
    save(tmp_path / "wiki" / "more.yaml", [saved_samples.budget("other")])
    found = snapshots(tmp_path)
    counts = {name: (len(seen.nodes), len(seen.pods), len(seen.budgets)) for name, seen in found.items()}
    assert counts == {"shop": (0, 13, 0), "wiki": (4, 0, 2)}


def test_workload_objects_of_no_known_cluster_are_not_guessed_at(tmp_path):
    result = check(
        save(tmp_path / "management.yaml", TWO), save(tmp_path / "pdb.yaml", [saved_samples.budget()])
    )
    assert sorted(str(cluster["name"]) for cluster in result.json["clusters"]) == ["None", "shop", "wiki"]
    assert "pdb.yaml" in result.err


def test_the_management_clusters_own_nodes_and_pods_are_left_out(tmp_path):
    save(
        tmp_path / "a.yaml",
        [*saved_samples.management(), *saved_samples.nodes("mgmt", namespace="tkg-system")],
    )
    save(tmp_path / "b.yaml", [saved_samples.pod("capi-controller-manager-1", "capi-system", "other")])
    found = snapshots(tmp_path)
    assert (list(found), found["shop"].nodes, len(found["shop"].pods)) == (["shop"], {}, 0)
    assert check(tmp_path).err.count("Skipped") == 2


@pytest.mark.parametrize(("namespace", "name"), [("team-a", "shop"), (None, None)])
def test_a_workload_dump_alone_is_named_by_its_nodes(tmp_path, namespace, name):
    cluster = check(
        save(tmp_path / "d", [*saved_samples.nodes(namespace=namespace), *saved_samples.pods()])
    ).cluster
    assert (cluster["namespace"], cluster["name"]) == (namespace, name)


def test_events_go_to_the_api_of_what_they_are_about(tmp_path):
    def event(name, namespace, /, **about):
        return saved_samples.thing("v1", "Event", name, namespace, involvedObject=about, reason=name)

    events = [
        event("one", "team-a", kind="KubeadmControlPlane", name="shop-cp"),
        event("two", "apps", apiVersion="v1", kind="Pod", name="db-0"),
    ]
    shop = snapshots(save(tmp_path / "d", [*SHOP, *events]))["shop"]
    assert ([e.reason for e in shop.events], [e.reason for e in shop.workload_events]) == (["one"], ["two"])


@pytest.mark.parametrize(
    "place", ["wiki-cp-new/cloud-init-output.log", "wiki-cp-new/var/log/x", "logs/wiki-cp-new-cloud-init.log"]
)
def test_a_node_log_goes_to_its_machine(tmp_path, place):
    save(tmp_path / "management.yaml", TWO)
    save(tmp_path / place, saved_samples.FAILED_JOIN)
    clusters = check(tmp_path).json["clusters"]
    assert {c["name"]: c["findings"][0]["confidence"] for c in clusters} == {
        "shop": "suspected",
        "wiki": "confirmed",
    }
    assert "ssh:wiki-cp-new" in [source["name"] for source in clusters[1]["sources"]]


def test_a_node_log_in_any_folder_is_placed_by_its_content_or_remarked_on(tmp_path):
    save(tmp_path / "management.yaml", TWO)
    save(tmp_path / "logs" / "a.log", saved_samples.FAILED_JOIN)
    assert "Cannot tell which Machine wrote" in check(tmp_path).err
    certificate = (
        "[certs] etcd/peer serving cert is signed for DNS names [localhost wiki-cp-new] and IPs []\n"
    )
    save(tmp_path / "logs" / "a.log", certificate + saved_samples.FAILED_JOIN)
    assert snapshots(tmp_path)["wiki"].log_lines[0].node == "wiki-cp-new"
    assert check(tmp_path).err == ""


def test_a_log_alone_has_no_cluster_and_its_folder_for_a_node(tmp_path):
    cluster = check(save(tmp_path / "node-7" / "anything.txt", saved_samples.FAILED_JOIN)).cluster
    (finding,) = cluster["findings"]
    assert (cluster["name"], finding["pattern"]) == (None, "etcd-join-timeout")
    assert "node-7" in finding["subject"]


HEALTHY_LOGS = {
    "cloud-init": saved_samples.HEALTHY_JOIN,
    "kubelet": 'I0110 10:00:00.000001  812 kubelet_node_status.go:76] "Successfully registered node"\n',
    "journal": "Jan 10 10:00:00 node-7 kubelet[812]: Flag --pod-infra-container-image has been deprecated\n",
    "containerd": 'time="2026-01-10T10:00:00Z" level=info msg="containerd successfully booted in 0.04s"\n',
    "etcd": '{"level":"info","ts":"2026-01-10T10:00:00Z","caller":"embed/serve.go:103","msg":"ready"}\n',
    "kube-vip": 'time="2026-01-10T10:00:00Z" level=info msg="Starting kube-vip.io [v0.6.4]"\n',
    "klogr": 'I0110 10:00:00.0 1 controller.go:244] controllers/Machine "msg"="Reconcile" "cluster"="a"\n',
    "capv": 'I0110 10:00:00.0 1 vimmachine.go:99] "VM is ready" controller="vspheremachine"\n',
    "json": json.dumps(
        {"ts": 1768039200000, "msg": "Scaling up", "Cluster": {"name": "a", "namespace": "b"}}
    ),
}


@pytest.mark.parametrize("program", HEALTHY_LOGS)
def test_a_healthy_log_is_usable_and_gives_no_finding(tmp_path, program):
    result = check(save(tmp_path / "saved.txt", HEALTHY_LOGS[program]))
    assert (result.status, result.patterns, result.err) == (3, [], "")


def test_logs_appended_to_one_file_keep_their_streams(tmp_path):
    text = HEALTHY_LOGS["journal"] * 20 + saved_samples.FAILED_JOIN + preflight(5)
    lines = snapshots(save(tmp_path / "node-7" / "all.txt", text))[""].log_lines
    assert {(line.stream, line.node) for line in lines} == {
        (Stream.CLOUD_INIT, "node-7"),
        (Stream.CONTROLLER, ""),
    }


def test_two_logs_of_one_kind_do_not_replace_each_other(tmp_path):
    save(tmp_path / "old.log", preflight(1))
    save(tmp_path / "new.log", preflight(2))
    assert [line.at.minute for line in snapshots(tmp_path)[""].log_lines] == [1, 2]


def test_a_controller_log_is_split_by_cluster_and_cut_at_the_time_judged(tmp_path):
    save(tmp_path / "run.jsonl", saved_samples.recording(SHOP))
    save(tmp_path / "kcp.log", "".join(preflight(n) + preflight(n, "shop", "team-z") for n in range(120)))
    for at, last in ((None, SAVED), (SAVED + timedelta(hours=5), SAVED), (BEGAN + timedelta(minutes=7),) * 2):
        lines = snapshots(tmp_path, at=at)["shop"].log_lines
        assert (lines[0].at, lines[-1].at) == (BEGAN, last)
        assert not any("team-z" in line.text for line in lines)


def test_a_controllers_last_words_are_kept_whatever_their_level(tmp_path):
    line = 'I0110 10:{}:00.0 1 rack.go:9] "{}" controller="rack" Cluster="{}"\n'.format
    text = (
        line(10, "Rack is full", "team-a/shop")
        + line(11, "Rack is full", "team-a/shop")
        + line(12, "Ok", "b/c")
    )
    save(tmp_path / "dump.yaml", SHOP)
    lines = snapshots(save(tmp_path / "manager.log", text).parent)["shop"].log_lines
    assert [(line.number, line.message, line.at.minute) for line in lines] == [(2, "Rack is full", 11)]


def test_a_name_picks_one_cluster_from_a_controller_log_alone(tmp_path):
    healthy = preflight(0, "wiki", "team-b").replace("Failed to connect to the etcd pod", "Waiting")
    log = save(tmp_path / "kcp.log", healthy + "".join(map(preflight, range(30))))
    assert (check(log, flags=["shop"]).status, check(log, flags=["team-b/wiki"]).status) == (1, 3)


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["wiki"], ["wiki"]),
        (["team-a/shop"], ["shop"]),
        (["-n", "team-b"], ["wiki"]),
        (["-n", "team-b", "-A"], ["shop", "wiki"]),
        (["-l", "team notin (team-b, x),!other"], ["shop"]),
    ],
)
def test_choosing_among_saved_clusters(tmp_path, flags, names):
    clusters = check(save(tmp_path / "d", TWO), flags=flags).json["clusters"]
    assert [cluster["name"] for cluster in clusters] == names


@pytest.mark.parametrize(
    ("flags", "hint"), [(["shpo"], "Did you mean team-a/shop?"), (["-n", "x"], "team-b/wiki")]
)
def test_choosing_none_of_them_is_wrong_usage(tmp_path, flags, hint):
    result = check(save(tmp_path / "d", TWO), flags=flags)
    assert (result.status, hint in result.err) == (2, True)


def test_saved_input_touches_no_network_and_loads_no_client(tmp_path, monkeypatch):
    path = save(tmp_path / "d", SHOP)
    with monkeypatch.context() as patched:
        patched.delattr(socket, "socket")
        assert check(path).status == 1
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = {line.rpartition("| ")[2].strip() for line in spawn("check", "--from", path).err.splitlines()}
    assert "msgspec" in imported
    assert not imported & {"aiohttp", "asyncssh", "kubernetes", "textual"}
