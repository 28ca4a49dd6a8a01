"""A kubelet is older than its Machine asks for, or outside the supported skew."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from diagnosis.evidence.mismatch import pool_and_target
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Confidence, Evidence, Finding
from diagnosis.model.management import MachinePool
from diagnosis.model.meta import Kind, Resource
from diagnosis.model.versions import minor, sort_key, supported_skew
from diagnosis.rollout.groups import CORE_OWNERS
from diagnosis.rollout.nodes import Host, hosts
from diagnosis.text.format import listed

NEW_MACHINE = timedelta(hours=2)
IN_PLACE = timedelta(minutes=20)


@Pattern(group="Any", grace=timedelta(minutes=3), rank=64, from_inside=True)
def detect(case: PatternContext) -> Iterator[Finding]:
    """A node that a rollout will replace or update does not count, nor does a distribution's own version
    suffix. It blocks only once nothing rolls.
    """
    found = [host for host in hosts(case.snapshot) if host.kubelet]
    if case.snapshot.cluster and not case.snapshot.deleting_since:
        yield from list(_not_as_asked(case, found)) or _unsupported(case, found)
        yield from _never_rolled(case)


def _not_as_asked(case: PatternContext, found: Sequence[Host]) -> Iterator[Finding]:
    late = [
        (host, since)
        for host in found
        if host.lags
        and _will_stay(case, host)
        and (
            since := case.overdue_since(
                host.name, host.dated(host.changed_at, case.progress), _grace(case, host)
            )
        )
    ]
    if not late:
        return
    first, since = late[0]
    alike = [h for h, _ in late if (h.kubelet, bool(h.machine)) == (first.kubelet, bool(first.machine))]
    runs = f"The kubelet of {listed(host.name for host in alike)} is {first.kubelet}"
    if first.machine:
        summary = f"{runs}, but its Machine asks for {first.wanted}."
        advice = f"Check that the node image in its machine template is built for {first.wanted}."
        if updater := _updater(case, first):
            advice = f"If {updater.ref} updates nodes in place, check that update. Otherwise, check the node image."
    else:
        summary = f"{runs}, below {first.wanted}, and no Machine or MachinePool was found for it."
        advice = (
            "Cluster API does not upgrade such a Node. Ask its owner to, or to remove it if it is left over."
        )
    finding = _finding(case, alike, since, summary, advice)
    yield replace(finding, confidence=Confidence.SUSPECTED) if _updater(case, first) else finding


def _updater(case: PatternContext, host: Host) -> Resource | None:
    """A provider that may be updating this old Machine in place, with no mark but the Machine's version."""
    owner = host.group.owner if host.group else None
    old = host.machine and (host.machine.existed_since or case.now) <= case.now - NEW_MACHINE
    return owner if owner and old and owner.kind not in CORE_OWNERS else None


def _grace(case: PatternContext, host: Host) -> timedelta | None:
    return IN_PLACE if _updater(case, host) else None


def _will_stay(case: PatternContext, host: Host) -> bool:
    """No rollout is about to replace or update it."""
    group, machine, progress = host.group, host.machine, case.progress
    if group is None:
        # Its Machine may only be out of our sight.
        return (
            not progress.rolling
            and Kind.MACHINE_POOL in case.snapshot.complete
            and not case.snapshot.machines_unseen
        )
    if machine is None or isinstance(group.owner, MachinePool):
        return False
    if machine.name in group.outdated or machine.is_deleting or machine.is_updating:
        return False
    # Some providers update an old Machine in place, and mark that with nothing but its version.
    return not group.rolling or (machine.existed_since or case.now) > case.now - NEW_MACHINE


def _never_rolled(case: PatternContext) -> Iterator[Finding]:
    """A pool with no version is not held by anybody's choice: nothing asks it to roll."""
    for group in case.progress.groups:
        if group.owner and not (case.progress.rolling or group.owner.version):
            for clue in pool_and_target(case.inquiry.scene, group, group.owner):
                since = case.first_seen(group.owner.ref)
                yield case.finding(
                    group.owner.ref,
                    since,
                    clue.sentence,
                    True,
                    blocking=False,
                    advice=clue.advice,
                    evidence=[clue.evidence],
                )


def _unsupported(case: PatternContext, found: Sequence[Host]) -> Iterator[Finding]:
    """Kubernetes' version skew policy, once the control plane has settled."""
    plane = case.progress.plane
    if plane is None or plane.rolling or plane.hold:
        return
    versions = filter(None, (machine.version for machine in plane.machines))
    server = min(versions, key=sort_key, default=plane.version)
    if (api := minor(server)) is None:
        return
    settled = [(h, own) for h in found if (own := minor(h.kubelet)) and not (h.group and h.group.rolling)]
    newer = [host for host, own in settled if own > api]
    older = [host for host, own in settled if api[1] - own[1] > supported_skew(own)]
    if wrong := newer or older:
        how = "newer than" if newer else "too many minor versions behind"
        names = listed(host.name for host in wrong if host.kubelet == wrong[0].kubelet)
        yield _finding(
            case,
            wrong,
            case.first_seen("unsupported"),
            f"The kubelet of {names} is {wrong[0].kubelet}, {how} the control plane's {server}. "
            "Kubernetes does not support that.",
            "Upgrade the control plane first." if newer else "Upgrade these nodes before anything else.",
        )


def _finding(
    case: PatternContext, wrong: Sequence[Host], since: datetime, summary: str, advice: str
) -> Finding:
    return case.finding(
        f"Node/{wrong[0].name}",
        since,
        summary,
        confirmed=True,
        advice=advice,
        caution="Do not upgrade a kubelet by hand. The next Machine would bring the wrong version back.",
        blocking=not case.progress.rolling,
        evidence=[Evidence(h.reporter.ref, f"kubeletVersion: {h.kubelet}") for h in wrong[:5] if h.reporter],
        commands=[
            kubectl.on_workload("get", "nodes", "-o", "wide"),
            *(kubectl.describe(host.group.owner) for host in wrong[:1] if host.group and host.group.owner),
        ],
        machines=[host.machine for host in wrong],
        blockers=[host.node for host in wrong[:5] if host.node],
    )
