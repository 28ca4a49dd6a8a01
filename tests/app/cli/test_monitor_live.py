"""`monitor`, and the alerts of the dashboard and `wait`, against real API servers."""

import asyncio
import contextlib
import json
import shlex
import socket
import subprocess
import urllib.request
from datetime import timedelta

import pytest

from app.cli.commands.monitor import monitor as run_monitor
from app.cli.commands.wait import WaitOptions, wait
from app.config.settings import Settings
from app.session.build import rules
from app.session.multi import MultiSession
from app.session.session import Mode, Session
from collectors.live.feed import LiveFeed
from collectors.options import Access, SshOptions
from collectors.store.clock import Clock
from collectors.store.store import Store
from collectors.tasks import stop
from diagnosis.model.sources import MANAGEMENT, SourceState
from screenshots.drive import driving
from tests.lab.process import free_port, wait_for
from tests.lab.proxy import FaultProxy
from tests.lab.scene import staged
from tests.support import api_objects
from tests.support.alerts import appending_to, delivered, hurry
from tests.support.command_line import PROGRAM, stallwatch
from tests.support.stage import Stage
from tests.support.watcher import QUICK

READ_ALL = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]


@contextlib.asynccontextmanager
async def monitor(sessions):
    stopping = asyncio.Event()
    task = asyncio.create_task(run_monitor(sessions, [], stopping, "json"))
    try:
        yield
    finally:
        stopping.set()
        await task


def dashboard(sessions):
    return driving(next(iter(sessions)).settings, None, sessions.running)


@contextlib.asynccontextmanager
async def waiting(sessions):
    """A context that never answers keeps it going through a stall, as another cluster of the wave would."""
    silent = Stage(None, Mode.REPLAY)
    silent.source(MANAGEMENT, SourceState.CONNECTING, None)
    both = MultiSession([*sessions, silent.session])
    both.running = contextlib.nullcontext
    task = asyncio.create_task(wait(both, [], WaitOptions(keep_going=True, timeout=timedelta(hours=1))))
    try:
        yield
    finally:
        await stop([task])


class Pager:
    """Sessions with short retries, and what their notify command gets."""

    def __init__(self, path):
        self.path = path

    def sessions(self, kubeconfig, **settings):
        access = Access(kubeconfig=kubeconfig and str(kubeconfig), ssh=SshOptions(enabled=False))
        own = Settings(access=access, notify_command=appending_to(self.path), **settings)
        chosen = rules(own)
        store = Store(Clock(), chosen.phrases)
        return MultiSession([Session(store, LiveFeed(store, access, timing=QUICK), chosen, own, Mode.LIVE)])

    @contextlib.asynccontextmanager
    async def watching(self, watcher, kubeconfig, **settings):
        sessions = self.sessions(kubeconfig, **settings)
        (session,) = sessions
        # It connects first, because that can take longer than the test's short minute.
        async with sessions.running():
            assert await session.until(lambda: not any(map(session.feed.busy, [None, *session.views])), 60)
            sessions.running = lambda: contextlib.nullcontext(sessions)
            async with watcher(sessions):
                yield session

    @property
    def events(self):
        return [document["event"] for document in delivered(self.path)]

    async def gets(self, event):
        await asyncio.to_thread(wait_for, lambda: event in self.events, event)
        return delivered(self.path)[self.events.index(event)]


@pytest.fixture
def pager(tmp_path, monkeypatch):
    hurry(monkeypatch, blind=0.5, calm=1)
    return Pager(tmp_path / "paged")


@pytest.mark.parametrize(
    "watcher", [monitor, *(pytest.param(each, marks=pytest.mark.slow) for each in (dashboard, waiting))]
)
async def test_a_stall_is_followed_through_a_restart_of_the_api_server_to_its_end(
    lab, pager, capsys, watcher
):
    with staged(lab, "paused", ssh=False, pace=0.05) as scene:
        async with pager.watching(watcher, scene.settings.access.kubeconfig, remind=timedelta(seconds=1)):
            assert "Next: Find out who set the pause" in (await pager.gets("stalled"))["text"]
            await pager.gets("reminder")
            lab.management.stop()
            try:
                blind = await pager.gets("blind")
            finally:
                await asyncio.to_thread(lab.management.start)
            assert (blind["cluster"], "Check the network or VPN" in blind["text"]) == (None, True)
            await pager.gets("recovered")
            (cluster,) = lab.management.admin.items(
                f"cluster.x-k8s.io/{scene.play.cluster.plan.api}", "Cluster"
            )
            lab.management.admin.patch(cluster, {"spec": {"paused": False}})
            await pager.gets("done")
        assert lab.management.writes() == lab.workload.writes() == []
    assert [event for event in pager.events if event != "reminder"] == [
        "stalled",
        "blind",
        "recovered",
        "moving",
        "done",
    ]
    if watcher is monitor:
        assert list(map(json.loads, capsys.readouterr().out.splitlines())) == delivered(pager.path)


