"""`stallwatch bundle`: one masked archive of a cluster's evidence, for a support ticket."""

import asyncio
import sys
from collections.abc import Awaitable
from pathlib import Path

import click
import humanize

from app.cli.runner import COULD_NOT_TELL
from app.config.settings import Settings
from app.output.bundle import Heard, bundle_of, stem_of
from app.output.gather import gather
from app.output.report import refuse_existing, write_new
from app.output.text_format import source_text, warn
from app.session.build import live_session
from app.session.one_shot import ContextPart, choose, settle
from app.session.session import Session
from collectors.errors import Unavailable, UserError
from collectors.kube.errors import ApiError
from collectors.live.feed import LiveFeed
from collectors.logs.directory import Directory, subjects
from diagnosis.model.trace import ObjectLink

MOST_MACHINES = 8
MOST_CONTROLLERS = 8


def run(settings: Settings, cluster: str, file: Path | None) -> int:
    """0 once it is written, whatever it found; 3 if the management API showed nothing of the cluster."""
    to_output = file == Path("-")
    if to_output and sys.stdout.isatty():
        raise UserError("A bundle is not text. Redirect the output, or pass -o FILE.")
    if file and not to_output:
        refuse_existing(file)
    session = live_session(choose(settings, cluster), only=[cluster])
    found, data = asyncio.run(collect(session, cluster))
    warn(*found.warnings)
    if not data:
        warn(f"Cannot read {cluster}, so no bundle was written.", *map(source_text, found.shared_sources))
        return COULD_NOT_TELL
    if to_output:
        click.echo(data, nl=False)
        return 0
    (view,) = found.views
    file = file or Path(f"{stem_of(view.key.name, view.diagnosis.at)}.tar.gz")
    write_new(file, data)
    click.echo(f"Wrote {file} ({humanize.naturalsize(len(data))}). {view.key} is {view.diagnosis.state}.")
    click.echo("Known forms of secret are masked. Names and addresses are not: read it before you send it.")
    return 0


async def collect(session: Session, cluster: str) -> tuple[ContextPart, bytes]:
    """Runs the session. The archive is empty if nothing of the cluster was seen."""
    heard: Heard = []
    session.store.taps.append(lambda update: heard.append((session.now(), update)))
    async with session.running():
        found = await settle(session, cluster)
        if not any(view.snapshot.has_objects for view in found.views):
            return found, b""
        logs = await _controller_logs(found)
        await gather(found, MOST_MACHINES, with_control_plane=True)
        # With no await since the last diagnosis, the updates are exactly those that it saw.
        return found, bundle_of(found, heard, logs)


async def _controller_logs(found: ContextPart) -> dict[str, list[str]]:
    """Of the controllers that the trace led to, and the control plane's, without other clusters' lines."""
    feed, snapshot = found.session.feed, found.views[0].snapshot
    assert isinstance(feed, LiveFeed)
    directory, logs = Directory([snapshot]), {}

    async def keep(name: str, reading: Awaitable[list[str]]) -> None:
        try:
            lines = await asyncio.wait_for(reading, found.session.settings.patience)
        except (Unavailable, ApiError, TimeoutError) as error:
            found.warnings.append(f"Cannot read the log of {name}: {str(error) or 'no answer in time'}")
        else:
            logs[name] = [line for line in lines if not subjects(line) or directory.owner(line)]

    controllers = snapshot.controllers[:MOST_CONTROLLERS]
    links = (ObjectLink("Deployment", each.name, each.namespace, "apps") for each in controllers)
    readings = {link.name: feed.controller_log(link) for link in links}
    is_kubeadm = snapshot.control_plane and snapshot.control_plane.kind == "KubeadmControlPlane"
    if is_kubeadm and all(each.provider != "control-plane-kubeadm" for each in controllers):
        readings["kubeadm-control-plane-controller"] = feed.controller_log(
            ObjectLink("KubeadmControlPlane", "", "")
        )
    await asyncio.gather(*(keep(name, reading) for name, reading in readings.items()))
    return dict(sorted(logs.items()))
