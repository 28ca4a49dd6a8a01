"""What nodes, static pods and controllers have logged, one clue for each template of a line."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from diagnosis.evidence import words
from diagnosis.evidence.clue import Clue, Strength
from diagnosis.evidence.scene import Scene
from diagnosis.evidence.standing import LEAD, is_recent, last_recovery, since_recovery, standing
from diagnosis.knowledge.matcher import Said
from diagnosis.knowledge.schema import Nature
from diagnosis.model.findings import Evidence
from diagnosis.model.grouping import grouped
from diagnosis.model.logs import (
    AFTER_SCRIPT,
    LAST_OF_SCRIPT,
    LogLine,
    Severity,
    Stream,
    above_hint,
)
from diagnosis.model.meta import Resource, earliest, latest
from diagnosis.model.trace import ObjectLink, link_to, log_link
from diagnosis.trace.readiness import CONFLICT, is_core

_BY_SEVERITY = {
    Severity.NONE: (Strength.ROUTINE, 0),
    Severity.WARNING: (Strength.HINT, -6),
    Severity.OUTCOME: (Strength.WAITING, 0),
    Severity.COMMAND: (Strength.HINT, 4),
    Severity.TIMEOUT: (Strength.HINT, 10),
    Severity.ERROR: (Strength.STATED, -8),
    Severity.STATIC_POD: (Strength.STATED, 0),
    Severity.FATAL: (Strength.FAILURE, 4),
}
# Of two errors that say as much, the one from the program that the other waits for.
_DEPTH = {
    Stream.CLOUD_INIT: 0,
    Stream.CONTAINERD: 1,
    Stream.KUBELET: 2,
    Stream.CONTAINER: 4,
    Stream.PROGRAM: 0,
}
# The object that a line reconciles, in klog's, klogr's and JSON form.
_KIND = re.compile(r'[\s",{]controllerKind"?[=:] ?"(\w+)')
_CONTROLLER = re.compile(r'[\s",{]controller"?[=:] ?"(?:[\w.-]+/)*(\w+)|controllers?[./](\w+)')
_NAME_FIELD = re.compile(r'[\s",{]name"?[=:] ?"([\w.-]+)"')
_NAMES = re.compile(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?")


def read(scene: Scene) -> Iterator[Clue]:
    for (machine_name, *_), lines in scene.node_logs.items():
        machine = scene.snapshot.machine(machine_name)
        yield from _of_node_log(scene, since_recovery(standing(scene.snapshot, machine, lines)), machine_name)
    yield from _of_controllers(scene)


def usual_templates(scene: Scene) -> Iterator[tuple[str, str]]:
    """What healthy Machines have logged, also while they joined, each with its Machine."""
    for (machine, *_), lines in scene.node_logs.items():
        if machine in scene.healthy:
            yield from ((words.template_of(line.message), machine) for line in lines)


def _count(lines: Sequence[LogLine]) -> int:
    """One controller's log can be both followed and polled, under two names."""
    by_log: Counter[str] = Counter()
    for line in lines:
        by_log[line.container] += line.repeats
    return max(by_log.values())


def _clue(lines: Sequence[LogLine], subject: ObjectLink, speaker: str, strength: Strength, edge: int) -> Clue:
    last = lines[-1]
    evidence = replace(
        Evidence.of_line(last),
        subject=subject,
        count=_count(lines),
        first=earliest(*(line.at for line in lines)),
        last=latest(*(line.at for line in lines)),
    )
    return Clue(
        evidence=evidence,
        subject=subject,
        strength=strength,
        words=last.message.removeprefix("Reconciler error: "),
        speaker=speaker,
        template=words.template_of(last.message),
        is_past=True,
        edge=edge,
    )


def _graded_by_place(log: list[LogLine]) -> dict[int, Severity]:
    """The numbers of the errors that are known only by what follows them: kubeadm's, or else a script's."""
    fatal = {line.number for line in above_hint(log)}
    if fatal or any(line.severity >= Severity.TIMEOUT for line in log):
        return dict.fromkeys(fatal, Severity.FATAL)
    ends = (line.number for line in log if any(phrase in line.text.lower() for phrase in AFTER_SCRIPT))
    above = {end - up for end in ends for up in range(1, LAST_OF_SCRIPT + 1)}
    return {x.number: Severity.ERROR for x in log if x.number in above and words.tells_of_failure(x.text)}


