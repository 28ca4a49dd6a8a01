"""Log lines that may be evidence, and how much each says by its form."""

import re
from collections.abc import Iterable
from datetime import datetime
from enum import IntEnum, StrEnum
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from diagnosis.model.grouping import grouped
from diagnosis.model.workload import STATIC_PODS


class Stream(StrEnum):
    CLOUD_INIT = "cloud-init"
    CONTAINERD = "containerd"
    KUBELET = "kubelet"
    # A management controller's log.
    CONTROLLER = "controller"
    # The log of a container on a node, such as etcd's or kube-vip's.
    CONTAINER = "container"
    # Any other system program's, such as a CNI's. Only ranked evidence reads it, and no pattern.
    PROGRAM = "program"


class LogLine(Struct, frozen=True, gc=False, omit_defaults=True):
    """Its text is already cleaned and masked."""

    stream: Stream
    # Its place in the stream, from 1.
    number: int
    text: str
    # The line's own timestamp, where it has one.
    at: datetime | None = None
    # The Machine that wrote it, or the folder of a saved log. Empty for a controller.
    node: str = ""
    # The name of the container or the program, if the stream does not tell it and it is known.
    container: str = ""
    # In the stream CONTROLLER: it names no object, so it may be about another cluster.
    general: bool = False
    # How many lines it stands for. Of a line that repeats, only a few are kept.
    repeats: int = 1

    @property
    def source(self) -> str:
        name = self.container or self.stream
        return f"{name} log of {self.node}" if self.node else f"{name} log"

    @property
    def severity(self) -> "Severity":
        return _cached_severity(self.text)

    @property
    def message(self) -> str:
        return _cached_message(self.text)


class Severity(IntEnum):
    """How much a line says about a cause."""

    NONE = 0
    WARNING = 1
    # Only that something has failed, as cloud-init says of its scripts.
    OUTCOME = 2
    # A command of a script failed, which the script may survive.
    COMMAND = 3
    # kubeadm waited in vain. The cause is in the log of what it waited for.
    TIMEOUT = 4
    ERROR = 5
    # The kubelet cannot run a static pod. On a control plane node its other errors follow from that.
    STATIC_POD = 6
    # A program exits, and says why.
    FATAL = 7


# In lower case. Each shows that its program has come up, so the errors before it are over.
RECOVERIES = (
    "this node has joined the cluster",
    "control-plane has initialized successfully",
    '] "started kubelet"',
    "successfully registered node",
    "containerd successfully booted",
    "ready to serve client requests",
    "serving securely on",
)
# In lower case. kubeadm prints it after its error, which need not look like one.
AFTER_ERROR = "to see the stack trace of this error"
# In lower case. cloud-init says only that a script has failed. The script's last lines say why, in any form.
AFTER_SCRIPT = ("failed running /var/lib/cloud/", "failed to run module scripts")
LAST_OF_SCRIPT = 3

# Times, the journal's host and unit, a container runtime's stream, and klog's or etcd's header.
_PREFIX = (
    r"(?:\[pod/\S+\] )?(?:(?:[!+]{3} )?\[?(?:\d{4}-\d\d-\d\d[T ]|[A-Z][a-z]{2} +\d\d? )\d\d:[\d:.,Z+-]+\]? )?"
    r"(?:\S+ [\w.-]+\[\d+\]: |\S+ (?:kubelet|containerd): |std(?:out|err) [FP] )?"
    r"(?:\[?\d{4}-\d\d-\d\d[T ][\d:.,Z+-]+\]? )?"
)
_PREFIXES = re.compile(rf"^{_PREFIX}(?:[IWEF]\d{{4}} [\d:.]+ +\d+ \S+\] |[IWEC] \| |- \w+\.py\[\w+\]: )?")
# It ends where the next field begins, since a pasted line may have lost the escapes of its inner quotes.
_STRING = r'"(.*?)(?<!\\)"(?=\s*$|[,}]|\s+"?[\w.]+"?=)'
_MESSAGE = re.compile(rf'(?:^(?!"msg")|\bmsg"?[=:] ?){_STRING}')
_CAUSE = re.compile(rf'\berr(?:or)?"?[=:] ?{_STRING}')
_DETAIL = re.compile(r'\b(?:failures|reason|cause)"?[=:] ?\[?"((?:[^"\\]|\\.){1,500})"')
_STREAM_LABEL = re.compile(r"^std(?:out|err): ")

