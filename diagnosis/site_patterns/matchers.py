"""The four things that a signature can look for: a condition, an event, a pod's state, a log line."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from diagnosis.evidence.standing import is_recent
from diagnosis.framework.pattern import PatternContext
from diagnosis.knowledge.schema import Strict
from diagnosis.model.findings import Evidence
from diagnosis.model.grouping import grouped
from diagnosis.model.logs import LogLine, Stream, by_node
from diagnosis.model.management import Machine
from diagnosis.model.meta import Event, Kind, latest
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import Pod
from diagnosis.rollout.machines import COMPONENT_CONDITIONS, NODE_CONDITIONS
from diagnosis.rollout.readiness import is_unready
from diagnosis.site_patterns.timed_regex import TimedRegex
from diagnosis.symptoms.messages import keeps_repeating

Phrase = Annotated[str, Meta(pattern=r"^.{4,}$", description="at least 4 characters, on one line")]


@dataclass(frozen=True, slots=True)
class Hit:
    """One object that has shown the signature for long enough."""

    subject: str
    name: str
    since: datetime
    message: str
    evidence: Evidence
    namespace: str = ""
    machine: Machine | None = None
    node: str = ""


def _found(regex: TimedRegex | None, *texts: str) -> bool:
    return regex is None or any(regex.groups_in(text) is not None for text in texts)


def _words(**parts: str | TimedRegex | None) -> str:
    spelled = {
        key: f"/{part.pattern}/" if isinstance(part, TimedRegex) else part for key, part in parts.items()
    }
    return ", ".join(f"{key} {part}" for key, part in spelled.items() if part)


def _machine_behind(snapshot: Snapshot, name: str) -> Machine | None:
    """By its own name, its Node's or its infrastructure machine's."""
    if not name or snapshot.machine(name):
        return snapshot.machine(name)
    for machine in snapshot.machines:
        if name in (
            snapshot.node_name_of(machine),
            *(part.name for part in snapshot.infrastructure_of(machine)),
        ):
            return machine
    return None


class ConditionMatch(Strict, frozen=True, kw_only=True):
    kind: str
    type: str
    status: Literal["True", "False", "Unknown"]
    name: TimedRegex | None = None
    reason: TimedRegex | None = None
    message: TimedRegex | None = None

    def __str__(self) -> str:
        rest = _words(name=self.name, reason=self.reason, message=self.message)
        return f"the condition {self.type}={self.status} on a {self.kind}{', ' if rest else ''}{rest}"

    def hits(self, case: PatternContext) -> Iterator[Hit]:
        snapshot = case.snapshot
        for item in (*snapshot.management_objects, *snapshot.releases, *snapshot.workload_objects):
            if item.kind.lower() != self.kind.lower() or not _found(self.name, item.name):
                continue
            for condition in item.conditions_of(self.type):
                if condition.status != self.status:
                    continue
                if not (_found(self.reason, condition.reason) and _found(self.message, condition.message)):
                    continue
                if since := case.overdue_since(item.ref, condition.since):
                    machine = _machine_behind(case.snapshot, item.name)
                    evidence = Evidence.of_condition(item, condition)
                    message = condition.message or condition.reason
                    node = item.name if item.kind == "Node" else ""
                    yield Hit(item.ref, item.name, since, message, evidence, item.namespace, machine, node)
                    break


class EventMatch(Strict, frozen=True, kw_only=True):
    kind: str = ""
    name: TimedRegex | None = None
    reason: TimedRegex | None = None
    message: TimedRegex | None = None

    def __str__(self) -> str:
        rest = _words(name=self.name, reason=self.reason, message=self.message)
        return f"an event{f' on a {self.kind}' if self.kind else ''} with {rest}"

    def hits(self, case: PatternContext) -> Iterator[Hit]:
        snapshot = case.snapshot
        # One repeating event can be split over several Event objects.
        matching = filter(self._matches, (*snapshot.events, *snapshot.workload_events))
        series = grouped(((event.about.kind, event.namespace, event.about.name), event) for event in matching)
        for (kind, namespace, name), events in series.items():
            dated = [(event.last or case.first_seen(event.name), event) for event in events]
            last, newest = max(dated, key=lambda pair: pair[0])
            first = min((event.first or at for at, event in dated if is_recent(case.now, at)), default=last)
            if _is_over(snapshot, newest) or not keeps_repeating(case, min(first, last), last):
                continue
            pod = snapshot.pods.get(namespace, name) if kind == "Pod" else None
            node = pod.node if pod else name if kind == "Node" else ""
            subject = f"Pod/{namespace}/{name}" if kind == "Pod" else str(newest.about)
            machine = _machine_behind(snapshot, node or name)
            yield Hit(
                subject, name, first, newest.message, Evidence.of_event(newest), namespace, machine, node
            )

    def _matches(self, event: Event) -> bool:
        return (
            self.kind.lower() in ("", event.about.kind.lower())
            and _found(self.name, event.about.name)
            and _found(self.reason, event.reason)
            and _found(self.message, event.message)
        )


def _is_over(snapshot: Snapshot, event: Event) -> bool:
    """An event outlives its object, and a pod's trouble."""
    name = event.about.name
    match event.about.kind:
        case "Pod":
            pod = snapshot.pods.get(event.namespace, name)
            return pod.healthy if pod else Kind.POD in snapshot.complete
        case "Machine":
            return Kind.MACHINE in snapshot.complete and snapshot.machine(name) is None
        case "Node":
            return Kind.NODE in snapshot.complete and name not in snapshot.nodes
    return False


