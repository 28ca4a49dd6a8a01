"""A page with a selected cluster, finding and object, and the commands that act on them."""

from functools import partial

from app.tui.keys import KEY_GROUPS
from app.tui.routes import Route
from app.tui.screens.links import blockers_of, has_log, linked, machine_at
from app.tui.screens.page import Labels
from app.tui.screens.pane_page import PanePage
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.management import Machine
from diagnosis.model.marks import Mark, outstanding
from diagnosis.model.trace import ENDPOINT, LOG, ObjectLink, TraceStep, link_to, log_link
from diagnosis.model.workload import Pod
from diagnosis.view import View
from widgets.base.lines import Line, Span, Tone, say, spread
from widgets.base.pane import Pane
from widgets.base.table import Table
from widgets.panes.chrome import replay_bar
from widgets.panes.evidence import EvidencePane
from widgets.panes.findings import FindingsPane

WHY_PATTERN = "etcd-join-timeout"


class ClusterBasePage(PanePage):
    OPENS = (*PanePage.OPENS, "evidence", "why", "sources", "preflight", "changes", "audit")
    # Whether kubectl in the local shell starts on the workload cluster, or on the management cluster.
    shell_on_workload = True

    @property
    def finding(self) -> Finding | None:
        return next(iter(self.view.diagnosis.findings), None)

    @property
    def blocker(self) -> ObjectLink | None:
        """The object that is nearest to the cause of the selected finding."""
        return next(blockers_of(self.view, self.finding), None)

    @property
    def link(self) -> ObjectLink | None:
        """The selected object."""
        match item := self.pane.selected:
            case Machine() | Pod():
                return link_to(item)
            case TraceStep():
                return item.object
            case Evidence() if item.subject:
                return item.subject
        return self.subject

    @property
    def subject(self) -> ObjectLink | None:
        """What the commands act on while no object is selected."""
        blocker = self.blocker if isinstance(self.pane, FindingsPane | EvidencePane) else None
        cluster = self.view.snapshot.cluster
        return blocker or (link_to(cluster) if cluster else None)

    @property
    def machine_in_view(self) -> Machine | None:
        return machine_at(self.view.snapshot, self.link) if self.link else None

    def has(self, command: str) -> bool:
        return super().has(command) and (command != "open" or command in self.HINTS)

    def labels(self) -> Labels:
        if self.maybe_view is None:
            return super().labels()
        return super().labels() | {
            "trace": self.blocker is not None,
            "changes": bool(outstanding(self.view.snapshot).changes),
            "sort": isinstance(self.pane, Table),
            "sources": bool(self.saved) or any(source.failing for source in self.sources()),
            "preflight": not self.view.diagnosis.progress.rolling,
        }

    def obstacle(self, command: str) -> str:
        match command:
            case "fix":
                return self._obstacle_to_a_fix()
            case "evidence" if self.finding is None:
                return "There is no finding to show."
            case "why" if self.finding is None or self.finding.pattern != WHY_PATTERN:
                return f"These checks are only for the finding {WHY_PATTERN}."
            case "trace" if not (self.finding or self.blocker):
                return "Nothing is waiting."
            case "log" if not has_log(self.link):
                return "Select a pod or a controller first."
            case "shell" if self.machine_in_view is None:
                return "Select a Machine, a Node or a pod first."
            case "shell" | "local-shell" if not self.session.can_write:
                return f"Shells are off: {self._why_no_writes()}."
        return super().obstacle(command)

    def _obstacle_to_a_fix(self) -> str:
        if (finding := self.finding) is None:
            return "There is no finding to fix."
        if finding.unavailable_fixes and not finding.fixes:
            first = finding.unavailable_fixes[0]
            return f"{first.fix} is unavailable. {first.why}"
        if not (finding.fixes or isinstance(finding.inputs, Mark)):
            return self._with_next_steps("This finding has no automatic fix.")
        if not self.session.can_write:
            return self._with_next_steps(f"Fixes are off: {self._why_no_writes()}.")
        return "This cluster no longer exists." if self.gone else ""

    def _why_no_writes(self) -> str:
        return "read-only" if self.session.settings.read_only else f"{self.session.mode} input"

    def _with_next_steps(self, text: str) -> str:
        return f"{text} {self.key_for('evidence')} shows the next steps."

    def action_fix(self) -> None:
        from diagnosis.fixes.offers import offers

        if self.finding and (choice := offers(self.finding)):
            self.open(Route.FIX, self.view.key, choice[0], choice, self.finding.unavailable_fixes)
        else:
            self.host.tell(self._with_next_steps("This finding has no automatic fix."))

    def action_open(self) -> None:
        match item := self.pane.selected:
            case Machine():
                self.open(Route.NODE, item)
            case Pod():
                self.open_log(link_to(item))
            case TraceStep():
                self._open_link(item.object)
            case Evidence():
                self._open_evidence(item)
            case _ if isinstance(self.pane, FindingsPane):
                self.run("trace")

    def _open_evidence(self, item: Evidence) -> None:
        """Its log at that line, or its object. What a probe saw leads to the Machine that it was read on."""
        machines = filter(None, map(self.view.snapshot.machine, item.source.split()))
        if item.line:
            self.open_log(log_link(item.line), item)
        elif link := item.subject or next(map(link_to, machines), None):
            self._open_link(link)
        else:
            self.host.tell("This item is about no single object.")

    def _open_link(self, link: ObjectLink) -> None:
        item = linked(self.view.snapshot, link)
        if isinstance(item, Machine):
            self.open(Route.NODE, item)
        elif item:
            self.open(Route.DESCRIBE, link, item)
        elif has_log(link):
            self.open_log(link)
        else:
            self._open_yaml(link)

    def _open_yaml(self, link: ObjectLink) -> None:
        if link.kind == LOG:
            self.open_log(link)
        elif link.kind == ENDPOINT:
            # It is no object. The sources say how it fails, and which node answers in its place.
            self.open(Route.SOURCES)
        else:
            self.open(Route.YAML, link)

    def open_log(self, link: ObjectLink, at: Evidence | None = None) -> None:
        cited = self.finding.evidence if self.finding else ()
        at = at or next((item for item in cited if item.line and log_link(item.line) == link), None)
        if link.kind == LOG and (machine := machine_at(self.view.snapshot, link)):
            self.open(Route.NODE, machine, at)
        else:
            self.open(Route.LOG, link, at)

    def action_describe(self) -> None:
        if self.link and (item := linked(self.view.snapshot, self.link)):
            self.open(Route.DESCRIBE, self.link, item)
        else:
            # Of a kind that is not watched, the server has all that there is.
            self.action_yaml()

    def action_yaml(self) -> None:
        if self.link:
            self._open_yaml(self.link)

    def action_log(self) -> None:
        if self.link:
            self.open_log(self.link)

    def action_trace(self) -> None:
        self.open(Route.TRACE if self.blocker else Route.EVIDENCE)

    def action_shell(self) -> None:
        from app.tui.screens.shell import open_shell

        if machine := self.machine_in_view:
            self.start("shell", partial(open_shell, self, self.session, self.view.key, machine.name))

    def action_local_shell(self) -> None:
        from app.tui.screens.shell import open_local_shell

        self.start(
            "shell", partial(open_local_shell, self, self.session, self.maybe_view, self.shell_on_workload)
        )

    def action_report(self) -> None:
        from app.tui.screens.report import save_report

        save_report(self, self.view.key.name, [self.session])


