"""Puts the demo's simulated clusters on the lab's real API servers, where they stand still."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from simulator.objects import render
from simulator.publisher import Publisher
from simulator.runner import Play
from simulator.world.cluster import Cluster
from simulator.world.parts import Plan
from simulator.world.rollout import Script
from simulator.world.story import Scenario
from tests.lab.lab import Lab
from tests.lab.scene import ServerTarget


@contextlib.contextmanager
def fresh_lab() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="stallwatch-bench-") as folder, Lab(Path(folder)) as lab:
        yield lab


def simulate(lab: Lab, plan: Plan, script: Callable[[Cluster], Script]) -> Play:
    """Plays a script up to its stall. The endpoint is the lab's address, and the Machines' follow it."""
    addresses = [f"{lab.subnet.prefix}.{host}" for host in range(1, 250)]
    return Play(Scenario(plan, script), lambda: datetime.now(UTC), addresses, at_stall=True)


def publish_management(lab: Lab, cluster: Cluster, endpoint: tuple[str, int] | None = None) -> None:
    host, port = endpoint or (lab.workload.host, lab.workload.port)
    secret = lab.kubeconfig_secret(cluster.namespace, cluster.name, f"https://{host}:{port}")
    objects = [secret, *render.shared_objects(cluster), *render.management_objects(cluster)]
    for item in objects:
        if item["kind"] == "Cluster":
            # As on a real management cluster, the Secret names the Cluster's own endpoint.
            item["spec"]["controlPlaneEndpoint"] = {"host": host, "port": port}
    Publisher(ServerTarget(lab.management)).publish(objects)


def publish_workload(lab: Lab, cluster: Cluster) -> None:
    """With no metrics server, which spares k9s some work."""
    objects = (obj for obj in render.workload_objects(cluster) if obj["kind"] != "PodMetrics")
    Publisher(ServerTarget(lab.workload)).publish(objects)
