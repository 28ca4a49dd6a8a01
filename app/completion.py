"""What Tab offers. It never asks a cluster, so it cannot hang or set off a login."""

from collections.abc import Iterable

from click import Context, Parameter


def complete_context(ctx: Context, param: Parameter, typed: str) -> list[str]:
    from collectors.api.kubeconfig import context_names

    return _starting(context_names(ctx.meta.get("flags", {}).get("kubeconfig")), typed)


def complete_fix(ctx: Context, param: Parameter, typed: str) -> list[str]:
    from diagnosis.fixes.catalogue import FIXES

    return _starting(FIXES, typed)


def complete_pattern(ctx: Context, param: Parameter, typed: str) -> list[str]:
    from diagnosis.catalogue import built_in

    return _starting((pattern.id for pattern in built_in()), typed)


def _starting(words: Iterable[str], typed: str) -> list[str]:
    return sorted(word for word in words if word.startswith(typed))
