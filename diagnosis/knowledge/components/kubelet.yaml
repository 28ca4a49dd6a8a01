schemaVersion: 1
component: kubelet
tracker: https://github.com/kubernetes/kubernetes/issues
entries:
  - id: kubelet-token-refused
    phrases: ['certificate signing request: Unauthorized']
    general: true
    endedBy: successfully registered node
    nature: transient
    pattern: node-never-joined
    meaning: The API server refuses the node's bootstrap token.
    advice: 'The token has most likely expired: replace ${machine}, which gets a new one. On a control plane node, read etcd''s member list first, since it may already vote. If it recurs, check NTP and raise the bootstrap controller''s --bootstrap-token-ttl.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/client-go/util/certificate/certificate_manager.go
    sample: '"Failed while requesting a signed certificate from the control plane" err="cannot create certificate signing request: Unauthorized"'
  - id: kubelet-cannot-register
    phrases: [Unable to register node with API server]
    regex: ^(?!.*system:anonymous)
    general: true
    endedBy: successfully registered node
    nature: transient
    pattern: node-never-joined
    meaning: The kubelet cannot register with the API server.
    advice: 'A healthy join prints this for some seconds. If the address is the node''s own, its kube-apiserver does not start: `crictl ps -a` shows it. Otherwise open the route from the node to ${endpoint}.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet_node_status.go
    sample: '"Unable to register node with API server" err="Post \"https://192.0.2.14:6443/api/v1/nodes\": dial tcp 192.0.2.14:6443: connect: connection refused"'
  - id: kubelet-name-not-allowed
    phrases: [is not allowed to modify node]
    nature: permanent
    pattern: node-never-joined
    meaning: The kubelet's node name differs from the name in its certificate.
    advice: Make the host name stay the same after boot, and equal to nodeRegistration.name, in ${kubeadmSettings}. Then replace ${machine}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/plugin/pkg/admission/noderestriction/admission.go
    sample: 'nodes "localhost" is forbidden: node "shop-md-0-r2l7s" is not allowed to modify node "localhost"'
  - id: kubelet-label-refused
    phrases: [labels specified with --node-labels, is not allowed to set the following labels]
    nature: permanent
    pattern: node-never-joined
    meaning: The kubelet may not give its own Node a label in the kubernetes.io namespace.
    advice: Remove that label from node-labels in kubeletExtraArgs, in ${kubeadmSettings}. Put node-role labels in the pool's spec.template.metadata, and Cluster API copies them to the Node.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubelet/app/options/options.go
    sample: 'failed to validate kubelet flags: unknown ''kubernetes.io'' or ''k8s.io'' labels specified with --node-labels: [node-role.kubernetes.io/worker]'
  - id: kubelet-unknown-flag
    phrases: [failed to parse kubelet flag]
    regex: 'unknown flag: --(?P<flag>[\w-]+)'
    nature: permanent
    pattern: node-never-joined
    meaning: This kubelet does not know the flag --${flag}, and exits.
    advice: 'Remove ${flag} from kubeletExtraArgs, in ${kubeadmSettings}. If it is not there, it is in the image''s /etc/default/kubelet or kubelet unit: use an image built for this version.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubelet/app/server.go
    sample: '"command failed" err="failed to parse kubelet flag: unknown flag: --container-runtime"'
  - id: kubelet-unknown-gate
    phrases: [failed to set feature gates from initial flags-based config, failed to validate kubelet configuration, failed to parse kubelet flag]
    regex: (unrecognized feature gate:|cannot set feature gate) (?P<gate>\w+)
    nature: permanent
    pattern: node-never-joined
    meaning: This kubelet refuses the feature gate ${gate}, and exits.
    advice: Remove ${gate} from feature-gates in kubeletExtraArgs, in ${kubeadmSettings}, and from the ConfigMap kube-system/kubelet-config.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubelet/app/server.go
    sample: '"command failed" err="failed to set feature gates from initial flags-based config: unrecognized feature gate: CSIMigration"'
  - id: kubelet-config-invalid
    phrases: [failed to validate kubelet configuration, failed to validate kubelet flags, failed to parse kubelet flag, -reserved value failed to parse, invalid Node Allocatable configuration]
    nature: permanent
    pattern: node-never-joined
    meaning: The kubelet exits on a setting that is not valid.
    advice: Correct the named setting in kubeletExtraArgs or the kubelet patch, in ${kubeadmSettings}, or in the ConfigMap kube-system/kubelet-config.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubelet/app/server.go
    sample: '"command failed" err="failed to validate kubelet configuration, error: invalid configuration: maxPods (--max-pods) -1 must not be a negative number"'
  - id: kubelet-cgroup-v1
    phrases: [configured to not run on a host using cgroup v1]
    nature: permanent
    pattern: node-never-joined
    meaning: This kubelet refuses a node with cgroup v1.
    advice: Use a node image with cgroup v2, in ${machineSettings}. Until then, set failCgroupV1 to false in the kubelet's configuration.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/apis/config/validation/validation_linux.go
    sample: 'failed to validate kubelet configuration, error: kubelet is configured to not run on a host using cgroup v1'
  - id: kubelet-cgroup-driver
    phrases: [is different from docker cgroup driver, expected cgroupsPath to be of format]
    nature: permanent
    pattern: node-never-joined
    meaning: The kubelet and the container runtime use different cgroup drivers.
    advice: Set cgroupDriver to systemd for the kubelet, and SystemdCgroup = true in containerd's config.toml, in the image or in ${kubeadmSettings}.
    source: https://github.com/Netcracker/KubeMarine/pull/29
    sample: 'runc create failed: expected cgroupsPath to be of format "slice:prefix:name" for systemd cgroups'
  - id: kubelet-cgroups-missing
    phrases: [Following Cgroup subsystem not mounted, failed to initialize top level QOS containers]
    nature: transient
    patience: 2m
    pattern: node-never-joined
    meaning: The kubelet cannot set up its cgroups.
    advice: Use a node image whose kernel enables the cpu, cpuset, memory and pids controllers, in ${machineSettings}, and remove any cgroup-root of your own from kubeletExtraArgs.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/cm/container_manager_linux.go
    sample: '"Failed to start ContainerManager" err="system validation failed - Following Cgroup subsystem not mounted: [memory]"'
  - id: kubelet-swap
    phrases: ['running with swap on is not supported, please disable swap']
    nature: permanent
    pattern: node-never-joined
    meaning: The kubelet exits because swap is on.
    advice: Run `swapoff -a` on the node. For new nodes add it to preKubeadmCommands, in ${kubeadmSettings}, and take swap out of the image's /etc/fstab.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/cm/container_manager_linux.go
    sample: 'failed to run Kubelet: running with swap on is not supported, please disable swap or set --fail-swap-on flag to false'
  - id: kubelet-kernel-flag
    phrases: [invalid kernel flag]
    regex: 'invalid kernel flag: (?P<flag>[\w/.]+)'
    nature: permanent
    pattern: node-never-joined
    meaning: The kubelet has protectKernelDefaults, and the sysctl ${flag} differs.
    advice: Set ${flag} to the expected value in preKubeadmCommands, in ${kubeadmSettings}, or turn protect-kernel-defaults off.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/cm/container_manager_linux.go
    sample: '"Failed to start ContainerManager" err="invalid kernel flag: vm/overcommit_memory, expected value: 1, actual value: 0"'
  - id: kubelet-checkpoint
    phrases: [could not restore state from checkpoint]
    nature: permanent
    pattern: nodes-not-ready
    meaning: The kubelet's saved CPU or memory manager state does not fit its settings.
    advice: Drain the node, delete the checkpoint file that the message names, and restart the kubelet.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/cm/cpumanager/state/state_checkpoint.go
    sample: 'could not restore state from checkpoint: configured policy "static" differs from state checkpoint policy "none"'
  - id: kubelet-runtime-too-old
    phrases: [unknown service runtime.v1]
    nature: permanent
    pattern: node-never-joined
    meaning: The container runtime lacks the kubelet's CRI version.
    advice: CRI v1 needs containerd 1.6 or later, and v1alpha2 one before 2.0. Its config.toml must not disable cri or have a cri section that fails to load. Change it in the node image or in ${kubeadmSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/cri-client/pkg/remote_runtime.go
    sample: 'validate CRI v1 runtime API for endpoint "unix:///run/containerd/containerd.sock": rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService'
  - id: kubelet-runtime-down
    phrases: [container runtime is down, 'containerd.sock: connect: no such', 'containerd.sock: connect: connection']
    nature: transient
    patience: 3m
    meaning: The kubelet cannot reach containerd.
    advice: Run `systemctl restart containerd` on ${node}. If it exits again, free the disk or correct /etc/containerd/config.toml.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/runtime.go
    sample: 'Ready=False KubeletNotReady: container runtime is down'
  - id: kubelet-pleg-stuck
    phrases: [pleg was last seen active]
    nature: transient
    pattern: nodes-not-ready
    meaning: The container runtime on the node is too slow to list its containers.
    advice: Run `systemctl restart containerd` on ${node}. If it recurs, relieve the node's disk and CPU, or clear a hung NFS mount.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/pleg/generic.go
    sample: 'Ready=False KubeletNotReady: PLEG is not healthy: pleg was last seen active 3m5s ago; threshold is 3m0s'
  - id: kubelet-certificate-expired
    phrases: [part of the existing bootstrap client certificate]
    nature: permanent
    pattern: certificate-expired
    meaning: The kubelet's client certificate has expired.
    advice: Replace the Machine, if it is a worker. On a control plane node, write a new kubelet.conf with `kubeadm kubeconfig user --org system:nodes --client-name system:node:NAME`, and restart the kubelet.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/certificate/bootstrap/bootstrap.go
    sample: 'part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired: 2025-01-01'
  - id: kubelet-no-bootstrap-file
    phrases: [unable to load bootstrap kubeconfig]
    endedBy: successfully registered node
    nature: transient
    pattern: node-never-joined
    meaning: The kubelet has neither a valid client certificate nor a bootstrap file.
    advice: 'On a new node, kubeadm failed and deleted the file, and its error is the cause. On an old node the certificate has expired: write a new kubelet.conf with `kubeadm kubeconfig user`, or replace a worker.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/certificate/bootstrap/bootstrap.go
    sample: 'failed to run Kubelet: unable to load bootstrap kubeconfig: stat /etc/kubernetes/bootstrap-kubelet.conf: no such file or directory'
  - id: kubelet-csr-not-signed
    phrases: [certificate request was not signed, no serving certificate available for the kubelet]
    nature: transient
    meaning: The kubelet's certificate request is not approved or not signed.
    advice: Find it with `kubectl get csr`. A client request needs a running kube-controller-manager and the binding kubeadm:node-autoapprove-bootstrap. A serving request needs an approver, or `kubectl certificate approve` once you have checked its names.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet.go
    sample: 'http: TLS handshake error from 192.0.2.11:4100: no serving certificate available for the kubelet'
  - id: kubelet-port-blocked
    phrases: [':10250: i/o timeout', ':10250: connect: no route to host']
    nature: transient
    patience: 5m
    meaning: The kubelet's port 10250 cannot be reached.
    advice: If the node is up, open TCP 10250 to it from the control plane nodes. If the address is not the node's, correct its node-ip.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/apimachinery/pkg/util/proxy/upgradeaware.go
    sample: 'error dialing backend: dial tcp 192.0.2.12:10250: i/o timeout'
  - id: kubelet-node-ip
    phrases: [failed to validate nodeIP]
    nature: transient
    meaning: The kubelet's node-ip is not an address of this node.
    advice: Give the node its earlier address back and reserve it in DHCP, or correct node-ip in kubeletExtraArgs, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/nodestatus/setters.go
    sample: 'failed to validate nodeIP: node IP: "192.0.2.9" not found in the host''s network interfaces'
  - id: kubelet-manifest-invalid
    phrases: [couldn't parse as pod]
    regex: 'manifests/(?P<file>[\w.-]+\.ya?ml): couldn''t'
    nature: permanent
    meaning: The static pod manifest ${file} is not a valid Pod.
    advice: Correct ${file} in the files or patches, in ${kubeadmSettings}, and in /etc/kubernetes/manifests on the node.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/config/file.go
    sample: '/etc/kubernetes/manifests/kube-vip.yaml: couldn''t parse as pod(yaml: line 12: did not find expected key), please check config file'
  - id: kubelet-mirror-pod-exists
    phrases: [Failed creating a mirror pod]
    regex: already exists|no PriorityClass with name system-node-critical
    nature: normal
    meaning: The kubelet tried to create a mirror pod twice, or too early.
    advice: Nothing is needed. The static pod runs, and the kubelet tries again.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet.go
    sample: '"Failed creating a mirror pod" err="pods \"etcd-shop-cp-x7k2p\" already exists"'
  - id: kubelet-mirror-pod-refused
    phrases: [Failed creating a mirror pod]
    general: true
    nature: transient
    patience: 5m
    meaning: The kubelet cannot show a static pod in the API.
    advice: If a webhook or Pod Security refuses it, exempt kube-system. A static pod may not refer to a Secret, ConfigMap or ServiceAccount.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet.go
    sample: '"Failed creating a mirror pod for" err="pods \"kube-vip-shop-cp-x7k2p\" is forbidden: a mirror pod may not reference secrets"'
  - id: kubelet-disk-pressure
    reasons: [KubeletHasDiskPressure, FreeDiskSpaceFailed]
    nature: transient
    pattern: nodes-not-ready
    meaning: The node's disk is nearly full. Under DiskPressure the kubelet evicts pods.
    advice: Free space on ${node} with `crictl rmi --prune` and by trimming /var/log. Give new nodes a larger disk, in ${machineSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/nodestatus/setters.go
    sample: 'DiskPressure=True KubeletHasDiskPressure: kubelet has disk pressure'
  - id: kubelet-memory-pressure
    reasons: [KubeletHasInsufficientMemory, SystemOOM]
    nature: transient
    pattern: nodes-not-ready
    meaning: The node is short of memory.
    advice: Limit or move the pods that use the most on ${node}, or give the nodes more memory, in ${machineSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/nodestatus/setters.go
    sample: 'MemoryPressure=True KubeletHasInsufficientMemory: kubelet has insufficient memory available'
  - id: kubelet-pid-pressure
    reasons: [KubeletHasInsufficientPID]
    nature: transient
    pattern: nodes-not-ready
    meaning: The node is short of process IDs.
    advice: Restart the pod that leaks processes on ${node}, and set podPidsLimit in the kubelet's configuration.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/nodestatus/setters.go
    sample: 'PIDPressure=True KubeletHasInsufficientPID: kubelet has insufficient PID available'
  - id: kubelet-healthy
    reasons: [KubeletReady, KubeletHasSufficientMemory, KubeletHasNoDiskPressure, KubeletHasSufficientPID]
    nature: normal
    meaning: The kubelet reports no problem of this kind.
    advice: Nothing is needed.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/nodestatus/setters.go
    sample: 'Ready=True KubeletReady: kubelet is posting ready status'
  - id: kubelet-not-ready
    reasons: [KubeletNotReady]
    nature: normal
    patience: 6m
    meaning: The kubelet runs, but its runtime or pod network is not ready.
    advice: A new Node waits a minute or two for its CNI pod. If it lasts, get the CNI's pod on ${node} running, or restart containerd there.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/nodestatus/setters.go
    sample: Ready=False KubeletNotReady
  - id: kubelet-silent
    phrases: [Kubelet stopped posting node status, Kubelet never posted node status]
    nature: transient
    patience: 6m
    pattern: nodes-not-ready
    meaning: The node's kubelet no longer reports to the API server.
    advice: If its Machine is not being deleted, power the VM on, restore its address and its route to ${endpoint}, or run `systemctl restart kubelet` on it.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/nodelifecycle/node_lifecycle_controller.go
    sample: 'Ready=Unknown NodeStatusUnknown: Kubelet stopped posting node status.'
  - id: kubelet-waits-for-kubeadm
    phrases: ['open /var/lib/kubelet/config.yaml: no such file or directory']
    nature: normal
    meaning: The kubelet restarts until kubeadm has written its configuration.
    advice: Nothing is needed during boot. If it goes on, kubeadm never ran or stopped early, and /var/log/cloud-init-output.log has the cause.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubelet/app/server.go
    sample: 'failed to load kubelet config file, path: /var/lib/kubelet/config.yaml, error: open /var/lib/kubelet/config.yaml: no such file or directory'
  - id: kubelet-before-registration
    phrases: [Error getting the current node from lister, 'failed to get node info: node', 'No need to create a mirror pod, since failed to get node info', when trying to set owner ref to the node lease, Error getting node, nodes have not yet been read at least once]
    regex: ^(?!.*updating node status).*not (found|yet been read)
    nature: normal
    meaning: The kubelet's Node is not registered yet.
    advice: Nothing is needed during a join. If it lasts, the line "Unable to register node" has the cause.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet_node_status.go
    sample: '"Error getting the current node from lister" err="node \"shop-cp-x7k2p\" not found"'
  - id: kubelet-anonymous
    phrases: [User "system:anonymous" cannot, User \"system:anonymous\" cannot]
    regex: ^(?!.*cluster-info).*(failed to (list|watch)|register node|ensure lease|rejected event|csinode)
    nature: normal
    meaning: The kubelet has no client certificate yet, so its first requests are refused.
    advice: Nothing is needed for a few seconds. If it lasts, see whether `kubectl get csr` shows its request Pending.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubelet/app/server.go
    sample: '"Failed to watch" err="failed to list *v1.Service: services is forbidden: User \"system:anonymous\" cannot list resource \"services\""'
  - id: kubelet-starting
    phrases: [container runtime status check may not have completed yet, pleg has yet to be successful, invalid capacity 0 on image filesystem, checkpoint is not found, no imagefs label for configured runtime, unable to find data in memory cache, CSINode is not yet initialized]
    regex: ^(?!.*NetworkPluginNotReady)
    nature: normal
    meaning: The kubelet has just started, and lacks its first data.
    advice: It ends in a minute. If not, check that containerd answers.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/pleg/generic.go
    sample: '"Skipping pod synchronization" err="[container runtime status check may not have completed yet, PLEG is not healthy: pleg has yet to be successful]"'
  - id: kubelet-harmless-notice
    phrases: [unknown method RuntimeConfig, Flexvolume plugin directory at, Failed to set rlimit on max file handles, Nameserver limits, This parameter should be set via the config file]
    nature: normal
    meaning: The kubelet notes a limit of this node, and goes on.
    advice: Nothing is needed for the rollout.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubelet/app/server.go
    sample: '"RuntimeConfig from runtime service failed" err="rpc error: code = Unimplemented desc = unknown method RuntimeConfig for service runtime.v1.RuntimeService"'
  - id: kubelet-container-gone
    phrases: [an error occurred when try to find container]
    regex: not found|does not exist
    nature: normal
    meaning: The kubelet asked about a container that was just removed.
    advice: Nothing is needed.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/cri-client/pkg/remote_runtime.go
    sample: '"ContainerStatus from runtime service failed" err="rpc error: code = NotFound desc = an error occurred when try to find container \"1a2b\": not found"'
