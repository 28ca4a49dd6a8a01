"""What each Kubernetes 1.N release no longer accepts. A component that is given one of these does not start.

To add a release, add its rows here and in feature_gates.py, then raise KNOWN_THROUGH.
"""

# The first and the last release whose removals were looked up.
KNOWN_FROM, KNOWN_THROUGH = 27, 35

# By component, as kubeadm names it, and flag.
FLAGS = {
    ("kubelet", "container-runtime"): 27,
    ("apiServer", "master-service-namespace"): 27,
    ("controllerManager", "pod-eviction-timeout"): 27,
    ("controllerManager", "enable-taint-manager"): 27,
    ("kubelet", "azure-container-registry-config"): 30,
    ("kubelet", "keep-terminated-pod-volumes"): 31,
    ("kubelet", "iptables-masquerade-bit"): 31,
    ("kubelet", "iptables-drop-bit"): 31,
    ("apiServer", "cloud-provider"): 33,
    ("apiServer", "cloud-config"): 33,
    ("kubelet", "cloud-config"): 34,
    ("kubelet", "pod-infra-container-image"): 35,
}
ADMISSION_PLUGINS = {"PodSecurityPolicy": 25, "SecurityContextDeny": 30, "PersistentVolumeLabel": 31}
# kubeadm's own, which are apart from the components'.
KUBEADM_GATES = {
    "IPv6DualStack": 24,
    "UnversionedKubeletConfigMap": 26,
    "UpgradeAddonsBeforeControlPlane": 31,
    "EtcdLearnerMode": 33,
    "WaitForAllControlPlaneComponents": 35,
    "ControlPlaneKubeletLocalMode": 36,
}
