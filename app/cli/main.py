"""The commands, with their own flags. The work of each is the `run` of its file in `commands/`."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click
from click import Argument, Option

from app.cli import runner
from app.cli.completion import complete_command, complete_fix, complete_pattern, complete_scenario
from app.cli.debug_log import set_up_logging
from app.cli.runner import PROGRAM
from app.cli.streams import prepare_streams
from app.config.flags import ADDRESS, AT, DURATION, FROM, PATH, RECORD, TIME, TIMEOUT, VERSION, given
from app.config.load import load_settings

CLUSTER = Argument(["cluster"], required=False)
CLUSTERS = Argument(["clusters"], metavar="[CLUSTER...]", nargs=-1)


@click.group(
    cls=runner.Commands,
    subcommand_metavar="[CLUSTER | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name=PROGRAM, message=f"{PROGRAM} %(version)s")
def commands() -> None:
    """Shows why a Tanzu or Cluster API upgrade has stalled, and offers a safe fix.

    With no command it opens the dashboard: on all clusters, or on CLUSTER (name or namespace/name).
    --record FILE writes a recording. To try it without a cluster, run: stallwatch demo
    """


def command(
    name: str, help: str, *params: click.Parameter, summary: str = "", live: bool = True, **fixed: Any
) -> None:
    """One that is not `live` uses no context's settings. `fixed` are flags that it always has."""

    def run(**values: Any) -> Any:
        flags = given(click.get_current_context()) | fixed
        set_up_logging(flags.get("debug_log"))
        settings = load_settings(flags, per_context=live)
        # Only the command that runs is imported, to start quickly.
        return import_module(f"app.cli.commands.{name}").run(settings, **values)

    commands.add_command(runner.Command(name, callback=run, params=[*params], help=help, short_help=summary))


def output_flag(*more: str) -> Option:
    formats = click.Choice(["text", "json", *more], case_sensitive=False)
    return Option(["-o", "--output"], type=formats, default="text", help="The format of the result.")


def file_flag(help: str, *more: str) -> Option:
    return Option(["-o", "--output", *more, "file"], type=PATH, metavar="FILE", help=help)


SAVED_INPUT = (FROM, AT)

