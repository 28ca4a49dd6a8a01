"""Pods: the newest trouble first, then the system's own. A filter looks through all of them."""

from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import islice
from operator import attrgetter

from diagnosis.model.pods import PodIndex
from diagnosis.model.workload import Pod
from diagnosis.rollout.stages.stage import StageStatus
from widgets.base.lines import Line, Span, Tone, say
from widgets.base.marks import DOT, STATUSES, since
from widgets.base.table import Column, Table

# Nobody reads more, and sorting tens of thousands would hold up the keyboard.
MOST_MATCHES = 2000
REFILTER_SECONDS = 2

_key = attrgetter("namespace", "name")


class PodTable(Table[Pod]):
    least = 3

    def __init__(self, node: bool = False) -> None:
        columns: list[Column[Pod]] = [
            Column("", _mark, usual=1),
            Column(
                "NAMESPACE", lambda pod: say(pod.namespace, Tone.DIM), least=11, usual=11, spare=1, order=_key
            ),
            Column("POD", _name, least=30, usual=30, order=attrgetter("name")),
            Column("STATUS", _status, least=16, usual=16, order=attrgetter("status")),
            Column("READY", lambda pod: Span(f"{pod.containers_ready}/{pod.containers}", Tone.DIM), spare=2),
            Column("RESTARTS", _restarts, spare=3, order=lambda pod: -pod.restarts),
            Column("AGE", lambda pod: Span(since(pod.created, self.now), Tone.DIM), usual=5, spare=4),
            Column("NODE", lambda pod: say("" if node else pod.node, Tone.DIM), least=16, spare=5),
            Column("WHY", _why, least=30, prose=True, spare=6),
        ]
        super().__init__("pods" if node else "Pods", columns, key=_key)
        self._pods = PodIndex()
        self._node: str | None = None
        # The pass in which each unhealthy pod was first seen as it is now.
        self._arrivals: dict[tuple[str, str, bool], int] = {}
        self._passes = self._second = 0
        self._unhealthy: tuple[Pod, ...] = ()
        self._system: tuple[Pod, ...] = ()
        self._troubled: list[Pod] = []
        self._sound: list[Pod] = []
        # The healthy pods that match the filter, and the query and the time that they are for.
        self._found: list[Pod] = []
        self._found_for: object = None

    def show(self, pods: PodIndex, now: datetime, node: str | None = None) -> None:
        """With a node, all the pods on it."""
        # Ages move on by the second.
        second, self._second = self._second, int(now.timestamp())
        self._pods, self.now, self._node = pods, now, node
        unhealthy: Collection[Pod] = pods.unhealthy
        others: Collection[Pod] = pods.system
        if node is not None:
            others = pods.on_node(node) if node else ()
            unhealthy = [pod for pod in others if not pod.healthy]
        if self._unhealthy != (current := tuple(unhealthy)):
            self._unhealthy, self._troubled = current, self._newest_first(current)
        if self._system != (current := tuple(others)):
            self._system, self._sound = current, sorted((pod for pod in current if pod.healthy), key=_key)
        self.fill(self._chosen(), same_cells=second == self._second)

    def has_new_trouble(self, pods: PodIndex) -> bool:
        """Whether a pod has begun to fail. One that starts, leaves or recovers can wait for the next second."""
        return any(
            (pod.namespace, pod.name, True) not in self._arrivals for pod in pods.unhealthy if _failing(pod)
        )

    def search(self, query: str) -> None:
        self._items = ()
        super().search(query)
        self.fill(self._chosen())

    def matches(self, item: Pod) -> bool:
        # `_chosen` has chosen already, without formatting any cell.
        return True

    def note(self) -> Line:
        if not len(self._pods):
            return ()
        troubled = len(self._troubled)
        tone = Tone.WARN if troubled and _failing(self._troubled[0]) else Tone.DIM
        line = [Span(f"{troubled or 'none'} unhealthy", tone)]
        if self.query and len(self.rows) >= MOST_MATCHES:
            return [*line, DOT, Span(f"first {MOST_MATCHES} matches", Tone.DIM)]
        if self._node is not None:
            return line
        return [*line, DOT, Span(f"{len(self._system)} system · {len(self._pods)} in all", Tone.DIM)]

    def copy(self) -> str:
        return say(self.selected.name).text if self.selected else ""

    def _chosen(self) -> list[Pod]:
        if not self.query:
            return self._troubled + self._sound
        # A walk through every pod is too slow to repeat for each one that changes.
        if self._found_for != (basis := (self.query, self.now.timestamp() // REFILTER_SECONDS)):
            everything = self._pods if self._node is None else self._sound
            sound = (pod for pod in self._matching(everything) if pod.healthy)
            self._found_for, self._found = basis, sorted(islice(sound, MOST_MATCHES), key=_key)
        current = (self._pods.get(pod.namespace, pod.name) for pod in self._found)
        troubled = islice(self._matching(self._troubled), MOST_MATCHES)
        return [*troubled, *(pod for pod in current if pod and pod.healthy)]

    def _matching(self, pods: Iterable[Pod]) -> Iterable[Pod]:
        for word in self.query.lower().split():
            pods = _having(word, pods)
        return pods

    def _newest_first(self, pods: Collection[Pod]) -> list[Pod]:
        self._passes += 1
        before, self._arrivals = self._arrivals, {}

        def rank(pod: Pod) -> tuple[bool, int, str, str]:
            key = pod.namespace, pod.name, _failing(pod)
            self._arrivals[key] = arrival = before.get(key, self._passes)
            return not key[2], -arrival, pod.namespace, pod.name

        return sorted(pods, key=rank)


def _having(word: str, pods: Iterable[Pod]) -> Iterable[Pod]:
    return (
        pod
        for pod in pods
        if word in pod.name
        or word in pod.namespace
        or word in pod.node
        or word in (pod.status if pod.problems or pod.reason or pod.delete_by else pod.phase).lower()
    )


def _failing(pod: Pod) -> bool:
    """As against one that is only starting or leaving."""
    return pod.delete_by is None and (pod.fault is not None or pod.phase == "Failed")


def _mark(pod: Pod) -> Span:
    if pod.healthy:
        return Span("")
    return Span("✗", Tone.BAD) if _failing(pod) else STATUSES[StageStatus.WAITING]


def _name(pod: Pod) -> Span:
    return say(pod.name, Tone.TEXT if pod.healthy else Tone.STRONG)


def _status(pod: Pod) -> Span:
    if pod.healthy:
        return say(pod.status, Tone.GOOD)
    return say("NotReady" if pod.status == "Running" else pod.status, _mark(pod).tone)


def _restarts(pod: Pod) -> Span:
    return Span(str(pod.restarts), Tone.TEXT if pod.restarts else Tone.DIM)


def _why(pod: Pod) -> Span:
    fault = pod.fault
    return say((fault.message or fault.last_exit) if fault else pod.message, Tone.DIM)
