schemaVersion: 1
component: pods
tracker: https://github.com/kubernetes/kubernetes/issues
entries:
  - id: pod-no-room
    phrases: [nodes are available]
    regex: Insufficient [\w./-]+|Too many pods
    nature: transient
    meaning: No node has room for the pod.
    advice: Scale up a pool that the pod may run on, or lower its resource requests. A maxSurge of 1 or more adds a node before one is drained.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/scheduler/framework/plugins/noderesources/fit.go
    sample: '0/3 nodes are available: 1 node(s) were unschedulable, 2 Insufficient cpu.'
  - id: pod-volume-elsewhere
    phrases: [volume node affinity conflict, didn't match PersistentVolume's node affinity]
    regex: node\(s\)
    nature: transient
    meaning: The pod's volume is tied to a node or zone that has no usable node.
    advice: 'Add a node in the volume''s zone. A local volume cannot move: copy its data, or let the application rebuild that replica on a new claim.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/scheduler/framework/plugins/volumebinding/binder.go
    sample: '0/3 nodes are available: 2 node(s) had volume node affinity conflict.'
  - id: pod-claim-unbound
    phrases: [unbound immediate PersistentVolumeClaims]
    nature: transient
    meaning: The pod's volume claim has no volume yet.
    advice: Give the claim a StorageClass that exists and has quota left, and get that class's CSI controller running.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/scheduler/framework/plugins/volumebinding/volume_binding.go
    sample: '0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.'
  - id: pod-anti-affinity
    phrases: [anti-affinity rules, didn't match pod topology spread constraints]
    regex: node\(s\) didn't(?![^,]*missing required label)
    nature: transient
    meaning: The pod must keep apart from other pods, and no node is left for it.
    advice: Add a node or zone that it may use, or make the rule a preference in the pod's template.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/scheduler/framework/plugins/interpodaffinity/filtering.go
    sample: '0/3 nodes are available: 1 node(s) were unschedulable, 2 node(s) didn''t match pod anti-affinity rules.'
  - id: pod-host-port
    phrases: [didn't have free ports for the requested pod ports]
    nature: transient
    meaning: Another pod has this pod's host port on each node that it may use.
    advice: Add a node, or set maxUnavailable to 1 on its Deployment, so that an old pod ends first.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/scheduler/framework/plugins/nodeports/node_ports.go
    sample: '0/3 nodes are available: 3 node(s) didn''t have free ports for the requested pod ports.'
  - id: pod-no-matching-node
    phrases: [didn't match Pod's node affinity, didn't match node selector]
    general: true
    nature: transient
    meaning: No usable node has the labels that the pod asks for.
    advice: Give the new nodes that label through their pool, or correct the pod's nodeSelector. From 1.24, control plane nodes lack node-role.kubernetes.io/master.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/scheduler/framework/plugins/nodeaffinity/node_affinity.go
    sample: '0/3 nodes are available: 3 node(s) didn''t match Pod''s node affinity/selector.'
  - id: pod-untolerated-taint
    phrases: [had untolerated taint, that the pod didn't tolerate]
    general: true
    nature: transient
    meaning: The nodes have taints that the pod does not tolerate.
    advice: New Nodes lose not-ready once the CNI runs, and uninitialized once the cloud provider does, so get those running. For any other taint, add a toleration or a node without it.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/scheduler/framework/plugins/tainttoleration/taint_toleration.go
    sample: '0/1 nodes are available: 1 node(s) had untolerated taint {node.cloudprovider.kubernetes.io/uninitialized: true}.'
  - id: pod-unschedulable
    reasons: [FailedScheduling, Unschedulable]
    nature: transient
    meaning: The scheduler finds no node for the pod.
    advice: It is brief while a node is replaced. If it lasts, add a node that the pod may run on, or uncordon one that is not being deleted.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/scheduler/schedule_one.go
    sample: FailedScheduling
  - id: pod-crash-loop
    reasons: [CrashLoopBackOff]
    nature: transient
    meaning: A container keeps exiting, and the kubelet waits longer before each restart.
    advice: '`kubectl logs --previous` of the pod ends with the cause. If it runs on the old nodes, upgrade it to a release that supports the new Kubernetes version and node image.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kuberuntime/kuberuntime_manager.go
    sample: CrashLoopBackOff
  - id: pod-out-of-memory
    reasons: [OOMKilled]
    nature: transient
    meaning: A container was killed for using more memory than its limit or its node allows.
    advice: Raise its memory limit in the Deployment, DaemonSet or package that owns it, or give the node more memory.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kuberuntime/kuberuntime_container.go
    sample: OOMKilled
  - id: pod-services-unread
    phrases: [services have not yet been read at least once]
    nature: transient
    meaning: The kubelet has not listed the Services, and starts only static pods until it has.
    advice: It is brief after a kubelet starts. If it lasts, the kubelet cannot reach the API server or is newer than it. On a new control plane node, set `server` in /etc/kubernetes/kubelet.conf to the node's own address and restart the kubelet.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet_pods.go
    sample: 'CreateContainerConfigError: services have not yet been read at least once, cannot construct envvars'
  - id: pod-config-missing
    reasons: [CreateContainerConfigError]
    nature: transient
    meaning: A container needs a Secret, ConfigMap or key that is missing, or breaks its runAsNonRoot rule.
    advice: Create what the message names in the pod's namespace, or correct the pod's template.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kuberuntime/kuberuntime_container.go
    sample: 'CreateContainerConfigError: secret "cloud-config" not found'
  - id: pod-image-name
    reasons: [InvalidImageName]
    nature: permanent
    meaning: A container's image name is not valid.
    advice: Correct the image in the pod's template. Look for a variable that was not filled in, a URL scheme, or a plus sign in the tag.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/images/image_manager.go
    sample: InvalidImageName
  - id: pod-starting
    reasons: [ContainerCreating, PodInitializing, ContainersNotReady, ContainersNotInitialized]
    nature: normal
    patience: 10m
    meaning: A container of the pod is not ready, as while it starts.
    advice: It waits for its images, volumes, network and init containers. If it lasts, `kubectl describe pod` has an Event that names which one.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet_pods.go
    sample: ContainerCreating
  - id: pod-evicted
    phrases: [The node was low on resource]
    regex: 'low on resource: (?P<resource>[\w-]+)'
    nature: transient
    meaning: The kubelet evicted the pod because the node is short of ${resource}.
    advice: Give the nodes more ${resource}, in ${machineSettings}, or limit the pods that use the most.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/eviction/helpers.go
    sample: 'The node was low on resource: ephemeral-storage.'
  - id: pod-probe-fails
    phrases: [Readiness probe failed, Liveness probe failed, Startup probe failed]
    general: true
    nature: transient
    patience: 10m
    meaning: A container does not pass its health probe.
    advice: It is brief while the container starts. If it lasts, restore what the container depends on. If it is only slow, give it more CPU or raise the probe's failureThreshold.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/prober/prober.go
    sample: 'Startup probe failed: HTTP probe failed with statuscode: 500'
  - id: pod-priority-class
    phrases: [no PriorityClass with name]
    regex: with name (?!system-)(?P<name>\S+)
    nature: transient
    meaning: The pod names the PriorityClass ${name}, which does not exist.
    advice: Create ${name}, or remove priorityClassName from the pod's template.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/plugin/pkg/admission/priority/admission.go
    sample: 'pods "agent-x" is forbidden: no PriorityClass with name high was found'
