"""A workload connection is used only once it is proven to be the Cluster's own."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from app.demo import running
from collectors.errors import Unavailable
from collectors.live import identity
from collectors.store.updates import SourceChanged
from diagnosis.model.probes import Probe, ProbeKind
from simulator.objects import render
from simulator.pki import kubeconfig as make_kubeconfig
from simulator.publisher import Publisher
from simulator.runner import Play
from simulator.scenarios import find
from tests.collectors.live.test_permissions import both_contexts
from tests.lab.process import free_port
from tests.lab.scene import ServerTarget, staged
from tests.support import api_objects
from tests.support.command_line import stallwatch
from tests.support.watcher import SHOP, add_cluster, only_to, watching

OWNER = {"cluster.x-k8s.io/cluster-name": "other", "cluster.x-k8s.io/cluster-namespace": "team-b"}
NAMESAKE = {"cluster.x-k8s.io/cluster-name": "shop", "cluster.x-k8s.io/cluster-namespace": "team-a"}
READ = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list", "watch"]}]


def node(name, provider_id="", annotations=None):
    made = api_objects.node(name)
    made["metadata"]["annotations"] = annotations or {}
    return made | {"spec": {"providerID": provider_id}}


def machine(name, provider_id):
    made = api_objects.machine(name)
    return made | {"spec": made["spec"] | {"providerID": provider_id}}


@pytest.mark.parametrize(
    ("nodes", "by", "refusal"),
    [
        ([node("renamed", "vm://1")], "nothing", ""),
        ([*(node(f"a{n}", f"pool://{n}") for n in range(51)), node("z", "vm://1")], "nothing", ""),
        ([], "endpoint", ""),
        ([], "ca", ""),
        ([], "nothing", "none of its Nodes matches a Machine, its server is not the Cluster's endpoint"),
        ([node("m1", "vm://9", NAMESAKE)], "endpoint", "its Nodes (m1) match no Machine of this Cluster"),
        ([node("n1", "", OWNER)], "ca", "its Nodes (n1) belong to the Cluster team-b/other"),
    ],
    ids=["node", "second page", "endpoint", "ca", "no proof", "same address elsewhere", "shared ca"],
)
async def test_a_context_is_proven_by_nodes_endpoint_or_ca(lab, tmp_path, nodes, by, refusal):
    endpoint = (lab.workload.host, lab.workload.port) if by == "endpoint" else None
    add_cluster(lab) if by == "ca" else lab.management.admin.put(api_objects.cluster(endpoint=endpoint))
    lab.management.admin.put(machine("m1", "vm://1"))
    lab.workload.grant("viewer", READ)
    for each in nodes:
        lab.workload.admin.put(each)
    kubeconfig = both_contexts(lab, tmp_path, "operator")
    async with watching(kubeconfig, workload_context="viewer@workload") as watcher:
        source = watcher.source("workload")
        answer = await watcher.feed.probe(SHOP, Probe(ProbeKind.ENDPOINT))
        assert watcher.feed.workload_context(SHOP) == ("" if refusal else "viewer@workload")
        if not refusal:
            assert (source.state, len(watcher.snapshot().nodes), answer.error) == ("live", len(nodes), "")
            return
        assert (source.state, dict(watcher.snapshot().nodes), answer.result) == ("denied", {}, None)
        assert refusal in source.detail
        with pytest.raises(Unavailable, match="Nothing of it is shown or changed"):
            await watcher.feed.workload_connection(SHOP)


async def test_the_proof_waits_for_a_slow_list_of_machines():
    async with running("paused", at_stall=True, fleet=False) as demo:
        route, access = demo.management._route, demo.settings.access
        answered = asyncio.Event()

        async def machines_last(request, user):
            if request.path.endswith("/machines"):
                await answered.wait()
            return await route(request, user)

        demo.management._route = machines_last
        # Another address and no Secret, so that only the Nodes can prove it.
        demo.management.store.delete(
            next(s for s in demo.management.store.items("v1", "Secret") if "value" in s["data"])
        )
        host, port = access.redirect((demo.play.cluster.endpoint, 6443))
        config = make_kubeconfig(
            f"https://{host}:{port}", demo.workload.authority, demo.workload.token, cluster="w", user="u"
        )
        own = Path(access.kubeconfig).with_name("workload")
        own.write_text(json.dumps(config))
        options = {
            "workload_context": "u@w",
            "redirect": lambda a: a if a == (host, port) else access.redirect(a),
        }
        async with watching(f"{access.kubeconfig}:{own}", settle=False, **options) as watcher:
            with mock.patch.object(identity, "awaits_machines", wraps=identity.awaits_machines) as asked:
                await watcher.until(lambda: asked.call_count > 2)
            answered.set()
            await watcher.state("workload", "live")
        assert "denied" not in [u.source.state for u in watcher.updates if isinstance(u, SourceChanged)]


async def test_a_secret_that_leads_to_another_cluster_is_refused(lab):
    add_cluster(lab)
    lab.workload.admin.put(node("n1", "", OWNER))
    async with watching(lab.management.kubeconfig()) as watcher:
        assert "(the Secret team-a/shop-kubeconfig) is not team-a/shop" in watcher.source("workload").detail
        assert not watcher.snapshot().nodes


async def test_another_clusters_dead_server_is_not_this_ones_outage(lab, tmp_path):
    lab.management.admin.put(api_objects.cluster(endpoint=("192.0.2.10", 6443)))
    dead = lab.workload.kubeconfig("viewer", server=f"https://127.0.0.1:{free_port()}")
    access = {
        "workload_context": "viewer@workload",
        "redirect": only_to((lab.management.host, lab.management.port)),
    }
    async with watching(f"{lab.management.kubeconfig()}:{dead}", **access) as watcher:
        answer = await watcher.feed.probe(SHOP, Probe(ProbeKind.ENDPOINT))
    assert answer.result is None and "cannot be shown to be team-a/shop: it does not answer" in answer.error


def test_a_fix_writes_nothing_through_another_clusters_context(lab):
    """The other cluster has the very same fault, so only its identity can stop the fix."""
    scenario = find("password-runner-image")
    with staged(lab, scenario.id, ssh=False, pace=float("inf")) as scene:
        twin = replace(scenario, plan=replace(scenario.plan, name="near"))
        other = Play(twin, scene.play.cluster.wall, [f"192.0.2.{n}" for n in range(1, 99)], at_stall=True)
        wanted = ("Node", "Pod", "DaemonSet")
        objects = [obj for obj in render.workload_objects(other.cluster) if obj["kind"] in wanted]
        Publisher(ServerTarget(lab.management)).publish(
            o for o in objects if o["kind"] != "Pod" or "runner" in o["metadata"]["name"]
        )
        kubeconfig = f"{lab.management.kubeconfig()}:{lab.management.kubeconfig('nodes')}:{lab.workload.kubeconfig('own')}"
        fix = ("fix", "shop", "set-pause-image", "--yes", "--no-ssh", "--kubeconfig", kubeconfig)

        refused = stallwatch(*fix, "--workload-context", "nodes@management", "--timeout", "1s")
        assert (lab.management.writes(), lab.workload.writes()) == ([], [])
        assert refused.status != 0
        assert "belong to the Cluster team-a/near" in " ".join((refused.out + refused.err).split())

        assert stallwatch(*fix, "--workload-context", "own@workload").status == 0
        assert (len(lab.management.writes()), len(lab.workload.writes())) == (0, 1)
