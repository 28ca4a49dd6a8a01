"""Reads the configuration file. Each refusal names the file and the key."""

import json
import os
import shlex
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import click
import msgspec

from app.config.flags import DURATION, SHARED_FLAGS, ScopeFlag
from app.config.parse import parse_command
from collectors.errors import UserError
from collectors.xdg import FOLDERS

VERSION = 1
MAX_BYTES = 1 << 20

# Values by the name of their flag, with _ for -.
Values = dict[str, Any]
Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$")]
_PORT = Annotated[int, msgspec.Meta(ge=1, le=65535)]
# Each key is named after its flag, and is read as that is.
_FLAGS = {flag.opts[-1].removeprefix("--"): flag for flag in SHARED_FLAGS}
_KEYS = [
    *(name for name in _FLAGS if name not in ("contexts", "config", "debug-log")),
    "allow-unchecked",
    "keys",
]
# A context's table cannot hold these: two choose the context, and one reminder can cover several.
_TOP_ONLY = ("kubeconfig", "context", "remind")


def default_path() -> Path:
    return FOLDERS.user_config_path / "config.toml"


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
        return tomllib.loads(raw.decode(json.detect_encoding(raw)))
    except OSError as error:
        raise UserError(f"Cannot read the configuration {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None


def _values(path: Path, table: Mapping[str, object], prefix: str) -> Values:
    values: Values = {}
    for key, value in table.items():
        name = key.replace("_", "-")
        try:
            if name not in _KEYS:
                raise ValueError(_unknown(name, dotted=bool(prefix) and isinstance(value, dict)))
            if prefix and name in _TOP_ONLY:
                raise ValueError("this key is not one context's own, so move it to the top of the file.")
            values[name.replace("-", "_")] = _beside(path, _read(name, value))
        except (ValueError, click.BadParameter) as error:
            raise UserError(f"{path}: {prefix}{key}: {error}") from None
    return values


def _read(key: str, value: Any) -> object:
    match key:
        case "keys":
            table = _as(dict, value, 'a table of bindings, such as fix = "F"')
            return {binding: ",".join(_texts(keys)) for binding, keys in table.items()}
        case "allow-unchecked":
            from diagnosis.preflight.checks import check_ids

            return check_ids(_texts(value))
        case "notify-command":
            line = value if isinstance(value, str) else shlex.join(_texts(value))
            return parse_command(line) if line.strip() else ()
        case "kubeconfig":
            return os.pathsep.join(map(os.path.expanduser, _as(Text, value).split(os.pathsep)))
        case "ssh-port":
            return _as(_PORT, value, "a port from 1 to 65535, without quotes")
    flag = _FLAGS[key]
    if flag.is_flag:
        return _as(bool, value, "true or false, without quotes")
    if flag.multiple and not isinstance(flag, ScopeFlag):
        return tuple(map(flag.type, _texts(value)))
    return flag.type(str(value) if flag.type is DURATION else _as(Text, value))


def _as(kind: Any, value: object, expected: str = 'a string in quotes, such as "name"') -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise ValueError(f"expected {expected}.") from None


def _texts(value: object) -> list[str]:
    return [_as(Text, each) for each in (value if isinstance(value, list) else [value])]


def _unknown(name: str, dotted: bool) -> str:
    if dotted:
        return 'unknown key. Put a context name with dots in quotes: [contexts."a.b"].'
    near = get_close_matches(name, [*_KEYS, "contexts", "version"], 1)
    return f"unknown key. Did you mean {near[0]}?" if near else f"unknown key. Known: {', '.join(_KEYS)}."


def _beside(config: Path, value: object) -> object:
    """A relative path means the same wherever stallwatch is started."""
    if isinstance(value, tuple):
        return tuple(_beside(config, item) for item in value)
    return config.parent / value if isinstance(value, Path) else value
