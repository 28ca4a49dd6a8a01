"""`stallwatch changes`: the temporary changes that fixes have left in place."""

from collections.abc import Iterator

from app.config.settings import Settings
from app.fixes.outstanding import read_all_changes
from app.output.json_format import Json, attributes, to_json
from app.output.text_format import gaps_text, show, warn, wrapped
from app.session.one_shot import ContextPart, look_at_all
from app.session.session import Session
from diagnosis.model.marks import Outstanding
from diagnosis.model.meta import ClusterKey
from diagnosis.reports.changes_left import ChangeLeft, changes_left
from diagnosis.text.sanitize import one_line

SEARCHED, INCOMPLETE = 0, 3


def run(settings: Settings, cluster: str | None, output: str) -> int:
    searched: dict[tuple[Session, ClusterKey], Outstanding] = {}

    async def search(found: ContextPart) -> None:
        clusters = [(found.session, view.key) for view in found.views]
        searched.update(zip(clusters, await read_all_changes(clusters), strict=True))

    fleet = look_at_all(settings, [cluster] if cluster else [], search)
    clusters = [(session, view.key, searched[session, view.key]) for session, view in fleet.clusters]
    changes = changes_left((session.context, key, found.changes) for session, key, found in clusters)
    gaps = [f"{session.name_of(key)}: {gap}" for session, key, found in clusters for gap in found.unchecked]
    whole = fleet.whole and bool(clusters) and not gaps
    if output == "json":
        show([to_json({"changes": list(map(_json, changes)), "complete": whole, "unchecked": gaps})])
    elif changes:
        sessions = {session.context: session for session, _ in searched}
        show(line for change in changes for line in _text(sessions[change.context], change))
    else:
        show(["No change is left in place." if whole else "No change found, but the search is incomplete."])
    warn(*fleet.warnings, *gaps_text(fleet), *gaps)
    return SEARCHED if whole else INCOMPLETE


def _text(session: Session, change: ChangeLeft) -> Iterator[str]:
    mark = change.mark
    yield one_line(f"{session.name_of(change.cluster)}: {mark.fix} on {mark.object}")
    if mark.problem:
        yield from wrapped(mark.problem, "  Problem  ")
        return
    for label, text in (("Made", mark.origin), ("Before", mark.before), ("After", mark.after)):
        yield from wrapped(text, f"  {label:<9}")
    undo = session.command("fix", str(change.cluster), mark.fix, "--undo", "--object", mark.object)
    yield f"  Undo     {one_line(undo)}"


def _json(change: ChangeLeft) -> Json:
    place = {"context": change.context, "cluster": str(change.cluster)}
    return place | attributes(change.mark, "fix object at by before after problem")
