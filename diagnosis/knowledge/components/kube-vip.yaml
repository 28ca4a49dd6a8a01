schemaVersion: 1
component: kube-vip
tracker: https://github.com/kube-vip/kube-vip/issues
entries:
  - id: kube-vip-image
    phrases: [for "kube-vip" with, for \"kube-vip\" with]
    regex: for \\*"kube-vip\\*" with (ImagePullBackOff|ErrImage)
    nature: transient
    patience: 1m
    pattern: kube-vip-lost
    meaning: The kube-vip image cannot be pulled.
    advice: Push that image to the registry, or set one that the node can pull in the kube-vip manifest under files, in ${kubeadmSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/1104
    sample: 'failed to "StartContainer" for "kube-vip" with ImagePullBackOff: "Back-off pulling image \"plndr/kube-vip:0.1.8\""'
  - id: kube-vip-lease-forbidden
    phrases: [plndr-cp-lock]
    regex: is forbidden
    endedBy: successfully acquired lease
    nature: transient
    patience: 1m
    pattern: kube-vip-lost
    meaning: kube-vip is forbidden to take its Lease.
    advice: From Kubernetes 1.29, admin.conf has no rights until kubeadm has finished. Have kube-vip mount super-admin.conf on the first node only, in ${kubeadmSettings}. On a running cluster, restore the ClusterRoleBinding kubeadm:cluster-admins.
    source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/pull/3168
    sample: 'error retrieving resource lock kube-system/plndr-cp-lock: leases.coordination.k8s.io "plndr-cp-lock" is forbidden: User "kubernetes-admin" cannot get resource "leases"'
  - id: kube-vip-host-alias
    phrases: [plndr-cp-lock]
    regex: lookup kubernetes\b
    endedBy: successfully acquired lease
    nature: transient
    patience: 1m
    pattern: kube-vip-lost
    meaning: kube-vip cannot resolve the name kubernetes, by which it reaches its own node.
    advice: Map kubernetes to 127.0.0.1 with hostAliases or a mounted hosts file in the kube-vip manifest, in ${kubeadmSettings}.
    source: https://github.com/kube-vip/kube-vip/issues/287
    sample: 'error retrieving resource lock kube-system/plndr-cp-lock: dial tcp: lookup kubernetes on 192.0.2.53:53: no such host'
  - id: kube-vip-no-api
    phrases: [plndr-cp-lock]
    regex: ^(?!.*lookup kubernetes).*(connection refused|deadline exceeded|timed out|timeout(?!=)|no route to host)
    endedBy: successfully acquired lease
    nature: transient
    patience: 5m
    meaning: kube-vip cannot reach the API server for its Lease, so it holds no address.
    advice: That is normal until the node's API server is up. If it lasts, restore that API server and etcd's quorum. If the message has the virtual address itself, point kube-vip at its own node with kubernetes_addr, in ${kubeadmSettings}.
    source: https://github.com/kube-vip/kube-vip/blob/v0.8.9/pkg/cluster/clusterLeaderElection.go
    sample: 'error retrieving resource lock kube-system/plndr-cp-lock: dial tcp 127.0.0.1:6443: connect: connection refused'
  - id: kube-vip-lost-lease
    phrases: ['lost leadership, restarting kube-vip']
    endedBy: successfully acquired lease
    nature: transient
    patience: 5m
    meaning: kube-vip could not renew its Lease in time, and gave up the address.
    advice: Once is normal when etcd's members change. If it recurs, give etcd faster disks, and raise vip_leaseduration and vip_renewdeadline in the kube-vip manifest, in ${kubeadmSettings}.
    source: https://github.com/kube-vip/kube-vip/blob/v0.8.9/pkg/cluster/clusterLeaderElection.go
    sample: level=fatal msg="lost leadership, restarting kube-vip"
  - id: kube-vip-interface
    phrases: ['is not valid interface, reason: get']
    nature: permanent
    pattern: kube-vip-lost
    meaning: kube-vip does not find its network interface on this node.
    advice: Set vip_interface to the name that `ip link` shows on the new image, or leave it empty to use the default route's, in the kube-vip manifest in ${kubeadmSettings}.
    source: https://github.com/kube-vip/kube-vip/blob/v0.8.9/pkg/kubevip/config_manager.go
    sample: 'level=fatal msg="eth0 is not valid interface, reason: get eth0 failed, error: Link not found"'
  - id: kube-vip-interface-down
    phrases: ['is not valid interface, reason']
    regex: (?P<name>\S+) is not up
    nature: transient
    patience: 5m
    pattern: kube-vip-lost
    meaning: kube-vip exits because the interface ${name} is down.
    advice: It starts again by itself once the link is up. If it lasts, have the VM's network adapter connected, or set vip_interface to one that `ip link` shows as up, in the kube-vip manifest in ${kubeadmSettings}.
    source: https://github.com/kube-vip/kube-vip/blob/v0.8.9/pkg/kubevip/config_manager.go
    sample: 'level=fatal msg="eth0 is not valid interface, reason: eth0 is not up"'
  - id: kube-vip-no-default-route
    phrases: [unable to detect default interface]
    nature: transient
    patience: 5m
    pattern: kube-vip-lost
    meaning: kube-vip has no vip_interface, and finds no default route to take one from.
    advice: It starts again by itself once the node has a gateway. If the network has none, set vip_interface in the kube-vip manifest in ${kubeadmSettings}.
    source: https://github.com/kube-vip/kube-vip/blob/v0.8.9/cmd/kube-vip.go
    sample: level=fatal msg="unable to detect default interface"
  - id: kube-vip-subnet
    phrases: [could not format address]
    regex: with subnetMask
    nature: permanent
    pattern: kube-vip-lost
    meaning: kube-vip cannot combine its address with the subnet setting.
    advice: Set vip_subnet to 32 (128 for IPv6) in the kube-vip manifest, in ${kubeadmSettings}. This version does not read vip_cidr.
    source: https://github.com/kube-vip/kube-vip/blob/v1.0.0/pkg/vip/address.go
    sample: could not format address '192.0.2.10' with subnetMask ''
  - id: kube-vip-ipvs
    phrases: [ensure IPVS kernel modules are loaded]
    nature: permanent
    pattern: kube-vip-lost
    meaning: kube-vip's load balancing needs IPVS modules that the node has not loaded.
    advice: Add `modprobe -a ip_vs ip_vs_rr` to preKubeadmCommands, or turn lb_enable off in the kube-vip manifest, in ${kubeadmSettings}.
    source: https://github.com/kube-vip/kube-vip/blob/v0.8.9/pkg/loadbalancer/ipvs.go
    sample: level=error msg="ensure IPVS kernel modules are loaded"
