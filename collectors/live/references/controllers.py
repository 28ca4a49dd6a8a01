"""Finds the controller that acts on a kind: its Deployments, their Leases, and their logs."""

import asyncio
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from collectors.errors import Unavailable, tried
from collectors.kube.client import Query, Reader
from collectors.kube.errors import ApiError
from collectors.live.pod_logs import LoggingPod, container_log, pods_of
from collectors.live.references.lookups import KEPT_PERIODS, Fetched, Forbidden, Found, Lookups
from collectors.live.references.polled_logs import PodLog
from collectors.logs.controller import RECENT_LINES
from collectors.watch.discovery import Served
from collectors.wire.controllers import pod_faults
from collectors.wire.pods import WirePod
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

    faults: tuple[PodFault, ...] = ()
    logs: tuple[PodLog, ...] = ()
    log_problem: Unavailable | None = None


async def find_controller(lookups: Lookups, read: ControllerRead, age: float) -> Found:
    refusal = None
    try:
        definitions = list(filter(None, [await _definition(lookups, read.group, read.kind)]))
    except Forbidden as error:
        definitions, refusal = [], error
    try:
        deployments = await _deployments(lookups, read, definitions, age)
    except Forbidden as error:
        deployments, refusal = [], refusal or error
    if refusal and not deployments:
        return Found(ReadOutcome.FORBIDDEN, str(refusal), definitions)
    if not deployments:
        return Found(
            ReadOutcome.NOT_FOUND, f"No Deployment is marked as the provider of {read.kind}.", definitions
        )
    found = Found(ReadOutcome.FOUND, "", definitions)
    for fetched, controller in deployments:
        # An old reply would make a Lease look as if it had run out.
        leases, running = await asyncio.gather(
            tried(lookups.every, LEASES, controller.namespace, min(age, lookups.timing.heartbeat)),
            tried(_running, lookups, controller, max(age, lookups.timing.heartbeat * 3)),
        )
        if isinstance(running, Unavailable):
            running = _Running(log_problem=running)
        found.objects.append(Fetched(fetched.listing, replace(fetched.wire, podFaults=running.faults)))
        found.logs += running.logs
        found.log_problem = running.log_problem or found.log_problem
        if isinstance(leases, Unavailable):
            found.detail = str(leases)
        else:
            found.objects += sorted(leases, key=partial(_is_foreign, controller))[:MOST_LEASES]
    return found


async def provider_groups(lookups: Lookups, of: Ref) -> set[str]:
    """The API groups of the provider that a kind belongs to."""
    fetched = await _definition(lookups, of.group, of.kind)
    provider = fetched.wire.metadata.labels.get(PROVIDER_LABEL) if fetched else None
    if not provider:
        return set()
    age = lookups.timing.recheck * KEPT_PERIODS
    definitions = await lookups.every(DEFINITIONS, "", age, f"{PROVIDER_LABEL}={provider}")
    return {each.wire.metadata.name.partition(".")[2] for each in definitions}


async def _definition(lookups: Lookups, group: str, kind: str) -> Fetched | None:
    return await lookups.get(
        DEFINITIONS, "", str(await lookups.served(group, kind)), lookups.timing.recheck * 2
    )


async def _deployments(
    lookups: Lookups, read: ControllerRead, definitions: list[Fetched], age: float
) -> list[tuple[Fetched, Controller]]:
    """By the provider's label anywhere, or else beside its webhook, where a user may have more rights."""
    known = tuple(model for each in definitions if isinstance(model := each.model, Definition))
    labels = [f"{PROVIDER_LABEL}={each.provider}" for each in known if each.provider] or [PROVIDER_LABEL]
    places = [("", labels[0]), *((each.webhook_namespace, "") for each in known if each.webhook_namespace)]
    refusal = None
    for namespace, selector in places:
        try:
            listed = await lookups.every(DEPLOYMENTS, namespace, age, selector)
        except Forbidden as error:
            refusal = error
            continue
        pairs = [(each, model) for each in listed if isinstance(model := each.model, Controller)]
        # The trace's own rule chooses, so that it recognises what it is given.
        candidates = Snapshot(UNNAMED, definitions=known, controllers=tuple(model for _, model in pairs))
        if chosen := controllers_of(candidates, read.kind, read.group):
            return [pair for pair in pairs if pair[1] in chosen][:MOST_DEPLOYMENTS]
    if refusal:
        raise refusal
    return []


def _is_foreign(controller: Controller, fetched: Fetched) -> bool:
    return not (isinstance(lease := fetched.model, Lease) and lease.is_held_by(controller))


async def _running(lookups: Lookups, controller: Controller, age: float) -> _Running:
    request = partial(_read_pods, controller, lookups.timing.answer)
    return await lookups.shared(("log", controller.as_ref()), age, request)


async def _read_pods(controller: Controller, timeout: float, reader: Reader) -> _Running:
    """During an upgrade one replica is often on a node that is going, so any that answers will do."""

    async def log_of(pod: LoggingPod) -> PodLog:
        try:
            async with asyncio.timeout(timeout):
                query: Query = {"tailLines": RECENT_LINES, "timestamps": "true"}
                return PodLog(controller.name, str(pod), await container_log(reader, pod, pod.manager, query))
        except TimeoutError:
            raise Unavailable(f"The log of {pod} did not arrive in time.") from None

    pods = await tried(pods_of, reader, controller)
    if isinstance(pods, Unavailable):
        return _Running(log_problem=_worded(pods, controller))
    replies = await asyncio.gather(*(tried(log_of, pod) for pod in pods))
    logs = tuple(reply for reply in replies if isinstance(reply, PodLog))
    errors = (_worded(reply, controller) for reply in replies if isinstance(reply, Unavailable))
    models = (WirePod(metadata=pod.metadata, status=pod.status).to_model("", "Pod") for pod in pods)
    return _Running(pod_faults(models), logs, None if logs else next(errors, None))


def _worded(error: Unavailable, controller: Controller) -> Unavailable:
    if isinstance(error, ApiError) and error.status == 403:
        needs = f"list on pods and get on pods/log in the namespace {controller.namespace}"
        return Forbidden(f"Reading the log of {controller.name} is forbidden. It needs {needs}.")
    return error
