"""A cluster's Tanzu Kubernetes release, and the operating systems of its pools."""

import re

from diagnosis.model.snapshot import Snapshot
from diagnosis.model.tanzu import Release
from diagnosis.model.versions import plus_spelling, same_build

RELEASE_LABEL = "run.tanzu.vmware.com/tkr"
_OS_NAME = re.compile(r"os-name\s*==?\s*([\w-]+)")


def is_incompatible(release: Release) -> bool:
    compatible = release.condition("Compatible")
    return compatible.false if compatible else "incompatible" in release.labels


def releases_for(snapshot: Snapshot, version: str) -> list[Release]:
    """The version may be only a prefix, and several releases may share one Kubernetes build."""
    version = plus_spelling(version)
    exact = [release for release in snapshot.releases if release.version == version]
    return exact or [
        r for r in snapshot.releases if same_build(r.version, version) or r.version.startswith(f"{version}.")
    ]


def current_releases(snapshot: Snapshot) -> list[Release]:
    cluster = snapshot.cluster
    if cluster is None:
        return []
    version = cluster.labels.get(RELEASE_LABEL) or cluster.topology_version
    return releases_for(snapshot, version) if version else []


def operating_systems(snapshot: Snapshot) -> dict[str, str]:
    """Each pool's OS, where its image selector names one."""
    cluster = snapshot.cluster
    pools = [*filter(None, [cluster.control_plane_entry]), *cluster.pool_entries] if cluster else []
    return {pool.name: match[1] for pool in pools if (match := _OS_NAME.search(pool.os_image_selector))}


def is_multi_os(snapshot: Snapshot) -> bool:
    systems = set(operating_systems(snapshot).values())
    # A control plane is always Linux.
    return len(systems) > 1 or "windows" in systems
