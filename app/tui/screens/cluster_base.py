"""A screen with a selected cluster and finding, and the keys that act on them."""

from collections.abc import Collection

from app.tui.routes import Route
from app.tui.screens.keys import bind
from app.tui.screens.page import Page
from diagnosis.model.findings import Finding
from diagnosis.model.meta import ClusterKey, Resource
from diagnosis.model.sources import Source
from diagnosis.model.workload import Pod
from diagnosis.view import View
from widgets.base.lines import Line, Tone
from widgets.base.table import Table
from widgets.panes.chrome import replay_bar

WHY_PATTERN = "etcd-join-timeout"


class ClusterBasePage(Page):
    BINDINGS = bind("fix", "evidence", "why", "yaml", "preflight", "report", "sources", "audit")

    # It stays as last seen if the cluster is deleted.
    view: View | None = None

    @property
    def finding(self) -> Finding | None:
        return self.view.diagnosis.findings[0] if self.view and self.view.diagnosis.findings else None

    @property
    def resource(self) -> Resource | Pod | None:
        """The selected object."""
        return self.view.snapshot.cluster if self.view else None

    @property
    def gone(self) -> bool:
        return self.view is not None and self.view.key not in self.session.views

    def catch_up(self) -> View:
        assert self.view is not None
        self.view = self.session.views.get(self.view.key, self.view)
        return self.view

    def sources(self) -> Collection[Source]:
        return self.view.snapshot.sources.values() if self.view else super().sources()

    def attention(self) -> tuple[ClusterKey | None, str | None]:
        return self.view.key if self.view else None, None

    def offers(self, binding_id: str) -> bool:
        finding = self.finding
        match binding_id:
            case "fix":
                return bool(finding and finding.fixes and self.session.can_write)
            case "evidence":
                return finding is not None
            case "why":
                return finding is not None and finding.pattern == WHY_PATTERN
            case "log":
                return isinstance(self.resource, Pod)
            case "sort":
                return isinstance(self.pane, Table)
            case "sources":
                return any(source.failing for source in self.sources())
            case "preflight":
                return self.view is not None and not self.view.diagnosis.progress.rolling
        return super().offers(binding_id)

    async def action_fix(self) -> None:
        finding, tell = self.finding, self.host.tell
        if self.view is None or finding is None:
            tell("There is no finding to fix.")
        elif not finding.fixes:
            tell(f"This finding has no automatic fix. {self.key_for('evidence')} shows the next steps.")
        elif not self.session.can_write:
            why = "read-only" if self.session.settings.read_only else f"{self.session.mode} input"
            tell(f"Fixes are off: {why}. {self.key_for('evidence')} shows the next steps.", Tone.WARN)
        elif self.gone:
            tell("This cluster no longer exists.", Tone.WARN)
        else:
            await self.host.open(Route.FIX, self.session, self.view.key, finding)

    async def action_audit(self) -> None:
        if self.host.session:
            await self.host.open(Route.AUDIT, self.session)

    async def action_evidence(self) -> None:
        if self.view and self.finding:
            await self.host.open(Route.EVIDENCE, self.view, self.finding)
        else:
            self.host.tell("There is no finding to show.")

    async def action_why(self) -> None:
        if self.view and self.finding and self.offers("why"):
            await self.host.open(Route.ETCD_JOIN, self.view, self.finding)
        else:
            self.host.tell(f"These checks are only for the finding {WHY_PATTERN}.")

    async def action_yaml(self) -> None:
        if self.view and self.resource:
            await self.host.open(Route.YAML, self.view, self.resource)

    async def action_preflight(self) -> None:
        if self.view:
            await self.host.open(Route.PREFLIGHT, self.view)

    async def action_sources(self) -> None:
        if self.host.session:
            await self.host.open(Route.SOURCES, self.view)

    def action_report(self) -> None:
        from app.tui.screens.report import save_report

        if self.view:
            self.host.tell(*save_report(self.session, self.view))


class PanesPage(ClusterBasePage):
    """One of the three main screens."""

    BINDINGS = bind("open", "zoom", "sort", "log", "pause", "faster", "slower", "step", "next-finding")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "replay" or self.host.replay is not None

    def foot(self, width: int) -> list[Line]:
        feed = self.host.replay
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

    async def action_log(self) -> None:
        if self.view and isinstance(self.resource, Pod):
            await self.host.open(Route.POD_LOG, self.view, self.resource)
        else:
            self.host.tell("Select a pod first.")
