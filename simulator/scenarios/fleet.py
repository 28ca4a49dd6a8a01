"""The other clusters of the demo's management cluster."""

from dataclasses import replace
from datetime import timedelta

from simulator.scenarios.common import new_worker
from simulator.world.cluster import Cluster
from simulator.world.parts import V1_29, V1_30, V1_31, Plan, Stage
from simulator.world.rollout import Script, Until
from simulator.world.story import Scenario


def neighbours(featured: Plan) -> list[Scenario]:
    """Three are at rest. One rolls its workers, at the pace of a real cluster."""
    base = Plan(flavour=featured.flavour, api=featured.api)

    def resting(plan: Plan, days: int) -> Scenario:
        return Scenario(replace(plan, target=plan.release, age=timedelta(days=days)))

    return [
        Scenario(replace(base, namespace="team-b", name="search", workers=(3, 2)), rolling),
        resting(replace(base, name="shop-staging", release=V1_31, control_plane=1), 6),
        resting(replace(base, namespace="team-b", name="billing", release=V1_30, workers=(3,)), 131),
        resting(replace(base, namespace="platform", name="ci-runners", release=V1_29, workers=(4,)), 212),
    ]


def rolling(cluster: Cluster) -> Script:
    yield from new_worker(cluster, Stage.BOOTED)
    yield Until(lambda: True)
