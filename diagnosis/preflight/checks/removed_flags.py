"""Flags, feature gates and admission plugins that the target version no longer has."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from diagnosis.knowledge.removals import removals
from diagnosis.model.management import Argument, BootstrapConfig
from diagnosis.model.meta import Resource
from diagnosis.preflight.context import CheckContext, check
from diagnosis.text.format import count, listed

_NAMES = {
    "apiServer": "kube-apiserver",
    "controllerManager": "kube-controller-manager",
    "scheduler": "kube-scheduler",
}
# As Go reads a boolean.
_TRUE = ("1", "t", "true")
_PATCHED_OUT = "Whether a patch of the ClusterClass leaves them out at the target version."


@dataclass(frozen=True)
class _Removal:
    component: str
    what: str
    minor: int
    fate: str = "removed"

    def __str__(self) -> str:
        return f"{self.what} of {_NAMES.get(self.component, self.component)} ({self.fate} in 1.{self.minor})"


@check("removed flags and feature gates", 21)
def removed_flags(context: CheckContext) -> str:
    have, wanted = context.step()
    settings = list(_settings(context))
    for holder, arguments in settings:
        removed = dict.fromkeys(each for argument in arguments for each in _removals(argument))
        if found := [each for each in removed if have < each.minor <= wanted]:
            _risk(context, holder, found, wanted)
    if wanted > max(have, removals().known_through):
        context.skip(
            f"Removals in 1.{wanted}",
            f"the target is newer than this stallwatch's table, which ends at 1.{removals().known_through}. "
            "Read the release notes",
        )
    if have + 1 < removals().known_from and wanted > have:
        context.skip(f"Flags removed before 1.{removals().known_from}", "the table starts there")
    total = sum(len(set(arguments)) for _, arguments in settings)
    return f"{count(total, 'extra argument')} read, and 1.{wanted} is known to have removed none."


def _settings(context: CheckContext) -> Iterator[tuple[Resource, Sequence[Argument]]]:
    snapshot = context.snapshot
    plane = snapshot.control_plane
    if plane is None:
        context.skip("The control plane's flags", "it was not read")
    elif plane.arguments is not None:
        yield plane, plane.arguments
    elif not plane.externally_managed:
        context.skip("The control plane's flags", f"{plane.ref} has no kubeadm settings")
    context.sees_pools("The workers' flags")
    for reference, pool in {pool.bootstrap_ref: pool for pool in snapshot.pools}.items():
        about = f"The kubelet flags of {pool.name}"
        if reference is None and plane and plane.externally_managed:
            continue
        if reference is None or not reference.kind.startswith("KubeadmConfig"):
            context.skip(about, "it names no kubeadm configuration")
        elif isinstance(config := context.read(reference, about), BootstrapConfig):
            # A worker's template may hold control plane settings, which kubeadm does not use.
            yield config, [argument for argument in config.arguments if argument.component == "kubelet"]


def _removals(argument: Argument) -> Iterator[_Removal]:
    component, name = argument.component, argument.name.lstrip("-").replace("_", "-")
    items = list(filter(None, argument.value.replace(" ", "").split(",")))
    for flag, minor in removals().flags.get(component, {}).items():
        if fnmatchcase(name, flag):
            yield _Removal(component, f"the flag --{name}", minor)
            return
    if name.endswith("admission-plugins"):
        yield from _listed_in(removals().admission_plugins, items, component, "the admission plugin")
    elif name == "runtime-config":
        versions = ["/".join(item.partition("=")[0].split("/")[:2]) for item in items]
        yield from _listed_in(removals().api_versions, versions, component, "the runtime-config")
    elif name == "feature-gates" and component != "etcd":
        yield from _gates(component, items)


def _listed_in(table: Mapping[str, int], names: list[str], component: str, what: str) -> Iterator[_Removal]:
    return (_Removal(component, f"{what} {name}", table[name]) for name in names if name in table)


def _gates(component: str, settings: list[str]) -> Iterator[_Removal]:
    removed = removals().kubeadm_gates if component == "kubeadm" else _by_gate(removals().removed_gates)
    locked = _by_gate(removals().locked_gates)
    for gate, _, value in (setting.partition("=") for setting in settings):
        yield from _listed_in(removed, [gate], component, "the feature gate")
        other = "false" if value.lower() in _TRUE else "true"
        if minor := locked.get(f"{gate}={other}"):
            yield _Removal(component, f"the feature gate {gate}={value}", minor, f"locked to {other}")


def _by_gate(table: Mapping[int, frozenset[str]]) -> dict[str, int]:
    return {gate: minor for minor, gates in table.items() for gate in gates}


def _risk(context: CheckContext, holder: Resource, found: list[_Removal], wanted: int) -> None:
    cluster = context.snapshot.cluster
    by_class = cluster is not None and bool(cluster.topology_version)
    joins = any(each.component in ("kubelet", "kubeadm") for each in found)
    context.risk(
        "node-never-joined" if joins else "control-plane-pod-crashing",
        holder,
        f"{holder.ref} sets {listed(map(str, found))}, so a new Machine at 1.{wanted} would not start.",
        "Remove the settings from the ClusterClass's templates or patches, for the target version."
        if by_class
        else "Remove the settings in the same change that sets the new version.",
        *(f"sets {each}" for each in found),
        certain=not by_class,
        unchecked=[_PATCHED_OUT] if by_class else [],
    )
