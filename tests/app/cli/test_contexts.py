"""Two real management clusters and a dead third. Each is its own workload cluster, to start no more servers."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from simulator.pki import encoded
from tests.support.build import CAPI, NEW, OLD
from tests.support.command_line import PROGRAM, stallwatch
from tests.support.sites import open_crds, put
from tests.support.terminal import in_terminal

LIVE, ALL = "--contexts=site-*", "--contexts=site-*,dead"


def paused(shop):
    shop.cluster["spec"]["paused"] = True
    shop.workers[0]["metadata"]["annotations"][f"pre-drain.delete.hook.machine.{CAPI}/backup"] = ""
    shop.upgrade()


def blocked_budget(shop):
    # No context leads to a cluster without an endpoint, so a printed command must use its Secret.
    del shop.cluster["spec"]["controlPlaneEndpoint"]
    shop.pod("db-0", "shop-md-0-old0", app="db")
    status = {"disruptionsAllowed": 0, "expectedPods": 1, "currentHealthy": 1, "desiredHealthy": 1}
    spec = {"selector": {"matchLabels": {"app": "db"}}, "minAvailable": 1}
    shop.add("policy/v1", "PodDisruptionBudget", "db", "default", spec=spec, status=status)


@dataclass
class Sites:
    east: object
    west: object
    kubeconfig: Path
    dead: str

    def run(self, *args):
        return stallwatch(*args, "--kubeconfig", self.kubeconfig, "--no-ssh")


@pytest.fixture(scope="module")
def sites(shared_lab, tmp_path_factory):
    """east has shop and mall, which is stalled. west has shop and depot. The current context is dead."""
    crds = open_crds()
    east, west = shared_lab.use("v1beta1"), shared_lab.use_workload(crds)
    east.set_crds(crds)
    put(east, "shop", wave="1")
    put(east, "mall", paused, wave="2")
    put(west, "shop", wave="1", canary="yes")
    put(west, "depot", blocked_budget, wave="2")
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        nowhere = "https://{}:{}".format(*held.getsockname())
        dead = east.config(server=nowhere)
        config = {"apiVersion": "v1", "kind": "Config", "current-context": "dead"}
        for name, each in {"site-east": east.config(), "site-west": west.config(), "dead": dead}.items():
            config.setdefault("contexts", []).append(
                {"name": name, "context": {"cluster": name, "user": name}}
            )
            for section in ("clusters", "users"):
                config.setdefault(section, []).append(each[section][0] | {"name": name})
        config["contexts"].append({"name": "broken", "context": {"cluster": "absent"}})
        path = tmp_path_factory.mktemp("two sites") / "config"
        path.write_text(json.dumps(config))
        yield Sites(east, west, path, nowhere)
    shared_lab.release()


def names(clusters):
    return [f"{cluster['context']}/{cluster['name']}" for cluster in clusters]


def test_check_shows_every_site_and_names_those_that_do_not_respond(sites):
    result = sites.run("check", "--contexts=*", "-ojson")
    assert result.status == 1
    assert names(result.json["clusters"]) == [
        "site-east/mall",
        "site-west/depot",
        "site-east/shop",
        "site-west/shop",
    ]
    sources = {
        source["context"]: source for source in result.json["sources"] if source["name"] == "management"
    }
    assert [source["state"] for source in sources.values()] == ["live", "live", "unreachable", "unreachable"]
    assert "names no cluster with a server" in sources["broken"]["detail"]


def states(cluster):
    return {source["name"]: source["state"] for source in cluster["sources"]}


def test_a_healthy_cluster_gives_status_0_and_no_write_and_its_recording_the_same(sites, tmp_path):
    live = sites.run("check", "shop", "--context=site-east", "-ojson", "--record", tmp_path / "run.jsonl.gz")
    assert (live.status, live.err, live.patterns, sites.east.writes()) == (0, "", [], [])
    assert states(live.cluster).items() >= {("management", "live"), ("workload", "live")}
    saved = stallwatch("check", "shop", "-ojson", "--from", tmp_path / "run.jsonl.gz")
    assert (saved.status, saved.err, states(saved.cluster)) == (0, "", states(live.cluster))
    assert saved.cluster | {"sources": []} == live.cluster | {"sources": []}


def test_an_unknown_cluster_suggests_near_names(sites):
    result = sites.run("check", "dpeot", LIVE)
    assert (result.status, result.out, "Did you mean site-west/retail/depot?" in result.err) == (2, "", True)


def test_check_and_wait_agree_on_a_dead_workload_api_and_on_a_missing_secret(sites):
    admin, flags = sites.west.admin, ("depot", "--context=site-west")
    secret = admin.get("v1", "Secret", "retail", "depot-kubeconfig")
    try:
        admin.put(secret | {"data": {"value": encoded(json.dumps(sites.west.config(server=sites.dead)))}})
        dead = sites.run("check", "-ojson", *flags)
        assert (dead.status, dead.cluster["state"], states(dead.cluster)["workload"]) == (
            3,
            "unknown",
            "unreachable",
        )
        assert sites.dead.removeprefix("https://") in dead.cluster["sources"][1]["detail"]
        assert sites.run("wait", "--timeout=0", *flags).status == 3
        admin.delete(secret)
        assert [sites.run(command, *flags).status for command in ("check", "wait", "preflight")] == [3, 3, 3]
    finally:
        admin.put(secret)


def test_a_dead_site_is_no_good_news_for_a_whole_wave(sites):
    live, partial = (sites.run("check", "-l", "wave=1", flag) for flag in (LIVE, ALL))
    assert (live.status, partial.status) == (0, 3)
    assert f"site-west/retail/shop  STEADY  {OLD}" in partial.out
    assert "the management API of dead did not respond" in partial.out


@pytest.mark.parametrize("command", ["check", "wait", "report"])
def test_a_site_where_the_wave_has_no_cluster_is_no_good_news(sites, command):
    result = sites.run(command, "-l", "canary=yes", LIVE)
    assert (result.status, "No cluster found in site-east" in result.out) == (3, True), result


def test_repeated_contexts_add_up(sites):
    result = sites.run("--contexts=site-east", "check", "-l", "wave=1", "--contexts=site-west", "-ojson")
    assert names(result.json["clusters"]) == ["site-east/shop", "site-west/shop"]


@pytest.mark.parametrize("command", [["check"], ["wait", "--timeout=0"]], ids=["check", "wait"])
def test_a_short_name_is_no_good_news_while_a_dead_site_may_have_it_too(sites, command):
    short, full = (sites.run(*command, name, ALL) for name in ("depot", "site-west/retail/depot"))
    assert (short.status, full.status) == (3, 0), (short, full)
    assert "Write the name in full: site-west/retail/depot" in " ".join((short.out + short.err).split())


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "wait",
        "fix",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("preflight", "report", "bundle", "changes", "doctor")
        ),
    ],
)
def test_a_name_in_two_sites_is_never_guessed(sites, command):
    result = sites.run(command, "shop", *["resume-cluster", "--yes"] * (command == "fix"), ALL)
    assert (result.status, "site-east/retail/shop and site-west/retail/shop" in result.err) == (2, True), (
        result
    )


def test_a_fix_that_nobody_confirms_does_not_guess_past_a_dead_site(sites):
    refused, previewed = (
        sites.run("fix", "mall", "resume-cluster", ALL, flag) for flag in ("--yes", "--dry-run")
    )
    assert (refused.status, "in full: site-east/retail/mall" in refused.err) == (2, True)
    assert (previewed.status, "site-east" in previewed.out, sites.east.writes()) == (0, True, [])
    assert "dead did not respond, and may also have a cluster named mall" in previewed.err


@pytest.mark.slow
def test_a_site_that_hangs_holds_up_no_other(sites, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hanging = sites.kubeconfig.read_text().replace(
            sites.dead, "https://{}:{}".format(*silent.getsockname())
        )
        (tmp_path / "config").write_text(hanging)
        command = [
            PROGRAM,
            "wait",
            "-lwave=1",
            ALL,
            "--timeout=1h",
            "--no-ssh",
            "--kubeconfig",
            tmp_path / "config",
        ]
        with in_terminal(*command) as terminal:
            terminal.shows("site-east/retail/shop: done")
            terminal.shows("site-west/retail/shop: done")
            assert terminal.process.poll() is None


def test_a_full_name_chooses_the_site(sites):
    assert names(sites.run("check", "site-west/retail/shop", ALL, "-ojson").json["clusters"]) == [
        "site-west/shop"
    ]


@pytest.mark.parametrize("command", ["check", "wait", "preflight", "report"])
def test_a_mistyped_namespace_is_no_good_news(sites, command):
    result = sites.run(command, "-n", "retial", "--context=site-east")
    assert (result.status, "o cluster found in site-east" in result.out) == (3, True)


def test_wait_follows_a_wave_over_both_sites(sites):
    result = sites.run("wait", "-l", "wave=2", LIVE, "--keep-going", "-ojson")
    lines = [json.loads(line) for line in result.out.splitlines()]
    closing = {(line["context"], line["cluster"]["name"]): line["event"] for line in lines if line["final"]}
    assert (result.status, closing) == (1, {("site-east", "mall"): "stalled", ("site-west", "depot"): "done"})


def test_wait_ends_with_a_line_for_each_cluster_and_for_the_dead_site(sites):
    early = sites.run("wait", "-l", "wave=1", ALL, "--to", NEW, "--timeout=0")
    assert (early.status, early.out.count("timed out after 0s: site-")) == (3, 2)
    assert "unknown: the management API of dead did not respond" in early.out
    assert sites.run("wait", "-l", "wave=1", LIVE, "--to", "v1.30").status == 0


def test_the_sheet_has_a_verdict_for_each_cluster_and_is_no_go_without_a_site(sites):
    result = sites.run("preflight", "-l", "wave=2", ALL, "--to=v1.31.9", "-o", "markdown")
    assert "- Context: `site-east`, `site-west`, `dead`" in result.out
    assert (result.status, result.out.count("| **NO-GO** |")) == (1, 2)
    assert "| disruption budgets | failed |" in result.out
    assert sites.east.writes() == sites.west.writes() == []


@pytest.mark.slow
def test_each_site_has_its_own_recording(sites, tmp_path):
    sites.run("check", LIVE, "--record", tmp_path / "night.jsonl")
    west = stallwatch("check", "-ojson", "--from", tmp_path / "night.site-west.jsonl")
    assert [cluster["name"] for cluster in west.json["clusters"]] == ["depot", "shop"]


def test_the_printed_fix_runs_as_pasted_and_keeps_its_sites_read_only(sites, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("[contexts.site-east]\nread-only = true\n")
    shown = sites.run("check", "mall", LIVE, "--config", config, "--audit-log", tmp_path / "audit")
    (command,) = map(shlex.split, re.findall(r"stallwatch (fix .*)", shown.out))
    assert {"site-east", str(config), str(tmp_path / "audit"), "--dry-run"} <= set(command)
    assert stallwatch(*command).status == 0
    refused = stallwatch(*(word for word in command if word not in ("--dry-run", "--read-only")), "--yes")
    assert (refused.status, sites.east.writes()) == (1, [])


@pytest.mark.skipif(not shutil.which("kubectl"), reason="kubectl is not installed")
def test_the_printed_kubectl_commands_reach_their_cluster_whatever_is_current(sites, tmp_path):
    found = sites.run("preflight", "-l", "wave=2", LIVE, "-ojson").json["clusters"]
    commands = [
        command for cluster in found for finding in cluster["findings"] for command in finding["commands"]
    ]
    reading = [command for command in commands if " describe " in command]
    assert {command.rpartition("# ")[2] for command in reading} == {"management cluster", "workload cluster"}
    # KUBERNETES_MASTER takes the place of kubectl's default server.
    environment = os.environ | {
        "KUBECONFIG": str(sites.kubeconfig),
        "KUBERNETES_MASTER": sites.dead,
        "TMPDIR": str(tmp_path),
    }
    for command in reading:
        done = subprocess.run(
            ["bash", "-c", command], env=environment, capture_output=True, text=True, timeout=60
        )
        assert (done.returncode, "Name:" in done.stdout) == (0, True), (command, done.stderr)
    assert list(tmp_path.iterdir()) == []
