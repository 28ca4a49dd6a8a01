"""Follows the logs of a node's containers with crictl, for as long as a screen shows them."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from collectors.logs.stamped import StampedLog
from collectors.ssh.commands import Reading
from collectors.ssh.probes import list_containers
from diagnosis.model.probes import Container
from diagnosis.model.tail import Tail

if TYPE_CHECKING:
    from collectors.ssh.connection import SshConnection

# The node may be short of CPU just now.
POLL_SECONDS = 5.0
MOST_RUNS = 16
_FROM_THE_START = "1970-01-01T00:00:00Z"


async def follow_containers(
    link: "SshConnection", chosen: Callable[[Container], bool], tails: dict[str, Tail]
) -> None:
    """Fills one tail for each name, with every run that the node still has. Raises SshFailure."""
    read_whole: set[str] = set()
    while True:
        runs = filter(chosen, (await list_containers(link)).containers)
        for run in sorted(runs, key=lambda run: (run.name, run.attempt))[:MOST_RUNS]:
            if run.id not in read_whole:
                tail = tails.setdefault(run.name, Tail())
                await _read_on(link, run, StampedLog(tail))
                if run.state == "exited" and not tail.note:
                    read_whole.add(run.id)
        await asyncio.sleep(POLL_SECONDS)


async def _read_on(link: "SshConnection", run: Container, log: StampedLog) -> None:
    since = log.resume() or _FROM_THE_START
    output = await link.run(Reading.CONTAINER_LOG_SINCE, container=run.id, since=since)
    if output.status == 0:
        log.tail.note = ""
        log.add(output.data.splitlines())
    else:
        log.tail.note = f"crictl failed: {output.complaint}"
