"""The plans are pure, so their edge cases need no server."""

from dataclasses import replace as amended
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from app.config.settings import Settings
from app.fixes.allowlist import OutOfBounds, check_write
from app.fixes.cluster_access import ClusterAccess
from app.fixes.writer import Writer
from app.session.session import Mode, Session
from collectors.feed import Feed
from collectors.store.clock import Clock
from collectors.store.store import Store
from diagnosis.engine import Rules
from diagnosis.fixes import kube_vip, remediation, tkr
from diagnosis.fixes.actions import Target
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.eligibility import difference
from diagnosis.fixes.plan import ChoiceNeeded, FixContext, NeedsRead, Refusal, Request
from diagnosis.fixes.undo import plan_undo
from diagnosis.model.field_change import Change
from diagnosis.model.findings import Confidence, Finding
from diagnosis.model.fix_inputs import PasswordRunnerInputs, TkrInputs
from diagnosis.model.management import Cluster, HealthCheck, Machine, NodeCheck
from diagnosis.model.meta import ClusterKey, Condition, Kind, Ref
from diagnosis.model.pods import PodIndex
from diagnosis.model.probes import (
    Addresses,
    Answer,
    ApiHealth,
    Connect,
    Container,
    Containers,
    Etcd,
    EtcdMember,
    Load,
    Peers,
    Probe,
    ProbeKind,
)
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.tanzu import Release
from diagnosis.model.workload import Node, Pod
from diagnosis.patterns import built_in
from tests.support.fix_stalls import logged

NOW = datetime(2026, 1, 10, 11, tzinfo=UTC)
KEY = ClusterKey("team-a", "shop")
CLUSTER = Cluster(
    phase="Provisioned",
    kind="Cluster",
    api_version="cluster.x-k8s.io/v1beta1",
    namespace="team-a",
    name="shop",
)
VERSION = "v1.24.10+vmware.1-tkg.2"


def planned(fix, documents, inputs=None, request=(), **held):
    """Objects are given by kind. Any other is absent, and no probe can be made."""
    snapshot = Snapshot(KEY, **{"cluster": CLUSTER, "complete": frozenset(Kind)} | held)
    context = FixContext(Request(fix=fix, **dict(request)), snapshot, NOW, {}, {})
    finding = Finding(
        pattern="",
        confidence=Confidence.CONFIRMED,
        subject=CLUSTER.ref,
        since=NOW,
        summary="",
        inputs=inputs,
        machines=("joiner",),
    )
    while True:
        try:
            return (
                plan_undo(FIXES[fix], context) if context.request.made else FIXES[fix].plan(context, finding)
            )
        except NeedsRead as unread:
            for item in unread.wanted:
                if isinstance(item, Probe):
                    context.answers[item] = Answer(item, NOW, error="SSH is off.")
                else:
                    context.objects[item] = documents.get(item.kind)


def document(uid="u1", metadata=(), **fields):
    return {"metadata": {"uid": uid, **dict(metadata)}, **fields}


def runner(*images, uid="u1"):
    containers = [{"name": f"c{index}", "image": image} for index, image in enumerate(images)]
    return {"DaemonSet": document(uid, spec={"template": {"spec": {"containers": containers}}})}


PULL = PasswordRunnerInputs(daemon_set="runner", wanted_tag="3.10", tag_basis="The nodes say so.")


def test_only_pause_images_are_retagged_whatever_their_registry_or_digest():
    images = ("reg:5000/pause:3.9@sha256:ab", "reg:5000/pause", "reg:5000/menopause:3.9", "pause:3.10")
    (patch,) = planned("set-pause-image", runner(*images), PULL).steps
    assert [(edit.before, edit.after) for edit in patch.edits] == [
        (old, "reg:5000/pause:3.10") for old in images[:2]
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"mount_fails": True}, "cannot fix"),
        ({"wanted_tag": "", "tag_basis": "The nodes disagree."}, "disagree"),
    ],
)
def test_no_tag_is_set_where_none_would_do(fields, message):
    with pytest.raises(Refusal, match=message):
        planned("set-pause-image", runner("pause:3.9"), replace(PULL, **fields))


def test_an_object_made_anew_under_the_same_name_is_another_object():
    old, new = (planned("set-pause-image", runner("pause:3.9", uid=uid), PULL) for uid in "ab")
    assert (difference(old, old), "another UID" in difference(old, new)) == ("", True)


@pytest.mark.parametrize(
    ("uid", "replicas", "message"), [("u2", 0, "another UID"), ("u1", 5, "since the fix, to 5")]
)
def test_an_undo_overwrites_nobody_elses_work(uid, replicas, message):
    made = logged(
        Target("workload", "apps/v1", "Deployment", "a", "b"),
        "u1",
        (Change(("spec", "replicas"), 3, 0),),
        "scale",
    )
    with pytest.raises(Refusal, match=message):
        planned(
            "scale-down-workload",
            {"Deployment": document(uid, spec={"replicas": replicas})},
            request={"made": (made,)},
        )


