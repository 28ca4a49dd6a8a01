"""A new control plane node never becomes a voting member of etcd."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import Enum, auto

from msgspec import Struct

from diagnosis.evidence.standing import lines_of
from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.commands import Command
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.logs import LogLine, Severity, by_node
from diagnosis.model.management import Machine
from diagnosis.model.meta import earliest
from diagnosis.model.probes import Containers, EtcdMember, ProbeKind
from diagnosis.rollout import bootstrap, etcd
from diagnosis.rollout.readiness import is_unready, joined_at
from diagnosis.symptoms.crashes import crashes_on, why_it_stops
from diagnosis.symptoms.etcd_members import (
    ONE_LEARNER,
    member_list,
    settled_machines,
)
from diagnosis.symptoms.half_joined import outlook, remediation_failed, stopped_after_node
from diagnosis.symptoms.joiners import KEEP_OLDER, PAUSE_CHECK, REMOVE_LEARNER, REPLACE, WayOut, way_out
from diagnosis.symptoms.learner import STILL_A_LEARNER, LearnerWait, learner_wait
from diagnosis.symptoms.load import load_advice
from diagnosis.symptoms.messages import says
from diagnosis.symptoms.peer_port import Blocked, blocked_peer_port, peer_port_answers
from diagnosis.symptoms.providers import boot_log_commands, uses_kubeadm
from diagnosis.symptoms.runbooks import MEMBERS, etcd_commands, last_run_command
from diagnosis.text.format import brief

SCALE_DOWN = "scale-down-workload"
CAUTION = f"{KEEP_OLDER} Read etcd's member list before you delete or stop the new one."
OPEN_PORT = "Open TCP port 2380 between the control plane nodes, in both directions"


class Suspect(Enum):
    """What stops the join, as far as we can tell."""

    OTHER_LEARNER = auto()
    CLOSED_PORT = auto()
    ETCD_ERROR = auto()
    ETCD_DOES_NOT_START = auto()
    NOT_PROMOTED = auto()
    LOAD = auto()


class Join(Struct, frozen=True):
    """What was seen of one Machine's failed join."""

    machine: Machine
    failure: bootstrap.Failure | None
    closed_port: Blocked | None
    etcd_crashes: bool
    etcd_error: LogLine | None
    still_a_learner: bool
    # The etcd crashes, and what the APIs show.
    symptoms: list[Evidence]

    @property
    def suspect(self) -> Suspect:
        if self.failure and says(ONE_LEARNER, self.failure.error.text):
            return Suspect.OTHER_LEARNER
        if self.closed_port:
            return Suspect.CLOSED_PORT
        if self.etcd_error and "peer" not in self.etcd_error.text.lower():
            return Suspect.ETCD_ERROR
        if self.etcd_crashes or self.etcd_error:
            return Suspect.ETCD_DOES_NOT_START
        return Suspect.NOT_PROMOTED if self.still_a_learner else Suspect.LOAD


