"""One Machine: where it stopped, its logs, its containers, and what is said of it."""

from collections.abc import Collection, Sequence

from textual.geometry import Region

from app.tui.routes import Route
from app.tui.screens.cluster_base import MainPage
from app.tui.screens.log import ShowsLog, evidence_entry, kept_entries
from app.tui.screens.page import Labels, Page
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.logs import Stream
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind, Resource
from diagnosis.model.probes import Container, Containers, Probe, ProbeKind
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState, ssh_source
from diagnosis.model.tail import Tail
from diagnosis.model.trace import ObjectLink, link_to
from diagnosis.model.workload import STATIC_PODS
from diagnosis.reports.stages import ladder
from diagnosis.view import View
from widgets.base.document import Document
from widgets.base.layout import WIDE, Place, beside, stack
from widgets.base.lines import Line
from widgets.panes.details import ContainerTable, conditions_of
from widgets.panes.log import LogPane
from widgets.panes.node_history import ConditionHistory, event_entries
from widgets.panes.pods import PodTable
from widgets.panes.sources import warnings
from widgets.panes.stages import stages_column, stages_row
from widgets.panes.status import gone_banner, machine_status

STREAMS = (Stream.CLOUD_INIT, Stream.CONTAINERD, Stream.KUBELET)


class NodePage(ShowsLog, MainPage):
    HINTS = """
        open bottom only-matches next-match next-pane fix shell evidence why
        back filter sources zoom copy describe yaml sort palette
    """

    def __init__(self, opener: Page, machine: Machine, at: Evidence | None = None) -> None:
        """Its log opens on `at`, or else on the top evidence about this Machine."""
        self.machine, self.machine_name, self._at = machine, machine.name, at
        self._history = ConditionHistory()
        self.stages = Document("stages")
        self.containers = ContainerTable()
        self.pods = PodTable(node=True)
        self.facts = Document("conditions")
        super().__init__(opener, LogPane("log"), self.containers, self.facts, self.pods)

    @property
    def finding(self) -> Finding | None:
        named = (found for found in self.view.diagnosis.findings if self.machine_name in found.machines)
        return next(named, super().finding)

    @property
    def subject(self) -> ObjectLink:
        return link_to(self.machine)

    @property
    def _ssh(self) -> Source:
        return self.view.snapshot.source(ssh_source(self.machine_name))

    def shows(self, container: Container) -> bool:
        """The control plane's containers, and any other that has failed more than once."""
        keeps_failing = container.state == "exited" and container.attempt > 0
        return keeps_failing or container.name in (*STATIC_PODS, "kube-vip")

    def trail(self) -> list[str]:
        return [self.view.key.name, self.machine_name]

    def sources(self) -> Collection[Source]:
        others = (source for source in super().sources() if not source.name.startswith(ssh_source("")))
        return [*others, self._ssh]

    def urgent(self, view: View) -> object:
        snapshot, name = view.snapshot, self.machine_name
        return (
            [(tail.total, tail.note) for tail in self._current_tails().values()],
            (view.diagnosis.findings, snapshot.machine(name), snapshot.node_of(self.machine)),
            (snapshot.answers.get(Probe(ProbeKind.CONTAINERS, name)), tuple(snapshot.pods.unhealthy)),
            [source.state for source in snapshot.sources.values()],
        )

    def load(self) -> None:
        snapshot, now = self.view.snapshot, self.now
        self.machine = machine = snapshot.machine(self.machine_name) or self.machine
        node = snapshot.node_of(machine)
        self._ladder = ladder(self.view, machine)
        self.stages.fill(lambda width: stages_column(self._ladder, now, width))
        self._load_containers()
        self.pods.show(snapshot.pods, now, snapshot.node_name_of(machine))
        self.pods.empty = (
            "No pods on this node."
            if Kind.POD in snapshot.complete
            else f"Cannot list pods: the workload API is {snapshot.source(WORKLOAD).state}."
        )
        resources = [machine, *([node] if node else ()), *snapshot.infrastructure_of(machine)]
        self._load_log(resources)
        self.facts.fill(lambda width: conditions_of(resources, now, width))
        self.mark_stale(WORKLOAD, self.pods)
        self.mark_stale(MANAGEMENT, self.stages, self.facts)
        self.mark_stale(ssh_source(machine.name), self.lines, self.containers)

    def _current_tails(self) -> dict[str, Tail]:
        """The lines of a node that has gone stay readable."""
        for stream in STREAMS:
            if tail := self.session.feed.tail(self.view.key, self.machine_name, stream):
                self.tails[stream] = tail
        return self.tails

    def _load_log(self, resources: Sequence[Resource]) -> None:
        snapshot, now, tails = self.view.snapshot, self.now, self._current_tails()
        names = {self.machine_name, snapshot.node_name_of(self.machine)} - {""}
        events = [event for item in resources for event in snapshot.events_of(item.kind, item.name)]
        logs = [
            *self.folded.entries(tails, now),
            *kept_entries((line for line in snapshot.log_lines if line.node in names), tails, now),
            event_entries(events),
            self._history.entries(resources),
        ]
        cited = [item for found in self.view.diagnosis.findings for item in found.evidence]
        own = [item for item in cited if item.line and item.line.node in names]
        evidence = [evidence_entry(item, tails) for item in (self._at, *own) if item]
        self.lines.show(tails, logs, evidence, now)
        self.lines.empty = self._why_no_ssh() if self.lines.live else "Of logs, only the evidence was saved."

    def _load_containers(self) -> None:
        answer = self.view.snapshot.answers.get(Probe(ProbeKind.CONTAINERS, self.machine_name))
        result = answer.result if answer else None
        self.containers.show(result.containers if isinstance(result, Containers) else (), self.now)
        none = "crictl lists no containers on this node."
        self.containers.empty = (answer.error or none) if answer else self._why_no_ssh()

    def _why_no_ssh(self) -> str:
        source = self._ssh
        if not self.session.is_live:
            return "Not included in the saved data."
        if not self.session.settings.access.ssh.enabled:
            return "SSH is off (--no-ssh)."
        if source.detail:
            return source.detail
        if not self.view.snapshot.address_of(self.machine):
            return "Cannot connect: the Machine has no address yet."
        return "Reading…" if source.state is SourceState.LIVE else "Connecting over SSH…"

    def _is_wide(self) -> bool:
        width, height = self.host.size
        return width >= WIDE and height >= 32

    def head(self, width: int, height: int) -> list[Line]:
        if self.gone or self.view.snapshot.machine(self.machine_name) is None:
            return [gone_banner("Machine no longer exists", width)]
        lines = machine_status(self.view, self.machine, self.finding, self.now, width)
        lines += warnings(self.sources(), (), width, 2)
        return lines if self._is_wide() or self.zoomed else lines + stages_row(self._ladder, self.now, width)

    def places(self, area: Region) -> list[Place]:
        if not self._is_wide():
            self.pane = self.pane if self.pane in self.panes else self.panes[0]
            return [Place(self.pane, area, self.panes)]
        left, right = beside(area, area.width * 2 // 5)
        self.stages.least = self.stages.wanted(left.width)
        return [*stack([self.stages, *self.panes[1:]], left, self.pane), Place(self.lines, right)]

    def labels(self) -> Labels:
        return super().labels() | {"open": "log" if self.pane in (self.containers, self.pods) else False}

    def action_open(self) -> None:
        if isinstance(container := self.pane.selected, Container):
            self.open(Route.CONTAINER_LOG, self.machine_name, container)
        else:
            super().action_open()
