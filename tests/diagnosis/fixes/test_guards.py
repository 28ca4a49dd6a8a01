"""The general fixes, planned from the real diagnosis: what each writes, and each reason not to."""

from dataclasses import replace

import pytest

from app.fixes.allowlist import OutOfBounds, check_write
from diagnosis.fixes import remediation
from diagnosis.fixes.actions import Target
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.plan import ChoiceNeeded, FixContext, NoEffect, Refusal, Request
from diagnosis.model.probes import ProbeKind
from tests.diagnosis.fixes.test_marks import forge
from tests.support.build import NEW, NOW, ago, say
from tests.support.fix_refusals import (
    GUARDS,
    LEARNER,
    NAMELESS,
    PAUSED,
    external_etcd,
    marked,
    receipt,
    with_claim,
)
from tests.support.fix_stalls import (
    BlockedDrain,
    LostControlPlane,
    LostWorker,
    RemediationLoop,
    StuckController,
    annotate,
)


def edits(plan):
    for write in plan.writes:
        check_write(write)
    return [(edit.path[-1], edit.before, edit.after) for edit in plan.patches[-1].edits]


@pytest.mark.parametrize("guard", GUARDS, ids=str)
def test_it_refuses(guard):
    with pytest.raises(Refusal, match=guard.says):
        guard.built().plan(guard.fix)


def test_a_blocked_drain_offers_the_replica_before_the_weaker_budget():
    assert BlockedDrain().only("drain-blocked").fixes == ("add-replica", "relax-budget")
    assert "outage" in FIXES["relax-budget"].risk


@pytest.mark.parametrize("least", [2, "60%"])
def test_a_replica_is_added_where_it_frees_one_eviction(least):
    stall = BlockedDrain(minAvailable=least)
    with_claim(stall, "ReadWriteMany")
    annotate(stall.app, "meta.helm.sh/release-name", "api")
    plan = stall.plan("add-replica")
    assert edits(plan) == [("replicas", 2, 3)]
    assert "Helm release api" in dict(plan.notes)["Reverts"]


@pytest.mark.parametrize(
    ("rule", "after"),
    [
        ({"minAvailable": 2}, 1),
        ({"minAvailable": 5}, 1),
        ({"minAvailable": "100%"}, 1),
        ({"maxUnavailable": "0%"}, 1),
    ],
)
def test_a_budget_is_relaxed_by_one_pod_in_the_field_that_it_has(rule, after):
    ((field, before),) = rule.items()
    assert edits(BlockedDrain(**rule).plan("relax-budget")) == [(field, before, after)]


def test_for_a_pod_that_is_not_ready_the_ready_ones_stay_protected():
    stall = BlockedDrain()
    stall.unready(0)
    assert edits(stall.plan("relax-budget")) == [("unhealthyPodEvictionPolicy", None, "AlwaysAllow")]


@pytest.mark.parametrize("namespace", ["istio-system", "cert-manager", "kube-system"])
def test_the_plan_and_the_writing_client_agree_on_what_is_the_system(namespace):
    stall = BlockedDrain()
    (step,) = stall.plan("add-replica").patches
    with pytest.raises(OutOfBounds):
        check_write(replace(step, target=Target("workload", "apps/v1", "Deployment", namespace, "api")))
    for item in (stall.app, stall.budget, *stall.pods):
        item["metadata"]["namespace"] = namespace
    with pytest.raises(Refusal, match="part of the system"):
        stall.plan("add-replica")


def test_a_machine_that_is_already_going_does_not_stop_a_pause():
    stall = RemediationLoop()
    marked(stall.leaving(stall.booted("shop-md-0-new-b", 22), 0))
    assert edits(stall.plan("pause-health-check")) == [(PAUSED, None, "stallwatch")]


def test_a_mark_that_came_just_before_the_pause_is_reported():
    stall = RemediationLoop()
    plan = stall.plan("pause-health-check")
    annotate(stall.check, PAUSED, "stallwatch")
    assert plan.awaited(FixContext(Request(fix="pause-health-check"), stall.snapshot(), NOW)) == ""
    marked(stall.joiner)
    with pytest.raises(NoEffect, match="new-c was marked"):
        plan.awaited(FixContext(Request(fix="pause-health-check"), stall.snapshot(), NOW))


def test_the_hold_of_a_kube_vip_restart_does_not_freeze_a_mark():
    stall = RemediationLoop()
    marked(stall.workers[0])
    with pytest.raises(Refusal, match=r"deleted even if it recovers\. .* add --no-hold-remediation"):
        remediation.hold(FixContext(Request(fix="restart-kube-vip", hold=True), stall.snapshot(), NOW))


