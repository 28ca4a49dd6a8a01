"""The control plane and each pool, with their Machines."""

from dataclasses import replace
from datetime import datetime

from diagnosis.model.findings import Finding
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.sources import WORKLOAD
from diagnosis.reports.stages import Cell, etcd_cell, ladder, static_pods_cell
from diagnosis.rollout.progress import Group
from diagnosis.rollout.readiness import Readiness, readiness
from diagnosis.view import View
from widgets.base.lines import Span, Tone, gap, say
from widgets.base.marks import STATUSES, finding_mark, short_version, since
from widgets.base.pane import MARGIN
from widgets.base.table import Column, Heading, Table

_PHASE_TONES = {"Running": Tone.TEXT, "Failed": Tone.BAD, "Deleting": Tone.WARN, "Unknown": Tone.WARN}
_NOTHING = Span("-", Tone.DIM)
_UNSEEN = Span("?", Tone.DIM)
_READINESS = {Readiness.YES: Span("yes"), Readiness.NO: Span("no", Tone.WARN), Readiness.UNKNOWN: _UNSEEN}


class MachineTable(Table[Machine]):
    least = 5
    _view: View
    _shown: View | None = None

    def __init__(self) -> None:
        columns: list[Column[Machine]] = [
            Column("", self._mark, usual=1),
            Column("MACHINE", self._name, least=19, order=lambda machine: machine.name),
            Column(
                "PHASE", _phase, usual=12, order=lambda machine: (machine.phase == "Running", machine.phase)
            ),
            Column("VERSION", self._version, least=9, order=lambda machine: machine.version),
            Column("READY", self._is_ready),
            Column("NODE NAME", self._node_name, least=30, spare=6),
            Column("ADDRESS", self._address, usual=13, spare=4),
            Column("NODE", self._readiness, usual=8),
            Column("ROLE", self._role, usual=6, spare=3),
            Column("PODS", lambda machine: _cell(static_pods_cell(self._view.snapshot, machine)), spare=2),
            Column("ETCD", lambda machine: _cell(etcd_cell(self._view.snapshot, machine)), usual=7),
            Column("AGE", self._age, usual=5, order=_youngest_first),
            Column("STAGE", self._stage, least=24, usual=24, prose=True, spare=5),
        ]
        super().__init__(
            "Machines", [self._remembering(column) for column in columns], key=lambda machine: machine.name
        )
        self._outdated: set[str] = set()
        self._in_flight: set[str] = set()
        # Each with the first finding that is about it.
        self.at_fault: dict[str, Finding] = {}
        self._builds_differ = False
        self._cells: dict[tuple[str, str], Span] = {}

    def _remembering(self, column: Column[Machine]) -> Column[Machine]:
        """Only the age changes between two diagnoses."""

        def cell(machine: Machine) -> Span:
            if (key := (machine.name, column.title)) not in self._cells:
                self._cells[key] = self._calmed(column.cell(machine), machine)
            return self._cells[key]

        return column if column.title == "AGE" else replace(column, cell=cell)

    def _calmed(self, cell: Span, machine: Machine) -> Span:
        """A Machine that is coming or going is expected not to be ready, until a finding says otherwise."""
        is_routine = machine.name in self._in_flight and machine.name not in self.at_fault
        is_alarming = cell.tone in (Tone.WARN, Tone.BAD) and cell.text not in ("Failed", "failed")
        return cell._replace(tone=Tone.ACCENT) if is_routine and is_alarming else cell

    def show(self, view: View, now: datetime) -> None:
        self.now = now
        if view is self._shown:
            self.fill(self._items)
            return
        self._shown = self._view = view
        self._cells.clear()
        groups, machines = view.diagnosis.progress.groups, view.snapshot.machines
        self._outdated = {name for group in groups for name in group.outdated}
        self._in_flight = {group.wait.machine.name for group in groups if group.wait and group.wait.machine}
        self.at_fault = {}
        for finding in view.diagnosis.findings:
            for name in machines_at_fault(view, finding):
                self.at_fault.setdefault(name, finding)
        versions = {machine.version for machine in machines}
        self._builds_differ = len(set(map(short_version, versions))) < len(versions)
        left = {machine.name: machine for machine in machines}
        rows: list[Machine | Heading] = []
        for group in groups:
            rows.append(_heading(group))
            rows += [left.pop(each.name) for each in group.machines if each.name in left]
        if left and rows:
            rows.append(Heading([MARGIN, Span("other Machines", Tone.ACCENT)]))
        self.fill([*rows, *left.values()])

    def copy(self) -> str:
        return say(self.selected.name).text if self.selected else ""

    def _mark(self, machine: Machine) -> Span:
        finding = self.at_fault.get(machine.name)
        return finding_mark(finding) if finding else Span("")

    def _is_ready(self, machine: Machine) -> Span:
        """What the headings count. A Machine whose Node is Ready may still not be."""
        return _READINESS[readiness(self._view.snapshot, machine)]

    def _name(self, machine: Machine) -> Span:
        return say(machine.name, self._mark(machine).tone)

    def _version(self, machine: Machine) -> Span:
        version = machine.version if self._builds_differ else short_version(machine.version)
        return say(version or "-", Tone.DIM if machine.name in self._outdated else Tone.TEXT)

    def _node_name(self, machine: Machine) -> Span:
        name = self._view.snapshot.node_name_of(machine)
        return say("" if name == machine.name else name, Tone.DIM)

    def _address(self, machine: Machine) -> Span:
        return say(self._view.snapshot.address_of(machine) or "-", Tone.DIM)

    def _readiness(self, machine: Machine) -> Span:
        snapshot = self._view.snapshot
        node = snapshot.node_of(machine)
        if snapshot.source(WORKLOAD).failing:
            return _UNSEEN
        if node is None:
            return Span("none", Tone.WARN) if Kind.NODE in snapshot.complete else _UNSEEN
        if not node.ready:
            return Span("NotReady", Tone.BAD)
        return Span("Cordoned", Tone.WARN) if node.unschedulable else Span("Ready", Tone.GOOD)

    def _role(self, machine: Machine) -> Span:
        node = self._view.snapshot.node_of(machine)
        if node is None:
            return _NOTHING
        if node.has_control_plane_role:
            return Span("cp")
        return Span("none", Tone.WARN) if machine.is_control_plane else Span("worker", Tone.DIM)

    def _age(self, machine: Machine) -> Span:
        return Span(since(machine.created, self.now), Tone.DIM)

    def _stage(self, machine: Machine) -> Span:
        node = self._view.snapshot.node_of(machine)
        has_joined = machine.node_name and node and node.ready
        settled = has_joined and not (machine.is_control_plane or machine.deleting_since)
        stage = None if settled else ladder(self._view, machine).stopped
        if stage is None:
            return Span("")
        return say(": ".join(filter(None, (stage.name, stage.detail))), STATUSES[stage.status].tone)


