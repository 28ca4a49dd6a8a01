"""The shell keys: the user's own ssh, or own shell, has the terminal until it ends."""

import asyncio
import contextlib
import os
import signal
import sys
import termios
from collections.abc import Iterator, Mapping
from time import monotonic

from app.session.local_shell import local_shell
from app.session.session import Session
from app.tui.screens.page import Page
from collectors.errors import Unavailable
from diagnosis.model.meta import ClusterKey
from diagnosis.text.sanitize import one_line
from diagnosis.view import View
from widgets.base.lines import Tone

# With this status ssh itself failed. Any other is the last command's.
SSH_FAILED = 255
# A shell that fails this soon was refused by the node.
REFUSED_SECONDS = 2


async def open_shell(page: Page, session: Session, cluster: ClusterKey, machine: str) -> None:
    with _announced(page, f" on {machine}"):
        async with session.feed.shell(cluster, machine) as command:
            if not page.in_front:
                # What the user now types is meant for another screen, and must not reach the node.
                return
            with page.host.away():
                _say(f"Shell on {machine} of {session.name_of(cluster)}. Type exit to return.")
                ended_well = await _run_ssh(command)
        if ended_well:
            page.host.tell(f"Left the shell on {machine}.")
        else:
            page.host.tell(f"ssh to {machine} failed.", Tone.WARN)


async def open_local_shell(page: Page, session: Session, view: View | None, on_workload: bool) -> None:
    with _announced(page, ""):
        async with local_shell(session, view, on_workload=on_workload) as shell:
            if not page.in_front:
                return
            with page.host.away():
                _say(*shell.greeting)
                await _run(shell.command, shell.environment)
        page.host.tell("Left the shell.")


@contextlib.contextmanager
def _announced(page: Page, where: str) -> Iterator[None]:
    page.host.tell(f"Opening a shell{where}…")
    try:
        yield
    except (Unavailable, OSError) as error:
        page.host.tell(f"No shell{where}: {error}", Tone.WARN)


def _say(*lines: str) -> None:
    print(*map(one_line, lines), sep="\n", flush=True)


async def _run(command: list[str], environment: Mapping[str, str] | None = None) -> int:
    program = await asyncio.create_subprocess_exec(*command, env=environment)
    try:
        return await program.wait()
    finally:
        if program.returncode is None:
            # An interactive shell ignores SIGTERM.
            program.send_signal(signal.SIGHUP)
        _take_foreground()


def _take_foreground() -> None:
    """A shell that was killed has not given the terminal back, and our next use of it would stop us."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
    with contextlib.suppress(OSError):
        os.tcsetpgrp(sys.stdin.fileno(), os.getpgrp())
    signal.pthread_sigmask(signal.SIG_SETMASK, before)


async def _run_ssh(command: list[str]) -> bool:
    """After a failure it waits for Enter, since the dashboard would cover the reason at once."""
    began = monotonic()
    status = await _run(command)
    if status != SSH_FAILED and (status <= 0 or monotonic() - began > REFUSED_SECONDS):
        return True
    _say(f"ssh ended with status {status}. Press Enter to return.")
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    # That Enter must not open anything.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    return False
