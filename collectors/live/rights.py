"""Asks the API servers, by access reviews, which fixes this user may apply. Nothing is tried out."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping

from collectors.errors import Unavailable
from collectors.kube import sdk
from collectors.kube.connection import Connection
from collectors.live.hops import DoctorResult, Hop
from diagnosis.fixes.catalogue import FIXES
from diagnosis.model.grouping import grouped
from diagnosis.model.rights import OWN_NAMESPACE, Right
from diagnosis.model.sources import WORKLOAD
from diagnosis.text.format import listed

# A WebSocket needs `get`, and from Kubernetes 1.35 `create` too.
EXEC = tuple(Right(WORKLOAD, verb, "pods/exec", namespace="kube-system") for verb in ("get", "create"))
EVICT = Right(WORKLOAD, "create", "pods/eviction")
_NAMESPACED_GROUPS = ("", "apps", "policy")
_EXTRAS = {
    "etcd exec": (EXEC, "read etcd without SSH"),
    "eviction": ((EVICT,), "prove a drain fix by a dry run"),
}

# Whether each right is granted, or why that is not known.
Answers = Mapping[Right, bool | str]


async def right_hops(connections: Mapping[str, Connection], namespace: str) -> list[Hop]:
    """`connections` has those that work, by API. `namespace` is the Cluster's."""
    if any(connection.read_only for connection in connections.values()):
        return [Hop(DoctorResult.SKIP, "fixes", "This context is read-only, so fixes and pod exec are off.")]

    async def review(right: Right) -> bool | str:
        if right.api not in connections:
            return f"The {right.api} API is out of reach."
        try:
            return await sdk.is_allowed(connections[right.api], right)
        except Unavailable as error:
            return f"The access review failed: {error}"

    needs = {
        fix.id: tuple(
            r._replace(namespace=namespace) if r.namespace == OWN_NAMESPACE else r for r in fix.rights
        )
        for fix in FIXES.values()
    }
    rights = list({*EXEC, EVICT, *(right for each in needs.values() for right in each)})
    answers = dict(zip(rights, await asyncio.gather(*map(review, rights)), strict=True))
    return [*_fix_hops(needs, answers), *(_extra_hops(answers) if WORKLOAD in connections else ())]


def _fix_hops(needs: Mapping[str, tuple[Right, ...]], answers: Answers) -> Iterator[Hop]:
    over_ssh = DoctorResult.SKIP, "It needs SSH and sudo, and no right on an API server."
    groups = grouped(
        (_verdict(rights, answers) if rights else over_ssh, fix) for fix, rights in needs.items()
    )
    for result, text in sorted(groups, key=lambda verdict: list(DoctorResult).index(verdict[0])):
        names = ", ".join(groups[result, text])
        yield Hop(result, "fixes", f"{names}: {text}" if text else f"You may apply {names}.")


def _extra_hops(answers: Answers) -> Iterator[Hop]:
    for name, (rights, purpose) in _EXTRAS.items():
        result, text = _verdict(rights, answers)
        yield Hop(result, name, f"To {purpose}: {text}" if text else f"You may {purpose}.")


def _verdict(rights: Iterable[Right], answers: Answers) -> tuple[DoctorResult, str]:
    if missing := [right for right in rights if answers[right] is False]:
        # Such a fix knows its namespace only once it has a finding.
        wide = any(not right.namespace and right.group in _NAMESPACED_GROUPS for right in missing)
        enough = " (cluster-wide, or in the object's namespace)" if wide else ""
        wanted = listed(map(str, missing), 8)
        return DoctorResult.WARN, f"Ask for {wanted} on the {missing[0].api} cluster{enough}."
    unknown = next((answer for right in rights if isinstance(answer := answers[right], str)), "")
    return (DoctorResult.SKIP, f"Not checked. {unknown}") if unknown else (DoctorResult.OK, "")
