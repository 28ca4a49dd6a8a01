"""Recognises the outputs that people paste which hold too little, and says what to save instead."""

import re
import shlex

_TREE = re.compile(
    r"^ *NAME +(?:READY +SEVERITY|REPLICAS +AVAILABLE .*SINCE)|[├└]─.*(?:Machine|ControlPlane)", re.M
)
_TABLE = re.compile(r"^ *(?:NAMESPACE {2,})?(?:NAME|LAST SEEN)(?: {2,}|\t)[A-Z][A-Z\t ()/_-]+$", re.M)
_NAMESPACE = re.compile(r"(?:kubectl|clusterctl) .{0,300} (?:-n|--namespace)[ =]([a-z0-9-]{1,63})\b")

SAVE_WORKLOAD = "kubectl get nodes,pods,daemonsets,poddisruptionbudgets,events -A -o yaml > workload.yaml"


def save_management(namespace: str = "") -> str:
    """The category `cluster-api` covers the kinds of every provider."""
    scope = f"-n {shlex.quote(namespace)}" if namespace else "-A"
    return f"kubectl get cluster-api,events {scope} -o yaml > management.yaml"


def why_too_little(sample: str) -> str:
    """Empty if it is neither a tree nor a table."""
    if _TREE.search(sample):
        what = "a tree from `clusterctl describe`, which has no times and cuts its messages"
    elif _TABLE.search(sample):
        what = "a table from `kubectl get`, which has no conditions or messages"
    else:
        return ""
    named = _NAMESPACE.search(sample)
    return (
        f"it is {what}. On the management cluster, run `{save_management(named[1] if named else '')}`."
        f" On the workload cluster, run `{SAVE_WORKLOAD}`."
    )
