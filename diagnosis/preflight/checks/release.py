"""Whether Tanzu has a usable release for the target."""

from diagnosis.model.findings import Evidence
from diagnosis.model.kubectl import on_management
from diagnosis.model.meta import Kind
from diagnosis.model.tanzu import Release
from diagnosis.model.versions import minor, sort_key
from diagnosis.preflight.context import CheckContext, check
from diagnosis.preflight.releases import is_tanzu, named_release, objection, providing, usable
from diagnosis.text.format import listed


@check("Tanzu release", 11)
def release(context: CheckContext) -> str:
    snapshot, target = context.snapshot, context.target
    if not is_tanzu(snapshot):
        if snapshot.cluster is None:
            context.sees(Kind.CLUSTER, "Whether it is a Tanzu cluster")
        return "Does not apply: the Cluster uses no Tanzu release."
    # It ends the check if a version is not known.
    context.step()
    matching = providing(snapshot, target)
    if good := usable(matching):
        return f"{listed(item.name for item in good)} can be used."
    if matching:
        _unusable(context, max(matching, key=lambda item: sort_key(item.name)))
    elif not (snapshot.releases or named_release(snapshot)):
        context.skip(f"The TKr for {target}", "no TKr was found, and the Cluster names none")
    elif context.sees(Kind.RELEASE, f"The TKr for {target}"):
        _missing(context, target)
    return ""


def _missing(context: CheckContext, wanted: str) -> None:
    good = usable(context.snapshot.releases)
    near = [item for item in good if minor(item.name) == minor(wanted)] or good
    offer = f"usable: {listed(item.name for item in near)}" if near else "none is usable"
    context.risk(
        "tkr-incompatible",
        f"TanzuKubernetesRelease/{wanted}",
        f"The management cluster has no TKr for {wanted}, so no image could be found for new Machines.",
        "Choose an available release, or publish this release and its images first.",
        Evidence("TanzuKubernetesReleases", f"none provides {wanted}; {offer}"),
        certain=True,
        commands=[on_management("get", "tanzukubernetesreleases")],
    )


def _unusable(context: CheckContext, item: Release) -> None:
    condition = objection(item)
    state = "incompatible" if condition and condition.type == "Compatible" else "not usable"
    summary = f"The TKr {item.name} is {state}, so an upgrade to it would be refused."
    advice = "Choose a compatible release, or upgrade the management cluster first."
    context.risk("tkr-incompatible", item, summary, advice, condition=condition, certain=True)
