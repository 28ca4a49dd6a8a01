"""A small made-up cluster whose upgrade waits on a new control plane node, as kubectl would print it."""

import io
import json
import tarfile
import zipfile
from datetime import UTC, datetime, timedelta

import yaml

from app.config.settings import Settings
from app.session.build import saved_sessions
from collectors.saved.load import load_each

OLD, NEW = "v1.30.13+vmware.1", "v1.31.9+vmware.1"
BEGAN = datetime(2026, 1, 10, 10, tzinfo=UTC)
SAVED = BEGAN + timedelta(hours=1)
LONG_AGO = BEGAN - timedelta(days=30)
CAPI = "cluster.x-k8s.io/v1beta1"
COMPONENTS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")

FATAL = (
    "error execution phase control-plane-join/etcd: error creating local etcd static pod manifest file:"
    " etcdserver: can only promote a learner member which is in sync with leader"
)
JOINING = """\
Cloud-init v. 24.1 running 'modules:final' at Sat, 10 Jan 2026 10:01:00 +0000. Up 20.11 seconds.
[preflight] Running pre-flight checks
[check-etcd] Checking that the etcd cluster is healthy
[etcd] Announced new etcd member joining to the existing etcd cluster
"""
FAILED_JOIN = f"{JOINING}{FATAL}\n!!! [2026-01-10T10:04:00+00:00] fatal error, exiting\n"
HEALTHY_JOIN = f"{JOINING}This node has joined the cluster and a new control plane instance was created:\n"


def stamp(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def condition(kind, status="True", since=LONG_AGO, **more):
    return {"lastTransitionTime": stamp(since), "status": status, "type": kind, **more}


def thing(api_version, kind, name, namespace="", created=LONG_AGO, metadata=(), **body):
    meta = {
        "creationTimestamp": stamp(created),
        "name": name,
        "resourceVersion": "100",
        "uid": f"{kind}-{name}",
    }
    meta |= ({"namespace": namespace} if namespace else {}) | dict(metadata)
    return {"apiVersion": api_version, "kind": kind, "metadata": meta, **body}


def management(name="shop", namespace="team-a", stalled=True, seen=SAVED):
    """`seen` is the last time in the objects."""
    labels = {"cluster.x-k8s.io/cluster-name": name}
    plane_api = f"controlplane.{CAPI}"
    plane = {"apiVersion": plane_api, "kind": "KubeadmControlPlane", "name": f"{name}-cp"}
    machines = [machine(name, namespace, suffix, OLD, LONG_AGO) for suffix in ("a", "b", "c")]
    machines += [machine(name, namespace, "new", NEW, BEGAN, joined=False)] * stalled
    counts = {"replicas": len(machines), "readyReplicas": 3, "updatedReplicas": 1 if stalled else 3}
    return [
        thing(
            CAPI,
            "Cluster",
            name,
            namespace,
            metadata={
                "labels": {"team": namespace},
                "managedFields": [{"subresource": "status", "time": stamp(seen)}] if seen else [],
            },
            spec={"controlPlaneEndpoint": {"host": "192.0.2.10", "port": 6443}, "controlPlaneRef": plane},
            status={"phase": "Provisioned", "conditions": [condition("Ready")]},
        ),
        thing(
            plane_api,
            "KubeadmControlPlane",
            f"{name}-cp",
            namespace,
            metadata={"labels": labels},
            spec={"replicas": 3, "version": NEW if stalled else OLD},
            status={"version": OLD, **counts},
        ),
        *machines,
    ]


def machine(cluster, namespace, suffix, version, created, joined=True):
    name = f"{cluster}-cp-{suffix}"
    labels = {"cluster.x-k8s.io/cluster-name": cluster, "cluster.x-k8s.io/control-plane": ""}
    unhealthy = {"reason": "EtcdMemberUnhealthy", "severity": "Error", "message": "Missing etcd member"}
    etcd = condition(
        "EtcdMemberHealthy", *(("True",) if joined else ("False",)), created, **({} if joined else unhealthy)
    )
    ready = [condition(kind, since=created) for kind in ("Ready", "InfrastructureReady", "NodeHealthy")]
    status = {"phase": "Running", "lastUpdated": stamp(created), "nodeRef": {"name": name}}
    status |= {"bootstrapReady": True, "infrastructureReady": True, "conditions": [*ready, etcd]}
    spec = {"clusterName": cluster, "providerID": f"vsphere://{name}", "version": version}
    return thing(CAPI, "Machine", name, namespace, created, {"labels": labels}, spec=spec, status=status)


def nodes(name="shop", stalled=True, namespace=None):
    """With a namespace, they carry Cluster API's annotations."""
    owner = {"cluster.x-k8s.io/cluster-name": name, "cluster.x-k8s.io/cluster-namespace": namespace}
    found = []
    for suffix in ("a", "b", "c", *["new"] * stalled):
        created = BEGAN if suffix == "new" else LONG_AGO
        labels = {} if suffix == "new" else {"node-role.kubernetes.io/control-plane": ""}
        metadata = {"labels": labels, "annotations": owner if namespace else {}}
        version = {"kubeletVersion": NEW if suffix == "new" else OLD}
        status = {"conditions": [condition("Ready", since=created)], "nodeInfo": version}
        found.append(thing("v1", "Node", f"{name}-cp-{suffix}", "", created, metadata, status=status))
    return found


def pod(name, namespace, node):
    status = {"phase": "Running", "conditions": [condition("Ready")]}
    return thing("v1", "Pod", name, namespace, spec={"nodeName": node}, status=status)


def pods(name="shop"):
    hosts = [f"{name}-cp-{suffix}" for suffix in "abc"]
    return [pod(f"{component}-{node}", "kube-system", node) for node in hosts for component in COMPONENTS]


def budget(namespace="apps"):
    return thing("policy/v1", "PodDisruptionBudget", "db", namespace, status={"disruptionsAllowed": 1})


def listing(objects):
    return {"apiVersion": "v1", "items": objects, "kind": "List", "metadata": {"resourceVersion": ""}}


def as_yaml(value):
    return yaml.dump(json.loads(json.dumps(value)), Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper))


