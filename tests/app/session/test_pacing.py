"""The order in which a large fleet is diagnosed."""

from app.session.pacing import Backlog
from diagnosis.model.meta import ClusterKey


def keys(names):
    return [ClusterKey("team", name) for name in names]


def test_trouble_goes_first_and_a_cluster_that_keeps_changing_goes_to_the_back():
    backlog = Backlog(lambda key: key.name in "xy")
    backlog.add(keys("cbxa"))
    order = [backlog.pop().name, backlog.pop().name]
    backlog.add(keys("aby"))
    while backlog:
        order.append(backlog.pop().name)
    assert "".join(order) == "xaybca"
