"""Marks a TKr compatible through the vendor's ConfigMap."""

from dataclasses import replace

import yaml

from diagnosis.fixes.actions import Create, Fetched, Patch, Target, Write
from diagnosis.fixes.plan import (
    CannotSee,
    Fix,
    FixContext,
    FixPlan,
    NotInPlace,
    Refusal,
    Temporary,
    inputs_of,
)
from diagnosis.model.field_change import Change, annotation
from diagnosis.model.findings import Finding
from diagnosis.model.fix_inputs import TkrInputs
from diagnosis.model.rights import Right
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT
from diagnosis.model.tanzu import Release
from diagnosis.model.versions import plus_spelling
from diagnosis.text.format import listed

CONFIG_MAP = Target(MANAGEMENT, "v1", "ConfigMap", "tkg-system", "tkg-additional-compatibility-versions")
LABEL = "run.tanzu.vmware.com/additional-compatible-tkrs"
VERSIONS = ("data", "tkrVersions")
NUDGE = "stallwatch/recheck-compatibility"
# On the TKr, which every stallwatch watches: the version that this fix added to the list.
LISTED = "stallwatch/listed-compatible"
RELEASES = "tanzukubernetesreleases.run.tanzu.vmware.com"


def plan(context: FixContext, finding: Finding) -> FixPlan:
    if context.snapshot.cluster and context.snapshot.cluster.on_supervisor:
        raise Refusal("This fix is for TKGm only. A Supervisor is not known to read the ConfigMap.")
    inputs = inputs_of(finding, TkrInputs)
    name, version = inputs.release, plus_spelling(inputs.version)
    release = next((release for release in context.snapshot.releases if release.name == name), None)
    if release is None or not version:
        raise CannotSee("Cannot read the cluster's TKr, so its version is not known.")
    context.need(CONFIG_MAP, Target.of(release))
    listing, note = _listing(context, version)
    nudge = _nudge(context, release)
    if any(edit.path == VERSIONS for write in listing for edit in write.edits):
        listed_now = nudge.change(annotation(LISTED), version)
        nudge = replace(nudge, changes=(*nudge.changes, listed_now), undoable=True)
    return FixPlan(
        writes=(*listing, nudge),
        risk=f"The vendor no longer supports {version} here. This makes it usable for every cluster "
        "of this management cluster.",
        notes={
            "Limits": "It restores scaling, edits and deletion. It does not restore upgrades.",
            "Note": note,
        },
        awaited=lambda later: _awaited(later.snapshot, name),
    )


def _listing(context: FixContext, version: str) -> tuple[list[Write], str]:
    existing = context.find(CONFIG_MAP)
    if existing is None:
        return [_creation(version)], ""
    text = existing.at(*VERSIONS) or ""
    versions = _parsed(text)
    changes, notes = [], []
    if version in versions:
        notes.append(f"{CONFIG_MAP} already lists it.")
    else:
        changes.append(existing.change(VERSIONS, _rewritten(text, [*versions, version])))
    if existing.at("metadata", "labels", LABEL) is None:
        changes.append(existing.change(("metadata", "labels", LABEL), ""))
        if others := [other for other in versions if other != version]:
            notes.append(f"Adding the missing label also marks {listed(others)} as compatible.")
    return [existing.patch(*changes, undoable=True)] if changes else [], " ".join(notes)


def _creation(version: str) -> Create:
    text = _rewritten("", [version])
    metadata = {"name": CONFIG_MAP.name, "namespace": CONFIG_MAP.namespace, "labels": {LABEL: ""}}
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"tkrVersions": text}}
    return Create(CONFIG_MAP, {}, (Change(VERSIONS, None, text),), body=body, undoable=True)


def _nudge(context: FixContext, release: Release) -> Patch:
    """The controller does not watch the ConfigMap, but any change to a TKr wakes it."""
    current, stamp = context.get(release), context.now.isoformat(timespec="milliseconds")
    return current.patch(current.change(annotation(NUDGE), stamp), lasting=False)


