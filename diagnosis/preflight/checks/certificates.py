"""Control plane certificates near their end."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from diagnosis.model.findings import Evidence
from diagnosis.model.kubectl import CHECK_EXPIRY, on_node
from diagnosis.model.management import Machine
from diagnosis.model.probes import ApiHealth, ProbeKind
from diagnosis.preflight.context import CannotCheck, CheckContext, check
from diagnosis.rollout.controllers import cut_off
from diagnosis.text.format import age, listed

EXPIRY_NOTICE = timedelta(days=30)
EXPIRY_ANNOTATION = "machine.cluster.x-k8s.io/certificates-expiry"


class _Expiry(NamedTuple):
    at: datetime
    # None for whichever node is behind the endpoint.
    machine: Machine | None


@check("certificates", 40)
def certificates(context: CheckContext) -> str:
    if any(group.is_hosted for group in context.case.progress.groups):
        return "Does not apply: the control plane runs on no Machine."
    expiries = list(_of_machines(context))
    if served := _served(context, ProbeKind.ENDPOINT, ""):
        expiries.append(_Expiry(served, None))
    if not expiries:
        raise CannotCheck("Certificates", "neither the Machines nor the endpoint gave a current expiry date")
    expiries.sort(key=lambda expiry: expiry.at)
    if soon := [expiry for expiry in expiries if expiry.at - context.case.now < EXPIRY_NOTICE]:
        _expiring(context, soon)
    return f"The first to expire is valid until {expiries[0].at:%Y-%m-%d}."


def _of_machines(context: CheckContext) -> Iterator[_Expiry]:
    """Cluster API stores a Machine's date once. A renewal by hand leaves the old date there."""
    now, renewed = context.case.now, []
    for machine in context.snapshot.control_plane_machines:
        stored = machine.certificates_expire
        if stored is None or machine.deleting_since:
            continue
        served = _served(context, ProbeKind.NODE_API, machine.name) if stored - now < EXPIRY_NOTICE else None
        if served:
            yield _Expiry(served, machine)
            if served - stored > timedelta(days=1):
                renewed.append(machine.name)
        elif stored <= now and _still_serves(context, machine):
            renewed.append(machine.name)
        else:
            yield _Expiry(stored, machine)
    if renewed:
        context.warn(
            f"The certificates of {listed(renewed)} work beyond the expiry date that Cluster API has stored. "
            f"After a manual renewal, remove the annotation {EXPIRY_ANNOTATION} from each KubeadmConfig."
        )


def _served(context: CheckContext, kind: ProbeKind, target: str) -> datetime | None:
    answer = context.case.ask(kind, target, ApiHealth)
    if answer is None:
        return None
    return answer.certificate_expires or (context.case.now if answer.certificate_expired else None)


def _still_serves(context: CheckContext, machine: Machine) -> bool:
    """The controllers could not report this through an expired certificate."""
    health = machine.conditions_of("APIServerPodHealthy", "EtcdMemberHealthy")
    return bool(health) and all(condition.true for condition in health) and not cut_off(context.snapshot)


def _expiring(context: CheckContext, soon: list[_Expiry]) -> None:
    snapshot, left = context.snapshot, soon[0].at - context.case.now
    machines = [expiry.machine for expiry in soon if expiry.machine]
    dates = ((machine.ref if machine else "the API endpoint", at) for at, machine in soon)
    expired = left <= timedelta()
    when = "have expired" if expired else f"expire in {age(left)}"
    context.risk(
        "certificate-expired",
        machines[0].ref if machines else f"Cluster/{snapshot.key.name}",
        f"The control plane's certificates {when}. A rollout cannot continue with expired certificates.",
        "Renew them first."
        if expired
        else "An upgrade renews them. Finish it before they expire, or renew them first.",
        *(Evidence(source, f"certificate valid until {at:%Y-%m-%d %H:%M} UTC") for source, at in dates),
        certain=expired,
        commands=[on_node(snapshot, m, *CHECK_EXPIRY) for m in snapshot.control_plane_machines[:1]],
        machines=(machine.name for machine in machines),
    )