class FindingPage(ClusterBasePage):
    """Opened for one finding, which it follows as it changes."""

    def __init__(self, opener: ClusterBasePage, *panes: Pane) -> None:
        super().__init__(opener, *panes)
        self._identity = opener.finding and opener.finding.identity

    @property
    def finding(self) -> Finding | None:
        """None once it has cleared. If there was none to begin with, the first that comes."""
        findings = () if self.gone else self.view.diagnosis.findings
        return next((found for found in findings if self._identity in (None, found.identity)), None)

    def urgent(self, view: View) -> object:
        return view.diagnosis.findings, view.diagnosis.trace


class MainPage(ClusterBasePage):
    """The fleet, a cluster or a node."""

    def has(self, command: str) -> bool:
        return super().has(command) and (command not in KEY_GROUPS["Replay"] or self.host.replay is not None)

    def foot(self, width: int) -> list[Line]:
        if self.saved and (warnings := self.saved.warnings):
            more = f" And {len(warnings) - 1} more." if len(warnings) > 1 else ""
            return [spread([say(f" ▲ {warnings[0]}", Tone.WARN)], [Span(more, Tone.WARN)], width)]
        if (feed := self.host.replay) is None:
            return []
        hints = self.hints("pause step next-finding", {})
        hints.append((self.key_for("slower") + self.key_for("faster"), "speed"))
        span = feed.position - feed.start, feed.end - feed.start
        return [replay_bar(feed.status, *span, feed.message or feed.note, hints, width)]

    def action_replay(self, control: str) -> None:
        getattr(self.host.replay, control)()
        self.redraw()

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed

    def action_sort(self) -> None:
        if isinstance(self.pane, Table):
            self.pane.sort_next()
