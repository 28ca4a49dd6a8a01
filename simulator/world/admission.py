"""What the webhooks let through."""

from simulator.world.parts import Object

WEBHOOKS = "ValidatingWebhookConfiguration"
VERDICT = 'Blocked by Kubernetes security policy "Kube-system". Violated rule(s): Port forward'


def connect_denial(configurations: list[Object], pod: str, subresource: str = "portforward") -> str:
    """The API server's words, or nothing when it is allowed."""
    to_etcd = pod.startswith("etcd-") and subresource == "portforward"
    for webhook in _webhooks(configurations):
        covered = any(f"pods/{subresource}" in rule.get("resources", []) for rule in webhook.get("rules", []))
        if covered and not (to_etcd and any(map(_spares_etcd, webhook.get("matchConditions", [])))):
            return f'admission webhook "{webhook["name"]}" denied the request: {VERDICT}'
    return ""


def spares_namespace(configurations: list[Object], namespace: str) -> bool:
    """Whether no webhook that fails closed still covers it."""
    for webhook in _webhooks(configurations):
        terms = webhook.get("namespaceSelector", {}).get("matchExpressions", [])
        exclusions = (
            t for t in terms if (t["key"], t["operator"]) == ("kubernetes.io/metadata.name", "NotIn")
        )
        if webhook["failurePolicy"] != "Ignore" and not any(namespace in t["values"] for t in exclusions):
            return False
    return True


def _webhooks(configurations: list[Object]) -> list[Object]:
    return [webhook for each in configurations for webhook in each.get("webhooks", [])]


def _spares_etcd(condition: Object) -> bool:
    """There is no CEL here, so this goes by the look of the expression."""
    expression = str(condition.get("expression"))
    return expression.startswith("!(") and "'portforward'" in expression and "'etcd-'" in expression