_HEAD = 1500
_SUSPECT = re.compile(
    r"rr|RR|[Ff]ail|atal|ATA|anic|[EF]\d{4} |[EC] \| |not found|No such|denied|CRITICAL|curl|ould not|nable to"
)
_WAITING_PHASE = r"error execution phase (?:kubelet-\w+|wait-control-plane)\S*: "
# The first that matches decides. kubeadm quotes other programs' lines, so its own forms come first.
_SIGNATURES = (
    (Severity.OUTCOME, r"(?:Failed to run module|Running module) scripts.user|fatal error, exiting"),
    (Severity.OUTCOME, r"Some fatal errors occurred:\s*$|preflight checks failed"),
    (Severity.TIMEOUT, rf"{_WAITING_PHASE}.*(?:timed out|deadline exceeded|healthz|waiting|initialize a)"),
    (Severity.FATAL, r"error execution phase |\[ERROR [^\]]+\]: "),
    (Severity.NONE, r'^.{0,130}?(?:\bI\d{4} \d\d:|level"?[=:] ?"?(?:info|debug)| [IN] \| )'),
    (Severity.WARNING, r'^.{0,130}?(?:\bW\d{4} \d\d:|level"?[=:] ?"?warn| W \| )'),
    (
        Severity.FATAL,
        rf'\bF\d{{4}} \d\d:| C \| |level"?[=:] ?"?(?:fatal|panic)|^{_PREFIX}(?:[Ee]rror|panic): ',
    ),
    (Severity.FATAL, r'"[Cc]ommand failed"|[Ff]ailed to (?:run|start) (?:[Kk]ubelet|ContainerManager)'),
    (Severity.FATAL, r"\bcontainerd: (?:failed|invalid) "),
    (
        Severity.STATIC_POD,
        rf'(?:StartContainer|CreatePodSandbox)\\*" for \\*"(?:{"|".join(STATIC_PODS)})[-\\"]',
    ),
    (Severity.ERROR, r'\bE\d{4} \d\d:| E \| |level"?[=:] ?"?error|\sERROR\s|Reconciler error'),
    (Severity.ERROR, r'^\{(?!.*"v":\d)(?=.*"ts":).*"err(?:or)?":|^"[^"]+" err="'),
    (Severity.COMMAND, r"\.py\[(?:ERROR|CRITICAL)\]|\.py\[WARNING\]: Fail|Job for \S+ failed|curl: \(\d+\) "),
    (
        Severity.COMMAND,
        r"(?:: line \d+|: \d+|sh): .*: (?:(?:command )?not found|No such file|Permission denied)",
    ),
)
_COMPILED = tuple((severity, re.compile(signature)) for severity, signature in _SIGNATURES)
# The kubelet exits with this on every new node, until kubeadm has written the file.
_UNCONFIGURED = "kubelet/config.yaml: no such file"
# Errors that healthy nodes and controllers print too, or that only repeat another error.
_NOISE = re.compile(
    r"Unable to read (?:manifest|config) path"
    r"""|nodes? \\*["'][^"']+["'] not found|User \\*"system:anonymous"""
    r"|reflector\.go:|event\.go:|eviction manager: |Skipping pod synchronization|not have completed yet"
    r"|RuntimeConfig from runtime|Failed to set rlimit|checkpoint is not found|unable to find data (?:for|in)"
    r"|NetworkPluginNotReady|cni (?:plugin not initialized|config)|Nameserver limits|PercpuUsage"
    r"|RemoveStaleState|code = NotFound|mirror pod.*already exists|ttrpc: closed|copy shim log"
    r"|tracing (?:processor|endpoint)|the object has been modified|context canceled|Unable to process watch event"
    r"|couldn't get resource list for (?:\w+\.)?metrics\."
)


def without_prefix(line: str) -> str:
    return _PREFIXES.sub("", line, 1)


def message_of(line: str) -> str:
    """What a line says, without its timestamps, prefixes and other fields."""
    text = without_prefix(line).strip()
    said = _MESSAGE.search(text)
    if said is None:
        return text
    cause = _CAUSE.search(text) or _DETAIL.search(text)
    return re.sub(r'\\+"', '"', f"{said[1]}: {_without_output(cause[1])}" if cause else said[1])


def _without_output(error: str) -> str:
    """A controller that runs a command quotes all that it printed. One line of that says why it failed."""
    first, *printed = (_STREAM_LABEL.sub("", line.strip()) for line in error.split("\\n"))
    failed = [line for line in printed if severity_of(line) is Severity.FATAL]
    return f"{first.partition(': ')[0]}: {failed[0]}" if failed else error


def severity_of(text: str) -> Severity:
    """By the line's form, so that it holds for messages that no pattern knows."""
    head = text[:_HEAD]
    if _UNCONFIGURED in head or not _SUSPECT.search(head):
        return Severity.NONE
    found = next((severity for severity, signature in _COMPILED if signature.search(head)), Severity.NONE)
    is_noise = found in (Severity.WARNING, Severity.ERROR) and _NOISE.search(head)
    return Severity.NONE if is_noise else found


_cached_severity = lru_cache(maxsize=4096)(severity_of)
_cached_message = lru_cache(maxsize=4096)(message_of)


def by_node(lines: Iterable[LogLine]) -> dict[str, list[LogLine]]:
    return grouped((line.node, line) for line in lines)


def above_hint(log: Iterable[LogLine]) -> list[LogLine]:
    """kubeadm's errors, as known by what it prints after each."""
    return [a for a, b in pairwise(log) if b.number == a.number + 1 and AFTER_ERROR in b.text.lower()]


def without_ids(text: bytes) -> bytes:
    return text.translate(None, b"0123456789abcdefABCDEF")
