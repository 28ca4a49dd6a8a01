"""A flat kind is read from its model's annotations alone."""

from datetime import UTC, datetime, timedelta

import msgspec

from collectors.wire.codecs import Api, codec_for
from diagnosis.model.management import NodeCheck

LEASE = (Api.MANAGEMENT, "coordination.k8s.io", "Lease")
ATTACHMENT = (Api.WORKLOAD, "storage.k8s.io", "VolumeAttachment")
HEALTH_CHECK = (Api.MANAGEMENT, "cluster.x-k8s.io", "MachineHealthCheck")
SLICE = (Api.WORKLOAD, "discovery.k8s.io", "EndpointSlice")


def wire_of(listing, **parts):
    return codec_for(*listing).decode(msgspec.json.encode({"metadata": {"name": "a"}, **parts}))


def test_times_and_durations_are_converted():
    spec = {"holderIdentity": "pod_1", "leaseDurationSeconds": 15, "renewTime": "2026-01-10T11:00:00Z"}
    lease = wire_of(LEASE, spec=spec).to_model(*LEASE[1:])
    assert (lease.name, lease.holder, lease.duration) == ("a", "pod_1", timedelta(seconds=15))
    assert lease.renewed == datetime(2026, 1, 10, 11, tzinfo=UTC)


def test_a_field_of_the_wrong_type_costs_that_field_alone():
    lease = wire_of(LEASE, spec={"holderIdentity": "pod_1", "renewTime": [1]}).to_model(*LEASE[1:])
    assert (lease.holder, lease.renewed, lease.duration) == ("pod_1", None, None)


def test_only_the_annotated_fields_are_recorded_and_a_failure_is_cleaned():
    spec = {"nodeName": "n", "source": {"persistentVolumeName": "pv"}}
    status = {"observedGeneration": 2, "detachError": {"message": "\x1b[2Jbusy"}}
    wire = wire_of(ATTACHMENT, spec=spec | {"attacher": "csi"}, status=status)
    assert msgspec.to_builtins(wire) == {"metadata": {"name": "a"}, "spec": spec, "status": status}
    attachment = wire.to_model(*ATTACHMENT[1:])
    assert (attachment.node, attachment.volume, attachment.failure) == ("n", "pv", "busy")


def health_check(spec):
    return wire_of(HEALTH_CHECK, spec=spec).to_model(*HEALTH_CHECK[1:])


def test_each_api_version_has_its_own_path():
    check = {"type": "Ready", "status": "False"}
    old = {"nodeStartupTimeout": "0s", "maxUnhealthy": 0, "unhealthyConditions": [check | {"timeout": "5m"}]}
    new = {
        "checks": {
            "nodeStartupTimeoutSeconds": 0,
            "unhealthyNodeConditions": [check | {"timeoutSeconds": 300}],
        },
        "remediation": {"triggerIf": {"unhealthyLessThanOrEqualTo": 0}},
    }
    found = health_check(old)
    assert found == health_check(new)
    assert (found.startup_timeout, found.max_unhealthy) == (timedelta(), "0")
    assert found.node_checks == (NodeCheck("Ready", "False", timedelta(minutes=5)),)


def test_a_field_with_no_usable_value_keeps_the_default_of_its_model():
    for spec in ({}, {"nodeStartupTimeout": "soon"}):
        assert health_check(spec).startup_timeout == timedelta(minutes=10)


def test_a_path_reaches_into_each_item_of_a_list():
    endpoints = [
        {"conditions": {"ready": False}, "addresses": ["192.0.2.1"]},
        {"conditions": {"ready": True}},
        {},
    ]
    wire = wire_of(SLICE, endpoints=endpoints)
    assert wire.to_model(*SLICE[1:]).ready == 2
    assert msgspec.to_builtins(wire)["endpoints"][0] == {"conditions": {"ready": False}}


def test_a_part_that_lacks_a_required_field_costs_that_part_alone():
    listing = (Api.MANAGEMENT, "apps", "Deployment")
    wire = wire_of(listing, podFaults=[{"source": "Pod/a"}, {"source": "Pod/b", "text": "OOMKilled"}])
    assert [fault.source for fault in wire.to_model(*listing[1:]).pod_faults] == ["Pod/b"]
