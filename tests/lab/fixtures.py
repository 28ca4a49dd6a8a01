"""The lab as fixtures. Each pytest worker starts its servers once, and each test finds them empty.

def test_something(lab):
    lab.management.admin.put(cluster)  # v1beta1; lab.use("v1beta2") chooses another
    lab.management.admin.put(lab.kubeconfig_secret("team-a", "shop"))
    lab.workload.admin.put(node)
    access = Access(kubeconfig=str(lab.management.kubeconfig()))
    ...
    assert lab.workload.writes() == []
"""

import shutil

import pytest


@pytest.fixture(scope="session")
def shared_lab(tmp_path_factory):
    """For a fixture that sets one scene for a whole module. It must call `release` when it is done."""
    from tests.lab.lab import Lab

    folder = tmp_path_factory.mktemp("lab")
    with Lab(folder) as lab:
        yield lab
    shutil.rmtree(folder / "etcd")


@pytest.fixture
def lab(shared_lab):
    yield shared_lab
    shared_lab.release()


def pytest_itemcollected(item):
    if "shared_lab" in getattr(item, "fixturenames", ()):
        item.add_marker(pytest.mark.lab)