def _of_node_log(scene: Scene, log: list[LogLine], machine: str) -> Iterator[Clue]:
    by_place = _graded_by_place(log)
    end = latest(*(line.at for line in log))
    exits = [line for line in log if line.severity is Severity.FATAL]
    exits_vaguely = bool(exits) and words.is_only_an_effect(exits[-1].message)
    for lines in grouped((words.template_of(line.message), line) for line in log).values():
        last = lines[-1]
        severity = last.severity or by_place.get(last.number, Severity.NONE)
        strength, edge = _BY_SEVERITY[severity]
        # A kubelet or an add-on logs errors all day long, so those say less than a static pod's.
        if severity is Severity.ERROR and last.stream in (Stream.KUBELET, Stream.PROGRAM):
            strength, edge = Strength.HINT, 10
        is_effect = words.is_only_an_effect(last.message)
        if is_effect:
            strength, edge = min(strength, Strength.STATED), edge - 4
        elif (
            exits_vaguely
            and Severity.WARNING <= severity < Severity.FATAL
            and severity is not Severity.OUTCOME
        ):
            # The cause stands above a last line that only says that the program gave up.
            strength, edge = Strength.STATED, 4
        if severity is not Severity.FATAL and last.at and end and last.at < end - LEAD:
            edge -= 12
        speaker = f"The {last.container or last.stream} log" + (f" of {last.node}" if last.node else "")
        clue = _clue(lines, log_link(last), speaker, strength, edge + _DEPTH[last.stream])
        if known := _known(scene, clue.of_machine(machine), log):
            yield known


def _known(scene: Scene, clue: Clue, log: Sequence[LogLine]) -> Clue | None:
    """None for a line that says nothing, or that a later line has ended."""
    line = clue.evidence.line
    assert line
    match = scene.know(Said(line.text))
    ending = match.entry.ended_by.lower() if match else ""
    if ending and any(ending in later.text.lower() for later in log if later.number > line.number):
        return None
    # A Machine that is healthy has got over a passing fault.
    has_passed = clue.machine in scene.healthy and match and match.entry.nature is Nature.TRANSIENT
    clue = replace(clue, known=match) if has_passed else clue.knowing(match)
    return clue if clue.strength > Strength.ROUTINE else None


def _of_controllers(scene: Scene) -> Iterator[Clue]:
    log = [line for line in scene.snapshot.controller_lines if not CONFLICT.search(line.text)]
    by_name = grouped((item.name, item) for item in scene.snapshot.management_objects)
    about = {line: _subject(scene, line, by_name) for line in log}
    for lines in grouped(((about[line][0], words.template_of(line.message)), line) for line in log).values():
        last = lines[-1]
        subject, item = about[last]
        recovered = (
            latest(last_recovery(item), item.deleting_since) if item and item.kind != "Cluster" else None
        )
        if not is_recent(scene.now, last.at) or (last.at and recovered and last.at < recovered):
            continue
        is_error = last.severity > Severity.WARNING
        strength = Strength.STATED if is_error else max(words.of_remark(last.message), Strength.ROUTINE)
        speaker = "The controller log" if subject.kind == "Log" else f"The controller log of {subject.ref}"
        clue = _clue(lines, subject, speaker, strength, -8 if last.general or not is_error else 0)
        # Cluster API's conditions say all that its information does, and a provider's often do not.
        relayed = not is_error and item is not None and is_core(item)
        clue = replace(clue, machine=scene.machine_of(subject.kind, subject.name), relayed=relayed)
        if known := _known(scene, clue, log):
            yield known


def _subject(
    scene: Scene, line: LogLine, by_name: dict[str, list[Resource]]
) -> tuple[ObjectLink, Resource | None]:
    """A Machine shares its name with its VM, and most lines also name their Cluster."""
    text = line.text
    named = [item for name in dict.fromkeys(_NAMES.findall(text)) for item in by_name.get(name, ())]
    stated, controller = _KIND.search(text), _CONTROLLER.search(text)
    kind = (stated[1] if stated else controller[1] or controller[2] if controller else "").lower()
    name = found[1] if (found := _NAME_FIELD.search(text)) else ""
    reconciled = [item for item in named if item.kind.lower() == kind and name in ("", item.name)]
    if stated and name and not reconciled:
        return ObjectLink(stated[1], name, scene.snapshot.key.namespace), None
    lowered = text.lower()
    mentioned = [item for item in named if item.kind != "Cluster" and item.kind.lower() in lowered]
    mentioned.sort(key=lambda item: -len(item.kind))
    by_name_alone = (item for wanted in ("Machine", "Cluster") for item in named if item.kind == wanted)
    # A line that names no object is about whatever its controller keeps waiting.
    awaited = (link.item for _, link in scene.links() if link.item and link.item.kind.lower() == kind)
    item = next(chain(reconciled, mentioned, by_name_alone, awaited), None)
    return (link_to(item), item) if item else (log_link(line), None)
