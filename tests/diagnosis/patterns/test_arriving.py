"""Machines that do not arrive, and the health checks that replace them."""

import pytest

from collectors.store.updates import ListFinished, Listing
from collectors.wire.codecs import Api
from diagnosis.model.logs import Stream
from tests.support.build import CAPI, OLD, Shop, from_log, say

NAME = "shop-md-0-new"
NO_NETWORK = "runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:cni plugin not initialized"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            '[discovery] could not find a JWS signature in the cluster-info ConfigMap for token ID "abcdef"',
            "token",
        ),
        (
            "error execution phase preflight: unable to fetch the kubeadm-config ConfigMap: no kind "
            '"ClusterConfiguration" is registered for version "kubeadm.k8s.io/v1beta3"',
            "too old",
        ),
    ],
)
def test_a_node_that_never_joins_gets_its_cause_from_its_log(line, words):
    shop = Shop()
    shop.booted(NAME, 30, OLD)
    assert shop.only("node-never-joined").confidence == "suspected"
    shop.log(NAME, line, line)
    finding = shop.only("node-never-joined")
    assert (words in finding.summary, finding.confidence) == (True, "confirmed")
    assert [finding.pattern for finding in from_log(line, line)] == ["node-never-joined"]


def test_a_phase_that_the_wrapper_script_will_try_again():
    shop = Shop()
    shop.booted(NAME, 2, OLD)
    shop.log(NAME, "+++ running 'kubeadm join phase preflight'", "error execution phase preflight: timed out")
    assert shop.patterns() == []
    shop.log(NAME, "!!! fatal error, exiting")
    shop.only("node-never-joined")


def test_a_control_plane_machine_whose_node_is_missing():
    shop = Shop()
    shop.joining()
    shop.objects.remove(shop.find("Node", "shop-cp-new"))
    shop.only("node-never-joined")


@pytest.mark.parametrize(("minutes", "expected"), [(30, ["provider-id-missing"]), (1, [])])
def test_a_ready_node_with_no_provider_id(minutes, expected):
    shop = Shop()
    shop.machine(NAME, minutes + 3, OLD)
    shop.node(NAME, minutes)["spec"] = {}
    assert shop.patterns() == expected


def test_a_cloud_provider_that_fails_is_named_as_the_cause():
    shop = Shop()
    shop.machine(NAME, 33, OLD)
    shop.node(NAME, 30)["spec"] = {}
    shop.fail(
        shop.pod("cloud-controller-manager-a", "shop-cp-old0", "kube-system"), "ErrImagePull", "no such tag"
    )
    assert shop.only("provider-id-missing").summary.endswith(
        "cloud-controller-manager-a says: ErrImagePull: no such tag."
    )


def test_a_node_with_no_network_quotes_its_last_error():
    shop = without_network()
    shop.log(
        NAME,
        'level=error msg="the gears are stuck"',
        f"E0110 10:00:00.1 1 a.go:1] {NO_NETWORK}",
        stream=Stream.CONTAINERD,
    )
    assert shop.only("cni-not-ready").summary.endswith("the gears are stuck.")


def without_network(minutes=30):
    shop = Shop()
    shop.registered(NAME, minutes, OLD)
    say(shop.find("Node", NAME), "Ready", False, "KubeletNotReady", NO_NETWORK, minutes)
    return shop


def test_every_new_node_lacks_its_network_for_a_while():
    assert without_network(minutes=2).patterns() == []
    without_network().only("cni-not-ready")


def test_a_node_that_can_pull_no_image_is_no_lost_vip_and_no_expired_certificate():
    shop = without_network()
    shop.use_kube_vip()
    for name in ("antrea-agent-a", f"kube-vip-{NAME}", "vsphere-cpi-a"):
        shop.fail(shop.pod(name, NAME, "kube-system", "DaemonSet"), "ImagePullBackOff")
    message = "Failed to pull image: x509: certificate signed by unknown authority"
    shop.event("Pod", "antrea-agent-a", "Failed", message, namespace="kube-system")
    finding = shop.only("cni-not-ready")
    assert "antrea-agent-a is ImagePullBackOff" in finding.summary
    assert any("unknown authority" in evidence.text for evidence in finding.evidence)


def replace_twice(shop):
    for name, minutes in (("shop-md-0-first", 55), ("shop-md-0-second", 32)):
        shop.event(
            "Machine",
            name,
            "MachineMarkedUnhealthy",
            "Machine has been marked as unhealthy",
            minutes,
            minutes,
        )


def test_a_webhook_is_the_one_cause_of_a_missing_network_and_a_loop():
    shop = without_network()
    replace_twice(shop)
    message = 'Error creating: failed calling webhook "mutate.guard.example": no endpoints available for service "guard"'
    shop.event("DaemonSet", "antrea-agent", "FailedCreate", message, namespace="kube-system")
    finding = shop.only("webhook-blocks-pods")
    assert finding.subject == "Webhook/mutate.guard.example"
    assert {"symptom: cni-not-ready", "symptom: remediation-loop"} <= {e.source for e in finding.evidence}
    assert [f.pattern for f in from_log(message, stream=Stream.CONTAINER)] == ["webhook-blocks-pods"]


def test_a_webhook_is_suspected_when_the_cni_pod_was_never_created():
    shop = without_network()
    agents = shop.add("apps/v1", "DaemonSet", "antrea-agent", "kube-system")
    agents["status"] = {"desiredNumberScheduled": 6, "currentNumberScheduled": 5}
    hook = {"name": "guard.example", "rules": [{"operations": ["CREATE"], "resources": ["pods"]}]}
    shop.add(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "guard", "", webhooks=[hook]
    )
    assert shop.only("webhook-blocks-pods").confidence == "suspected"
    hook["failurePolicy"] = "Ignore"
    shop.only("cni-not-ready")


