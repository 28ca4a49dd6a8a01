"""A management cluster and a workload cluster, each a real API server that starts when first used."""

import json
from collections.abc import Iterable
from pathlib import Path

from simulator.pki import encoded
from tests.lab.apiserver import ApiServer
from tests.lab.client import Object
from tests.lab.crds import management_crds
from tests.lab.etcd import Etcd
from tests.lab.network import Subnet


class Lab:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # subnet[1] is the servers' own. subnet[2] to subnet[99] are free for VIPs and nodes.
        self.subnet = Subnet()
        self.etcd = Etcd(folder, self.subnet[1])
        self._servers: dict[str, ApiServer] = {}
        # The servers that the current test has used, and so has had reset.
        self._in_use: set[str] = set()

    @property
    def management(self) -> ApiServer:
        """It serves Cluster API v1beta1, unless `use` chose otherwise in this test."""
        return self._servers["management"] if "management" in self._in_use else self.use("v1beta1")

    @property
    def workload(self) -> ApiServer:
        return self._take("workload", ())

    def use(self, version: str, extra_crds: Iterable[Object] = ()) -> ApiServer:
        """The management server, emptied and serving v1alpha3, v1alpha4, v1beta1 or v1beta2."""
        self._in_use.discard("management")
        return self._take("management", [*management_crds(version), *extra_crds])

    def site(self, name: str) -> ApiServer:
        """A further management server, with Cluster API v1beta1."""
        return self._take(name, management_crds("v1beta1"))

    def use_workload(self, crds: Iterable[Object]) -> ApiServer:
        """The workload server, emptied and with these CRDs."""
        self._in_use.discard("workload")
        return self._take("workload", crds)

    def kubeconfig_secret(self, namespace: str, cluster: str, server: str = "") -> Object:
        """The Secret that leads from a Cluster to the workload server. Put it on the management one."""
        config = self.workload.config("kubernetes-admin", server=server)
        labels = {"cluster.x-k8s.io/cluster-name": cluster}
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": namespace, "name": f"{cluster}-kubeconfig", "labels": labels},
            "type": "cluster.x-k8s.io/secret",
            "data": {"value": encoded(json.dumps(config))},
        }

    def release(self) -> None:
        """Ends a test's use of the servers. Each is emptied when it is next asked for."""
        self._in_use.clear()
        for server in self._servers.values():
            server.stop_forwarders()

    def close(self) -> None:
        self.release()
        for server in self._servers.values():
            server.stop()
        self.etcd.process.stop()
        self.subnet.close()

    def __enter__(self) -> "Lab":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self, name: str, crds: Iterable[Object]) -> ApiServer:
        if name not in self._servers:
            self._servers[name] = ApiServer(name, self.folder, self.etcd, self.subnet)
            self._servers[name].wait_ready()
        if name not in self._in_use:
            self._servers[name].reset()
            self._servers[name].set_crds(crds)
            self._in_use.add(name)
        return self._servers[name]
