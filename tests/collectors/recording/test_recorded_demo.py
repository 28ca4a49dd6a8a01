"""A live run of the demo, recorded and read back."""

import asyncio
import json
import signal
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from app.config.settings import Settings
from app.demo import running
from app.output.json_format import published
from app.session.build import live_session, replay_session
from app.session.session import Mode
from tests.support.command_line import PROGRAM, check
from tests.support.saved_samples import read_recording
from tests.support.terminal import in_terminal

# A live session rests between passes, and a loaded machine makes it later still.
SLACK = timedelta(seconds=3)


def history_of(session, key):
    """Each different list of findings, with when it first showed."""
    history = []

    def look(keys):
        if view := session.views.get(key):
            now = [(f.pattern, f.subject, f.confidence) for f in view.diagnosis.findings]
            if now and (not history or history[-1][0] != now):
                history.append((now, view.diagnosis.at))

    session.subscribe(look)
    return history


async def test_a_replay_gives_the_findings_of_the_live_run_at_the_same_times(tmp_path):
    path = tmp_path / "run.jsonl.gz"
    async with running("etcd-join-timeout", fleet=False, pace=0.4) as demo:
        live = live_session(replace(demo.settings, record=path), Mode.DEMO)
        # It would add its contexts to each command, which a recording does not keep.
        live.pasteable = lambda view: view
        lived = history_of(live, demo.key)
        async with live.running():
            assert await live.until(lambda: lived and lived[-1][0][0][2] == "confirmed", 90)
            assert await live.until(lambda: not live.feed.busy(demo.key), 90)
            # The recorder stops before the feed, so a later update would be in the store alone.
            live.step(everything=True)
            last = live.views[demo.key].diagnosis.findings

    replay = replay_session(Settings(), [path])
    replayed = history_of(replay, demo.key)
    replay.feed.seek(replay.feed.end)
    async with replay.running():
        assert await replay.until(lambda: replay.feed.finished and not replay.feed.seeking, 90)

    for findings, at in lasting(lived):
        assert any(findings == again and abs(at - then) < SLACK for again, then in replayed), (
            lived,
            replayed,
        )
    for findings, at in lasting(replayed):
        assert any(findings == first and abs(at - then) < SLACK for first, then in lived), (lived, replayed)
    checked = await asyncio.to_thread(check, path)
    assert checked.cluster["findings"] == [published(finding) for finding in last]
    assert "PRIVATE KEY" not in repr(list(read_recording(path)))


async def test_a_night_is_recorded_whole_with_a_file_for_each_site(tmp_path):
    async with running("upgrade-night", Settings(record=tmp_path / "night.jsonl")) as demo:
        for site, count in zip(demo.settings.each, (4, 5, 3), strict=True):
            async with live_session(site, Mode.DEMO).running() as session:
                assert await session.until(lambda: len(session.views) == count, 90)  # noqa: B023

    recorded = [
        (file.name, line["object"]["metadata"]["uid"])
        for file in tmp_path.glob("night.site-*.jsonl")
        for line in map(json.loads, file.read_text().splitlines())
        if line.get("object", {}).get("kind") == "Cluster"
    ]
    assert len(set(recorded)) == 12


def lasting(history):
    """What is replaced within a moment may fall inside one burst of changes."""
    ends = [*(at for _, at in history[1:]), datetime.max.replace(tzinfo=UTC)]
    return [entry for entry, end in zip(history, ends, strict=True) if end - entry[1] > SLACK]


@pytest.mark.slow
def test_a_recording_survives_kill_9_and_replays_in_the_dashboard(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    path = tmp_path / "run.jsonl.gz"
    with in_terminal(PROGRAM, "--record", path, "demo", "password-runner-image") as terminal:
        terminal.shows("password-runner-image")
        seen_at = datetime.now(UTC)
        terminal.until(lambda: list(read_recording(path))[-1].at > seen_at)
        terminal.process.send_signal(signal.SIGKILL)
        assert terminal.status() == -signal.SIGKILL
    assert check(path, flags=["shop"]).patterns == ["password-runner-image"]

    with in_terminal(PROGRAM, "replay", path, "--paused") as terminal:
        terminal.shows("REPLAY")
        terminal.shows("paused")
        terminal.press(">")
        terminal.shows("password-runner-image")
        terminal.press("q")
        assert terminal.status() == 0
