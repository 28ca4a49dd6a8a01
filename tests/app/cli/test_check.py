"""`check` as the installed program, against real API servers and against none."""

import gzip
import json
import re
import shlex
import signal
import socket
from time import monotonic

import pytest

from tests.lab.scene import staged
from tests.support import api_objects
from tests.support.command_line import PROGRAM, spawn, stallwatch
from tests.support.terminal import in_terminal


@pytest.fixture
def refusing():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()


@pytest.fixture
def silent():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()


def kubeconfig_for(tmp_path, address):
    config = {
        "current-context": "prod",
        "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://{}:{}".format(*address)}}],
        "users": [{"name": "u", "user": {"token": "t"}}],
    }
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    return f"--kubeconfig={tmp_path / 'kubeconfig'}"


def shop(lab, workload=""):
    for item in (
        api_objects.cluster(),
        api_objects.machine("shop-a"),
        lab.kubeconfig_secret("team-a", "shop", workload),
    ):
        lab.management.admin.put(item)
    lab.workload.admin.put(api_objects.node("shop-a"))
    return f"--kubeconfig={lab.management.kubeconfig()}"


def states(sources):
    return {source["name"]: source["state"] for source in sources}


def test_a_wrong_context(tmp_path, refusing):
    result = stallwatch("check", kubeconfig_for(tmp_path, refusing), "--context", "prd")
    assert (result.status, "no context prd" in result.err, "Did you mean prod?" in result.err) == (
        2,
        True,
        True,
    )


def test_the_dashboard_says_that_it_needs_a_terminal(tmp_path, refusing):
    result = spawn(kubeconfig_for(tmp_path, refusing))
    assert (result.status, "needs a terminal" in result.err) == (2, True)


def test_a_dead_server_gives_status_3_and_the_reason(tmp_path, refusing):
    flag = kubeconfig_for(tmp_path, refusing)
    text, fleet, named = (
        stallwatch("check", flag, *args) for args in ([], ["-ojson"], ["-ojson", "team-a/shop"])
    )
    assert (text.status, fleet.status, named.status) == (3, 3, 3)
    assert f"127.0.0.1:{refusing[1]}" in text.out
    assert (fleet.json["clusters"], states(fleet.json["sources"])) == ([], {"management": "unreachable"})
    assert (named.cluster["name"], named.cluster["state"]) == ("shop", "unknown")


def test_a_silent_server_gives_status_3_in_time(tmp_path, silent):
    began = monotonic()
    result = stallwatch("check", "-o", "json", kubeconfig_for(tmp_path, silent))
    assert monotonic() - began < 20
    assert (result.status, result.json["clusters"]) == (3, [])
    assert states(result.json["sources"])["management"] != "live"


def test_a_healthy_cluster_gives_status_0_and_no_write(lab):
    result = spawn(shop(lab), "check", "shop", "-o", "json")
    assert (result.status, result.err, result.patterns) == (0, "", [])
    assert states(result.cluster["sources"]).items() >= {("management", "live"), ("workload", "live")}
    assert lab.management.writes() == lab.workload.writes() == []


def test_an_unknown_cluster_suggests_near_names(lab):
    result = spawn("check", "shpo", shop(lab))
    assert (result.status, result.out, "Did you mean team-a/shop?" in result.err) == (2, "", True)


def test_no_cluster_found_is_said(lab):
    result = spawn("check", shop(lab), "-l", "env=none")
    assert (result.status, "No cluster found" in result.out) == (3, True)


def test_a_server_without_cluster_api_looks_like_a_workload_cluster(lab):
    result = spawn("check", "--kubeconfig", lab.workload.kubeconfig())
    assert (result.status, "looks like a workload cluster" in result.err) == (2, True)


def test_a_dead_workload_api_leaves_the_rest_working(lab, refusing):
    result = spawn("check", "-o", "json", shop(lab, "https://{}:{}".format(*refusing)))
    cluster = result.cluster
    assert (result.status, cluster["name"], cluster["state"]) == (3, "shop", "unknown")
    assert states(cluster["sources"]).items() >= {("management", "live"), ("workload", "unreachable")}
    assert f"127.0.0.1:{refusing[1]}" in cluster["sources"][1]["detail"]


def test_a_recorded_check_reads_back_the_same(lab, tmp_path):
    live = spawn("check", "-o", "json", shop(lab), "--record", tmp_path / "run.jsonl.gz")
    saved = stallwatch("check", "-o", "json", "--from", tmp_path / "run.jsonl.gz")
    assert (saved.status, saved.err) == (live.status, "")
    assert states(saved.cluster["sources"]) == states(live.cluster["sources"])
    assert saved.cluster | {"sources": []} == live.cluster | {"sources": []}


def test_sigterm_closes_a_recording(tmp_path, silent):
    path = tmp_path / "run.gz"
    command = [PROGRAM, "wait", "shop", "--timeout=5m", "--record", path, kubeconfig_for(tmp_path, silent)]
    with in_terminal(*command) as terminal:
        terminal.until(lambda: path.exists() and path.stat().st_size)
        terminal.process.terminate()
        assert (terminal.status(), "Traceback" in terminal.text) == (128 + signal.SIGTERM, False)
    assert json.loads(gzip.decompress(path.read_bytes()).splitlines()[-1])["tick"]


def test_the_fix_command_that_check_prints_can_be_run_as_it_is(lab):
    with staged(lab, "paused", ssh=False) as scene:
        checked = spawn("check", *scene.flags)
        (command,) = re.findall(r"stallwatch (fix .*)", checked.out)
        previewed = spawn(*shlex.split(command), "--dry-run")
    assert (checked.status, previewed.status, "--no-ssh" in command) == (1, 0, True)
