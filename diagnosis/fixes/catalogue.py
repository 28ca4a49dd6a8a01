"""Every fix, by its id."""

from dataclasses import dataclass

from diagnosis.fixes import (
    add_replica,
    kube_vip,
    password_runner,
    pause_health_check,
    pause_pool,
    portforward,
    relax_budget,
    replace_machine,
    restart_controller,
    resume,
    scale_down,
    tkr,
)
from diagnosis.fixes.plan import Request
from diagnosis.model.findings import Finding

# Of those that one finding can offer together, the safest comes first.
FIXES = {
    fix.id: fix
    for fix in (
        password_runner.RETRIGGER,
        password_runner.SET_IMAGE,
        # The nudge is safer, but does nothing until the VIP is back.
        kube_vip.RESTART,
        kube_vip.RECONCILE,
        portforward.ALLOW,
        tkr.ALLOW,
        resume.RESUME,
        add_replica.ADD,
        relax_budget.RELAX,
        pause_health_check.PAUSE,
        pause_pool.PAUSE,
        replace_machine.REPLACE,
        scale_down.SCALE_DOWN,
        restart_controller.RESTART,
    )
}


@dataclass(frozen=True)
class Offer:
    request: Request
    title: str
    risk: str


def offers(finding: Finding) -> tuple[Offer, ...]:
    """Safest first. Each one's guards are checked when it is previewed."""
    return tuple(
        Offer(Request(fix=fix.id, subject=finding.subject, pattern=finding.pattern), fix.title, fix.risk)
        for fix in FIXES.values()
        if fix.id in finding.fixes
    )
