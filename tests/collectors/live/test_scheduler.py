"""More clusters than connections."""

from dataclasses import replace

import pytest

from collectors.errors import Unavailable
from collectors.live.scheduler import Caps
from diagnosis.model.meta import ClusterKey
from diagnosis.model.trace import ObjectLink
from tests.support import api_objects
from tests.support.watcher import QUICK, add_cluster, watching

CAPS = Caps(watched=2, total=4, visits=1, resting_objects=3)
KEYS = [ClusterKey("team-a", f"c{number}") for number in range(7)]


@pytest.fixture
def fleet(lab):
    """Each cluster leads to the same workload server, which has one pod."""
    for key in KEYS:
        add_cluster(lab, key.name)
    lab.workload.admin.put(api_objects.pod("web"))
    return lab


def in_state(watcher, state):
    return {key.name for key in KEYS if watcher.source("workload", key).state == state}


def watches(server, resource):
    return sum(
        event["verb"] == "watch" and event["objectRef"]["resource"] == resource for event in server.audit()
    )


def secrets_read(lab):
    refs = (event.get("objectRef", {}) for event in lab.management.audit())
    return [ref["name"] for ref in refs if ref.get("resource") == "secrets"]


async def test_all_are_visited_but_only_the_open_and_troubled_stay_and_memory_is_bounded(fleet):
    async with watching(fleet.management.kubeconfig(), caps=CAPS, settle=False) as watcher:
        watcher.troubled = {"c5"}
        connected = []
        watcher.store.taps.append(
            lambda _: connected.append(
                sum(watcher.feed.workload(k).reader is not None for k in watcher.session.views)
            )
        )
        await watcher.settle()
        assert all(watcher.source("workload", key).last_seen for key in KEYS)
        await watcher.until(lambda: in_state(watcher, "live") == {"c5"})
        assert len(in_state(watcher, "resting")) == 6
        assert max(connected) <= CAPS.total
        # The server may have written an Event of its own, which takes the room of a pod.
        await watcher.until(lambda: 1 < sum(len(watcher.snapshot(key).pods) for key in KEYS) <= 1 + 3)

        watcher.feed.attend([KEYS[0]])
        await watcher.until(lambda: in_state(watcher, "live") == {"c0", "c5"})
        fleet.workload.admin.put(api_objects.pod("new"))
        await watcher.until(lambda: len(watcher.snapshot(KEYS[0]).pods) == 2)
        assert "name: new" in await watcher.feed.linked_yaml(
            KEYS[1], ObjectLink("Pod", "new", "default", workload=True)
        )
    # A server that has just started may turn a first watch away, so these are not exact.
    assert 1 <= watches(fleet.management, "machines") < len(KEYS)
    assert 2 <= watches(fleet.workload, "pods") < len(KEYS)


async def test_a_fault_seen_only_from_inside_is_found_on_a_later_visit(fleet):
    timing = replace(QUICK, revisit_quiet=0.2)
    async with watching(
        fleet.management.kubeconfig(), caps=replace(CAPS, resting_objects=100), timing=timing
    ) as watcher:
        await watcher.until(lambda: len(in_state(watcher, "resting")) >= 6)
        fleet.workload.admin.delete(api_objects.pod("web"))
        fleet.workload.admin.put(api_objects.pod("broken"))
        await watcher.until(
            lambda: all([p.name for p in watcher.snapshot(key).pods] == ["broken"] for key in KEYS)
        )
    assert len(secrets_read(fleet)) == len(KEYS)


async def test_a_command_about_one_cluster_connects_to_no_other(fleet):
    async with watching(fleet.management.kubeconfig(), only=["c3"]) as watcher:
        fleet.workload.admin.put(api_objects.pod("new"))
        await watcher.until(lambda: len(watcher.snapshot(KEYS[3]).pods) == 2)
    assert secrets_read(fleet) == ["c3-kubeconfig"]


async def test_the_cluster_that_a_dashboard_opens_on_is_connected_to_first(fleet):
    async with watching(fleet.management.kubeconfig(), settle=False) as watcher:
        watcher.feed.attend([KEYS[4]])
        await watcher.until(lambda: len(in_state(watcher, "live")) == len(KEYS))
    assert secrets_read(fleet)[0] == "c4-kubeconfig"


async def test_a_read_only_feed_opens_no_shell(lab):
    async with watching(lab.management.kubeconfig(), settle=False) as watcher:
        with pytest.raises(Unavailable, match="--read-only"):
            watcher.feed.shell(KEYS[0], "cp-1")
