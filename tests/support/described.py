"""Objects as `kubectl describe` prints them."""

import re

DESCRIBED_NODE = """
Name:               shop-cp-a
Roles:              control-plane
Labels:             kubernetes.io/os=linux
                    node-role.kubernetes.io/control-plane=
Annotations:        cluster.x-k8s.io/cluster-name: shop
                    example.com/long:
                      {"a": "b"}
                    cluster.x-k8s.io/cluster-namespace: team-a
CreationTimestamp:  Thu, 11 Dec 2025 11:00:00 +0100
Taints:             node-role.kubernetes.io/control-plane:NoSchedule
                    node.kubernetes.io/not-ready=true:NoExecute
Unschedulable:      true
Lease:
  HolderIdentity:  shop-cp-a
  AcquireTime:     <unset>
  RenewTime:       Sat, 10 Jan 2026 11:30:00 +0000
Conditions:
  Type           Status  LastHeartbeatTime                 LastTransitionTime                Reason            Message
  ----           ------  -----------------                 ------------------                ------            -------
  DiskPressure   False   Mon, 01 Jan 0001 00:00:00 +0000   Mon, 01 Jan 0001 00:00:00 +0000                     fine
  Ready          False   Sat, 10 Jan 2026 11:29:00 +0000   Sat, 10 Jan 2026 10:00:00 +0000   KubeletNotReady   runtime:  not ready
Addresses:
  InternalIP:  192.0.2.11
  Hostname:    shop-cp-a
System Info:
  Kubelet Version:            v1.30.13+vmware.1
ProviderID:                   vsphere://shop-cp-a
Non-terminated Pods:          (1 in total)
  Namespace                   Name              CPU Requests  Age
  ---------                   ----              ------------  ---
  kube-system                 etcd-shop-cp-a    0 (0%)        30d
Events:
  Type     Reason        Age               From     Message
  ----     ------        ----              ----     -------
  Warning  NodeNotReady  5m (x3 over 90m)  kubelet  Node shop-cp-a status is now: NodeNotReady
"""
DESCRIBED_POD = """
Name:                 etcd-shop-cp-a
Namespace:            kube-system
Node:                 shop-cp-a/192.0.2.11
Start Time:           Thu, 11 Dec 2025 10:00:00 +0000
Labels:               component=etcd
Annotations:          <none>
Status:               Running
Controlled By:  Node/shop-cp-a
Containers:
  etcd:
    Image:         registry.example.com/etcd:3.5
    Command:
      etcd
      --listen-client-urls=https://127.0.0.1:2379
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       Error
      Exit Code:    2
    Ready:          False
    Restart Count:  7
Conditions:
  Type              Status
  Ready             False
Events:            <none>
"""


def described(item):
    """Of a custom resource."""
    metadata = dict(item["metadata"])
    lines = [f"Name:         {metadata.pop('name')}", f"Namespace:    {metadata.pop('namespace', '')}"]
    for title, sign in (("labels", "="), ("annotations", ": ")):
        pairs = [f"{key}{sign}{value}" for key, value in sorted(metadata.pop(title, {}).items())]
        lines.append(f"{title.title() + ':':<14}" + ("\n" + " " * 14).join(pairs or ["<none>"]))
    return "\n".join([*lines, *_fields(item | {"metadata": metadata}, ""), "Events:  <none>", ""])


def _fields(value, indent):
    for key, item in sorted(value.items()):
        head = f"{indent}{_label(key)}:"
        if isinstance(item, dict | list):
            yield head
            for each in item if isinstance(item, list) else [item]:
                yield from _fields(each, f"{indent}  ") if isinstance(each, dict) else [f"{indent}  {each}"]
        else:
            yield f"{head}  {str(item).lower() if isinstance(item, bool) else item}"


def _label(key):
    if not key.isalpha():
        return key
    words = re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", key)
    return " ".join(word.upper() if word in ("api", "uid") else word[0].upper() + word[1:] for word in words)
