"""Runs the readers, once for each diagnosis and only when something asks for a ranking."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from diagnosis.evidence import circular, coincident, different, logged, mismatch, reported, silent
from diagnosis.evidence.clue import Clue, Strength
from diagnosis.evidence.ranker import Focus, Surroundings, rank
from diagnosis.evidence.ranking import Ranking
from diagnosis.evidence.scene import Scene
from diagnosis.knowledge.matcher import Knowledge
from diagnosis.model.grouping import grouped
from diagnosis.trace.chain import Chain
from diagnosis.trace.tracer import Tracer

READERS = (reported, logged, mismatch, different, coincident, silent, circular)


@dataclass
class Inquiry:
    trace: Tracer
    knowledge: Callable[[], Knowledge]
    _rankings: dict[Focus, Ranking] = field(default_factory=dict)

    @cached_property
    def scene(self) -> Scene:
        trace = self.trace
        return Scene(trace.snapshot, trace.progress, trace.now, trace.chains, self.knowledge)

    def of(self, focus: Focus) -> Ranking:
        if focus not in self._rankings:
            self._rankings[focus] = Ranking(
                self.scene, focus, rank(self._clues_for(focus), focus, self._around)
            )
        return self._rankings[focus]

    def of_chain(self, chain: Chain, pattern: str = "", since: datetime | None = None) -> Ranking:
        machines = frozenset([chain.machine.name] if chain.machine else ())
        return self.of(Focus(chain, machines, since=since or chain.since, pattern=pattern))

    def of_node(self, name: str, log: str = "", since: datetime | None = None) -> Ranking:
        """Of a Machine, or of a saved log's folder. `log` names the container whose log matters most."""
        named = frozenset([("Log", "/".join(filter(None, (name, log))))] if log else ())
        return self.of(Focus(self.trace.of_machine(name), frozenset([name]), named, since))

    def of_cluster(self) -> Ranking:
        return self.of(Focus())

    def clues_of(self, machine: str) -> list[Clue]:
        """With no name, those that belong to no Machine."""
        return self._by_machine.get(machine, [])

    def _clues_for(self, focus: Focus) -> Iterable[Clue]:
        """In a wide rollout, the other Machines that wait say nothing of this one."""
        snapshot = self.scene.snapshot
        if not focus.machines:
            return (clue for clues in self._by_machine.values() for clue in clues)
        names = {"", *focus.machines, *(machine.name for machine in snapshot.control_plane_machines)}
        return (clue for name in names for clue in self.clues_of(name))

    @cached_property
    def _by_machine(self) -> dict[str, list[Clue]]:
        return grouped((clue.machine, clue) for reader in READERS for clue in reader.read(self.scene))

    @cached_property
    def _around(self) -> Surroundings:
        scene = self.scene
        usual: defaultdict[str, set[str]] = defaultdict(set)
        said = (
            (clue.template, name) for name in scene.healthy for clue in self.clues_of(name) if _is_odd(clue)
        )
        for template, machine in (*said, *logged.usual_templates(scene)):
            usual[template].add(machine)
        machines = (*scene.snapshot.machines, *scene.snapshot.leaving)
        return Surroundings(
            usual, frozenset(machine.name for machine in machines if machine.is_control_plane)
        )


def _is_odd(clue: Clue) -> bool:
    return bool(clue.speaker) and clue.strength > Strength.ROUTINE
