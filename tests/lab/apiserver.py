"""A real kube-apiserver with RBAC, client certificates, token users and an audit log."""

import json
import secrets
from collections.abc import Iterable
from pathlib import Path

from simulator.pki import Authority, kubeconfig
from tests.lab.client import ApiError, Client, Object
from tests.lab.etcd import Etcd
from tests.lab.install import program
from tests.lab.network import Forwarder, Subnet
from tests.lab.process import Process, free_port, wait_for

# Each logs in with a token, and may do nothing until a test grants it something.
TOKEN_USERS = ("viewer", "fixer", "tenant", "stranger")
# The admin client's own requests stay out of the audit log.
ADMIN = "lab-admin"
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "users": [ADMIN, "system:apiserver"]}, {"level": "Request"}],
}
# What the server writes for itself, at times of its own choosing.
OWN_KEYS = (
    "apiextensions.",
    "apiregistration.",
    "masterleases/",
    "peerserverleases/",
    "leases/kube-system/apis",
)
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
CRD_KEYS = "apiextensions.k8s.io/customresourcedefinitions"
RBAC = "rbac.authorization.k8s.io"


class ApiServer:
    def __init__(
        self, name: str, folder: Path, etcd: Etcd, subnet: Subnet, flags: Iterable[str] = ()
    ) -> None:
        """Launches it. `wait_ready` is apart, so that several can start side by side."""
        self.name = name
        self.folder = folder / name
        self.folder.mkdir()
        self.host = subnet[1]
        self.port = free_port(self.host)
        self.url = f"https://{self.host}:{self.port}"
        self.authority = Authority()
        self.tokens = {user: secrets.token_hex(16) for user in TOKEN_USERS}
        self._etcd = etcd
        self._flags = [*self._write_settings(subnet), *flags]
        self._forwarders: list[Forwarder] = []
        self._crds: dict[str, Object] = {}
        self._first_keys: set[str] = set()
        self._audit_start = 0
        self.admin = self.client(ADMIN)
        self._launch()

    def client(self, user: str, groups: Iterable[str] = ("system:masters",)) -> Client:
        return Client.certified(self.host, self.port, self.authority, user, groups)

    def config(self, user: str = "operator", *, server: str = "", namespace: str = "") -> Object:
        """A kubeconfig with the context user@name. Any user but a token user is a cluster admin."""
        login = self.tokens.get(user) or self.authority.issue(user, groups=["system:masters"])
        return kubeconfig(
            server or self.url, self.authority, login, cluster=self.name, user=user, namespace=namespace
        )

    def kubeconfig(self, user: str = "operator", *, server: str = "", namespace: str = "") -> Path:
        config = self.config(user, server=server, namespace=namespace)
        return self._write(f"kubeconfig-{secrets.token_hex(4)}", json.dumps(config))

    def grant(self, user: str, rules: list[Object], namespace: str = "") -> None:
        """Gives RBAC rules in one namespace or in all, and waits until the first is in force."""
        kind = "Role" if namespace else "ClusterRole"
        meta = {"name": f"{user}-{secrets.token_hex(4)}"} | ({"namespace": namespace} if namespace else {})
        role = {"apiVersion": f"{RBAC}/v1", "kind": kind, "metadata": meta}
        self.admin.put(role | {"rules": rules})
        link = {"roleRef": {"kind": kind, "name": meta["name"]}, "subjects": [{"kind": "User", "name": user}]}
        self.admin.put(role | {"kind": f"{kind}Binding"} | link)
        rule = next(rule for rule in rules if "resources" in rule)
        question = {
            "namespace": namespace,
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "verb": rule["verbs"][0],
            "name": rule.get("resourceNames", [""])[0],
        }
        review = {"spec": {"user": user, "resourceAttributes": question}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        wait_for(lambda: self.admin.request("POST", path, review)["status"]["allowed"], "the role to apply")

    def overwrite(self, obj: Object) -> None:
        """Stores an object as it is, past the API: the only way to an old creationTimestamp.

        For custom resources, Nodes, Pods and DaemonSets.
        """
        meta = {key: value for key, value in obj["metadata"].items() if key != "resourceVersion"}
        plural = self.admin.resource(obj["apiVersion"], obj["kind"])["name"]
        group = obj["apiVersion"].rpartition("/")[0]
        place = (
            group if "." in group else "",
            "minions" if plural == "nodes" else plural,
            meta.get("namespace"),
        )
        key = "/".join(filter(None, (self.name, *place, meta["name"])))
        self._etcd.put(f"/{key}", json.dumps(obj | {"metadata": meta}))

    def serve_at(self, host: str, port: int = 6443) -> Forwarder:
        """Answers there too, until the forwarder is stopped. The certificate covers the lab's subnet."""
        self._forwarders.append(Forwarder((host, port), (self.host, self.port)))
        return self._forwarders[-1]

    def audit(self) -> list[Object]:
        """An audit event per request since the last reset, but for the admin client's."""
        with (self.folder / "audit.log").open("rb") as log:
            log.seek(self._audit_start)
            events = [json.loads(line) for line in log if line.endswith(b"\n")]
        return list({event["auditID"]: event for event in events}.values())

    def writes(self) -> list[Object]:
        """The audited requests that tried to change something: no dry runs, no self-reviews."""
        return [
            event
            for event in self.audit()
            if event["verb"] not in ("get", "list", "watch")
            and "dryRun=All" not in event["requestURI"]
            and not event.get("objectRef", {}).get("resource", "").startswith("selfsubject")
        ]

    def set_crds(self, crds: Iterable[Object]) -> None:
        """Leaves exactly these installed. Those that already are cost nothing."""
        wanted = {crd["metadata"]["name"]: crd for crd in crds}
        present = {item["metadata"]["name"] for item in self.admin.request("GET", CRDS)["items"]}
        kept = {name for name in present if name in wanted and self._crds.get(name) == wanted[name]}
        self._etcd.delete([f"/{self.name}/{CRD_KEYS}/{name}" for name in present - kept])
        wait_for(lambda: not any(self._serves(self._crds[n]) for n in self._crds.keys() - kept), "CRDs to go")
        for name in wanted.keys() - kept:
            self.admin.request("POST", CRDS, wanted[name])
        wait_for(
            lambda: all(self._serves(wanted[name]) for name in wanted.keys() - kept), "CRDs to be served"
        )
        self._crds = wanted

    def reset(self) -> None:
        """Back to no objects. It deletes in etcd, where no finalizer or webhook can object."""
        self.stop_forwarders()
        own = tuple(f"/{self.name}/{key}" for key in OWN_KEYS)
        keys = self._etcd.keys(f"/{self.name}")
        self._etcd.delete([key for key in keys if key not in self._first_keys and not key.startswith(own)])
        self.admin.forget()
        self.start()
        self._audit_start = (self.folder / "audit.log").stat().st_size

    def start(self) -> None:
        if not self.process.running:
            self._launch()
        self.wait_ready()

    def stop(self) -> None:
        self.process.stop()

    def restart(self) -> None:
        self.stop()
        self.start()

    def wait_ready(self) -> None:
        self.process.wait_until(lambda: self._has("/readyz"), "kube-apiserver was ready")
        if not self._first_keys:
            wait_for(lambda: self._has("/api/v1/namespaces/default/endpoints/kubernetes"), "its own Service")
            self._first_keys = set(self._etcd.keys(f"/{self.name}"))

    def _has(self, path: str) -> bool:
        try:
            self.admin.request("GET", path)
        except (OSError, ApiError):
            return False
        return True

    def _serves(self, crd: Object) -> bool:
        spec = crd["spec"]
        version = f"{spec['group']}/{spec['versions'][0]['name']}"
        self.admin.forget()
        try:
            self.admin.resource(version, spec["names"]["kind"])
        except ApiError:
            return False
        groups = self.admin.request("GET", "/apis")["groups"]
        return any(served["groupVersion"] == version for group in groups for served in group["versions"])

    def stop_forwarders(self) -> None:
        while self._forwarders:
            self._forwarders.pop().stop()

    def _launch(self) -> None:
        self.process = Process([program("kube-apiserver"), *self._flags], self.folder / "apiserver.log")

    def _write_settings(self, subnet: Subnet) -> list[str]:
        hosts = ["kubernetes", "localhost", "127.0.0.1", *subnet.addresses()]
        serving = self.authority.issue("kube-apiserver", hosts=hosts)
        key = self._write("server.key", serving.key)
        tokens = "".join(f"{token},{user},{user}\n" for user, token in self.tokens.items())
        return [
            f"--etcd-servers={self._etcd.url}",
            f"--etcd-prefix=/{self.name}",
            f"--bind-address={self.host}",
            f"--secure-port={self.port}",
            # It refuses to advertise loopback. Nothing dials this address.
            "--advertise-address=192.0.2.1",
            f"--tls-cert-file={self._write('server.crt', serving.certificate)}",
            f"--tls-private-key-file={key}",
            f"--client-ca-file={self._write('ca.crt', self.authority.certificate)}",
            f"--token-auth-file={self._write('tokens.csv', tokens)}",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16",
            # Both count on controllers, which do not run here.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            "--allow-privileged",
            f"--audit-policy-file={self._write('audit-policy.json', json.dumps(AUDIT_POLICY))}",
            f"--audit-log-path={self._write('audit.log', '')}",
            "--audit-log-maxsize=10000",
        ]

    def _write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_text(text)
        return path
