"""A screen with a selected cluster and finding, and the keys that act on them."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from app.tui.routes import Route
from app.tui.screens.host import saved_input
from app.tui.screens.keys import bind
from app.tui.screens.links import blockers_of, has_log, linked, machine_at
from app.tui.screens.page import Page
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.fix_inputs import UndoInputs
from diagnosis.model.management import Machine
from diagnosis.model.marks import outstanding
from diagnosis.model.meta import ClusterKey
from diagnosis.model.sources import Source
from diagnosis.model.trace import ENDPOINT, LOG, ObjectLink, link_to, log_link
from diagnosis.view import View
from widgets.base.lines import Line, Span, Tone, say, spread
from widgets.base.pane import Pane
from widgets.base.table import Table
from widgets.panes.chrome import replay_bar
from widgets.panes.findings import FindingsPane, no_findings

if TYPE_CHECKING:
    from app.session.session import Session

WHY_PATTERN = "etcd-join-timeout"


class ClusterBasePage(Page):
    BINDINGS = bind(
        *("fix", "evidence", "trace", "why", "describe", "yaml", "log", "shell"),
        *("local-shell", "preflight", "report", "sources", "changes", "audit"),
    )

    # It stays as last seen if the cluster is deleted.
    view: View | None = None
    # Whether kubectl in the local shell starts on the workload cluster, or on the management cluster.
    shell_on_workload = True

    @property
    def finding(self) -> Finding | None:
        return self.view.diagnosis.findings[0] if self.view and self.view.diagnosis.findings else None

    @property
    def link(self) -> ObjectLink | None:
        """The selected object."""
        cluster = self.view and self.view.snapshot.cluster
        return link_to(cluster) if cluster else None

    @property
    def blocker(self) -> ObjectLink | None:
        """The object that is nearest to the cause of the selected finding."""
        if self.view is None:
            return None
        finding, diagnosis = self.finding, self.view.diagnosis
        if finding and finding.blockers:
            return finding.blockers[0]
        if diagnosis.trace and (finding is None or finding.identity == diagnosis.findings[0].identity):
            return diagnosis.trace[-1].object
        return next(iter(blockers_of(self.view.snapshot, finding)), None) if finding else None

    @property
    def machine_in_view(self) -> Machine | None:
        return machine_at(self.view.snapshot, self.link) if self.view and self.link else None

    @property
    def gone(self) -> bool:
        return self.view is not None and self.view.key not in self.session.views

    def catch_up(self) -> View:
        assert self.view is not None
        self.view = self.session.views.get(self.view.key, self.view)
        return self.view

    def sources(self) -> Collection[Source]:
        return self.view.snapshot.sources.values() if self.view else super().sources()

    def attention(self) -> tuple[ClusterKey, str | None] | None:
        return (self.view.key, None) if self.view else None

    def offers(self, binding_id: str) -> bool:
        finding = self.finding
        match binding_id:
            case "fix":
                return finding is not None and self.session.can_write and _leads_to_a_fix(finding)
            case "evidence":
                return finding is not None
            case "why":
                return finding is not None and finding.pattern == WHY_PATTERN
            case "log":
                return has_log(self.link)
            case "trace":
                return self.blocker is not None
            case "shell" | "local-shell":
                has_target = self.machine_in_view if binding_id == "shell" else self.maybe_session
                return has_target is not None and self.session.can_write
            case "changes":
                return self.view is not None and bool(outstanding(self.view.snapshot).changes)
            case "sort":
                return isinstance(self.pane, Table)
            case "sources":
                saved = self.maybe_session and saved_input(self.session)
                return bool(saved) or any(source.failing for source in self.sources())
            case "preflight":
                return self.view is not None and not self.view.diagnosis.progress.rolling
        return super().offers(binding_id)

    async def action_fix(self) -> None:
        from diagnosis.fixes.offers import offers

        finding, tell = self.finding, self.host.tell
        if self.view is None or finding is None:
            tell("There is no finding to fix.")
        elif finding.unavailable_fixes and not finding.fixes:
            first = finding.unavailable_fixes[0]
            tell(f"{first.fix} is unavailable. {first.why}", Tone.WARN)
        elif not (choice := offers(self.view, finding)):
            tell(f"This finding has no automatic fix. {self.key_for('evidence')} shows the next steps.")
        elif not self.session.can_write:
            why = "read-only" if self.session.settings.read_only else f"{self.session.mode} input"
            tell(f"Fixes are off: {why}. {self.key_for('evidence')} shows the next steps.", Tone.WARN)
        elif self.gone:
            tell("This cluster no longer exists.", Tone.WARN)
        else:
            await self.open(Route.FIX, self.view.key, choice[0].request, choice, finding.unavailable_fixes)

    async def action_audit(self) -> None:
        if self.maybe_session:
            await self.open(Route.AUDIT)

    async def action_evidence(self) -> None:
        if self.view and self.finding:
            await self.open(Route.EVIDENCE, self.view, self.finding)
        else:
            self.host.tell("There is no finding to show.")

    async def action_why(self) -> None:
        if self.view and self.finding and self.offers("why"):
            await self.open(Route.ETCD_JOIN, self.view, self.finding)
        else:
            self.host.tell(f"These checks are only for the finding {WHY_PATTERN}.")

    async def action_trace(self) -> None:
        if self.blocker:
            await self.open(Route.TRACE, self.view, self.finding)
        elif self.finding:
            await self.action_evidence()
        else:
            self.host.tell("Nothing is waiting.")

    async def action_describe(self) -> None:
        if self.view and self.link and (item := linked(self.view.snapshot, self.link)):
            await self.open(Route.DESCRIBE, self.view, self.finding, self.link, item)
        else:
            # Of a kind that is not watched, the server has all that there is.
            await self.action_yaml()

    async def open_evidence(self, item: Evidence) -> None:
        """Its log at that line, or its object. What a probe saw leads to the Machine that it was read on."""
        assert self.view is not None
        machines = filter(None, map(self.view.snapshot.machine, item.source.split()))
        if item.line:
            await self._open_log(log_link(item.line), item)
        elif link := item.subject or next(map(link_to, machines), None):
            await self.open_link(link)
        else:
            self.host.tell("This item is about no single object.")

    async def open_link(self, link: ObjectLink) -> None:
        assert self.view is not None
        item = linked(self.view.snapshot, link)
        if isinstance(item, Machine):
            await self.open(Route.NODE, self.view, item)
        elif item:
            await self.open(Route.DESCRIBE, self.view, self.finding, link, item)
        elif has_log(link):
            await self._open_log(link)
        else:
            await self._open_yaml(link)

    async def _open_yaml(self, link: ObjectLink) -> None:
        if link.kind == LOG:
            await self._open_log(link)
        elif link.kind == ENDPOINT:
            # It is no object. The sources say how it fails, and which node answers in its place.
            await self.action_sources()
        else:
            await self.open(Route.YAML, self.view, link)

    async def _open_log(self, link: ObjectLink, at: Evidence | None = None) -> None:
        assert self.view is not None
        cited = self.finding.evidence if self.finding else ()
        at = at or next((item for item in cited if item.line and log_link(item.line) == link), None)
        if link.kind == LOG and (machine := machine_at(self.view.snapshot, link)):
            await self.open(Route.NODE, self.view, machine, at)
        else:
            await self.open(Route.LOG, self.view, link, at)

    async def action_yaml(self) -> None:
        if self.view and self.link:
            await self._open_yaml(self.link)

    async def action_log(self) -> None:
        if self.link and has_log(self.link):
            await self._open_log(self.link)
        else:
            self.host.tell("Select a pod or a controller first.")

    def action_shell(self) -> None:
        from app.tui.screens.shell import open_shell

        if self.view and (machine := self.machine_in_view):
            self.run_worker(open_shell(self, self.view.key, machine.name), group="shell", exclusive=True)
        else:
            self.host.tell("Select a Machine, a Node or a pod first.")

    def action_local_shell(self) -> None:
        from app.tui.screens.shell import open_local_shell

        if self.maybe_session:
            shell = open_local_shell(self, self.view, on_workload=self.shell_on_workload)
            self.run_worker(shell, group="shell", exclusive=True)

    async def action_changes(self) -> None:
        if self.view:
            await self.open(Route.CHANGES, self.view)

    async def action_preflight(self) -> None:
        if self.view:
            await self.open(Route.PREFLIGHT, self.view)

    async def action_sources(self) -> None:
        if self.maybe_session:
            await self.open(Route.SOURCES, self.view)

    def action_report(self) -> None:
        from app.session.one_shot import ContextPart
        from app.tui.screens.report import save_report

        if self.view:
            self.host.tell(*save_report(self.view.key.name, [ContextPart(self.session, [self.view])]))


class FindingPage(ClusterBasePage):
    """Opened for one finding, which it follows as it changes."""

    view: View

    def __init__(self, session: "Session", view: View, finding: Finding | None, *panes: Pane) -> None:
        super().__init__(session, *panes)
        self.view, self._identity = view, finding and finding.identity

    @property
    def finding(self) -> Finding | None:
        """None once it has cleared. If there was none to begin with, the first that comes."""
        findings = () if self.gone else self.view.diagnosis.findings
        return next((found for found in findings if self._identity in (None, found.identity)), None)

    def urgent(self) -> object:
        view = self.session.views.get(self.view.key)
        return view and (view.diagnosis.findings, view.diagnosis.trace)


class PanesPage(ClusterBasePage):
    """One of the three main screens."""

    BINDINGS = bind("open", "zoom", "sort", "pause", "faster", "slower", "step", "next-finding")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "replay" or self.host.replay is not None

    def show_findings(self, pane: FindingsPane) -> None:
        findings, trace = (self.view.diagnosis.findings, self.view.diagnosis.trace) if self.view else ((), ())
        pane.fill(findings, self.session.now(), trace)
        pane.empty = no_findings(self.view) if self.view else ""
        pane.runbook_key = self.key_for("evidence")

    def foot(self, width: int) -> list[Line]:
        feed = self.host.replay
        if self.maybe_session and (saved := saved_input(self.session)) and saved.warnings:
            more = f" And {len(saved.warnings) - 1} more." if len(saved.warnings) > 1 else ""
            return [spread([say(f" ▲ {saved.warnings[0]}", Tone.WARN)], [Span(more, Tone.WARN)], width)]
        if feed is None:
            return []
        hints = [(self.key_for(id), self.label_for(id)) for id in ("pause", "step", "next-finding")]
        hints.append((self.key_for("slower") + self.key_for("faster"), "speed"))
        span = feed.position - feed.start, feed.end - feed.start
        return [replay_bar(feed.status, *span, feed.message or feed.note, hints, width)]

    def action_replay(self, control: str) -> None:
        getattr(self.host.replay, control)()
        self.redraw()

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.moved()

    def action_sort(self) -> None:
        if isinstance(self.pane, Table):
            self.pane.sort_next()
            self.moved()


def _leads_to_a_fix(finding: Finding) -> bool:
    return bool(finding.fixes) or isinstance(finding.inputs, UndoInputs)
