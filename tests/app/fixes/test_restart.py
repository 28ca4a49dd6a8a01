"""restart-kube-vip, over a real sshd per node and each node's address of a real API server."""

import asyncio
import contextlib
import json
from dataclasses import replace

import pytest

from app.fixes import gate
from app.fixes.outstanding import read_changes
from diagnosis.fixes.actions import is_made, is_untouched
from diagnosis.fixes.plan import Request
from diagnosis.fixes.preview import FixStatus
from tests.lab.scene import staged
from tests.support.fix_lab import eventually
from tests.support.fix_rig import BRISK, rigged, stallwatch

RESTART = Request(fix="restart-kube-vip", hold=False)
HASTY = replace(BRISK, election=0.1, least_election=0.1)


def stops(scene):
    """The nodes that were sent `crictl stop`, once for each time."""
    return [name for name, sshd in scene.sshds.items() for line in sshd.commands if "crictl stop" in line]


class TestOneScene:
    """All but the last leave the VIP dead."""

    @pytest.fixture(scope="class")
    @classmethod
    def shared_rig(cls, shared_lab):
        with rigged(shared_lab, "kube-vip-lost", ssh=True) as rig:
            yield rig
        shared_lab.release()

    @pytest.fixture
    def rig(self, shared_rig, monkeypatch):
        """Its nodes restart containers, but the story does not hear of it."""
        for name, node in shared_rig.scene.nodes.items():
            shared_rig.scene.sshds[name].commands.clear()
            monkeypatch.setattr(node, "on_stop", lambda container: None)
        with shared_rig.controllers_stopped():
            yield shared_rig
        # The kubelet gets its turn, and puts a deleted mirror pod back.
        with shared_rig.controllers_stopped():
            type(shared_rig.scene.play).tick(shared_rig.scene.play, float("inf"))

    @pytest.mark.slow
    async def test_without_quorum_or_with_another_container_nothing_is_touched(self, rig, monkeypatch):
        async with rig.gate() as desk:
            preview = await desk.preview(RESTART)
            node = rig.scene.nodes[preview.plan.restarts[-1].machine]
            node.stop_container(node.running("kube-vip"))
            changed = await desk.apply(preview)

            preview = await desk.preview(RESTART)
            for member in node.etcd_members[1:]:
                monkeypatch.setattr(member, "healthy", False)
            lost = await desk.apply(preview)
        assert (changed.verdict, lost.verdict) == (FixStatus.REFUSED, FixStatus.REFUSED)
        assert "has changed since the preview" in changed.summary
        assert "quorum" in lost.summary
        assert (stops(rig.scene), desk.entries) == ([], [])

    @pytest.mark.slow
    async def test_what_is_forbidden_is_said_and_crictl_stop_goes_to_each_node_in_turn(self, rig):
        async with rig.gate("viewer", HASTY) as desk:
            assert "Forbidden" in (await desk.gate.preview(replace(RESTART, hold=True))).problem
            preview = await desk.preview(RESTART)
            assert "Forbidden" in preview.dry_run
            outcome, second = await asyncio.gather(
                desk.apply(preview, timeout=4), desk.apply(replace(preview))
            )
        assert "Another fix is still" in second.summary
        planned = [restart.machine for restart in preview.plan.restarts]
        done = [a.intent.target.namespace for a in desk.entries[0].attempts if a.result == "applied"]
        assert outcome.verdict is FixStatus.PENDING
        # A slow machine may run out of time before the last node, and must then say so.
        assert done == planned[: len(done)] == stops(rig.scene)
        assert done == planned or f"Not restarted: {planned[len(done)]}" in outcome.summary

    async def test_of_three_operators_one_acts_and_the_others_are_told_who(self, rig, monkeypatch):
        monkeypatch.setattr(gate, "local_user", iter(["ann@east", "bo@west", "cy@north"]).__next__)
        patient = replace(BRISK, election=60, least_election=60)
        async with contextlib.AsyncExitStack() as stack:
            desks = [await stack.enter_async_context(rig.gate("viewer", patient)) for _ in range(3)]
            together = [asyncio.create_task(d.apply(await d.preview(RESTART), 600)) for d in desks[:2]]
            (refused,), (acting,) = await asyncio.wait(together, return_when=asyncio.FIRST_COMPLETED)
            winner = together.index(acting)
            await eventually(lambda: any("Waiting up to" in step for step in desks[winner].told))
            late = await desks[2].make(RESTART)
            acting.cancel()
            await acting
        for outcome in (refused.result(), late):
            assert outcome.verdict is FixStatus.REFUSED
            assert f"under way, by {['ann@east', 'bo@west'][winner]} since" in outcome.summary
        (stop,) = [
            line for sshd in rig.scene.sshds.values() for line in sshd.commands if "crictl stop" in line
        ]
        assert "--timeout 10" in stop

    @pytest.mark.slow
    async def test_it_stops_when_a_kubelet_does_not_start_kube_vip_again(self, rig, monkeypatch):
        async with rig.gate("viewer", HASTY) as desk:
            preview = await desk.preview(RESTART)
            first = preview.plan.restarts[0].machine
            monkeypatch.setattr(rig.scene.nodes[first], "kubelet_restarts", False)
            outcome = await desk.apply(preview)
        assert (outcome.verdict, stops(rig.scene)) == (FixStatus.PENDING, [first])
        assert "has not started kube-vip again" in outcome.summary

    @pytest.mark.slow
    async def test_stopping_it_between_two_steps_is_not_called_applied(self, rig):
        async with rig.gate(pace=HASTY) as desk:
            preview = await desk.preview(RESTART)
            applying = asyncio.create_task(desk.gate.apply(preview, 60, lambda step: applying.cancel()))
            outcome = await applying
        assert (outcome.verdict, stops(rig.scene)) == (FixStatus.PARTIAL, [])
        assert f"Done: delete {preview.plan.restarts[0].pod}." in outcome.summary

    @pytest.mark.slow
    async def test_a_node_that_drops_halfway_is_accounted_for(self, rig):
        async with rig.gate(pace=HASTY) as desk:
            preview = await desk.preview(RESTART)
            first = preview.plan.restarts[0]
            sshd = rig.scene.sshds[first.machine]
            rig.scene.nodes[first.machine].on_stop = lambda container: sshd.stop()
            outcome = await desk.apply(preview)
        sshd.start()
        assert (outcome.verdict, stops(rig.scene)) == (FixStatus.UNKNOWN, [first.machine])
        assert f"Done: delete {first.pod}. Sent, with no known result: stop kube-vip" in outcome.summary

    @pytest.mark.slow
    async def test_one_restart_cures_it_under_a_hold_that_can_be_undone(self, shared_rig):
        rig, scene = shared_rig, shared_rig.scene
        with rig.controllers_stopped():
            scene.play.publish()
        for sshd in scene.sshds.values():
            sshd.commands.clear()
        before = len(rig.writes())
        async with rig.gate(pace=replace(BRISK, look_up=30)) as desk:
            preview = await desk.preview(replace(RESTART, hold=None))
            first, holds = preview.plan.restarts[0], preview.plan.writes
            assert "would replace 2 Machines" in dict(preview.rows())["Risk"]
            node, tell_story = scene.nodes[first.machine], scene.nodes[first.machine].on_stop
            node.on_stop = lambda stopped: (scene.sshds[node.name].drop_connections(), tell_story(stopped))
            outcome = await desk.apply(preview)

            assert (outcome.verdict, stops(scene)) == (FixStatus.CURED, [first.machine])
            assert any("read to check" in step for step in desk.told)
            assert rig.writes()[before:] == [
                *(("patch", "machinehealthchecks", hold.target.name, 200) for hold in holds),
                ("delete", "pods", first.pod.name, 200),
            ]
            assert len(holds) == 2
            assert all(is_made(hold, rig.get(hold.target)) for hold in holds)
            assert not (await desk.gate.preview(RESTART)).confirmable
            assert outcome.next == Request(fix="reconcile-control-plane")
            assert [mark.fix for mark in (await read_changes(desk.session, scene.key)).changes] == [
                RESTART.fix
            ] * 2
            assert (await desk.make(outcome.undo)).verdict is FixStatus.UNDONE
            assert all(is_untouched(hold, rig.get(hold.target)) for hold in holds)


