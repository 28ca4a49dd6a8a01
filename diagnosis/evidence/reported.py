"""What any object of the cluster says against itself: conditions, failure fields, warning Events and exits."""

import re
from collections.abc import Iterator
from itertools import islice

from diagnosis.evidence import words
from diagnosis.evidence.clue import Clue, Strength, observed
from diagnosis.evidence.scene import Scene
from diagnosis.evidence.standing import is_recent, last_recovery
from diagnosis.knowledge.matcher import Said
from diagnosis.model.findings import Evidence, EvidenceKind
from diagnosis.model.management import PAUSED_ANNOTATION, Cluster, ControlPlane, Machine
from diagnosis.model.meta import Condition, Event, Kind, Resource
from diagnosis.model.trace import ObjectLink, link_to
from diagnosis.model.workload import Pod, is_system_namespace
from diagnosis.trace.readiness import (
    CONFLICT,
    CORE_GROUP,
    is_core,
    is_paused_for_etcd,
    is_ready,
    unsettled_state,
)

MOST_PODS = 200
# Most conditions of these kinds are copied from the objects under them.
_COPYING = ("Cluster", "MachineDeployment", "MachinePool", "Machine")
# These repeat what other objects say, or only say that a rollout is under way.
_SUMMARY = re.compile(
    r"^ControlPlane(Ready|Available)$|(Machines|Workers|MachineSet)(Ready|Available)$|UpToDate$|^Resized$"
)
_MESSAGE_FIELD = re.compile(r"(error|failure)s?(\.\d+)?\.?(message)?$", re.IGNORECASE)
_SAYS_NOTHING = ("NotReady", "NoReasonReported", "Failed", "Error", "NotProvisioned", "NotSucceeded")
# Types that Cluster API's own controllers write on a Cluster. Any other is a vendor's.
_OF_CLUSTER_API = re.compile(
    r"Ready|Available|Paused|Deleting|Remediating|RollingOut|Scaling(Up|Down)|RemoteConnectionProbe"
    r"|TopologyReconciled|InfrastructureReady|NodePoolsReady|UpdatesAvailable"
    r"|(ControlPlane|Workers?)(Ready|Available|Initialized|MachinesReady|MachinesUpToDate)"
)


def read(scene: Scene) -> Iterator[Clue]:
    snapshot = scene.snapshot
    for item in snapshot.management_objects:
        yield from of_object(scene, item, link_to(item))
    inside = (*snapshot.nodes.values(), *snapshot.workload_addons, *snapshot.volume_attachments)
    for item in inside:
        yield from of_object(scene, item, link_to(item, workload=True))
    # An application's pod fails for reasons of its own. Where one blocks a drain, its pattern names it.
    for pod in islice((pod for pod in snapshot.pods.unhealthy if pod.system), MOST_PODS):
        yield from _of_pod(scene, pod)
    for event in snapshot.events:
        yield from _of_event(scene, event, workload=False)
    for event in snapshot.workload_events:
        yield from _of_event(scene, event, workload=True)


def vendor_conditions(scene: Scene, cluster: Resource) -> Iterator[tuple[Condition, Clue]]:
    """Of a Cluster or a TanzuKubernetesCluster, those that are not good. Each type comes once."""
    for condition in {each.type: each for each in reversed(cluster.conditions)}.values():
        is_vendors = not _OF_CLUSTER_API.fullmatch(condition.type)
        if is_vendors and (clue := _of_condition(scene, cluster, link_to(cluster), condition)):
            yield condition, clue


def of_object(scene: Scene, item: Resource, subject: ObjectLink) -> Iterator[Clue]:
    yield from filter(None, (_of_condition(scene, item, subject, c) for c in item.conditions))
    for text, reason, strength in _in_status(item):
        evidence = Evidence(subject.ref, text, subject=subject)
        yield _quote(
            scene, evidence, subject, strength, text, Said(text, reason, kind=item.kind), is_core(item)
        )
    for text, strength, advice in _seen_on(scene, item):
        machine = scene.machine_of(item.kind, item.name)
        since = item.deleting_since
        yield observed(
            EvidenceKind.REPORTED, subject, strength, text, since=since, machine=machine, advice=advice
        ).knowing(scene.know(Said(text, kind=item.kind)))


