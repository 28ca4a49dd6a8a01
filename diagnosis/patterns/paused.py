"""A rollout is pending, but the Cluster, its control plane or a pool is paused."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.evidence.mismatch import pause_and_release
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.commands import Command
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.management import PAUSED_ANNOTATION, Cluster
from diagnosis.model.marks import marks_on
from diagnosis.model.meta import Resource, earliest
from diagnosis.model.reads import ObjectRead
from diagnosis.rollout.addons import failing_addons
from diagnosis.rollout.controllers import TANZU_PAUSE, paused_by_tanzu, pauses
from diagnosis.rollout.readiness import is_unready
from diagnosis.symptoms.move import is_being_moved, sign_of_move
from diagnosis.text.format import listed
from diagnosis.trace.readiness import is_paused_for_etcd

ADVICE = "Find out who set the pause and why. If no move or backup is running, resume."


@Pattern(
    group="Not starting",
    grace=timedelta(minutes=15),
    rank=20,
    explains_locally=(
        "bootstrap-not-ready",
        "deletion-hook",
        "drain-blocked",
        "infrastructure-not-deleted",
        "infrastructure-not-ready",
        "lifecycle-hook",
        "pool-preflight-blocked",
        "remediation-blocked",
        "volume-detach-wait",
    ),
    fixes=("resume-cluster",),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """A pause with no pending rollout is not reported. Tanzu's own pause for its add-ons is normal, and is
    reported only after the wait, with no fix. Any other pause is reported at once. A clusterctl move is
    named, and gets no fix.
    """
    snapshot, cluster = case.snapshot, case.snapshot.cluster
    if not case.progress.rolling:
        return
    if cluster and cluster.paused and cluster.class_ref:
        case.wants.reads.add(ObjectRead(cluster.class_ref))
    if cluster and (sign := sign_of_move(snapshot)):
        yield _by_a_move(case, cluster, sign)
    elif cluster and paused_by_tanzu(snapshot):
        yield from _by_tanzu(case, cluster)
    elif cluster and _stops_the_rollout(case, cluster):
        yield _by_a_person(case, cluster, (), detect.fixes)
    else:
        yield from _below_the_cluster(case)


def _below_the_cluster(case: PatternContext) -> Iterator[Finding]:
    cluster = case.snapshot.cluster
    if (etcd := case.snapshot.find(cluster.etcd_ref if cluster else None)) and pauses(etcd):
        yield _by_a_person(case, etcd, (), ())
    for group in case.progress.groups:
        awaited = [machine for machine in group.machines if is_unready(case.snapshot, machine)]
        held = [item for item in (group.owner, *awaited) if item and pauses(item)]
        if group.rolling and held and not is_paused_for_etcd(case.snapshot, held[0]):
            names = (m.name for m in group.machines) if held[0] is group.owner else [held[0].name]
            yield _by_a_person(case, held[0], tuple(names), ())


def _stops_the_rollout(case: PatternContext, cluster: Resource) -> bool:
    """Cluster API's annotation on a Cluster stops only the topology: what has its version still rolls."""
    if pauses(cluster) == [PAUSED_ANNOTATION]:
        return any(group.queued for group in case.progress.groups)
    return bool(pauses(cluster))


def _by_a_move(case: PatternContext, cluster: Resource, sign: str) -> Finding:
    return case.finding(
        cluster.ref,
        case.first_seen(cluster.ref, _paused_at(case, cluster)),
        f"Cluster {cluster.name} is paused for a clusterctl move or a restore: {sign}.",
        confirmed=is_being_moved(case.snapshot),
        advice="Let clusterctl move finish: it resumes the target itself. If it has failed, run it again.",
        caution="Do not resume either side. Two management clusters would control the same Machines.",
        evidence=_evidence(cluster),
        commands=[kubectl.describe(cluster)],
    )


def _by_a_person(
    case: PatternContext, paused: Resource, machines: tuple[str, ...], fixes: tuple[str, ...]
) -> Finding:
    ours = [f"{mark.fix} paused it, {mark.origin}." for mark in marks_on(paused)]
    return case.finding(
        paused.ref,
        case.first_seen(paused.ref, _paused_at(case, paused)),
        f"{paused.kind} {paused.name} is paused by {listed(pauses(paused))}, so its rollout cannot continue.",
        confirmed=True,
        advice=f"{ours[0]} When its reason is gone, undo that change." if ours else ADVICE,
        caution="Do not resume a cluster that is being moved to another management cluster.",
        evidence=_evidence(paused),
        commands=[] if ours else [_resume(paused, pause) for pause in pauses(paused)],
        fixes=fixes,
        machines=machines,
    )


def _resume(paused: Resource, pause: str) -> Command:
    if pause == "spec.paused":
        return kubectl.about(paused, "patch", "--type=merge", "-p", '{"spec":{"paused":false}}')
    return kubectl.about(paused, "annotate", f"{pause}-")


def _by_tanzu(case: PatternContext, cluster: Cluster) -> Iterator[Finding]:
    """Every TKG upgrade starts with this pause, and a failing add-on is the better finding."""
    if failing_addons(case.snapshot):
        return
    paused_at = _paused_at(case, cluster)
    # Two facts that can never agree need no waiting.
    never_ends = any(pause_and_release(case.inquiry.scene, cluster))
    if since := case.first_seen("tanzu", paused_at) if never_ends else case.overdue_since("tanzu", paused_at):
        yield case.finding(
            cluster.ref,
            since,
            f"Tanzu paused {cluster.name} to update its add-ons, and has not resumed it.",
            confirmed=True,
            advice="Tanzu resumes it when status.resolvedTKR of its ClusterBootstrap has reached that release.",
            caution="Do not resume the Cluster manually: the nodes would be upgraded before their add-ons are.",
            evidence=[Evidence(cluster.ref, f"has the annotation {TANZU_PAUSE}"), *_evidence(cluster)],
            commands=[
                kubectl.on_management("-n", cluster.namespace, "describe", "clusterbootstrap", cluster.name)
            ],
        )


def _paused_at(case: PatternContext, paused: Resource) -> datetime | None:
    told = [c.since for c in paused.conditions if (c.type == "Paused" and c.true) or c.reason == "Paused"]
    return earliest(*told) or case.progress.stepped_at or paused.edited


def _evidence(paused: Resource) -> list[Evidence]:
    told = [Evidence.of_condition(paused, c) for c in paused.conditions_of("Paused") if c.true]
    return [Evidence(paused.ref, f"has {listed(pauses(paused))} set"), *told]
