"""Ten times the pods: how time and memory grow, and whether keys are still answered."""

from itertools import islice
from statistics import median

from benchmarks.figures import Samples, key_row, number, print_table, samples, spread, verdict
from benchmarks.keys import filtering, on_any_screen, time_keys
from benchmarks.large_cluster import LargeCluster
from benchmarks.terminal import row_with
from benchmarks.versus import LAUNCH, LOADED, MEMORY, ours, time_launch

FACTOR = 10
FILTER_KEYS = 40


def launches(cluster: LargeCluster, count: int) -> Samples:
    taken, contender = samples(), ours(cluster)
    for _ in range(count):
        with contender.launch() as terminal:
            time_launch(terminal, contender, taken)
            taken[MEMORY].append(terminal.peak_mib())
    return taken


def grow(cluster: LargeCluster, rounds: int) -> None:
    few, before = cluster.pods, launches(cluster, rounds)
    cluster.grow_to(few * FACTOR)
    after = launches(cluster, rounds)
    rows = []
    for measure, name, unit in (LAUNCH, LAUNCH, "s"), (LOADED, LOADED, "s"), (MEMORY, "peak memory", "MiB"):
        growth = median(after[measure]) / median(before[measure])
        goal = f"{number(round(growth, 1))} times, of {FACTOR} at most: {verdict(growth, FACTOR)}"
        rows.append([name, spread(before[measure], unit), spread(after[measure], unit), goal])
    print_table("Ten times the pods", ("measure", f"{few:,} pods", f"{cluster.pods:,} pods", "goal"), rows)

    keys = samples()
    for _ in range(rounds):
        _type_through_a_launch(cluster, keys)
    rows = [key_row(measure, times) for measure, times in keys.items()]
    print_table(f"Keys at {cluster.pods:,} pods", ("measure", "stallwatch", "goal"), rows)


def _type_through_a_launch(cluster: LargeCluster, keys: Samples) -> None:
    contender = ours(cluster)
    with contender.launch() as terminal:
        terminal.until(row_with("q quit"), "the first frame")
        loading = time_keys(terminal, on_any_screen(), lambda: contender.loaded(terminal.rows))
        keys["from the first frame until every pod is loaded"] += loading
        terminal.press("\t", row_with("━ Pods"))
        with cluster.churning():
            typing = time_keys(terminal, islice(filtering("b54-4217"), FILTER_KEYS))
        keys["typing a filter over all pods, under the updates"] += typing
