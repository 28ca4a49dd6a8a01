"""Proves that a workload connection leads to the Cluster that it is meant for, and to no other."""

from collections.abc import Awaitable, Callable

from msgspec import field

from collectors.errors import Unavailable
from collectors.kube.client import Page, Reader
from collectors.kube.context import Profile, host_port
from collectors.kube.errors import ApiError, WrongCluster
from collectors.live.endpoints import control_plane_addresses, is_served_by
from collectors.wire.meta import Address, Metadata, Wire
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


class _Spec(Wire, frozen=True):
    provider_id: str = field(default="", name="providerID")


class _Status(Wire, frozen=True):
    addresses: tuple[Address, ...] = ()


class _Node(Wire, frozen=True):
    metadata: Metadata
    spec: _Spec = _Spec()
    status: _Status = _Status()


async def prove(reader: Reader, snapshot: Snapshot, own_profile: OwnProfile) -> None:
    """Raises WrongCluster. `own_profile` reads the Cluster's kubeconfig Secret.

    Nodes outrank the rest: two sites can use one private address, and two clusters one CA.
    """
    profile = reader.connection.profile
    if not _is_own_record(snapshot, profile) and (no_help := await _examine_nodes(reader, snapshot)):
        await vouch(profile, snapshot, own_profile, no_help)


def awaits_machines(snapshot: Snapshot, profile: Profile) -> bool:
    """Against half a list, a cluster's own Nodes could look foreign, and foreign ones go unnoticed."""
    listing = Kind.MACHINE not in snapshot.complete | snapshot.forbidden
    return listing and not snapshot.source(MANAGEMENT).failing and not _is_own_record(snapshot, profile)


def _is_own_record(snapshot: Snapshot, profile: Profile) -> bool:
    """The Cluster's own CA at its own endpoint, which is how its controllers reach it."""
    return bool(profile.secret) and is_served_by(snapshot.cluster, profile)


async def vouch(profile: Profile, snapshot: Snapshot, own_profile: OwnProfile, nodes: str) -> None:
    """The part of the proof that needs no answer from the server. `nodes` says why those are no help."""
    addresses = control_plane_addresses(snapshot)
    if profile.secret or is_served_by(snapshot.cluster, profile) or profile.server.address[0] in addresses:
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


async def _examine_nodes(reader: Reader, snapshot: Snapshot) -> str:
    """Why they prove nothing. Empty if one is this Cluster's; else foreign ones raise WrongCluster."""
    profile, query = reader.connection.profile, dict[str, str | int](limit=PAGE)
    identified = any(machine.provider_id and machine.node_name for machine in snapshot.machines)
    provider_ids = {machine.provider_id for machine in snapshot.machines} - {""}
    no_help, foreign, belong = "none of its Nodes matches a Machine", [], "match no Machine of this Cluster"
    while query.get("continue") != "":
        try:
            page = await reader.read("/api/v1/nodes", Page[_Node], query)
        except ApiError as error:
            # A passing failure must not let a context skip the one test that can contradict its address.
            if error.status != 403 and not profile.secret:
                raise
            no_help = f"its Nodes cannot be listed (HTTP {error.status})"
            break
        for node in page.items or ():
            name, provider_id = node.metadata.name, node.spec.provider_id
            if provider_id in provider_ids or _is_namesake(node, snapshot.machine(name)):
                return ""
            # The right name proves nothing: another management cluster can have a Cluster of that name.
            said = tuple(node.metadata.annotations.get(key, "") for key in (_NAMESPACE, _NAME))
            if elsewhere := all(said) and said != snapshot.key:
                belong = f"belong to the Cluster {'/'.join(said)}"
            if elsewhere or (identified and provider_id):
                foreign.append(name)
        query["continue"] = page.metadata.continue_token
    if foreign:
        found = f"its Nodes ({listed(foreign, 2)}) {belong}"
        raise _refusal(profile, f"is not {snapshot.key}: {found}", RETRY_SECONDS)
    return no_help


def _is_namesake(node: _Node, machine: Machine | None) -> bool:
    """Without two providerIDs to compare, it takes the Machine's nodeRef, and no other address."""
    if machine is None or machine.node_name != node.metadata.name:
        return False
    if machine.provider_id and node.spec.provider_id:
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
