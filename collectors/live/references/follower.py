"""Answers each diagnosis's reads, and repeats them for as long as they are wanted.

It polls. A trace needs a few objects of many kinds, a watch would cost a connection for each, and a
user may have `get` alone.
"""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from time import monotonic

from msgspec.structs import replace

from collectors.kube.errors import explained
from collectors.live.management import Management
from collectors.live.references.controllers import find_controller
from collectors.live.references.lookups import Forbidden, Found, Lookups, NotServed
from collectors.live.references.owned import OwnedSearch
from collectors.live.references.polled_logs import PolledLogs
from collectors.store.updates import Listing, ObjectSeen, ReadMade
from collectors.tasks import Jobs, pause
from collectors.wire.codecs import Api
from diagnosis.model.meta import ClusterKey, Ref, Resource
from diagnosis.model.reads import ControllerRead, ObjectRead, OwnedRead, Read, ReadOutcome, ReadResult
from diagnosis.text.sanitize import one_line
from diagnosis.view import View

# For one cluster.
MOST_READS = 100
# When many clusters wait, each read is repeated less often, to keep to this over the whole fleet.
REPEATS_PER_SECOND = 10

_OUTCOMES: dict[type, ReadOutcome] = {Forbidden: ReadOutcome.FORBIDDEN, NotServed: ReadOutcome.NOT_SERVED}

ObjectId = tuple[Listing, str, str]


@dataclass(eq=False)
class Asked:
    """One read of one cluster. Its times are on the monotonic clock."""

    cluster: ClusterKey
    read: Read
    result: ReadResult | None = None
    answered: float = 0
    unwanted_since: float | None = None
    objects: dict[ObjectId, ObjectSeen] = field(default_factory=dict)


