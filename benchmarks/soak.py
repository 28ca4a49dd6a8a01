"""`make soak`: `monitor` under a seeded storm of faults. It fails on a crash, a wrong view or alert, or a leak.

The monitor runs in a process of its own, so that its memory, tasks and files are counted alone.
"""

import argparse
import asyncio
import contextlib
import logging
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from app.alerts import notifier
from app.alerts.machine import Delays
from app.cli.commands.monitor import monitor
from app.config.settings import Settings
from app.session.build import live_sessions
from collectors.options import Access, Address, SshOptions
from collectors.store import cluster_cache
from diagnosis.model.logs import Stream
from diagnosis.model.meta import ClusterKey

if TYPE_CHECKING:
    from benchmarks.soak_alerts import Pager
    from benchmarks.soak_world import World

SHOP, JOINER = ClusterKey("team-a", "shop"), "shop-joiner"
SAMPLE_SECONDS = 5
# Longer than a silent watch can go unnoticed.
RECOVERY_SECONDS = 150
# How much the median of the last third may exceed that of the middle third. The first is warm-up.
GROWTH = {"MiB": 3.0, "thousand objects": 5.0, "tasks": 10, "files": 8}
# Short enough for many alerts in one run.
DELAYS = Delays(blind=25, calm=2, flapping=15, gather=2, latecomers=10)
# The history of deleted Machines would take an hour to reach its real limit, and hide a leak until then.
KEPT_DEPARTURES = 10


