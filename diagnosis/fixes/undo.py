"""Plans the way back from what the audit log says was changed."""

from diagnosis.fixes.actions import Action, Patch, patch, scale, uid_of
from diagnosis.fixes.changes import Change, holds, value_at
from diagnosis.fixes.plan import AppliedChange, Fix, FixContext, FixPlan, Refusal


def plan_undo(fix: Fix, context: FixContext) -> FixPlan:
    steps = fix.undo(context) if fix.undo else _reversed(context)
    return FixPlan(steps=steps, risk=fix.undo_risk)


def _reversed(context: FixContext) -> tuple[Action, ...]:
    made = context.request.made
    context.need(*(write.target for write in made))
    steps = tuple(step for write in reversed(made) if (step := _reversal(context, write)))
    if not steps:
        raise Refusal("What the fix changed is gone or has its old value again. There is nothing to undo.")
    return steps


def _reversal(context: FixContext, made: AppliedChange) -> Patch | None:
    document = context.find(made.target)
    if document is None:
        return None
    if uid_of(document) != made.uid:
        raise Refusal(f"{made.target} is not the object that the fix changed: it has another UID.")
    changes = []
    for change in made.changes:
        current = value_at(document, *change.path)
        if holds(document, change.path, change.after):
            changes.append(Change(change.path, current, change.before))
        elif not holds(document, change.path, change.before):
            raise Refusal(
                f"Somebody has changed {change.field} of {made.target} since the fix, to {current}. "
                "An undo would overwrite that."
            )
    if not changes:
        return None
    if made.subresource:
        return scale(made.target, document, changes[0])
    return patch(made.target, document, *changes)
