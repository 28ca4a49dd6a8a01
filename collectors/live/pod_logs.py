"""Reads the logs of pods: their ends for a bundle or a probe, and as they grow for a screen."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from collectors.errors import Unavailable
from collectors.kube.client import Query, Reader
from collectors.kube.errors import ApiError, tried_each
from collectors.live.pods import FetchedPod, pod_path
from collectors.logs.scanner import LogScanner
from collectors.logs.stamped import StampedLog
from collectors.store.store import Store
from collectors.tasks import Jobs
from collectors.wire.pods import ContainerStatus
from diagnosis.model.logs import Stream
from diagnosis.model.probes import Container, ContainerLog, ContainerLogs
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.tail import KEPT_LINES, Tail
from diagnosis.model.workload import STATIC_PODS, Pod
from diagnosis.text.masking import KeyBlocks
from diagnosis.text.sanitize import clean

SHOWN_LINES = 500
LOG_BYTES = 4 * 2**20
MOST_CRASHED = 4
CRASH_LINES_READ, CRASH_LINES_KEPT = 200, 30
# How soon a restarted container, or a controller's new pod, is found.
RELIST_SECONDS = 5.0
SILENCE_SECONDS = 75.0
MOST_STREAMS = 12


async def container_log(reader: Reader, pod: FetchedPod, container: ContainerStatus, query: Query) -> bytes:
    """Of its last run, when this one has not begun or has said nothing."""
    query = {"container": container.name, "limitBytes": LOG_BYTES, **query}
    reply = await reader.ask(pod.log_path, query)
    if container.restart_count and (reply.status == 400 or not reply.body):
        reply = await reader.ask(pod.log_path, {**query, "previous": "true"})
    return reply.content()


async def shown_logs(reader: Reader, pods: Sequence[FetchedPod]) -> list[str]:
    """Each container's last lines, masked, and under its name if there are several. The first pod comes last."""
    sources = [(pod, container) for pod in reversed(pods) for container in pod.logging_containers]
    logs = await tried_each(lambda each: container_log(reader, *each, {"tailLines": SHOWN_LINES}), sources)
    shown = []
    for (pod, container), log in zip(sources, logs, strict=True):
        if len(sources) > 1:
            shown.append(clean(f"==> {pod}/{container.name} <=="))
        shown += [str(log)] if isinstance(log, Unavailable) else _masked_lines(log)
    return shown


def _masked_lines(log: bytes) -> list[str]:
    keys, text = KeyBlocks(), log.decode(errors="replace").removesuffix("\n")
    return [clean(keys.mask(line)) for line in text.split("\n")] if text else []


async def crashed_pod_logs(reader: Reader, store: Store, snapshot: Snapshot, machine: str) -> ContainerLogs:
    """Why the system pods of a Machine's Node have crashed. It is the only way where there is no SSH."""

    async def last_run(pod: Pod) -> ContainerLog:
        """While a container waits to be restarted, its log is that of the run that ended."""
        assert pod.fault
        name = pod.fault.container
        stream = Stream.CONTAINER if name in (*STATIC_PODS, "kube-vip") else Stream.PROGRAM
        scanner = LogScanner(stream, store.phrases, store.clock.now, node=machine)
        query: Query = {"container": name, "tailLines": CRASH_LINES_READ, "limitBytes": LOG_BYTES}
        scanner.feed(await reader.get(pod_path(pod.namespace, pod.name) + "/log", query))
        scanner.finish()
        lines = tuple(replace(line, container=name) for line in scanner.take()[-CRASH_LINES_KEPT:])
        return ContainerLog(Container("", name, "exited", pod.name, pod.restarts), lines)

    found = snapshot.machine(machine)
    logs = await tried_each(last_run, snapshot.crashed_pods(found)[:MOST_CRASHED] if found else [])
    return ContainerLogs(tuple(log for log in logs if isinstance(log, ContainerLog)))


async def follow_pods(
    reader: Reader, find: Callable[[], Awaitable[Sequence[FetchedPod]]], tails: dict[str, Tail]
) -> None:
    """Fills a tail for each container until cancelled. Raises Unavailable if the pods cannot be read."""
    logs: dict[str, StampedLog] = {}
    async with Jobs() as streams:
        while True:
            containers = [(pod, container) for pod in await find() for container in pod.logging_containers]
            for pod, container in containers[:MOST_STREAMS]:
                if (name := f"{pod}/{container.name}") not in logs:
                    # The end of its name tells a replica from the others.
                    label = f"{container.name}-{pod.metadata.name[-5:]}"
                    logs[name] = StampedLog(tails.setdefault(label, Tail()))
                streams.start(name, _follow, reader, pod, container, logs[name])
            await asyncio.sleep(RELIST_SECONDS)


async def _follow(reader: Reader, pod: FetchedPod, container: ContainerStatus, log: StampedLog) -> None:
    async def read(**options: str) -> None:
        query: Query = {"container": container.name, "timestamps": "true", "tailLines": KEPT_LINES, **options}
        if since := log.resume():
            query = {**query, "sinceTime": since}
        async with reader.stream(pod.log_path, query, SILENCE_SECONDS) as batches:
            log.tail.note = ""
            async for lines in batches:
                log.add(lines)
                await asyncio.sleep(0)

    try:
        if container.restart_count:
            # The kubelet may have removed the last run.
            with contextlib.suppress(ApiError):
                await read(previous="true")
        await read(follow="true")
    except Unavailable as error:
        log.tail.note = f"Cannot read the log: {error}"
