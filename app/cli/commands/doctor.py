"""`stallwatch doctor`: which connections work, and the flag or permission that would fix the others."""

import asyncio
from collections.abc import AsyncIterator, Callable

import click

from app.config.settings import Settings
from app.output.text_format import show, wrapped
from app.session.multi import MultiSession, names_in
from app.session.one_shot import choose
from app.session.session import Mode, Session
from collectors.errors import UserError
from collectors.live.doctor import cluster_hops, management_hops
from collectors.live.feed import LiveFeed
from collectors.live.hops import DoctorResult, Hop
from collectors.store.clock import Clock
from collectors.store.store import Store
from diagnosis.engine import Rules
from diagnosis.model.meta import ClusterKey
from diagnosis.text.format import count
from diagnosis.text.sanitize import one_line

PATIENCE_SECONDS = 20
# Without a name, one cluster of each of this many namespaces stands for the fleet.
SAMPLE = 4
_COLOURS = {
    DoctorResult.OK: "green",
    DoctorResult.WARN: "yellow",
    DoctorResult.FAIL: "red",
    DoctorResult.SKIP: None,
}
_NOT_TRIED = (
    "Not tested: the port-forward probe, because a security product may log it, and admission control. "
    "To test a fix in full, run `stallwatch fix CLUSTER FIX_ID --dry-run`."
)
# A hop, or a heading or note.
Line = Hop | str


def run(settings: Settings, cluster: str | None = None) -> int:
    """1 when a hop fails, and 0 when there are at most warnings."""
    settings = choose(settings, cluster) if cluster else settings

    async def printed() -> list[Line]:
        found = _examine_each(settings) if settings.contexts else _examine(settings, cluster)
        return [_print(line) async for line in found]

    lines = asyncio.run(printed())
    results = [line.result for line in lines if isinstance(line, Hop)]
    failures, warnings = results.count(DoctorResult.FAIL), results.count(DoctorResult.WARN)
    show(["", *wrapped(_NOT_TRIED), f"{count(failures, 'failure')}, {count(warnings, 'warning')}."])
    return 1 if failures else 0


async def _examine_each(settings: Settings) -> AsyncIterator[Line]:
    """Side by side, and each given whole as soon as it ends."""

    async def examine(each: Settings) -> list[Line]:
        try:
            return [f"Context {each.access.context}", *[line async for line in _examine(each, None)]]
        except UserError as error:
            return [f"Context {each.access.context}", Hop(DoctorResult.FAIL, "context", str(error))]

    for place, examined in enumerate(asyncio.as_completed(map(examine, settings.contexts))):
        if place:
            yield ""
        for line in await examined:
            yield line


async def _examine(settings: Settings, name: str | None) -> AsyncIterator[Line]:
    access, store = settings.access, Store(Clock(), ())
    # No cluster has an empty name, so without one none is connected to until it is attended.
    only = names_in(access.context, [name]) if name else [""]
    feed = LiveFeed(store, access, only=only, read_only=settings.read_only)
    async with Session(store, feed, Rules(()), settings, Mode.LIVE).running() as session:
        await _settle(session, lambda: feed.management.busy)
        yield "Management cluster"
        async for hop in management_hops(feed, access):
            yield hop
        if feed.management.failure or not feed.management.clusters_listed:
            return
        keys = [MultiSession([session]).resolve(name)[1]] if name else _sample(sorted(session.views))
        if not keys:
            yield Hop(DoctorResult.WARN, "clusters", "No Cluster found. Check --context, -n and -l.")
        feed.attend(keys)
        await _settle(session, lambda: any(feed.workload(key).busy for key in keys))
        snapshots = [snapshot for key in keys if (snapshot := store.snapshot(key))]
        found = await asyncio.gather(*(cluster_hops(feed, access, snapshot) for snapshot in snapshots))
        for snapshot, hops in zip(snapshots, found, strict=True):
            yield ""
            yield f"Cluster {snapshot.key}"
            for hop in hops:
                yield hop
        if not name and (others := len(session.views) - len(keys)):
            yield ""
            yield f"Not tested: {count(others, 'cluster')}. To test one, run `{session.command('doctor', 'CLUSTER')}`."


async def _settle(session: Session, busy: Callable[[], bool]) -> None:
    await session.until(lambda: not busy(), PATIENCE_SECONDS)
    # A watch that is forbidden says so only just after its list has come.
    await asyncio.sleep(0.3)


def _sample(keys: list[ClusterKey]) -> list[ClusterKey]:
    if len(keys) <= SAMPLE:
        return keys
    return sorted({key.namespace: key for key in reversed(keys)}.values())[:SAMPLE]


def _print(line: Line) -> Line:
    if isinstance(line, str):
        show([one_line(line)])
        return line
    label = f"  {line.result:<5}{line.name:<16}"
    first, *rest = wrapped(one_line(line.text), label, " " * len(label))
    show([first.replace(line.result, click.style(line.result.value, fg=_COLOURS[line.result]), 1), *rest])
    return line
