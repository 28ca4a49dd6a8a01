"""How the tables look at each step of a rollout in which nothing goes wrong."""

import re
from dataclasses import replace
from datetime import timedelta
from itertools import chain

import pytest

from screenshots.drive import NOW
from simulator.objects import render
from simulator.scenarios import find
from simulator.world.story import Story
from tests.support.stage import SHOP, Stage
from widgets.base.lines import Ground, Tone, plain
from widgets.panes.findings import FindingsPane
from widgets.panes.fleet import FleetTable
from widgets.panes.machines import MachineTable
from widgets.panes.pods import PodTable
from widgets.panes.status import cluster_status
from widgets.panes.timeline import TimelinePane


def objects_of(cluster):
    """By their names, each with the workload cluster that it is in."""
    management = (*render.shared_objects(cluster), *render.management_objects(cluster))
    placed = (
        *((item, None) for item in management),
        *((item, SHOP) for item in render.workload_objects(cluster)),
    )
    return {(of, item["kind"], item["metadata"]["name"]): (item, of) for item, of in placed}


@pytest.fixture(scope="module")
def views():
    """From before the upgrade is asked for, until it is done."""
    healthy = find("healthy")
    from_rest = replace(
        healthy, script=lambda cluster: chain([timedelta(minutes=1)], healthy.script(cluster))
    )
    story = Story(from_rest, lambda: NOW, [f"192.0.2.{host}" for host in range(10, 90)])
    stage, seen = Stage("healthy"), []
    for item in stage.management:
        stage.put(item, deleted=True)
    for item in stage.workload:
        stage.put(item, SHOP, deleted=True)
    before = {}
    while story.awaited is not None:
        if seen:
            story.step()
        current = objects_of(story.cluster)
        for name in before.keys() - current.keys():
            stage.put(*before[name], deleted=True)
        for placed in current.values():
            stage.put(*placed)
        stage.session.step()
        seen.append(stage.session.views[SHOP])
        before = current
    assert not seen[0].diagnosis.progress.rolling and not seen[-1].diagnosis.progress.rolling
    assert not any(view.diagnosis.findings for view in seen)
    phases = {machine.phase for view in seen for machine in view.snapshot.machines}
    assert phases >= {"Provisioning", "Running", "Deleting"}
    return seen


def panes_through(views):
    """The same panes at each step, as a screen keeps them."""
    fleet, machines, pods = FleetTable(), MachineTable(), PodTable()
    findings, timeline = FindingsPane(), TimelinePane()
    for view in views:
        fleet.show({"mgmt": {SHOP: view}}, NOW)
        machines.show(view, NOW)
        pods.show(view.snapshot.pods, NOW)
        findings.fill((), NOW, view.diagnosis.trace)
        timeline.show(view, NOW)
        yield view, (fleet, machines, pods), (findings, timeline)


@pytest.mark.parametrize("width", [70, 80, 100, 120, 140, 160, 200])
def test_columns_do_not_come_and_go(views, width):
    seen = {}
    for _, tables, _ in panes_through(views):
        for table in tables:
            titles = " ".join(plain(table.draw(width, 40, False)[0]).split())
            seen.setdefault(table.title, {})[titles] = None
    assert {title: list(titles) for title, titles in seen.items() if len(titles) > 1} == {}


def test_a_routine_wait_is_not_drawn_as_an_error(views):
    alarming, text = set(), ""
    for view, tables, others in panes_through(views):
        lines = cluster_status(view, NOW, 200)
        for pane in (*tables, *others):
            lines += (*pane.draw(200, 40, False), pane.note())
        text += "\n".join(map(plain, lines))
        for span in (span for line in lines for span in line):
            if (
                span.tone in (Tone.BAD, Tone.WARN)
                or span.ground is not Ground.NONE
                or re.search("[✗▲]", span.text)
            ):
                alarming.add((span.text.strip(), span.tone.name))
    assert "waiting for" in text and "NotReady" in text
    assert alarming == set()
