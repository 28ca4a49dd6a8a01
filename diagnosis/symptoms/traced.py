"""Findings that know a symptom, and take their cause and next step from the ranked evidence."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from diagnosis.evidence.clue import Strength
from diagnosis.evidence.ranking import Ranking
from diagnosis.framework.pattern import PatternContext
from diagnosis.model import kubectl
from diagnosis.model.commands import Command
from diagnosis.model.controllers import Controller
from diagnosis.model.findings import Confidence, EvidenceKind, Finding
from diagnosis.model.grouping import grouped
from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import ObjectLink
from diagnosis.symptoms.vsphere import with_vsphere_request
from diagnosis.trace.chain import Branch, Chain, Link
from diagnosis.trace.controllers import controllers_of
from diagnosis.trace.readiness import CORE_GROUP

RESTART = "restart-controller"
# The names under which clusterctl installs a controller, by the start of the kinds that it reconciles.
_USUAL_CONTROLLERS = {
    "KubeadmControlPlane": kubectl.KCP_CONTROLLER,
    "KubeadmConfig": "capi-kubeadm-bootstrap",
    "VSphere": "capv",
}
_SETTINGS = {Branch.INFRASTRUCTURE: "machineSettings", Branch.BOOTSTRAP: "kubeadmSettings"}


class Stall(NamedTuple):
    """A wait that has lasted too long, with its evidence."""

    ranking: Ranking
    since: datetime
    machines: tuple[str, ...] = ()

    @property
    def chain(self) -> Chain:
        assert self.ranking.focus.chain
        return self.ranking.focus.chain

    @property
    def link(self) -> Link:
        return self.ranking.link or self.chain.end


def by_cause(
    case: PatternContext,
    chains: Iterable[Chain],
    stalled_since: Callable[[PatternContext, Chain], datetime | None],
) -> list[Stall]:
    """The chains that have stalled. Twenty Machines that fail for one reason are one stall."""
    waits = [Stall(case.ranking(chain), since) for chain in chains if (since := stalled_since(case, chain))]
    told = grouped((_cause_of(wait.ranking), wait) for wait in waits)
    vague = sorted(told.pop("", []), key=lambda wait: -wait.ranking.strength)
    # A Machine whose objects or logs were not read most likely shares the one cause that is known.
    groups = [[*next(iter(told.values())), *vague]] if len(told) == 1 else [*told.values(), vague]
    return [_as_one(group) for group in groups if group]


def _cause_of(ranking: Ranking) -> str:
    cause = ranking.cause
    if cause is None or cause.strength < Strength.STATED:
        return ""
    return cause.known.entry.id if cause.known else cause.template or cause.subject.kind


def _as_one(waits: list[Stall]) -> Stall:
    machines = tuple(name for wait in waits for name in wait.ranking.focus.machines)
    return Stall(waits[0].ranking, min(wait.since for wait in waits), machines)


def with_cause(ranking: Ranking, symptom: Finding, *, then: str = "", otherwise: str = "") -> Finding:
    """Adds the best evidence to a finding's summary, and gives the next step that follows from it.

    The finding's own advice gives way only to a known fault. `otherwise` is for when nothing says anything,
    and `then` follows in every case.
    """
    causes = ranking.beyond(symptom.evidence)
    # What was seen for certain gains nothing from a guess.
    is_seen = symptom.evidence and symptom.confidence is Confidence.CONFIRMED
    quoted = causes.quoted(Strength.STATED if is_seen else Strength.SILENT)
    quoted = [clue for clue in quoted if not clue.relayed or clue.strength >= Strength.STATED]
    own = " ".join(
        filter(None, (*(causes.step_for(clue) for clue in quoted[:1] if clue.advice), symptom.advice))
    )
    advice = causes.sure_step() or (symptom.advice and own) or causes.likely_step() or unknown_step(causes)
    ranked = ranking.around(symptom.evidence, is_proof=False)[0]
    return replace(
        symptom,
        summary=" ".join((symptom.summary, *map(causes.told, quoted))),
        advice=f"{advice or otherwise} {then}".strip(),
        evidence=tuple(dict.fromkeys((*(clue.evidence for clue in quoted), *ranked))),
        is_ranked=True,
    )


def unknown_step(ranking: Ranking) -> str:
    """For words that no entry knows: whose they are, and where to take them."""
    cause, link = ranking.cause, ranking.link
    if cause is None or not cause.speaker or cause.relayed or cause.strength < Strength.STATED:
        return ""
    line, subject = cause.evidence.line, cause.subject
    if subject.workload and not line:
        return ""
    controller = _deployment_of(ranking.scene.snapshot, subject)
    if line and line.node:
        program, place = line.container or line.stream, "kubeadmSettings"
    else:
        program = f"{controller.name} {controller.version}".strip() if controller else _controller_name(link)
        place = _SETTINGS.get(ranking.branch, "object") if cause.machine else "object"
    component = ranking.scene.component_of(
        program, controller.provider if controller else "", cause.subject.kind
    )
    where = ranking.places(cause).get(place)
    change = f" If it names a setting, change that in {where}." if where else ""
    tracker = f"at {component.tracker}" if component and component.tracker else "to its maintainers"
    return f"stallwatch has no entry for this message of {program}.{change} Otherwise report it {tracker}."


def traced(
    case: PatternContext,
    stall: Stall,
    subject: str,
    lead: str,
    caution: str,
    *,
    advice: str = "",
    confirmed: bool = False,
    blocking: bool = True,
    commands: Iterable[Command] = (),
) -> Finding:
    """A finding about one chain. It is confirmed when what fails says so itself."""
    ranking, link, cause = stall.ranking, stall.link, stall.ranking.cause
    actor, certain = _actor(link), confirmed or ranking.is_certain
    running = actor.controller if actor.controller and not actor.controller.fault else None
    is_ignored = running and actor.item and (not actor.item.has_status or actor.item.has_unobserved_change)
    is_ignored = is_ignored and cause is not None and cause.kind is EvidenceKind.SILENT
    involved = [running.link] if running and (is_ignored or (cause and cause.evidence.line)) else []
    unseen = [] if certain or actor.controller else [f"Whether {_controller_name(actor)} is running."]
    finding = case.finding(
        subject,
        stall.since,
        lead,
        certain,
        blocking=blocking,
        advice=advice,
        caution=caution,
        unchecked=[*stall.chain.unread(), *unseen],
        commands=[
            *(kubectl.describe(each.object) for each in (link, actor) if not each.object.workload),
            *commands,
            *([] if cause and cause.evidence.line else [log_command(case.snapshot, actor)]),
        ],
        fixes=[RESTART] if is_ignored else [],
        machines=stall.machines,
        blockers=[link.object, *involved],
    )
    waited_for = f"{_controller_name(actor)} must take the next step on {actor.object.ref}"
    finding = with_cause(
        ranking, finding, otherwise=f"No error is reported, and {waited_for}. If it runs, restart it."
    )
    return with_vsphere_request(ranking, finding)


def log_command(snapshot: Snapshot, actor: Link) -> Command:
    """It names no provider that this cluster does not use."""
    deployment = actor.controller.deployment if actor.controller else _deployment_of(snapshot, actor.object)
    if deployment:
        return kubectl.deployment_log(deployment.namespace, deployment.name)
    if actor.object.group == CORE_GROUP:
        return kubectl.controller_log(snapshot, kubectl.CORE_CONTROLLER)
    usual = (name for start, name in _USUAL_CONTROLLERS.items() if actor.object.kind.startswith(start))
    return next((kubectl.controller_log(snapshot, name) for name in usual), kubectl.PROVIDERS)


def _deployment_of(snapshot: Snapshot, subject: ObjectLink) -> Controller | None:
    return next(iter(controllers_of(snapshot, subject.kind, subject.group)), None)


def _actor(link: Link) -> Link:
    """The object whose controller should act next. A control plane acts on its Machines until it deletes them."""
    managed = [each for each in link.path if not each.object.workload]
    if isinstance(last := managed[-1].item, Machine) and last.is_control_plane and not last.is_deleting:
        return next((each for each in managed if each.object.kind.endswith("ControlPlane")), managed[-1])
    return managed[-1]


def _controller_name(link: Link | None) -> str:
    if link is None:
        return "a controller"
    core = link.object.group == CORE_GROUP
    return "Cluster API's core controller" if core else f"the controller of {link.object.kind}"
