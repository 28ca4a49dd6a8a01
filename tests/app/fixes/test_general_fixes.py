"""The six general fixes on real API servers: made once by two operators, with a lost reply, and undone.

Budgets and Deployments are kept by a real kube-controller-manager, and evictions are real.
"""

import asyncio
import contextlib
import json
import re
import shlex
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from app.fixes import gate
from app.fixes.outstanding import read_changes
from diagnosis.fixes.actions import is_made, is_untouched
from diagnosis.fixes.plan import Request
from diagnosis.fixes.preview import FixStatus
from diagnosis.fixes.undo import undo_request
from diagnosis.model.marks import LABEL, PREFIX
from tests.support.build import KEY, NEW
from tests.support.demo_session import watched
from tests.support.fix_lab import (
    controller_manager,
    eventually,
    evict,
    pending_pods,
    publish,
    standing,
    start_pod,
)
from tests.support.fix_refusals import PAUSED, REMEDIATE
from tests.support.fix_rig import BRISK, PATIENCE, REAL_WRITE, Desk, stallwatch, writing_together
from tests.support.fix_stalls import (
    BlockedDrain,
    LostWorker,
    RemediationLoop,
    StuckController,
    name_of,
    target_of,
)


@pytest.fixture(autouse=True)
def operator(monkeypatch):
    monkeypatch.setattr(gate, "local_user", lambda: "kim@night")


@contextlib.asynccontextmanager
async def two_operators(rig, fix):
    """Each has a session and an audit log of their own."""
    async with rig.gate() as ours, rig.gate() as theirs:
        for desk in (ours, theirs):
            await offered(desk, fix)
        yield ours, theirs


async def offered(desk, fix):
    def findings():
        return desk.session.views[KEY].diagnosis.findings

    assert await desk.session.until(lambda: any(fix in f.fixes for f in findings()), PATIENCE), findings()


async def raced(rig, desks, requests, effect=None):
    """Both pass their recheck before either writes. Gives the winner's outcome, and the desks, winner first."""
    previews = [await desk.preview(request) for desk, request in zip(desks, requests, strict=True)]
    first, before = previews[0].plan.writes[0].target, len(rig.writes())
    with writing_together(first):
        runs = [
            asyncio.create_task(desk.apply(preview)) for desk, preview in zip(desks, previews, strict=True)
        ]
        await eventually(lambda: any(step.startswith("Done") for desk in desks for step in desk.told))
        if effect:
            await effect()
        outcomes = await asyncio.gather(*runs)
    (won, winner), (lost, loser) = sorted(
        zip(outcomes, desks, strict=True), key=lambda pair: not pair[0].verdict.succeeded
    )
    assert (won.verdict.succeeded, lost.verdict) == (True, FixStatus.REFUSED), outcomes
    assert "by kim@night" in lost.summary
    assert sorted(code for *_, name, code in rig.writes()[before:] if name == first.name) == [200, 422]
    return won, winner, loser


async def undone_by_a_colleague(rig, desk, target, before):
    """From the mark alone, and despite a lost reply."""
    async with asyncio.timeout(PATIENCE):
        while not (changes := (await read_changes(desk.session, KEY)).changes):
            await asyncio.sleep(0.05)
    assert [(mark.link.name, mark.by, mark.problem) for mark in changes] == [(target.name, "kim@night", "")]
    assert not any(entry.undoable for entry in desk.entries)
    written = len(rig.writes())
    rig.proxies[target.api].inject(REAL_WRITE, "lose-reply", times=1)
    assert (await desk.make(undo_request(*changes))).verdict is FixStatus.UNDONE
    now = rig.get(target)
    assert (now["spec"], len(rig.writes()) - written) == (before["spec"], 1)
    assert "stallwatch" not in json.dumps([now["metadata"].get(part) for part in ("labels", "annotations")])


