"""Messages that share an entry's words and mean something else."""

import pytest

from diagnosis.knowledge.built_in import knowledge
from diagnosis.knowledge.matcher import Said

LOOK_ALIKES = {
    "vsphere-template-missing": 'unable to find template by name "photon-5": POST "/sdk": 502 Bad Gateway',
    "vsphere-login-refused": "Failed to create govmomi client. err: incorrect user name or password.",
    "vcenter-datastore-full": "unexpected status from the registry: 507 Insufficient Storage",
    "vmop-image-missing": 'virtualmachineimagecaches.vmoperator.vmware.com "vmi-0a1b" not found',
    "vmop-class-missing": 'controller="virtualmachineclass" err="namespaces "retail" not found"',
    "vmop-not-placed": "VirtualMachine/a: VirtualMachineConditionPlacementReady=False Error",
    "kube-vip-no-api": 'Get "https://kubernetes:6443/plndr-cp-lock?timeout=10s": x509: unknown authority',
    "image-missing": "failed to pull and unpack image: parent snapshot sha256:1a does not exist: not found",
    "calico-token-expired": "error getting ClusterInformation: connection is unauthorized: it is forbidden",
    "calico-bgp": "calico/node is not ready: BIRD is not ready: Failed to stat() nodename file",
    "cloud-init-template": "Could not render jinja template variables in file 'part-001': 'name'",
    "pod-anti-affinity": "2 node(s) didn't match pod topology spread constraints (missing required label)",
}


@pytest.mark.parametrize(("entry", "text"), LOOK_ALIKES.items(), ids=LOOK_ALIKES)
def test_an_entry_does_not_match_its_look_alike(entry, text):
    assert entry in {each.id for component in knowledge().components for each in component.entries}
    assert entry not in {match.entry.id for match in knowledge().matches(Said.from_text(text))}
