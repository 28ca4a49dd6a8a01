"""What `wait` prints: a line for each change and a closing line for each cluster, as text or JSON Lines."""

import json

from app.output.json_format import event_json
from app.output.text_format import cluster_text, done_text, show, source_text, with_flags
from app.session.session import Session
from app.session.waiting import Followed, is_final
from diagnosis.model.findings import Finding
from diagnosis.model.marks import outstanding
from diagnosis.model.sources import MANAGEMENT, WORKLOAD, Source, SourceState
from diagnosis.reports.estimate import estimate
from diagnosis.rollout.status import RolloutState
from diagnosis.text.format import listed
from diagnosis.text.sanitize import one_line
from diagnosis.text.times import spelled
from diagnosis.view import View


class WaitOutput:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._said: dict[object, str] = {}

    def management(self, session: Session) -> None:
        source, topic = session.management, (session, MANAGEMENT)
        if self._is_news(topic, source):
            context = f"{session.context}: " if session.one_of_several else ""
            self._say(session, None, context + source_text(source))

    def progress(self, cluster: Followed) -> None:
        session, view, status = cluster.session, cluster.view, cluster.status
        source, topic = view.snapshot.source(WORKLOAD), (cluster, WORKLOAD)
        if self._is_news(topic, source):
            self._say(session, view, f"{cluster.name}: {source_text(source)}")
        for finding in view.diagnosis.findings:
            if not finding.blocking and self._is_new((cluster, finding.identity), "once"):
                self._say(
                    session, view, f"{cluster.name}: {finding.pattern}, not blocking: {finding.summary}"
                )
        if status.verdict is RolloutState.UNKNOWN and source.state is SourceState.CONNECTING:
            return
        progress = view.diagnosis.progress
        plane, workers = progress.control_plane, progress.workers
        word = status.verdict.value
        if status.verdict is RolloutState.PENDING:
            word = "upgrading" if progress.rolling else "not done"
        counts = f"control plane {plane.updated}/{plane.desired}, workers {workers.updated}/{workers.desired} updated"
        reason = status.finding.pattern if status.finding else status.reason
        line = "; ".join(filter(None, (f"{cluster.name}: {word}", progress.to_version, counts, reason)))
        if self._is_new(cluster, line):
            guess = estimate(view, session.now())
            self._say(session, view, f"{line}; {guess.text}" if guess and guess.high else line)

    def stall(self, cluster: Followed, *, going_on: bool) -> None:
        """In full, once for each cause. In JSON the closing line tells it, unless that is still far off."""
        finding = cluster.status.finding
        if finding is None or not self._is_new((cluster, "stall"), finding.pattern):
            return
        if not self._as_json:
            show(["", *cluster_text(cluster.session, cluster.view), ""])
        elif going_on:
            self._say(cluster.session, cluster.view, _stalled(cluster.name, finding), "stalled")

    def closing(self, cluster: Followed, timed_out: str) -> None:
        """`timed_out` says after how long, if that is what ended the wait."""
        status, name = cluster.status, cluster.name
        if status.finding:
            event, text = "stalled", _stalled(name, status.finding)
        elif status.verdict is RolloutState.DONE:
            event, text = "done", done_text(f"{name}:", cluster.view)
        elif is_final(status):
            event, text = "timeout", f"{name}: {status.verdict}: {status.reason}"
        elif timed_out:
            event, text = "timeout", f"timed out after {timed_out}: {name} ({status.reason})"
        else:
            event, text = "progress", f"{name}: not done when the wait ended: {status.reason}"
        if changes := outstanding(cluster.view.snapshot).changes:
            left = listed(f"{mark.fix} on {mark.object}" for mark in changes)
            text += f"; left in place: {left}. To undo, see `stallwatch changes {cluster.view.key}`"
        self._say(cluster.session, cluster.last_view, text, event, final=True)

    def unknown(self, session: Session, reason: str) -> None:
        self._say(session, None, f"unknown: {reason}", "timeout", final=True)

    def _is_news(self, topic: object, source: Source) -> bool:
        """Its failure is told, and its return."""
        return (source.failing or (source.live and topic in self._said)) and self._is_new(topic, source.state)

    def _is_new(self, topic: object, state: str) -> bool:
        before, self._said[topic] = self._said.get(topic), state
        return before != state

    def _say(
        self, session: Session, view: View | None, text: str, event: str = "progress", *, final: bool = False
    ) -> None:
        text = with_flags(session, text)
        if self._as_json:
            show([json.dumps(event_json(session, view, event, text) | {"final": final})])
        else:
            show([f"{spelled(session.now())} {one_line(text)}"])


def _stalled(name: str, finding: Finding) -> str:
    return f"{name}: stalled: {finding.pattern} on {finding.subject}"
