"""Finds what waits in a cluster, and the chain of each, by Cluster API's contracts alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

from diagnosis.model.management import Cluster, Machine, MachinePool, Scalable
from diagnosis.model.meta import Condition, Ref, Resource, earliest, latest
from diagnosis.model.reads import ObjectRead, Read
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.controllers import awaits_controller, has_ever_answered
from diagnosis.rollout.groups import Role
from diagnosis.rollout.progress import Group, Progress
from diagnosis.rollout.proof import topology_unsettled, unsettled
from diagnosis.rollout.readiness import is_unready
from diagnosis.rollout.stages.machine import awaited_stage
from diagnosis.rollout.stages.stage import Stage, StageKind
from diagnosis.trace.chain import Branch, Chain, Link, Part
from diagnosis.trace.controllers import FirstSeen
from diagnosis.trace.descent import Descent
from diagnosis.trace.readiness import CONFLICT
from diagnosis.trace.under_machine import infrastructure_cluster, under_machine, under_running

# Of one pool, the Machines whose objects are fetched. The rest are traced through what is watched anyway.
MOST_MACHINES = 8
# Most waits end sooner, and are not worth reading controllers and their logs for.
CONTROLLERS_AFTER = timedelta(seconds=20)
TOPOLOGY_FAILURES = ("TopologyReconcileFailed", "ReconcileFailed", "ClusterClassNotReconciled")
_EXTENSIONS = Ref("ExtensionConfig", "", "runtime.cluster.x-k8s.io")


def topology_failures(snapshot: Snapshot) -> list[Condition]:
    """TopologyReconciled is False, with other reasons, throughout a healthy upgrade."""
    told = snapshot.cluster.conditions_of("TopologyReconciled") if snapshot.cluster else ()
    failed = [c for c in told if not c.true and c.reason in TOPOLOGY_FAILURES]
    return [] if failed and CONFLICT.search(failed[0].message) else failed


@dataclass
class Tracer:
    snapshot: Snapshot
    progress: Progress
    now: datetime
    first_seen: FirstSeen
    reads: set[Read] = field(default_factory=set)
    controllers_after: timedelta = CONTROLLERS_AFTER

    @cached_property
    def chains(self) -> tuple[Chain, ...]:
        """One for each thing that waits, the control plane's first. A steady cluster has none."""
        found = [chain for group in self.progress.groups for chain in self._of_group(group)]
        found += filter(None, [self.of_topology])
        cluster = self.snapshot.cluster
        own = self._of_cluster(cluster, others_wait=bool(found)) if cluster else None
        return (*found, own) if own else tuple(found)

    def of_machine(self, name: str) -> Chain | None:
        return next((chain for chain in self.chains if chain.machine and chain.machine.name == name), None)

    def of_group(self, name: str) -> Chain | None:
        return next((chain for chain in self.chains if chain.group == name), None)

    @cached_property
    def of_topology(self) -> Chain | None:
        """To the ClusterClass and its runtime extensions, when the topology fails or has work in store."""
        cluster, failed = self.snapshot.cluster, topology_failures(self.snapshot)
        due = [group for group in self.progress.groups if group.rolling]
        if cluster is None or not (failed or (due and all(group.queued for group in due))):
            return None
        since = earliest(*(condition.since for condition in failed)) or self.progress.started
        descent = self._descent(since)
        top = descent.add(cluster, None, Part.ACTS, "its topology")
        descent.follow(cluster.class_ref, top, Part.ASIDE)
        if cluster.class_ref and cluster.pending_hooks:
            self.reads.add(ObjectRead(_EXTENSIONS))
        # Nothing refers to the extension that answers a lifecycle hook.
        said = " ".join(condition.message for condition in cluster.conditions_of("TopologyReconciled"))
        for extension in self.snapshot.related:
            if extension.kind == _EXTENSIONS.kind and f".{extension.name}" in said:
                descent.descend(extension, top, Part.ASIDE)
        if not failed:
            for item in filter(None, (self.snapshot.tanzu_cluster, *self.snapshot.addons)):
                descent.add(item, top, Part.ASIDE)
        return Chain(tuple(descent.links), top, since=since)

    def _of_group(self, group: Group) -> Iterator[Chain]:
        snapshot = self.snapshot
        waiting = [(m, stage) for m in group.machines if (stage := awaited_stage(snapshot, m))]
        first = group.wait.machine if group.wait else None
        for number, (machine, stage) in enumerate(sorted(waiting, key=lambda pair: pair[0] is not first)):
            yield self._of_machine(group, machine, stage, fetch=number < MOST_MACHINES)
        if group.wait and not group.queued and first is None:
            since = group.last_step.at if group.last_step and group.started else None
            yield from self._of_owner(group, since, group.wait.action)
        elif group.owner and not waiting and not (snapshot.cluster and snapshot.cluster.paused):
            yield from self._of_owner_at_rest(group, group.owner)

    def _of_owner_at_rest(self, group: Group, owner: Scalable) -> Iterator[Chain]:
        if awaits_controller(owner):
            for chain in self._of_owner(group, owner.edited, "observe a change"):
                yield replace(chain, unsettled=f"A change to {owner.ref} is not acted on.")
        elif self._is_at_rest(group) and (gap := unsettled(self.snapshot, group)):
            for chain in self._of_owner(group, self._last_change(group), "finish"):
                yield replace(chain, unsettled=self._unfinished(gap.fact))

    def _is_at_rest(self, group: Group) -> bool:
        """A Node that is down explains its owner's counters, and has patterns of its own."""
        down = any(is_unready(self.snapshot, machine) for machine in group.machines)
        return not (down or group.rolling or group.hold or self.snapshot.deleting_since)

    def _unfinished(self, lack: str) -> str:
        if has_ever_answered(self.snapshot) and self.snapshot.machines:
            return f"No Machine is left to replace, but {lack}."
        return f"The cluster is not yet created: {lack}."

    def _last_change(self, group: Group | None = None) -> datetime | None:
        """The last step or edit, or the last turn of a condition."""
        cluster = self.snapshot.cluster
        items: list[Resource] = [*filter(None, (cluster, group.owner if group else None))]
        items += group.machines if group else ()
        turns = (condition.since for item in items for condition in item.conditions)
        return latest(self.progress.stepped_at, *turns, *(item.edited for item in items))

    def _of_machine(self, group: Group, machine: Machine, stage: Stage, fetch: bool) -> Chain:
        provisioned = machine.phase_since if machine.has_vm else None
        since = stage.began if machine.is_deleting else provisioned or machine.existed_since
        descent = self._descent(since, fetch)
        # Once it has a Node, a control plane Machine's conditions and last hook are its owner's to write.
        owners_stage = stage.kind is StageKind.PRE_TERMINATE or not machine.is_deleting
        owners_turn = machine.is_control_plane and machine.node_name and owners_stage
        above = self._down_to(descent, group, Part.ACTS if owners_turn else Part.ABOVE)
        for machine_set in self.snapshot.machine_sets:
            if machine_set.name == machine.machine_set:
                above = descent.add(machine_set, above, Part.ABOVE)
        own = descent.add(machine, above, Part.ACTS, stage.kind.awaited)
        branch = under_machine(descent, own, machine, stage.kind)
        return Chain(tuple(descent.links), own, group.name, machine, stage, branch, since)

    def _of_owner(self, group: Group, since: datetime | None, action: str) -> Iterator[Chain]:
        """No Machine is being created or deleted, so the owner itself is what waits."""
        descent, owner, cluster = self._descent(since), group.owner, self.snapshot.cluster
        own = self._down_to(descent, group, Part.ACTS, f"its controller to {action}")
        if own is None:
            return
        if isinstance(owner, MachinePool):
            refs = {Branch.INFRASTRUCTURE: owner.infrastructure_ref, Branch.BOOTSTRAP: owner.bootstrap_ref}
            for branch, ref in refs.items():
                if ref and not ref.kind.endswith("Template"):
                    descent.follow(ref, own, Part.NEEDED, branch)
        elif owner and group.is_control_plane and owner.kind != "KubeadmControlPlane":
            descent.below(own, owner)
        if owner and (machine_set := self.snapshot.current_set(owner.name)):
            descent.add(machine_set, own, Part.ACTS)
        # A control plane takes no step while one of its Machines is unhealthy.
        suspects = [m for m in group.machines if group.is_control_plane or self._is_unavailable(m)]
        for machine in suspects[:MOST_MACHINES]:
            under_running(descent, descent.add(machine, own, Part.ASIDE), machine)
        if cluster and group.is_control_plane:
            descent.follow(cluster.etcd_ref, own, Part.NEEDED)
        if cluster and _infrastructure_is_unready(cluster):
            infrastructure_cluster(descent, own, Part.NEEDED)
        yield Chain(tuple(descent.links), own, group.name, since=since)

    def _is_unavailable(self, machine: Machine) -> bool:
        """A readiness gate can hold a Machine whose Node is Ready."""
        return is_unready(self.snapshot, machine) or any(c.false for c in machine.conditions_of("Ready"))

    def _of_cluster(self, cluster: Cluster, others_wait: bool) -> Chain | None:
        """What waits although no group has work to do."""
        if cluster.deleting_since:
            return None if self.snapshot.machines else self._of_deletion(cluster)
        if told := _infrastructure_is_unready(cluster):
            descent = self._descent(told.since)
            top = descent.add(cluster, None, Part.ACTS, "its infrastructure")
            infrastructure_cluster(descent, top, Part.NEEDED)
            return Chain(tuple(descent.links), top, branch=Branch.INFRASTRUCTURE, since=told.since)
        return None if others_wait else self._of_cluster_at_rest(cluster)

    def _of_deletion(self, cluster: Cluster) -> Chain:
        descent = self._descent(cluster.deleting_since)
        top = descent.add(cluster, None, Part.ACTS, "its deletion")
        plane = self.snapshot.find(cluster.control_plane_ref)
        if plane:
            descent.descend(plane, top, Part.NEEDED)
        else:
            is_left = self.snapshot.find(cluster.infrastructure_ref) is not None
            infrastructure_cluster(descent, top, Part.NEEDED if is_left else Part.ASIDE)
        branch = Branch.OTHER if plane else Branch.INFRASTRUCTURE
        return Chain(tuple(descent.links), top, branch=branch, since=cluster.deleting_since)

    def _of_cluster_at_rest(self, cluster: Cluster) -> Chain | None:
        # A control plane of a kind that we cannot measure still says by contract whether it is ready.
        plane = None if self.snapshot.control_plane else self.snapshot.find(cluster.control_plane_ref)
        told = plane.condition("Available", "Ready") if plane else None
        if awaits_controller(cluster):
            since, awaited = cluster.edited, "its controller to observe a change"
            sentence = f"A change to {cluster.ref} is not acted on."
        elif told and told.false:
            since, awaited, sentence = told.since, "its control plane", "The control plane is not ready."
        elif gap := topology_unsettled(self.snapshot, self.progress.groups):
            since, awaited, sentence = self._last_change(), "its topology", self._unfinished(gap.text)
        else:
            return None
        descent = self._descent(since)
        top = descent.add(cluster, None, Part.ACTS, awaited)
        if plane:
            descent.descend(plane, top, Part.NEEDED)
        return Chain(tuple(descent.links), top, since=since, unsettled=sentence)

    def _down_to(self, descent: Descent, group: Group, part: Part, waits_for: str = "") -> Link | None:
        """The Cluster and the group's owner. Gives the lowest of them that is known."""
        cluster = self.snapshot.cluster
        what = "its control plane" if group.is_control_plane else group.title
        top = descent.add(cluster, None, Part.ABOVE, what) if cluster else None
        ref = self._unwatched_owner(group) if group.owner is None else None
        if ref:
            descent.reads.add(ObjectRead(ref))
        owner = group.owner or self.snapshot.find(ref)
        return descent.add(owner, top, part, waits_for) if owner else top

    def _unwatched_owner(self, group: Group) -> Ref | None:
        cluster = self.snapshot.cluster
        if cluster and group.is_control_plane:
            return cluster.control_plane_ref
        return cluster.etcd_ref if cluster and group.role is Role.EXTERNAL_ETCD else None

    def _descent(self, since: datetime | None, fetch: bool = True) -> Descent:
        thorough = since is None or self.now - since >= self.controllers_after
        return Descent(self.snapshot, self.now, self.first_seen, self.reads if fetch else set(), thorough)


def _infrastructure_is_unready(cluster: Resource) -> Condition | None:
    told = cluster.condition("InfrastructureReady")
    return told if told and told.false else None
