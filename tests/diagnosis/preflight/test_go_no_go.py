"""The checks on the version step, and what all checks add up to."""

import json
import random
from dataclasses import replace

import msgspec
import pytest

from diagnosis.model.meta import Kind
from diagnosis.model.probes import DeprecatedApi, DeprecatedApis, ProbeKind
from diagnosis.preflight import assess as assessing
from diagnosis.preflight.checks import check_ids
from diagnosis.preflight.context import Check, PreflightOptions
from diagnosis.view import View
from tests.support.build import CAPI, NOW, Shop, ago
from tests.support.command_line import stallwatch
from tests.support.views import view_of

FLAGS, APIS, SKEW, ADDRESSES = (
    "removed flags and feature gates",
    "removed APIs",
    "version skew",
    "free addresses",
)
FLOW_SCHEMAS = DeprecatedApi("flowcontrol.apiserver.k8s.io", "v1beta3", "flowschemas", removed_release="1.32")


def assessed(shop, to="", allow=()):
    result = assessing.assess(view_of(shop), NOW, PreflightOptions(to=to, allow_unchecked=check_ids(allow)))
    assert not result.view.diagnosis.errors
    return result


def outcome(shop, name, to=""):
    return next(check for check in assessed(shop, to).checks if check.name == name)


def at(version, workers=None):
    shop = Shop()
    shop.kcp["spec"] |= {"version": version, "kubeadmConfigSpec": {"clusterConfiguration": {}}}
    template = shop.add(f"bootstrap.{CAPI}/v1beta1", "KubeadmConfigTemplate", "shop-md-0")
    reference = {"apiVersion": template["apiVersion"], "kind": template["kind"], "name": "shop-md-0"}
    shop.pool["spec"]["template"]["spec"] = {
        "version": workers or version,
        "bootstrap": {"configRef": reference},
    }
    for machine in shop.control_planes:
        shop.set_version(machine, version)
    for machine in shop.workers:
        shop.set_version(machine, workers or version)
    return shop


def with_argument(shop, component, name, value):
    settings = shop.kcp["spec"]["kubeadmConfigSpec"]["clusterConfiguration"]
    settings[component] = {"extraArgs": {name: value}}
    return shop


@pytest.mark.parametrize(
    ("component", "name", "value", "to", "result"),
    [
        ("apiServer", "cloud-provider", "external", "v1.33.1", "failed"),
        ("apiServer", "cloud-provider", "external", "v1.32.9", "passed"),
        ("controllerManager", "cloud-provider", "external", "v1.33.1", "passed"),
        ("apiServer", "cloud-provider", "external", "", "failed"),
        ("scheduler", "feature-gates", "NodeSwap=true, AppArmor=true", "v1.33", "failed"),
        ("scheduler", "feature-gates", "AppArmorX=true", "v1.33", "passed"),
        ("apiServer", "feature-gates", "SidecarContainers=false", "v1.33", "failed"),
        ("apiServer", "feature-gates", "SidecarContainers=True", "v1.33", "passed"),
        ("apiServer", "audit-log-maxage", "30", "", "passed"),
        ("apiServer", "runtime-config", "api/all=true,networking.k8s.io/v1alpha1=true", "v1.34", "failed"),
        ("apiServer", "runtime-config", "networking.k8s.io/v1beta1=true", "v1.34", "passed"),
    ],
)
def test_arguments_from_1_32(component, name, value, to, result):
    assert outcome(with_argument(at("v1.32.4"), component, name, value), FLAGS, to).result == result


@pytest.mark.parametrize("flag", ["enable-admission-plugins", "disable-admission-plugins"])
def test_a_removed_admission_plugin(flag):
    shop = with_argument(at("v1.30.4"), "apiServer", flag, "NodeRestriction,PersistentVolumeLabel")
    assert (
        "admission plugin PersistentVolumeLabel of kube-apiserver" in outcome(shop, FLAGS, "v1.31.0").detail
    )


