"""The configuration file, and how it and the flags add up to Settings."""

import os
import shlex
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from app.config.contexts import current_context, matching_contexts, recording_paths
from app.config.settings import THEMES, Settings
from collectors.errors import UserError
from collectors.options import Access, SshOptions
from collectors.xdg import config_folder
from diagnosis.text.durations import parse_duration

VERSION = 1
MAX_BYTES = 1 << 20

# Values by the name of their flag, with _ for -.
Values = dict[str, Any]


def _text(value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError('expected a string in quotes, such as "name".')
    return value


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false, without quotes.")
    return value


def _port(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 0 < value < 65536:
        raise ValueError("expected a port from 1 to 65535, without quotes.")
    return value


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) else [value]))


def _path(value: object) -> Path:
    return Path(os.path.expanduser(_text(value)))


def _theme(value: object) -> str:
    if value not in THEMES:
        raise ValueError(f"expected {' or '.join(THEMES)}.")
    return str(value)


def _command(value: object) -> tuple[str, ...]:
    return tuple(shlex.split(value)) if isinstance(value, str) else _texts(value)


def _keys(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError('expected a table of bindings, such as fix = "F".')
    return {binding: ",".join(_texts(keys)) for binding, keys in value.items()}


_READERS: dict[str, Callable[[object], object]] = {
    "kubeconfig": lambda value: os.pathsep.join(map(os.path.expanduser, _text(value).split(os.pathsep))),
    "context": _text,
    "namespace": _text,
    "all-namespaces": _switch,
    "selector": _text,
    "workload-context": _text,
    "node": _texts,
    "read-only": _switch,
    "no-ssh": _switch,
    "ssh-user": _text,
    "ssh-key": _path,
    "ssh-port": _port,
    "ssh-password-secret": _switch,
    "jump": _text,
    "patterns": lambda value: tuple(map(_path, _texts(value))),
    "grace": lambda value: parse_duration(str(value)),
    "theme": _theme,
    "ascii": _switch,
    "no-bell": _switch,
    "notify-command": _command,
    "audit-log": _path,
    "keys": _keys,
}
# These two choose the context, so a context's table cannot hold them.
_TOP_ONLY = ("kubeconfig", "context")
_ONE_CONTEXT_ONLY = ("workload-context", "node")


def default_path() -> Path:
    return config_folder() / "config.toml"


def load_settings(flags: Values, *, per_context: bool = True) -> Settings:
    """A flag beats the context's table, which beats the top of the file."""
    top, tables = read_config(flags.get("config"))
    if os.environ.get("KUBECONFIG"):
        top.pop("kubeconfig", None)
    chosen = top | flags
    if not per_context:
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
    records = recording_paths(flags["record"], names) if flags.get("record") else [None] * len(names)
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


def read_config(given: Path | None) -> tuple[Values, dict[str, Values]]:
    """The file's own values, and those of each context."""
    path = given or default_path()
    if given is None and not os.path.exists(path):
        return {}, {}
    table = _parse(path)
    version = table.pop("version", VERSION)
    if type(version) is not int or version < 1:
        raise UserError(f"{path}: version: expected {VERSION}, without quotes.")
    if version > VERSION:
        raise UserError(
            f"{path} has version {version}, and this stallwatch reads {VERSION}. Upgrade stallwatch."
        )
    contexts = table.pop("contexts", {})
    if not isinstance(contexts, dict) or not all(isinstance(value, dict) for value in contexts.values()):
        raise UserError(f'{path}: contexts: expected one table per context, such as [contexts."prod"].')
    return _values(path, table, ""), {
        name: _values(path, values, f'contexts."{name}".') for name, values in contexts.items()
    }


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise UserError(f"{path} is larger than 1 MiB, so it is not a configuration file.")
        return tomllib.loads(raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except OSError as error:
        raise UserError(f"Cannot read the configuration {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None


def _values(path: Path, table: Mapping[str, object], prefix: str) -> Values:
    values: Values = {}
    for key, value in table.items():
        name = key.replace("_", "-")
        try:
            if name not in _READERS:
                raise ValueError(_unknown(name, dotted=bool(prefix) and isinstance(value, dict)))
            if prefix and name in _TOP_ONLY:
                raise ValueError("this key selects the context, so move it to the top of the file.")
            values[name.replace("-", "_")] = _beside(path, _READERS[name](value))
        except ValueError as error:
            raise UserError(f"{path}: {prefix}{key}: {error}") from None
    return values


def _unknown(name: str, dotted: bool) -> str:
    if dotted:
        return 'unknown key. Put a context name with dots in quotes: [contexts."a.b"].'
    near = get_close_matches(name, [*_READERS, "contexts", "version"], 1)
    return f"unknown key. Did you mean {near[0]}?" if near else f"unknown key. Known: {', '.join(_READERS)}."


def _beside(config: Path, value: object) -> object:
    """A relative path means the same wherever stallwatch is started."""
    if isinstance(value, tuple):
        return tuple(_beside(config, item) for item in value)
    return config.parent / value if isinstance(value, Path) else value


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
    access = Access(
        kubeconfig=get("kubeconfig"),
        context=get("context"),
        namespace=get("namespace") or None,
        all_namespaces=bool(get("all_namespaces")),
        selector=get("selector") or None,
        workload_context=get("workload_context"),
        nodes=tuple(get("node", ())),
        ssh=ssh,
    )
    return Settings(
        access=access,
        read_only=bool(get("read_only")),
        pattern_folders=tuple(get("patterns", ())),
        grace=get("grace"),
        theme=get("theme", THEMES[0]),
        ascii=bool(get("ascii")),
        keys=get("keys", {}),
        bell=not get("no_bell"),
        notify_command=tuple(get("notify_command", ())),
        audit_log=get("audit_log"),
        record=get("record"),
        config=get("config"),
    )
