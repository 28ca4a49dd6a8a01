"""What a server says of its kinds."""

from collections.abc import Iterable

from simulator.world.kinds import Kind
from simulator.world.parts import Object

SHORT_NAMES = {"Namespace": ["ns"], "Deployment": ["deploy"], "PodDisruptionBudget": ["pdb"]}
VERBS = ("create", "delete", "get", "list", "patch", "update", "watch")


def discovery(kinds: Iterable[Kind]) -> dict[str, Object]:
    """The discovery documents, by path."""
    groups: dict[str, Object] = {}
    schemas: Object = {}
    pages: dict[str, Object] = {
        "/api": {"kind": "APIVersions", "versions": ["v1"]},
        "/openapi/v3": {"paths": schemas},
    }
    for kind in kinds:
        group, version = kind.group, kind.version
        path = f"/apis/{kind.api_version}" if group else "/api/v1"
        if path not in pages:
            pages[path] = {"kind": "APIResourceList", "groupVersion": kind.api_version, "resources": []}
            pages[f"/openapi/v3{path}"] = {"openapi": "3.0.0", "paths": {}}
            schemas[path[1:]] = {"serverRelativeURL": f"/openapi/v3{path}"}
            if group:
                served = {"groupVersion": kind.api_version, "version": version}
                groups.setdefault(group, {"name": group, "versions": [], "preferredVersion": served})
                groups[group]["versions"].append(served)
        names = {"name": kind.plural, "singularName": kind.name.lower(), "kind": kind.name}
        more = {"namespaced": kind.namespaced, "verbs": VERBS, "shortNames": SHORT_NAMES.get(kind.name, [])}
        pages[path]["resources"].append(names | more)
        # kubectl creates nothing until it has read that the server validates fields.
        patch: Object = {"parameters": [{"name": "fieldValidation", "in": "query"}]}
        patch["x-kubernetes-group-version-kind"] = {"group": group, "version": version, "kind": kind.name}
        pages[f"/openapi/v3{path}"]["paths"][f"{path}/{kind.plural}"] = {"patch": patch}
    return pages | {"/apis": {"apiVersion": "v1", "kind": "APIGroupList", "groups": list(groups.values())}}