class ReferenceFollower:
    def __init__(self, management: Management) -> None:
        self._store = management.store
        self._timing = management.timing
        self._management = management
        self._lookups = Lookups(management)
        self._owned = OwnedSearch(self._lookups)
        self._logs: defaultdict[ClusterKey, PolledLogs] = defaultdict(PolledLogs)
        self._asked: dict[ClusterKey, dict[Read, Asked]] = {}
        # Each object that is in the store on our account, and how many reads found it.
        self._holders: Counter[ObjectId] = Counter()
        self._stirred = asyncio.Event()

    def busy(self, cluster: ClusterKey) -> bool:
        reads = self._asked.get(cluster, {}).values()
        return any(asked.result is None and asked.unwanted_since is None for asked in reads)

    def serve(self, view: View) -> None:
        wanted = view.diagnosis.wants.reads
        if not wanted and view.key not in self._asked:
            return
        reads = self._asked.setdefault(view.key, {})
        for read, asked in reads.items():
            asked.unwanted_since = None if read in wanted else asked.unwanted_since or monotonic()
        for read in sorted(wanted - reads.keys(), key=repr):
            reads[read] = asked = Asked(view.key, read)
            if len(reads) > MOST_READS:
                self._answer(asked, Found(ReadOutcome.FAILED, f"A trace reads at most {MOST_READS} objects."))
            self._stirred.set()

    def forget(self, cluster: ClusterKey) -> None:
        self._logs.pop(cluster, None)
        for asked in self._asked.get(cluster, {}).values():
            asked.unwanted_since = asked.unwanted_since or monotonic()

    async def run(self) -> None:
        try:
            async with Jobs() as running:
                while True:
                    self._arrange(running)
                    seconds = self._timing.heartbeat / 8 if self._asked else self._timing.recheck
                    await pause(seconds, self._stirred)
        finally:
            await self._lookups.close()

    def _arrange(self, running: Jobs) -> None:
        now, count = monotonic(), sum(map(len, self._asked.values()))
        period = max(self._timing.heartbeat / 2, count / REPEATS_PER_SECOND * self._timing.tick)
        # An outage is the management source's to tell, and what was read before it stands.
        reachable = self._management.failure is None
        for reads in list(self._asked.values()):
            for place, asked in enumerate(list(reads.values())):
                if asked in running:
                    continue
                if asked.unwanted_since is not None:
                    # A trace that passes through another state for a moment soon wants the same again.
                    if now - asked.unwanted_since > self._timing.heartbeat:
                        self._drop(asked)
                elif asked.result is None:
                    running.start(asked, self._make, asked, self._timing.heartbeat / 4)
                elif reachable and place < MOST_READS and now - asked.answered >= period:
                    running.start(asked, self._make, asked, period / 2)
        self._lookups.prune()

    async def _make(self, asked: Asked, age: float) -> None:
        try:
            async with asyncio.timeout(self._timing.page):
                found = await self._find(asked, age)
            for each in found.logs:
                await self._logs[asked.cluster].take(self._store, asked.cluster, each)
        except Exception as error:
            found = Found(_OUTCOMES.get(type(error), ReadOutcome.FAILED), str(explained(error)))
        self._answer(asked, found)

    async def _find(self, asked: Asked, age: float) -> Found:
        match asked.read:
            case ObjectRead(ref):
                return await self._find_object(asked.cluster, ref, age)
            case OwnedRead(owner):
                return await self._owned.find(owner, age)
            case ControllerRead():
                return await find_controller(self._lookups, asked.read, age)

    async def _find_object(self, cluster: ClusterKey, ref: Ref, age: float) -> Found:
        served = await self._lookups.served(ref.group, ref.kind)
        namespace = (ref.namespace or cluster.namespace) if served.namespaced else ""
        watched = self._store.held(Listing(Api.MANAGEMENT, served.group, served.kind), namespace, ref.name)
        # One that is labelled as another cluster's is filed there, where this one cannot see it.
        own = ("", cluster.name) if namespace == cluster.namespace else ("",)
        if (
            isinstance(watched, Resource)
            and watched.cluster_name in own
            and self._management.watches(served, namespace)
        ):
            return Found(ReadOutcome.FOUND, watched=[watched.as_ref()])
        objects = await self._lookups.find(served, namespace, ref.name, age)
        return Found(ReadOutcome.FOUND if objects else ReadOutcome.NOT_FOUND, objects=objects)

    def _answer(self, asked: Asked, found: Found) -> None:
        before, asked.answered = asked.result, monotonic()
        refs = (*found.watched, *(each.ref for each in found.objects))
        # A failed request says nothing about the objects, so they and their date stay as they were.
        if found.outcome is ReadOutcome.FAILED and before:
            refs, at = before.objects, before.at
        else:
            at = self._store.clock.now()
            self._hold(asked, found.objects)
        detail, problem = one_line(found.detail, 600), one_line(str(found.log_problem or ""), 600)
        refused = isinstance(found.log_problem, Forbidden)
        result = ReadResult(found.outcome, at, detail, refs, log_problem=problem, log_forbidden=refused)
        # Only the time of the read tells a Lease that stands still from one that we stopped reading.
        dated = isinstance(asked.read, ControllerRead) and found.outcome is ReadOutcome.FOUND
        if before is None or dated or replace(result, at=before.at) != before:
            asked.result = result
            self._store.apply(ReadMade(asked.cluster, asked.read, result))

    def _hold(self, asked: Asked, objects: list[ObjectSeen]) -> None:
        before = asked.objects
        asked.objects = {(each.listing, each.ref.namespace, each.ref.name): each for each in objects}
        self._holders.update(asked.objects.keys())
        self._holders.subtract(before.keys())
        for fetched in asked.objects.values():
            self._store.apply(fetched)
        for identity, fetched in before.items():
            if not self._holders[identity]:
                del self._holders[identity]
                self._store.apply(replace(fetched, deleted=True))

    def _drop(self, asked: Asked) -> None:
        self._hold(asked, [])
        reads = self._asked[asked.cluster]
        del reads[asked.read]
        if not reads:
            del self._asked[asked.cluster]
        if asked.result:
            self._store.apply(ReadMade(asked.cluster, asked.read, None))
