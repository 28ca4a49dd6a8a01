"""The two fixes for update-node-password-runner pods that cannot start."""

from diagnosis.fixes.actions import Target, patch
from diagnosis.fixes.changes import Change, Json, Named, annotation, change_to, value_at
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal
from diagnosis.model.findings import Finding
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD

TIMESTAMP = "kubernetes.vmware.com/password-update-last-timestamp"
POD_SPEC = ("spec", "template", "spec")


def plan_retrigger(survey: FixContext, finding: Finding) -> FixPlan:
    if survey.snapshot.cluster is None:
        raise Refusal("The Cluster object is not in view. Point --context at the Supervisor.")
    target = Target.of(MANAGEMENT, survey.snapshot.cluster)
    cluster = survey.get(target)
    removal = change_to(cluster, annotation(TIMESTAMP), None)
    if removal.before is None:
        other = "" if finding.facts.get("fault") == "mount" else ", or use set-pause-image"
        raise Refusal(
            f"{target} has no {TIMESTAMP} annotation, so there is nothing to remove. "
            f"Give the controller several minutes{other}."
        )
    return FixPlan(
        steps=(patch(target, cluster, removal, lasting=False),),
        risk="Low. The controller renders the DaemonSet again. It may also renew the nodes' SSH password.",
        watched=(finding.facts["daemonset"],),
    )


def plan_image(survey: FixContext, finding: Finding) -> FixPlan:
    tag, basis = finding.facts.get("wanted_tag", ""), finding.facts.get("tag_basis", "")
    if finding.facts.get("fault") == "mount":
        raise Refusal("The pods fail to mount /, which a new tag cannot cure. Use retrigger-password-update.")
    if not tag:
        raise Refusal(f"There is no one pause tag to set. {basis}")
    target = Target(WORKLOAD, "apps/v1", "DaemonSet", "kube-system", finding.facts["daemonset"])
    daemon_set = survey.get(target)
    changes = _retagged(daemon_set, tag)
    if not changes:
        raise Refusal(f"{target} has no pause image with another tag than {tag}. There is nothing to change.")
    notes = [("Tag", basis)]
    if value_at(daemon_set, "spec", "updateStrategy", "type") == "OnDelete":
        notes.append(("Note", "Its strategy is OnDelete: the pods keep the old image until you delete them."))
    return FixPlan(
        steps=(patch(target, daemon_set, *changes, undoable=True),),
        risk="The runner's pods, which mount the host's root, restart on every node. "
        "The controller may put the old tag back.",
        notes=tuple(notes),
        watched=(target.name,),
    )


def _retagged(daemon_set: Json, tag: str) -> list[Change]:
    changes = []
    for group in ("initContainers", "containers"):
        for container in value_at(daemon_set, *POD_SPEC, group) or ():
            image = container.get("image", "")
            # The registry may have a port, so only the last part can hold the tag.
            registry, slash, last = image.partition("@")[0].rpartition("/")
            name, _, old_tag = last.partition(":")
            if name == "pause" and old_tag != tag:
                path = (*POD_SPEC, group, Named(container["name"]), "image")
                changes.append(Change(path, image, f"{registry}{slash}pause:{tag}"))
    return changes


def awaited(snapshot: Snapshot, plan: FixPlan) -> str:
    if not {Kind.DAEMON_SET, Kind.POD} <= snapshot.complete:
        return "a fresh list of pods and DaemonSets"
    (name,) = plan.watched
    runner = next((d for d in snapshot.daemon_sets if (d.namespace, d.name) == ("kube-system", name)), None)
    pods = [pod for pod in snapshot.pods.in_namespace("kube-system") if pod.name.startswith(f"{name}-")]
    ready = sum(pod.healthy for pod in pods)
    if runner and ready == len(pods):
        ready = max(ready, runner.ready)
    # Between the old pods and the new there may be none, and so no finding either.
    wanted = max(len(pods), runner.desired, 1) if runner else len(pods)
    return "" if ready >= wanted else f"the runner's pods to start ({ready} of {wanted} ready)"


RETRIGGER = Fix(
    id="retrigger-password-update",
    pattern="password-runner-image",
    title="Have the controller render the runner again",
    needs=(MANAGEMENT, WORKLOAD),
    plan=plan_retrigger,
    awaited=awaited,
    success="No runner pod is failing any more.",
    otherwise="The controller can take several minutes. For a missing tag, set-pause-image is the other way.",
)
SET_IMAGE = Fix(
    id="set-pause-image",
    pattern="password-runner-image",
    title="Set the pause tag that the nodes have",
    needs=(WORKLOAD,),
    plan=plan_image,
    awaited=awaited,
    success="The runner's pods are ready on the new image.",
    undo_title="Put the old pause tag back",
    undo_risk="The runner's pods restart, and fail again on nodes that lack the old image.",
)
