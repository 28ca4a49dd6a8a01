"""One workload cluster as the network sees it: an endpoint, an API server on each control plane node, SSH."""

import contextlib
import errno
import os
from collections.abc import AsyncIterator

from collectors.options import Address
from simulator.api.errors import Refusal
from simulator.api.listener import Listener
from simulator.api.server import ApiServer
from simulator.nodes import Hosts, Nodes
from simulator.objects.machines import certificates_expire
from simulator.objects.pods import image_of
from simulator.runner import Play
from simulator.ssh.crictl import Reply, crictl
from simulator.world.budgets import refusal
from simulator.world.kinds import BUILT_IN
from simulator.world.parts import Pod

API_PORT = 6443


class ClusterServers:
    def __init__(self, play: Play, addresses: list[str], hosts: Hosts) -> None:
        self.play = play
        self.cluster = cluster = play.cluster
        self.api = ApiServer(BUILT_IN.values(), cluster.release.version, cluster.wall)
        self.api.pod_log, self.api.pod_exec = self._pod_log, self._pod_exec
        self.api.budget_refusal = lambda namespace, name: refusal(cluster, self._pod(namespace, name))
        self.nodes = Nodes(play, hosts)
        self._endpoint = Listener(self.api, [cluster.endpoint])
        self._direct = Listener(self.api, addresses)
        play.listeners += [self.nodes.update, self._update]

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with self._endpoint.open(), self._direct.open():
            yield

    def listener_at(self, host: str) -> Address | None:
        """Where the API server at one of this cluster's addresses really listens."""
        if host == self.cluster.endpoint and self.cluster.endpoint_up:
            return self._endpoint.address
        for machine in self.cluster.machines:
            if machine.address == host and machine.reachable:
                if self.cluster.runs(machine, "kube-apiserver"):
                    return self._direct.address
                raise ConnectionRefusedError(errno.ECONNREFUSED, os.strerror(errno.ECONNREFUSED))
        return None

    def _update(self) -> None:
        cluster = self.cluster
        self.api.has_quorum = cluster.has_quorum
        if not cluster.endpoint_up:
            self._endpoint.cut()
        if cluster.certificates_expired and self._endpoint.expires is None:
            expired = min(certificates_expire(cluster.machines[0]) - cluster.skipped, cluster.wall())
            self._endpoint.certify(expired)
            self._direct.certify(expired)

    def _pod(self, namespace: str, name: str) -> Pod:
        for pod in self.cluster.pods:
            if (pod.app.namespace, pod.name) == (namespace, name):
                return pod
        raise Refusal(404, f'pods "{name}" not found')

    def _started(self, namespace: str, name: str) -> Pod:
        """Logs and exec go through its kubelet."""
        pod = self._pod(namespace, name)
        if self.cluster.kubelet_refusal:
            raise Refusal(403, self.cluster.kubelet_refusal)
        if not pod.machine.reachable:
            raise Refusal(500, f"error dialing backend: dial tcp {pod.machine.address}:10250: i/o timeout")
        if not pod.ready_since:
            raise Refusal(400, f'container in pod "{name}" is waiting to start')
        return pod

    def _pod_log(self, namespace: str, name: str) -> list[tuple[str, str]]:
        pod = self._started(namespace, name)
        lines = [f"starting {image_of(pod)} on {pod.machine.name}", pod.last_words or "ready to serve"]
        return [(self.cluster.stamp(pod.ready_since or pod.created), line) for line in lines]

    def _pod_exec(self, name: str, words: list[str]) -> Reply:
        node = self.nodes.by_name[self._started("kube-system", name).machine.name]
        if (etcd := node.running("etcd")) is None:
            raise Refusal(500, 'unable to upgrade connection: container not found ("etcd")')
        return crictl(node, ["exec", etcd.id, *words])
