schemaVersion: 1
component: cloud-provider-vsphere
tracker: https://github.com/kubernetes/cloud-provider-vsphere/issues
needs: [VSphere]
entries:
  - id: cpi-login-refused
    phrases: [incorrect user name or password]
    regex: Cannot connect to vCenter|WhichVCandDC|connectionmanager\.go|nodemanager\.go|node_controller\.go
    nature: permanent
    pattern: provider-id-missing
    meaning: vCenter refuses the cloud provider's login, so new Nodes get no provider ID.
    advice: Correct the vCenter credentials in the Secret that the cloud provider's vsphere.conf names, in the workload cluster and in the add-on that writes it. Then restart the cloud provider.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/common/connectionmanager/connectionmanager.go
    sample: 'Cannot connect to vCenter with err: ServerFaultCode: Cannot complete login due to an incorrect user name or password.'
  - id: cpi-config-invalid
    phrases: ['could not init cloud provider "vsphere"', 'could not init cloud provider \"vsphere\"']
    general: true
    nature: permanent
    pattern: provider-id-missing
    meaning: The cloud provider exits on its configuration, so new Nodes get no provider ID.
    advice: Correct what the end of the message names in vsphere.conf, in the workload cluster and in the add-on that writes it. Then restart the cloud provider.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/cmd/vsphere-cloud-controller-manager/main.go
    sample: 'Cloud provider could not be initialized: could not init cloud provider "vsphere"'
  - id: cpi-thumbprint
    phrases: [thumbprint does not match]
    regex: Failed to create (govmomi|new) client|Cannot connect to vCenter|WhichVCandDC|nodemanager\.go|node_controller\.go
    nature: permanent
    pattern: provider-id-missing
    meaning: The cloud provider's stored vCenter thumbprint is out of date.
    advice: Check that vCenter's new certificate is the right one. Then set its thumbprint in the cloud provider's vsphere.conf and in the add-on that writes it, and restart the cloud provider.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/common/vclib/connection.go
    sample: 'Failed to create govmomi client. err: Post "https://vc.example.com:443/sdk": host "vc.example.com:443" thumbprint does not match "38:0A"'
  - id: cpi-no-connection
    phrases: [Failed to create govmomi client, Cannot connect to vCenter with err]
    regex: dial tcp|deadline exceeded|handshake timeout
    nature: transient
    pattern: provider-id-missing
    meaning: The cloud provider cannot connect to vCenter.
    advice: Ask the network team to let the control plane nodes resolve vCenter and reach its port 443. Behind a proxy, add vCenter to the cloud provider's NO_PROXY.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/common/vclib/connection.go
    sample: 'Failed to create govmomi client. err: Post "https://vc.example.com:443/sdk": dial tcp 192.0.2.5:443: i/o timeout'
  - id: cpi-credentials-missing
    phrases: [credentials not found for server, Username/Password is missing]
    nature: permanent
    pattern: provider-id-missing
    meaning: The cloud provider's Secret is missing, or lacks this vCenter.
    advice: Give the Secret the keys SERVER.username and SERVER.password, with SERVER spelled exactly as in vsphere.conf.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/common/credentialmanager/credentialmanager.go
    sample: credentials not found for server vc.example.com
  - id: cpi-look-up-missed
    phrases: [WhichVCandDCByNodeID failed using, shakeOutNodeIDLookup failed]
    regex: No VM found
    nature: normal
    meaning: One of the cloud provider's ways to find a Node's VM found none.
    advice: It tries several, and also says this of a deleted VM. Act only if a new Node keeps its uninitialized taint.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/cloudprovider/vsphere/nodemanager.go
    sample: 'WhichVCandDCByNodeID failed using VM name. Err: No VM found'
  - id: cpi-vm-not-found
    phrases: [No VM found, VM not found]
    regex: failed to (initialize node|get (instance|provider))|error syncing
    endedBy: Successfully initialized node
    nature: transient
    pattern: provider-id-missing
    meaning: The cloud provider cannot find the new Node's VM in vCenter.
    advice: Check that vsphere.conf lists the VM's datacenter, that its vCenter user may see the VM, and that the Node's name is the guest's host name.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/cloudprovider/vsphere/nodemanager.go
    sample: 'error syncing ''shop-a'': failed to get provider ID for node shop-a at cloudprovider: failed to get instance ID from cloud provider: No VM found'
  - id: cpi-several-vms
    phrases: [Multiple VMs found]
    nature: transient
    pattern: provider-id-missing
    meaning: Several VMs in vCenter have the Node's host name.
    advice: Ask the vSphere team to rename or power off the VM that is not this cluster's, such as a clone or a restored copy.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/common/vclib/custom_errors.go
    sample: 'failed to get instance ID from cloud provider: Multiple VMs found'
  - id: cpi-guest-silent
    phrases: [VM GuestNicInfo is empty, VM Guest hostname is empty, VirtualMachine Guest property was nil]
    endedBy: Successfully initialized node
    nature: transient
    pattern: provider-id-missing
    meaning: VMware Tools has not reported the VM's host name or network to vCenter.
    advice: If it lasts, start VMware Tools on ${node}, and check that exclude-nics in its tools.conf leaves the node's own interface.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/cloudprovider/vsphere/nodemanager.go
    sample: 'error syncing ''shop-a'': failed to get instance metadata for node shop-a: VM GuestNicInfo is empty, requeuing'
  - id: cpi-no-suitable-address
    phrases: [unable to find suitable IP address for node]
    endedBy: Successfully initialized node
    nature: transient
    pattern: provider-id-missing
    meaning: None of the VM's addresses fits the cloud provider's settings.
    advice: In vsphere.conf, make ipFamily and the subnets and network names under `nodes` match the VM's network. Then restart the cloud provider.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/cloudprovider/vsphere/nodemanager.go
    sample: unable to find suitable IP address for node shop-a with IP family [ipv4]
  - id: cpi-host-name-case
    phrases: ['DiscoverNode succeeded, but CACHE missed']
    endedBy: Successfully initialized node
    nature: transient
    pattern: provider-id-missing
    meaning: The Node's name differs from the host name that its VM reports.
    advice: Make nodeRegistration.name equal to the guest's host name, in letter case and domain, in ${kubeadmSettings}.
    source: https://github.com/kubernetes/cloud-provider-vsphere/blob/v1.33.0/pkg/cloudprovider/vsphere/instances.go
    sample: DiscoverNode succeeded, but CACHE missed for node=shop-a. If this is a Linux VM, hostnames are case sensitive.
