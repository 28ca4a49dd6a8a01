"""Adds a temporary fix's mark to the write that makes it, and takes the mark off in the write that undoes it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from diagnosis.fixes.actions import Fetched, Patch
from diagnosis.fixes.plan import Author, FixContext, FixPlan, Label, Refusal, Temporary
from diagnosis.fixes.receipts import REPLACED, RESTARTED, receipt_in
from diagnosis.model.field_change import Change, annotation
from diagnosis.model.marks import LABEL, PREFIX, VERSION, Mark, MarkText, read_marks

_LABEL = ("metadata", "labels", LABEL)
UNMARKED = (
    "Not marked: you may scale this workload, but not annotate it. `stallwatch changes` will not list it, "
    "and only your audit log can undo it."
)


def mark_in(item: Fetched, fix: str) -> Mark | None:
    target, labels = item.target, item.at("metadata", "labels") or {}
    # `kubectl rollout undo` can bring back the annotation of a change that has been undone.
    if target.kind == "Deployment" and LABEL not in labels:
        return None
    marks = read_marks(target.link, target.api_version, item.at("metadata", "annotations") or {}, labels)
    return next((mark for mark in marks if mark.fix == fix), None)


def refuse_if_marked(context: FixContext, item: Fetched) -> None:
    if mark := mark_in(item, context.request.fix):
        raise Refusal(f"This fix was already made on {item}, {mark.origin}. Undo it before you repeat it.")


def new_origin(then: Fetched, now: Fetched, fix: str) -> str:
    """By whom and when, if the object has got a mark or a receipt in between."""
    receipts = [(receipt_in(now.document, k), receipt_in(then.document, k)) for k in (REPLACED, RESTARTED)]
    found = ((mark_in(now, fix), mark_in(then, fix)), *receipts)
    return next((new.origin for new, old in found if new and new != old), "")


def with_marks(context: FixContext, plan: FixPlan, bounds: Temporary) -> FixPlan:
    if context.request.without_marks:
        return replace(plan, notes={Label.WARNING: UNMARKED, **plan.notes})
    steps = (_marked(context, step, bounds) if isinstance(step, Patch) else step for step in plan.writes)
    return replace(plan, writes=tuple(steps))


def _marked(context: FixContext, step: Patch, bounds: Temporary) -> Patch:
    request, edits = context.request, list(filter(bounds.could_make, step.edits))
    if not (step.undoable and edits and step.target.resource in bounds.resources):
        return step
    old = mark_in(step, request.fix)
    changes = _merged(old.changes if old else (), edits)
    return _with(step, request.fix, request.author, context.now.replace(microsecond=0), changes)


def unmarked(context: FixContext, step: Patch) -> Patch:
    """The undo of the latest of two fixes on one object leaves the mark of the first."""
    mark = mark_in(step, context.request.fix)
    if mark is None or mark.problem:
        return step
    restored = {edit.path: edit.after for edit in step.edits}
    left = (Change(c.path, c.before, restored.get(c.path, step.at(*c.path))) for c in mark.changes)
    changes = tuple(change for change in left if (change.before or None) != (change.after or None))
    return _with(step, mark.fix, Author(mark.id, mark.by), mark.at or context.now, changes)


def _merged(earlier: Iterable[Change], later: Iterable[Change]) -> tuple[Change, ...]:
    """A second fix of one field keeps the value from before the first, unless somebody else came between."""
    changes = {change.path: change for change in earlier}
    for change in later:
        old = changes.get(change.path)
        before = old.before if old and old.after == change.before else change.before
        changes[change.path] = Change(change.path, before, change.after)
    return tuple(changes.values())


def _with(step: Patch, fix: str, by: Author, at: datetime, changes: tuple[Change, ...]) -> Patch:
    """With no changes, the mark is taken off."""
    key, ref = PREFIX + fix, step.target.link.ref
    text = (
        MarkText(version=VERSION, id=by.id, object=ref, at=at, by=by.name, changes=changes)
        if changes
        else None
    )
    keys = (name for part in ("annotations", "labels") for name in step.at("metadata", part) or ())
    others = any(name.startswith(PREFIX) and name != key for name in keys)
    repeated = text.as_label() if text and step.target.kind == "Deployment" else None
    marking = (
        step.change(annotation(key), text.encoded() if text else None),
        step.change(_LABEL, "true" if text or others else None),
        step.change(("metadata", "labels", key), repeated),
    )
    # The scale subresource cannot carry an annotation.
    return replace(step, marking=tuple(change for change in marking if not change.is_guard), subresource="")
