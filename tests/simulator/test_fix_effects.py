"""The real fixes cure the simulated cluster, and half measures do not."""

import asyncio
from dataclasses import replace

import pytest

from app.demo import running
from app.fixes.apply import Pace
from app.fixes.gate import Gate
from app.fixes.outstanding import read_changes
from collectors.options import SshOptions
from diagnosis.fixes.plan import Request
from diagnosis.fixes.preview import FixStatus
from diagnosis.fixes.undo import undo_request
from diagnosis.model.findings import State
from diagnosis.model.marks import Outstanding
from simulator.edits import PAUSED
from simulator.scenarios.tanzu import COMPATIBLE_LABEL
from simulator.world.rollout import REMEDIATE
from tests.support.demo_session import PATIENCE, patterns, watched

V1BETA2 = "cluster.x-k8s.io/v1beta2"
BRISK = Pace(poll=0.05, after_delete=0.3, reread=0.1)
SCALE_DOWN = Request(fix="scale-down-workload", workload="analytics/report-builder")


def cure(name, fix, verdict=FixStatus.CURED, *, quick=False):
    request = Request(fix=fix) if isinstance(fix, str) else fix
    marks = () if quick else pytest.mark.slow
    return pytest.param(name, request, verdict, id=f"{name} {request.fix}", marks=marks)


# The dashboard's tests take the three everyday stalls to their end by keys, so those are slow here.
CURES = [
    cure("password-runner-image", "retrigger-password-update"),
    cure("password-runner-image", "set-pause-image"),
    cure("kube-vip-lost", "restart-kube-vip", quick=True),
    cure("etcd-portforward-blocked", "allow-etcd-portforward"),
    cure("etcd-stale-member", "remove-etcd-learner", FixStatus.UNBLOCKED),
    cure("tkr-incompatible", "allow-tkr"),
    cure("paused", "resume-cluster"),
    cure("drain-blocked", "add-replica", FixStatus.UNBLOCKED),
    cure("drain-blocked", "relax-budget", FixStatus.UNBLOCKED),
    cure("budget-allows-nothing", "relax-budget", FixStatus.UNBLOCKED, quick=True),
    cure("node-never-joined", "replace-machine"),
    cure("remediation-loop", "pause-health-check", FixStatus.PAUSED),
    cure("controller-down", "restart-controller", quick=True),
]


async def make(session, key, request, patience=PATIENCE):
    gate = Gate(session, key, BRISK)
    preview = await gate.preview(request)
    assert preview.confirmable, preview.problem
    return await gate.apply(preview, patience, lambda _: None)


async def all_changes(session, key):
    """The node that we were connected through may just have been replaced."""
    async with asyncio.timeout(PATIENCE):
        while (found := await read_changes(session, key)).unchecked:
            await asyncio.sleep(0.1)
    return found


async def undo_all(session, key):
    for mark in (await all_changes(session, key)).changes:
        assert (await make(session, key, undo_request(mark))).verdict is FixStatus.UNDONE
    # The watch brings the undone object a moment after the fix has read it.
    async with asyncio.timeout(PATIENCE):
        while await all_changes(session, key) != Outstanding((), ()):
            await asyncio.sleep(0.1)


async def assert_finishes(demo, session):
    """With every temporary change undone at the end, as an operator would leave it."""

    def diagnosis():
        return session.views[demo.key].diagnosis

    assert await session.until(lambda: demo.play.over and not diagnosis().progress.rolling, PATIENCE)
    await undo_all(session, demo.key)
    await session.until(lambda: diagnosis().state is State.STEADY, PATIENCE)
    assert (diagnosis().status.verdict, patterns(session, demo.key)) == ("done", []), diagnosis().status


def play_on(demo):
    """Until the story waits for something again."""
    demo.play.tick(0)
    while not (demo.play.stalled or demo.play.over):
        demo.play.tick(0)


def edit(server, api_version, kind, change, name=None):
    (obj,) = (o for o in server.store.items(api_version, kind) if name in (None, o["metadata"]["name"]))
    server.store.write(obj, change)


def annotated(key, value=""):
    return {"metadata": {"annotations": {key: value}}}


