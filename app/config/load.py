"""How the configuration file and the flags add up to Settings."""

import os
from dataclasses import fields, replace
from typing import Any

from app.config.contexts import current_context, matching_contexts, recording_paths
from app.config.file import Values, read_config
from app.config.settings import Settings
from collectors.errors import UserError
from collectors.options import Access, SshOptions

_ONE_CONTEXT_ONLY = ("workload-context", "node")


def load_settings(flags: Values, *, per_context: bool = True) -> Settings:
    """A flag beats the context's table, which beats the top of the file."""
    if "at" in flags and "saved_input" not in flags:
        raise UserError("--at needs --from. A live cluster can be diagnosed only as it is now.")
    if "record" in flags and "saved_input" in flags:
        raise UserError("--record needs a live cluster. You cannot use it with --from.")
    top, tables = read_config(flags.get("config"))
    if os.environ.get("KUBECONFIG"):
        top.pop("kubeconfig", None)
    chosen = top | flags
    if not per_context or "saved_input" in flags:
        return _settings(_layered(top, flags))
    if "contexts" not in flags:
        context = chosen.get("context") or (current_context(chosen.get("kubeconfig")) if tables else None)
        return _of_context(context, top, tables, flags)
    if flags.get("context"):
        raise UserError("Use --context or --contexts, not both.")
    names = matching_contexts(chosen.get("kubeconfig"), flags["contexts"])
    if len(names) == 1:
        return _of_context(names[0], top, tables, flags)
    for name in _ONE_CONTEXT_ONLY:
        if chosen.get(name.replace("-", "_")):
            raise UserError(
                f"--{name} belongs to one management cluster. With several --contexts, "
                f'put {name} under [contexts."NAME"] in the configuration.'
            )
    records = recording_paths(flags.get("record"), names)
    each = (
        _of_context(name, top, tables, flags | {"record": record})
        for name, record in zip(names, records, strict=True)
    )
    return replace(_settings(_layered(top, flags, {"context": None})), contexts=tuple(each))


def _of_context(context: str | None, top: Values, tables: dict[str, Values], flags: Values) -> Settings:
    values = _layered(top, tables.get(context or "", {}), flags, {"context": context})
    workload = values.get("workload_context")
    # A read-only context is read-only in every role.
    if workload and _layered(top, tables.get(workload, {})).get("read_only"):
        values["read_only"] = True
    return _settings(values)


def _layered(*layers: Values) -> Values:
    merged: Values = {}
    for layer in layers:
        if layer.get("namespace"):
            merged.pop("all_namespaces", None)
        # As with kubectl, -A beats -n.
        if layer.get("all_namespaces"):
            layer = layer | {"namespace": None}
        keys = merged.get("keys", {}) | layer.get("keys", {})
        merged |= layer | {"keys": keys}
    return merged


def _settings(values: Values) -> Settings:
    get = values.get
    ssh = SshOptions(
        enabled=not get("no_ssh"),
        user=get("ssh_user"),
        key=get("ssh_key"),
        port=get("ssh_port"),
        jump=get("jump"),
        use_password=bool(get("ssh_password_secret")),
    )
    access = Access(**_named_alike(Access, values), nodes=get("node", ()), ssh=ssh)
    own = _named_alike(Settings, values | {"contexts": ()})
    return Settings(**own, access=access, pattern_folders=get("patterns", ()), bell=not get("no_bell"))


def _named_alike(record: type[Any], values: Values) -> Values:
    """A field gets the value of the flag that has its name."""
    return {field.name: values[field.name] for field in fields(record) if field.name in values}