def machines_at_fault(view: View, finding: Finding) -> list[str]:
    """Those that are stuck, down or block. A finding also names the healthy Machines that it touches."""
    snapshot, diagnosis = view.snapshot, view.diagnosis
    waited_for = [g.wait.machine.name for g in diagnosis.progress.groups if g.wait and g.wait.machine]
    if not finding.machines:
        return waited_for if finding.blocking and finding is diagnosis.findings[0] else []
    blocking = (snapshot.machine(link.name) for link in finding.blockers if link.kind in ("Machine", "Node"))
    suspects = {*waited_for, *(machine.name for machine in blocking if machine)}
    return [
        machine.name
        for machine in filter(None, map(snapshot.machine, finding.machines))
        if machine.name in suspects or machine.deleting_since or readiness(snapshot, machine) is Readiness.NO
    ]


def _heading(group: Group) -> Heading:
    name = "control plane" if group.is_control_plane else f"pool {group.name}"
    activity = (" · rolling" if group.wait.machine else " · waiting") if group.wait else ""
    return Heading([MARGIN, say(name, Tone.ACCENT), gap(2), Span(group.counts.words + activity, Tone.DIM)])


def _phase(machine: Machine) -> Span:
    return say(machine.phase or "-", _PHASE_TONES.get(machine.phase, Tone.ACCENT))


def _cell(cell: Cell | None) -> Span:
    return Span(cell.text, STATUSES[cell.status].tone) if cell else _NOTHING


def _youngest_first(machine: Machine) -> float:
    return -machine.created.timestamp() if machine.created else 0
