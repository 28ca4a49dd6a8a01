schemaVersion: 1
component: kubeadm
tracker: https://github.com/kubernetes/kubeadm/issues
entries:
  - id: kubeadm-too-old
    phrases: [is registered for version]
    regex: for version \W*(kubeadm|kubelet\.config|kubeproxy\.config)\.k8s
    nature: permanent
    pattern: node-never-joined
    meaning: The node's kubeadm is too old to read the cluster's configuration.
    advice: Use a node image whose kubeadm has the control plane's minor version, in ${machineSettings}. If a pool still has the older version, raise ${versionField}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/config/cluster.go
    sample: 'error execution phase preflight: unable to fetch the kubeadm-config ConfigMap: failed to decode cluster configuration data: no kind "ClusterConfiguration" is registered for version "kubeadm.k8s.io/v1beta3" in scheme'
  - id: kubeadm-token-unknown
    phrases: [could not find a JWS signature]
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    lastLine: true
    meaning: The cluster does not know the node's bootstrap token.
    advice: If `kubeadm token list` on a control plane node lacks the token, replace ${machine}, which gets a new one. If that recurs, check NTP on both clusters and raise the bootstrap controller's --bootstrap-token-ttl. If the token is listed, restore kube-controller-manager, which signs it.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/discovery/token/token.go
    sample: '[discovery] Retrying due to error: could not find a JWS signature in the cluster-info ConfigMap for token ID "abcdef"'
  - id: kubeadm-token-expired
    phrases: [is invalid for this cluster or it has expired]
    nature: permanent
    pattern: node-never-joined
    meaning: The node's bootstrap token has expired.
    advice: Replace ${machine}, which gets a new token. If that recurs, check NTP on both clusters, and raise the bootstrap controller's --bootstrap-token-ttl above the time that a VM needs to boot.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/discovery/token/token.go
    sample: 'couldn''t validate the identity of the API Server: token id "abcdef" is invalid for this cluster or it has expired'
  - id: kubeadm-endpoint-unreachable
    phrases: [failed to request cluster-info, failed to request the cluster-info, couldn't validate the identity of the API Server]
    regex: ^(?!.*(x509|JWS signature|has expired|forbidden|cluster CA found|no such host|misbehaving|not found|Unauthorized|proxyconnect))
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    lastLine: true
    meaning: The node cannot reach the control plane endpoint.
    advice: Ask the network team to open the route and firewall from the node's network to ${endpoint}, and check that the load balancer or kube-vip serves it. Behind a proxy, add the endpoint to NO_PROXY. A wrong network or gateway is changed in ${machineSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/discovery/token/token.go
    sample: '[discovery] Failed to request cluster-info, will try again: Get "https://192.0.2.10:6443/api/v1/namespaces/kube-public/configmaps/cluster-info?timeout=10s": dial tcp 192.0.2.10:6443: connect: no route to host'
  - id: kubeadm-endpoint-unresolved
    phrases: [configmaps/cluster-info]
    regex: lookup (?P<host>[\w.-]+).*(no such host|server misbehaving)
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    meaning: The node cannot resolve the endpoint's name ${host}.
    advice: Restore the DNS record of ${host}, or give the node working nameservers by DHCP or in ${machineSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/discovery/token/token.go
    sample: 'Get "https://api.example.com:6443/api/v1/namespaces/kube-public/configmaps/cluster-info?timeout=10s": dial tcp: lookup api.example.com on 127.0.0.53:53: no such host'
  - id: kubeadm-cluster-info-forbidden
    phrases: ['"cluster-info" is forbidden', '"cluster-info\" is forbidden']
    nature: permanent
    pattern: node-never-joined
    meaning: A joining node may not read the cluster-info ConfigMap.
    advice: Restore the Role and RoleBinding kubeadm:bootstrap-signer-clusterinfo in kube-public. `kubeadm init phase bootstrap-token` on a control plane node writes them. Then replace ${machine}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/discovery/token/token.go
    sample: 'couldn''t validate the identity of the API Server: configmaps "cluster-info" is forbidden: User "system:anonymous" cannot get resource "configmaps"'
  - id: kubeadm-ca-hash-mismatch
    phrases: [none of the public keys, cluster CA found in cluster-info ConfigMap is invalid]
    nature: permanent
    pattern: node-never-joined
    meaning: The cluster at the endpoint has another CA than the node expects.
    advice: Make sure that no other cluster uses the address ${endpoint}. If the CA was rotated, put the same CA in the cluster's -ca Secret on the management cluster and in kube-public/cluster-info. Then replace ${machine}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/pubkeypin/pubkeypin.go
    sample: 'cluster CA found in cluster-info ConfigMap is invalid: none of the public keys "sha256:1a2b" are pinned'
  - id: kubeadm-config-unreadable
    phrases: [unable to fetch the kubeadm-config ConfigMap]
    regex: ^(?!.*no kind).*(forbidden|not found|key value pair missing)
    nature: transient
    pattern: node-never-joined
    meaning: The node cannot read kubeadm's or the kubelet's ConfigMap.
    advice: In kube-system, restore the ConfigMaps kubeadm-config and kubelet-config, and the Roles and RoleBindings kubeadm:nodes-kubeadm-config and kubeadm:kubelet-config. Before 1.24 the kubelet's have the minor version in their names, so the node image must have the control plane's version.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/cmd/join.go
    sample: 'error execution phase preflight: unable to fetch the kubeadm-config ConfigMap: failed to get component configs: configmaps "kubelet-config-1.23" is forbidden'
  - id: kubeadm-config-undecodable
    phrases: [failed to decode cluster configuration data]
    regex: ^(?!.*no kind)
    nature: permanent
    pattern: node-never-joined
    meaning: The ClusterConfiguration in the kubeadm-config ConfigMap is not valid.
    advice: Correct the named field in kube-system/kubeadm-config, and in ${kubeadmSettings} if it comes from there. In v1beta4, extraArgs is a list of name and value, and in v1beta3 a map.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/config/cluster.go
    sample: 'failed to decode cluster configuration data: json: cannot unmarshal object into Go struct field APIServer.apiServer.extraArgs of type []v1beta4.Arg'
  - id: kubeadm-config-api-too-old
    phrases: [your configuration file uses an old API spec]
    nature: permanent
    pattern: node-never-joined
    meaning: The node's kubeadm no longer reads the configuration version that it was given.
    advice: Use a node image with the Kubernetes version that the Machine asks for, in ${machineSettings}. If they agree, upgrade Cluster API to a release that supports this version.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/config/common.go
    sample: 'your configuration file uses an old API spec: "kubeadm.k8s.io/v1beta2" (kind: "JoinConfiguration"). Please use kubeadm v1.22 instead'
  - id: kubeadm-too-new
    phrases: [only supports deploying clusters with the control plane version]
    nature: permanent
    pattern: node-never-joined
    meaning: The node's kubeadm is too new for the control plane's version.
    advice: Use a node image with the Kubernetes version that the Machine asks for, in ${machineSettings}. Upgrade the control plane first, one minor version at a time.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/config/common.go
    sample: 'this version of kubeadm only supports deploying clusters with the control plane version >= 1.33.0. Current version: v1.31.4'
  - id: kubeadm-unknown-gate
    phrases: [is not a valid feature name, unrecognized feature-gate key]
    nature: permanent
    pattern: node-never-joined
    meaning: This kubeadm does not know a feature gate of the cluster's configuration.
    advice: Remove the gate from clusterConfiguration.featureGates, in ${kubeadmSettings}, and from the ConfigMap kube-system/kubeadm-config.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/features/features.go
    sample: 'featureGates: Invalid value: {"EtcdLearnerMode":true}: EtcdLearnerMode is not a valid feature name.'
  - id: kubeadm-no-default-route
    phrases: [unable to select an IP from default routes, no default routes found in]
    nature: permanent
    pattern: node-never-joined
    meaning: The node has no default route, so it cannot choose its own address.
    advice: Give the node a gateway, by DHCP, in its IP pool or in ${machineSettings}. If kubeadm stopped on this, replace ${machine}, as kubeadm does not run again.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/apimachinery/pkg/util/net/interface.go
    sample: unable to select an IP from default routes.
  - id: kubeadm-node-name-taken
    phrases: [You must delete the existing Node or change the name]
    nature: permanent
    pattern: node-never-joined
    meaning: A Ready Node already has this node's name.
    advice: 'Give each node its own host name: set nodeRegistration.name from the instance''s metadata, in ${kubeadmSettings}, and make sure that neither the image nor DHCP sets a fixed one.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/cmd/phases/join/kubelet.go
    sample: 'error execution phase kubelet-start: a Node with name "localhost" and status "Ready" already exists in the cluster. You must delete the existing Node or change the name of this new joining Node'
  - id: kubeadm-cannot-host-control-plane
    phrases: [conditions for hosting a new control plane instance, have a stable controlPlaneEndpoint, failure loading certificate for CA, failure loading key for service account]
    nature: permanent
    pattern: node-never-joined
    meaning: The node lacks the shared certificates, or the cluster has no controlPlaneEndpoint.
    advice: Check that the cluster's -ca, -etcd, -proxy and -sa Secrets in ${namespace} hold valid key pairs, and that kube-system/kubeadm-config has controlPlaneEndpoint. `kubeadm reset` deletes the node's copies, so replace ${machine} after one.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/cmd/phases/join/preflight.go
    sample: 'failure loading certificate for CA: couldn''t load the certificate file /etc/kubernetes/pki/ca.crt'
  - id: kubeadm-preflight-runtime
    phrases: ['[ERROR CRI]', found multiple CRI endpoints]
    nature: permanent
    pattern: node-never-joined
    meaning: kubeadm finds no working container runtime, or several.
    advice: 'Correct containerd''s config.toml in ${kubeadmSettings}: it must parse, and must not disable the cri plugin. Set nodeRegistration.criSocket to unix:///var/run/containerd/containerd.sock. Kubernetes 1.26 and later need containerd 1.6 or later.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/runtime/runtime.go
    sample: '[ERROR CRI]: container runtime is not running'
  - id: kubeadm-preflight-bridge
    phrases: ['[ERROR FileContent--proc-sys-net-bridge']
    nature: permanent
    pattern: node-never-joined
    meaning: The node lacks the br_netfilter module, or its sysctl is off.
    advice: Add `modprobe br_netfilter` and `sysctl -w net.bridge.bridge-nf-call-iptables=1` (ip6tables for IPv6) to preKubeadmCommands, in ${kubeadmSettings}, or use a node image that sets them.
    source: https://github.com/kubernetes/kubernetes/blob/v1.29.4/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR FileContent--proc-sys-net-bridge-bridge-nf-call-iptables]: /proc/sys/net/bridge/bridge-nf-call-iptables does not exist'
  - id: kubeadm-preflight-forwarding
    phrases: ['[ERROR FileContent--proc-sys-net-ipv']
    nature: permanent
    pattern: node-never-joined
    meaning: IP forwarding is off on the node.
    advice: Add `sysctl -w net.ipv4.ip_forward=1` (net.ipv6.conf.default.forwarding for IPv6) to preKubeadmCommands, in ${kubeadmSettings}, and remove any hardening file in /etc/sysctl.d that turns it off.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR FileContent--proc-sys-net-ipv4-ip_forward]: /proc/sys/net/ipv4/ip_forward contents are not set to 1'
  - id: kubeadm-preflight-leftover-files
    phrases: ['[ERROR FileAvailable-', '[ERROR DirAvailable--etc']
    nature: permanent
    pattern: node-never-joined
    meaning: The node has files from an earlier kubeadm run.
    advice: If kubeadm ran twice here, the first run's error is the cause. If the image has the files, build it again after `kubeadm reset`. For a static pod that you add, such as kube-vip, put the check in nodeRegistration.ignorePreflightErrors, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR FileAvailable--etc-kubernetes-kubelet.conf]: /etc/kubernetes/kubelet.conf already exists'
  - id: kubeadm-preflight-etcd-folder
    phrases: ['[ERROR DirAvailable--var-lib-etcd']
    nature: permanent
    pattern: node-never-joined
    meaning: etcd's data directory on the new node is not empty.
    advice: 'If it is the root of a new disk, it holds lost+found: set etcd.local.dataDir to a folder below it, in ${kubeadmSettings}. If it holds an earlier member''s data, take that member out of etcd before you replace ${machine}.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR DirAvailable--var-lib-etcd]: /var/lib/etcd is not empty'
  - id: kubeadm-preflight-port
    phrases: ['[ERROR Port-']
    regex: \[ERROR Port-(?P<port>\d+)
    nature: permanent
    pattern: node-never-joined
    meaning: Port ${port} is already in use on the node.
    advice: '`ss -ltnp` on the node names the program. If it is left from an earlier kubeadm run, that run''s error is the cause. Otherwise stop it in the image or in preKubeadmCommands, in ${kubeadmSettings}.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR Port-10250]: Port 10250 is in use'
  - id: kubeadm-preflight-size
    phrases: ['[ERROR NumCPU]', '[ERROR Mem]']
    nature: permanent
    pattern: node-never-joined
    meaning: The node has too few CPUs or too little memory for a control plane.
    advice: Give it at least 2 CPUs and 2 GiB of memory, or a larger VM class, in ${machineSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR NumCPU]: the number of available CPUs 1 is less than the required 2'
  - id: kubeadm-preflight-swap
    phrases: ['[ERROR Swap]']
    nature: permanent
    pattern: node-never-joined
    meaning: Swap is on, which this kubeadm refuses.
    advice: Add `swapoff -a` to preKubeadmCommands, in ${kubeadmSettings}, and take swap out of the image's /etc/fstab.
    source: https://github.com/kubernetes/kubernetes/blob/v1.22.4/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR Swap]: running with swap on is not supported. Please disable swap'
  - id: kubeadm-preflight-program
    phrases: ['[ERROR FileExisting-']
    regex: \[ERROR FileExisting-(?P<program>[^\]]+)
    nature: permanent
    pattern: node-never-joined
    meaning: The node image lacks ${program}.
    advice: Use a node image that has ${program}, in ${machineSettings}, or install it in preKubeadmCommands.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR FileExisting-conntrack]: conntrack not found in system path'
  - id: kubeadm-preflight-system
    phrases: ['[ERROR SystemVerification]']
    nature: permanent
    pattern: node-never-joined
    meaning: The node's kernel or cgroups do not meet this Kubernetes version's needs.
    advice: Use a node image built for this version, with cgroup v2 and a supported kernel, in ${machineSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR SystemVerification]: missing required cgroups: memory'
  - id: kubeadm-preflight-kubelet-version
    phrases: ['[ERROR KubeletVersion]']
    nature: permanent
    pattern: node-never-joined
    meaning: The node's kubelet is missing, too old, or newer than the control plane.
    advice: Use a node image with the Kubernetes version that the Machine asks for, in ${machineSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR KubeletVersion]: the kubelet version is higher than the control plane version.'
  - id: kubeadm-preflight-image
    phrases: ['[ERROR ImagePull]']
    general: true
    nature: permanent
    pattern: node-never-joined
    meaning: kubeadm cannot pull a control plane image.
    advice: Push the image to the registry, or correct imageRepository and the etcd and dns imageTag, in ${kubeadmSettings}. Then replace ${machine}, as kubeadm does not run again. A node image of the Machine's version usually has the images already.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR ImagePull]: failed to pull image registry.example.com/kube-apiserver:v1.31.4: exit status 1'
  - id: kubeadm-preflight-external-etcd
    phrases: ['[ERROR ExternalEtcd']
    nature: permanent
    pattern: node-never-joined
    meaning: The external etcd is unreachable or too old, or its client certificates are missing.
    advice: Correct the endpoints and certificate files under etcd.external, in ${kubeadmSettings}, and open port 2379 to them. If kubeadm names a minimum version, upgrade etcd first. Then replace ${machine}, as kubeadm does not run again.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[ERROR ExternalEtcdVersion]: this version of kubeadm only supports external etcd version >= 3.5.21-0. Current version: 3.5.9'
  - id: kubeadm-preflight-failed
    phrases: ['[preflight] Some fatal errors occurred']
    general: true
    nature: transient
    pattern: node-never-joined
    meaning: A preflight check of kubeadm failed on the node.
    advice: Meet the check that the following [ERROR] line names, in the node image or in preKubeadmCommands, in ${kubeadmSettings}. Then replace ${machine}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: 'error execution phase preflight: [preflight] Some fatal errors occurred:'
  - id: kubeadm-preflight-warning
    phrases: ['[WARNING SystemVerification]', '[WARNING Hostname]', '[WARNING Service-', '[WARNING FileExisting-']
    nature: normal
    meaning: A preflight check of kubeadm warns, and the join goes on.
    advice: Nothing is needed for the join. Only [ERROR] lines stop kubeadm.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[WARNING SystemVerification]: cgroups v1 support is in maintenance mode, please migrate to cgroups v2'
  - id: kubeadm-proxy-for-endpoint
    phrases: ['[WARNING HTTPProxy']
    endedBy: this node has joined the cluster
    nature: transient
    meaning: The node sends traffic for the cluster's own addresses through a proxy.
    advice: Add ${endpoint} and the node, pod and service ranges to NO_PROXY, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/preflight/checks.go
    sample: '[WARNING HTTPProxy]: Connection to "https://192.0.2.10" uses proxy "http://proxy.example.com:3128".'
  - id: kubeadm-etcd-unhealthy
    phrases: [etcd cluster is not healthy, error execution phase check-etcd, error syncing endpoints with etcd]
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    meaning: The joining node cannot reach every existing etcd member.
    advice: Open port 2379 from the new node to the other control plane nodes. If `etcdctl member list` has a member whose node is gone, remove that member while the others have a quorum. Then replace ${machine}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/phases/etcd/local.go
    sample: 'error execution phase check-etcd: etcd cluster is not healthy: failed to dial endpoint https://192.0.2.12:2379 with maintenance client: context deadline exceeded'
  - id: kubeadm-admin-without-rights
    phrases: ['is forbidden: User "kubernetes-admin" cannot', 'is forbidden: User \"kubernetes-admin\" cannot']
    regex: ^(?!.*plndr-cp-lock)
    nature: transient
    versions: Kubernetes 1.29 and later
    meaning: kubeadm's admin.conf has no rights. From 1.29 it gets them from the ClusterRoleBinding kubeadm:cluster-admins.
    advice: With the workload cluster's kubeconfig Secret, run `kubectl create clusterrolebinding kubeadm:cluster-admins --clusterrole=cluster-admin --group=kubeadm:cluster-admins`. A KCP that supports 1.29 creates it.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/phases/kubeconfig/kubeconfig.go
    sample: 'could not retrieve the list of etcd endpoints: pods is forbidden: User "kubernetes-admin" cannot list resource "pods"'
  - id: kubeadm-certificate-not-valid-yet
    phrases: [the certificate is not valid yet]
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    meaning: The node's clock is behind the time at which the cluster's certificate was made.
    advice: Correct the clock of the host that the VM runs on, and give the nodes reachable NTP servers, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/pkiutil/pki_helpers.go
    sample: 'error execution phase certs/ca: failure loading ca certificate: failed to load certificate: the certificate is not valid yet'
  - id: kubeadm-etcd-endpoints-missing
    phrases: [could not retrieve the list of etcd endpoints]
    regex: ^(?!.*forbidden)
    nature: transient
    pattern: node-never-joined
    meaning: kubeadm finds no etcd pods that give their address.
    advice: The etcd pods in kube-system need the annotation kubeadm.kubernetes.io/etcd.advertise-client-urls. Restore it in their manifests. If the pods are not listed, exempt kube-system from the admission webhook that refuses mirror pods.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/etcd/etcd.go
    sample: 'error execution phase check-etcd: could not retrieve the list of etcd endpoints: timed out waiting for the condition'
  - id: kubeadm-etcd-join-failed
    phrases: [error creating local etcd static pod manifest file, timeout waiting for etcd cluster to be available]
    general: true
    nature: transient
    pattern: etcd-join-timeout
    meaning: kubeadm gave up while it added the node to etcd.
    advice: Open ports 2379 and 2380 between the control plane nodes, and check that the new node can pull the etcd image and has a fast disk. Read etcd's member list before you replace ${machine}, and remove a learner that is left.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/cmd/phases/join/controlplanejoin.go
    sample: 'error execution phase control-plane-join/etcd: error creating local etcd static pod manifest file: timeout waiting for etcd cluster to be available'
  - id: kubeadm-tls-bootstrap-timeout
    phrases: [failed while waiting for TLS bootstrap, 'kubelet-start: timed out', 'kubelet-start: context deadline']
    general: true
    nature: transient
    pattern: node-never-joined
    meaning: The kubelet got no client certificate before kubeadm gave up.
    advice: On a control plane node, `crictl ps -a` shows whether its own kube-apiserver exits. If the kubelet itself exits, correct kubeletExtraArgs, in ${kubeadmSettings}. If `kubectl get csr` shows it Pending, restore kube-controller-manager.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/cmd/phases/join/kubelet.go
    sample: 'error: error execution phase kubelet-wait-bootstrap: failed while waiting for TLS bootstrap: context deadline exceeded'
  - id: kubeadm-kubelet-unhealthy
    phrases: [The kubelet is not healthy after, It seems like the kubelet isn't running or healthy]
    general: true
    endedBy: this node has joined the cluster
    nature: transient
    pattern: node-never-joined
    meaning: The kubelet does not stay up on the node.
    advice: '`journalctl -u kubelet` on the node names the setting that it exits on. Remove flags that this version has dropped from kubeletExtraArgs, in ${kubeadmSettings}, turn swap off, and use containerd''s cgroup driver.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/apiclient/wait.go
    sample: '[kubelet-check] The kubelet is not healthy after 4m0.001s'
  - id: kubeadm-control-plane-wait
    phrases: [error execution phase wait-control-plane, A control plane component may have crashed]
    general: true
    nature: transient
    pattern: node-never-joined
    meaning: The node's control plane pods did not become healthy in time.
    advice: '`crictl ps -a` on the node shows which one exits; correct its extraArgs or extraVolumes, in ${kubeadmSettings}. If all run, make the load balancer or kube-vip serve ${endpoint}.'
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/util/apiclient/wait.go
    sample: 'error execution phase wait-control-plane: couldn''t initialize a Kubernetes cluster'
  - id: kubeadm-node-not-registered
    phrases: [error uploading crisocket, error writing Crisocket, error applying control-plane label and taints]
    regex: not found|timed out|deadline exceeded
    nature: transient
    pattern: node-never-joined
    meaning: kubeadm waited in vain for a Node with this node's name.
    advice: Make nodeRegistration.name, in ${kubeadmSettings}, equal the name that the kubelet registers, which is the host name unless hostname-override is set. If they agree, make sure that the kubelet stays up and reaches ${endpoint}.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/cmd/kubeadm/app/cmd/phases/join/controlplanejoin.go
    sample: 'error execution phase kubelet-start: error uploading crisocket: nodes "shop-cp-x7k2p" not found'
  - id: kubeadm-slow-start
    phrases: ['[kubelet-check] Initial timeout of 40s passed']
    nature: normal
    meaning: kubeadm has waited 40 seconds, and goes on waiting.
    advice: Nothing is needed yet. A slow node prints this and then joins; kubeadm prints an error if it gives up.
    source: https://github.com/kubernetes/kubernetes/blob/v1.29.4/cmd/kubeadm/app/util/apiclient/wait.go
    sample: '[kubelet-check] Initial timeout of 40s passed.'
