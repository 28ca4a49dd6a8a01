schemaVersion: 1
component: vm-operator
tracker: https://github.com/vmware-tanzu/vm-operator/issues
needs: [VSphere, WCP]
entries:
  - id: vmop-class-missing
    phrases: [virtualmachineclass]
    regex: machineclass(es)?(\.\S+)? \S+ not found
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM class is missing from the namespace.
    advice: Add the VM class to the vSphere Namespace, under VM Service in vCenter. Or choose one from `kubectl get virtualmachineclass`, in ${machineSettings}.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm_utils.go
    sample: 'VirtualMachineClassReady=False NotFound: virtualmachineclasses.vmoperator.vmware.com "best-effort-large" not found'
  - id: vmop-image-missing
    phrases: [virtualmachineimage, no VM image exists]
    regex: machineimages?(\.\S+)? \S+ not found|no VM image exists
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM image is missing from the namespace.
    advice: Check that the namespace's content library has this image, and has synchronized. `kubectl get virtualmachineimage,clustervirtualmachineimage` lists what it offers.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm_utils.go
    sample: 'VirtualMachineImageReady=False NotFound: clustervirtualmachineimages.vmoperator.vmware.com "vmi-0a1b" not found'
  - id: vmop-class-not-bound
    reasons: [VirtualMachineClassBindingNotFound, VirtualMachineClassNotFound]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM class is missing from the namespace.
    advice: Add the VM class to the vSphere Namespace, under VM Service in vCenter. Or choose one from `kubectl get virtualmachineclassbinding`, in ${machineSettings}.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.8.1/pkg/vmprovider/providers/vsphere/vmprovider_vm_utils.go
    sample: VMProvisioned=False VirtualMachineClassBindingNotFound
  - id: vmop-class-unreadable
    reasons: [NotFound, GetError, Forbidden, InternalError]
    types: [VirtualMachineClassReady]
    kinds: [VirtualMachine]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: VM Operator cannot read the VM's class.
    advice: If `kubectl get virtualmachineclass` does not list it, have it added to the vSphere Namespace. Otherwise send this condition to the Supervisor's administrator.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm_utils.go
    sample: 'VirtualMachine/a: VirtualMachineClassReady=False GetError'
  - id: vmop-library-not-bound
    reasons: [ContentSourceBindingNotFound, ContentLibraryProviderNotFound, VirtualMachineImageNotFound]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM image is missing from the namespace, or its content library is.
    advice: Check that the namespace's content library has this image, and has synchronized. If the library was replaced, add the new one to the vSphere Namespace.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.8.1/pkg/vmprovider/providers/vsphere/vmprovider_vm_utils.go
    sample: VMProvisioned=False ContentSourceBindingNotFound
  - id: vmop-image-ambiguous
    phrases: [multiple VM images exist for]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: Several content libraries offer a VM image of this name.
    advice: Find the copies with `kubectl get virtualmachineimage,clustervirtualmachineimage`. Ask the vSphere team to leave only one of those libraries on the namespace.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/util/vmopv1/vm.go
    sample: multiple VM images exist for "ob-123-photon-5" in namespace and cluster scope
  - id: vmop-image-not-ready
    reasons: [VirtualMachineImageNotReady, VirtualMachineImageProviderNotReady, VirtualMachineImageNotSynced]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The VM image's content library item is not ready or not synchronized.
    advice: Ask the vSphere team to synchronize the item (`govc library.sync`), and to check the library's subscription URL, certificate and free space.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/controllers/contentlibrary/utils/controller_builder.go
    sample: 'VirtualMachineImageReady=False VirtualMachineImageProviderNotReady: Provider item is not in ready condition'
  - id: vmop-image-not-trusted
    reasons: [VirtualMachineImageProviderSecurityNotCompliant]
    nature: transient
    patience: 2m
    pattern: infrastructure-not-ready
    meaning: The content library has not marked the VM image as passing its security policy.
    advice: Ask the vSphere team to import the image again with its manifest and certificate, or to trust its signing certificate.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/controllers/contentlibrary/utils/controller_builder.go
    sample: VirtualMachineImageReady=False VirtualMachineImageProviderSecurityNotCompliant
  - id: vmop-image-unusable
    reasons: [NotReady, NotSet, UnknownKind, NotSupported, Unknown]
    types: [VirtualMachineImageReady]
    kinds: [VirtualMachine]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: VM Operator cannot use the image that the VM names.
    advice: Choose a release whose image `kubectl get virtualmachineimage,clustervirtualmachineimage` lists as ready, or have the content library synchronized.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm_utils.go
    sample: 'VirtualMachine/a: VirtualMachineImageReady=False NotReady'
  - id: vmop-image-caching
    reasons: [NotReady]
    types: [VirtualMachineConditionImageCacheReady]
    kinds: [VirtualMachine]
    nature: normal
    meaning: The image is being copied to the VM's datastore.
    advice: The first VM of a release waits for this. If it lasts, ask the vSphere team about the copy task and the datastore's free space.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/errors/vmicache_not_ready_error.go
    sample: 'VirtualMachine/a: VirtualMachineConditionImageCacheReady=False NotReady'
  - id: vmop-storage-quota
    phrases: [insufficient storage quota]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: There is no room in the namespace's storage quota for the VM or its volumes.
    advice: Ask the vSphere team to raise the vSphere Namespace's limit for that storage policy, or delete volumes that are no longer needed. A rollout needs room for one more node's disks.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/docs/concepts/workloads/vm.md
    sample: 'VMProvisioned=False VMCreationFailed: denied the request: Operation denied due to insufficient storage quota for storage policy'
  - id: vmop-storage-policy-not-assigned
    phrases: [Storage policy is not associated with the namespace, 'spec.storageClass: Invalid value']
    regex: Storage policy (is not associated|\S+ does not exist)
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM's storage policy is not assigned to the namespace.
    advice: Ask the vSphere team to add the storage policy to the vSphere Namespace, or set `storageClass` to one that it has, in ${machineSettings}.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/webhooks/virtualmachine/validation/virtualmachine_validator.go
    sample: 'spec.storageClass: Invalid value: "gold": Storage policy is not associated with the namespace retail'
  - id: vmop-storage-not-ready
    reasons: [NotFound, StorageClassRequired, GetError, Forbidden]
    types: [VirtualMachineStorageReady]
    kinds: [VirtualMachine]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: VM Operator cannot find the storage class or a volume claim of the VM.
    advice: Set `storageClass` to one that the vSphere Namespace has, in ${machineSettings}, or have its storage policy added again.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm.go
    sample: 'VirtualMachine/a: VirtualMachineStorageReady=False NotFound'
  - id: vmop-bootstrap-missing
    reasons: [NotFound, RequiredKeyNotFound, GetError, Forbidden]
    types: [VirtualMachineBootstrapReady]
    kinds: [VirtualMachine]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The Secret with the VM's bootstrap data is missing or lacks its key.
    advice: Check the Secret in spec.bootstrap.dataSecretName of ${machine}. If it is gone, replace that Machine, which has no Node yet.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm_utils.go
    sample: 'VirtualMachine/a: VirtualMachineBootstrapReady=False RequiredKeyNotFound'
  - id: vmop-resource-policy-missing
    reasons: [NotFound, NotReady, GetError]
    types: [VirtualMachineConditionVMSetResourcePolicyReady]
    kinds: [VirtualMachine]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The cluster's VirtualMachineSetResourcePolicy is missing or is being deleted.
    advice: The vSphere provider makes it from the VSphereCluster. Check that ${cluster} is not paused and that the provider runs.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm_utils.go
    sample: 'VirtualMachine/a: VirtualMachineConditionVMSetResourcePolicyReady=False NotFound'
  - id: vmop-interface-pending
    phrases: [network interface is not ready yet]
    nature: normal
    patience: 5m
    meaning: The VM waits for its network interface to get a port and an address.
    advice: If it lasts, ask the network team whether the workload network has a free IP address, and whether NCP or the network operator runs on the Supervisor.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/network/network.go
    sample: 'VirtualMachineNetworkReady=False NotReady: network interface "eth0" error: network interface is not ready yet'
  - id: vmop-interface-failed
    phrases: ['network interface failure:', 'network interface is not ready:']
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The Supervisor's network provider cannot set up the VM's interface.
    advice: Send the status of the VM's NetworkInterface, VirtualNetworkInterface or SubnetPort to the network team. Ask them to add addresses if the workload network's IP range is used up.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/network/network.go
    sample: 'VirtualMachineNetworkReady=False NotReady: network interface "eth0" error: network interface failure: CannotAllocIP - no address'
  - id: vmop-network-not-ready
    reasons: [NotReady]
    types: [VirtualMachineNetworkReady]
    kinds: [VirtualMachine]
    nature: normal
    patience: 5m
    meaning: The VM is not created until its network interfaces are ready.
    advice: If it lasts, send this condition and the status of the VM's NetworkInterface, VirtualNetworkInterface or SubnetPort to the network team.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm.go
    sample: 'VirtualMachine/a: VirtualMachineNetworkReady=False NotReady'
  - id: vmop-no-placement
    phrases: [no placement recommendation, PlaceVM failed, PlaceVmsXCluster failed, no valid placement action]
    general: true
    nature: transient
    pattern: infrastructure-not-ready
    meaning: DRS has found no host and datastore for the VM.
    advice: Ask the vSphere team whether DRS is on, and whether the zone has room for the VM class's reservations and a datastore for the storage policy. Or choose a smaller VM class, in ${machineSettings}.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/placement/zone_placement.go
    sample: 'VirtualMachineConditionPlacementReady=False NotReady: no placement recommendations'
  - id: vmop-no-zone
    phrases: [no placement candidates, failed to get placement candidates, no candidates remaining after applying zone constraints]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: No zone of the namespace can take the VM.
    advice: Compare the pool's failureDomain, and the zones of its volumes, with the zones of the vSphere Namespace. Have the zone added, or change the failureDomain.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/placement/zone_placement.go
    sample: 'VirtualMachineConditionPlacementReady=False NotReady: no placement candidates'
  - id: vmop-group-placement
    reasons: [PendingPlacement]
    nature: normal
    patience: 10m
    meaning: The VM waits for its VirtualMachineGroup to be placed.
    advice: If it lasts, ask the vSphere team whether one zone has room for all the VMs of the pool.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm_group.go
    sample: PlacementReady=False PendingPlacement
  - id: vmop-not-placed
    reasons: [NotReady]
    types: [VirtualMachineConditionPlacementReady]
    kinds: [VirtualMachine]
    nature: normal
    patience: 10m
    meaning: The VM has no zone, host and datastore yet.
    advice: A VM of a VirtualMachineGroup waits for the group. If it lasts, send this condition to the vSphere team, and ask whether the zone has room for the VM class and a datastore for the storage policy.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm.go
    sample: 'VirtualMachine/a: VirtualMachineConditionPlacementReady=False NotReady'
  - id: vmop-group-not-linked
    reasons: [NotFound, NotMember, Error]
    types: [GroupLinked]
    kinds: [VirtualMachine]
    nature: normal
    patience: 10m
    meaning: The VirtualMachineGroup in the VM's spec.groupName cannot be read or does not list the VM, which is not placed until it does.
    advice: If it lasts, check that ${cluster} is not paused and that the vSphere provider runs, and send the group's spec.bootOrder to the Supervisor's administrator.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/util/vmopv1/vmgroup.go
    sample: 'VirtualMachine/a: GroupLinked=False NotMember'
  - id: vmop-create-failed
    reasons: [Error]
    types: [VirtualMachineCreated, VirtualMachineConditionPlacementReady]
    kinds: [VirtualMachine]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: vCenter failed to create the VM.
    advice: Send the VM's name and this condition to the vSphere team. Ask about its failed deploy task, the content library item and the datastore's free space.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmprovider_vm.go
    sample: 'VirtualMachine/a: VirtualMachineCreated=False Error'
  - id: vmop-volumes-pending
    phrases: [one or more persistent volumes is pending, not attached to VM]
    regex: persistent volume
    nature: normal
    patience: 10m
    meaning: The VM is not powered on until its volumes are attached.
    advice: If it lasts, describe the VM's PersistentVolumeClaims on the Supervisor. A pending one needs storage quota; a bound one needs the Supervisor's CSI controller.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/session/session_vm_update.go
    sample: 'persistent volume: shop-np-1-containerd not attached to VM'
  - id: vmop-hardware-too-old
    phrases: [for PersistentVolumes. Minimum supported hardware version]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM's hardware version is too old for persistent volumes.
    advice: Choose a newer image, or raise `minHardwareVersion`, in ${machineSettings}.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/controllers/virtualmachine/volume/volume_controller.go
    sample: vm has an unsupported hardware version 13 for PersistentVolumes. Minimum supported hardware version 15
  - id: vmop-tools-not-running
    reasons: [VirtualMachineToolsNotRunning]
    nature: normal
    patience: 10m
    meaning: VMware Tools has not started in the guest, so the VM reports no address.
    advice: If it lasts, open the VM's console in vCenter to see where its boot stops.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: 'VirtualMachineTools=False VirtualMachineToolsNotRunning: VMware Tools is not running'
  - id: vmop-no-guest-info
    reasons: [NoGuestInfo]
    nature: normal
    meaning: vCenter has no report from the guest on this subject.
    advice: Nothing is needed while the VM boots, or once it has an address.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: GuestCustomization=Unknown NoGuestInfo
  - id: vmop-no-guest-address
    reasons: [NotSynced]
    types: [VirtualMachineGuestNetworkConfigSynced]
    kinds: [VirtualMachine]
    nature: normal
    patience: 10m
    meaning: The guest has reported no IP address yet.
    advice: If it lasts, open the VM's console in vCenter, and check that VMware Tools runs and that cloud-init has set up the network.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: 'VirtualMachine/a: VirtualMachineGuestNetworkConfigSynced=False NotSynced'
  - id: vmop-customizing
    reasons: [GuestCustomizationPending, GuestCustomizationRunning, GuestCustomizationIdle]
    nature: normal
    patience: 10m
    meaning: The guest is applying its host name and network settings.
    advice: If it lasts, open the VM's console and check that VMware Tools and cloud-init have started.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: GuestCustomization=False GuestCustomizationRunning
  - id: vmop-customization-failed
    reasons: [GuestCustomizationFailed]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The guest's host name and network settings could not be applied.
    advice: Replace ${machine} if it has no Node yet. If the next VM fails too, use an unmodified image, and send /var/log/vmware-imc/toolsDeployPkg.log to the vSphere team.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: GuestCustomization=False GuestCustomizationFailed
  - id: vmop-paused
    reasons: [VirtualMachineReconcilePaused]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: VM Operator is paused for this VM.
    advice: Once whoever paused it agrees, remove the VirtualMachine's vmoperator.vmware.com/paused annotation. A pause by Admin is the VM's vmservice.virtualmachine.pause setting in vCenter.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: 'VirtualMachineReconcileReady=False VirtualMachineReconcilePaused: Virtual Machine reconciliation paused by DevOps'
  - id: vmop-power-state
    reasons: [NotSynced]
    types: [VirtualMachinePowerStateSynced]
    kinds: [VirtualMachine]
    nature: normal
    patience: 10m
    meaning: The VM is not yet in the power state that its spec asks for.
    advice: If it lasts, check that its volumes are attached, and ask the vSphere team about its power-on task.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: 'VirtualMachine/a: VirtualMachinePowerStateSynced=False NotSynced'
  - id: vmop-class-changed
    reasons: [ClassUpdated, ClassNameChanged, SameClassResize]
    nature: normal
    meaning: The VM class has changed since this VM was made or resized.
    advice: This does not stop a rollout. New Machines get the class as it is now.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: VirtualMachineClassConfigurationSynced=False ClassUpdated
  - id: vmop-class-gone
    reasons: [ClassNotFound]
    kinds: [VirtualMachine]
    nature: normal
    meaning: The class that this VM was made with is no longer in the namespace.
    advice: The VM keeps running. If new Machines use that class too, have it added to the vSphere Namespace again, or choose another in ${machineSettings}.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status.go
    sample: 'VirtualMachine/a: VirtualMachineClassConfigurationSynced=Unknown ClassNotFound'
  - id: vmop-disks-promoting
    reasons: [DiskPromotionPending, DiskPromotionRunning]
    nature: normal
    meaning: The VM's disks still depend on its image, and wait to be made full copies or are being copied.
    advice: Nothing is needed while the VM starts. If the message names a snapshot, the copy waits until that is removed.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/vmconfig/diskpromo/diskpromo_reconciler.go
    sample: VirtualMachineDiskPromotionSynced=False DiskPromotionPending
  - id: vmop-disks-not-promoted
    reasons: [DiskPromotionTaskError]
    nature: transient
    meaning: vCenter failed to make the VM's disks full copies.
    advice: Send this condition, which has the task's error, to the vSphere team, and ask about the datastore's free space.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/vmconfig/diskpromo/diskpromo_reconciler.go
    sample: VirtualMachineDiskPromotionSynced=False DiskPromotionTaskError
  - id: vmop-disks-registering
    reasons: [PendingConfigUpdates, PendingRegistration]
    nature: normal
    patience: 10m
    meaning: VM Operator is turning the VM's own disks into PersistentVolumeClaims.
    advice: If it lasts, send the VM's pending claims and their CnsRegisterVolume objects to the Supervisor's administrator.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/vmconfig/volumes/unmanaged/register/unmanagedvolumes_register.go
    sample: VirtualMachineUnmanagedVolumesRegistered=False PendingRegistration
  - id: vmop-disks-not-registered
    reasons: [ErrConfigUpdate, ErrRegistration, ErrCleanup]
    nature: transient
    meaning: VM Operator cannot turn the VM's own disks into PersistentVolumeClaims.
    advice: Check that the VM's storage policy is assigned to the vSphere Namespace and has quota left. Otherwise send this condition to the Supervisor's administrator.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/vmconfig/volumes/unmanaged/register/unmanagedvolumes_register.go
    sample: VirtualMachineUnmanagedVolumesRegistered=False ErrRegistration
  - id: vmop-hardware-pending
    reasons: [HardwareDeviceConfigMismatch, HardwareControllersMismatch, HardwareVolumesMismatch, HardwareCDROMMismatch]
    nature: normal
    meaning: The VM's devices do not match its spec, as while a volume is attached or detached.
    advice: If it lasts, find the volume with an error in the VirtualMachine's status.volumes, and send it to the Supervisor's administrator.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/vmlifecycle/update_status_hardware_validation.go
    sample: VirtualMachineHardwareVolumesVerified=False HardwareVolumesMismatch
  - id: vmop-backup-record
    reasons: [VirtualMachineBackupFailed, VirtualMachineBackupPaused]
    nature: normal
    meaning: VM Operator has not updated the copy of the VM's objects that a restore uses.
    advice: This does not stop a rollout. Tell the Supervisor's administrator if these VMs are backed up.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/providers/vsphere/virtualmachine/backup.go
    sample: VirtualMachineBackupUpToDate=False VirtualMachineBackupFailed
  - id: vmop-no-key-provider
    reasons: [EncryptionClassNotFound, EncryptionClassInvalid, NoDefaultKeyProvider]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The VM needs encryption, and has no usable key provider.
    advice: Ask the vSphere team for a default key provider in vCenter, or for a valid EncryptionClass in ${namespace}. Or choose a storage policy and VM class without encryption or a vTPM.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/vmconfig/crypto/crypto_reconciler_pre.go
    sample: VirtualMachineEncryptionSynced=False NoDefaultKeyProvider
  - id: vmop-encryption-not-applied
    reasons: [InvalidState, InvalidChanges, ReconfigureError, InternalError]
    types: [VirtualMachineEncryptionSynced]
    kinds: [VirtualMachine]
    nature: transient
    meaning: VM Operator cannot encrypt the VM, or change its key, as its spec asks.
    advice: A VM with an EncryptionClass needs an encrypting storage class or a VM class with a vTPM; choose one in ${machineSettings}. Send any other message to the vSphere team.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.10.0/pkg/vmconfig/crypto/crypto_reconciler.go
    sample: 'VirtualMachine/a: VirtualMachineEncryptionSynced=False InvalidState'
  - id: vmop-image-incompatible
    reasons: [VirtualMachineImageV1Alpha1NotCompatible]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The image is neither a Tanzu node image nor made for the VM Service.
    advice: Import the release's own OVA, unchanged, into the content library.
    source: https://github.com/vmware-tanzu/vm-operator/blob/v1.8.1/pkg/vmprovider/providers/vsphere/contentlibrary/content_library_utils.go
    sample: VirtualMachineImageV1Alpha1Compatible=False VirtualMachineImageV1Alpha1NotCompatible
