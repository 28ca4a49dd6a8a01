"""The way into a workload cluster: its kubeconfig Secret, or a context that the user named."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from collectors.errors import Unavailable, UserError
from collectors.kube.client import Reader
from collectors.kube.connection import Connection
from collectors.kube.context import Profile
from collectors.kube.credentials import Credentials
from collectors.kube.dial import Redirect
from collectors.kube.errors import ApiError, NoLogin, WrongCluster
from collectors.kube.kubeconfig import profile_from_secret
from collectors.kube.routes import Router, Tunnel
from collectors.kube.timing import Timing
from collectors.live import identity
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
        read_only: bool = True,
    ) -> None:
        self._cluster = cluster
        self._timing = timing
        self._redirect = redirect
        self._read_secret = read_secret
        self._given = given
        self._nodes = nodes
        self._tunnel = tunnel
        self._read_only = read_only
        self._router: Router | None = None
        self._opening = asyncio.Lock()
        # The latest outcome of the proof, for the credentials of this router.
        self._proven = False
        self._refusal: WrongCluster | None = None

    async def router(self) -> Router:
        async with self._opening:
            given = self._given()
            if self._router is None or (given and given is not self._router.endpoint.credentials):
                credentials = given or Credentials(await self._profile(), self._profile)
                endpoint = Connection(credentials, redirect=self._redirect, read_only=self._read_only)
                self._router = Router(endpoint, self._timing, self._nodes, self._tunnel)
                self._proven, self._refusal = False, None
            return self._router

    async def prove(self, reader: Reader, snapshot: Snapshot) -> None:
        """For each new connection, before anything is read from it or written to it."""
        try:
            await identity.prove(reader, snapshot, self._profile)
        except WrongCluster as refusal:
            self._proven, self._refusal = False, refusal
            raise
        self._proven, self._refusal = True, None

    @property
    def proven_context(self) -> str:
        """For commands that we print. A context that may be another cluster's is never put into one."""
        profile = self._router.endpoint.profile if self._router else None
        return profile.context if profile and self._proven and not profile.secret else ""

    async def awaits_proof(self) -> bool:
        """A kubeconfig Secret speaks for itself until the server's Nodes contradict it."""
        return not (await self.router()).endpoint.profile.secret and not self._proven

    async def proven_router(self, snapshot: Snapshot) -> Router:
        """For probes of a server that may be dead. Another cluster's outage must not pass for this one's."""
        router = await self.router()
        if self._refusal:
            # Raised again as it is, it would gain frames each time, and keep all their objects.
            raise self._refusal.with_traceback(None)
        if not self._proven:
            profile = router.endpoint.profile
            await identity.vouch(profile, snapshot, self._profile, "it does not answer")
            self._proven = True
        return router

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
