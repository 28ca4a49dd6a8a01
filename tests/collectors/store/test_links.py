"""Which unlabelled objects a snapshot gets, and which clusters a change to one wakes."""

import pytest

from collectors.store.updates import EndpointResolved, Listing, ObjectSeen
from collectors.wire.codecs import Api, codec_for
from diagnosis.model.meta import Ref
from tests.support.build import KEY, VIP, Shop

GROUP = "rack.example"


def part(name, *, namespace="retail", owner=None, refers=(), labels=None, message="", deleted=False):
    metadata = {"name": name, "namespace": namespace, "uid": f"uid-{name}", "labels": labels or {}}
    if owner:
        metadata["ownerReferences"] = [dict(zip(("kind", "name", "uid"), owner, strict=True))]
    links = [{"apiGroup": GROUP, "kind": "Part", "name": other} for other in refers]
    item = {
        "apiVersion": f"{GROUP}/v1",
        "metadata": metadata,
        "spec": {"parts": links},
        "status": {"message": message},
    }
    wire = codec_for(Api.MANAGEMENT, GROUP, "Part").from_dict(item)
    return ObjectSeen(Listing(Api.MANAGEMENT, GROUP, "Part"), wire, deleted)


MACHINE = ("Machine", "shop-md-0-old0", "uid-shop-md-0-old0")


def store_with(*updates):
    store = Shop().store()
    for update in updates:
        store.apply(update)
    return store


def test_references_and_owners_are_followed_through_circles_and_out_of_the_namespace():
    store = store_with(
        part("c", owner=("Part", "global", "uid-global"), refers=["a"]),
        part("global", namespace="", labels={"cluster.x-k8s.io/cluster-name": "other"}),
        part("a", owner=MACHINE, refers=["global", "a"]),
        part("stranger"),
        part("of-an-earlier-machine", owner=(*MACHINE[:2], "another-uid")),
        part("elsewhere", namespace="other", owner=MACHINE),
        part("of-another-cluster", owner=MACHINE, labels={"cluster.x-k8s.io/cluster-name": "other"}),
    )
    snapshot = store.snapshot(KEY)
    assert [item.name for item in snapshot.related] == ["a", "global", "c"]
    assert [
        item.name for item in snapshot.owned_by(snapshot.find(Ref("Part", "global", GROUP, "retail")))
    ] == ["c"]
    assert store.clusters() == [KEY]


def test_only_a_change_within_reach_wakes_the_cluster():
    store = store_with(part("a", owner=MACHINE, refers=["b"]))
    store.take_changed(), store.snapshot(KEY)
    store.apply(part("stranger"))
    assert store.take_changed() == set()
    for update, messages in ((part("b", message="no power"), ["no power"]), (part("b", deleted=True), [])):
        store.apply(update)
        assert store.take_changed() == {KEY}
        assert [item.status["message"] for item in store.snapshot(KEY).related[1:]] == messages


def test_an_endless_chain_is_cut():
    chain = [part(f"p{n}", refers=[f"p{n + 1}"]) for n in range(100)]
    assert len(store_with(part("a", owner=MACHINE, refers=["p0"]), *chain).snapshot(KEY).related) < 20


@pytest.mark.parametrize(("resolved", "reached_at"), [((VIP,), "192.0.2.77"), ((), "")])
def test_the_address_behind_an_endpoints_name_is_never_a_nodes_own(resolved, reached_at):
    shop = Shop()
    shop.use_kube_vip()
    shop.cluster["spec"]["controlPlaneEndpoint"]["host"] = "shop.example"
    shop.control_planes[0]["status"]["addresses"] = [{"address": VIP}, {"address": "192.0.2.77"}]
    shop.updates.append(EndpointResolved(KEY, resolved))
    snapshot = shop.snapshot()
    holder, other, _ = snapshot.control_plane_machines
    assert (snapshot.address_of(holder), snapshot.address_of(other)) == (reached_at, other.addresses[0])
