schemaVersion: 1
component: cluster-api-ipam
tracker: https://github.com/kubernetes-sigs/cluster-api-ipam-provider-in-cluster/issues
provider: ipam-in-cluster
entries:
  - id: ipam-pool-exhausted
    phrases: [no address available, has no free address]
    nature: transient
    patience: 2m
    pattern: infrastructure-not-ready
    meaning: The address pool is exhausted.
    advice: Add addresses to spec.addresses of the InClusterIPPool or GlobalInClusterIPPool, or delete IPAddressClaims whose VMs are gone. A rollout needs a spare address for each surge Machine.
    source: https://github.com/kubernetes-sigs/cluster-api-ipam-provider-in-cluster/blob/v1.0.3/internal/poolutil/pool.go
    sample: 'failed to find free address: no address available'
  - id: ipam-pool-missing
    phrases: [the referenced pool could not be found]
    nature: transient
    patience: 1m
    pattern: infrastructure-not-ready
    meaning: The IPAddressClaim names an address pool that does not exist.
    advice: Create that InClusterIPPool in ${namespace}, or correct the pool's kind and name in ${machineSettings}.
    source: https://github.com/kubernetes-sigs/cluster-api-ipam-provider-in-cluster/blob/v1.0.3/internal/controllers/ipaddressclaim.go
    sample: the referenced pool could not be found
  - id: ipam-pool-paused
    phrases: [references Pool which is paused]
    nature: transient
    pattern: paused
    meaning: The address pool is paused, and serves no claim.
    advice: Remove the annotation cluster.x-k8s.io/paused from the pool, once whoever set it agrees.
    source: https://github.com/kubernetes-sigs/cluster-api-ipam-provider-in-cluster/blob/v1.0.3/pkg/ipamutil/reconciler.go
    sample: references Pool which is paused
  - id: ipam-claim-cluster-missing
    phrases: ['unable to determine cluster''s paused state, skipping reconciliation']
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The IPAM provider skips a claim whose Cluster it cannot find.
    advice: Set the IPAddressClaim's spec.clusterName, or its label cluster.x-k8s.io/cluster-name, to a Cluster in the same namespace.
    source: https://github.com/kubernetes-sigs/cluster-api-ipam-provider-in-cluster/blob/v1.0.3/pkg/ipamutil/reconciler.go
    sample: unable to determine cluster's paused state, skipping reconciliation
  - id: ipam-reason-exhausted
    reasons: [PoolExhausted]
    nature: transient
    patience: 2m
    pattern: infrastructure-not-ready
    meaning: The address pool is exhausted.
    advice: Add addresses to the pool in the IPAddressClaim's spec.poolRef, or delete claims whose VMs are gone. A rollout needs a spare address for each surge Machine.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/api/ipam/v1beta2/ipaddressclaim_types.go
    sample: PoolExhausted
  - id: ipam-claim-not-served
    reasons: [PoolNotReady, AllocationFailed]
    kinds: [IPAddressClaim]
    nature: transient
    pattern: infrastructure-not-ready
    meaning: The IPAM provider could not give this claim an address.
    advice: Check that the pool in the IPAddressClaim's spec.poolRef exists and is ready. If an outside IPAM system backs it, ask its owner about the credentials and the subnet.
    source: https://github.com/kubernetes-sigs/cluster-api/blob/v1.14.0/api/ipam/v1beta2/ipaddressclaim_types.go
    sample: PoolNotReady
  - id: ipam-metal3-exhausted
    phrases: [Exhausted IP Pool]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The address pool is exhausted.
    advice: Add addresses to spec.pools of the Metal3 IPPool, or delete IPClaims whose hosts are gone. If an address is free and the claim keeps its error, delete the new Machine that waits for it.
    source: https://github.com/metal3-io/ip-address-manager/blob/v1.11.0/ipam/ippool_manager.go
    sample: 'IP Allocation for pool failed : Exhausted IP Pools'
  - id: ipam-metal3-preallocation
    phrases: [Pre-allocated IP out of bond]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The address reserved for this claim is outside the pool's ranges.
    advice: Correct spec.preAllocations of the Metal3 IPPool, or widen its spec.pools. If the claim keeps its error, delete the new Machine that waits for it.
    source: https://github.com/metal3-io/ip-address-manager/blob/v1.10.0/ipam/ippool_manager.go
    sample: Pre-allocated IP out of bond
