"""From a real API server to the user: stalls in a provider that stallwatch has never seen."""

import asyncio
import re

import pytest

from app.config.settings import Settings
from app.session.session import Mode, Session
from collectors.live.feed import LiveFeed
from collectors.options import Access, SshOptions
from collectors.store.clock import Clock
from collectors.store.store import Store
from diagnosis.engine import Rules
from diagnosis.patterns import built_in
from tests.support.command_line import check, stallwatch
from tests.support.rack_provider import CONTROLLER, NO_POWER, SPEC_SECRET, Rack
from tests.support.watcher import QUICK, SHOP

CHAIN = ["Machine/shop-md-0-new", "RackMachine/shop-md-0-r", "Sled/sled-12", "PowerGrant/rack-7"]


def check_live(kubeconfig, *flags):
    return stallwatch("check", "-o", "json", "--no-ssh", "--timeout=1m", "--kubeconfig", kubeconfig, *flags)


def live_session(kubeconfig, clock=None):
    access, rules = Access(kubeconfig=str(kubeconfig), ssh=SshOptions(enabled=False)), Rules(built_in())
    store = Store(clock or Clock(), rules.phrases)
    return Session(store, LiveFeed(store, access, timing=QUICK), rules, Settings(access=access), Mode.LIVE)


def summaries(session):
    view = session.views.get(SHOP)
    return " ".join(finding.summary for finding in view.diagnosis.findings) if view else ""


def test_the_third_kind_down_reaches_the_summary_the_trace_and_the_recording(lab, tmp_path):
    recording = tmp_path / "night.jsonl"
    live = check_live(Rack(lab).server.kubeconfig(), "--record", recording)
    assert NO_POWER in recording.read_text() and SPEC_SECRET not in recording.read_text(), live
    for result in (live, check(recording)):
        trace = result.cluster["trace"]
        assert result.status == 1 and NO_POWER in result.cluster["findings"][0]["summary"]
        assert [step["object"] for step in trace][-4:] == CHAIN and NO_POWER in trace[-1]["message"]


async def test_the_summary_follows_a_change_of_the_deepest_cause(lab):
    rack = Rack(lab)
    async with live_session(rack.server.kubeconfig()).running() as session:
        assert await session.until(lambda: NO_POWER in summaries(session), 60), summaries(session)
        rack.say("the breaker of rack 7 has tripped")
        assert await session.until(lambda: "has tripped" in summaries(session), 60), summaries(session)
        assert NO_POWER not in summaries(session)


def test_a_forbidden_link_is_named_to_a_user_of_one_namespace(lab):
    server = Rack(lab).server
    server.grant(
        "tenant", [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}], "team-a"
    )
    result = check_live(server.kubeconfig("tenant", namespace="team-a"))
    assert result.status == 1 and NO_POWER not in result.out
    assert re.search("PowerGrant/rack-7.*forbidden", str(result.cluster["trace"]), re.I)


@pytest.mark.parametrize(
    ("available", "silent_minutes", "down"), [(0, 40, True), (1, 60, True), (1, -5, False)]
)
def test_a_controller_is_down_with_no_replica_or_a_dead_lease(lab, available, silent_minutes, down):
    rack = Rack(lab, reconciled=False)
    rack.run_controller(available=available, renewed_minutes_ago=silent_minutes)
    result = check_live(rack.server.kubeconfig())
    assert result.status == 1 and ("controller-down" in result.patterns) is down
    if down:
        assert CONTROLLER in result.cluster["findings"][0]["summary"]


async def test_a_cluster_that_waits_for_nothing_costs_no_extra_request(lab):
    rack = Rack(lab)
    rack.finish()
    async with live_session(rack.server.kubeconfig()).running() as session:
        assert await session.until(lambda: SHOP in session.views and not session.feed.busy(SHOP), 60)
        assert session.views[SHOP].diagnosis.state == "steady", session.views[SHOP].diagnosis.status
    asked = await asyncio.to_thread(rack.server.audit)
    named = {
        event["objectRef"]["resource"]
        for event in asked
        if event["user"]["username"] == "operator" and "objectRef" in event
    }
    assert "rackmachines" in named
    assert named.isdisjoint(
        {"sleds", "powergrants", "customresourcedefinitions", "deployments", "leases", "pods"}
    )
