"""What a finding offers is what the gate would do."""

from dataclasses import replace

import pytest

from diagnosis.fixes.offers import offers, with_offers_checked
from diagnosis.fixes.plan import Refusal
from diagnosis.model.meta import Kind
from diagnosis.model.probes import Answer, FixCheck, ProbeKind
from diagnosis.view import View
from tests.diagnosis.fixes.test_marks import forge
from tests.support.build import NOW, Shop, checked
from tests.support.fix_stalls import (
    BlockedDrain,
    LostControlPlane,
    LostWorker,
    RemediationLoop,
    StuckController,
    target_of,
)


def viewed(stall):
    snapshot = stall.snapshot()
    return with_offers_checked(View(snapshot, checked(snapshot, None, NOW)))


def test_the_fix_that_the_next_step_names_comes_first():
    view = viewed(LostWorker())
    (finding,) = view.diagnosis.findings
    assert [offer.fix for offer in offers(finding)] == ["replace-machine", "pause-pool"]


def test_a_fix_that_the_gate_refuses_is_unavailable_for_the_same_reason():
    stall = LostWorker()
    stall.remove(stall.check)
    (finding,) = viewed(stall).diagnosis.findings
    with pytest.raises(Refusal, match="No MachineHealthCheck") as refused:
        stall.plan("replace-machine")
    assert finding.fixes == ("pause-pool",)
    assert [(each.fix, each.why) for each in finding.unavailable_fixes] == [
        ("replace-machine", str(refused.value))
    ]


@pytest.mark.parametrize("stall", [BlockedDrain, LostControlPlane, RemediationLoop, StuckController])
def test_a_fix_that_needs_reads_to_judge_stays_offered(stall):
    (finding,) = viewed(stall()).diagnosis.findings
    assert (bool(finding.fixes), finding.unavailable_fixes) == (True, ())


@pytest.mark.parametrize("late", [Kind.POD, Kind.NODE, Kind.BUDGET])
def test_a_refusal_from_before_a_list_came_does_not_stand(late):
    snapshot = BlockedDrain().snapshot()
    early = replace(snapshot, complete=snapshot.complete - {late})
    asked = with_offers_checked(View(early, checked(snapshot, None, NOW))).diagnosis.wants.probes
    refusals = {p: Answer(p, NOW, FixCheck("Cannot list them.")) for p in asked if p.kind is ProbeKind.FIX}

    view = with_offers_checked(View(replace(snapshot, answers=refusals), checked(snapshot, None, NOW)))

    assert refusals
    assert view.diagnosis.findings[0].unavailable_fixes == ()


def test_a_change_left_in_place_offers_its_undo():
    shop = Shop()
    forge(shop.pool, "pause-pool", (["spec", "paused"], None, True))
    view = viewed(shop)
    (offer,) = offers(*view.diagnosis.findings)
    assert (offer.fix, offer.marked) == ("pause-pool", (target_of(shop.pool),))
