"""Which kubeconfig contexts the flags mean."""

import contextlib
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from collectors.errors import UserError
from diagnosis.text.format import listed

if TYPE_CHECKING:
    from collectors.kube.kubeconfig import Kubeconfig


def current_context(kubeconfig: str | None) -> str:
    # Guessing could skip a context's read-only.
    return _load(kubeconfig, "Add --context to select its settings.").context_name(None)


def matching_contexts(kubeconfig: str | None, patterns: str) -> list[str]:
    """In the order given. Each name or glob must match, so that a typing error cannot hide a site."""
    wanted = [pattern for part in patterns.split(",") if (pattern := part.strip())]
    if not wanted:
        raise UserError("--contexts is empty. Give names or globs, such as site-a,site-b or 'site-*'.")
    config = _load(kubeconfig, "Save it to a file to use --contexts.")
    chosen: list[str] = []
    for pattern in wanted:
        if pattern in config.contexts or not set(pattern) & set("*?["):
            chosen.append(config.context_name(pattern))
        elif found := [name for name in config.contexts if fnmatchcase(name, pattern)]:
            chosen += found
        else:
            known = listed(config.contexts, 8) or "none"
            raise UserError(f"No context in {config.origin} matches {pattern}. It has {known}.")
    return list(dict.fromkeys(chosen))


def contexts_by_server(kubeconfig: str | None) -> dict[str, str]:
    """For each server's URL, the first context that reaches it with no proxy. Empty if the file cannot be read."""
    found: dict[str, str] = {}
    with contextlib.suppress(UserError):
        config = _load(kubeconfig, "")
        for name in config.contexts:
            with contextlib.suppress(UserError):
                if not (server := config.profile(name).server).proxy_url:
                    found.setdefault(server.url, name)
    return found


def recording_paths(path: Path | None, contexts: list[str]) -> list[Path | None]:
    """A recording holds one management cluster: night.jsonl.gz becomes night.CONTEXT.jsonl.gz."""
    if path is None or len(contexts) == 1:
        return [path] * len(contexts)
    stem, dot, suffixes = path.name.partition(".")
    names = [re.sub(r"[^\w@-]", "_", context) for context in contexts]
    if len({name.lower() for name in names}) < len(names):
        names = [f"{name}-{number}" for number, name in enumerate(names, 1)]
    return [path.parent / f"{stem}.{name}{dot}{suffixes}" for name in names]


def _load(kubeconfig: str | None, if_piped: str) -> "Kubeconfig":
    from collectors.kube.kubeconfig import Kubeconfig

    paths = (kubeconfig or os.environ.get("KUBECONFIG", "")).split(os.pathsep)
    if any(os.path.exists(path) and not os.path.isfile(path) and path != os.devnull for path in paths):
        raise UserError(f"A kubeconfig from a pipe can be read only once. {if_piped}")
    return Kubeconfig.load(kubeconfig)
