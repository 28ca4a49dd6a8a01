import json
import os

import pytest

from diagnosis.engine import Rules, diagnose
from diagnosis.framework.memory import Memory
from diagnosis.model.probes import ApiHealth, PodUsage, PortForward, ProbeKind, Usage
from diagnosis.patterns import built_in
from diagnosis.preflight.assess import assess
from diagnosis.preflight.context import PreflightOptions
from tests.support.build import CAPI, NOW, Shop, ago, say
from tests.support.command_line import stallwatch
from tests.support.views import remove, view_of

TKR = "run.tanzu.vmware.com/tkr"
DENIED = PortForward(400, 'admission webhook "guard.example" denied the request', webhook="guard.example")
NOT_SYSTEM = {
    "matchExpressions": [
        {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", "guard"]}
    ]
}


def assessed(shop, **plan):
    result = assess(view_of(shop), NOW, PreflightOptions(**plan))
    assert not result.view.diagnosis.errors
    assert {finding.pattern for finding in result.view.diagnosis.findings} <= {p.id for p in built_in()}
    return result


def risks(shop, **plan):
    return assessed(shop, **plan).view.diagnosis.findings


def ids(shop, **plan):
    return [risk.pattern for risk in risks(shop, **plan)]


def probes(shop, **plan):
    return {probe.kind for probe in assessed(shop, **plan).view.diagnosis.wants.probes}


def budget(shop, name="db", allowed=0, expected=1):
    status = {"disruptionsAllowed": allowed, "expectedPods": expected, "currentHealthy": expected}
    spec = {"selector": {"matchLabels": {"app": "db"}}}
    return shop.add("policy/v1", "PodDisruptionBudget", name, "default", spec=spec, status=status)


def webhook(shop, operation="CONNECT", resource="pods/portforward", ready=2, **fields):
    rule = {"operations": [operation], "apiGroups": [""], "resources": [resource]}
    service = {"service": {"namespace": "guard", "name": "guard"}}
    hook = {"name": "guard.example", "rules": [rule], "clientConfig": service, **fields}
    shop.add(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "guard", "", webhooks=[hook]
    )
    endpoints = [{"conditions": {"ready": place < ready}} for place in range(2)]
    backend = shop.add("discovery.k8s.io/v1", "EndpointSlice", "guard-x", "guard", endpoints=endpoints)
    backend["metadata"]["labels"]["kubernetes.io/service-name"] = "guard"
    return shop


def tanzu(**compatible):
    shop = Shop()
    shop.cluster["metadata"]["labels"][TKR] = "v1.30.13---vmware.1-tkg.1"
    for version, status in {"v1.30.13+vmware.1-tkg.1": True, **compatible}.items():
        name, spec = (
            version.replace("+", "---"),
            {"version": version, "kubernetes": {"version": version[:-6]}},
        )
        say(
            shop.add("run.tanzu.vmware.com/v1alpha3", "TanzuKubernetesRelease", name, "", spec=spec),
            "Compatible",
            status,
        )
    return shop


def test_a_healthy_cluster_has_no_risk():
    assert risks(Shop(), to="v1.31.9") == ()


def test_a_budget_that_allows_no_disruption():
    shop = Shop()
    budget(shop)
    shop.pod("db-0", "shop-md-0-old1", app="db")
    result = assessed(shop).view.diagnosis
    (risk,) = result.findings
    assert (risk.pattern, risk.subject) == ("drain-blocked", "PodDisruptionBudget/default/db")
    assert (risk.machines, result.state) == (("shop-md-0-old1",), "degraded")


@pytest.mark.parametrize("reason", ["allows one", "no pods", "daemon set", "finished", "drain timeout"])
def test_a_budget_that_blocks_no_drain(reason):
    shop = Shop()
    budget(shop, allowed=int(reason == "allows one"), expected=int(reason != "no pods"))
    owner = "DaemonSet" if reason == "daemon set" else "StatefulSet"
    pod = shop.pod("db-0", "shop-md-0-old0", owner=owner, app="web" if reason == "no pods" else "db")
    pod["status"]["phase"] = "Succeeded" if reason == "finished" else "Running"
    shop.workers[0]["spec"]["nodeDrainTimeout"] = "5m0s" if reason == "drain timeout" else "0s"
    assert ids(shop) == []


def test_two_budgets_on_one_pod():
    shop = Shop()
    budget(shop, "one", allowed=1)
    budget(shop, "two", allowed=1)
    for name in ("db-0", "db-1"):
        shop.pod(name, "shop-md-0-old0", app="db")
    (risk,) = risks(shop)
    assert "2 budgets (one and two) select the pod" in risk.summary


@pytest.mark.parametrize(
    ("operation", "resource"), [("CONNECT", "pods/portforward"), ("*", "pods/*"), ("*", "*/*")]
)
def test_a_webhook_on_the_port_forward_is_suspected_and_not_probed(operation, resource):
    shop = webhook(Shop(), operation, resource)
    assert [(risk.pattern, risk.confidence) for risk in risks(shop)] == [
        ("etcd-portforward-blocked", "suspected")
    ]
    assert ProbeKind.PORT_FORWARD not in probes(shop)
    assert ProbeKind.PORT_FORWARD in probes(shop, probe=True)


@pytest.mark.parametrize(
    "hook",
    [
        {"resource": "pods/exec"},
        {"operation": "*", "resource": "*"},
        {"namespaceSelector": NOT_SYSTEM},
        {
            "matchConditions": [
                {"expression": "!(request.subResource == 'portforward' && request.name.startsWith('etcd-'))"}
            ]
        },
    ],
)
def test_a_webhook_that_spares_the_port_forward(hook):
    assert ids(webhook(Shop(), **hook)) == []


def test_the_probe_settles_the_port_forward():
    shop = webhook(Shop())
    shop.answer(ProbeKind.PORT_FORWARD, "shop-cp-old0", DENIED)
    (risk,) = risks(shop, probe=True)
    assert (risk.confidence, risk.subject) == ("confirmed", "ValidatingWebhookConfiguration/guard")
    shop.answer(ProbeKind.PORT_FORWARD, "shop-cp-old0", PortForward(400, "Upgrade request required"))
    assert ids(shop, probe=True) == []


def test_the_stall_patterns_can_be_kept_from_probing():
    shop = Shop()
    for machine in shop.control_planes:
        say(machine, "EtcdMemberHealthy", "Unknown", "MemberInspectionFailed", "Failed to connect to etcd")
    usual, quiet = (
        diagnose(shop.snapshot(), Memory(), NOW, Rules(built_in(), port_forward=allowed))
        for allowed in (True, False)
    )
    assert {probe.kind for probe in usual.wants.probes - quiet.wants.probes} == {"port-forward"}
    assert ids(shop) == [finding.pattern for finding in quiet.findings] == ["etcd-portforward-blocked"]


@pytest.mark.parametrize(("ready", "words"), [(0, "no ready pod"), (1, "a single pod")])
def test_a_fail_closed_webhook_with_a_weak_backend(ready, words):
    (risk,) = risks(webhook(Shop(), "CREATE", "pods", ready))
    assert (risk.pattern, words in risk.summary) == ("webhook-blocks-pods", True)


@pytest.mark.parametrize(
    "hook",
    [
        {"ready": 2},
        {"failurePolicy": "Ignore"},
        {"resource": "configmaps"},
        {"namespaceSelector": NOT_SYSTEM},
    ],
)
def test_a_webhook_that_would_refuse_no_needed_pod(hook):
    assert ids(webhook(Shop(), **{"operation": "CREATE", "resource": "pods", "ready": 0, **hook})) == []


def test_a_webhook_that_spares_the_system_still_holds_up_pods_under_a_budget():
    shop = webhook(Shop(), "CREATE", "pods", 0, namespaceSelector=NOT_SYSTEM)
    budget(shop, allowed=1)
    shop.pod("db-0", "shop-md-0-old0", app="db")
    assert ids(shop) == ["webhook-blocks-pods"]


def test_unseen_endpoints_are_not_a_dead_backend_and_not_a_pass():
    shop = webhook(Shop(), "CREATE", "pods")
    remove(shop, shop.find("EndpointSlice", "guard-x"))
    result = assessed(shop)
    assert (result.view.diagnosis.findings, result.view.diagnosis.conclusive) == ((), False)
    assert any("backends" in gap.about for gap in result.unchecked)


@pytest.mark.parametrize(
    ("to", "words"),
    [
        ("v1.31.9", None),
        ("1.31", None),
        ("v1.31.9---vmware.1-tkg.2", None),
        ("v1.31.9+vmware.1-tkg.1", "is incompatible"),
        ("v1.31.10", "is incompatible"),
        ("v1.31.1", "has no TKr for v1.31.1"),
    ],
)
def test_the_target_release(to, words):
    shop = tanzu(
        **{"v1.31.9+vmware.1-tkg.1": False, "v1.31.9+vmware.1-tkg.2": True, "v1.31.10+vmware.1-tkg.1": False}
    )
    assert [(risk.pattern, words in risk.summary) for risk in risks(shop, to=to)] == [
        ("tkr-incompatible", True)
    ] * bool(words)


@pytest.mark.parametrize("usable", [True, False])
def test_with_no_target_the_release_of_the_next_minor_counts(usable):
    shop = tanzu(**{"v1.30.13+vmware.1-tkg.1": not usable, "v1.31.9+vmware.1-tkg.1": usable})
    assert ids(shop) == ([] if usable else ["tkr-incompatible"])


@pytest.mark.parametrize(
    ("to", "words"), [("v1.32.0", "skips a minor"), ("v2.0.0", "skips"), ("v1.29.4", "older")]
)
def test_a_step_that_cannot_be_taken(to, words):
    shop = Shop()
    assert [(risk.pattern, words in risk.summary) for risk in risks(shop, to=to)] == [
        ("node-never-joined", True)
    ]
    assert ids(shop, to="v1.30.14") == []


@pytest.mark.parametrize("part", ["cluster", "kcp", "pool"])
def test_a_pause(part):
    shop = Shop()
    getattr(shop, part)["metadata"]["annotations"][f"{CAPI}/paused"] = ""
    assert ids(shop) == ["paused"]
    shop.upgrade()
    assert ids(shop).count("paused") == 1


def test_hooks_but_for_the_platforms_own():
    shop = Shop()
    for machine in shop.control_planes:
        machine["metadata"]["annotations"][f"pre-terminate.delete.hook.machine.{CAPI}/kcp-cleanup"] = ""
    assert ids(shop) == []
    for machine in shop.workers:
        machine["metadata"]["annotations"][f"pre-drain.delete.hook.machine.{CAPI}/backup"] = "velero"
    shop.cluster["metadata"]["annotations"][f"before-upgrade.hook.cluster.{CAPI}/freeze"] = ""
    assert ids(shop) == ["lifecycle-hook", "deletion-hook"]


@pytest.mark.parametrize(
    ("kind", "names", "condition", "stall"),
    [
        (
            "Node",
            ["md-0-old0", "md-0-old1"],
            ("Ready", "Unknown", "NodeStatusUnknown"),
            "nodes-not-ready",
        ),
        (
            "Node",
            ["md-0-old0"],
            ("Ready", False, "KubeletNotReady", "reason:NetworkPluginNotReady"),
            "cni-not-ready",
        ),
        (
            "Machine",
            ["cp-old0"],
            ("EtcdMemberHealthy", False, "EtcdMemberUnhealthy", "NOSPACE"),
            "etcd-unreachable",
        ),
        (
            "Machine",
            ["cp-old0", "cp-old1"],
            ("EtcdMemberHealthy", False, "EtcdMemberUnhealthy"),
            "etcd-quorum-lost",
        ),
        (
            "KubeadmControlPlane",
            ["cp"],
            ("EtcdClusterHealthy", False, "", "etcd member x does not have a corresponding machine"),
            "etcd-stale-member",
        ),
        (
            "KubeadmControlPlane",
            ["cp"],
            ("EtcdClusterHealthy", False, "", "Control plane Node x does not have a corresponding Machine"),
            "etcd-unreachable",
        ),
    ],
)
def test_what_is_unhealthy_is_one_risk_with_no_wait(kind, names, condition, stall):
    shop = Shop()
    for name in names:
        say(shop.find(kind, f"shop-{name}"), *condition, minutes=0)
    assert ids(shop) == [stall]


def test_an_alarm_on_every_member_is_no_lost_quorum():
    shop = Shop()
    for machine in shop.control_planes:
        say(
            machine,
            "EtcdMemberHealthy",
            False,
            "EtcdMemberUnhealthy",
            "Etcd member reports alarms: NOSPACE",
            0,
        )
    assert ids(shop) == ["etcd-alarm"]


def test_a_crashing_static_pod_is_told_once_whether_or_not_it_is_a_finding_yet():
    for minutes in (0, 30):
        shop = Shop()
        shop.fail(shop.find("Pod", "kube-apiserver-shop-cp-old1"), "CrashLoopBackOff", minutes=minutes)
        assert ids(shop) == ["control-plane-pod-crashing"]


def test_a_machine_that_is_just_arriving_is_not_unhealthy():
    shop = Shop()
    shop.joining(1)
    assert ids(shop) == []


@pytest.mark.parametrize(("days", "words"), [(200, None), (9, "expire in 9d"), (-1, "have expired")])
def test_certificates(days, words):
    by_machine, by_endpoint = Shop(), Shop()
    by_machine.control_planes[1]["status"]["certificatesExpiryDate"] = ago(-days * 24 * 60)
    # With no word on its API server, only the stored date tells.
    by_machine.control_planes[1]["status"]["conditions"] = []
    expires = by_machine.snapshot().machine("shop-cp-old1").certificates_expire
    by_endpoint.answer(ProbeKind.ENDPOINT, "", ApiHealth(True, certificate_expires=expires))
    for shop in (by_machine, by_endpoint):
        assert [(r.pattern, words in r.summary) for r in risks(shop)] == [
            ("certificate-expired", True)
        ] * bool(words)


@pytest.mark.parametrize(
    ("nodes", "namespace", "millis", "risky"),
    [
        (1, "shop", 1800, True),
        (1, "shop", None, True),
        (1, "shop", 20, False),
        (1, "kube-system", 1800, False),
        (3, "shop", 1800, False),
    ],
)
def test_a_single_control_plane_node_with_heavy_neighbours(nodes, namespace, millis, risky):
    shop = Shop(control_planes=nodes)
    shop.pod("indexer-0", "shop-cp-old0", namespace)
    if millis:
        shop.answer(
            ProbeKind.POD_METRICS,
            "",
            Usage((PodUsage(namespace, "indexer-0", "shop-cp-old0", millis, 2**20),)),
        )
    assert [(r.pattern, "indexer-0" in r.summary) for r in risks(shop)] == [
        ("etcd-join-timeout", True)
    ] * risky


def test_the_command_on_a_dump_has_checks_json_and_statuses(tmp_path):
    shop, dump = Shop(), tmp_path / "dump.json"
    dump.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": shop.objects}))
    os.utime(dump, (NOW.timestamp(),) * 2)
    clear, risky = (
        stallwatch("preflight", "--from", dump, "-ojson", "--allow-unchecked=all", "--to", to)
        for to in ("v1.31.9", "v1.32.1")
    )
    assert (clear.status, clear.cluster["state"], risky.status, risky.patterns) == (
        0,
        "steady",
        1,
        ["node-never-joined"],
    )
    assert any("not checked: Webhooks" in note for note in clear.json["notes"])
    assert (
        clear.cluster.keys() - {"checks", "verdict", "target", "startCommand"}
        == stallwatch("check", "--from", dump, "-ojson").cluster.keys()
    )
    assert [stallwatch("preflight", "--from", dump, flag).status for flag in ("--to=latest", "--probe")] == [
        2,
        2,
    ]
