"""A pre-drain or pre-terminate hook blocks the deletion of a Machine."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.rollout.machines import KCP_CLEANUP_HOOK
from diagnosis.rollout.stages.deleting import hooks
from diagnosis.rollout.stages.stage import StageKind
from diagnosis.symptoms.drains import Stuck, stuck_at
from diagnosis.symptoms.release_runbooks import remove_hooks
from diagnosis.text.format import brief, listed

_HOOK = re.compile(r"pre-(?:drain|terminate)\.delete\.hook\.machine\.cluster\.x-k8s\.io/[\w.-]+")


@Pattern(
    group="Leaving",
    grace=timedelta(minutes=6),
    rank=43,
    explains_locally=("control-plane-pod-crashing", "remediation-blocked"),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """The control plane's own kcp-cleanup hook is never reported. When that hook stays, the cause is in etcd
    or in a failed join.
    """
    by_hook: defaultdict[str, list[Stuck]] = defaultdict(list)
    for stuck in stuck_at(case, StageKind.PRE_DRAIN, StageKind.PRE_TERMINATE):
        named = hooks(stuck.machine, stuck.step) or [h for e in stuck.evidence for h in _HOOK.findall(e.text)]
        # KCP's own hook waits for something else, such as etcd, which is then the thing to name.
        if others := [hook for hook in named if hook != KCP_CLEANUP_HOOK]:
            by_hook[listed(others)].append(stuck)
    for names, held in by_hook.items():
        first, machines = held[0].machine, [stuck.machine.name for stuck in held]
        own = [hook for hook in hooks(first, held[0].step) if hook != KCP_CLEANUP_HOOK]
        owners = [
            Evidence(first.ref, f"annotation {h}: {first.annotations[h] or '(no owner named)'}") for h in own
        ]
        owner = (
            brief(listed(filter(None, map(first.annotations.get, own)))) or "the controller that set the hook"
        )
        yield case.finding(
            first.ref,
            held[0].since,
            f"{listed(machines)} cannot be deleted until the hook {names} is removed.",
            confirmed=True,
            advice=f"Get {owner} running, or ask its owner to finish and remove the hook from {first.ref}.",
            caution="Do not remove a hook until you know that its work is done, and never remove kcp-cleanup.",
            evidence=[*(item for stuck in held for item in stuck.evidence), *owners],
            commands=[kubectl.about(first, "get", "-o", "yaml", "--show-managed-fields")],
            machines=machines,
            runbook=remove_hooks(first, own),
        )
