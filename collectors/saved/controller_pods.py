"""What the pods of Cluster API's controllers in a dump tell of their Deployments."""

from collections.abc import Iterator

from msgspec.structs import replace

from collectors.saved.dumps import Item, models
from collectors.store.updates import Listing, ObjectSeen
from collectors.wire.codecs import Api
from collectors.wire.controllers import WireController, pod_faults
from collectors.wire.salvage import salvage
from diagnosis.model.controllers import PROVIDER_LABEL
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import Event
from diagnosis.model.workload import Pod

_DEPLOYMENTS = Listing(Api.MANAGEMENT, "apps", "Deployment")


def with_their_pods(managed: list[ObjectSeen], every: list[Item]) -> Iterator[ObjectSeen]:
    """Each Deployment whose pods fail. One that was not saved is known by them, if none of them is ready."""
    deployments = (update.object for update in managed if update.listing == _DEPLOYMENTS)
    saved = {(wire.metadata.namespace, wire.metadata.name): wire for wire in deployments}
    pods = (pod for pod in models(every, Pod) if PROVIDER_LABEL in pod.labels and not pod.delete_by)
    events = models(every, Event)
    # A pod's name adds two parts to its Deployment's.
    for place, own in grouped(((pod.namespace, pod.name.rsplit("-", 2)[0]), pod) for pod in pods).items():
        faults = pod_faults(own, events)
        if faults and (place in saved or not any(pod.ready for pod in own)):
            labels = {PROVIDER_LABEL: own[0].labels[PROVIDER_LABEL]}
            metadata = {"namespace": place[0], "name": place[1], "labels": labels}
            implied = salvage({"metadata": metadata, "spec": {"replicas": len(own)}}, WireController)
            yield ObjectSeen(_DEPLOYMENTS, replace(saved.get(place, implied), podFaults=faults))
