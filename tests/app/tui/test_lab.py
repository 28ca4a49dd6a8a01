"""The real app, by its keys, against a real kube-apiserver and a real sshd."""

from math import inf

from app.session.build import live_session
from screenshots.drive import driving
from tests.lab.scene import staged


async def test_a_join_is_followed_to_its_stall_and_into_the_nodes_log(lab, monkeypatch):
    with staged(lab, "etcd-join-timeout", at_stall=False, pace=inf) as scene:
        joiner, tick = scene.play.cluster.machines[-1].name, scene.play.tick
        async with driving(scene.settings, None, lambda: live_session(scene.settings).running()) as driver:

            def row():
                return next((line for line in driver.text.splitlines() if line.startswith("▸")), "")

            await driver.sees("UPGRADING", "workload live")
            await driver.until(lambda: joiner in row() and "Provision" in row(), "a Machine on its way")
            assert "etcd-join-timeout" not in driver.text

            monkeypatch.setattr(scene.play, "tick", lambda *_, **__: tick(0))
            await driver.until(lambda: joiner in row() and "Running" in row(), "the new phase")
            await driver.sees("STALLED", "etcd-join-timeout  confirmed")

            await driver.press("enter")
            await driver.sees("▶", "error execution phase control-plane-join/etcd", "following")
            scene.sshds[joiner].append(b"a line that came later\n")
            await driver.sees("a line that came later")

            await driver.press("v")
            await driver.sees("kind: Machine", f"name: {joiner}")
        assert lab.management.writes() == lab.workload.writes() == []
