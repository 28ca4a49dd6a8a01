"""A cluster's pods, indexed so that no question has to walk them all."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from diagnosis.model.workload import Pod

PodKey = tuple[str, str]


class PodIndex:
    """Only the store writes to it. Snapshots share it, since copying 50,000 pods is too slow."""

    def __init__(self) -> None:
        self._by_namespace: defaultdict[str, dict[str, Pod]] = defaultdict(dict)
        self._by_node: defaultdict[str, dict[PodKey, Pod]] = defaultdict(dict)
        self._unhealthy: dict[PodKey, Pod] = {}
        self._system: dict[PodKey, Pod] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Pod]:
        return (pod for pods in self._by_namespace.values() for pod in pods.values())

    def get(self, namespace: str, name: str) -> Pod | None:
        pods = self._by_namespace.get(namespace)
        return pods.get(name) if pods else None

    def in_namespace(self, namespace: str) -> Collection[Pod]:
        return self._by_namespace.get(namespace, {}).values()

    def on_node(self, node: str) -> Collection[Pod]:
        return self._by_node.get(node, {}).values()

    @property
    def unhealthy(self) -> Collection[Pod]:
        return self._unhealthy.values()

    @property
    def system(self) -> Collection[Pod]:
        return self._system.values()

    def put(self, pod: Pod) -> None:
        key = (pod.namespace, pod.name)
        self.remove(*key)
        self._count += 1
        self._by_namespace[pod.namespace][pod.name] = pod
        self._by_node[pod.node][key] = pod
        if not pod.healthy:
            self._unhealthy[key] = pod
        if pod.system:
            self._system[key] = pod

    def remove(self, namespace: str, name: str) -> None:
        pod = self.get(namespace, name)
        if pod is None:
            return
        key = (namespace, name)
        self._count -= 1
        del self._by_namespace[namespace][name]
        del self._by_node[pod.node][key]
        if not self._by_namespace[namespace]:
            del self._by_namespace[namespace]
        if not self._by_node[pod.node]:
            del self._by_node[pod.node]
        self._unhealthy.pop(key, None)
        self._system.pop(key, None)
