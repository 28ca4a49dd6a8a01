"""Whether a control plane Machine that never joined can go without harm to etcd.

The control plane controller finds a member only through the Node. With no Node it destroys the VM first.
"""

from diagnosis.fixes.etcd_members import read_members
from diagnosis.fixes.plan import FixContext, Refusal
from diagnosis.model.management import Machine
from diagnosis.model.meta import latest
from diagnosis.model.probes import EtcdMember
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.etcd import has_own_etcd
from diagnosis.rollout.readiness import is_ready
from diagnosis.text.format import count, listed

Version = tuple[int, ...]
BY_HAND = "Remove the member with etcdctl first, as the finding's runbook shows."
BY_FIX = "Remove it first, with remove-etcd-learner."


def checked_membership(context: FixContext, joiner: Machine, version: Version) -> str:
    """Says what was seen, or refuses. `version` is Cluster API's, and empty if it is not known."""
    snapshot = context.snapshot
    others = [machine for machine in snapshot.control_plane_machines if machine.name != joiner.name]
    _refuse_unless_joining(snapshot, joiner, others)
    if not has_own_etcd(snapshot):
        if not version or version >= (1, 13):
            raise Refusal(
                "With external etcd, only a Cluster API before v1.13 replaces a marked control plane Machine, and "
                f"this one is {'newer' if version else 'of unknown version'}. Delete {joiner.name} yourself."
            )
        return "etcd is external, so this Machine is not a member."
    members = read_members(context, others).members
    names = {machine.node_name for machine in others}
    voters = [member for member in members if member.name in names and not member.learner]
    if len(voters) != len(others) or any(member.healthy is not True for member in voters):
        raise Refusal(
            "Not every old control plane Machine is a healthy, voting etcd member. Repair etcd first."
        )
    extra = [member for member in members if member not in voters]
    for member in extra:
        _refuse_if_harmful(member, len(voters), version)
    own = "The only other member is a learner, which does not vote." if extra else "It has no member."
    return f"etcd has {count(len(voters), 'healthy voter')}. {own}"


def _refuse_unless_joining(snapshot: Snapshot, joiner: Machine, others: list[Machine]) -> None:
    if not others:
        raise Refusal(f"{joiner.name} is the only control plane Machine, so nothing can replace it safely.")
    if leaving := [machine.name for machine in others if machine.is_deleting]:
        raise Refusal(f"{listed(leaving)} is being deleted. Wait until it is gone.")
    newest = latest(*(machine.existed_since for machine in others))
    if newest and joiner.existed_since and newest > joiner.existed_since:
        raise Refusal(
            f"{joiner.name} is not the newest control plane Machine, so it is not the one that is joining."
        )
    if unready := [machine.name for machine in others if not is_ready(snapshot, machine)]:
        raise Refusal(f"{listed(unready)} is not healthy. Repair the old control plane first.")


def _refuse_if_harmful(member: EtcdMember, voters: int, version: Version) -> None:
    name = member.name or member.id
    if not member.learner:
        raise Refusal(
            f"The etcd member {name} votes, and belongs to no Machine that has joined. Its VM would be "
            f"destroyed before the member is removed, which can lose the quorum. {BY_HAND}"
        )
    if not member.name and version < (1, 13, 2):
        raise Refusal(
            f"The etcd learner {name} never started. Cluster API removes such a member only from v1.13.2, "
            f"and it would block the next join. {BY_FIX}"
        )
    if voters < 3 and version < (1, 13):
        raise Refusal(
            f"Beside {count(voters, 'voter')}, Cluster API removes the etcd learner {name} only from v1.13. {BY_FIX}"
        )
