"""Real controllers at work: every shared recording is diagnosed from start to end."""

from dataclasses import replace
from datetime import timedelta
from functools import cache

import pytest
from msgspec import structs

from app.config.settings import Settings
from app.session.build import saved_sessions
from collectors.store.clock import SetClock
from collectors.store.store import Store
from diagnosis.engine import Rules, diagnose
from diagnosis.framework.memory import Memory
from diagnosis.patterns import built_in
from tests.support.saved_samples import read_recording
from tests.support.shared import shared

pytestmark = pytest.mark.shared

GRACE = timedelta(minutes=3)
HEALTHY = [
    "capi-v1.9/healthy-single",
    "capi-v1.9/healthy-wide",
    "capi-v1.13/healthy",
    "capi-v1.13/healthy-wide",
]
FAULTED = {
    "capi-v1.9/deletion-hook": "deletion-hook",
    "capi-v1.9/drain-blocked": "drain-blocked",
    "capi-v1.9/endpoint-down": "api-endpoint-down",
    "capi-v1.9/join-failed": "etcd-join-timeout",
    "capi-v1.9/join-failed-ha": "etcd-join-timeout",
    "capi-v1.9/join-failed-remediated": "etcd-join-timeout",
    "capi-v1.9/portforward-denied": "etcd-portforward-blocked",
    "capi-v1.9/vm-stuck": "infrastructure-not-ready",
    "capi-v1.13/deletion-hook": "deletion-hook",
    "capi-v1.13/join-failed": "etcd-join-timeout",
    "capi-v1.13/join-failed-remediated": "etcd-join-timeout",
    "capi-v1.13/paused": "paused",
    "capi-v1.13/portforward-denied": "etcd-portforward-blocked",
    "capi-v1.13/portforward-timeout": "etcd-portforward-blocked",
    "capi-v1.13/vm-stuck": "infrastructure-not-ready",
}


def path_of(name):
    return shared("recordings", f"{name}.jsonl.gz")


def with_old_conditions_only(snapshot):
    """What a controller before v1.9 would have written, as far as a recording can tell."""

    def older(resource):
        kept = tuple(condition for condition in resource.conditions if condition.old_style)
        return structs.replace(resource, conditions=kept)

    return replace(
        snapshot,
        cluster=older(snapshot.cluster),
        control_plane=older(snapshot.control_plane),
        machines=tuple(map(older, snapshot.machines)),
        pools=tuple(map(older, snapshot.pools)),
    )


@pytest.fixture(params=[timedelta(seconds=1), pytest.param(None, marks=pytest.mark.slow)], ids=["1s", "each"])
def burst(request):
    """Controllers write in bursts. The quick run looks at the end of each, or once a second."""
    return request.param


def moments(name, rules, burst, alter=lambda snapshot: snapshot):
    """From `idle` on: the notes passed, and a diagnosis after each line or burst, and at each deadline."""
    clock, notes, memory, wake_at = SetClock(None), [], Memory(), None
    store = Store(clock, ())
    entries, looked_at = list(read_recording(path_of(name))), None
    for (at, item), following in zip(entries, [*entries[1:], None], strict=True):
        times = [wake_at] if wake_at and wake_at < at else []
        for time in (*times, at):
            clock.time = time
            if time is at and isinstance(item, str):
                notes = [*notes, item]
            elif time is at:
                store.apply(item)
            in_burst = burst and looked_at and following and following.at - looked_at < burst
            if "idle" in notes and not (in_burst and time is at and not isinstance(item, str)):
                looked_at = time
                (key,) = store.clusters()
                diagnosis = diagnose(alter(store.snapshot(key)), memory, time, rules)
                memory, wake_at = diagnosis.memory, diagnosis.wants.wake_at
                assert not diagnosis.errors
                yield notes, diagnosis


def patterns(diagnosis):
    return [finding.pattern for finding in diagnosis.findings]