@pytest.mark.parametrize(
    ("group", "resource", "pattern"),
    [("", "pods/*", "webhook-blocks-pods"), ("kyverno.io", "*", "cni-not-ready")],
)
def test_a_webhook_is_suspected_only_if_its_rules_match_pods(group, resource, pattern):
    shop = without_network()
    agents = shop.add("apps/v1", "DaemonSet", "antrea-agent", "kube-system")
    agents["status"] = {"desiredNumberScheduled": 6, "currentNumberScheduled": 5}
    rule = {"operations": ["CREATE"], "apiGroups": [group], "resources": [resource]}
    hook = {"name": "guard.example", "rules": [rule]}
    shop.add(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "guard", "", webhooks=[hook]
    )
    assert shop.patterns() == [pattern]


def test_a_webhook_that_denies_an_applications_pods_is_none_of_our_business():
    shop = Shop()
    message = 'Error creating: admission webhook "guard.example" denied the request'
    shop.event("ReplicaSet", "web", "FailedCreate", message, namespace="default")
    assert shop.patterns() == []


def test_slow_workers_that_are_replaced_again_and_again():
    shop = Shop()
    shop.booted(NAME, 9, OLD)
    replace_twice(shop)
    shop.only("remediation-loop")


def test_the_loop_ends_when_every_health_check_is_paused_or_deleted():
    shop = Shop()
    shop.booted(NAME, 9, OLD)
    replace_twice(shop)
    checks = [shop.add(f"{CAPI}/v1beta1", "MachineHealthCheck", name) for name in ("shop-a", "shop-b")]
    checks[0]["metadata"]["annotations"][f"{CAPI}/paused"] = ""
    assert shop.only("remediation-loop").subject == "MachineHealthCheck/shop-b"
    checks[1]["metadata"]["annotations"][f"{CAPI}/paused"] = ""
    assert "remediation-loop" not in shop.patterns()
    for check in checks:
        shop.objects.remove(check)
    shop.only("remediation-loop")
    shop.updates.append(ListFinished(Listing(Api.MANAGEMENT, CAPI, "MachineHealthCheck")))
    assert "remediation-loop" not in shop.patterns()


def test_two_repairs_with_a_healthy_machine_between_them_are_no_loop():
    shop = Shop()
    shop.running("shop-md-0-repaired", 50)
    shop.booted(NAME, 2, OLD)
    replace_twice(shop)
    assert shop.patterns() == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "KCP can't remediate this machine because this could result in etcd loosing quorum",
            "remediation-blocked",
        ),
        ("", "node-never-joined"),
    ],
)
def test_kcp_refuses_to_replace_a_machine_that_never_joined(message, expected):
    shop = Shop(control_planes=2)
    say(shop.booted("shop-cp-new", 150, OLD), "OwnerRemediated", False, "WaitingForRemediation", message)
    shop.only(expected)


def test_a_health_check_that_has_hit_its_limit():
    shop = Shop()
    check = say(
        shop.add(f"{CAPI}/v1beta1", "MachineHealthCheck", "shop-all"),
        "RemediationAllowed",
        False,
        "TooManyUnhealthy",
    )
    assert shop.patterns() == []
    say(shop.find("Node", "shop-md-0-old0"), "Ready", "Unknown")
    assert shop.only("remediation-blocked").subject == f"MachineHealthCheck/{check['metadata']['name']}"
    assert shop.diagnose().state == "degraded"


@pytest.mark.parametrize(
    ("back_off", "minutes", "expected"),
    [
        ("20s", 30, ["control-plane-pod-crashing"]),
        ("5m0s", 1, ["control-plane-pod-crashing"]),
        ("10s", 1, []),
    ],
)
def test_an_api_server_that_crashes(back_off, minutes, expected):
    shop = Shop()
    pod = shop.find("Pod", "kube-apiserver-shop-cp-old1")
    shop.fail(
        pod, "CrashLoopBackOff", f"back-off {back_off} restarting failed container", minutes, restarts=9
    )
    assert shop.patterns() == expected


def test_a_passing_line_counts_in_a_log_alone_only_if_it_goes_on_to_the_end():
    assert [f.pattern for f in from_log(*[NO_NETWORK] * 10, stream=Stream.KUBELET, minutes=20)] == [
        "cni-not-ready"
    ]
    assert from_log(NO_NETWORK, NO_NETWORK, "all is well", stream=Stream.KUBELET, minutes=3000) == ()


@pytest.mark.parametrize(
    ("line", "stream", "words"),
    [
        (
            "Cloud-init finished. Datasource DataSourceNone. Up 130 seconds",
            Stream.CLOUD_INIT,
            "bootstrap data",
        ),
        ("failed to run Kubelet: running with swap on is not supported", Stream.KUBELET, "swap"),
        ('"Unable to register node with API server" err="i/o timeout"', Stream.KUBELET, "register"),
        (
            "failed to run Kubelet: open /var/lib/kubelet/config.yaml: no such file or directory",
            Stream.KUBELET,
            "joined the cluster.",
        ),
    ],
)
def test_causes_that_kubeadm_never_prints(line, stream, words):
    shop = Shop()
    shop.booted(NAME, 30, OLD)
    shop.log(NAME, line, stream=stream)
    assert words in shop.only("node-never-joined").summary
