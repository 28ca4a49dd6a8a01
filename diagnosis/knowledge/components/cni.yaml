schemaVersion: 1
component: cni
entries:
  - id: cni-not-initialized
    phrases: [NetworkPluginNotReady]
    endedBy: became ready
    nature: normal
    patience: 6m
    pattern: cni-not-ready
    meaning: The node has no pod network yet.
    advice: A new Node waits a minute or two for its CNI pod. If that pod is missing on ${node}, the Events of the CNI's DaemonSet name the webhook or quota that refuses it. If it is there, make its image pullable and its container start.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/kubelet.go
    sample: 'Ready=False KubeletNotReady: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized'
  - id: cni-binary-missing
    phrases: [failed to find plugin]
    regex: failed to find plugin \\*"(?P<plugin>[\w-]+)
    nature: transient
    pattern: cni-not-ready
    meaning: The node lacks the CNI plugin ${plugin}.
    advice: Get the CNI's pod, which installs it, running on ${node}. Remove files of another CNI from /etc/cni/net.d. Basic plugins such as loopback and portmap come with the node image.
    source: https://github.com/containerd/containerd/blob/v2.1.4/vendor/github.com/containernetworking/cni/pkg/invoke/find.go
    sample: 'failed to setup network for sandbox "1a2b": failed to find plugin "portmap" in path [/opt/cni/bin]'
  - id: cni-version
    phrases: [incompatible CNI versions]
    nature: transient
    patience: 1m
    pattern: cni-not-ready
    meaning: A CNI plugin does not support the version in the network configuration.
    advice: Upgrade the CNI, or the plugins in /opt/cni/bin of the node image, to a release that supports that cniVersion.
    source: https://github.com/containerd/containerd/blob/v2.1.4/vendor/github.com/containernetworking/cni/pkg/version/reconcile.go
    sample: incompatible CNI versions; config is "1.0.0", plugin supports ["0.3.1" "0.4.0"]
  - id: cni-no-pod-range
    phrases: [CIDRNotAvailable, no remaining CIDRs]
    nature: transient
    patience: 1m
    pattern: cni-not-ready
    meaning: The cluster's pod range has no subnet left for a new Node.
    advice: Delete Node objects whose machines are gone, or scale a pool down to free a subnet. For a pool, maxSurge 0 with maxUnavailable 1 rolls out without an extra Node.
    source: https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/nodeipam/ipam/range_allocator.go
    sample: 'Node shop-md-0-r2l7s status is now: CIDRNotAvailable'
  - id: cni-node-has-no-range
    phrases: [Spec.PodCIDR is empty for Node, PodCIDR not available, pod cidr not assigned]
    nature: transient
    patience: 3m
    pattern: cni-not-ready
    meaning: The CNI waits for the Node's pod subnet, which is not assigned.
    advice: Restore kube-controller-manager, which assigns it from the Cluster's spec.clusterNetwork.pods. If that range is full, delete Node objects whose machines are gone, or scale a pool down.
    source: https://github.com/antrea-io/antrea/blob/v2.3.0/pkg/agent/agent.go
    sample: Spec.PodCIDR is empty for Node shop-md-0-r2l7s
  - id: cni-addresses-used-up
    phrases: [no IP addresses available in range set, postIpamFailure]
    nature: transient
    meaning: The node's pod subnet has no free address.
    advice: 'If ${node} runs far fewer pods than the subnet holds, addresses have leaked: restart the CNI''s pod there, or replace the Machine. Otherwise add nodes.'
    source: https://github.com/containernetworking/plugins/blob/v1.6.2/plugins/ipam/host-local/backend/allocator/allocator.go
    sample: 'failed to allocate for range 0: no IP addresses available in range set: 100.96.1.1-100.96.1.254'
  - id: cni-service-address
    phrases: ['.0.1:443: i/o timeout', '.0.1:443: connect: no route to host']
    regex: dial tcp (10\.96|100\.64|10\.43)\.0\.1:443
    nature: transient
    pattern: cni-not-ready
    meaning: A pod cannot reach the API server at its Service address.
    advice: Get kube-proxy running on that node. Where Cilium replaces kube-proxy, set its k8sServiceHost to the control plane endpoint. Open port 6443 from the node to each control plane node.
    source: https://github.com/projectcalico/calico/blob/v3.29.3/cni-plugin/pkg/plugin/plugin.go
    sample: 'Get "https://10.96.0.1:443/api/v1/nodes": dial tcp 10.96.0.1:443: i/o timeout'
  - id: antrea-ovs-module
    phrases: [Failed to load the OVS kernel module]
    nature: transient
    patience: 1m
    pattern: cni-not-ready
    meaning: Antrea cannot load the openvswitch kernel module.
    advice: Use a node image that has the module for its kernel, in ${machineSettings}, and add `modprobe openvswitch` to preKubeadmCommands.
    source: https://github.com/antrea-io/antrea/blob/v2.3.0/build/images/scripts/install_cni
    sample: Failed to load the OVS kernel module from the container, try running 'modprobe openvswitch' on your Nodes
  - id: antrea-ovs-down
    phrases: ['Not connected yet, will try again in']
    endedBy: Setting up node network
    nature: transient
    pattern: cni-not-ready
    meaning: The Antrea agent waits for Open vSwitch on its node.
    advice: That is normal for some seconds. If it lasts, delete the antrea-agent pod on ${node}, so that its antrea-ovs container starts again. If that container is OOMKilled, raise its memory limit.
    source: https://github.com/antrea-io/antrea/blob/v2.3.0/pkg/ovs/ovsconfig/ovs_client.go
    sample: ovs_client.go:89] Not connected yet, will try again in 8s
  - id: cni-agent-down
    phrases: ['/var/run/antrea/cni.sock: connect']
    nature: transient
    pattern: cni-not-ready
    meaning: The Antrea agent is not running on the node, so pods get no network.
    advice: 'It is brief on a new Node. If it lasts, make the antrea-agent pod on ${node} start: its image must be pullable, and the Node needs a pod subnet.'
    source: https://github.com/antrea-io/antrea/blob/v2.3.0/pkg/cni/default.go
    sample: 'plugin type="antrea" failed (add): dial unix /var/run/antrea/cni.sock: connect: no such file or directory'
  - id: calico-node-down
    phrases: [check that the calico/node container is running]
    nature: transient
    pattern: cni-not-ready
    meaning: calico-node has not started on the node, so pods get no network.
    advice: It is brief on a new Node. If it lasts, make the calico-node pod on ${node} start. If Calico was uninstalled, remove its file from /etc/cni/net.d.
    source: https://github.com/projectcalico/calico/blob/v3.29.3/cni-plugin/pkg/plugin/plugin.go
    sample: 'stat /var/lib/calico/nodename: no such file or directory: check that the calico/node container is running and has mounted /var/lib/calico/'
  - id: calico-token-expired
    phrases: ['error getting ClusterInformation: connection is unauthorized']
    regex: ^(?!.*forbidden)
    nature: transient
    patience: 2m
    meaning: The API server refuses the token of Calico's CNI plugin, so pods neither start nor end.
    advice: Delete the calico-node pod on ${node}, which then writes a new token. If it recurs, check NTP and upgrade Calico.
    source: https://github.com/projectcalico/calico/blob/v3.29.3/cni-plugin/pkg/plugin/plugin.go
    sample: 'plugin type="calico" failed (delete): error getting ClusterInformation: connection is unauthorized: Unauthorized'
  - id: calico-bgp
    phrases: [BGP not established with]
    nature: transient
    pattern: cni-not-ready
    meaning: calico-node has no BGP session with its peers.
    advice: It is brief on a new Node. If it lasts, open TCP 179 between the nodes, and set Calico's IP_AUTODETECTION_METHOD so that it picks the node's own address, and not a virtual one.
    source: https://github.com/projectcalico/calico/blob/v3.29.3/node/pkg/health/health.go
    sample: 'Readiness probe failed: calico/node is not ready: BIRD is not ready: BGP not established with 192.0.2.11'
  - id: calico-address-taken
    phrases: [is already using the IPv4 address]
    regex: Calico node '(?P<other>[^']+)'
    nature: transient
    pattern: cni-not-ready
    meaning: Calico still has this node's address on record for ${other}.
    advice: If the machine of ${other} is gone, delete its Node object. If it lives, set IP_AUTODETECTION_METHOD so that Calico does not pick a shared address.
    source: https://github.com/projectcalico/calico/blob/v3.29.3/node/pkg/lifecycle/startup/startup.go
    sample: Calico node 'shop-md-0-old' is already using the IPv4 address 192.0.2.21.
  - id: calico-no-typha
    phrases: [find any ready Typha instances]
    nature: transient
    pattern: cni-not-ready
    meaning: calico-node finds no running Typha pod.
    advice: Give the calico-typha Deployment a node that it may run on, and open TCP 5473 between the nodes.
    source: https://github.com/projectcalico/calico/blob/v3.29.3/typha/pkg/discovery/discovery.go
    sample: Didn't find any ready Typha instances.
  - id: cilium-agent-down
    phrases: [unable to connect to Cilium]
    nature: transient
    pattern: cni-not-ready
    meaning: The Cilium agent is not running on the node, so pods get no network.
    advice: 'It is brief on a new Node. If it lasts, make the cilium pod on ${node} start: it needs its image, a route to the API server and a running cilium-operator.'
    source: https://github.com/cilium/cilium/issues/40345
    sample: 'plugin type="cilium-cni" failed (add): unable to connect to Cilium agent: failed to create cilium agent client after 30.000000 seconds timeout'
  - id: cni-setup-fails
    phrases: [failed to setup network for sandbox, failed to destroy network for sandbox]
    general: true
    nature: transient
    meaning: The CNI cannot add or remove a pod's network.
    advice: Get the CNI's pod on ${node} running and Ready, or delete that pod so that it starts again. The kubelet then retries.
    source: https://github.com/containerd/containerd/blob/v2.1.4/internal/cri/server/sandbox_run.go
    sample: 'failed to destroy network for sandbox "1a2b": plugin type="multus" failed (delete)'
