"""Whether a fix may be made now, and whether it is still the one that was previewed."""

from diagnosis.fixes.actions import Action, Patch, Restart
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal, Request
from diagnosis.model.findings import Finding
from diagnosis.text.format import age, listed
from diagnosis.view import View


def finding_for(fix: Fix, request: Request, view: View) -> Finding:
    for source in map(view.snapshot.source, fix.needs):
        if not source.live:
            seen = f", last seen {age(view.diagnosis.at - source.last_seen)} ago" if source.last_seen else ""
            raise Refusal(
                f"This fix needs the {source.name} API, which is {source.state}{seen}. {source.detail}".strip()
            )
    findings = view.diagnosis.findings
    found = [f for f in findings if f.pattern == fix.pattern and request.subject in ("", f.subject)]
    if not found:
        others = f" Its findings are: {listed(finding.pattern for finding in findings)}." if findings else ""
        raise Refusal(
            f"{view.key} has no {fix.pattern} finding now, so there is nothing for this fix to do.{others}"
        )
    return next((finding for finding in found if fix.id in finding.fixes), found[0])


def plan_for(fix: Fix, context: FixContext, finding: Finding) -> FixPlan:
    # Planning comes first, since its refusals say more than the one below.
    plan = fix.plan(context, finding)
    if fix.id not in finding.fixes:
        raise Refusal(f"The finding does not offer {fix.id} here. {finding.advice}".strip())
    return plan


def difference(previewed: FixPlan | None, current: FixPlan) -> str:
    """Empty when both make the same changes to the same objects."""
    old = previewed.steps if previewed else ()
    for step in (*current.steps, *old):
        if step not in old or step not in current.steps:
            return _changed(step, old)
    return ""


def _changed(step: Action, previewed: tuple[Action, ...]) -> str:
    if isinstance(step, Restart):
        return f"kube-vip or its Machine on {step.machine} has changed since the preview."
    twins = [old for old in previewed if isinstance(old, Patch) and old.target == step.target]
    if isinstance(step, Patch) and twins and twins[0].uid != step.uid:
        return f"{step.target} has been replaced since the preview: it has another UID."
    return f"{step.target} has changed since the preview."
