"""The feed that watches real clusters. It can only read."""

import asyncio
import contextlib
import os
import re
from collections.abc import AsyncIterator, Callable, Collection
from functools import partial
from time import monotonic

from collectors.errors import Unavailable, UserError
from collectors.feed import Feed
from collectors.garbage import keep_collecting
from collectors.kube.client import Reader
from collectors.kube.connection import Connection
from collectors.kube.credentials import Credentials
from collectors.kube.errors import ApiError
from collectors.kube.kubeconfig import Kubeconfig, load_credentials
from collectors.kube.routes import Router, Tunnel, parse_node
from collectors.kube.timing import Timing
from collectors.live import objects, pod_logs
from collectors.live.address_cache import Remembered
from collectors.live.cluster import NEVER, WatchedCluster
from collectors.live.controller_log import ControllerLog
from collectors.live.endpoint_names import EndpointNames
from collectors.live.endpoints import control_plane_addresses, is_served_by
from collectors.live.management import Management
from collectors.live.references.follower import ReferenceFollower
from collectors.live.scheduler import Caps, Fleet
from collectors.live.workload_access import WorkloadAccess
from collectors.options import Access
from collectors.ssh.pool import NodePool
from collectors.store.store import Store
from collectors.tasks import pause, until_first_ends
from collectors.turns import rest_after
from collectors.watch.server import WatchedServer
from collectors.xdg import state_folder
from diagnosis.model.logs import Stream
from diagnosis.model.lookup import Lookup
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.probes import API_PROBES, Answer, Container, Probe, ProbeKind, Result
from diagnosis.model.sources import WORKLOAD, Source, SourceState
from diagnosis.model.tail import Tail
from diagnosis.model.trace import ObjectLink
from diagnosis.view import View

# While visits are under way, the next one starts this soon after one ends.
BRISK_SECONDS = 0.1
LAG_SECONDS = 0.005


def _check(access: Access) -> None:
    for node in access.nodes:
        parse_node(node)
    if access.namespace and not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", access.namespace):
        raise UserError(
            f"-n {access.namespace!r} is not a namespace: use lower-case letters, digits and dashes."
        )


