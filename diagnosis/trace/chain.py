"""One line of waiting, from the Cluster down, and its cause."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from diagnosis.model.findings import Evidence
from diagnosis.model.management import Machine
from diagnosis.model.meta import Resource
from diagnosis.model.trace import ObjectLink, TraceStep
from diagnosis.trace.complaints import Complaint, Weight, is_core
from diagnosis.trace.controllers import ControllerHealth


class Branch(StrEnum):
    """Which of its references a Machine or an owner waits for."""

    BOOTSTRAP = "bootstrap"
    INFRASTRUCTURE = "infrastructure"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Link:
    object: ObjectLink
    # None when it could not be read.
    item: Resource | None = None
    # The most telling first.
    complaints: tuple[Complaint, ...] = ()
    waits_for: str = ""
    controller: ControllerHealth | None = None
    # What could not be read about it, each as a sentence.
    unread: tuple[str, ...] = ()

    @property
    def weight(self) -> Weight:
        return self.complaints[0].weight if self.complaints else Weight.NOTHING

    @property
    def speaks_for_itself(self) -> bool:
        return self.item is None or not is_core(self.item)

    @property
    def words(self) -> str:
        if not self.complaints:
            return ""
        first = self.complaints[0]
        if first.evidence.line:
            return first.by(f"The controller log of {self.object.ref}")
        return first.by(self.object.ref)


def link_to(item: Resource) -> ObjectLink:
    return ObjectLink(item.kind, item.name, item.namespace, item.group)


@dataclass(frozen=True, slots=True)
class Chain:
    links: tuple[Link, ...]
    # The name of the control plane or pool, and the Machine, that it runs through.
    group: str = ""
    machine: Machine | None = None
    branch: Branch = Branch.OTHER
    since: datetime | None = None
    # Where nothing rolls: what is still not as asked, as a sentence.
    unsettled: str = ""

    @property
    def cause(self) -> Link:
        """The deepest link that says why it is not ready, or else the one that tells most."""
        end = self.links[-1]
        # That Cluster API waits for a provider's object says nothing beside that object itself.
        if (
            end.item
            and end.weight is Weight.SILENT
            and end.speaks_for_itself
            and not any(
                link.weight > (Weight.SILENT if link.speaks_for_itself else Weight.WAITING)
                for link in self.links
            )
        ):
            return end
        return max(reversed(self.links), key=lambda link: min(link.weight, Weight.STATED))

    @property
    def weight(self) -> Weight:
        return max(link.weight for link in self._quoted())

    @property
    def controller(self) -> ControllerHealth | None:
        """The one that should act on the cause."""
        return self.cause.controller

    @property
    def is_logged(self) -> bool:
        """The cause is a line of a controller's log."""
        return any(complaint.evidence.line for complaint in self.cause.complaints[:1])

    def quote(self) -> str:
        """The cause in its own words, as sentences."""
        return " ".join(f"{link.words.rstrip('.')}." for link in self._quoted() if link.complaints)

    def _quoted(self) -> list[Link]:
        """The cause; a failure above it that it does not explain; and the end of the chain, if that adds words."""
        cause, end = self.cause, self.links[-1]
        others = [link for link in self.links if link.weight > cause.weight and link.speaks_for_itself][-1:]
        if end.weight >= Weight.WAITING or (end.weight is Weight.SILENT and cause.weight < Weight.STATED):
            others.append(end)
        quoted = [cause]
        for link in others:
            text = link.complaints[0].text
            if not any(text in c.text or c.text in text for said in quoted for c in said.complaints[:1]):
                quoted.append(link)
        return quoted

    def evidence(self) -> list[Evidence]:
        cause = self.cause
        rest = [link for link in reversed(self.links) if link is not cause]
        return [
            *(complaint.evidence for complaint in cause.complaints[:3]),
            *(c.evidence for link in rest for c in link.complaints[:2] if c.weight > Weight.ROUTINE),
        ][:8]

    def unread(self) -> list[str]:
        return list(dict.fromkeys(text for link in reversed(self.links) for text in link.unread))

    def steps(self) -> tuple[TraceStep, ...]:
        steps = []
        for link, below in zip(self.links, (*self.links[1:], None), strict=True):
            said = link.complaints[0] if link.complaints else None
            waits_for = link.waits_for or (below.object.ref if below else "")
            since = (said.since if said and not said.evidence.line else None) or self.since
            steps.append(TraceStep(link.object, waits_for, said.text if said else "", since))
        down = (link.controller for link in reversed(self.links) if link.controller and link.controller.fault)
        if controller := next(down, None):
            steps.append(TraceStep(controller.link, "", controller.fault, controller.since))
        elif self.controller and (self.is_logged or self.weight is Weight.SILENT):
            # It runs, so it belongs to the chain only when its log is the cause, or it leaves an object silent.
            last = self.cause.complaints[0]
            steps.append(
                TraceStep(self.controller.link, "", last.text if self.is_logged else "is running", last.since)
            )
        return tuple(steps)
