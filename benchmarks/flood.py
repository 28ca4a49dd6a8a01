"""Ten nodes flood their logs over real sshd, and one of the logs is 200 MB long to begin with."""

import contextlib
import random
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import cycle
from time import monotonic

from benchmarks import programs
from benchmarks.figures import Samples, key_row, print_table, samples, spread
from benchmarks.keys import on_any_screen, time_keys
from benchmarks.terminal import Terminal, no_row_with, row_with
from benchmarks.world import publish_management, publish_workload, simulate
from simulator.nodes import Nodes
from simulator.scenarios.common import new_control_plane_machine, stuck
from simulator.world.cluster import Cluster
from simulator.world.node_logs import NOT_IN_SYNC
from simulator.world.parts import Plan, Stage
from simulator.world.rollout import Script, surge
from tests.lab.lab import Lab
from tests.lab.scene import Sshds
from tests.lab.sshd import Sshd

NODES = 10
LINES_PER_SECOND = 2000
WRITES_PER_SECOND = 20
BACKLOG_BYTES = 200_000_000
FLOOD_SECONDS = 10
FATAL = (
    "error execution phase control-plane-join/etcd: error creating local etcd static pod manifest file: "
    f"{NOT_IN_SYNC}"
)
CAUGHT = row_with("etcd-join-timeout", "confirmed")
CONNECTED = re.compile(r"ssh (\d+) live")
DROPPED = re.compile(r"([\d,]+) dropped")
MESSAGES = (
    "round_trippers.go:553] GET https://192.0.2.10:6443/api/v1/nodes/{id}?timeout=10s 200 OK in {n} milliseconds",
    'loader.go:395] Config loaded from file "/etc/kubernetes/kubelet.conf" with checksum {id} on attempt {n}',
    "images.go:80] unpacking registry.example.com/tkg/kube-proxy@sha256:{id}{id} layer {n} of the image",
    'request.go:1212] Response Body: {{"kind":"Status","apiVersion":"v1","uid":"{id}","resourceVersion":"{n}"}}',
)


def _joining(cluster: Cluster) -> Script:
    """A control plane node that is joining etcd, and nine workers that have booted."""
    yield from new_control_plane_machine(cluster, Stage.NETWORKED)
    for _ in range(NODES - 1):
        yield from surge(cluster, cluster.workers[0], Stage.BOOTED)
    yield from stuck(1)


def _stamped(text: str) -> str:
    return f"[{datetime.now(UTC):%Y-%m-%d %H:%M:%S}] {text}\n"


def _noise(lines: int) -> bytes:
    texts = (
        random.choice(MESSAGES).format(id=random.randbytes(8).hex(), n=random.randrange(10**5))
        for _ in range(lines)
    )
    return "".join(map(_stamped, texts)).encode()


