"""Each request that a step sends, as the audit log stores it, with the kubectl or ssh command that equals it."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from diagnosis.fixes.actions import Create, RemoveLearner, Restart, Target, Write
from diagnosis.fixes.changes import json_patch
from diagnosis.model.commands import CURRENT_CONTEXT, KubectlAccess
from diagnosis.model.field_change import Change, Named
from diagnosis.model.kubectl import etcdctl

# Without a timeout crictl kills at once, and kube-vip releases neither its Lease nor the address.
CRICTL_STOP = ("crictl", "stop", "--timeout", "10")


class Intent(Struct, frozen=True, kw_only=True, omit_defaults=True):
    # patch, create, delete, stop or remove.
    action: str
    server: str
    identity: str
    target: Target
    uid: str = ""
    subresource: str = ""
    changes: tuple[Change, ...] = ()
    command: str
    undoable: bool = False


@dataclass(frozen=True)
class Route:
    """How a step reaches its object: an API server, or a node over SSH."""

    server: str
    identity: str
    # With the flags of this route.
    kubectl: KubectlAccess = CURRENT_CONTEXT
    # The words of the ssh command, on a route to a node.
    ssh: tuple[str, ...] = ()

    def command(self, *words: str) -> str:
        """The words are for sudo on a node, and otherwise for kubectl."""
        if self.ssh:
            return shlex.join((*self.ssh, "sudo", *words))
        return self.kubectl.with_kubeconfig(f"{self.kubectl.program} {shlex.join(words)}")

    def intent(self, action: str, target: Target, command: str, **fields: Any) -> Intent:
        server, identity = self.server, self.identity
        return Intent(
            action=action, server=server, identity=identity, target=target, command=command, **fields
        )


def of_write(write: Write, route: Route) -> Intent:
    return route.intent(
        write.verb,
        write.target,
        _kubectl(write, route),
        uid=write.uid,
        subresource=write.subresource,
        changes=write.edits or write.marking,
        undoable=write.undoable,
    )


def pod_delete(restart: Restart, route: Route, uid: str = "") -> Intent:
    pod = restart.pod
    command = route.command("-n", pod.namespace, "delete", "pod", pod.name, "--force", "--grace-period=0")
    return route.intent("delete", pod, command, uid=uid)


def container_stop(restart: Restart, route: Route) -> Intent:
    target = Target("ssh", "", "Container", restart.machine, "kube-vip")
    command = route.command(*CRICTL_STOP, restart.container[:13])
    change = Change(("state",), "running", "exited")
    return route.intent("stop", target, command, uid=restart.container, changes=(change,))


def learner_removal(removal: RemoveLearner, route: Route) -> Intent:
    in_pod = ("-n", "kube-system", "exec", f"etcd-{removal.node}", "--")
    entry = ("crictl", "exec", removal.container[:13]) if removal.container else in_pod
    target = Target("etcd", "", "EtcdMember", name=removal.member.id)
    change = Change(("learner",), ", ".join(removal.member.peer_urls), None)
    return route.intent("remove", target, route.command(*entry, *etcdctl_removal(removal)), changes=(change,))


def etcdctl_removal(removal: RemoveLearner) -> list[str]:
    return [*etcdctl(removal.address), "--command-timeout=10s", "member", "remove", removal.member.id]


def _kubectl(write: Write, route: Route) -> str:
    """Empty for a receipt, which only stallwatch needs."""
    access, start = route.kubectl, route.kubectl.program
    if write.target.namespace:
        start += f" -n {shlex.quote(write.target.namespace)}"
    if isinstance(write, Create):
        return access.with_kubeconfig(f"printf %s {_json_word(write.body)} | {start} create -f -")
    name = f"{write.target.resource}/{write.target.name}"
    commands = [_edit(write, name)] if write.edits else []
    # A pasted undo must not leave the mark behind.
    for change in write.marking:
        if change.after is None:
            verb = "label" if change.path[1] == "labels" else "annotate"
            commands.append(shlex.join((verb, name, f"{change.path[2]}-")))
    return access.with_kubeconfig(" && ".join(f"{start} {command}" for command in commands))


def _edit(patch: Write, name: str) -> str:
    if words := _plain_words(patch, name):
        return shlex.join(words)
    # A command may be run long after the preview, when an index could mean another item. So names are tested.
    operations = json_patch(patch.document, patch.changes)
    edits = [each for each in operations if each["op"] != "test" or each["path"].endswith("/name")]
    return f"{shlex.join(('patch', name, '--type=json', '-p'))} {_json_word(edits)}"


def _plain_words(patch: Write, name: str) -> tuple[str, ...]:
    edits = patch.edits
    if patch.scales:
        return "scale", name, f"--current-replicas={edits[0].before}", f"--replicas={edits[0].after}"
    if all(edit.path[:2] == ("metadata", "annotations") for edit in edits):
        pairs = (f"{e.path[2]}-" if e.after is None else f"{e.path[2]}={e.after}" for e in edits)
        replaces = any(edit.before is not None and edit.after is not None for edit in edits)
        return "annotate", name, *pairs, *(("--overwrite",) if replaces else ())
    if all(edit.path[-1] == "image" for edit in edits):
        images = (f"{part.name}={e.after}" for e in edits for part in e.path if isinstance(part, Named))
        return "set", "image", name, *images
    return ()


def _json_word(value: object) -> str:
    # CEL is full of single quotes, which a shell word could only hold as '"'"'.
    return shlex.quote(json.dumps(value, separators=(",", ":")).replace("'", "\\u0027"))
