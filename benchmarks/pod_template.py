"""An application's pod, with the fields that a Deployment, a sidecar and a kubelet leave on a real one."""

import hashlib

from simulator.world.parts import Object

STARTED = "2025-11-03T08:15:00Z"
CONTAINERS = ("app", "proxy")
TOKEN = {"name": "kube-api-access", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}


def pod(namespace: str, name: str, node: str) -> Object:
    replica_set = name.rpartition("-")[0]
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": replica_set, "controller": True}
    metadata = {
        "namespace": namespace,
        "name": name,
        "generateName": f"{replica_set}-",
        "labels": {
            "app.kubernetes.io/name": "api",
            "app.kubernetes.io/instance": namespace,
            "app.kubernetes.io/version": "2.14.1",
            "app.kubernetes.io/managed-by": "Helm",
            "pod-template-hash": replica_set.rpartition("-")[2],
        },
        "annotations": {"checksum/config": _digest("config"), "prometheus.io/scrape": "true"},
        "ownerReferences": [owner | {"uid": "5d0c7f0e-3b1a-4c55-9a57-0e6f1b2c3d4e"}],
    }
    token = {"projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}
    spec = {
        "nodeName": node,
        "serviceAccountName": "api",
        "containers": [_container(container, 8080 + n) for n, container in enumerate(CONTAINERS)],
        "volumes": [{"name": "config", "configMap": {"name": "api"}}, {"name": TOKEN["name"], **token}],
    }
    addresses = {"hostIP": "192.0.2.20", "podIP": "100.96.4.17", "startTime": STARTED}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec} | {
        "status": addresses | status()
    }


def status(*, restarts: int = 0, crashing: bool = False) -> Object:
    """A crash leaves the phase at Running, as a kubelet does."""
    types = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    conditions = [
        {
            "type": name,
            "status": str(not (crashing and name.endswith("Ready"))),
            "lastTransitionTime": STARTED,
        }
        for name in types
    ]
    first, second = map(_running, CONTAINERS)
    first["restartCount"] = restarts
    if crashing:
        waiting = {"reason": "CrashLoopBackOff", "message": "back-off 10s restarting failed container=app"}
        first |= {"ready": False, "started": False, "state": {"waiting": waiting}}
        first["lastState"] = {"terminated": {"exitCode": 1, "reason": "Error"}}
    return {"phase": "Running", "conditions": conditions, "containerStatuses": [first, second]}


def _container(name: str, port: int) -> Object:
    settings = ("LOG_LEVEL", "DATABASE_HOST", "CACHE_HOST", "QUEUE_HOST", "TRACING_ENDPOINT")
    return {
        "name": name,
        "image": _image(name),
        "ports": [{"name": name, "containerPort": port}],
        "env": [{"name": setting, "value": f"{setting.lower()}.svc.cluster.local"} for setting in settings],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "512Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": port}},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/config"}, TOKEN],
    }


def _running(name: str) -> Object:
    return {
        "name": name,
        "image": _image(name),
        "imageID": f"registry.example.com/shop/{name}@sha256:{_digest(name)}",
        "containerID": f"containerd://{_digest(name * 2)}",
        "ready": True,
        "started": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": STARTED}},
    }


def _image(name: str) -> str:
    return f"registry.example.com/shop/{name}:2.14.1"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
