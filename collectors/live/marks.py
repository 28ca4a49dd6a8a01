"""Searches the workload cluster's unwatched kinds for objects that a temporary fix has marked."""

import asyncio

from collectors.kube.allowlist import resource_path
from collectors.kube.client import Page, Reader
from collectors.kube.errors import ApiError
from collectors.wire.meta import Metadata, Wire
from diagnosis.model.marks import LABEL, PREFIX
from diagnosis.model.probes import MarkedObject, MarkedObjects

_ADMISSION = "admissionregistration.k8s.io/v1"
MARKED_KINDS = (
    ("apps/v1", "Deployment", "deployments"),
    ("apps/v1", "StatefulSet", "statefulsets"),
    ("apps/v1", "ReplicaSet", "replicasets"),
    (_ADMISSION, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
    (_ADMISSION, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
    (_ADMISSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies"),
)


class _Item(Wire, frozen=True):
    metadata: Metadata


async def marked_objects(reader: Reader, *, fresh: bool) -> MarkedObjects:
    """Unless it must be fresh, the server answers from its cache, and etcd is not asked."""
    query = {"labelSelector": LABEL} | ({} if fresh else {"resourceVersion": "0"})
    # They share one connection, unless more are open already.
    turns = asyncio.Semaphore(max(1, reader.spares))
    unread = []

    async def search(api_version: str, kind: str, plural: str) -> list[MarkedObject]:
        try:
            async with turns:
                page = await reader.read(resource_path(api_version, plural), Page[_Item], query)
        except ApiError as error:
            # An old server has no admission policies.
            if error.status != 404:
                unread.append(f"Cannot list {plural}: {'forbidden' if error.status == 403 else error}.")
            return []
        return [
            MarkedObject(
                api_version, kind, each.namespace, each.name, _ours(each.annotations), _ours(each.labels)
            )
            for each in (item.metadata for item in page.items or ())
        ]

    found = await asyncio.gather(*(search(*each) for each in MARKED_KINDS))
    return MarkedObjects(tuple(marked for each in found for marked in each), tuple(sorted(unread)))


def _ours(entries: dict[str, str]) -> dict[str, str]:
    return {key: text for key, text in entries.items() if key.startswith((PREFIX, LABEL))}
