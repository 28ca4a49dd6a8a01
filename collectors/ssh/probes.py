"""Makes the probes that go over SSH."""

import asyncio
import ipaddress
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from collectors.logs.scanner import LogScanner
from collectors.ssh import parsing
from collectors.ssh.commands import Reading
from collectors.ssh.target import SshFailure, SshTarget
from collectors.store.store import Store
from diagnosis.model.logs import Stream
from diagnosis.model.probes import (
    Addresses,
    Connect,
    ContainerLog,
    ContainerLogs,
    Containers,
    Etcd,
    Images,
    Peers,
    PodUsage,
    ProbeKind,
    Result,
    Usage,
)
from diagnosis.model.workload import STATIC_PODS
from diagnosis.text.sanitize import one_line

if TYPE_CHECKING:
    from collectors.ssh.connection import CommandOutput, SshConnection

T = TypeVar("T")

PEER_PORTS = (6443, 2379, 2380)
SAMPLE_SECONDS = 1
# etcd listens on the loopback address of its advertised address's family only.
_ETCD_ENDPOINTS = ("https://127.0.0.1:2379", "https://[::1]:2379")
_KUBE_VIP = "kube-vip"
_LINES_KEPT = 12


async def ask(link: "SshConnection", kind: ProbeKind, target: SshTarget, store: Store) -> Result:
    """Raises SshFailure when the probe could not be made."""
    match kind:
        case ProbeKind.CONTAINERS:
            return await list_containers(link)
        case ProbeKind.CONTAINER_LOGS:
            return await _container_logs(link, target.machine, store)
        case ProbeKind.IMAGES:
            return Images(await _read(link, parsing.images, Reading.IMAGES, Reading.IMAGES_TABLE))
        case ProbeKind.ADDRESSES:
            return Addresses(await _read(link, parsing.addresses, Reading.ADDRESSES))
        case ProbeKind.ETCD:
            return await _etcd(link, target.address)
        case ProbeKind.LOAD:
            # A node with no nproc still has a load.
            output = await link.run(Reading.LOAD)
            if load := parsing.load(output.text):
                return load
            raise _failure(link, Reading.LOAD, output)
        case ProbeKind.CONTAINER_STATS:
            return await _usage(link, target.node_name or target.machine)
        case ProbeKind.PEERS:
            return await _peers(link, target)
    raise SshFailure(f"The probe {kind} is not made over SSH.")


async def _read(link: "SshConnection", parse: Callable[[str], T | None], *readings: Reading) -> T:
    """The first of these commands whose output is understood."""
    for reading in readings:
        output = await link.run(reading)
        if output.status == 0 and (result := parse(output.text)) is not None:
            return result
    raise _failure(link, reading, output)


async def _together(runs: Iterable[Awaitable[T]]) -> list[T]:
    """One that fails ends the others."""
    tasks = list(map(asyncio.ensure_future, runs))
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _failure(link: "SshConnection", reading: Reading, output: "CommandOutput") -> SshFailure:
    if output.status == 0:
        return SshFailure(f"The output of {reading.program} was not understood: {output.text[:120]!r}.")
    return SshFailure(
        f"{reading.program} failed: {output.complaint.rstrip('.')}. {link.sudo_problem}".rstrip()
    )


async def list_containers(link: "SshConnection") -> Containers:
    return Containers(await _read(link, parsing.containers, Reading.CONTAINERS, Reading.CONTAINERS_TABLE))


