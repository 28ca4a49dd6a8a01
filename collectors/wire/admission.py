"""Admission webhooks and policies."""

from collectors.wire.controllers import ClientConfig
from collectors.wire.meta import LabelSelector, Wire, WireResource
from diagnosis.model.workload import Admission, Rule, Webhook


class WireRule(Wire, frozen=True):
    operations: tuple[str, ...] = ()
    api_groups: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()

    def to_model(self) -> Rule:
        return Rule(self.operations, self.api_groups, self.resources)


class MatchCondition(Wire, frozen=True):
    expression: str = ""


class WireWebhook(Wire, frozen=True):
    name: str = ""
    failure_policy: str = ""
    rules: tuple[WireRule, ...] = ()
    namespace_selector: LabelSelector = LabelSelector()
    object_selector: LabelSelector = LabelSelector()
    match_conditions: tuple[MatchCondition, ...] = ()
    client_config: ClientConfig = ClientConfig()

    def to_model(self) -> Webhook:
        return Webhook(
            name=self.name,
            fails_closed=self.failure_policy != "Ignore",
            rules=tuple(rule.to_model() for rule in self.rules),
            namespace_selector=self.namespace_selector.to_model(),
            object_selector=self.object_selector.to_model(),
            match_conditions=tuple(condition.expression for condition in self.match_conditions),
            service_namespace=self.client_config.service.namespace,
            service_name=self.client_config.service.name,
        )


class WireWebhookConfiguration(WireResource, frozen=True):
    webhooks: tuple[WireWebhook, ...] = ()

    def to_model(self, group: str, kind: str) -> Admission:
        return Admission(
            **self.common(group, kind), webhooks=tuple(hook.to_model() for hook in self.webhooks)
        )


class Constraints(Wire, frozen=True):
    resource_rules: tuple[WireRule, ...] = ()
    namespace_selector: LabelSelector = LabelSelector()
    object_selector: LabelSelector = LabelSelector()


class PolicySpec(Wire, frozen=True):
    failure_policy: str = ""
    match_constraints: Constraints = Constraints()
    match_conditions: tuple[MatchCondition, ...] = ()


class WirePolicy(WireResource, frozen=True):
    spec: PolicySpec = PolicySpec()

    def to_model(self, group: str, kind: str) -> Admission:
        spec, constraints = self.spec, self.spec.match_constraints
        as_webhook = WireWebhook(
            self.metadata.name,
            spec.failure_policy,
            constraints.resource_rules,
            constraints.namespace_selector,
            constraints.object_selector,
            spec.match_conditions,
        )
        return Admission(**self.common(group, kind), webhooks=(as_webhook.to_model(),))
