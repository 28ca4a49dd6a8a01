"""Samples, their spread, and the tables that show them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

# By the name of the measure.
Samples = defaultdict[str, list[float]]
KEY_GOAL_MS = 100


def samples() -> Samples:
    return defaultdict(list)


def number(value: float) -> str:
    """Three significant digits, or all those before the point."""
    return f"{value:,.0f}" if value >= 99.5 else f"{value:.3g}"


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median, then the range and the count."""
    middle = f"{number(median(values))} {unit}".replace(" %", "%").rstrip()
    if len(values) == 1:
        return middle
    return f"{middle} ({number(min(values))} to {number(max(values))}, n={len(values)})"


def verdict(value: float, most: float) -> str:
    return "met" if value <= most else "MISSED"


def key_row(measure: str, seconds: Sequence[float]) -> list[str]:
    times = sorted(1000 * each for each in seconds)
    p95 = times[math.ceil(0.95 * len(times)) - 1]
    figure = f"p95 {number(p95)} ms; median {spread(times, 'ms')}"
    return [measure, figure, f"p95 within {KEY_GOAL_MS} ms: {verdict(p95, KEY_GOAL_MS)}"]


def print_table(title: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """As Markdown, so that it can go into the docs as it is."""
    table = [[*row, *[""] * (len(head) - len(row))] for row in (head, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in table:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)