class LiveFeed(Feed):
    def __init__(
        self,
        store: Store,
        access: Access,
        *,
        only: Collection[str] = (),
        first: str | None = None,
        timing: Timing | None = None,
        caps: Caps | None = None,
        read_only: bool = True,
    ) -> None:
        """Reads the kubeconfig, and nothing from the network. Raises UserError.

        `only` has the clusters that a command is about, as typed. No other is connected to unless attended.
        `first` is the cluster that a dashboard opens on. The others follow it.
        """
        self._store = store
        self._access = access
        self._read_only = read_only
        self._only = frozenset(only)
        self._named = self._only | {first} if first else self._only
        self._timing = timing = timing or Timing()
        _check(access)
        config = Kubeconfig.load(access.kubeconfig)
        credentials = load_credentials(config, access.kubeconfig, access.context)
        context = access.workload_context
        self._given = load_credentials(config, access.kubeconfig, context) if context else None
        self._given_to: ClusterKey | None = None
        self.label = credentials.profile.context
        # The node pool. A fix borrows its connections.
        self.nodes = NodePool(store, access, self._read_cluster_secret)
        path = None if access.redirect else state_folder() / "addresses.json"
        self.remembered = Remembered(path, credentials.profile.server)
        router = Router(
            Connection(credentials, redirect=access.redirect, read_only=read_only),
            timing,
            lambda: [*access.nodes, *self.remembered.addresses],
            self.nodes.tunnel if access.ssh.jump else None,
        )
        self.management = Management(store, timing, access, router, self._named)
        self.nodes.expects_vms = partial(self.management.can_list, Kind.INFRASTRUCTURE)
        self._log = ControllerLog(store, timing, self.management)
        self._references = ReferenceFollower(store, timing, self.management)
        self._names = EndpointNames(store, timing)
        self._fleet = Fleet(store, timing, caps or Caps(), self._member_busy)
        self._attended: frozenset[ClusterKey] = frozenset()
        self._stirred = asyncio.Event()
        self._listed = False
        self._closing = False
        self._open_at: float | None = None

    async def run(self) -> None:
        try:
            await until_first_ends(
                self.management.run(),
                self._keep_arranging(),
                self._log.run(),
                self._references.run(),
                keep_collecting(),
            )
        finally:
            self._closing = True
            self.management.failure = Unavailable("stallwatch is closing.")
            logins = filter(None, (self.management_connection().credentials, self._given))
            await asyncio.gather(
                self._fleet.close(),
                self.nodes.close(),
                self._names.close(),
                *(each.close() for each in logins),
            )
            self._closing = False

    def serve(self, view: View) -> None:
        member, snapshot = self._member(view.key), view.snapshot
        if member.view and member.view.snapshot.fixes != snapshot.fixes:
            # Or else the finding would recommend the fix that was just made.
            member.prober.repeat(lambda probe: probe.kind in (ProbeKind.FIX, ProbeKind.POD_METRICS))
        was, member.view = member.view and member.eventful, view
        if was != member.eventful:
            self._stirred.set()
        if cluster := snapshot.cluster:
            ends = snapshot.machines[:1] + snapshot.machines[-1:]
            machines = [machine.infrastructure_ref for machine in ends]
            self.management.refer([cluster.control_plane_ref, cluster.infrastructure_ref, *machines])
        if is_served_by(snapshot, self.management_connection().profile):
            self.remembered.keep(control_plane_addresses(snapshot))
        member.prober.want(view.diagnosis.wants.probes)
        if member.began != NEVER:
            self._pass_on(view)
        elif self._is_eligible(member):
            # These need no workload connection, so they need not wait for one.
            self._references.serve(view)

    def forget(self, cluster: ClusterKey) -> None:
        self._fleet.remove(cluster)
        self.nodes.forget(cluster)
        self._log.forget(cluster)
        self._references.forget(cluster)
        self._names.forget(cluster)
        self._stirred.set()

    def attend(self, clusters: Collection[ClusterKey], machine: str | None = None) -> None:
        before, self._attended = self._attended, frozenset(clusters)
        self.nodes.attend(clusters, machine)
        if before != self._attended:
            self._arrange()

    def is_asked_for(self, cluster: ClusterKey) -> bool:
        return cluster in self._attended or self._is_named(cluster)

    def workload_context(self, cluster: ClusterKey) -> str:
        member = self._fleet.members.get(cluster)
        return member.entry.proven_context if member else ""

    def fallback_namespace(self) -> str:
        return self.management.fallback_namespace

    def busy(self, cluster: ClusterKey | None) -> bool:
        if self._closing:
            # The reason has not reached the caller yet, who must not take what it has for the answer.
            return True
        if self.management.busy or not self._listed_once():
            return self.management.busy
        member = self._fleet.members.get(cluster) if cluster else None
        if member is None:
            return cluster is not None and cluster in self._store
        return (member.task is not None or self._is_eligible(member)) and self._member_busy(member)

    async def probe(self, cluster: ClusterKey, probe: Probe) -> Answer:
        if probe.kind not in API_PROBES:
            return await self.nodes.probe(cluster, probe)
        async with self._borrow(cluster) as member:
            return await member.prober.ask(probe, now=True)

    def tail(self, cluster: ClusterKey, machine: str, stream: Stream) -> Tail | None:
        return self.nodes.tail(cluster, machine, stream)

    async def linked_yaml(self, cluster: ClusterKey, link: ObjectLink, *, reveal: bool = False) -> str:
        if not link.workload:
            return await objects.object_yaml(await self.management.connected(), link, reveal)
        async with self.workload_reader(cluster) as reader:
            return await objects.object_yaml(reader, link, reveal)

    async def look_up(self, cluster: ClusterKey, lookup: Lookup) -> str:
        if not lookup.workload:
            return await objects.looked_up(await self.management.connected(), lookup)
        async with self.workload_reader(cluster) as reader:
            return await objects.looked_up(reader, lookup)

    async def controller_log(self, cluster: ClusterKey, link: ObjectLink) -> list[str]:
        return await pod_logs.controller_log(await self.management.connected(), link)

    def shell(self, cluster: ClusterKey, machine: str) -> contextlib.AbstractAsyncContextManager[list[str]]:
        if self._read_only:
            raise Unavailable("A shell is not opened under --read-only.")
        return self.nodes.shell(cluster, machine)

    async def follow_pods(self, cluster: ClusterKey, link: ObjectLink, tails: dict[str, Tail]) -> None:
        from collectors.live.log_follow import follow_pods

        find = partial(pod_logs.pods_behind, link=link, snapshot=self._store.snapshot(cluster))
        if link.workload:
            async with self.workload_reader(cluster) as reader:
                await follow_pods(reader, find, tails)
        else:
            await follow_pods(await self.management.connected(), find, tails)

    async def follow_containers(
        self, cluster: ClusterKey, machine: str, chosen: Callable[[Container], bool], tails: dict[str, Tail]
    ) -> None:
        from collectors.ssh.container_logs import follow_containers

        async with self.nodes.borrow(cluster, machine) as link:
            await follow_containers(link, chosen, tails)

    def workload(self, cluster: ClusterKey) -> WatchedServer:
        return self._member(cluster).link

    def management_connection(self) -> Connection:
        """By the route that worked last."""
        return self.management.route.current

    async def workload_connection(self, cluster: ClusterKey) -> Connection:
        """By the route that works now: the endpoint, a node or the jump host. Raises Unavailable."""
        async with self.workload_reader(cluster) as reader:
            return reader.connection

    async def node_connection(self, cluster: ClusterKey, machine: str) -> Connection:
        """To that Machine's own API server, which has just answered. Raises Unavailable."""
        async with self._borrow(cluster) as member:
            return await member.node_connection(machine)

    @contextlib.asynccontextmanager
    async def workload_reader(self, cluster: ClusterKey) -> AsyncIterator[Reader]:
        async with self._borrow(cluster) as member:
            yield await member.reader()

    @contextlib.asynccontextmanager
    async def _borrow(self, cluster: ClusterKey) -> AsyncIterator[WatchedCluster]:
        if self._store.snapshot(cluster) is None:
            raise Unavailable(f"The cluster {cluster} no longer exists.")
        member = self._member(cluster)
        with member.borrowed():
            while member.task is None:
                self._fleet.connect(member)
                await asyncio.sleep(0)
            yield member

    async def _check_fix(self, view: View, probe: Probe) -> Result:
        from collectors.live.fix_check import check_fix
        from collectors.live.fix_reads import FixReads

        return await check_fix(FixReads(self, view.key, self._store.clock), view, probe)

    def _member(self, key: ClusterKey) -> WatchedCluster:
        if key not in self._fleet.members:
            entry = WorkloadAccess(
                key,
                self._timing,
                self._access.redirect,
                read_secret=self.management.read_secret,
                given=partial(self._given_for, key),
                nodes=partial(self._nodes_of, key),
                tunnel=self._tunnel(),
                read_only=self._read_only,
            )
            self._fleet.members[key] = member = WatchedCluster(self._store, self._timing, key, entry)
            member.check_fix = self._check_fix
            member.link.announce(Source(WORKLOAD, SourceState.CONNECTING))
            self._stirred.set()
        return self._fleet.members[key]

    def _member_busy(self, member: WatchedCluster) -> bool:
        parts = (self.nodes, self._log, self._references, self._names)
        return member.busy or any(part.busy(member.key) for part in parts)

    def _pass_on(self, view: View) -> None:
        self.nodes.serve(view)
        self._log.serve(view)
        self._references.serve(view)
        # A redirect stands in for the whole network, name servers included.
        if not self._access.redirect:
            self._names.serve(view.snapshot)

    async def _keep_arranging(self) -> None:
        while True:
            # A sleep of no length lasts as long as all the work that is waiting for the loop.
            began = monotonic()
            await asyncio.sleep(0)
            arranging = monotonic()
            self._arrange(lagging=arranging - began > LAG_SECONDS)
            # Every new cluster stirs this, and in a large fleet each turn looks at them all.
            await asyncio.sleep(rest_after(monotonic() - arranging, BRISK_SECONDS))
            starting = self.management.failure is None and not self._is_open()
            await pause(
                BRISK_SECONDS if starting or self._fleet.visiting else self._timing.tick, self._stirred
            )

    def _arrange(self, *, lagging: bool = True) -> None:
        # Only the whole list tells which cluster a name or --workload-context means.
        if not self._listed_once():
            return
        members = list(self._fleet.members.values())
        unseen = [member for member in members if member.began == NEVER]
        if self._open_at is None and not self.management.busy:
            self._open_at = monotonic() + self._timing.attention
        eligible = [member for member in members if self._is_eligible(member)]
        first = [member for member in eligible if self.is_asked_for(member.key)]
        # A command may be about to name one cluster, or be waiting for the one that it named.
        held_back = not self._is_open() or any(
            member.began == NEVER or member.link.busy for member in first[:1]
        )
        if held_back and (len(members) > 1 or len(self._store.clusters()) > 1):
            eligible = [
                member for member in eligible if member.began != NEVER or self.is_asked_for(member.key)
            ]
        self._fleet.arrange(eligible, first, lagging=lagging)
        for member in unseen:
            if member.view and member.task:
                self._pass_on(member.view)

    def _listed_once(self) -> bool:
        self._listed = self._listed or self.management.clusters_listed
        return self._listed

    def _is_open(self) -> bool:
        return self._open_at is not None and monotonic() >= self._open_at

    def _is_named(self, key: ClusterKey) -> bool:
        return bool(self._named) and not self._named.isdisjoint((key.name, str(key)))

    def _is_eligible(self, member: WatchedCluster) -> bool:
        return not self._only or self.is_asked_for(member.key)

    def _nodes_of(self, key: ClusterKey) -> list[str]:
        members = self._fleet.members
        snapshot = self._store.snapshot(key)
        own = control_plane_addresses(snapshot) if snapshot else []
        # --node is the management cluster's while that needs it, and else the one cluster's in question.
        management = self.management_connection()
        if management.node:
            meant = snapshot is not None and is_served_by(snapshot, management.profile)
        else:
            meant = key in members and (len(members) == 1 or self.is_asked_for(key))
        return [*(self._access.nodes if meant else ()), *own]

    def _given_for(self, key: ClusterKey) -> Credentials | None:
        """A context belongs to one cluster. Showing its Nodes as another's would be a wrong diagnosis."""
        if self._given is None:
            return None
        if self._given_to not in self._fleet.members:
            profile, members = self._given.profile, list(self._fleet.members.values())
            clusters = list(self._store.clusters())
            guesses = (
                [m.key for m in members if m.view and is_served_by(m.view.snapshot, profile)],
                [each for each in clusters if each.name == profile.context.rpartition("@")[2]],
                list(filter(self._is_named, clusters)),
                clusters if self._given_to is None else [],
            )
            self._given_to = next((found[0] for found in guesses if len(found) == 1), self._given_to)
        return self._given if self._given_to == key else None

    def _tunnel(self) -> Tunnel | None:
        """Asking the pool loads asyncssh, which is not worth it where no jump host can be set."""
        configured = not self._access.redirect and os.path.exists(os.path.expanduser("~/.ssh/config"))
        return self.nodes.tunnel if self._access.ssh.jump or configured else None

    async def _read_cluster_secret(self, cluster: ClusterKey, name: str) -> dict[str, bytes] | None:
        try:
            return await self.management.read_secret(cluster.namespace, name)
        except ApiError as error:
            if error.status == 404:
                return None
            raise
