"""Finds the controller that acts on a kind: its Deployments, their Leases, and the errors in their logs."""

import asyncio
from collections.abc import Callable
from datetime import datetime
from functools import partial

from msgspec import Struct

from collectors.errors import Unavailable
from collectors.kube.allowlist import resource_path
from collectors.kube.client import Query, Reader
from collectors.kube.errors import ApiError
from collectors.live.references.lookups import KEPT_PERIODS, Fetched, Forbidden, Found, Lookups
from collectors.logs.timestamps import line_time
from collectors.watch.discovery import Served
from collectors.wire.meta import BareMetadata, Reference
from collectors.wire.pods import PodStatus
from diagnosis.model.controllers import PROVIDER_LABEL, Controller, Definition, Lease
from diagnosis.model.logs import LogLine, Stream, severity_of
from diagnosis.model.meta import UNNAMED, Ref, Selector
from diagnosis.model.reads import ControllerRead, ReadOutcome
from diagnosis.model.snapshot import Snapshot
from diagnosis.text.sanitize import clean
from diagnosis.trace.controllers import controllers_of

DEFINITIONS = Served(
    "apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions", False, ("v1",)
)
DEPLOYMENTS = Served("apps", "Deployment", "deployments", True, ("v1",))
LEASES = Served("coordination.k8s.io", "Lease", "leases", True, ("v1",))

MOST_DEPLOYMENTS = 3
MOST_LEASES = 6
MOST_PODS = 3
LOG_LINES = 1000
LOG_BYTES = 2 * 2**20
KEPT_ERRORS = 200


class _PodSpec(Struct):
    containers: list[Reference] = []


class _Pod(Struct):
    metadata: BareMetadata = BareMetadata()
    spec: _PodSpec | None = None
    status: PodStatus = PodStatus()


class _Pods(Struct):
    items: list[_Pod] | None = None


async def find_controller(
    lookups: Lookups, read: ControllerRead, age: float, now: Callable[[], datetime]
) -> Found:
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
    found = Found(ReadOutcome.FOUND, "", [*definitions, *(each for each, _ in deployments)])
    for _, controller in deployments:
        try:
            # An old reply would make a Lease look as if it had run out.
            leases = await lookups.every(LEASES, controller.namespace, min(age, lookups.timing.heartbeat))
            found.objects += sorted(leases, key=partial(_is_foreign, controller))[:MOST_LEASES]
        except Unavailable as error:
            found.detail = str(error)
        try:
            key, request = (
                ("log", controller.as_ref()),
                partial(_errors, controller, lookups.timing.answer, now),
            )
            found.errors += await lookups.shared(key, max(age, lookups.timing.heartbeat * 3), request)
        except Unavailable as error:
            found.log_problem = str(error)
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


async def _errors(
    controller: Controller, timeout: float, now: Callable[[], datetime], reader: Reader
) -> list[LogLine]:
    """Any replica may be the leader. During an upgrade one is often on a node that is going."""
    try:
        pods = await pods_of(reader, controller)
        logs = await asyncio.gather(*(_log(reader, pod, timeout) for pod in pods), return_exceptions=True)
        if logs and all(isinstance(each, BaseException) for each in logs):
            raise next(each for each in logs if isinstance(each, BaseException))
    except ApiError as error:
        if error.status != 403:
            raise
        needs = f"list on pods and get on pods/log in the namespace {controller.namespace}"
        raise Forbidden(f"Reading the log of {controller.name} is forbidden. It needs {needs}.") from None
    lines = [line for each in logs if isinstance(each, str) for line in each.split("\n")]
    errors = [(number, line) for number, line in enumerate(lines, 1) if severity_of(line)][-KEPT_ERRORS:]
    texts = ((number, clean(line)) for number, line in errors)
    return [LogLine(Stream.CONTROLLER, number, text, line_time(text, now())) for number, text in texts]


async def pods_of(reader: Reader, controller: Controller) -> list[_Pod]:
    """A few of them, the running ones first."""
    path = resource_path("v1", "pods", controller.namespace)
    listed = await reader.read(path, _Pods, {"labelSelector": _spelled(controller.selector), "limit": 20})
    pods = [pod for pod in listed.items or () if controller.selector.matches(pod.metadata.labels)]
    return sorted(pods, key=lambda pod: pod.status.phase != "Running")[:MOST_PODS]


async def _log(reader: Reader, pod: _Pod, timeout: float) -> str:
    names = [container.name for container in pod.spec.containers] if pod.spec else []
    container = "manager" if "manager" in names or not names else names[0]
    state = next((each for each in pod.status.container_statuses if each.name == container), None)
    # A container that waits to be restarted said why in its last run.
    crashed = state is not None and state.state.waiting is not None and state.restart_count > 0
    query: Query = {
        "container": container,
        "tailLines": LOG_LINES,
        "limitBytes": LOG_BYTES,
        "timestamps": "true",
        **({"previous": "true"} if crashed else {}),
    }
    path = resource_path("v1", "pods", pod.metadata.namespace, pod.metadata.name) + "/log"
    reply = await reader.ask(path, query, timeout)
    if reply.status >= 300:
        raise reply.error()
    return reply.body.decode(errors="replace")


def _spelled(selector: Selector) -> str:
    """Its matchLabels, which is all that controllers use."""
    exact = (each for each in selector.requirements if each.operator == "In" and len(each.values) == 1)
    return ",".join(f"{each.key}={each.values[0]}" for each in exact)
