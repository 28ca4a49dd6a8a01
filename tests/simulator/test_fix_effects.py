"""The real fixes cure the simulated cluster, and half measures do not."""

import pytest

from app.demo import running
from app.fixes.apply import Pace
from app.fixes.gate import Gate
from diagnosis.fixes.plan import Request
from diagnosis.fixes.preview import FixStatus
from diagnosis.model.findings import State
from simulator.scenarios.tanzu import COMPATIBLE_LABEL
from tests.support.demo_session import PATIENCE, patterns, watched

BRISK = Pace(poll=0.05, after_delete=0.3, reread=0.1)
CURES = [
    ("password-runner-image", Request(fix="retrigger-password-update"), FixStatus.CURED),
    ("password-runner-image", Request(fix="set-pause-image"), FixStatus.CURED),
    ("kube-vip-lost", Request(fix="restart-kube-vip"), FixStatus.CURED),
    ("etcd-portforward-blocked", Request(fix="allow-etcd-portforward"), FixStatus.CURED),
    (
        "etcd-join-timeout",
        Request(fix="scale-down-workload", workload="analytics/report-builder"),
        FixStatus.REDUCED,
    ),
    ("tkr-incompatible", Request(fix="allow-tkr"), FixStatus.CURED),
    ("paused", Request(fix="resume-cluster"), FixStatus.CURED),
]


async def make(session, key, request):
    gate = Gate(session, key, BRISK)
    preview = await gate.preview(request)
    assert preview.confirmable, preview.problem
    return await gate.apply(preview, PATIENCE, lambda _: None)


@pytest.mark.parametrize(("name", "fix", "verdict"), CURES, ids=[cure[1].fix for cure in CURES])
async def test_a_fix_works_and_the_rollout_then_finishes(name, fix, verdict):
    async with running(name, at_stall=True, fleet=False, pace=0.02) as demo, watched(demo) as session:
        outcome = await make(session, demo.key, fix)
        assert outcome.verdict is verdict, outcome
        await session.until(lambda: session.views[demo.key].diagnosis.state is State.STEADY, PATIENCE)
        assert (session.views[demo.key].diagnosis.state, patterns(session, demo.key)) == (State.STEADY, [])


async def test_undoing_the_port_forward_exception_brings_the_stall_back():
    name = "etcd-portforward-blocked"
    async with running(name, at_stall=True, fleet=False, pace=1) as demo, watched(demo) as session:
        outcome = await make(session, demo.key, Request(fix="allow-etcd-portforward"))
        assert (await make(session, demo.key, outcome.undo)).verdict is FixStatus.UNDONE
        assert await session.until(lambda: demo.play.stalled and demo.play.cluster.etcd_error, PATIENCE)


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