@contextlib.asynccontextmanager
async def draining(lab, **rule):
    """Gives the rig, the stall, and the name of the pod that must leave."""
    stall = BlockedDrain(**rule)
    stall.remove(stall.app, stall.budget, *stall.pods)
    with standing(lab, stall) as rig, controller_manager(lab.workload):
        for item in (stall.app, stall.budget):
            metadata = {"name": "api", "namespace": "payments"}
            lab.workload.admin.put(
                {key: item[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": metadata}
            )
        pods = await pending_pods(lab.workload, "payments", 2)
        for pod, machine in zip(pods, stall.workers, strict=True):
            start_pod(lab.workload, pod, name_of(machine))
        await eventually(lambda: rig.get(target_of(stall.budget))["status"]["currentHealthy"] == 2)
        assert evict(lab.workload, "payments", name_of(pods[0])) == 429
        yield rig, stall, name_of(pods[0])


async def test_add_replica(lab):
    fix = Request(fix="add-replica")

    async def start_the_new_pod():
        await eventually(lambda: any("dry-run eviction" in step for desk in desks for step in desk.told))
        assert not (await desks[0].gate.preview(fix)).confirmable, "a later run adds no second replica"
        start_pod(lab.workload, *await pending_pods(lab.workload, "payments", 1), "shop-md-0-new-a")

    async with draining(lab) as (rig, stall, pod), two_operators(rig, fix.fix) as desks:
        before = rig.get(target_of(stall.app))
        outcome, _, other = await raced(rig, desks, [fix, fix], start_the_new_pod)
        assert (outcome.verdict, rig.get(target_of(stall.app))["spec"]["replicas"]) == (
            FixStatus.UNBLOCKED,
            3,
        )
        assert [resource for _, resource, *_ in rig.writes()] == ["deployments"] * 2
        assert evict(lab.workload, "payments", pod) == 201
        await undone_by_a_colleague(rig, other, target_of(stall.app), before)


async def test_relax_budget(lab):
    fix = Request(fix="relax-budget")
    async with draining(lab, maxUnavailable=0) as (rig, stall, pod), two_operators(rig, fix.fix) as desks:
        assert "cannot help" in (await desks[0].gate.preview(Request(fix="add-replica"))).problem
        before = rig.get(target_of(stall.budget))
        outcome, _, other = await raced(rig, desks, [fix, fix])
        assert outcome.verdict is FixStatus.UNBLOCKED
        assert [resource for _, resource, *_ in rig.writes()] == ["poddisruptionbudgets"] * 2
        (neighbour,) = {name_of(each) for each in lab.workload.admin.items("v1", "Pod", "payments")} - {pod}
        assert [evict(lab.workload, "payments", name) for name in (pod, neighbour)] == [201, 429]
        await undone_by_a_colleague(rig, other, target_of(stall.budget), before)


async def test_the_two_pauses(lab):
    stall = RemediationLoop()
    with standing(lab, stall) as rig:
        async with two_operators(rig, "pause-pool") as desks:
            for fix, item in (("pause-pool", stall.pool), ("pause-health-check", stall.check)):
                for desk in desks:
                    await offered(desk, fix)
                target, before = target_of(item), rig.get(target_of(item))
                outcome, winner, other = await raced(rig, desks, [Request(fix=fix)] * 2)
                now = rig.get(target)
                assert outcome.verdict is FixStatus.PAUSED
                assert now["spec"].get("paused") or PAUSED in now["metadata"]["annotations"]
                assert (now["metadata"]["labels"][LABEL], PREFIX + fix in now["metadata"]["annotations"]) == (
                    "true",
                    True,
                )
                other.session.settings.audit_log.unlink()
                await undone_by_a_colleague(rig, other, target, before)
                assert "nothing to undo" in (await winner.gate.preview(outcome.undo)).problem


async def test_replace_machine(lab):
    stall = LostWorker()
    second = stall.booted("shop-md-0-new-b", 29)

    def requested():
        return [
            m
            for m in (stall.joiner, second)
            if REMEDIATE in rig.get(target_of(m))["metadata"].get("annotations", {})
        ]

    async def replace_it():
        lab.management.admin.delete(*await eventually(requested))
        known = len(stall.objects)
        stall.running("shop-md-0-new-c", 0, NEW)
        publish(lab, *stall.objects[known:])

    with standing(lab, stall) as rig:
        async with two_operators(rig, "replace-machine") as desks:
            choices = (await desks[0].gate.preview(Request(fix="replace-machine"))).choices
            requests = [Request(fix="replace-machine").choosing(choice) for choice in choices]
            outcome, *_ = await raced(rig, desks, requests, replace_it)
        assert (outcome.verdict, outcome.undo) == (FixStatus.REPLACED, None)
        assert [(verb, resource) for verb, resource, _, code in rig.writes() if code == 200] == [
            ("patch", "machinesets"),
            ("patch", "machines"),
        ]


async def test_restart_controller(lab):
    stall, server = StuckController(), lab.management
    stall.remove(stall.manager)

    async def take_over():
        (pod,) = await pending_pods(lab.management, "capi-system", 1)
        assert len(lab.management.admin.items("v1", "Pod", "capi-system")) == 2, "the old pod stays meanwhile"
        start_pod(lab.management, pod, "node")
        await eventually(lambda: any("take the Lease" in step for desk in desks for step in desk.told))
        now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"
        spec = {
            "holderIdentity": f"{name_of(pod)}_2",
            "acquireTime": f"{now}.000000Z",
            "renewTime": f"{now}.500000Z",
        }
        rig.edit(target_of(stall.lease), {"spec": spec})
        lab.management.admin.delete(stall.joiner)

    with standing(lab, stall) as rig, controller_manager(server):
        server.admin.put({key: value for key, value in stall.manager.items() if key != "status"})
        start_pod(server, *await pending_pods(server, "capi-system", 1), "node")
        await eventually(lambda: rig.get(target_of(stall.manager))["status"].get("availableReplicas"))
        async with two_operators(rig, "restart-controller") as desks:
            outcome, *_ = await raced(rig, desks, [Request(fix="restart-controller")] * 2, take_over)
        assert (outcome.verdict, outcome.undo) == (FixStatus.CURED, None)
        assert [resource for _, resource, *_ in rig.writes()] == ["deployments"] * 2


STALLS = {
    "add-replica": BlockedDrain,
    "relax-budget": BlockedDrain,
    "pause-health-check": RemediationLoop,
    "pause-pool": RemediationLoop,
    "replace-machine": LostWorker,
    "restart-controller": StuckController,
}


@pytest.mark.slow
@pytest.mark.parametrize("fix", STALLS)
async def test_it_is_forbidden_dropped_made_despite_a_lost_reply_and_undone_from_the_audit_log(lab, fix):
    with standing(lab, STALLS[fix]()) as rig:
        async with rig.gate("viewer") as desk:
            assert (await desk.gate.preview(Request(fix=fix))).problem
        async with rig.gate() as desk:
            await offered(desk, fix)
            preview = await desk.preview(Request(fix=fix))
            writes, proxy = preview.plan.writes, rig.proxies[preview.plan.writes[0].target.api]
            before = rig.get(writes[-1].target)
            proxy.inject(REAL_WRITE, "drop", times=1)
            assert ((await desk.apply(preview)).verdict, rig.writes()) == (FixStatus.FAILED, [])
            proxy.inject(REAL_WRITE, "lose-reply", times=len(writes))
            outcome = await desk.make(Request(fix=fix), timeout=0)
            assert sum("read to check" in step and step.startswith("Done") for step in desk.told) == len(
                writes
            )
            assert [code for *_, code in rig.writes()] == [200] * len(writes)
            if fix != "restart-controller":
                assert (await desk.make(outcome.undo)).verdict is FixStatus.UNDONE
                after = rig.get(writes[-1].target)
                assert (after["spec"], after["metadata"].get("annotations")) == (before["spec"], None)


@pytest.mark.slow
async def test_with_only_the_right_to_scale_it_scales_and_says_that_nothing_is_marked(lab):
    stall = BlockedDrain()
    with standing(lab, stall) as rig:
        lab.workload.grant(
            "viewer", [{"apiGroups": ["apps"], "resources": ["deployments/scale"], "verbs": ["patch"]}]
        )
        kinds = ["deployments", "horizontalpodautoscalers"]
        lab.workload.grant(
            "viewer", [{"apiGroups": ["apps", "autoscaling"], "resources": kinds, "verbs": ["get", "list"]}]
        )
        async with rig.gate("viewer") as desk:
            preview = await desk.preview(Request(fix="add-replica"))
            assert dict(preview.rows())["Warning"].startswith("Not marked")
            outcome = await desk.apply(preview, timeout=0)
            assert "a dry-run eviction is not possible" in outcome.summary
            assert (await desk.make(outcome.undo)).verdict is FixStatus.UNDONE
        assert [event["objectRef"]["subresource"] for event in lab.workload.writes()] == ["scale"] * 2


async def test_changes_lists_a_colleagues_fix_and_prints_an_undo_that_runs_as_pasted(lab):
    stall = BlockedDrain()
    with standing(lab, stall) as rig:
        async with rig.gate() as desk:
            await desk.make(Request(fix="add-replica"), timeout=0)
        forged = {"annotations": {PREFIX + "pause-pool": '{"version":1,"changes":"\\u001b[2J"}'}}
        rig.edit(target_of(stall.pool), {"metadata": forged})
        access = rig.settings().access
        flags = replace(access, context=None).flags()
        (status, text), (_, document) = await asyncio.gather(
            stallwatch("changes", "shop", *flags), stallwatch("changes", "-o", "json", *flags)
        )
        made, damaged = json.loads(document)["changes"]
        assert (status, "damaged" in damaged["problem"], "\x1b" in text) == (0, True, False), text
        assert made | {"at": ""} == {
            "context": "fixer@management",
            "cluster": "retail/shop",
            "fix": "add-replica",
            "object": "Deployment/payments/api",
            "at": "",
            "by": "kim@night",
            "before": "spec.replicas is 2",
            "after": "spec.replicas is 3",
            "problem": "",
        }
        mark = json.loads(rig.get(target_of(stall.app))["metadata"]["annotations"][PREFIX + "add-replica"])
        assert (made["at"], damaged["at"]) == (mark["at"], None)
        undo = shlex.split(re.search("Undo +stallwatch (.*)", text)[1])
        assert undo[:6] == ["fix", made["cluster"], made["fix"], "--undo", "--object", made["object"]]
        assert undo[undo.index("--context") + 1] == made["context"]
        status, output = await stallwatch(*undo, "--yes")
        assert (status, rig.get(target_of(stall.app))["spec"]["replicas"]) == (0, 2), output
        assert len(rig.writes()) == 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("kubectl"), reason="kubectl is not installed")
@pytest.mark.parametrize("fix", STALLS)
@pytest.mark.slow
async def test_the_previews_commands_do_the_same_as_pasted(lab, fix):
    async def paste(preview):
        for command in preview.commands:
            shell = await asyncio.create_subprocess_exec("bash", "-c", command)
            assert await shell.wait() == 0, command

    with standing(lab, STALLS[fix]()) as rig:
        # As an administrator, whose way to the workload cluster is its Secret.
        lab.management.admin.put(lab.kubeconfig_secret(*KEY))
        async with watched(rig.scene) as session:
            desk = Desk(session, gate.Gate(session, KEY, BRISK), [])
            await offered(desk, fix)
            preview = await desk.preview(Request(fix=fix))
            write = preview.plan.patches[-1]
            if preview.fix.temporary:
                await paste(await desk.preview((await desk.apply(preview, timeout=0)).undo))
                assert is_untouched(write, rig.get(write.target))
            await paste(preview)
            assert is_made(replace(write, marking=()), rig.get(write.target))
