"""Whether the control plane endpoint is dead, and what the nodes behind it say."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec import Struct

from diagnosis.framework.pattern import PatternContext
from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.probes import Addresses, ApiHealth, Etcd, ProbeKind
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import MANAGEMENT, WORKLOAD
from diagnosis.rollout import etcd
from diagnosis.rollout.controllers import Symptom, connected, cut_off, should_answer, we_are_cut_off
from diagnosis.symptoms.etcd_members import ask_members

COUNTER_LAG = timedelta(minutes=2)


class Outage(Struct, frozen=True):
    since: datetime | None
    evidence: tuple[Evidence, ...]
    # Our own try at the endpoint. None when we made none.
    ours: ApiHealth | None
    controllers_agree: bool
    apis: tuple[tuple[Machine, ApiHealth], ...]
    members: tuple[tuple[Machine, Etcd], ...]
    # What those members say of it. None when they do not tell.
    quorum: bool | None
    # The Machines whose addresses we read, those of them that hold the VIP, and those not read.
    inspected: tuple[str, ...]
    holders: tuple[str, ...]
    uninspected: tuple[str, ...]

    @property
    def we_reach_it(self) -> bool:
        return self.ours is not None and self.ours.answers

    @property
    def serving(self) -> list[Machine]:
        """The nodes whose own API server works."""
        return [machine for machine, api in self.apis if api.answers and api.etcd_ok is not False]

    @property
    def api_servers(self) -> list[Evidence]:
        return [
            Evidence(
                f"API server of {machine.name}",
                "answers" if api.answers else f"does not answer: {api.detail}",
            )
            for machine, api in self.apis
        ]

    @property
    def without_quorum(self) -> list[Evidence]:
        """Empty unless some node lacks a working etcd and none has one."""
        verdicts = [api.etcd_ok for _, api in self.apis] + [self.quorum]
        if self.ours:
            verdicts.append(self.ours.etcd_ok)
        if True in verdicts or False not in verdicts:
            return []
        apis = [("the endpoint", self.ours), *((machine.name, api) for machine, api in self.apis)]
        return [
            *(etcd.describe(machine, member) for machine, member in self.members),
            *(
                Evidence(f"API server of {name}", f"fails its etcd check. {api.detail}".strip())
                for name, api in apis
                if api and api.etcd_ok is False
            ),
        ]


def uses_kube_vip(snapshot: Snapshot) -> bool:
    if snapshot.control_plane and snapshot.control_plane.uses_kube_vip:
        return True
    return any(snapshot.static_pod(machine, "kube-vip") for machine in snapshot.control_plane_machines)


def outage(case: PatternContext) -> Outage | None:
    """None for an endpoint that only we cannot reach while the controllers can."""
    snapshot = case.snapshot
    reported, workload = cut_off(snapshot), snapshot.source(WORKLOAD)
    if reported and reported.is_counter and _may_be_lagging(case, reported):
        reported = None
    hosts_management = _hosts_management(snapshot)
    if not (reported or ((we_are_cut_off(snapshot) or hosts_management) and should_answer(snapshot))):
        return None
    ours = case.ask(ProbeKind.ENDPOINT, "", ApiHealth)
    if not reported and ours and ours.answers and ours.etcd_ok is not False:
        return None
    # A management cluster's controllers reach it from inside, so their word says nothing of its VIP.
    if not (reported or hosts_management) and connected(snapshot) and not _nobody_holds_the_vip(case):
        return None
    down = _seen_from_the_nodes(case, reported, ours)
    # With neither the controllers' word nor a node's, the fault may as well be our own network.
    witnessed = (
        reported or hosts_management or workload.via or down.inspected or any(a.answers for _, a in down.apis)
    )
    return down if witnessed else None


def _may_be_lagging(case: PatternContext, counter: Symptom) -> bool:
    """An old KCP counts a Node up to a minute late, and writes 0 whenever one look at the cluster fails."""
    if counter.due and not case.is_overdue(counter.due, COUNTER_LAG):
        return True
    workload = case.snapshot.source(WORKLOAD)
    stuck = case.progress.rolling and case.has_no_recent_step()
    return (
        workload.live
        and not workload.via
        and not stuck
        and not case.overdue_since("counter", None, COUNTER_LAG)
    )


def _seen_from_the_nodes(case: PatternContext, reported: Symptom | None, ours: ApiHealth | None) -> Outage:
    snapshot = case.snapshot
    nodes = [m for m in snapshot.control_plane_machines if m.has_vm and (m.node_name or not m.is_deleting)]
    asked = ((machine, case.ask(ProbeKind.NODE_API, machine.name, ApiHealth)) for machine in nodes)
    apis = tuple((machine, api) for machine, api in asked if api)
    addresses = _addresses(case, nodes) if uses_kube_vip(snapshot) else {}
    vip = snapshot.cluster.endpoint_host if snapshot.cluster else ""
    holders = tuple(name for name, found in addresses.items() if vip in found.addresses)
    uninspected = tuple(m.name for m in nodes if m.name not in addresses and m.node_name)
    members = ask_members(case, [m for m in nodes if m.node_name]) if etcd.has_own_etcd(snapshot) else []
    return Outage(
        since=reported.since if reported else None,
        evidence=tuple(_failures(snapshot, reported, ours)),
        ours=ours,
        controllers_agree=reported is not None,
        apis=apis,
        members=tuple(members),
        quorum=etcd.quorum(snapshot, members),
        inspected=tuple(addresses) if _is_address(vip) else (),
        holders=holders,
        uninspected=uninspected,
    )


def _addresses(case: PatternContext, nodes: list[Machine]) -> dict[str, Addresses]:
    return {m.name: found for m in nodes if (found := case.ask(ProbeKind.ADDRESSES, m.name, Addresses))}


def _failures(snapshot: Snapshot, reported: Symptom | None, ours: ApiHealth | None) -> Iterator[Evidence]:
    if reported:
        yield from reported.evidence
    if ours and not ours.answers:
        endpoint = snapshot.cluster.endpoint if snapshot.cluster else ""
        yield Evidence(f"endpoint {endpoint}", f"does not answer stallwatch: {ours.detail}")


def _nobody_holds_the_vip(case: PatternContext) -> bool:
    """It outweighs a counter, which an old controller may be slow to zero, but not a controller's own probe."""
    snapshot, cluster = case.snapshot, case.snapshot.cluster
    if cluster is None or cluster.condition("RemoteConnectionProbe") or not snapshot.source(WORKLOAD).via:
        return False
    if not (uses_kube_vip(snapshot) and _is_address(cluster.endpoint_host)):
        return False
    nodes = [machine for machine in snapshot.control_plane_machines if machine.node_name]
    lists = [case.ask(ProbeKind.ADDRESSES, machine.name, Addresses) for machine in nodes]
    return bool(lists) and all(found and cluster.endpoint_host not in found.addresses for found in lists)


def _hosts_management(snapshot: Snapshot) -> bool:
    """We reach the management API through a node of this very cluster."""
    via = snapshot.source(MANAGEMENT).via
    addresses = (snapshot.address_of(machine) for machine in snapshot.control_plane_machines)
    return bool(via) and any(address and address in (via, via.rpartition(":")[0]) for address in addresses)


def _is_address(host: str) -> bool:
    """Of an endpoint that is a DNS name, `ip addr` cannot tell who holds it."""
    return ":" in host or host.replace(".", "").isdecimal()
