"""Tanzu add-ons that fail to reconcile."""

import re
from datetime import datetime

from msgspec import Struct

from diagnosis.model.findings import Evidence
from diagnosis.model.meta import Resource
from diagnosis.model.snapshot import Snapshot

FAILED = "ReconcileFailed"
_NAMED = re.compile(rf"([\w.-]+)-{FAILED}")


class AddonFailure(Struct, frozen=True):
    name: str
    reporter: Resource
    since: datetime | None
    evidence: Evidence


def failing_addons(snapshot: Snapshot) -> list[AddonFailure]:
    """A ClusterBootstrap has a condition per add-on, which its Cluster may repeat."""
    found = []
    for addon in (*snapshot.addons, *snapshot.workload_addons):
        for condition in addon.conditions:
            if condition.true and condition.type.endswith(FAILED):
                name = condition.type.removesuffix(FAILED).rstrip("-") or addon.name
                evidence = Evidence(addon.ref, f"{condition} {addon.failure}".rstrip())
                found.append(AddonFailure(name, addon, condition.since, evidence))
    for owner in filter(None, (snapshot.cluster, snapshot.tanzu_cluster)):
        for condition in owner.conditions:
            if condition.false and "ClusterBootstrapFailed" in condition.reason + condition.message:
                named = _NAMED.search(condition.message)
                evidence = Evidence.of_condition(owner, condition)
                found.append(AddonFailure(named[1] if named else "", owner, condition.since, evidence))
    return found
