"""A command says that all is well only if it saw all that it was asked about."""

import pytest

from collectors.live.feed import LiveFeed
from tests.lab.proxy import FaultProxy
from tests.support.command_line import stallwatch
from tests.support.sites import open_crds, put

READ_ALL = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]


@pytest.fixture(scope="module")
def site(shared_lab):
    """A steady cluster in the namespace retail, which is all that the user `tenant` may read."""
    server = shared_lab.use_workload(open_crds())
    put(server, "shop", wave="1")
    server.grant("tenant", READ_ALL, "retail")
    yield server
    shared_lab.release()


def run(kubeconfig, *args):
    return stallwatch(*args, "--kubeconfig", kubeconfig, "--no-ssh")


@pytest.mark.parametrize("flag", ["--context", "--contexts", "-l", "-n", "--workload-context"])
def test_an_empty_value_is_refused(flag):
    result = stallwatch("check", flag, "")
    assert (result.status, "is empty" in result.err, flag in result.err) == (2, True, True)


@pytest.mark.parametrize("flag", ["--context", "-l", "-n", "--workload-context"])
def test_a_second_value_is_refused_on_either_side_of_the_command(flag):
    result = stallwatch(flag, "a", "wait", "shop", flag, "b")
    assert (result.status, "more than once (a, b)" in result.err) == (2, True)


def test_the_same_value_twice_is_taken(site):
    assert run(site.kubeconfig(), "check", "-n", "retail", "-n", "retail").status == 0


@pytest.mark.parametrize("command", ["wait", "check", "changes", "report"])
def test_a_selector_that_searched_one_namespace_is_good_news_only_if_that_was_asked_for(site, command):
    kubeconfig = site.kubeconfig("tenant", namespace="retail")
    narrowed = run(kubeconfig, command, "-l", "wave=1")
    assert (narrowed.status, "add -n retail" in narrowed.out + narrowed.err) == (3, True), narrowed
    assert run(kubeconfig, command, "-l", "wave=1", "-n", "retail").status == 0


def test_with_no_selector_check_names_the_one_namespace_that_it_searched(site):
    result = run(site.kubeconfig("tenant", namespace="retail"), "check")
    assert (result.status, "Only the namespace retail" in result.err) == (0, True)


@pytest.mark.parametrize(
    "command", [["check"], ["wait", "-A", "--timeout=0"], ["wait", "shop", "--timeout=0"]]
)
def test_a_403_is_called_denied(site, command):
    result = run(site.kubeconfig("stranger"), *command)
    assert (result.status, "denied access" in result.out, "not respond" in result.out) == (3, True, False)


def test_check_waits_out_a_429_on_its_first_list(site):
    with FaultProxy.opening(site, user="operator") as proxy:
        proxy.inject("/clusters", status=429, headers={"Retry-After": "1"}, times=1)
        result = run(site.kubeconfig(server=proxy.url), "check")
        first, second, *_ = proxy.seen("/clusters")
    assert (result.status, second - first >= 1) == (0, True), result


def test_data_that_is_still_loading_at_the_timeout_is_no_good_news(site, monkeypatch):
    busy = LiveFeed.busy
    monkeypatch.setattr(LiveFeed, "busy", lambda feed, cluster: bool(cluster) or busy(feed, cluster))
    result = run(site.kubeconfig(), "check", "--timeout=3s", "-ojson")
    cluster = result.cluster
    assert (result.status, cluster["state"], cluster["status"]["verdict"]) == (3, "unknown", "unknown")
    assert "still loading" in result.err