@pytest.mark.parametrize(("name", "fix", "verdict"), CURES)
async def test_a_fix_works_and_the_rollout_then_finishes(name, fix, verdict):
    async with running(name, at_stall=True, fleet=False, pace=0.02) as demo, watched(demo) as session:
        outcome = await make(session, demo.key, fix)
        assert outcome.verdict is verdict, outcome
        await assert_finishes(demo, session)


@pytest.mark.parametrize(
    ("name", "fixes"),
    [
        ("etcd-join-timeout", ["scale-down-workload", "remove-etcd-learner", "replace-machine"]),
        pytest.param(
            "etcd-peer-port-closed", ["remove-etcd-learner", "replace-machine"], marks=pytest.mark.slow
        ),
    ],
)
async def test_each_fix_of_a_failed_etcd_join_leads_to_the_next_and_so_to_the_end(name, fixes):
    async with running(name, at_stall=True, fleet=False, pace=0.02) as demo, watched(demo) as session:

        def offered():
            return session.views[demo.key].diagnosis.findings[0].fixes

        assert await session.until(lambda: list(offered()) == fixes[:-1], PATIENCE), offered()
        made, request = [], SCALE_DOWN if fixes[0] == SCALE_DOWN.fix else Request(fix=fixes[0])
        while request:
            outcome = await make(session, demo.key, request)
            assert outcome.verdict.succeeded, outcome
            made, request = [*made, request.fix], outcome.next
        assert made == fixes
        await assert_finishes(demo, session)


async def test_with_no_ssh_a_learner_is_removed_by_pod_exec():
    async with running("etcd-stale-member", at_stall=True, fleet=False, pace=float("inf")) as demo:
        access = replace(demo.settings.access, ssh=SshOptions(enabled=False))
        async with watched(replace(demo, settings=replace(demo.settings, access=access))) as session:
            outcome = await make(session, demo.key, Request(fix="remove-etcd-learner"))
        assert (outcome.verdict, demo.play.cluster.stale_members) == (FixStatus.UNBLOCKED, []), outcome


async def test_allow_tkr_is_listed_and_undone_from_its_mark_alone():
    async with (
        running("tkr-incompatible", at_stall=True, fleet=False, pace=float("inf")) as demo,
        watched(demo) as session,
    ):
        await make(session, demo.key, Request(fix="allow-tkr"))
        (mark,) = (await all_changes(session, demo.key)).changes
        assert (await make(session, demo.key, undo_request(mark))).verdict is FixStatus.UNDONE
        assert [item["data"] for item in demo.management.store.items("v1", "ConfigMap")] == [
            {"tkrVersions": "[]\n"}
        ]


async def test_a_reconcile_cures_nothing_while_another_cause_blocks():
    async with running("etcd-peer-port-closed", at_stall=True, fleet=False) as demo, watched(demo) as session:
        outcome = await make(session, demo.key, Request(fix="reconcile-control-plane"), patience=1)
        assert (outcome.verdict, "etcd-join-timeout to clear" in outcome.summary) == (
            FixStatus.PENDING,
            True,
        ), outcome


async def test_a_colleagues_change_is_undone_from_its_mark_alone():
    async with running("change-left-in-place", at_stall=True, fleet=False) as demo, watched(demo) as session:
        await undo_all(session, demo.key)
        await assert_finishes(demo, session)


async def test_no_extra_replica_moves_a_budget_that_allows_nothing():
    async with running("budget-allows-nothing", at_stall=True, fleet=False) as demo:
        play_on(demo)
        edit(demo.workload, "apps/v1", "StatefulSet", {"spec": {"replicas": 3}})
        play_on(demo)
        (budget,) = demo.workload.store.items("policy/v1", "PodDisruptionBudget")
        assert (budget["status"]["currentHealthy"], budget["status"]["disruptionsAllowed"]) == (3, 0)
        assert (demo.play.stalled, demo.play.cluster.departures) == (True, 3)


async def test_a_budget_that_is_restored_too_early_blocks_the_next_drain():
    async with running("budget-allows-nothing", at_stall=True, fleet=False) as demo:
        play_on(demo)
        for allowed in (1, 0):
            edit(demo.workload, "policy/v1", "PodDisruptionBudget", {"spec": {"maxUnavailable": allowed}})
            demo.play.tick(0)
            demo.play.tick(0)
        play_on(demo)
        assert (demo.play.stalled, demo.play.cluster.departures) == (True, 4)