def test_of_two_pools_or_machines_the_user_chooses():
    stall = LostWorker()
    stall.second_pool()
    for fix, values in (
        ("pause-pool", ["shop-md-0", "shop-md-1"]),
        ("replace-machine", ["shop-md-0-new-a", "shop-md-1-new-a"]),
    ):
        with pytest.raises(ChoiceNeeded) as raised:
            stall.plan(fix)
        assert [choice.value for choice in raised.value.choices] == values
        chosen = Request(fix=fix).choosing(raised.value.choices[0])
        assert stall.plan(chosen).patches[-1].target.name == values[0]
    assert stall.plan("pause-pool", pool="shop-md-1").patches[0].target.name == "shop-md-1"
    with pytest.raises(Refusal, match="is about shop-md-0-old-0"):
        stall.plan("replace-machine", machine="shop-md-0-old-0")


@pytest.mark.parametrize("since", ["another cause", "one has joined", "a later fix"])
def test_an_earlier_replacement_does_not_count_against_a_new_fault(since):
    stall = LostWorker()
    receipt(
        stall.new_set,
        "shop-md-0-new-gone",
        60,
        "cni-not-ready" if since == "another cause" else "node-never-joined",
    )
    if since == "one has joined":
        stall.running("shop-md-0-new-good", 50, NEW)
    if since == "a later fix":
        budget = stall.add("policy/v1", "PodDisruptionBudget", "api", "payments")
        forge(budget, "relax-budget", (["spec", "minAvailable"], 2, 1), at=ago(5))
    assert edits(stall.plan("replace-machine")) == [("cluster.x-k8s.io/remediate-machine", None, "")]


@pytest.mark.parametrize(
    ("voters", "members", "version", "kind"),
    [
        (1, (), "", ProbeKind.ETCD),
        (3, (LEARNER,), "", ProbeKind.ETCD_POD),
        (1, (LEARNER,), "v1.13.0", ProbeKind.ETCD),
        (3, (NAMELESS,), "v1.13.2", ProbeKind.ETCD),
    ],
)
def test_a_control_plane_machine_is_replaced_where_its_member_is_cleared_away(voters, members, version, kind):
    stall = LostControlPlane(voters)
    stall.etcd(*members, kind=kind)
    stall.controller(version or "latest", "control-plane-kubeadm")
    plan = stall.plan("replace-machine")
    assert [write.target.kind for write in plan.writes] == ["KubeadmControlPlane", "Machine"]
    assert f"etcd has {voters} healthy voter" in dict(plan.notes)["etcd"]
    assert edits(plan)


def test_with_external_etcd_an_older_cluster_api_replaces_the_machine():
    stall = LostControlPlane()
    external_etcd(stall, "v1.12.7")
    assert "external" in dict(stall.plan("replace-machine").notes)["etcd"]


def test_a_controller_that_renews_its_lease_and_reports_an_error_is_not_restarted():
    stall = StuckController()
    assert edits(stall.plan("restart-controller")) == [
        ("kubectl.kubernetes.io/restartedAt", None, "2026-01-10T11:00:00Z")
    ]
    stall.lease["spec"]["renewTime"] = NOW.isoformat()
    stall.joiner["status"] = {"phase": "Pending"}
    say(stall.joiner, "BootstrapReady", False, "Failed", "cannot render the template", severity="Error")
    with pytest.raises(Refusal, match=r"Nothing proves|does not offer restart-controller"):
        stall.plan("restart-controller")


@pytest.mark.parametrize("side", ["target", "source", "source, early", "source, late", "no move"])
def test_neither_side_of_a_move_is_resumed(side):
    stall = LostWorker()
    stall.use_class(NEW)
    stall.cluster["spec"]["paused"] = True
    the_class = stall.add("cluster.x-k8s.io/v1beta1", "ClusterClass", "shops")
    if side == "no move":
        assert edits(stall.plan("resume-cluster")) == [("paused", True, None)]
        return
    if side == "target":
        for item in stall.objects:
            if "x-k8s.io" in item["apiVersion"]:
                item["status"] = {}
    elif side == "source, early":
        fields = {"f:spec": {"f:paused": {}}}
        stall.cluster["metadata"]["managedFields"] = [{"manager": "clusterctl", "fieldsV1": fields}]
    elif side == "source":
        annotate(the_class, PAUSED)
    else:
        annotate(stall.workers[0], "clusterctl.cluster.x-k8s.io/delete-for-move")
    with pytest.raises(Refusal, match="clusterctl is moving"):
        stall.plan("resume-cluster")


def test_the_control_plane_is_reconciled_with_no_finding_only_while_it_lags():
    stall = LostWorker()
    with pytest.raises(Refusal, match="nothing for this fix to do"):
        stall.plan("reconcile-control-plane")
    stall.kcp["status"]["updatedReplicas"] = 0
    with pytest.raises(Refusal, match="nothing for this fix to do"):
        stall.plan("reconcile-control-plane")
    stall.kcp["status"]["readyReplicas"] = 0
    assert edits(stall.plan("reconcile-control-plane"))[0][0] == "cluster.x-k8s.io/force-reconcile"
