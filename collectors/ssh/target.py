"""What the parts of the SSH collector share, none of which needs asyncssh."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from collectors.errors import Unavailable
from diagnosis.model.management import Machine
from diagnosis.model.meta import ClusterKey
from diagnosis.model.snapshot import Snapshot
from diagnosis.rollout.machines import is_windows
from diagnosis.text.sanitize import one_line

# A Secret's decoded data, by its name in the cluster's namespace. None if there is no such Secret.
# Raises Unavailable when it may not or cannot be read.
ReadSecret = Callable[[ClusterKey, str], Awaitable[Mapping[str, bytes] | None]]


@dataclass(frozen=True, kw_only=True)
class SshTiming:
    """In seconds."""

    connect: float = 10
    # Between the starts of two connections: as a rule, and while this machine is busy.
    stagger: float = 0.05
    longest_stagger: float = 0.4
    # A node that leaves four heartbeats in a row unanswered is stale.
    heartbeat: float = 3
    command: float = 15
    first_retry: float = 0.5
    longest_retry: float = 15
    # How often we look for new credentials after a refusal. The node is dialled only if there are some.
    recheck: float = 20
    # A new VM's sshd can be up before cloud-init has installed the key, so it gets one more try.
    second_chance: float = 90
    # A log that says nothing for this long has no more backlog.
    quiet: float = 3
    # Evidence goes to the store at most this often.
    batch: float = 0.1
    # A node that is no longer wanted stays connected this long, in case it is wanted again.
    linger: float = 20
    # Past the cap, a node keeps its connection this long before the next has its turn.
    visit: float = 30


@dataclass(frozen=True, kw_only=True)
class SshTarget:
    cluster: ClusterKey
    machine: str
    uid: str
    address: str
    node_name: str = ""
    windows: bool = False
    # None when the Cluster does not say which flavour it is.
    on_supervisor: bool | None = None
    # The name and address of each other control plane Machine.
    peers: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, snapshot: Snapshot, machine: Machine) -> "SshTarget":
        cluster = snapshot.cluster
        return cls(
            cluster=snapshot.key,
            machine=machine.name,
            uid=machine.uid or f"{snapshot.key}/{machine.name}",
            address=snapshot.address_of(machine),
            node_name=snapshot.node_name_of(machine),
            windows=is_windows(snapshot, machine),
            on_supervisor=cluster.on_supervisor if cluster and cluster.infrastructure_ref else None,
            peers=tuple(
                peer for peer in snapshot.derived(_control_plane_addresses) if peer[0] != machine.name
            ),
        )


def _control_plane_addresses(snapshot: Snapshot) -> list[tuple[str, str]]:
    machines = snapshot.control_plane_machines
    return [(machine.name, address) for machine in machines if (address := snapshot.address_of(machine))]


class SshFailure(Unavailable):
    """Its text may quote a node, so it is cleaned here."""

    def __init__(self, detail: str) -> None:
        super().__init__(one_line(detail, 700))


class Denied(SshFailure):
    """Trying again as it is would not help."""


class LinkLost(SshFailure):
    pass
