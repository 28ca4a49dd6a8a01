"""Who etcd's members are, by its own list and by the control plane's conditions."""

import re
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from diagnosis.framework.pattern import PatternContext
from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.probes import Etcd, EtcdMember, Probe, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout import etcd
from diagnosis.rollout.machines import has_joined
from diagnosis.rollout.readiness import is_unready

ONE_LEARNER = "etcd-too-many-learners"
_UNMATCHED = re.compile(
    r"etcd member (\S+)(.{0,40}?) (?:does not|doesn't) have (?:a )?corresponding machine", re.IGNORECASE
)


def ask_etcd(case: PatternContext, machine: Machine) -> Etcd | None:
    """Over SSH, which works when the API does not. Where that fails, through the node's etcd pod."""
    if found := case.ask(ProbeKind.ETCD, machine.name, Etcd):
        return found
    tried = case.snapshot.answers.get(Probe(ProbeKind.ETCD, machine.name))
    if tried and tried.error and case.snapshot.node_name_of(machine):
        case.wants.probes.add(Probe(ProbeKind.ETCD_POD, machine.name))
    return case.answer(ProbeKind.ETCD_POD, machine.name, Etcd)


def ask_members(case: PatternContext, machines: Iterable[Machine]) -> list[tuple[Machine, Etcd]]:
    asked = ((machine, ask_etcd(case, machine)) for machine in machines)
    return [(machine, answer) for machine, answer in asked if answer]


def known_answers(case: PatternContext, machines: Iterable[Machine]) -> list[tuple[Machine, Etcd]]:
    """What members have said recently, over SSH or through their pods. It asks nothing."""
    kinds = (ProbeKind.ETCD, ProbeKind.ETCD_POD)
    return [(m, answer) for m in machines for kind in kinds if (answer := case.answer(kind, m.name, Etcd))]


def settled_machines(snapshot: Snapshot) -> list[Machine]:
    """Those whose members can be asked, the healthy ones first. A learner refuses to answer."""
    machines = [
        m for m in snapshot.control_plane_machines if has_joined(snapshot, m) or not is_unready(snapshot, m)
    ]
    return sorted(machines, key=lambda machine: (machine.is_deleting, is_unready(snapshot, machine)))


class MemberList(Struct, frozen=True):
    """A recent answer of one member."""

    source: Machine
    etcd: Etcd
    over_ssh: bool

    @property
    def evidence(self) -> Evidence:
        return etcd.describe(self.source, self.etcd)

    @property
    def voters(self) -> list[EtcdMember]:
        return [member for member in self.etcd.members if not member.learner]


def member_list(case: PatternContext) -> MemberList | None:
    """Asks one node, and the next only when that one has given no list."""
    snapshot = case.snapshot
    if not etcd.has_own_etcd(snapshot):
        return None
    for machine in settled_machines(snapshot):
        answer = ask_etcd(case, machine)
        if answer and answer.members:
            return MemberList(machine, answer, case.answer(ProbeKind.ETCD, machine.name, Etcd) is not None)
        if Probe(ProbeKind.ETCD, machine.name) not in snapshot.answers:
            break
    return None


class Unmatched(Struct, frozen=True):
    """A member for which KCP finds no Machine. It looks only at the Machines' nodeRefs."""

    # A member that has not started has only its id.
    name: str
    id: str
    since: datetime | None
    evidence: Evidence


def unmatched_members(snapshot: Snapshot) -> list[Unmatched]:
    found = []
    for reporter in filter(None, (snapshot.control_plane, *snapshot.control_plane_machines)):
        for condition in (condition for condition in reporter.conditions if not condition.true):
            for word, remark in _UNMATCHED.findall(condition.message):
                nameless = "not yet assigned" in remark and word.isdecimal()
                name, id = ("", f"{int(word[:20]):x}") if nameless else (word, "")
                found.append(Unmatched(name, id, condition.since, Evidence.of_condition(reporter, condition)))
    return found


def joiner_of(snapshot: Snapshot, member: Unmatched) -> Machine | None:
    """The Machine with no nodeRef yet whose member this may be."""
    for machine in snapshot.control_plane_machines:
        created = machine.existed_since
        is_younger = bool(created and member.since and member.since < created)
        names = (machine.name, snapshot.node_name_of(machine))
        if member.name and member.name.partition(".")[0] in (name.partition(".")[0] for name in names):
            return machine
        if not machine.node_name and not is_younger:
            return machine
    return None
