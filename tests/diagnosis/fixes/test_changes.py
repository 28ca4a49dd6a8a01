import pytest

from app.fixes import allowlist
from diagnosis.fixes.actions import Create, Fetched, Target
from diagnosis.fixes.changes import change_to, json_patch
from diagnosis.model.field_change import Change, Named, annotation

META = {"metadata": {"uid": "u1", "finalizers": ["keep"], "annotations": {"a/b": "1"}}}
UID_TEST = {"op": "test", "path": "/metadata/uid", "value": "u1"}


def test_a_patch_tests_the_uid_and_the_old_value_but_no_resource_version():
    assert json_patch(META, [change_to(META, annotation("a/b"), None)]) == [
        UID_TEST,
        {"op": "test", "path": "/metadata/annotations/a~1b", "value": "1"},
        {"op": "remove", "path": "/metadata/annotations/a~1b"},
    ]


def test_a_missing_parent_is_added_only_while_it_is_still_missing():
    document = {"metadata": {"uid": "u1"}}
    assert json_patch(document, [change_to(document, annotation("k"), "v")])[1:] == [
        {"op": "test", "path": "/metadata/annotations", "value": None},
        {"op": "add", "path": "/metadata/annotations", "value": {"k": "v"}},
    ]


def test_a_list_item_is_found_by_name_and_guarded_by_it():
    document = META | {"hooks": [{"name": "other"}, {"name": "ours", "when": [{"name": "theirs"}]}]}
    addition = change_to(document, ("hooks", Named("ours"), "when", Named("new")), {"name": "new"})
    assert json_patch(document, [addition])[1:] == [
        {"op": "test", "path": "/hooks/1/name", "value": "ours"},
        {"op": "test", "path": "/hooks/1/when", "value": [{"name": "theirs"}]},
        {"op": "add", "path": "/hooks/1/when/-", "value": {"name": "new"}},
    ]


def patch(target, document, change):
    return Fetched(target, document).patch(change)


def scale(target, document, change):
    return Fetched(target, document).scale(change)


def capi(kind):
    return Target("management", "cluster.x-k8s.io/v1beta1", kind, "team-a", "shop")


WEBHOOKS = Target("workload", "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name="w")
HOOKED = META | {"webhooks": [{"name": "guard", "failurePolicy": "Fail"}]}


@pytest.mark.parametrize(
    "write",
    [
        patch(capi("Machine"), META, change_to(META, annotation("cluster.x-k8s.io/paused"), "")),
        patch(capi("Cluster"), META, change_to(META, ("metadata", "finalizers"), None)),
        patch(capi("Cluster"), META, change_to(META, annotation("a/b"), None)),
        patch(capi("Cluster"), META, change_to(META, ("metadata", "annotations"), None)),
        patch(capi("MachineDeployment"), META, Change(("spec", "replicas"), None, 0)),
        scale(capi("MachineDeployment"), META, Change(("spec", "replicas"), 3, 0)),
        patch(WEBHOOKS, HOOKED, change_to(HOOKED, ("webhooks", Named("guard")), None)),
        patch(WEBHOOKS, HOOKED, change_to(HOOKED, ("webhooks", Named("guard"), "failurePolicy"), "Ignore")),
        scale(
            Target("workload", "apps/v1", "Deployment", "kube-system", "coredns"),
            META,
            Change(("spec", "replicas"), 2, 0),
        ),
        patch(capi("Cluster"), {"spec": {"paused": True}}, Change(("spec", "paused"), True, None)),
        Create(Target("management", "v1", "ConfigMap", "default", "other"), {}, (), body={}),
    ],
)
def test_the_client_refuses_a_write_that_no_fix_makes(write):
    with pytest.raises(allowlist.OutOfBounds):
        allowlist.check_write(write)


@pytest.mark.parametrize(
    "target",
    [
        capi("Machine"),
        WEBHOOKS,
        Target("management", "vmoperator.vmware.com/v1alpha2", "VirtualMachine", "team-a", "kube-vip-1"),
        Target("workload", "v1", "Pod", "kube-system", "etcd-shop-1"),
    ],
)
def test_the_client_deletes_nothing_but_the_mirror_pod_of_kube_vip(target):
    allowlist.check_delete(Target("workload", "v1", "Pod", "kube-system", "kube-vip-shop-1"))
    with pytest.raises(allowlist.OutOfBounds):
        allowlist.check_delete(target)


@pytest.mark.parametrize("container", ["", "--all", "abc; true", "abc def", "$(id)", "abc\n"])
def test_only_a_plain_container_id_reaches_the_shell(container):
    with pytest.raises(allowlist.OutOfBounds):
        allowlist.check_container(container)