command(
    "watch",
    "Open the dashboard. This is the default command.",
    Argument(["cluster"], required=False, shell_complete=complete_command),
    *SAVED_INPUT,
    RECORD,
)
command(
    "demo",
    """Open the dashboard on a simulated cluster. It needs no network, and you can apply fixes.

    SCENARIO is a pattern's id, or healthy. The default is etcd-join-timeout.""",
    Argument(["scenario"], required=False, shell_complete=complete_scenario),
    Option(["--list", "list_only"], is_flag=True, help="List the scenarios."),
    RECORD,
    summary="Try it on a simulated cluster.",
    live=False,
)
command(
    "check",
    """Diagnose once, from a cluster or from saved files.

    Exits 0 with no finding, 1 with a finding, and 3 when data that it needs is missing.""",
    CLUSTER,
    output_flag(),
    *SAVED_INPUT,
    TIMEOUT,
    RECORD,
)
command(
    "fix",
    """Preview, confirm, apply and verify one fix, with the same safety checks as the dashboard.

    Exits 0 after a successful dry run or a verified fix, 1 when refused or failed, and 3 when the fix
    was applied but has not taken effect at --timeout.""",
    Argument(["cluster"]),
    Argument(["fix_id"], shell_complete=complete_fix),
    Option(["--dry-run"], is_flag=True, help="Show the preview, and change nothing."),
    Option(["-y", "--yes"], is_flag=True, help="Apply without asking for confirmation."),
    Option(["--timeout"], type=DURATION, help="How long to wait for the fix to take effect.  [default: 5m]"),
    Option(["--workload"], metavar="NAMESPACE/NAME", help="scale-down-workload: the workload to scale down."),
    Option(
        ["--replicas"], type=int, metavar="N", help="scale-down-workload: replicas to keep.  [default: 0]"
    ),
    Option(
        ["--hold-remediation/--no-hold-remediation"],
        default=None,
        help="restart-kube-vip: pause MachineHealthChecks first.  [default: if one would replace a Machine]",
    ),
    Option(["--pool"], metavar="NAME", help="The pool to act on, where the finding has several."),
    Option(["--machine"], metavar="NAME", help="The Machine to act on, where the finding has several."),
    Option(
        ["--undo"], is_flag=True, help="Undo this fix, from the audit log or from its mark on the object."
    ),
    Option(
        ["--object", "objects"],
        multiple=True,
        metavar="KIND/NAMESPACE/NAME",
        help="The object that the finding or the change is about. With --undo it can be repeated.",
    ),
    summary="Preview, confirm, apply and verify one fix.",
)
command(
    "changes",
    """List the temporary changes that are still in place.

    It finds those of any colleague's stallwatch. Exits 3 when something could not be searched.""",
    CLUSTER,
    output_flag(),
)
command(
    "wait",
    """Print a line for each change until the rollouts end. For pipelines.

    Name the clusters, or select them with -l, -n or -A.

    Exits 0 when all are done (at once if steady), 1 when one has stalled, and 3 when one is held, cannot
    be read, or is not done at --timeout.""",
    CLUSTERS,
    Option(["--to"], type=VERSION, help="Succeed only at this Kubernetes version or TKr."),
    Option(["--keep-going"], is_flag=True, help="After a stall, still wait for the other clusters."),
    Option(["--timeout"], type=DURATION, help="Stop waiting after this long.  [default: never]"),
    output_flag(),
    RECORD,
    summary="Wait until a rollout is done or has stalled.",
)
command(
    "monitor",
    """Print each notification and run --notify-command, until it is stopped. It changes nothing.

    Name the clusters, or select them with -l, -n or -A. The default is all, including those that appear later.

    Exits 0 on SIGTERM or Ctrl-C.""",
    CLUSTERS,
    Option(["--metrics"], type=ADDRESS, metavar="HOST:PORT", help="Serve Prometheus metrics at /metrics."),
    output_flag(),
    RECORD,
    summary="Send alerts and serve metrics, with no screen.",
    read_only=True,
)
command(
    "preflight",
    """Say go or no-go for an upgrade started now.

    It changes nothing. -o markdown writes a sheet for a change ticket.

    Exits 0 for go, 1 for no-go, and 3 when a check could not run and is not accepted.""",
    CLUSTERS,
    Option(["--to"], type=VERSION, help="The Kubernetes version or TKr. Default: the next minor version."),
    Option(
        ["--allow-unchecked"],
        metavar="NAME",
        multiple=True,
        help="Accept that this check cannot run, or `all`.",
    ),
    Option(["--probe"], is_flag=True, help="Test the etcd port-forward. A denial may alert a security team."),
    output_flag("markdown"),
    *SAVED_INPUT,
    TIMEOUT,
)
command(
    "report",
    "Write an incident report in Markdown.",
    CLUSTER,
    file_flag("Write to a new file instead of standard output.", "--file"),
    *SAVED_INPUT,
    TIMEOUT,
)
command(
    "bundle",
    "Write a masked .tar.gz for a support ticket.",
    Argument(["cluster"]),
    file_flag("The new file.  [default: stallwatch-CLUSTER-TIME.tar.gz]"),
    TIMEOUT,
)
command(
    "replay",
    """Play a recording back in the dashboard.

    You can add log files to the recording. Fixes are disabled.""",
    Argument(["paths"], metavar="FILE...", type=PATH, nargs=-1, required=True),
    Option(["--cluster"], metavar="NAME", help="Open on this cluster."),
    Option(["--at"], type=TIME, help="Start at this time, paused."),
    Option(
        ["--speed"], type=click.FloatRange(0.1, 10_000), default=1, metavar="N", help="Play N times as fast."
    ),
    Option(["--paused"], is_flag=True, help="Start paused."),
    live=False,
)
command(
    "doctor",
    """Test each connection and list missing permissions.

    Exits 1 when a connection fails.""",
    CLUSTER,
)
command(
    "patterns",
    "List the stall patterns, or explain one.",
    Argument(["pattern"], required=False, shell_complete=complete_pattern),
    output_flag(),
    live=False,
)
command(
    "explain",
    """Say what a condition's reason or an error line means, and what to do. It needs no cluster.

    Put a pasted line in single quotes, or give - to read standard input. Exits 0 if it is known, and 1 if not.""",
    Argument(["text"], nargs=-1, required=True),
    output_flag(),
    summary="Say what a reason or an error line means.",
    live=False,
)


@commands.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the completion script for a shell.

    For bash, add this line to ~/.bashrc: eval "$(stallwatch completion bash)"
    """
    runner.complete(commands, f"{shell}_source")


def main() -> None:
    prepare_streams()
    runner.stop_on_signals()
    as_plugin = Path(sys.argv[0]).name.startswith("kubectl-")
    sys.exit(runner.run(commands, sys.argv[1:], f"kubectl {PROGRAM}" if as_plugin else PROGRAM))
