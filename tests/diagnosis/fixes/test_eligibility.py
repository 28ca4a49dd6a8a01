"""Which finding a fix belongs to."""

from datetime import timedelta

import pytest

from diagnosis.fixes.plan import Refusal
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.probes import Container, ContainerLog, ContainerLogs, Etcd, EtcdMember, ProbeKind
from tests.support.build import NOW
from tests.support.fix_stalls import LostControlPlane

JOINER, FIRST = "shop-cp-new", "shop-cp-old0"


def crashing_voter():
    shop = LostControlPlane(voters=1)
    shop.log(
        JOINER, "error: error execution phase kubelet-wait-bootstrap: failed while waiting for TLS bootstrap"
    )
    line = LogLine(Stream.CONTAINER, 1, "Error: unknown flag: --gears", None, JOINER, "kube-apiserver")
    run = Container("c1", "kube-apiserver", "exited", attempt=3, created=NOW - timedelta(minutes=5))
    shop.answer(ProbeKind.CONTAINER_LOGS, JOINER, ContainerLogs((ContainerLog(run, (line,)),)))
    shop.answer(ProbeKind.ETCD, FIRST, Etcd(True, True, (EtcdMember("a1", FIRST), EtcdMember("b2", JOINER))))
    return shop


def test_a_fix_that_a_finding_withholds_is_refused_for_that_findings_reason():
    with pytest.raises(Refusal, match=r"remove its etcd member.* is one of 2 etcd voters"):
        crashing_voter().plan("replace-machine")


def test_a_fix_of_another_pattern_has_nothing_to_do():
    with pytest.raises(Refusal, match=r"nothing for this fix to do.*control-plane-pod-crashing"):
        crashing_voter().plan("set-pause-image")
