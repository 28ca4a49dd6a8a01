"""300 clusters on one management server. One workload server stands in for all of theirs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from statistics import median
from typing import NamedTuple

from benchmarks import programs
from benchmarks.figures import Samples, number, print_table, samples, spread, verdict
from benchmarks.rest import requests_since
from benchmarks.terminal import Condition, row_with
from benchmarks.versus import LAUNCH, SETTLE_SECONDS
from benchmarks.world import publish_management, publish_workload, simulate
from simulator.scenarios.arriving import infrastructure_not_ready
from simulator.world.cluster import Cluster, Plan
from tests.lab.lab import Lab
from tests.lab.process import wait_for

CLUSTERS = 300
WORKERS = (14,)
STALL = "infrastructure-not-ready"
MOST_TIMES_SINGLE = 2
UID = re.compile(rb'("uid":")[0-9a-f]{4}')


class Visits(NamedTuple):
    seconds: float
    peak_mib: float
    watches: int
    workload_requests: int


def _namespace(number: int) -> str:
    return f"team-{number:03}"


def measure_fleet(lab: Lab, rounds: int, single: Samples) -> None:
    steady = build(lab)
    few = _visit_all(lab, 2)
    multiply(lab, steady)
    machines = len(lab.etcd.keys("/management/cluster.x-k8s.io/machines"))
    taken = samples()
    for _ in range(rounds):
        _time_launch(lab, taken)
    many = _visit_all(lab, CLUSTERS)
    rows = [
        *([measure, spread(times, "s"), _against(times, single[LAUNCH])] for measure, times in taken.items()),
        ["launch until each workload API was read", spread([many.seconds], "s")],
        ["peak memory by then", spread([many.peak_mib], "MiB")],
        ["requests to the workload clusters by then", f"{many.workload_requests:,}"],
        [
            "management watches",
            f"{many.watches}, and {few.watches} for 2 clusters",
            f"no more: {verdict(many.watches, few.watches)}",
        ],
    ]
    title = f"A fleet: {CLUSTERS} clusters, {machines:,} Machines"
    print_table(title, ("measure", "stallwatch", "goal"), rows)


def _against(fleet: list[float], single: list[float]) -> str:
    times = median(fleet) / median(single)
    words = f"{number(round(times, 1))} times one cluster's, of {MOST_TIMES_SINGLE} at most"
    return f"{words}: {verdict(times, MOST_TIMES_SINGLE)}"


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
    shown = (
        row_with("1 STALLED", f" {CLUSTERS - 1} steady"),
        row_with(_namespace(CLUSTERS - 1), STALL),
        row_with("management live"),
    )
    stages: dict[str, Condition] = {
        "launch until every cluster has its row": row_with(f"of {CLUSTERS} clusters"),
        "launch until every Machine is read and the stall named": lambda rows: all(s(rows) for s in shown),
    }
    with programs.stallwatch(lab) as terminal:
        for measure, condition in stages.items():
            taken[measure].append(terminal.after_launch(condition, measure))


def _visit_all(lab: Lab, clusters: int) -> Visits:
    began = datetime.now(UTC)
    with programs.stallwatch(lab) as terminal:
        terminal.until(row_with(f"of {clusters} clusters"), "the fleet")
        seconds = terminal.after_launch(_all_seen, "a visit to each cluster")
        terminal.run_for(SETTLE_SECONDS)
        peak = terminal.peak_mib()
    watches = sum(event["verb"] == "watch" for event in requests_since(lab.management, began))
    return Visits(seconds, peak, watches, len(requests_since(lab.workload, began)))


def _all_seen(rows: Sequence[str]) -> bool:
    return any("management live" in row and "workload" in row and "connecting" not in row for row in rows)
