"""Time and memory of `check --from`, on a usual support bundle, on one ten times as large, and at the limits."""

import io
import json
import os
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import yaml

from benchmarks.figures import print_table, spread
from benchmarks.pod_template import pod
from benchmarks.usage import usage_of
from tests.support import saved_samples

MIB = 1 << 20
# Each run gets this much address space, as on a small jump host.
MEMORY_CAP = 1024 * MIB
# A usual bundle: the lists of this many pods, and this many logs of 1 MiB.
PODS, LOGS = 1000, 50
NODE = "shop-cp-a"
_NAME = "api-5f6d7c8b9-NUMBER"
_KUBELET = (
    "Jan 10 10:{minute:02}:00 shop-cp-a kubelet[812]: I0110 10:{minute:02}:00.{number:06} 812 kubelet.go:2453]"
    ' "SyncLoop (PLEG): event for pod" pod="apps/api-5f6d7c8b9-{number}" event={{"Type":"ContainerStarted"}}\n'
)

Files = Iterator[tuple[str, bytes]]


def _management() -> Files:
    objects = [*saved_samples.management(), *saved_samples.nodes(), *saved_samples.pods()]  # type: ignore[no-untyped-call]
    yield "cluster.json", json.dumps(objects).encode()


def _usual(scale: int) -> Files:
    yield from _management()
    for space in range(PODS * scale // 50):
        pods = [pod(f"apps-{space}", _NAME.replace("NUMBER", str(number)), NODE) for number in range(50)]
        yield f"pods/apps-{space}.json", json.dumps({"kind": "List", "items": pods}, indent=2).encode()
    log = "".join(
        _KUBELET.format(minute=number // 100 % 60, number=number) for number in range(5800)
    ).encode()
    for number in range(LOGS * scale):
        yield f"logs/{NODE}/kubelet-{number}.log", log


def _pod_files(count: int) -> Files:
    yield from _management()
    text = yaml.safe_dump(json.loads(json.dumps(pod("apps", _NAME, NODE))))
    for number in range(count):
        yield f"Pod/{number}.yaml", text.replace("NUMBER", str(number)).encode()


def _write_archive(path: Path, files: Files) -> None:
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, data in files:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def _write_folder(path: Path, files: Files) -> None:
    for name, data in files:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data)


def _write_list(path: Path, count: int) -> None:
    _write_folder(path, _management())
    item = yaml.safe_dump([json.loads(json.dumps(pod("apps", _NAME, NODE)))])
    with (path / "pods.yaml").open("w") as file:
        file.write("apiVersion: v1\nitems:\n")
        file.writelines(item.replace("NUMBER", str(number)) for number in range(count))
        file.write("kind: List\n")


def _write_spaces(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(5):
            with archive.open(f"{number}.log", "w") as member:
                for _ in range(1024):
                    member.write(b" " * MIB)


# What is read, how it is written, and the exit status that shows that it was read, or refused.
Input = tuple[str, Callable[[Path], None], int]
USUAL: tuple[Input, ...] = (
    (f"usual bundle: {PODS:,} pods, {LOGS} MiB of logs", lambda path: _write_archive(path, _usual(1)), 1),
    ("ten times that", lambda path: _write_archive(path, _usual(10)), 1),
    ("800 files of one pod", lambda path: _write_folder(path, _pod_files(800)), 1),
    ("8,000 files of one pod", lambda path: _write_folder(path, _pod_files(8000)), 1),
)
EXTREME: tuple[Input, ...] = (
    ("YAML List of 50,000 pods", lambda path: _write_list(path, 50_000), 1),
    ("zip of 5 GiB of spaces, refused", _write_spaces, 2),
)


def _check(path: Path, expected: int) -> tuple[float, float, float]:
    """Its seconds, its CPU seconds and its peak resident MiB."""
    command = [
        str(Path(sys.executable).with_name("stallwatch")),
        "check",
        "--config",
        os.devnull,
        "--from",
        str(path),
    ]
    usage = usage_of(command, MEMORY_CAP)
    if usage.status != expected:
        raise RuntimeError(f"{' '.join(command)} exited {usage.status}, not {expected}.")
    return usage.seconds, usage.cpu_seconds, usage.peak_mib


def measure_saved(rounds: int, inputs: tuple[Input, ...] = USUAL) -> None:
    rows = []
    for title, write, expected in inputs:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "input"))
            seconds, cpu, memory = zip(*(_check(path, expected) for _ in range(rounds)), strict=True)
        rows.append([title, spread(seconds, "s"), spread(cpu, "s"), spread(memory, "MiB")])
    print_table("Saved input, under a memory cap of 1 GiB", ["input", "time", "CPU", "peak memory"], rows)


if __name__ == "__main__":
    measure_saved(1, EXTREME)
