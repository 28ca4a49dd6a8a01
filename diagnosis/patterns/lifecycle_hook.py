"""A lifecycle hook blocks the upgrade."""

import re
from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import Condition, Resource, latest
from diagnosis.symptoms.messages import recently_logged, shown
from diagnosis.symptoms.release_runbooks import remove_hooks
from diagnosis.text.format import brief, listed

ANNOTATION = "before-upgrade.hook.cluster.cluster.x-k8s.io/"
_HOOK = re.compile(r"\b(?:Before|After)(?:Cluster|ControlPlane|Workers)\w+")
_BLOCKING = re.compile(r"hooks? .{0,60}blocking|blocked by .{0,60}hook", re.IGNORECASE)


@Pattern(group="Not starting", grace=timedelta(minutes=10), rank=21)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It reads the TopologyReconciled condition and before-upgrade annotations. That condition's other
    reasons, such as a pending pool, are normal during an upgrade.
    """
    cluster, progress = case.snapshot.cluster, case.progress
    if cluster is None:
        return
    told = _blocking_condition(cluster)
    plane = case.snapshot.control_plane
    not_begun = progress.rolling and plane is not None and plane.version != progress.to_version
    annotations = [key for key in cluster.annotations if key.startswith(ANNOTATION)] if not_begun else []
    logged = recently_logged(case, ["hook-blocks"]) if not_begun else []
    if not (told or annotations or logged):
        return
    # The condition stays False for a whole upgrade, so a later hook is dated by the last step.
    began = latest(told.since if told else None, case.moved_at) or (logged[0].at if logged else None)
    if since := case.stalled_since("hook", began):
        names = [
            *_HOOK.findall(told.message if told else ""),
            *(seen.groups["hook"] for seen in logged),
            *annotations,
        ]
        said = f": {brief(told.message)}" if told and told.message else ""
        yield case.finding(
            cluster.ref,
            since,
            f"The lifecycle hook {listed(names) or 'of an extension'} blocks the upgrade{said}.",
            confirmed=True,
            advice=f"Ask whoever set {listed(annotations)} on {cluster.ref} to remove it."
            if annotations
            else f"Ask the owner of {_extensions(case)} to finish or cancel what it waits for. "
            "Cluster API asks it again by itself.",
            caution="Do not remove the hook or its extension: it may wait for a backup or a migration.",
            evidence=[
                Evidence.of_condition(cluster, told) if told else None,
                *(Evidence(cluster.ref, f"has the annotation {key}") for key in annotations),
                *shown(logged),
            ],
            commands=[kubectl.describe(cluster), kubectl.on_management("get", "extensionconfigs")],
            runbook=remove_hooks(cluster, annotations),
        )


def _extensions(case: PatternContext) -> str:
    names = [item.ref for item in case.snapshot.related if item.kind == "ExtensionConfig"]
    return names[0] if len(names) == 1 else "the runtime extension that answers this hook"


def _blocking_condition(cluster: Resource) -> Condition | None:
    for condition in cluster.conditions_of("TopologyReconciled"):
        blocks = condition.reason == "LifecycleHookBlocking" or _BLOCKING.search(condition.message)
        if condition.false and blocks:
            return condition
    return None
