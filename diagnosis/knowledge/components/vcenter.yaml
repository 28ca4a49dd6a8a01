schemaVersion: 1
component: vcenter
needs: [VSphere, WCP]
entries:
  - id: vcenter-permission-denied
    phrases: [permission to perform this operation was denied, 'ServerFaultCode: NoPermission']
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The provider's vCenter user lacks a permission.
    advice: Ask the vSphere team to give that permission to the provider's vCenter user, on the template, folder, resource pool, datastore and network. vCenter's failed task or vpxd log names the privilege.
    source: https://github.com/vmware/govmomi/issues/1936
    sample: 'error trigging clone op for machine a: ServerFaultCode: Permission to perform this operation was denied.'
  - id: vcenter-datastore-full
    phrases: [insufficient disk space]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: There is no room for the VM on the datastore.
    advice: Ask the vSphere team to free or add space on the datastore (`govc datastore.info`), or set another `datastore`, in ${machineSettings}. A rollout needs room for one more VM.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'VMProvisioned=False TaskFailure: Insufficient disk space on datastore ''ds1''.'
  - id: vcenter-no-capacity
    phrases: [insufficient resources., insufficient capacity on each, parent resource pool are insufficient, resource available in the parent resource pool, does not have sufficient memory resources, does not have sufficient CPU resources]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: There is no room for the VM in its resource pool or on any host.
    advice: Ask the vSphere team to free or add CPU and memory, or to raise the resource pool's limit. Or ask for a smaller VM or reservation, in ${machineSettings}.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'VMProvisioned=False TaskFailure: The host does not have sufficient memory resources to satisfy the reservation.'
  - id: vcenter-file-inaccessible
    phrases: [unable to access the virtual machine configuration, unable to access file]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The host cannot reach the datastore that holds the VM's files.
    advice: 'Ask the vSphere team to mount that datastore on every host of the compute cluster. If a storage policy chose it, set `datastore`, in ${machineSettings}, or upgrade the provider: since v1.5.8, v1.6.3, v1.7.3 and v1.8.1 it chooses only that cluster''s datastores.'
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/pull/2134
    sample: 'VMProvisioned=False TaskFailure: Unable to access the virtual machine configuration: Unable to access file [ds-b-02]'
  - id: vcenter-ha-admission
    phrases: [insufficient resources to satisfy configured failover level, resources to satisfy the desired vSphere HA failover level]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: There is no room for the VM beside the capacity that vSphere HA keeps in reserve.
    advice: Ask the vSphere team to bring hosts back from maintenance, add capacity, or lower HA admission control's reserve for the rollout.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'VMProvisioned=False TaskFailure: Insufficient resources to satisfy configured failover level for vSphere HA.'
  - id: vcenter-no-compatible-host
    phrases: [no host is compatible with the virtual machine]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: DRS finds no host that can run the VM.
    advice: 'Ask the vSphere team which check fails in the VM''s power-on task: its hardware version, CPUs, PCI devices, network, datastore or an affinity rule. Change that on the hosts, or in ${machineSettings}.'
    source: https://github.com/openshift/installer/issues/7744
    sample: 'VMProvisioned=False TaskFailure: No host is compatible with the virtual machine.'
  - id: vcenter-too-many-cpus
    phrases: ['CPUs to operate, but the host hardware only provides']
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM has more CPUs than its host.
    advice: Lower `numCPUs`, or choose a smaller VM class, in ${machineSettings}.
    source: https://github.com/vmware/ansible-vsphere-gos-validation/issues/12
    sample: 'VMProvisioned=False TaskFailure: Virtual machine requires 128 CPUs to operate, but the host hardware only provides 64.'
  - id: vcenter-affinity-rule
    phrases: [would violate a virtual machine, violates a virtual machine]
    regex: affinity
    nature: transient
    pattern: infrastructure-not-ready
    meaning: A DRS affinity rule allows the VM on no available host.
    advice: Ask the vSphere team to make another host available to the rule, or to relax it for the rollout, which needs one more VM.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'VMProvisioned=False TaskFailure: This operation would violate a virtual machine affinity/anti-affinity rule.'
  - id: vcenter-duplicate-name
    phrases: [The name ']
    regex: The name '(?P<name>[^']+)' already exists
    nature: transient
    pattern: infrastructure-not-ready
    meaning: A VM named ${name} is already in the folder.
    advice: After a repeated clone request this ends by itself. If it lasts, find the VM with `govc find / -name ${name}`, and have it renamed if it is not this Machine's.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/625
    sample: 'VMProvisioned=False TaskFailure: The name ''shop-cp-x7k2p'' already exists.'
  - id: vcenter-file-exists
    phrases: [because the file or folder]
    regex: already exists
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The datastore already has files under the VM's name.
    advice: Ask the vSphere team to move that folder away, once they have checked that no VM uses it.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'VMProvisioned=False TaskFailure: Cannot complete the operation because the file or folder [ds1] a/a.vmdk already exists'
  - id: vcenter-file-locked
    phrases: [unable to access file]
    regex: since it is locked
    nature: transient
    pattern: infrastructure-not-ready
    meaning: Another VM, host or backup job holds a lock on one of the VM's files.
    advice: Ask the vSphere team who holds the lock, and to end that job or detach the disk from the backup proxy.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'VMProvisioned=False TaskFailure: Unable to access file [ds1] a/a.vmdk since it is locked'
  - id: vcenter-host-disconnected
    phrases: [unable to communicate with the remote host]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: vCenter has lost its connection to the host of the VM or its template.
    advice: Ask the vSphere team to reconnect that ESXi host, or to register the VM or template on another one.
    source: https://github.com/cloudfoundry/bosh-vsphere-cpi-release/issues/185
    sample: 'ServerFaultCode: Unable to communicate with the remote host, since it is disconnected.'
  - id: vcenter-host-state
    phrases: [operation is not allowed in the current state of the host]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The host of the VM or its template is in maintenance mode or disconnected.
    advice: Ask the vSphere team to bring that host back, or to move the template to a connected one.
    source: https://github.com/vmware/pyvmomi-community-samples/issues/500
    sample: 'VMProvisioned=False TaskFailure: The operation is not allowed in the current state of the host.'
  - id: vcenter-invalid-state
    phrases: [the operation is not allowed in the current state]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The state of the VM or its host does not allow the operation.
    advice: Ask the vSphere team whether the host is in maintenance mode, and whether the VM shows as orphaned, inaccessible or disconnected.
    source: https://github.com/vmware/vic/issues/2244
    sample: 'ServerFaultCode: The operation is not allowed in the current state.'
  - id: vcenter-object-gone
    phrases: [has already been deleted or has not been completely created]
    nature: transient
    meaning: A request named a vCenter object that no longer exists.
    advice: This passes when a VM is being made or deleted. If it lasts, restart the controller that says it, so that it looks the object up again.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/simulator/property_collector.go
    sample: 'ServerFaultCode: The object ''vim.VirtualMachine:vm-567408'' has already been deleted or has not been completely created'
  - id: vcenter-session-expired
    phrases: [the session is not authenticated, 'ServerFaultCode: NotAuthenticated']
    nature: transient
    meaning: vCenter has ended the controller's session, as it does when it restarts.
    advice: If the controller does not log in again within minutes, restart it.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'failed to reconcile VM: ServerFaultCode: The session is not authenticated.'
  - id: vcenter-linked-disk-grows
    phrases: [Disks with parents cannot be expanded]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The disk depends on a snapshot, so vCenter cannot make it larger.
    advice: Ask the vSphere team to remove the template's snapshots and keep `cloneMode` at fullClone, or set `diskGiB` to the template's own size, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/1189
    sample: 'VMProvisioned=False TaskFailure: Invalid operation for device ''0''. Disks with parents cannot be expanded.'
  - id: vcenter-invalid-device
    phrases: [invalid configuration for device, invalid operation for device]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: vCenter rejects one of the VM's disks, network adapters or other devices.
    advice: Compare `diskGiB`, `network.devices` and `pciDevices`, in ${machineSettings}, with the template and the hosts. The port group must reach every host, and have free ports.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'VMProvisioned=False TaskFailure: Invalid configuration for device ''0''.'
  - id: vcenter-policy-during-clone
    phrases: [Storage Policies with Data Service capabilities during clone]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: vCenter does not let a clone take a storage policy with data services, such as encryption.
    advice: Give the VM template the same storage policy, or upgrade the provider, which since v0.7.7 applies the policy after the clone.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/1146
    sample: Changing or applying VM Storage Policies with Data Service capabilities during clone operations is disallowed.
  - id: vcenter-task-in-progress
    phrases: [another task is already in progress]
    nature: transient
    meaning: Another vCenter task, such as a backup or a migration, holds the VM.
    advice: Find it with `govc tasks`, and let it finish or ask the vSphere team to cancel it.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/types/types.go
    sample: 'VMProvisioned=False TaskFailure: Another task is already in progress.'
