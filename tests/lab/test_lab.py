"""The promises that other tests lean on."""

import socket
import ssl
import subprocess
import sys

import psutil
import pytest

from tests.lab.client import ApiError
from tests.lab.crds import crd
from tests.lab.install import CHECKOUT
from tests.lab.process import wait_for

NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n", "finalizers": ["example.com/held"]}}


def machine(version):
    return {
        "apiVersion": f"cluster.x-k8s.io/{version}",
        "kind": "Machine",
        "metadata": {"namespace": "team-a", "name": "m"},
        "spec": {
            "clusterName": "shop",
            "bootstrap": {"dataSecretName": "m"},
            "infrastructureRef": {"apiGroup": "example.com", "kind": "VSphereMachine", "name": "m"},
        },
        "status": {"phase": "Running"},
    }


def test_the_next_test_finds_nothing_left(lab):
    lab.workload.admin.put(NODE)
    lab.workload.client("operator").patch(NODE, {"spec": {"unschedulable": True}})
    assert [event["verb"] for event in wait_for(lab.workload.writes)] == ["patch"]
    lab.release()
    assert lab.workload.admin.items("v1", "Node") == []
    assert lab.workload.audit() == []


def test_one_server_serves_each_version_in_turn(lab):
    for version in ("v1beta2", "v1beta1"):
        admin = lab.use(version).admin
        assert admin.put(machine(version))["status"]["phase"] == "Running"
        served = admin.request("GET", "/apis/cluster.x-k8s.io")["versions"]
        assert [entry["version"] for entry in served] == [version]


def test_an_open_crd_stands_in_where_the_real_ones_are_absent(lab):
    admin = lab.use("v1beta1", [crd("example.com", "v1", "Machine", "no-such-release")]).admin
    stored = admin.put(machine("v1") | {"apiVersion": "example.com/v1"})
    assert (stored["spec"], stored["status"]) == (machine("v1")["spec"], {"phase": "Running"})


def test_a_user_may_do_only_what_was_granted(lab):
    lab.workload.grant("tenant", [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}], "team-a")
    tenant = lab.workload.client("tenant", groups=())
    assert tenant.items("v1", "Pod", "team-a") == []
    with pytest.raises(ApiError, match="403"):
        tenant.items("v1", "Pod")


def test_a_forwarded_address_verifies_until_it_is_stopped(lab):
    vip = lab.workload.serve_at(lab.subnet[10])
    context = ssl.create_default_context(cadata=lab.workload.authority.certificate)
    with context.wrap_socket(socket.create_connection((vip.host, 6443)), server_hostname=vip.host) as client:
        assert client.version()
    vip.stop()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((vip.host, 6443))


def test_a_server_dies_with_a_test_run_that_is_killed(tmp_path):
    code = (
        "import os, pathlib, sys; from tests.lab.process import Process;"
        "child = Process(['sleep', '60'], pathlib.Path(sys.argv[1])); print(child.pid, flush=True);"
        "os.kill(os.getpid(), 9)"
    )
    run = subprocess.run([sys.executable, "-c", code, tmp_path / "log"], cwd=CHECKOUT, capture_output=True)

    def dead():
        try:
            return psutil.Process(int(run.stdout)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_for(dead, timeout=30)
