"""The management cluster: one watch per kind, however large the fleet."""

import asyncio
from collections.abc import Collection, Iterable
from itertools import count

from msgspec import Struct
from msgspec.structs import astuple

from collectors.errors import Unavailable, UserError
from collectors.kube.allowlist import resource_path
from collectors.kube.client import Reader
from collectors.kube.errors import ApiError, Unreachable
from collectors.kube.routes import Contact, Router
from collectors.kube.timing import Timing
from collectors.options import Access
from collectors.store.store import Store
from collectors.store.updates import ListFinished, Listing, ListStarted
from collectors.tasks import Jobs, pause, stop
from collectors.watch.discovery import EVENTS, Discovery, Served
from collectors.watch.listing import LONG_LIST, ApiResource
from collectors.watch.reflector import Reflector
from collectors.watch.server import WatchedServer
from collectors.wire.codecs import Api, api_of
from collectors.wire.registry import CAPI, MANAGEMENT_WATCHED
from diagnosis.model.meta import ClusterKey, Kind, Ref
from diagnosis.model.sources import MANAGEMENT, Source, SourceState

CLUSTERS = Listing(Api.MANAGEMENT, CAPI, "Cluster")
# Where the server has no such kind, there are none, and that is known.
OPTIONAL = sorted(
    {known.name for known in MANAGEMENT_WATCHED if known.group == CAPI} - {"Cluster", "Machine"}
)
ESSENTIAL = ("Cluster", "KubeadmControlPlane", "MachineDeployment", "MachineSet", "Machine")
# Providers serve many kinds. These, and any that an object refers to, are the ones that we read.
PROVIDER_SUFFIXES = ("Machine", "Cluster", "VM", "ControlPlane")
# One search for new kinds in so many asks every group, and not only those whose versions changed.
THOROUGH_EVERY = 10
# Each kind's watch holds a connection. Secrets and a trace's first reads need a few more.
USUAL_KINDS, OTHER_REQUESTS = 16, 6
PROMPT_SECONDS = 2.0
TURN_POLL_SECONDS = 0.05


class _Secret(Struct):
    data: dict[str, bytes] | None = None


