"""Runs the read-only checks that say why an etcd join timed out."""

import asyncio
from typing import TYPE_CHECKING

from app.tui.screens.cluster_base import FindingPage
from app.tui.screens.keys import bind
from collectors.errors import Unavailable
from diagnosis.model.findings import Finding
from diagnosis.model.probes import Answer, Probe, ProbeKind, Usage
from diagnosis.reports.probe_results import join_probes
from diagnosis.view import View
from widgets.base.document import Document
from widgets.base.lines import Line
from widgets.panes.etcd_join import why_blocks
from widgets.panes.status import cluster_status

if TYPE_CHECKING:
    from app.session.session import Session

# The second is asked only where the first gives nothing.
USAGE = (ProbeKind.POD_METRICS, ProbeKind.CONTAINER_STATS)


class EtcdJoinPage(FindingPage):
    BINDINGS = bind("again")

    def __init__(self, session: "Session", view: View, finding: Finding) -> None:
        self._probes = join_probes(view.snapshot, finding)
        self._joiner = next(probe.target for probe in self._probes if probe.kind is ProbeKind.PEERS)
        self.answers: dict[Probe, Answer | None] = {}
        self.document = Document("Why the join timed out (read-only checks)")
        super().__init__(session, view, finding, self.document)

    def trail(self) -> list[str]:
        return [self.view.key.name, "why"]

    def load(self) -> None:
        self.catch_up()
        self.document.fill(lambda width: why_blocks(self.answers, self._joiner, width))

    def head(self, width: int, height: int) -> list[Line]:
        return cluster_status(self.view, self.session.now(), width)[:1]

    def hints(self) -> list[str]:
        return ["fix", "again", "evidence", "copy", "back"]

    def on_mount(self) -> None:
        self.action_again()

    async def action_why(self) -> None:
        self.close()

    def action_again(self) -> None:
        self.run_worker(self._ask_all, exclusive=True)  # type: ignore[arg-type]

    async def _ask_all(self) -> None:
        probes = [probe for probe in self._probes if probe.kind not in USAGE]
        self.answers = dict.fromkeys([Probe(ProbeKind.POD_METRICS), *probes])
        self.redraw()
        await asyncio.gather(self._ask_usage(), *map(self._ask, probes))

    async def _ask_usage(self) -> None:
        usage = (await self._ask(Probe(ProbeKind.POD_METRICS))).result
        if not (isinstance(usage, Usage) and usage.pods):
            probes = [probe for probe in self._probes if probe.kind is ProbeKind.CONTAINER_STATS]
            self.answers |= dict.fromkeys(probes)
            await asyncio.gather(*map(self._ask, probes))

    async def _ask(self, probe: Probe) -> Answer:
        try:
            answer = await self.session.feed.probe(self.view.key, probe)
        except Unavailable as error:
            # A recording may hold the answer that was got at the time.
            saved = None if self.session.mode in ("live", "demo") else self.view.snapshot.answers.get(probe)
            answer = saved or Answer(probe, self.session.now(), error=str(error))
        self.answers[probe] = answer
        self.redraw()
        return answer
