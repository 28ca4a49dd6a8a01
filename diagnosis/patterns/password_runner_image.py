"""The password runner pods cannot pull their pause image, or cannot mount the host's root."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.fix_inputs import PasswordRunnerInputs
from diagnosis.model.meta import earliest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import Pod
from diagnosis.symptoms.messages import (
    Message,
    in_events,
    in_evidence,
    recent_warnings,
    shown,
)
from diagnosis.symptoms.pause_tag import PauseTag, pause_tag
from diagnosis.text.format import count

DAEMON_SET = "update-node-password-runner"
ADVICE = "Make the password controller regenerate the DaemonSet."
CANNOT_MOUNT = (
    "The password runner pods crash when they mount the host's root. A new image tag does not fix that."
)
PULL_REASONS = ("ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull")
MOUNT = "container-cannot-mount-root"


@Pattern(
    group="Tanzu",
    grace=timedelta(),
    rank=80,
    from_inside=True,
    blocks=False,
    fixes=("retrigger-password-update", "set-pause-image"),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """Reported immediately, from the pods' container states. The right tag comes from the nodes' image lists,
    crictl or the TKr. It does not block a rollout.
    """
    snapshot = case.snapshot
    failing = sorted(
        (pod for pod in snapshot.pods.unhealthy if _is_runner(pod) and not pod.delete_by),
        key=lambda pod: pod.name,
    )
    pulls, mounts = _failed_pulls(failing), _failed_mounts(case, failing)
    if not (pulls or mounts):
        return
    image = next((image for _, image in pulls if image), "") or _image_of_daemon_set(snapshot)
    wanted = pause_tag(case, ask_first={pod.node for pod, _ in pulls}) if pulls else PauseTag()
    wrong_tag = bool(wanted.tag) and not image.endswith(f":{wanted.tag}")
    yield case.finding(
        f"DaemonSet/kube-system/{DAEMON_SET}",
        case.first_seen("runner", earliest(*(pod.ready_since or pod.created for pod in failing))),
        CANNOT_MOUNT if mounts else _cannot_pull(image, len(pulls), wanted.tag),
        confirmed=bool(mounts) or wrong_tag or wanted.nodes_disagree,
        blocking=False,
        advice=ADVICE if mounts else "Retrigger the password controller. If that does not help, set the tag.",
        caution="Change only the image: these pods are privileged, on every node.",
        evidence=[
            *shown(mounts),
            *(evidence for pod, _ in pulls[:2] for evidence in _problems(pod)[:1]),
            Evidence("pause tag", wanted.basis) if pulls else None,
        ],
        unchecked=["Which pause tag the nodes have: sudo crictl images."] if pulls and not wanted.tag else [],
        commands=[kubectl.on_workload("-n", "kube-system", "describe", "daemonset", DAEMON_SET)],
        fixes=detect.fixes[:1] if mounts else detect.fixes,
        machines=[machine.name for pod in failing if (machine := snapshot.machine(pod.node))],
        inputs=PasswordRunnerInputs(
            daemon_set=DAEMON_SET, mount_fails=bool(mounts), wanted_tag=wanted.tag, tag_basis=wanted.basis
        ),
    )


def _cannot_pull(image: str, nodes: int, their_tag: str) -> str:
    has = f"; the nodes have {their_tag}" if their_tag else ""
    return f"The password runner cannot pull {image or 'its pause image'} on {count(nodes, 'node')}{has}."


def _failed_pulls(pods: list[Pod]) -> list[tuple[Pod, str]]:
    """Each pod that cannot pull a pause image, with that image."""
    return [
        (pod, problem.image)
        for pod in pods
        for problem in pod.problems
        if problem.reason in PULL_REASONS and "pause" in problem.image + problem.message
    ]


def _failed_mounts(case: PatternContext, pods: list[Pod]) -> list[Message]:
    names = {pod.name for pod in pods if pod.fault}
    events = (event for event in case.snapshot.workload_events if event.about.name in names)
    in_status = [seen for pod in pods for item in _problems(pod) for seen in in_evidence([MOUNT], item)]
    return in_status + in_events([MOUNT], recent_warnings(case, events))


def _image_of_daemon_set(snapshot: Snapshot) -> str:
    runners = (d for d in snapshot.daemon_sets if (d.namespace, d.name) == ("kube-system", DAEMON_SET))
    return next((image for runner in runners for image in runner.images if "pause:" in image), "")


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
