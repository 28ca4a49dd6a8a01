"""Marks: written with a fix, listed, and undone by somebody who has only the object."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.fixes.allowlist import check_write
from diagnosis.fixes.actions import REPLICAS, Fetched
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.marking import with_marks
from diagnosis.fixes.plan import Author, FixContext, FixPlan, NotInPlace, Refusal, Request
from diagnosis.fixes.portforward import CONDITION
from diagnosis.fixes.remediation import forecast
from diagnosis.fixes.undo import plan_undo, undo_request
from diagnosis.model.field_change import Change
from diagnosis.model.marks import LABEL, PREFIX, marks_on, outstanding
from diagnosis.model.probes import MarkedObject, MarkedObjects, ProbeKind
from diagnosis.model.snapshot import Snapshot
from tests.support.build import KEY, NOW, Shop, say
from tests.support.fix_refusals import PAUSED, marked
from tests.support.fix_stalls import (
    AUTHOR,
    BlockedDrain,
    LostWorker,
    RemediationLoop,
    annotate,
    logged,
    target_of,
)

SAMPLE = (Path(__file__).parent / "mark-v1.json").read_text().strip()
EXCEPTION = ["spec", "matchConditions", {"name": CONDITION["name"]}]


def apply(item, patch):
    check_write(patch)
    for change in (*patch.edits, *patch.marking):
        *parents, field = change.path
        place = item
        for parent in parents:
            place = place[parent]
        place.pop(field) if change.after is None else place.update({field: change.after})


def forge(item, fix, *changes, **fields):
    listed = [dict(zip(("path", "before", "after"), change, strict=True)) for change in changes]
    own = {"object": f"{item['kind']}/{item['metadata']['name']}", "changes": listed}
    annotate(item, PREFIX + fix, json.dumps(json.loads(SAMPLE) | own | fields))
    item["metadata"].setdefault("labels", {})[LABEL] = "true"


def undo_of(fix, item):
    request = Request(fix=fix, undoes="x", marked=(target_of(item),))
    return plan_undo(FIXES[fix], FixContext(request, Snapshot(KEY), NOW, {target_of(item): item}))


def test_a_mark_of_format_1_is_listed_and_undone():
    stall = BlockedDrain(minAvailable=1)
    annotate(stall.budget, PREFIX + "relax-budget", SAMPLE)
    (mark,) = outstanding(stall.snapshot()).changes
    assert str(mark) == (
        "relax-budget on PodDisruptionBudget/payments/api, by kim@night at 2026-01-10 10:00 UTC. "
        "Now spec.minAvailable is 1. Before, spec.minAvailable is 100%."
    )
    apply(stall.budget, *stall.plan(undo_request(mark)).steps)
    assert (stall.budget["spec"]["minAvailable"], stall.budget["metadata"]["annotations"]) == ("100%", {})


def test_it_is_a_finding_only_when_no_rollout_is_under_way():
    rolling, finished = RemediationLoop(), Shop()
    for shop in (rolling, finished):
        forge(shop.pool, "pause-pool", (["spec", "paused"], None, True))
    workload = {"kind": "Deployment", "metadata": {"name": "api", "annotations": {}}}
    forge(workload, "add-replica", (REPLICAS, 2, 3))
    found = MarkedObject("apps/v1", "Deployment", "payments", "api", workload["metadata"]["annotations"])
    # The Deployment's controller has copied the annotation.
    copy = MarkedObject("apps/v1", "ReplicaSet", "payments", "api-5d8", found.annotations)
    finished.answer(ProbeKind.MARKS, "", MarkedObjects((found, copy)))
    assert "change-left-in-place" not in rolling.patterns()
    assert Shop().patterns() == []
    assert {(f.pattern, f.subject, f.blocking) for f in finished.diagnose().findings} == {
        ("change-left-in-place", "MachineDeployment/retail/shop-md-0", False),
        ("change-left-in-place", "Deployment/payments/api", False),
    }


def test_what_was_not_searched_is_said():
    stall = LostWorker()
    assert outstanding(stall.snapshot()).unchecked == ("Workloads and admission policies were not searched.",)
    stall.answer(ProbeKind.MARKS, "", MarkedObjects())
    assert outstanding(stall.snapshot()).unchecked == ()
    assert "Cannot list PodDisruptionBudgets." in outstanding(Snapshot(KEY)).unchecked


def test_two_scale_downs_are_undone_one_by_one_or_from_the_mark_at_once():
    app, fix = BlockedDrain().app, "scale-down-workload"
    app["spec"]["replicas"] = 3
    context, target = FixContext(Request(fix=fix, author=AUTHOR), Snapshot(KEY), NOW), target_of(app)
    for change in (Change(REPLICAS, 3, 1), Change(REPLICAS, 1, 0)):
        plan = FixPlan(writes=(Fetched(target, app).scale(change, undoable=True),), risk="")
        apply(app, *with_marks(context, plan, FIXES[fix].temporary).steps)
    assert undo_of(fix, app).patches[0].edits == (Change(REPLICAS, 0, 3),)
    request = Request(fix=fix, undoes=AUTHOR.id, made=(logged(target, app["metadata"]["uid"], (change,)),))
    apply(app, *plan_undo(FIXES[fix], FixContext(request, Snapshot(KEY), NOW, {target: app})).steps)
    assert undo_of(fix, app).patches[0].edits == (Change(REPLICAS, 1, 3),)


def logged_undo(stall, fix, item):
    """Makes the fix, and gives the undo that its author's audit log has."""
    (step,) = stall.plan(fix).patches
    apply(item, step)
    return Request(fix=fix, undoes=AUTHOR.id, made=(logged(step.target, step.uid, step.edits),))


