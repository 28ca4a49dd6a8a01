"""What can go wrong between the recheck and the cure, on real API servers."""

import asyncio
import json

import pytest

from app.fixes.writer import Writer
from diagnosis.fixes import tkr
from diagnosis.fixes.changes import value_at
from diagnosis.fixes.plan import Request
from diagnosis.fixes.portforward import ADMISSION
from diagnosis.fixes.preview import FixStatus
from diagnosis.model.field_change import Named
from diagnosis.model.probes import Probe, ProbeKind
from tests.lab.process import wait_for
from tests.lab.scene import port_forward
from tests.support.fix_rig import PATIENCE, REAL_WRITE, rigged

IMAGE = Request(fix="set-pause-image")
ALLOW = Request(fix="allow-etcd-portforward")
TKR = Request(fix="allow-tkr")
ADMITTED = "Upgrade request required"


@pytest.mark.slow
async def test_a_last_moment_change_a_blind_look_up_and_a_source_that_goes_stale(lab, monkeypatch):
    with rigged(lab, "password-runner-image") as rig, rig.controllers_stopped():
        proxy = rig.proxies["workload"]
        async with rig.gate() as desk:
            preview = await desk.preview(IMAGE)
            (patch,) = preview.plan.writes
            write = Writer.write

            def set_main_image(image):
                pod = value_at(rig.get(patch.target), "spec", "template", "spec")
                containers = [pod["containers"][0] | {"image": image}]
                rig.edit(patch.target, {"spec": {"template": {"spec": {"containers": containers}}}})

            with monkeypatch.context() as racing:
                racing.setattr(
                    Writer, "write", lambda *args: (set_main_image("theirs/pause:1"), write(*args))[1]
                )
                raced = await desk.apply(preview)
            assert (raced.verdict, [code for *_, code in rig.writes()]) == (FixStatus.REFUSED, [422])
            assert value_at(rig.get(patch.target), *patch.edits[0].path) == patch.edits[0].before

            preview = await desk.preview(IMAGE)
            proxy.inject(REAL_WRITE, "lose-reply")
            blind = await desk.gate.apply(preview, PATIENCE, lambda step: proxy.inject("^GET .*daemonsets/"))
            assert (blind.verdict, len(proxy.seen(REAL_WRITE))) == (FixStatus.UNKNOWN, 2)
            proxy.heal()
            assert (await desk.make(blind.undo)).verdict is FixStatus.UNDONE

            preview = await desk.preview(IMAGE)
            applying = asyncio.create_task(desk.apply(preview))
            await desk.session.until(lambda: any("Waiting" in step for step in desk.told), PATIENCE)
            proxy.refuse()
            lab.workload.stop_forwarders()
            assert await desk.session.until(lambda: any("is stale" in step for step in desk.told), PATIENCE)
            assert not desk.session.views[rig.scene.key].diagnosis.findings
            applying.cancel()
            assert (await applying).verdict is FixStatus.PENDING
            assert "needs the workload API" in (await desk.gate.preview(IMAGE)).problem


