"""Which of the kinds that we read a management cluster serves, and in which version."""

import asyncio
import base64
import hashlib

from msgspec import Struct

from collectors.errors import Unavailable, tried
from collectors.kube.allowlist import resource_path
from collectors.kube.client import Reader
from collectors.kube.errors import ApiError
from collectors.wire.codecs import api_of
from collectors.wire.registry import CAPI, MANAGEMENT_WATCHED

_GROUPS = frozenset({f"controlplane.{CAPI}", *(known.group for known in MANAGEMENT_WATCHED)})


class _Version(Struct, rename="camel"):
    version: str


class _Group(Struct, rename="camel"):
    name: str
    versions: list[_Version] | None = None
    preferred_version: _Version | None = None


class _GroupList(Struct):
    groups: list[_Group] | None


class _Resource(Struct, rename="camel"):
    name: str
    kind: str
    namespaced: bool = True
    storage_version_hash: str = ""
    verbs: list[str] | None = None


class _Resources(Struct):
    resources: list[_Resource] | None = None


class Served(Struct, frozen=True):
    group: str
    kind: str
    plural: str
    namespaced: bool
    # The best first. The next is tried while the server answers 404.
    versions: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.plural}.{self.group}".rstrip(".")

    def path(self, version: str, namespace: str = "", name: str = "") -> str:
        api_version = f"{self.group}/{version}".lstrip("/")
        return resource_path(api_version, self.plural, namespace if self.namespaced else "", name)


EVENTS = Served("", "Event", "events", namespaced=True, versions=("v1",))


class Discovery:
    def __init__(self) -> None:
        self._groups: dict[str, tuple[tuple[str, ...], list[Served]]] = {}
        # The groups of the control planes that Clusters name, which can be anything.
        self.referred: set[str] = set()
        # These may have gained or lost a kind, and are read again by the next refresh.
        self.doubted: set[str] = set()

    @property
    def served(self) -> list[Served]:
        return [kind for _, kinds in self._groups.values() for kind in kinds]

    def find(self, group: str, kind: str) -> Served | None:
        return next((served for served in self.served if (served.group, served.kind) == (group, kind)), None)

    async def refresh(self, reader: Reader, *, thorough: bool) -> None:
        """Unless thorough, it takes one request as long as no group is doubted or has other versions."""
        doubted, self.doubted = self.doubted, set()
        wanted = {name: each for name, each in (await read_groups(reader)).items() if self._is_wanted(name)}
        again = wanted.keys() if thorough else doubted
        changed = [
            name for name in wanted if name in again or self._groups.get(name, [()])[0] != wanted[name]
        ]
        found = await asyncio.gather(*(tried(read_group, reader, name, wanted[name]) for name in changed))
        groups = {name: known for name, known in self._groups.items() if name in wanted}
        for name, kinds in zip(changed, found, strict=True):
            if isinstance(kinds, list):
                groups[name] = wanted[name], [served for served in kinds if api_of(name, served.kind)]
            # Only Cluster API's own groups are worth failing for. Others are tried again next time.
            elif name in (CAPI, f"controlplane.{CAPI}") or not isinstance(kinds, ApiError):
                raise kinds
        self._groups = groups

    def _is_wanted(self, group: str) -> bool:
        return group in _GROUPS or group in self.referred or "infrastructure.cluster." in group


async def read_groups(reader: Reader) -> dict[str, tuple[str, ...]]:
    """The versions of every API group, the preferred one first."""
    versions = {}
    for group in (await reader.read("/apis", _GroupList)).groups or ():
        every = filter(None, (group.preferred_version, *(group.versions or ())))
        versions[group.name] = tuple(dict.fromkeys(entry.version for entry in every))
    return versions


async def read_group(reader: Reader, group: str, versions: tuple[str, ...]) -> list[Served]:
    """Every kind of the group that can be listed."""
    found: dict[str, tuple[_Resource, list[str]]] = {}
    paths = (f"/apis/{group}/{version}" if group else f"/api/{version}" for version in versions)
    replies = await asyncio.gather(*(tried(reader.read, path, _Resources) for path in paths))
    for version, reply in zip(versions, replies, strict=True):
        if isinstance(reply, Unavailable):
            if reply.status == 404 and len(versions) > 1:
                continue
            raise reply
        for resource in reply.resources or ():
            if "/" not in resource.name and (resource.verbs is None or "list" in resource.verbs):
                served = found.setdefault(resource.kind, (resource, []))[1]
                # The stored version needs no conversion webhook, and an upgrade takes those down.
                stored = resource.storage_version_hash == _storage_hash(group, version, resource.kind)
                served.insert(0 if stored else len(served), version)
    return [Served(group, r.kind, r.name, r.namespaced, tuple(served)) for r, served in found.values()]


def _storage_hash(group: str, version: str, kind: str) -> str:
    return base64.b64encode(hashlib.sha256(f"{group}/{version}/{kind}".encode()).digest()[:8]).decode()
