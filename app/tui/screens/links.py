"""Between an object in a snapshot and the link that opens it."""

from collections.abc import Iterator
from itertools import islice

from diagnosis.model.findings import Finding
from diagnosis.model.management import Machine
from diagnosis.model.meta import Ref, Resource
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import LOG, ObjectLink, link_to
from diagnosis.model.workload import Pod
from diagnosis.view import View
from widgets.panes.finding_text import trace_of


def linked(snapshot: Snapshot, link: ObjectLink) -> Resource | Pod | None:
    """None for an object that is gone, or of a kind that is not watched."""
    if not link.workload:
        controllers = (item for item in snapshot.controllers if link_to(item) == link)
        return snapshot.find(Ref(link.kind, link.name, link.group, link.namespace)) or next(controllers, None)
    if link.kind == "Pod":
        return snapshot.pods.get(link.namespace, link.name)
    named = (item for item in snapshot.workload_objects if item.ref == link.ref)
    return next((item for item in named if item.namespace == link.namespace), None)


def blockers_of(view: View, finding: Finding | None) -> Iterator[ObjectLink]:
    """The nearest to the cause first: those that it names, or else its trace's end, subject and Machines."""
    if finding and finding.blockers:
        yield from finding.blockers
        return
    yield from (step.object for step in trace_of(view, finding)[-1:])
    if finding:
        subjects = (item for item in view.snapshot.workload_objects if item.ref == finding.subject)
        yield from (link_to(item, workload=True) for item in islice(subjects, 1))
        yield from map(link_to, filter(None, map(view.snapshot.machine, finding.machines)))


def machine_at(snapshot: Snapshot, link: ObjectLink) -> Machine | None:
    """The Machine that an object is, or that it runs on."""
    item = linked(snapshot, link)
    if isinstance(item, Pod):
        return snapshot.machine(item.node)
    if link.kind in ("Machine", "Node", LOG):
        return snapshot.machine(link.name.partition("/")[0])
    return next(
        (machine for machine in snapshot.machines if item in snapshot.infrastructure_of(machine)), None
    )


def has_log(link: ObjectLink | None) -> bool:
    """A workload pod, a log itself, or a controller's Deployment."""
    return link is not None and link.kind in (LOG, "Pod" if link.workload else "Deployment")
