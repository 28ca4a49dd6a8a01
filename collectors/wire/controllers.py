"""The Deployments of controllers."""

from collections.abc import Collection, Iterable
from typing import Annotated

from msgspec.structs import force_setattr, replace

from collectors.wire.flat import flat
from collectors.wire.meta import Wire
from diagnosis.model.controllers import Controller, PodFault
from diagnosis.model.holding import At
from diagnosis.model.meta import Event
from diagnosis.model.workload import Pod

MOST_FAULTS = 4
_SCOPING_FLAGS = ("--watch-filter=", "--namespace=")


class ManagerContainer(Wire, frozen=True):
    name: str = ""
    image: str = ""
    args: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Any other argument can hold a secret.
        force_setattr(self, "args", tuple(arg for arg in self.args if arg.startswith(_SCOPING_FLAGS)))


def _read_controller(
    found: Controller,
    replicas: Annotated[int | None, At("spec.replicas")],
    containers: Annotated[tuple[ManagerContainer, ...], At("spec.template.spec.containers")],
) -> Controller:
    flags = dict(arg.split("=", 1) for each in containers for arg in each.args)
    images = (each.image for each in containers if each.name == "manager")
    return replace(
        found,
        desired=1 if replicas is None else replicas,
        version=next(images, "").rpartition("/")[2].partition("@")[0].partition(":")[2],
        watch_filter=flags.get("--watch-filter", ""),
        watch_namespace=flags.get("--namespace", ""),
    )


WireController = flat(_read_controller)


def pod_faults(pods: Iterable[Pod], events: Collection[Event] = ()) -> tuple[PodFault, ...]:
    """Why each pod does not run, by its status and by its latest warning."""
    found = []
    for pod in (pod for pod in pods if not pod.healthy and not pod.delete_by):
        fault = pod.fault
        if fault or pod.reason:
            said = fault.words if fault else pod.message
            found.append(PodFault(pod.ref, f"{pod.status}, {pod.restarts} restarts. {said}".strip()))
        about = (e for e in events if e.warning and (e.namespace, e.about.name) == (pod.namespace, pod.name))
        if event := max(about, key=lambda e: (e.reason != "BackOff", str(e.last)), default=None):
            found.append(PodFault(f"Event on {pod.ref}", f"{event.reason}: {event.message}"))
    return tuple(found[:MOST_FAULTS])