def test_a_removed_gate_of_kubeadm():
    shop = at("v1.32.4")
    shop.kcp["spec"]["kubeadmConfigSpec"]["clusterConfiguration"]["featureGates"] = {"EtcdLearnerMode": True}
    assert [outcome(shop, FLAGS, to).result for to in ("v1.32.5", "v1.33.0")] == ["passed", "failed"]


def test_a_removed_flag_of_the_workers_and_a_template_that_was_not_read():
    shop = at("v1.34.1")
    template = shop.find("KubeadmConfigTemplate", "shop-md-0")
    arguments = [{"name": "pod-infra-container-image", "value": "pause:3.9"}]
    template["spec"] = {
        "template": {"spec": {"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": arguments}}}}
    }
    (risk,) = assessed(shop, "v1.35.0").view.diagnosis.findings
    assert (risk.pattern, risk.subject) == ("node-never-joined", "KubeadmConfigTemplate/shop-md-0")
    shop.objects.remove(template)
    assert outcome(shop, FLAGS, "v1.35.0").result == "not-checked"


def test_a_target_that_is_newer_than_the_table_is_no_pass():
    check = outcome(at("v1.39.0"), FLAGS, "v1.40.0")
    assert (check.result, "newer than" in check.detail) == ("not-checked", True)


def test_removed_apis_are_asked_of_each_api_server():
    shop = at("v1.31.4")
    assert outcome(shop, APIS, "v1.32.0").result == "not-checked"
    for name in ("", "shop-cp-old0", "shop-cp-old1"):
        shop.answer(
            ProbeKind.DEPRECATED_APIS, name, DeprecatedApis((DeprecatedApi("", "v1", "componentstatuses"),))
        )
    partial = outcome(shop, APIS, "v1.32.0")
    assert (partial.result, "shop-cp-old2" in partial.detail) == ("not-checked", True)
    status = msgspec.structs.replace(FLOW_SCHEMAS, subresource="status")
    shop.answer(ProbeKind.DEPRECATED_APIS, "shop-cp-old2", DeprecatedApis((FLOW_SCHEMAS, status)))
    assert outcome(shop, APIS, "v1.31.9").result == "passed"
    (risk,) = assessed(shop, "v1.32.0").view.diagnosis.findings
    assert (risk.pattern, risk.blocking, risk.evidence[0].source) == (
        "removed-api-in-use",
        True,
        "/metrics of shop-cp-old2",
    )


@pytest.mark.parametrize(
    ("plane", "workers", "to", "result"),
    [
        ("v1.31.4", "v1.28.9", "v1.32.0", "failed"),
        ("v1.31.4", "v1.28.9", "v1.31.9", "passed"),
        ("v1.31.4", "v1.29.9", "v1.32.0", "passed"),
        ("v1.26.4", "v1.24.9", "v1.27.0", "failed"),
    ],
)
def test_the_skew_of_a_deferred_pool(plane, workers, to, result):
    shop = at(plane, workers)
    shop.use_class(plane, "defer-upgrade")
    assert outcome(shop, SKEW, to).result == result


def chained(hold="", **spec):
    shop = at("v1.30.4")
    shop.use_class("v1.30.4", hold)
    shop.add(f"{CAPI}/v1beta2", "ClusterClass", "shops", spec=spec)
    return shop


@pytest.mark.parametrize(
    ("spec", "to", "result"),
    [
        ({"kubernetesVersions": ["v1.30.4", "v1.31.2", "v1.32.1"]}, "v1.32.1", "passed"),
        ({"kubernetesVersions": ["v1.30.4", "v1.31.2", "v1.32.1"]}, "v1.31.3", "failed"),
        ({"upgrade": {"external": {"generateUpgradePlanExtension": "plan.ext"}}}, "v1.32.1", "not-checked"),
        ({}, "v1.32.1", "failed"),
        ({}, "v1.30.2", "failed"),
        ({}, "v1.30", "passed"),
    ],
)
def test_a_cluster_class_can_chain_the_steps(spec, to, result):
    assert outcome(chained(**spec), "version step", to).result == result