def test_resume_clears_each_pause_but_never_tanzus_own():
    pauses = {"cluster.x-k8s.io/paused": "", "anywhere.eks.amazonaws.com/paused": "true"}
    paused = document(metadata={"annotations": pauses | {"other": "kept"}}, spec={"paused": True})
    (patch,) = planned("resume-cluster", {"Cluster": paused}).steps
    assert [edit.path[-1] for edit in patch.edits] == ["paused", *pauses]
    check_write(patch)
    paused["metadata"]["annotations"]["tkg.tanzu.vmware.com/paused"] = VERSION
    with pytest.raises(Refusal, match="Tanzu paused"):
        planned("resume-cluster", {"Cluster": paused})


def merged(text):
    release = Release(kind="TanzuKubernetesRelease", name="tkr", version=VERSION)
    existing = document(metadata={"labels": {tkr.LABEL: ""}}, data={"tkrVersions": text})
    documents = {"ConfigMap": existing, release.kind: document()}
    fields = TkrInputs(release="tkr", version=VERSION.replace("+", "---"))
    return planned("allow-tkr", documents, fields, releases=(release,)).steps[0].edits[0].after


@given(
    st.lists(st.from_regex(r"v1\.2[0-3]\.\d(\+|---)vmware\.1", fullmatch=True), max_size=4),
    st.booleans(),
    st.sampled_from(["", "  "]),
    st.sampled_from(["", "\n", "\n# a note", "\r\n"]),
)
def test_the_tkr_list_keeps_what_is_there_in_any_layout(versions, flow, indent, ending):
    lines = yaml.safe_dump(versions, default_flow_style=flow).splitlines()
    assert yaml.safe_load(merged("\n".join(indent + line for line in lines) + ending)) == [*versions, VERSION]


@pytest.mark.parametrize("text", ["v1.23.8+vmware.2", "a: b", "- [", "- 1.24"])
def test_a_tkr_list_that_cannot_be_parsed_is_left_alone(text):
    with pytest.raises(Refusal, match="not a YAML list"):
        merged(text)


def scaled(workload, metadata=(), spec=(), answers=(), **documents):
    pods = PodIndex()
    for namespace, kind, name, node in (
        ("shop", "ReplicaSet", "api-5d8", "cp"),
        ("shop", "ReplicaSet", "api-5d8", "worker"),
        ("shop", "DaemonSet", "agent", "cp"),
        ("shop", "StatefulSet", "db", "worker"),
        ("kube-system", "ReplicaSet", "coredns-5d8", "cp"),
        ("gatekeeper-system", "StatefulSet", "audit", "cp"),
    ):
        labels = {"pod-template-hash": "5d8"}
        pods.put(Pod(f"{name}-{node}", namespace, node=node, owner=Ref(kind, name), labels=labels))
    machines = (Machine(kind="Machine", name="cp", node_name="cp", is_control_plane=True),)
    documents["Deployment"] = document(metadata=metadata, spec={"replicas": 2, **dict(spec)})
    return planned(
        "scale-down-workload",
        documents,
        None,
        request={"workload": workload},
        pods=pods,
        machines=machines,
        answers={answer.probe: answer for answer in answers},
    )


@pytest.mark.parametrize(
    ("millis", "network"),
    [
        (180.0, "Peers connect within 180 ms."),
        (None, "cannot reach cp:2380. A scale-down does not fix that."),
    ],
)
def test_a_scale_down_shows_what_else_may_have_slowed_the_join(millis, network):
    answers = [
        Answer(Probe(ProbeKind.LOAD, "cp"), NOW, Load(0.5, 4, 1, 1)),
        Answer(Probe(ProbeKind.PEERS, "joiner"), NOW, Peers((Connect("cp", "192.0.2.1", 2380, millis),))),
        Answer(Probe(ProbeKind.ETCD, "cp"), NOW, Etcd(True, members=(EtcdMember("f8", learner=True),))),
    ]
    checked = scaled("shop/api", answers=answers).notes["Checked"]
    assert "0.5 on 4 CPUs" in checked and network in checked and "learner f8" in checked
    assert "Cannot read" in scaled("shop/api").notes["Checked"]


@pytest.mark.parametrize("workload", ["", "shop/db", "nothing"])
def test_the_user_picks_from_the_applications_on_the_control_plane(workload):
    with pytest.raises(ChoiceNeeded) as raised:
        scaled(workload)
    assert [choice.value for choice in raised.value.choices] == ["shop/deployment/api"]
    assert [choice.value for choice in raised.value.barred] == [
        "gatekeeper-system/statefulset/audit",
        "kube-system/deployment/coredns",
        "shop/daemonset/agent",
    ]


@pytest.mark.parametrize("workload", ["shop/agent", "kube-system/coredns", "audit"])
def test_a_daemon_set_or_a_system_workload_is_never_scaled(workload):
    with pytest.raises(Refusal, match="never scaled down"):
        scaled(workload)


@pytest.mark.parametrize(
    "spec",
    [
        {"template": {"spec": {"priorityClassName": "system-cluster-critical"}}},
        {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}},
    ],
)
def test_a_scale_down_that_could_not_be_made_good_is_refused(spec):
    with pytest.raises(Refusal, match=r"priority class|deletes its volumes"):
        scaled("shop/api", spec=spec)


