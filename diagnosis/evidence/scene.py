"""What the readers are given: one snapshot with its trace, and the look-ups that several of them need."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from diagnosis.knowledge.matcher import Knowledge, Match, Said
from diagnosis.knowledge.schema import Component
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.management import Machine
from diagnosis.model.meta import Resource
from diagnosis.model.probes import API_PROBES, ContainerLogs
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.progress import Progress
from diagnosis.rollout.readiness import is_ready
from diagnosis.trace.chain import Chain, Link, Part


def kinds_of(snapshot: Snapshot) -> frozenset[str]:
    """Those that the cluster has or refers to."""
    objects = snapshot.management_objects
    referred = (ref.kind for item in objects for ref in item.references)
    return frozenset((*(item.kind for item in objects), *referred))


@dataclass
class Scene:
    snapshot: Snapshot
    progress: Progress
    now: datetime
    chains: tuple[Chain, ...]
    # Reading it takes time, which a steady cluster must not cost.
    knowledge: Callable[[], Knowledge]

    def know(self, said: Said) -> Match | None:
        return self.knowledge().best(said, self.kinds)

    def component_of(self, program: str, provider: str, kind: str) -> Component | None:
        """Whose words these are: by the name of a log, a controller's provider, or the kind that has them."""
        components = self.knowledge().components
        named = (each for each in components if each.component == program or each.provider == provider != "")
        by_kind = (
            each for each in components if each.provider and each.needs and kind.startswith(each.needs)
        )
        return next(named, None) or next(by_kind, None)

    @cached_property
    def kinds(self) -> frozenset[str]:
        return kinds_of(self.snapshot)

    def links(self) -> Iterator[tuple[Chain, Link]]:
        return ((chain, link) for chain in self.chains for link in chain.links)

    def machine_of(self, kind: str, name: str) -> str:
        """The Machine that an object serves. Providers name most of their objects after it."""
        if traced := self._traced.get((kind, name)):
            return traced
        machine = None if kind.endswith("Cluster") else self.snapshot.machine(name)
        return machine.name if machine else ""

    def objects_of(self, machine: Machine) -> list[Resource]:
        """Its infrastructure machine and its configuration, with what they own."""
        snapshot = self.snapshot
        named = filter(None, map(snapshot.find, (machine.infrastructure_ref, machine.bootstrap_ref)))
        near = [*named, *snapshot.infrastructure_of(machine)]
        found = [*near, *(child for item in near for child in snapshot.owned_by(item))]
        return list({(item.kind, item.name): item for item in found}.values())

    @cached_property
    def node_logs(self) -> dict[tuple[str, Stream, str], list[LogLine]]:
        """By Machine, stream and container. What was just read from a container replaces what was saved."""
        snapshot = self.snapshot
        by_address = {snapshot.address_of(machine): machine for machine in self.waiting}
        logs: dict[tuple[str, Stream, str], list[LogLine]] = {}
        for line in (*snapshot.log_lines, *snapshot.other_lines):
            if line.stream is not Stream.CONTROLLER:
                machine = snapshot.machine(line.node) or (by_address.get(line.node) if line.node else None)
                logs.setdefault(
                    (machine.name if machine else line.node, line.stream, line.container), []
                ).append(line)
        # What the node itself shows comes last, and so replaces what the API showed.
        for probe, answer in sorted(
            snapshot.answers.items(), key=lambda pair: pair[0].kind not in API_PROBES
        ):
            if isinstance(answer.result, ContainerLogs) and self.now < answer.expires:
                for log in answer.result.logs:
                    logs[probe.target, Stream.CONTAINER, log.container.name] = list(log.lines)
        return logs

    @cached_property
    def waiting(self) -> tuple[Machine, ...]:
        return tuple(chain.machine for chain in self.chains if chain.machine)

    @cached_property
    def healthy(self) -> frozenset[str]:
        waiting = {machine.name for machine in self.waiting}
        staying = (m for m in self.snapshot.machines if m.name not in waiting and not m.is_deleting)
        return frozenset(machine.name for machine in staying if is_ready(self.snapshot, machine))

    def healthy_siblings(self, machine: Machine) -> list[Machine]:
        """Of its own control plane or pool, the newest first."""
        group = next((group for group in self.progress.groups if machine in group.machines), None)
        return [other for other in reversed(group.machines if group else ()) if other.name in self.healthy]

    @cached_property
    def _traced(self) -> dict[tuple[str, str], str]:
        found = {
            (ref.kind, ref.name): machine.name
            for machine in self.snapshot.machines
            for ref in (machine.infrastructure_ref, machine.bootstrap_ref)
            if ref
        }
        for chain, link in self.links():
            if chain.machine and link.part is Part.NEEDED:
                found[link.object.kind, link.object.name] = chain.machine.name
        return found
