"""Tests each connection from the kubeconfig to a node, with real reads, and says how to fix it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Iterator

from collectors.errors import Unavailable
from collectors.kube.allowlist import resource_path
from collectors.kube.client import Reader
from collectors.live.feed import LiveFeed
from collectors.live.hops import DoctorResult, Hop
from collectors.live.pods import KCP_PREFIX, kcp_pods, pod_path
from collectors.live.rights import right_hops
from collectors.live.workload import resources
from collectors.options import Access
from collectors.watch.listing import ApiResource
from collectors.watch.server import WatchedServer
from collectors.watch.source_state import INSECURE, route_note
from collectors.wire.registry import WORKLOAD_ON_REQUEST
from diagnosis.framework.further import load_balancers
from diagnosis.model.grouping import grouped
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.text.format import age, listed

_POD_LOG = pod_path("kube-system", "stallwatch-doctor") + "/log"


async def management_hops(feed: LiveFeed, access: Access) -> AsyncIterator[Hop]:
    link, connection = feed.management, feed.management_connection()
    profile = connection.profile
    yield Hop(DoctorResult.OK, "kubeconfig", f"Context {profile.context}, server {profile.server.url}.")
    if profile.server.insecure_skip_tls_verify:
        yield Hop(
            DoctorResult.WARN, "TLS", f"{INSECURE} Set certificate-authority in the kubeconfig instead."
        )
    if feed.remembered.problem:
        yield Hop(DoctorResult.WARN, "addresses", feed.remembered.problem)
    if access.ssh.jump:
        try:
            yield Hop(DoctorResult.OK, "jump host", f"Logged in as {await feed.nodes.check_jump()}.")
        except Unavailable as error:
            yield Hop(DoctorResult.FAIL, "jump host", str(error))
    for hop in _link_hops("management API", link, "docs/rbac/watch-management.yaml"):
        yield hop
    if link.reader and not link.failure:
        if offset := link.store.clock.offset:
            text = f"This machine's clock is off by {age(abs(offset))}. Ages use the server's clock."
            yield Hop(DoctorResult.WARN, "clock", text)
        yield await _controller_log(link.reader)


async def cluster_hops(feed: LiveFeed, access: Access, snapshot: Snapshot) -> list[Hop]:
    connections = {MANAGEMENT: feed.management_connection()}
    if workload := feed.workload(snapshot.key).reader:
        connections[WORKLOAD] = workload.connection
    rights = right_hops(connections, snapshot.key.namespace)
    api, ssh, fixes = await asyncio.gather(_api_hops(feed, snapshot), _ssh(feed, access, snapshot), rights)
    return [*api, *ssh, *fixes]


async def _api_hops(feed: LiveFeed, snapshot: Snapshot) -> list[Hop]:
    link = feed.workload(snapshot.key)
    hops = list(_link_hops("workload API", link, "docs/rbac/watch-workload.yaml"))
    if reader := link.reader:
        hops += await asyncio.gather(_on_request(reader, snapshot), _node_api(feed, snapshot))
        right = "pods/log in the system namespaces, to see why a system pod crashes"
        hops += await _refused(reader, _POD_LOG, right)
    if reader := feed.management.reader:
        for ref in load_balancers(snapshot)[:1]:
            version, plural = f"{ref.group}/v1alpha1" if ref.group else "v1", f"{ref.kind.lower()}s"
            right = f"{plural} in the namespace {ref.namespace}, to see the address of the load balancer"
            hops += await _refused(reader, resource_path(version, plural, ref.namespace, ref.name), right)
    return hops


def _link_hops(name: str, link: WatchedServer, roles: str) -> Iterator[Hop]:
    if link.failure or link.reader is None:
        yield Hop(DoctorResult.FAIL, name, link.source.detail or "The API server has not answered yet.")
    else:
        connection = link.reader.connection
        reached = f"Connected to {connection} as {connection.identity}, using {connection.profile.origin}."
        text = " ".join(filter(None, (reached, route_note(connection), *link.notes())))
        if not link.trusted:
            yield Hop(DoctorResult.FAIL, name, f"{text} Its etcd does not answer.")
        else:
            yield Hop(DoctorResult.WARN if connection.node else DoctorResult.OK, name, text)
    if link.reader is None:
        return
    reflectors = list(link.reflectors.values())
    if good := [r.resource.plural for r in reflectors if not r.failed and not r.polled]:
        yield Hop(DoctorResult.OK, "list, watch", ", ".join(dict.fromkeys(good)))
    for essential, result in ((True, DoctorResult.FAIL), (False, DoctorResult.WARN)):
        failed = [r for r in reflectors if r.failed and r.resource.essential == essential]
        if forbidden := [r.resource for r in failed if r.status == 403]:
            yield Hop(result, "forbidden", f"{_ask_for('list and watch', forbidden)} See {roles}.")
        for broken in (r for r in failed if r.status != 403):
            yield Hop(result, "failing", f"{broken.resource}: {broken.problem or 'no reply'}")
    if polled := [r.resource for r in reflectors if r.polled]:
        text = f"{_ask_for('watch', polled)} Without that they are listed once a minute."
        yield Hop(DoctorResult.WARN, "forbidden", text)


def _ask_for(verbs: str, wanted: Iterable[ApiResource]) -> str:
    names = grouped(
        (f"in the namespace {r.namespace}" if r.namespace else "cluster-wide", str(r)) for r in wanted
    )
    places = (f"{listed(each, 30)} {place}" for place, each in names.items())
    return f"Ask for {verbs} on {'; and on '.join(places)}."


async def _controller_log(reader: Reader) -> Hop:
    name = "controller log"
    try:
        pod = (await kcp_pods(reader))[0]
        await reader.get(pod.log_path, {"container": pod.manager.name, "tailLines": 1})
    except Unavailable as error:
        if error.status == 403:
            text = f"Ask for list on pods and get on pods/log in the namespace of {KCP_PREFIX}."
            return Hop(DoctorResult.WARN, name, f"Forbidden. {text}")
        return Hop(DoctorResult.WARN, name, str(error))
    return Hop(DoctorResult.OK, name, str(pod))


async def _on_request(reader: Reader, snapshot: Snapshot) -> Hop:
    wanted = resources(snapshot.key, WORKLOAD_ON_REQUEST)
    try:
        forbidden = [
            r for r in wanted if (await reader.ask(r.path(r.versions[0]), {"limit": 1})).status == 403
        ]
    except Unavailable as error:
        return Hop(DoctorResult.WARN, "list", str(error))
    if forbidden:
        text = f"{_ask_for('list', forbidden)} Without that, some stalls cannot be confirmed."
        return Hop(DoctorResult.WARN, "forbidden", text)
    return Hop(DoctorResult.OK, "list", ", ".join(resource.plural for resource in wanted))


async def _refused(reader: Reader, path: str, right: str) -> list[Hop]:
    """A server checks the right before it looks for the object. Other failures have hops of their own."""
    with contextlib.suppress(Unavailable):
        if (await reader.ask(path)).status == 403:
            return [Hop(DoctorResult.WARN, "forbidden", f"Ask for get on {right}.")]
    return []


async def _node_api(feed: LiveFeed, snapshot: Snapshot) -> Hop:
    name = "node API"
    machine = next((m for m in snapshot.control_plane_machines if m.node_name and not m.deleting_since), None)
    if machine is None:
        return Hop(DoctorResult.SKIP, name, "No control plane Machine has a Node.")
    try:
        connection = await feed.node_connection(snapshot.key, machine.name)
    except Unavailable as error:
        text = "If the endpoint fails, watching stops. Pass -J if the nodes are behind a jump host."
        return Hop(DoctorResult.WARN, name, f"{error} {text}")
    return Hop(
        DoctorResult.OK, name, f"{machine.name} answers at {connection}. It is used if the endpoint fails."
    )


async def _ssh(feed: LiveFeed, access: Access, snapshot: Snapshot) -> list[Hop]:
    """One node only: each failed login counts towards locking the account."""
    if not access.ssh.enabled:
        return [Hop(DoctorResult.SKIP, "SSH", "SSH is off (--no-ssh).")]
    reachable = (machine for machine in snapshot.machines if snapshot.address_of(machine))
    machine = min(reachable, key=lambda m: (bool(m.deleting_since), not m.node_name), default=None)
    if machine is None:
        return [Hop(DoctorResult.SKIP, "SSH", "No Machine has an address yet.")]
    try:
        who, sudo_problem = await feed.nodes.check_login(snapshot.key, machine.name)
    except Unavailable as error:
        return [Hop(DoctorResult.FAIL, "SSH", f"{machine.name}: {error} To run without SSH, pass --no-ssh.")]
    result = DoctorResult.WARN if sudo_problem else DoctorResult.OK
    sudo = Hop(result, "sudo", sudo_problem or "sudo works without a password.")
    return [Hop(DoctorResult.OK, "SSH", f"Logged in to {machine.name} as {who}."), sudo]
