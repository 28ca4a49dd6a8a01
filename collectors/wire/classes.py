"""ClusterClasses and MachineDrainRules, which serve many clusters."""

from typing import Annotated

from msgspec.structs import replace

from collectors.wire.meta import LabelSelector, Wire
from diagnosis.model.holding import At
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


def read_cluster_class(
    found: ClusterClass,
    patches: Annotated[tuple[Handlers, ...], At("spec.patches[].external")],
    upgrade: Annotated[Handlers, At("spec.upgrade.external")],
) -> ClusterClass:
    names = {name for handlers in (*patches, upgrade) for name in handlers.configs() if name}
    extensions = (Ref("ExtensionConfig", name, RUNTIME, field="spec.patches") for name in sorted(names))
    plans = bool(upgrade.generate_upgrade_plan_extension)
    return replace(found, references=(*extensions, *found.references), plans_upgrades=plans)


class Selection(Wire, frozen=True):
    selector: LabelSelector = LabelSelector()
    cluster_selector: LabelSelector = LabelSelector()
    namespace_selector: LabelSelector = LabelSelector()


def read_drain_rule(
    rule: DrainRule,
    machines: Annotated[tuple[Selection, ...], At("spec.machines")],
    pods: Annotated[tuple[Selection, ...], At("spec.pods")],
) -> DrainRule:
    return replace(
        rule,
        machines=tuple((s.selector.to_model(), s.cluster_selector.to_model()) for s in machines),
        pods=tuple((s.selector.to_model(), s.namespace_selector.to_model()) for s in pods),
    )
