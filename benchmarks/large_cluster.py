"""One steady cluster of 100 Machines, its pods, and the changes that are made to them."""

import contextlib
import itertools
import json
import random
import threading
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from time import monotonic

from benchmarks import pod_template
from benchmarks.world import publish_management, publish_workload, simulate
from simulator.world.parts import Object, Plan
from tests.lab.client import MERGE_PATCH
from tests.lab.lab import Lab
from tests.lab.process import wait_for

NAME = "shop"
# Pools whose names are equally long, as the copying of pods needs.
WORKERS = (33, 32, 32)
UPDATES_PER_SECOND = 50
# Each is down for about two seconds.
DOWN_AT_ONCE = 25
PODS_PER_NAMESPACE = 100
# k9s sorts by namespace and name, so its screen has the first pods of this namespace.
FIRST_NAMESPACE = "apps-000"
ALWAYS_CRASHING = 0
VICTIMS = range(1, 13)


def pod_name(number: int) -> str:
    return f"api-7c9f8d6b54-{number:05}"


def _namespace(number: int) -> str:
    return f"apps-{number // PODS_PER_NAMESPACE:03}"


class LargeCluster:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        plan = Plan(name=NAME, workers=WORKERS)
        cluster = simulate(lab, replace(plan, target=plan.release), lambda _: iter(())).cluster
        publish_management(lab, cluster)
        publish_workload(lab, cluster)
        self.machines = len(cluster.machines)
        self.pods = len(cluster.pods)
        self._nodes = [machine.name for machine in cluster.machines if not machine.is_control_plane]
        self._admin = lab.workload.admin
        self._template = self._admin.put(pod_template.pod(FIRST_NAMESPACE, pod_name(0), self._nodes[0]))
        self.pod_bytes = len(json.dumps(self._template, separators=(",", ":")))
        [self._stored] = lab.etcd.values(f"/workload/pods/{FIRST_NAMESPACE}").values()
        self._made = 1
        self.pods += 1
        self._serial = itertools.count(1)
        self.crash(ALWAYS_CRASHING)

    def grow_to(self, pods: int) -> None:
        """Copies the stored bytes of one pod. Through the API, 50,000 would take minutes."""
        numbers = range(self._made, self._made + pods - self.pods)
        for name in sorted(set(map(_namespace, numbers))):
            self._admin.put({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        self.lab.etcd.put_many(map(self._copy, numbers))
        self._made, self.pods = numbers.stop, pods
        last = f"/api/v1/namespaces/{_namespace(numbers[-1])}/pods?resourceVersion=0"
        wait_for(
            lambda: pod_name(numbers[-1]) in str(self._admin.request("GET", last)), "the watch cache", 300
        )

    def crash(self, number: int) -> None:
        self._patch(number, "/status", {"status": pod_template.status(restarts=1, crashing=True)})

    def heal(self, number: int) -> None:
        self._patch(number, "/status", {"status": pod_template.status(restarts=1)})

    @contextlib.contextmanager
    def churning(self) -> Iterator[list[float]]:
        """Updates random pods, and notes when. Half of the updates change a pod's health, as in a drain."""
        stop, times, down = threading.Event(), list[float](), deque[int]()

        def churn() -> None:
            began = monotonic()
            while not stop.wait(began + len(times) / UPDATES_PER_SECOND - monotonic()):
                self._update(down)
                times.append(monotonic())

        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(churn)
            try:
                yield times
            finally:
                stop.set()
                running.result()
                for number in down:
                    self.heal(number)

    def _update(self, down: deque[int]) -> None:
        """In turn: a pod fails, an annotation changes, the pod longest down recovers, a restart count changes."""
        serial, number = next(self._serial), random.randrange(VICTIMS.stop, self._made)
        while number in down:
            number = random.randrange(VICTIMS.stop, self._made)
        if serial % 4 == 1:
            self._patch(number, "", {"metadata": {"annotations": {"example.com/turn": str(serial)}}})
        elif serial % 4 == 3:
            self._patch(number, "/status", {"status": pod_template.status(restarts=serial)})
        elif serial % 4 == 2 and len(down) >= DOWN_AT_ONCE:
            self.heal(down.popleft())
        else:
            down.append(number)
            self.crash(number)

    def _patch(self, number: int, subresource: str, change: Object) -> None:
        path = f"/api/v1/namespaces/{_namespace(number)}/pods/{pod_name(number)}{subresource}"
        self._admin.request("PATCH", path, change, MERGE_PATCH)

    def _copy(self, number: int) -> tuple[str, bytes]:
        swaps = {
            pod_name(0): pod_name(number),
            FIRST_NAMESPACE: _namespace(number),
            self._nodes[0]: self._nodes[number % len(self._nodes)],
            self._template["metadata"]["uid"]: str(uuid.uuid4()),
        }
        stored = self._stored
        for old, new in swaps.items():
            # Protobuf has each string's length before it.
            assert len(old) == len(new), (old, new)
            stored = stored.replace(old.encode(), new.encode())
        return f"/workload/pods/{_namespace(number)}/{pod_name(number)}", stored
