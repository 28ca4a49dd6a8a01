"""A pattern that is only a signature and a duration, compiled to the same form as a built-in one."""

import re
import shlex
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Literal

from msgspec import field
from msgspec.structs import force_setattr

from diagnosis.framework.pattern import Pattern, PatternContext
from diagnosis.knowledge.schema import Id, Strict
from diagnosis.model.commands import Command, RunsOn, Shell
from diagnosis.model.findings import Confidence, Finding
from diagnosis.site_patterns.matchers import Hit, Match
from diagnosis.text.sanitize import one_line

PLACEHOLDER = re.compile(r"\$\{(\w*)\}")
# Names are plain words. A message is free text, so it has no place in a command.
COMMAND_PLACEHOLDERS = ("cluster", "clusterNamespace", "name", "namespace", "machine", "node")
TEXT_PLACEHOLDERS = (*COMMAND_PLACEHOLDERS, "subject", "message", "count")

EVIDENCE_KEPT = 5
MESSAGE_LENGTH = 300


class Signature(Strict, frozen=True, kw_only=True):
    """Version 1 of a site's pattern, as its file spells it."""

    schema_version: Literal[1] = 1
    id: Id
    title: str
    group: str = "Site"
    explanation: str = ""
    match: Match
    grace: timedelta = field(name="for")
    during: Literal["rollout", "always"] = "always"
    confidence: Confidence = Confidence.SUSPECTED
    blocking: bool = True
    summary: str = ""
    advice: str = ""
    caution: str = ""
    commands: tuple[str, ...] = ()
    explains: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "title", " ".join(self.title.split()))

    def detect(self, case: PatternContext) -> Iterator[Finding]:
        """One finding however many objects match, about the one that has matched longest."""
        if self.during == "rollout" and not case.progress.rolling:
            return
        hits = sorted(self.match.given[0].hits(case), key=lambda hit: (hit.since, hit.subject))
        if not hits:
            return
        values = _values(case, hits)
        others = f" and {len(hits) - 1} more" if len(hits) > 1 else ""
        yield Finding(
            pattern=self.id,
            confidence=self.confidence,
            blocking=self.blocking,
            subject=hits[0].subject,
            since=hits[0].since,
            summary=_fill(self.summary, values) or f"{self.title.rstrip('.')}: {hits[0].subject}{others}.",
            advice=_fill(self.advice, values),
            caution=_fill(self.caution, values),
            evidence=tuple(hit.evidence for hit in hits[:EVIDENCE_KEPT]),
            commands=tuple(_command(text, values) for text in self.commands if _can_fill(text, values)),
            machines=tuple(dict.fromkeys(hit.machine.name for hit in hits if hit.machine)),
        )

    def compiled(self, origin: str) -> Pattern:
        match = self.match
        during = ", during a rollout" if self.during == "rollout" else ""
        phrases = (match.log.contains, match.log.ended_by) if match.log else ()
        return Pattern(
            id=self.id,
            group=self.group,
            title=self.title,
            explanation=f"{self.explanation} Looks for {match.given[0]}{during}.".strip(),
            detect=self.detect,
            grace=self.grace,
            explains_locally=frozenset(self.explains),
            phrases=tuple(phrase.lower() for phrase in phrases if phrase),
            from_inside=match.pod is not None,
            origin=origin,
        )


def _values(case: PatternContext, hits: list[Hit]) -> dict[str, str]:
    hit, snapshot = hits[0], case.snapshot
    return {
        "cluster": snapshot.key.name,
        "clusterNamespace": snapshot.key.namespace,
        "name": hit.name,
        "namespace": hit.namespace,
        "machine": hit.machine.name if hit.machine else "",
        "node": (snapshot.node_name_of(hit.machine) if hit.machine else "") or hit.node,
        "subject": hit.subject,
        "message": one_line(hit.message, MESSAGE_LENGTH),
        "count": str(len(hits)),
    }


def _fill(template: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values[found[1]] or "(unknown)", template)


def _command(template: str, values: Mapping[str, str]) -> Command:
    """The author's own shell text, which says nothing of its cluster."""
    return Command(RunsOn.LOCAL, (Shell(_fill(template, values)),))


def _can_fill(command: str, values: Mapping[str, str]) -> bool:
    """The author may have put quotes around a name, so only one that needs none is safe to put in."""
    return all(shlex.quote(values[name]) == values[name] for name in PLACEHOLDER.findall(command))
