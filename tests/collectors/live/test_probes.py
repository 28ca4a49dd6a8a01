"""Probes and logs over the API. The lab has no kubelet or metrics server, so a proxy answers for those."""

import asyncio
import json

import pytest

from collectors.errors import Unavailable
from collectors.store.updates import Answered
from collectors.tasks import stop
from diagnosis.model.lookup import Lookup
from diagnosis.model.meta import Kind
from diagnosis.model.probes import PodUsage, Probe, ProbeKind
from diagnosis.model.trace import ObjectLink
from tests.lab.proxy import FaultProxy
from tests.support import api_objects
from tests.support.watcher import SHOP, add_cluster, watching

ADMISSION = "admissionregistration.k8s.io/v1"
FORWARD = Probe(ProbeKind.PORT_FORWARD, "cp-1")
CONTROLLER = "capi-kubeadm-control-plane-controller-manager-abc"


def deny_port_forward(server):
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["CONNECT"],
        "resources": ["pods/portforward"],
    }
    common = {"apiVersion": ADMISSION, "metadata": {"name": "no-forward"}}
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false"}]}
    server.admin.put(common | {"kind": "ValidatingAdmissionPolicy", "spec": policy})
    binding = {"policyName": "no-forward", "validationActions": ["Deny"]}
    server.admin.put(common | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})


async def test_the_port_forward_probe_passes_or_names_the_policy_and_is_not_repeated_early(lab):
    add_cluster(lab)
    lab.workload.admin.put(api_objects.node("cp-1"))
    lab.workload.admin.put(api_objects.pod("etcd-cp-1", "kube-system"))
    async with watching(lab.management.kubeconfig()) as watcher:
        for wanted in ([FORWARD], [], [FORWARD]):
            watcher.want(*wanted)
            await watcher.settle()
        assert not watcher.snapshot().answers[FORWARD].result.blocked
        answered = [update.answer.probe for update in watcher.updates if isinstance(update, Answered)]
        assert answered.count(FORWARD) == 1

        deny_port_forward(lab.workload)
        for _ in range(3000):
            if (result := (await watcher.feed.probe(SHOP, FORWARD)).result).blocked:
                break
        assert result.policy == "no-forward"

        watcher.want(Probe(ProbeKind.LIST, Kind.POLICY))
        assert watcher.feed.busy(SHOP)
        await watcher.settle()
        assert [policy.name for policy in watcher.snapshot().admissions] == ["no-forward"]
        assert Kind.POLICY in watcher.snapshot().complete


async def test_lists_on_request_are_lost_with_the_connection_and_made_again_with_it(lab):
    with FaultProxy((lab.workload.host, lab.workload.port)) as proxy:
        add_cluster(lab, server=proxy.url)
        async with watching(lab.management.kubeconfig()) as watcher:
            watcher.want(Probe(ProbeKind.LIST, Kind.WEBHOOK))
            await watcher.until(lambda: Kind.WEBHOOK in watcher.snapshot().complete)
            proxy.refuse()
            await watcher.until(lambda: Kind.WEBHOOK not in watcher.snapshot().complete)
            watcher.want(Probe(ProbeKind.LIST, Kind.WEBHOOK), FORWARD)
            await watcher.settle()
            assert "Cannot reach the workload API" in watcher.snapshot().answers[FORWARD].error

            proxy.heal()
            await watcher.until(lambda: Kind.WEBHOOK in watcher.snapshot().complete)
            await watcher.until(lambda: watcher.snapshot().answers[FORWARD].result)


