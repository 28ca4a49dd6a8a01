"""The rows that a server prints for `kubectl get`. A real one has columns of its own for each kind."""

from simulator.world.parts import Object


def table(reply: Object) -> Object:
    """Of a list, or of one object."""
    items = reply.get("items", [reply])
    return {
        "apiVersion": "meta.k8s.io/v1",
        "kind": "Table",
        "metadata": reply["metadata"] if "items" in reply else {},
        "columnDefinitions": [{"name": name, "type": "string", "priority": 0} for name in ("Name", "Status")],
        "rows": [{"cells": [item["metadata"]["name"], _status(item)], "object": item} for item in items],
    }


def _status(item: Object) -> str:
    status = item.get("status", {})
    ready = (f"Ready={each['status']}" for each in status.get("conditions", ()) if each["type"] == "Ready")
    counts = " ".join(f"{name}={count}" for name, count in status.get("ipAddresses", {}).items())
    return str(item.get("message") or status.get("phase") or next(ready, counts))
