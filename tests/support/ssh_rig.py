"""A real store and a real node pool, with the test in the place of the diagnosis."""

import asyncio
from dataclasses import replace
from time import monotonic

import psutil

from collectors.options import Access, SshOptions
from collectors.ssh.pool import NodePool
from collectors.ssh.target import SshTiming
from collectors.store.clock import Clock
from collectors.store.store import Store
from collectors.store.updates import Listing, ObjectSeen
from collectors.wire.codecs import Api, codec_for
from diagnosis.engine import Diagnosis
from diagnosis.framework.memory import Memory
from diagnosis.framework.pattern import Wants
from diagnosis.model.logs import Stream
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import Probe
from diagnosis.model.sources import ssh_source
from diagnosis.rollout.progress import Progress
from diagnosis.view import View

SHOP = ClusterKey("team-a", "shop")
NAME = "shop-cp-x7k2p"
FATAL = "!!! [2026-01-10T10:02:11+00:00] fatal error, exiting"
# Retries are quick, and what a slow machine could trip over is generous.
QUICK = SshTiming(
    connect=60, heartbeat=15, command=60, first_retry=0.05, longest_retry=0.2, recheck=0.1, quiet=60
)


async def until(condition, timeout=60):
    deadline = monotonic() + timeout
    while not (result := condition()):
        assert monotonic() < deadline, "the condition did not come true"
        await asyncio.sleep(0.02)
    return result


class Rig:
    def __init__(self, ssh: SshOptions, *, redirect=None, supervisor=True, cap=24, **timing):
        self.store = Store(Clock(), ["fatal error", "peer urls already exists"])
        self.secrets = {}
        self.secrets_read = []
        self.states = []
        self.store.taps.append(lambda update: hasattr(update, "source") and self.states.append(update.source))
        access = Access(ssh=ssh, redirect=redirect)
        self.pool = NodePool(self.store, access, self._read_secret, timing=replace(QUICK, **timing), cap=cap)
        self._wants = Wants()
        group = "vmware." * supervisor + "infrastructure.cluster.x-k8s.io"
        reference = {"apiVersion": f"{group}/v1beta1", "kind": "VSphereCluster", "name": "shop"}
        self._put("Cluster", {"name": "shop"}, spec={"infrastructureRef": reference})

    async def _read_secret(self, cluster, name):
        self.secrets_read.append(name)
        found = self.secrets.get(name)
        if isinstance(found, Exception):
            raise found
        return found

    def _put(self, kind, metadata, deleted=False, **rest):
        group = "cluster.x-k8s.io"
        metadata = metadata | {"namespace": SHOP.namespace}
        wire = codec_for(Api.MANAGEMENT, group, kind).from_dict(
            {"apiVersion": f"{group}/v1beta1", "kind": kind, "metadata": metadata, **rest}
        )
        self.store.apply(ObjectSeen(Listing(Api.MANAGEMENT, group, kind), wire, deleted))
        self._serve()

    def machine(self, name=NAME, address="127.0.0.1", uid=None, joined=True, deleted=False, **status):
        labels = {"cluster.x-k8s.io/cluster-name": "shop", "cluster.x-k8s.io/control-plane": ""}
        status |= {"addresses": [{"type": "InternalIP", "address": address}] if address else []}
        status |= {"nodeRef": {"name": name}} if joined else {}
        metadata = {"name": name, "uid": uid or f"uid-{name}", "labels": labels}
        self._put("Machine", metadata, deleted, spec={"clusterName": "shop"}, status=status)

    def want(self, *machines, probes=()):
        self._wants = Wants(machines=set(machines), probes=set(probes))
        self._serve()

    def _serve(self):
        diagnosis = Diagnosis(self.store.clock.now(), Progress(), (), Memory(), self._wants)
        self.pool.serve(View(self.snapshot, diagnosis))

    @property
    def snapshot(self):
        return self.store.snapshot(SHOP)

    @property
    def evidence(self):
        return [(line.stream, line.number, line.text) for line in self.snapshot.log_lines]

    def source(self, name=NAME):
        return self.snapshot.source(ssh_source(name))

    def tail(self, stream=Stream.CLOUD_INIT, name=NAME):
        return self.pool.tail(SHOP, name, stream)

    def lines(self, stream=Stream.CLOUD_INIT, name=NAME):
        """A journal's lines come without their prefix."""
        lines = self.tail(stream, name).lines
        return list(lines) if stream is Stream.CLOUD_INIT else [line.rpartition("]: ")[2] for line in lines]

    async def settled(self, name=NAME):
        """Follows a Machine until its backlog is scanned or it has failed."""
        self.want(name)
        await until(lambda: not self.pool.busy(SHOP))
        return self.source(name)

    async def sees(self, line, stream=Stream.CLOUD_INIT):
        await until(lambda: line in self.lines(stream))

    async def becomes(self, state, name=NAME):
        await until(lambda: self.source(name).state == state)
        return self.source(name)

    async def probe(self, kind, name=NAME):
        return await self.pool.probe(SHOP, Probe(kind, name))


def listening():
    """The TCP ports of this process, which any local user could connect to."""
    return {each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN}
