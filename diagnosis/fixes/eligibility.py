"""Whether a fix may be made now, and whether it is still the one that was previewed."""

from dataclasses import replace

from diagnosis.fixes.actions import Patch, RemoveLearner, Restart
from diagnosis.fixes.choosing import chosen, narrowed
from diagnosis.fixes.marking import with_marks
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, Refusal, Request
from diagnosis.model.findings import Finding
from diagnosis.patterns import built_in
from diagnosis.text.format import age, listed
from diagnosis.view import View


def finding_for(fix: Fix, request: Request, view: View) -> Finding | None:
    """None only for a fix that can be planned without one."""
    _refuse_unless_live(fix, view)
    findings = view.diagnosis.findings
    meant = [f for f in findings if request.subject in ("", f.subject) and request.pattern in ("", f.pattern)]
    if offering := [finding for finding in meant if fix.id in finding.all_fixes]:
        return chosen(request, view.snapshot, offering)
    if fix.plan_alone:
        return None
    if related := [finding for finding in meant if finding.pattern == fix.pattern]:
        return chosen(request, view.snapshot, related)
    at_times = {pattern.id for pattern in built_in() if fix.id in pattern.fixes}
    if withholding := next((finding for finding in meant if finding.pattern in at_times), None):
        raise _not_offered(fix, withholding)
    others = f" Its findings are: {listed(finding.pattern for finding in findings)}." if findings else ""
    raise Refusal(
        f"{view.key} has no {request.pattern or fix.pattern} finding now, so there is nothing for this fix "
        f"to do.{others}"
    )


def _refuse_unless_live(fix: Fix, view: View) -> None:
    for source in map(view.snapshot.source, fix.needs):
        if not source.live:
            seen = f", last seen {age(view.diagnosis.at - source.last_seen)} ago" if source.last_seen else ""
            raise Refusal(
                f"This fix needs the {source.name} API, which is {source.state}{seen}. {source.detail}".strip()
            )


def _not_offered(fix: Fix, finding: Finding) -> Refusal:
    """With the caution, since whoever is refused may try the same by hand."""
    lead = f"The finding does not offer {fix.id} here."
    return Refusal(" ".join(filter(None, (lead, finding.advice, finding.caution))))


def plan_for(fix: Fix, context: FixContext, finding: Finding | None) -> FixPlan:
    if finding is None:
        assert fix.plan_alone
        return fix.plan_alone(context)
    context = replace(context, request=narrowed(context.request, context.snapshot))
    # Planning comes first, since its refusals say more than the one below.
    plan = fix.plan(context, finding)
    if fix.id not in finding.all_fixes:
        raise _not_offered(fix, finding)
    return with_marks(context, plan, fix.temporary) if fix.temporary else plan


def difference(previewed: FixPlan | None, current: FixPlan) -> str:
    """Empty when both make the same changes to the same objects."""
    old = previewed.steps if previewed else ()
    step = next((s for s in (*current.steps, *old) if s not in old or s not in current.steps), None)
    if step is None:
        return ""
    if isinstance(step, Restart):
        return f"kube-vip or its Machine on {step.machine} has changed since the preview."
    if isinstance(step, RemoveLearner):
        return f"The etcd learner, or etcd on {step.machine}, has changed since the preview."
    if step.uid and any(isinstance(s, Patch) and s.target == step.target and s.uid != step.uid for s in old):
        return f"{step} has been replaced since the preview: it has another UID."
    return f"{step} has changed since the preview."
