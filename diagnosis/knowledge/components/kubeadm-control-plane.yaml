schemaVersion: 1
component: kubeadm-control-plane
tracker: https://github.com/kubernetes-sigs/cluster-api/issues
provider: control-plane-kubeadm
entries:
  - id: kcp-port-forward-denied
    phrases: [denied the request]
    regex: ^(?=.*(?:port.?forward|upgrading connection|connect to (?:the )?etcd)).*?admission webhook \\*"(?P<name>[^"\\]+)\\*" denied the request
    nature: permanent
    pattern: etcd-portforward-blocked
    meaning: The admission webhook ${name} denies the port-forward to etcd.
    advice: Ask the owner of the webhook ${name} to allow port-forward to the etcd pods in kube-system for the control plane controller. Do not delete the webhook or restart etcd.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/proxy/dial.go
    sample: 'error upgrading connection: admission webhook "validate.policy.example.com" denied the request: port-forward is not allowed'
  - id: kcp-port-forward-denied-by-policy
    phrases: [ValidatingAdmissionPolicy]
    regex: ^(?=.*(?:port.?forward|upgrading connection|connect to (?:the )?etcd)).*?ValidatingAdmissionPolicy '(?P<policy>[^']+)'.*denied
    nature: permanent
    pattern: etcd-portforward-blocked
    meaning: The admission policy ${policy} denies the port-forward to etcd.
    advice: Ask the owner of the ValidatingAdmissionPolicy ${policy} to allow port-forward to the etcd pods in kube-system for the control plane controller.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/proxy/dial.go
    sample: 'error upgrading connection: pods "etcd-a" is forbidden: ValidatingAdmissionPolicy ''no-forward'' with binding ''all'' denied request'
  - id: kcp-port-forward-webhook-down
    phrases: [failed calling webhook]
    regex: upgrading connection.*?failed calling webhook \\*"(?P<name>[^"\\]+)
    nature: transient
    pattern: etcd-portforward-blocked
    meaning: The webhook ${name} does not answer, and so refuses the port-forward to etcd.
    advice: Get the pods of the webhook ${name} running in the workload cluster, or ask its owner to exempt port-forward to the etcd pods in kube-system.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/proxy/dial.go
    sample: 'error upgrading connection: Internal error occurred: failed calling webhook "validate.policy.example.com": context deadline exceeded'
  - id: kcp-kubelet-binding-missing
    phrases: [Forbidden (user=]
    regex: Forbidden \(user=(?P<user>[^,]*(?:apiserver|kubelet-client)[^,]*), verb=\w+, resource=nodes
    nature: permanent
    pattern: kubelet-rbac-missing
    fixedIn: [v1.11.11, v1.12.8, v1.13.2]
    meaning: The kubelet refuses the API server's user ${user}.
    advice: In the workload cluster, run `kubectl create clusterrolebinding kubeadm:apiserver-kubelet-client --clusterrole=system:kubelet-api-admin --user=${user}`. Newer kubeadm needs this ClusterRoleBinding, and older KCP does not create it.
    source: https://github.com/kubernetes-sigs/cluster-api/issues/13770
    sample: 'unable to upgrade connection: Forbidden (user=kube-apiserver-kubelet-client, verb=create, resource=nodes, subresource(s)=[proxy])'
  - id: kcp-etcd-rejects-tls
    phrases: [rejected connection]
    regex: tls:.*certificate.*ServerName.{0,8}etcd-
    nature: permanent
    pattern: etcd-unreachable
    meaning: etcd or the controller refuses the other's TLS certificate.
    advice: Compare the CA in the cluster's Secret that ends in -etcd, in ${namespace}, with /etc/kubernetes/pki/etcd/ca.crt on that node, and restore the Secret if they differ. Else check the dates of etcd's server.crt, and NTP on both sides.
    source: https://github.com/kubernetes-sigs/cluster-api/issues/4886
    sample: 'embed: rejected connection from "127.0.0.1:52772" (error "remote error: tls: bad certificate", ServerName "etcd-shop-cp-4hq9d")'
  - id: kcp-etcd-handshake-fails
    phrases: ['tls: bad certificate', authentication handshake failed]
    regex: ^(?!.*(?:rejected connection|certificate has expired)).*etcd
    nature: transient
    pattern: etcd-unreachable
    meaning: The TLS handshake with etcd fails.
    advice: Check that etcd runs on that node, that its certificates are in date, and that the node's clock follows NTP. The CA in the cluster's Secret that ends in -etcd must be the one in /etc/kubernetes/pki/etcd/ca.crt.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/cluster.go
    sample: '"target":"etcd-endpoints://0xc0/etcd-a","error":"transport: authentication handshake failed: remote error: tls: bad certificate"'
  - id: kcp-etcd-not-listening
    phrases: [failed to dial 2379]
    regex: connection refused
    nature: transient
    pattern: etcd-unreachable
    meaning: Nothing listens on etcd's port on that node.
    advice: This is brief while a member starts or leaves. If it lasts, find the stopped container with `crictl ps -a --name etcd` on that node, and remove the cause of its exit.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/proxy/dial.go
    sample: 'error forwarding port 2379 to pod 0a1b: failed to dial 2379: dial tcp4 127.0.0.1:2379: connect: connection refused'
  - id: kcp-etcd-member-unknown
    phrases: [EtcdMemberHealthy condition is unknown]
    regex: machine (?P<machine>\S+) reports EtcdMemberHealthy condition is unknown \(failed to connect to (the )?etcd
    general: true
    nature: transient
    patience: 5m
    pattern: etcd-portforward-blocked
    lastLine: true
    meaning: KCP cannot inspect etcd on ${machine}, as when a policy blocks its port-forward.
    advice: With the cluster's admin kubeconfig, try `kubectl -n kube-system port-forward` to that node's etcd pod on port 2379. If a policy refuses it, ask the policy's owner to allow port-forward to the etcd pods in kube-system.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/preflight.go
    sample: Machine shop-cp-a reports EtcdMemberHealthy condition is unknown (Failed to connect to the etcd Pod on the shop-cp-a Node)
  - id: kcp-etcd-no-connection
    phrases: [could not establish a connection to, Failed to connect to etcd, Failed to connect to the etcd pod, Failed to get current etcd members, Failed to get etcd members]
    regex: etcd
    general: true
    nature: transient
    patience: 5m
    meaning: KCP cannot reach etcd through the API server's port-forward.
    advice: This is brief while a member joins or leaves. If it lasts, check that the etcd pods run, that API servers reach the kubelets on port 10250, and that no policy refuses port-forward in kube-system. On a slow link, raise the controller's --etcd-dial-timeout-duration.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/etcd_client_generator.go
    sample: could not establish a connection to etcd members hosted on shop-cp-a
  - id: kcp-etcd-leader-without-node
    phrases: [couldn't find a corresponding node]
    regex: leader is reported as \w+ with name \\*"(?P<name>[^"\\]+)
    nature: transient
    pattern: etcd-join-timeout
    meaning: etcd's leader ${name} is a member whose node never finished joining.
    advice: Get the kubelet on ${name} to register its Node, or hand the lead to a joined member with `etcdctl move-leader`. Keep that VM running while its member votes.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/controlplane/kubeadm/internal/etcd_client_generator.go
    sample: etcd leader is reported as 1a2b3c with name "shop-cp-x7k2p", but we couldn't find a corresponding Node in the cluster
  - id: kcp-too-few-nodes
    phrases: [fewer than 2 control plane nodes]
    nature: permanent
    pattern: etcd-join-timeout
    fixedIn: [v1.13.0]
    meaning: KCP cannot remove a control plane node that never finished joining.
    advice: KCP counts only Nodes with the label node-role.kubernetes.io/control-plane, which kubeadm sets late in a join. If both nodes' etcd members are healthy, add that label to the Node that lacks it. Keep the VM running while its member votes.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/controlplane/kubeadm/internal/workload_cluster.go
    sample: 'failed to remove etcd member for deleting Machine a/b: cluster has fewer than 2 control plane nodes; removing an etcd member is not supported'
  - id: kcp-etcd-member-without-machine
    phrases: [corresponding machine]
    regex: etcd member (?P<name>\S+).{0,40}? (?:does not|doesn't) have (?:a )?corresponding machine
    nature: transient
    patience: 5m
    pattern: etcd-stale-member
    meaning: The etcd member ${name} belongs to no Machine.
    advice: This is brief during a join. If it lasts, and `etcdctl member list` shows a member whose VM is gone, take a snapshot and run `etcdctl member remove` on it. The other members must be healthy.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: Etcd member shop-cp-old does not have a corresponding Machine
  - id: kcp-node-without-machine
    phrases: [corresponding machine]
    regex: control plane node (?P<name>\S+) does not have a corresponding machine
    nature: transient
    patience: 5m
    meaning: The control plane Node ${name} belongs to no Machine.
    advice: If its VM is gone, run `kubectl delete node ${name}` in the workload cluster. If it is a new node, its spec.providerID must equal its Machine's.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: Control plane Node shop-cp-old does not have a corresponding Machine
  - id: kcp-etcd-alarm
    phrases: [Etcd reports alarms, Etcd member reports alarms]
    regex: 'reports alarms: (?P<alarm>\w+)'
    nature: transient
    patience: 1m
    pattern: etcd-alarm
    meaning: etcd has the alarm ${alarm}, and takes no writes.
    advice: For NOSPACE, take a snapshot, compact, defragment one member at a time, then run `etcdctl alarm disarm`. For CORRUPT, replace the damaged member first, while the others are healthy.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: 'Etcd reports alarms: NOSPACE'
  - id: kcp-etcd-member-not-listed
    phrases: [Missing etcd member, doesn't have an etcd member for Node, Waiting for learner etcd member to be promoted, Etcd reports the cluster is composed by, Etcd member reports the cluster is composed by]
    general: true
    nature: transient
    patience: 10m
    meaning: A control plane node has no voting etcd member.
    advice: 'This is brief during a join. If it lasts, kubeadm join has failed on that node: open port 2380 between the control plane nodes if it is closed, then have that new Machine replaced.'
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: Missing etcd member
  - id: kcp-etcd-unhealthy
    reasons: [EtcdClusterUnhealthy, EtcdMemberUnhealthy]
    nature: transient
    patience: 10m
    meaning: An etcd member is missing or reports trouble, so KCP holds the rollout.
    advice: This is brief during a join. If it lasts, compare `etcdctl member list` and `etcdctl endpoint status --cluster` with the Machines, and restore the member that differs.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: EtcdClusterUnhealthy
  - id: kcp-not-healthy
    reasons: [NotHealthy, ControlPlaneComponentsUnhealthy]
    kinds: [KubeadmControlPlane, Machine, Cluster]
    nature: transient
    patience: 10m
    meaning: A control plane pod or etcd member is not healthy, so KCP holds the rollout.
    advice: This is brief while a Machine joins or leaves. If it lasts, get the kube-system pod of the Machine that it names running again.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: NotHealthy
  - id: kcp-health-unknown
    reasons: [HealthUnknown, EtcdClusterUnknown, ControlPlaneComponentsUnknown, InspectionFailed, MemberInspectionFailed, EtcdClusterInspectionFailed, PodInspectionFailed, ControlPlaneComponentsInspectionFailed]
    kinds: [KubeadmControlPlane, Machine, Cluster]
    nature: normal
    patience: 10m
    meaning: The controller cannot see this node, pod or etcd member yet.
    advice: It waits for the Node to register, and for the workload API to answer. If an older Machine shows it, restore that node's kubelet, or KCP's port-forward to etcd.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: HealthUnknown
  - id: kcp-pod-starting
    reasons: [PodProvisioning, PodMissing, Provisioning, DoesNotExist]
    types: [APIServerPodHealthy, ControllerManagerPodHealthy, SchedulerPodHealthy, EtcdPodHealthy]
    nature: normal
    patience: 10m
    meaning: A control plane pod has not started yet.
    advice: If it lasts, look in /etc/kubernetes/manifests on ${node}. With no manifest, kubeadm join stopped early; with one, the kubelet cannot pull the image or the pod fails its probes.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: PodProvisioning
  - id: kcp-pod-failed
    reasons: [PodFailed, Failed]
    types: [APIServerPodHealthy, ControllerManagerPodHealthy, SchedulerPodHealthy, EtcdPodHealthy]
    kinds: [Machine]
    nature: transient
    patience: 5m
    pattern: control-plane-pod-crashing
    meaning: A control plane pod has exited, or its Node is missing.
    advice: If the pod exits on a flag, feature gate or file that this version does not accept, change that in ${kubeadmSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: PodFailed
  - id: kcp-node-missing
    reasons: [PodFailed]
    phrases: [Missing Node]
    general: true
    nature: normal
    patience: 10m
    meaning: The Machine's Node is not among the control plane Nodes yet.
    advice: It waits for kubeadm to label the Node as control plane. If it lasts, kubeadm join has stopped before that step, or the Node was deleted.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: 'APIServerPodHealthy=False PodFailed: Missing Node'
  - id: kcp-preflight-node-missing
    phrases: ["(Error, Missing node)"]
    regex: machine (?P<name>\S+) reports \w+ condition is false
    general: true
    nature: transient
    pattern: node-never-joined
    meaning: KCP finds no control plane Node for ${name}, and changes no other Machine until it does.
    advice: 'If `kubectl get nodes` lists its Node without the control-plane role, its join stopped half way: give stallwatch SSH access to ${name}, or its cloud-init and kubelet logs. If the Node was deleted, replace ${name} once the other etcd members are a healthy majority.'
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: 'Machine shop-cp-x7k2p reports APIServerPodHealthy condition is false (Error, Missing node)'
  - id: kcp-label-not-set
    reasons: [NotSet]
    types: [NodeKubeadmLabelsAndTaintsSet]
    nature: normal
    patience: 10m
    meaning: The Node lacks kubeadm's control plane label or taint.
    advice: kubeadm sets them late in a join. If the join has failed, have the new Machine replaced. If somebody removed them from a working Node, put them back.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_conditions.go
    sample: NotSet
  - id: kcp-preflight-wait
    phrases: [Waiting for control plane to pass preflight checks]
    regex: ^(?!.*(?:failed to|BackOff|alarm|unreachable|terminated|stale|corresponding machine))
    general: true
    nature: normal
    patience: 15m
    meaning: KCP waits for every control plane Machine to be healthy before its next step.
    advice: Each new Machine causes this until it has joined. If it lasts, get the Machine that it names to join, or have it replaced if it is the new one.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/preflight.go
    sample: 'Waiting for control plane to pass preflight checks to continue reconciliation: Machine a does not have a corresponding Node yet (Machine.status.nodeRef not set)'
  - id: kcp-preflight-fails
    reasons: [ControlPlaneUnhealthy]
    nature: transient
    patience: 10m
    meaning: KCP holds the rollout because a control plane Machine is not healthy.
    advice: Restore the pod or etcd member that it names. KCP then goes on by itself.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/preflight.go
    sample: ControlPlaneUnhealthy
  - id: kcp-quorum-guard
    phrases: [can lead to etcd quorum loss, can lead to quorum loss, no control plane Machines with all Kubernetes control plane components in healthy state]
    nature: transient
    patience: 5m
    meaning: KCP refuses a step that could take down etcd or the last working control plane node.
    advice: Bring the stopped control plane VMs or their pods back, until a majority of etcd members is healthy. Do not delete Machines or remove KCP's pre-terminate hook.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/preflight.go
    sample: can lead to etcd quorum loss
  - id: kcp-remediation-refused
    phrases: [can't remediate this machine because]
    regex: because (?:this could|there is no healthy)
    nature: transient
    pattern: remediation-blocked
    meaning: The control plane refuses to replace an unhealthy Machine, to protect etcd's quorum.
    advice: Bring the other control plane nodes and their etcd members back to health; KCP then replaces this Machine. Do not delete it by hand while its member votes.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/controlplane/kubeadm/internal/controllers/remediation.go
    sample: KCP can't remediate this machine because this could result in etcd loosing quorum
  - id: kcp-remediation-retries-used
    phrases: [times (MaxRetry]
    nature: permanent
    pattern: remediation-blocked
    meaning: The control plane refuses to replace an unhealthy Machine, as its retries are used up.
    advice: Remove what makes each new Machine fail. Then raise spec.remediation.maxRetry (spec.remediationStrategy.maxRetry in v1beta1) of ${controlPlane}, or of its template under a ClusterClass.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/remediation.go
    sample: KubeadmControlPlane can't remediate this machine because the operation already failed 3 times (MaxRetry)
  - id: kcp-remediation-retry-period
    phrases: [the operation already failed in the latest]
    nature: transient
    pattern: remediation-blocked
    meaning: The control plane refuses to replace an unhealthy Machine until its retry period is over.
    advice: The last replacement failed too, so remove what makes new Machines fail. To retry sooner, lower the retry period in the remediation settings of ${controlPlane}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/remediation.go
    sample: the operation already failed in the latest
  - id: kcp-remediation-single-node
    phrases: [current replicas are less or equal to 1, current replicas is less or equal to 1]
    nature: permanent
    pattern: remediation-blocked
    meaning: KCP never replaces the only control plane Machine.
    advice: 'Repair that node in place: power its VM on, and start containerd and the kubelet. Do not delete its Machine, which may hold the only copy of etcd.'
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/remediation.go
    sample: current replicas are less or equal to 1
  - id: kcp-remediation-waits
    phrases: [before triggering remediation, Another remediation is already in progress, other control-plane machines being]
    nature: normal
    patience: 15m
    meaning: KCP replaces the unhealthy Machine after another has finished joining or leaving.
    advice: If it lasts, get that other control plane Machine to join, or to finish its deletion.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/remediation.go
    sample: before triggering remediation
  - id: kcp-remediation-no-members
    phrases: [etcd member list is empty, to check etcd cluster health before remediation]
    nature: transient
    pattern: remediation-blocked
    meaning: KCP has no list of etcd members, and changes no Machine without it.
    advice: Restore KCP's port-forward to the etcd pods in kube-system, and etcd's quorum.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/remediation.go
    sample: etcd member list is empty
  - id: kcp-remediation-failed
    reasons: [RemediationFailed]
    nature: transient
    pattern: remediation-blocked
    meaning: KCP could not carry out the replacement of an unhealthy Machine.
    advice: Restore the controller's access to the workload API and etcd, or lift what refuses the Machine's deletion. KCP retries.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/remediation.go
    sample: RemediationFailed
  - id: kcp-leader-not-moved
    phrases: [failed to move etcd leadership, unable to move etcd leadership, Failed to move leadership to candidate]
    nature: transient
    meaning: KCP cannot move etcd's leader off the Machine that it removes.
    advice: Bring another member back to health, or run `etcdctl move-leader` against the leader, with a healthy voting member as the target.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: failed to move etcd leadership
  - id: kcp-member-not-removed
    phrases: [failed to remove etcd member, failed to remove member from etcd]
    general: true
    nature: transient
    meaning: KCP cannot remove a member from etcd.
    advice: etcd refuses a removal that would cost its quorum. Bring the remaining members back to health, and leave KCP's pre-terminate hook in place.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: failed to remove etcd member
  - id: kcp-mixed-owners
    phrases: [refusing to operate in mixed management mode]
    nature: permanent
    meaning: A control plane Machine is not owned by this KubeadmControlPlane, which therefore does nothing.
    advice: Find the Machine in ${namespace} that has the label cluster.x-k8s.io/control-plane and another owner. Point its ownerReference at ${controlPlane}, or remove the label if it is a worker.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: refusing to operate in mixed management mode
  - id: kcp-adoption-refused
    phrases: [minor version skew from KCP]
    nature: permanent
    pattern: version-skew
    meaning: KCP cannot adopt a Machine that is more than one minor version from its own.
    advice: Set the version of ${controlPlane} to that of the existing Machines, then upgrade one minor version at a time.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: minor version skew from KCP
  - id: kcp-certificates-missing
    phrases: [Certificates are missing or unknown, please check cluster certificate secrets, error in look up cluster certificates]
    nature: transient
    meaning: A Secret with one of the cluster's certificate authorities is missing or unreadable.
    advice: Restore the cluster's Secrets that end in -ca, -etcd, -sa and -proxy in ${namespace}, from a backup or from /etc/kubernetes/pki on a control plane node. Do not generate new ones.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: Certificates are missing or unknown
  - id: kcp-waiting-for-init
    reasons: [WaitingForKubeadmInit]
    nature: normal
    patience: 20m
    meaning: The first control plane node has not finished kubeadm init.
    advice: If it lasts, check that its VM runs and that ${endpoint} leads to it, also from the management cluster.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: WaitingForKubeadmInit
  - id: kcp-no-endpoint
    phrases: [Cluster does not yet have a ControlPlaneEndpoint defined, Waiting for Cluster spec.controlPlaneEndpoint to be set]
    nature: normal
    patience: 10m
    meaning: The Cluster has no control plane endpoint yet.
    advice: If it lasts, get the load balancer of ${infrastructureCluster} an address, or set its spec.controlPlaneEndpoint.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: Cluster does not yet have a ControlPlaneEndpoint defined
  - id: kcp-no-connection
    phrases: [could not connect to workload cluster, failed to create remote cluster client, cannot get remote client to workload cluster, cannot get client for the workload cluster]
    general: true
    nature: transient
    patience: 5m
    pattern: api-endpoint-down
    meaning: The controllers cannot reach the workload API.
    advice: A new cluster says this until its first API server is up. Otherwise restore the load balancer or kube-vip that serves ${endpoint}, and the route to it from the management cluster.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: could not connect to workload cluster
  - id: kcp-kubeadm-config-not-fetched
    phrases: [failed to get kubeadmConfigMap]
    general: true
    nature: transient
    patience: 5m
    meaning: KCP cannot fetch kubeadm's ConfigMap from the workload cluster.
    advice: Restore its access to ${endpoint}. If the ConfigMap kube-system/kubeadm-config is gone, restore it from a backup.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster.go
    sample: failed to get kubeadmConfigMap
  - id: kcp-machine-not-created
    reasons: [FailedScaleUp, FailedInitialization, MachineGenerationFailed]
    kinds: [KubeadmControlPlane, Cluster]
    nature: transient
    meaning: KCP cannot create a control plane Machine.
    advice: Check that the machine template that ${controlPlane} names exists, and that the provider's webhook runs and accepts it.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/scale.go
    sample: FailedScaleUp
  - id: kcp-machine-not-deleted
    reasons: [FailedScaleDown]
    kinds: [KubeadmControlPlane]
    nature: transient
    meaning: The management cluster refused KCP's request to delete a Machine.
    advice: Restore the webhook, or lift the policy, that refuses the deletion of Machines in ${namespace}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/scale.go
    sample: FailedScaleDown
  - id: kcp-coredns-version-unknown
    phrases: [is not a compatible coredns version, cannot migrate CoreDNS up to, failed to parse CoreDNS]
    nature: permanent
    meaning: This KCP release cannot migrate that CoreDNS version.
    advice: Upgrade Cluster API, or set clusterConfiguration.dns.imageTag to the running version, in ${kubeadmSettings}. To manage CoreDNS yourself, annotate ${controlPlane} with controlplane.cluster.x-k8s.io/skip-coredns.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_coredns.go
    sample: is not a compatible coredns version
  - id: kcp-coredns-downgrade
    phrases: [must be greater than or equal to fromVersion]
    nature: permanent
    meaning: The cluster runs a newer CoreDNS than KCP is told to install.
    advice: Set clusterConfiguration.dns.imageTag to the running version or a later one, in ${kubeadmSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_coredns.go
    sample: must be greater than or equal to fromVersion
  - id: kcp-corefile-not-migrated
    phrases: [unable to migrate CoreDNS corefile, unable to find the CoreDNS Corefile data]
    nature: permanent
    meaning: KCP cannot migrate the Corefile to the new CoreDNS version.
    advice: Correct the Corefile in the ConfigMap kube-system/coredns, or upgrade Cluster API if it does not know that CoreDNS version. To manage CoreDNS yourself, annotate ${controlPlane} with controlplane.cluster.x-k8s.io/skip-coredns.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster_coredns.go
    sample: unable to migrate CoreDNS corefile
  - id: kcp-kubeadm-config-unreadable
    phrases: [in the kubeadm-config ConfigMap]
    regex: unable to (?:find|decode) \\*"ClusterConfiguration
    nature: permanent
    meaning: KCP cannot read the ClusterConfiguration in the workload cluster.
    advice: Repair the key ClusterConfiguration of the ConfigMap kube-system/kubeadm-config. If its apiVersion is newer than this KCP release knows, upgrade Cluster API.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/pkg/workload_cluster.go
    sample: unable to decode "ClusterConfiguration" in the kubeadm-config ConfigMap's from YAML
  - id: kcp-version-step-refused
    phrases: [cannot update Kubernetes version from]
    nature: permanent
    pattern: version-skew
    meaning: KCP refuses to skip a minor version.
    advice: Set ${versionField} to the next minor version, and let that rollout finish first.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/webhooks/admission/kubeadmcontrolplane.go
    sample: cannot update Kubernetes version from
  - id: kcp-replicas-refused
    phrases: [cannot be an even number when etcd is stacked, replica count needs to be at least 3]
    nature: permanent
    meaning: KCP refuses this number of replicas.
    advice: Give the control plane an odd number of replicas, and at least 3 if its maxSurge is 0.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/webhooks/admission/kubeadmcontrolplane.go
    sample: cannot be an even number when etcd is stacked
  - id: kcp-machine-already-gone
    phrases: [failed to patch Machine]
    regex: machines?\.cluster\.x-k8s\.io \\*"[^"]+" not found
    nature: normal
    meaning: The controller tried to update a Machine that had just been deleted.
    advice: Nothing is needed. The next pass no longer sees that Machine.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    sample: 'failed to patch Machine a/b: machines.cluster.x-k8s.io "b" not found'
  - id: kcp-patch-lost-race
    phrases: [failed to patch Machine]
    regex: 'failed to patch Machine \S+: timed out waiting for the condition'
    nature: normal
    meaning: The controller kept losing a race to update a Machine's conditions.
    advice: Nothing is needed. It tries again on its next pass.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.10.10/util/patch/patch.go
    sample: 'failed to patch Machine a/b: timed out waiting for the condition'
