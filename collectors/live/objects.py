"""One object as YAML, and one pod's log, fetched when the user asks for them."""

import json

import yaml
from msgspec import Struct

from collectors.errors import Unavailable
from collectors.kube.allowlist import allows, resource_path
from collectors.kube.client import Reader
from collectors.kube.errors import ApiError
from collectors.live.references.controllers import pods_of
from collectors.watch.discovery import GroupList, read_group
from collectors.wire.controllers import WireController
from collectors.wire.meta import LAST_APPLIED
from diagnosis.model.trace import ObjectLink
from diagnosis.text.fields import mask_fields
from diagnosis.text.masking import KeyBlocks
from diagnosis.text.sanitize import clean

LOG_LINES = 500
LOG_BYTES = 4 * 2**20
LOG_CONTAINERS = 6
LONGEST_VALUE = 20_000


class _Container(Struct, rename="camel"):
    name: str
    ready: bool = False
    restart_count: int = 0


class _Containers(Struct, rename="camel"):
    containers: list[_Container] = []
    init_containers: list[_Container] = []
    container_statuses: list[_Container] = []
    init_container_statuses: list[_Container] = []


class _Pod(Struct):
    spec: _Containers
    status: _Containers | None = None


async def object_yaml(reader: Reader, link: ObjectLink) -> str:
    path, kind = await _path_of(reader, link), link.kind
    try:
        document = json.loads((await reader.get(path)).decode(errors="replace"))
        metadata = document["metadata"]
        metadata.pop("managedFields", None)
        (metadata.get("annotations") or {}).pop(LAST_APPLIED, None)
        return yaml.safe_dump(
            mask_fields(document, limit=LONGEST_VALUE), sort_keys=False, allow_unicode=True, width=200
        )
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
        raise Unavailable(f"The server's reply is not a {kind}.") from None


async def _path_of(reader: Reader, link: ObjectLink) -> str:
    """A link has neither the version nor the plural. The allow-list keeps out most of the core group."""
    versions: tuple[str, ...] = ("v1",)
    if link.group:
        groups = (await reader.read("/apis", GroupList)).groups or ()
        versions = next((group.in_order() for group in groups if group.name == link.group), ())
    served = next(
        (each for each in await read_group(reader, link.group, versions) if each.kind == link.kind), None
    )
    if served is None:
        raise Unavailable(f"The server has no kind {link.kind}.")
    path = served.path(served.versions[0], link.namespace, link.name)
    if link.kind in ("Secret", "ConfigMap") or not allows("GET", path):
        raise Unavailable(f"stallwatch does not read {link.kind} objects. Use kubectl for this one.")
    return path


async def controller_log(reader: Reader, link: ObjectLink) -> list[str]:
    """Of each of its pods, since any may be the leader."""
    path = resource_path("apps/v1", "deployments", link.namespace, link.name)
    deployment = (await reader.read(path, WireController)).to_model("apps", "Deployment")
    pods = await pods_of(reader, deployment)
    if not pods:
        raise Unavailable(f"The Deployment {deployment.namespace}/{deployment.name} has no pod.")
    lines: list[str] = []
    for name in (pod.metadata.name for pod in reversed(pods)):
        try:
            found = await pod_log(reader, deployment.namespace, name)
        except Unavailable as error:
            if len(pods) == 1:
                raise
            found = [str(error)]
        lines += [f"==> pod {clean(name)} <==", *found] if len(pods) > 1 else found
    return lines


async def pod_log(reader: Reader, namespace: str, name: str) -> list[str]:
    """Each container's last lines. Those that are not ready come last, which is where a pane opens."""
    path = resource_path("v1", "pods", namespace, name)
    pod = await reader.read(path, _Pod)
    status = pod.status or _Containers()
    states = {state.name: state for state in (*status.init_container_statuses, *status.container_statuses)}
    failing_init = [c for c in pod.spec.init_containers if not states.get(c.name, c).ready]
    main = sorted((states.get(c.name, c) for c in pod.spec.containers), key=lambda c: not c.ready)
    containers = [*main, *(states.get(c.name, c) for c in failing_init[:1])][-LOG_CONTAINERS:]
    lines: list[str] = []
    errors = []
    for container in containers:
        try:
            found = await _container_log(reader, path, container)
        except ApiError as error:
            errors.append(error)
            found = [str(error)]
        lines += [f"==> {clean(container.name)} <==", *found] if len(containers) > 1 else found
    if errors and len(errors) == len(containers):
        raise Unavailable(f"Cannot read the log of {namespace}/{name}: {errors[-1]}")
    return lines


async def _container_log(reader: Reader, path: str, container: _Container) -> list[str]:
    query: dict[str, str | int] = {
        "container": container.name,
        "tailLines": LOG_LINES,
        "limitBytes": LOG_BYTES,
    }
    reply = await reader.ask(f"{path}/log", query)
    if container.restart_count and (reply.status == 400 or not reply.body):
        reply = await reader.ask(f"{path}/log", query | {"previous": "true"})
    if reply.status != 200:
        raise reply.error()
    keys = KeyBlocks()
    text = reply.body.decode(errors="replace").removesuffix("\n")
    return [clean(keys.mask(line)) for line in text.split("\n")] if text else []
