"""The order in which a large fleet is diagnosed, and the rest between two passes."""

from app.session.pacing import Backlog, Pacer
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


def test_a_pass_that_blocked_keys_earns_a_longer_rest_than_one_that_gave_way():
    pacer = Pacer()
    assert pacer.rest_after(0.2, blocked=0.004) == 0.25
    assert pacer.rest_after(0.2, blocked=0.2) == 0.8
    assert pacer.rest_after(5, blocked=5) == 1
