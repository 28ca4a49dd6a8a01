"""A join that works, watched on the node's screen."""

import re
from itertools import pairwise

import pytest

from tests.lab.kubeadm.workload import PODS, ROLE, is_ready

pytestmark = [pytest.mark.nodes, pytest.mark.timeout(900)]

RUNG = re.compile(r"([✓○✗?]) (VM|address|cloud-init|kubelet|Node|etcd member|static pods|role|Ready)\b")
ORDERS = {
    "v1.31.4": ["Node", "etcd member", "static pods", "role"],
    "v1.34.3": ["etcd member", "static pods", "Node", "role"],
}


def has_happened(workload, node):
    """Each of these stays true, so a stage that was ticked a moment ago must be among them."""
    registered = workload.listed("/api/v1/nodes").get(node.name)
    pods = [pod for name, pod in workload.listed(PODS).items() if name.endswith(node.name)]
    facts = {
        "etcd member": workload.votes(node),
        "Node": registered,
        "static pods": len(pods) == 4,
        "role": registered and ROLE in registered["metadata"]["labels"],
        "Ready": is_ready(registered),
    }
    return {"VM", "address", "cloud-init", "kubelet"} | {stage for stage, fact in facts.items() if fact}


def watch_stages(screen, workload, node):
    """Each state of the row of stages, until all are ticked."""
    seen = []

    def is_all_ticked():
        rungs = {stage: mark for mark, stage in RUNG.findall("\n".join(screen.text.splitlines()[:5]))}
        if len(rungs) == 9 and rungs not in seen[-1:]:
            seen.append(rungs)
            print(*(f"{mark} {stage} " for stage, mark in rungs.items()))
            assert "✗" not in rungs.values(), screen.text
            ticked = {stage for stage, mark in rungs.items() if mark == "✓"}
            assert ticked <= has_happened(workload, node), screen.text
        return set(rungs.values()) == {"✓"}

    screen.until(is_all_ticked)
    return seen


def test_a_healthy_join_raises_nothing_and_ticks_its_stages_as_they_happen(site):
    with site.dashboard() as screen:
        screen.shows("STEADY")
        node = site.add_machine("shop-cp-new")
        screen.shows("shop-cp-new")
        with site.following() as reports:
            screen.press("G\r")
            screen.shows("shop › shop-cp-new")
            seen = watch_stages(screen, site.workload, node)
            assert "This node has joined the cluster" in node.wait_for_cloud_init()
    assert {report["state"] for report in reports} == {"upgrading"}
    assert [finding for report in reports for finding in report["findings"]] == []
    assert len(seen) > 3
    for earlier, later in pairwise(seen):
        assert all(
            later[stage] == "✓"
            for stage in ("kubelet", "etcd member", "Node", "role")
            if earlier[stage] == "✓"
        )
    order = ORDERS[site.workload.version]
    assert [stage for stage in seen[-1] if stage in order] == order
