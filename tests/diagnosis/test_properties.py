"""No order of events, missing field or unknown condition crashes the model or a pattern."""

from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from diagnosis.engine import Rules, diagnose
from diagnosis.framework.memory import Memory
from diagnosis.patterns import built_in
from tests.diagnosis.patterns import (
    test_arriving,
    test_endpoint,
    test_etcd_access,
    test_leaving,
    test_not_starting,
    test_traced,
)
from tests.support.build import KEY, NOW, say

JUNK = [
    None,
    "",
    "x",
    "٣%",
    -1,
    10**30,
    1.5,
    True,
    [],
    [None],
    {},
    {"name": 3},
    "0001-01-01T00:00:00Z",
    "9999-12-31T23:59:59Z",
]
TYPES = [
    "Ready",
    "Deleting",
    "Paused",
    "EtcdMemberHealthy",
    "OwnerRemediated",
    "TopologyReconciled",
    "Novel",
    "",
]


def joining():
    shop = test_etcd_access.blind()
    shop.joining()
    return shop


SHOPS = st.sampled_from(
    [
        joining,
        test_arriving.without_network,
        lambda: test_traced.without_vm("CloningFailed"),
        test_endpoint.cut_off,
        test_leaving.draining,
        test_not_starting.runner,
        lambda: test_not_starting.paused_by_tanzu(30),
    ]
)


def places(value):
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=250)
@given(SHOPS, st.randoms(use_true_random=True), st.integers(1, 120))
def test_damaged_objects(make, random, damage):
    shop = make()
    for item in random.sample(shop.objects, 5):
        say(
            item,
            random.choice(TYPES),
            random.choice([True, False, "Unknown", "?"]),
            random.choice(["", "a @ b"]),
        )
    fields = [place for item in shop.objects for part in ("spec", "status") for place in places(item[part])]
    fields += [
        (item["metadata"], key) for item in shop.objects for key in item["metadata"] if key != "namespace"
    ]
    for holder, key in random.sample(fields, damage):
        holder[key] = random.choice(JUNK)
    shop.objects = random.sample(shop.objects, len(shop.objects) - random.randrange(8))
    store = shop.store()
    for key in store.clusters():
        assert diagnose(store.snapshot(key), Memory(), NOW, Rules(built_in(), timedelta())).errors == ()


@settings(max_examples=40)
@given(SHOPS, st.randoms(use_true_random=True))
def test_the_order_of_events_changes_no_diagnosis(make, random):
    shop = make()
    expected = shop.diagnose()
    random.shuffle(shop.objects)
    actual = diagnose(shop.store().snapshot(KEY), Memory(), NOW, Rules(built_in()))
    assert (actual.findings, actual.progress) == (expected.findings, expected.progress)
