"""The workload cluster: real nodes, and what is true of them, read without the product."""

import base64
import itertools
import secrets
import ssl
from pathlib import Path

import asyncssh
import yaml

from tests.lab.client import ApiError, Client, Object
from tests.lab.kubeadm import bootstrap
from tests.lab.kubeadm.fetch import VERSIONS
from tests.lab.kubeadm.node import NETWORK, Node
from tests.lab.process import wait_for

ROLE = "node-role.kubernetes.io/control-plane"
PODS = "/api/v1/namespaces/kube-system/pods"


class Workload:
    def __init__(self, version: str, folder: Path) -> None:
        """Returns when `kubeadm init` has made a cluster of one node."""
        self.version = version
        # Each version has a range of its own, and uses no address twice.
        self._hosts = itertools.count(10 + 100 * VERSIONS.index(version))
        # No kube-vip moves it: it is a second address of the first node.
        self.endpoint = f"{NETWORK}.{next(self._hosts)}"
        self.key = folder / "id_ed25519"
        key = asyncssh.generate_private_key("ssh-ed25519")
        key.write_private_key(self.key)
        self.key.chmod(0o600)
        self._public_key = key.export_public_key().decode().strip()
        self._token = f"{secrets.token_hex(3)}.{secrets.token_hex(8)}"
        config = bootstrap.first_node("shop-cp-old", version, self.endpoint, self._token, self._public_key)
        self.first = Node("shop-cp-old", next(self._hosts), version, config)
        self.nodes = [self.first]
        log = self.first.wait_for_cloud_init()
        assert "has initialized successfully" in log, self.first.last_words()
        # Cluster API's user is in system:masters, as this one is and admin.conf's is not.
        self.kubeconfig = folder / "workload.kubeconfig"
        self.kubeconfig.write_text(self.first.file("/etc/kubernetes/super-admin.conf").read_text())
        user = yaml.safe_load(self.kubeconfig.read_text())["users"][0]["user"]
        login = folder / "admin.pem"
        login.write_bytes(
            b"".join(base64.b64decode(user[f"client-{k}-data"]) for k in ("certificate", "key"))
        )
        self.api = Client(self.endpoint, 6443, _tls(self._pki("ca.crt"), login))
        etcd = map(self._pki, ("etcd/ca.crt", "etcd/healthcheck-client.crt", "etcd/healthcheck-client.key"))
        self._etcd = Client(self.first.address, 2379, _tls(*etcd))

    def join(self, name: str, **timeouts: str) -> Node:
        """Powers a node on, and returns while it joins. `timeouts` are kubeadm's."""
        pki = {file: self._pki(file).read_text() for file in bootstrap.SHARED_FILES}
        config = bootstrap.joiner(name, self.endpoint, self._token, self._public_key, pki, timeouts)
        self.nodes.append(Node(name, next(self._hosts), self.version, config))
        return self.nodes[-1]

    def power_off(self, node: Node) -> None:
        """Its etcd member stays."""
        self.nodes = [other for other in self.nodes if other is not node]
        node.power_off()

    def delete_node(self, node: Node) -> None:
        """With its pods. For some seconds after a member has gone, the API server can time out."""

        def deleted():
            try:
                if node.name in self.listed("/api/v1/nodes"):
                    self.api.request("DELETE", f"/api/v1/nodes/{node.name}")
                pods = f"{PODS}?fieldSelector=spec.nodeName={node.name}"
                self.api.request("DELETE", pods, {"gracePeriodSeconds": 0})
            except (OSError, ApiError):
                return False
            return True

        wait_for(deleted, f"the Node {node.name} to be deleted")

    def members(self) -> list[Object]:
        """Each has "id", in hexadecimal as etcdctl prints it."""
        listed = self._etcd.request("POST", "/v3/cluster/member/list", {})["members"]
        return [member | {"id": f"{int(member['ID']):x}"} for member in listed]

    def member_of(self, node: Node) -> Object | None:
        return next((m for m in self.members() if f"https://{node.address}:2380" in m["peerURLs"]), None)

    def votes(self, node: Node) -> bool:
        member = self.member_of(node)
        return member is not None and not member.get("isLearner")

    def remove_member(self, member: Object) -> None:
        def removed():
            try:
                self._etcd.request("POST", "/v3/cluster/member/remove", {"ID": member["ID"]})
            except ApiError as error:
                # etcd refuses while a member has been connected for under five seconds.
                return "not found" in str(error)
            return True

        wait_for(removed, f"etcd to remove {member}")

    def listed(self, path: str) -> dict[str, Object]:
        return {
            item["metadata"]["name"]: item for item in self.api.request("GET", f"{path}?timeout=3s")["items"]
        }

    def port_forward_denial(self, pod: str) -> str:
        """A plain GET passes admission, and only then fails for being no tunnel."""
        try:
            self.api.request("GET", f"{PODS}/{pod}/portforward?ports=2379")
        except ApiError as error:
            return str(error) if "denied" in str(error) else ""
        return ""

    def answers(self) -> bool:
        try:
            return self.api.request("GET", "/readyz?timeout=3s") == "ok"
        except (OSError, ApiError):
            return False

    def is_healthy(self) -> bool:
        try:
            nodes, pods = self.listed("/api/v1/nodes"), self.listed(PODS)
        except (OSError, ApiError):
            return False
        return len(pods) == 4 * len(self.nodes) and all(map(is_ready, (*nodes.values(), *pods.values())))

    def _pki(self, file: str) -> Path:
        return self.first.file(f"{bootstrap.PKI}/{file}")


def is_ready(obj: Object | None) -> bool:
    conditions = obj["status"].get("conditions", ()) if obj else ()
    return any((c["type"], c["status"]) == ("Ready", "True") for c in conditions)


def _tls(authority: Path, *login: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=authority)
    context.load_cert_chain(*login)
    return context
