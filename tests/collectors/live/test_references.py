"""The reads of a trace, against a real API server with a provider that stallwatch has never seen."""

import pytest

from collectors.store.updates import ObjectSeen
from diagnosis.model.meta import Kind, Ref
from diagnosis.model.reads import ControllerRead, ObjectRead, OwnedRead
from diagnosis.model.trace import ObjectLink
from tests.lab.crds import crd
from tests.lab.proxy import FaultProxy
from tests.support import api_objects
from tests.support.rack_provider import CONTROLLER, INFRASTRUCTURE, NO_POWER, POWER, SLEDS, SPEC_SECRET, Rack
from tests.support.watcher import SHOP, watching

RACK_MACHINE = Ref("RackMachine", "shop-md-0-r", INFRASTRUCTURE, "team-a", "uid-shop-md-0-r")
SLED = Ref("Sled", "sled-12", SLEDS, "team-a")
GRANT = Ref("PowerGrant", "rack-7", POWER, "team-a")
LOG = "".join(
    f'2026-01-02T03:04:05Z {level}0102 03:04:05.6 1 c.go:1] "{text}" {keys}\n'
    for level, text, keys in (
        ("E", "Reconciler error", 'err="BMC refused" RackMachine="team-a/shop-md-0-r"'),
        ("E", "Reconciler error", 'err="not ours" RackMachine="team-b/shop-md-0-r"'),
        ("I", "Reconciling", 'RackMachine="team-a/shop-md-0-r"'),
        ("E", "Cannot log in", 'err="the inventory service is down"'),
    )
)


def said(watcher, ref):
    found = watcher.snapshot().find(ref)
    return found and found.condition("Ready").message


async def test_a_chain_of_unknown_kinds_is_read_followed_and_let_go(lab):
    rack = Rack(lab)
    async with watching(rack.server.kubeconfig()) as watcher:
        assert watcher.snapshot().related == ()
        (result,) = await watcher.read(OwnedRead(RACK_MACHINE))
        snapshot = watcher.snapshot()
        (sled,) = snapshot.owned_by(snapshot.find(RACK_MACHINE))
        assert (result.outcome, result.detail, sled.ref) == ("found", "", "Sled/sled-12")

        await watcher.read(OwnedRead(RACK_MACHINE), *map(ObjectRead, sled.references))
        assert said(watcher, GRANT) == NO_POWER
        rack.say("the breaker has tripped")
        await watcher.until(lambda: said(watcher, GRANT) == "the breaker has tripped")
        rack.server.admin.delete(rack.grant)
        await watcher.until(
            lambda: watcher.snapshot().reads[ObjectRead(*sled.references)].outcome == "not-found"
        )
        assert watcher.snapshot().find(GRANT) is None

        await watcher.read()
        await watcher.until(lambda: not watcher.snapshot().reads)
        assert watcher.snapshot().related == ()
        assert SPEC_SECRET not in repr(watcher.updates)


async def test_each_way_in_which_a_read_can_fail_is_told_apart(lab):
    rack = Rack(lab)
    rules = [
        {
            "apiGroups": ["cluster.x-k8s.io", INFRASTRUCTURE, SLEDS],
            "resources": ["*"],
            "verbs": ["list", "watch", "get"],
        }
    ]
    rack.server.grant("tenant", rules, "team-a")
    with FaultProxy.opening(rack.server) as proxy:
        proxy.inject("/sleds/broken", status=500)
        async with watching(
            rack.server.kubeconfig("tenant", server=proxy.url, namespace="team-a")
        ) as watcher:
            outcomes = {
                OwnedRead(RACK_MACHINE): "found",
                ObjectRead(GRANT): "forbidden",
                ControllerRead("RackMachine", INFRASTRUCTURE): "forbidden",
                ObjectRead(Ref("Sled", "absent", SLEDS)): "not-found",
                ObjectRead(Ref("Sled", "broken", SLEDS)): "failed",
                ObjectRead(Ref("Fan", "a", "cooling.example")): "not-served",
                ObjectRead(Ref("Secret", "shop-md-0-new")): "failed",
            }
            results = await watcher.read(*outcomes)
            assert [result.outcome for result in results] == list(outcomes.values())
            assert results[1].detail == f"Reading powergrants.{POWER} is forbidden."
            assert not proxy.seen("secrets/shop-md-0-new")


async def test_what_was_read_stays_while_a_repeat_fails(lab):
    rack = Rack(lab)
    with FaultProxy.opening(rack.server, user="operator") as proxy:
        async with watching(rack.server.kubeconfig(server=proxy.url)) as watcher:
            (first,) = await watcher.read(ObjectRead(GRANT))
            proxy.inject("/powergrants/", status=500)
            await watcher.until(lambda: watcher.snapshot().reads[ObjectRead(GRANT)].outcome == "failed")
            assert said(watcher, GRANT) == NO_POWER
            assert watcher.snapshot().reads[ObjectRead(GRANT)].at == first.at


