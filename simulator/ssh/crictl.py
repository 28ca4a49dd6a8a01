"""A simulated node's crictl, and the etcdctl inside its etcd container."""

import json
from typing import Any, NamedTuple

from simulator.ssh.node import Member, NodeContainer, SimulatedNode


class Reply(NamedTuple):
    output: str = ""
    errors: str = ""
    status: int = 0


def crictl(node: SimulatedNode, words: list[str]) -> Reply:
    match words:
        case ["ps", "-a", *_]:
            return _json({"containers": [_listed(container) for container in node.containers]})
        case ["images", *_]:
            return _json({"images": [{"repoTags": [name], "size": "744000"} for name in node.images]})
        case ["stats", *_]:
            return _json({"stats": [_stats(c) for c in node.containers if c.state == "running"]})
        case ["stop", *_, id] if container := _find(node, id):
            node.stop_container(container)
            return Reply(f"{id}\n")
        case ["logs", *options, id] if container := _find(node, id):
            stamp = f"{container.created:%Y-%m-%dT%H:%M:%S.%fZ} " if "--timestamps" in options else ""
            return Reply(errors="".join(stamp + line for line in container.log.splitlines(keepends=True)))
        case ["exec", id, "etcdctl", *rest] if (etcd := node.running("etcd")) and etcd is _find(node, id):
            return _etcdctl(node, [word for word in rest if "=" not in word])
        case ["stop" | "exec" | "logs", *_]:
            return _fatal("rpc error: code = NotFound desc = an error occurred when try to find container")
    return _fatal("the simulated crictl does not have that command")


def _find(node: SimulatedNode, id: str) -> NodeContainer | None:
    return next((container for container in node.containers if id and container.id.startswith(id)), None)


def _json(value: Any) -> Reply:
    return Reply(json.dumps(value, indent=2) + "\n")


def _fatal(message: str) -> Reply:
    return Reply(errors=f'level=fatal msg="{message}"\n', status=1)


def _attributes(container: NodeContainer) -> dict[str, Any]:
    labels = {"io.kubernetes.pod.name": container.pod, "io.kubernetes.pod.namespace": container.namespace}
    return {
        "id": container.id,
        "metadata": {"name": container.name, "attempt": container.attempt},
        "labels": labels,
    }


def _listed(container: NodeContainer) -> dict[str, Any]:
    created = str(int(container.created.timestamp()) * 10**9)
    return _attributes(container) | {"state": f"CONTAINER_{container.state.upper()}", "createdAt": created}


def _stats(container: NodeContainer) -> dict[str, Any]:
    return {
        "attributes": _attributes(container),
        "cpu": {"usageNanoCores": {"value": str(container.cpu_millis * 10**6)}},
        "memory": {"workingSetBytes": {"value": str(container.memory_bytes)}},
    }


def _etcdctl(node: SimulatedNode, words: list[str]) -> Reply:
    members = node.etcd_members or [Member(node.name, node.address)]
    voters = [member for member in members if not member.learner]
    quorum = 2 * sum(member.healthy for member in voters) > len(voters)
    match words:
        case ["endpoint", "health", *options] if "--cluster" not in options:
            own = all(member.healthy for member in members if member.address == node.address)
            return _health(node, {"127.0.0.1": quorum and own})
        case _ if not quorum:
            return Reply(errors="Error: context deadline exceeded\n", status=1)
        case ["endpoint", "health", *_]:
            return _health(node, {m.address: m.healthy and not m.learner for m in members if m.name})
        case ["member", "list", *_]:
            return _json({"members": [_member(member) for member in members]})
        case ["member", "remove", id]:
            return _remove(node, id)
        case ["alarm", "list"]:
            return Reply("".join(f"memberID:{members[0].id} alarm:{alarm}\n" for alarm in node.etcd_alarms))
    return Reply(errors="Error: the simulated etcdctl does not have that command\n", status=1)


def _remove(node: SimulatedNode, id: str) -> Reply:
    member = next((member for member in node.etcd_members if f"{member.id:x}" == id), None)
    if member is None:
        return Reply(errors="Error: etcdserver: member not found\n", status=1)
    node.etcd_members.remove(member)
    node.on_remove(member)
    return Reply(f"Member {id} removed from cluster\n")


def _member(member: Member) -> dict[str, Any]:
    started = {"name": member.name, "clientURLs": [f"https://{member.address}:2379"]} if member.name else {}
    learner = {"isLearner": True} if member.learner else {}
    return {"ID": member.id, "peerURLs": [f"https://{member.address}:2380"], **started, **learner}


def _health(node: SimulatedNode, answers: dict[str, bool]) -> Reply:
    """As from etcd 3.5, where a member that answers is unhealthy too while there is an alarm."""
    alarmed = f"Active Alarm(s): {' '.join(node.etcd_alarms)} " if node.etcd_alarms else ""
    rows = []
    for address, answered in answers.items():
        error = alarmed if answered else "context deadline exceeded"
        row = {"endpoint": f"https://{address}:2379", "health": not error}
        rows.append(row | {"error": error} if error else row)
    if all(row["health"] for row in rows):
        return Reply(json.dumps(rows) + "\n")
    return Reply(json.dumps(rows) + "\n", "Error: unhealthy cluster\n", 1)
