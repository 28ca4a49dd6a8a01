"""What we read of kubeadm's configuration, in a control plane and in a bootstrap config."""

from typing import Annotated

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from collectors.wire.meta import Wire, message
from diagnosis.model.holding import At
from diagnosis.model.management import Argument, BootstrapConfig

# The value of any other flag can be a secret.
KEPT_VALUES = ("feature-gates", "admission-plugins", "cloud-provider", "runtime-config")


class NamedValue(Wire, frozen=True):
    name: str = ""
    value: str = ""


# A map in v1beta1, and a list in v1beta2.
Flags = dict[str, str] | tuple[NamedValue, ...]


def _pairs(flags: Flags) -> list[tuple[str, str]]:
    return list(flags.items()) if isinstance(flags, dict) else [(flag.name, flag.value) for flag in flags]


def _without_secrets(flags: Flags) -> Flags:
    return tuple(
        NamedValue(name, message(value) if name.endswith(KEPT_VALUES) else "")
        for name, value in _pairs(flags)
    )


class Component(Wire, frozen=True):
    extra_args: Flags = ()
    kubelet_extra_args: Flags = ()

    def __post_init__(self) -> None:
        force_setattr(self, "extra_args", _without_secrets(self.extra_args))
        force_setattr(self, "kubelet_extra_args", _without_secrets(self.kubelet_extra_args))


class ExternalEtcd(Wire, frozen=True):
    endpoints: tuple[str, ...] = ()


class LocalEtcd(Component, frozen=True):
    image_tag: str = ""
    data_dir: str = ""


class KubeadmConfig(Struct, frozen=True):
    format: Annotated[str, At("format")] = ""
    files: Annotated[tuple[str, ...], At("files[].path")] = ()
    external_etcd: Annotated[ExternalEtcd | None, At("clusterConfiguration.etcd.external")] = None
    etcd: Annotated[LocalEtcd, At("clusterConfiguration.etcd.local")] = LocalEtcd()
    api_server: Annotated[Component, At("clusterConfiguration.apiServer")] = Component()
    controller_manager: Annotated[Component, At("clusterConfiguration.controllerManager")] = Component()
    scheduler: Annotated[Component, At("clusterConfiguration.scheduler")] = Component()
    feature_gates: Annotated[dict[str, bool], At("clusterConfiguration.featureGates")] = {}
    first_node: Annotated[Component, At("initConfiguration.nodeRegistration")] = Component()
    joining_node: Annotated[Component, At("joinConfiguration.nodeRegistration")] = Component()

    def arguments(self) -> tuple[Argument, ...]:
        gates = ",".join(f"{gate}={str(on).lower()}" for gate, on in self.feature_gates.items())
        given: tuple[tuple[str, Flags], ...] = (
            ("apiServer", self.api_server.extra_args),
            ("controllerManager", self.controller_manager.extra_args),
            ("scheduler", self.scheduler.extra_args),
            ("etcd", self.etcd.extra_args),
            ("kubelet", self.first_node.kubelet_extra_args),
            ("kubelet", self.joining_node.kubelet_extra_args),
            ("kubeadm", {"feature-gates": gates} if gates else ()),
        )
        return tuple(dict.fromkeys(Argument(part, *flag) for part, flags in given for flag in _pairs(flags)))


def read_config(found: BootstrapConfig, spec: Annotated[KubeadmConfig, At("spec")]) -> BootstrapConfig:
    return replace(found, arguments=spec.arguments())


def read_template(
    found: BootstrapConfig, spec: Annotated[KubeadmConfig, At("spec.template.spec")]
) -> BootstrapConfig:
    return read_config(found, spec)
