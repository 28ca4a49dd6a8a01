"""Where scenarios are entered."""

from collections.abc import Callable

from simulator.world.cluster import Cluster, Plan
from simulator.world.parts import Flavour
from simulator.world.rollout import Script
from simulator.world.story import Scenario

SUPERVISOR = Plan()
# A Supervisor new enough to serve v1beta2.
VKS = Plan(api="v1beta2")
TKGM = Plan(flavour=Flavour.TKGM)

SCENARIOS: dict[str, Scenario] = {}
Writer = Callable[[Cluster], Script]


def scenario(pattern: str, summary: str, plan: Plan = SUPERVISOR) -> Callable[[Writer], Writer]:
    """Once the script has ended, the rest of the rollout follows by itself."""

    def enter(script: Writer) -> Writer:
        SCENARIOS[pattern] = Scenario(pattern, summary, plan, script)
        return script

    return enter