@pytest.mark.parametrize("grace", [pytest.param(None, marks=pytest.mark.slow), GRACE], ids=["default", "3m"])
@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_rollout_never_alarms_and_ends_steady(name, grace, burst):
    seen = [diagnosis for _, diagnosis in moments(name, Rules(built_in(), grace), burst)]
    assert [(d.at, patterns(d)) for d in seen if d.findings] == []
    assert (seen[0].state, seen[-1].state) == ("steady", "steady")
    assert "upgrading" in {diagnosis.state for diagnosis in seen}
    assert (seen[0].progress.to_version, seen[-1].progress.from_version) == ("v1.30.13", "v1.31.9")
    assert not any(probe.kind == "port-forward" for d in seen for probe in d.wants.probes)


@pytest.mark.parametrize("name", FAULTED)
def test_a_fault_gives_its_one_finding_and_no_other(name, burst):
    seen = list(moments(name, Rules(built_in(), GRACE), burst))
    stalled = next(diagnosis for notes, diagnosis in seen if "stalled" in notes)
    assert (stalled.state, patterns(stalled)) == ("stalled", [FAULTED[name]])
    assert not any(diagnosis.findings for notes, diagnosis in seen if "fault" not in notes)
    during = {p for notes, diagnosis in seen if "fault lifted" not in notes for p in patterns(diagnosis)}
    assert during == {FAULTED[name]}
    # A controller can sit out a back-off for minutes after the fault, and then nothing does move.
    assert {p for _, diagnosis in seen for p in patterns(diagnosis)} <= {FAULTED[name], "no-progress"}
    assert (seen[-1][1].state, seen[-1][1].findings) == ("steady", ())


@cache
def stalled_at(name):
    return next(at for at, item in read_recording(path_of(name)) if item == "stalled")


def snapshot_at_stall(name):
    store = Store(SetClock(stalled_at(name)), ())
    for at, item in read_recording(path_of(name)):
        if item == "stalled":
            return store.snapshot(*store.clusters())
        if not isinstance(item, str):
            store.clock.time = at
            store.apply(item)
    raise AssertionError("no stalled note")


@pytest.mark.parametrize("name", FAULTED)
def test_a_stall_that_began_before_we_started_shows_at_once(name):
    whole = replace(snapshot_at_stall(name), departures=())
    without_workload = replace(whole, nodes={}, pods=type(whole.pods)(), budgets=(), complete=frozenset())
    views = [whole, without_workload]
    if name.startswith("capi-v1.9") and "endpoint" not in name:
        views += [with_old_conditions_only(snapshot) for snapshot in views]
    for snapshot in views:
        diagnosis = diagnose(snapshot, Memory(), stalled_at(name), Rules(built_in(), GRACE))
        assert patterns(diagnosis) == [FAULTED[name]]


@pytest.mark.parametrize("name", [HEALTHY[0], pytest.param(HEALTHY[1], marks=pytest.mark.slow)])
def test_old_style_conditions_alone_raise_no_alarm(name, burst):
    seen = [d for _, d in moments(name, Rules(built_in(), GRACE), burst, with_old_conditions_only)]
    assert [(d.at, patterns(d)) for d in seen if d.findings] == []
    assert seen[-1].state == "steady"


@pytest.mark.parametrize(
    ("name", "confidence"),
    [
        ("capi-v1.9/portforward-denied", "confirmed"),
        ("capi-v1.13/portforward-denied", "confirmed"),
        ("capi-v1.13/portforward-timeout", "suspected"),
    ],
)
def test_only_the_controllers_log_tells_a_denial_from_a_timeout(name, confidence):
    log = path_of(name).with_name("kcp-controller.log.gz")
    session = saved_sessions(Settings(grace=GRACE), [path_of(name), log], stalled_at(name))[0]
    (view,) = session.views.values()
    (finding,) = view.diagnosis.findings
    assert (finding.pattern, finding.confidence) == ("etcd-portforward-blocked", confidence)
    assert ("validate.policy.example.com" in finding.summary) == (confidence == "confirmed")
