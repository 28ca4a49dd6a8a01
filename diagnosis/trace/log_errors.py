"""The errors that a controller has logged about one object."""

import re
from collections.abc import Sequence

from diagnosis.model.findings import Evidence
from diagnosis.model.logs import LogLine
from diagnosis.model.meta import Resource
from diagnosis.trace.complaints import CONFLICT, Complaint, Weight

# The object that a line reconciles, in klog's, klogr's and JSON form.
_KIND = re.compile(r'[\s",{]controllerKind"?[=:] ?"(\w+)')
_CONTROLLER = re.compile(r'[\s",{]controller"?[=:] ?"([\w/.-]+)')


def logged_about(lines: Sequence[LogLine], item: Resource) -> Complaint | None:
    for line in reversed(lines):
        if _is_about(line.text, item) and line.severity and not CONFLICT.search(line.text):
            text = line.message.removeprefix("Reconciler error: ")
            return Complaint(Weight.STATED, text, Evidence.of_line(line), line.at)
    return None


def _is_about(line: str, item: Resource) -> bool:
    """A Machine shares its name with its VM, and most lines also name their Cluster."""
    if item.name not in line or not re.search(rf"(?<![\w.-]){re.escape(item.name)}(?![\w-])", line):
        return False
    if reconciled := _KIND.search(line) or _CONTROLLER.search(line):
        return reconciled[1].rpartition("/")[2].removesuffix("-controller").lower() == item.kind.lower()
    return item.kind != "Cluster" and bool(re.search(rf"\b{re.escape(item.kind)}\b", line, re.IGNORECASE))
