"""The flags that become Settings: those of every command, and those of some."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from app.config.parse import parse_address, parse_command, parse_time, parse_version
from diagnosis.text.durations import parse_duration


class Parsed(click.ParamType[Any]):
    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


class UserPath(click.Path):
    """Expands ~, which a shell leaves alone in --flag=~/file."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)


ADDRESS = Parsed("address", parse_address)
DURATION = Parsed("duration", parse_duration)
TIME = Parsed("time", parse_time)
VERSION = Parsed("version", parse_version)
# Whoever opens it says what is wrong with it, in better words than click has.
PATH = UserPath(path_type=Path, readable=False)


class SharedFlag(click.Option):
    """Its value is kept only if it was typed, so that the configuration can supply the rest."""

    def __init__(self, *names: str, **attributes: Any) -> None:
        super().__init__(names, expose_value=False, callback=_keep, **attributes)


class ScopeFlag(SharedFlag):
    """It chooses the clusters. A value that is dropped or empty would silently choose others."""

    def __init__(
        self, *names: str, is_list: bool = False, may_be_empty: bool = False, **attributes: Any
    ) -> None:
        super().__init__(*names, multiple=True, **attributes)
        self._is_list, self._may_be_empty = is_list, may_be_empty

    def type_cast_value(self, ctx: click.Context, value: Any) -> str | None:
        values = list(dict.fromkeys(super().type_cast_value(ctx, value) or ()))
        if ctx.resilient_parsing or not values:
            return next(reversed(values), None)
        if not self._may_be_empty and not all(each.strip() for each in values):
            self.type.fail("it is empty. Is a shell variable not set?", self, ctx)
        if len(values) > 1 and not self._is_list:
            self.type.fail(f"it was given more than once ({', '.join(values)}). Give it once.", self, ctx)
        return ",".join(values)


def _keep(ctx: click.Context, param: click.Parameter, value: object) -> None:
    if param.name and ctx.get_parameter_source(param.name) is not ParameterSource.DEFAULT:
        given(ctx)[param.name] = value


def _complete_context(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    """The last of a list."""
    from collectors.kube.kubeconfig import context_names

    before, comma, last = typed.rpartition(",")
    names = context_names(given(ctx).get("kubeconfig"))
    return sorted(before + comma + name for name in names if name.startswith(last))


def given(ctx: click.Context) -> dict[str, Any]:
    flags: dict[str, Any] = ctx.meta.setdefault("flags", {})
    return flags


SHARED_FLAGS = (
    # It may be empty, as in kubectl: the k9s plugin passes $KUBECONFIG, set or not.
    ScopeFlag(
        "--kubeconfig",
        may_be_empty=True,
        type=UserPath(readable=False),
        metavar="FILE",
        help="Use this instead of KUBECONFIG.",
    ),
    ScopeFlag(
        "--context",
        metavar="NAME",
        shell_complete=_complete_context,
        help="The management cluster's context.",
    ),
    ScopeFlag(
        "--contexts",
        is_list=True,
        metavar="LIST",
        shell_complete=_complete_context,
        help="Several management clusters: names or globs, separated by commas.",
    ),
    ScopeFlag("-n", "--namespace", metavar="NAME", help="Only the clusters in this namespace."),
    SharedFlag("-A", "--all-namespaces", is_flag=True, help="All namespaces: the default, where allowed."),
    ScopeFlag("-l", "--selector", metavar="LABELS", help="Only the Clusters with these labels."),
    ScopeFlag(
        "--workload-context",
        metavar="NAME",
        shell_complete=_complete_context,
        help="Connect to the workload cluster with this context, not its Secret.",
    ),
    SharedFlag(
        "--node",
        metavar="ADDRESS",
        multiple=True,
        help="A control plane node to try if the API endpoint is down.",
    ),
    SharedFlag("--read-only", is_flag=True, help="Disable all fixes."),
    SharedFlag("--no-ssh", is_flag=True, help="Never log in to a node."),
    SharedFlag("--ssh-user", metavar="NAME", help="The user on the nodes."),
    SharedFlag("--ssh-key", type=PATH, metavar="FILE", help="The private key for the nodes."),
    SharedFlag(
        "--ssh-port", type=click.IntRange(1, 65535), metavar="PORT", help="The SSH port of the nodes."
    ),
    SharedFlag("--ssh-password-secret", is_flag=True, help="Log in with the cluster's password Secret."),
    SharedFlag("-J", "--jump", metavar="[USER@]HOST[:PORT]", help="A jump host, as for ssh -J."),
    SharedFlag("--patterns", type=PATH, metavar="DIR", multiple=True, help="A folder of site patterns."),
    SharedFlag("--grace", type=DURATION, help="Use this grace period for every pattern."),
    SharedFlag("--theme", type=click.Choice(["dark", "light"]), help="The dashboard's colours."),
    SharedFlag("--ascii", is_flag=True, help="Draw with ASCII characters only."),
    SharedFlag("--no-bell", is_flag=True, help="No bell with a notification."),
    SharedFlag(
        "--notify-command",
        type=Parsed("command", parse_command),
        help="Run this for each notification, with JSON on its input.",
    ),
    SharedFlag("--remind", type=DURATION, help="Notify again this often while a stall lasts."),
    SharedFlag("--audit-log", type=PATH, metavar="FILE", help="Where fixes are logged."),
    SharedFlag(
        "--config", type=PATH, metavar="FILE", help="Use this instead of ~/.config/stallwatch/config.toml."
    ),
    SharedFlag("--debug-log", type=PATH, metavar="FILE", help="Append a debug log, with secrets masked."),
)
FROM = SharedFlag(
    "--from",
    "saved_input",
    type=PATH,
    metavar="FILE|DIR",
    multiple=True,
    help="Read a support bundle, archive, recording, dump, log or folder instead of a cluster. "
    "Repeatable; - is standard input.",
)
AT = SharedFlag(
    "--at", type=TIME, help="Diagnose saved files as of this time: now, or like 2026-01-10T11:00:00Z."
)
TIMEOUT = SharedFlag(
    "--timeout", type=DURATION, help="How long to wait for data.  [default: 14s, more for many clusters]"
)
RECORD = SharedFlag(
    "--record", type=PATH, metavar="FILE", help="Write a recording to a new file (.gz compresses it)."
)