class Management(WatchedServer):
    advice = (
        "Check the network or VPN. If the endpoint is down, give a control plane node's address with --node."
    )

    def __init__(
        self, store: Store, timing: Timing, access: Access, router: Router, named: Collection[str]
    ) -> None:
        super().__init__(store, timing, MANAGEMENT, None)
        self.route = router
        self.discovery = Discovery()
        # Empty for all.
        self.namespace = access.namespace or ""
        # Where to look when listing all is forbidden.
        typed = sorted({name.partition("/")[0] for name in named if "/" in name})
        self._own_namespace = next(iter(typed), router.endpoint.profile.namespace or "default")
        self._access = access
        self._referred: set[tuple[str, str]] = set()
        self._doubt = asyncio.Event()
        self._missing: set[Listing] = set()
        self._catching_up = False
        # Whether the Clusters have ever been listed whole.
        self.clusters_listed = False
        self.stay.set()
        self.announce(Source(MANAGEMENT, SourceState.CONNECTING))

    @property
    def busy(self) -> bool:
        return super().busy or (self._catching_up and self.failure is None)

    @property
    def fallback_namespace(self) -> str:
        return "" if self._access.namespace else self.namespace

    @property
    def connections_needed(self) -> int:
        return (len(self.reflectors) or USUAL_KINDS) + OTHER_REQUESTS

    async def router(self) -> Router:
        return self.route

    async def read_secret(self, cluster: ClusterKey, name: str) -> dict[str, bytes] | None:
        """None when there is none. Raises ApiError with status 403 when it is forbidden."""
        path = resource_path("v1", "secrets", cluster.namespace, name)
        secret = await (await self.connected()).find(path, _Secret)
        return None if secret is None else secret.data or {}

    def refer(self, references: Iterable[Ref | None]) -> None:
        """A kind that an object names and that we do not watch may have been installed a moment ago."""
        for reference in references:
            if reference and (named := (reference.group, reference.kind)) not in self._referred:
                self._referred.add(named)
                if Listing(Api.MANAGEMENT, *named) not in self.reflectors and api_of(*named):
                    self.discovery.referred.add(reference.group)
                    self._catching_up = True
                    self._doubt_about({reference.group})

    def watches(self, served: Served, namespace: str) -> bool:
        """Whether the store has every object of that kind there."""
        reflector = self.reflectors.get(Listing(Api.MANAGEMENT, served.group, served.kind))
        if reflector is None or reflector.failed or reflector.resource.query:
            return False
        return reflector.answered and reflector.resource.namespace in ("", namespace)

    def can_list(self, kind: Kind) -> bool:
        """Whether it has lists of that kind, and each is complete or on its way."""
        lists = [each for each in self.reflectors.values() if each.resource.codec.kind is kind]
        return bool(lists) and self.trusted and not any(each.failed for each in lists)

    def heard(self, contact: Contact) -> None:
        super().heard(contact)
        if contact.reply and contact.reply.date and contact.reply.seconds < PROMPT_SECONDS:
            self.store.clock.observe(contact.reply.date)

    def notes(self) -> list[str]:
        if self.fallback_namespace:
            return [f"Only the namespace {self.namespace} is shown: listing all namespaces is forbidden."]
        return []

    def publish(self) -> None:
        clusters = self.reflectors.get(CLUSTERS)
        self.clusters_listed |= clusters is not None and clusters.answered
        if clusters and clusters.status == 403 and self.failure is None:
            self.failure = self._forbidden(self.namespace)
        elif clusters and self.reader and clusters.status != 403:
            self.failure = None
        super().publish()
        missing = {listing for listing, reflector in self.reflectors.items() if reflector.status == 404}
        if newly := missing - self._missing:
            self._doubt_about({listing.group for listing in newly})
        self._missing = missing

    def _doubt_about(self, groups: set[str]) -> None:
        self.discovery.doubted |= groups
        self._doubt.set()

    async def prepare(self, reader: Reader) -> None:
        if not self.reflectors:
            await self._discover_first(reader)
            self._reconcile()
            for kind in OPTIONAL:
                if not any(listing.kind == kind for listing in self.reflectors):
                    self.store.apply(ListFinished(Listing(Api.MANAGEMENT, CAPI, kind)))

    async def follow(self, reader: Reader) -> None:
        async with Jobs() as running:
            for search in count(1):
                for reflector in self.reflectors.values():
                    running.start(reflector, reflector.run, reader, self.stay)
                self._catching_up = self._catching_up and self._doubt.is_set()
                await pause(self.timing.recheck / 2, unless=self._doubt)
                try:
                    await self.discovery.refresh(reader, thorough=search % THOROUGH_EVERY == 0)
                except (ApiError, Unreachable):
                    continue
                retired = self._reconcile()
                await stop(running[reflector] for reflector in retired)
                for listing in {reflector.resource.listing for reflector in retired} - self.reflectors.keys():
                    self.store.apply(ListStarted(listing))
                    self.store.apply(ListFinished(listing))

    async def _discover_first(self, reader: Reader) -> None:
        connection = reader.connection
        try:
            await self.discovery.refresh(reader, thorough=True)
        except ApiError as error:
            if error.status != 404 or self.discovery.served:
                raise
            raise Unavailable(f"{connection} does not respond like a Kubernetes API ({error}).") from None
        clusters = self.discovery.find(CAPI, "Cluster")
        if clusters is None:
            # A server that is still starting has not loaded its custom resources yet.
            if (await reader.ask("/readyz")).status >= 500:
                raise Unavailable(f"The API server at {connection} is not ready yet.")
            raise UserError(
                f"The context {connection.profile.context} has no Cluster API: this looks like a workload cluster. "
                "Point --context or --kubeconfig at its management cluster or Supervisor."
            )
        self.namespace = await self._choose_namespace(reader, clusters)

    async def _choose_namespace(self, reader: Reader, clusters: Served) -> str:
        access = self._access
        choices = [access.namespace] if access.namespace else [""]
        if not access.namespace and not access.all_namespaces:
            choices.append(self._own_namespace)
        if len(choices) == 1 and not access.selector:
            return choices[0]
        query = {**self._resource(clusters).query, "limit": LONG_LIST}
        for namespace in choices:
            path = clusters.path(clusters.versions[0], namespace)
            # This is the first page of their list too.
            reply = await reader.ask(path, query)
            if reply.status == 400 and access.selector:
                raise UserError(f"-l {access.selector} is not a label selector: {reply.message}")
            if reply.status in (429, 503):
                raise reply.error()
            if reply.status != 403:
                reader.keep(path, query, reply)
                return namespace
        raise self._forbidden(choices[-1])

    def _forbidden(self, namespace: str) -> ApiError:
        where = f"the namespace {namespace}" if namespace else "all namespaces"
        return ApiError(
            403,
            f"Listing clusters in {where} is forbidden to {self.route.current.identity}. "
            "Use -n with a namespace that you can read, or ask for list and watch on clusters.",
        )

    def _resources(self) -> dict[Listing, ApiResource]:
        """Everything to watch, Clusters first."""
        served = sorted(self.discovery.served, key=lambda each: (each.kind != "Cluster", each.plural))
        wanted = [self._resource(each) for each in served if self._is_wanted(each)]
        # On a Supervisor, the Events of pods outnumber the rest, and concern no cluster.
        query = {"fieldSelector": "involvedObject.kind!=Pod"}
        events = ApiResource(*astuple(EVENTS), namespace=self.namespace, query=query)
        return {resource.listing: resource for resource in (*wanted, events)}

    def _is_wanted(self, served: Served) -> bool:
        if (served.group, served.kind) in self._referred:
            return True
        if "infrastructure.cluster." in served.group or served.group.startswith("controlplane."):
            return served.kind.endswith(PROVIDER_SUFFIXES)
        return not (served.group in self.discovery.referred and served.kind.endswith("ControlPlane"))

    def _resource(self, served: Served) -> ApiResource:
        selector = self._access.selector if (served.group, served.kind) == (CAPI, "Cluster") else None
        return ApiResource(
            *astuple(served),
            namespace=self.namespace if served.namespaced else "",
            query={"labelSelector": selector} if selector else {},
            essential=served.kind in ESSENTIAL,
            cacheable=True,
        )

    async def _after_essentials(self) -> None:
        """Machines show a stall sooner when they have the server to themselves. A list that fails is not busy."""
        essential = [reflector for reflector in self.reflectors.values() if reflector.resource.essential]
        while any(reflector.busy for reflector in essential):
            await asyncio.sleep(TURN_POLL_SECONDS)

    def _reconcile(self) -> list[Reflector]:
        """Gives the reflectors that are no longer wanted as they are."""
        wanted = self._resources()
        retired = []
        for listing, reflector in list(self.reflectors.items()):
            # Discovery lags behind a restart, so it takes the kind's own 404 to give one up.
            replacement = wanted.get(listing)
            moved = replacement != reflector.resource and (replacement or not reflector.resource.essential)
            if reflector.status == 404 and moved:
                retired.append(self.reflectors.pop(listing))
        for listing, resource in wanted.items():
            if listing not in self.reflectors:
                turn = None if resource.essential else self._after_essentials
                self.reflectors[listing] = Reflector(self.store, resource, self.timing, self.publish, turn)
                self.reflectors[listing].report(trusted=False)
        return retired