@pytest.mark.slow
class TestPortForward:
    @pytest.fixture(scope="class")
    @classmethod
    def rig(cls, shared_lab):
        with rigged(shared_lab, "etcd-portforward-blocked") as rig, rig.controllers_stopped():
            yield rig
        shared_lab.release()

    async def test_a_server_that_drops_the_condition_is_caught_by_the_dry_run(self, rig):
        async with rig.gate() as desk:
            (patch,) = (await desk.preview(ALLOW)).plan.writes
            # The lab has no server older than 1.28, so the proxy answers as one would.
            rig.proxies["workload"].inject(
                "^PATCH", status=200, body=json.dumps(rig.get(patch.target)).encode()
            )
            assert "need Kubernetes 1.28" in (await desk.gate.preview(ALLOW)).problem

    async def test_only_etcd_is_let_through_and_an_operator_that_takes_it_out_is_named(self, rig):
        workload, node = rig.lab.workload, rig.scene.play.cluster.machines[0].name
        async with rig.gate() as desk:
            preview = await desk.preview(ALLOW)
            (patch,) = preview.plan.writes
            original = rig.get(patch.target)["webhooks"]
            applying = asyncio.create_task(desk.apply(preview))
            await asyncio.to_thread(
                wait_for, lambda: ADMITTED in port_forward(workload, f"etcd-{node}"), "the exception"
            )
            assert "denied" in port_forward(workload, f"kube-apiserver-{node}")
            (changed,) = rig.get(patch.target)["webhooks"]
            assert [{key: value for key, value in changed.items() if key != "matchConditions"}] == original
            assert not applying.done(), "the controller has not seen etcd, so our own probe is no cure"

            rig.edit(patch.target, {"webhooks": original})
            outcome = await applying
            assert outcome.verdict is FixStatus.REVERTED
            wait_for(lambda: "denied" in port_forward(workload, f"etcd-{node}"), "the webhook")
            await desk.session.feed.probe(rig.scene.key, Probe(ProbeKind.PORT_FORWARD, node))
            assert "has reverted it since" in (await desk.preview(ALLOW)).warning

    async def test_an_admission_policy_gets_the_same_exception(self, rig):
        workload, node = rig.lab.workload, rig.scene.play.cluster.machines[0].name
        named = {"apiVersion": ADMISSION, "metadata": {"name": "no-forwarding"}}
        rule = {
            "apiGroups": [""],
            "apiVersions": ["v1"],
            "operations": ["CONNECT"],
            "resources": ["pods/portforward"],
        }
        theirs = {"name": "theirs", "expression": "1 < 2 && 'é' != ''"}
        spec = {
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": "false"}],
            "matchConditions": [theirs],
        }
        binding = {"policyName": "no-forwarding", "validationActions": ["Deny"]}
        workload.admin.put(named | {"kind": "ValidatingAdmissionPolicy", "spec": spec})
        workload.admin.put(named | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
        wait_for(lambda: "no-forwarding" in port_forward(workload, f"etcd-{node}"), "the policy")
        async with rig.gate() as desk:
            preview = await desk.preview(ALLOW)
            await desk.apply(preview, timeout=0)
        wait_for(lambda: "no-forwarding" not in port_forward(workload, f"etcd-{node}"), "the exception")
        assert "no-forwarding" in port_forward(workload, f"kube-apiserver-{node}")
        assert (
            value_at(rig.get(preview.plan.writes[0].target), "spec", "matchConditions", Named("theirs"))
            == theirs
        )


@pytest.mark.slow
async def test_allow_tkr_merges_says_which_half_was_done_and_undoes_only_its_own_line(lab):
    theirs = "# R&D's <légacy> clusters\n- v1.23.8+vmware.2-tkg.1\n"
    ours, later = "- v1.24.10+vmware.1-tkg.2\n", "- v1.22.9+vmware.1-tkg.1\n"
    with rigged(lab, "tkr-incompatible") as rig:
        metadata = {"namespace": "tkg-system", "name": tkr.CONFIG_MAP.name, "labels": {tkr.LABEL: ""}}
        data = {"tkrVersions": theirs, "other": "kept"}
        lab.management.admin.put(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        )
        async with rig.gate() as desk:
            preview = await desk.preview(TKR)
            rig.proxies["management"].inject("^PATCH .*releases", "drop", times=1)
            half = await desk.apply(preview)
            assert half.verdict is FixStatus.PARTIAL
            assert f"Done: patch {tkr.CONFIG_MAP}. Not done: patch TanzuKubernetesRelease" in half.summary
            assert rig.get(tkr.CONFIG_MAP)["data"] == {"tkrVersions": theirs + ours, "other": "kept"}

            assert (await desk.make(TKR)).verdict is FixStatus.CURED
            assert [resource for _, resource, *_ in rig.writes()] == ["configmaps", "tanzukubernetesreleases"]

            rig.edit(tkr.CONFIG_MAP, {"data": {"tkrVersions": theirs + ours + later}})
            assert (await desk.make(half.undo)).verdict is FixStatus.UNDONE
            assert rig.get(tkr.CONFIG_MAP)["data"]["tkrVersions"] == theirs + later
