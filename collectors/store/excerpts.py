"""The log lines that are kept for diagnosis, bounded however long the logs grow."""

from collections.abc import Collection, Hashable, Iterable

from diagnosis.model.logs import LogLine, Stream

# Of the lines that hold the same phrases, the first ones date a fault and the last ones show it lasting.
KEPT_FIRST = 3
KEPT_LAST = 12


class Excerpts:
    def __init__(self, phrases: Collection[str]) -> None:
        self._phrases = phrases
        self._logs: dict[tuple[str, Stream], dict[Hashable, dict[int, LogLine]]] = {}
        self._lines: tuple[LogLine, ...] | None = ()

    def add(self, lines: Iterable[LogLine]) -> None:
        for line in lines:
            groups = self._logs.setdefault((line.node, line.stream), {})
            for group in groups.values():
                group.pop(line.number, None)
            lowered = line.text.lower()
            # A flood of one sort of line must not push out another.
            sort = (frozenset(p for p in self._phrases if p in lowered), line.container, line.severity)
            group = groups.setdefault(sort, {})
            group[line.number] = line
            if len(group) > KEPT_FIRST + KEPT_LAST:
                del group[sorted(group)[KEPT_FIRST]]
        self._lines = None

    def forget(self, node: str) -> None:
        self._logs = {key: groups for key, groups in self._logs.items() if key[0] != node}
        self._lines = None

    def lines(self) -> tuple[LogLine, ...]:
        if self._lines is None:
            kept = (line for log in self._logs.values() for group in log.values() for line in group.values())
            self._lines = tuple(sorted(kept, key=lambda line: (line.node, line.stream, line.number)))
        return self._lines
