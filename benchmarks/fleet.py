"""300 clusters on one management server. One workload server stands in for all of theirs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from statistics import median

from app.demo.scenarios.arriving import infrastructure_not_ready
from app.demo.world.cluster import Cluster, Plan
from benchmarks import programs
from benchmarks.figures import Samples, number, print_table, samples, spread, verdict
from benchmarks.rest import requests_since
from benchmarks.terminal import row_with
from benchmarks.versus import LAUNCH, SETTLE_SECONDS
from benchmarks.world import publish_management, publish_workload, simulate
from tests.lab.lab import Lab
from tests.lab.process import wait_for

CLUSTERS = 300
WORKERS = (14,)
STALL = "infrastructure-not-ready"
MOST_TIMES_SINGLE = 2
UID = re.compile(rb'("uid":")[0-9a-f]{4}')


def _namespace(number: int) -> str:
    return f"team-{number:03}"


def measure_fleet(lab: Lab, rounds: int, single: Samples) -> None:
    steady = build(lab)
    few = _watches(lab, 2)
    multiply(lab, steady)
    machines = len(lab.etcd.keys("/management/cluster.x-k8s.io/machines"))
    taken = samples()
    for _ in range(rounds):
        _time_launch(lab, taken)
    many = _watches(lab, CLUSTERS)
    rows = [
        ["launch until every cluster is listed", spread(taken["listed"], "s")],
        ["launch until every state and the stall are on screen", spread(taken["judged"], "s")],
        ["peak memory", spread(taken["memory"], "MiB")],
        ["management watches", f"{many}, and {few} for 2 clusters", f"no more: {verdict(many, few)}"],
    ]
    times = median(taken["judged"]) / median(single[LAUNCH])
    words = f"{number(round(times, 1))} times the single cluster's, of {MOST_TIMES_SINGLE} at most"
    rows[1].append(f"{words}: {verdict(times, MOST_TIMES_SINGLE)}")
    print_table(
        f"A fleet: {CLUSTERS} clusters, {machines:,} Machines", ("measure", "stallwatch", "goal"), rows
    )


def build(lab: Lab) -> Cluster:
    """The first cluster, and the last in every list, which is stalled. Their Nodes have the same names."""
    plan = Plan(namespace=_namespace(0), workers=WORKERS)
    steady = simulate(lab, replace(plan, target=plan.release), lambda _: iter(())).cluster
    stalled = simulate(lab, plan, infrastructure_not_ready).cluster
    publish_management(lab, stalled)
    _copy_first_to(lab, [CLUSTERS - 1])
    lab.etcd.delete(list(_first(lab)))
    publish_management(lab, steady)
    publish_workload(lab, steady)
    return steady


def multiply(lab: Lab, steady: Cluster) -> None:
    _copy_first_to(lab, range(1, CLUSTERS - 1))
    path = lab.management.admin.path("cluster.x-k8s.io/v1beta1", "Machine", _namespace(CLUSTERS - 2))
    wait_for(
        lambda: (
            len(lab.management.admin.request("GET", f"{path}?resourceVersion=0")["items"])
            == len(steady.machines)
        ),
        "the watch cache",
    )


def _first(lab: Lab) -> dict[str, bytes]:
    return {
        key: value for key, value in lab.etcd.values("/management").items() if f"/{_namespace(0)}/" in key
    }


def _copy_first_to(lab: Lab, numbers: Sequence[int]) -> None:
    first, stored = _namespace(0), _first(lab)

    def copies(number: int) -> Iterator[tuple[str, bytes]]:
        for key, value in stored.items():
            moved = value.replace(first.encode(), _namespace(number).encode())
            yield key.replace(first, _namespace(number)), UID.sub(rb"\g<1>%04x" % number, moved)

    lab.etcd.put_many(pair for number in numbers for pair in copies(number))


def _time_launch(lab: Lab, taken: Samples) -> None:
    tally = row_with("1 STALLED", f" {CLUSTERS - 1} steady")
    stall = row_with(_namespace(CLUSTERS - 1), STALL)
    with programs.stallwatch(lab) as terminal:
        taken["listed"].append(terminal.after_launch(row_with(f"of {CLUSTERS} clusters"), "the fleet"))
        taken["judged"].append(terminal.after_launch(lambda rows: tally(rows) and stall(rows), "the stall"))
        taken["memory"].append(terminal.peak_mib())


def _watches(lab: Lab, clusters: int) -> int:
    began = datetime.now(UTC)
    with programs.stallwatch(lab) as terminal:
        terminal.until(row_with(f"of {clusters} clusters"), "the fleet")
        terminal.until(row_with("management live"), "the management lists")
        terminal.run_for(SETTLE_SECONDS)
    return sum(event["verb"] == "watch" for event in requests_since(lab.management, began))
