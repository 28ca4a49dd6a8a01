"""The ladder, timeline, estimate, outcome, preflight and report, on what real controllers wrote."""

import gzip
import json
import random
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from app.config.settings import Settings
from app.session.build import saved_sessions
from benchmarks.estimate import looks, measure
from diagnosis.model.findings import State
from diagnosis.preflight.assess import assess
from diagnosis.preflight.context import PreflightOptions
from diagnosis.reports.estimate import estimate
from diagnosis.reports.incident import report
from diagnosis.reports.overview import ClusterRecord
from diagnosis.reports.stages import etcd_cell, ladder, static_pods_cell
from diagnosis.reports.timeline import TimelinePhase, bars, moments
from diagnosis.rollout.stages.deleting import deletion_step
from diagnosis.rollout.stages.stage import StageKind, StageStatus
from diagnosis.rollout.status import RolloutState
from tests.support.paths import SITE_PATTERNS
from tests.support.shared import shared

pytestmark = pytest.mark.shared

SAMPLE_IDS = ("datastore-full", "mount-refused", "agent-crashing", "proxy-refuses")
GRACE = timedelta(minutes=3)
HEALTHY = ["1.9/healthy-single", "1.9/healthy-wide", "1.13/healthy", "1.13/healthy-wide"]
# The stage at which the one troubled Machine stands, at the `stalled` note.
STOPS = {
    "1.9/deletion-hook": "pre-drain hooks",
    "1.13/deletion-hook": "pre-drain hooks",
    "1.9/drain-blocked": "drain",
    "1.9/vm-stuck": "VM",
    "1.13/vm-stuck": "VM",
    "1.9/join-failed": "etcd member",
    "1.13/join-failed": "etcd member",
    "1.9/join-failed-ha": "etcd member",
    "1.9/join-failed-remediated": "pre-terminate hooks",
    "1.13/join-failed-remediated": "etcd member",
}
FAULTED = [*STOPS, "1.9/endpoint-down", "1.9/portforward-denied", "1.13/paused"]
FAULTED += ["1.13/portforward-denied", "1.13/portforward-timeout"]


def recording(name):
    return shared("recordings", f"capi-v{name}.jsonl.gz")


def use_everything(view):
    """Calls each function, and checks what must hold of any snapshot."""
    now, snapshot = view.diagnosis.at, view.snapshot
    for machine in snapshot.machines:
        rungs = ladder(view, machine)
        assert rungs.stopped is None or rungs.stopped in rungs.stages
        for cell in filter(None, (static_pods_cell(snapshot, machine), etcd_cell(snapshot, machine))):
            assert 0 < len(cell.text) <= 7
    for bar in bars(view, now):
        assert all(span.start <= span.end for span in bar.spans)
        assert all(one.end == other.start and not one.open for one, other in pairwise(bar.spans))
    assert all(one.at <= other.at for one, other in pairwise(moments(view, now)))
    guess = estimate(view, now)
    assert (guess is not None) == view.diagnosis.progress.rolling
    if guess and guess.high is not None:
        assert timedelta() <= guess.low <= guess.high
        assert view.diagnosis.state is not State.STALLED
    assert (
        assess(view, now, PreflightOptions(to="v1.31.9", probe=True)).view.diagnosis.errors
        == view.diagnosis.errors
    )
    assert report([ClusterRecord(view, now)], now=now, program="stallwatch", origin="a test").endswith("\n")
    return view.diagnosis.status


def mostly_slow(names, *quick):
    return [name if name in quick else pytest.param(name, marks=pytest.mark.slow) for name in names]


@pytest.mark.parametrize("name", mostly_slow(HEALTHY[:3], "1.9/healthy-single"))
def test_a_healthy_upgrade_is_done_only_before_it_starts_and_after_its_last_machine(name):
    verdicts = []
    for _, view in looks(recording(name), every=None):
        verdict = view.diagnosis.status.verdict
        if verdict not in verdicts[-1:]:
            verdicts.append(verdict)
            versions = {machine.version for machine in view.snapshot.machines}
            assert verdict is RolloutState.PENDING or len(versions) == 1
    assert verdicts == [RolloutState.DONE, RolloutState.PENDING, RolloutState.DONE]


