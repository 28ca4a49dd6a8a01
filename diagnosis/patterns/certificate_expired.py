"""A certificate that has run out."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis import commands
from diagnosis.findings import Evidence, Finding
from diagnosis.model.meta import earliest
from diagnosis.model.probes import ApiHealth, ProbeKind
from diagnosis.pattern import Case, Pattern
from diagnosis.symptoms.signs import (
    Sign,
    from_logs_alone,
    in_conditions,
    in_events,
    in_lines,
    phrases,
    recent_lines,
    recent_warnings,
    shown,
)
from diagnosis.wording import listed

ADVICE = "Renew that certificate, then restart what serves it."
PHRASE = "certificate has expired"
# Not a wrong clock, a registry's certificate, or what a server logs about some client's.
_EXPIRED = (
    r"^(?!.*(?:is before|pull|unable to authenticate the request|TLS handshake error|rejected connection))"
)
SIGNS = (
    Sign(
        PHRASE,
        "the certificate of the webhook {name} has expired",
        rf'{_EXPIRED}.*webhook \\*"(?P<name>[^"\\]+)',
    ),
    Sign(PHRASE, "a certificate has expired", _EXPIRED),
)
_END = re.compile(r"is after (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d))")


def detect(case: Case) -> Iterator[Finding]:
    snapshot = case.snapshot
    yield from from_logs_alone(case, SIGNS, ADVICE)
    owner = snapshot.cluster or snapshot.control_plane
    if owner is None:
        return
    resources = [snapshot.cluster, snapshot.control_plane, *snapshot.deployments, *snapshot.machine_sets]
    told = in_conditions(SIGNS, [*resources, *snapshot.machines, *snapshot.infrastructure])
    # Logs and Events outlast a renewal, so they count only while nothing moves.
    if case.progress.rolling or case.frozen:
        step = case.progress.last_step
        lines = recent_lines(case)
        events = recent_warnings(case, snapshot.events)
        told += in_lines(SIGNS, (line for line in lines if not (step and line.at and line.at < step.at)))
        told += in_events(
            SIGNS, (event for event in events if not (step and event.last and event.last < step.at))
        )
    ends = [_end(seen.evidence.text) for seen in told]
    evidence = shown(told)

    served = case.answer(ProbeKind.ENDPOINT, "", ApiHealth)
    # Our own TLS check goes by the local clock, which may be the thing that is wrong.
    if served and served.certificate_expired and (served.certificate_expires or case.now) <= case.now:
        evidence.append(Evidence("endpoint", served.detail or "serves an expired certificate"))
        ends.append(served.certificate_expires)
    # Machines keep this date after a renewal by hand, so it counts only when the API is also lost.
    dated = [
        m
        for m in snapshot.control_plane_machines
        if m.certificates_expire and m.certificates_expire <= case.now
    ]
    if not (evidence or (dated and case.frozen)):
        return
    confirmed = bool(evidence)
    evidence += [
        Evidence(m.ref, f"its certificates ended on {m.certificates_expire:%Y-%m-%d}") for m in dated
    ]
    webhook = next((seen.groups["name"] for seen in told if seen.groups.get("name")), "")
    whose = (
        f"the webhook {webhook}"
        if webhook
        else listed(m.name for m in dated) or "a server that the cluster needs"
    )
    check = "sudo kubeadm certs check-expiration"
    yield case.finding(
        f"Webhook/{webhook}" if webhook else owner.ref,
        case.first_seen("expired", earliest(*ends, *(machine.certificates_expire for machine in dated))),
        f"The certificate of {whose} has expired.",
        confirmed,
        advice=ADVICE,
        caution="Do not turn TLS verification off, and do not delete Machines to get new certificates.",
        evidence=evidence,
        unchecked=[] if confirmed else ["Whether the certificates were renewed by hand since."],
        commands=[commands.on_management("get", "certificates.cert-manager.io", "-A")]
        if webhook
        else [commands.on_node(snapshot, machine, check) for machine in snapshot.control_plane_machines[:1]],
    )


def _end(text: str) -> datetime | None:
    match = _END.search(text)
    try:
        return datetime.fromisoformat(match[1]) if match and match[1] > "1971" else None
    except ValueError:
        return None


PATTERN = Pattern(
    id="certificate-expired",
    group="Control plane",
    title="A certificate of the control plane, or of a management webhook, has expired",
    explanation="It reads x509 errors in conditions, Events, logs and our own connection. An unknown authority "
    "and a certificate that is not valid yet are different faults.",
    detect=detect,
    patience=timedelta(),
    rank=12,
    explains=frozenset(
        {
            "api-endpoint-down",
            "etcd-portforward-blocked",
            "etcd-unreachable",
            "infrastructure-not-ready",
            "kube-vip-lost",
            "node-never-joined",
            "topology-reconcile-failed",
        }
    ),
    phrases=phrases(*SIGNS),
)