@pytest.mark.parametrize("marks_it", [False, True])
@pytest.mark.parametrize(
    ("fix", "build", "name"), [("pause-pool", RemediationLoop, "pool"), ("add-replica", BlockedDrain, "app")]
)
def test_my_undo_leaves_a_later_change_to_the_same_value(fix, build, name, marks_it):
    stall = build()
    item = getattr(stall, name)
    mine = logged_undo(stall, fix, item)
    apply(item, *undo_of(fix, item).steps)
    (theirs,) = stall.plan(Request(fix=fix, author=Author("ffffffff", "cy@north"))).patches
    apply(item, theirs if marks_it else replace(theirs, marking=()))
    with pytest.raises(NotInPlace):
        stall.plan(mine)


def test_an_object_that_was_restored_with_its_mark_is_undone():
    stall = BlockedDrain()
    mine = logged_undo(stall, "relax-budget", stall.budget)
    stall.budget["metadata"]["uid"] = "restored"
    (step,) = stall.plan(mine).patches
    assert (step.uid, step.edits) == ("restored", (Change(("spec", "minAvailable"), 1, 2),))


def test_a_scaling_outlives_a_rollback_of_the_annotations_and_an_undone_one_does_not_return():
    stall = BlockedDrain()
    metadata = stall.app["metadata"]

    def listed():
        found = MarkedObject("apps/v1", "Deployment", "payments", "api", {}, metadata["labels"])
        return marks_on(found, workload=True)

    logged_undo(stall, "add-replica", stall.app)
    marked_revision, metadata["annotations"] = metadata["annotations"], {}
    (mark,) = listed()
    assert (mark.id, mark.before, mark.after) == (AUTHOR.id, "spec.replicas is 2", "spec.replicas is 3")
    apply(stall.app, *stall.plan(undo_request(mark)).steps)
    assert (stall.app["spec"]["replicas"], listed()) == (2, [])
    metadata["annotations"] = marked_revision
    assert stall.plan("add-replica").patches[0].edits == (Change(REPLICAS, 2, 3),)
    metadata["labels"][LABEL] = "true"
    assert "its mark has been removed" in listed()[0].problem


def test_a_change_that_somebody_took_back_loses_only_its_mark_and_another_value_is_kept():
    app = BlockedDrain().app
    forge(app, "add-replica", (REPLICAS, 2, 3))
    (step,) = undo_of("add-replica", app).patches
    assert (step.edits, [change.after for change in step.marking]) == ((), [None, None])
    app["spec"]["replicas"] = 7
    with pytest.raises(
        Refusal, match=r"since the fix, to 7.*remove its annotation stallwatch/change.add-replica"
    ):
        undo_of("add-replica", app)


def test_resuming_a_health_check_says_how_many_machines_it_would_mark():
    stall = RemediationLoop()
    apply(stall.check, *stall.plan("pause-health-check").steps)
    stall.booted("shop-md-0-new-late", 15)
    plan = stall.plan(undo_request(*outstanding(stall.snapshot()).changes))
    assert (
        "replace 1 Machine as soon as it is resumed: shop-md-0-new-late. 1 more" in dict(plan.notes)["Health"]
    )