async def test_any_providers_controller_with_its_lease_and_its_errors(lab):
    rack = Rack(lab)
    read = ControllerRead("RackMachine", INFRASTRUCTURE)
    with FaultProxy.opening(rack.server, user="operator") as proxy:
        proxy.inject("/log", status=200, body=LOG.encode())
        async with watching(rack.server.kubeconfig(server=proxy.url)) as watcher:
            assert (await watcher.read(read))[0].outcome == "not-found"
            rack.run_controller(available=1)
            await watcher.until(lambda: watcher.snapshot().leases and watcher.snapshot().log_lines)
            snapshot = watcher.snapshot()
            (definition,), (controller,), (lease,) = (
                snapshot.definitions,
                snapshot.controllers,
                snapshot.leases,
            )
            assert (controller.name, definition.is_run_by(controller), lease.is_held_by(controller)) == (
                CONTROLLER,
                True,
                True,
            )
            assert [line.message for line in snapshot.log_lines] == [
                "Reconciler error: BMC refused",
                "Reconciling",
            ]
            assert [line.message for line in snapshot.other_lines] == [
                "Cannot log in: the inventory service is down"
            ]

            link = ObjectLink("Deployment", CONTROLLER, "rack-system", "apps")
            assert await watcher.feed.controller_log(link) == LOG.splitlines()
            assert NO_POWER in await watcher.feed.linked_yaml(
                SHOP, ObjectLink("PowerGrant", "rack-7", "team-a", POWER)
            )

            rack.run_controller(available=0)
            await watcher.until(lambda: watcher.snapshot().controllers[0].available == 0)
            assert watcher.snapshot().reads[read].at > snapshot.reads[read].at
            fetched = [
                update
                for update in watcher.updates
                if isinstance(update, ObjectSeen) and update.listing.fetched
            ]
            assert fetched and SPEC_SECRET not in repr(fetched)


@pytest.mark.parametrize("user", ["operator", "tenant"])
async def test_pools_and_a_foreign_control_plane_are_complete_or_forbidden(lab, user):
    group = "planes.example"
    server = lab.use(
        "v1beta1", [crd(group, "v1", "TinyControlPlane"), crd("cluster.x-k8s.io", "v1beta1", "MachinePool")]
    )
    cluster = api_objects.cluster()
    cluster["spec"]["controlPlaneRef"] = {
        "apiVersion": f"{group}/v1",
        "kind": "TinyControlPlane",
        "name": "tiny",
    }
    metadata = {"name": "tiny", "namespace": "team-a"}
    pool = {"clusterName": "shop", "template": {"spec": {"version": "v1.30.1"}}}
    for item in (
        cluster,
        {
            "apiVersion": f"{group}/v1",
            "kind": "TinyControlPlane",
            "metadata": metadata,
            "spec": {"version": "v1.31.9"},
        },
        {"apiVersion": api_objects.CAPI, "kind": "MachinePool", "metadata": metadata, "spec": pool},
    ):
        server.admin.put(item)
    usual = ["clusters", "machines", "machinesets", "machinedeployments"]
    server.grant(
        "tenant", [{"apiGroups": ["cluster.x-k8s.io"], "resources": usual, "verbs": ["list", "watch"]}]
    )
    async with watching(server.kubeconfig(user)) as watcher:
        snapshot, kinds = watcher.snapshot(), {Kind.CONTROL_PLANE, Kind.MACHINE_POOL}
        assert watcher.source("management").live
        # The server has no such kind, so there are none.
        assert Kind.DRAIN_RULE in snapshot.complete
        if user == "operator":
            assert kinds <= snapshot.complete and not snapshot.forbidden
            assert (snapshot.control_plane.version, snapshot.machine_pools[0].version) == (
                "v1.31.9",
                "v1.30.1",
            )
        else:
            assert kinds <= snapshot.forbidden and not kinds & snapshot.complete


async def test_an_endpoints_name_is_resolved_when_a_machine_may_list_its_address(lab):
    machine = api_objects.machine("cp", address="127.0.0.1")
    machine["status"]["addresses"].append({"type": "InternalIP", "address": lab.subnet[3]})
    for item in (api_objects.cluster(endpoint=("localhost", 6443)), machine):
        lab.management.admin.put(item)
    async with watching(lab.management.kubeconfig()) as watcher:
        snapshot = watcher.snapshot()
        assert snapshot.address_of(snapshot.machines[0]) == lab.subnet[3]


async def test_a_controller_is_found_by_its_providers_name_when_the_definition_is_forbidden(lab):
    rack = Rack(lab)
    rack.run_controller(available=0)
    groups = ["cluster.x-k8s.io", INFRASTRUCTURE, "apps"]
    rack.server.grant("tenant", [{"apiGroups": groups, "resources": ["*"], "verbs": ["list", "watch"]}])
    async with watching(rack.server.kubeconfig("tenant")) as watcher:
        own, other = await watcher.read(
            ControllerRead("RackMachine", INFRASTRUCTURE), ControllerRead("VSphereMachine", INFRASTRUCTURE)
        )
        assert (own.outcome, [ref.name for ref in own.objects], other.outcome) == (
            "found",
            [CONTROLLER],
            "forbidden",
        )
