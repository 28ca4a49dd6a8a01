"""Keeps the nodes that SSH reaches in step with their Machines."""

from functools import partial
from typing import Protocol

from diagnosis.model.logs import Stream
from simulator.objects.workload import images_on
from simulator.runner import Play
from simulator.ssh.node import MIB, Member, NodeContainer, SimulatedNode
from simulator.world.parts import Machine, Pod, Stage

CPUS = 4
MEMORY_MIB = 16000
# What the operating system and the kubelet use.
BASE_LOAD, BASE_MIB = 0.25, 900


class Hosts(Protocol):
    def add(self, node: SimulatedNode, /) -> None: ...

    def remove(self, address: str, /) -> None: ...


class Nodes:
    def __init__(self, play: Play, hosts: Hosts) -> None:
        self.by_name: dict[str, SimulatedNode] = {}
        self._play = play
        self._cluster = play.cluster
        self._hosts = hosts
        self._lines_written: dict[str, int] = {}

    def update(self) -> None:
        cluster = self._cluster
        booted = {machine.name: machine for machine in cluster.machines if machine.booted}
        for name in self.by_name.keys() - booted.keys():
            self._hosts.remove(self.by_name.pop(name).address)
        members = [Member(m.name, m.address, healthy=cluster.runs(m, "etcd")) for m in cluster.members]
        learners = [*cluster.stale_members, *(m.address for m in cluster.machines if m.learner)]
        members += [Member("", address, learner=True, healthy=False) for address in learners]
        for name, machine in booted.items():
            node = self.by_name.get(name) or SimulatedNode(
                name, machine.address, on_stop=partial(self._stopped, machine), on_remove=self._removed
            )
            node.etcd_members, node.etcd_alarms = members, cluster.etcd_alarms
            self._describe(node, machine)
            self._write_logs(node, machine)
            if name not in self.by_name:
                self.by_name[name] = node
                self._hosts.add(node)

    def _describe(self, node: SimulatedNode, machine: Machine) -> None:
        cluster = self._cluster
        started = [pod for pod in cluster.pods_on(machine) if pod.ready_since]
        running = [pod.app for pod in started if pod.ready]
        node.containers = [self._container(pod) for pod in started]
        node.images = images_on(cluster, machine)
        node.extra_addresses = [cluster.endpoint] if machine is cluster.vip_holder else []
        node.cpus, node.memory_total = CPUS, MEMORY_MIB * MIB
        # Past the number of cores, the run queue grows much faster than the usage.
        cores = sum(app.cpu_millis for app in running) / 1000
        node.load = BASE_LOAD + cores * (3 if cores > CPUS * 0.9 else 1)
        node.memory_available = (MEMORY_MIB - BASE_MIB - sum(app.memory_mib for app in running)) * MIB
        node.connect_millis = {peer.address: None for peer in cluster.machines if not peer.reachable}
        if machine.peer_port_closed:
            node.connect_millis |= {(peer.address, 2380): None for peer in cluster.members}
        node.power(machine.reachable)

    def _container(self, pod: Pod) -> NodeContainer:
        app = pod.app
        return NodeContainer(
            app.container or app.name,
            pod.name,
            app.namespace,
            "running" if pod.ready else "exited",
            pod.restarts,
            app.cpu_millis,
            app.memory_mib * MIB,
            self._cluster.digest(pod.machine.name, app.name if app.per_node else pod.name, pod.restarts),
            (pod.ready_since or pod.created) - self._cluster.skipped,
            pod.last_words and f"{pod.last_words}\n",
        )

    def _write_logs(self, node: SimulatedNode, machine: Machine) -> None:
        for line in self._play.dated(machine.lines[self._lines_written.get(machine.name, 0) :]):
            if line.stream is Stream.CLOUD_INIT:
                # Tanzu's images stamp this log. kubeadm itself does not.
                stamp = "" if self._cluster.on_racks else f"[{line.at:%Y-%m-%d %H:%M:%S}] "
                node.cloud_init.write(stamp + line.text)
            else:
                node.journal(line.stream, line.text, at=line.at)
        self._lines_written[machine.name] = len(machine.lines)

    def _removed(self, member: Member) -> None:
        cluster = self._cluster
        cluster.stale_members = [address for address in cluster.stale_members if address != member.address]
        for machine in cluster.machines:
            if machine.address == member.address:
                machine.learner = False
                machine.reached.pop(Stage.MEMBER, None)
        self._play.stir()

    def _stopped(self, machine: Machine, container: NodeContainer) -> None:
        for pod in self._cluster.pods_on(machine):
            if pod.name == container.pod:
                pod.restarts += 1
                pod.ready_since = self._cluster.now
        self._play.stir()
