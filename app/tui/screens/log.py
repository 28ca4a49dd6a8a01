"""The log of a pod, a controller or a container, as it grows, and what the node screen shares with it."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from app.tui.screens.asking import why_no_answer
from app.tui.screens.page import Labels, Page
from app.tui.screens.pane_page import PanePage
from collectors.errors import Unavailable
from collectors.logs.directory import Directory, names_an_object
from collectors.logs.folded import UNDATED, FoldedLogs, entry_of
from diagnosis.model.findings import Evidence
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.probes import Container
from diagnosis.model.tail import LogEntry, Tail
from diagnosis.model.trace import LOG, ObjectLink, log_link
from diagnosis.view import View
from widgets.base.lines import Line, Tone, at_most, paragraph
from widgets.base.pane import FAR, Pane
from widgets.panes.log import LogPane

# A tail announces nothing, since it can grow by thousands of lines a second.
POLL_SECONDS = 0.1
RETRY_SECONDS = 5.0


def evidence_entry(item: Evidence, tails: Mapping[str, Tail]) -> LogEntry:
    """A kept line is masked, so it is taken from its log where that still has it."""
    if (line := item.line) is None:
        return LogEntry(item.source, item.text, item.text, UNDATED, dated=False)
    source, text = line.container or line.stream, line.text
    tail = tails.get(source) if line.stream not in (Stream.CONTAINER, Stream.CONTROLLER) else None
    if tail and tail.dropped < line.number <= tail.total:
        text = tail.lines[line.number - tail.dropped - 1]
    return entry_of(source, text, line.at)


def kept_entries(
    lines: Iterable[LogLine], tails: Mapping[str, Tail], now: datetime
) -> list[Sequence[LogEntry]]:
    """Of logs that have no tail there are only the lines that were kept as evidence."""
    kept: dict[str, Tail] = {}
    for line in lines:
        if (source := line.container or line.stream) not in tails:
            tail = kept.setdefault(source, Tail())
            tail.lines.append(line.text)
            tail.total += 1
    return list(FoldedLogs().entries(kept, now))


class ShowsLog(PanePage):
    def __init__(self, opener: Page, lines: LogPane, *panes: Pane) -> None:
        super().__init__(opener, lines, *panes)
        self.lines = lines
        lines.live = self.session.is_live
        self.tails: dict[str, Tail] = {}
        self.folded = FoldedLogs()
        # Why the logs that this screen asked for cannot be read.
        self.problem = ""

    def shows(self, container: Container) -> bool:
        raise NotImplementedError

    async def follow(self) -> None:
        """Fills the tails, from the containers of its Machine that it shows."""
        await self.session.feed.follow_containers(self.view.key, self.machine_name, self.shows, self.tails)

    def opened(self) -> None:
        self.start("follow", self._keep_following)
        self.start("poll", self._poll)

    async def _keep_following(self) -> None:
        while True:
            self.problem = ""
            try:
                await self.follow()
            except Exception as error:
                self.problem = why_no_answer(error)
            await asyncio.sleep(RETRY_SECONDS)

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self.changed(self.session)

    def urgent(self, view: View) -> object:
        return self.problem, [(tail.total, tail.note) for tail in self.tails.values()]

    def labels(self) -> Labels:
        lines, in_log = self.lines, self.pane is self.lines
        return super().labels() | {
            "bottom": in_log and not lines.following,
            "only-matches": "all lines" if lines.only_matches else True,
            "next-match": in_log and (bool(lines.query) or lines.has_evidence),
        }

    def obstacle(self, command: str) -> str:
        if command == "only-matches" and not (self.pane is self.lines and self.lines.query):
            return f"Search the log with {self.key_for('filter')} first."
        return super().obstacle(command)

    def action_only_matches(self) -> None:
        self.lines.toggle_only_matches()


class FollowedLogPage(ShowsLog):
    HINTS = "all-clusters bottom only-matches next-match back filter copy"
    # The line that it opens on.
    at: Evidence | None = None

    def kept_lines(self) -> Sequence[LogLine]:
        """What there is to show where the log cannot be read."""
        return ()

    def load(self) -> None:
        logs = self.folded.entries(self.tails, self.now) or kept_entries(self.kept_lines(), {}, self.now)
        self.lines.show(self.tails, logs, [evidence_entry(self.at, {})] if self.at else [], self.now)
        self.lines.empty = "" if self.problem else "The log is empty so far." if self.tails else "Loading…"
        self.lines.stale = "NO ANSWER" if self.problem and self.lines.live else ""

    def foot(self, width: int) -> list[Line]:
        return at_most(paragraph(self.problem, width, Tone.WARN), 2, width) if self.problem else []


class ContainerLogPage(FollowedLogPage):
    NAME = "container log"

    def __init__(self, opener: Page, machine: str, container: Container) -> None:
        self.machine_name, self._container = machine, container
        super().__init__(opener, LogPane(f"{container.name} on {machine}"))

    def shows(self, container: Container) -> bool:
        """Every run of the one that was chosen."""
        return (container.name, container.pod) == (self._container.name, self._container.pod)


class PodLogPage(FollowedLogPage):
    """Of a workload pod, or of the controllers, whose logs mix all clusters."""

    def __init__(self, opener: Page, link: ObjectLink, at: Evidence | None = None) -> None:
        super().__init__(opener, LogPane("/".join(filter(None, (link.namespace, link.name)))))
        self._link, self.at = link, at
        self._directory = Directory()
        self._narrow(not link.workload)

    async def follow(self) -> None:
        if self._link.kind == LOG and self._link.workload:
            raise Unavailable("No Machine has this log, so only the lines that are evidence were kept.")
        await self.session.feed.follow_pods(self.view.key, self._link, self.tails)

    def trail(self) -> list[str]:
        if self._link.workload:
            return [self.view.key.name, "pod log"]
        return [self.view.key.name, "controller log", "this cluster" if self._narrowed else "all clusters"]

    def kept_lines(self) -> Sequence[LogLine]:
        snapshot = self.view.snapshot
        if not self._link.workload:
            return snapshot.controller_lines
        return [line for line in snapshot.log_lines if log_link(line) == self._link]

    def load(self) -> None:
        if self._narrowed:
            self._directory.learn(self.view.snapshot)
        super().load()
        if self._narrowed and not self.problem and any(tail.total for tail in self.tails.values()):
            self.lines.empty = (
                f"No line is about this cluster. {self.key_for('all-clusters')} shows all lines."
            )

    def _narrow(self, narrowed: bool) -> None:
        self._narrowed = narrowed
        self.folded = FoldedLogs(self._may_be_about_the_cluster) if narrowed else FoldedLogs()

    def _may_be_about_the_cluster(self, line: str) -> bool:
        return bool(self._directory.owner(line)) or not names_an_object(line)

    def has(self, command: str) -> bool:
        return super().has(command) and not (command == "all-clusters" and self._link.workload)

    def labels(self) -> Labels:
        return super().labels() | {"all-clusters": self._narrowed or "this cluster"}

    def action_all_clusters(self) -> None:
        self._narrow(not self._narrowed)
        self.lines.move(FAR)
        self.redraw()