def as_json(value):
    return json.dumps(value, indent=4) + "\n"


def recording(objects, at=BEGAN, until=SAVED, cluster="team-a/shop"):
    """With no header, as a plain watch would write it."""
    lines = [
        {
            "at": stamp(at),
            "api": "management" if "x-k8s" in item["apiVersion"] else "workload",
            "cluster": cluster,
            "type": "ADDED",
            "object": item,
        }
        for item in objects
    ]
    return "".join(f"{json.dumps(line)}\n" for line in [*lines, {"at": stamp(until), "note": "stalled"}])


def journal(text, program, host="shop-cp-new", at=SAVED):
    """As `journalctl -o json` prints it."""
    common = {"__REALTIME_TIMESTAMP": f"{at.timestamp():.0f}000000", "_HOSTNAME": host, "PRIORITY": "6"}
    entries = (
        {"MESSAGE": line, **common, "_SYSTEMD_UNIT": f"{program}.service"} for line in text.splitlines()
    )
    return "".join(f"{json.dumps(entry)}\n" for entry in entries)


def save(path, content):
    """A list of objects is saved as a YAML List."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(content))
    return path


def as_bytes(content):
    content = as_yaml(listing(content)) if isinstance(content, list) else content
    return content if isinstance(content, bytes) else content.encode()


def packed(files, form="tar.gz"):
    """An archive of these contents, by their names."""
    data = io.BytesIO()
    if form == "zip":
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), as_bytes(content), zipfile.ZIP_DEFLATED)
        return data.getvalue()
    with tarfile.open(fileobj=data, mode=f"w:{form.partition('.')[2]}") as archive:
        for name, content in files.items():
            member, body = tarfile.TarInfo(name), as_bytes(content)
            member.size = len(body)
            archive.addfile(member, io.BytesIO(body))
    return data.getvalue()


def read_recording(path):
    """Each (time, update or note) of a file."""
    return load_each([path], ())[0].entries()


def snapshots(*paths, at=None):
    """By cluster name."""
    return {key.name: view.snapshot for key, view in saved_sessions(Settings(), paths, at)[0].views.items()}
