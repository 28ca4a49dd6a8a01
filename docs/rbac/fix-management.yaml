# What fixes take on the management cluster, on top of watch-management.yaml.
# Leave out the rule of any fix that you do not want made.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stallwatch-fix-management
rules:
  # retrigger-password-update and resume-cluster, which reads the ClusterClass for the sign of a move.
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusterclasses]
    verbs: [get]
  # pause-health-check, and restart-kube-vip's hold on remediation.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinehealthchecks]
    verbs: [patch]
  # pause-pool.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments]
    verbs: [patch]
  # replace-machine.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines, machinesets]
    verbs: [patch]
  # reconcile-control-plane, and replace-machine for a control plane Machine.
  - apiGroups: [controlplane.cluster.x-k8s.io]
    resources: [kubeadmcontrolplanes]
    verbs: [patch]
  # replace-machine reads Cluster API's version from its Deployments. This needs a ClusterRoleBinding.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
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
---
# restart-controller. This right can change a controller's image, and so gives its holder that controller's
# rights. Bind it with a RoleBinding in each namespace whose controller may be restarted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stallwatch-fix-controller
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
