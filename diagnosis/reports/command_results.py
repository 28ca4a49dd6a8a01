"""Which of our own readers gives what a reading command would print."""

from diagnosis.model.commands import Command, RunsOn
from diagnosis.model.kubectl import CLOUD_INIT_LOG, CONTAINERS
from diagnosis.model.lookup import Lookup
from diagnosis.model.probes import Probe, ProbeKind
from diagnosis.model.trace import LOG, ObjectLink

_WITH_A_VALUE = ("-n", "-l", "-o", "-c")


def reader_of(command: Command) -> Lookup | Probe | ObjectLink | None:
    """A link is to a log. None for a command that writes, or that only its own program can answer."""
    if command.target is RunsOn.NODE:
        return _on_node(command)
    texts = [word for word in command.words[1:] if isinstance(word, str)]
    # Any other word is the shell's to work out.
    if not command.is_kubectl_read or len(texts) < len(command.words) - 1:
        return None
    positional, flags = _arguments(texts)
    if "--raw" in flags:
        return None
    workload = command.target is RunsOn.WORKLOAD
    match positional:
        case ["top", "pods"] if workload:
            return Probe(ProbeKind.POD_METRICS)
        case ["logs", target]:
            kind, _, name = target.rpartition("/")
            if kind in ("deploy", "deployment"):
                return ObjectLink("Deployment", name, flags.get("-n", "default"), "apps", workload)
            return ObjectLink("Pod", name, flags.get("-n", "default"), "", workload) if not kind else None
        case ["get" | "describe" as verb, kinds, *names]:
            kinds, _, name = kinds.partition("/")
            return Lookup(
                workload=workload,
                kinds=tuple(kinds.split(",")),
                names=(name,) if name else tuple(names),
                namespace="" if "-A" in flags else flags.get("-n", "default"),
                labels=flags.get("-l", ""),
                fields=flags.get("--field-selector", ""),
                whole=verb == "describe" or flags.get("-o", "wide") != "wide",
                wide=flags.get("-o") == "wide",
                with_events=verb == "describe",
            )
    return None


def _on_node(command: Command) -> Probe | ObjectLink | None:
    probe = ProbeKind.CONTAINERS if command.words == CONTAINERS else command.probe
    is_log = command.words == CLOUD_INIT_LOG or command.words[:2] == ("sudo", "journalctl")
    if is_log or probe is ProbeKind.CONTAINER_LOGS:
        return ObjectLink(LOG, command.machine, workload=True)
    return Probe(probe, command.machine) if probe else None


def _arguments(words: list[str]) -> tuple[list[str], dict[str, str]]:
    positional, flags, rest = [], {}, iter(words)
    for word in rest:
        if word.startswith("-"):
            flag, _, value = word.partition("=")
            flags[flag] = next(rest, "") if word in _WITH_A_VALUE else value
        else:
            positional.append(word)
    return positional, flags
