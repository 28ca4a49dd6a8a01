# Version 1 of the schema, with every key. It must load for ever: add to it, and change nothing.
schemaVersion: 1
id: datastore-full
title: The datastore has no room for a new VM
group: Storage
explanation: The clone fails at once, and the provider retries without end.
match:
  condition:
    kind: Machine
    type: InfrastructureReady
    status: False
    name: ^shop-
    reason: CloningFailed
    message: insufficient disk space
for: 3m
during: rollout
confidence: confirmed
blocking: true
summary: '${subject} of ${clusterNamespace}/${cluster}, ${count} in all: ${message}'
advice: Free space for ${machine}.
caution: Do not delete older VMs.
commands:
  - kubectl -n ${namespace} get machine ${name} -o jsonpath='{.status}'
explains: [paused]
---
schemaVersion: 1
id: mount-refused
title: The file server refuses mounts
match:
  event: {kind: Pod, name: ^db-, reason: FailedMount, message: access denied by server}
for: 2m
---
- schemaVersion: 1
  id: agent-crashing
  title: The monitoring agent crashes
  match:
    pod: {namespace: monitoring, name: ^agent-, status: CrashLoopBackOff, message: back-off}
  for: 5m
  blocking: false
- schemaVersion: 1
  id: proxy-refuses
  title: The proxy refuses a new node
  match:
    log: {stream: cloud-init, contains: Proxy Authentication Required, regex: '\b407\b'}
  for: 1m
  commands: ssh ${node} env
