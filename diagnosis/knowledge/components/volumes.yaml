schemaVersion: 1
component: volumes
entries:
  - id: volume-attached-elsewhere
    phrases: [Multi-Attach error]
    nature: transient
    patience: 7m
    meaning: The volume is still attached to its earlier node.
    advice: It is brief after an eviction. If it lasts, end the old pod that uses it, or clear the detachError that its VolumeAttachment shows. Only for a node that is powered off, add the taint node.kubernetes.io/out-of-service.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/volume/attachdetach/reconciler/reconciler.go
    sample: Multi-Attach error for volume "pvc-1a2b" Volume is already exclusively attached to one node and can't be attached to another
  - id: volume-attacher-silent
    phrases: [timed out waiting for external-attacher]
    nature: transient
    meaning: The CSI controller does not finish attaching or detaching the volume.
    advice: Get the CSI driver's controller pods running, and check that they can log in to the storage system. If they run but do nothing, restart them.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/volume/csi/csi_attacher.go
    sample: timed out waiting for external-attacher of csi.vsphere.vmware.com CSI driver to detach volume 1a2b
  - id: volume-driver-missing
    phrases: [not found in the list of registered CSI drivers]
    regex: driver name (?P<driver>\S+)
    nature: transient
    meaning: The CSI driver ${driver} is not running on the node, so its volumes neither mount nor unmount.
    advice: Get its node pod running on ${node}. Run it as a DaemonSet that tolerates the node's taints, so that a drain leaves it in place.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/volume/csi/csi_client.go
    sample: driver name csi.vsphere.vmware.com not found in the list of registered CSI drivers
  - id: volume-busy
    phrases: [UnmountVolume.TearDown failed, UnmountDevice failed]
    nature: transient
    meaning: The kubelet cannot unmount a volume, so it stays attached.
    advice: End the process that holds the mount on ${node} (`fuser -vm PATH`), or restore the storage server if the mount hangs.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/volume/csi/csi_mounter.go
    sample: 'UnmountVolume.TearDown failed for volume "data": umount: target is busy'
  - id: volume-host-path
    phrases: [hostPath type check failed]
    regex: 'check failed: (?P<path>\S+)'
    nature: transient
    meaning: On this node ${path} is missing, or not of the type that the pod mounts.
    advice: Create ${path} on new nodes with files or preKubeadmCommands, in ${kubeadmSettings}, or correct the volume's path and type.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/volume/hostpath/host_path.go
    sample: 'MountVolume.SetUp failed for volume "audit" : hostPath type check failed: /etc/kubernetes/audit.yaml is not a file'
  - id: volume-source-missing
    phrases: [MountVolume.SetUp failed]
    regex: (?P<kind>secret|configmap) \\*"(?P<name>[^"\\]+)\\*" not found
    nature: transient
    meaning: The pod mounts the ${kind} ${name}, which does not exist.
    advice: Create ${name} in the pod's namespace, or restore what writes it. For a webhook's certificate that is cert-manager.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/volume/secret/secret.go
    sample: 'MountVolume.SetUp failed for volume "cert" : secret "capv-webhook-service-cert" not found'
  - id: volume-cache-lag
    phrases: [MountVolume.SetUp failed]
    regex: not registered|failed to sync (secret|configmap) cache
    nature: normal
    patience: 5m
    meaning: The kubelet has not yet loaded a ConfigMap or Secret for the pod.
    advice: Nothing is needed while a pod starts or ends. If it lasts, restart the kubelet on ${node}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/util/manager/watch_based_manager.go
    sample: 'MountVolume.SetUp failed for volume "kube-api-access" : object "kube-system"/"kube-root-ca.crt" not registered'
  - id: volume-attach-fails
    reasons: [FailedAttachVolume, FailedMount]
    nature: transient
    meaning: A volume cannot be attached or mounted, so its pod does not start.
    advice: Get the CSI driver's controller and its pod on ${node} running. If the VolumeAttachment has an attachError, send it to the storage team.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/volume/util/operationexecutor/operation_generator.go
    sample: FailedAttachVolume
  - id: vsphere-csi-vm-unknown
    phrases: [failed to find VirtualMachine for node]
    nature: transient
    meaning: The vSphere CSI driver cannot find the node's VM.
    advice: If the VM exists, restart vsphere-csi-controller, and check its vCenter credentials and datacenters. If the VM is gone and vCenter shows the disk attached nowhere, remove the finalizer of that VolumeAttachment.
    source: https://github.com/kubernetes-sigs/vsphere-csi-driver/blob/v3.3.1/pkg/csi/service/vanilla/controller.go
    sample: 'rpc error: code = Internal desc = failed to find VirtualMachine for node:"shop-md-0-r2l7s". Error: node wasn''t found'
  - id: vsphere-csi-disk-in-use
    phrases: [The resource 'volume' is in use]
    nature: transient
    meaning: vCenter has the volume's disk attached to another VM.
    advice: Ask the vSphere team which VM holds the disk. Once no pod there uses it, have them detach it without deleting its files.
    source: https://github.com/kubernetes-sigs/vsphere-csi-driver/issues/320
    sample: 'failed to attach disk: "7feae4b8" with node: "vm-2" err The resource ''volume'' is in use.'
  - id: vsphere-csi-detach-fails
    phrases: [failed to detach cns volume, failed to detach disk]
    general: true
    nature: transient
    pattern: volume-detach-wait
    meaning: vCenter does not detach the volume's disk.
    advice: Ask the vSphere team to look at the failed detach task on the node's VM. Snapshots of the VM, as a backup leaves them, and an unreachable host or datastore block it. The driver then retries.
    source: https://github.com/kubernetes-sigs/vsphere-csi-driver/blob/v3.3.1/pkg/common/cns-lib/volume/manager.go
    sample: 'failed to detach cns volume: "1a2b" from node vm: VirtualMachine:vm-42. fault: CnsFault'
  - id: vsphere-csi-attach-fails
    phrases: [failed to attach cns volume, failed to attach disk]
    general: true
    nature: transient
    meaning: vCenter does not attach the volume's disk.
    advice: Ask the vSphere team to look at the failed attach task on the node's VM. Its host must reach the volume's datastore, and the VM needs a free SCSI slot and hardware version 15 or later.
    source: https://github.com/kubernetes-sigs/vsphere-csi-driver/blob/v3.3.1/pkg/common/cns-lib/volume/manager.go
    sample: 'failed to attach cns volume: "1a2b" to node vm: "VirtualMachine:vm-42". fault: CnsFault'
  - id: vsphere-csi-disk-not-seen
    phrases: [not attached to node]
    regex: 'disk: \w+ not attached'
    nature: transient
    meaning: The node does not see the disk that vCenter attached.
    advice: If it lasts, ask the vSphere team whether that VM has the disk, and disk.EnableUUID set to TRUE.
    source: https://github.com/kubernetes-sigs/vsphere-csi-driver/blob/v3.3.1/pkg/csi/service/osutils/linux_os_utils.go
    sample: 'rpc error: code = NotFound desc = disk: 6000c29a not attached to node'
  - id: vsphere-csi-topology
    phrases: [failed to retrieve topology information for Node, timed out while waiting for topology labels]
    nature: transient
    meaning: The vSphere CSI driver cannot find the new node's zone, so it does not register there.
    advice: Get vsphere-csi-controller running and logged in to vCenter. Ask the vSphere team to give the VM's cluster or host a tag in each topology category of the driver's configuration.
    source: https://github.com/kubernetes-sigs/vsphere-csi-driver/blob/v3.3.1/pkg/csi/service/common/commonco/k8sorchestrator/topology.go
    sample: timed out while waiting for topology labels to be updated in "shop-md-0-r2l7s" CSINodeTopology instance.
  - id: vsphere-csi-username
    phrases: [make sure it is a fully qualified domain username]
    nature: permanent
    meaning: This vSphere CSI driver refuses a vCenter user name without a domain.
    advice: Write the user as name@domain in the driver's Secret, vsphere-config-secret, or in the credentials that it is made from.
    source: https://github.com/kubernetes-sigs/vsphere-csi-driver/blob/v3.3.1/pkg/common/config/config.go
    sample: username is invalid, make sure it is a fully qualified domain username
