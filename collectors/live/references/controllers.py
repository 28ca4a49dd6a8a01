"""Finds the controller that acts on a kind: its Deployments, their Leases, and their logs."""

import asyncio
from collections.abc import Awaitable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from collectors.errors import Unavailable, tried
from collectors.kube.client import Query, Reader
from collectors.live.pod_logs import container_log
from collectors.live.pods import FetchedPod, pods_of
from collectors.live.references.lookups import KEPT_PERIODS, Forbidden, Found, Lookups
from collectors.live.references.polled_logs import PodLog
from collectors.logs.controller import RECENT_LINES
from collectors.store.updates import ObjectSeen
from collectors.watch.discovery import Served
from collectors.wire.controllers import pod_faults
from diagnosis.model.controllers import PROVIDER_LABEL, Controller, Definition, Lease, PodFault
from diagnosis.model.meta import UNNAMED, Ref
from diagnosis.model.reads import ControllerRead, ReadOutcome
from diagnosis.model.snapshot import Snapshot
from diagnosis.trace.controllers import controllers_of

DEFINITIONS = Served(
    "apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions", False, ("v1",)
)
DEPLOYMENTS = Served("apps", "Deployment", "deployments", True, ("v1",))
LEASES = Served("coordination.k8s.io", "Lease", "leases", True, ("v1",))

MOST_DEPLOYMENTS = 3
MOST_LEASES = 6


class _Running(NamedTuple):
    """What the pods of a Deployment show."""

    faults: tuple[PodFault, ...]
    logs: list[PodLog | Unavailable]


async def find_controller(lookups: Lookups, read: ControllerRead, age: float) -> Found:
    refusals = []

    async def if_allowed(request: Awaitable[list[ObjectSeen]]) -> list[ObjectSeen]:
        try:
            return await request
        except Forbidden as error:
            refusals.append(str(error))
            return []

    definitions = await if_allowed(_definitions(lookups, read.group, read.kind))
    known = tuple(model for each in definitions if isinstance(model := each.model, Definition))
    # By the provider's label anywhere, or else beside its webhook, where a user may have more rights.
    labels = [f"{PROVIDER_LABEL}={each.provider}" for each in known if each.provider] or [PROVIDER_LABEL]
    places = [("", labels[0]), *((each.webhook_namespace, "") for each in known if each.webhook_namespace)]
    for namespace, selector in places:
        listed = await if_allowed(lookups.find(DEPLOYMENTS, namespace, "", age, selector))
        pairs = [(each, model) for each in listed if isinstance(model := each.model, Controller)]
        # The trace's own rule chooses, so that it recognises what it is given.
        candidates = Snapshot(UNNAMED, definitions=known, controllers=tuple(model for _, model in pairs))
        if chosen := controllers_of(candidates, read.kind, read.group):
            found = Found(ReadOutcome.FOUND, objects=[*definitions])
            for fetched, controller in [pair for pair in pairs if pair[1] in chosen][:MOST_DEPLOYMENTS]:
                await _add_deployment(found, lookups, fetched, controller, age)
            return found
    if refusals:
        return Found(ReadOutcome.FORBIDDEN, refusals[0], definitions)
    unmarked = f"No Deployment is marked as the provider of {read.kind}."
    return Found(ReadOutcome.NOT_FOUND, unmarked, definitions)


async def provider_groups(lookups: Lookups, of: Ref) -> set[str]:
    """The API groups of the provider that a kind belongs to."""
    own = await _definitions(lookups, of.group, of.kind)
    if not (own and (provider := own[0].object.metadata.labels.get(PROVIDER_LABEL))):
        return set()
    age = lookups.timing.recheck * KEPT_PERIODS
    definitions = await lookups.find(DEFINITIONS, "", "", age, f"{PROVIDER_LABEL}={provider}")
    return {each.object.metadata.name.partition(".")[2] for each in definitions}


async def _definitions(lookups: Lookups, group: str, kind: str) -> list[ObjectSeen]:
    name = str(await lookups.served(group, kind))
    return await lookups.find(DEFINITIONS, "", name, lookups.timing.recheck * 2)


async def _add_deployment(
    found: Found, lookups: Lookups, fetched: ObjectSeen, controller: Controller, age: float
) -> None:
    """With its Leases, and the faults and logs of its pods."""
    timing = lookups.timing
    read_pods = partial(_read_pods, controller, timing.answer)
    leases, running = await asyncio.gather(
        # An old reply would make a Lease look as if it had run out.
        tried(lookups.find, LEASES, controller.namespace, "", min(age, timing.heartbeat)),
        tried(lookups.shared, ("log", controller.as_ref()), max(age, timing.heartbeat * 3), read_pods),
    )
    faults, logs = _Running((), [running]) if isinstance(running, Unavailable) else running
    found.objects.append(ObjectSeen(fetched.listing, replace(fetched.object, podFaults=faults)))
    if isinstance(leases, Unavailable):
        found.detail = str(leases)
    else:
        found.objects += sorted(leases, key=partial(_is_foreign, controller))[:MOST_LEASES]
    # During an upgrade one replica is often on a node that is going, so any that answers will do.
    if readable := [log for log in logs if isinstance(log, PodLog)]:
        found.logs += readable
    elif logs and isinstance(error := logs[0], Unavailable):
        needs = f"list on pods and get on pods/log in the namespace {controller.namespace}"
        refusal = Forbidden(f"Reading the log of {controller.name} is forbidden. It needs {needs}.")
        found.log_problem = refusal if error.status == 403 else error


def _is_foreign(controller: Controller, fetched: ObjectSeen) -> bool:
    return not (isinstance(lease := fetched.model, Lease) and lease.is_held_by(controller))


async def _read_pods(controller: Controller, timeout: float, reader: Reader) -> _Running:
    async def log_of(pod: FetchedPod) -> PodLog:
        try:
            async with asyncio.timeout(timeout):
                query: Query = {"tailLines": RECENT_LINES, "timestamps": "true"}
                return PodLog(controller.name, str(pod), await container_log(reader, pod, pod.manager, query))
        except TimeoutError:
            raise Unavailable(f"The log of {pod} did not arrive in time.") from None

    pods = await pods_of(reader, controller)
    logs = await asyncio.gather(*(tried(log_of, pod) for pod in pods))
    return _Running(pod_faults(pod.to_model("", "Pod") for pod in pods), logs)
