"""Whether a health check, and then the Machine's owner, would act on a request for remediation."""

import re
from datetime import datetime, timedelta
from typing import Annotated

import msgspec

from diagnosis.fixes import remediation
from diagnosis.fixes.actions import Fetched, Target
from diagnosis.fixes.changes import Json, value_at
from diagnosis.fixes.joiner import Version
from diagnosis.fixes.plan import FixContext, Refusal
from diagnosis.model.controllers import PROVIDER_LABEL
from diagnosis.model.management import PAUSED_ANNOTATION, ControlPlane, HealthCheck, Machine
from diagnosis.model.meta import share_of
from diagnosis.model.sources import MANAGEMENT
from diagnosis.text.durations import go_duration
from diagnosis.text.format import age

_REMEDIATION_FOR = "controlplane.cluster.x-k8s.io/remediation-for"
_TAG = re.compile(r":v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})")
_LIMIT = re.compile(r"\[(?P<least>\d{1,9})-(?P<most>\d{1,9})\]|\d{1,9}%?")


def acting_check(context: FixContext, machine: Machine) -> HealthCheck:
    if remediation.SKIP_ANNOTATION in machine.annotations:
        raise Refusal(
            f"{machine.name} has the annotation {remediation.SKIP_ANNOTATION}. Find out who set it."
        )
    checks = context.snapshot.checks_of(machine)
    if not checks:
        raise Refusal(
            f"No MachineHealthCheck selects {machine.name}, so nothing would act on the annotation. "
            "stallwatch never deletes a Machine."
        )
    objections = [_objection(context, check, machine) for check in checks]
    if all(objections):
        raise Refusal(f"{checks[0].ref} {objections[0]}, so it would not have {machine.name} replaced.")
    return checks[objections.index("")]


def _objection(context: FixContext, check: HealthCheck, machine: Machine) -> str:
    current = context.get(check)
    if current.annotation(PAUSED_ANNOTATION) is not None:
        return "is paused"
    if current.at("spec", "remediationTemplate") or current.at("spec", "remediation", "templateRef"):
        return "hands Machines to an external remediation"
    # A Machine with no Node yet counts as not healthy, even before its timeout.
    machines = remediation.covered(context.snapshot, check)
    unhealthy = {m.name for m in machines if not m.node_name} | {machine.name}
    deadlines = remediation.deadlines(context.snapshot, check, context.now)
    unhealthy |= {name for name, deadline in deadlines.items() if deadline <= context.now}
    stopped = any(condition.false for condition in check.conditions_of("RemediationAllowed"))
    if stopped or not _is_within(check.max_unhealthy, len(unhealthy), len(machines)):
        return f"is over its limit ({check.max_unhealthy or 'not known'}), with {len(unhealthy)} unhealthy"
    return ""


def _is_within(limit: str, unhealthy: int, total: int) -> bool:
    match = _LIMIT.fullmatch(limit or "100%")
    if match is None:
        return False
    if match["least"]:
        return int(match["least"]) <= unhealthy <= int(match["most"])
    return unhealthy <= share_of(match[0], total)


class _LastRemediation(msgspec.Struct, rename="camel"):
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)]
    retry_count: int = 0


def refuse_past_retry_limits(context: FixContext, plane: ControlPlane, machine: Fetched) -> None:
    """A KubeadmControlPlane counts the replacements of a Machine that itself replaced another."""
    text = machine.annotation(_REMEDIATION_FOR)
    if text is None:
        return
    try:
        last = msgspec.json.decode(text, type=_LastRemediation)
    except ValueError as error:
        raise Refusal(
            f"The annotation {_REMEDIATION_FOR} is damaged, so {plane.ref} would not act."
        ) from error
    current, elapsed = context.get(plane), context.now - last.timestamp
    limits = current.at("spec", "remediation") or current.at("spec", "remediationStrategy") or {}
    if elapsed >= _period(limits, "minHealthyPeriod", timedelta(hours=1)):
        return
    if (most := limits.get("maxRetry")) is not None and last.retry_count >= most:
        raise Refusal(f"{plane.ref} has used up its maxRetry of {most}, so it would not act.")
    if (left := _period(limits, "retryPeriod", timedelta()) - elapsed) > timedelta():
        raise Refusal(f"{plane.ref} waits for its retryPeriod. Try again in {age(left)}.")


def _period(limits: Json, field: str, default: timedelta) -> timedelta:
    """v1beta2 counts seconds, and v1beta1 has Go's text."""
    if (seconds := limits.get(f"{field}Seconds")) is not None:
        return timedelta(seconds=seconds)
    return go_duration(limits[field]) or timedelta() if field in limits else default


def cluster_api_version(context: FixContext, provider: str) -> Version:
    """By the tag of that provider's image. Empty when it cannot be read, as on a Supervisor."""
    listing = context.peek(
        Target(MANAGEMENT, "apps/v1", "Deployment", selector=f"{PROVIDER_LABEL}={provider}")
    )
    tags = (
        _TAG.search(container.get("image", "").rpartition("/")[2])
        for item in value_at(listing, "items") or ()
        for container in value_at(item, "spec", "template", "spec", "containers") or ()
        if container.get("name") == "manager"
    )
    return min((tuple(map(int, tag.groups())) for tag in tags if tag), default=())
