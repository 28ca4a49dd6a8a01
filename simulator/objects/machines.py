"""Machines, their bootstrap configurations, and the VSphereMachines behind them."""

from datetime import datetime, timedelta
from typing import Any

from simulator.objects import meta
from simulator.objects.tanzu import STORAGE_CLASS, VM_CLASS
from simulator.world.cluster import Cluster
from simulator.world.conditions import failing, fine
from simulator.world.kinds import CAPI
from simulator.world.machine_conditions import annotations_of, bootstrap, infrastructure
from simulator.world.parts import Flavour, Machine, Object, Pool, Release, Stage

PHASES = {
    Stage.DOOMED: "Deleting",
    Stage.LINKED: "Running",
    Stage.BOOTED: "Provisioned",
    Stage.CLONING: "Provisioning",
}
CERTIFICATE_LIFE = timedelta(days=365)


def pool_labels(pool: Pool) -> dict[str, str]:
    if pool.is_control_plane:
        return {f"{CAPI}/control-plane": "", f"{CAPI}/control-plane-name": pool.name}
    return {f"{CAPI}/deployment-name": pool.name, f"topology.{CAPI}/deployment-name": pool.topology_name}


def machine_object(cluster: Cluster, machine: Machine) -> Object:
    pool, labels = machine.pool, pool_labels(machine.pool)
    owner = (pool.kind, pool.name)
    if not machine.is_control_plane:
        owner = ("MachineSet", pool.sets[machine.release][0])
        labels[f"{CAPI}/set-name"] = owner[1]
    config = meta.reference(cluster, "KubeadmConfig", machine.name)
    secret = None if machine.bootstrap_error else machine.name
    spec = {
        "clusterName": cluster.name,
        "version": machine.release.version,
        "bootstrap": {"configRef": config, "dataSecretName": secret},
        "infrastructureRef": meta.reference(cluster, f"{cluster.provider}Machine", machine.name),
        "providerID": cluster.provider_id(machine),
    }
    return meta.resource(
        cluster,
        "Machine",
        machine.name,
        machine.created,
        labels=labels,
        annotations=annotations_of(machine),
        owner=owner,
        finalizers=[f"machine.{CAPI}"],
        deletionTimestamp=machine.reached.get(Stage.DOOMED),
        spec=spec,
        status=_status(cluster, machine),
    )


def node_info(cluster: Cluster, machine: Machine) -> Object:
    windows = machine.pool.os_name == "windows"
    return {
        "architecture": "amd64",
        **dict.fromkeys(("bootID", "machineID", "systemUUID"), cluster.uid("vm", machine.name)),
        "containerRuntimeVersion": "containerd://1.7.25+vmware.1",
        "kernelVersion": "6.1.128-2.ph5",
        "kubeProxyVersion": "",
        "kubeletVersion": (machine.pool.kubelet or machine.release).version,
        "operatingSystem": "windows" if windows else "linux",
        "osImage": "Windows Server 2019" if windows else "VMware Photon OS/Linux",
    }


def _status(cluster: Cluster, machine: Machine) -> Object:
    reached, has_data = machine.reached, machine.bootstrap_error is None
    entered = next(stage for stage in PHASES if stage in reached)
    fields: Object = {
        "phase": PHASES[entered] if has_data else "Pending",
        "lastUpdated": reached[entered],
        "addresses": _addresses(cluster, machine),
        "initialization": {
            "bootstrapDataSecretCreated": has_data,
            "infrastructureProvisioned": machine.booted,
        },
    }
    if Stage.LINKED in reached:
        kind = {} if cluster.is_v1beta2 else {"apiVersion": "v1", "kind": "Node"}
        fields["nodeRef"] = kind | {"name": machine.name}
        fields["nodeInfo"] = node_info(cluster, machine)
        fields["certificatesExpiryDate"] = certificates_expire(machine) if machine.is_control_plane else None
    if Stage.DRAINING in reached and (cluster.is_v1beta2 or cluster.on_supervisor):
        fields["deletion"] = {
            "nodeDrainStartTime": reached[Stage.DRAINING],
            "waitForNodeVolumeDetachStartTime": reached.get(Stage.DETACHING),
        }
    return fields


def certificates_expire(machine: Machine) -> datetime:
    return machine.reached[Stage.BOOTED] + CERTIFICATE_LIFE


def _addresses(cluster: Cluster, machine: Machine) -> list[Object] | None:
    """In Supervisor mode the provider filled in only vmIp, until v1beta2."""
    if not machine.booted or (cluster.on_supervisor and not cluster.is_v1beta2):
        return None
    kind = "ExternalIP" if cluster.plan.flavour is Flavour.TKGM else "InternalIP"
    return [{"type": kind, "address": machine.address}]


def usual_image(pool: Pool, release: Release) -> str:
    return f"{pool.os_name}-5-kube-{release.version}"


def clone_spec(pool: Pool, release: Release, image: str) -> Object:
    return {
        "server": "vcenter.example.com",
        "datacenter": "/dc0",
        "datastore": "/dc0/datastore/vsan",
        "template": image or f"/dc0/vm/{usual_image(pool, release)}",
        "network": {"devices": [{"networkName": "k8s", "dhcp4": True}]},
    }


def vsphere_machine(cluster: Cluster, machine: Machine) -> Object:
    spec = clone_spec(machine.pool, machine.release, machine.image)
    if cluster.on_supervisor:
        image = f"vmi-{cluster.digest(usual_image(machine.pool, machine.release))[:17]}"
        spec = {"className": VM_CLASS, "storageClass": STORAGE_CLASS, "imageName": image}
    new, old = infrastructure(cluster, machine, "Ready")
    conditions = [old, old._replace(type="VMProvisioned")]
    # This provider has no new-style conditions until v1beta2.
    if cluster.is_v1beta2:
        conditions.append(new)
    status: Object = {"conditions": [c._replace(since=machine.reached.get(Stage.BOOTED)) for c in conditions]}
    if machine.booted and not _addresses(cluster, machine):
        status["vmIp"] = machine.address
    return infrastructure_machine(cluster, machine, spec, status)


def infrastructure_machine(cluster: Cluster, machine: Machine, spec: Object, status: Object) -> Object:
    """Adds what Cluster API's contract asks of every provider."""
    kind, deletion = f"{cluster.provider}Machine", {}
    spec["providerID"] = cluster.provider_id(machine)
    status |= {"addresses": _addresses(cluster, machine), "initialization": {"provisioned": machine.booted}}
    if deleted := machine.reached.get(Stage.POWERING_OFF):
        deletion = {"deletionTimestamp": deleted, "finalizers": [f"{kind.lower()}.infrastructure.{CAPI}"]}
    return _part_of(cluster, machine, kind, **deletion, spec=spec, status=status)


def kubeadm_config(cluster: Cluster, machine: Machine) -> Object:
    why = machine.bootstrap_error
    conditions = bootstrap(machine, "Ready", "Ready")
    conditions += failing("DataSecretAvailable", why) if why else fine("DataSecretAvailable", "Available")
    status = {"conditions": conditions, "initialization": {"dataSecretCreated": not why}}
    return _part_of(cluster, machine, "KubeadmConfig", spec={"format": "cloud-config"}, status=status)


def _part_of(cluster: Cluster, machine: Machine, kind: str, **fields: Any) -> Object:
    owner, labels = ("Machine", machine.name), pool_labels(machine.pool)
    return meta.resource(cluster, kind, machine.name, machine.created, labels=labels, owner=owner, **fields)
