"""Progress, state, memory, and the rules that hold for every pattern."""

from dataclasses import replace
from datetime import timedelta

import pytest

from diagnosis.engine import Rules, diagnose
from diagnosis.framework.memory import Memory
from diagnosis.patterns import built_in
from diagnosis.rollout.progress import Counts
from tests.diagnosis.patterns.test_leaving import NODE, add_budget, draining
from tests.support.build import NEW, NOW, OLD, Shop, ago, say
from tests.support.commands import pasted


def test_a_steady_cluster():
    diagnosis = Shop().diagnose()
    assert (diagnosis.state, diagnosis.conclusive, diagnosis.wants.wake_at) == ("steady", True, None)
    assert (diagnosis.progress.control_plane, diagnosis.progress.workers) == (
        Counts(3, 3, 3),
        Counts(2, 2, 2),
    )


def test_progress_in_mid_upgrade():
    shop = Shop()
    shop.joining(minutes=2)
    progress = shop.diagnose().progress
    assert (progress.from_version, progress.to_version) == (OLD, NEW)
    assert (progress.control_plane, progress.workers) == (Counts(3, 0, 3, surplus=1), Counts(2, 0, 2))
    assert (progress.waiting_for, NOW - progress.last_step.at) == (
        "shop-cp-new to join etcd",
        timedelta(minutes=2),
    )


def test_a_new_build_of_the_same_version_is_an_upgrade():
    shop = Shop()
    shop.kcp["spec"]["version"] = OLD.replace("vmware.1", "vmware.2")
    assert shop.diagnose().state == "upgrading"


def test_a_version_that_no_controller_has_noticed_is_dated_from_when_we_saw_it():
    shop = Shop()
    shop.kcp["spec"]["version"] = NEW
    first = shop.diagnose()
    assert (first.state, first.findings) == ("upgrading", ())
    assert [finding.pattern for finding in shop.diagnose(first.memory, later=21).findings] == ["no-progress"]


def test_managed_fields_date_it_for_a_single_check():
    shop = Shop()
    shop.kcp["spec"]["version"] = NEW
    shop.kcp["metadata"]["managedFields"] = [{"time": ago(45)}, {"time": ago(1), "subresource": "status"}]
    assert "create its next Machine" in shop.only("no-progress").summary


def test_a_finding_survives_a_blip_that_resets_its_timestamp_and_clears_with_its_cause():
    shop = Shop()
    machine = shop.control_planes[0]
    message = "Failed to connect to etcd: context deadline exceeded"
    for each in shop.control_planes:
        say(each, "EtcdMemberHealthy", "Unknown", message=message)
    first = shop.diagnose()
    for each in shop.control_planes:
        say(each, "EtcdMemberHealthy", "Unknown", message=message, minutes=0)
    assert shop.diagnose(first.memory).findings[0].since == first.findings[0].since
    for machine in shop.control_planes:
        say(machine, "EtcdMemberHealthy", True)
    assert shop.diagnose(first.memory).findings == ()


@pytest.mark.parametrize("state", ["stale", "unreachable", "denied"])
def test_waits_stop_while_the_management_api_is_lost(state):
    shop = Shop()
    shop.joining(minutes=30)
    shop.source("management", state, minutes=29)
    diagnosis = shop.diagnose()
    assert (diagnosis.state, diagnosis.findings, diagnosis.conclusive) == ("unknown", (), False)


@pytest.mark.parametrize(
    ("state", "minutes", "found"), [("stale", 1, False), ("resting", 29, False), ("resting", 1, True)]
)
def test_old_workload_objects_are_judged_as_of_their_visit_or_not_at_all(state, minutes, found):
    shop = Shop()
    shop.fail(shop.find("Pod", "kube-scheduler-shop-cp-old0"), "CrashLoopBackOff")
    shop.source("workload", state, minutes)
    assert shop.patterns() == (["control-plane-pod-crashing"] if found else [])


def test_a_pattern_that_fails_is_reported_and_stops_no_other():
    shop = Shop()
    shop.joining()
    broken = replace(built_in()[0], id="broken", detect=lambda case: [1 / 0])
    diagnosis = diagnose(shop.snapshot(), Memory(), NOW, Rules((broken, *built_in())))
    assert [finding.pattern for finding in diagnosis.findings] == ["etcd-join-timeout"]
    assert diagnosis.errors == ("broken: ZeroDivisionError: division by zero",)


def test_names_stay_text_in_findings_and_single_words_in_commands():
    shop = Shop()
    shop.machine("shop-md-0-\x1b[2J$(reboot)", 30, OLD)
    finding = shop.only("infrastructure-not-ready")
    assert "\x1b" not in str([finding.subject, finding.summary, pasted(finding.commands)])
    assert "'shop-md-0-$(reboot)'" in finding.commands[0].full


def test_patterns_refer_only_to_patterns_that_exist():
    ids = {pattern.id for pattern in built_in()}
    assert {other for pattern in built_in() for other in pattern.symptoms} <= ids
    assert all(phrase == phrase.lower() for pattern in built_in() for phrase in pattern.phrases)


def test_a_machine_updated_in_place_is_a_step_although_nothing_dates_it():
    shop = Shop()
    shop.upgrade(15)
    first = shop.diagnose()
    shop.control_planes[0]["spec"]["version"] = NEW
    moved = shop.diagnose(first.memory, later=4)
    assert shop.diagnose(moved.memory, later=23).findings == ()
    assert [finding.pattern for finding in shop.diagnose(moved.memory, later=25).findings] == ["no-progress"]


def test_a_machine_that_we_see_arrive_is_a_step_whatever_its_conditions_say():
    shop = Shop()
    shop.upgrade(15)
    first = shop.diagnose()
    shop.running("shop-cp-new", 60, NEW)["metadata"]["creationTimestamp"] = ago(0)
    assert shop.diagnose(first.memory, later=6).findings == ()
    assert [finding.pattern for finding in shop.diagnose(later=6).findings] == ["no-progress"]


@pytest.mark.parametrize(("minutes", "confidence"), [(1, "confirmed"), (4, "suspected")])
def test_a_visit_that_has_just_ended_serves_every_pattern(minutes, confidence):
    shop = draining()
    shop.pod("db-0", NODE, app="db")
    add_budget(shop)
    shop.source("workload", "resting", minutes)
    assert shop.only("drain-blocked").confidence == confidence
