"""An unhealthy Machine is not replaced: its owner or its health check refuses."""

import re
from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition
from diagnosis.rollout.readiness import is_provisioning, is_unready
from diagnosis.symptoms.providers import boot_log_commands
from diagnosis.text.format import brief, listed, with_verb

CAUTION = "Do not delete the Machine manually: the refusal protects etcd's quorum or the remaining capacity."
# Longer than a replacement takes to join.
UNANSWERED = timedelta(minutes=20)
_REFUSED = re.compile(
    r"can't remediate|cannot be remediated|already failed|waiting for having", re.IGNORECASE
)


@Pattern(
    group="Control plane",
    grace=timedelta(minutes=5),
    rank=47,
    explains_locally=("node-never-joined", "remediation-loop"),
    is_symptom=True,
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """The finding quotes the refusal. A finding with the cause, such as a failed etcd join, replaces it."""
    yield from _refused_by_owner(case)
    yield from _left_by_control_plane(case)
    yield from _too_many_unhealthy(case)


def _refused_by_owner(case: PatternContext) -> Iterator[Finding]:
    refused = []
    for machine in case.snapshot.machines:
        mark = None if machine.is_deleting else machine.unhealthy_mark
        # An old MachineSet remediates nothing, since the rollout removes its Machines.
        if (
            mark
            and _is_refusal(mark)
            and "pending removal due to rollout" not in mark.message
            and (since := case.stalled_since(machine.name, mark.since))
        ):
            refused.append((machine, mark, since))
    if refused:
        first, mark, since = refused[0]
        names = [machine.name for machine, _, _ in refused]
        yield case.finding(
            first.ref,
            since,
            f"{with_verb(names, 'is', 'are')} unhealthy and not replaced: {brief(mark.message or mark.reason)}.",
            confirmed=True,
            advice=f"Start the VM and the kubelet of {listed(names)}. Cluster API will not replace it.",
            caution=CAUTION,
            evidence=[
                Evidence.of_condition(machine, condition)
                for machine, mark, _ in refused
                for condition in (mark, machine.condition("HealthCheckSucceeded"))
                if condition
            ],
            commands=[kubectl.describe(first), *boot_log_commands(case.snapshot, first)[-1:]],
            machines=names,
        )


def _is_refusal(mark: Condition) -> bool:
    return mark.reason in ("CannotBeRemediated", "RemediationFailed") or bool(_REFUSED.search(mark.message))


def _left_by_control_plane(case: PatternContext) -> Iterator[Finding]:
    """It gives no reason while it waits for an earlier replacement, which may never come up."""
    snapshot = case.snapshot
    machines = snapshot.control_plane_machines
    joiners = [machine.name for machine in machines if is_provisioning(snapshot, machine)]
    marks = [(machine, mark) for machine in machines if (mark := machine.unhealthy_mark)]
    if any(m.is_deleting for m in machines) or any(_is_refusal(mark) for _, mark in marks):
        return
    for machine, mark in marks:
        if (
            joiners
            and machine.name not in joiners
            and (since := case.stalled_since(machine.name, mark.since, UNANSWERED))
        ):
            yield case.finding(
                machine.ref,
                since,
                f"{machine.name} is unhealthy, and gets no remediation while {listed(joiners)} has not joined.",
                confirmed=False,
                advice=f"Repair {machine.name} first: a new member may be unable to join while an old one is down.",
                caution="Do not delete either Machine before you have read etcd's member list.",
                evidence=[
                    Evidence.of_condition(machine, condition)
                    for condition in machine.conditions_of("OwnerRemediated", "HealthCheckSucceeded")
                ],
                commands=[kubectl.describe(machine), *boot_log_commands(snapshot, machine)[-1:]],
                machines=[machine.name, *joiners],
            )
            return


def _too_many_unhealthy(case: PatternContext) -> Iterator[Finding]:
    snapshot = case.snapshot
    for check in snapshot.health_checks:
        allowed = check.condition("RemediationAllowed")
        if allowed is None or not allowed.false:
            continue
        covered = [m for m in snapshot.machines if check.selector.matches(m.labels) and not m.is_deleting]
        # A check may look at any condition of a Node, so a Ready one can fail it too.
        unready = [m for m in covered if _fails_its_check(m) or is_unready(snapshot, m)]
        # The check also counts Machines that are merely young, so some Machine must really have failed.
        failed = [m for m in unready if m.node_name or _fails_its_check(m)]
        if (failed or not covered) and (since := case.stalled_since(check.ref, allowed.since)):
            yield case.finding(
                check.ref,
                since,
                f"The health check {check.name} replaces nothing: too many Machines are unhealthy.",
                confirmed=True,
                advice=f"Bring {listed(m.name for m in failed) or 'the unhealthy nodes'} back: start with a host, "
                f"network or storage that they share. The limit is {check.max_unhealthy or 'in its spec'}.",
                caution="Do not raise the limit before you know the cause: all would be replaced at once.",
                evidence=[Evidence.of_condition(check, allowed)],
                commands=[kubectl.describe(check), kubectl.on_workload("get", "nodes", "-o", "wide")],
                machines=unready,
                blockers=[check],
            )


def _fails_its_check(machine: Machine) -> bool:
    return any(condition.false for condition in machine.conditions_of("HealthCheckSucceeded"))
