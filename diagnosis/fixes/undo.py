"""Plans the way back, from what the audit log or a mark says was changed."""

from dataclasses import replace

from diagnosis.fixes.actions import REPLICAS, Fetched, Patch, Target
from diagnosis.fixes.catalogue import FIXES
from diagnosis.fixes.changes import holds
from diagnosis.fixes.commands import Intent
from diagnosis.fixes.marking import mark_in, unmarked
from diagnosis.fixes.plan import Fix, FixContext, FixPlan, NotInPlace, Refusal, Request
from diagnosis.model.field_change import Change, shown
from diagnosis.model.marks import PREFIX, Mark

# Early audit logs have these with no mark. Each wrote a value that only stallwatch writes.
_ONCE_UNMARKED = ("restart-kube-vip", "allow-etcd-portforward")


def vetted(mark: Mark) -> Mark:
    """With a `problem`, unless its fix could have made every change that it lists, on such an object."""
    if mark.problem:
        return mark
    fix, target = FIXES.get(mark.fix), Target.at(mark.link, mark.api_version)
    if fix is None or fix.temporary is None:
        return replace(mark, problem="This stallwatch has no temporary fix of that name.")
    bounds = fix.temporary
    distinct = len({change.path for change in mark.changes}) == len(mark.changes)
    fits = target.api == bounds.api and target.resource in bounds.resources
    if fits and distinct and all(map(bounds.could_make, mark.changes)):
        return mark
    return replace(mark, problem=f"The mark lists a change that {fix.id} never makes, so it is not trusted.")


def undo_request(*marks: Mark) -> Request | None:
    """For marks of one fix. None if there is no such fix. The gate refuses a mark that has a problem."""
    fix = FIXES.get(marks[0].fix)
    if fix is None or fix.temporary is None:
        return None
    targets = tuple(Target.at(mark.link, mark.api_version) for mark in marks)
    return Request(fix=fix.id, undoes=marks[0].id or "mark", marked=targets)


def plan_undo(fix: Fix, context: FixContext) -> FixPlan:
    request = context.request
    context.need(*(write.target for write in request.made), *request.marked)
    made = [(write.target, write.changes) for write in request.made if _is_in_place(fix, context, write)]
    made += [(target, mark.changes) for target in request.marked if (mark := _trusted_mark(context, target))]
    steps = (_reversal(context, context.get(target), changes) for target, changes in reversed(made))
    plan = FixPlan(writes=tuple(step for step in steps if step.edits or step.marking), risk=fix.undo_risk)
    plan = fix.undo(context, plan)
    if not plan.steps:
        raise NotInPlace("What the fix changed is gone or has its old value again. There is nothing to undo.")
    marks = filter(None, (mark_in(step, fix.id) for step in plan.patches))
    origins = dict.fromkeys(f"The change made {mark.origin}." for mark in marks)
    return replace(plan, notes={**plan.notes, "Undoes": " ".join(origins)})


def _is_in_place(fix: Fix, context: FixContext, logged: Intent) -> bool:
    """The mark decides. The same values may be there again, from a later change by somebody else."""
    item = context.find(logged.target)
    if item is None or (fix.temporary and logged.target.resource not in fix.temporary.resources):
        return False
    if mark := mark_in(item, fix.id):
        return mark.id == context.request.undoes
    if fix.temporary and not logged.subresource and fix.id not in _ONCE_UNMARKED:
        return False
    if item.uid != logged.uid:
        raise NotInPlace(f"{item} is not the object that the fix changed: it has another UID.")
    return True


def _trusted_mark(context: FixContext, target: Target) -> Mark | None:
    """The mark is read again from the object, and can speak of that object alone."""
    item = context.find(target)
    mark = mark_in(item, context.request.fix) if item else None
    if mark and (problem := vetted(mark).problem):
        raise Refusal(f"{problem} Check {target} yourself. {_removal(mark.fix)}")
    return mark


def _reversal(context: FixContext, item: Fetched, made: tuple[Change, ...]) -> Patch:
    request, changes = context.request, []
    for change in made:
        current = item.at(*change.path)
        is_off_again = (current, change.before) == (None, False)
        if holds(item.document, change.path, change.after):
            changes.append(item.change(change.path, change.before))
        elif not (is_off_again or holds(item.document, change.path, change.before)):
            removal = f" {_removal(request.fix)}" if mark_in(item, request.fix) else ""
            raise Refusal(
                f"Somebody has changed {change.field} of {item} since the fix, to {shown(current)}. "
                f"An undo would overwrite that.{removal}"
            )
    step = item.scale(changes[0]) if changes and changes[0].path == REPLICAS else item.patch(*changes)
    return step if request.without_marks else unmarked(context, step)


def _removal(fix: str) -> str:
    return f"To keep it as it is, remove its annotation {PREFIX}{fix}, and its stallwatch labels."
