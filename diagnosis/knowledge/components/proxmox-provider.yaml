schemaVersion: 1
component: cluster-api-provider-proxmox
tracker: https://github.com/ionos-cloud/cluster-api-provider-proxmox/issues
provider: infrastructure-proxmox
needs: [Proxmox]
entries:
  - id: proxmox-no-memory
    phrases: [available memory left]
    regex: cannot reserve \d+B of memory
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: No allowed Proxmox node has enough unreserved memory for the VM.
    advice: Free memory, or change allowedNodes or schedulerHints.memoryAdjustment of ${infrastructureCluster}. Then have the new Machine replaced, as it is not retried.
    source: https://github.com/ionos-cloud/cluster-api-provider-proxmox/blob/v0.9.0/internal/service/scheduler/vmscheduler.go
    sample: 'cannot reserve 8589934592B of memory on node pve1: 1073741824B available memory left'
  - id: proxmox-template-not-matched
    phrases: [VM templates with tags]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: The tags match no VM template, or more than one.
    advice: Give exactly one Proxmox template those tags, then have the new Machine replaced, as it is not retried.
    source: https://github.com/ionos-cloud/cluster-api-provider-proxmox/blob/v0.9.0/pkg/proxmox/goproxmox/api_client.go
    sample: 'VM template not found: found 0 VM templates with tags "v1.31.9"'
  - id: proxmox-no-vm-id
    phrases: [No free vmid found in vmIDRange]
    nature: permanent
    pattern: infrastructure-not-ready
    meaning: Every VM ID in the Machine's range is in use.
    advice: Widen vmIDRange, in ${machineSettings}. The new Machine is not retried, so have it replaced.
    source: https://github.com/ionos-cloud/cluster-api-provider-proxmox/blob/v0.9.0/internal/service/vmservice/vm.go
    sample: No free vmid found in vmIDRange
  - id: proxmox-cloud-init-failed
    phrases: [cloud-init failed execution]
    general: true
    nature: transient
    patience: 1m
    pattern: node-never-joined
    meaning: cloud-init ended with an error or a warning on the VM.
    advice: Find the failed step with `cloud-init status --long` on the VM, and change it in ${kubeadmSettings} or the image. Then have the new Machine replaced.
    source: https://github.com/ionos-cloud/cluster-api-provider-proxmox/blob/v0.9.0/pkg/proxmox/goproxmox/errors.go
    sample: cloud-init failed execution
