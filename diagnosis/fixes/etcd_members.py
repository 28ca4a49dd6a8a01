"""etcd's member list, read afresh for a guard."""

from dataclasses import dataclass

from diagnosis.fixes.plan import CannotSee, FixContext, Refusal
from diagnosis.model.management import Machine
from diagnosis.model.probes import Etcd, EtcdMember, ProbeKind
from diagnosis.text.format import listed


@dataclass(frozen=True)
class Membership:
    members: tuple[EtcdMember, ...]
    # Who gave the list, and by which way.
    source: Machine
    probe: ProbeKind

    @property
    def voters(self) -> list[EtcdMember]:
        return [member for member in self.members if not member.learner]


def read_members(context: FixContext, machines: list[Machine]) -> Membership:
    """From a member with a quorum behind it: over SSH, or else in its pod."""
    errors = []
    for kind in (ProbeKind.ETCD, ProbeKind.ETCD_POD):
        results = context.probe_each(kind, machines, Etcd)
        if alarms := [alarm for _, etcd in results for alarm in etcd.alarms]:
            raise Refusal(f"etcd has the alarm {listed(alarms)}. Clear it first.")
        if lists := [
            Membership(etcd.members, m, kind) for m, etcd in results if etcd.healthy and etcd.members
        ]:
            # A promotion reaches the members one after another.
            return max(lists, key=lambda each: (len(each.members), len(each.voters)))
        errors += [context.probe_error(kind, machine.name) for machine in machines[:1]]
    raise CannotSee(
        "Cannot read etcd's member list from a healthy member, over SSH or by pod exec. So this fix cannot check "
        f"that the quorum is safe. {' '.join(filter(None, errors))}".strip()
    )
