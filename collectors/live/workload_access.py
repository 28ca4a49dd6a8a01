"""The way into each workload cluster: its kubeconfig Secret, or a context that the user named."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from collectors.errors import Unavailable, UserError
from collectors.kube.context import Profile
from collectors.kube.credentials import Credentials
from collectors.kube.errors import ApiError, NoLogin
from collectors.kube.kubeconfig import profile_from_secret
from collectors.kube.routes import Router, Tunnel
from collectors.live.endpoints import control_plane_addresses, is_served_by
from collectors.live.management import CLUSTERS, Management
from diagnosis.model.meta import ClusterKey


@dataclass
class WorkloadAccess:
    management: Management
    # The credentials of --workload-context, and the addresses of --node.
    given: Credentials | None
    nodes: tuple[str, ...]
    tunnel: Tunnel | None
    is_named: Callable[[ClusterKey], bool]
    is_asked_for: Callable[[ClusterKey], bool]
    _given_to: ClusterKey | None = None

    async def router(self, key: ClusterKey, current: Router | None) -> Router:
        """The current one, unless --workload-context has turned out to be this cluster's."""
        given = self._given_for(key)
        if current and given in (None, current.endpoint.credentials):
            return current
        credentials = given or Credentials(await self.own_profile(key), partial(self.own_profile, key))
        # It is redirected and read-only if the management connection is.
        endpoint = replace(self.management.route.endpoint, credentials=credentials)
        return Router(endpoint, self.management.timing, partial(self._nodes_of, key), self.tunnel)

    async def own_profile(self, key: ClusterKey) -> Profile:
        secret = f"{key.namespace}/{key.name}-kubeconfig"
        instead = "Log in to the workload cluster, and pass its context with --workload-context."
        try:
            data = await self.management.read_secret(key, f"{key.name}-kubeconfig")
        except ApiError as error:
            if error.status != 403:
                raise Unavailable(f"Cannot read the Secret {secret}: {error}") from None
            # Each refusal is a line in somebody's audit log, so it is not asked for often.
            pause = self.management.timing.recheck / 2
            raise NoLogin(f"Reading the Secret {secret} is forbidden. {instead}", pause) from None
        if data is None:
            raise NoLogin(f"There is no Secret {secret} yet. {instead}")
        if not data.get("value"):
            raise NoLogin(f"The Secret {secret} has no kubeconfig under `value`. {instead}")
        try:
            return profile_from_secret(data["value"], secret)
        except UserError as error:
            raise NoLogin(str(error)) from None

    def _nodes_of(self, key: ClusterKey) -> list[str]:
        store, management = self.management.store, self.management.route.current
        if (snapshot := store.snapshot(key)) is None:
            return []
        # --node is the management cluster's while that needs it, and else the one cluster's in question.
        if management.node:
            meant = is_served_by(snapshot.cluster, management.profile)
        else:
            meant = bool(self.nodes) and (self.is_asked_for(key) or len(store.clusters()) == 1)
        return [*(self.nodes if meant else ()), *control_plane_addresses(snapshot)]

    def _given_for(self, key: ClusterKey) -> Credentials | None:
        """A context belongs to one cluster. Showing its Nodes as another's would be a wrong diagnosis."""
        store = self.management.store
        if self.given and (self._given_to is None or self._given_to not in store):
            profile, clusters = self.given.profile, list(store.clusters())
            guesses = (
                [each for each in clusters if is_served_by(store.held(CLUSTERS, *each), profile)],
                [each for each in clusters if each.name == profile.context.rpartition("@")[2]],
                list(filter(self.is_named, clusters)),
                clusters if self._given_to is None else [],
            )
            self._given_to = next((found[0] for found in guesses if len(found) == 1), self._given_to)
        return self.given if self._given_to == key else None