class PodMatch(Strict, frozen=True, kw_only=True):
    namespace: str = ""
    name: TimedRegex | None = None
    status: TimedRegex | None = None
    message: TimedRegex | None = None

    def __str__(self) -> str:
        parts = _words(namespace=self.namespace, name=self.name, status=self.status, message=self.message)
        return f"an unhealthy pod with {parts}"

    def hits(self, case: PatternContext) -> Iterator[Hit]:
        for pod in filter(self._matches, case.snapshot.pods.unhealthy):
            if since := case.overdue_since(pod.ref, pod.delete_by or pod.ready_since or pod.created):
                message = next((text for text in _messages(pod) if text and _found(self.message, text)), "")
                evidence = Evidence(pod.ref, f"{pod.status}: {message}" if message else pod.status)
                machine = case.snapshot.machine(pod.node)
                yield Hit(pod.ref, pod.name, since, message, evidence, pod.namespace, machine, pod.node)

    def _matches(self, pod: Pod) -> bool:
        return (
            self.namespace in ("", pod.namespace)
            and _found(self.name, pod.name)
            and _found(self.status, pod.status, pod.reason, *(problem.reason for problem in pod.problems))
            and _found(self.message, *_messages(pod))
        )


def _messages(pod: Pod) -> list[str]:
    return [text for problem in pod.problems for text in (problem.message, problem.last_exit)] + [pod.message]


class LogMatch(Strict, frozen=True, kw_only=True):
    # The scanner keeps only the lines that hold it.
    contains: Phrase
    stream: Stream | None = None
    regex: TimedRegex | None = None
    # A later line that holds it ends the fault.
    ended_by: Phrase = ""

    def _lines(self, log: Iterable[LogLine]) -> list[LogLine]:
        found: list[LogLine] = []
        for line in log:
            lowered = line.text.lower()
            if self.ended_by and self.ended_by.lower() in lowered:
                found = [earlier for earlier in found if earlier.source != line.source]
            if self.contains.lower() in lowered and _found(self.regex, line.text):
                found.append(line)
        return found

    def __str__(self) -> str:
        where = f"the {self.stream} log" if self.stream else "any log"
        regex = f" and /{self.regex.pattern}/" if self.regex else ""
        return f'a line of {where} that holds "{self.contains}"{regex}'

    def hits(self, case: PatternContext) -> Iterator[Hit]:
        snapshot = case.snapshot
        if self.stream is Stream.CONTROLLER and case.progress.rolling:
            case.wants.controller_log = True
        in_stream = (line for line in snapshot.log_lines if self.stream in (None, line.stream))
        for node, lines in by_node(self._lines(in_stream)).items():
            machine = _machine_behind(snapshot, node)
            if since := _lines_hold(case, machine, lines):
                name = machine.name if machine else node or snapshot.key.name
                kind = "Machine" if machine else "Node" if node else "Cluster"
                evidence, namespace = Evidence.of_line(lines[-1]), snapshot.key.namespace
                yield Hit(f"{kind}/{name}", name, since, evidence.text, evidence, namespace, machine, node)


def _lines_hold(case: PatternContext, machine: Machine | None, lines: list[LogLine]) -> datetime | None:
    """Since when one log's matching lines have shown trouble, if they still do."""
    snapshot, node = case.snapshot, lines[0].node
    times = [line.at for line in lines if line.at]
    if not snapshot.has_objects:
        # Logs alone were saved because of the trouble, and nothing can show that it has passed.
        return case.first_seen(node, min(times, default=None))
    if node and machine is None and Kind.MACHINE in snapshot.complete:
        return None
    settled = _settled_since(snapshot, machine) if machine else None
    if node and not settled:
        return case.overdue_since(node, min(times, default=None))
    if settled:
        # It came up after all, so what it logged on the way was harmless.
        times = [at for at in times if at > settled]
    return min(times) if times and keeps_repeating(case, min(times), max(times)) else None


def _settled_since(snapshot: Snapshot, machine: Machine) -> datetime | None:
    if is_unready(snapshot, machine):
        return None
    passed = (c.since for c in machine.conditions_of(*NODE_CONDITIONS, *COMPONENT_CONDITIONS) if c.true)
    return latest(*passed) or machine.phase_since or machine.existed_since


class Match(Strict, frozen=True, kw_only=True):
    condition: ConditionMatch | None = None
    event: EventMatch | None = None
    pod: PodMatch | None = None
    log: LogMatch | None = None

    @property
    def given(self) -> list[ConditionMatch | EventMatch | PodMatch | LogMatch]:
        """A file that does not give exactly one is refused."""
        return [each for each in (self.condition, self.event, self.pod, self.log) if each]