@pytest.mark.parametrize("name", mostly_slow(HEALTHY, "1.9/healthy-single", "1.13/healthy"))
def test_a_healthy_upgrade_shows_no_failed_stage_and_no_risk(name):
    for _, view in looks(recording(name), timedelta(seconds=11)):
        use_everything(view)
        stages = [stage for machine in view.snapshot.machines for stage in ladder(view, machine).stages]
        assert [stage for stage in stages if stage.status is StageStatus.FAILED] == []
        assert assess(view, view.diagnosis.at, PreflightOptions(to="v1.31.9")).view.diagnosis.findings == ()
    drawn = bars(view, view.diagnosis.at)
    arrivals = [bar for bar in drawn if not bar.leaving]
    assert {bar.machine for bar in arrivals} == {machine.name for machine in view.snapshot.machines}
    assert len(drawn) == 2 * len(arrivals)
    for bar in arrivals:
        assert [span.phase for span in bar.spans] == [
            TimelinePhase.PROVISION,
            TimelinePhase.BOOT,
            TimelinePhase.JOIN,
        ]
        # The simulator takes 20 seconds to make a VM, and the controllers a few more to notice.
        assert 20 <= bar.spans[0].length.total_seconds() <= 35


@pytest.mark.parametrize("name", mostly_slow(HEALTHY, "1.9/healthy-single"))
def test_a_deletion_never_goes_back_to_an_earlier_stage(name):
    reached = {}
    for _, view in looks(recording(name), every=None):
        for machine in view.snapshot.machines:
            if step := deletion_step(view.snapshot, machine):
                reached.setdefault(machine.name, []).append(step)
    assert reached
    for steps in reached.values():
        assert steps == sorted(steps, key=list(StageKind).index)


@pytest.mark.parametrize("name", mostly_slow(HEALTHY, "1.9/healthy-single", "1.13/healthy"))
def test_the_estimate_holds_the_truth_even_when_watching_starts_late(name):
    guesses, rolling = measure(recording(name), late=True)
    assert len(guesses) >= 0.4 * rolling
    assert sum(guess.low <= guess.left <= guess.high for guess in guesses) >= 0.9 * len(guesses)


@pytest.mark.parametrize(
    "name", mostly_slow(FAULTED, "1.9/drain-blocked", "1.13/join-failed", "1.13/vm-stuck")
)
def test_a_faulted_upgrade_is_stalled_where_it_stopped_and_never_done_early(name):
    at_the_stall = None
    for note, view in looks(recording(name), timedelta(seconds=29), GRACE):
        verdict = use_everything(view).verdict
        if verdict is RolloutState.DONE:
            assert len({machine.version for machine in view.snapshot.machines}) == 1
        if note in ("upgrade", "fault"):
            stopped = filter(None, (ladder(view, machine).stopped for machine in view.snapshot.machines))
            marked = sum(bar.stalled for bar in bars(view, view.diagnosis.at))
            at_the_stall = (verdict, [(stage.name, stage.status) for stage in stopped], marked)
    assert verdict is RolloutState.DONE
    assert at_the_stall[0] is RolloutState.STALLED
    if name in STOPS:
        assert at_the_stall[1:] == ([(STOPS[name], StageStatus.FAILED)], 1)


def thinned(value, chance, rng):
    if isinstance(value, dict):
        return {key: thinned(item, chance, rng) for key, item in value.items() if rng.random() > chance}
    return [thinned(item, chance, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["1.9/drain-blocked", "1.13/join-failed-remediated"])
def test_nothing_crashes_on_missing_fields(name, tmp_path):
    with gzip.open(recording(name)) as file:
        lines = [line for line in map(json.loads, file) if "object" in line]
    settings = Settings(pattern_folders=(SITE_PATTERNS,), grace=timedelta())
    for seed in range(15):
        rng = random.Random(seed)
        seen = lines[: rng.randrange(len(lines) // 3, len(lines))]
        last = {(line["object"]["kind"], line["object"]["metadata"]["name"]): line for line in seen}
        with (tmp_path / "thin.jsonl").open("w") as file:
            for (kind, own_name), line in last.items():
                thin = thinned(line["object"], rng.choice((0.05, 0.2, 0.5)), rng)
                thin |= {"apiVersion": line["object"]["apiVersion"], "kind": kind}
                thin["metadata"] = thin.get("metadata", {}) | {"name": own_name}
                if kind == "Cluster":
                    thin["metadata"]["namespace"] = line["object"]["metadata"]["namespace"]
                print(json.dumps(line | {"at": seen[-1]["at"], "object": thin}), file=file)
        at = datetime.fromisoformat(seen[-1]["at"]) + timedelta(seconds=rng.choice((0, 600)))
        views = saved_sessions(settings, [tmp_path / "thin.jsonl"], at)[0].views.values()
        assert views
        for view in views:
            use_everything(view)
            assert [error for error in view.diagnosis.errors if error.startswith(SAMPLE_IDS)] == []
