"""etcd has raised an alarm, such as NOSPACE."""

import re
from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model.findings import Evidence, Finding
from diagnosis.model.management import Machine
from diagnosis.model.meta import Condition, Resource, earliest
from diagnosis.model.probes import Etcd
from diagnosis.rollout import etcd
from diagnosis.symptoms.alarm_runbooks import clear_alarm
from diagnosis.symptoms.etcd_members import known_answers, member_list
from diagnosis.symptoms.messages import recently_logged, shown
from diagnosis.symptoms.runbooks import etcd_commands
from diagnosis.text.format import listed

NO_SPACE = "NOSPACE"
FREE_SPACE = "Compact and defragment etcd, then disarm the alarm."
MEANINGS = {NO_SPACE: "its database is over its quota", "CORRUPT": "a member's data differs from the others'"}
_ALARM = re.compile(rf"\b(?:{'|'.join(MEANINGS)})\b")


@Pattern(
    group="Control plane",
    grace=timedelta(),
    rank=13,
    explains=(
        "control-plane-pod-crashing",
        "etcd-join-timeout",
        "etcd-unreachable",
        "kube-vip-lost",
        "node-never-joined",
        "nodes-not-ready",
        "remediation-blocked",
        "remediation-loop",
    ),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """It reads etcd's alarm list, the Machines' conditions and the logs. Under an alarm every member fails
    its health check, which looks like a lost quorum but is none.
    """
    snapshot = case.snapshot
    owner, machines = snapshot.control_plane or snapshot.cluster, snapshot.control_plane_machines
    if owner is None or not etcd.has_own_etcd(snapshot):
        return
    told = _conditions_with_alarm(*machines, owner)
    logged = recently_logged(case, ["etcd-no-space"])
    if told or logged:
        member_list(case)
    answers = [(machine, answer) for machine, answer in known_answers(case, machines) if answer.has_quorum]
    alarms = _alarms(answers, told, bool(logged))
    if not alarms:
        return
    meaning = listed(MEANINGS[name] for name in alarms if name in MEANINGS)
    only_space = set(alarms) == {NO_SPACE}
    yield case.finding(
        owner.ref,
        case.first_seen("alarm", earliest(*(c.since for _, c in told), *(seen.at for seen in logged))),
        f"etcd has the alarm {listed(alarms)}, and takes no writes{': ' + meaning if meaning else ''}.",
        confirmed=bool(answers or told),
        advice=FREE_SPACE
        if only_space
        else "Find the damaged member, and remove it from etcd. Only then disarm the alarm.",
        caution="Do not delete a control plane Machine while the alarm is raised. "
        "etcd still has its quorum, and the alarm would stay.",
        evidence=[
            *(etcd.describe(*answer) for answer in answers[:1]),
            *(Evidence.of_condition(*pair) for pair in told[:3]),
            *shown(logged),
        ],
        unchecked=[] if answers or told else ["Whether the alarm is still raised."],
        commands=etcd_commands(snapshot, machines[:1], "alarm list"),
        machines=machines,
        blockers=[machine for machine in machines if any(item is machine for item, _ in told)],
        runbook=clear_alarm(snapshot, alarms),
    )


def _conditions_with_alarm(*items: Resource) -> list[tuple[Resource, Condition]]:
    return [
        (item, condition)
        for item in items
        for condition in item.conditions
        if not condition.true and "alarm" in condition.message.lower() and _ALARM.search(condition.message)
    ]


def _alarms(
    answers: list[tuple[Machine, Etcd]], told: list[tuple[Resource, Condition]], logged: bool
) -> list[str]:
    """etcd's own answer is newer than any condition or log line."""
    if answers:
        return [name for _, answer in answers for name in (*answer.alarms, *_ALARM.findall(answer.detail))]
    reported = [name for _, condition in told for name in _ALARM.findall(condition.message)]
    return [*reported, NO_SPACE] if logged else reported
