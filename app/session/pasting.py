"""Makes the commands that we print run as pasted, whichever context is the current one by then."""

import os
import re
import shlex
from dataclasses import replace

from collectors.options import Access
from diagnosis.model.findings import Finding
from diagnosis.model.snapshot import Snapshot
from diagnosis.model.sources import WORKLOAD, SourceState

# Quoted text comes from the cluster, and is passed over.
_KUBECTL = re.compile(r"""'[^']*'|"'"|(^|\$\(|\| |&& )kubectl(?= )""")
_MANAGEMENT, _WORKLOAD = "  # management cluster", "  # workload cluster"
# kubectl fails on it. With no context at all, it would act on whichever cluster is current.
UNKNOWN_CONTEXT = "WORKLOAD_CONTEXT"


def absolute(paths: str) -> str:
    """A path, or a list of them as in KUBECONFIG."""
    return os.pathsep.join(os.path.abspath(path) for path in paths.split(os.pathsep) if path)


class Kubectl:
    """How kubectl reaches one cluster and its management cluster."""

    def __init__(self, access: Access, context: str, snapshot: Snapshot, workload_context: str) -> None:
        self._management = _kubectl(access, context)
        if workload_context or snapshot.source(WORKLOAD).state in (SourceState.DENIED, SourceState.OFF):
            # A Secret that we refused must not be handed to kubectl, which would run its `exec`.
            self._workload = _kubectl(access, workload_context or UNKNOWN_CONTEXT)
            return
        key = snapshot.key
        secret = shlex.join(("-n", key.namespace, "get", f"secrets/{key.name}-kubeconfig"))
        reading = f"{self._management} {secret} -o jsonpath={{.data.value}} | base64 -d"
        self._workload = f"kubectl --kubeconfig <({reading})"

    def command(self, command: str) -> str:
        """Commands for a node stay as they are."""
        if not command.endswith((_MANAGEMENT, _WORKLOAD)):
            return command
        kubectl = self._management if command.endswith(_MANAGEMENT) else self._workload
        return _KUBECTL.sub(lambda found: found[0] if found[1] is None else found[1] + kubectl, command)

    def finding(self, finding: Finding) -> Finding:
        runbook = finding.runbook
        if runbook:
            runbook = replace(runbook, commands=tuple(map(self.command, runbook.commands)))
        return replace(finding, commands=tuple(map(self.command, finding.commands)), runbook=runbook)


def _kubectl(access: Access, context: str) -> str:
    paths, chosen = absolute(access.kubeconfig or ""), f"--context {shlex.quote(context)}"
    if os.pathsep in paths:
        # kubectl takes a list of files from the environment only.
        return f"KUBECONFIG={shlex.quote(paths)} kubectl {chosen}"
    return f"kubectl --kubeconfig {shlex.quote(paths)} {chosen}" if paths else f"kubectl {chosen}"