async def test_in_a_pod_it_follows_a_later_cluster_and_outlasts_an_expired_token(
    lab, pager, tmp_path, monkeypatch
):
    hurry(monkeypatch, blind=0.5, calm=1, flapping=1)
    server = lab.management
    server.grant("viewer", READ_ALL)
    (tmp_path / "ca.crt").write_text(server.authority.certificate)
    (tmp_path / "token").write_text(server.tokens["viewer"])
    with FaultProxy((server.host, server.port), (lab.subnet[5], 0)) as proxy:
        monkeypatch.setattr("collectors.kube.kubeconfig.SERVICE_ACCOUNT", tmp_path)
        monkeypatch.setattr("collectors.kube.credentials.REREAD_SECONDS", 0.1)
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", proxy.host)
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(proxy.port))
        async with pager.watching(monitor, None) as session:
            assert "No cluster found in in-cluster" in (await pager.gets("blind"))["text"]
            server.admin.put(api_objects.cluster())
            server.admin.put(api_objects.machine("shop-cp", address=lab.subnet[3]))
            assert await session.until(lambda: len(pager.events) == 3, 60)

            (tmp_path / "token").write_text("expired")
            assert await session.until(lambda: len(pager.events) == 4, 60)
            (tmp_path / "token").write_text(server.tokens["viewer"])
            assert await session.until(lambda: len(pager.events) == 5, 60)
    _, *later, expired, back = delivered(pager.path)
    told = {each["event"]: each["text"] for each in later}
    assert "There is no Secret team-a/shop-kubeconfig" in told["blind"]
    assert "Watching the clusters of in-cluster again" in told["recovered"]
    assert (expired["event"], expired["context"], back["event"]) == ("blind", "in-cluster", "recovered")
    assert "they may have expired" in expired["text"]


async def test_wait_tells_of_a_server_that_never_answers_and_then_that_it_gave_up(lab, pager):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        sessions = pager.sessions(
            lab.management.kubeconfig(server="https://{}:{}".format(*held.getsockname()))
        )
        assert await wait(sessions, ["shop"], WaitOptions(timeout=timedelta(seconds=2))) == 3
    assert pager.events == ["blind", "timeout"]
    assert "Next: run `stallwatch doctor --" in delivered(pager.path)[1]["text"]


def test_the_program_alerts_serves_metrics_records_and_ends_on_sigterm(lab, tmp_path):
    port, paged, recording = free_port(), tmp_path / "paged", tmp_path / "night.jsonl.gz"
    with staged(lab, "drain-blocked", ssh=False) as scene:
        own = [
            f"--metrics=127.0.0.1:{port}",
            f"--record={recording}",
            f"--notify-command={shlex.join(appending_to(paged))}",
        ]
        with subprocess.Popen(
            [PROGRAM, "monitor", *own, *scene.flags], stdout=subprocess.PIPE, text=True
        ) as program:
            try:
                wait_for(lambda: delivered(paged), "the alert")
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                metrics = direct.open(f"http://127.0.0.1:{port}/metrics").read().decode().splitlines()
                second = stallwatch("monitor", own[0], *scene.flags)
            finally:
                program.terminate()
            (line,) = program.communicate(timeout=60)[0].splitlines()
        assert (program.returncode, f" stalled: {scene.key} is stalled: drain-blocked" in line) == (0, True)
        assert (second.status, "Address already in use" in second.err) == (2, True)
        assert lab.management.writes() == lab.workload.writes() == []
        mistyped = stallwatch("monitor", "shpo", *scene.flags)
        assert (mistyped.status, "There is no cluster shpo" in mistyped.err) == (2, True)

    context = 'context="operator@management"'
    labels = f'cluster="{scene.key.name}",{context},namespace="{scene.key.namespace}"'
    assert set(metrics) >= {
        f'stallwatch_cluster_state{{{labels},state="stalled"}} 1.0',
        f'stallwatch_cluster_state{{{labels},state="steady"}} 0.0',
        f'stallwatch_finding{{{labels},pattern="drain-blocked"}} 1.0',
        f'stallwatch_source_up{{{context},source="management"}} 1.0',
    }
    assert stallwatch("check", "-ojson", "--from", recording).patterns == ["drain-blocked"]


@pytest.mark.parametrize("address", ["9464", "localhost", "localhost:0", "localhost:70000", "::1:9464"])
def test_a_wrong_metrics_address_is_explained(address):
    result = stallwatch("monitor", "--metrics", address)
    assert (result.status, "Write it like 127.0.0.1:9464" in result.err) == (2, True)
