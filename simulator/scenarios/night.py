"""An upgrade night: three management clusters, and their clusters in three waves."""

from dataclasses import replace

from simulator.scenarios.deleting import drain_blocked
from simulator.scenarios.fleet import rolling
from simulator.scenarios.not_starting import healthy
from simulator.scenarios.provisioning import infrastructure_not_ready
from simulator.scenarios.registry import SUPERVISOR, TKGM, VKS, Writer
from simulator.world.cluster import Cluster
from simulator.world.parts import Plan
from simulator.world.rollout import Script, finish, minutes, upgrade
from simulator.world.story import Scenario

NAME = "upgrade-night"
SUMMARY = "Three sites upgrade in waves: one drain is blocked, and four clusters lack the same VM template"
WAVE_LABEL = "upgrade-wave"


def contexts() -> dict[str, list[Scenario]]:
    """The first cluster of each plays as a time-lapse, and the others at a real cluster's pace."""
    small = replace(TKGM, control_plane=1)
    return {
        "site-west": [
            _member(SUPERVISOR, "team-a/shop", 2, drain_blocked),
            _member(SUPERVISOR, "team-a/shop-staging", 1, _finished),
            _member(SUPERVISOR, "team-b/search", 2, rolling),
            _member(SUPERVISOR, "team-b/billing", 3),
        ],
        "site-east": [
            *(_member(small, f"stores/store-{n}", 2, infrastructure_not_ready) for n in (101, 102, 103, 104)),
            _member(small, "stores/warehouse", 3),
        ],
        "site-north": [
            _member(VKS, "platform/ci-runners", 2, healthy),
            _member(VKS, "platform/sandbox", 1, _finished),
            _member(VKS, "team-a/shop", 3),
        ],
    }


def _member(site: Plan, key: str, wave: int, script: Writer = finish) -> Scenario:
    """With no script, its upgrade has not been asked for yet."""
    namespace, name = key.split("/")
    plan = replace(site, namespace=namespace, name=name, labels=((WAVE_LABEL, str(wave)),))
    return Scenario(plan, script)


def _finished(cluster: Cluster) -> Script:
    yield from upgrade(cluster)
    yield minutes(50)