@pytest.mark.parametrize("check_paused", [False, True])
async def test_a_replacement_needs_a_running_health_check_and_meets_the_same_fault(check_paused):
    async with running("broken-image", at_stall=True, fleet=False) as demo:
        cluster = demo.play.cluster
        first = cluster.machines[-1]
        if check_paused:
            edit(demo.management, V1BETA2, "MachineHealthCheck", annotated(PAUSED), first.pool.name)
        edit(demo.management, V1BETA2, "Machine", annotated(REMEDIATE), first.name)
        play_on(demo)
        assert (demo.play.stalled, cluster.machines[-1].has_node) == (True, False)
        assert (cluster.machines[-1] is first) is check_paused


async def test_a_paused_pool_replaces_no_old_machine_until_it_is_resumed():
    async with running("node-never-joined", at_stall=True, fleet=False) as demo:
        cluster, api = demo.play.cluster, "cluster.x-k8s.io/v1beta1"
        edit(demo.management, api, "MachineDeployment", {"spec": {"paused": True}})
        edit(demo.management, api, "Machine", annotated(REMEDIATE), cluster.machines[-1].name)
        play_on(demo)
        workers = cluster.machines_of(cluster.workers[0])
        assert [(m.release.minor, m.node_ready) for m in workers] == [(30, True), (30, True), (31, True)]
        edit(demo.management, api, "MachineDeployment", {"spec": {"paused": None}})
        play_on(demo)
        assert demo.play.over


async def test_a_health_check_that_is_resumed_too_early_marks_the_slow_machine():
    async with running("remediation-loop", at_stall=True, fleet=False) as demo:
        cluster = demo.play.cluster
        slow, check = cluster.machines[-1], ("cluster.x-k8s.io/v1beta1", "MachineHealthCheck")
        for value in ("", None):
            edit(demo.management, *check, annotated(PAUSED, value), slow.pool.name)
            demo.play.tick(0)
        play_on(demo)
        assert demo.play.stalled and slow not in cluster.machines


async def test_undoing_the_port_forward_exception_brings_the_stall_back():
    name = "etcd-portforward-blocked"
    async with running(name, at_stall=True, fleet=False, pace=1) as demo, watched(demo) as session:
        outcome = await make(session, demo.key, Request(fix="allow-etcd-portforward"))
        assert (await make(session, demo.key, outcome.undo)).verdict is FixStatus.UNDONE
        assert await session.until(lambda: demo.play.stalled and demo.play.cluster.etcd_dial_error, PATIENCE)


async def test_deleting_the_mirror_pod_restarts_nothing():
    async with running("kube-vip-lost", at_stall=True, fleet=False) as demo:
        store, node = demo.workload.store, next(iter(demo.nodes.values()))
        container = node.running("kube-vip").id
        (pod,) = (
            pod for pod in store.items("v1", "Pod") if pod["metadata"]["name"] == f"kube-vip-{node.name}"
        )
        store.delete(pod)
        demo.play.tick(0)
        assert pod["metadata"]["name"] in [pod["metadata"]["name"] for pod in store.items("v1", "Pod")]
        assert demo.play.stalled
        assert node.running("kube-vip").id == container


@pytest.mark.parametrize(
    ("entry", "nudge", "cured"),
    [
        ("v1.24.10+vmware.1-tkg.2", True, True),
        ("v1.24.10+vmware.1-tkg.2", False, False),
        ("v1.24.10---vmware.1-tkg.2", True, False),
    ],
)
async def test_the_tkr_takes_the_plus_spelling_and_a_nudge(entry, nudge, cured):
    async with running("tkr-incompatible", at_stall=True, fleet=False) as demo:
        store = demo.management.store
        metadata = {"namespace": "tkg-system", "name": "more", "labels": {COMPATIBLE_LABEL: ""}}
        store.put(
            {
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": metadata,
                "data": {"tkrVersions": f"- {entry}"},
            }
        )
        if nudge:
            (release,) = store.items("run.tanzu.vmware.com/v1alpha3", "TanzuKubernetesRelease")
            store.write(release, {"metadata": {"annotations": {"nudged": "now"}}})
        demo.play.tick(0)
        assert demo.play.over is cured
