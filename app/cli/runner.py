"""How the command line is read, and how every way of ending becomes a message and an exit status."""

import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

import click

from app.cli.streams import drop_output
from app.config.flags import SHARED_FLAGS
from collectors.errors import Unavailable, UserError
from diagnosis.text.sanitize import clean, one_line

log = logging.getLogger(__name__)

DEFAULT_COMMAND = "watch"
PROGRAM = "stallwatch"
COMPLETION_VARIABLE = "_STALLWATCH_COMPLETE"
WRONG_USAGE = 2
COULD_NOT_TELL = 3
# As sysexits.h has it. Not 1, which a pipeline would take for a finding.
OUR_FAULT = 70

_stopped_by: list[int] = []


class Command(click.Command):
    def __init__(self, *args: Any, **attributes: Any) -> None:
        super().__init__(*args, **attributes)
        self.params += SHARED_FLAGS

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = [param for param in self.get_params(ctx) if param not in SHARED_FLAGS]
        _write_flags("Options", own, ctx, formatter)
        _write_flags("Flags of every command", SHARED_FLAGS, ctx, formatter)


class Commands(click.Group):
    """Takes any flag before or after the command, and no command for the dashboard."""

    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        place = self._first_word(args)
        if place is not None and args[place] in self.commands:
            args = [args[place], *args[:place], *args[place + 1 :]]
        elif place is not None and args[place] == "help":
            args = [*args[place + 1 : place + 2], "--help"]
        elif {"-h", "--help"} & set(args):
            args = ["--help"]
        else:
            args = [DEFAULT_COMMAND, *args]
        if "--version" in args:
            args = ["--version"]
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        flags = [*SHARED_FLAGS, *self.get_params(ctx)]
        _write_flags("Flags, before or after the command", flags, ctx, formatter)

    def _first_word(self, args: list[str]) -> int | None:
        """The place of the first argument that is neither a flag nor a flag's value."""
        valued = {
            name
            for command in self.commands.values()
            for param in command.params
            if isinstance(param, click.Option) and not param.is_flag
            for name in param.opts
        }
        place = 0
        while place < len(args) and args[place] != "--":
            if not args[place].startswith("-"):
                return place
            # -An team-a is -A -n team-a.
            place += 2 if args[place].replace("-A", "-", 1) in valued else 1
        return None


def _write_flags(
    title: str, params: Sequence[click.Parameter], ctx: click.Context, formatter: click.HelpFormatter
) -> None:
    options = (param for param in params if isinstance(param, click.Option))
    with formatter.section(title):
        formatter.write_dl([row for option in options if (row := option.get_help_record(ctx))])


def stop_on_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        # Under nohup it is ignored, and stays so.
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _stop)


def _stop(number: int, frame: object) -> None:
    """As Ctrl-C, which asyncio turns into a cancellation, so that connections and a recording are closed."""
    _stopped_by.append(number)
    if not callable(signal.getsignal(signal.SIGINT)):
        raise KeyboardInterrupt
    signal.raise_signal(signal.SIGINT)


def run(commands: click.Group, args: Sequence[str], program: str) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        # Not Group.main, which turns a broken pipe and Ctrl-C into status 1.
        if instruction := os.environ.get(COMPLETION_VARIABLE):
            return complete(commands, instruction)
        try:
            with commands.make_context(program, list(args)) as ctx:
                status = int(commands.invoke(ctx) or 0)
        except click.exceptions.Exit as finish:
            status = finish.exit_code
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as error:
        return _explain(error)
    return status


def complete(commands: click.Group, instruction: str) -> int:
    from click.shell_completion import shell_complete

    return shell_complete(commands, {}, PROGRAM, COMPLETION_VARIABLE, instruction)


def _explain(error: BaseException) -> int:
    log.debug("the command ended early", exc_info=error)
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    match error:
        case KeyboardInterrupt() | click.Abort():
            return 128 + next(iter(_stopped_by), signal.SIGINT)
        case BrokenPipeError():
            drop_output()
            return 128 + signal.SIGPIPE
        case click.UsageError():
            path = error.ctx.command_path.removesuffix(f" {DEFAULT_COMMAND}") if error.ctx else PROGRAM
            return _say(f"{error.format_message()}\nSee `{path} --help`.", WRONG_USAGE)
        case UserError() | click.ClickException():
            return _say(str(error), WRONG_USAGE)
        case Unavailable():
            return _say(str(error), COULD_NOT_TELL)
        case OSError(strerror=str(reason)):
            drop_output()
            return _say(f"{error.filename or 'Input or output failed'}: {reason}.", WRONG_USAGE)
    cause = one_line(f"{type(error).__name__}: {error}", 300)
    return _say(f"internal error ({cause}). Run again with --debug-log FILE, and report it.", OUR_FAULT)


def _say(message: str, status: int) -> int:
    click.echo(f"stallwatch: {clean(message, 20_000)}", err=True)
    return status
