schemaVersion: 1
component: etcd
tracker: https://github.com/etcd-io/etcd/issues
entries:
  - id: etcd-learner-not-in-sync
    phrases: [can only promote a learner member which is in sync with leader]
    endedBy: this node has joined the cluster
    nature: transient
    patience: 2m
    pattern: etcd-join-timeout
    meaning: The new etcd member is a learner that has not caught up with the leader.
    advice: A healthy join prints this for a few seconds. If it lasts, open the peer port 2380 both ways between the control plane nodes, and check that the new etcd runs and has a fast disk. Remove the learner with `etcdctl member remove` before the node joins again.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'rpc error: code = FailedPrecondition desc = etcdserver: can only promote a learner member which is in sync with leader'
  - id: etcd-learner-already-promoted
    phrases: [can only promote a learner member]
    regex: learner member(?! which)
    endedBy: this node has joined the cluster
    nature: transient
    pattern: etcd-join-timeout
    meaning: kubeadm tried to promote an etcd member that already votes.
    advice: 'This is a kubeadm bug, with fixes up to 1.36: use the latest patch of your version. The member votes, so do not stop its node before it has left etcd.'
    source: https://github.com/kubernetes/kubeadm/issues/3152
    sample: 'error creating local etcd static pod manifest file: etcdserver: can only promote a learner member'
  - id: etcd-too-many-learners
    phrases: [too many learner members]
    endedBy: this node has joined the cluster
    nature: transient
    patience: 1m
    pattern: etcd-stale-member
    meaning: A leftover learner blocks every new etcd member.
    advice: Find the learner in `etcdctl member list -w table`. If no node is still joining at its address, remove it with `etcdctl member remove ID`; a learner has no vote. Then replace the Machine whose join was refused.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'error execution phase etcd-join: error creating local etcd static pod manifest file: etcdserver: too many learner members in cluster'
  - id: etcd-still-learner
    phrases: [rpc not supported for learner]
    nature: transient
    patience: 5m
    pattern: etcd-join-timeout
    meaning: The etcd member is still a learner, and serves no requests.
    advice: 'kubeadm promotes it within seconds. If kubeadm has ended, nothing will: run `etcdctl member promote ID` on a voting member if the learner runs and is in sync, or remove the learner and replace ${machine}.'
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'rpc error: code = Unavailable desc = etcdserver: rpc not supported for learner'
  - id: etcd-member-unstarted
    phrases: [', unstarted,']
    regex: (?P<id>[0-9a-f]{8,16}), unstarted,
    nature: transient
    patience: 1m
    pattern: etcd-stale-member
    meaning: The etcd member ${id} never started.
    advice: If no node is still joining at its peer address, remove it with `etcdctl member remove ${id}`.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/etcdctl/ctlv3/command/printer.go
    sample: 9f8e7d6c5b4a3f2e, unstarted, , https://192.0.2.19:2380, , false
  - id: etcd-member-not-found
    phrases: ['etcdserver: member not found']
    nature: transient
    patience: 5m
    meaning: The etcd member was removed while it was being promoted or removed.
    advice: 'After a removal this is harmless. During a join, the control plane controller may have taken the nameless learner for an orphan: upgrade Cluster API to its latest patch, and replace ${machine}.'
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'error creating local etcd static pod manifest file: etcdserver: member not found'
  - id: etcd-peer-url-taken
    phrases: [Peer URLs already exists]
    endedBy: this node has joined the cluster
    nature: transient
    pattern: etcd-join-timeout
    meaning: An etcd member already has the new node's address.
    advice: 'If that member in `etcdctl member list` belongs to a node that is gone, remove it while the others have a quorum. If its node lives, two nodes share an address: correct the DHCP or IP pool range.'
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'etcdserver: Peer URLs already exists'
  - id: etcd-change-refused
    phrases: ['etcdserver: unhealthy cluster', not enough started members, rejecting member add request, rejecting member remove request]
    nature: transient
    patience: 5m
    meaning: etcd refuses a change of members while one of them is down or has only just connected.
    advice: It passes within seconds of a join. If it lasts, find the member that fails `etcdctl endpoint health --cluster` and restore it. If its node is gone for good, remove that member first.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/server.go
    sample: 'failed to remove member: etcdserver: unhealthy cluster'
  - id: etcd-quorum-not-active
    phrases: [quorum is not active]
    endedBy: elected leader
    nature: transient
    patience: 2m
    pattern: etcd-quorum-lost
    meaning: etcd's leader has lost the majority of the members.
    advice: Power on the other control plane nodes, or restore port 2380 between them, until a majority runs. Delete no control plane Machine. If a majority is gone for good, restore etcd from a snapshot.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/raft/raft.go
    sample: 1a2b3c4d5e6f7a8b stepped down to follower since quorum is not active
  - id: etcd-cannot-publish
    phrases: [failed to publish local member, 'publish error: etcdserver']
    regex: timed out|deadline exceeded
    endedBy: published
    nature: transient
    patience: 2m
    pattern: etcd-quorum-lost
    meaning: An etcd member cannot reach a majority of the members.
    advice: Power on the other control plane nodes, or restore port 2380 between them, to regain the quorum. If they are gone for good, back up the survivor's data directory and start it once with --force-new-cluster, or restore a snapshot.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/server.go
    sample: '{"level":"warn","msg":"failed to publish local member to cluster through raft","error":"etcdserver: request timed out"}'
  - id: etcd-reads-time-out
    phrases: ['etcdserver: request timed out']
    regex: cacher|failed to list
    nature: transient
    patience: 5m
    pattern: etcd-quorum-lost
    meaning: Requests to etcd keep timing out.
    advice: Run `etcdctl endpoint health --cluster`. If a majority is down, power on its nodes to regain the quorum. If all answer, move etcd's disks to faster storage.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'storage/cacher.go:/cronjobs: failed to list *batch.CronJob: etcdserver: request timed out'
  - id: etcd-request-timeout
    phrases: ['etcdserver: request timed out', 'etcdserver: too many requests']
    general: true
    nature: transient
    patience: 5m
    meaning: etcd did not finish a request in time.
    advice: This is brief while a member joins or leaves. If it lasts, restore the members that fail `etcdctl endpoint health --cluster`, or give the control plane faster disks and more CPU.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'Error from server: etcdserver: request timed out'
  - id: etcd-no-leader
    phrases: ['etcdserver: no leader', /health false; no leader, /health error; no leader]
    nature: transient
    patience: 5m
    pattern: etcd-quorum-lost
    meaning: etcd has no leader.
    advice: An election takes seconds. If it lasts, power on the other control plane nodes, or restore port 2380 between them, until a majority runs. Delete no control plane Machine.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/api/etcdhttp/health.go
    sample: '{"level":"warn","msg":"serving /health false; no leader"}'
  - id: etcd-leader-changed
    phrases: ['etcdserver: leader changed']
    nature: normal
    meaning: etcd got a new leader during a request, as it does in each rollout.
    advice: Nothing is needed, as clients retry. If it recurs outside a rollout, give etcd faster disks.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'rpc error: code = Unavailable desc = etcdserver: leader changed'
  - id: etcd-no-space
    phrases: [database space exceeded, alarm:NOSPACE, ALARM NOSPACE]
    endedBy: alarm disarmed
    nature: permanent
    pattern: etcd-alarm
    meaning: etcd has the alarm NOSPACE, and takes no writes.
    advice: Take a snapshot, run `etcdctl compact REVISION`, then `etcdctl defrag` on one member at a time, then `etcdctl alarm disarm`. If the data needs the room, raise quota-backend-bytes in etcd's extraArgs, in ${kubeadmSettings}.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/api/v3rpc/rpctypes/error.go
    sample: 'etcdserver: mvcc: database space exceeded'
  - id: etcd-corrupt
    phrases: ['etcdserver: corrupt cluster', found data inconsistency with peers, alarm:CORRUPT]
    endedBy: alarm disarmed
    nature: permanent
    pattern: etcd-alarm
    meaning: An etcd member's data differs from the others'.
    advice: Find the odd member with `etcdctl endpoint hashkv --cluster`, and take a snapshot from a good one. Replace the odd member while the others have a quorum, then run `etcdctl alarm disarm`.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/corrupt.go
    sample: 1a2b3c4d5e6f7a8b found data inconsistency with peers
  - id: etcd-files-damaged
    phrases: [failed to recover v3 backend from snapshot, failed to find database snapshot file, 'walpb: crc mismatch', Was the raft log corrupted]
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: This etcd member's files are damaged or lost, so it cannot start.
    advice: If the other members have a quorum, remove this member and replace its Machine. If not, keep a copy of its data directory and restore etcd from a snapshot.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/server.go
    sample: '{"level":"panic","msg":"failed to recover v3 backend from snapshot","error":"failed to find database snapshot file (snap: snapshot file doesn''t exist)"}'
  - id: etcd-peer-port-blocked
    phrases: [':2380: ']
    regex: 'dial tcp (?P<place>\S+:2380): (?:i/o timeout|connect: (?:no route|connection timed out))'
    nature: transient
    patience: 2m
    pattern: etcd-join-timeout
    meaning: etcd cannot reach the peer port ${place}.
    advice: If that node is up, ask the network team to open TCP 2380 both ways between the control plane nodes, in every firewall. If it is off, power it on. If it is gone for good, remove its member while the others have a quorum.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/api/rafthttp/probing_status.go
    sample: '{"level":"warn","msg":"prober detected unhealthy status","error":"dial tcp 192.0.2.12:2380: connect: no route to host"}'
  - id: etcd-peer-not-listening
    phrases: [':2380: connect: connection refused']
    nature: transient
    patience: 5m
    meaning: etcd is not running on a peer's node.
    advice: A joining member starts within a minute. If it lasts, `crictl ps -a --name etcd` on that node shows whether it exits or was never created. Correct etcd's imageTag or extraArgs, in ${kubeadmSettings}.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/api/rafthttp/probing_status.go
    sample: '{"level":"warn","msg":"prober detected unhealthy status","error":"dial tcp 192.0.2.12:2380: connect: connection refused"}'
  - id: etcd-no-peer-answers
    phrases: [cannot fetch cluster info from peer urls]
    nature: transient
    patience: 2m
    pattern: etcd-join-timeout
    meaning: The new etcd member reaches no other member on the peer port 2380.
    advice: Open TCP 2380 between the control plane nodes, and keep their addresses out of any proxy. The node also needs the cluster's etcd CA and a correct clock.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/server.go
    sample: '{"level":"fatal","msg":"discovery failed","error":"cannot fetch cluster info from peer urls: could not retrieve cluster information from the given URLs"}'
  - id: etcd-member-list-differs
    phrases: [member count is unequal, error validating peerURLs]
    nature: transient
    pattern: control-plane-pod-crashing
    meaning: The members in this etcd's manifest are not those of the cluster.
    advice: A member was added or removed during this node's join. Remove the members in `etcdctl member list` that never started, then replace ${machine}.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/server.go
    sample: '{"level":"fatal","msg":"discovery failed","error":"error validating peerURLs {ClusterID:1a2b}: member count is unequal"}'
  - id: etcd-data-lost
    phrases: [has already been bootstrapped]
    regex: member \w+ has already
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: This etcd member has lost its data directory, but is still in the cluster.
    advice: If etcd has its own disk, mount it again. Otherwise remove this member while the others have a quorum, and replace its Machine.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/server.go
    sample: member 1a2b3c4d5e6f7a8b has already been bootstrapped
  - id: etcd-member-removed
    phrases: [the member has been permanently removed from the cluster]
    nature: transient
    patience: 10m
    meaning: This etcd member was removed from the cluster, and has stopped.
    advice: 'That is normal on a Machine that is being deleted. On any other the member cannot come back: replace its Machine once the other members are healthy.'
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/api/rafthttp/util.go
    sample: '{"level":"warn","msg":"server error","error":"the member has been permanently removed from the cluster"}'
  - id: etcd-other-cluster
    phrases: [cluster ID mismatch]
    nature: transient
    meaning: Members of two different etcd clusters contact each other.
    advice: Compare the cluster IDs in `etcdctl endpoint status -w json` on each node. Replace a node that began a cluster of its own. If another cluster's node reuses a member's address, remove the stale member there.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/api/rafthttp/http.go
    sample: '{"level":"warn","msg":"request cluster ID mismatch"}'
  - id: etcd-slow-disk
    phrases: [slow fdatasync, 'wal: sync duration of', leader is overloaded likely from slow disk, server is likely overloaded]
    nature: transient
    patience: 15m
    meaning: etcd's disk is too slow.
    advice: Ask the storage team for a datastore that syncs writes within 10 ms for the control plane nodes, or set one in ${machineSettings}. Pause backups and clones on that storage during the rollout.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/wal/wal.go
    sample: '{"level":"warn","msg":"slow fdatasync","took":"3.2s","expected-duration":"1s"}'
  - id: etcd-slow-request
    phrases: [apply request took too long, waiting for ReadIndex response took too long]
    regex: '^(?!.*"error":"etcdserver)'
    nature: normal
    meaning: One etcd request was slow, as in healthy clusters too.
    advice: Nothing is needed for a few. If many take over a second, give the control plane faster disks and more CPU.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/util.go
    sample: '{"level":"warn","msg":"apply request took too long","took":"130ms","expected-duration":"100ms"}'
  - id: etcd-stream-closed
    phrases: [lost TCP streaming connection with remote peer, lost the TCP streaming connection with peer]
    nature: normal
    meaning: A connection between etcd members closed, as when one leaves or restarts.
    advice: Nothing is needed, as the members connect again.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/api/rafthttp/stream.go
    sample: '{"level":"warn","msg":"lost TCP streaming connection with remote peer","error":"EOF"}'
  - id: etcd-clock-drift
    phrases: [prober found high clock drift, the clock difference against peer]
    nature: transient
    patience: 15m
    meaning: The clocks of the etcd members differ by over a second.
    advice: Give the nodes reachable NTP servers, in ${kubeadmSettings}, and have the hosts use the same ones.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/api/rafthttp/probing_status.go
    sample: '{"level":"warn","msg":"prober found high clock drift","clock-drift":"42s"}'
  - id: etcd-peer-certificate
    phrases: [rejected connection]
    regex: does not match any of DNSNames|certificate is valid for
    nature: transient
    meaning: etcd rejects a peer whose address is not in its certificate.
    advice: Give the node its earlier address back and reserve it in DHCP, or remove NAT between the control plane nodes. If the address is meant to change, replace that Machine while the others have a quorum.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/embed/config_logging.go
    sample: 'rejected connection from "192.0.2.14:4100" (error "tls: "192.0.2.14" does not match any of DNSNames ["shop-cp-1"]")'
  - id: etcd-unknown-flag
    phrases: [flag provided but not defined]
    regex: 'not defined: -+(?P<flag>(experimental-|enable-v2|proxy|discovery|log-output|log-package-levels|debug|peer-|snapshot-|v2-)[\w-]*)'
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: This etcd does not know the flag --${flag}.
    advice: 'Remove ${flag} from etcd.local.extraArgs, in ${kubeadmSettings}. If kubeadm itself sets it, the pinned etcd imageTag does not suit this kubeadm: remove the pin.'
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdmain/config.go
    sample: 'flag provided but not defined: -experimental-initial-corrupt-check'
  - id: etcd-version-incompatible
    phrases: [incompatible with current running cluster, cluster cannot be downgraded, invalid downgrade; server version is lower]
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: This etcd's version does not suit the running etcd cluster.
    advice: Set etcd.local.imageTag, in ${kubeadmSettings}, to the running members' minor version or the next one. If it is that already, no member answered on port 2380.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/server.go
    sample: '{"level":"fatal","msg":"discovery failed","error":"incompatible with current running cluster"}'
  - id: etcd-v2-data
    phrases: [detected disallowed custom content in v2store]
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: etcd holds data of the v2 API, which this version refuses.
    advice: Stay on etcd 3.5, and migrate or delete the v2 keys. `etcdutl check v2store` confirms that none is left.
    source: https://github.com/etcd-io/etcd/blob/v3.6.4/server/storage/util.go
    sample: detected disallowed custom content in v2store for stage --v2-deprecation=write-only
  - id: etcd-data-dir-unusable
    phrases: [cannot access data directory]
    nature: permanent
    pattern: control-plane-pod-crashing
    meaning: etcd cannot write to its data directory.
    advice: Free space on that disk, or mount it writable. For a new node, correct etcd.local.dataDir, diskSetup and mounts, in ${kubeadmSettings}.
    source: https://github.com/etcd-io/etcd/blob/v3.5.21/server/etcdserver/server.go
    sample: 'cannot access data directory: open /var/lib/etcd/.touch: read-only file system'
