"""A certificate of the control plane, or of a management webhook, has expired."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.commands import Command, Shell
from diagnosis.model.findings import Evidence, Finding, Runbook
from diagnosis.model.meta import earliest
from diagnosis.model.probes import ApiHealth, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.workload import STATIC_PODS
from diagnosis.rollout.controllers import cut_off
from diagnosis.symptoms.messages import (
    Message,
    in_conditions,
    recently_said,
    shown,
)
from diagnosis.symptoms.providers import uses_kubeadm
from diagnosis.symptoms.runbooks import STOP_AT_FAILURE

ADVICE = "Renew the certificate, then restart the component that serves it."
_BACKUP = "/etc/kubernetes-before-renewal"
_EXPIRY_ANNOTATION = "machine.cluster.x-k8s.io/certificates-expiry"
_END = re.compile(r"is after (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d))")


@Pattern(
    group="Control plane",
    grace=timedelta(),
    rank=12,
    explains=(
        "api-endpoint-down",
        "etcd-portforward-blocked",
        "etcd-unreachable",
        "infrastructure-not-ready",
        "kube-vip-lost",
        "node-never-joined",
        "topology-reconcile-failed",
    ),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It reads x509 errors in conditions, Events, logs and stallwatch's own connection. An unknown authority
    and a certificate that is not valid yet are different faults.
    """
    snapshot = case.snapshot
    owner = snapshot.cluster or snapshot.control_plane
    told, served = _told(case), _served(case)
    # Machines keep this date after a renewal by hand, so it counts only when the API is also lost.
    ends = _past_expiry_dates(case)
    if owner is None or not (told or served or (ends and cut_off(snapshot))):
        return
    proof = shown(told)
    if served:
        proof.append(Evidence("endpoint", served.detail or "serves an expired certificate"))
    webhook = next((seen.groups["name"] for seen in told if seen.groups.get("name")), "")
    of_control_plane = bool(ends or served) and not webhook
    whose = "the control plane" if of_control_plane else "a server that the cluster needs"
    if webhook:
        whose = f"the webhook {webhook}"
    ended = [
        *ends.values(),
        *(_end(item.text) for item in proof),
        served.certificate_expires if served else None,
    ]
    yield case.finding(
        f"Webhook/{webhook}" if webhook else owner.ref,
        case.first_seen("expired", earliest(*ended)),
        f"The certificate of {whose} has expired.",
        confirmed=bool(proof),
        advice=ADVICE,
        caution="Do not turn TLS verification off, and do not delete Machines to get new certificates.",
        evidence=[
            *proof,
            *(Evidence(ref, f"its certificates expired on {end:%Y-%m-%d}") for ref, end in ends.items()),
        ],
        unchecked=[] if proof else ["Whether the certificates have been renewed manually."],
        commands=[kubectl.on_management("get", "certificates.cert-manager.io", "-A")]
        if webhook
        else _check_expiry(snapshot),
        runbook=_renewal(snapshot) if of_control_plane and uses_kubeadm(snapshot) else None,
    )


def _past_expiry_dates(case: PatternContext) -> dict[str, datetime]:
    machines = case.snapshot.control_plane_machines
    return {m.ref: end for m in machines if (end := m.certificates_expire) and end <= case.now}


def _check_expiry(snapshot: Snapshot) -> list[Command]:
    machines = snapshot.control_plane_machines[:1] if uses_kubeadm(snapshot) else ()
    return [kubectl.on_node(snapshot, machine, *kubectl.CHECK_EXPIRY) for machine in machines]


def _renewal(snapshot: Snapshot) -> Runbook | None:
    running = Shell(f"$(sudo crictl ps -q --name '^({'|'.join(STATIC_PODS)}|kube-vip)$')")
    renew = (
        *("sudo", "cp", "-a", "/etc/kubernetes", _BACKUP, Shell("&&")),
        *("sudo", "kubeadm", "certs", "renew", "all", Shell("&&")),
        *("sudo", "crictl", "stop", "--timeout", "10", running),
    )
    machines = [machine for machine in snapshot.control_plane_machines if machine.node_name]
    steps = [kubectl.on_node(snapshot, m, *step) for m in machines for step in (renew, kubectl.CHECK_EXPIRY)]
    if configs := [machine.bootstrap_ref.name for machine in machines if machine.bootstrap_ref]:
        # KCP reads the date once, and again only when this annotation is gone.
        annotate = ("-n", machines[0].namespace, "annotate", "kubeadmconfigs.bootstrap.cluster.x-k8s.io")
        steps.append(kubectl.on_management(*annotate, *configs, f"{_EXPIRY_ANNOTATION}-"))
    runbook = Runbook(
        precondition="The nodes' clocks are right, and the certificate authorities have not expired.",
        commands=tuple(steps),
        risk="The kubelet starts each stopped container again. Finish one node before you begin the next. "
        f"{STOP_AT_FAILURE} If the control plane sets certificatesExpiryDays, KCP can start to replace its Machines "
        "as soon as it reconnects. To prevent that, pause the Cluster until the last command has run.",
        check="Every certificate has time left, and the endpoint answers. The backup holds the cluster's keys. "
        f"When all is well, remove {_BACKUP} on each node.",
    )
    return runbook if machines else None


def _told(case: PatternContext) -> list[Message]:
    snapshot = case.snapshot
    owners = (snapshot.cluster, snapshot.control_plane, *snapshot.pools, *snapshot.machine_sets)
    told = in_conditions([case.pattern_id], (*owners, *snapshot.machines, *snapshot.infrastructure))
    if case.progress.rolling or case.not_reconciling:
        # Logs and Events outlast a renewal, so they count only if nothing has moved since.
        told += recently_said(case, [case.pattern_id], case.progress.stepped_at)
    return told


def _served(case: PatternContext) -> ApiHealth | None:
    """Our own TLS check goes by the local clock, which may be the thing that is wrong."""
    health = case.answer(ProbeKind.ENDPOINT, "", ApiHealth)
    expired = health and health.certificate_expired and (health.certificate_expires or case.now) <= case.now
    return health if expired else None


def _end(text: str) -> datetime | None:
    match = _END.search(text)
    try:
        return datetime.fromisoformat(match[1]) if match and match[1] > "1971" else None
    except ValueError:
        return None
