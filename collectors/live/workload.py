"""One workload cluster: the kinds that are watched, and those that are listed when a pattern asks."""

import asyncio
from functools import partial
from time import monotonic

from collectors.errors import Unavailable, tried
from collectors.kube.client import Reader
from collectors.kube.connection import Connection
from collectors.kube.errors import ApiError, NoLogin, NotAsked, WrongCluster
from collectors.kube.routes import LOST_RBAC, Contact, Router
from collectors.live import identity
from collectors.live.marks import MARKED_KINDS
from collectors.live.workload_access import WorkloadAccess
from collectors.store.updates import ListFinished, Listing, ListLost, ListStarted
from collectors.tasks import pause, until_first_ends
from collectors.watch.listing import ApiResource, Lister
from collectors.watch.reflector import Reflector
from collectors.watch.server import WatchedServer
from collectors.wire.registry import WORKLOAD_ON_REQUEST, WORKLOAD_WATCHED, KnownKind
from diagnosis.model.meta import ClusterKey, Kind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD, Source, SourceState

# A list that is wanted is repeated each minute. One that no longer is counts as fresh for this long.
LISTED_SECONDS = 150.0


def resources(cluster: ClusterKey, table: tuple[KnownKind, ...]) -> list[ApiResource]:
    return [
        ApiResource(
            known.group,
            known.name,
            known.plural,
            # Only Pods are ever listed by namespace.
            namespaced=known.kind is Kind.POD,
            versions=known.versions,
            cluster=cluster,
            essential=known.kind in (Kind.POD, Kind.NODE),
            urgent_namespace="kube-system" if known.kind is Kind.POD else "",
        )
        for known in table
    ]


