"""Free addresses for the extra Machine that a rolling upgrade makes before it deletes an old one."""

from collections import Counter

from diagnosis.model.management import Machine
from diagnosis.model.meta import Kind, Ref, Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.preflight.context import CheckContext, check
from diagnosis.rollout.groups import MachineGroup
from diagnosis.text.format import listed

# From the infrastructure machine: to its VM, then to the VM's claims.
DEPTH = 2


@check("free addresses", 75)
def free_addresses(context: CheckContext) -> str:
    needs = _needs(context)
    if not needs:
        return "Does not apply: no extra Machine takes an address from an IPAM pool. Check a DHCP range yourself."
    free_in = []
    for reference, by_group in needs.items():
        about = f"Free addresses in {reference}"
        if (pool := context.read(reference, about)) is None:
            continue
        free = pool.status.get("ipAddresses.free")
        if not isinstance(free, int):
            context.skip(about, "its status does not say")
            continue
        needed = max(by_group.values())
        others = context.take(pool, "", needed)
        free_in.append(f"{pool.ref} has {free} free")
        if short := [name for name, number in by_group.items() if number + others > free]:
            wave = f"The other clusters of this wave need {others}. " if others else ""
            instead = ", or upgrade fewer clusters at once" if others else " before you upgrade"
            context.risk(
                "infrastructure-not-ready",
                pool,
                f"{pool.ref} has {free} free addresses, and a new Machine of {listed(short)} needs {needed}. "
                f"{wave}The rollout would wait for an address.",
                f"Add addresses to the pool{instead}.",
                f"{free} free of {pool.status.get('ipAddresses.total', 'an unknown number')}",
                certain=True,
            )
    return f"{listed(free_in)}, which is enough for an extra Machine."


def _needs(context: CheckContext) -> dict[Ref, dict[str, int]]:
    """For each address pool, how many addresses one new Machine of each group takes from it."""
    needs: dict[Ref, dict[str, int]] = {}
    if context.snapshot.machines:
        context.sees(Kind.MACHINE, "The Machines' address claims")
    for group in context.case.progress.groups:
        if sample := extra_machine_like(context.snapshot, group):
            for reference, number in Counter(_pools(context, sample)).items():
                needs.setdefault(reference, {})[group.name] = number
    return needs


def extra_machine_like(snapshot: Snapshot, group: MachineGroup) -> Machine | None:
    """A Machine like the one that the group would add before it deletes any. None if it deletes first."""
    if group.owner and group.owner.max_surge in ("0", "0%"):
        return None
    staying = [machine for machine in reversed(group.machines) if not machine.deleting_since]
    return min(staying, key=lambda machine: snapshot.find(machine.infrastructure_ref) is None, default=None)


def _pools(context: CheckContext, machine: Machine) -> list[Ref]:
    """One for each of its claims."""
    about = f"The address claims of {machine.name}"
    start = context.read(machine.infrastructure_ref, about) if machine.infrastructure_ref else None
    if start is None:
        return []
    owners, claims = [start], list[Resource]()
    for _ in range(DEPTH):
        owned = [item for owner in owners for item in context.snapshot.owned_by(owner)]
        claims += (item for item in owned if item.kind == "IPAddressClaim")
        owners = [item for item in owned if item.kind != "IPAddressClaim"]
    if not claims and any(ref.group.startswith("ipam.") for ref in start.references):
        context.skip(about, f"{start.ref} names an address pool, but no IPAddressClaim was found")
    return [ref for claim in claims for ref in claim.references if ref.field == "spec.poolRef"]
