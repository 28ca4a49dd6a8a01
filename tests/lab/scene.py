"""A demo scenario, played on the lab's real API servers and on a real sshd per node.

    with staged(lab, "kube-vip-lost") as scene:     # at its stall; its fixes cure it
        session = live_session(scene.settings)      # or: ["stallwatch", "check", *scene.flags]
        ...
        assert lab.workload.writes() == []

No kubelet runs, so there are no pod logs. A real server cannot be made to lose its quorum or to let
its certificate expire, so in those two scenarios it is merely out of reach.
"""

import contextlib
import http.client
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path

from app.config.settings import Settings
from collectors.options import Access, SshOptions
from diagnosis.model.meta import ClusterKey
from simulator.nodes import Nodes
from simulator.objects.access import secrets
from simulator.objects.controllers import controller_objects
from simulator.objects.render import shared_objects
from simulator.runner import Play
from simulator.scenarios import find
from simulator.ssh.node import SimulatedNode
from simulator.world.parts import Object
from tests.lab.apiserver import ApiServer
from tests.lab.client import ApiError
from tests.lab.crds import POD_METRICS
from tests.lab.lab import Lab
from tests.lab.network import Forwarder
from tests.lab.process import free_port, wait_for
from tests.lab.sshd import Key, NodeSshd, Sshd
from tests.lab.webhook import DenyingWebhook

TICK_SECONDS = 0.2
TIMES = ("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds")
# Nothing reads the ages of the other built-in kinds.
AGED = ("Node", "Pod", "DaemonSet")


@dataclass(frozen=True)
class Scene:
    settings: Settings
    # The same as flags of the command line.
    flags: list[str]
    key: ClusterKey
    play: Play
    # Both by the Machine's name.
    nodes: dict[str, SimulatedNode]
    sshds: dict[str, NodeSshd]


class ServerTarget:
    def __init__(self, server: ApiServer, webhook: DenyingWebhook | None = None) -> None:
        self._server = server
        self._admin = server.admin
        self._webhook = webhook

    @property
    def revision(self) -> int:
        return int(self._admin.request("GET", "/api/v1/namespaces?limit=1")["metadata"]["resourceVersion"])

    def items(self, api_version: str, kind: str, namespace: str) -> list[Object]:
        return self._admin.items(api_version, kind, namespace)

    def write(self, obj: Object, change: Object | None) -> Object:
        times = {key: obj["metadata"][key] for key in TIMES if key in obj["metadata"]}
        if change is None:
            stored = self._admin.put(self._with_real_webhook(_without_times(obj)))
        else:
            rest = _without_times(change)
            stored = (
                self._admin.patch(obj, rest) if rest else self._admin.request("GET", self._admin.path_of(obj))
            )
        aged = obj["kind"] in AGED or obj["apiVersion"].partition("/")[0].endswith(("x-k8s.io", "vmware.com"))
        if aged and stored["metadata"] | times != stored["metadata"]:
            self._server.overwrite(stored | {"metadata": stored["metadata"] | times})
        return stored

    def delete(self, obj: Object) -> None:
        with contextlib.suppress(ApiError):
            if obj["metadata"].get("finalizers"):
                self._admin.patch(obj, {"metadata": {"finalizers": None}})
            self._admin.delete(obj)

    def _with_real_webhook(self, obj: Object) -> Object:
        if self._webhook is None or "pods/portforward" not in str(obj.get("webhooks")):
            return obj
        return obj | {
            "webhooks": [hook | {"clientConfig": self._webhook.client_config} for hook in obj["webhooks"]]
        }


def _without_times(obj: Object) -> Object:
    metadata = {key: value for key, value in obj.get("metadata", {}).items() if key not in TIMES}
    return {key: value for key, value in obj.items() if key != "metadata"} | (
        {"metadata": metadata} if metadata else {}
    )


class Sshds:
    def __init__(self, folder: Path, enabled: bool) -> None:
        self.key = Key(folder / "id")
        self.port = free_port()
        self.by_name: dict[str, NodeSshd] = {}
        self._folder = folder
        self._enabled = enabled

    def add(self, node: SimulatedNode) -> None:
        if self._enabled:
            self.by_name[node.name] = NodeSshd(
                node, self._folder / node.address, self.key, port=self.port
            ).__enter__()

    def remove(self, address: str) -> None:
        for name in [name for name, sshd in self.by_name.items() if sshd.host == address]:
            self.by_name.pop(name).__exit__()

    def close(self) -> None:
        while self.by_name:
            self.by_name.popitem()[1].__exit__()


