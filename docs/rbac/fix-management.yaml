# What fixes take on the management cluster, on top of watch-management.yaml.
# Leave out the rule of any fix that you do not want made.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stallwatch-fix-management
rules:
  # retrigger-password-update, resume-cluster, and restart-kube-vip's hold on remediation.
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinehealthchecks]
    verbs: [patch]
  # reconcile-control-plane.
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kubeadmcontrolplanes]
    verbs: [patch]
  # allow-tkr. TKrs have no namespace, so this rule needs a ClusterRoleBinding.
  - apiGroups: [run.tanzu.vmware.com]
    resources: [tanzukubernetesreleases]
    verbs: [patch]
---
# allow-tkr. Bind it with a RoleBinding in tkg-system. RBAC cannot limit `create` to one name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stallwatch-fix-tkr-list
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [tkg-additional-compatibility-versions]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