async def test_metrics_pod_logs_and_yaml(lab):
    lab.management.admin.put(api_objects.machine("cp-1", address=lab.subnet[3]))
    for name, node in (("heavy", "cp-1"), ("elsewhere", "worker")):
        pod = api_objects.pod(name, node=node)
        pod["spec"]["containers"][0]["env"] = [{"name": "API_TOKEN", "value": "planted"}]
        lab.workload.admin.put(pod)
    usage = [{"usage": {"cpu": "750000000n", "memory": "1Ki"}}] * 2
    items = [
        {"metadata": {"name": n, "namespace": "default"}, "containers": usage} for n in ("heavy", "elsewhere")
    ]
    with FaultProxy.opening(lab.workload, user="operator") as proxy:
        add_cluster(lab, server=proxy.url)
        async with watching(lab.management.kubeconfig()) as watcher:
            feed, metrics = watcher.feed, Probe(ProbeKind.POD_METRICS)
            assert "no metrics API" in (await feed.probe(SHOP, metrics)).error
            proxy.inject("metrics.k8s.io", status=200, body=json.dumps({"items": items}).encode())
            assert (await feed.probe(SHOP, metrics)).result.pods == (
                PodUsage("default", "heavy", "cp-1", 1500, 2048),
            )

            proxy.inject("/heavy/log", status=200, body=b"one \xff\ntwo\n")
            heavy, tails = ObjectLink("Pod", "heavy", "default", workload=True), {}
            following = asyncio.create_task(feed.follow_pods(SHOP, heavy, tails))
            await watcher.until(lambda: any(tail.total == 2 for tail in tails.values()))
            await stop([following])
            assert [list(tail.lines) for tail in tails.values()] == [["one \ufffd", "two"]]

            text = await feed.linked_yaml(SHOP, heavy)
            assert "API_TOKEN" in text and "planted" not in text and "managedFields" not in text
            with pytest.raises(Unavailable, match="does not read Secret"):
                await feed.linked_yaml(SHOP, ObjectLink("Secret", "shop-kubeconfig", "team-a"))


async def test_one_name_or_log_that_fails_leaves_the_others(lab):
    lab.management.admin.put(api_objects.cluster())
    for replica in "ab":
        lab.management.admin.put(api_objects.pod(CONTROLLER + replica, "svc-tkg-domain-c8"))
    with FaultProxy.opening(lab.management, user="operator") as proxy:
        proxy.inject(f"{CONTROLLER}a/log", status=200, body=b"leading\n")
        proxy.inject(f"{CONTROLLER}b/log", status=500)
        async with watching(lab.management.kubeconfig(server=proxy.url)) as watcher:
            lines = await watcher.feed.controller_log(ObjectLink("KubeadmControlPlane", "", ""))
            assert [line.startswith("==> svc-tkg-domain-c8/") for line in lines] == [True, False] * 2
            assert lines[1].startswith("HTTP 500") and lines[3] == "leading"

            def look_up(*names):
                lookup = Lookup(workload=False, kinds=("clusters",), names=names, namespace="team-a")
                return watcher.feed.look_up(SHOP, lookup)

            text = await look_up("absent", "shop")
            assert text.startswith("clusters: HTTP 404") and "\nshop " in text
            with pytest.raises(Unavailable, match="HTTP 404"):
                await look_up("absent")


def log_lines(*entries):
    text = '{} I0102 03:04:05.6 1 s.go:1] "Waiting for control plane to pass preflight checks" Cluster="{}" n={}\n'
    return "".join(text.format(f"2026-01-02T03:04:05.{n}Z", cluster, n) for n, cluster in entries).encode()


async def test_the_controllers_log_is_found_followed_without_repeats_and_left_when_not_wanted(lab):
    lab.management.admin.put(api_objects.cluster())
    lab.management.admin.put(api_objects.pod(CONTROLLER, "svc-tkg-domain-c8"))
    backlog = [(1, "team-a/shop"), (15, "team-a/other")]
    with FaultProxy.opening(lab.management, user="operator") as proxy:
        proxy.inject("/log.*tailLines", status=200, body=log_lines(*backlog))
        proxy.inject("/log.*sinceTime", status=200, body=log_lines(*backlog, (2, "team-a/shop")))
        async with watching(lab.management.kubeconfig(server=proxy.url)) as watcher:
            assert not proxy.seen("/pods")
            watcher.controller_log = True
            watcher.want()
            await watcher.settle()
            assert watcher.source("controller-log").live and watcher.snapshot().log_lines

            await watcher.until(lambda: len(proxy.seen("/log.*follow=true")) >= 3)
            assert [line.text[-3:] for line in watcher.snapshot().log_lines] == ["n=1", "n=2"]

            watcher.controller_log = False
            watcher.want()
            assert watcher.source("controller-log").state == "off"
