"""What the user is shown before a fix and after it, in the dialog and on the command line alike."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from itertools import groupby

from diagnosis.fixes import commands
from diagnosis.fixes.actions import Create
from diagnosis.fixes.commands import Route
from diagnosis.fixes.plan import Choice, ChoiceNeeded, Fix, FixPlan, Label, Refusal, Request
from diagnosis.model.field_change import Change, Named, shown
from diagnosis.model.grouping import grouped
from diagnosis.model.meta import ClusterKey
from diagnosis.text.format import listed

Row = tuple[str, str]


@dataclass(frozen=True, kw_only=True)
class Preview:
    fix: Fix
    request: Request
    context: str
    cluster: ClusterKey
    at: datetime
    plan: FixPlan | None = None
    # By API for writes, by Machine for SSH or pod exec, and by `Restart.own_api` for a node's own API server.
    routes: Mapping[str, Route] = field(default_factory=dict)
    dry_run: str = ""
    # A step that the fix can do without would fail.
    dry_run_warns: bool = False
    # Why it cannot be made as it stands.
    refusal: Refusal | None = None
    read_only: bool = False
    warning: str = ""

    @property
    def problem(self) -> str:
        return str(self.refusal or "")

    @property
    def choices(self) -> tuple[Choice, ...]:
        return self.refusal.choices if isinstance(self.refusal, ChoiceNeeded) else ()

    @property
    def confirmable(self) -> bool:
        return self.plan is not None and not self.problem and not self.read_only

    @property
    def commands(self) -> list[str]:
        """Of the restarts only the first, since pasted commands would not wait for the VIP in between."""
        if self.plan is None:
            return []
        intents = [commands.of_write(write, self.routes[write.target.api]) for write in self.plan.writes]
        intents += [commands.learner_removal(step, self.routes[step.machine]) for step in self.plan.removals]
        for restart in self.plan.restarts[:1]:
            if route := self.routes.get(restart.own_api):
                intents.append(commands.pod_delete(restart, route))
            intents.append(commands.container_stop(restart, self.routes[restart.machine]))
        return [intent.command for intent in intents if intent.command]

    def with_short_commands(self) -> "Preview":
        shown = {name: replace(route, kubectl=route.kubectl.shown) for name, route in self.routes.items()}
        return replace(self, routes=shown)

    def is_named(self, typed: str) -> bool:
        return bool(typed) and typed in (self.cluster.name, str(self.cluster))

    def rows(self) -> Iterator[Row]:
        """The most needed first, since a small screen shows only the top."""
        if self.plan:
            yield Label.RISK, self.plan.risk
        if self.warning:
            yield Label.WARNING, self.warning
        yield Label.CLUSTER, f"{self.cluster}, in context {self.context}"
        if self.plan is None:
            return
        yield from _step_rows(self.plan)
        for identity, servers in grouped((r.identity, r.server) for r in self.routes.values()).items():
            yield Label.AS, f"{identity} at {listed(servers, 1)}"
        yield from ((label, text) for label, text in self.plan.notes.items() if text)
        yield from ((Label.COMMAND, command) for command in self.commands)
        if len(self.plan.restarts) > 1:
            yield "Then", "The same on the next node, only if the VIP still does not answer."


class FixStatus(StrEnum):
    CURED = "cured"
    REDUCED = "load reduced"
    UNBLOCKED = "unblocked"
    PAUSED = "paused"
    REPLACED = "replaced"
    UNDONE = "undone"
    PENDING = "applied, not yet effective"
    REVERTED = "applied, then changed by somebody else"
    NO_EFFECT = "applied, but it did not help"
    PARTIAL = "partly applied"
    UNKNOWN = "not known to be applied"
    FAILED = "failed"
    REFUSED = "refused"

    @property
    def succeeded(self) -> bool:
        return self in ("cured", "load reduced", "unblocked", "paused", "replaced", "undone")


@dataclass(frozen=True)
class FixResult:
    verdict: FixStatus
    summary: str
    undo: Request | None = None
    # A fix that may help now that this one has worked.
    next: Request | None = None

    def __str__(self) -> str:
        return f"{self.verdict.capitalize()}. {self.summary}"


def change_text(change: Change) -> str:
    if isinstance(item := change.path[-1], Named) and None in (change.before, change.after):
        place = Change(change.path[:-1], None, None).field
        verb = f"add {item.name} to" if change.before is None else f"remove {item.name} from"
        return f"{verb} {place}: {shown(change.before or change.after)}"
    if change.before is None:
        return f"add {change.field}: {shown(change.after)}"
    if change.after is None:
        return f"remove {change.field} (was {shown(change.before)})"
    return f"{change.field}: {shown(change.before)} -> {shown(change.after)}"


def _step_rows(plan: FixPlan) -> Iterator[Row]:
    receipts = [write for write in plan.writes if not write.edits and any(c.after for c in write.marking)]
    for edits, writes in groupby((w for w in plan.writes if w not in receipts), lambda write: write.edits):
        yield from ((Label.OBJECT, f"{w.target}{' (new)' if isinstance(w, Create) else ''}") for w in writes)
        yield from ((Label.CHANGE, change_text(edit)) for edit in edits)
        if not edits:
            yield Label.CHANGE, "remove stallwatch's mark. The fields have their old values already."
    for write in receipts:
        yield "Receipt", f"{write.target} gets the {write.marking[0].field}, which tells other operators."
    for removal in plan.removals:
        member = removal.member
        known_as = ", ".join(filter(None, (member.name, *member.peer_urls)))
        yield Label.OBJECT, f"etcd learner {member.id} ({known_as})"
        yield Label.CHANGE, f"remove it from etcd's members, with etcdctl on {removal.machine}"
    for number, restart in enumerate(plan.restarts, 1):
        yield Label.OBJECT, f"{number}. kube-vip on {restart.machine} ({restart.address})"
    if plan.restarts:
        yield (
            Label.CHANGE,
            "One node at a time, until the VIP answers: force-delete the pod, "
            "then crictl stop if the container is still the same.",
        )
