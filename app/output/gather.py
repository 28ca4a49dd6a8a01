"""Reads what a report or a bundle holds beyond a diagnosis: the checks of `w`, marks, and the ends of logs."""

import asyncio
from collections.abc import Sequence
from functools import partial
from time import monotonic

from app.fixes.outstanding import read_all_changes
from app.session.one_shot import ContextPart, Tails
from app.session.session import Session
from collectors.errors import tried
from diagnosis.model.logs import Stream
from diagnosis.model.meta import ClusterKey
from diagnosis.model.probes import Answer, ProbeKind, Usage
from diagnosis.reports.probe_results import join_probes
from diagnosis.text.format import listed
from diagnosis.view import View, trouble_first

NODE_STREAMS = (Stream.CLOUD_INIT, Stream.CONTAINERD, Stream.KUBELET)
# Of a fleet, only so many clusters get the further reads: those in the most trouble.
MOST_CLUSTERS = 5


def machines_concerned(view: View) -> list[str]:
    """Those of the findings, then those of the trace."""
    names = [name for finding in view.diagnosis.findings for name in finding.machines]
    names += [step.object.name for step in view.diagnosis.trace if step.object.kind == "Machine"]
    return list(dict.fromkeys(names))


def tails_at_hand(session: Session, key: ClusterKey, machines: Sequence[str]) -> Tails:
    return {
        (machine, stream): list(tail.lines)
        for machine in machines
        for stream in NODE_STREAMS
        if (tail := session.feed.tail(key, machine, stream)) and tail.lines
    }


async def gather(found: ContextPart, most_machines: int, *, with_control_plane: bool = False) -> None:
    """Needs a running session. The answers go to the store, and `found` is brought up to date."""
    session, seconds = found.session, found.session.settings.patience
    views = [view for view in found.views[:MOST_CLUSTERS] if view.key in session.views]
    if skipped := [str(view.key) for view in found.views[MOST_CLUSTERS:] if view.diagnosis.findings]:
        found.warnings.append(
            f"The logs of {listed(skipped)} are left out: the limit is {MOST_CLUSTERS} clusters. "
            "Name a cluster to get them."
        )
    deadline = monotonic() + seconds

    async def read_logs(view: View) -> None:
        """A feed follows the logs of one Machine on request, so they take turns. A silent one gets its share only."""
        others = view.snapshot.control_plane_machines if with_control_plane else ()
        names = dict.fromkeys((*machines_concerned(view), *(machine.name for machine in others)))
        known = [name for name in names if view.snapshot.machine(name)]
        machines, left_out = known[:most_machines], known[most_machines:]
        if left_out:
            found.warnings.append(
                f"The logs of {listed(left_out)} are left out: the limit is {most_machines} Machines."
            )
        tails = found.tails[view.key] = tails_at_hand(session, view.key, machines)
        for done, machine in enumerate(machines):
            session.feed.attend([each.key for each in views], machine)
            share = max(0.0, deadline - monotonic()) / (len(machines) - done)
            await session.until(lambda: not session.feed.busy(view.key), share)
            tails |= tails_at_hand(session, view.key, [machine])

    search = read_all_changes((session, view.key) for view in found.views if view.key in session.views)
    asking = asyncio.gather(search, *(_ask(session, view) for view in views))
    for view in views:
        await read_logs(view)
    try:
        await asyncio.wait_for(asking, deadline - monotonic())
    except TimeoutError:
        found.warnings.append(f"Some checks had no answer after {seconds:g} s. Increase --timeout.")
    session.step(everything=True)
    found.views = trouble_first(session.views.get(view.key, view) for view in found.views)


async def _ask(session: Session, view: View) -> None:
    joins = [finding for finding in view.diagnosis.findings if finding.pattern == "etcd-join-timeout"]
    probes = join_probes(view.snapshot, joins[0]) if joins else []
    spare = [probe for probe in probes if probe.kind is ProbeKind.CONTAINER_STATS]
    ask = partial(session.feed.probe, view.key)
    answers = await asyncio.gather(*(tried(ask, probe) for probe in probes if probe not in spare))
    results = [answer.result for answer in answers if isinstance(answer, Answer)]
    if not any(isinstance(result, Usage) and result.pods for result in results):
        await asyncio.gather(*(tried(ask, probe) for probe in spare))
