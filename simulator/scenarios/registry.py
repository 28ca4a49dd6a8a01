"""Where scenarios are entered."""

from collections.abc import Callable

from simulator.world.cluster import Cluster
from simulator.world.parts import Flavour, Plan
from simulator.world.rollout import Script
from simulator.world.story import Scenario

SUPERVISOR = Plan()
# A Supervisor new enough to serve v1beta2.
VKS = Plan(api="v1beta2")
TKGM = Plan(flavour=Flavour.TKGM)

# By the id of the pattern that each shows.
SCENARIOS: dict[str, Scenario] = {}
# Further ways into those patterns, by their own names.
VARIANTS: dict[str, Scenario] = {}
Writer = Callable[[Cluster], Script]


def scenario(plan: Plan = SUPERVISOR, *, of: str = "") -> Callable[[Writer], Writer]:
    """Enters a script under its own name, with its docstring as the summary.

    `of` makes it a variant of that pattern. Once the script has ended, the rollout goes on by itself.
    """

    def enter(script: Writer) -> Writer:
        name, summary = script.__name__.replace("_", "-"), (script.__doc__ or "").removesuffix(".")
        (VARIANTS if of else SCENARIOS)[name] = Scenario(plan, script, name, of or name, summary)
        return script

    return enter
