"""How each program is launched: in an empty home, with a kubeconfig that names only the lab."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.terminal import Terminal
from tests.lab.apiserver import ApiServer
from tests.lab.install import program
from tests.lab.lab import Lab
from tests.lab.process import free_port

# Its update check is the one request that k9s makes by default beyond the cluster.
K9S_SETTINGS = "k9s:\n  skipLatestRevCheck: true\n"
K9S_USER = "k9s"


def stallwatch(lab: Lab, *arguments: str, ssh_port: int = 0, sites: Sequence[ApiServer] = ()) -> Terminal:
    """With `sites`, it watches those management clusters at once."""
    # The Machines' addresses are on loopback, where port 22 may be this machine's own sshd.
    flags = ["--ssh-port", str(ssh_port or free_port())]
    kubeconfigs = [str(site.kubeconfig(f"at-{site.name}")) for site in sites or [lab.management]]
    flags += ["--kubeconfig", os.pathsep.join(kubeconfigs), *(["--contexts", "*"] if sites else [])]
    executable = Path(sys.executable).with_name("stallwatch")
    return Terminal([executable, *arguments, *flags], _environment(_home(lab)))


def k9s(lab: Lab) -> Terminal:
    home = _home(lab)
    (home / "config.yaml").write_text(K9S_SETTINGS)
    kubeconfig = lab.workload.kubeconfig(K9S_USER)
    environment = _environment(home) | {"K9S_CONFIG_DIR": str(home), "K9S_LOGS_DIR": str(home)}
    # Should it ever ignore the setting, its request ends at a closed port. Go never proxies loopback.
    environment["HTTPS_PROXY"] = f"http://127.0.0.1:{free_port()}"
    return Terminal([program("k9s"), "--kubeconfig", kubeconfig, "-A", "-c", "pods"], environment)


def _home(lab: Lab) -> Path:
    return Path(tempfile.mkdtemp(dir=lab.folder))


def _environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8"}