def test_the_scale_down_preview_names_the_nodes_and_all_that_would_revert_it():
    autoscaler = {
        "metadata": {"name": "api-hpa"},
        "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "api"}},
    }
    webhook = {"name": "guard.shop", "clientConfig": {"service": {"namespace": "shop"}}}
    plan = scaled(
        "shop/api",
        {"labels": {"argocd.argoproj.io/instance": "storefront"}},
        HorizontalPodAutoscaler={"items": [autoscaler]},
        ValidatingWebhookConfiguration={"items": [{"webhooks": [webhook]}]},
    )
    notes = dict(plan.notes)
    assert notes["Runs on"] == "1 on cp (control plane) and 1 on worker"
    assert "api-hpa" in notes["Reverts"]
    assert "Argo CD application storefront" in notes["Reverts"]
    assert "outage" in plan.risk
    assert "guard.shop" in plan.risk


def test_the_forecast_counts_only_machines_that_a_health_check_would_replace():
    def silent(name, minutes, **fields):
        lost = Condition("Ready", "Unknown", since=NOW - timedelta(minutes=minutes))
        return Machine(kind="Machine", name=name, node_name=name, **fields), Node(
            kind="Node", name=name, conditions=(lost,)
        )

    pairs = [
        silent("due", 9),
        silent("soon", 1),
        silent("exempt", 9, annotations={remediation.SKIP_ANNOTATION: ""}),
    ]
    check = HealthCheck(
        kind="MachineHealthCheck",
        name="mhc",
        node_checks=(NodeCheck("Ready", "Unknown", timedelta(minutes=5)),),
    )
    snapshot = Snapshot(
        KEY, machines=tuple(m for m, _ in pairs), nodes={n.name: n for _, n in pairs}, health_checks=(check,)
    )
    assert "replace 1 Machine when the VIP is back: due. 1 more" in remediation.forecast(snapshot, NOW)
    paused = replace(check, annotations={"cluster.x-k8s.io/paused": ""})
    assert "replace 0 Machines" in remediation.forecast(amended(snapshot, health_checks=(paused,)), NOW)


def test_health_checks_that_cannot_be_listed_are_not_taken_for_none():
    assert "may replace many" in remediation.forecast(Snapshot(KEY), NOW)
    with pytest.raises(Refusal, match="cannot be paused"):
        remediation.hold(FixContext(Request(fix="restart-kube-vip", hold=True), Snapshot(KEY), NOW))


@pytest.mark.parametrize(
    ("resolved", "first", "holder"), [(("192.0.2.10",), "b", "b."), ((), "a", "not known")]
)
def test_the_holder_of_a_vip_that_is_a_dns_name_is_restarted_first(resolved, first, holder):
    addresses = {"a": ("192.0.2.11",), "b": ("192.0.2.10", "192.0.2.12")}
    machines = tuple(
        Machine(kind="Machine", name=n, is_control_plane=True, addresses=a) for n, a in addresses.items()
    )
    cluster = replace(CLUSTER, endpoint_host="shop.example.com")
    snapshot = Snapshot(KEY, cluster=cluster, machines=machines, resolved_endpoint=resolved)
    results = {Probe(ProbeKind.ENDPOINT): ApiHealth(False)}
    for name, own in addresses.items():
        results[Probe(ProbeKind.ETCD, name)] = Etcd(True, True)
        results[Probe(ProbeKind.ADDRESSES, name)] = Addresses(own)
        results[Probe(ProbeKind.CONTAINERS, name)] = Containers((Container(name, "kube-vip", "running"),))
    answers = {probe: Answer(probe, NOW, result) for probe, result in results.items()}
    plan = kube_vip.plan_restart(
        FixContext(Request(fix="restart-kube-vip", hold=False), snapshot, NOW, {}, answers), None
    )
    assert (plan.restarts[0].machine, f"VIP holder: {holder}" in dict(plan.notes)["Checked"]) == (first, True)
    assert not {restart.address for restart in plan.restarts} & set(resolved)


def test_kube_vip_is_not_restarted_on_an_unchecked_quorum():
    machine = Machine(kind="Machine", name="cp", is_control_plane=True, addresses=("192.0.2.11",))
    with pytest.raises(Refusal, match=r"could not be checked.*SSH is off"):
        planned("restart-kube-vip", {}, machines=(machine,))


@pytest.mark.parametrize(
    ("mode", "read_only"), [(Mode.LIVE, True), (Mode.DEMO, True), (Mode.REPLAY, False), (Mode.SAVED, False)]
)
def test_no_writing_client_exists_where_the_session_cannot_write(mode, read_only):
    session = Session(Store(Clock(), ()), Feed(), Rules(()), Settings(read_only=read_only), mode)
    with pytest.raises(OutOfBounds):
        Writer(ClusterAccess(session, KEY))


def test_every_fix_that_a_pattern_offers_exists():
    assert {fix for pattern in built_in() for fix in pattern.fixes} <= FIXES.keys()