class Flood:
    def __init__(self, lab: Lab, sshds: Sshds) -> None:
        self._lab, self._sshds = lab, sshds
        play = simulate(lab, Plan(local_kubelet=False), _joining)
        publish_management(lab, play.cluster)
        publish_workload(lab, play.cluster)
        Nodes(play, sshds).update()
        self._name = play.cluster.name
        self._loud = [sshds.by_name[machine.name] for machine in play.cluster.machines[-NODES:]]
        self.joiner = self._loud[0]

    def launch(self) -> Terminal:
        login = ["--ssh-user", Sshd.user, "--ssh-key", str(self._sshds.key.path)]
        return programs.stallwatch(self._lab, self._name, *login, ssh_port=self._sshds.port)

    def write_backlog(self, *, fatal: bool) -> None:
        """The fatal line is nine tenths of the way in: too early to be among the recent lines."""
        for sshd in self._loud:
            sshd.cloud_init_path.write_bytes(b"")
        block = _noise(8000)
        blocks = -(-BACKLOG_BYTES // len(block))
        for index in range(blocks):
            self.joiner.append(block + _stamped(FATAL).encode() * (fatal and index == blocks * 9 // 10))

    @contextlib.contextmanager
    def flooding(self) -> Iterator[None]:
        stop = threading.Event()
        batches = cycle([_noise(LINES_PER_SECOND // WRITES_PER_SECOND) for _ in range(97)])

        def write() -> None:
            due = monotonic()
            while not stop.wait((due := due + 1 / WRITES_PER_SECOND) - monotonic()):
                for sshd in self._loud:
                    sshd.append(next(batches))

        with ThreadPoolExecutor(1) as thread:
            writing = thread.submit(write)
            try:
                yield
            finally:
                stop.set()
                writing.result()


def measure_flood(lab: Lab, rounds: int) -> None:
    taken = samples()
    with contextlib.closing(Sshds(lab.folder / "nodes", enabled=True)) as sshds:
        flood = Flood(lab, sshds)
        for _ in range(rounds):
            _fatal_in_backlog(flood, taken)
            _fatal_in_flood(flood, taken)
    rows = [
        key_row("keys while the backlog is read", taken["keys in backlog"]),
        key_row("pausing and following the flooded log", taken["keys in flood"]),
        ["launch until a fatal line 180 MB in is a finding", spread(taken["backlog"], "s"), "caught"],
        ["fatal line in the flood until it is a finding", spread(taken["flood"], "ms"), "caught"],
        ["peak memory", spread(taken["peak"], "MiB")],
        [f"memory gained in {FLOOD_SECONDS} s of flood", spread(taken["growth"], "MiB")],
        ["CPU in the flood", spread(taken["cpu"], "%")],
    ]
    title = f"A flood: {NODES} nodes at {LINES_PER_SECOND:,} lines a second, {BACKLOG_BYTES // 10**6} MB of backlog"
    print_table(title, ("measure", "stallwatch", "goal"), rows)


def _fatal_in_backlog(flood: Flood, taken: Samples) -> None:
    flood.write_backlog(fatal=True)
    with flood.flooding(), flood.launch() as terminal:
        terminal.until(row_with("q quit"), "the first frame")
        taken["keys in backlog"] += time_keys(terminal, on_any_screen(), lambda: CAUGHT(terminal.rows))
        # Up to one pause between keys late.
        taken["backlog"].append(monotonic() - terminal.launched)
        taken["peak"].append(terminal.peak_mib())


def _fatal_in_flood(flood: Flood, taken: Samples) -> None:
    flood.write_backlog(fatal=False)
    with flood.flooding(), flood.launch() as terminal:
        terminal.until(_all_connected, "every node's connection")
        terminal.until(row_with("▸", flood.joiner.node.name), "the cursor on the joining node")
        terminal.press("\r", row_with("following"))
        _await_backlog(flood, terminal)
        began, used, resident = monotonic(), terminal.cpu_seconds(), terminal.resident_mib()
        strokes = cycle([("k", row_with("PAUSED")), ("G", no_row_with("PAUSED"))])
        taken["keys in flood"] += time_keys(terminal, strokes, lambda: monotonic() > began + FLOOD_SECONDS)
        taken["cpu"].append(100 * (terminal.cpu_seconds() - used) / (monotonic() - began))
        taken["growth"].append(terminal.resident_mib() - resident)
        if CAUGHT(terminal.rows):
            raise terminal.failure("The stall was confirmed before its fatal line")
        written = monotonic()
        flood.joiner.append(_stamped(FATAL).encode())
        taken["flood"].append(1000 * (terminal.until(CAUGHT, "the finding") - written))
        taken["peak"].append(terminal.peak_mib())


def _all_connected(rows: Sequence[str]) -> bool:
    """A probe of etcd may take one more connection."""
    return any(int(found[1]) >= NODES for found in map(CONNECTED.search, rows) if found)


def _await_backlog(flood: Flood, terminal: Terminal) -> None:
    """Until the screen counts as many dropped lines as the log has now."""
    with flood.joiner.cloud_init_path.open("rb") as log:
        lines = sum(block.count(b"\n") for block in iter(lambda: log.read(1 << 20), b""))

    def read(rows: Sequence[str]) -> bool:
        return any(int(found[1].replace(",", "")) >= lines for found in map(DROPPED.search, rows) if found)

    terminal.until(read, "the backlog to be read")
