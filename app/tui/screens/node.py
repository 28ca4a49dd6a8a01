"""One Machine: where it stopped, its logs, its containers, and what is said of it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from textual.geometry import Region

from app.tui.screens.cluster_base import PanesPage
from app.tui.screens.links import link_to
from diagnosis.model.findings import Finding
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.management import Machine
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.probes import Containers, Probe, ProbeKind
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState, ssh_source
from diagnosis.model.trace import ObjectLink
from diagnosis.reports.stages import ladder
from diagnosis.view import View
from widgets.base.document import Document
from widgets.base.layout import WIDE, Place, beside, stack
from widgets.base.lines import Line
from widgets.base.marks import staleness
from widgets.panes.details import ContainerTable, condition_blocks, event_blocks
from widgets.panes.log import LogPane
from widgets.panes.pods import PodTable
from widgets.panes.sources import warnings
from widgets.panes.stages import stages_column, stages_row
from widgets.panes.status import gone_banner, machine_status

if TYPE_CHECKING:
    from app.session.session import Session

STREAMS = (Stream.CLOUD_INIT, Stream.CONTAINERD, Stream.KUBELET)
# A tail announces nothing, since it can grow by thousands of lines a second.
POLL_SECONDS = 0.1


class NodePage(PanesPage):
    view: View

    def __init__(
        self, session: "Session", view: View, machine: Machine, log: str = Stream.CLOUD_INIT
    ) -> None:
        """It opens on `log`, which names a stream or a container."""
        self.view, self.machine = view, machine
        self.logs = {name: LogPane(name) for name in dict.fromkeys((*STREAMS, log))}
        self.stages = Document("stages")
        self.containers = ContainerTable()
        self.pods = PodTable(node=True)
        self.pods.title = "pods"
        self.facts = Document("conditions")
        self.events = Document("events")
        self.events.empty = "No recent events."
        super().__init__(session, *self.logs.values(), self.containers, self.facts, self.events, self.pods)
        self.pane = self.logs[log]

    @property
    def finding(self) -> Finding | None:
        named = (found for found in self.view.diagnosis.findings if self.machine.name in found.machines)
        return next(named, super().finding)

    @property
    def link(self) -> ObjectLink | None:
        selected = self.pods.selected if self.pane is self.pods else self.machine
        return link_to(selected) if selected else None

    @property
    def _ssh(self) -> Source:
        return self.view.snapshot.source(ssh_source(self.machine.name))

    @property
    def _deleted(self) -> bool:
        return self.gone or self.view.snapshot.machine(self.machine.name) is None

    def on_mount(self) -> None:
        self._poll = self.set_interval(POLL_SECONDS, lambda: self.changed(self.session))

    def on_screen_suspend(self) -> None:
        self._poll.pause()

    def on_screen_resume(self) -> None:
        self._poll.resume()

    def attention(self) -> tuple[ClusterKey, str]:
        return self.view.key, self.machine.name

    def trail(self) -> list[str]:
        return [self.view.key.name, self.machine.name]

    def sources(self) -> Collection[Source]:
        others = (source for source in super().sources() if not source.name.startswith(ssh_source("")))
        return [*others, self._ssh]

    def urgent(self) -> object:
        view = self.session.views.get(self.view.key)
        if view is None:
            return None
        snapshot, name = view.snapshot, self.machine.name
        tails = (self.session.feed.tail(view.key, name, stream) for stream in STREAMS)
        return (
            [tail and (tail.total, tail.note) for tail in tails],
            (view.diagnosis.findings, snapshot.machine(name), snapshot.node_of(self.machine)),
            (snapshot.answers.get(Probe(ProbeKind.CONTAINERS, name)), tuple(snapshot.pods.unhealthy)),
            [source.state for source in snapshot.sources.values()],
        )

    def load(self) -> None:
        snapshot, now = self.catch_up().snapshot, self.session.now()
        self.machine = machine = snapshot.machine(self.machine.name) or self.machine
        node = snapshot.node_of(machine)
        self._stage_list = rungs = ladder(self.view, machine)
        self.stages.fill(lambda width: stages_column(rungs, now, width))
        self._load_logs()
        self._load_containers()
        self.pods.show(snapshot.pods, now, snapshot.node_name_of(machine))
        self.pods.empty = (
            "No pods on this node."
            if Kind.POD in snapshot.complete
            else f"Cannot list pods: the workload API is {snapshot.source(WORKLOAD).state}."
        )
        resources = [machine, *([node] if node else ()), *snapshot.infrastructure_of(machine)]
        events = [event for item in resources for event in snapshot.events_of(item.kind, item.name)]
        self.facts.fill(lambda width: condition_blocks(resources, now, width))
        self.events.fill(lambda width: event_blocks(events, now, width))
        self.pods.stale = staleness(snapshot.source(WORKLOAD), now)
        self.stages.stale = self.facts.stale = self.events.stale = staleness(snapshot.source(MANAGEMENT), now)
        for pane in (*self.logs.values(), self.containers):
            pane.stale = staleness(self._ssh, now)

    def _load_logs(self) -> None:
        snapshot, name = self.view.snapshot, self.machine.name
        names = {name, snapshot.node_name_of(self.machine)} - {""}
        cited = [item.line for found in self.view.diagnosis.findings for item in found.evidence if item.line]

        def own(lines: Collection[LogLine], log: str) -> list[LogLine]:
            return [line for line in lines if (line.container or line.stream) == log and line.node in names]

        for log, pane in self.logs.items():
            # The lines of a node that has gone stay readable. Of a container there are only those that were kept.
            tail = (
                self.session.feed.tail(self.view.key, name, Stream(log)) if log in STREAMS else None
            ) or pane.tail
            pane.show(tail, () if tail else own(snapshot.log_lines, log), own(cited, log))
            pane.empty = self._why_no_ssh()

    def _load_containers(self) -> None:
        answer = self.view.snapshot.answers.get(Probe(ProbeKind.CONTAINERS, self.machine.name))
        result = answer.result if answer else None
        self.containers.show(result.containers if isinstance(result, Containers) else (), self.session.now())
        if answer is None:
            self.containers.empty = self._why_no_ssh()
        else:
            self.containers.empty = answer.error or "crictl lists no containers on this node."

    def _why_no_ssh(self) -> str:
        source = self._ssh
        if self.session.mode in ("saved", "replay"):
            return "Not included in the saved data."
        if not self.session.settings.access.ssh.enabled:
            return "SSH is off (--no-ssh)."
        if source.detail:
            return source.detail
        if not self.view.snapshot.address_of(self.machine):
            return "Cannot connect: the Machine has no address yet."
        return "Reading…" if source.state is SourceState.LIVE else "Connecting over SSH…"

    def _is_wide(self) -> bool:
        width, height = self.app.size
        return width >= WIDE and height >= 32

    def head(self, width: int, height: int) -> list[Line]:
        if self._deleted:
            return [gone_banner("Machine", width)]
        now = self.session.now()
        lines = machine_status(self.view, self.machine, self.finding, now, width)
        lines += warnings(self.sources(), (), width, 2)
        return lines if self._is_wide() or self.zoomed else lines + stages_row(self._stage_list, now, width)

    def places(self, area: Region) -> list[Place]:
        if not self._is_wide():
            self.pane = self.pane if self.pane in self.panes else self.panes[0]
            return [Place(self.pane, area, self.panes)]
        left, right = beside(area, area.width * 2 // 5)
        log = self.pane if isinstance(self.pane, LogPane) else self.logs[Stream.CLOUD_INIT]
        self.stages.least = self.stages.wanted(left.width)
        return [
            *stack([self.stages, self.containers, self.facts, self.events, self.pods], left, self.pane),
            *stack(list(self.logs.values()), right, log),
        ]

    def offers(self, binding_id: str) -> bool:
        if binding_id == "bottom":
            return isinstance(self.pane, LogPane) and not self.pane.following
        if binding_id == "next-match":
            return isinstance(self.pane, LogPane) and bool(self.pane.query)
        return super().offers(binding_id)

    def hints(self) -> list[str]:
        first = ["bottom", "next-match", "next-pane", "fix", "shell", "evidence", "why", "log", "back"]
        return [*first, "filter", "sources", "zoom", "copy", "describe", "yaml", "sort", "report", "palette"]

    async def action_open(self) -> None:
        if self.pane is self.pods:
            await self.action_log()
