"""What a controller has logged about one object."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from diagnosis.model.findings import Evidence
from diagnosis.model.logs import LogLine
from diagnosis.model.meta import Resource, earliest
from diagnosis.trace.complaints import CONFLICT, Complaint, Weight, is_core, tells_of_a_hindrance

# The object that a line reconciles, in klog's, klogr's and JSON form.
_KIND = re.compile(r'[\s",{]controllerKind"?[=:] ?"(\w+)')
_CONTROLLER = re.compile(r'[\s",{]controller"?[=:] ?"([\w/.-]+)')
_DETAILS = re.compile(r'[\s",{](?:failures|reason|cause)"?[=:] ?\[?"((?:[^"\\]|\\.){1,500})"')


def logged_about(lines: Sequence[LogLine], item: Resource, oldest: datetime) -> Complaint | None:
    """Its last error. Or else the last line in which its controller says what it lacks or waits for."""
    own = [line for line in reversed(lines) if _is_about(line.text, item) and not CONFLICT.search(line.text)]
    recent = [line for line in own if line.at is None or line.at > oldest]
    if error := next((line for line in recent if line.severity), None):
        text = error.message.removeprefix("Reconciler error: ")
        first = earliest(*(line.at for line in own if line.message == error.message))
        return Complaint(Weight.STATED, text, Evidence.of_line(error), first)
    # Cluster API's conditions say all that its log does, and a provider's often do not.
    if not is_core(item) and (line := next((line for line in recent if _is_remark(line)), None)):
        details = _DETAILS.search(line.text)
        text = f"{line.message}: {details[1]}" if details else line.message
        return Complaint(Weight.HINT, text, Evidence.of_line(line), line.at)
    return None


def last_remark(lines: Iterable[LogLine], kind: str) -> LogLine | None:
    """What the controller of a kind last said that it lacks or waits for, without saying for which object."""
    own = (line for line in lines if f'.{kind}"' in line.text and "namespace" not in line.text)
    return next(filter(_is_remark, reversed(list(own))), None)


def _is_remark(line: LogLine) -> bool:
    return tells_of_a_hindrance(line.message)


def _is_about(line: str, item: Resource) -> bool:
    """A Machine shares its name with its VM, and most lines also name their Cluster."""
    if item.name not in line or not re.search(rf"(?<![\w.-]){re.escape(item.name)}(?![\w-])", line):
        return False
    if reconciled := _KIND.search(line) or _CONTROLLER.search(line):
        return reconciled[1].rpartition("/")[2].removesuffix("-controller").lower() == item.kind.lower()
    return item.kind != "Cluster" and bool(re.search(rf"\b{re.escape(item.kind)}\b", line, re.IGNORECASE))
