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
from collectors.kube.kubeconfig import Kubeconfig, load_credentials
from collectors.kube.routes import Router, parse_node
from collectors.kube.timing import Timing
from collectors.live import objects, pod_logs, probes
from collectors.live.address_cache import Remembered
from collectors.live.controller_log import ControllerLog
from collectors.live.endpoints import control_plane_addresses, is_served_by, name_to_resolve, resolve_endpoint
from collectors.live.management import Management
from collectors.live.pods import pods_behind
from collectors.live.prober import Prober
from collectors.live.references.follower import ReferenceFollower
from collectors.live.scheduler import NEVER, Caps, Fleet, Member
from collectors.live.workload import WorkloadCluster
from collectors.live.workload_access import WorkloadAccess
from collectors.options import Access
from collectors.ssh.pool import NodePool
from collectors.store.store import Store
from collectors.tasks import Jobs, stop, until_first_ends
from collectors.xdg import FOLDERS
from diagnosis.model.logs import Stream
from diagnosis.model.lookup import Lookup
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.probes import API_PROBES, Answer, Container, Probe, ProbeKind, Result
from diagnosis.model.sources import WORKLOAD, Source, SourceState
from diagnosis.model.tail import Tail
from diagnosis.model.trace import ObjectLink
from diagnosis.view import View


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
        self._only = only
        self._named = {*only, first} if first else {*only}
        self._timing = timing = timing or Timing()
        _check(access)
        config = Kubeconfig.load(access.kubeconfig)
        credentials = load_credentials(config, access.kubeconfig, access.context)
        context = access.workload_context
        given = load_credentials(config, access.kubeconfig, context) if context else None
        self.label = credentials.profile.context
        # The node pool. A fix borrows its connections.
        self.nodes = NodePool(store, access, lambda key, name: self.management.read_secret(key, name))
        path = None if access.redirect else FOLDERS.user_state_path / "addresses.json"
        self.remembered = Remembered(path, credentials.profile.server)
        router = Router(
            Connection(credentials, redirect=access.redirect, read_only=read_only),
            timing,
            lambda: [*access.nodes, *self.remembered.addresses],
            self.nodes.tunnel if access.ssh.jump else None,
        )
        self.management = Management(store, timing, access, router, self._named)
        self.nodes.expects_vms = partial(self.management.can_list, Kind.INFRASTRUCTURE)
        # Asking the pool loads asyncssh, which is not worth it where no jump host can be set.
        configured = not access.redirect and os.path.exists(os.path.expanduser("~/.ssh/config"))
        tunnel = self.nodes.tunnel if access.ssh.jump or configured else None
        self._ways = WorkloadAccess(
            self.management, given, access.nodes, tunnel, self._is_named, self.is_asked_for
        )
        self._log = ControllerLog(self.management)
        self._references = ReferenceFollower(self.management)
        self._resolving = Jobs()
        self._fleet = Fleet(self.management, caps or Caps(), self._member_busy, self._pass_on)
        self._attended: frozenset[ClusterKey] = frozenset()
        self._closing = False

    async def run(self) -> None:
        try:
            await until_first_ends(
                self.management.run(),
                self._fleet.run(),
                self._log.run(),
                self._references.run(),
                keep_collecting(),
            )
        finally:
            self._closing = True
            self.management.failure = Unavailable("stallwatch is closing.")
            logins = filter(None, (self.management_connection().credentials, self._ways.given))
            await asyncio.gather(
                self._fleet.close(),
                self.nodes.close(),
                stop(self._resolving.values()),
                *(each.close() for each in logins),
            )
            self._closing = False

    def serve(self, view: View) -> None:
        member, snapshot = self._member(view.key), view.snapshot
        if member.view and member.view.snapshot.fixes != snapshot.fixes:
            # Or else the finding would recommend the fix that was just made.
            member.prober.repeat(ProbeKind.FIX, ProbeKind.POD_METRICS)
        was, member.view = member.view and member.eventful, view
        if was != member.eventful:
            self._fleet.stirred.set()
        if cluster := snapshot.cluster:
            ends = snapshot.machines[:1] + snapshot.machines[-1:]
            machines = [machine.infrastructure_ref for machine in ends]
            self.management.refer([cluster.control_plane_ref, cluster.infrastructure_ref, *machines])
        if is_served_by(snapshot.cluster, self.management_connection().profile):
            self.remembered.keep(control_plane_addresses(snapshot))
        member.prober.want(view.diagnosis.wants.probes)
        if member.began != NEVER:
            self._pass_on(member)
        elif member.eligible:
            # These need no workload connection, so they need not wait for one.
            self._references.serve(view)

    def forget(self, cluster: ClusterKey) -> None:
        self._fleet.remove(cluster)
        self.nodes.forget(cluster)
        self._log.forget(cluster)
        self._references.forget(cluster)

    def attend(self, clusters: Collection[ClusterKey], machine: str | None = None) -> None:
        before, self._attended = self._attended, frozenset(clusters)
        self.nodes.attend(clusters, machine)
        if before != self._attended:
            for key, member in self._fleet.members.items():
                member.asked_for = self.is_asked_for(key)
            self._fleet.arrange(lagging=True)

    def is_asked_for(self, cluster: ClusterKey) -> bool:
        return cluster in self._attended or self._is_named(cluster)

    def workload_context(self, cluster: ClusterKey) -> str:
        member = self._fleet.members.get(cluster)
        return member.link.proven_context if member else ""

    def fallback_namespace(self) -> str:
        return self.management.fallback_namespace

    def busy(self, cluster: ClusterKey | None) -> bool:
        if self._closing:
            # The reason has not reached the caller yet, who must not take what it has for the answer.
            return True
        if self.management.busy or not self.management.clusters_listed:
            return self.management.busy
        member = self._fleet.members.get(cluster) if cluster else None
        if member is None:
            return cluster is not None and cluster in self._store
        return (member.connected or member.eligible) and self._member_busy(member)

    async def probe(self, cluster: ClusterKey, probe: Probe) -> Answer:
        if probe.kind not in API_PROBES:
            return await self.nodes.probe(cluster, probe)
        async with self._borrow(cluster) as member:
            return await member.prober.ask(probe, now=True)

    def tail(self, cluster: ClusterKey, machine: str, stream: Stream) -> Tail | None:
        return self.nodes.tail(cluster, machine, stream)

    async def linked_yaml(self, cluster: ClusterKey, link: ObjectLink, *, reveal: bool = False) -> str:
        async with self._reader(cluster, link.workload) as reader:
            return await objects.object_yaml(reader, link, reveal)

    async def look_up(self, cluster: ClusterKey, lookup: Lookup) -> str:
        async with self._reader(cluster, lookup.workload) as reader:
            return await objects.looked_up(reader, lookup)

    async def controller_log(self, link: ObjectLink) -> list[str]:
        """The last lines of a management Deployment's pods, or else of the KubeadmControlPlane controller's."""
        reader = await self.management.connected()
        return await pod_logs.shown_logs(reader, await pods_behind(reader, link))

    def shell(self, cluster: ClusterKey, machine: str) -> contextlib.AbstractAsyncContextManager[list[str]]:
        if self.management_connection().read_only:
            raise Unavailable("A shell is not opened under --read-only.")
        return self.nodes.shell(cluster, machine)

    async def follow_pods(self, cluster: ClusterKey, link: ObjectLink, tails: dict[str, Tail]) -> None:
        snapshot = self._store.snapshot(cluster)
        async with self._reader(cluster, link.workload) as reader:
            await pod_logs.follow_pods(reader, partial(pods_behind, reader, link, snapshot), tails)

    async def follow_containers(
        self, cluster: ClusterKey, machine: str, chosen: Callable[[Container], bool], tails: dict[str, Tail]
    ) -> None:
        from collectors.ssh.container_logs import follow_containers

        async with self.nodes.borrow(cluster, machine) as link:
            await follow_containers(link, chosen, tails)

    def workload(self, cluster: ClusterKey) -> WorkloadCluster:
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
            return await member.link.node_connection(machine)

    @contextlib.asynccontextmanager
    async def workload_reader(self, cluster: ClusterKey) -> AsyncIterator[Reader]:
        async with self._borrow(cluster) as member:
            yield await member.link.connected()

    @contextlib.asynccontextmanager
    async def _reader(self, cluster: ClusterKey, workload: bool) -> AsyncIterator[Reader]:
        if workload:
            async with self.workload_reader(cluster) as reader:
                yield reader
        else:
            yield await self.management.connected()

    def _borrow(self, cluster: ClusterKey) -> contextlib.AbstractAsyncContextManager[Member]:
        if cluster not in self._store:
            raise Unavailable(f"The cluster {cluster} no longer exists.")
        return self._fleet.borrow(self._member(cluster))

    async def _make_probe(self, link: WorkloadCluster, probe: Probe, now: bool) -> Result | None:
        """A fix also reads the management cluster and the nodes, so it takes the whole feed."""
        if probe.kind is not ProbeKind.FIX:
            return await probes.make(link, probe, now)
        from collectors.live.fix_check import check_fix
        from collectors.live.fix_reads import FixReads

        view = member.view if (member := self._fleet.members.get(link.key)) else None
        return await check_fix(FixReads(self, link.key, self._store.clock), view, probe) if view else None

    def _member(self, key: ClusterKey) -> Member:
        if key not in self._fleet.members:
            link = WorkloadCluster(self._ways, key)
            prober = Prober(self._store, key, partial(self._make_probe, link))
            self._fleet.members[key] = Member(
                key, link, prober, asked_for=self.is_asked_for(key), in_scope=not self._only
            )
            link.on_connect = partial(prober.repeat, ProbeKind.LIST)
            link.announce(Source(WORKLOAD, SourceState.CONNECTING))
            self._fleet.stirred.set()
        return self._fleet.members[key]

    def _member_busy(self, member: Member) -> bool:
        parts = (self.nodes, self._log, self._references)
        return member.busy or member.key in self._resolving or any(part.busy(member.key) for part in parts)

    def _pass_on(self, member: Member) -> None:
        if (view := member.view) is None:
            return
        self.nodes.serve(view)
        self._log.serve(view)
        self._references.serve(view)
        # A redirect stands in for the whole network, name servers included.
        due = not self._access.redirect and monotonic() - member.resolved >= self._timing.revisit_quiet
        if due and (name := name_to_resolve(view.snapshot)):
            member.resolved = monotonic()
            self._resolving.start(
                view.key, resolve_endpoint, self._store, view.snapshot, name, self._timing.answer
            )

    def _is_named(self, key: ClusterKey) -> bool:
        return bool(self._named) and not self._named.isdisjoint((key.name, str(key)))
