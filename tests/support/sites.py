"""A Shop on a real API server, which is both its management and its workload cluster."""

import json

from simulator.pki import encoded
from tests.lab.crds import crd
from tests.support.build import CAPI, Shop

_CORE = ("Cluster", "Machine", "MachineSet", "MachineDeployment", "MachineHealthCheck")


def open_crds():
    """A Shop leaves out fields that the real schemas require."""
    return [
        *(crd(CAPI, "v1beta1", kind) for kind in _CORE),
        crd(f"controlplane.{CAPI}", "v1beta1", "KubeadmControlPlane"),
    ]


def put(server, name, change=lambda shop: None, **labels):
    shop = Shop(control_planes=1, workers=1)
    shop.cluster["metadata"]["labels"] |= labels
    shop.cluster["spec"]["controlPlaneEndpoint"] = {"host": server.host, "port": server.port}
    shop.cluster["spec"]["controlPlaneRef"]["apiVersion"] = shop.kcp["apiVersion"]
    change(shop)
    secret = shop.add("v1", "Secret", "shop-kubeconfig")
    objects = json.loads(json.dumps(shop.objects).replace("shop", name))
    uids = {}
    for item in objects:
        if item["kind"] == secret["kind"]:
            item = {"apiVersion": "v1", "kind": "Secret", "metadata": item["metadata"]}
            item["data"] = {"value": encoded(json.dumps(server.config("kubernetes-admin")))}
        elif item["kind"] == "Pod":
            item["metadata"].pop("ownerReferences")
            item["spec"]["containers"] = [{"name": "main", "image": "example.invalid/app"}]
        for owner in item["metadata"].get("ownerReferences", ()):
            owner["uid"] = uids[owner["kind"], owner["name"]]
        uids[item["kind"], item["metadata"]["name"]] = server.admin.put(item)["metadata"]["uid"]