def _quote(
    scene: Scene,
    evidence: Evidence,
    subject: ObjectLink,
    strength: Strength,
    text: str,
    said: Said,
    relayed: bool,
) -> Clue:
    has_sentence = " " in words.own_words(said.message)
    clue = Clue(
        evidence=evidence,
        subject=subject,
        strength=strength,
        words=text,
        speaker=subject.ref,
        template=words.template_of(said.message if has_sentence else _short_form(said)),
        machine=scene.machine_of(subject.kind, subject.name),
        relayed=relayed,
        is_past=evidence.last is not None,
        # A sentence tells more than the name of a state, and that more than "not ready".
        edge=2 if has_sentence else -3 if said.reason in (*_SAYS_NOTHING, "") else 0,
    )
    return clue.knowing(scene.know(said), words_fail=words.tells_of_failure(said.message))


def _short_form(said: Said) -> str:
    """The two styles of one condition can give one message under different reasons."""
    return f"{said.type} {said.message}" if said.type and said.message else said.reason or said.message


def _of_condition(scene: Scene, item: Resource, subject: ObjectLink, condition: Condition) -> Clue | None:
    name = condition.type
    gate = item.gates.get(name) if isinstance(item, Cluster | Machine) else None
    strength = words.of_condition(condition, is_summary=_is_summary(item, condition), good_when=gate)
    if item.kind == "Node" and name == "Ready" and not condition.true:
        strength = Strength.STATED
    if strength is Strength.NOTHING or _is_left_over(item, condition):
        return None
    is_vendors = gate is not None or (isinstance(item, Cluster) and not _OF_CLUSTER_API.fullmatch(name))
    named = condition.reason not in (*_SAYS_NOTHING, "")
    heading = condition.reason if named else f"{name}={condition.status}"
    message = " ".join(condition.message.split()).removeprefix("* ")
    # A long message explains itself, and the screen is narrow.
    plain = len(message) > 60 and strength >= Strength.STATED and not is_vendors
    text = message if plain else ": ".join(filter(None, (heading, message)))
    said = Said(condition.message, condition.reason, name, item.kind)
    is_copy = item.kind in _COPYING and is_core(item) and not (is_vendors or name == "TopologyReconciled")
    relayed = is_copy or _is_summary(item, condition)
    return _quote(scene, Evidence.of_condition(item, condition), subject, strength, text, said, relayed)


def _is_summary(item: Resource, condition: Condition) -> bool:
    name = condition.type
    if name == "TopologyReconciled":
        return not condition.reason.endswith(("Failed", "NotReconciled"))
    if isinstance(item, ControlPlane) and (item.template or item.kind == "KubeadmControlPlane"):
        return bool(_SUMMARY.search(name)) or name.endswith(("Ready", "Available", "Healthy"))
    return bool(_SUMMARY.search(name)) or (is_core(item) and name in ("Ready", "Available"))


def _is_left_over(item: Resource, condition: Condition) -> bool:
    """Cluster API goes by its new-style conditions. A provider may give a reason only in the old style."""
    current = item.condition(condition.type)
    return is_core(item) and current is not None and current is not condition and current.true


def _in_status(item: Resource) -> Iterator[tuple[str, str, Strength]]:
    """Each text with its reason."""
    if item.failure:
        yield item.failure, Said.from_text(item.failure).reason, Strength.FAILURE
        return
    errors = [v for path, v in item.status.items() if isinstance(v, str) and _MESSAGE_FIELD.search(path)]
    yield from ((text, "", Strength.FAILURE) for text in errors[-1:])
    if not item.status or is_ready(item):
        return
    state, message = unsettled_state(item), str(item.status.get("message") or item.status.get("reason") or "")
    if text := ": ".join(filter(None, (state, message))):
        yield text, state, words.of_message(message, state[:1].upper() + state[1:])


