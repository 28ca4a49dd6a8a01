"""The programs of a simulated node. None of them touches the machine that we run on."""

import asyncio
from collections.abc import AsyncIterator
from itertools import pairwise

from collectors.ssh.commands import CLOUD_INIT_LOG
from simulator.ssh.crictl import Reply, crictl
from simulator.ssh.node import Log, SimulatedNode

PIECE = 64 * 1024
POLL_SECONDS = 0.05


async def run(node: SimulatedNode, words: list[str]) -> AsyncIterator[Reply]:
    """What a command prints, as it prints it. The last reply has its exit status.

    There is no shell, so the few commands that join two programs are matched whole.
    """
    match words:
        case ["sudo", "-n", *rest]:
            replies = run(node, rest)
        case ["tail", "-c", start, "-F", path]:
            replies = _follow(node.cloud_init, path, int(start) - 1)
        case ["journalctl", *options]:
            replies = _journal(node, options)
        case _:
            yield _answer(node, words)
            return
    async for reply in replies:
        yield reply


def _answer(node: SimulatedNode, words: list[str]) -> Reply:
    match words:
        case ["true"]:
            return Reply()
        case ["crictl", *rest]:
            return crictl(node, rest)
        case ["stat", *_, path] | ["tail", _, _, path, *_] if (
            path != CLOUD_INIT_LOG or not node.cloud_init.data
        ):
            return Reply(errors=f"{words[0]}: cannot open '{path}': No such file or directory\n", status=1)
        case ["stat", *_]:
            return Reply(f"{len(node.cloud_init.data)}\n")
        case ["tail", "-c", start, _, "|", "head", "-c", length]:
            return Reply(node.cloud_init.text(int(start) - 1, int(start) - 1 + int(length)))
        case ["ip", *_]:
            addresses = ["127.0.0.1", node.address, *node.extra_addresses]
            return Reply("".join(f"    inet {address}/24\n" for address in addresses))
        case ["cat", *files, "nproc"]:
            return Reply(_answer(node, ["cat", *files]).output + _answer(node, ["nproc"]).output)
        case ["nproc"]:
            return Reply(f"{node.cpus}\n")
        case ["cat", "/proc/loadavg", _]:
            memory = f"MemTotal: {node.memory_total >> 10} kB\nMemAvailable: {node.memory_available >> 10} kB"
            return Reply(f"{node.load:.2f} {node.load:.2f} {node.load:.2f} 2/611 48213\n{memory}\n")
        case ["timeout", _, "bash", "-c", _, address, port] if port.isdecimal():
            millis = node.connect_millis.get((address, int(port)), node.connect_millis.get(address, 1))
            return Reply(status=124) if millis is None else Reply(errors=f"{millis / 1000:.3f}\n")
    return Reply(errors=f"bash: {''.join(words[:1])}: command not found\n", status=127)


async def _follow(log: Log, path: str, start: int) -> AsyncIterator[Reply]:
    if not log.data:
        yield Reply(f"tail: cannot open '{path}' for reading: No such file or directory\n")
        await _grown(log, 0)
        yield Reply(f"tail: '{path}' has appeared;  following new file\n")
    while True:
        end = await _grown(log, start)
        yield Reply(log.text(start, end))
        start = end


async def _journal(node: SimulatedNode, words: list[str]) -> AsyncIterator[Reply]:
    """A cursor is an offset into the log."""
    options = dict(pairwise(words))
    log = node.journals.get(options.get("-u", ""), Log())
    start = int(options.get("--after-cursor", "i=0").removeprefix("i="))
    while "-f" in words or start < len(log.data):
        end = await _grown(log, start)
        yield Reply(log.text(start, end))
        start = end
    if start:
        yield Reply(f"-- cursor: i={start}\n")


async def _grown(log: Log, size: int) -> int:
    """Waits until it is longer than that. Gives the end of the next piece to send."""
    while len(log.data) <= size:
        await asyncio.sleep(POLL_SECONDS)
    return min(len(log.data), size + PIECE)
