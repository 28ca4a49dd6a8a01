"""What KCP, the pods and the probes say about etcd."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from msgspec import Struct

from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition
from diagnosis.model.probes import Etcd, EtcdMember
from diagnosis.model.snapshot import Snapshot

_NO_MEMBER = re.compile(r"missing etcd member|n(o|')t have an etcd member", re.IGNORECASE)


def lacks_member(machine: Machine) -> Condition | None:
    conditions = machine.conditions_of("EtcdMemberHealthy")
    return next((c for c in conditions if c.false and _NO_MEMBER.search(c.message)), None)


def member_is_healthy(machine: Machine) -> bool:
    condition = machine.condition("EtcdMemberHealthy")
    return condition is not None and condition.true


def has_alarm(told: Condition) -> bool:
    """A member that reports an alarm is up, and votes."""
    return "alarm" in told.message


def has_own_etcd(snapshot: Snapshot) -> bool:
    return not (snapshot.control_plane and snapshot.control_plane.external_etcd)


def pod_trouble(snapshot: Snapshot, machine: Machine) -> Evidence | None:
    """That the Machine's etcd pod is down."""
    pod, condition = snapshot.static_pod(machine, "etcd"), machine.condition("EtcdPodHealthy")
    if pod is not None:
        return None if pod.healthy else Evidence(pod.ref, f"{pod.status}, not ready, {pod.restarts} restarts")
    return Evidence.of_condition(machine, condition) if condition and condition.false else None


def member_of(snapshot: Snapshot, machine: Machine, members: Iterable[EtcdMember]) -> EtcdMember | None:
    """By its name, or by its peer address, since a member has no name until it has started."""
    names = {name.partition(".")[0] for name in (machine.name, snapshot.node_name_of(machine)) if name}
    addresses = {*machine.addresses, snapshot.address_of(machine)} - {""}
    for member in members:
        if member.name.partition(".")[0] in names or addresses & set(map(_host, member.peer_urls)):
            return member
    return None


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def has_quorum(voters: int, *, down: int) -> bool:
    return 2 * (voters - down) > voters


class ReportedMembers(Struct, frozen=True):
    """What KCP says of the members. It counts a joiner as a voter, so only Machines that had joined count here."""

    voters: int
    up: int
    down: tuple[tuple[Machine, Condition], ...]

    @property
    def quorum(self) -> bool | None:
        """None when too many members are unreported to tell."""
        # While a control plane of one is replaced, its second member is a learner or has just left.
        if (self.up, self.voters) == (1, 2) or has_quorum(self.voters, down=self.voters - self.up):
            return True
        return False if self.down and not has_quorum(self.voters, down=len(self.down)) else None


def reported_members(snapshot: Snapshot) -> ReportedMembers:
    joined = [m for m in snapshot.control_plane_machines if m.node_name and not lacks_member(m)]
    voters = [machine for machine in joined if not machine.is_deleting]
    unhealthy = [(m, told) for m in voters if (told := m.condition("EtcdMemberHealthy")) and told.false]
    down = tuple((machine, told) for machine, told in unhealthy if not has_alarm(told))
    up = sum(map(member_is_healthy, voters)) + len(unhealthy) - len(down)
    return ReportedMembers(len(voters), up, down)


def quorum(snapshot: Snapshot, answers: Sequence[tuple[Machine, Etcd]]) -> bool | None:
    """None when the answers do not tell, as when only a learner or one stopped member of three gave one."""
    if any(answer.has_quorum for _, answer in answers):
        return True
    voters = [machine for machine in snapshot.control_plane_machines if machine.node_name]
    states = [
        answer.running for machine, answer in answers if machine in voters and "learner" not in answer.detail
    ]
    return False if states and (any(states) or not has_quorum(len(voters), down=len(states))) else None


def describe(machine: Machine, etcd: Etcd) -> Evidence:
    state = "running but unhealthy" if etcd.running else "not running"
    state = "healthy" if etcd.healthy else "has quorum" if etcd.has_quorum else state
    members = ", ".join(
        f"{member.name or 'unstarted ' + member.id}{' (learner)' if member.learner else ''}"
        for member in etcd.members
    )
    parts = (state, members and f"members: {members}", ", ".join(etcd.alarms), etcd.detail)
    return Evidence(f"etcd on {machine.name}", "; ".join(filter(None, parts)))