def _seen_on(scene: Scene, item: Resource) -> Iterator[tuple[str, Strength, str]]:
    """What an object shows without saying it, each with its next step."""
    finalizers = ", ".join(item.finalizers)
    if item.status.get("ipAddresses.free") == 0:
        total = item.status.get("ipAddresses.total", 0)
        advice = f"Add addresses to spec.addresses of {item.ref}. If a claim still waits, restart the IPAM provider."
        yield f"has no free address: 0 free of {total}", Strength.FAILURE, advice
    if isinstance(item, Machine) and item.phase == "Failed" and not item.failure:
        yield "is Failed", Strength.STATED, ""
    if item.deleting_since and not is_core(item):
        held = f" (finalizers: {finalizers})" if finalizers else ""
        yield f"has been marked for deletion{held}", Strength.WAITING, ""
    # Cluster API removes its own finalizer last of all its steps, so any that is left then is another's.
    elif item.deleting_since and finalizers and not any(f.endswith(CORE_GROUP) for f in item.finalizers):
        advice = f"Start the controller that owns {finalizers}. If it is uninstalled, remove that finalizer."
        yield f"is held only by another controller's finalizer: {finalizers}", Strength.FAILURE, advice
    if PAUSED_ANNOTATION in item.annotations and not (
        is_core(item) or is_paused_for_etcd(scene.snapshot, item)
    ):
        advice = (
            f"If no move or backup is running, remove the annotation {PAUSED_ANNOTATION} from {item.ref}."
        )
        yield f"is paused by the annotation {PAUSED_ANNOTATION}", Strength.STATED, advice


def _of_pod(scene: Scene, pod: Pod) -> Iterator[Clue]:
    fault = pod.fault
    reason = fault.reason if fault else pod.reason
    if not reason or pod.delete_by:
        return
    message = fault.words if fault else pod.message
    subject, evidence = link_to(pod), Evidence.of_pod(pod, message)
    strength = Strength.HINT if words.is_only_an_effect(message) else Strength.STATED
    clue = _quote(
        scene, evidence, subject, strength, f"{reason}: {message}", Said(message, reason, "", "Pod"), False
    )
    yield clue.of_machine(scene.machine_of("Node", pod.node))


def _of_event(scene: Scene, event: Event, *, workload: bool) -> Iterator[Clue]:
    snapshot, about = scene.snapshot, event.about
    if not event.warning or not is_recent(scene.now, event.last) or CONFLICT.search(event.message):
        return
    subject = ObjectLink(about.kind, about.name, about.namespace or event.namespace, about.group, workload)
    item = None if workload else snapshot.find(about)
    pod = snapshot.pods.get(subject.namespace, about.name) if about.kind == "Pod" else None
    if workload and not _bears_on_nodes(subject, pod, knows_pods=Kind.POD in snapshot.complete):
        return
    recovered = last_recovery(item) if item else None
    if event.last and recovered and event.last < recovered:
        return
    aside = (item is not None and is_core(item)) or event.message.startswith("Waiting for")
    strength = Strength.HINT if aside or words.is_only_an_effect(event.message) else Strength.STATED
    said = Said(event.message, event.reason, kind=about.kind)
    clue = _quote(
        scene,
        Evidence.of_event(event, subject),
        subject,
        strength,
        event.message or event.reason,
        said,
        aside,
    )
    yield clue.of_machine(scene.machine_of("Node", pod.node)) if pod else clue


def _bears_on_nodes(subject: ObjectLink, pod: Pod | None, *, knows_pods: bool) -> bool:
    if subject.kind == "Pod" and (pod or knows_pods):
        return pod is not None and pod.system and not pod.healthy
    return subject.kind == "Node" or is_system_namespace(subject.namespace)
