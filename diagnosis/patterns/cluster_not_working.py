"""Every Node is Ready, but an add-on is not, or no worker can run pods."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.meta import latest
from diagnosis.model.trace import ObjectLink
from diagnosis.rollout.working import not_working


@Pattern(group="Any", grace=timedelta(minutes=10), rank=67, is_last_resort=True, from_inside=True)
def detect(case: PatternContext) -> Iterator[Finding]:
    """The add-ons are kube-proxy, the CNI, DNS, the cloud provider and CSI. It is not reported during a
    rollout, or for one cordoned Node among usable ones. Any other blocking finding replaces it.
    """
    snapshot, progress = case.snapshot, case.progress
    if progress.rolling or snapshot.deleting_since or snapshot.cluster is None:
        return
    last_step = progress.stepped_at
    late = [
        (gap.subject, gap.text, since)
        for gap in not_working(snapshot, progress.to_version, case.now)
        if gap.subject
        and (since := case.overdue_since(gap.subject.ref, gap.since and latest(gap.since, last_step)))
    ]
    if not late:
        return
    subject, text, since = late[0]
    logs = kubectl.on_workload("-n", subject.namespace, "logs", f"{subject.kind.lower()}/{subject.name}")
    yield case.finding(
        subject.ref,
        since,
        f"Every Node is Ready, but {text}.",
        confirmed=False,
        advice=_advice(subject),
        caution="Do not start the next upgrade before this is repaired.",
        evidence=[Evidence(link.ref, told) for link, told, _ in late],
        commands=[kubectl.describe(subject), logs if subject.namespace else None],
        blockers=[link for link, _, _ in late],
    )


def _advice(subject: ObjectLink) -> str:
    if subject.kind == "Node":
        return (
            "Uncordon the Nodes, or free their disk or memory. The cloud controller manager initializes a Node, "
            "and the CNI clears NetworkUnavailable: check their pods."
        )
    return (
        f"Check that the image and settings of {subject.ref} suit this Kubernetes version, and update them."
    )
