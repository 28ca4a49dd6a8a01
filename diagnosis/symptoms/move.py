"""The signs of a `clusterctl move`, during which neither side may be resumed."""

from diagnosis.model.management import PAUSED_ANNOTATION
from diagnosis.model.snapshot import Snapshot

DELETE_FOR_MOVE = "clusterctl.cluster.x-k8s.io/delete-for-move"


def is_being_moved(snapshot: Snapshot) -> bool:
    """clusterctl annotates each object of the source just before it deletes it, and the Cluster last."""
    objects = (*snapshot.management_objects, *(departure.machine for departure in snapshot.departures))
    return any(DELETE_FOR_MOVE in item.annotations for item in objects)


def sign_of_move(snapshot: Snapshot) -> str:
    """For a paused Cluster: what shows a move, as a clause. A move that has just begun may show nothing."""
    cluster = snapshot.cluster
    if cluster is None or not cluster.paused:
        return ""
    if is_being_moved(snapshot):
        return "its objects are being deleted from the source"
    the_class = snapshot.find(cluster.class_ref)
    if the_class and PAUSED_ANNOTATION in the_class.annotations:
        return f"{the_class.ref} is paused too, as on the source"
    # A controller writes nothing but the Paused condition on a paused object.
    written = cluster.phase or any(machine.phase for machine in snapshot.machines)
    if not written and all(condition.type == "Paused" for condition in cluster.conditions):
        return "its objects have no status, as on the target"
    return ""
