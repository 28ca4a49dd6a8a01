"""Enter on a finding's command shows what it would print, and `d` says what a condition means."""

from diagnosis.model import kubectl
from diagnosis.model.trace import ObjectLink
from diagnosis.reports.command_results import reader_of
from tests.app.tui.driving import demo_dashboard, prose, real_writes


async def pick(driver, words):
    """Goes on to the next command that has these words."""
    for _ in range(20):
        await driver.press("tab")
        if (command := driver.app.front.command) and words in command.short:
            return
    raise AssertionError(driver.text)


async def test_a_reading_command_shows_its_result_and_a_writing_one_is_not_run():
    async with demo_dashboard("template-not-found") as (driver, demo):
        await driver.press("e")
        await pick(driver, " patch ")
        await driver.press("enter")
        await driver.sees("Run this command yourself: c copies it, and ! opens a shell.")
        await pick(driver, " describe ")
        await driver.sees("Enter show result")
        await driver.press("enter")
        await driver.sees("$ kubectl", "Result", "kind: ")
        assert real_writes(demo) == []

        await driver.press("escape", "escape", "shift+tab", "d")
        await driver.sees("Conditions", "CloningFailed", "Meaning: ", "Next: ")
        assert prose(driver).count("Meaning: ") == 1
        assert "KubeadmControlPlane/shop-controlplane" in prose(driver)


async def test_a_node_command_is_answered_by_a_probe():
    async with demo_dashboard("etcd-join-timeout") as (driver, _):
        await driver.press("e", "shift+tab", "enter")
        await driver.sees("$ sudo crictl exec", ": voter, healthy", ":2380: learner")


def test_a_log_opens_as_a_log_and_an_unknown_read_has_no_reader():
    log = kubectl.on_management("-n", "capv", "logs", "deploy/manager", "-c", "manager")
    assert reader_of(log) == ObjectLink("Deployment", "manager", "capv", "apps", False)
    assert reader_of(kubectl.on_workload("get", "--raw", "/readyz")) is None