@contextlib.contextmanager
def staged(
    lab: Lab,
    scenario: str,
    *,
    api: str | None = None,
    ssh: bool = True,
    pace: float = 0.2,
    at_stall: bool = True,
) -> Iterator[Scene]:
    """After a cure it takes a step every `pace` seconds. Tests may edit its objects meanwhile."""
    addresses = lab.subnet.addresses()[9:]
    play = Play(find(scenario).on(api), lambda: datetime.now(UTC), addresses, at_stall=at_stall)
    cluster = play.cluster
    lab.release()
    with contextlib.ExitStack() as stack:
        management, workload = lab.use(cluster.plan.api), lab.use_workload([POD_METRICS])
        management.admin.put({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "tkg-system"}})
        folder = Path(tempfile.mkdtemp(dir=lab.folder))
        sshds = stack.enter_context(contextlib.closing(Sshds(folder, ssh)))
        webhook = stack.enter_context(contextlib.closing(DenyingWebhook()))
        nodes, forwarders = Nodes(play, sshds), dict[str, Forwarder]()
        props = secrets(cluster, workload.authority, sshds.key.private)
        hung = cluster.control_plane.unseen_release

        def further():
            return [*props, *shared_objects(cluster), *(controller_objects(cluster) if hung else ())]

        play.listeners += [nodes.update, lambda: _route(play, workload, forwarders)]
        play.open(ServerTarget(management), ServerTarget(workload, webhook), further)
        if "admission webhook" in cluster.etcd_dial_error:
            wait_for(
                lambda: "denied" in port_forward(workload, f"etcd-{cluster.machines[0].name}"), "the webhook"
            )
        stack.enter_context(_ticking(play, pace))

        kubeconfig = str(management.kubeconfig())
        options = SshOptions(enabled=ssh, user=Sshd.user, port=sshds.port, pins=folder / "pins")
        settings = Settings(
            access=Access(kubeconfig=kubeconfig, ssh=options), audit_log=folder / "audit.jsonl"
        )
        login = ["--ssh-user", Sshd.user, "--ssh-port", str(sshds.port)] if ssh else ["--no-ssh"]
        key = ClusterKey(cluster.namespace, cluster.name)
        yield Scene(settings, ["--kubeconfig", kubeconfig, *login], key, play, nodes.by_name, sshds.by_name)


def port_forward(server: ApiServer, pod: str, namespace: str = "kube-system") -> str:
    """Why the server refuses a plain request for one. "Upgrade request required" means admitted."""
    try:
        return str(
            server.admin.request("GET", f"/api/v1/namespaces/{namespace}/pods/{pod}/portforward?ports=2379")
        )
    except ApiError as error:
        return str(error)


def _route(play: Play, workload: ApiServer, forwarders: dict[str, Forwarder]) -> None:
    cluster = play.cluster
    serving = {machine.address for machine in cluster.machines if cluster.runs(machine, "kube-apiserver")}
    serving |= {cluster.endpoint} if cluster.endpoint_up else set()
    if cluster.certificates_expired or not cluster.has_quorum:
        serving = set()
    for address in forwarders.keys() - serving:
        forwarders.pop(address).stop()
    for address in serving - forwarders.keys():
        forwarders[address] = workload.serve_at(address)


@contextlib.contextmanager
def _ticking(play: Play, pace: float) -> Iterator[None]:
    done = threading.Event()

    def tick() -> None:
        while not done.wait(TICK_SECONDS if play.stalled or play.over else min(pace, TICK_SECONDS)):
            # A test may have stopped a server. No time is skipped, since that would rewrite every object.
            try:
                play.tick(pace, skip=False)
            except (OSError, http.client.HTTPException):
                pass
            except ApiError as error:
                # A server that is starting does not serve its custom resources yet.
                if error.status != HTTPStatus.SERVICE_UNAVAILABLE:
                    raise

    with ThreadPoolExecutor(1) as thread:
        ticking = thread.submit(tick)
        try:
            yield
        finally:
            done.set()
            ticking.result()
