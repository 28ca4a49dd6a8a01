"""Keeps two operators from restarting kube-vip at once, by a lock on each control plane node.

It is on the nodes because both APIs may be behind the dead VIP, and SSH is what every such run has.
"""

import asyncio
import contextlib
import re
import shlex
from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING

from app.fixes.apply import Pace
from app.fixes.cluster_access import ClusterAccess
from collectors.errors import Unavailable
from diagnosis.fixes.actions import NodeLogin
from diagnosis.fixes.plan import Refusal
from diagnosis.text.sanitize import one_line

if TYPE_CHECKING:
    from asyncssh import SSHClientProcess

REPLY_SECONDS = 20
# Its arguments: the Machine's UID, who we are, and the seconds of `Pace.lock_silence` and `Pace.lock_linger`.
# The kernel holds the lock for as long as this shell lives, so no run can leave one behind. A folder is
# locked because any user can open it, and the loser waits a second so that the winner's name is there.
SCRIPT = (
    'trap "" PIPE; d=/tmp/stallwatch-$1; mkdir -p -m 777 "$d" && [ ! -L "$d" ] && exec 9<"$d" || exit 2; '
    'flock -w 1 9 || { [ $? = 1 ] && echo "busy $(readlink "$d/holder")"; exit; }; '
    'ln -sfn -- "$2" "$d/holder"; echo held; '
    'while read -r -t "$3" word; do [ "$word" = done ] && exit; echo held; done; sleep "$4"'
)


def lock_command(machine_uid: str, who: str, pace: Pace) -> str:
    name = re.sub(r"[^\w-]", "", machine_uid, flags=re.ASCII)
    seconds = (f"{pace.lock_silence:g}", f"{pace.lock_linger:g}")
    return shlex.join(("bash", "-c", SCRIPT, "stallwatch-lock", name, one_line(who, 200), *seconds))


class NodeLock:
    def __init__(self, machine: str, process: "SSHClientProcess[str]") -> None:
        self._machine, self._process = machine, process
        self._turn = asyncio.Lock()

    async def take(self) -> None:
        reply = await self._reply()
        if reply.startswith("busy"):
            who = one_line(reply.removeprefix("busy").strip(), 200) or "an unknown user"
            raise Refusal(
                f"Another restart of kube-vip is under way, by {who}. Wait for its result. "
                "If that run was killed, its lock ends within a minute."
            )
        if reply != "held":
            raise Unavailable(
                f"Cannot take the lock on {self._machine} that keeps two restarts apart. "
                "It needs bash, flock and a writable /tmp on the node."
            )

    async def confirm(self) -> None:
        """It is lost with the connection, or while this process is suspended."""
        if not await self._is_held():
            raise Refusal(f"The lock on {self._machine} was lost, so somebody else may be acting now.")

    async def _is_held(self) -> bool:
        """Asking also tells the node that we are alive."""
        async with self._turn:
            self._say("alive")
            return await self._reply() == "held"

    async def keep(self, seconds: float) -> None:
        while await self._is_held():
            await asyncio.sleep(seconds)

    async def release(self) -> None:
        self._say("done")
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait_closed(), 2)
        self._process.close()

    def _say(self, word: str) -> None:
        with contextlib.suppress(OSError):
            self._process.stdin.write(f"{word}\n")

    async def _reply(self) -> str:
        """Empty when the node has gone. A login script may print lines of its own first."""
        import asyncssh

        with contextlib.suppress(OSError, asyncssh.Error):
            async with asyncio.timeout(REPLY_SECONDS):
                while line := await self._process.stdout.readline():
                    if line.startswith(("held", "busy")):
                        return line.strip()
        return ""


@contextlib.asynccontextmanager
async def node_locks(
    access: ClusterAccess, nodes: Iterable[NodeLogin], who: str, pace: Pace
) -> AsyncIterator[dict[str, NodeLock]]:
    """By Machine. Every run takes them in the same order, so exactly one of several gets them all."""
    locks: dict[str, NodeLock] = {}
    async with contextlib.AsyncExitStack() as stack:
        for node in sorted(nodes, key=lambda node: node.machine):
            import asyncssh

            link = await stack.enter_async_context(access.node(node))
            command = lock_command(node.machine_uid or node.machine, who, pace)
            try:
                process = await link.connection.create_process(command, errors="replace")
            except (OSError, asyncssh.Error) as error:
                raise Unavailable(
                    f"The connection to {node.machine} broke before its lock was taken."
                ) from error
            lock = locks[node.machine] = NodeLock(node.machine, process)
            stack.push_async_callback(lock.release)
            await lock.take()
            stack.callback(asyncio.create_task(lock.keep(pace.lock_silence / 6)).cancel)
        yield locks
