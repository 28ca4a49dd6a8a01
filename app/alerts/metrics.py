"""The Prometheus metrics of `monitor`. They are served on its event loop, so a hung monitor fails the scrape."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterator, Sequence

from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.aiohttp import make_aiohttp_handler
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from app.alerts.alert import cluster_unreadable
from app.alerts.command import Outbox
from app.alerts.notifier import subject_of
from app.session.multi import MultiSession, is_chosen
from app.session.session import Session
from collectors.errors import UserError
from collectors.kube.context import host_port
from collectors.options import Address
from diagnosis.model.findings import State
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.rollout.status import RolloutState
from diagnosis.view import View

CLUSTER_LABELS = ("context", "namespace", "cluster")


class FleetMetrics(Collector):
    """It keeps nothing between scrapes, so the series of a cluster or a finding end with it."""

    def __init__(self, sessions: MultiSession, names: Sequence[str], outbox: Outbox) -> None:
        self._sessions, self._names, self._outbox = sessions, names, outbox

    def collect(self) -> Iterator[Metric]:
        yield from self._of_clusters()
        yield from self._of_contexts()
        yield GaugeMetricFamily(
            "stallwatch_notifications_failing", "Notifications that wait for a retry.", self._outbox.failing
        )

    def _of_clusters(self) -> list[Metric]:
        states = _gauge("cluster_state", "1 for the cluster's state.", *CLUSTER_LABELS, "state")
        verdicts = _gauge("cluster_verdict", "1 for the rollout's verdict.", *CLUSTER_LABELS, "verdict")
        findings = _gauge("finding", "1 for each pattern that is found.", *CLUSTER_LABELS, "pattern")
        blind = _gauge("cluster_blind", "1 if data of this cluster cannot be read.", *CLUSTER_LABELS)
        for session in self._sessions:
            for view in self._views(session):
                labels, diagnosis = (session.feed.label, view.key.namespace, view.key.name), view.diagnosis
                for state in State:
                    states.add_metric((*labels, state), diagnosis.state is state)
                for verdict in RolloutState:
                    verdicts.add_metric((*labels, verdict), diagnosis.status.verdict is verdict)
                for pattern in sorted({finding.pattern for finding in diagnosis.findings}):
                    findings.add_metric((*labels, pattern), 1)
                blind.add_metric(labels, cluster_unreadable(subject_of(session, view.key), view) is not None)
        return [states, verdicts, findings, blind]

    def _of_contexts(self) -> list[Metric]:
        up = _gauge(
            "source_up", "1 if the management API, or each workload API, responds.", "context", "source"
        )
        clusters = _gauge("clusters", "The number of clusters that are followed.", "context")
        for session in self._sessions:
            context, views = session.feed.label, self._views(session)
            up.add_metric((context, MANAGEMENT), session.management.live)
            if views:
                failing = any(view.snapshot.source(WORKLOAD).failing for view in views)
                up.add_metric((context, WORKLOAD), not failing)
            clusters.add_metric((context,), len(views))
        return [up, clusters]

    def _views(self, session: Session) -> list[View]:
        views = session.views.values()
        return [view for view in views if is_chosen(session, view.key, self._names)]


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"stallwatch_{name}", meaning, labels=labels)


@contextlib.asynccontextmanager
async def serving(address: Address, metrics: FleetMetrics) -> AsyncIterator[None]:
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)
    application = web.Application()
    application.router.add_get("/metrics", make_aiohttp_handler(registry))
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, *address).start()
        except OSError as error:
            # asyncio's own text repeats the address. A failed name lookup has a negative number.
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            raise UserError(
                f"Cannot serve metrics on {host_port(address)}: {cause}. Give --metrics another address."
            ) from None
        yield
    finally:
        await runner.cleanup()
