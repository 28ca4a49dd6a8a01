"""300 clusters on one management server, and then 1,000 on three."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import median
from time import monotonic

from benchmarks import programs
from benchmarks.figures import Samples, key_row, number, print_table, samples, spread, verdict
from benchmarks.fleet_world import STALL, FleetWorld, namespace
from benchmarks.keys import on_any_screen, time_keys
from benchmarks.rest import requests_since
from benchmarks.terminal import PATIENCE_SECONDS, Condition, row_with
from benchmarks.versus import LAUNCH, SETTLE_SECONDS
from tests.lab.apiserver import ApiServer
from tests.lab.lab import Lab

CLUSTERS = 300
MANY = 1000
MOST_TIMES_SINGLE = 2

ROWS = "launch until every cluster has its row"
NAMED = "launch until every Machine is read and the stall named"
WORK = "CPU time by then"
BARE = "the Machines' list alone, fetched and thrown away"
VISITED = "launch until each workload API was read"
PEAK = "peak memory by then"
REQUESTS = "requests to the workload clusters by then"
WATCHES = "management watches"
KEYS = "keys from the first frame until then"
UNITS = {ROWS: "s", NAMED: "s", WORK: "s", VISITED: "s", PEAK: "MiB"}


def measure_fleet(lab: Lab, rounds: int, single: Samples, *, sites: bool) -> None:
    """The last cluster in every list is the stalled one."""
    world, few, taken = FleetWorld(lab), samples(), samples()
    world.add_stalled(lab.management, CLUSTERS - 1)
    _visit_all(lab, 2, few)
    world.add_steady(lab.management, range(1, CLUSTERS - 1))
    _measure(lab, CLUSTERS, rounds, taken)
    taken[BARE] = [_time_bare_list(lab.management) for _ in range(rounds + 1)]
    watches, least = taken[WATCHES][0], few[WATCHES][0]
    rows = [
        *([name, spread(taken[name], "s"), _against(taken[name], single[LAUNCH])] for name in (ROWS, NAMED)),
        *([name, spread(taken[name], "s")] for name in (WORK, BARE)),
        *([name, spread(taken[name], UNITS.get(name, ""))] for name in (VISITED, PEAK, REQUESTS)),
        key_row(KEYS, taken[KEYS]),
        [WATCHES, f"{watches}, and {least} for 2 clusters", f"no more: {verdict(watches, least)}"],
    ]
    title = f"A fleet: {CLUSTERS} clusters, {world.machines(lab.management):,} Machines"
    print_table(title, ("measure", "stallwatch", "goal"), rows)
    if sites:
        _measure_sites(world, rounds, taken)


def _measure_sites(world: FleetWorld, rounds: int, before: Samples) -> None:
    lab, taken, factor = world.lab, samples(), MANY / CLUSTERS
    sites = [lab.management, world.site("site-b"), world.site("site-c")]
    middle = (CLUSTERS + MANY) // 2
    world.add_stalled(sites[2], MANY - 1)
    world.add_steady(sites[1], range(CLUSTERS, middle))
    world.add_steady(sites[2], range(middle, MANY - 1))
    _measure(lab, MANY, rounds, taken, sites)
    rows = []
    for name, unit in UNITS.items():
        growth = median(taken[name]) / median(before[name])
        goal = f"{number(round(growth, 1))} times that of {CLUSTERS}, of {factor:.1f} at most"
        rows.append([name, spread(taken[name], unit), f"{goal}: {verdict(growth, factor)}"])
    title = f"Three management clusters: {MANY:,} clusters, {world.machines(*sites):,} Machines"
    print_table(title, ("measure", "stallwatch", "goal"), [*rows, key_row(KEYS, taken[KEYS])])


def _time_bare_list(server: ApiServer) -> float:
    """What no client can be quicker than."""
    path, began = server.admin.path("cluster.x-k8s.io/v1beta1", "Machine"), monotonic()
    server.admin.download(f"{path}?resourceVersion=0")
    return monotonic() - began


def _against(fleet: list[float], single: list[float]) -> str:
    times = median(fleet) / median(single)
    words = f"{number(round(times, 1))} times one cluster's, of {MOST_TIMES_SINGLE} at most"
    return f"{words}: {verdict(times, MOST_TIMES_SINGLE)}"


def _measure(lab: Lab, clusters: int, rounds: int, taken: Samples, sites: Sequence[ApiServer] = ()) -> None:
    stalls = [row_with(namespace(last - 1), STALL) for last in {CLUSTERS, clusters}]
    stages: dict[str, Condition] = {
        ROWS: _counted(clusters),
        NAMED: lambda rows: _all_live(rows, sites) and all(stall(rows) for stall in stalls),
    }
    for _ in range(rounds):
        with programs.stallwatch(lab, sites=sites) as terminal:
            for measure, condition in stages.items():
                taken[measure].append(terminal.after_launch(condition, measure))
            taken[WORK].append(terminal.cpu_seconds())
    _visit_all(lab, clusters, taken, sites)


def _visit_all(lab: Lab, clusters: int, taken: Samples, sites: Sequence[ApiServer] = ()) -> None:
    began = datetime.now(UTC)
    # Only a visit to its workload API proves a cluster steady.
    visited = row_with(f" {clusters - (2 if sites else 1)} steady")
    with programs.stallwatch(lab, sites=sites) as terminal:
        terminal.until(row_with("q quit"), "the first frame")
        deadline = monotonic() + 2 * PATIENCE_SECONDS
        taken[KEYS] += time_keys(
            terminal, on_any_screen(), lambda: visited(terminal.rows) or monotonic() > deadline
        )
        # Up to one pause between keys late.
        taken[VISITED].append(terminal.after_launch(visited, "a visit to each cluster"))
        terminal.run_for(SETTLE_SECONDS)
        taken[PEAK].append(terminal.peak_mib())
    # A watch that is renewed is the same watch.
    watches = (
        event["requestURI"] for event in requests_since(lab.management, began) if event["verb"] == "watch"
    )
    taken[WATCHES].append(len({uri.partition("watch=true")[0] for uri in watches}))
    taken[REQUESTS].append(len(requests_since(lab.workload, began)))


def _counted(clusters: int) -> Condition:
    return lambda rows: any(re.search(rf"of {clusters} clusters", row.replace(",", "")) for row in rows[:3])


def _all_live(rows: Sequence[str], sites: Sequence[ApiServer]) -> bool:
    """A management source is live once its Clusters, pools and Machines are all listed."""
    return bool(row_with(f"management {len(sites)} live" if sites else "management live")(rows[-3:]))
