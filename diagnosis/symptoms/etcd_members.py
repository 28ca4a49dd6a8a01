"""Asks etcd who its members are."""

from collections.abc import Iterable

from diagnosis.framework.pattern import PatternContext
from diagnosis.model.management import Machine
from diagnosis.model.probes import Etcd, ProbeKind


def ask_members(case: PatternContext, machines: Iterable[Machine]) -> list[tuple[Machine, Etcd]]:
    asked = ((machine, case.ask(ProbeKind.ETCD, machine.name, Etcd)) for machine in machines)
    return [(machine, etcd) for machine, etcd in asked if etcd]
