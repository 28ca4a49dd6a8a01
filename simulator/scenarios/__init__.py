"""A scenario for each stall pattern, some variants, a healthy rollout and an upgrade night."""

from difflib import get_close_matches

from collectors.errors import UserError
from simulator.scenarios import at_rest, control_plane, deleting, night, not_starting, provisioning, tanzu  # noqa: F401
from simulator.scenarios.registry import SCENARIOS, VARIANTS
from simulator.world.story import Scenario

__all__ = ["DEFAULT", "SCENARIOS", "find", "summaries"]

DEFAULT = "etcd-join-timeout"


def summaries() -> dict[str, str]:
    """Of all that `demo` takes, by name."""
    single = {name: each.summary for name, each in (SCENARIOS | VARIANTS).items()}
    return dict(sorted((single | {night.NAME: night.SUMMARY}).items()))


def find(name: str) -> Scenario:
    if found := (SCENARIOS | VARIANTS).get(name):
        return found
    known = summaries()
    near = get_close_matches(name, known) or [each for each in known if name and name in each]
    hint = f"Did you mean {' or '.join(near)}?" if near else f"Choose from {', '.join(known)}."
    raise UserError(f"There is no scenario {name}. {hint}")
