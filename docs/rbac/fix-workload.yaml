# What fixes take on a workload cluster, on top of watch-workload.yaml.
# Leave out the rule of any fix that you do not want made. Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stallwatch-fix-workload
rules:
  # set-pause-image.
  - apiGroups: [apps]
    resources: [daemonsets]
    resourceNames: [update-node-password-runner]
    verbs: [patch]
  # allow-etcd-portforward. This right can switch any policy off: name yours in resourceNames.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations, validatingadmissionpolicies]
    verbs: [patch]
  # scale-down-workload and add-replica, and what their previews read.
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale, replicasets/scale]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, replicasets]
    verbs: [get]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  # The same two, to mark the change. This right can also edit the pod template. Without it they still
  # scale, but `stallwatch changes` does not list the change.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, replicasets]
    verbs: [list, patch]
  # relax-budget.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [patch]
  # Optional: the dry-run eviction that proves add-replica and relax-budget. It also allows real evictions.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
---
# restart-kube-vip deletes the mirror pod. Bind it with a RoleBinding in kube-system.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stallwatch-fix-kube-vip
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
