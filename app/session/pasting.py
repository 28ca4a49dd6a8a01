"""Makes the commands that we print run as pasted, whichever context is the current one by then."""

import os
import re
import shlex
from dataclasses import replace

from collectors.options import Access
from diagnosis.model.findings import Finding
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD, SourceState

# Quoted text comes from the cluster, and is passed over. So is a kubectl that has its flags.
_KUBECTL = re.compile(r"""'[^']*'|"'"|(^|\$\(|\| |&& )kubectl(?= (?!--context|--kubeconfig))""")
_MANAGEMENT, _WORKLOAD = "  # management cluster", "  # workload cluster"
_NO_SECRET = (SourceState.DENIED, SourceState.OFF)
# kubectl fails on it. With no context at all, it would act on whichever cluster is current.
UNKNOWN_CONTEXT = "WORKLOAD_CONTEXT"


def absolute(paths: str) -> str:
    """A path, or a list of them as in KUBECONFIG."""
    return os.pathsep.join(os.path.abspath(path) for path in paths.split(os.pathsep) if path)


class Kubectl:
    """How kubectl reaches one cluster and its management cluster."""

    def __init__(self, access: Access, context: str, snapshot: Snapshot, workload_context: str) -> None:
        self._management = _kubectl(access, context)
        self._workload = _kubectl(access, workload_context or UNKNOWN_CONTEXT)
        self._secret = ""
        # A Secret that we refused must not be handed to kubectl, which would run its `exec`.
        if not workload_context and snapshot.source(WORKLOAD).state not in _NO_SECRET:
            key = snapshot.key
            self._secret = shlex.join(("-n", key.namespace, "get", f"secrets/{key.name}-kubeconfig"))
            self._workload = "kubectl --kubeconfig /proc/self/fd/9"

    def command(self, command: str) -> str:
        """Commands for a node stay as they are."""
        if command.endswith(_MANAGEMENT):
            return _with(self._management, command)
        if not command.endswith(_WORKLOAD):
            return command
        addressed = _with(self._workload, command)
        if not self._secret or addressed == command:
            return addressed
        # kubectl reads its kubeconfig more than once, so it gets a file with no name, and not a pipe.
        # With an empty one it would try localhost.
        fetch = f"{self._management} {self._secret} -o go-template='{{{{.data.value|base64decode}}}}' >&9"
        return f"(k=$(mktemp); exec 9>$k; rm $k; {fetch} || exit; {addressed.removesuffix(_WORKLOAD)}){_WORKLOAD}"

    def finding(self, finding: Finding) -> Finding:
        runbook = finding.runbook
        if runbook:
            commands = tuple(map(self.command, runbook.commands))
            runbook = replace(runbook, commands=commands, check=self.command(runbook.check))
        return replace(finding, commands=tuple(map(self.command, finding.commands)), runbook=runbook)


def _with(kubectl: str, command: str) -> str:
    return _KUBECTL.sub(lambda found: found[0] if found[1] is None else found[1] + kubectl, command)


def _kubectl(access: Access, context: str) -> str:
    paths, chosen = absolute(access.kubeconfig or ""), f"--context {shlex.quote(context)}"
    if os.pathsep in paths:
        # kubectl takes a list of files from the environment only.
        return f"KUBECONFIG={shlex.quote(paths)} kubectl {chosen}"
    return f"kubectl --kubeconfig {shlex.quote(paths)} {chosen}" if paths else f"kubectl {chosen}"
