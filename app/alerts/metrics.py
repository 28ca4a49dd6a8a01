"""The Prometheus metrics of `monitor`. They are served on its event loop, so a hung monitor fails the scrape."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence

from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.aiohttp import make_aiohttp_handler
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from app.alerts.alert import cluster_unreadable
from app.alerts.command import Outbox
from app.alerts.notifier import subject_of
from app.session.multi import MultiSession, is_chosen
from collectors.errors import UserError
from collectors.kube.context import host_port
from collectors.options import Address
from diagnosis.model.findings import State
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.rollout.status import RolloutState

_CLUSTER = ("context", "namespace", "cluster")
# The meaning and the labels of each.
_GAUGES = {
    "cluster_state": ("1 for the cluster's state.", (*_CLUSTER, "state")),
    "cluster_verdict": ("1 for the rollout's verdict.", (*_CLUSTER, "verdict")),
    "finding": ("1 for each pattern that is found.", (*_CLUSTER, "pattern")),
    "cluster_blind": ("1 if data of this cluster cannot be read.", _CLUSTER),
    "source_up": ("1 if the management API, or each workload API, responds.", ("context", "source")),
    "clusters": ("The number of clusters that are followed.", ("context",)),
    "notifications_failing": ("Notifications that wait for a retry.", ()),
}


class FleetMetrics(Collector):
    """It keeps nothing between scrapes, so the series of a cluster or a finding end with it."""

    def __init__(self, sessions: MultiSession, names: Sequence[str], outbox: Outbox) -> None:
        self._sessions, self._names, self._outbox = sessions, names, outbox

    def collect(self) -> Iterable[Metric]:
        gauges = {
            name: GaugeMetricFamily(f"stallwatch_{name}", meaning, labels=labels)
            for name, (meaning, labels) in _GAUGES.items()
        }
        for name, labels, value in self._samples():
            gauges[name].add_metric(labels, value)
        return gauges.values()

    def _samples(self) -> Iterator[tuple[str, tuple[str, ...], float]]:
        yield "notifications_failing", (), self._outbox.failing
        for session in self._sessions:
            context = session.feed.label
            views = [view for key, view in session.views.items() if is_chosen(session, key, self._names)]
            yield "clusters", (context,), len(views)
            yield "source_up", (context, MANAGEMENT), session.management.live
            if views:
                failing = any(view.snapshot.source(WORKLOAD).failing for view in views)
                yield "source_up", (context, WORKLOAD), not failing
            for view in views:
                cluster, diagnosis = (context, view.key.namespace, view.key.name), view.diagnosis
                for state in State:
                    yield "cluster_state", (*cluster, state), diagnosis.state is state
                for verdict in RolloutState:
                    yield "cluster_verdict", (*cluster, verdict), diagnosis.status.verdict is verdict
                for pattern in sorted({finding.pattern for finding in diagnosis.findings}):
                    yield "finding", (*cluster, pattern), 1
                yield "cluster_blind", cluster, bool(cluster_unreadable(subject_of(session, view.key), view))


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
