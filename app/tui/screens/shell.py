"""The shell key: the user's own ssh has the terminal until it ends."""

import asyncio

from app.tui.screens.page import Page
from collectors.errors import Unavailable
from diagnosis.model.meta import ClusterKey
from diagnosis.text.sanitize import one_line
from widgets.base.lines import Tone

# With this status ssh itself failed. Any other is the last command's.
SSH_FAILED = 255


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
                ssh = await asyncio.create_subprocess_exec(*command)
                try:
                    status = await ssh.wait()
                finally:
                    if ssh.returncode is None:
                        ssh.terminate()
    except (Unavailable, OSError) as error:
        host.tell(f"No shell on {machine}: {error}", Tone.WARN)
    else:
        failed = f"ssh to {machine} failed. Ctrl+Z shows its message, and fg returns here."
        host.tell(
            *((failed, Tone.WARN) if status == SSH_FAILED else (f"Left the shell on {machine}.", Tone.TEXT))
        )
