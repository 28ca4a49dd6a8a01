"""Decides which nodes have a connection, and is all that the rest of stallwatch sees of SSH.

The owner passes on each `serve`, `attend` and `forget`, and awaits `close` at the end. The pool
follows the wanted Machines' logs, and makes and repeats the wanted SSH probes by itself.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from collectors.errors import Unavailable
from collectors.options import Access, Address, OpenSocket
from collectors.ssh.library import load_asyncssh
from collectors.ssh.node import NodeCollector
from collectors.ssh.target import ReadSecret, SshFailure, SshTarget, SshTiming
from collectors.store.store import Store
from collectors.store.updates import Answered
from diagnosis.model.logs import Stream
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.probes import API_PROBES, Answer, Probe, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import SourceState
from diagnosis.model.tail import Tail
from diagnosis.view import View

if TYPE_CHECKING:
    from collectors.ssh.connection import SshConnection
    from collectors.ssh.dial import Dialer
    from collectors.ssh.tunnel import Tunnels

MOST_CONNECTIONS = 24
WINDOWS = "It runs Windows, which stallwatch does not read."
SSH_OFF = "SSH is off (--no-ssh)."


class NodePool:
    def __init__(
        self,
        store: Store,
        access: Access,
        read_secret: ReadSecret,
        *,
        timing: SshTiming | None = None,
        cap: int = MOST_CONNECTIONS,
    ) -> None:
        self._store = store
        self._access = access
        self._read_secret = read_secret
        self._timing = timing or SshTiming()
        self._cap = cap
        self._views: dict[ClusterKey, View] = {}
        self._nodes: dict[ClusterKey, dict[str, NodeCollector]] = {}
        self._attended: Collection[ClusterKey] = ()
        self._on_screen: str | None = None
        self._loaded: Dialer | None = None
        self._tunnels: Tunnels | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._closing: set[asyncio.Task[None]] = set()
        self._closed = False
        # Whether the providers' objects can be listed. A Machine's address may be on its VM alone.
        self.expects_vms: Callable[[], bool] = lambda: False

    def serve(self, view: View) -> None:
        self._views[view.key] = view
        if self._update(view):
            self._arrange()

    def attend(self, clusters: Collection[ClusterKey], machine: str | None = None) -> None:
        before, opened = self._attended, machine != self._on_screen
        self._attended, self._on_screen = frozenset(clusters), machine
        for key in {*before, *clusters} & self._views.keys():
            self._update(self._views[key])
        for node in self._all_nodes():
            if opened and self._is_on_screen(node):
                node.retry()
        self._arrange()

    def forget(self, cluster: ClusterKey) -> None:
        self._views.pop(cluster, None)
        for node in self._nodes.pop(cluster, {}).values():
            self._drop(node)
        if self._loaded:
            self._loaded.keyring.forget(cluster)

    def busy(self, cluster: ClusterKey) -> bool:
        """Whether a followed log's backlog or a wanted probe's first answer is still to come."""
        nodes = self._nodes.get(cluster, {}).values()
        return any(node.wanted and node.busy and not self._why_closed(node) for node in nodes)

    def tail(self, cluster: ClusterKey, machine: str, stream: Stream) -> Tail | None:
        node = self._nodes.get(cluster, {}).get(machine)
        follower = node.followers.get(stream) if node else None
        return follower.tail if follower else None

    async def probe(self, cluster: ClusterKey, probe: Probe) -> Answer:
        """Makes a probe now, and stores the answer. One that could not be made has an `error`."""
        try:
            with self._hold(cluster, probe.target) as node:
                return await node.probe(probe.kind)
        except Unavailable as error:
            answer = Answer(probe, self._store.clock.now(), error=str(error))
            self._store.apply(Answered(cluster, answer))
            return answer

    @contextlib.asynccontextmanager
    async def borrow(self, cluster: ClusterKey, machine: str) -> AsyncIterator["SshConnection"]:
        """The node's one connection, as `link.connection`, for a fix to write over. Raises Unavailable."""
        with self._hold(cluster, machine) as node:
            yield await node.link()

    @contextlib.asynccontextmanager
    async def shell(self, cluster: ClusterKey, machine: str) -> AsyncIterator[list[str]]:
        """The `ssh` command for a shell on the node, good while this is open. Raises Unavailable."""
        async with self.borrow(cluster, machine) as link:
            from collectors.ssh.shell import ssh_command

            async with ssh_command(link, await self._dialer()) as words:
                yield words

    async def check_login(self, cluster: ClusterKey, machine: str) -> tuple[str, str]:
        """For doctor: as whom we got in, and what is wrong with sudo, if anything. Raises Unavailable."""
        async with self.borrow(cluster, machine) as link:
            return str(link), link.sudo_problem

    async def check_jump(self) -> str:
        """For doctor: logs in to the jump hosts of -J, and names the last. Raises Unavailable."""
        dialer = await self._dialer()
        hops = (await dialer.route("node.invalid", None))[:-1]
        if not hops:
            raise Unavailable("No jump host is set. Give one with -J.")
        connection = await dialer.jump(hops)
        return f"{connection.get_extra_info('username')}@{hops[-1]}"

    async def tunnel(self, address: Address) -> OpenSocket | None:
        """Opens connections to it through the jump host, or None if there is no jump host.

        It lasts until `close`. Each call checks the way anew, and raises Unavailable if it is shut.
        """
        if not self._access.ssh.enabled and not self._access.ssh.jump:
            return None
        dialer = await self._dialer()
        from collectors.ssh.tunnel import Tunnels

        self._tunnels = self._tunnels or Tunnels(dialer)
        return await self._tunnels.along(await dialer.route(*address))

    async def close(self) -> None:
        self._closed = True
        if self._timer:
            self._timer.cancel()
        for cluster in list(self._nodes):
            self.forget(cluster)
        await asyncio.gather(*self._closing, return_exceptions=True)
        if self._tunnels:
            await self._tunnels.close()
        if self._loaded:
            await self._loaded.close()

    async def _dialer(self) -> "Dialer":
        if self._loaded is None:
            await asyncio.to_thread(load_asyncssh)
            from collectors.ssh.dial import Dialer

            self._loaded = self._loaded or Dialer(self._access, self._read_secret, self._timing)
        return self._loaded

    def _update(self, view: View) -> bool:
        """Tells each of a cluster's nodes what is wanted of it. True if the claims have changed."""
        snapshot, wants = view.snapshot, view.diagnosis.wants
        probes = [probe for probe in wants.probes if probe.kind not in API_PROBES]
        followed = set(wants.machines)
        if self._on_screen and view.key in self._attended:
            probes.append(Probe(ProbeKind.CONTAINERS, self._on_screen))
            followed.add(self._on_screen)
        nodes = self._nodes.setdefault(view.key, {})
        before = {node: node.wanted for node in nodes.values()}
        for name in sorted({*nodes, *followed, *(probe.target for probe in probes)}):
            if name not in nodes and self._awaits_address(snapshot, name):
                continue
            if node := self._node(snapshot, name):
                node.want(name in followed, frozenset(probe.kind for probe in probes if probe.target == name))
                if closed := self._why_closed(node):
                    node.report(SourceState.OFF, closed)
                    node.fail_probes(closed)
        return before != {node: node.wanted for node in nodes.values()}

    def _awaits_address(self, snapshot: Snapshot, name: str) -> bool:
        """To fail its probes now would have the patterns turn to other nodes."""
        machine = snapshot.machine(name)
        loading = Kind.INFRASTRUCTURE not in snapshot.complete and self.expects_vms()
        return loading and machine is not None and not snapshot.address_of(machine)

    def _why_closed(self, node: NodeCollector) -> str:
        return SSH_OFF if not self._access.ssh.enabled else WINDOWS if node.target.windows else ""

    def _node(self, snapshot: Snapshot, name: str) -> NodeCollector | None:
        """The Machine's collector, brought up to date. None if there is no such Machine."""
        nodes = self._nodes.setdefault(snapshot.key, {})
        machine = snapshot.machine(name)
        target = SshTarget.of(snapshot, machine) if machine and machine.name == name else None
        if name in nodes and (target is None or target.uid != nodes[name].target.uid):
            self._drop(nodes.pop(name))
        if target is None:
            return None
        if name not in nodes:
            nodes[name] = NodeCollector(target, self._store, self._dialer, self._timing)
        node = nodes[name]
        # A status that loses its addresses for a moment is no reason to hang up.
        target = replace(target, address=target.address or node.target.address)
        moved, node.target = target.address != node.target.address, target
        if moved and node.active:
            self._hang_up(node)
            node.start()
        return node

    @contextlib.contextmanager
    def _hold(self, cluster: ClusterKey, machine: str) -> Iterator[NodeCollector]:
        if not self._access.ssh.enabled or self._closed:
            raise Unavailable(SSH_OFF)
        snapshot = self._store.snapshot(cluster)
        found = snapshot.machine(machine) if snapshot else None
        if not (snapshot and found and (node := self._node(snapshot, found.name))):
            raise SshFailure(f"There is no Machine {machine} in {cluster}.")
        if closed := self._why_closed(node):
            raise Unavailable(closed)
        node.borrowers += 1
        try:
            self._arrange()
            yield node
        finally:
            node.borrowers -= 1
            node.last_needed = monotonic()

    def _arrange(self) -> None:
        """Hands out the connections."""
        if self._closed or not self._access.ssh.enabled:
            return
        now = monotonic()
        nodes = [node for node in self._all_nodes() if node.active or not node.target.windows]
        claims = [node for node in nodes if self._has_claim(node, now)]
        # A node without an address dials nothing, so it takes no connection from the others.
        dialling = [node for node in claims if node.target.address]
        unseen = any(node.wanted and not node.active and node.turn < 0 for node in dialling)
        dialling.sort(key=lambda node: self._rank(node, now, unseen))
        passed_over = {node for node in dialling[self._cap :] if not node.borrowers}
        chosen = set(claims) - passed_over
        for node in nodes:
            if node not in chosen:
                self._rest(node)
        for node in nodes:
            if node in chosen and not node.active:
                node.turn = now
                node.start()
        if self._timer:
            self._timer.cancel()
        delay = 0.2 if passed_over else min(self._timing.linger, 5)
        self._timer = asyncio.get_running_loop().call_later(delay, self._arrange) if claims else None

    def _has_claim(self, node: NodeCollector, now: float) -> bool:
        lingers = node.active and now - node.last_needed < self._timing.linger
        return (node.wanted or node.borrowers > 0 or lingers) and not node.target.windows

    def _rank(self, node: NodeCollector, now: float, others_unseen: bool) -> tuple[int, float]:
        if node.borrowers or self._is_on_screen(node):
            return 0, 0
        if not node.wanted:
            return 3, 0
        if not node.active:
            return 2, node.turn
        # Until every node has been seen once, a turn ends as soon as its backlog is read.
        visiting = node.busy or (not others_unseen and now - node.turn < self._timing.visit)
        return 1 if visiting else 2, node.turn

    def _rest(self, node: NodeCollector) -> None:
        self._hang_up(node)
        if node.wanted and not node.source.failing:
            node.report(SourceState.RESTING, f"Waiting for its turn: {self._cap} nodes are read at a time.")
        elif not node.wanted and node.source.state is not SourceState.OFF:
            node.report(SourceState.OFF, "Its logs are not being read now.")

    def _is_on_screen(self, node: NodeCollector) -> bool:
        return node.target.machine == self._on_screen and node.target.cluster in self._attended

    def _all_nodes(self) -> list[NodeCollector]:
        return [node for nodes in self._nodes.values() for node in nodes.values()]

    def _hang_up(self, node: NodeCollector) -> None:
        if task := node.stop():
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)

    def _drop(self, node: NodeCollector) -> None:
        self._hang_up(node)
        if self._loaded:
            self._loaded.refusals.forget(node.target.uid)
