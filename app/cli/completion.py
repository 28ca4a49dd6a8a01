"""What Tab offers. It never asks a cluster, so it cannot hang or set off a login."""

from collections.abc import Iterable

from click import Context, Group, Parameter
from click.shell_completion import CompletionItem


def command_names(ctx: Context) -> dict[str, str]:
    """Each with its line of help."""
    group = ctx.find_root().command
    commands = group.commands if isinstance(group, Group) else {}
    return {name: command.get_short_help_str() for name, command in commands.items()}


def complete_command(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    """Until a command is typed, the line reads as the dashboard's, with a cluster to come."""
    commands = command_names(ctx)
    return [CompletionItem(name, help=commands[name]) for name in _starting(commands, typed)]


def complete_fix(ctx: Context, param: Parameter, typed: str) -> list[str]:
    from diagnosis.fixes.catalogue import FIXES

    return _starting(FIXES, typed)


def complete_pattern(ctx: Context, param: Parameter, typed: str) -> list[str]:
    from diagnosis.patterns import built_in

    return _starting((pattern.id for pattern in built_in()), typed)


def complete_scenario(ctx: Context, param: Parameter, typed: str) -> list[str]:
    from simulator.scenarios import summaries

    return _starting(summaries(), typed)


def _starting(words: Iterable[str], typed: str) -> list[str]:
    return sorted(word for word in words if word.startswith(typed))
