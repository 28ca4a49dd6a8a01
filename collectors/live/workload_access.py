"""The way into a workload cluster: its kubeconfig Secret, or a context that the user named."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from collectors.errors import Unavailable, UserError
from collectors.kube.connection import Connection
from collectors.kube.context import Profile
from collectors.kube.credentials import Credentials
from collectors.kube.dial import Redirect
from collectors.kube.errors import ApiError, NoLogin
from collectors.kube.kubeconfig import profile_from_secret
from collectors.kube.routes import Router, Tunnel
from collectors.kube.timing import Timing
from diagnosis.model.meta import ClusterKey
from diagnosis.model.snapshot import Snapshot

ReadSecret = Callable[[str, str], Awaitable[dict[str, bytes]]]


class WorkloadAccess:
    """`given` has the credentials of --workload-context, if that context is this cluster's."""

    def __init__(
        self,
        cluster: ClusterKey,
        timing: Timing,
        redirect: Redirect | None,
        *,
        read_secret: ReadSecret,
        given: Callable[[], Credentials | None],
        nodes: Callable[[], Sequence[str]],
        tunnel: Tunnel | None,
    ) -> None:
        self._cluster = cluster
        self._timing = timing
        self._redirect = redirect
        self._read_secret = read_secret
        self._given = given
        self._nodes = nodes
        self._tunnel = tunnel
        self._router: Router | None = None
        self._opening = asyncio.Lock()

    async def router(self) -> Router:
        async with self._opening:
            given = self._given()
            if self._router is None or (given and given is not self._router.endpoint.credentials):
                credentials = given or Credentials(await self._profile(), self._profile)
                endpoint = Connection(credentials, redirect=self._redirect)
                self._router = Router(endpoint, self._timing, self._nodes, self._tunnel)
            return self._router

    async def _profile(self) -> Profile:
        namespace, name = self._cluster.namespace, f"{self._cluster.name}-kubeconfig"
        instead = "Log in to the workload cluster, and pass its context with --workload-context."
        try:
            content = (await self._read_secret(namespace, name)).get("value")
        except ApiError as error:
            if error.status == 403:
                # Each refusal is a line in somebody's audit log, so it is not asked for often.
                message = f"Reading the Secret {namespace}/{name} is forbidden. {instead}"
                raise NoLogin(message, retry_after=self._timing.recheck / 2) from None
            if error.status == 404:
                raise NoLogin(f"There is no Secret {namespace}/{name} yet. {instead}") from None
            raise Unavailable(f"Cannot read the Secret {namespace}/{name}: {error}") from None
        if not content:
            raise NoLogin(f"The Secret {namespace}/{name} has no kubeconfig under `value`. {instead}")
        try:
            return profile_from_secret(content, f"{namespace}/{name}")
        except UserError as error:
            raise NoLogin(str(error)) from None


def control_plane_addresses(snapshot: Snapshot) -> list[str]:
    """Those likeliest to have an API server first."""
    machines = sorted(
        snapshot.control_plane_machines, key=lambda m: (bool(m.deleting_since), not m.node_name)
    )
    return [address for machine in machines if (address := snapshot.address_of(machine))]


def is_served_by(snapshot: Snapshot, profile: Profile) -> bool:
    cluster = snapshot.cluster
    return (
        cluster is not None
        and (cluster.endpoint_host.lower(), cluster.endpoint_port or 6443) == profile.address
    )