def test_only_a_held_pool_is_left_behind_by_a_chained_upgrade():
    versions = [f"v1.{minor}.4" for minor in range(30, 35)]
    results = [
        outcome(chained(hold, kubernetesVersions=versions), SKEW, "v1.34.4").result
        for hold in ("", "defer-upgrade")
    ]
    assert results == ["passed", "failed"]


def with_addresses(free, devices=1):
    shop = Shop()
    shop.add(
        f"ipam.{CAPI}/v1alpha2", "InClusterIPPool", "lan", status={"ipAddresses": {"free": free, "total": 9}}
    )
    pool = {"poolRef": {"apiGroup": f"ipam.{CAPI}", "kind": "InClusterIPPool", "name": "lan"}}

    def owned(owner, api, kind, name, **fields):
        item = shop.add(f"{api}.{CAPI}/v1beta1", kind, name, **fields)
        item["metadata"]["ownerReferences"] = [{"kind": owner["kind"], "name": owner["metadata"]["name"]}]
        return item

    for machine in (*shop.control_planes, *shop.workers):
        name, ready = machine["metadata"]["name"], {"ready": True}
        vm = owned(
            owned(machine, "infrastructure", "VSphereMachine", name, status=ready),
            "infrastructure",
            "VSphereVM",
            name,
            status=ready,
        )
        for device in range(devices):
            owned(
                vm,
                "ipam",
                "IPAddressClaim",
                f"{name}-{device}-0",
                spec=pool,
                status={"addressRef": {"name": name}},
            )
    return shop


@pytest.mark.parametrize(
    ("free", "devices", "result"),
    [(0, 1, "failed"), (1, 1, "passed"), (1, 2, "failed"), (0, 0, "passed")],
)
def test_free_addresses(free, devices, result):
    assert outcome(with_addresses(free, devices), ADDRESSES).result == result


