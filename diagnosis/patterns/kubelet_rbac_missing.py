"""The kubelets refuse the API server, which breaks KCP's port-forward to etcd."""

from collections.abc import Iterator
from datetime import timedelta

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.model import kubectl
from diagnosis.model.findings import Finding
from diagnosis.symptoms.etcd_access import Obstacle, access_failure
from diagnosis.symptoms.providers import uses_kubeadm

BINDING = "kubeadm:apiserver-kubelet-client"
ADVICE = f"Create the ClusterRoleBinding {BINDING}, which newer kubeadm needs and older KCP does not create."


@Pattern(
    group="Control plane",
    grace=timedelta(minutes=3),
    rank=22,
    explains=("etcd-portforward-blocked", "etcd-unreachable", "remediation-blocked"),
)
def detect(case: PatternContext) -> Iterator[Finding]:
    """The conditions are those of a blocked port-forward, but the KCP controller's log says Forbidden for the
    API server's kubelet client, and no webhook is involved.
    """
    failure = access_failure(case)
    if failure is None or failure.obstacle is not Obstacle.KUBELET_RIGHTS or not uses_kubeadm(case.snapshot):
        return
    create = ("create", "clusterrolebinding", BINDING, "--clusterrole=system:kubelet-api-admin")
    yield case.finding(
        f"ClusterRoleBinding/{BINDING}",
        case.first_seen("failure", failure.since),
        f"KCP cannot inspect etcd. {failure.reason} That also breaks logs and exec.",
        confirmed=True,
        advice=ADVICE,
        caution="Do not loosen an admission policy or the kubelets' authorization. Neither is the cause.",
        evidence=[*failure.proof, *failure.evidence],
        commands=[
            kubectl.on_workload("get", "clusterrolebinding", BINDING),
            kubectl.on_workload(*create, "--user=kube-apiserver-kubelet-client"),
        ],
        machines=failure.machines,
    )
