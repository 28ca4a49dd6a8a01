"""A stall of `fix_stalls` on the lab's real API servers. The test plays Cluster API's controllers and the kubelet."""

import asyncio
import contextlib
import json
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from app.config.settings import Settings
from collectors.options import Access, SshOptions
from diagnosis.model.controllers import PROVIDER_LABEL
from tests.lab.apiserver import CRDS
from tests.lab.client import ApiError
from tests.lab.install import program
from tests.lab.process import Process
from tests.lab.scene import Scene
from tests.support.build import CAPI, KEY, NOW
from tests.support.fix_rig import CONTROLLER_MANAGER, PATIENCE, with_roles
from tests.support.fix_stalls import target_of

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
# Their age is not read, and etcd keeps them under other keys.
_THROUGH_THE_API = ("Event", "Lease", "HorizontalPodAutoscaler", "PersistentVolumeClaim")


def publish(lab, *items):
    """With the builder's clock moved to the present, and with its UIDs and ages, which the API would not take."""
    shift = datetime.now(UTC) - NOW

    def moved(match):
        return f"{datetime.fromisoformat(match[0]) + shift:%Y-%m-%dT%H:%M:%S}"

    for item in items:
        server, stored = getattr(lab, target_of(item).api), json.loads(_TIME.sub(moved, json.dumps(item)))
        if item["kind"] == "Event":
            stored["involvedObject"]["namespace"] = item["metadata"]["namespace"]
        if item["kind"] in _THROUGH_THE_API:
            server.admin.put({key: value for key, value in stored.items() if value != {}})
        else:
            server.overwrite(stored)


@contextlib.contextmanager
def standing(lab, stall):
    lab.release()
    for server, namespaces in ((lab.management, ("retail", "capi-system")), (lab.workload, ("payments",))):
        for name in namespaces:
            server.admin.put({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    publish(lab, *stall.objects)
    access = Access(kubeconfig=str(lab.management.kubeconfig()), ssh=SshOptions(enabled=False))
    settings = Settings(access=access, audit_log=Path(tempfile.mkdtemp(dir=lab.folder)) / "audit.jsonl")
    definition = lab.management.admin.request("GET", f"{CRDS}/clusters.{CAPI}")
    with with_roles(lab, Scene(settings, [], KEY, None, {}, {})) as rig:
        # As clusterctl installs it. The lab keeps its definitions from one test to the next.
        lab.management.admin.patch(definition, {"metadata": {"labels": {PROVIDER_LABEL: "cluster-api"}}})
        try:
            yield rig
        finally:
            lab.management.admin.patch(definition, {"metadata": {"labels": None}})


@contextlib.contextmanager
def controller_manager(server):
    """The real controllers of Deployments, ReplicaSets and disruption budgets."""
    command = [
        program("kube-controller-manager"),
        f"--kubeconfig={server.kubeconfig(CONTROLLER_MANAGER)}",
        "--controllers=deployment,replicaset,disruption",
        "--leader-elect=false",
        "--secure-port=0",
    ]
    process = Process(command, server.folder / "controller-manager.log")
    try:
        yield
    finally:
        process.stop()


def start_pod(server, pod, node):
    """As the scheduler and the kubelet would."""
    binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"kind": "Node", "name": node}}
    path = server.admin.path("v1", "Pod", pod["metadata"]["namespace"], pod["metadata"]["name"])
    server.admin.request("POST", f"{path}/binding", binding)
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    server.admin.request("PATCH", f"{path}/status", {"status": status}, "application/merge-patch+json")


async def pending_pods(server, namespace, wanted):
    def pending():
        pods = [pod for pod in server.admin.items("v1", "Pod", namespace) if not pod["spec"].get("nodeName")]
        return pods if len(pods) == wanted else None

    return await eventually(pending)


def evict(server, namespace, name):
    """A real eviction, as a drain asks for one. Gives the HTTP status."""
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    try:
        server.admin.request("POST", f"/api/v1/namespaces/{namespace}/pods/{name}/eviction", eviction)
    except ApiError as error:
        return error.status
    return 201


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not (result := condition()):
            await asyncio.sleep(0.05)
    return result
