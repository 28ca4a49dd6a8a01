"""The programs of a simulated node. None of them touches the machine that we run on."""

import asyncio
from collections.abc import AsyncIterator
from itertools import pairwise

from collectors.ssh.commands import CLOUD_INIT_LOG
from simulator.ssh.crictl import Reply, crictl
from simulator.ssh.node import Log, SimulatedNode

EXPIRED_PASSWORD = "WARNING: Your password has expired.\nPassword change required but no TTY available.\n"
PIECE = 64 * 1024


async def run(node: SimulatedNode, words: list[str], *, root: bool = False) -> AsyncIterator[Reply]:
    """What a program prints, as it prints it. The last reply has its exit status."""
    if words[:1] == ["sudo"]:
        if node.sudo_wants_password:
            yield Reply(errors="sudo: a password is required\n", status=1)
            return
        words, root = words[2:] if words[1:2] == ["-n"] else words[1:], True
    program = words[0].rpartition("/")[2] if words else ""
    if program in ("tail", "journalctl") and program not in node.missing:
        async for reply in (_tail if program == "tail" else _journalctl)(node, words, root):
            yield reply
    else:
        yield _answer(node, [program, *words[1:]], root)


def _answer(node: SimulatedNode, words: list[str], root: bool) -> Reply:
    match [] if words[0] in node.missing else words:
        case ["true"]:
            return Reply()
        case ["crictl", *rest]:
            denied = "dial unix /run/containerd/containerd.sock: connect: permission denied\n"
            return crictl(node, rest) if root else Reply(errors=denied, status=1)
        case ["stat", *_, path]:
            if path == CLOUD_INIT_LOG and node.cloud_init.data:
                return Reply(f"{len(node.cloud_init.data)}\n")
            return Reply(errors=f"stat: cannot statx '{path}': No such file or directory\n", status=1)
        case ["ip", *_]:
            return Reply(_addresses(node))
        case ["cat", "/proc/loadavg", "/proc/meminfo"]:
            memory = f"MemTotal: {node.memory_total >> 10} kB\nMemAvailable: {node.memory_available >> 10} kB"
            return Reply(f"{node.load:.2f} {node.load:.2f} {node.load:.2f} 2/611 48213\n{memory}\n")
        case ["nproc"]:
            return Reply(f"{node.cpus}\n")
        case ["timeout", _, "bash", "-c", _, address, port] if port.isdecimal():
            millis = node.connect_millis.get((address, int(port)), node.connect_millis.get(address, 1))
            return Reply(status=124) if millis is None else Reply(errors=f"{millis / 1000:.3f}\n")
    return Reply(errors=f"bash: {words[0]}: command not found\n", status=127)


def _addresses(node: SimulatedNode) -> str:
    lines = [
        "1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536",
        "    inet 127.0.0.1/8 scope host lo",
        "2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500",
        f"    inet {node.address}/24 scope global dynamic eth0",
        *(f"    inet {address}/32 scope global eth0" for address in node.extra_addresses),
    ]
    return "\n".join(lines) + "\n"


async def _tail(node: SimulatedNode, words: list[str], root: bool) -> AsyncIterator[Reply]:
    path, follow = words[-1], "-F" in words
    log = node.cloud_init if path == CLOUD_INIT_LOG else Log()
    start = next((int(word) - 1 for word in words if word[:1] == "+" and word[1:].isdecimal()), 0)
    if not root or not log.data:
        why = "Permission denied" if log.data else "No such file or directory"
        yield Reply(errors=f"tail: cannot open '{path}' for reading: {why}\n", status=1)
        if not root or not follow:
            return
        await _grown(log, 0)
        yield Reply(errors=f"tail: '{path}' has appeared;  following new file\n")
    async for reply in _read(log, start, follow):
        yield reply


async def _journalctl(node: SimulatedNode, words: list[str], root: bool) -> AsyncIterator[Reply]:
    options = dict(pairwise(words))
    log = node.journals.get(options.get("-u", ""), Log()) if root else Log()
    start = end = int(options.get("--after-cursor", "s=0;i=0").rpartition("=")[2], 16)
    async for reply in _read(log, start, "-f" in words):
        end += len(reply.output.encode(errors="surrogateescape"))
        yield reply
    if "--show-cursor" in words and end > start:
        yield Reply(f"-- cursor: s=0;i={end:x}\n")


async def _read(log: Log, start: int, follow: bool) -> AsyncIterator[Reply]:
    while True:
        while piece := log.data[start : start + PIECE]:
            start += len(piece)
            yield Reply(piece.decode(errors="surrogateescape"))
        if not follow:
            return
        await _grown(log, start)


async def _grown(log: Log, size: int) -> None:
    """A scenario may write from another thread."""
    loop, written = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: bytes) -> None:
        loop.call_soon_threadsafe(written.set)

    log.listeners.append(wake)
    try:
        while len(log.data) <= size:
            await written.wait()
            written.clear()
    finally:
        log.listeners.remove(wake)