class Errors(logging.Handler):
    """Collectors survive their own bugs, and log them."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(self.format(record))


def watch(
    kubeconfigs: list[str], ssh: SshOptions, allowed: set[Address], pager: "Pager", pipe: Connection
) -> None:
    def redirect(address: Address) -> Address:
        if address not in allowed:
            raise ConnectionRefusedError(111, "not one of the soak's servers")
        return address

    notifier.DELAYS, cluster_cache.KEPT_DEPARTURES = DELAYS, KEPT_DEPARTURES
    accesses = (Access(kubeconfig=path, ssh=ssh, redirect=redirect) for path in kubeconfigs)
    each = (Settings(access=access, read_only=True, notify_command=pager.command) for access in accesses)
    with pager.printed.open("w") as printed, contextlib.redirect_stdout(printed):
        asyncio.run(_watch(Settings(contexts=tuple(each)), pipe))


async def _watch(settings: Settings, pipe: Connection) -> None:
    errors = Errors()
    logging.getLogger().addHandler(errors)
    sessions = live_sessions(settings)
    session, second = sessions
    stopping = asyncio.Event()
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(monitor(sessions, [], stopping, "json"))
        session.feed.attend([SHOP], JOINER)
        while await asyncio.to_thread(pipe.recv):
            snapshot, tail = session.store.snapshot(SHOP), session.feed.tail(SHOP, JOINER, Stream.CLOUD_INIT)
            held: dict[str, Any] = {}
            if snapshot:
                held = {
                    "machines": snapshot.machines,
                    "nodes": snapshot.nodes.values(),
                    "pods": snapshot.pods,
                }
            sources = {name: s.state.value for name, s in snapshot.sources.items()} if snapshot else {}
            if other := second.store.snapshot(SHOP):
                held["second site's machines"] = other.machines
                sources["second site"] = other.source("management").state.value
            failures = [
                *(each.failure for each in sessions),
                *(e for each in sessions for view in each.views.values() for e in view.diagnosis.errors),
            ]
            report = {
                "MiB": psutil.Process().memory_info().rss / 2**20,
                "thousand objects": sys.getallocatedblocks() / 1000,
                "tasks": len(asyncio.all_tasks()),
                "files": psutil.Process().num_fds(),
                "errors": [*errors.texts[:5], *map(repr, filter(None, failures))],
                "names": {k: {i.name: i.labels.get("turn", "") for i in items} for k, items in held.items()},
                "sources": sources,
                "via": snapshot.source("workload").via if snapshot else "",
                "tail": (tail.total, list(tail.lines)) if tail else (0, []),
            }
            pipe.send(report)
        stopping.set()


def differences(report: dict[str, Any], world: "World") -> list[str]:
    found = [
        f"the {kind} differ" for kind, names in world.names().items() if report["names"].get(kind) != names
    ]
    for name in ("management", "second site", "workload", f"ssh:{JOINER}"):
        if report["sources"].get(name) != "live":
            found.append(f"{name} is {report['sources'].get(name)}")
    if report["via"]:
        found.append("it has not gone back to the endpoint")
    total, lines = report["tail"]
    if total != world.lines or lines != [f"line {n}" for n in range(total - len(lines) + 1, total + 1)]:
        found.append(f"the tail lost or repeated lines: {total} read of {world.lines}")
    return found


def growth(samples: list[dict[str, Any]]) -> list[str]:
    found, third = [], max(1, len(samples) // 3)
    for name, limit in GROWTH.items():
        values = [sample[name] for sample in samples]
        first, middle, last = (statistics.median(values[n * third :][:third] or values) for n in range(3))
        print(f"{name:>16}: median by thirds {first:.1f}, {middle:.1f}, {last:.1f}; peak {max(values):.1f}")
        if last - middle > limit:
            found.append(f"{name} grew from {middle:.1f} to {last:.1f}")
    return found


def soak(world: "World", folder: Path, seconds: float) -> list[str]:
    processes = multiprocessing.get_context("spawn")
    pipe, far_end = processes.Pipe()
    ssh = SshOptions(
        user=world.sshd.user, port=world.proxies["sshd"].port, key=world.key.path, pins=folder / "pins"
    )
    allowed = {(proxy.host, proxy.port) for proxy in world.proxies.values()}
    kubeconfigs = [str(world.kubeconfig), str(world.second_kubeconfig)]
    child = processes.Process(target=watch, args=(kubeconfigs, ssh, allowed, world.pager, far_end))
    child.start()
    far_end.close()

    def ask() -> dict[str, Any]:
        pipe.send(True)
        if not pipe.poll(120):
            raise TimeoutError("the session hangs")
        return dict(pipe.recv())

    def stop_process(pause: float) -> None:
        assert child.pid
        os.kill(child.pid, signal.SIGSTOP)
        time.sleep(pause)
        os.kill(child.pid, signal.SIGCONT)

    try:
        samples, end = [], time.monotonic() + seconds
        with world.storming(stop_process):
            while time.monotonic() < end:
                time.sleep(SAMPLE_SECONDS)
                report = ask()
                samples.append({name: report[name] for name in (*GROWTH, "errors")})
        calm = time.monotonic()
        while (wrong := differences(report := ask(), world)) and time.monotonic() - calm < RECOVERY_SECONDS:
            time.sleep(1)
        print(f"{world.faults.total()} faults of {len(world.faults)} kinds")
        print(f"{world.changes} changes to objects, {world.lines} log lines")
        print(
            f"{'Not equal' if wrong else 'Equal'} to the servers {time.monotonic() - calm:.0f} s after the storm"
        )
        pipe.send(False)
        child.join(30)
        print("Alerts:", ", ".join(f"{count} {event}" for event, count in world.pager.counts.items()))
        errors = {error for sample in (*samples, report) for error in sample["errors"]}
        left = [f"{len(world.sshd.processes())} remote processes are left"] if _outlived(world) else []
        ended = [] if child.exitcode == 0 else [f"the session ended with {child.exitcode}"]
        return [*errors, *wrong, *world.pager.problems(), *growth(samples), *left, *ended]
    finally:
        child.kill()


def _outlived(world: "World") -> bool:
    return bool(psutil.wait_procs(world.sshd.processes(), timeout=10)[1])


def main() -> int:
    from benchmarks.soak_world import World

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as resources:
        problems = soak(World(Path(name), options.seed, resources), Path(name), options.minutes * 60)
    print("\n".join(f"FAILED: {problem}" for problem in problems) or "Passed.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
