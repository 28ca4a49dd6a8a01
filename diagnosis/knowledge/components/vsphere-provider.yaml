schemaVersion: 1
component: cluster-api-provider-vsphere
tracker: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues
provider: infrastructure-vsphere
needs: [VSphere]
entries:
  - id: vsphere-template-missing
    phrases: [unable to find template]
    regex: \bvm (.+ )?not found
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM template to clone is missing.
    advice: Import the VM template into vCenter under that name, or set `template` to one that exists, in ${machineSettings}. If it is there, give the provider's vCenter user access to it.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/template/template.go
    sample: 'VMProvisioned=False CloningFailed: unable to find template by name "photon-5": vm ''photon-5'' not found'
  - id: vsphere-thumbprint
    phrases: [thumbprint does not match]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The stored vCenter thumbprint is out of date.
    advice: Check that vCenter's new certificate is the right one (`govc about.cert -k -thumbprint`). Then set its thumbprint in the VSphereCluster's spec.thumbprint, or the Cluster's variable that fills it, and in the CPI and CSI settings. In TKG that is VSPHERE_TLS_THUMBPRINT, or tlsThumbprint in the vcenter variable. A machine template can have its own `thumbprint` too.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/vim25/soap/client.go
    sample: 'failed to create vCenter session: Post "https://vc.example.com/sdk": host "vc.example.com:443" thumbprint does not match "38:0A:06"'
  - id: vsphere-login-refused
    phrases: [incorrect user name or password, 'ServerFaultCode: Login failure']
    regex: ^(?!.*Failed to create govmomi client)
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: vCenter refuses the provider's login.
    advice: Correct the vCenter credentials (username and password) in the Secret that the VSphereCluster's identityRef names; with no identityRef, in capv-manager-bootstrap-credentials. If they are right, ask the vSphere team whether the account is locked or its password has expired.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/session/session.go
    sample: 'failed to create vCenter session: failed to create client: failed to login: ServerFaultCode: Login failure'
  - id: vsphere-vcenter-no-connection
    phrases: [vcenter session, probing vcenter, /sdk"]
    regex: connection refused|no route to host|i/o timeout|connection timed out|network is unreachable|handshake timeout|connection reset|deadline exceeded
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider cannot connect to vCenter.
    advice: Ask the vSphere team whether vCenter is up, and the network team to allow port 443 to it from the management cluster's nodes. Behind a proxy, add vCenter to NO_PROXY in ${controller}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/session/session.go
    sample: 'failed to create vCenter session: failed to create client: Post "https://vc.example.com/sdk": dial tcp 192.0.2.5:443: connect: connection refused'
  - id: vsphere-vcenter-name-unresolved
    phrases: [failed to create vcenter session, unexpected error while probing vcenter]
    regex: lookup (?P<host>[\w.-]+).*(no such host|server misbehaving|i/o timeout)
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The management cluster cannot resolve vCenter's name ${host}.
    advice: Restore the DNS record of ${host}, or the upstream servers of the management cluster's CoreDNS.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/session/session.go
    sample: 'failed to create vCenter session: Post "https://vc.example.com/sdk": dial tcp: lookup vc.example.com on 10.96.0.10:53: no such host'
  - id: vsphere-vcenter-not-serving
    phrases: [vcenter session, probing vcenter, /sdk"]
    regex: 50[234] (Service Unavailable|Bad Gateway|Gateway Time)
    nature: transient
    pattern: infrastructure-not-ready
    meaning: vCenter answers, but its API is not serving.
    advice: Wait if vCenter is restarting or being patched. Otherwise ask the vSphere team to check its vpxd service, and whether it has run out of sessions.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/session/session.go
    sample: 'failed to create vCenter session: failed to create client: POST "/sdk": 503 Service Unavailable'
  - id: vsphere-vcenter-certificate-untrusted
    phrases: [failed to create vcenter session, unexpected error while probing vcenter]
    regex: 'x509:'
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The provider rejects vCenter's certificate, whatever its thumbprint.
    advice: If it has expired, have it renewed, and set the new spec.thumbprint on ${infrastructureCluster}. A thumbprint does not work through a proxy, so add vCenter to NO_PROXY in ${controller}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/session/session.go
    sample: 'failed to create vCenter session: Post "https://vc.example.com/sdk": tls: failed to verify certificate: x509: certificate has expired'
  - id: vsphere-rest-login-failed
    phrases: [unable to create tags manager, failed to create tags manager]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider cannot log in to vCenter's REST API, which it needs for tags.
    advice: Ask the vSphere team to check vCenter's vAPI Endpoint service, and to end idle sessions of the provider's user.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/session/session.go
    sample: 'failed to create tags manager: failed to login REST client: POST https://vc.example.com/rest/com/vmware/cis/session: 500'
  - id: vsphere-vcenter-unreachable
    reasons: [VCenterUnreachable]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider has no session with vCenter.
    advice: Test server, thumbprint and the credentials of ${infrastructureCluster} with `govc about` from the management cluster's network, and correct the one that fails.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherecluster_reconciler.go
    sample: VCenterAvailable=False VCenterUnreachable
  - id: vsphere-datacenter-missing
    phrases: [datacenter ']
    regex: datacenter '(?P<name>[^']+)' not found
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: vCenter shows the provider no datacenter ${name}.
    advice: Set `datacenter` to a path from `govc find / -type d`, in ${machineSettings}. If it is right, give the provider's vCenter user access to it.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/session/session.go
    sample: 'failed to create vCenter session: failed to find datacenter "dc2": datacenter ''dc2'' not found'
  - id: vsphere-datastore-missing
    phrases: [datastore ']
    regex: datastore '(?P<name>[^']+)' not found
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: vCenter shows the provider no datastore ${name}.
    advice: Set `datastore` to one from `govc find / -type s`, in ${machineSettings}. If it was renamed or is hidden from the provider's vCenter user, ask the vSphere team to undo that.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'VMProvisioned=False CloningFailed: unable to get datastore vsan-02 for "VSphereVM a/b": datastore ''vsan-02'' not found'
  - id: vsphere-network-missing
    phrases: [network ']
    regex: network '(?P<name>[^']+)' not found
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: vCenter shows the provider no network ${name}.
    advice: Set `networkName` to a port group from `govc ls network`, in ${machineSettings}. If it was renamed or is hidden from the provider's vCenter user, ask the vSphere team to undo that.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'error getting network specs: unable to find network "k8s": network ''k8s'' not found'
  - id: vsphere-folder-missing
    phrases: [folder ']
    regex: folder '(?P<name>[^']+)' not found
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: vCenter shows the provider no VM folder ${name}.
    advice: Have the folder created (`govc folder.create`) and opened to the provider's vCenter user, or set `folder` to one that exists, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'failed to reconcile VM: folder ''/dc/vm/k8s'' not found'
  - id: vsphere-resource-pool-missing
    phrases: [resource pool ']
    regex: resource pool '(?P<name>[^']+)' not found
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: vCenter shows the provider no resource pool ${name}.
    advice: Have the resource pool created again (turning DRS off removes all of them), or set `resourcePool` to one from `govc find / -type p`, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'unable to get resource pool for "VSphereVM a/b": resource pool ''/dc/host/c1/Resources/k8s'' not found'
  - id: vsphere-name-ambiguous
    phrases: [resolves to multiple]
    regex: path '(?P<name>[^']+)' resolves to multiple
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: Several objects in vCenter are named ${name}.
    advice: Replace ${name} with its full inventory path, in ${machineSettings}, or have the duplicate renamed.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/find/error.go
    sample: 'unable to find network "k8s": path ''k8s'' resolves to multiple networks'
  - id: vsphere-default-ambiguous
    phrases: [resolves to multiple instances]
    regex: default (?P<what>[\w ]+?) resolves to multiple
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: No ${what} is set, and vCenter has more than one.
    advice: Name the ${what} by its full inventory path, in ${machineSettings}.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/find/error.go
    sample: 'unable to get default datastore: default datastore resolves to multiple instances, please specify'
  - id: vsphere-storage-policy-missing
    phrases: [no pbm profile found with name]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: vCenter shows the provider no storage policy of that name.
    advice: Set `storagePolicyName` to one from `govc storage.policy.ls`, in ${machineSettings}, or have the policy created.
    source: https://github.com/vmware/govmomi/blob/v0.52.0/pbm/client.go
    sample: 'unable to get storageProfileID from name gold: no pbm profile found with name: "gold"'
  - id: vsphere-storage-policy-no-datastore
    phrases: [no compatible datastores found for storage policy, couldn't find specified datastore]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: No datastore that the VM may use satisfies its storage policy.
    advice: Ask the vSphere team to make a datastore of this compute cluster match the storage policy, and to end its maintenance mode if it is in it. Or change `datastore` or `storagePolicyName`, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'no compatible datastores found for storage policy: gold'
  - id: vsphere-storage-policy-service
    phrases: [unable to create pbm client, unable to check requirements for storage policy, unable to query disks associated profiles]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider's request to vCenter's storage policy service failed.
    advice: Ask the vSphere team to check that service (vmware-sps), and that the provider's vCenter user may view storage policies.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'unable to create pbm client for "VSphereVM a/b": POST "/pbm/sdk": 500'
  - id: vsphere-disk-smaller-than-template
    phrases: [can't resize template disk down]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The requested disk is smaller than the VM template's disk.
    advice: Raise `diskGiB` (or `additionalDisksGiB`) to at least the size of the template's disk, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'can''t resize template disk down, initial capacity is larger: 41943040KiB > 26214400KiB'
  - id: vsphere-template-has-no-disk
    phrases: [invalid disk count]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM template does not have the disk that the provider expects.
    advice: Import the OVA again, and set `template` to the new copy, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'error getting disk spec: Invalid disk count: 0'
  - id: vsphere-too-many-disks
    phrases: [all unit numbers are already in-use]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM has more disks than its controller can hold.
    advice: List fewer `dataDisks`, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/vcenter/clone.go
    sample: 'error getting data disks: all unit numbers are already in-use'
  - id: vsphere-cloning
    reasons: [Cloning, WaitingForClone]
    nature: normal
    meaning: vCenter is cloning the VM, or the provider is configuring the clone.
    advice: If it lasts, find the clone with `govc tasks`. A slow or queued task is for the vSphere team; with no task, restart ${controller}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: VMProvisioned=False Cloning
  - id: vsphere-cloning-failed
    reasons: [CloningFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider could not start the clone of the VM.
    advice: Compare the template, datastore, network, folder and resource pool with what `govc find` shows the provider's vCenter user. Correct the one that differs, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: VMProvisioned=False CloningFailed
  - id: vsphere-task-failed
    reasons: [TaskFailure, TaskFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: A vCenter task for the VM failed, and the provider retries it after a minute.
    advice: Send the VM's name and the failed task from `govc tasks -l` to the vSphere team. Usual causes are a full or unreachable datastore, and a VM too large for any host.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/util.go
    sample: VMProvisioned=False TaskFailure
  - id: vsphere-task-retry
    phrases: [last task failed retry after, 'Task found: Task failed', task is in state error]
    regex: ^(?!.*already in expected state)
    general: true
    nature: transient
    meaning: A vCenter task for the VM failed, and the provider retries it after a minute.
    advice: Send the VM's name and the failed task from `govc tasks -l` to the vSphere team.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/util.go
    sample: 'failed to reconcile VM: last task failed retry after 2026-01-10 10:21:00 +0000 UTC'
  - id: vsphere-powering-on
    reasons: [PoweringOn]
    nature: normal
    patience: 10m
    meaning: The VM exists and is being powered on.
    advice: If it lasts, ask the vSphere team whether a host has room for it, and whether DRS waits for someone to accept its placement.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: VMProvisioned=False PoweringOn
  - id: vsphere-power-on-failed
    reasons: [PoweringOnFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: vCenter refused the request to power on the VM.
    advice: Ask the vSphere team to check that the VM's host is connected, and that the provider's vCenter user may power on VMs.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: VMProvisioned=False PoweringOnFailed
  - id: vsphere-waiting-for-dhcp
    reasons: [WaitingForIPAllocation, WaitingForNetworkAddress, WaitingForNetworkAddresses]
    nature: normal
    patience: 5m
    meaning: The VM is powered on and has reported no IP address.
    advice: 'Ask the network team whether DHCP serves the VM''s port group and has free leases. If it does, or the address is static, open the VM''s console: the guest must boot and run VMware Tools.'
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherevm_controller.go
    sample: VMProvisioned=False WaitingForIPAllocation
  - id: vsphere-waiting-for-static-address
    reasons: [WaitingForStaticIPAllocation]
    nature: normal
    patience: 5m
    meaning: A network device has neither DHCP nor an address, so the VM is not cloned.
    advice: 'Set `dhcp4: true` or `addressesFromPools` on the device, in ${machineSettings}. If another controller fills in `ipAddrs`, restart it and check its pool.'
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherevm_controller.go
    sample: VMProvisioned=False WaitingForStaticIPAllocation
  - id: vsphere-waiting-for-claim
    reasons: [WaitingForIPAddress, IPAddressClaimsBeingCreated]
    nature: normal
    patience: 5m
    meaning: The VM waits for its IPAddressClaim to get an address.
    advice: Check that the pool in `addressesFromPools`, such as an InClusterIPPool, exists and has a free address. Then check that its IPAM provider is installed and running.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherevm_ipaddress_reconciler.go
    sample: 'IPAddressClaimed=False WaitingForIPAddress: 1/1 claims being processed'
  - id: vsphere-claim-not-created
    reasons: [IPAddressClaimNotFound, NotFulfilled]
    types: [IPAddressClaimed, IPAddressClaimsFulfilled, Ready, InfrastructureReady]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider could not create or update the VM's IPAddressClaim.
    advice: Give each item of `addressesFromPools` its apiGroup, kind and name, in ${machineSettings}. Check that Cluster API's core controller, which admits claims, is running.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherevm_ipaddress_reconciler.go
    sample: IPAddressClaimed=False IPAddressClaimNotFound
  - id: vsphere-pool-address-invalid
    phrases: [has invalid ip address, has invalid gateway, mismatched gateway and address IP families, already configured on device, do not have the same gateway]
    regex: IPAddress
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The address or gateway from the IP pool does not fit the VM's network device.
    advice: Give the pools of one device the same valid gateway, and remove a differing `gateway4` or `gateway6`, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/ipam/parse.go
    sample: the IPv4 Gateway for IPAddress a-0-0 does not match the Gateway4 already configured on device (index 0)
  - id: vsphere-pool-address-duplicate
    phrases: [is a duplicate of another address]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: Two IP pools gave the VM the same address.
    advice: Make the ranges of the pools in `addressesFromPools` distinct, then replace ${machine}, which has no Node yet.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/ipam/status.go
    sample: 'IPAddress shop/a-0-1 is a duplicate of another address: "192.0.2.7/24"'
  - id: vsphere-vm-not-found
    reasons: [NotFoundByBIOSUUID]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: vCenter no longer finds the VM by its BIOS UUID.
    advice: Ask the vSphere team whether the VM was deleted, or only unregistered or moved. Only if it is gone for good, delete ${machine} so that it is replaced; for a control plane Machine, first check that etcd has quorum without it.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: VMProvisioned=False NotFoundByBIOSUUID
  - id: vsphere-vm-not-found-logged
    phrases: [vm with bios uuid]
    regex: vm with bios uuid \S+ not found
    nature: transient
    pattern: infrastructure-not-ready
    meaning: vCenter no longer finds the VM by its BIOS UUID.
    advice: Ask the vSphere team whether the VM was deleted, or only unregistered or moved. Only if it is gone for good, delete ${machine} so that it is replaced; for a control plane Machine, first check that etcd has quorum without it.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: 'failed to reconcile VM: vm with bios uuid cbb9d31c-3221 not found'
  - id: vsphere-vm-removed
    phrases: [The vm was removed from infra, Unable to find VM by BIOS UUID]
    nature: permanent
    pattern: infrastructure-not-ready
    fixedIn: [v1.8.0]
    meaning: The provider did not find the VM in vCenter, and marked the Machine as failed for good.
    advice: Check with `govc vm.info -vm.uuid UUID` that the VM is gone. If so, delete ${machine}; for a control plane Machine, first check that etcd has quorum without it. If ${machine} then stays in Deleting, delete its VSphereMachine too.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/1396
    sample: Unable to find VM by BIOS UUID 3d8fda53. The vm was removed from infra
  - id: vsphere-tags-not-attached
    reasons: [TagsAttachmentFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider cannot attach the vSphere tags to the VM.
    advice: Put tag IDs (urn:vmomi:...), not names, in `tagIDs`, in ${machineSettings}. The provider's vCenter user needs the privilege to assign tags.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: 'VMProvisioned=False TagsAttachmentFailed: failed to attach tags [gold] to VM a'
  - id: vsphere-pci-device-detached
    reasons: [NotFound]
    types: [PCIDevicesDetached]
    kinds: [VSphereVM]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: A PCI device in the VM's spec is missing from the running VM.
    advice: The provider adds devices only while a VM is off. Drain ${node} and power its VM off, and the provider adds the device and starts it again.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: 'VSphereVM/a: PCIDevicesDetached=False NotFound'
  - id: vsphere-hardware-upgrade-failed
    phrases: [error trigging upgrade op, failed to parse hardware version]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider cannot raise the VM's hardware version.
    advice: Set `hardwareVersion` to a vmx-NN that every host supports, in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/service.go
    sample: 'error trigging upgrade op for machine a: ServerFaultCode: not supported'
  - id: vsphere-vm-group-missing
    phrases: [cannot find VM group]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The DRS VM group of the failure domain does not exist.
    advice: Ask the vSphere team to create the VM group that the VSphereFailureDomain names in topology.hosts.vmGroupName, with its affinity rule to the host group.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/cluster/vmgroup.go
    sample: 'unable to find VM Group zone-a: cannot find VM group zone-a'
  - id: vsphere-guest-shutting-down
    reasons: [GuestSoftPowerOffInProgress]
    nature: normal
    patience: 10m
    meaning: The provider waits for the guest to shut down before it deletes the VM.
    advice: 'With `powerOffMode: soft` it waits for ever. Set spec.powerOffMode of the VSphereVM to trySoft or hard.'
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/power.go
    sample: GuestSoftPowerOffSucceeded=False GuestSoftPowerOffInProgress
  - id: vsphere-guest-shutting-down-new
    reasons: [InProgress]
    types: [GuestSoftPowerOffSucceeded]
    kinds: [VSphereVM]
    nature: normal
    patience: 10m
    meaning: The provider waits for the guest to shut down before it deletes the VM.
    advice: 'With `powerOffMode: soft` it waits for ever. Set spec.powerOffMode of the VSphereVM to trySoft or hard.'
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/power.go
    sample: 'VSphereVM/a: GuestSoftPowerOffSucceeded=False InProgress'
  - id: vsphere-guest-shutdown-failed
    reasons: [GuestSoftPowerOffFailed, Failed]
    phrases: [unable to trigger soft power off, VMware Tools not installed on VM]
    nature: transient
    pattern: infrastructure-not-deleted
    meaning: VMware Tools cannot shut the guest down.
    advice: Set spec.powerOffMode of the VSphereVM to trySoft or hard, so that the provider powers the VM off.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/power.go
    sample: 'GuestSoftPowerOffSucceeded=False GuestSoftPowerOffFailed: unable to trigger soft power off because guest state change is not supported on VM a.'
  - id: vsphere-vm-not-destroyed
    phrases: [failed to destroy VM]
    general: true
    nature: transient
    pattern: infrastructure-not-deleted
    meaning: The provider cannot delete the VM in vCenter.
    advice: 'Ask the vSphere team what holds the VM: a disconnected host, a running task such as a backup, or a missing privilege to delete VMs.'
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherevm_controller.go
    sample: 'failed to destroy VM: ServerFaultCode: fault'
  - id: vsphere-waiting-for-cluster
    reasons: [WaitingForClusterInfrastructure, WaitingForClusterInfrastructureReady]
    kinds: [VSphereMachine]
    nature: normal
    meaning: The VM is not created until the VSphereCluster is ready.
    advice: 'If it lasts, clear the false condition of ${infrastructureCluster}: usually its vCenter login, its network or its load balancer.'
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspheremachine_controller.go
    sample: 'VSphereMachine/a: VMProvisioned=False WaitingForClusterInfrastructure'
  - id: vsphere-not-provisioned
    reasons: [NotProvisioned]
    types: [VirtualMachineProvisioned]
    kinds: [VSphereVM, VSphereMachine]
    nature: normal
    meaning: The VM is not ready yet, and this condition does not say at which step.
    advice: The VSphereVM's old-style VMProvisioned condition names the step. If the VM is powered on, ask the network team whether DHCP gave it an address.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherevm_controller.go
    sample: 'VSphereVM/a: VirtualMachineProvisioned=False NotProvisioned'
  - id: vsphere-identity-secret-missing
    reasons: [SecretNotAvailable]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The Secret of the VSphereClusterIdentity cannot be read.
    advice: Create the Secret that its spec.secretName names, with username and password, in the provider's own namespace.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vsphereclusteridentity_controller.go
    sample: CredentialsAvailable=False SecretNotAvailable
  - id: vsphere-identity-secret-taken
    reasons: [SecretInUse, SecretAlreadyInUse]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The identity's Secret belongs to another cluster or identity.
    advice: Copy the credentials to a new Secret with no owner, and name it in the VSphereClusterIdentity's spec.secretName.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vsphereclusteridentity_controller.go
    sample: CredentialsAvailable=False SecretInUse
  - id: vsphere-identity-secret-not-owned
    reasons: [SecretOwnerReferenceFailed, SettingSecretOwnerReferenceFailed]
    nature: transient
    meaning: The provider cannot make the identity the owner of its Secret.
    advice: Let the provider's service account update that Secret, and exempt it from any admission policy that refuses the update.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vsphereclusteridentity_controller.go
    sample: CredentialsAvailable=False SecretOwnerReferenceFailed
  - id: vsphere-identity-not-ready
    phrases: [identity isn't ready to be used yet]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The cluster's VSphereClusterIdentity is not ready.
    advice: Check that the Secret in the identity's spec.secretName is in the provider's own namespace, and belongs to no other cluster or identity.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/identity/identity.go
    sample: 'failed to get credentials from IdentityRef: identity isn''t ready to be used yet'
  - id: vsphere-identity-not-allowed
    phrases: [no namespaces are allowed to use this identity, is not allowed to use specifified identity]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VSphereClusterIdentity does not allow this namespace.
    advice: Make the identity's spec.allowedNamespaces.selector match the labels of ${namespace}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/identity/identity.go
    sample: namespace shop is not allowed to use specifified identity
  - id: vsphere-cluster-modules-failed
    reasons: [ClusterModuleSetupFailed]
    nature: transient
    meaning: The provider cannot set up the cluster modules that spread VMs over hosts.
    advice: Check that each template's resource pool is in a compute cluster, and that the provider's vCenter user may edit that cluster. To do without them, set spec.disableClusterModule on ${infrastructureCluster}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/clustermodule_reconciler.go
    sample: ClusterModulesAvailable=False ClusterModuleSetupFailed
  - id: vsphere-cluster-modules-unsupported
    reasons: [VCenterVersionIncompatible, MissingVCenterVersion, InvalidVCenterVersion]
    nature: normal
    meaning: vCenter's version is unknown or too old for cluster modules, so VMs are not spread over hosts.
    advice: This does not stop a rollout. Anti-affinity needs vCenter 7 or later.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/clustermodule_reconciler.go
    sample: ClusterModulesAvailable=False VCenterVersionIncompatible
  - id: vsphere-zones-pending
    reasons: [WaitingForFailureDomainStatus]
    nature: normal
    patience: 5m
    meaning: A VSphereDeploymentZone has not reported whether it is ready.
    advice: Find it with `kubectl get vspheredeploymentzones -o yaml`. Check that its VSphereFailureDomain exists, or leave it out of the VSphereCluster's failureDomainSelector.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherecluster_reconciler.go
    sample: FailureDomainsAvailable=False WaitingForFailureDomainStatus
  - id: vsphere-zones-skipped
    reasons: [FailureDomainsSkipped]
    nature: transient
    meaning: A VSphereDeploymentZone is not ready, so the cluster does not use it.
    advice: Find the zone whose status.ready is false with `kubectl get vspheredeploymentzones -o yaml`, and restore the vCenter object that its condition names.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspherecluster_reconciler.go
    sample: FailureDomainsAvailable=False FailureDomainsSkipped
  - id: vsphere-zone-tag-missing
    reasons: [FailureDomainRegionMisconfigured, FailureDomainZoneMisconfigured, RegionMisconfigured, ZoneMisconfigured]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The failure domain's region or zone tag is not on its vCenter object.
    advice: Ask the vSphere team to attach the tag that the VSphereFailureDomain names, in its tagCategory, to the datacenter, compute cluster or hosts.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspheredeploymentzone_controller_domain.go
    sample: VSphereFailureDomainValidated=False FailureDomainZoneMisconfigured
  - id: vsphere-zone-object-missing
    reasons: [ComputeClusterNotFound, DatastoreNotFound, NetworkNotFound]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The failure domain names a compute cluster, datastore or network that is not found.
    advice: Have that object restored under its name and opened to the provider's vCenter user. A VSphereFailureDomain cannot be edited, so another name needs a new one.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspheredeploymentzone_controller_domain.go
    sample: 'VSphereFailureDomainValidated=False DatastoreNotFound: datastore ds2 is misconfigured'
  - id: vsphere-zone-placement-missing
    reasons: [ResourcePoolNotFound, FolderNotFound]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The zone's resource pool or folder is not found where the zone expects it.
    advice: Correct spec.placementConstraint of the VSphereDeploymentZone. Its resource pool must belong to the failure domain's compute cluster.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspheredeploymentzone_controller.go
    sample: 'PlacementConstraintMet=False FolderNotFound: folder k8s is misconfigured'
  - id: vsphere-zone-affinity-missing
    reasons: [HostsMisconfigured]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: No DRS rule ties the failure domain's VM group to its host group.
    advice: Ask the vSphere team for a VM-to-host affinity rule between the two groups in the VSphereFailureDomain's topology.hosts.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspheredeploymentzone_controller_domain.go
    sample: 'VSphereFailureDomainValidated=False HostsMisconfigured: vm host affinity does not exist'
  - id: vsphere-zone-in-use
    phrases: [blocking VSphereDeploymentZone deletion]
    nature: transient
    meaning: A VSphereDeploymentZone is being deleted while Machines still use it.
    advice: Move the pools to another failureDomain. The zone goes when its last Machine has been replaced.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspheredeploymentzone_controller.go
    sample: 'blocking VSphereDeploymentZone deletion: currently in use by Machines a, b'
  - id: vsphere-template-immutable
    phrases: [VSphereMachineTemplate spec.template.spec field is immutable]
    nature: permanent
    meaning: A VSphereMachineTemplate cannot be edited.
    advice: Create a copy with the change under a new name, and point the control plane, pool or ClusterClass at the copy.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/internal/webhooks/vspheremachinetemplate.go
    sample: VSphereMachineTemplate spec.template.spec field is immutable. Please create a new resource instead.
  - id: vsphere-vm-object-refused
    reasons: [VMCreationFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The Supervisor refused the provider's VirtualMachine.
    advice: Check that the vSphere Namespace has the VM class, the image, the storage policy and enough quota, and that VM Operator's pods are running.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/vmoperator/vmopmachine.go
    sample: 'VMProvisioned=False VMCreationFailed: failed to create or update VirtualMachine'
  - id: vsphere-vm-operator-creating
    reasons: [VMProvisionStarted]
    nature: normal
    meaning: VM Operator is creating the VM.
    advice: If it lasts, ask the vSphere team about the VM's deploy task in vCenter, and whether the content library has downloaded the image.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/vmoperator/vmopmachine.go
    sample: VMProvisioned=False VMProvisionStarted
  - id: vsphere-vm-operator-creating-new
    reasons: [Provisioning]
    types: [VirtualMachineProvisioned]
    kinds: [VSphereMachine]
    nature: normal
    meaning: VM Operator is creating the VM.
    advice: If it lasts, ask the vSphere team about the VM's deploy task in vCenter, and whether the content library has downloaded the image.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/vmoperator/vmopmachine.go
    sample: 'VSphereMachine/a: VirtualMachineProvisioned=False Provisioning'
  - id: vsphere-waiting-for-bios-uuid
    reasons: [WaitingForBIOSUUID]
    nature: normal
    patience: 5m
    meaning: VM Operator has not reported the VM's BIOS UUID yet.
    advice: If it lasts, ask the Supervisor's administrator to check that VM Operator runs and reaches vCenter.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/vmoperator/vmopmachine.go
    sample: VMProvisioned=False WaitingForBIOSUUID
  - id: vsphere-waiting-for-vm-group
    reasons: [WaitingForVirtualMachineGroup]
    nature: normal
    patience: 10m
    meaning: The VM waits to be listed in the cluster's VirtualMachineGroup, which chooses its zone.
    advice: The group is made only when every pool's VSphereMachines exist, so resume or repair the pool that has not made its Machines. Before v1.15.3 a surge Machine also blocks it, and the provider needs an upgrade.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/vmoperator/vmopmachine.go
    sample: VirtualMachineProvisioned=False WaitingForVirtualMachineGroup
  - id: vsphere-resource-policy-failed
    reasons: [ResourcePolicyCreationFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider cannot create the cluster's VirtualMachineSetResourcePolicy.
    advice: Ask the Supervisor's administrator to check that VM Operator and its webhook are running.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vmware/vspherecluster_reconciler.go
    sample: ResourcePolicyReady=False ResourcePolicyCreationFailed
  - id: vsphere-cluster-network-failed
    reasons: [ClusterNetworkProvisionFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: NSX has not made the cluster's network ready.
    advice: Send the status of the cluster's VirtualNetwork or SubnetSet to the NSX team. Ask whether the namespace's IP blocks have room, and whether NCP runs on the Supervisor.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/network/nsxt_provider.go
    sample: ClusterNetworkReady=False ClusterNetworkProvisionFailed
  - id: vsphere-load-balancer-failed
    reasons: [LoadBalancerCreationFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider cannot create or read the control plane's VirtualMachineService.
    advice: Ask the Supervisor's administrator to check VM Operator's webhook, and the namespace's quota of Services.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/vmoperator/control_plane_endpoint.go
    sample: LoadBalancerReady=False LoadBalancerCreationFailed
  - id: vsphere-load-balancer-no-address
    reasons: [WaitingForLoadBalancerIP, WaitingForIP]
    kinds: [VSphereCluster, Cluster]
    nature: normal
    patience: 5m
    meaning: The control plane's load balancer has no address yet.
    advice: Ask the network team whether the load balancer (NSX, Avi or HAProxy) is healthy and has a free address in its ingress range.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/vmoperator/control_plane_endpoint.go
    sample: LoadBalancerReady=False WaitingForLoadBalancerIP
  - id: vsphere-service-accounts-failed
    reasons: [ProviderServiceAccountsReconciliationFailed]
    nature: transient
    meaning: The provider cannot copy the Supervisor's service account tokens into the cluster.
    advice: The CSI driver and cloud provider need them. Restore the Supervisor's access to ${endpoint}, and exempt the vmware-system namespaces from the cluster's admission policies.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vmware/serviceaccount_controller.go
    sample: ProviderServiceAccountsReady=False ProviderServiceAccountsReconciliationFailed
  - id: vsphere-supervisor-service-failed
    reasons: [SupervisorHeadlessServiceSetupFailed]
    nature: transient
    meaning: The provider cannot publish the Supervisor's address inside the cluster.
    advice: Check that the Supervisor's own API server Service has a load balancer address, and that the Supervisor reaches ${endpoint}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vmware/servicediscovery_controller.go
    sample: ServiceDiscoveryReady=False SupervisorHeadlessServiceSetupFailed
  - id: vsphere-session-check-denied
    phrases: [session is active]
    regex: Permission to perform this operation was denied
    nature: normal
    fixedIn: [v1.9.0]
    meaning: The provider's vCenter user may not check its own session, so the provider logs in again each time.
    advice: This alone stops nothing, but the sessions can overload vCenter. Upgrade the provider, or give its user the privilege Sessions.ValidateSession.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/8458b63a0280a614cf38acb2928c7a6d1e66fb2f
    sample: 'session "msg"="error checking if session is active" "error"="ServerFaultCode: Permission to perform this operation was denied."'
  - id: vsphere-session-renewed
    phrases: [session is active, to logout session, to logout REST session]
    regex: not authenticated|401 Unauthorized
    nature: normal
    meaning: The provider's vCenter session has expired, and it logs in again.
    advice: Nothing is needed. If a login error follows, that error is the cause.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/session/session.go
    sample: '"Failed to logout session" err="ServerFaultCode: The session is not authenticated."'
  - id: vsphere-keep-alive-hang
    phrases: ['rest client session expired, clearing session', failed to keep alive govmomi client, failed to keep alive rest client]
    endedBy: cached vSphere client session
    nature: transient
    fixedIn: [v1.7.7, v1.8.10, v1.9.4, v1.10.1]
    meaning: The provider lost its vCenter session, after which its keep-alive can hang every reconcile.
    advice: If no VM has changed since, restart ${controller}. To prevent it, upgrade the provider or start it with --enable-keep-alive=false.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/82bee4904d997290bad31cfc2ef3b0fe64e26202
    sample: session.go:298] "REST client session expired, clearing session" controller="vspherevm"
  - id: vsphere-task-watch-panic
    phrases: [govmomi.reconcileVSphereVMOnTaskCompletion.func]
    nature: transient
    pattern: controller-down
    fixedIn: [v1.16.0]
    meaning: The provider crashed while it waited for a vCenter task.
    advice: Upgrade the provider. Until then it carries on after each restart.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/57769015405910a60dd159a41474fa550b18f5d3
    sample: sigs.k8s.io/cluster-api-provider-vsphere/pkg/services/govmomi.reconcileVSphereVMOnTaskCompletion.func1()
  - id: vsphere-disk-size-unset
    phrases: [can't resize template disk down]
    regex: '> 0KiB'
    nature: permanent
    pattern: infrastructure-not-ready
    fixedIn: [v1.6.0]
    meaning: The machine template sets no disk size, which this provider takes for zero.
    advice: Set `diskGiB` to at least the size of the template's disk, in ${machineSettings}, or upgrade the provider.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/19c5deb79e97a8cd9d546ec39db3f29231bbcb91
    sample: 'can''t resize template disk down, initial capacity is larger: 20971520KiB > 0KiB'
  - id: vsphere-ipv6-gateway-required
    phrases: ['has invalid gateway: "', 'has invalid gateway: \"']
    regex: 'IPAddress \S+ has invalid gateway: \\?"\\?"'
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The IP pool gives no gateway, and this provider demands one.
    advice: Set spec.gateway on the pool, or upgrade the provider to v1.8.2 or later.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/13c59a4df0f0636b2cad012444c86d86e356f294
    sample: 'IPAddress shop/a-0-0 has invalid gateway: ""'
  - id: vsphere-already-powered
    phrases: [cannot be performed in the current state (Powered o]
    nature: transient
    fixedIn: [v1.13.0]
    meaning: A vCenter task failed on the VM's power state, often one that it already had.
    advice: The provider looks again after a minute. If the failure stays, restart ${controller}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/ecd6fe68c31d8c5f91658c7d9e94c8b059e9cdda
    sample: 'VMProvisioned=False TaskFailure: The attempted operation cannot be performed in the current state (Powered on).'
  - id: vsphere-ncp-version-unparsed
    phrases: [failed to check if NCP supports firewall rules]
    regex: Invalid character
    nature: permanent
    pattern: infrastructure-not-ready
    fixedIn: [v1.9.2, v1.10.0]
    meaning: The provider cannot read an NSX Container Plugin version that has four parts.
    advice: Ask the Supervisor's administrator for a Supervisor update with a newer vSphere provider.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/7828bdcb5972c702869733e327742f0e7d1bffff
    sample: 'failed to check if NCP supports firewall rules enforcement on GC T1 router: Invalid character(s) found in patch number "1.3"'
  - id: vsphere-rewrites-immutable-field
    phrases: [field is immutable]
    regex: virtualmachine.*spec\.(imageName|className|storageClass)\b[^,]{0,120}field is immutable
    nature: permanent
    pattern: infrastructure-not-ready
    fixedIn: [v1.7.5, v1.8.7, v1.9.0]
    meaning: The provider tries to change a field of an existing VirtualMachine, and VM Operator refuses.
    advice: Ask the Supervisor's administrator for an update with a newer vSphere provider, which leaves those fields alone.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/d36389cfec055555e628d1fa3341b489ae3f841a
    sample: 'failed to create or update VirtualMachine: admission webhook "default.validating.virtualmachine.vmoperator.vmware.com" denied the request: spec.imageName: Invalid value: "a": field is immutable'
  - id: vsphere-rewrites-resource-policy
    phrases: [resourcePolicyName]
    regex: resourcePolicyName\b[^,]{0,120}field is immutable
    nature: permanent
    pattern: infrastructure-not-ready
    fixedIn: [v1.7.6, v1.8.8, v1.9.0]
    meaning: The provider tries to change a VirtualMachine's resource policy, and VM Operator refuses.
    advice: Ask the Supervisor's administrator for an update with a newer vSphere provider, which leaves that field alone.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/ab9ebdab37db0ae957b09749d07d5d25dd63221f
    sample: 'denied the request: spec.resourcePolicyName: Invalid value: "shop": field is immutable'
  - id: vsphere-vm-group-counts-machines
    phrases: [Waiting for VSphereMachines required for the initial placement (expected]
    nature: normal
    patience: 10m
    meaning: The provider counts the pools' Machines before it makes the VirtualMachineGroup that new VMs wait for.
    advice: If the current count is above the expected one, it waits for ever. Ask the Supervisor's administrator for an update with provider v1.15.3 or later.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/81eb9e932e6cf64f6d7f8fc2ee51077de7ea7274
    sample: Waiting for VSphereMachines required for the initial placement (expected 3, current 4)
  - id: vsphere-cluster-module-unverified
    phrases: [failed to verify cluster module]
    nature: transient
    meaning: The provider cannot look up a cluster module in vCenter.
    advice: Ask the vSphere team to check vCenter's vAPI Endpoint service, then restart ${controller} for a new session. The look-up is lighter from v1.7.5 and v1.8.5.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/commit/392880e93967d0aac39b7dad6706675a0ff3d5a6
    sample: 'ClusterModulesAvailable=False ClusterModuleSetupFailed: failed to verify cluster module "52ab"'
  - id: vsphere-harmless-look-up
    phrases: ['Task failed to power vm, but VM is already in expected state', VM not found by instance uuid or inventory path]
    nature: normal
    meaning: The provider found the VM not yet made, or already in the power state that it wants.
    advice: Nothing is needed, as the provider goes on with the next step.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/pkg/services/govmomi/util.go
    sample: 'Task found: Task failed to power vm, but VM is already in expected state'
  - id: vsphere-zone-not-owner
    phrases: [failed to update owner references of failure domain]
    nature: transient
    meaning: The provider cannot make the zone an owner of its VSphereFailureDomain.
    advice: Check that the provider's webhook answers, and exempt VSphereFailureDomains from any admission policy that refuses the update.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.15.3/controllers/vspheredeploymentzone_controller_domain.go
    sample: 'FailureDomainValidated=False ValidationFailed: failed to update owner references of failure domain'
  - id: vsphere-claimed-address-invalid
    reasons: [IPAddressInvalid]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The provider cannot use the address that the IP pool gave the VM.
    advice: Correct the pool's addresses, prefix and gateway, then replace ${machine}, which has no Node yet.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/blob/v1.6.0/pkg/services/govmomi/service.go
    sample: IPAddressClaimed=False IPAddressInvalid
