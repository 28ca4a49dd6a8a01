"""Temporary changes that an earlier fix made, and that nobody has undone."""

from diagnosis.model.marks import LEFT_IN_PLACE, SEARCH, outstanding
from diagnosis.preflight.context import CheckContext, check


@check("changes left in place", 110)
def changes_left(context: CheckContext) -> str:
    """Only a warning: some are made on purpose before an upgrade. One that blocks it fails another check."""
    context.case.wants.probes.add(SEARCH)
    found = outstanding(context.snapshot)
    for why in found.unchecked:
        context.skip("Changes left in place", why)
    for mark in found.changes:
        context.risk(
            LEFT_IN_PLACE,
            mark.object,
            f"Still in place: {mark}",
            "Undo it, unless this upgrade needs it.",
            mark.problem or mark.after,
            certain=True,
            blocking=False,
            since=mark.at,
        )
    return "No object carries the mark of a temporary fix."
