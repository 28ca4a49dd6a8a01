"""Reads the configuration file. Each refusal names the file and the key."""

import json
import os
import shlex
import tomllib
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from app.config.parse import parse_command
from app.config.settings import THEMES
from collectors.errors import UserError
from collectors.xdg import FOLDERS
from diagnosis.text.durations import parse_duration

VERSION = 1
MAX_BYTES = 1 << 20

# Values by the name of their flag, with _ for -.
Values = dict[str, Any]
Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+$")]


class Form(NamedTuple):
    """What a key may hold, and how that becomes the value of its flag."""

    type: Any
    parse: Callable[[Any], object] = lambda value: value
    expected: str = 'a string in quotes, such as "name"'

    def read(self, value: object) -> object:
        try:
            return self.parse(msgspec.convert(value, self.type))
        except msgspec.ValidationError:
            raise ValueError(f"expected {self.expected}.") from None


def _each(value: str | list[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def _command(value: str | list[str]) -> tuple[str, ...]:
    line = value if isinstance(value, str) else shlex.join(value)
    return parse_command(line) if line.strip() else ()


def _check_names(value: str | list[str]) -> frozenset[str]:
    from diagnosis.preflight.checks import check_ids

    return check_ids(_each(value))


def _bindings(table: dict[str, object]) -> dict[str, str]:
    return {binding: str(_KEY_LIST.read(keys)) for binding, keys in table.items()}


_TEXT = Form(Text)
_TEXTS = Form(Text | list[Text], _each)
_KEY_LIST = Form(Text | list[Text], lambda keys: ",".join(_each(keys)))
_PATH = Form(Text, _path)
_SWITCH = Form(bool, expected="true or false, without quotes")
_PORT = Annotated[int, msgspec.Meta(ge=1, le=65535)]

_DURATION = Form(Any, lambda value: parse_duration(str(value)))
_FORMS = {
    "kubeconfig": Form(Text, lambda text: os.pathsep.join(map(os.path.expanduser, text.split(os.pathsep)))),
    "context": _TEXT,
    "namespace": _TEXT,
    "all-namespaces": _SWITCH,
    "selector": _TEXT,
    "workload-context": _TEXT,
    "node": _TEXTS,
    "read-only": _SWITCH,
    "no-ssh": _SWITCH,
    "ssh-user": _TEXT,
    "ssh-key": _PATH,
    "ssh-port": Form(_PORT, expected="a port from 1 to 65535, without quotes"),
    "ssh-password-secret": _SWITCH,
    "jump": _TEXT,
    "patterns": Form(Text | list[Text], lambda value: tuple(map(_path, _each(value)))),
    "grace": _DURATION,
    "theme": Form(Literal[THEMES], expected=" or ".join(THEMES)),
    "ascii": _SWITCH,
    "no-bell": _SWITCH,
    "notify-command": Form(str | list[Text], _command),
    "remind": _DURATION,
    "audit-log": _PATH,
    "allow-unchecked": Form(Text | list[Text], _check_names),
    "keys": Form(dict, _bindings, 'a table of bindings, such as fix = "F"'),
}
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
            if name not in _FORMS:
                raise ValueError(_unknown(name, dotted=bool(prefix) and isinstance(value, dict)))
            if prefix and name in _TOP_ONLY:
                raise ValueError("this key is not one context's own, so move it to the top of the file.")
            values[name.replace("-", "_")] = _beside(path, _FORMS[name].read(value))
        except ValueError as error:
            raise UserError(f"{path}: {prefix}{key}: {error}") from None
    return values


def _unknown(name: str, dotted: bool) -> str:
    if dotted:
        return 'unknown key. Put a context name with dots in quotes: [contexts."a.b"].'
    near = get_close_matches(name, [*_FORMS, "contexts", "version"], 1)
    return f"unknown key. Did you mean {near[0]}?" if near else f"unknown key. Known: {', '.join(_FORMS)}."


def _beside(config: Path, value: object) -> object:
    """A relative path means the same wherever stallwatch is started."""
    if isinstance(value, tuple):
        return tuple(_beside(config, item) for item in value)
    return config.parent / value if isinstance(value, Path) else value