def test_the_forecast_knows_machine_conditions_and_starts_the_timeout_with_the_vm():
    stall = RemediationLoop()
    rule = {"type": "EtcdPodHealthy", "status": "False", "timeout": "5m0s"}
    stall.check["spec"]["unhealthyMachineConditions"] = [rule]
    say(stall.workers[0], "EtcdPodHealthy", False, minutes=6)
    say(stall.booted("shop-md-0-new-slow", 15), "InfrastructureReady", True, minutes=2)
    assert "1 Machine when the VIP is back: shop-md-0-old-0. 2 more" in forecast(stall.snapshot(), NOW)


def test_a_replacement_cannot_be_withdrawn_once_the_health_check_has_acted():
    stall = LostWorker()
    apply(stall.joiner, stall.plan("replace-machine").steps[1])
    marked(stall.joiner)
    with pytest.raises(Refusal, match="never unmarks"):
        stall.plan(undo_request(*outstanding(stall.snapshot()).changes))


@pytest.mark.parametrize(
    ("fix", "kind", "change"),
    [
        ("add-replica", "Deployment", (["spec", "template", "spec", "serviceAccountName"], "admin", None)),
        ("add-replica", "Deployment", (REPLICAS, 0, 2)),
        ("add-replica", "Deployment", (REPLICAS, True, 2)),
        ("scale-down-workload", "Deployment", (REPLICAS, 0, 2)),
        ("relax-budget", "Deployment", (["spec", "minAvailable"], 2, 1)),
        ("relax-budget", "PodDisruptionBudget", (["spec", "minAvailable"], 0, 2)),
        ("relax-budget", "PodDisruptionBudget", (["spec", "selector"], {}, {"matchLabels": {"app": "api"}})),
        ("pause-health-check", "MachineHealthCheck", (["metadata", "annotations", PAUSED], "x", None)),
        ("pause-health-check", "Cluster", (["metadata", "annotations", PAUSED], None, "stallwatch")),
        ("pause-pool", "Cluster", (["spec", "paused"], None, True)),
        (
            "replace-machine",
            "Machine",
            (["metadata", "annotations", "cluster.x-k8s.io/remediate-machine"], "", None),
        ),
        ("resume-cluster", "Cluster", (["spec", "paused"], True, None)),
        (
            "allow-etcd-portforward",
            "ValidatingAdmissionPolicy",
            (EXCEPTION, {"name": "x", "expression": "false"}, None),
        ),
    ],
)
def test_a_forged_mark_is_refused(fix, kind, change):
    stall = BlockedDrain()
    stall.add("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "guard", "")
    item = next(item for item in stall.objects if item["kind"] == kind)
    forge(item, fix, change)
    with pytest.raises(Refusal, match=r"not trusted|no temporary fix"):
        undo_of(fix, item)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (SAMPLE[:60], "damaged"),
        ("[" * 5000, "damaged"),
        (SAMPLE + " " * 9000, "too long"),
        (SAMPLE.replace('["spec","minAvailable"]', "[]"), "not valid"),
        (SAMPLE.replace("2026-01-10T10:00:00Z", "0001-01-01T00:00:00+09:00"), "not valid"),
        ('{"version":2}', "Upgrade stallwatch"),
    ],
    ids=range(6),
)
def test_a_damaged_mark_is_listed_and_never_undone(text, says):
    stall = BlockedDrain(minAvailable=1)
    annotate(stall.budget, PREFIX + "relax-budget", text)
    (mark,) = outstanding(stall.snapshot()).changes
    assert says in str(mark)
    with pytest.raises(Refusal, match=says):
        stall.plan(undo_request(mark))


VALUES = st.sampled_from(
    [None, True, False, -1, 0, 1, 2, 3, 2.0, 2**40, "", "50%", "AlwaysAllow", [], {"name": "x"}]
)
PATHS = st.sampled_from(
    [["spec", field] for field in ("replicas", "minAvailable", "maxUnavailable", "paused", "selector")]
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(
        [
            ("add-replica", "app"),
            ("scale-down-workload", "app"),
            ("relax-budget", "budget"),
            ("pause-pool", "pool"),
        ]
    ),
    st.lists(st.tuples(PATHS, VALUES, VALUES), min_size=1, max_size=2),
)
def test_whatever_a_mark_says_an_undo_writes_only_that_fixs_fields(case, changes):
    fix, item = case[0], getattr(BlockedDrain(), case[1])
    item["spec"] |= {path[1]: after for path, _, after in changes}
    forge(item, fix, *changes)
    try:
        (step,) = undo_of(fix, item).patches
    except Refusal:
        return
    check_write(step)
    own = {"app": {"replicas"}, "budget": {"minAvailable", "maxUnavailable"}, "pool": {"paused"}}[case[1]]
    assert step.target == target_of(item)
    assert {edit.path[1] for edit in step.edits} <= own
