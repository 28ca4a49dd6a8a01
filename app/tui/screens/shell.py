"""The shell key: the user's own ssh has the terminal until it ends."""

import asyncio
import sys
import termios
from time import monotonic

from app.tui.screens.page import Page
from collectors.errors import Unavailable
from diagnosis.model.meta import ClusterKey
from diagnosis.text.sanitize import one_line
from widgets.base.lines import Tone

# With this status ssh itself failed. Any other is the last command's.
SSH_FAILED = 255
# A shell that fails this soon was refused by the node.
REFUSED_SECONDS = 2


async def open_shell(page: Page, cluster: ClusterKey, machine: str) -> None:
    host, session = page.host, page.session
    if not session.can_write:
        why = "read-only" if session.settings.read_only else f"{session.mode} input"
        host.tell(f"Shells are off: {why}.", Tone.WARN)
        return
    host.tell(f"Opening a shell on {machine}…")
    try:
        async with session.feed.shell(cluster, machine) as command:
            if page.app.screen is not page:
                # What the user now types is meant for another screen, and must not reach the node.
                return
            with host.away():
                print(
                    one_line(f"Shell on {machine} of {session.name_of(cluster)}. Type exit to return."),
                    flush=True,
                )
                ended_well = await _run(command)
    except (Unavailable, OSError) as error:
        host.tell(f"No shell on {machine}: {error}", Tone.WARN)
    else:
        if ended_well:
            host.tell(f"Left the shell on {machine}.")
        else:
            host.tell(f"ssh to {machine} failed.", Tone.WARN)


async def _run(command: list[str]) -> bool:
    """After a failure it waits for Enter, since the dashboard would cover the reason at once."""
    began, ssh = monotonic(), await asyncio.create_subprocess_exec(*command)
    try:
        status = await ssh.wait()
    finally:
        if ssh.returncode is None:
            ssh.terminate()
    if status != SSH_FAILED and (status <= 0 or monotonic() - began > REFUSED_SECONDS):
        return True
    print(f"ssh ended with status {status}. Press Enter to return.", flush=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    # That Enter must not open anything.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    return False
