"""What tells which controller acts on a kind, and whether it runs."""

from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Struct

from diagnosis.model.holding import At
from diagnosis.model.meta import Resource, Selector

PROVIDER_LABEL = "cluster.x-k8s.io/provider"
_WEBHOOK_SERVICE = "spec.conversion.webhook.clientConfig.service"


class PodFault(Struct, frozen=True):
    source: str
    text: str


class Controller(Resource, frozen=True, kw_only=True):
    """A Deployment of the management cluster."""

    desired: int = 1
    available: Annotated[int, At("status.availableReplicas")] = 0
    selector: Annotated[Selector, At("spec.selector")] = Selector()
    # The tag of its manager's image.
    version: str = ""
    # With --watch-filter or --namespace, it ignores the objects that do not match.
    watch_filter: str = ""
    watch_namespace: str = ""
    # No part of the Kubernetes object: a recording keeps it beside the spec.
    pod_faults: Annotated[tuple[PodFault, ...], At("podFaults")] = ()

    @property
    def provider(self) -> str:
        return self.labels.get(PROVIDER_LABEL, "")


class Definition(Resource, frozen=True, kw_only=True):
    """A CustomResourceDefinition."""

    served_group: Annotated[str, At("spec.group")] = ""
    served_kind: Annotated[str, At("spec.names.kind")] = ""
    webhook_namespace: Annotated[str, At(f"{_WEBHOOK_SERVICE}.namespace")] = ""
    webhook_service: Annotated[str, At(f"{_WEBHOOK_SERVICE}.name")] = ""

    @property
    def provider(self) -> str:
        return self.labels.get(PROVIDER_LABEL, "")

    def is_run_by(self, controller: Controller) -> bool:
        """Without the label, capv-webhook-service points to capv-controller-manager beside it."""
        if self.provider and controller.provider:
            return self.provider == controller.provider
        stem = self.webhook_service.removesuffix("-service").removesuffix("-webhook")
        return controller.namespace == self.webhook_namespace and controller.name in (
            stem,
            f"{stem}-controller-manager",
        )


class Lease(Resource, frozen=True, kw_only=True):
    holder: Annotated[str, At("spec.holderIdentity")] = ""
    acquired: Annotated[datetime | None, At("spec.acquireTime")] = None
    renewed: Annotated[datetime | None, At("spec.renewTime")] = None
    duration: Annotated[timedelta | None, At("spec.leaseDurationSeconds")] = None

    def is_held_by(self, controller: Controller) -> bool:
        """A holder is a pod's name, an underscore and an id. A pod's name adds two parts to its Deployment's."""
        pod = self.holder.partition("_")[0]
        stem = pod.rsplit("-", 2)[0]
        # Kubernetes cuts a long name short before it adds the last five characters.
        cut = len(pod) == 63 and f"{controller.name}-".startswith(pod[:58][: len(controller.name) + 1])
        return self.namespace == controller.namespace and (stem == controller.name or cut)