@pytest.mark.slow
@pytest.mark.parametrize("remembered", [False, True])
async def test_a_management_cluster_gets_its_own_vip_back_through_a_node(
    lab, monkeypatch, private_home, remembered
):
    # One server holds both the Cluster and its Nodes, as on a cluster that manages itself.
    monkeypatch.setattr(lab, "use_workload", lambda crds: lab.use("v1beta1", crds))
    with staged(lab, "kube-vip-lost", api="v1beta1", pace=float("inf")) as scene:
        cluster = scene.play.cluster
        vip = f"https://{cluster.endpoint}:6443"
        flags = ["--kubeconfig", lab.management.kubeconfig(server=vip), *scene.flags[2:]]
        node = ["--node", cluster.machines[0].address]
        if remembered:
            assert (await stallwatch("check", *flags, *node))[0] == 1
        flags += ["--yes", *node * (not remembered)]
        status, output = await stallwatch("fix", "shop", RESTART.fix, *flags)
        assert (status, len(stops(scene))) == (0, 1), output
    lines = (private_home / "state/stallwatch/audit.jsonl").read_text().splitlines()
    assert json.loads(lines[0])["write"]["server"] in {f"https://{m.address}:6443" for m in cluster.machines}
    assert json.loads(lines[-1])["outcome"] == "cured"
