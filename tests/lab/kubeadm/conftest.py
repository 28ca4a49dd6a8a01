import os

import pytest

from tests.lab.kubeadm.fetch import VERSIONS
from tests.lab.kubeadm.management import Management
from tests.lab.kubeadm.node import INSIDE
from tests.lab.kubeadm.site import PATIENCE, Site
from tests.lab.kubeadm.workload import Workload


@pytest.fixture(scope="session")
def outer_namespace():
    if not os.environ.get(INSIDE):
        pytest.skip("These tests change networks and mounts, so only `make test-nodes` runs them")


@pytest.fixture(scope="session", params=[pytest.param(v, marks=pytest.mark.xdist_group(v)) for v in VERSIONS])
def shared_site(request, outer_namespace, shared_lab, tmp_path_factory):
    workload = Workload(request.param, tmp_path_factory.mktemp("site"))
    management = Management(shared_lab.use("v1beta1"), workload)
    yield Site(workload, management)
    management.stop()
    for node in workload.nodes:
        node.power_off()


@pytest.fixture
def site(shared_site, monkeypatch):
    """A healthy cluster of one node, on each version of Kubernetes."""
    monkeypatch.setattr("tests.support.terminal.PATIENCE", PATIENCE)
    shared_site.restore()
    return shared_site


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """The nodes' disks are gone after the run, so a failure takes their logs with it."""
    report = yield
    if report.failed and (site := item.funcargs.get("site")):
        report.sections += [(node.name, node.last_words()) for node in site.workload.nodes]
    return report
