"""The commands that many findings give as next steps."""

from collections.abc import Sequence
from dataclasses import replace

from diagnosis.model.commands import KUBECTL, PIPE, Command, OutputOf, RunsOn, Shell, Word
from diagnosis.model.management import Machine
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import Linkable, link_to

CORE_CONTROLLER, KCP_CONTROLLER = "capi", "capi-kubeadm-control-plane"
CLOUD_INIT_LOG = ("sudo", "tail", "-n", "200", "/var/log/cloud-init-output.log")
CONTAINERS = ("sudo", "crictl", "ps", "-a")
CHECK_EXPIRY = ("sudo", "kubeadm", "certs", "check-expiration")


def on_management(*words: Word) -> Command:
    return Command(RunsOn.MANAGEMENT, (KUBECTL, *words))


def on_workload(*words: Word) -> Command:
    return Command(RunsOn.WORKLOAD, (KUBECTL, *words))


def on_node(snapshot: Snapshot, machine: Machine, *words: Word) -> Command:
    return Command(RunsOn.NODE, words, machine.name, snapshot.address_of(machine))


PROVIDERS = on_management("get", "deployments", "-A", "-l", "cluster.x-k8s.io/provider")


def about(item: Linkable, verb: str, *words: Word, version: str = "") -> Command:
    """For an object of either cluster. A patch of a field that has moved needs its API version."""
    link = link_to(item)
    scope = ("-n", link.namespace) if link.namespace else ()
    if link.workload:
        return on_workload(*scope, verb, link.kind.lower(), link.name, *words)
    kind = ".".join(filter(None, (link.kind.lower(), version, link.group)))
    return on_management(*scope, verb, kind, link.name, *words)


def etcdctl(address: str) -> list[str]:
    """Logs in on the kubeadm node of that address, where etcd listens on the loopback address of its own family."""
    host, folder = "[::1]" if ":" in address else "127.0.0.1", "/etc/kubernetes/pki/etcd"
    login = [f"--cacert={folder}/ca.crt", f"--cert={folder}/server.crt", f"--key={folder}/server.key"]
    return ["etcdctl", f"--endpoints=https://{host}:2379", *login]


def one_after_another(commands: Sequence[Command]) -> Command:
    """As one line, which stops at the first that fails."""
    words = [word for command in commands for word in (Shell("&&"), *command.words)]
    return replace(commands[0], words=tuple(words[1:]))


def describe(item: Linkable) -> Command:
    return about(item, "describe")


def journal(snapshot: Snapshot, machine: Machine, *units: str) -> Command:
    flags = (word for unit in units for word in ("-u", unit))
    return on_node(snapshot, machine, "sudo", "journalctl", *flags, "-n", "200", "--no-pager")


def deployment_log(namespace: str, name: str) -> Command:
    return on_management("-n", namespace, "logs", f"deploy/{name}", "--all-containers", "--tail=2000")


def controller_log(snapshot: Snapshot, controller: str = KCP_CONTROLLER) -> Command:
    deployment = f"{controller}-controller-manager"
    namespace: Word = f"{controller}-system"
    if snapshot.cluster and snapshot.cluster.on_supervisor:
        namespace = OutputOf((KUBECTL, "get", "deploy", "-A", PIPE, "awk", f"/{deployment}/ {{print $1}}"))
    return on_management("-n", namespace, "logs", f"deploy/{deployment}", "-c", "manager", "--tail=2000")
