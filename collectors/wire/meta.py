"""Metadata, conditions and selectors."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from ipaddress import ip_address
from typing import Annotated, Any

from msgspec import Meta, Struct

from diagnosis.model.meta import Condition, Event, Ref, Requirement, Resource, Selector, latest
from diagnosis.model.workload import Pod
from diagnosis.text.durations import LONGEST, go_duration
from diagnosis.text.sanitize import clean

Time = Annotated[datetime, Meta(tz=True)]
Model = Resource | Pod | Event

CLUSTER_LABELS = (
    "cluster.x-k8s.io/cluster-name",
    "capv.vmware.com/cluster.name",
    "capw.vmware.com/cluster.name",
)
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_OLD_STYLE_API = re.compile(r"x-k8s\.io/(v1alpha\d|v1beta1)$")


class Wire(Struct, frozen=True, gc=False, rename="camel", omit_defaults=True):
    pass


def real_time(time: datetime | None) -> datetime | None:
    """Go writes an unset time as the year 1, and such a year overflows date arithmetic."""
    return time if time and 1970 < time.year < 3000 else None


def message(text: str) -> str:
    return clean(text) if text else ""


def duration(text: str, seconds: int | None = None) -> timedelta | None:
    """A Go duration such as 5m0s, or the whole seconds that v1beta2 writes instead."""
    if seconds is not None:
        return timedelta(seconds=max(0, min(seconds, LONGEST.total_seconds())))
    length = go_duration(text)
    return length and max(length, timedelta())


class Reference(Wire, frozen=True):
    api_version: str = ""
    api_group: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""
    uid: str = ""
    controller: bool = False

    @property
    def group(self) -> str:
        return self.api_group or self.api_version.rpartition("/")[0]

    def to_model(self, namespace: str = "", field: str = "") -> Ref | None:
        """`namespace` is that of the referring object."""
        if not self.name:
            return None
        return Ref(self.kind, self.name, self.group, self.namespace or namespace, self.uid, field)


def references(*found: Ref | None) -> tuple[Ref, ...]:
    return tuple(filter(None, found))


def owner_named(owners: Iterable[Ref], kind: str) -> str:
    return next((owner.name for owner in owners if owner.kind == kind), "")


class BareMetadata(Wire, frozen=True):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    creation_timestamp: Time | None = None
    deletion_timestamp: Time | None = None
    labels: dict[str, str] = {}
    owner_references: tuple[Reference, ...] = ()
    finalizers: tuple[str, ...] = ()

    def owner(self) -> Ref | None:
        for reference in self.owner_references:
            if reference.controller:
                return reference.to_model()
        return self.owner_references[0].to_model() if self.owner_references else None


class ManagedFields(Wire, frozen=True):
    time: Time | None = None
    subresource: str = ""


class Metadata(BareMetadata, frozen=True):
    managed_fields: tuple[ManagedFields, ...] = ()
    generation: int = 0
    annotations: dict[str, str] = {}


class WireCondition(Wire, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    severity: str = ""
    last_transition_time: Time | None = None
    observed_generation: int = 0
    last_heartbeat_time: Time | None = None
    # Rancher's conditions have only this.
    last_update_time: Time | None = None

    def to_model(self, old_style: bool) -> Condition:
        reason, _, about = message(self.reason).partition(" @ ")
        since = real_time(self.last_transition_time or self.last_update_time)
        text = message(self.message)
        return Condition(
            self.type,
            self.status,
            reason,
            text,
            since,
            self.severity,
            about,
            old_style,
            self.observed_generation,
        )


class Health(Wire, frozen=True):
    conditions: tuple[WireCondition, ...] = ()
    failure_reason: str = ""
    failure_message: str = ""


class Deprecated(Wire, frozen=True):
    v1beta1: Health = Health()


class ObjectStatus(Health, frozen=True):
    observed_generation: int | None = None
    v1beta2: Health = Health()
    deprecated: Deprecated = Deprecated()


class WireObject(Wire, frozen=True):
    api_version: str = ""
    kind: str = ""
    metadata: BareMetadata = BareMetadata()

    def to_model(self, group: str, kind: str) -> Model:
        """The kind comes from the listing, since the items of a built-in list do not carry theirs."""
        raise NotImplementedError


class WireResource(WireObject, frozen=True):
    metadata: Metadata = Metadata()
    status: ObjectStatus = ObjectStatus()

    def common(self, group: str, kind: str) -> dict[str, Any]:
        """The arguments of `Resource`."""
        metadata, status = self.metadata, self.status
        labelled = (metadata.labels.get(label) for label in CLUSTER_LABELS)
        owners = references(*(owner.to_model() for owner in metadata.owner_references))
        old = status.deprecated.v1beta1
        failure = (status.failure_reason or old.failure_reason, status.failure_message or old.failure_message)
        return {
            "kind": kind,
            "name": metadata.name,
            "namespace": metadata.namespace,
            "api_version": self.api_version or f"{group}/v1".lstrip("/"),
            "uid": metadata.uid,
            "generation": metadata.generation,
            "observed_generation": status.observed_generation,
            "created": real_time(metadata.creation_timestamp),
            "deleting_since": real_time(metadata.deletion_timestamp),
            "edited": latest(*(real_time(f.time) for f in metadata.managed_fields if not f.subresource)),
            "labels": metadata.labels,
            "annotations": {key: text for key, text in metadata.annotations.items() if key != LAST_APPLIED},
            "finalizers": metadata.finalizers,
            "owner": metadata.owner(),
            "owners": owners,
            "has_status": status != type(status)(),
            "conditions": self._conditions(),
            "failure": message(": ".join(filter(None, failure))),
            "cluster_name": next(filter(None, labelled), owner_named(owners, "Cluster")),
        }

    def _conditions(self) -> tuple[Condition, ...]:
        status = self.status
        lists = (
            (status.v1beta2.conditions, False),
            (status.conditions, _OLD_STYLE_API.search(self.api_version) is not None),
            (status.deprecated.v1beta1.conditions, True),
        )
        return tuple(condition.to_model(old_style) for found, old_style in lists for condition in found)


class LabelSelector(Wire, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def to_model(self) -> Selector:
        exact = (Requirement(key, "In", (value,)) for key, value in self.match_labels.items())
        return Selector((*exact, *self.match_expressions))


class Address(Wire, frozen=True):
    type: str = ""
    address: str = ""


def ip_addresses(addresses: Iterable[Address | str]) -> tuple[str, ...]:
    """The usable IP addresses among these: internal before external, IPv4 before IPv6."""
    ranks: dict[str, tuple[bool, int]] = {}
    for entry in addresses:
        text, external = (
            (entry, False) if isinstance(entry, str) else (entry.address, "External" in entry.type)
        )
        try:
            address = ip_address(text.partition("/")[0])
        except ValueError:
            continue
        if not (address.is_link_local or address.is_unspecified):
            ranks.setdefault(str(address), (external, address.version))
    return tuple(sorted(ranks, key=ranks.__getitem__))
