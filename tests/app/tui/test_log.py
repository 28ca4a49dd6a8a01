"""The logs of a node, a container and a controller."""

import asyncio

from app.session.session import Mode
from app.tui.routes import Route
from diagnosis.model.tail import KEPT_LINES, Tail
from diagnosis.model.trace import ObjectLink
from tests.app.tui.driving import demo_dashboard
from tests.support.stage import FATAL, Stage


def numbered(first, count):
    return (f"line {number} ." for number in range(first, first + count))


async def test_it_follows_pauses_on_scroll_and_resumes():
    stage = Stage()
    stage.log(*numbered(0, 100))
    async with stage.shown() as driver:
        await driver.press("enter")
        stage.log("a later line")
        await driver.sees("following", "a later line")
        await driver.press("k")
        await driver.sees("PAUSED", "line 99 .", without="a later line")
        stage.log(*numbered(100, 2 * KEPT_LINES))
        await driver.sees("10,000 new", "5,101 dropped", "line 99 .")
        await driver.press("G")
        await driver.sees("following", "line 10099 .")


async def test_evidence_stays_in_view_after_it_has_left_the_tail():
    stage = Stage()
    stage.log("before", FATAL, *numbered(0, 3 * KEPT_LINES))
    async with stage.shown() as driver:
        await driver.press("enter")
        await driver.sees("▶ 11:00:00 cloud-init error execution phase", "Peer URLs", "10,002 dropped")
        await driver.press("G")
        await driver.sees("line 14999 .", without="Peer URLs")
        await driver.press("n")
        await driver.sees("› 11:00:00 cloud-init error execution phase", "line 10000 .")


async def test_search_goes_to_the_newest_match_and_on_to_the_others():
    stage = Stage()
    stage.log("Needle one", *numbered(0, 200), "needle two", *numbered(200, 200))
    async with stage.shown() as driver:
        await driver.press("enter", "slash", *"needle", "enter")
        await driver.sees("› cloud-init needle two", without="Needle one")
        await driver.press("N")
        await driver.sees("› cloud-init Needle one")
        await driver.press("escape")
        await driver.sees("following", "line 399 .")


async def test_saved_input_shows_the_lines_that_were_kept():
    stage = Stage(mode=Mode.SAVED)
    stage.log("not kept", FATAL)
    stage.feed.tails.clear()
    stage.feed.basis, stage.feed.warnings = "", []
    async with stage.shown() as driver:
        await driver.press("enter")
        await driver.sees("SAVED", "saved lines only", "only the evidence", "▶ cloud-init error execution")


async def test_repeats_are_folded_and_a_regular_expression_can_hide_the_other_lines():
    stage = Stage()
    stage.log("disk sda is slow", *["again and again"] * 40, "disk sdb is gone", "the end")
    async with stage.shown() as driver:
        await driver.press("enter")
        await driver.sees("the end", "×40")
        assert driver.text.count("again and again") == 1
        await driver.press("slash", *"sd", "full_stop", "space", *"is", "enter")
        await driver.sees("2 matches", "the end")
        await driver.press("o")
        await driver.sees("sda is slow", "sdb is gone", without="the end")


async def test_a_node_opens_on_the_cause_in_a_containers_log_and_a_container_opens_its_own():
    async with demo_dashboard("control-plane-pod-crashing") as (driver, _):
        await driver.sees("CSIMigrationvSphere")
        await driver.press("enter")
        await driver.sees("[log]", "▶", "CSIMigrationvSphere")
        await driver.press("tab")
        await driver.sees("CONTAINER", "kube-apiserver")
        await driver.press("enter")
        await driver.sees("container log", "kube-apiserver on ", "CSIMigrationvSphere")


async def test_a_controllers_log_is_narrowed_to_this_cluster_until_a_key_shows_all():
    stage = Stage()

    async def follow_pods(cluster, link, tails):
        tails["manager"] = tail = Tail()
        for name in ("shop", "other"):
            tail.lines.append(f'I0110 11:00:00.000000 1 a.go:1] "Scaling up {name}" Cluster="team-a/{name}"')
            tail.total += 1
        await asyncio.Event().wait()

    stage.feed.follow_pods = follow_pods
    async with stage.shown() as driver:
        controller = ObjectLink("Deployment", "manager", "capi-system", "apps")
        driver.app.front.open(Route.LOG, controller)
        await driver.sees("this cluster", "Scaling up shop", without="Scaling up other")
        await driver.press("A")
        await driver.sees("Scaling up shop", "Scaling up other")
