"""A pinned etcd that cannot follow the new Kubernetes version."""

from diagnosis.knowledge.removals import removals
from diagnosis.model.versions import sort_key
from diagnosis.preflight.context import CannotCheck, CheckContext, check


@check("etcd version", 22)
def etcd_version(context: CheckContext) -> str:
    plane = context.snapshot.control_plane
    if plane is None:
        raise CannotCheck("etcd version", "the control plane was not read")
    if not plane.etcd_tag:
        return f"Does not apply: {plane.ref} pins no etcd image."
    have, wanted = context.step()
    pinned = sort_key(plane.etcd_tag)[:3]
    for minor, (needed, oldest) in removals().etcd_steps.items():
        if not have < minor <= wanted or pinned >= sort_key(needed):
            continue
        move = f"Set etcd's imageTag to {needed} in the same change that sets Kubernetes 1.{minor}."
        if pinned >= sort_key(oldest):
            context.warn(f"{plane.ref} pins etcd {plane.etcd_tag}. {move}")
            continue
        context.risk(
            "control-plane-pod-crashing",
            plane,
            f"{plane.ref} pins etcd {plane.etcd_tag}. Kubernetes 1.{minor} goes with etcd {needed}, "
            f"and the upgrade to that needs etcd {oldest} or later.",
            f"Upgrade etcd to {oldest} or later first. {move}",
            f"etcd.local.imageTag is {plane.etcd_tag}",
            certain=True,
        )
    return f"etcd {plane.etcd_tag} needs no new minor version for 1.{wanted}."
