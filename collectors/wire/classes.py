"""ClusterClasses and MachineDrainRules, which serve many clusters."""

from collectors.wire.generic import WireGeneric
from collectors.wire.meta import LabelSelector, Wire, WireResource
from diagnosis.model.management import ClusterClass, DrainRule
from diagnosis.model.meta import Ref

RUNTIME = "runtime.cluster.x-k8s.io"


class Handlers(Wire, frozen=True):
    """Each is written <handler>.<ExtensionConfig>."""

    generate_extension: str = ""
    generate_patches_extension: str = ""
    validate_extension: str = ""
    validate_topology_extension: str = ""
    discover_variables_extension: str = ""
    generate_upgrade_plan_extension: str = ""

    def configs(self) -> list[str]:
        return [getattr(self, name).partition(".")[2] for name in self.__struct_fields__]


class Extensible(Wire, frozen=True):
    external: Handlers = Handlers()


class ClassSpec(Wire, frozen=True):
    patches: tuple[Extensible, ...] = ()
    upgrade: Extensible = Extensible()
    kubernetes_versions: tuple[str, ...] = ()


class WireClusterClass(WireGeneric, frozen=True):
    spec: ClassSpec = ClassSpec()

    def to_model(self, group: str, kind: str) -> ClusterClass:
        spec, arguments = self.spec, self.generic(group, kind)
        names = {name for part in (*spec.patches, spec.upgrade) for name in part.external.configs() if name}
        extensions = (Ref("ExtensionConfig", name, RUNTIME, field="spec.patches") for name in sorted(names))
        arguments["references"] = (*extensions, *arguments.get("references", ()))
        return ClusterClass(
            **arguments,
            versions=spec.kubernetes_versions,
            plans_upgrades=bool(spec.upgrade.external.generate_upgrade_plan_extension),
        )


class Drain(Wire, frozen=True):
    behavior: str = ""
    order: int = 0


class Selection(Wire, frozen=True):
    selector: LabelSelector = LabelSelector()
    cluster_selector: LabelSelector = LabelSelector()
    namespace_selector: LabelSelector = LabelSelector()


class DrainRuleSpec(Wire, frozen=True):
    drain: Drain = Drain()
    machines: tuple[Selection, ...] = ()
    pods: tuple[Selection, ...] = ()


class WireDrainRule(WireResource, frozen=True):
    spec: DrainRuleSpec = DrainRuleSpec()

    def to_model(self, group: str, kind: str) -> DrainRule:
        spec = self.spec
        return DrainRule(
            **self.common(group, kind),
            behavior=spec.drain.behavior,
            order=spec.drain.order,
            machines=tuple((s.selector.to_model(), s.cluster_selector.to_model()) for s in spec.machines),
            pods=tuple((s.selector.to_model(), s.namespace_selector.to_model()) for s in spec.pods),
        )
