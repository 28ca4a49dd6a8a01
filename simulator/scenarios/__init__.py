"""A scenario for each stall pattern, and a healthy rollout."""

from difflib import get_close_matches

from collectors.errors import UserError
from simulator.scenarios import arriving, control_plane, leaving, not_starting, tanzu  # noqa: F401
from simulator.scenarios.registry import SCENARIOS
from simulator.world.story import Scenario

__all__ = ["DEFAULT", "SCENARIOS", "find"]

DEFAULT = "etcd-join-timeout"


def find(name: str) -> Scenario:
    if name in SCENARIOS:
        return SCENARIOS[name]
    near = get_close_matches(name, SCENARIOS) or [known for known in SCENARIOS if name and name in known]
    hint = f"Did you mean {' or '.join(near)}?" if near else f"Choose from {', '.join(sorted(SCENARIOS))}."
    raise UserError(f"There is no scenario {name}. {hint}")
