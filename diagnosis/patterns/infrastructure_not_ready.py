"""A VM that the provider does not deliver."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.logs import Stream
from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition, Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.machines import has_vm, is_deleting, marked_unhealthy
from diagnosis.symptoms.messages import (
    MessageRule,
    from_logs_alone,
    in_conditions,
    in_events,
    in_lines,
    lines_since,
    phrases,
    recent_warnings,
    shown,
)
from diagnosis.text.format import brief, listed

ADVICE = "Fix the error that the provider reports. The provider retries automatically."
LOOK_FURTHER = "Look at the VM and its tasks in vCenter, and at the provider's log."
_NOT_FOUND = r"not ?found|does not exist|not associated|no.{0,30} found"
# Permanent errors.
RULES = (
    MessageRule("thumbprint does not match", "the stored vCenter thumbprint is out of date"),
    MessageRule("incorrect user name or password", "vCenter refuses the provider's login"),
    MessageRule(
        "permission to perform this operation was denied", "the provider's vCenter user lacks a permission"
    ),
    MessageRule("unable to find template", "the VM template to clone is missing"),
    MessageRule("exhausted ip pool", "the address pool is exhausted"),
    MessageRule("no address available", "the address pool is exhausted"),
    MessageRule("virtualmachineclass", "the VM class is missing from the namespace", _NOT_FOUND),
    MessageRule("virtualmachineimage", "the VM image is missing from the namespace", _NOT_FOUND),
    MessageRule(
        "insufficient",
        "vSphere has no room for the VM",
        r"insufficient (disk space|resources|capacity|storage)",
    ),
)
_BY_REASON = {
    "clon": "the clone has not finished",
    "ipa": "it has no IP address",
    "address": "it has no IP address",
    "class": "its VM class is not available",
    "image": "its image is not available",
    "power": "it has not powered on",
    "vcenter": "the provider cannot log in to vCenter",
}
# The provider is waiting for Cluster API, not the other way round.
_NOT_ITS_TURN = ("WaitingForBootstrapData", "WaitingForControlPlane")


@dataclass(frozen=True, slots=True)
class Cause:
    words: str
    evidence: tuple[Evidence, ...]
    reported_as_failure: bool = False
    incurable: bool = False


def detect(case: PatternContext) -> Iterator[Finding]:
    snapshot = case.snapshot
    yield from from_logs_alone(case, RULES, ADVICE)
    by_cause: defaultdict[str, list[tuple[Machine, Cause, datetime]]] = defaultdict(list)
    for machine in snapshot.machines:
        if is_deleting(machine) or not _lacks_vm(snapshot, machine):
            continue
        cause = _cause(case, machine)
        began = machine.phase_since if has_vm(machine) else machine.existed_since
        since = case.first_seen(machine.name, began) if cause.incurable else case.stalled(machine.name, began)
        if since:
            by_cause[cause.words].append((machine, cause, since))
    for words, waiting in by_cause.items():
        first, cause, _ = waiting[0]
        machines = [machine.name for machine, _, _ in waiting]
        objects: list[Resource] = [*snapshot.infrastructure_of(first)] or [first]
        yield case.finding(
            first.ref,
            min(since for _, _, since in waiting),
            f"{listed(machines)} {'lost its' if has_vm(first) else 'got no'} VM: {words}.",
            confirmed=cause.reported_as_failure,
            advice=ADVICE if cause.reported_as_failure else LOOK_FURTHER,
            caution="Do not delete an older Machine to make room: nothing could replace it.",
            evidence=cause.evidence,
            unchecked=[] if cause.reported_as_failure else ["The provider's log, for a failure."],
            commands=list(map(kubectl.describe, objects)),
            machines=machines,
        )


def _lacks_vm(snapshot: Snapshot, machine: Machine) -> bool:
    if has_vm(machine) or snapshot.node_of(machine):
        # A health check that has marked it will replace it.
        return bool(machine.failure) and not marked_unhealthy(machine)
    return not _awaits_bootstrap(machine)


def _awaits_bootstrap(machine: Machine) -> bool:
    bootstrap = machine.condition("BootstrapConfigReady", "BootstrapReady")
    if machine.bootstrap_ready or machine.failure or (bootstrap and bootstrap.true):
        return False
    waits = (c.reason.startswith(_NOT_ITS_TURN) for c in machine.conditions_of("InfrastructureReady"))
    return bootstrap is not None or machine.phase == "Pending" or any(waits)


def _cause(case: PatternContext, machine: Machine) -> Cause:
    snapshot = case.snapshot
    objects = [
        *reversed(snapshot.infrastructure_of(machine)),
        machine,
        *filter(_is_shared, snapshot.infrastructure),
    ]
    unready = [(item, condition) for item in objects for condition in _unmet(item)]
    unready.sort(key=lambda pair: not _is_failure(pair[1]))
    evidence = tuple(Evidence.of_condition(*pair) for pair in unready[:3])
    events = recent_warnings(case, (e for item in objects for e in snapshot.events_of(item.kind, item.name)))
    lines = [
        line for line in lines_since(snapshot, machine.existed_since) if line.stream is Stream.CONTROLLER
    ]

    if seen := [*in_conditions(RULES, objects), *in_events(RULES, events), *in_lines(RULES, lines)]:
        return Cause(seen[0].meaning, (*shown(seen), *evidence), reported_as_failure=True, incurable=True)
    if failed := next((item for item in objects if item.failure), None):
        evidence = (Evidence(failed.ref, failed.failure), *evidence)
        return Cause(brief(failed.failure), evidence, reported_as_failure=True, incurable=True)
    evidence += tuple(map(Evidence.of_event, events[-1:]))
    if unready and _is_failure(worst := unready[0][1]):
        words = (
            "the clone failed" if "clon" in worst.reason.lower() else f"the provider reports {worst.reason}"
        )
        return Cause(words, evidence, reported_as_failure=True)
    # A Machine repeats the provider's reason in its message.
    reasons = " ".join(f"{c.type} {c.reason} {c.message if item is machine else ''}" for item, c in unready)
    known = (words for stem, words in _BY_REASON.items() if stem in reasons.lower())
    return Cause(next(known, "the provider is still working on it"), evidence)


def _is_shared(item: Resource) -> bool:
    """The infrastructure cluster holds the login, and Metal3 keeps addresses in objects of their own."""
    return item.kind.endswith("Cluster") or (bool(item.failure) and not item.kind.endswith(("Machine", "VM")))


def _unmet(item: Resource) -> list[Condition]:
    conditions = item.conditions_of("InfrastructureReady") if isinstance(item, Machine) else item.conditions
    return [
        condition
        for condition in conditions
        if condition.false and condition.type not in ("Paused", "Deleting")
    ]


def _is_failure(condition: Condition) -> bool:
    named = any(
        word in condition.reason for word in ("Failed", "Error", "NotFound", "Unreachable", "Exhausted")
    )
    return named or condition.severity == "Error"


PATTERN = Pattern(
    id="infrastructure-not-ready",
    group="Arriving",
    title="A new Machine gets no VM",
    explanation="It gives the provider's reason: the clone, an address, the VM class, the image or the login. "
    "A permanent error, such as a missing template, is reported at once.",
    detect=detect,
    grace=timedelta(minutes=15),
    rank=44,
    explains_locally=frozenset({"remediation-loop"}),
    phrases=phrases(*RULES),
)
