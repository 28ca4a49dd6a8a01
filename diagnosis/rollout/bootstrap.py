"""How kubeadm ended on a node, as cloud-init's output tells it."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum

from msgspec import Struct

from diagnosis.model.logs import AFTER_ERROR, LogLine, Stream, above_hint


class Step(StrEnum):
    """What kubeadm prints once it has got this far."""

    KUBELET_STARTED = "[kubelet-start] starting the kubelet"
    KUBELET_HEALTHY = "[kubelet-check] the kubelet is healthy"
    MEMBER_ADDED = "[etcd] announced new etcd member"
    MEMBER_VOTES = "[etcd] waiting for the new etcd member"


_ERRORS = ("error execution phase", "static pod manifest file:", "control-plane-join etcd failed")
_WRAPPER_GAVE_UP = "fatal error, exiting"
_GIVING_UP = (
    _WRAPPER_GAVE_UP,
    "failed to run module scripts-user",
    "failed to run module scripts_user",
    "failed running /var/lib/cloud/instance/scripts/runcmd",
)
_SUCCESSES = (
    "this node has joined the cluster",
    "[mark-control-plane] marking the node",
    "control-plane has initialized successfully",
    "kubeadm bootstrap script",
)
_RETRY_SCRIPT = "running 'kubeadm join phase"
_NEW_ATTEMPT = "[preflight] running pre-flight checks"
_RESET = "[reset] "
_FAILED_CHECK = "[error "
_ETCD_WORDS = ("etcdserver:", "member not found")
PHRASES = (
    *_ERRORS,
    *_GIVING_UP,
    *_SUCCESSES,
    _RETRY_SCRIPT,
    _NEW_ATTEMPT,
    _RESET,
    AFTER_ERROR,
    *Step,
    _FAILED_CHECK,
    *_ETCD_WORDS,
)

_ETCD_PHASE = re.compile(
    r"phase (control-plane-join[/ -]etcd|etcd-join)|error creating local (etcd )?static pod manifest",
    re.IGNORECASE,
)


class Failure(Struct, frozen=True):
    """kubeadm gave up, and did not succeed later."""

    error: LogLine
    in_etcd_phase: bool
    # The error, with the lines around it that matter.
    lines: tuple[LogLine, ...]

    @property
    def cause(self) -> str:
        text = self.error.text
        for marker in ("etcdserver: ", "manifest file: ", "error execution phase "):
            if marker in text:
                return text.rpartition(marker)[2].strip(' ."}')[:200]
        return text.strip()[:200]


def since_last_success(lines: Iterable[LogLine]) -> list[LogLine]:
    kept: list[LogLine] = []
    for line in lines:
        if line.stream is Stream.CLOUD_INIT:
            kept = [] if _is_success(line) else [*kept, line]
    return kept


def succeeded(lines: Sequence[LogLine]) -> bool:
    return any(map(_is_success, lines)) and failure(lines) is None


def steps_taken(lines: Iterable[LogLine]) -> set[Step]:
    """Since the node was last reset."""
    steps: set[Step] = set()
    for line in lines:
        steps = set() if _holds(line, _RESET) else steps | {step for step in Step if _holds(line, step)}
    return steps


def became_a_voter(lines: Iterable[LogLine]) -> list[LogLine]:
    return [line for line in lines if _holds(line, Step.MEMBER_VOTES)][-1:]


def failure(lines: Sequence[LogLine]) -> Failure | None:
    """Of one node's lines. Errors of the etcd client prove nothing alone: successful joins print them too."""
    log = since_last_success(lines)
    # An error outside any phase, such as one in kubeadm's configuration, is known only by what follows it.
    errors = [line for line in log if _holds(line, *_ERRORS)] or above_hint(log)
    gave_up = [line for line in log if _holds(line, *_GIVING_UP)]
    etcd_errors = [line for line in log if _holds(line, *_ETCD_WORDS)]
    # After a success, it is one of the user's own commands that cloud-init complains of.
    if not errors and (not gave_up or any(map(_is_success, lines))):
        return None
    last = max(line.number for line in (*errors, *gave_up))
    if _tries_again([line for line in log if line.number > last], gave_up):
        return None
    # Prefer the line with the cause to the wrapper script's summary of it.
    named = [line for line in errors if _holds(line, *_ERRORS[:2])] or errors
    error = (named or etcd_errors or gave_up)[-1]
    in_etcd_phase = bool(_ETCD_PHASE.search(error.text)) or (not named and bool(etcd_errors))
    # The wrapper script tries every phase again but etcd's.
    if not (gave_up or in_etcd_phase) and any(_holds(line, _RETRY_SCRIPT) for line in log):
        return None
    after = [line for line in gave_up if line.number > error.number][:1]
    if in_etcd_phase:
        before = [line for line in etcd_errors if line.number < error.number][-1:]
        return Failure(error, True, (error, *after, *before))
    checks = _failed_checks(log, error)
    return Failure(checks[0] if checks else error, False, (*checks, error, *after))


def _failed_checks(log: list[LogLine], error: LogLine) -> list[LogLine]:
    """Each has a line of its own, before or after the error, which is only their heading."""
    attempts = (line.number for line in log if _holds(line, _NEW_ATTEMPT) and line.number < error.number)
    began = max(attempts, default=0)
    return [line for line in log if _holds(line, _FAILED_CHECK) and line.number > began]


def _tries_again(later: list[LogLine], gave_up: list[LogLine]) -> bool:
    """`kubeadm reset`, which cleans a failed join up, begins with pre-flight checks too."""
    resets = any(_holds(line, _RESET, _WRAPPER_GAVE_UP) for line in (*later, *gave_up))
    return any(_holds(line, _RETRY_SCRIPT) or (_holds(line, _NEW_ATTEMPT) and not resets) for line in later)


def _holds(line: LogLine, *phrases: str) -> bool:
    text = line.text.lower()
    return any(phrase in text for phrase in phrases)


def _is_success(line: LogLine) -> bool:
    if _holds(line, _SUCCESSES[-1]):
        return "finished" in line.text and "!!!" not in line.text
    return _holds(line, *_SUCCESSES)
