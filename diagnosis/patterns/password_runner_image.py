"""The password runner's DaemonSet, left as it was before an upgrade."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.fix_inputs import PasswordRunnerInputs
from diagnosis.model.meta import Kind, earliest
from diagnosis.model.probes import Images, ProbeKind
from diagnosis.model.versions import same_build
from diagnosis.model.workload import Node, Pod
from diagnosis.symptoms.messages import (
    MessageRule,
    from_logs_alone,
    in_events,
    in_evidence,
    phrases,
    recent_warnings,
    shown,
)
from diagnosis.text.format import count, listed

DAEMON_SET = "update-node-password-runner"
ADVICE = "Make the password controller regenerate the DaemonSet."
PULL_REASONS = ("ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull")
MOUNT = MessageRule(
    "error mounting", "the password runner cannot mount the host's root", r'mounting \\*"/\\*" to rootfs'
)
LOG_SIGNS = (
    MessageRule(MOUNT.phrase, MOUNT.meaning, rf"^(?=.*update-(node-)?password).*{MOUNT.regex}"),
    MessageRule(
        DAEMON_SET,
        "the password runner cannot pull its pause image",
        "(ImagePullBackOff|ErrImagePull).*pause:",
    ),
)
# Of more nodes than this, a sample shows whether they agree.
MOST_NODES_ASKED = 3


def detect(case: PatternContext) -> Iterator[Finding]:
    snapshot = case.snapshot
    yield from from_logs_alone(case, LOG_SIGNS, ADVICE, blocking=False)
    failing = sorted(
        (pod for pod in snapshot.pods.unhealthy if _is_runner(pod) and not pod.delete_by),
        key=lambda pod: pod.name,
    )
    names = {pod.name for pod in failing if pod.fault}
    events = recent_warnings(case, (event for event in snapshot.workload_events if event.about.name in names))
    pulls = [(pod, p) for pod in failing for p in pod.problems if p.reason in PULL_REASONS]
    pulls = [(pod, problem) for pod, problem in pulls if "pause" in problem.image + problem.message]
    mounts = [
        *(seen for pod in failing for evidence in _problems(pod) for seen in in_evidence([MOUNT], evidence)),
        *in_events([MOUNT], events),
    ]
    if not (pulls or mounts):
        return
    daemon_set = next(
        (d for d in snapshot.daemon_sets if (d.namespace, d.name) == ("kube-system", DAEMON_SET)), None
    )
    images = [c.image for c in daemon_set.containers if "pause:" in c.image] if daemon_set else []
    image = next((problem.image for _, problem in pulls if problem.image), images[0] if images else "")
    tag, basis = _tag_of_the_nodes(case, [pod for pod, _ in pulls]) if pulls else ("", "")
    if mounts:
        summary = "The password runner pods crash when they mount the host's root. A new image tag does not fix that."
    else:
        has = f"; the nodes have {tag}" if tag else ""
        summary = f"The password runner cannot pull {image or 'its pause image'} on {count(len(pulls), 'node')}{has}."
    evidence = [*shown(mounts), *(evidence for pod, _ in pulls[:2] for evidence in _problems(pod)[:1])]
    yield case.finding(
        f"DaemonSet/kube-system/{DAEMON_SET}",
        case.first_seen("runner", earliest(*(pod.ready_since or pod.created for pod in failing))),
        summary,
        confirmed=bool(mounts or (tag and not image.endswith(f":{tag}")) or "disagree" in basis),
        blocking=False,
        advice=ADVICE if mounts else "Retrigger the password controller. If that does not help, set the tag.",
        caution="Change only the image: these pods are privileged, on every node.",
        evidence=[*evidence, *([Evidence("pause tag", basis)] if basis else ())],
        unchecked=["Which pause tag the nodes have: sudo crictl images."] if pulls and not tag else [],
        commands=[kubectl.on_workload("-n", "kube-system", "describe", "daemonset", DAEMON_SET)],
        fixes=PATTERN.fixes[:1] if mounts else PATTERN.fixes,
        machines=[machine.name for pod in failing if (machine := snapshot.machine(pod.node))],
        inputs=PasswordRunnerInputs(
            daemon_set=DAEMON_SET, mount_fails=bool(mounts), wanted_tag=tag, tag_basis=basis
        ),
    )


def _is_runner(pod: Pod) -> bool:
    return pod.namespace == "kube-system" and (pod.owner.name if pod.owner else pod.name).startswith(
        DAEMON_SET
    )


def _problems(pod: Pod) -> list[Evidence]:
    return [
        Evidence(pod.ref, f"{p.container}: {p.reason}: {' '.join(filter(None, (p.message, p.last_exit)))}")
        for p in pod.problems
        if p.message or p.last_exit or p.reason in PULL_REASONS
    ]


def _tag_of_the_nodes(case: PatternContext, failing: list[Pod]) -> tuple[str, str]:
    """The one pause tag that every node has, and a sentence on how we know, or on why there is none."""
    snapshot = case.snapshot
    if Kind.NODE not in snapshot.complete or not snapshot.nodes:
        return "", "Cannot list the Nodes."
    by_version: dict[str, list[Node]] = {}
    for node in sorted(
        snapshot.nodes.values(), key=lambda node: all(pod.node != node.name for pod in failing)
    ):
        # Windows nodes have a pause image of their own, and do not run these pods.
        if node.labels.get("kubernetes.io/os", "linux") == "linux":
            by_version.setdefault(node.kubelet_version, []).append(node)
    found: list[tuple[frozenset[str], str]] = []
    for version, nodes in by_version.items():
        tags = _tags_of(case, version, nodes)
        if not tags:
            return (
                "",
                f"No image list, TKr or crictl output gives the pause tag of {listed(n.name for n in nodes)}.",
            )
        found += tags
    common = frozenset.intersection(*(tags for tags, _ in found)) if found else frozenset()
    if not common:
        return (
            "",
            f"The nodes disagree on the pause tag: {listed(sorted({t for tags, _ in found for t in tags}), 9)}.",
        )
    tag = max(common, key=lambda tag: [int(part) for part in tag.split(".") if part.isdecimal()])
    return tag, f"The nodes have pause {tag}, according to {listed(origin for _, origin in found)}."


def _tags_of(case: PatternContext, version: str, nodes: list[Node]) -> list[tuple[frozenset[str], str]]:
    """Nodes of one version share an image. A full image list may have dropped pause, so it proves no absence."""
    snapshot = case.snapshot
    if reported := [
        (_pause_tags(node.pause_images), "their image lists") for node in nodes if node.pause_images
    ]:
        return reported
    machines = [machine for node in nodes[:MOST_NODES_ASKED] if (machine := snapshot.machine(node.name))]
    answers = (case.ask(ProbeKind.IMAGES, machine.name, Images) for machine in machines)
    if read := [
        (tags, "crictl images") for images in answers if images and (tags := _pause_tags(images.names))
    ]:
        return read
    releases = (
        r for r in snapshot.releases if r.pause_tag and same_build(r.kubernetes_version or r.version, version)
    )
    return [(frozenset([release.pause_tag]), f"TKr {release.name}") for release in releases]


def _pause_tags(images: tuple[str, ...]) -> frozenset[str]:
    """Where a node has Tanzu's own pause image, one of another registry does not count."""
    pause = [image for image in images if "/pause:" in image]
    return frozenset(image.rpartition(":")[2] for image in [i for i in pause if "vmware.io/" in i] or pause)


PATTERN = Pattern(
    id="password-runner-image",
    group="Tanzu",
    title="The password runner pods cannot pull their pause image, or cannot mount the host's root",
    explanation="Reported immediately, from the pods' container states. The right tag comes from "
    "the nodes' image lists, crictl or the TKr. It does not block a rollout.",
    detect=detect,
    grace=timedelta(),
    rank=80,
    from_inside=True,
    phrases=phrases(*LOG_SIGNS),
    fixes=("retrigger-password-update", "set-pause-image"),
)
