"""Adds one replica, so that a disruption budget allows an eviction and keeps its guarantee."""

from diagnosis.fixes import budgets
from diagnosis.fixes.actions import REPLICAS, Fetched, Target
from diagnosis.fixes.budgets import BlockingBudget
from diagnosis.fixes.changes import value_at
from diagnosis.fixes.choosing import one_of
from diagnosis.fixes.marking import refuse_if_marked
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal, Temporary
from diagnosis.fixes.workloads import autoscalers, helm_upgrade, owner_of, replicas_added, scaled_object
from diagnosis.model.field_change import Change
from diagnosis.model.findings import Finding
from diagnosis.model.marks import object_name
from diagnosis.model.meta import Kind
from diagnosis.model.rights import Right
from diagnosis.model.sources import WORKLOAD
from diagnosis.model.workload import is_system_namespace
from diagnosis.text.format import count, listed

INSTEAD = "relax-budget may help."
SHARED_ACCESS = {"ReadWriteMany", "ReadOnlyMany"}


def plan(context: FixContext, finding: Finding) -> FixPlan:
    budget = budgets.blocking_budget(context, finding)
    workload = _workload(context, budget)
    refuse_if_marked(context, workload)
    budgets.refuse_unless_settled(budget)
    if budget.needed(budget.expected + 1) > budget.healthy and budget.healthy == budget.expected:
        raise Refusal(
            f"One more replica cannot help: {budget.with_rule} would still allow no eviction. {INSTEAD}"
        )
    budgets.refuse_if_others_unready(budget)
    budgets.refuse_if_kept(workload)
    if found := autoscalers(context, workload.target):
        raise Refusal(f"{listed(found)} would remove the replica again. Raise its minReplicas instead.")
    _refuse_if_single(context, workload)
    _refuse_without_room(context, budget, workload)
    before = workload.at(*REPLICAS) or 0
    twice = " It has had only one so far: check that two may run at once." if before == 1 else ""
    name = workload.target.name
    guarantee = f"{budget.with_rule} keeps its guarantee, and then allows one eviction."
    return FixPlan(
        writes=(workload.scale(Change(REPLICAS, before, before + 1), undoable=True),),
        risk=f"{name} runs {count(before + 1, 'pod')}, and needs room for that on another node.{twice}",
        notes={"Checked": guarantee, "Reverts": helm_upgrade(workload)},
        outcome="unblocked",
        awaited=lambda later: budgets.evictable(later, budget.pods),
    )


def _workload(context: FixContext, budget: BlockingBudget) -> Fetched:
    """One budget can select the pods of several workloads."""
    owners = {object_name(owner.link): owner for owner in map(owner_of, budget.pods)}
    owner = one_of(owners, context.request, "Choose the workload to scale up.", lambda _: f"under {budget}")
    if is_system_namespace(owner.namespace):
        raise Refusal(f"{owner} is part of the system, so it is never scaled.")
    if owner.kind == "StatefulSet":
        raise Refusal(
            f"{owner} gives each pod an identity, as the members of a database have. Only its owner can say "
            "whether it may have another."
        )
    if owner.kind not in ("Deployment", "ReplicaSet"):
        raise Refusal(
            f"The pod of {owner} does not belong to a Deployment, so it cannot be scaled. {INSTEAD}"
        )
    return scaled_object(context, owner)


def _refuse_if_single(context: FixContext, workload: Fetched) -> None:
    if workload.at("spec", "strategy", "type") == "Recreate":
        raise Refusal(f"{workload} has the Recreate strategy, which suggests that two must not run at once.")
    for volume in workload.at("spec", "template", "spec", "volumes") or ():
        if name := value_at(volume, "persistentVolumeClaim", "claimName"):
            claim = context.get(
                Target(WORKLOAD, "v1", "PersistentVolumeClaim", workload.target.namespace, name)
            )
            if not SHARED_ACCESS.intersection(claim.at("spec", "accessModes") or ()):
                raise Refusal(f"{workload} mounts the claim {name}, which only one node can use. {INSTEAD}")


def _refuse_without_room(context: FixContext, budget: BlockingBudget, workload: Fetched) -> None:
    """Only what is certain. Requests and affinities are the scheduler's to judge."""
    context.require(Kind.NODE)
    wanted = workload.at("spec", "template", "spec", "nodeSelector") or {}
    draining = {pod.node for pod in budget.pods}
    usable = (node for node in context.snapshot.nodes.values() if node.ready and not node.unschedulable)
    if not any(node.name not in draining and wanted.items() <= node.labels.items() for node in usable):
        raise Refusal(
            "No other Node that this workload may use is Ready and schedulable, so a new pod cannot start."
        )


ADD = Fix(
    id="add-replica",
    pattern="drain-blocked",
    title="Add one replica, so that the budget allows an eviction",
    risk="Low. The budget keeps its guarantee. The new pod needs room on another node.",
    needs=(WORKLOAD,),
    rights=(Right(WORKLOAD, "patch", "deployments", "apps"),),
    options=("machine",),
    plan=plan,
    success="The budget lets the drain evict the pod. Undo this when the rollout has finished.",
    otherwise="Check that the new pod has been scheduled, and is Ready.",
    temporary=Temporary(
        WORKLOAD, ("deployments.apps", "replicasets.apps"), lambda c: replicas_added(c) == 1 and c.before > 0
    ),
    undo_title="Remove the extra replica",
    undo_risk="If the rollout has not finished, the budget blocks the next drain again.",
)
