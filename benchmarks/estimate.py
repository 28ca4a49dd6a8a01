"""Measures the estimate's error on recordings of healthy upgrades.

python -m benchmarks.estimate [RECORDING...]
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median, quantiles

from app.config.settings import Settings
from app.session.build import rules
from app.session.session import Mode, Session
from collectors.feed import Feed
from collectors.saved.load import load_each
from collectors.store.clock import SetClock
from collectors.store.store import Store
from diagnosis.reports.estimate import estimate
from diagnosis.view import View

RECORDINGS = Path(__file__).resolve().parents[2] / "shared" / "recordings"
EVERY = timedelta(seconds=5)


@dataclass(frozen=True)
class Guess:
    """In seconds."""

    low: float
    high: float
    left: float

    @property
    def error(self) -> float:
        return abs((self.low + self.high) / 2 - self.left)


def looks(path: Path, every: timedelta | None, grace: timedelta | None = None) -> Iterator[tuple[str, View]]:
    """The latest note and the view, from the `idle` note on: at fixed steps, or else after every line."""
    settings = Settings(grace=grace)
    entries = list(load_each([path], ())[0].entries())
    clock, chosen = SetClock(entries[0].at), rules(settings)
    session = Session(Store(clock, chosen.phrases), Feed(), chosen, settings, Mode.SAVED)
    note, due = "", entries[0].at

    def look(at: datetime) -> Iterator[tuple[str, View]]:
        clock.time = at
        session.step(everything=every is not None)
        return ((note, view) for view in session.views.values())

    for at, item in entries:
        while note and every and due < at:
            yield from look(due)
            due += every
        clock.time = at
        if isinstance(item, str):
            note, due = item or note, due if note else at
        else:
            session.store.apply(item)
        if note and every is None:
            yield from look(at)


def measure(path: Path, *, late: bool = False) -> tuple[list[Guess], int]:
    """Each range that was given, and the number of looks while it rolled.

    `late` forgets the Machines that have left, as if watching began at each look.
    """
    given, rolling = [], []
    for _, view in looks(path, EVERY):
        now = view.diagnosis.at
        guess = estimate(replace(view, snapshot=replace(view.snapshot, departures=())) if late else view, now)
        if guess:
            rolling.append(now)
        if guess and guess.low is not None and guess.high is not None:
            given.append((now, guess.low.total_seconds(), guess.high.total_seconds()))
    # It ended between the last look at which it rolled and the next.
    end = rolling[-1] + EVERY / 2
    return [Guess(low, high, (end - now).total_seconds()) for now, low, high in given], len(rolling)


def row(name: str, guesses: list[Guess], rolling: int) -> str:
    inside = sum(guess.low <= guess.left <= guess.high for guess in guesses)
    errors = [guess.error for guess in guesses]
    cells = (
        name,
        f"{len(guesses)} of {rolling}",
        f"{inside / len(guesses):.0%}",
        f"{median(errors):.0f} s",
        f"{quantiles(errors, n=10)[-1]:.0f} s",
        f"{median(guess.high - guess.low for guess in guesses):.0f} s",
        f"{median(guess.left for guess in guesses):.0f} s",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:]] or sorted(RECORDINGS.glob("*/healthy*.jsonl.gz"))
    if not paths:
        sys.exit(f"There is no recording in {RECORDINGS}. Name some.")
    print(
        "| recording | looks with a range | truth inside | median error | 90th percentile | median width "
        "| median left |"
    )
    print("|---|---|---|---|---|---|---|")
    for late in (False, True):
        results = [measure(path, late=late) for path in paths]
        for path, result in zip(paths, results, strict=True):
            if not late and len(result[0]) > 1:
                print(row(f"{path.parent.name}/{path.name.partition('.')[0]}", *result))
        everything = [guess for guesses, _ in results for guess in guesses]
        print(row("all, starting late" if late else "all", everything, sum(count for _, count in results)))


if __name__ == "__main__":
    main()
