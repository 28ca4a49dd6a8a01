"""APIs that the target version no longer serves, and that some client still calls."""

from msgspec.structs import replace

from diagnosis.model.commands import PIPE
from diagnosis.model.findings import Evidence
from diagnosis.model.grouping import grouped
from diagnosis.model.kubectl import on_workload
from diagnosis.model.probes import DeprecatedApis, Probe, ProbeKind
from diagnosis.model.versions import minor
from diagnosis.preflight.context import CannotCheck, CheckContext, check
from diagnosis.text.format import listed

METRIC = "apiserver_requested_deprecated_apis"
STILL_CALLED = (
    "Whether the client still calls it. One request keeps the metric set until the API server restarts."
)


@check("removed APIs", 20)
def removed_apis(context: CheckContext) -> str:
    _, wanted = context.step()
    # Each API server counts only the requests that it served. "" is whichever is behind the endpoint.
    servers = [machine.name for machine in context.snapshot.control_plane_machines if machine.node_name]
    answers = {
        name: context.case.ask(ProbeKind.DEPRECATED_APIS, name, DeprecatedApis) for name in ("", *servers)
    }
    if not any(answers.values()):
        error = context.error_of(Probe(ProbeKind.DEPRECATED_APIS))
        raise CannotCheck("Removed APIs", error or "no API server's /metrics was read")
    seen = grouped(
        (replace(api, subresource=""), name or "the endpoint")
        for name, answer in answers.items()
        if answer
        for api in answer.apis
        if (gone := minor(api.removed_release)) and gone <= (1, wanted)
    )
    for api, where in seen.items():
        used = f"{api.group}/{api.version} {api.resource}".lstrip("/")
        context.risk(
            "removed-api-in-use",
            f"APIResource/{'.'.join(filter(None, (api.resource, api.version, api.group)))}",
            f"A client has requested {used}, which Kubernetes {api.removed_release} removes.",
            "Find the client by the annotation k8s.io/removed-release in the audit log, and upgrade it first.",
            *(Evidence(f"/metrics of {name}", f"{METRIC}: {used}") for name in dict.fromkeys(where)),
            unchecked=[STILL_CALLED],
            commands=[on_workload("get", "--raw", "/metrics", PIPE, "grep", f"^{METRIC}")],
        )
    if len(servers) > 1 and (silent := [name for name in servers if answers[name] is None]):
        context.skip(f"The API server of {listed(silent)}", "it counts its own requests, and did not respond")
    return (
        f"No request for an API that 1.{wanted} removes, since the API servers last started. "
        "A client that seldom runs can be missed."
    )
