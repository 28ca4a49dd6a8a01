"""Finds the objects that one object owns.

Only the owned object knows of the link, and no request searches by owner. So the kinds that could hold
it are listed, those of the owner's provider first and most often.
"""

import asyncio

from collectors.errors import Unavailable, tried
from collectors.kube.client import Reader
from collectors.live.references.controllers import provider_groups
from collectors.live.references.lookups import KEPT_PERIODS, Forbidden, Found, Lookups, body_of, items_of
from collectors.watch.discovery import Served, read_groups
from collectors.wire.codecs import Codec
from collectors.wire.meta import Reference, WireObject
from diagnosis.model.meta import Kind, Ref
from diagnosis.model.reads import ReadOutcome
from diagnosis.text.format import listed

MOST_GROUPS = 40
MOST_KINDS = 100
MOST_OWNED = 20
PAGE_SIZE = 500
MOST_PAGES = 4
# These carry no failures, or should not be asked for at all.
SKIPPED_KINDS = ("Template", "Identity", "Secret", "Credential", "Token", "Review", "Report")

# The namespace and name of each object that has owners, by the owner's kind and name.
Index = dict[tuple[str, str], list[tuple[Reference, str, str]]]
_metadata_only = Codec(Kind.GENERIC, WireObject)


class OwnedSearch:
    def __init__(self, lookups: Lookups) -> None:
        self._lookups = lookups
        # The kinds in which an owner of each kind has had something.
        self._fruitful: set[tuple[str, Served]] = set()

    async def find(self, owner: Ref, age: float) -> Found:
        """Leaves out the kinds that are watched, whose objects the store has already."""
        problems: list[Unavailable] = []
        kinds, whole = await self._candidates(owner, problems)
        indexes = await asyncio.gather(*(tried(self._index, kind, owner, age) for kind in kinds))
        named = []
        for kind, index in zip(kinds, indexes, strict=True):
            if isinstance(index, Unavailable):
                # Most users may not list the kinds of other products, which are unlikely to matter.
                if kind.group == owner.group or (owner.kind, kind) in self._fruitful:
                    problems.append(index)
                whole = False
                continue
            for reference, namespace, name in index.get((owner.kind, owner.name), ()):
                if owner.uid in ("", reference.uid):
                    self._fruitful.add((owner.kind, kind))
                    named.append((kind, namespace, name))
        got = await asyncio.gather(*(tried(self._lookups.find, *each, age) for each in named[:MOST_OWNED]))
        problems += [item for item in got if isinstance(item, Unavailable)]
        objects = [item for each in got if isinstance(each, list) for item in each]
        detail = listed(dict.fromkeys(map(str, problems)), 2) if problems else ""
        detail = detail or ("" if whole else "Not every kind could be searched.")
        if objects or not problems:
            return Found(ReadOutcome.FOUND if objects else ReadOutcome.NOT_FOUND, detail, objects)
        refused = all(isinstance(problem, Forbidden) for problem in problems)
        return Found(ReadOutcome.FORBIDDEN if refused else ReadOutcome.FAILED, detail)

    async def _candidates(self, owner: Ref, problems: list[Unavailable]) -> tuple[list[Served], bool]:
        """The kinds to list, the likeliest first, and whether those are all that there are."""
        lookups = self._lookups
        recheck = lookups.timing.recheck
        groups = [group for group in await lookups.shared("/apis", recheck, read_groups) if _is_custom(group)]
        # Definitions are large, so they are read only where a choice must be made.
        labelled = await tried(provider_groups, lookups, owner) if len(groups) > MOST_GROUPS // 4 else set()
        own = set() if isinstance(labelled, Unavailable) else labelled
        groups.sort(key=lambda group: (group != owner.group, group not in own, not _is_near(group, owner)))
        chosen = groups[:MOST_GROUPS]
        read = await asyncio.gather(
            *(tried(lookups.kinds, group, recheck * KEPT_PERIODS) for group in chosen)
        )
        problems += [each for each in read[:1] if isinstance(each, Unavailable)]
        kinds = [
            kind
            for each in read
            if isinstance(each, list)
            for kind in each
            # An object in a namespace cannot own one that has none.
            if (kind.namespaced or not owner.namespace)
            and not any(word in kind.kind for word in SKIPPED_KINDS)
            and not lookups.management.watches(kind, owner.namespace)
        ]
        whole = chosen == groups and len(kinds) <= MOST_KINDS and all(isinstance(each, list) for each in read)
        return kinds[:MOST_KINDS], whole

    async def _index(self, kind: Served, owner: Ref, age: float) -> Index:
        timing = self._lookups.timing
        if kind.group == owner.group or (owner.kind, kind) in self._fruitful:
            age = max(age, timing.heartbeat * 2)
        else:
            age = max(age, timing.recheck * (0.5 if _is_near(kind.group, owner) else 2))
        key = ("owners", kind, owner.namespace)
        return await self._lookups.shared(key, age, lambda reader: _read_index(reader, kind, owner.namespace))


async def _read_index(reader: Reader, kind: Served, namespace: str) -> Index:
    index: Index = {}
    token = ""
    for _ in range(MOST_PAGES):
        query = {"limit": str(PAGE_SIZE), **({"continue": token} if token else {})}
        items, token = items_of(await body_of(reader, kind, namespace, query=query))
        for each in (_metadata_only.decode(item).metadata for item in items):
            for owner in each.owner_references:
                index.setdefault((owner.kind, owner.name), []).append((owner, each.namespace, each.name))
        if not token:
            return index
    raise Unavailable(f"There are over {PAGE_SIZE * MOST_PAGES} {kind}, too many to search.")


def _is_custom(group: str) -> bool:
    return "." in group and not group.endswith(".k8s.io")


def _is_near(group: str, owner: Ref) -> bool:
    return "cluster.x-k8s.io" in group or group.split(".")[-2:] == owner.group.split(".")[-2:]