def test_a_pool_that_deletes_first_needs_no_free_address():
    shop = with_addresses(0)
    shop.kcp["spec"]["rolloutStrategy"] = {"rollingUpdate": {"maxSurge": 0}}
    shop.pool["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    assert outcome(shop, ADDRESSES).result != "failed"


@pytest.mark.parametrize(
    ("label", "result"), [("", "failed"), ("Skip", "passed"), ("wait-completed", "warning")]
)
def test_a_budget_does_not_hold_a_pod_that_is_never_evicted(label, result):
    shop = Shop()
    status = {"disruptionsAllowed": 0, "expectedPods": 1, "currentHealthy": 1}
    shop.add(
        "policy/v1",
        "PodDisruptionBudget",
        "db",
        "default",
        spec={"selector": {"matchLabels": {"app": "db"}}},
        status=status,
    )
    shop.pod("db-0", "shop-md-0-old0", app="db", **{f"{CAPI}/drain": label})
    assert outcome(shop, "disruption budgets").result == result


def with_controllers(shop, down=""):
    for reference in (
        machine["spec"]["infrastructureRef"] for machine in (*shop.control_planes, *shop.workers)
    ):
        reference["apiVersion"] = f"infrastructure.{CAPI}/v1beta1"
    shop.cluster["spec"]["controlPlaneRef"]["apiVersion"] = shop.kcp["apiVersion"]
    for provider in ("cluster-api", "control-plane-kubeadm", "infrastructure-vsphere", "infrastructure-aws"):
        item = shop.add("apps/v1", "Deployment", provider, "capi-system", spec={"replicas": 1})
        item["metadata"]["labels"] = {f"{CAPI}/provider": provider}
        item["status"] = {"availableReplicas": int(provider != down)}
    return shop


@pytest.mark.parametrize(
    ("down", "result"),
    [
        ("", "passed"),
        ("cluster-api", "failed"),
        ("infrastructure-vsphere", "failed"),
        ("infrastructure-aws", "passed"),
    ],
)
def test_only_a_controller_that_this_cluster_needs_counts(down, result):
    assert outcome(with_controllers(Shop(), down), "controllers").result == result


def test_controllers_that_cannot_be_seen_are_neither_down_nor_running():
    assert outcome(Shop(), "controllers").result == "not-checked"


def test_a_change_left_in_place_is_a_warning_and_still_go():
    shop = Shop()
    change = {"path": ["spec", "replicas"], "before": 1, "after": 2}
    mark = {"version": 1, "id": "a", "object": "MachineDeployment/shop-md-0", "at": ago(9), "by": "ops"}
    shop.pool["metadata"]["annotations"]["stallwatch/change.add-replica"] = json.dumps(
        mark | {"changes": [change]}
    )
    result = assessed(shop, allow=["all"])
    assert [(risk.pattern, risk.blocking) for risk in result.view.diagnosis.findings] == [
        ("change-left-in-place", False)
    ]
    assert (outcome(shop, "changes left in place").result, result.verdict) == ("warning", "go")


def test_hiding_a_list_never_turns_a_check_into_a_pass():
    shop = with_addresses(3)
    view, plan, chance = view_of(shop), PreflightOptions(to="v1.31.9"), random.Random(7)

    def passed(snapshot):
        checks = assessing.assess(View(snapshot, view.diagnosis), NOW, plan).checks
        return {check.name for check in checks if check.result == "passed"}

    everything = passed(replace(view.snapshot, complete=frozenset(Kind)))
    assert passed(replace(view.snapshot, complete=frozenset(Kind) - {Kind.BUDGET})) == everything - {
        "disruption budgets"
    }
    for _ in range(30):
        assert passed(replace(view.snapshot, complete=frozenset(chance.sample(list(Kind), 12)))) <= everything


def test_nothing_passes_on_stale_data():
    shop = Shop()
    shop.source("management", "stale")
    result = assessed(shop, "v1.31.9", ["all"])
    assert ({check.result for check in result.checks}, result.verdict) == ({"not-checked"}, "unknown")


def test_a_check_that_says_nothing_or_breaks_is_not_checked(monkeypatch):
    checks = (
        Check("silent", 0, lambda context: ""),
        Check("broken", 1, lambda context: f"ok {1 / 0}"),
    )
    monkeypatch.setattr(assessing, "all_checks", lambda: checks)
    result = assessing.assess(view_of(Shop()), NOW, PreflightOptions())
    assert ([check.result for check in result.checks], result.verdict) == (["not-checked"] * 2, "unknown")


def test_the_sheet_and_the_json_tell_the_same(tmp_path):
    shop, dump = (
        with_argument(at("v1.32.4"), "apiServer", "cloud-provider", "external"),
        tmp_path / "dump.json",
    )
    shop.workers[0]["metadata"]["annotations"][f"pre-drain.delete.hook.machine.{CAPI}/a|[b](http://x)"] = ""
    dump.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": shop.objects}))
    data, sheet = (
        stallwatch("preflight", "--from", dump, "--at=2026-01-10T11:00:00Z", "--to=v1.33.1", "-o", form)
        for form in ("json", "markdown")
    )
    assert (data.status, sheet.status, data.json["verdict"], data.cluster["verdict"]) == (
        1,
        1,
        "no-go",
        "no-go",
    )
    assert sheet.out.startswith("# Upgrade preflight: NO-GO\n\n- Date: 2026-01-10T11:00:00Z")
    assert "| `retail/shop` | `v1.32.4` | `v1.33.1` | **NO-GO** |" in sheet.out
    rows = [line[2:-2].split(" | ") for line in sheet.out.splitlines() if line.count("|") == 4][2:]
    assert [row[:2] for row in rows] == [
        [c["name"], c["result"].replace("-", " ")] for c in data.cluster["checks"]
    ]
    assert "`pre-drain.delete.hook.machine.cluster.x-k8s.io/a\N{BROKEN BAR}[b](http://x)`" in sheet.out


def test_a_warning_does_not_hide_that_a_part_of_its_check_did_not_run(monkeypatch):
    def partial(context):
        context.warn("Read this.")
        context.skip("The rest", "forbidden")
        return ""

    monkeypatch.setattr(assessing, "all_checks", lambda: (Check("webhooks", 0, partial),))
    assert [assessed(Shop(), allow=names).verdict for names in ([], ["webhooks"])] == ["unknown", "go"]
