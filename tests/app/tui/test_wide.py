"""What the panes make of a wide screen."""

import re

from diagnosis.text.format import brief
from diagnosis.view import View
from tests.support.build import NOW, Shop, say
from widgets.base.lines import plain
from widgets.panes.details import conditions_of
from widgets.panes.evidence import EvidencePane
from widgets.panes.findings import FindingsPane
from widgets.panes.machines import MachineTable


def test_a_command_keeps_its_comment_whole_and_gets_the_room_that_it_asks_for():
    shop = Shop()
    shop.joining()
    pane = FindingsPane()
    pane.fill(shop.diagnose().findings, NOW)
    for width in range(70, 130):
        rows = [plain(row) for row in pane.draw(width, pane.wanted_with_commands(width), False)]
        for command in pane.selected.commands[:3]:
            assert any(command.comment in row for row in rows), rows


def test_a_condition_in_both_styles_is_shown_once_unless_they_differ():
    shop = Shop()
    machine = say(shop.workers[0], "Ready", True)
    new_style = [{"type": "NodeHealthy", "status": "True"}, {"type": "Ready", "status": "False"}]
    machine["status"]["v1beta2"] = {"conditions": new_style}
    _, *lines = conditions_of([shop.snapshot().machine("shop-md-0-old0")], NOW, 80)
    shown = [(text.split()[1], re.findall(r"(\w+) style", text)) for text in map(plain, lines)]
    assert shown == [("Ready=False", ["new"]), ("NodeHealthy=True", []), ("Ready=True", ["old"])]


def test_a_ready_node_that_its_machine_cannot_find_shows_its_stage():
    shop = Shop()
    shop.booted("shop-md-0-new", 30)
    shop.node("shop-md-0-new", 29)["spec"] = {}
    table = MachineTable()
    table.show(View(shop.snapshot(), shop.diagnose()), NOW)
    assert any("no providerID" in plain(row) for row in table.draw(200, 20, False))


def test_a_long_chain_of_errors_keeps_its_last_cause():
    chain = "error computing the topology: " + "failed to apply a patch: " * 8 + 'no variable "storageClass"'
    assert len(brief(chain)) <= 166
    assert brief(chain).startswith("error computing the topology: [...]")
    assert brief(chain).endswith('a patch: no variable "storageClass"')
    dump = "denied the request: " + "could not resolve it " * 9 + "query: {name: '', images: map[]}"
    assert brief(dump).startswith("denied the request: could not resolve it")


def test_evidence_is_drawn_in_a_terminal_that_has_no_room_for_it():
    shop = Shop()
    shop.joining()
    pane = EvidencePane()
    pane.show(shop.diagnose().findings[0], NOW)
    assert all(pane.wanted(width) for width in range(1, 40))


def test_a_headings_counters_agree_with_the_rows_below_it():
    shop = Shop()
    shop.joining()
    table = MachineTable()
    table.show(View(shop.snapshot(), shop.diagnose()), NOW)
    heading = r"/(\d+) updated, (\d+) ready(?:, (\d+) surplus)?.*"
    groups = re.split(heading, "\n".join(map(plain, table.draw(80, 20, False))))[1:]
    assert len(groups) == 8 and " no " in groups[3]
    for desired, ready, surplus, rows in (groups[:4], groups[4:]):
        total = int(desired) + int(surplus or 0)
        assert (rows.count(" yes "), rows.count(" yes ") + rows.count(" no ")) == (int(ready), total)
