"""The replay's controls, and that a check at a time sees what the replay sees then."""

import json
from datetime import timedelta
from unittest.mock import Mock

import pytest

from app.config.settings import Settings
from app.session import session as session_module
from app.session.build import replay_session, saved_sessions
from tests.support import saved_samples
from tests.support.command_line import check, stallwatch
from tests.support.saved_samples import BEGAN, SAVED, read_recording, save, stamp
from tests.support.shared import shared

GRACE = timedelta(minutes=3)
BEFORE = BEGAN - timedelta(minutes=10)


@pytest.fixture
def path(tmp_path):
    """Steady, then a join that stalls, then the same Machine healthy."""
    joined = saved_samples.machine("shop", "team-a", "new", saved_samples.NEW, BEGAN)
    gone = saved_samples.management()[2]
    gone["metadata"]["deletionTimestamp"] = stamp(SAVED - timedelta(seconds=5))
    parts = [
        saved_samples.recording(saved_samples.management(stalled=False), BEFORE, BEFORE),
        saved_samples.recording(saved_samples.management(), BEGAN, BEGAN),
        saved_samples.recording([joined, gone], SAVED - timedelta(seconds=5)),
    ]
    return save(tmp_path / "run.jsonl", "".join(parts))


@pytest.fixture
async def replay(path):
    session = replay_session(Settings(grace=GRACE), [path])
    session.feed.paused = True
    async with session.running():
        assert await session.until(lambda: session.views and not session.feed.seeking, 30)
        yield session


async def press(session, control, *args):
    control(*args)
    assert await session.until(lambda: not session.feed.seeking, 60)


def patterns(session):
    return [finding.pattern for view in session.views.values() for finding in view.diagnosis.findings]


async def test_it_jumps_to_the_moment_of_the_next_finding_under_the_given_grace(replay):
    feed = replay.feed
    assert (feed.position, patterns(replay), replay.can_write) == (BEFORE, [], False)
    await press(replay, feed.next_finding)
    assert (feed.position, patterns(replay), feed.status) == (BEGAN + GRACE, ["etcd-join-timeout"], "paused")
    await press(replay, feed.next_finding)
    assert (feed.position, patterns(replay), feed.status) == (SAVED, [], "ended")
    assert "No further finding" in feed.message


async def test_it_steps_from_change_to_change(replay):
    stops = []
    for _ in range(2):
        await press(replay, replay.feed.step)
        stops.append(replay.feed.position)
    assert stops == [BEGAN, BEGAN + GRACE]


async def test_it_plays_at_its_speed_and_again_from_the_start(replay):
    feed = replay.feed
    feed.slower(), feed.slower()
    assert feed.speed == 0.5
    for _ in range(20):
        feed.faster()
    feed.toggle_pause()
    assert feed.status == "playing 300x"
    assert await replay.until(lambda: feed.position > BEFORE + timedelta(minutes=1), 60)
    feed.toggle_pause()
    paused_at = feed.position
    assert not await replay.until(lambda: feed.position != paused_at, 0.2)
    feed.speed = 10_000
    feed.toggle_pause()
    assert await replay.until(lambda: feed.finished, 60)
    feed.speed = 1
    await press(replay, feed.toggle_pause)
    assert (feed.position < BEGAN, len(next(iter(replay.views.values())).snapshot.machines)) == (True, 3)


def test_only_a_recording_can_be_replayed(tmp_path, path):
    dump = stallwatch("replay", save(tmp_path / "dump", saved_samples.management()))
    assert (dump.status, "use `check --from`" in dump.err) == (2, True)
    late = stallwatch("replay", path, "--at", "2030-01-01")
    assert (late.status, "outside the recording" in late.err) == (2, True)


def test_hours_of_churn_are_not_diagnosed_change_by_change(tmp_path, monkeypatch):
    node, began = saved_samples.nodes()[0], SAVED - timedelta(hours=6)
    changes = (
        saved_samples.recording(
            [node | {"spec": {"providerID": str(n)}}], *[began + timedelta(seconds=n * 5)] * 2
        )
        for n in range(3600)
    )
    text = "".join(changes) + saved_samples.recording([*saved_samples.management(), *saved_samples.nodes()])
    diagnose = Mock(wraps=session_module.diagnose)
    monkeypatch.setattr(session_module, "diagnose", diagnose)
    assert check(save(tmp_path / "long", text)).patterns == ["etcd-join-timeout"]
    assert diagnose.call_count < 400


def noted(path, note):
    return next(at for at, item in read_recording(path) if item == note)


@pytest.mark.shared
@pytest.mark.slow
async def test_a_check_at_a_time_sees_what_the_replay_sees_then():
    paths = [
        shared("recordings", "capi-v1.9", name) for name in ("join-failed.jsonl.gz", "kcp-controller.log.gz")
    ]
    session = replay_session(Settings(grace=GRACE), paths)
    session.feed.paused = True
    async with session.running():
        for note in ("stalled", "idle"):
            at = noted(paths[0], note)
            await press(session, session.feed.seek, at)
            session.step(everything=True)
            (replayed,) = session.views.values()
            (checked,) = saved_sessions(Settings(grace=GRACE), paths, at)[0].views.values()
            assert replayed.diagnosis.findings == checked.diagnosis.findings
            assert replayed.diagnosis.progress == checked.diagnosis.progress
            assert bool(checked.diagnosis.findings) is (note == "stalled")


@pytest.mark.parametrize(
    ("scenario", "named"), [("portforward-denied", True), ("portforward-timeout", False)]
)
@pytest.mark.shared
@pytest.mark.slow
def test_one_controller_log_confirms_only_the_cluster_that_it_shows_denied(scenario, named):
    path, log = (
        shared("recordings", "capi-v1.13", name) for name in (f"{scenario}.jsonl.gz", "kcp-controller.log.gz")
    )
    result = check(path, log, flags=["--grace", "3m", "--at", noted(path, "stalled").isoformat()])
    first = result.cluster["findings"][0]
    assert (first["confidence"] == "confirmed", "validate.policy.example.com" in json.dumps(first)) == (
        named,
        named,
    )