@Pattern(
    group="Tanzu",
    grace=timedelta(minutes=6),
    rank=30,
    explains=("remediation-blocked", "remediation-loop"),
    explains_locally=(
        "cni-not-ready",
        "control-plane-pod-crashing",
        "drain-blocked",
        "etcd-unreachable",
        "node-never-joined",
        "pods-stuck-terminating",
        "provider-id-missing",
    ),
    fixes=(SCALE_DOWN, REMOVE_LEARNER, REPLACE, PAUSE_CHECK),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """Every join looks like this briefly, so without logs the finding is only suspected, after a wait. A
    fatal line of kubeadm's etcd phase confirms it at once. Retried etcd errors alone are normal. From
    Kubernetes 1.31 such a node may have no Node.
    """
    snapshot = case.snapshot
    if not snapshot.has_objects:
        yield from _from_logs(case)
    if not (etcd.has_own_etcd(snapshot) and uses_kubeadm(snapshot)):
        return
    for machine in reversed(snapshot.control_plane_machines):
        if finding := _examine(case, machine):
            yield finding
            return


def _examine(case: PatternContext, machine: Machine) -> Finding | None:
    snapshot = case.snapshot
    symptoms = stopped_after_node(snapshot, machine)
    if not symptoms and not is_unready(snapshot, machine):
        return None
    lines = lines_of(snapshot, machine)
    failure = bootstrap.failure(lines)
    if failure and not failure.in_etcd_phase:
        return None
    if bootstrap.succeeded(lines):
        return None
    wait = LearnerWait([]) if failure else learner_wait(case, machine)
    if not (failure or symptoms or wait.evidence):
        return None
    case.wants.machines.add(machine.name)
    since = _failed_since(case, machine, failure, wait)
    if since is None:
        return None
    return _finding(case, _join(case, machine, failure, [*symptoms, *wait.evidence]), since)


def _failed_since(
    case: PatternContext, machine: Machine, failure: bootstrap.Failure | None, wait: LearnerWait
) -> datetime | None:
    missing = etcd.lacks_member(machine)
    began = earliest(joined_at(case.snapshot, machine), missing.since if missing else None) or wait.since
    began = began or (failure.error.at if failure else None) or machine.existed_since
    if failure or remediation_failed(case.snapshot, machine):
        return case.first_seen(machine.name, began)
    return case.stalled_since(machine.name, began)


def _join(
    case: PatternContext, machine: Machine, failure: bootstrap.Failure | None, symptoms: list[Evidence]
) -> Join:
    crashes = [crash.evidence for crash in crashes_on(case, machine) if crash.component == "etcd"]
    pod = case.snapshot.static_pod(machine, "etcd")
    crashing = bool(crashes or (pod and pod.fault))
    error = why_it_stops(case, machine, "etcd")
    # An etcd that runs logs errors too, while it catches up. A warning stops none.
    if error and error.severity <= (Severity.WARNING if crashing else Severity.ERROR):
        error = None
    learner = any(says(STILL_A_LEARNER, item.text) for item in symptoms)
    return Join(
        machine, failure, blocked_peer_port(case, machine), crashing, error, learner, crashes + symptoms
    )


def _finding(case: PatternContext, join: Join, since: datetime) -> Finding:
    machine, way = join.machine, way_out(case, join.machine)
    confirmed = bool(join.failure or join.closed_port or join.still_a_learner)
    unread = f"The cloud-init log of {machine.name}: a fatal etcd line would confirm it."
    removal = f" Remove its learner {way.member.id} from etcd." if way.member and way.member.learner else ""
    return case.finding(
        machine.ref,
        since,
        f"{_summary(case, join)}{_leftover(way.member)}",
        confirmed,
        advice=f"{_advice(case, join)}{removal} {outlook(case.snapshot, machine)}",
        caution=way.caution,
        evidence=[*_causes(join), *way.evidence, *join.symptoms, _containers(case, machine)],
        unchecked=way.unchecked if confirmed else [unread, *way.unchecked],
        commands=_commands(case, join),
        fixes=_fixes(join, way),
        machines=[machine.name],
        blockers=[machine],
        runbook=way.runbook,
    )


def _summary(case: PatternContext, join: Join) -> str:
    name = join.machine.name
    if join.closed_port:
        return f"{name} cannot join etcd: {join.closed_port.text}."
    if join.etcd_error:
        return f"{name} cannot join etcd, since its own etcd does not run: {brief(join.etcd_error.message)}."
    if join.failure:
        return f"{name} failed to join etcd and kubeadm gave up: {join.failure.cause}."
    if join.still_a_learner:
        return f"The etcd member of {name} is still a learner, so its API server cannot use it."
    if case.snapshot.node_name_of(join.machine):
        return f"{name} registered its Node but never joined etcd, so the join has probably timed out."
    return f"{name} has no Node, and its etcd member was added but never caught up."


def _advice(case: PatternContext, join: Join) -> str:
    if join.suspect is Suspect.OTHER_LEARNER:
        listed = member_list(case)
        gone = listed is not None and not any(member.learner for member in listed.etcd.members)
        other = "The other one is gone, so" if gone else "Once the other one is gone,"
        return f"etcd allows one learner at a time. {other} a new join can work."
    answers = peer_port_answers(case, join.machine)
    if join.suspect is Suspect.LOAD:
        load = load_advice(case, [m for m in settled_machines(case.snapshot) if m is not join.machine])
        return f"{load} The peer port answers now." if answers else f"{load} {OPEN_PORT}, if it is closed."
    if join.suspect is Suspect.NOT_PROMOTED:
        return "Its member has started, but nothing promotes it once kubeadm has ended."
    if join.suspect is Suspect.CLOSED_PORT:
        return f"{OPEN_PORT}."
    if join.suspect is Suspect.ETCD_DOES_NOT_START and not answers:
        return f"Its etcd does not start. {OPEN_PORT}, if it is closed."
    ranking = case.inquiry.of_node(join.machine.name, "etcd")
    settings = ranking.places().get("kubeadmSettings", "the control plane")
    own = (item.clue for item in ranking.items if item.clue.evidence.line == join.etcd_error is not None)
    step = next(map(ranking.step_for, own), "") or f"Correct etcd's extraArgs or image, in {settings}."
    return f"The peer port answers now. {step}" if answers else step


def _causes(join: Join) -> Iterator[Evidence]:
    if join.failure:
        yield from map(Evidence.of_line, join.failure.lines)
    if join.closed_port:
        yield from join.closed_port.evidence
    if join.etcd_error:
        yield Evidence.of_line(join.etcd_error)


def _containers(case: PatternContext, machine: Machine) -> Evidence | None:
    found = case.ask(ProbeKind.CONTAINERS, machine.name, Containers)
    if found is None:
        return None
    running = ", ".join(container.name for container in found.containers if container.state == "running")
    return Evidence(
        f"crictl on {machine.name}", f"running: {running}" if running else "no running containers"
    )


def _commands(case: PatternContext, join: Join) -> Iterator[Command]:
    snapshot, machine = case.snapshot, join.machine
    if not join.failure:
        yield from boot_log_commands(snapshot, machine)
    if join.suspect is Suspect.LOAD:
        yield kubectl.on_workload("top", "pods", "-A", "--sort-by=memory")
    else:
        yield last_run_command(snapshot, machine, "etcd")
    others = [other for other in settled_machines(snapshot) if other is not machine]
    yield from etcd_commands(snapshot, others[:1], MEMBERS)


def _leftover(member: EtcdMember | None) -> str:
    if member is None:
        return ""
    return (
        f" Its learner {member.id} stays, and blocks other joins." if member.learner else " Its member votes."
    )


def _fixes(join: Join, way: WayOut) -> Iterator[str]:
    """In the order that they are needed."""
    # Stopping workloads is disruptive, and helps only against load.
    if join.suspect is Suspect.LOAD:
        yield SCALE_DOWN
    if way.member and way.member.learner:
        yield REMOVE_LEARNER
    yield from way.fixes


def _from_logs(case: PatternContext) -> list[Finding]:
    logs = by_node(case.snapshot.log_lines).items()
    failures = {
        node: found for node, log in logs if (found := bootstrap.failure(log)) and found.in_etcd_phase
    }
    return [
        case.finding(
            f"Node/{node}" if node else "log",
            case.first_seen(node, failure.error.at),
            f"{node or 'The node'} failed to join etcd and kubeadm gave up: {failure.cause}.",
            confirmed=True,
            advice=f"{OPEN_PORT}, if it is closed. Otherwise move any application off those nodes.",
            caution=CAUTION,
            evidence=[Evidence.of_line(line) for found in failures.values() for line in found.lines],
            unchecked=["Whether KCP will try again: add a dump of the control plane and its Machines."],
            machines=list(filter(None, failures)),
        )
        for node, failure in list(failures.items())[:1]
    ]
