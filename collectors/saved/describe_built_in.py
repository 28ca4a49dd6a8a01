"""Nodes and Pods, for which `kubectl describe` has layouts of their own, with no kind."""

import re
from email.utils import parsedate_to_datetime
from typing import Any

from collectors.saved.describe_layout import Entry, rows_of


def read(whole: Entry) -> dict[str, Any]:
    if "Roles" in whole:
        return {"apiVersion": "v1", "kind": "Node", **_node(whole)}
    if "Node" in whole and "Containers" in whole:
        return {"apiVersion": "v1", "kind": "Pod", **_pod(whole)}
    return {"kind": "descriptions of other built-in kinds"}


def _node(whole: Entry) -> dict[str, Any]:
    taints = (line.strip() for line in (whole.text("Taints"), *whole["Taints"].more))
    conditions = [
        {column.lower(): row.get(column, "") for column in ("Type", "Status", "Reason", "Message")}
        | {f"last{what}Time": _time(row.get(f"Last{what}Time", "")) for what in ("Heartbeat", "Transition")}
        for row in rows_of(whole["Conditions"])
    ]
    return {
        "metadata": {"creationTimestamp": _time(whole.text("CreationTimestamp"))},
        "spec": {
            "providerID": whole.text("ProviderID"),
            "unschedulable": whole.text("Unschedulable") == "true",
            "taints": [{"key": re.split("[=:]", taint)[0]} for taint in taints if taint],
            "renewTime": _time(whole["Lease"].text("RenewTime")),
        },
        "status": {
            "conditions": conditions,
            "addresses": [{"type": each.key, "address": each.value} for each in whole["Addresses"].children],
            "nodeInfo": {"kubeletVersion": whole["System Info"].text("Kubelet Version")},
        },
    }


def _pod(whole: Entry) -> dict[str, Any]:
    kind, _, owner = whole.text("Controlled By").partition("/")
    return {
        "metadata": {
            "creationTimestamp": _time(whole.text("Start Time")),
            "ownerReferences": [{"kind": kind, "name": owner, "controller": True}] if owner else [],
        },
        "spec": {"nodeName": whole.text("Node").partition("/")[0]},
        "status": {
            "phase": whole.text("Status").partition(" ")[0],
            "reason": whole.text("Reason"),
            "message": whole.text("Message"),
            "conditions": [
                {"type": row.get("Type"), "status": row.get("Status")} for row in rows_of(whole["Conditions"])
            ],
            "initContainerStatuses": [_container(each) for each in whole["Init Containers"].children],
            "containerStatuses": [_container(each) for each in whole["Containers"].children],
        },
    }


def _container(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.key,
        "image": entry.text("Image"),
        "ready": entry.text("Ready") == "True",
        "restartCount": entry.text("Restart Count"),
        "state": _state(entry["State"]),
        "lastState": _state(entry["Last State"]),
    }


def _state(entry: Entry) -> dict[str, Any]:
    told = {
        "reason": entry.text("Reason"),
        "message": entry.text("Message"),
        "exitCode": entry.text("Exit Code"),
    }
    times = {"startedAt": _time(entry.text("Started")), "finishedAt": _time(entry.text("Finished"))}
    return {entry.value.lower(): told | times}


def _time(spelled: str) -> str | None:
    try:
        # An unset time is written as the year 0001, which the parser would take for 2001.
        return None if " 0001 " in spelled else parsedate_to_datetime(spelled).isoformat()
    except (ValueError, OverflowError):
        return None
