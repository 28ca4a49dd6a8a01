"""Copies of one steady and one stalled cluster. One workload server stands in for all of theirs."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from benchmarks.world import publish_management, publish_workload, simulate
from simulator.scenarios.provisioning import infrastructure_not_ready
from simulator.world.parts import Plan
from tests.lab.apiserver import ApiServer
from tests.lab.client import ApiError
from tests.lab.lab import Lab
from tests.lab.process import wait_for

WORKERS = (14,)
# As much of infrastructure-not-ready as the narrowest column shows.
STALL = "infrastructure-n"
UID = re.compile(rb'("uid":")[0-9a-f]{4}')

# What etcd holds, by the key without the server's prefix.
Stored = dict[str, bytes]


def namespace(number: int) -> str:
    return f"team-{number:03}"


class FleetWorld:
    """Each cluster has a number, which names its namespace. Number 0 is there from the start."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        plan = Plan(namespace=namespace(0), workers=WORKERS)
        # Their Nodes have the same names.
        publish_management(lab, simulate(lab, plan, infrastructure_not_ready).cluster)
        self._stalled = self._stored(f"/{namespace(0)}/")
        lab.etcd.delete([f"/management{key}" for key in self._stalled])
        steady = simulate(lab, replace(plan, target=plan.release), lambda _: iter(())).cluster
        publish_management(lab, steady)
        publish_workload(lab, steady)
        self._steady = self._stored(f"/{namespace(0)}/")
        self._releases = self._stored("/tanzukubernetesreleases/")

    def site(self, name: str) -> ApiServer:
        server = self.lab.site(name)
        self.lab.etcd.put_many((f"/{name}{key}", value) for key, value in self._releases.items())
        return server

    def add_stalled(self, server: ApiServer, number: int) -> None:
        self.lab.etcd.put_many(_copies(server, self._stalled, [number]))

    def add_steady(self, server: ApiServer, numbers: range) -> None:
        self.lab.etcd.put_many(_copies(server, self._steady, numbers))
        # Controllers keep a real server's caches filled. Here, a kind's first reader would wait for that.
        custom = [json.loads(value) for value in self._steady.values() if value.startswith(b"{")]
        for (version, kind), each in Counter((item["apiVersion"], item["kind"]) for item in custom).items():
            path = server.admin.path(version, kind, namespace(numbers[-1]))
            wait_for(partial(_is_cached, server, path, each), f"the watch cache of {kind}", 300)

    def machines(self, *servers: ApiServer) -> int:
        return sum(len(self.lab.etcd.keys(f"/{server.name}/cluster.x-k8s.io/machines")) for server in servers)

    def _stored(self, part: str) -> Stored:
        held = self.lab.etcd.values("/management")
        return {key.removeprefix("/management"): value for key, value in held.items() if part in key}


def _is_cached(server: ApiServer, path: str, objects: int) -> bool:
    # A cache that has only just been asked for answers 429 until it is filled.
    with contextlib.suppress(ApiError):
        return len(server.admin.request("GET", f"{path}?resourceVersion=0")["items"]) == objects
    return False


def _copies(server: ApiServer, stored: Stored, numbers: Iterable[int]) -> Iterator[tuple[str, bytes]]:
    first = namespace(0)
    for number in numbers:
        for key, value in stored.items():
            moved = value.replace(first.encode(), namespace(number).encode())
            yield (
                f"/{server.name}{key.replace(first, namespace(number))}",
                UID.sub(rb"\g<1>%04x" % number, moved),
            )
