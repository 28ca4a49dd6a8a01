"""Runs the read-only checks that say why an etcd join timed out."""

import asyncio

from app.tui.screens.asking import AskingPage
from app.tui.screens.cluster_base import ClusterBasePage, FindingPage
from collectors.errors import Unavailable
from diagnosis.model.probes import Answer, Probe, ProbeKind, Usage
from diagnosis.reports.probe_results import join_probes
from widgets.base.document import Document
from widgets.base.lines import Line
from widgets.panes.etcd_join import why_lines
from widgets.panes.status import cluster_status

# The second is asked only where the first gives nothing.
USAGE = (ProbeKind.POD_METRICS, ProbeKind.CONTAINER_STATS)


class EtcdJoinPage(AskingPage, FindingPage):
    NAME = TOGGLE = "why"
    HINTS = "fix again evidence copy back"

    def __init__(self, opener: ClusterBasePage) -> None:
        assert opener.finding is not None
        self._probes = join_probes(opener.view.snapshot, opener.finding)
        self._joiner = next(probe.target for probe in self._probes if probe.kind is ProbeKind.PEERS)
        self.answers: dict[Probe, Answer | None] = {}
        self.document = Document("Why the join timed out (read-only checks)")
        super().__init__(opener, self.document)

    def load(self) -> None:
        self.document.fill(lambda width: why_lines(self.answers, self._joiner, width))

    def head(self, width: int, height: int) -> list[Line]:
        return cluster_status(self.view, self.now, width)[:1]

    async def ask(self) -> None:
        probes = [probe for probe in self._probes if probe.kind not in USAGE]
        self.answers = dict.fromkeys([Probe(ProbeKind.POD_METRICS), *probes])
        self.redraw()
        await asyncio.gather(self._ask_usage(), *map(self._probe, probes))

    async def _ask_usage(self) -> None:
        usage = (await self._probe(Probe(ProbeKind.POD_METRICS))).result
        if not (isinstance(usage, Usage) and usage.pods):
            probes = [probe for probe in self._probes if probe.kind is ProbeKind.CONTAINER_STATS]
            self.answers |= dict.fromkeys(probes)
            await asyncio.gather(*map(self._probe, probes))

    async def _probe(self, probe: Probe) -> Answer:
        try:
            answer = await self.session.feed.probe(self.view.key, probe)
        except Unavailable as error:
            # A recording may hold the answer that was got at the time.
            saved = None if self.session.is_live else self.view.snapshot.answers.get(probe)
            answer = saved or Answer(probe, self.now, error=str(error))
        self.answers[probe] = answer
        self.redraw()
        return answer
