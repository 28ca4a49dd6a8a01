"""A MachineSet's preflight check blocks new Machines."""

import re
from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import Condition, Resource, latest
from diagnosis.rollout.groups import MachineGroup
from diagnosis.text.format import brief

_FAILED = re.compile(r'"(\w+)" preflight (?:check )?failed')
_SET_VERSION = "Set the pool to the control plane's version, {version}."
_ANY_CHECK = "Bring the control plane to a ready state, and set the pool to its version, {version}."
_ADVICE = {
    "ControlPlaneIsStable": "Describe the control plane, and find out why its status says that it is not stable.",
    "KubeadmVersionSkew": _SET_VERSION,
    "KubernetesVersionSkew": f"{_SET_VERSION} A pool can be upgraded only after the control plane.",
    "ControlPlaneVersionSkew": f"{_SET_VERSION} If its upgrade is deferred, it gets no new Machine until then.",
}


@Pattern(group="Not starting", grace=timedelta(minutes=5), rank=24, explains_locally=("remediation-blocked",))
def detect(case: PatternContext) -> Iterator[Finding]:
    """It names the check, such as a version skew with the control plane. Pools rightly wait while the control
    plane rolls, so that does not count.
    """
    plane = case.progress.plane
    # The checks are there to hold pools while the control plane rolls. If that stalls, it is the cause.
    if plane and plane.rolling:
        return
    settled = plane.last_step.at if plane and plane.last_step else None
    for group in case.progress.groups:
        if group.is_control_plane or not (refusal := next(_refusals(case, group), None)):
            continue
        item, told = refusal
        if since := case.stalled_since(group.name, latest(told.since, settled)):
            check = _FAILED.search(told.message)
            advice = _ADVICE.get(check[1] if check else "", _ANY_CHECK)
            said = told.message.rpartition("blocked because:")[2].strip("* \n") or told.reason
            yield case.finding(
                (group.owner or item).ref,
                since,
                f"A preflight check blocks new Machines in {group.title}. {item.ref} says: {brief(said, 240)}.",
                confirmed=True,
                advice=advice.format(version=plane.version if plane and plane.version else "as it is now"),
                caution="Do not skip the preflight check: the new Machines would probably fail to join.",
                evidence=[Evidence.of_condition(item, told)],
                commands=map(kubectl.describe, filter(None, (item, case.snapshot.control_plane))),
                machines=group.machines or [group.name],
                blockers=[item],
            )


def _refusals(case: PatternContext, group: MachineGroup) -> Iterator[tuple[Resource, Condition]]:
    """A MachineSet that has all its Machines can keep the refusal in a condition that it no longer updates."""
    short = [
        item
        for item in case.snapshot.machine_sets
        if item.deployment == group.name and (item.replicas or 0) < (item.desired or 0)
    ]
    unseen = group.owner and group.rolling and not case.snapshot.machine_sets
    for item in (*short, *([group.owner] if unseen and group.owner else ()), *group.machines):
        for told in item.conditions:
            if told.reason == "PreflightCheckFailed" or _FAILED.search(told.message):
                yield item, told
