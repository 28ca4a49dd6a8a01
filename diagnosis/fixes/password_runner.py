"""The two fixes for update-node-password-runner pods that cannot start."""

from diagnosis.fixes.actions import Fetched, Target
from diagnosis.fixes.plan import CannotSee, Fix, FixContext, FixPlan, Refusal, inputs_of
from diagnosis.model.field_change import Change, Named, annotation
from diagnosis.model.findings import Finding
from diagnosis.model.fix_inputs import PasswordRunnerInputs
from diagnosis.model.meta import Kind
from diagnosis.model.rights import OWN_NAMESPACE, Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD

TIMESTAMP = "kubernetes.vmware.com/password-update-last-timestamp"
POD_SPEC = ("spec", "template", "spec")
ON_DELETE = "Its strategy is OnDelete: the pods keep the old image until you delete them."


def plan_retrigger(context: FixContext, finding: Finding) -> FixPlan:
    if context.snapshot.cluster is None:
        raise CannotSee("Cannot read the Cluster object. Set --context to the Supervisor.")
    inputs = inputs_of(finding, PasswordRunnerInputs)
    cluster = context.get(context.snapshot.cluster)
    removal = cluster.change(annotation(TIMESTAMP), None)
    if removal.before is None:
        other = "" if inputs.mount_fails else ", or use set-pause-image"
        raise Refusal(
            f"{cluster} has no {TIMESTAMP} annotation, so there is nothing to remove. "
            f"Wait several minutes for the controller{other}."
        )
    return FixPlan(
        writes=(cluster.patch(removal, lasting=False),),
        risk="Low. The controller regenerates the DaemonSet. It may also renew the nodes' SSH password.",
        awaited=lambda later: _awaited(later.snapshot, inputs.daemon_set),
    )


def plan_image(context: FixContext, finding: Finding) -> FixPlan:
    inputs = inputs_of(finding, PasswordRunnerInputs)
    tag, basis = inputs.wanted_tag, inputs.tag_basis
    if inputs.mount_fails:
        raise Refusal(
            "The pods fail to mount /, and a new tag cannot fix that. Use retrigger-password-update."
        )
    if not tag:
        raise Refusal(f"Cannot choose a pause tag. {basis}")
    daemon_set = context.get(Target(WORKLOAD, "apps/v1", "DaemonSet", "kube-system", inputs.daemon_set))
    changes = _retagged(daemon_set, tag)
    if not changes:
        raise Refusal(f"{daemon_set} has no pause image with a tag other than {tag}, so nothing changes.")
    on_delete = daemon_set.at("spec", "updateStrategy", "type") == "OnDelete"
    return FixPlan(
        writes=(daemon_set.patch(*changes, undoable=True),),
        risk="The password runner pods restart on every node. They mount the host's root. "
        "The controller may restore the old tag.",
        notes={"Tag": basis, "Note": ON_DELETE if on_delete else ""},
        awaited=lambda later: _awaited(later.snapshot, inputs.daemon_set),
    )


def _retagged(daemon_set: Fetched, tag: str) -> list[Change]:
    changes = []
    for group in ("initContainers", "containers"):
        for container in daemon_set.at(*POD_SPEC, group) or ():
            image = container.get("image", "")
            # The registry may have a port, so only the last part can hold the tag.
            registry, slash, last = image.partition("@")[0].rpartition("/")
            name, _, old_tag = last.partition(":")
            if name == "pause" and old_tag != tag:
                path = (*POD_SPEC, group, Named(container["name"]), "image")
                changes.append(Change(path, image, f"{registry}{slash}pause:{tag}"))
    return changes


def _awaited(snapshot: Snapshot, name: str) -> str:
    if not {Kind.DAEMON_SET, Kind.POD} <= snapshot.complete:
        return "a fresh list of pods and DaemonSets"
    runner = next((d for d in snapshot.daemon_sets if (d.namespace, d.name) == ("kube-system", name)), None)
    pods = [pod for pod in snapshot.pods.in_namespace("kube-system") if pod.name.startswith(f"{name}-")]
    ready = sum(pod.healthy for pod in pods)
    if runner and ready == len(pods):
        ready = max(ready, runner.ready)
    # Between the old pods and the new there may be none, and so no finding either.
    wanted = max(len(pods), runner.desired, 1) if runner else len(pods)
    return "" if ready >= wanted else f"the password runner pods to start ({ready} of {wanted} ready)"


RETRIGGER = Fix(
    id="retrigger-password-update",
    pattern="password-runner-image",
    title="Make the controller regenerate the password runner DaemonSet",
    risk="Low. It may also renew the nodes' SSH password.",
    needs=(MANAGEMENT, WORKLOAD),
    rights=(Right(MANAGEMENT, "patch", "clusters", "cluster.x-k8s.io", OWN_NAMESPACE),),
    plan=plan_retrigger,
    success="No password runner pod is failing now.",
    otherwise="The controller can take several minutes. For a missing tag, you can also use set-pause-image.",
)
SET_IMAGE = Fix(
    id="set-pause-image",
    pattern="password-runner-image",
    title="Set the pause tag that the nodes have",
    risk="The password runner pods restart on every node.",
    needs=(WORKLOAD,),
    rights=(Right(WORKLOAD, "patch", "daemonsets", "apps", "kube-system"),),
    plan=plan_image,
    success="The password runner pods are ready with the new image.",
    undo_title="Restore the old pause tag",
    undo_risk="The password runner pods restart. They fail again on nodes that do not have the old image.",
)
