"""`stallwatch doctor`: which connections work, and the flag or permission that would fix the others."""

import asyncio
from collections.abc import Callable

import click

from app.config.settings import Settings
from app.output.text_format import show, wrapped
from app.session.session import Mode, Session
from collectors.live.doctor import DoctorResult, Hop, cluster_hops, management_hops
from collectors.live.feed import LiveFeed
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
    "Not tested: the port-forward probe, because a security product may log it. "
    "To test the permissions for a fix, run `stallwatch fix CLUSTER FIX_ID --dry-run`."
)


def run(settings: Settings, cluster: str | None = None) -> int:
    """1 when a hop fails, and 0 when there are at most warnings."""
    store = Store(Clock(), ())
    # No cluster has an empty name, so without one none is connected to until it is attended.
    feed = LiveFeed(store, settings.access, only=[cluster or ""])
    results = asyncio.run(_examine(Session(store, feed, Rules(()), settings, Mode.LIVE), feed, cluster))
    failures, warnings = results.count(DoctorResult.FAIL), results.count(DoctorResult.WARN)
    show(["", *wrapped(_NOT_TRIED), f"{count(failures, 'failure')}, {count(warnings, 'warning')}."])
    return 1 if failures else 0


async def _examine(session: Session, feed: LiveFeed, name: str | None) -> list[DoctorResult]:
    access = session.settings.access
    async with session.running():
        await _settle(session, lambda: feed.management.busy)
        show(["Management cluster"])
        results = [_tell(hop) async for hop in management_hops(feed, access)]
        if feed.management.failure or not feed.management.clusters_listed:
            return results
        keys = [session.resolve(name)] if name else _sample(sorted(session.views))
        if not keys:
            results.append(
                _tell(Hop(DoctorResult.WARN, "clusters", "No Cluster found. Check --context, -n and -l."))
            )
        feed.attend(keys)
        await _settle(session, lambda: any(feed.workload(key).busy for key in keys))
        snapshots = [snapshot for key in keys if (snapshot := session.store.snapshot(key))]
        found = await asyncio.gather(*(cluster_hops(feed, access, snapshot) for snapshot in snapshots))
        for snapshot, hops in zip(snapshots, found, strict=True):
            show(["", f"Cluster {one_line(str(snapshot.key))}"])
            results += map(_tell, hops)
        if not name and (others := len(session.views) - len(keys)):
            show(
                ["", f"Not tested: {count(others, 'cluster')}. To test one, run `stallwatch doctor CLUSTER`."]
            )
        return results


async def _settle(session: Session, busy: Callable[[], bool]) -> None:
    await session.until(lambda: not busy(), PATIENCE_SECONDS)
    # A watch that is forbidden says so only just after its list has come.
    await asyncio.sleep(0.3)


def _sample(keys: list[ClusterKey]) -> list[ClusterKey]:
    if len(keys) <= SAMPLE:
        return keys
    return sorted({key.namespace: key for key in reversed(keys)}.values())[:SAMPLE]


def _tell(hop: Hop) -> DoctorResult:
    label = f"  {hop.result:<5}{hop.name:<16}"
    first, *rest = wrapped(one_line(hop.text), label, " " * len(label))
    show([first.replace(hop.result, click.style(hop.result.value, fg=_COLOURS[hop.result]), 1), *rest])
    return hop.result
