"""What is safe to do with a Machine that has failed to join."""

from datetime import datetime, timedelta

from msgspec import Struct

from diagnosis.evidence.standing import lines_of
from diagnosis.framework.pattern import PatternContext
from diagnosis.model.findings import Evidence, Runbook
from diagnosis.model.management import Machine
from diagnosis.model.meta import earliest
from diagnosis.model.probes import EtcdMember
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout import bootstrap, etcd
from diagnosis.rollout.readiness import joined_at
from diagnosis.symptoms.etcd_members import joiner_of, member_list, unmatched_members
from diagnosis.symptoms.runbooks import replace_joiner

REPLACE, PAUSE_POOL, PAUSE_CHECK = "replace-machine", "pause-pool", "pause-health-check"
REMOVE_LEARNER = "remove-etcd-learner"
# From a VM to its Node, on a slow day.
BOOT_TIME = timedelta(minutes=8)
LOSES_QUORUM = "deleting or stopping it can lose the quorum."
KEEP_OLDER = "Do not delete an older control plane VM or Machine to make room."


class WayOut(Struct, frozen=True):
    # What to do once the cause is fixed.
    advice: str
    caution: str
    fixes: tuple[str, ...]
    evidence: tuple[Evidence, ...] = ()
    unchecked: tuple[str, ...] = ()
    runbook: Runbook | None = None
    # Its member in a recent list.
    member: EtcdMember | None = None


def way_out(case: PatternContext, machine: Machine) -> WayOut:
    snapshot, name = case.snapshot, machine.name
    fixes = (REPLACE,) if is_replaceable(snapshot, machine) else ()
    others = [other for other in snapshot.control_plane_machines if other is not machine]
    if not (machine.is_control_plane and others and etcd.has_own_etcd(snapshot)):
        return WayOut(
            "Then replace the Machine.",
            "Do not delete an older Machine to make room. Its replacement would fail in the same way.",
            (*fixes, PAUSE_POOL) if machine.deployment else fixes,
        )
    listed = member_list(case)
    runbook = replace_joiner(snapshot, machine, listed, deletable=can_be_deleted(snapshot, machine))
    in_order = "Then remove its etcd member, and only after that the Machine."
    if listed is None:
        named = (m for m in unmatched_members(snapshot) if m.name and joiner_of(snapshot, m) is machine)
        promoted = bootstrap.became_a_voter(lines_of(snapshot, machine))
        signs = (*map(Evidence.of_line, promoted), *(member.evidence for member in named))[:2]
        return WayOut(
            "Then read etcd's member list. If it has this node, remove the member before the Machine.",
            f"{name} {'probably votes' if signs else 'may vote'} in etcd: {LOSES_QUORUM} {KEEP_OLDER}",
            () if signs else fixes,
            signs,
            (f"Whether {name} is an etcd member, and votes.",),
            runbook,
        )
    member = etcd.member_of(snapshot, machine, listed.etcd.members)
    if member is None or member.learner:
        advice = in_order if member else "It is no etcd member, so it can then be replaced."
        return WayOut(advice, KEEP_OLDER, fixes, (listed.evidence,), (), runbook, member)
    return WayOut(
        in_order,
        f"{name} is one of {len(listed.voters)} etcd voters: {LOSES_QUORUM} {KEEP_OLDER}",
        # A health check would delete it with its member still in place.
        (PAUSE_CHECK,) if snapshot.checks_of(machine) else (),
        (listed.evidence,),
        (),
        runbook,
        member,
    )


def booted_at(snapshot: Snapshot, machine: Machine) -> datetime | None:
    provisioned = (c.since for c in machine.conditions_of("InfrastructureReady") if c.true)
    waiting = (c.since for c in machine.conditions_of("NodeHealthy") if c.reason == "NodeProvisioning")
    phase = machine.phase_since if machine.phase == "Provisioned" else joined_at(snapshot, machine)
    return earliest(*provisioned, *waiting, phase) or machine.existed_since


def can_be_deleted(snapshot: Snapshot, machine: Machine) -> bool:
    """Before v1.13, which added this condition, KCP cannot remove a joiner's Node beside a single labelled one."""
    node = snapshot.node_of(machine)
    is_second = len(snapshot.control_plane_machines) == 2 and not (node and node.has_control_plane_role)
    return not (
        is_second and machine.node_name and machine.condition("NodeKubeadmLabelsAndTaintsSet") is None
    )


def is_replaceable(snapshot: Snapshot, machine: Machine) -> bool:
    """It has no Node, or one that Cluster API knows and drains, and whose etcd join has failed for good."""
    if not machine.node_name:
        return not snapshot.node_name_of(machine)
    failure = bootstrap.failure(lines_of(snapshot, machine))
    return failure is not None and failure.in_etcd_phase and can_be_deleted(snapshot, machine)
