schemaVersion: 1
component: cluster-api
tracker: https://github.com/kubernetes-sigs/cluster-api/issues
provider: cluster-api
entries:
  - id: capi-all-well
    reasons: [Available, Ready, Healthy, Initialized, UpToDate, NodeHealthy, NodeReady, ProbeSucceeded, ReconcileSucceeded, HealthCheckSucceeded, RemediationAllowed, DataSecretProvided, VariablesReady, RefVersionsUpToDate, Discovered, Applied, Running, Set]
    nature: normal
    meaning: This check passes.
    advice: Nothing is needed.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/api/core/v1beta2/condition_consts.go
    sample: Available
  - id: capi-not-under-way
    reasons: [NotDeleting, NotPaused, NotRemediating, NotRollingOut, NotScalingDown, NotScalingUp, NotUpdating, NoReplicas, NoWorkers]
    nature: normal
    meaning: There is no such operation under way, or no Machine to report on.
    advice: Nothing is needed.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/api/core/v1beta2/condition_consts.go
    sample: NotDeleting
  - id: capi-summary-false
    reasons: [NotReady, NotAvailable]
    nature: normal
    meaning: A part of this object is not ready or available.
    advice: That is normal while Machines come and go. If it lasts, clear the false condition of the object or part that the message names.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/api/core/v1beta2/condition_consts.go
    sample: NotReady
  - id: capi-summary-unknown
    reasons: [ReadyUnknown, AvailableUnknown, UpToDateUnknown, RollingOutUnknown, ScalingUpUnknown, ScalingDownUnknown]
    nature: normal
    meaning: A part of this object has not reported its state.
    advice: That is normal for a new object. If it lasts, get the controller or node that should report it running.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/cluster/cluster_controller_status.go
    sample: ReadyUnknown
  - id: capi-rolling-out
    reasons: [RollingOut, RollingUpdateInProgress, NotUpToDate]
    nature: normal
    meaning: Some Machines differ from the wanted spec, and are due for replacement or update.
    advice: If none changes for long, clear the false condition of the newest Machine, or of the one being deleted. A paused or OnDelete pool waits for you.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinedeployment/machinedeployment_status.go
    sample: RollingOut
  - id: capi-scaling
    reasons: [ScalingUp, ScalingDown]
    nature: normal
    meaning: The number of Machines differs from the wanted one, as at each step of a rollout.
    advice: If it lasts, clear the false condition of the newest Machine, or of the one being deleted.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/machinedeployment/machinedeployment_status.go
    sample: ScalingUp
  - id: capi-internal-error
    reasons: [InternalError]
    kinds: [Cluster, ClusterClass, ClusterResourceSet, Machine, MachineSet, MachineDeployment, MachinePool, KubeadmControlPlane, KubeadmConfig]
    nature: transient
    patience: 5m
    meaning: The controller could not work out this condition, mostly because a read failed.
    advice: Check that the objects that it refers to exist, and that their providers' webhooks run. The controller logs the failed call as a Reconciler error with this object's name.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/cluster/cluster_controller_status.go
    sample: InternalError
  - id: cluster-waiting-for-control-plane
    reasons: [WaitingForControlPlane, WaitingForControlPlaneProviderInitialized, NotInitialized, MissingNodeRef]
    nature: normal
    meaning: The control plane has not come up yet.
    advice: If it lasts, get the first control plane Machine to finish its start, and to answer at ${endpoint}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/cluster/cluster_controller_phases.go
    sample: WaitingForControlPlane
  - id: cluster-part-deleted
    phrases: [has been deleted after being provisioned, has been deleted after being initialized]
    nature: permanent
    meaning: The Cluster's infrastructure or control plane object was deleted.
    advice: Restore that object in ${namespace} from a backup, under the same name.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/cluster/cluster_controller_phases.go
    sample: has been deleted after being provisioned
  - id: cluster-deleting
    reasons: [WaitingForWorkersDeletion, WaitingForControlPlaneDeletion, WaitingForMachineDeletion, WaitingForBeforeDeleteHook]
    nature: normal
    meaning: The deletion waits for a hook, or for the cluster's Machines to go.
    advice: If it lasts, clear what the remaining Machines' Deleting condition names, or ask the owner of the BeforeClusterDelete extension.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/cluster/cluster_controller.go
    sample: WaitingForWorkersDeletion
  - id: cluster-probe-failed
    reasons: [ProbeFailed, ConnectionDown]
    kinds: [Cluster, Machine, KubeadmControlPlane]
    nature: transient
    patience: 5m
    pattern: api-endpoint-down
    meaning: The controllers cannot reach the workload API.
    advice: A new cluster says this until its first API server is up. Otherwise restore the load balancer or kube-vip that serves ${endpoint}, and the route to it from the management cluster.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/cluster/cluster_controller_status.go
    sample: ProbeFailed
  - id: cluster-not-reachable
    phrases: [cluster is not reachable, connection to the workload cluster is down]
    general: true
    nature: transient
    patience: 5m
    pattern: api-endpoint-down
    meaning: The controllers cannot reach the workload API.
    advice: Restore the load balancer or kube-vip that serves ${endpoint}, and the route to it from the management cluster. Behind a proxy, add the endpoint to the controllers' NO_PROXY.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controllers/clustercache/cluster_accessor_client.go
    sample: cluster is not reachable
  - id: cluster-kubeconfig-missing
    phrases: [error getting kubeconfig secret]
    regex: not found
    general: true
    nature: transient
    patience: 10m
    meaning: The cluster's kubeconfig Secret does not exist.
    advice: 'A new cluster gets it once it has an endpoint. Otherwise get the control plane''s controller running and unpaused: KCP creates it again from the Secret that ends in -ca.'
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controllers/clustercache/cluster_accessor_client.go
    sample: 'error creating REST config: error getting kubeconfig secret: Secret "wiki-kubeconfig" not found'
  - id: cluster-kubeconfig-refused
    phrases: [cluster is not reachable]
    regex: Unauthorized|provide credentials
    nature: transient
    pattern: api-endpoint-down
    meaning: The workload API refuses the credentials in the cluster's kubeconfig Secret.
    advice: Renew the Secret that ends in -kubeconfig in ${namespace}. If KCP owns it, save a copy and delete it, and KCP creates a new one.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controllers/clustercache/cluster_accessor_client.go
    sample: 'cluster is not reachable: the server has asked for the client to provide credentials'
  - id: cluster-cache-locked
    phrases: [cluster is locked already, another worker has the lock on the ClusterCacheTracker]
    nature: normal
    meaning: Another worker of the controller is connecting to this cluster.
    advice: Nothing is needed. If it never stops, check that ${endpoint} answers from the management cluster.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/controllers/remote/cluster_cache_tracker.go
    sample: cluster is locked already
  - id: capi-paused
    reasons: [Paused]
    nature: transient
    pattern: paused
    meaning: The object is paused, and its controller leaves it alone.
    advice: Once whoever paused it agrees, set spec.paused to false on ${cluster}, or remove the annotation cluster.x-k8s.io/paused from ${object}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/util/paused/paused.go
    sample: Paused
  - id: capi-product-pause
    phrases: [reconciliation pause annotation]
    regex: annotation (?P<name>\S+/\S+)
    nature: permanent
    pattern: paused
    meaning: The pause annotation ${name} is set.
    advice: Remove the annotation ${name} from the cluster's object, once whoever set it agrees.
    source: https://github.com/aws/eks-anywhere/pull/7585
    sample: remove cluster controller reconciliation pause annotation anywhere.eks.amazonaws.com/paused before upgrading cluster shop
  - id: capi-contract-label-missing
    phrases: [cannot find any versions matching contract, cannot find any contract version matching]
    nature: permanent
    meaning: A provider's CRD does not declare an API version that this Cluster API can use.
    advice: Install a release of that provider that fits this Cluster API version. If it was installed without clusterctl, restore the CRD's label cluster.x-k8s.io/v1beta1 or cluster.x-k8s.io/v1beta2.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/internal/contract/version.go
    sample: cannot find any versions matching contract
  - id: topology-under-way
    reasons: [ClusterUpgrading, ClusterCreating]
    nature: normal
    meaning: The topology is creating or upgrading the control plane, then the pools.
    advice: If it lasts, clear what holds the first hook, control plane or pool that the message lists.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/status.go
    sample: ClusterUpgrading
  - id: topology-pending
    reasons: [ControlPlaneUpgradePending, MachineDeploymentsUpgradePending, MachineDeploymentsCreatePending, MachinePoolsUpgradePending, MachinePoolsCreatePending]
    nature: normal
    meaning: A part of the cluster waits for its turn in the upgrade.
    advice: If it lasts, finish the rollout of the control plane or pool that the message names last.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/internal/controllers/topology/cluster/conditions.go
    sample: ControlPlaneUpgradePending
  - id: topology-deferred
    reasons: [MachineDeploymentsUpgradeDeferred, MachinePoolsUpgradeDeferred]
    nature: normal
    meaning: A pool's upgrade is deferred on purpose.
    advice: To go on, remove the annotation topology.cluster.x-k8s.io/defer-upgrade or hold-upgrade-sequence from the pool's entry in spec.topology.workers of ${cluster}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/status.go
    sample: MachineDeploymentsUpgradeDeferred
  - id: topology-class-not-reconciled
    reasons: [ClusterClassNotReconciled]
    nature: transient
    pattern: topology-reconcile-failed
    meaning: The ClusterClass has a change that its controller has not accepted.
    advice: Unpause the ClusterClass, create any template that it names and that is missing, and get its runtime extensions running.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/status.go
    sample: ClusterClassNotReconciled
  - id: topology-failed
    reasons: [TopologyReconcileFailed, ReconcileFailed]
    types: [TopologyReconciled]
    kinds: [Cluster]
    nature: transient
    pattern: topology-reconcile-failed
    meaning: The topology controller cannot turn the Cluster and its ClusterClass into objects.
    advice: Correct the variable, patch or template that the message names, in spec.topology of ${cluster} or in its ClusterClass. The controller retries by itself.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/status.go
    sample: TopologyReconcileFailed
  - id: topology-not-computed
    phrases: [desired state of the Cluster topology]
    regex: '^(?!.*(?:object has been modified|already exists|is blocked|provisioning)).*Cluster topology: (?P<error>[^"]{0,160})'
    general: true
    nature: transient
    patience: 1m
    pattern: topology-reconcile-failed
    meaning: 'The topology cannot be computed: ${error}.'
    advice: Correct that variable, patch or template, in spec.topology of ${cluster} or in its ClusterClass. The controller retries by itself.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/cluster_controller.go
    sample: 'error computing the desired state of the Cluster topology: failed to compute ControlPlane'
  - id: topology-not-applied
    phrases: [error reconciling the Cluster topology]
    regex: '^(?!.*(?:object has been modified|already exists|is blocked|provisioning)).*Cluster topology: (?P<error>[^"]{0,160})'
    general: true
    nature: transient
    patience: 1m
    pattern: topology-reconcile-failed
    meaning: 'The topology cannot be applied: ${error}.'
    advice: Undo the change to spec.topology of ${cluster}, or to its ClusterClass, that produces the refused object. If a provider's webhook does not answer, get it running.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/cluster_controller.go
    sample: 'error reconciling the Cluster topology: failed to create patch helper'
  - id: topology-contract-mismatch
    phrases: [failed to get spec.machineTemplate.]
    regex: 'Cluster topology: .*failed to get (?P<field>spec\.machineTemplate\.[\w.]*infrastructureRef)'
    nature: permanent
    pattern: topology-reconcile-failed
    meaning: The topology cannot find ${field} in the control plane object.
    advice: v1beta1 and v1beta2 keep that reference in different places. Use the control plane provider's newest apiVersion in the ClusterClass and its templates, with a provider release that fits this Cluster API version.
    source: https://github.com/rancher/turtles/issues/2321
    sample: 'error reconciling the Cluster topology: failed to get spec.machineTemplate.infrastructureRef.apiVersion from RKE2ControlPlane'
  - id: topology-field-immutable
    phrases: [is immutable, cannot be modified]
    regex: error reconciling the Cluster topology
    nature: permanent
    pattern: topology-reconcile-failed
    meaning: The topology wants to change a field that cannot be changed.
    advice: Set the variable or ClusterClass patch that fills that field back to its earlier value. The controller retries by itself.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/reconcile_state.go
    sample: 'error reconciling the Cluster topology: VSphereCluster "a" is invalid: spec.server: Forbidden: field is immutable'
  - id: topology-class-unreconciled-error
    phrases: [ClusterClass is not successfully reconciled]
    nature: transient
    pattern: topology-reconcile-failed
    meaning: The ClusterClass is not reconciled, which stops all of its Clusters.
    advice: Unpause the ClusterClass, create any template that it names and that is missing, and get its runtime extensions running.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/cluster_controller.go
    sample: ClusterClass is not successfully reconciled
  - id: topology-class-missing
    phrases: [clusterclass.cluster.x-k8s.io, clusterclasses.cluster.x-k8s.io]
    regex: x-k8s\.io \\*"(?P<name>[^"\\]+)\\*" not found
    nature: transient
    patience: 1m
    pattern: topology-reconcile-failed
    meaning: The ClusterClass ${name} does not exist.
    advice: Create the ClusterClass ${name}, or correct the class's name and namespace in spec.topology of ${cluster}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/cluster_controller.go
    sample: 'failed to retrieve ClusterClass a: ClusterClass.cluster.x-k8s.io "quick-start" not found'
  - id: topology-not-owned
    phrases: [is not topology owned]
    nature: permanent
    pattern: topology-reconcile-failed
    meaning: An object of the cluster lacks the label that marks it as the topology's.
    advice: Point the reference back at the object that the topology created, or restore that object's label topology.cluster.x-k8s.io/owned.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/current_state.go
    sample: is not topology owned
  - id: topology-duplicate-pool
    phrases: [duplicate MachineDeployment, duplicate MachinePool]
    regex: found for label
    nature: transient
    patience: 1m
    pattern: topology-reconcile-failed
    meaning: Two pools claim the same entry of the topology.
    advice: Of the two with that topology name label, delete the one whose Machines carry no workload.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/current_state.go
    sample: 'duplicate MachineDeployment a found for label topology.cluster.x-k8s.io/deployment-name: md-0'
  - id: topology-pool-class-missing
    phrases: [failed to find MachineDeployment class, failed to find MachinePool class]
    nature: permanent
    pattern: topology-reconcile-failed
    meaning: A pool uses a worker class that the ClusterClass does not have.
    advice: Add that class to spec.workers of the ClusterClass, or change the pool's class in spec.topology of ${cluster}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/current_state.go
    sample: failed to find MachineDeployment class
  - id: topology-patch-does-not-fit
    phrases: [error applying json patch, error decoding json patch, error applying json merge patch]
    regex: ^(?!.*CanUpdateMachine)
    nature: permanent
    pattern: topology-reconcile-failed
    meaning: A patch of the ClusterClass does not fit its template.
    advice: Correct that patch's path in the ClusterClass, or in its extension. The parent of the path must exist in the template, and paths differ between v1beta1 and v1beta2.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/patches/engine.go
    sample: error applying json patch
  - id: topology-patch-value-fails
    phrases: [failed to generate JSON patches for, failed to calculate value for enabledIf]
    nature: permanent
    pattern: topology-reconcile-failed
    meaning: A patch of the ClusterClass cannot work out its value.
    advice: Set the variable that it needs in spec.topology.variables of ${cluster}, or correct the patch's template or enabledIf in the ClusterClass.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/patches/inline/json_patch_generator.go
    sample: failed to generate JSON patches for
  - id: topology-runtime-sdk-off
    phrases: [if RuntimeSDK feature flag is disabled]
    nature: permanent
    pattern: topology-reconcile-failed
    meaning: The ClusterClass needs runtime extensions, which are off.
    advice: Add RuntimeSDK=true to --feature-gates of the Cluster API controller's Deployment.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/topology/cluster/patches/engine.go
    sample: if RuntimeSDK feature flag is disabled
  - id: topology-variable-undefined
    phrases: [variable is not defined]
    nature: transient
    patience: 1m
    pattern: topology-reconcile-failed
    meaning: The Cluster sets a variable that its ClusterClass does not define.
    advice: Remove or rename it in spec.topology.variables of ${cluster}. The class lists its own in status.variables.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/internal/topology/variables/cluster_variable_validation.go
    sample: variable is not defined
  - id: topology-version-refused
    phrases: [version cannot be increased from, version cannot be decreased from]
    nature: permanent
    pattern: version-skew
    meaning: Cluster API refuses a lower version, or one that skips a step.
    advice: Set spec.topology.version of ${cluster} to a later patch, or to the next minor version.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/webhooks/admission/cluster.go
    sample: version cannot be increased from
  - id: topology-version-too-soon
    phrases: [version cannot be changed]
    regex: upgrad|provisioning|blocking|propagated
    nature: transient
    meaning: Cluster API refuses a new version until the last upgrade has finished.
    advice: Let the control plane and every pool reach the present version, deferred pools too, and let the AfterClusterUpgrade hook pass.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/webhooks/admission/cluster.go
    sample: 'version cannot be changed: there are still MachineDeployments completing a previous upgrade: [md-0]'
  - id: class-variables-not-discovered
    reasons: [VariableDiscoveryFailed]
    nature: transient
    pattern: topology-reconcile-failed
    meaning: The ClusterClass cannot collect its variable definitions.
    advice: Get the runtime extension behind its external patches running, or correct the variable schema that the message names.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/clusterclass/clusterclass_controller_status.go
    sample: VariableDiscoveryFailed
  - id: class-references-outdated
    reasons: [OutdatedRefVersions, RefVersionsNotUpToDate]
    nature: normal
    meaning: The ClusterClass names its templates by an older apiVersion.
    advice: This holds no rollout. Update those references, and the patches that select them, before the provider drops that version.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/clusterclass/clusterclass_controller_status.go
    sample: OutdatedRefVersions
  - id: class-variables-conflict
    phrases: [variables have conflicting schemas]
    nature: permanent
    pattern: topology-reconcile-failed
    meaning: The ClusterClass and an extension define one variable differently.
    advice: Give that variable one schema in spec.variables of the ClusterClass and in each extension, or rename one.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/clusterclass/clusterclass_controller.go
    sample: variables have conflicting schemas
  - id: hook-blocks
    phrases: [is blocked by, are blocked by]
    regex: blocked by \\*"?(?P<hook>\w+Upgrade)\\*"? hook
    nature: transient
    pattern: lifecycle-hook
    lastLine: true
    meaning: The ${hook} hook blocks the upgrade.
    advice: Ask the owner of the runtime extension that serves ${hook} what it waits for. If an annotation before-upgrade.hook.cluster.cluster.x-k8s.io/... on ${cluster} holds it, have its owner remove that.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/exp/topology/desiredstate/lifecycle_hooks.go
    sample: Cluster upgrade to version "v1.28.13" is blocked by "BeforeClusterUpgrade" hook
  - id: hook-blocking
    reasons: [LifecycleHookBlocking]
    nature: normal
    meaning: A lifecycle hook holds the next step.
    advice: If it lasts, ask the owner of the runtime extension, or of the Cluster's before-upgrade annotation, what it waits for.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/internal/controllers/topology/cluster/conditions.go
    sample: LifecycleHookBlocking
  - id: extension-no-answer
    phrases: [http call failed]
    regex: ^(?!.*x509).*(?:extension handler|discover extension) \\*"(?P<name>[^"\\]+)
    nature: transient
    patience: 2m
    pattern: topology-reconcile-failed
    meaning: The call to the runtime extension ${name} fails.
    advice: Get the pods behind its ExtensionConfig's spec.clientConfig running, and reachable from the Cluster API controller.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/internal/runtime/client/client.go
    sample: 'failed to call extension handler "generate-patches.ext": http call failed: dial tcp 10.96.0.9:443: connect: connection refused'
  - id: extension-certificate-refused
    phrases: [http call failed]
    regex: ^(?=.*x509).*(?:extension handler|discover extension) \\*"(?P<name>[^"\\]+)
    nature: transient
    patience: 1m
    pattern: topology-reconcile-failed
    meaning: Cluster API does not accept the certificate of the runtime extension ${name}.
    advice: Renew the extension's certificate if it has expired, and restart its pods so that they serve the current one. Its ExtensionConfig's spec.clientConfig.caBundle must hold the CA that signed it.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/internal/runtime/client/client.go
    sample: 'failed to call extension handler "discover-variables.ext": http call failed: tls: failed to verify certificate: x509: certificate signed by unknown authority'
  - id: extension-reports-failure
    phrases: [got failure response]
    general: true
    nature: transient
    patience: 1m
    pattern: topology-reconcile-failed
    meaning: A runtime extension answered with a failure.
    advice: Correct the Cluster variable that the extension's message names, or send that message to the extension's owner. Before Cluster API v1.14 only capi-controller-manager logs it, after "got failure response with message".
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/internal/runtime/client/client.go
    sample: got failure response
  - id: extension-not-discovered
    reasons: [DiscoveryFailed, NotDiscovered]
    kinds: [ExtensionConfig]
    nature: transient
    pattern: topology-reconcile-failed
    meaning: Cluster API cannot list the handlers of a runtime extension.
    advice: Get the pods behind the ExtensionConfig's spec.clientConfig running, and check that its caBundle signed their certificate.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/extensionconfig/extensionconfig_controller.go
    sample: DiscoveryFailed
  - id: resource-set-not-applied
    reasons: [ApplyFailed, NotApplied]
    kinds: [ClusterResourceSet]
    nature: transient
    pattern: addon-reconcile-failed
    meaning: The workload cluster refuses a manifest of the ClusterResourceSet.
    advice: Run `kubectl apply --dry-run=server` on the manifests in the workload cluster to find it, and correct it in its ConfigMap or Secret.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/clusterresourceset/clusterresourceset_controller.go
    sample: ApplyFailed
  - id: resource-set-source-unusable
    reasons: [RetrievingResourceFailed, WrongSecretType]
    nature: transient
    pattern: addon-reconcile-failed
    meaning: The ClusterResourceSet cannot use one of its ConfigMaps or Secrets.
    advice: Create each one in spec.resources in ${namespace}. A Secret must have the type addons.cluster.x-k8s.io/resource-set.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/clusterresourceset/clusterresourceset_controller.go
    sample: RetrievingResourceFailed
  - id: resource-set-no-cluster
    reasons: [RemoteClusterClientFailed, ClusterMatchFailed]
    nature: transient
    meaning: The ClusterResourceSet cannot select or reach its Clusters.
    advice: Check its spec.clusterSelector, and that each selected cluster's API answers. A new cluster says this until it is up.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/core/reconcilers/clusterresourceset/clusterresourceset_controller.go
    sample: RemoteClusterClientFailed
