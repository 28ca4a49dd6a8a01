"""Which finding, object or pool a request means, where there are several."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from diagnosis.fixes.plan import Choice, ChoiceNeeded, Refusal, Request
from diagnosis.fixes.workloads import owner_of
from diagnosis.model.findings import Finding
from diagnosis.model.management import MachineDeployment
from diagnosis.model.marks import object_name
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.trace import link_to
from diagnosis.text.format import listed

T = TypeVar("T")


def object_of(snapshot: Snapshot, finding: Finding) -> str:
    """The finding's subject, as --object takes it."""
    for item in snapshot.management_objects:
        if item.ref == finding.subject:
            return object_name(link_to(item))
    return finding.subject


def is_same_object(one: str, other: str) -> bool:
    """kubectl takes a kind in lower case too."""
    return one.lower() == other.lower()


def chosen(request: Request, snapshot: Snapshot, findings: list[Finding]) -> Finding:
    fitting = [finding for finding in findings if _fits(request, snapshot, finding)]
    if not fitting:
        objects = listed((object_of(snapshot, finding) for finding in findings), 6)
        raise Refusal(
            f"No finding that offers {request.fix} is about {request.object or request.machine or request.pool}. "
            f"It is offered for {objects}."
        )
    by_object = {object_of(snapshot, finding): finding for finding in reversed(fitting)}
    question = f"Several findings offer {request.fix}. Choose the object."
    return one_of(by_object, request, question, lambda finding: finding.summary)


def one_of(objects: Mapping[str, T], request: Request, question: str, detail: Callable[[T], str]) -> T:
    """The only one, or the one that --object names."""
    for name, item in objects.items():
        if len(objects) == 1 or is_same_object(name, request.object):
            return item
    choices = (Choice(name, detail(objects[name]), option="object") for name in sorted(objects))
    raise ChoiceNeeded(question, choices)


def narrowed(request: Request, snapshot: Snapshot) -> Request:
    """An --object that is a Machine or a pool also chooses within its finding."""
    kind, name = request.object.partition("/")[0].lower(), request.object.rpartition("/")[2]
    if kind == "machinedeployment":
        return replace(request, pool=request.pool or name)
    if kind == "machine" and (machine := snapshot.machine(name)):
        return replace(request, machine=request.machine or name, pool=request.pool or machine.deployment)
    return request


def named_pools(snapshot: Snapshot, wanted: str) -> list[MachineDeployment]:
    """--pool takes a name in the Cluster's topology, or a MachineDeployment's. Without it, all are meant."""
    return [pool for pool in snapshot.machine_deployments if wanted in ("", pool.pool_name, pool.name)]


def pools_of(snapshot: Snapshot, finding: Finding, wanted: str = "") -> list[MachineDeployment]:
    names = {machine.deployment for machine in snapshot.known_machines if machine.name in finding.machines}
    # A Machine that was gone before we looked is still named after its MachineSet.
    stems = {name.rpartition("-")[0] for name in finding.machines}
    names |= {machine_set.deployment for machine_set in snapshot.machine_sets if machine_set.name in stems}
    return [
        pool for pool in named_pools(snapshot, wanted) if pool.name in names or pool.ref == finding.subject
    ]


def _fits(request: Request, snapshot: Snapshot, finding: Finding) -> bool:
    is_other_pool = request.pool and not pools_of(snapshot, finding, request.pool)
    if request.machine not in ("", *finding.machines) or is_other_pool:
        return False
    return not request.object or any(is_same_object(request.object, n) for n in _objects(snapshot, finding))


def _objects(snapshot: Snapshot, finding: Finding) -> list[str]:
    namespace = snapshot.key.namespace
    pods = (snapshot.pods.get(link.namespace, link.name) for link in finding.blockers if link.kind == "Pod")
    return [
        finding.subject,
        object_of(snapshot, finding),
        *map(object_name, finding.blockers),
        *(object_name(owner_of(pod).link) for pod in pods if pod),
        *(f"Machine/{namespace}/{name}" for name in finding.machines),
        *(f"{pool.kind}/{namespace}/{pool.name}" for pool in pools_of(snapshot, finding)),
    ]
