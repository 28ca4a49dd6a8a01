"""The edit that starts an upgrade. stallwatch sends it only as a dry run, and prints it for a person to run."""

import json
from dataclasses import dataclass

from diagnosis.model.commands import Command
from diagnosis.model.kubectl import about
from diagnosis.model.management import ClusterClass
from diagnosis.model.meta import Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.tanzu import TanzuCluster
from diagnosis.model.versions import minor, plus_spelling, sort_key
from diagnosis.preflight.releases import is_tanzu, providing, usable
from diagnosis.preflight.target_version import current_version, is_named_by, next_minor, release_numbers


@dataclass(frozen=True, slots=True)
class VersionChange:
    owner: Resource
    version: str
    # The fields that it sets, as JSON pointers.
    fields: tuple[str, ...]
    # Only a minor version was given and no object lists its releases, so its first release stands in.
    is_stand_in: bool = False

    @property
    def operations(self) -> list[dict[str, str]]:
        return [{"op": "add", "path": field, "value": self.version} for field in self.fields]

    @property
    def command(self) -> Command:
        patch = json.dumps(self.operations, separators=(",", ":"))
        return about(self.owner, "patch", "--type=json", "-p", patch)


@dataclass(frozen=True, slots=True)
class DryRun:
    """What the API server made of a change. With neither text, it accepted it."""

    change: VersionChange
    refusal: str = ""
    # Why there is no answer, which says nothing about the change.
    problem: str = ""


def version_change(snapshot: Snapshot, target: str) -> VersionChange | None:
    """None when the object that owns the version was not read."""
    cluster = snapshot.cluster
    if cluster is None or not minor(target):
        return None
    if snapshot.tanzu_cluster:
        return _of_tanzu_cluster(snapshot, snapshot.tanzu_cluster, target)
    version = _full_version(snapshot, target)
    is_stand_in = len(release_numbers(version)) < 3
    if is_stand_in:
        current = current_version(snapshot)
        version = current if minor(current) == minor(version) else f"{version}.0"
    if cluster.topology_version:
        return VersionChange(cluster, version, ("/spec/topology/version",), is_stand_in)
    plane = snapshot.control_plane
    return VersionChange(plane, version, ("/spec/version",), is_stand_in) if plane else None


def changes_nothing(snapshot: Snapshot, change: VersionChange) -> bool:
    asked = snapshot.cluster.topology_version if snapshot.cluster else ""
    return not change.is_stand_in and is_named_by(change.version, asked or current_version(snapshot))


def _of_tanzu_cluster(snapshot: Snapshot, owner: TanzuCluster, target: str) -> VersionChange:
    matching = providing(snapshot, target)
    release = next(iter(usable(matching) or matching), None)
    if owner.api_version.endswith("/v1alpha1"):
        version = release.version if release else plus_spelling(target)
        fields = ("/spec/distribution/version", "/spec/distribution/fullVersion")
        return VersionChange(owner, version, fields, release is None)
    pools = (f"nodePools/{index}" for index, name in enumerate(owner.pool_releases) if name)
    references = tuple(f"/spec/topology/{part}/tkr/reference/name" for part in ("controlPlane", *pools))
    name = release.name if release else target.replace("+", "---")
    return VersionChange(owner, name, references, release is None)


def _full_version(snapshot: Snapshot, target: str) -> str:
    """The newest that the ClusterClass or a usable release spells out, or else the target itself."""
    if listed := [version for version in _class_versions(snapshot) if is_named_by(target, version)]:
        return max(listed, key=sort_key)
    releases = usable(providing(snapshot, target)) if is_tanzu(snapshot) else []
    if releases and snapshot.cluster and snapshot.cluster.topology_version:
        return releases[0].version
    # Without a ClusterClass, nothing resolves a release to its Kubernetes build.
    build = releases[0].kubernetes_version if releases else ""
    return build or f"v{plus_spelling(target).removeprefix('v')}"


def _class_versions(snapshot: Snapshot) -> tuple[str, ...]:
    found = snapshot.find(snapshot.cluster.class_ref) if snapshot.cluster else None
    return found.versions if isinstance(found, ClusterClass) else ()


def known_targets(snapshot: Snapshot) -> list[str]:
    """The later versions that the cluster's class lists, or else the usable releases within one step."""
    current = current_version(snapshot)
    versions = list(_class_versions(snapshot))
    if not versions and is_tanzu(snapshot):
        reach = (minor(current), minor(next_minor(current)))
        versions = [
            release.version for release in usable(snapshot.releases) if minor(release.version) in reach
        ]
    return [v for v in versions if sort_key(v) > sort_key(current) and not is_named_by(current, v)]