def _parsed(text: str) -> list[str]:
    versions = _as_list(text)
    if versions is None:
        raise Refusal(
            f"data.tkrVersions of {CONFIG_MAP} is not a YAML list of versions, so a change could "
            "lose data. Correct it first."
        )
    return versions


def _as_list(text: str) -> list[str] | None:
    try:
        loaded = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    if loaded is None:
        return []
    return loaded if isinstance(loaded, list) and all(isinstance(item, str) for item in loaded) else None


def _rewritten(text: str, versions: list[str]) -> str:
    """Adds or drops whole lines where that gives the wanted list, so that comments and order stay."""
    old = _as_list(text) or []
    lines = text.splitlines()
    indent = next((line[: line.index("-")] for line in lines if line.lstrip().startswith("- ")), "")
    dropped = [[version] for version in old if version not in versions]
    kept = [line for line in lines if _as_list(line) not in dropped]
    added = [f"{indent}- {version}" for version in versions if version not in old]
    edited = "".join(f"{line}\n" for line in (*kept, *added))
    return edited if versions and _as_list(edited) == versions else yaml.safe_dump(versions)


def _undo(context: FixContext, plan: FixPlan) -> FixPlan:
    """Takes out only what we added, since others may have added versions after us."""
    existing, unmarking = context.get(CONFIG_MAP), plan.patches
    marked = {edit.before for step in unmarking for edit in step.edits if edit.path == annotation(LISTED)}
    logged, changes = _logged(context, existing, is_marked=bool(unmarking))
    text = existing.at(*VERSIONS) or ""
    versions, ours = _parsed(text), marked | logged
    if ours & set(versions):
        kept = [version for version in versions if version not in ours]
        changes.append(existing.change(VERSIONS, _rewritten(text, kept)))
    if not changes:
        return plan
    releases = (
        r for r in context.snapshot.releases if plus_spelling(r.version or r.name) in (ours or versions)
    )
    nudges = unmarking or [_nudge(context, release) for release in releases]
    return replace(plan, writes=(existing.patch(*changes), *nudges))


def _logged(context: FixContext, existing: Fetched, is_marked: bool) -> tuple[set[str], list[Change]]:
    """The versions that the audit log says we added, and the way back for the label."""
    made = context.request.made
    if not is_marked and any(write.target != CONFIG_MAP for write in made):
        return set(), []
    versions: set[str] = set()
    changes = []
    for write in (write for write in made if write.target == CONFIG_MAP):
        if write.uid and existing.uid != write.uid and not is_marked:
            raise NotInPlace(f"{CONFIG_MAP} is not the object that the fix changed: it has another UID.")
        for change in write.changes:
            if change.path == VERSIONS:
                versions = set(_parsed(change.after)) - set(_parsed(change.before or ""))
            elif existing.at(*change.path) == change.after:
                changes.append(existing.change(change.path, change.before))
    return versions, changes


def _is_listing(change: Change) -> bool:
    return change.path == annotation(LISTED) and change.before is None and isinstance(change.after, str)


def _awaited(snapshot: Snapshot, name: str) -> str:
    conditions = (release.condition("Compatible") for release in snapshot.releases if release.name == name)
    return "" if any(condition and condition.true for condition in conditions) else f"{name} to be Compatible"


ALLOW = Fix(
    id="allow-tkr",
    pattern="tkr-incompatible",
    title="Mark the TKr compatible",
    risk="A release that the vendor no longer supports becomes usable for every cluster.",
    needs=(MANAGEMENT,),
    rights=(
        Right(MANAGEMENT, "create", "configmaps", namespace=CONFIG_MAP.namespace),
        Right(MANAGEMENT, "patch", "tanzukubernetesreleases", "run.tanzu.vmware.com"),
    ),
    plan=plan,
    success="The TKr is Compatible. Scaling, edits and deletion work again; upgrades do not.",
    disruptive=True,
    undo_title="Remove the TKr from the compatible list",
    undo_risk="Multi-OS clusters on that TKr cannot be scaled or edited after this.",
    temporary=Temporary(MANAGEMENT, (RELEASES,), _is_listing),
    undo=_undo,
)
