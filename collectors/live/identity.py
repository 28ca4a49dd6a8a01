"""Proves that a workload connection leads to the Cluster that it is meant for, and to no other."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from msgspec import Struct

from collectors.errors import Unavailable
from collectors.kube.client import Reader
from collectors.kube.context import Profile, host_port
from collectors.kube.errors import ApiError, WrongCluster
from collectors.live.endpoints import control_plane_addresses, is_served_by
from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.text.format import listed
from diagnosis.text.sanitize import one_line

# One Node of a Machine settles it, and the first page nearly always has one.
PAGE = 50
# The wrong cluster stays the wrong one, and each try lists its Nodes.
RETRY_SECONDS = 30.0
_NAME, _NAMESPACE = "cluster.x-k8s.io/cluster-name", "cluster.x-k8s.io/cluster-namespace"

OwnProfile = Callable[[], Awaitable[Profile]]


class _Metadata(Struct):
    name: str = ""
    annotations: dict[str, str] = {}


class _Spec(Struct, rename={"provider_id": "providerID"}):
    provider_id: str = ""


class _Address(Struct):
    address: str = ""


class _Status(Struct, frozen=True):
    addresses: tuple[_Address, ...] = ()


class _Node(Struct):
    metadata: _Metadata
    spec: _Spec | None = None
    status: _Status = _Status()


class _Place(Struct, frozen=True, rename={"next": "continue"}):
    next: str = ""


class _Nodes(Struct):
    items: list[_Node] | None = None
    metadata: _Place = _Place()


@dataclass
class _NodeEvidence:
    own: bool = False
    # Nodes that cannot be this Cluster's, and the Cluster that one of them names.
    foreign: list[str] = field(default_factory=list)
    owner: str = ""
    unreadable: str = ""


async def prove(reader: Reader, snapshot: Snapshot, own_profile: OwnProfile) -> None:
    """Raises WrongCluster. `own_profile` reads the Cluster's kubeconfig Secret.

    Nodes outrank the rest: two sites can use one private address, and two clusters one CA.
    """
    profile = reader.connection.profile
    if _is_own_record(snapshot, profile):
        return
    nodes = await _examine_nodes(reader, snapshot)
    if nodes.own:
        return
    if nodes.foreign:
        belong = f"belong to the Cluster {nodes.owner}" if nodes.owner else "match no Machine of this Cluster"
        found = f"its Nodes ({listed(nodes.foreign, 2)}) {belong}"
        raise _refusal(profile, f"is not {snapshot.key}: {found}", RETRY_SECONDS)
    await vouch(profile, snapshot, own_profile, nodes.unreadable or "none of its Nodes matches a Machine")


def awaits_machines(snapshot: Snapshot, profile: Profile) -> bool:
    """Against half a list, a cluster's own Nodes could look foreign, and foreign ones go unnoticed."""
    listing = Kind.MACHINE not in snapshot.complete | snapshot.forbidden
    return listing and not snapshot.source(MANAGEMENT).failing and not _is_own_record(snapshot, profile)


def _is_own_record(snapshot: Snapshot, profile: Profile) -> bool:
    """The Cluster's own CA at its own endpoint, which is how its controllers reach it."""
    return bool(profile.secret) and is_served_by(snapshot, profile)


async def vouch(profile: Profile, snapshot: Snapshot, own_profile: OwnProfile, nodes: str) -> None:
    """The part of the proof that needs no answer from the server. `nodes` says why those are no help."""
    addresses = control_plane_addresses(snapshot)
    if profile.secret or is_served_by(snapshot, profile) or profile.server.address[0] in addresses:
        return
    try:
        trusted = _certificates(profile)
        if trusted and trusted <= _certificates(await own_profile()):
            return
        authority = "its CA is not the one in the Cluster's kubeconfig Secret"
    except Unavailable:
        authority = "the Cluster's kubeconfig Secret cannot be read to compare the CA"
    endpoint = (snapshot.cluster and snapshot.cluster.endpoint) or "none yet"
    found = f"{nodes}, its server is not the Cluster's endpoint ({endpoint}), and {authority}"
    raise _refusal(profile, f"cannot be shown to be {snapshot.key}: {found}", RETRY_SECONDS / 3)


async def _examine_nodes(reader: Reader, snapshot: Snapshot) -> _NodeEvidence:
    evidence, query = _NodeEvidence(), dict[str, str | int](limit=PAGE)
    identified = any(machine.provider_id and machine.node_name for machine in snapshot.machines)
    provider_ids = {machine.provider_id for machine in snapshot.machines} - {""}
    while True:
        try:
            page = await reader.read("/api/v1/nodes", _Nodes, query)
        except ApiError as error:
            # A passing failure must not let a context skip the one test that can contradict its address.
            if error.status != 403 and not reader.connection.profile.secret:
                raise
            evidence.unreadable = f"its Nodes cannot be listed (HTTP {error.status})"
            return evidence
        for node in page.items or ():
            provider_id = node.spec.provider_id if node.spec else ""
            if provider_id in provider_ids or _is_namesake(node, snapshot.machine(node.metadata.name)):
                return _NodeEvidence(own=True)
            # The right name proves nothing: another management cluster can have a Cluster of that name.
            said = [node.metadata.annotations.get(key, "") for key in (_NAMESPACE, _NAME)]
            elsewhere = all(said) and tuple(said) != snapshot.key
            if elsewhere or (identified and provider_id):
                evidence.foreign.append(node.metadata.name)
                evidence.owner = "/".join(said) if elsewhere else evidence.owner
        if not page.metadata.next:
            return evidence
        query["continue"] = page.metadata.next


def _is_namesake(node: _Node, machine: Machine | None) -> bool:
    """Without two providerIDs to compare, it takes the Machine's nodeRef, and no other address."""
    if machine is None or machine.node_name != node.metadata.name:
        return False
    if machine.provider_id and node.spec and node.spec.provider_id:
        return False
    addresses = {each.address for each in node.status.addresses}
    return not addresses or not machine.addresses or not addresses.isdisjoint(machine.addresses)


def _certificates(profile: Profile) -> set[bytes]:
    blocks = profile.server.ca.split(b"-----BEGIN CERTIFICATE-----")[1:]
    return {b"".join(block.partition(b"-----END")[0].split()) for block in blocks}


def _refusal(profile: Profile, finding: str, retry_after: float) -> WrongCluster:
    text = (
        f"The cluster at {host_port(profile.server.address)} ({profile.origin}) {finding}. Nothing of it is shown or "
        "changed. Pass this cluster's own context with --workload-context."
    )
    return WrongCluster(one_line(text, 600), retry_after)
