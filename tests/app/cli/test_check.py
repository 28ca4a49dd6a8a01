"""`check` as the installed program, where no management cluster responds."""

import gzip
import json
import signal
import socket
from time import monotonic

import pytest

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


@pytest.mark.slow
def test_a_silent_server_gives_status_3_in_time(tmp_path, silent):
    began = monotonic()
    result = stallwatch("check", "-o", "json", kubeconfig_for(tmp_path, silent))
    assert monotonic() - began < 20
    assert (result.status, result.json["clusters"]) == (3, [])
    assert states(result.json["sources"])["management"] != "live"


def test_a_server_without_cluster_api_looks_like_a_workload_cluster(lab):
    result = stallwatch("check", "--kubeconfig", lab.workload.kubeconfig())
    assert (result.status, "looks like a workload cluster" in result.err) == (2, True)


def test_sigterm_closes_a_recording(tmp_path, silent):
    path = tmp_path / "run.gz"
    command = [PROGRAM, "wait", "shop", "--timeout=5m", "--record", path, kubeconfig_for(tmp_path, silent)]
    with in_terminal(*command) as terminal:
        terminal.until(lambda: path.exists() and path.stat().st_size)
        terminal.process.terminate()
        assert (terminal.status(), "Traceback" in terminal.text) == (128 + signal.SIGTERM, False)
    assert json.loads(gzip.decompress(path.read_bytes()).splitlines()[-1])["tick"]