class WorkloadCluster(WatchedServer):
    advice = "If the cluster is behind a jump host, use -J. `stallwatch doctor` tests each connection."

    def __init__(self, access: WorkloadAccess, cluster: ClusterKey) -> None:
        super().__init__(access.management.store, access.management.timing, WORKLOAD, cluster)
        self.key = cluster
        self._access = access
        self._own_profile = partial(access.own_profile, cluster)
        self._router: Router | None = None
        self._opening = asyncio.Lock()
        # The latest outcome of the proof, for the credentials of this router.
        self._proven = False
        self._refusal: WrongCluster | None = None
        self._readiness_refused = False
        self._on_request = resources(cluster, WORKLOAD_ON_REQUEST)
        # When each kind that is not watched was last listed.
        self._listed: dict[Listing, float] = {}
        self._listing = asyncio.Lock()
        self._watched = resources(cluster, WORKLOAD_WATCHED)

    def begin(self) -> None:
        """Starts a stay or a visit, with fresh lists."""
        self.failure = None
        self.stay.clear()
        self.reflectors = {
            r.listing: Reflector(self.store, r, self.timing, self.publish) for r in self._watched
        }

    def end(self) -> None:
        """Its tasks take a few turns of the loop to stop, and may say nothing more meanwhile."""
        self.reflectors = {}
        self.failure = Unavailable("The cluster is no longer watched.")

    def rest(self, detail: str) -> None:
        """A failure stays on show: the visit that it spoilt tells us nothing newer."""
        if self.source.live:
            self.last_seen = self.store.clock.now()
        if not self.source.failing:
            self.announce(Source(WORKLOAD, SourceState.RESTING, self.last_seen, detail))

    async def router(self) -> Router:
        async with self._opening:
            router = await self._access.router(self.key, self._router)
            if router is not self._router:
                self._router, self._proven, self._refusal = router, False, None
            return router

    @property
    def proven_context(self) -> str:
        """For commands that we print. A context that may be another cluster's is never put into one."""
        profile = self._router.endpoint.profile if self._router else None
        return profile.context if profile and self._proven and not profile.secret else ""

    @property
    def connections_needed(self) -> int:
        # Beside the watches: the search for marks, and lists on request.
        return len(self._watched) + len(MARKED_KINDS) + 2 if self.stay.is_set() else 2

    async def prepare(self, reader: Reader) -> None:
        """Proves each new connection, before anything is read from it or written to it."""
        profile, deadline = reader.connection.profile, monotonic() + self.timing.page
        while identity.awaits_machines(snapshot := self.snapshot(), profile) and monotonic() < deadline:
            await asyncio.sleep(self.timing.tick / 10)
        try:
            await identity.prove(reader, snapshot, self._own_profile)
        except WrongCluster as refusal:
            self._proven, self._refusal = False, refusal
            raise
        self._proven, self._refusal = True, None

    async def follow(self, reader: Reader) -> None:
        """On a visit, the lists after the first share one connection: a handshake costs more than most lists."""

        async def run_after(reflector: Reflector, other: Reflector | None) -> None:
            if other and not self.stay.is_set():
                await pause(self.timing.patience / 4, unless=other.tried)
            await reflector.run(reader, self.stay)

        reflectors = list(self.reflectors.values())
        await until_first_ends(*map(run_after, reflectors, [None, None, *reflectors[1:]]))

    async def examine(self, machine: str, *, now: bool) -> Contact:
        """Tries a Machine's own API server, or else the endpoint. Either may be dead."""
        snapshot = self.snapshot()
        found = snapshot.machine(machine) if machine else None
        address = snapshot.address_of(found) if found else ""
        if machine and not address:
            raise Unavailable(f"The address of {machine} is not known.")
        try:
            router = await self._proven_router()
            return (None if now else router.just_failed(address)) or await router.examine(address)
        except NoLogin as error:
            raise NotAsked(str(error)) from None

    async def node_connection(self, machine: str) -> Connection:
        contact = await self.examine(machine, now=True)
        if contact.error:
            raise contact.error
        return contact.connection

    async def _proven_router(self) -> Router:
        """Another cluster's outage must not pass for this one's."""
        # A kubeconfig Secret speaks for itself until the server's Nodes contradict it.
        if not (await self.router()).endpoint.profile.secret and not self._proven:
            await tried(self.connected)
        router = await self.router()
        if self._refusal:
            # Raised again as it is, it would gain frames each time, and keep all their objects.
            raise self._refusal.with_traceback(None)
        if not self._proven:
            await identity.vouch(
                router.endpoint.profile, self.snapshot(), self._own_profile, "it does not answer"
            )
            self._proven = True
        return router

    def heard(self, contact: Contact) -> None:
        super().heard(contact)
        self._readiness_refused = contact.reply is not None and contact.reply.status == 403

    def notes(self) -> list[str]:
        refused = self._readiness_refused and any(r.status == 403 for r in self.reflectors.values())
        return [f"It also refuses /readyz, which is normally open to all. {LOST_RBAC}"] if refused else []

    def snapshot(self) -> Snapshot:
        if snapshot := self.store.snapshot(self.key):
            return snapshot
        raise Unavailable(f"The cluster {self.key} no longer exists.")

    def publish(self) -> None:
        if not self.reflectors:
            return
        super().publish()
        for listing, at in list(self._listed.items()):
            if not self.trusted or monotonic() - at > LISTED_SECONDS:
                del self._listed[listing]
                self.store.apply(ListLost(listing))

    async def list_kind(self, reader: Reader, kind: str) -> None:
        """All the listings of a Kind count as whole together, or not at all."""
        wanted = [resource for resource in self._on_request if resource.codec.kind == kind]
        async with self._listing:
            for resource in wanted:
                self._listed.pop(resource.listing, None)
            try:
                for resource in wanted:
                    await self._list(reader, resource)
            except BaseException as error:
                forbidden = isinstance(error, ApiError) and error.status == 403
                for resource in wanted:
                    self.store.apply(ListLost(resource.listing, forbidden))
                raise
            for resource in wanted:
                self.store.apply(ListFinished(resource.listing))
                self._listed[resource.listing] = monotonic()

    async def _list(self, reader: Reader, resource: ApiResource) -> None:
        try:
            await Lister(self.store, resource, self.timing.patience).list(reader)
        except ApiError as error:
            if error.status != 404:
                raise
            # A kind that the server does not have has no objects.
            self.store.apply(ListStarted(resource.listing))
