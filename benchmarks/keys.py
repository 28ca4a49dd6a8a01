"""Presses keys at a typist's pace, and times each until its answer is on screen."""

import random
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle

from benchmarks.terminal import Condition, Terminal, no_row_with, row_with

PAUSE_SECONDS = (0.03, 0.12)
REMARK = "No match or evidence line to go to"

Stroke = tuple[str, Condition]


def on_any_screen() -> Iterator[Stroke]:
    """From the first frame on, `n` puts a remark in the footer, and the next key takes it away."""
    return cycle([("n", row_with(REMARK)), ("k", no_row_with(REMARK))])


def filtering(text: str) -> Iterator[Stroke]:
    """Types a filter and rubs it out, again and again."""
    yield "/", row_with("filter /█")
    typed = [(text[n - 1], row_with(f"filter /{text[:n]}█")) for n in range(1, len(text) + 1)]
    erased = [("\x7f", row_with(f"filter /{text[:n]}█")) for n in reversed(range(len(text)))]
    yield from cycle(typed + erased)


def time_keys(
    terminal: Terminal, strokes: Iterable[Stroke], done: Callable[[], object] = bool
) -> list[float]:
    times = []
    for key, answer in strokes:
        times.append(terminal.press(key, answer))
        terminal.run_for(random.uniform(*PAUSE_SECONDS))
        if done():
            break
    return times
