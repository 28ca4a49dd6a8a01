"""One report for several clusters and contexts, and what a finished cluster reads."""

import asyncio
import json
import re
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from app.config.settings import Settings
from app.demo import running
from app.output.report import report_of
from app.session.build import live_session
from app.session.multi import MultiSession
from app.session.one_shot import ContextPart
from app.session.session import Mode
from diagnosis.model.snapshot import FixNote
from diagnosis.reports.outcome import finished_rollout, verdict_words
from tests.support.build import KEY, NEW, NOW, OLD, Shop
from tests.support.command_line import stallwatch
from tests.support.views import become, remove, session_of, upgraded, view_of
from widgets.base.lines import plain
from widgets.panes.status import cluster_status


def table(text):
    """The rows of a report's first table, by context and cluster."""
    header, *rows = (re.split(r"  +", line) for line in text.split("```")[1].splitlines()[1:])
    return {(row[0], row[1]): dict(zip(header, row, strict=True)) for row in rows}


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")

    async def record():
        settings = Settings(record=folder / "night.jsonl")
        async with running("upgrade-night", settings, at_stall=True, pace=float("inf")) as demo:
            fleet = MultiSession(live_session(each, Mode.DEMO) for each in demo.settings.each)

            def is_loaded():
                clusters = [(session, key) for session in fleet for key in session.views]
                return len(clusters) == 12 and not any(session.feed.busy(key) for session, key in clusters)

            async with fleet.running():
                assert await fleet.until(is_loaded, 90)

    asyncio.run(record())
    return folder


def test_recordings_of_contexts_that_overlap_give_one_table_then_changes_then_each_cluster(night):
    result = stallwatch("report", "--from", night)
    rows = table(result.out)
    assert (result.status, len(rows), result.out.count("# Upgrade report")) == (0, 12, 1)
    stalled, namesake = rows["site-west", "team-a/shop"], rows["site-north", "team-a/shop"]
    assert (stalled["VERDICT"], stalled["END"], stalled["STALLS"].split()[0]) == (
        "stalled",
        "-",
        "drain-blocked",
    )
    assert (namesake["VERDICT"], namesake["TO"], namesake["STALLS"]) == ("steady", "-", "-")
    done = rows["site-north", "platform/sandbox"]
    assert (done["VERDICT"], done["FROM"], done["TO"]) == ("done", stalled["FROM"], stalled["TO"])
    assert done["START"] < done["END"]
    headings = re.findall("^## (.*)", result.out, re.M)
    assert headings[1] == "Changes left in place" and "`site-north/platform/sandbox`: done" in headings[2:]
    assert "The proof saw: 5 of 5 replicas ready; 5 of 5 Nodes Ready" in result.out


def test_a_cluster_that_left_during_the_night_is_not_silently_missing(night, tmp_path):
    lines = [json.loads(line) for line in (night / "night.site-west.jsonl").read_text().splitlines()]
    own = [line for line in lines if line.get("cluster") == "team-a/shop" and "object" in line]
    own = [line for line in own if line["api"] == "management"]
    lines += (line | {"at": lines[-1]["at"], "type": "DELETED"} for line in own)
    (tmp_path / "left.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    report = stallwatch("report", "--from", tmp_path).out
    assert ("site-west", "team-a/shop") not in table(report)
    assert re.search(r"team-a/shop`? was deleted, or left the selection", report)


def test_a_list_that_was_slow_to_arrive_is_no_stall_of_the_night(night, tmp_path):
    lines = [json.loads(line) for line in (night / "night.site-west.jsonl").read_text().splitlines()]
    live = next(place for place, line in enumerate(lines) if line.get("source", {}).get("state") == "live")
    late = [line for line in lines[:live] if line.get("object", line).get("kind") == "Machine"]
    early = [line for line in lines[:live] if line not in late]
    later = (datetime.fromisoformat(lines[-1]["at"]) + timedelta(seconds=3)).isoformat()
    lines = early + [line | {"at": later} for line in (*late, *lines[live:])]
    (tmp_path / "slow.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    assert "no-progress" not in stallwatch("report", "--from", tmp_path).out


def test_a_label_or_a_full_name_chooses_among_the_contexts_and_a_shared_name_is_not_guessed(night):
    assert set(table(stallwatch("report", "--from", night, "-l", "upgrade-wave=1").out)) == {
        ("site-west", "team-a/shop-staging"),
        ("site-north", "platform/sandbox"),
    }
    assert stallwatch("check", "site-north/team-a/shop", "--from", night).status == 0
    unsure = stallwatch("report", "shop", "--from", night)
    assert (unsure.status, "site-north/team-a/shop and site-west/team-a/shop" in unsure.err) == (2, True)


def test_a_file_of_no_context_is_named_and_a_replay_asks_for_one_context(night, tmp_path):
    (tmp_path / "kubelet.log").write_text("E0110 11:00:00.000000 1 kubelet.go:1] failed\n")
    result = stallwatch("report", "--from", night, "--from", tmp_path)
    assert "kubelet.log: it does not say which context" in result.err
    assert "A replay plays one context" in stallwatch("replay", night).err


def finished():
    shop = upgraded(minutes=1)
    remove(shop, *shop.workers, *(item for item in shop.objects if item["kind"] == "MachineDeployment"))
    remove(
        shop,
        *(node for node in shop.objects if node["kind"] == "Node" and "-cp-" not in node["metadata"]["name"]),
    )
    return shop


def watched_to_its_end(shop):
    rolling = Shop()
    rolling.joining(30)
    session = session_of(rolling)
    become(session, shop)
    return session


def test_a_rollout_that_was_watched_keeps_its_old_version_its_stall_and_its_fixes():
    session = watched_to_its_end(finished())
    view = session.views[KEY]
    fixed = replace(view, snapshot=replace(view.snapshot, fixes=(FixNote(NOW, "resume", "cured", "Done."),)))
    session.context = "west"
    other = session_of(Shop())
    other.context = "east"
    row = table(report_of(ContextPart(session, [fixed]), ContextPart(other, list(other.views.values()))))[
        "west", str(KEY)
    ]
    assert (row["FROM"], row["TO"], row["VERDICT"], row["FIXES"]) == (OLD, NEW, "done", "resume (cured)")
    assert re.fullmatch(r"etcd-join-timeout \(\d+m\)", row["STALLS"])


def test_an_old_version_that_nothing_tells_is_not_made_up_and_an_old_rollout_is_history():
    assert finished_rollout(view_of(finished())).from_version == ""
    view = watched_to_its_end(finished()).views[KEY]
    assert (
        verdict_words(replace(view, diagnosis=replace(view.diagnosis, at=NOW + timedelta(days=2))))
        == "steady"
    )


@pytest.mark.parametrize("node_is_ready", [True, False])
def test_a_change_left_in_place_reads_done_only_with_the_proof(node_is_ready):
    shop = finished()
    shop.control_planes[0]["metadata"].setdefault("annotations", {})["stallwatch/change.hold-remediation"] = (
        "{"
    )
    if not node_is_ready:
        shop.find("Node", "shop-cp-new0")["status"]["conditions"][0]["status"] = "False"
    view = watched_to_its_end(shop).views[KEY]
    banner = " ".join(map(plain, cluster_status(view, NOW, 80)))
    assert (verdict_words(view) == "done, 1 change to undo") == node_is_ready
    assert ("DONE, 1 change to undo" in banner and "took" in banner) == node_is_ready