async def _container_logs(link: "SshConnection", machine: str, store: Store) -> ContainerLogs:
    containers = sorted(
        (await list_containers(link)).containers, key=lambda c: (c.state == "running", c.attempt)
    )
    logs = []
    for name in (*STATIC_PODS, _KUBE_VIP):
        runs = [container for container in containers if container.name == name]
        ended = [run for run in runs if run.state == "exited"]
        # kube-vip keeps running when it is refused its Lease.
        read = runs if name == _KUBE_VIP else ended
        if not read:
            continue
        output = await link.run(Reading.CONTAINER_LOG, container=read[-1].id)
        scanner = LogScanner(Stream.CONTAINER, store.phrases, store.clock.now, node=machine)
        # A failure here is crictl's, as when the kubelet has just removed that run.
        scanner.feed(output.data if output.status == 0 else b"")
        scanner.finish()
        lines = tuple(replace(line, container=name) for line in scanner.take()[-_LINES_KEPT:])
        logs.append(ContainerLog(runs[-1], lines))
    return ContainerLogs(tuple(logs))


async def _etcd(link: "SshConnection", address: str) -> Etcd:
    container = (await list_containers(link)).running("etcd")
    if container is None:
        return Etcd(running=False, detail="No etcd container is running.")
    readings = (Reading.ETCD_HEALTH, Reading.ETCD_MEMBERS, Reading.ETCD_CLUSTER_HEALTH, Reading.ETCD_ALARMS)
    answers = []
    for endpoint in reversed(_ETCD_ENDPOINTS) if ":" in address else _ETCD_ENDPOINTS:
        outputs = await _together(link.run(r, container=container.id, endpoint=endpoint) for r in readings)
        answer = parsing.etcd(*(f"{output.text}\n{output.errors}" for output in outputs))
        if answer is None:
            raise _failure(link, Reading.ETCD_HEALTH, outputs[0])
        answers.append(answer)
        if "connection refused" not in outputs[0].errors:
            break
    return answers[-1] if answers[-1].has_quorum or answers[-1].members else answers[0]


async def _usage(link: "SshConnection", node: str) -> Usage:
    output = await link.run(Reading.STATS)
    if output.status == 0 and isinstance(parsing.document(output.text), dict):
        # Older runtimes give only a counter, so a rate takes two samples.
        if earlier := parsing.cpu_counters(output.text):
            await asyncio.sleep(SAMPLE_SECONDS)
            later = await link.run(Reading.STATS)
            output = later if later.status == 0 else output
        parts = list(parsing.usage(output.text, node, earlier))
    else:
        known = (await list_containers(link)).containers
        parts = await _read(link, lambda text: parsing.usage_table(text, node, known), Reading.STATS_TABLE)
    pods: dict[tuple[str, str], tuple[int, int]] = {}
    for part in parts:
        cpu, memory = pods.get((part.namespace, part.pod), (0, 0))
        pods[part.namespace, part.pod] = cpu + part.cpu_millis, memory + part.memory_bytes
    heaviest = sorted(pods.items(), key=lambda item: -item[1][1])
    return Usage(tuple(PodUsage(*pod, node, *used) for pod, used in heaviest))


async def _peers(link: "SshConnection", target: SshTarget) -> Peers:
    places = [
        (name, address, port) for name, address in target.peers if _is_ip(address) for port in PEER_PORTS
    ]
    outputs = await _together(link.run(Reading.CONNECT, address=a, port=port) for _, a, port in places)
    return Peers(tuple(_connect(link, *place, output) for place, output in zip(places, outputs, strict=True)))


def _connect(
    link: "SshConnection", machine: str, address: str, port: int, output: "CommandOutput"
) -> Connect:
    seconds = re.search(r"^(\d+)[.,](\d+)$", output.errors, re.M)
    if output.status == 0 and seconds:
        return Connect(machine, address, port, round(float(f"{seconds[1]}.{seconds[2]}") * 1000, 1))
    if output.status in (124, 143, -15):
        return Connect(machine, address, port, error="no answer in 3 s")
    if reason := re.search(r"(?:connect|socket): (.+)", output.errors):
        return Connect(machine, address, port, error=one_line(reason[1], 100).lower())
    # Without timeout or bash nothing was tried, and that must not pass for a closed port.
    raise _failure(link, Reading.CONNECT, output)


def _is_ip(address: str) -> bool:
    try:
        ipaddress.ip_address(address)
    except ValueError:
        return False
    return "%" not in address
