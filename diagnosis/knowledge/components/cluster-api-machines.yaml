schemaVersion: 1
component: cluster-api-machines
tracker: https://github.com/kubernetes-sigs/cluster-api/issues
provider: cluster-api
entries:
  - id: machine-waiting-for-infrastructure
    reasons: [WaitingForInfrastructure]
    nature: normal
    meaning: The infrastructure provider has not reported its object ready yet.
    advice: If it lasts, clear the false condition of the object in spec.infrastructureRef. If that object has no status, get the provider's Deployment running.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_phases.go
    sample: WaitingForInfrastructure
  - id: machine-infrastructure-deleted
    phrases: [has been deleted after provisioning was completed, has been deleted after being ready]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The infrastructure object was deleted while its Machine or pool is still in use.
    advice: Restore that object from a backup, or delete its Machine to get a new one. For a control plane Machine, first check that the other etcd members are healthy and a majority.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_phases.go
    sample: has been deleted after provisioning was completed
  - id: machine-no-room
    phrases: [insufficient disk space, insufficient resources, insufficient capacity, insufficient storage]
    general: true
    nature: transient
    pattern: infrastructure-not-ready
    meaning: There is no room for the VM.
    advice: Ask the infrastructure team to free or add that capacity. A rollout needs room for each surge Machine before an old one goes.
    source: https://github.com/redhat-developer-demos/openshift-hybridizer/issues/9
    sample: Insufficient capacity for instance type m5.xlarge
  - id: machine-terminal-failure
    phrases: [Failure detected from referenced resource]
    general: true
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The provider has given up on this object.
    advice: Remove the cause that the provider states, usually in ${machineSettings}. Then have the failed Machine replaced; for a control plane Machine, only while the other etcd members are a healthy majority.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_phases.go
    sample: Failure detected from referenced resource
  - id: machine-waiting-for-node
    reasons: [WaitingForNodeRef, NodeProvisioning, NodeDoesNotExist]
    nature: normal
    meaning: The Machine has no Node yet.
    advice: 'It waits for the VM to boot and join. If the Node exists, it needs the Machine''s providerID, which the cloud provider sets. If not, the join has stopped: see /var/log/cloud-init-output.log on the VM.'
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_noderef.go
    sample: WaitingForNodeRef
  - id: machine-provider-id-empty
    phrases: [providerID is empty]
    nature: transient
    pattern: provider-id-missing
    meaning: A Node has no providerID.
    advice: Get the cloud provider's pods running in the workload cluster, with working credentials. The kubelet needs cloud-provider=external, in ${kubeadmSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/1107
    sample: providerID is empty
  - id: machine-provider-id-twice
    phrases: [more than one Node matching the providerID]
    nature: transient
    pattern: provider-id-missing
    meaning: Two Nodes have the same providerID.
    advice: Delete the Node object that no kubelet updates any more. This happens when a host joins again under another name.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_noderef.go
    sample: more than one Node matching the providerID
  - id: machine-node-gone
    reasons: [NodeNotFound, NodeDeleted]
    nature: transient
    patience: 5m
    meaning: The Machine's Node no longer exists.
    advice: This is normal while the Machine is deleted. Otherwise restart the kubelet on its VM, so that it registers again, or let a health check replace the Machine.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_noderef.go
    sample: NodeNotFound
  - id: machine-node-unreadable
    reasons: [NodeInspectionFailed]
    nature: transient
    pattern: api-endpoint-down
    meaning: The controller cannot read the Machine's Node.
    advice: Restore the management cluster's access to ${endpoint}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_noderef.go
    sample: NodeInspectionFailed
  - id: machine-node-not-ready
    reasons: [NodeConditionsFailed, NodeNotHealthy, NodeNotReady, NodeHealthyUnknown, NodeReadyUnknown]
    kinds: [Machine, MachineSet, MachineDeployment, KubeadmControlPlane, Cluster]
    nature: normal
    patience: 10m
    meaning: The Machine's Node is not Ready, or reports pressure.
    advice: A new Node waits for its CNI pod. If it lasts, get that pod running; for an Unknown state, start the VM or its kubelet; for pressure, free disk or memory.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_status.go
    sample: NodeConditionsFailed
  - id: machine-min-ready
    reasons: [WaitingForMinReadySeconds]
    nature: normal
    meaning: The Machine is Ready, and counts as available after minReadySeconds.
    advice: Wait, or lower minReadySeconds for ${owner}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_status.go
    sample: WaitingForMinReadySeconds
  - id: machine-object-missing
    reasons: [ObjectDoesNotExist, ObjectDeleted]
    nature: normal
    patience: 5m
    meaning: An object that this one refers to does not exist.
    advice: This is normal at the start of a creation and the end of a deletion. Otherwise restore the object that it names in ${namespace}, or correct the reference.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_status.go
    sample: ObjectDoesNotExist
  - id: machine-invalid-condition
    reasons: [InvalidConditionReported]
    nature: transient
    meaning: The provider's object has a condition that Cluster API cannot read.
    advice: Install a release of that provider that supports this Cluster API version.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_status.go
    sample: InvalidConditionReported
  - id: machine-deleting
    reasons: [Deleting, Deleted, DeletionCompleted, MachineDeleting]
    kinds: [Machine, MachineSet, MachineDeployment, MachinePool, KubeadmControlPlane, Cluster]
    nature: normal
    meaning: The object is being deleted.
    advice: A Machine goes through its hooks, drain, volume detach and VM deletion in turn. If it lasts, clear the step that its Deleting condition names, and leave its finalizers in place.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: Deleting
  - id: machine-deletion-hook
    reasons: [WaitingExternalHook, WaitingForPreDrainHook, WaitingForPreTerminateHook]
    nature: normal
    meaning: The deletion waits for a hook annotation on the Machine.
    advice: Get the controller that owns the hook running. Remove the annotation by hand only if its owner agrees, and never kcp-cleanup, which stays until KCP has removed the etcd member.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: WaitingExternalHook
  - id: machine-draining
    reasons: [Draining, DrainingNode]
    nature: normal
    meaning: The Node's pods are being evicted.
    advice: 'If it lasts, let the pods that it names go: give their PodDisruptionBudget room, or clear what keeps them Terminating.'
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: Draining
  - id: machine-drain-failed
    reasons: [DrainingFailed, FailedDrainNode]
    nature: transient
    pattern: drain-blocked
    meaning: The controller could not cordon the Node or evict its pods.
    advice: Restore its access to ${endpoint}, or lift the webhook or policy that refuses the change to the Node or the eviction.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: DrainingFailed
  - id: machine-eviction-refused
    phrases: [violate the pod's disruption budget]
    nature: transient
    patience: 5m
    pattern: drain-blocked
    meaning: A disruption budget refuses an eviction.
    advice: Ask the application's owner to make its other pods Ready, add a replica, or relax the PodDisruptionBudget. With maxUnavailable 0 or minAvailable 100%, only a change to the budget helps.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/drain/drain.go
    sample: violate the pod's disruption budget
  - id: machine-eviction-two-budgets
    phrases: [more than one PodDisruptionBudget]
    nature: permanent
    pattern: drain-blocked
    meaning: Two disruption budgets select one pod, so it can never be evicted.
    advice: Ask the application's owner to delete one of the PodDisruptionBudgets, or narrow its selector.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/drain/drain.go
    sample: failed to evict Pod, This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.
  - id: machine-drain-rule-invalid
    phrases: [invalid selectors in MachineDrainRule]
    nature: permanent
    pattern: drain-blocked
    meaning: A MachineDrainRule has a selector that cannot be used.
    advice: Correct the selectors of that MachineDrainRule in ${namespace}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/drain/drain.go
    sample: invalid selectors in MachineDrainRule
  - id: machine-pod-terminating
    phrases: ['terminating: global timeout']
    regex: waiting for pod \\*"(?P<pod>[^"\\]+)
    nature: transient
    pattern: pods-stuck-terminating
    meaning: The evicted pod ${pod} stays Terminating.
    advice: Restart the kubelet on its node if that has stopped. Otherwise get the controller that owns the pod's finalizer running.
    source: https://github.com/kubernetes-sigs/cluster-api/issues/2998
    sample: 'error when waiting for pod "coredns-6955765f44-q8r2t" terminating: global timeout reached: 20s'
  - id: machine-volumes-attached
    phrases: [waiting for node volumes to be detached]
    nature: transient
    patience: 5m
    pattern: volume-detach-wait
    meaning: A node's volumes do not detach.
    advice: Get the CSI controller running, and clear the detachError of the node's VolumeAttachments. Before v1.9, Cluster API also waits for the volume of a pod that the drain skips, such as a DaemonSet's.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: waiting for node volumes to be detached
  - id: machine-volume-wait
    reasons: [WaitingForVolumeDetach]
    nature: normal
    meaning: The deletion waits for the Node's volumes to detach.
    advice: If it lasts, get the CSI controller running, and clear the detachError of the node's VolumeAttachments.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: WaitingForVolumeDetach
  - id: machine-volumes-unreadable
    phrases: [error waiting for node volumes detaching, Error waiting for volumes to be detached]
    nature: transient
    patience: 1m
    pattern: volume-detach-wait
    meaning: The controller cannot check a node's volumes.
    advice: Restore its access to ${endpoint}. If the volumes are known to be detached, annotate ${machine} with machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: error waiting for node volumes detaching
  - id: machine-waiting-for-deletion
    reasons: [WaitingForInfrastructureDeletion, WaitingForBootstrapDeletion]
    nature: normal
    meaning: The deletion waits for a provider to remove its own object.
    advice: If it lasts, get that provider's Deployment running, with working credentials. Removing the finalizer would leave the VM or network behind.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: WaitingForInfrastructureDeletion
  - id: machine-node-not-deleted
    reasons: [DeletingNode, DeletionFailed, FailedDeleteNode]
    kinds: [Machine]
    nature: transient
    meaning: The controller could not delete the Machine's Node object.
    advice: Restore its access to ${endpoint}, or lift the policy that refuses the deletion. It goes on without after the Machine's node deletion timeout, unless that is 0.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: DeletingNode
  - id: machine-routine-lines
    phrases: [Skipping deletion of Kubernetes Node associated with Machine, Deleting Kubernetes Node associated with Machine is not allowed, Could not find Node from Machine.status.nodeRef]
    nature: normal
    meaning: The Machine is deleted without a drain, as it has no Node, or no control plane will remain.
    advice: Nothing is needed.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller.go
    sample: Skipping deletion of Kubernetes Node associated with Machine
  - id: machine-in-place-update
    reasons: [InPlaceUpdating, Updating]
    kinds: [Machine]
    nature: normal
    meaning: A runtime extension is updating the Machine in place.
    advice: If it lasts, ask the owner of the UpdateMachine extension what it waits for on ${node}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_inplace_update.go
    sample: InPlaceUpdating
  - id: machine-in-place-update-failed
    reasons: [InPlaceUpdateFailed]
    nature: transient
    meaning: The in-place update of the Machine fails.
    advice: Check that exactly one ExtensionConfig offers the UpdateMachine hook, that its server runs, and that the Machine's infrastructure object exists.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machine/machine_controller_inplace_update.go
    sample: InPlaceUpdateFailed
  - id: pool-preflight-wait
    reasons: [PreflightCheckFailed]
    nature: normal
    meaning: The pool creates no Machine until its preflight checks pass.
    advice: It waits for the control plane to be stable, and for a version that fits it. If it lasts, finish the control plane's rollout, then bring the pool to the same version.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machineset/machineset_preflight.go
    sample: PreflightCheckFailed
  - id: pool-newer-than-control-plane
    phrases: [MachineSet version is higher than ControlPlane version]
    nature: transient
    pattern: version-skew
    meaning: The pool's version is higher than the control plane's.
    advice: Upgrade the control plane first, or set the pool's version back to the control plane's.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machineset/machineset_preflight.go
    sample: MachineSet version is higher than ControlPlane version
  - id: pool-older-than-control-plane
    phrases: [kubeadm only supports joining with the same major+minor version, minor versions older than the ControlPlane version, is not yet the same as the ControlPlane version]
    nature: transient
    pattern: pool-preflight-blocked
    meaning: The pool cannot add Machines at a version other than the control plane's.
    advice: Bring the pool to the control plane's version. Under a ClusterClass, remove its defer-upgrade or hold-upgrade-sequence annotation in ${cluster}, or let the pools before it finish.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machineset/machineset_preflight.go
    sample: kubeadm only supports joining with the same major+minor version
  - id: pool-template-not-cloned
    reasons: [InfrastructureTemplateCloningFailed, BootstrapTemplateCloningFailed]
    nature: transient
    meaning: A new Machine's infrastructure or bootstrap object cannot be created from its template.
    advice: Check that the template that ${owner} names exists in ${namespace}, and that its provider's webhook runs and accepts it.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machineset/machineset_controller.go
    sample: InfrastructureTemplateCloningFailed
  - id: pool-machine-not-created
    reasons: [MachineCreationFailed]
    nature: transient
    meaning: The MachineSet cannot create a Machine.
    advice: Restore the webhook, or lift the quota or policy, that refuses Machines in ${namespace}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machineset/machineset_controller.go
    sample: MachineCreationFailed
  - id: pool-template-missing
    phrases: [is blocked because, would be blocked because]
    regex: blocked because:?[\s*]+(?P<template>\w+Template)\b[\w ]* do(?:es)? not exist
    nature: transient
    patience: 2m
    meaning: The ${template} for new Machines does not exist.
    advice: Create it again in ${namespace} under the name that ${owner} refers to, or point that reference at one that exists.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machineset/machineset_controller_status.go
    sample: 'Scaling up from 2 to 3 replicas is blocked because: * VSphereMachineTemplate does not exist'
  - id: pool-waiting-for-machines
    reasons: [WaitingForAvailableMachines, WaitingForMachineSet]
    nature: normal
    meaning: The pool has fewer available Machines than it needs, or no MachineSet yet.
    advice: It waits for new Machines to become Ready. If it lasts, clear the false condition of the newest one.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinedeployment/machinedeployment_sync.go
    sample: WaitingForAvailableMachines
  - id: pool-waiting-for-counts
    reasons: [WaitingForReplicasSet, WaitingForAvailableReplicasSet]
    nature: normal
    patience: 5m
    meaning: The object's replica counts are not set yet.
    advice: If it lasts, set spec.replicas, or get the Cluster API controller running.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinedeployment/machinedeployment_status.go
    sample: WaitingForReplicasSet
  - id: machine-pool-waiting-for-nodes
    reasons: [WaitingForReplicasReady]
    nature: normal
    meaning: Not every instance of the MachinePool has a Ready Node yet.
    advice: If it lasts, compare spec.providerIDList with the Nodes' providerIDs, and get the missing instances to join.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinepool/machinepool_controller_noderef.go
    sample: WaitingForReplicasReady
  - id: machine-pool-reference-broken
    reasons: [IncorrectExternalRef]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The MachinePool's infrastructure object cannot be found.
    advice: Restore that object in ${namespace}, or correct spec.template.spec.infrastructureRef.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinepool/machinepool_controller_phases.go
    sample: IncorrectExternalRef
  - id: health-check-startup-marked
    phrases: [marking for remediation]
    regex: startup
    nature: transient
    pattern: remediation-loop
    meaning: Health checks keep replacing Machines whose Nodes do not start in time.
    advice: Remove what keeps new Machines from joining. If they are only slow, raise the MachineHealthCheck's node startup timeout; under a ClusterClass, in the Cluster's topology.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinehealthcheck/machinehealthcheck_controller.go
    sample: '"Target has failed health check, marking for remediation" reason="NodeStartupTimeout"'
  - id: health-check-too-many
    reasons: [TooManyUnhealthy, RemediationRestricted]
    nature: transient
    pattern: remediation-blocked
    meaning: So many Machines are unhealthy that the health check replaces none.
    advice: Remove the cause that they share, such as the network, CNI or storage. To replace them anyway, raise the MachineHealthCheck's maxUnhealthy (remediation.triggerIf in v1beta2).
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinehealthcheck/machinehealthcheck_controller.go
    sample: TooManyUnhealthy
  - id: health-check-marked
    reasons: [WaitingForRemediation, RemediationInProgress, Remediating, MachineMarkedUnhealthy]
    nature: normal
    patience: 10m
    meaning: A health check has marked a Machine for replacement.
    advice: Its owner, or an external remediator, acts next. If it lasts, clear what the Machine's OwnerRemediated or Deleting condition names.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinehealthcheck/machinehealthcheck_controller.go
    sample: WaitingForRemediation
  - id: health-check-watching
    reasons: [DetectedUnhealthy]
    nature: normal
    meaning: A health check has started its timeout for a Machine, as it does for new ones.
    advice: Nothing is needed if the Node becomes Ready before that timeout.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/internal/controllers/machinehealthcheck/machinehealthcheck_targets.go
    sample: DetectedUnhealthy
  - id: health-check-machine-failed
    reasons: [MachineHasFailure]
    nature: transient
    meaning: The Machine failed its health check because its provider reports a terminal failure.
    advice: Remove the cause in the Machine's status.failureMessage, or its replacement may fail too.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/internal/controllers/machinehealthcheck/machinehealthcheck_targets.go
    sample: MachineHasFailure
  - id: health-check-startup-timeout
    reasons: [NodeStartupTimeout]
    nature: transient
    meaning: The Machine got no Node within the health check's startup timeout.
    advice: Remove what keeps it from joining. If it is only slow, raise the MachineHealthCheck's node startup timeout; under a ClusterClass, in the Cluster's topology.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinehealthcheck/machinehealthcheck_targets.go
    sample: NodeStartupTimeout
  - id: health-check-unhealthy
    reasons: [UnhealthyNode, UnhealthyMachine]
    nature: transient
    meaning: A condition of the Node or Machine was bad for longer than the health check allows.
    advice: Let the Machine be replaced. If its replacements fail too, remove the cause that they share, often the CNI, or raise that condition's timeout in the MachineHealthCheck.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinehealthcheck/machinehealthcheck_targets.go
    sample: UnhealthyNode
  - id: health-check-asked
    reasons: [HasRemediateAnnotation, HasRemediateMachineAnnotation]
    nature: normal
    patience: 10m
    meaning: Somebody asked for this Machine's replacement with the remediate-machine annotation.
    advice: Its owner deletes it next. If it lasts, clear what its OwnerRemediated condition names.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinehealthcheck/machinehealthcheck_targets.go
    sample: HasRemediateAnnotation
  - id: health-check-external-failed
    reasons: [RemediationTemplateNotFound, ExternalRemediationTemplateNotFound, RemediationRequestCreationFailed, ExternalRemediationRequestCreationFailed]
    nature: transient
    pattern: remediation-blocked
    meaning: The health check cannot create its external remediation request.
    advice: Check that the remediation template that the MachineHealthCheck names exists in ${namespace}, and that its provider is installed and running.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinehealthcheck/machinehealthcheck_controller.go
    sample: RemediationTemplateNotFound
  - id: remediation-deferred
    reasons: [RemediationDeferred]
    nature: normal
    patience: 15m
    meaning: The unhealthy Machine is replaced later, after another operation or a preflight check.
    advice: If it lasts, finish the other replacement or the control plane's rollout. A pool's remediation.maxInFlight limits how many run at once.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machineset/machineset_controller.go
    sample: RemediationDeferred
  - id: remediation-left-to-rollout
    phrases: [won't be remediated because it is pending removal due to rollout]
    general: true
    nature: normal
    meaning: The unhealthy Machine is old, and the rollout removes it.
    advice: Nothing is needed while the rollout moves.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machineset/machineset_controller.go
    sample: won't be remediated because it is pending removal due to rollout
  - id: remediation-refused
    reasons: [CannotBeRemediated]
    nature: transient
    pattern: remediation-blocked
    meaning: The Machine's owner refuses to replace it.
    advice: For a control plane, restore the other etcd members or raise its retry limit. A single control plane node must be repaired in place.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/remediation.go
    sample: CannotBeRemediated
