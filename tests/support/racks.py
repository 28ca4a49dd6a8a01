"""A made-up provider, whose kinds the product has never seen, for a Shop."""

from tests.support.build import CAPI, OLD, Shop, ago, say

NAME = "shop-md-0-new"
GROUP = "racks.example.com"
PROVIDER = "infrastructure-racks"
FAULT = "rack 7 has no power budget left"


def ref_to(item):
    return {"apiVersion": item["apiVersion"], "kind": item["kind"], "name": item["metadata"]["name"]}


def own(owner, item):
    item["metadata"].setdefault("ownerReferences", []).append(
        ref_to(owner) | {"uid": owner["metadata"]["uid"]}
    )
    return item


def racked(minutes=30):
    """A new worker whose RackMachine has no status yet."""
    shop = Shop()
    shop.pool["spec"]["replicas"] = 3
    machine = shop.machine(NAME, minutes, OLD)
    rack_machine = own(machine, shop.add(f"{GROUP}/v1", "RackMachine", NAME, minutes=minutes))
    machine["spec"]["infrastructureRef"] = ref_to(rack_machine)
    return shop, rack_machine


def under(shop, parent, kind, name, by_reference=False):
    item = shop.add(f"{GROUP}/v1", kind, name, minutes=30)
    if by_reference:
        parent["spec"][f"{name}Ref"] = ref_to(item)
        return item
    return own(parent, item)


def waiting(item, what="its slot"):
    return say(item, "Ready", False, "Waiting", f"waiting for {what}")


def run_by(shop, available=1, desired=1, renewed=0.05, kind="RackMachine"):
    """The kind's CRD, and its controller's Deployment and Lease. `renewed` is in minutes ago."""
    labels = {f"{CAPI}/provider": PROVIDER}
    crd = shop.add("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.{GROUP}", "")
    crd["spec"] = {"group": GROUP, "names": {"kind": kind}}
    deployment = shop.add("apps/v1", "Deployment", "racks-manager", "racks-system")
    deployment |= {"spec": {"replicas": desired}, "status": {"availableReplicas": available}}
    crd["metadata"]["labels"] = deployment["metadata"]["labels"] = labels
    lease = shop.add("coordination.k8s.io/v1", "Lease", "racks-leader", "racks-system")
    holder = "racks-manager-6d9f8c7b5-x7k2p_1"
    lease["spec"] = {"holderIdentity": holder, "leaseDurationSeconds": 15, "renewTime": ago(renewed)}
    return deployment
