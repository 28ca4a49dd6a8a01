"""The Tanzu releases that a cluster could go to."""

from collections.abc import Iterable

from diagnosis.model.meta import Condition
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.tanzu import Release
from diagnosis.model.versions import sort_key
from diagnosis.preflight.target_version import is_named_by
from diagnosis.rollout.releases import RELEASE_LABEL


def named_release(snapshot: Snapshot) -> str:
    labelled = snapshot.cluster.labels.get(RELEASE_LABEL, "") if snapshot.cluster else ""
    return labelled or (snapshot.tanzu_cluster.release_name if snapshot.tanzu_cluster else "")


def is_tanzu(snapshot: Snapshot) -> bool:
    return bool(named_release(snapshot)) or any("+vmware" in machine.version for machine in snapshot.machines)


def providing(snapshot: Snapshot, target: str) -> list[Release]:
    return [r for r in snapshot.releases if is_named_by(target, r.name, r.version, r.kubernetes_version)]


def objection(item: Release) -> Condition | None:
    return next(
        (c for name in ("Compatible", "Valid", "Ready") for c in item.conditions_of(name) if c.false), None
    )


def usable(releases: Iterable[Release]) -> list[Release]:
    """The newest first."""
    good = (item for item in releases if not objection(item))
    return sorted(good, key=lambda item: sort_key(item.name), reverse=True)
