"""Makes the probes that go over SSH."""

import asyncio
import ipaddress
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from collectors.ssh import parsing
from collectors.ssh.commands import NodeCommand, Reading, command
from collectors.ssh.target import SshFailure, SshTarget
from diagnosis.model.probes import (
    Addresses,
    Connect,
    Containers,
    Etcd,
    Images,
    Load,
    Peers,
    PodUsage,
    ProbeKind,
    Result,
    Usage,
)
from diagnosis.text.sanitize import one_line

if TYPE_CHECKING:
    from collectors.ssh.connection import CommandOutput, SshConnection

T = TypeVar("T")

PEER_PORTS = (6443, 2379, 2380)
SAMPLE_SECONDS = 1

# What etcdctl says when it ran and etcd did not answer, as against crictl failing to start it.
_ETCD_SILENT = re.compile(r"etcdserver:|unhealthy cluster|etcd-endpoints:|^Error: context deadline", re.M)


async def ask(link: "SshConnection", kind: ProbeKind, target: SshTarget) -> Result:
    """Raises SshFailure when the probe could not be made."""
    match kind:
        case ProbeKind.CONTAINERS:
            return await _containers(link)
        case ProbeKind.IMAGES:
            return Images(await _read(link, parsing.images, Reading.IMAGES, Reading.IMAGES_TABLE))
        case ProbeKind.ADDRESSES:
            return Addresses(
                await _read(link, lambda text: parsing.addresses(text) or None, Reading.ADDRESSES)
            )
        case ProbeKind.ETCD:
            return await _etcd(link)
        case ProbeKind.LOAD:
            return await _load(link)
        case ProbeKind.CONTAINER_STATS:
            return await _usage(link, target.node_name or target.machine)
        case ProbeKind.PEERS:
            return await _peers(link, target)
    raise SshFailure(f"The probe {kind} is not made over SSH.")


async def _read(link: "SshConnection", parse: Callable[[str], T | None], *readings: Reading) -> T:
    """The first of these commands whose output is understood."""
    for reading in readings:
        output = await link.run(command(reading))
        if output.status == 0 and (result := parse(output.text)) is not None:
            return result
    raise _failure(link, reading, output)


def _failure(link: "SshConnection", reading: Reading, output: "CommandOutput") -> SshFailure:
    program = NodeCommand(reading).program
    if output.status == 0:
        return SshFailure(f"The output of {program} was not understood: {output.text[:120]!r}.")
    return SshFailure(f"{program} failed: {output.complaint.rstrip('.')}. {link.sudo_problem}".rstrip())


async def _containers(link: "SshConnection") -> Containers:
    return Containers(await _read(link, parsing.containers, Reading.CONTAINERS, Reading.CONTAINERS_TABLE))


async def _load(link: "SshConnection") -> Load:
    output = await link.run(command(Reading.LOAD))
    if load := parsing.load(output.text):
        return load
    raise _failure(link, Reading.LOAD, output)


async def _etcd(link: "SshConnection") -> Etcd:
    container = (await _containers(link)).running("etcd")
    if container is None:
        return Etcd(running=False, detail="No etcd container is running.")
    readings = (Reading.ETCD_HEALTH, Reading.ETCD_MEMBERS, Reading.ETCD_CLUSTER_HEALTH, Reading.ETCD_ALARMS)
    local, members, cluster, alarms = await link.run_all(command(r, container=container.id) for r in readings)
    said = f"{local.text}\n{local.errors}"
    verdicts = parsing.etcd_health(said)
    if not verdicts and not _ETCD_SILENT.search(said):
        raise _failure(link, Reading.ETCD_HEALTH, local)
    healthy = bool(verdicts) and all(verdicts.values())
    return Etcd(
        running=True,
        healthy=healthy,
        members=parsing.etcd_members(members.text, parsing.etcd_health(f"{cluster.text}\n{cluster.errors}")),
        alarms=parsing.etcd_alarms(alarms.text),
        detail="" if healthy else one_line(parsing.etcd_error(said) or local.complaint, 300),
    )


async def _usage(link: "SshConnection", node: str) -> Usage:
    output = await link.run(command(Reading.STATS))
    if output.status == 0 and isinstance(parsing.document(output.text), dict):
        # Older runtimes give only a counter, so a rate takes two samples.
        if earlier := parsing.cpu_counters(output.text):
            await asyncio.sleep(SAMPLE_SECONDS)
            later = await link.run(command(Reading.STATS))
            output = later if later.status == 0 else output
        parts = list(parsing.usage(output.text, node, earlier))
    else:
        known = (await _containers(link)).containers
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
    outputs = await link.run_all(command(Reading.CONNECT, address=a, port=port) for _, a, port in places)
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
